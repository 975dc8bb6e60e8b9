"""The records so far, side by side: lines 12 to 16 of the paper's Algorithm 1, and the gains."""

from collections.abc import Iterable
from dataclasses import replace
from statistics import median_low

import numpy as np

from ndt_core.arrays import Floats
from ndt_core.models.registry import NDT, NETWORK, SEED_TREE, families_for
from ndt_core.study.evidence.intervals import (
    Interval,
    RowVariance,
    interval_from_repetitions,
    interval_from_rows,
    row_variance,
)
from ndt_core.study.evidence.paired_tests import PairedTest, paired_test
from ndt_core.study.plan import Plan
from ndt_core.study.repetitions.record import Outcome, Record, gamma_key


class Scoreboard:
    """`variance` is worked out from the records while they still have their rows' scores, and must be given after."""

    def __init__(self, plan: Plan, records: Iterable[Record], variance: RowVariance | None = None) -> None:
        self.plan, self.records = plan, sorted(records, key=lambda record: record.index)
        self.curves = np.array([[each.metrics[plan.metric] for each in record.by_gamma] for record in self.records])
        self.agreements = np.ma.masked_invalid(np.array([record.agreement for record in self.records], float))
        self.peak = int(self.curves.mean(axis=0).round(12).argmax())
        self.picks = [record.validation_pick if plan.picks_on_validation else self.peak for record in self.records]
        self.star = median_low(self.picks)
        self.outcomes: dict[str, list[Outcome]] = {
            name: [
                record.by_gamma[pick] if name == NDT else record.outcomes[name]
                for record, pick in zip(self.records, self.picks, strict=True)
            ]
            for name in families_for(plan.task)
            if name == NDT or name in self.records[0].outcomes
        }
        self.test_to_train = float(np.mean([record.test_rows / record.train_rows for record in self.records]))
        self.variance = variance or self._row_variance()

    def _row_variance(self) -> RowVariance | None:
        picked = []
        for record, pick in zip(self.records, self.picks, strict=True):
            if (by_row := record.by_row) is None:
                return None
            influence = {name: by_row.influence[gamma_key(pick) if name == NDT else name] for name in self.outcomes}
            picked.append(replace(by_row, influence=influence))
        return row_variance(picked)

    @property
    def gamma_star(self) -> float:
        return self.plan.gammas[self.star]

    @property
    def mean_agreement(self) -> list[float | None]:
        """At each gamma, over the repetitions in which it is defined."""
        return self.agreements.mean(axis=0).tolist()

    def scores(self, name: str, metric: str | None = None) -> Floats:
        return np.array([each.metrics[metric or self.plan.metric] for each in self.outcomes[name]])

    def mean(self, name: str, metric: str | None = None) -> float:
        return float(self.scores(name, metric).mean())

    def typical(self, name: str) -> Outcome:
        """The repetition in which the model was of middling size."""
        return sorted(self.outcomes[name], key=lambda each: each.size)[(len(self.records) - 1) // 2]

    def gain(self, name: str, over: str = SEED_TREE) -> Interval:
        """How much more `name` scores than `over`, with an interval from the rows where the run has one."""
        if name == over:
            return Interval(0, 0)
        if self.variance is None:
            return self.gain_by_repetitions(name, over)
        differences, variance = self.scores(name) - self.scores(over), self.variance.of_difference(name, over)
        return interval_from_rows(differences, variance, self.variance.units, self.plan.sample_rows)

    def gain_by_repetitions(self, name: str, over: str, metric: str | None = None) -> Interval:
        """The gain in any metric, with the wider interval that needs no rows."""
        differences = self.scores(name, metric) - self.scores(over, metric)
        return interval_from_repetitions(differences, self.test_to_train, self.plan.sample_rows)

    def paired_tests(self) -> list[PairedTest]:
        pairs = ((NDT, SEED_TREE), (NDT, NETWORK), (NETWORK, SEED_TREE))
        return [paired_test(a, b, self.scores(a) - self.scores(b)) for a, b in pairs if {a, b} <= self.outcomes.keys()]

    def sharpest_as_good(self, margin: float) -> float:
        """The sharpest gamma whose mean score is within `margin` of the best."""
        means = self.curves.mean(axis=0)
        return self.plan.gammas[int(np.argmax(means >= means.max() - margin))]

    def path(self, name: str) -> Floats:
        """`[step, (size, validation score, test score)]`, averaged over the repetitions. Empty with nothing to tune."""
        steps = [[(step.size, step.validation, step.test) for step in each.path] for each in self.outcomes[name]]
        return np.mean(steps, axis=0).reshape(-1, 3)

    def step_score(self, name: str, step: int) -> float:
        """The mean test score of one step of a family's path, such as the ADTree of four rounds."""
        if name == NDT:
            return float(self.curves[:, step].mean())
        return float(path[step, 2]) if len(path := self.path(name)) else self.mean(name)

    def typical_epochs(self, gamma: float) -> int:
        """Where early stopping usually ended, at the nearest gamma that was tried."""
        nearest = np.abs(np.log(np.array(self.plan.gammas) / gamma)).argmin()
        return median_low(record.best_epochs[nearest] for record in self.records)
