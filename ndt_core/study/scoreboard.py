"""The records so far, side by side: lines 12 to 16 of the paper's Algorithm 1, and the gains."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from statistics import median_low

import numpy as np

from ndt_core.arrays import Floats
from ndt_core.models.family import Kind
from ndt_core.study.differences import (
    PairedTest,
    RowVariance,
    interval_from_repetitions,
    interval_from_rows,
    paired_test,
    row_variance,
)
from ndt_core.study.plan import Plan, unknown_contender
from ndt_core.study.record import Outcome, Record, gamma_key
from ndt_core.tasks.estimate import Estimate


class Scoreboard:
    """`variance` is worked out from the records while they still have their rows' scores, and must be given after."""

    def __init__(self, plan: Plan, records: Iterable[Record], variance: RowVariance | None = None) -> None:
        self.plan, self.records = plan, sorted(records, key=lambda record: record.index)
        self.curves = np.array([[each.metrics[plan.metric] for each in record.by_gamma] for record in self.records])
        self.agreements = np.ma.masked_invalid(np.array([record.agreement for record in self.records], float))
        self.peak = int(self.curves.mean(axis=0).round(12).argmax())
        self.picks = [record.validation_pick if plan.picks_on_validation else self.peak for record in self.records]
        self.star = median_low(self.picks)
        self.seed_tree, self.smoothed = plan.playing("seed"), plan.playing("smoothed")
        held = {self.smoothed}.union(*(record.outcomes for record in self.records))
        if unknown := held - plan.contenders.keys():
            raise unknown_contender(min(unknown))
        self.contenders = {name: each for name, each in plan.contenders.items() if name in held}  # fewer in a preview
        self.outcomes: dict[str, list[Outcome]] = {
            name: [
                record.by_gamma[pick] if name == self.smoothed else record.outcomes[name]
                for record, pick in zip(self.records, self.picks, strict=True)
            ]
            for name in self.contenders
        }
        self.test_to_train = float(np.mean([record.test_rows / record.train_rows for record in self.records]))
        self.variance = variance or self._row_variance()

    def _row_variance(self) -> RowVariance | None:
        picked = []
        for record, pick in zip(self.records, self.picks, strict=True):
            if (by_row := record.by_row) is None:
                return None
            influence = {
                name: by_row.influence[gamma_key(pick) if name == self.smoothed else name] for name in self.outcomes
            }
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

    def of_kind(self, *kinds: Kind) -> list[str]:
        return [name for name, each in self.contenders.items() if each.kind in kinds]

    @property
    def models(self) -> list[str]:
        """All the contenders but the baseline."""
        return [name for name, each in self.contenders.items() if each.kind != "baseline"]

    @property
    def rules(self) -> list[str]:
        """The plain rules whose price is asked. In a run with directions they are those that obey them."""
        directed = self.plan.settings.has_directions
        return [name for name in self.of_kind("rules") if self.contenders[name].directed == directed]

    @property
    def directions_cost(self) -> Estimate | None:
        """What the best plain rules that ignore the directions score above the best that obey them."""
        if not self.plan.settings.has_directions:
            return None
        free = (name for name in self.of_kind("rules") if name not in self.rules)
        return self.gain(max(free, key=self.mean), max(self.rules, key=self.mean))

    @property
    def rivals(self) -> list[str]:
        """The models that are more than plain rules."""
        return [name for name in self.models if self.contenders[name].kind != "rules"]

    def usual_setting(self, name: str) -> str:
        return f"gamma {self.gamma_star:g}" if name == self.smoothed else self.typical(name).setting

    def typical(self, name: str) -> Outcome:
        """The repetition in which the model was of middling size."""
        return sorted(self.outcomes[name], key=lambda each: each.size)[(len(self.records) - 1) // 2]

    def gain(self, name: str, over: str) -> Estimate:
        """How much more `name` scores than `over`, with an interval from the rows where the run has one."""
        if name == over:
            return Estimate(0, 0, 0)
        if self.variance is None:
            return self.gain_by_repetitions(name, over)
        differences, variance = self.scores(name) - self.scores(over), self.variance.of_difference(name, over)
        return interval_from_rows(differences, variance, self.variance.units, self.plan.sample_rows)

    def gain_by_repetitions(self, name: str, over: str, metric: str | None = None) -> Estimate:
        """The gain in any metric, with the wider interval that needs no rows."""
        differences = self.scores(name, metric) - self.scores(over, metric)
        return interval_from_repetitions(differences, self.test_to_train, self.plan.sample_rows)

    def paired_tests(self) -> list[PairedTest]:
        tree, smoothed, network = self.seed_tree, self.smoothed, self.plan.playing("network")
        pairs = ((smoothed, tree), (smoothed, network), (network, tree))
        return [paired_test(a, b, self.scores(a) - self.scores(b)) for a, b in pairs if {a, b} <= self.outcomes.keys()]

    def sharpest_as_good(self, margin: float) -> float:
        """The sharpest gamma whose mean score is within `margin` of the best."""
        means = self.curves.mean(axis=0)
        return self.plan.gammas[int(np.argmax(means >= means.max() - margin))]

    def path(self, name: str) -> Floats:
        """`[step, (size, validation score, test score)]`, averaged over the repetitions. Empty with nothing to tune."""
        steps = [[(step.size, step.validation, step.test) for step in each.path] for each in self.outcomes[name]]
        return np.mean(steps, axis=0).reshape(-1, 3)

    @property
    def counts_questions(self) -> bool:
        return self.typical(self.seed_tree).questions is not None

    def lengths(self, name: str) -> Floats:
        """Each step's mean questions, or its numbers in a run that did not count those. An untuned model has one."""
        steps = [each.path or (each,) for each in self.outcomes[name]]
        return np.mean(
            [[step.size if step.questions is None else step.questions for step in own] for own in steps], axis=0
        )

    def step_scores(self, name: str, step: int) -> Floats:
        """Each repetition's test score at one step of a family's path, such as the ADTree of four rounds."""
        if name == self.smoothed:
            return self.curves[:, step]
        return np.array(
            [each.path[step].test if each.path else each.metrics[self.plan.metric] for each in self.outcomes[name]]
        )

    def step_score(self, name: str, step: int) -> float:
        return float(self.step_scores(name, step).mean())

    def step_cost(self, name: str, step: int, against: str) -> Estimate:
        """How much less one step scores than another contender. It has no scores by row, so the interval is wide."""
        differences = self.scores(against) - self.step_scores(name, step)
        return interval_from_repetitions(differences, self.test_to_train, self.plan.sample_rows)

    def times_chosen(self, name: str, step: int) -> Counter[str]:
        """In how many repetitions the card of this step had a question on each topic."""
        return Counter(topic for each in self.outcomes[name] for topic in set(each.path[step].topics))

    def typical_epochs(self, gamma: float) -> int:
        """Where early stopping usually ended, at the nearest gamma that was tried."""
        nearest = np.abs(np.log(np.array(self.plan.gammas) / gamma)).argmin()
        return median_low(record.best_epochs[nearest] for record in self.records)
