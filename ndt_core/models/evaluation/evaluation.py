"""A model's check on later rows."""

from collections.abc import Callable
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
import pandas as pd

from ndt_core.arrays import Floats, Mask, Targets
from ndt_core.errors import InputError
from ndt_core.models.evaluation.drift import Drift, find_drift
from ndt_core.models.evaluation.further_columns import Further, typed
from ndt_core.models.evaluation.grouping import grouping
from ndt_core.models.evaluation.proxies import Proxies
from ndt_core.models.evaluation.rule_rates import RuleRate, rule_rates
from ndt_core.models.evaluation.subgroups import Breakdown, Outcomes, breakdown, subgroups_as_json
from ndt_core.models.evaluation.target import UNKNOWN_LABELS, TargetReading
from ndt_core.models.evaluation.training_summary import TrainingSummary, target_of
from ndt_core.models.evaluation.unusual_rows import Oddities
from ndt_core.models.forms.form import Form
from ndt_core.models.words.vocabulary import Vocabulary
from ndt_core.notices import Notice, each_once, texts_of
from ndt_core.reading.new_rows import NewRows
from ndt_core.tables.encoding.encoder import Cells
from ndt_core.tasks.class_metrics import CalibrationBin
from ndt_core.tasks.estimate import Estimate, of_rows
from ndt_core.tasks.scores import score_intervals

_NO_SUMMARY = (
    "This model comes from an earlier release, which kept no summary of its training. So there are no promised scores "
    "and no drift. Run the analysis again for a model that has them."
)
_A_FEW = 0.02  # rows of an unknown label, as a share of the smallest class
Scorer = Callable[[Cells, int], Floats]
_NO_PROMISE = "This model learnt from every row, so it has no held-out scores of its own to compare with."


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

    @property
    def promised(self) -> dict[str, Estimate]:
        """Nothing is promised for rows that lack some of their outcomes."""
        return self.training.promised if self.training and not self.unknown_labels else {}

    @property
    def metric(self) -> str:
        """The run's own metric, or failing that the first that these rows define."""
        own = self.training.metric if self.training else ""
        return own if own in self.scores else next(iter(self.scores), own)

    def summary(self) -> dict[str, Any]:
        """As plain values, as `evaluate --json` prints them."""
        return {
            "target": self.words.target,
            "rows": self.rows,
            "labelled": self.labelled,
            "metric": self.metric or None,
            **{
                part: {k: v.as_json() for k, v in getattr(self, part).items()}
                for part in ("scores", "promised", "decision")
            },
            "calibration": [asdict(each) for each in self.calibration],
            "rules": [asdict(each) | {"now": each.now and each.now.as_json()} for each in self.rules],
            "drift": [{"column": each.column, "psi": each.psi, "flagged": each.flagged} for each in self.drift],
            **(subgroups_as_json(self.subgroups) if self.subgroups else {}),
            "notices": texts_of(self.notices),
        }


def evaluate(
    form: Form, words: Vocabulary, training: TrainingSummary | None, new: NewRows, further: Further, score: Scorer
) -> Evaluation:
    """From a model's parts, and the function with which it scores cells."""
    if not new.count:
        raise InputError("This table has no rows to evaluate the model on. Give one that has.")
    new, all_weights = further.counted(training, new)
    odd = Oddities(form, words, training, new)
    rule, columns = words.decision, odd.columns
    targets, known, notices = _targets(words.target, target_of(training, rule.classes), new)
    truth, judged, weights = targets[known], score(new.cells, new.count)[known], of_rows(all_weights, known)
    fewest = np.bincount(truth, minlength=len(rule.classes)).min() if rule.classes else 0
    strange = (each for each in notices if each.kind == UNKNOWN_LABELS and each.counts["rows"] > _A_FEW * fewest)
    unknown = next(strange, None)
    if training is None:
        notices.append(Notice("no promise", _NO_SUMMARY))
    elif not training.promised and not training.changed_by_hand:
        notices.append(Notice("no promise", _NO_PROMISE))
    if len(truth) and rule.cutoff is not None:
        notices.append(Notice("cut-off", "The scores are those without the cut-off, as the promised ones are."))
    by, subgroups = [name for name in dict.fromkeys(further.by) if name in new.cells], []
    if words.target in by:
        raise InputError(
            "The target makes no groups to compare, as the measures already go by it. Choose another column."
        )
    if by and not len(truth):
        notices.append(Notice("subgroups", "With no outcomes in $column, there are no results by group.", words.target))
    for name in by if len(truth) else ():
        source = words.encoder.by_name.get(name)
        groups = grouping(name, *((new.cells[name], source.format) if source else typed(name, new.cells[name])), known)
        metric = training.metric if training else "accuracy" if rule.classes else "r2"
        proxy = Proxies(groups, columns, all_weights).of({feature.column for feature in form.features})
        subgroups.append(breakdown(groups, groups.codes[known], Outcomes(rule, metric, truth, judged, weights), proxy))
    return Evaluation(
        words=words,
        training=training,
        rows=new.count,
        labelled=len(truth),
        scores=score_intervals(truth, judged, None, weights) if len(truth) else {},
        decision=rule.shares(truth, judged, weights) if len(truth) else {},
        calibration=rule.calibration(truth, judged, weights) if len(truth) else (),
        rules=rule_rates(form, words, training, columns, targets, known, all_weights),
        drift=find_drift(training.columns, words.encoder, columns) if training else [],
        notices=list(
            each_once([*filter(None, [unknown]), *odd.alarms, *notices, *odd.warnings, *new.notices, *odd.notices])
        ),
        alarms=(*filter(None, [unknown]), *odd.alarms),
        unknown_labels=unknown,
        subgroups=tuple(subgroups),
    )


def _targets(target: str, reading: TargetReading, new: NewRows) -> tuple[Targets, Mask, list[Notice]]:
    """Each row's class or number, whether it has one, and notices of those that have none."""
    if (cells := new.cells.get(target)) is None:
        notice = Notice("no target", "This table has no column $column, so there are no scores.", target)
        return np.zeros(new.count, np.intp), np.zeros(new.count, bool), [notice]
    targets, notices = reading.classes_of(target, cells) if reading.members else (cells, [])
    known = targets >= 0 if reading.members else ~np.isnan(targets)
    gaps, found, said = int(pd.isna(cells).sum()), len(np.unique(targets[known])), []
    if gaps == new.count:
        said.append("Column $column is empty, so there are no scores.")
    elif gaps:
        said.append("The scores leave out $rows with no value for $column.")
    if found == 1:
        said.append("$column is the same in every row that has it, so most scores are undefined.")
    elif 0 < found < len(reading.members):
        said.append("Some classes do not occur in this table, so the scores that average over classes leave them out.")
    return targets, known, notices + [Notice("target", words, target, {"rows": gaps}) for words in said]
