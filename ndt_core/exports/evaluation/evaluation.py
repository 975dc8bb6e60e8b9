"""A model's check on later rows."""

from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
import pandas as pd

from ndt_core.arrays import Floats, Mask
from ndt_core.errors import InputError
from ndt_core.exports.evaluation.drift import Drift, find_drift
from ndt_core.exports.evaluation.rule_rates import RuleRate, rule_rates
from ndt_core.exports.evaluation.scores import Score, score_intervals, share_interval
from ndt_core.exports.evaluation.target import TargetReading, target_reading
from ndt_core.exports.model import Model
from ndt_core.exports.predictions.notices import scoring_notices
from ndt_core.reading.new_rows import NewRows, read_new_file, read_new_frame
from ndt_core.reading.source import Source
from ndt_core.tables.read_options import ReadOptions
from ndt_core.tables.wording import count, quote
from ndt_core.tasks.calibration import CalibrationBin, calibration
from ndt_core.tasks.decision_rule import ClassRule, DecisionRule
from ndt_core.tasks.regression import Regression
from ndt_core.tasks.task import Targets

_DETECT = ReadOptions()


@dataclass(frozen=True, eq=False)
class Evaluation:
    """What a model did on `rows` later rows, of which `labelled` had a target. It holds none of them.

    `decision` has the shares `acted_on`, `caught` and `precision` under a cut-off, or for a regression `in_range`.
    """

    model: Model
    rows: int
    labelled: int
    scores: dict[str, Score]
    decision: dict[str, Score]
    calibration: tuple[CalibrationBin, ...]
    rules: list[RuleRate]
    drift: list[Drift]
    notices: list[str]

    @property
    def promised(self) -> dict[str, Score]:
        return self.model.training.promised if self.model.training else {}

    @property
    def metric(self) -> str:
        """The run's own metric, or failing that the first that these rows define."""
        own = self.model.training.metric if self.model.training else ""
        return own if own in self.scores else next(iter(self.scores), own)

    def summary(self) -> dict[str, Any]:
        """As plain values, as `evaluate --json` prints them."""
        return {
            "target": self.model.target,
            "rows": self.rows,
            "labelled": self.labelled,
            "metric": self.metric or None,
            **{
                part: {k: asdict(v) for k, v in getattr(self, part).items()}
                for part in ("scores", "promised", "decision")
            },
            "calibration": [asdict(each) for each in self.calibration],
            "rules": [asdict(each) for each in self.rules],
            "drift": [{"column": each.column, "psi": each.psi, "flagged": each.flagged} for each in self.drift],
            "notices": self.notices,
        }


def _target_of(model: Model) -> TargetReading:
    return model.training.target if model.training else target_reading(None, model.classes)


def evaluate_file(model: Model, source: Source, options: ReadOptions = _DETECT) -> Evaluation:
    target = _target_of(model).expected(model.target)
    return _evaluate(model, read_new_file(source, model.expected, options, optional=[target]))


def evaluate_frame(model: Model, frame: pd.DataFrame) -> Evaluation:
    return _evaluate(model, read_new_frame(frame, model.expected, optional=[_target_of(model).expected(model.target)]))


def _evaluate(model: Model, new: NewRows) -> Evaluation:
    if not new.count:
        raise InputError("This table has no rows to evaluate the model on. Give one that has.")
    scores, columns = model.scores(new.cells, new.count), model.encoder.encode(new.cells, count=new.count)
    targets, known, notices = _targets(model, new)
    truth, judged, training = targets[known], scores[known], model.training
    if training is None:
        notices.append(
            "This model comes from an earlier release, which kept no summary of its training. So there are no "
            "promised scores and no drift. Run the analysis again for a model that has them."
        )
    elif not training.promised:
        notices.append("This model learnt from every row, so it has no held-out scores of its own to compare with.")
    if len(truth) and isinstance(model.decision, ClassRule) and model.decision.cutoff is not None:
        notices.append("The scores are those without the cut-off, as the promised ones are.")
    warnings, about_cells = scoring_notices(model, new.cells, columns)
    return Evaluation(
        model=model,
        rows=new.count,
        labelled=len(truth),
        scores=score_intervals(truth, judged) if len(truth) else {},
        decision=_decision_shares(model.decision, truth, judged) if len(truth) else {},
        calibration=_calibration(model.decision, truth, judged) if len(truth) else (),
        rules=rule_rates(model, columns, targets, known),
        drift=find_drift(training.columns, model.encoder, columns) if training else [],
        notices=[*notices, *warnings, *new.notices, *about_cells],
    )


def _targets(model: Model, new: NewRows) -> tuple[Targets, Mask, list[str]]:
    """Each row's class or number, whether it has one, and notices of those that have none."""
    name = quote(model.target)
    if (cells := new.cells.get(model.target)) is None:
        notice = f"This table has no column {name}, so there are no scores."
        return np.zeros(new.count, np.intp), np.zeros(new.count, bool), [notice]
    targets, notices = _target_of(model).classes_of(model.target, cells) if model.classes else (cells, [])
    known = targets >= 0 if model.classes else ~np.isnan(targets)
    if (gaps := int(pd.isna(cells).sum())) == new.count:
        notices.append(f"Column {name} is empty, so there are no scores.")
    elif gaps:
        notices.append(f"The scores leave out {count(gaps, 'row')} with no value for {name}.")
    if known.any() and targets[known].min() == targets[known].max():
        notices.append(f"{name} is the same in every row that has it, so most scores are undefined.")
    elif known.any() and len(np.unique(targets[known])) < len(model.classes):
        notices.append(
            "Some classes do not occur in this table, so the scores that average over classes leave them out."
        )
    return targets, known, notices


def _decision_shares(rule: DecisionRule, truth: Targets, scores: Floats) -> dict[str, Score]:
    if not isinstance(rule, ClassRule):
        low, high = rule.ranges(scores)
        return {"in_range": share_interval(int(((low <= truth) & (truth <= high)).sum()), len(truth))}
    if rule.cutoff is None:
        return {}
    acted, events = rule.choose(scores) == rule.event, truth == rule.event
    caught = (acted & events).sum()
    pairs = {
        "acted_on": (acted.sum(), len(truth)),
        "caught": (caught, events.sum()),
        "precision": (caught, acted.sum()),
    }
    return {name: share_interval(int(hits), int(rows)) for name, (hits, rows) in pairs.items() if rows}


def _calibration(rule: DecisionRule, truth: Targets, scores: Floats) -> tuple[CalibrationBin, ...]:
    """Stated against observed: the event's probability if there is one, or the predicted number."""
    if not isinstance(rule, ClassRule):
        bands = Regression(len(truth)).diagnostics(truth, scores)
        return tuple(CalibrationBin(stated, observed, int(rows)) for rows, stated, observed, *_ in bands)
    probabilities = rule.probabilities(scores)
    if rule.event is None:
        return calibration(probabilities, truth)
    chance = probabilities[:, rule.event]
    return calibration(np.column_stack([1 - chance, chance]), (truth == rule.event).astype(np.intp))
