"""What an analyst should know about the rows that were scored: gaps, unseen levels and values far out of range."""

import numpy as np

from ndt_core.arrays import Floats
from ndt_core.models.evaluation.column_summary import ColumnSummary
from ndt_core.models.evaluation.drift import FALSE_ALARMS, chance_of_difference
from ndt_core.models.evaluation.training_summary import TrainingSummary
from ndt_core.models.forms.form import Form
from ndt_core.models.words.values import value_text
from ndt_core.models.words.vocabulary import Vocabulary
from ndt_core.numerals import percent
from ndt_core.tables.encoding.columns import Columns
from ndt_core.tables.encoding.encoder import Cells, Encoder
from ndt_core.tables.encoding.features import GAP, OTHER, Feature
from ndt_core.wording import count, quote

_MOST_OF_A_KIND = 12
_A_JUMP = 0.05  # in the share of gaps


def scoring_notices(
    form: Form, words: Vocabulary, training: TrainingSummary | None, cells: Cells, columns: Columns
) -> tuple[list[str], list[str]]:
    """Warnings that the rows are unlike those of training, and plain notices.

    `columns` are the `cells` as the model reads them.
    """
    summaries = {each.name: each for each in training.columns} if training else {}
    used = {feature.column for feature in form.features}
    far, jumps, unseen, gaps = list[str](), list[str](), list[str](), list[str]()
    for source in (source for source in words.encoder.inputs if source.name in used):
        array, name = columns.arrays[source.name], quote(source.name)
        missing = int(np.count_nonzero(array == GAP if source.kind == "categorical" else np.isnan(array)))
        if source.kind == "categorical" and len(new := np.flatnonzero(array == OTHER)):
            unseen.append(
                f"{name} has a level that training did not see in {count(len(new), 'row')}, such as "
                f"{quote(cells[source.name][new[0]])}. The model has no rule of its own for it."
            )
        if missing:
            gaps.append(f"{name} has a gap in {count(missing, 'row')}. {form.gap_sentence(words, source.name)}")
        if summary := summaries.get(source.name):
            far += _far_values(words.encoder, summary, columns)
            jumps += _jump_in_gaps(summary, missing, len(columns), len(summaries))
    warnings = [*_the_first(far, "values far out of range"), *_the_first(jumps, "a jump in gaps")]
    return warnings, [*_the_first(unseen, "unseen levels"), *_the_first(gaps, "gaps")]


def _the_first(notices: list[str], kind: str) -> list[str]:
    if (more := len(notices) - _MOST_OF_A_KIND) < 2:
        return notices
    return [*notices[:_MOST_OF_A_KIND], f"{more:,} more columns have {kind}."]


def _far_values(encoder: Encoder, summary: ColumnSummary, columns: Columns) -> list[str]:
    if summary.low is None or summary.high is None:
        return []
    values: Floats = columns.measured(summary.name, summary.role)
    if not len(far := values[(values < summary.low) | (values > summary.high)]):
        return []
    example = value_text(Feature(summary.name, summary.role), float(np.sort(far)[len(far) // 2]), encoder, 6)
    remedy = (
        "The model learnt from other dates." if summary.role == "date" else "Check its unit, and look for gap codes."
    )
    return [
        f"{quote(summary.name)} is far outside its range in training in {count(len(far), 'row')}, with values such "
        f"as {quote(example)}, so those predictions may be wrong. {remedy}"
    ]


def _jump_in_gaps(summary: ColumnSummary, missing: int, rows: int, columns: int) -> list[str]:
    before, trained = summary.counts[-1], sum(summary.counts)
    if not rows or missing / rows < before / trained + _A_JUMP:
        return []
    if chance_of_difference([before, trained - before], [missing, rows - missing]) > FALSE_ALARMS / columns:
        return []
    return [
        f"{quote(summary.name)} is missing in {percent(missing / rows)} of these rows, against "
        f"{percent(before / trained)} in training. Check how the file was exported."
    ]
