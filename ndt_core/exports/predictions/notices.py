"""What an analyst should know about the rows that were scored: gaps, unseen levels and values far out of range."""

import numpy as np

from ndt_core.arrays import Floats
from ndt_core.exports.evaluation.column_summary import ColumnSummary
from ndt_core.exports.evaluation.drift import FALSE_ALARMS, chance_of_difference
from ndt_core.exports.model import Model
from ndt_core.exports.worded import worded
from ndt_core.models.phrases import phrase
from ndt_core.models.rules import Rules
from ndt_core.models.words.values import percent, value_text
from ndt_core.tables.encoding.columns import Columns
from ndt_core.tables.encoding.encoder import Cells
from ndt_core.tables.encoding.features import GAP, OTHER, Feature, Input
from ndt_core.tables.wording import count, quote

_MOST_OF_A_KIND = 12
_A_JUMP = 0.05  # in the share of gaps


def scoring_notices(model: Model, cells: Cells, columns: Columns) -> tuple[list[str], list[str]]:
    """Warnings that the rows are unlike those of training, and plain notices.

    `columns` are the `cells` as the model reads them.
    """
    summaries = {each.name: each for each in model.training.columns} if model.training else {}
    used = {feature.column for feature in model.predictor.features}
    far, jumps, unseen, gaps = list[str](), list[str](), list[str](), list[str]()
    for source in (source for source in model.encoder.inputs if source.name in used):
        array, name = columns.arrays[source.name], quote(source.name)
        missing = int(np.count_nonzero(array == GAP if source.kind == "categorical" else np.isnan(array)))
        if source.kind == "categorical" and len(new := np.flatnonzero(array == OTHER)):
            unseen.append(
                f"{name} has a level that training did not see in {count(len(new), 'row')}, such as "
                f"{quote(cells[source.name][new[0]])}. The model has no rule of its own for it."
            )
        if missing:
            gaps.append(f"{name} has a gap in {count(missing, 'row')}. {_gap_treatment(model, source)}")
        if summary := summaries.get(source.name):
            far += _far_values(model, summary, columns)
            jumps += _jump_in_gaps(summary, missing, len(columns), len(summaries))
    warnings = [*_the_first(far, "values far out of range"), *_the_first(jumps, "a jump in gaps")]
    return warnings, [*_the_first(unseen, "unseen levels"), *_the_first(gaps, "gaps")]


def _the_first(notices: list[str], kind: str) -> list[str]:
    if (more := len(notices) - _MOST_OF_A_KIND) < 2:
        return notices
    return [*notices[:_MOST_OF_A_KIND], f"{more:,} more columns have {kind}."]


def _gap_treatment(model: Model, source: Input) -> str:
    """A sentence on what the model does with a gap in this column."""
    predictor, encoder = model.predictor, worded(model).encoder
    features = [feature for feature in predictor.features if feature.column == source.name]
    if isinstance(predictor, Rules):
        alone = [each for each in predictor.conditions if len(each.features) == 1 and each.features[0] in features]
        if alone:
            first, (feature,) = alone[0], alone[0].features
            answer = first.coefficients[0] * (1 if feature.role == "gap" else feature.fill) > first.threshold
            return f"Each rule sends a gap to one side, as in {quote(phrase(first, encoder, answer), 120)}."
    flagged = any(feature.role == "gap" for feature in features)
    filled = next((feature for feature in features if feature.role not in ("gap", "set", "score")), None)
    if filled is None:
        own = flagged or any(feature.fill for feature in features)
        return "The model has a value of its own for a gap." if own else "A gap counts as none of the named levels."
    origin = "the commonest level in training" if filled.role == "code" else "the training median"
    value = quote(value_text(filled, filled.fill, encoder, 6))
    return f"A gap is filled with {value}, {origin}{', and the model also notes that it was one' * flagged}."


def _far_values(model: Model, summary: ColumnSummary, columns: Columns) -> list[str]:
    if summary.low is None or summary.high is None:
        return []
    values: Floats = columns.measured(summary.name, summary.role)
    if not len(far := values[(values < summary.low) | (values > summary.high)]):
        return []
    example = value_text(Feature(summary.name, summary.role), float(np.sort(far)[len(far) // 2]), model.encoder, 6)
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
