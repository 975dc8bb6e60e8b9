"""A model's check on later rows."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ndt_core.arrays import Floats, Mask, Targets
from ndt_core.errors import InputError
from ndt_core.models.evaluation.drift import Drift, find_drift, find_score_drift
from ndt_core.models.evaluation.further_columns import FurtherColumns, infer_group_cells
from ndt_core.models.evaluation.grouping import Grouping, group_rows
from ndt_core.models.evaluation.outcome_rate import OutcomeRate, measure_outcome
from ndt_core.models.evaluation.proxies import ProxyFinder
from ndt_core.models.evaluation.rule_rates import RuleRate, measure_rules
from ndt_core.models.evaluation.subgroups import Breakdown, Outcomes, measure_groups, subgroups_as_json
from ndt_core.models.evaluation.target import UNKNOWN_LABELS, TargetReading
from ndt_core.models.evaluation.training_summary import TrainingSummary, formulas_of, target_of
from ndt_core.models.evaluation.unusual_rows import CHANGED_BY_HAND, UnusualRows
from ndt_core.models.exposures import as_rates
from ndt_core.models.forms.form import Form
from ndt_core.models.words.vocabulary import Vocabulary
from ndt_core.notices import Notice, texts_of, without_repeats
from ndt_core.reading.new_rows import NewRows
from ndt_core.tables.encoding.encoder import Cells
from ndt_core.tasks.class_metrics import CalibrationBin
from ndt_core.tasks.estimate import Estimate, of_rows
from ndt_core.tasks.scores import score_intervals

Scorer = Callable[[Cells, int], Floats]  # from the cells of so many rows to `scores[row, output]`

_NO_SUMMARY = (
    "This model comes from an earlier release, which kept no summary of its training. So there are no promised scores "
    "and no drift. Run the analysis again for a model that has them."
)
_NO_PROMISE = "This model learnt from every row, so it has no held-out scores of its own to compare with."
HARMLESS_UNKNOWN_SHARE = 0.02  # rows of an unknown label, as a share of the smallest class


@dataclass(frozen=True, eq=False)
class Evaluation:
    """What a model did on `rows` later rows, of which `labelled` had a target. It holds none of them.

    `decision` has the shares `acted_on`, `caught` and `precision` under a cut-off, or for a regression `in_range`.
    """

    words: Vocabulary
    training: TrainingSummary | None
    rows: int
    labelled: int
    scores: dict[str, Estimate]
    decision: dict[str, Estimate]
    calibration: tuple[CalibrationBin, ...]
    rules: list[RuleRate]
    drift: list[Drift]
    notices: list[Notice]
    subgroups: tuple[Breakdown, ...] = ()
    alarms: tuple[Notice, ...] = ()  # those of the notices that must be read before any figure
    unknown_labels: Notice | None = None  # if the target has so many that the scores mislead
    score_drift: Drift | None = None
    outcome: OutcomeRate | None = None

    @property
    def promised(self) -> dict[str, Estimate]:
        """The scores on the run's held-out rows. Nothing is promised for rows that lack some of their outcomes."""
        if self.training is None or self.unknown_labels:
            return {}
        return self.training.promised

    @property
    def metric(self) -> str:
        """The run's own metric, or failing that the first that these rows define."""
        run_metric = self.training.metric if self.training else ""
        if run_metric in self.scores or not self.scores:
            return run_metric
        return next(iter(self.scores))

    def summary(self) -> dict[str, Any]:
        """Return the evaluation as plain values, as `evaluate --json` prints them."""
        summary = {
            "target": self.words.target,
            "rows": self.rows,
            "labelled": self.labelled,
            "metric": self.metric or None,
            "scores": _estimates_as_json(self.scores),
            "promised": _estimates_as_json(self.promised),
            "decision": _estimates_as_json(self.decision),
            "calibration": [asdict(band) for band in self.calibration],
            "rules": [rate.as_json() for rate in self.rules],
            "drift": [{"column": drift.column, "psi": drift.psi, "flagged": drift.flagged} for drift in self.drift],
            "score_drift": None,
            "outcome": None,
        }
        if self.score_drift:
            summary["score_drift"] = {"psi": self.score_drift.psi, "flagged": self.score_drift.flagged}
        if self.outcome:
            summary["outcome"] = self.outcome.as_json()
        if self.subgroups:
            summary |= subgroups_as_json(self.subgroups)
        summary["notices"] = texts_of(self.notices)
        return summary


class _LaterTargets(NamedTuple):
    """The target's column of the later rows."""

    values: Targets  # each row's class or number, which means nothing where the row is not labelled
    is_labelled: Mask
    notices: list[Notice]  # about the rows that are not


def evaluate(
    form: Form,
    words: Vocabulary,
    training: TrainingSummary | None,
    new: NewRows,
    further: FurtherColumns,
    score: Scorer,
) -> Evaluation:
    """Check a model on the `new` rows. It is given as its parts, and the function with which it scores cells."""
    if not new.count:
        raise InputError("This table has no rows to evaluate the model on. Give one that has.")
    rule = words.decision_rule
    new, about_filter = formulas_of(training).rows_to_evaluate(new)
    new, sample_weight = further.apply_counts_and_weights(training, new)
    new, sample_weight = as_rates(rule, words.target, new, sample_weight)
    oddities = UnusualRows(form, words, training, new)
    columns = oddities.columns
    row_scores = score(new.cells, new.count)

    # Only the rows with a usable target are judged.
    targets = _read_targets(words.target, target_of(training, rule.classes), new)
    is_labelled = targets.is_labelled
    outcomes = Outcomes(
        rule=rule,
        metric=training.metric if training else rule.default_metric,
        truth=targets.values[is_labelled],
        scores=row_scores[is_labelled],
        weights=of_rows(sample_weight, is_labelled),
    )
    n_labelled = len(outcomes.truth)
    notices = [*about_filter, *targets.notices, *_note_missing_promise(training)]

    scores: dict[str, Estimate] = {}
    decision: dict[str, Estimate] = {}
    calibration: tuple[CalibrationBin, ...] = ()
    if n_labelled:
        scores = score_intervals(outcomes.truth, outcomes.scores, weights=outcomes.weights, metric=outcomes.metric)
        decision = rule.shares(outcomes.truth, outcomes.scores, outcomes.weights)
        calibration = rule.calibration(outcomes.truth, outcomes.scores, outcomes.weights)
        if rule.cutoff is not None:
            notices.append(Notice("cut-off", "The scores are those without the cut-off, as the promised ones are."))

    # The results by group.
    group_columns = _choose_group_columns(further.by, new, words.target)
    subgroups = []
    if n_labelled:
        for name in group_columns:
            groups = _group_rows(name, new, words, is_labelled)
            read_columns = {feature.column for feature in form.features}
            proxy = ProxyFinder(groups, columns, sample_weight).find_for_model(read_columns)
            subgroups.append(measure_groups(groups, groups.codes[is_labelled], outcomes, proxy))
    elif group_columns:
        notices.append(Notice("subgroups", "With no outcomes in $column, there are no results by group.", words.target))

    # The notices go from the most urgent to the most routine. Unknown labels come first, as they spoil every score.
    alarms = list(oddities.alarms)
    unknown_labels = _find_misleading_labels(targets.notices, outcomes)
    if unknown_labels:
        alarms.insert(0, unknown_labels)
    all_notices = without_repeats([*alarms, *notices, *oddities.warnings, *oddities.reading_notices, *oddities.notices])

    # What has changed since training.
    drift = []
    score_drift = None
    outcome = None
    if training:
        drift = find_drift(training, words.encoder, columns, sample_weight, oddities.broken_columns)
    if training and training.score:
        score_drift = find_score_drift(training.score, words, row_scores, sample_weight)
    if n_labelled and not unknown_labels:
        outcome = measure_outcome(outcomes, training)

    return Evaluation(
        words=words,
        training=training,
        rows=new.count,
        labelled=n_labelled,
        scores=scores,
        decision=decision,
        calibration=calibration,
        rules=measure_rules(form, words, training, columns, targets.values, is_labelled, sample_weight),
        drift=drift,
        notices=list(all_notices),
        subgroups=tuple(subgroups),
        alarms=tuple(alarms),
        unknown_labels=unknown_labels,
        score_drift=score_drift,
        outcome=outcome,
    )


def _estimates_as_json(estimates: dict[str, Estimate]) -> dict[str, Any]:
    return {name: estimate.as_json() for name, estimate in estimates.items()}


def _read_targets(target: str, reading: TargetReading, new: NewRows) -> _LaterTargets:
    """Read the column `target` of the new rows as it was read in training."""
    cells = new.cells.get(target)
    if cells is None:
        notice = Notice("no target", "This table has no column $column, so there are no scores.", target)
        return _LaterTargets(np.zeros(new.count, np.intp), np.zeros(new.count, bool), [notice])

    if reading.members:
        values, notices = reading.classes_of(target, cells)
        is_labelled = values >= 0
    else:
        values = cells
        notices = []
        is_labelled = ~np.isnan(values)

    templates = []
    n_gaps = int(pd.isna(cells).sum())
    if n_gaps == new.count:
        templates.append("Column $column is empty, so there are no scores.")
    elif n_gaps:
        templates.append("The scores leave out $rows with no value for $column.")

    n_distinct = len(np.unique(values[is_labelled]))
    if n_distinct == 1:
        templates.append("$column is the same in every row that has it, so most scores are undefined.")
    elif 0 < n_distinct < len(reading.members):
        templates.append(
            "Some classes do not occur in this table, so the scores that average over classes leave them out."
        )

    notices += [Notice("target", template, target, counts={"rows": n_gaps}) for template in templates]
    return _LaterTargets(values, is_labelled, notices)


def _find_misleading_labels(target_notices: Sequence[Notice], outcomes: Outcomes) -> Notice | None:
    """Return the notice of unknown labels, if their rows are too many to leave out of the scores."""
    for notice in target_notices:
        if notice.kind == UNKNOWN_LABELS:
            class_sizes = np.bincount(outcomes.truth, minlength=len(outcomes.rule.classes))
            if notice.counts["rows"] > HARMLESS_UNKNOWN_SHARE * class_sizes.min():
                return notice
    return None


def _note_missing_promise(training: TrainingSummary | None) -> list[Notice]:
    """Say why a model promises no scores, if it does not."""
    if training is None:
        return [Notice("no promise", _NO_SUMMARY)]
    if training.changed_by_hand:
        return [Notice("changed by hand", CHANGED_BY_HAND)]
    if not training.promised:
        return [Notice("no promise", _NO_PROMISE)]
    return []


def _choose_group_columns(by: Sequence[str], new: NewRows, target: str) -> list[str]:
    """Return the columns of `by` that the new rows have, each once. The target is refused."""
    names = [name for name in dict.fromkeys(by) if name in new.cells]
    if target in names:
        raise InputError(
            "The target makes no groups to compare, as the measures already go by it. Choose another column."
        )
    return names


def _group_rows(name: str, new: NewRows, words: Vocabulary, is_labelled: Mask) -> Grouping:
    """Group the new rows by one column. If the model does not read that column, its kind is told from its cells."""
    model_input = words.encoder.by_name.get(name)
    if model_input:
        return group_rows(name, new.cells[name], model_input.format, is_labelled)
    cells, column_format = infer_group_cells(name, new.cells[name])
    return group_rows(name, cells, column_format, is_labelled)
