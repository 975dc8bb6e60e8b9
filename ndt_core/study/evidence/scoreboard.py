"""The records so far, side by side: lines 12 to 16 of the paper's Algorithm 1, and the gains."""

from collections.abc import Iterable
from statistics import median_low

import numpy as np

from ndt_core.arrays import Floats
from ndt_core.study.contenders import CONTENDERS
from ndt_core.study.evidence.statistics import Interval, PairedTest, corrected_interval, paired_test
from ndt_core.study.learners import SPARSE_TERMS
from ndt_core.study.plan import Plan
from ndt_core.study.repetitions.repetition import Outcome, Record

_SMALL_LOSS = 0.005  # of validation score, for a simpler model


class Scoreboard:
    def __init__(self, plan: Plan, records: Iterable[Record]) -> None:
        self.plan, self.records = plan, sorted(records, key=lambda record: record.index)
        self.curves = np.array([[each.metrics[plan.metric] for each in record.by_gamma] for record in self.records])
        self.agreements = np.ma.masked_invalid(np.array([record.agreement for record in self.records], float))
        if plan.picks_on_validation:
            self.picks = [record.validation_pick for record in self.records]
        else:
            self.picks = [int(self.curves.mean(axis=0).round(12).argmax())] * len(self.records)
        self.star = median_low(self.picks)
        self.outcomes: dict[str, list[Outcome]] = {
            name: [
                record.by_gamma[pick] if name == "ndt" else record.outcomes[name]
                for record, pick in zip(self.records, self.picks, strict=True)
            ]
            for name in CONTENDERS
            if name == "ndt" or name in self.records[0].outcomes
        }
        self.test_to_train = float(np.mean([record.test_rows / record.train_rows for record in self.records]))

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

    def gain(self, name: str, over: str = "tree", metric: str | None = None) -> Interval:
        if name == over:
            return Interval(0, 0)
        differences = self.scores(name, metric) - self.scores(over, metric)
        return corrected_interval(differences, self.test_to_train, self.plan.sample_rows)

    def paired_tests(self) -> list[PairedTest]:
        pairs = (("ndt", "tree"), ("ndt", "network"), ("network", "tree"))
        return [paired_test(a, b, self.scores(a) - self.scores(b)) for a, b in pairs if {a, b} <= self.outcomes.keys()]

    def sharpest_as_good(self, margin: float) -> float:
        """The sharpest gamma whose mean score is within `margin` of the best."""
        means = self.curves.mean(axis=0)
        return self.plan.gammas[int(np.argmax(means >= means.max() - margin))]

    def ladder(self, name: str) -> Floats:
        """`[step, (size, validation score, test score)]`, averaged over the repetitions."""
        steps = [[(step.size, step.validation, step.test) for step in each.ladder] for each in self.outcomes[name]]
        return np.mean(steps, axis=0)

    def best_step(self, name: str) -> int:
        """The simplest step of the ladder, counted from 1, that is all but the best on validation."""
        on_validation = self.ladder(name)[:, 1]
        return 1 + int(np.argmax(on_validation >= on_validation.max() - _SMALL_LOSS))

    def default_size(self, name: str) -> tuple[int, int]:
        """An ADTree's rounds and terms. A sweep alone has nothing to pick the rounds on."""
        return self.best_step(name) if name in self.outcomes else 10, SPARSE_TERMS if name == "sparse_adtree" else 1

    def typical_epochs(self, gamma: float) -> int:
        """Where early stopping usually ended, at the nearest gamma that was tried."""
        nearest = np.abs(np.log(np.array(self.plan.gammas) / gamma)).argmin()
        return median_low(record.best_epochs[nearest] for record in self.records)
