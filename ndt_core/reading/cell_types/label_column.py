"""Reads a column of texts as labels, and decides which of them are gaps."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ndt_core.arrays import Mask
from ndt_core.notices import Notice
from ndt_core.reading.cell_types.context import ColumnReading, ReadingContext
from ndt_core.reading.cell_types.distinct import DistinctTexts
from ndt_core.reading.spellings import markers, notations, numbers
from ndt_core.reading.spellings.numbers import Decimal
from ndt_core.reading.spellings.patterns import matches
from ndt_core.tables import levels
from ndt_core.tables.column_format import ColumnFormat
from ndt_core.wording import number_label

_MARKER_IS_KEPT = (
    "In column $column, <$quoted|a text that often means a gap> is kept as a level. "
    "If it stands for a gap, add it to the texts that mean missing."
)
_MOST_TEXTS_TALLIED = 1000


def read_as_labels(name: str, distinct: DistinctTexts, context: ReadingContext) -> ColumnReading:
    """Read a column as labels. Its format lists the texts that look like gaps, but are levels in this column."""
    is_gap = _find_declared_gaps(distinct, context)
    ordinary_labels = distinct.head(300, without=distinct.is_marker | is_gap).to_pylist()

    # Other spellings of a gap code may have stayed levels, and the analyst may have asked to keep a marker.
    kept_markers: set[str] = set()
    if context.options.missing:
        is_spared = distinct.is_spelt_like(context.options.missing) & ~is_gap
        kept_markers.update(distinct.texts.filter(is_spared).to_pylist())
    texts_to_keep = {text.strip() for text in context.options.keep} - {""}
    kept_markers.update(text for text in texts_to_keep if text.lower() in markers.GAPS)

    # Any other marker is a gap, unless the column suggests that it is a level.
    notices = []
    suspects = np.flatnonzero(distinct.is_marker & ~is_gap)
    for index, marker in zip(suspects, distinct.texts.take(suspects).to_pylist(), strict=True):
        if marker in texts_to_keep or marker.lower() not in markers.GAPS:
            continue
        if _marker_is_a_level(name, marker, ordinary_labels, context):
            kept_markers.add(marker)
            notices = [Notice("a level that looks like a gap", _MARKER_IS_KEPT, name, quoted=(marker,))]
        else:
            is_gap[index] = True
    kept_markers.difference_update(context.gap_codes)

    texts = distinct.texts
    if is_gap.any():
        texts = pc.if_else(is_gap, None, texts)
    if _numbers_stay_as_written(name, ordinary_labels, context):
        labels = texts
    else:
        labels = _respell_fractions(texts, context.decimal)
    # Respelling may have made two labels equal.
    all_different = distinct.all_different and labels is texts
    return ColumnReading(
        levels.to_category(distinct.codes, labels, all_different=all_different),
        notices,
        gaps=distinct.tally(is_gap),
        format=ColumnFormat(kept_markers=tuple(sorted(kept_markers))),
    )


def _find_declared_gaps(distinct: DistinctTexts, context: ReadingContext) -> Mask:
    """Return which labels are gaps by the analyst's word.

    A declared gap takes along the spellings that would be merged with it: "unknown" takes "Unknown",
    but "a" leaves a common "A".
    """
    is_gap = context.declared_gaps(distinct).copy()
    codes = context.options.missing
    if not codes or not context.guess_levels:
        return is_gap
    is_other_spelling = is_gap & ~distinct.is_one_of(codes)
    if not is_other_spelling.any():
        return is_gap

    # Find which spellings would be merged if the codes were levels too.
    if len(distinct.texts) <= _MOST_TEXTS_TALLIED:
        is_tallied = np.ones(len(distinct.texts), dtype=bool)
    else:
        is_tallied = distinct.is_spelt_like(codes)
    counts = dict.fromkeys(context.gap_codes, 0) | dict(distinct.tally(is_tallied))
    merged_into = levels.spelling_merges(counts)
    gap_levels = {merged_into.get(code, code) for code in context.gap_codes}

    for index in np.flatnonzero(is_other_spelling):
        text = distinct.texts[index].as_py()
        has_letters = any(character.isalpha() for character in text)  # -999.0 is -999 whatever their counts
        is_gap[index] = merged_into.get(text, text) in gap_levels or not has_letters
    return is_gap


def _marker_is_a_level(name: str, marker: str, ordinary_labels: list[str], context: ReadingContext) -> bool:
    """Return whether the file or the column's other labels suggest that a marker such as "NA" is a level."""
    if not context.guess_levels:
        return False
    if marker == "NA" and name == context.lone_na and ordinary_labels:
        return True
    return markers.fits_among(marker, ordinary_labels)


def _numbers_stay_as_written(name: str, ordinary_labels: list[str], context: ReadingContext) -> bool:
    """Return whether labels such as 250.10 must keep their spelling."""
    if context.learned:
        return True  # a saved model's own levels say how its numbers are spelt
    return bool(ordinary_labels) and notations.are_dotted_codes(name, pa.array(ordinary_labels))


def _respell_fractions(texts: pa.Array, decimal: Decimal) -> pa.Array:
    """Give each number one spelling, whichever program wrote it: 1.0 is 1, and 2,50 is 2.5."""
    if not pc.any(pc.match_substring(texts[:10_000], decimal)).as_py():
        return texts
    is_respelt = matches(texts, numbers.fraction_pattern(decimal))
    are_all_numbers = matches(texts.drop_null(), numbers.plain_pattern(decimal)).all()
    if not are_all_numbers:
        # Among other texts, only whole numbers such as 1.0 are respelt.
        is_respelt = is_respelt & matches(texts, f"[{decimal}]0+$")
    values = numbers.parse_numbers(texts.filter(is_respelt), decimal)
    labels = [number_label(value) for value in values]
    return pc.replace_with_mask(texts, pa.array(is_respelt), pa.array(labels, texts.type))
