"""Reads a column of texts as labels, and decides which of them are gaps."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ndt_core.arrays import Mask
from ndt_core.notices import Notice
from ndt_core.reading.cell_types.context import Context, Reading
from ndt_core.reading.cell_types.distinct import Distinct
from ndt_core.reading.spellings import markers, notations, numbers
from ndt_core.reading.spellings.numbers import Decimal
from ndt_core.tables import levels
from ndt_core.tables.column_format import ColumnFormat
from ndt_core.wording import number_label

_KEPT = (
    "In column $column, <$quoted|a text that often means a gap> is kept as a level. "
    "If it stands for a gap, add it to the texts that mean missing."
)


def as_labels(name: str, distinct: Distinct, context: Context) -> Reading:
    gap, real = _declared_gaps(distinct, context)
    suspects = np.flatnonzero(distinct.markers & ~gap)
    others = distinct.texts[:300].filter(~(distinct.markers | gap)[:300]).to_pylist()
    kept, notes = {text.strip() for text in context.options.keep} - {""}, []
    real |= {text for text in kept if text.lower() in markers.GAPS}
    for index, marker in zip(suspects, distinct.texts.take(suspects).to_pylist(), strict=True):
        if marker in kept or marker.lower() not in markers.GAPS:
            continue
        is_lone = marker == "NA" and name == context.lone_na and bool(others)
        if context.guess_levels and (is_lone or markers.fits_among(marker, others)):
            real.add(marker)
            notes = [Notice("a level that looks like a gap", _KEPT, name, quoted=(marker,))]
        else:
            gap[index] = True
    texts = pc.if_else(gap, None, distinct.texts) if gap.any() else distinct.texts
    # A saved model's own levels say how its numbers are spelt.
    as_written = context.learned or (len(others) and notations.are_dotted_codes(name, pa.array(others)))
    labels = texts if as_written else _number_labels(texts, context.decimal)
    values = levels.to_category(distinct.codes, labels, all_different=distinct.all_different and labels is texts)
    real -= {code.strip() for code in context.options.missing}
    return Reading(values, notes, distinct.tally(gap), format=ColumnFormat(kept_markers=tuple(sorted(real))))


def _declared_gaps(distinct: Distinct, context: Context) -> tuple[Mask, set[str]]:
    """Which texts are declared gaps, and which other spellings of those are levels in their own right.

    A declared gap takes along the spellings that would be merged with it: "unknown" takes "Unknown",
    but "a" leaves a common "A".
    """
    codes = context.options.missing
    gap = context.declared_gaps(distinct).copy()
    if not codes or context.version_1:
        return gap, set()
    exact, alike = distinct.exactly(codes), distinct.spelt_like(codes)
    if context.guess_levels and (gap & ~exact).any():
        counts = distinct.tally(np.ones(len(gap), dtype=bool) if len(gap) <= 1000 else alike)
        merged = levels.spelling_merges({code.strip(): 0 for code in codes} | dict(counts))
        homes = {merged.get(code.strip(), code.strip()) for code in codes}
        for index in np.flatnonzero(gap & ~exact):
            text = distinct.texts[index].as_py()
            gap[index] = merged.get(text, text) in homes or not any(map(str.isalpha, text))
    return gap, set(distinct.texts.filter(alike & ~gap).to_pylist())


def _number_labels(texts: pa.Array, decimal: Decimal) -> pa.Array:
    """One spelling for each number, whichever program wrote it: 1.0 is 1, and 2,50 is 2.5."""
    if not pc.any(pc.match_substring(texts[:10_000], decimal)).as_py():
        return texts
    fraction = numbers.matches(texts, f"^-?(?:0|[1-9][0-9]{{0,14}})[{decimal}][0-9]+$")
    if not numbers.matches(texts.drop_null(), numbers.plain_pattern(decimal)).all():
        fraction = fraction & numbers.matches(texts, f"[{decimal}]0+$")
    labels = [number_label(value) for value in numbers.parse_numbers(texts.filter(fraction), decimal)]
    return pc.replace_with_mask(texts, pa.array(fraction), pa.array(labels, texts.type))
