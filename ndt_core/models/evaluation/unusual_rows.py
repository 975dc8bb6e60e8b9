"""What an analyst should know about the rows that were scored: gaps, unseen levels and values far out of range."""

import numpy as np

from ndt_core.arrays import Floats
from ndt_core.models.evaluation.column_summary import ColumnSummary
from ndt_core.models.evaluation.drift import FALSE_ALARMS, chance_of_difference
from ndt_core.models.evaluation.training_summary import TrainingSummary
from ndt_core.models.forms.form import Form
from ndt_core.models.words.values import value_text
from ndt_core.models.words.vocabulary import Vocabulary
from ndt_core.notices import Notice
from ndt_core.numerals import percent
from ndt_core.tables.encoding.columns import Columns
from ndt_core.tables.encoding.encoder import Cells, Encoder
from ndt_core.tables.encoding.features import GAP, OTHER, Feature

_MOST_OF_A_KIND = 12
_A_JUMP = 0.05  # in the share of gaps
CHANGED_BY_HAND = (
    "This model's file was changed after it was exported, so no score is promised for it and no direction is "
    "guaranteed. To change a card and keep a promise, edit its rules file and give that to a run."
)
_GAPS = "$column has a gap in $rows.< $quoted[raw]>"
_UNSEEN = (
    "$column has a level that training did not see in $rows<, such as $quoted>. "
    "The model has no rule of its own for it."
)


def scoring_notices(
    form: Form, words: Vocabulary, training: TrainingSummary | None, cells: Cells, columns: Columns
) -> tuple[list[Notice], list[Notice]]:
    """Warnings that the rows are unlike those of training, and plain notices.

    `columns` are the `cells` as the model reads them.
    """
    summaries = {each.name: each for each in training.columns} if training else {}
    used = {feature.column for feature in form.features}
    far, jumps, unseen, gaps = list[Notice](), list[Notice](), list[Notice](), list[Notice]()
    for source in (source for source in words.encoder.inputs if source.name in used):
        array, name = columns.arrays[source.name], source.name
        missing = int(np.count_nonzero(array == GAP if source.kind == "categorical" else np.isnan(array)))
        if source.kind == "categorical" and len(new := np.flatnonzero(array == OTHER)):
            unseen.append(Notice("unseen levels", _UNSEEN, name, {"rows": len(new)}, (cells[name][new[0]],)))
        if missing:
            treatment = form.gap_sentence(words, name)  # it may quote a value from training
            gaps.append(Notice("gaps", _GAPS, name, {"rows": missing}, (treatment,)))
        if summary := summaries.get(source.name):
            far += _far_values(words.encoder, summary, columns)
            jumps += _jump_in_gaps(summary, missing, len(columns), len(summaries))
    changed = [Notice("changed by hand", CHANGED_BY_HAND)] if training and training.changed_by_hand else []
    return changed + _the_first(far) + _the_first(jumps), _the_first(unseen) + _the_first(gaps)


def _the_first(notices: list[Notice]) -> list[Notice]:
    if (more := len(notices) - _MOST_OF_A_KIND) < 2:
        return notices
    kind = notices[0].kind
    return [*notices[:_MOST_OF_A_KIND], Notice(kind, f"$more_columns have {kind}.", None, {"more_columns": more})]


def _far_values(encoder: Encoder, summary: ColumnSummary, columns: Columns) -> list[Notice]:
    if summary.low is None or summary.high is None:
        return []
    values: Floats = columns.measured(summary.name, summary.role)
    if not len(far := values[(values < summary.low) | (values > summary.high)]):
        return []
    example = value_text(Feature(summary.name, summary.role), float(np.sort(far)[len(far) // 2]), encoder, 6)
    remedy = (
        "The model learnt from other dates." if summary.role == "date" else "Check its unit, and look for gap codes."
    )
    words = "$column is far outside its range in training in $rows<, with values such as $quoted>"
    words += f", so those predictions may be wrong. {remedy}"
    return [Notice("values far out of range", words, summary.name, {"rows": len(far)}, (example,))]


def _jump_in_gaps(summary: ColumnSummary, missing: int, rows: int, columns: int) -> list[Notice]:
    before, trained = summary.counts[-1], sum(summary.counts)
    if not rows or missing / rows < before / trained + _A_JUMP:
        return []
    if chance_of_difference([before, trained - before], [missing, rows - missing]) > FALSE_ALARMS / columns:
        return []
    now, then = percent(missing / rows), percent(before / trained)
    words = f"$column is missing in {now} of these rows, against {then} in training. Check how the file was exported."
    return [Notice("a jump in gaps", words, summary.name, {"rows": missing})]
