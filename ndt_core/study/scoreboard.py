"""The records so far, side by side: lines 12 to 16 of the paper's Algorithm 1, and the gains."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from statistics import median_low

import numpy as np

from ndt_core.arrays import Floats
from ndt_core.models.family import Contender, ModelKind
from ndt_core.models.registry import unshaped
from ndt_core.study.differences import (
    PairedTest,
    RowVariance,
    interval_from_repetitions,
    interval_from_rows,
    paired_test,
    row_variance,
)
from ndt_core.study.plan import Plan, unknown_contender
from ndt_core.study.record import ContenderResult, Record, StepScores, gamma_key
from ndt_core.tasks.estimate import Estimate
from ndt_core.tasks.regression import TYPICAL_ERROR


def _length_of(model: ContenderResult | StepScores) -> int:
    """Return a model's questions, or its numbers in a run that did not count questions."""
    if model.questions is None:
        return model.size
    return model.questions


class Scoreboard:
    """Every contender's scores in every repetition, and what one gains over another.

    The `variance` is worked out from the records while they still have their rows' scores, and must be given after.
    The `paired_tests` are worked out unless they are given.

    Attributes:
        seed_tree, smoothed: The names of the seed tree and of its smoothed form, the NDT.
        curves: `[repetition, gamma]`. The NDT's test score.
        agreements: `[repetition, gamma]`. How well the NDT agrees with its tree, masked where that is undefined.
        peak: The place among the plan's gammas at which the mean curve is highest.
        picks: For each repetition, the place of the gamma at which the NDT competes.
        gamma_star_step: The middle one of those places, which is that of the paper's gamma*.
        outcomes: For each contender, its outcome in each repetition.
        test_to_train: The mean number of test rows for one training row.
    """

    def __init__(
        self,
        plan: Plan,
        records: Iterable[Record],
        variance: RowVariance | None = None,
        paired_tests: Iterable[PairedTest] = (),
    ) -> None:
        self.plan = plan
        self._known_tests = list(paired_tests)
        self.records = sorted(records, key=lambda record: record.index)
        self.seed_tree = plan.contender_in_role("seed")
        self.smoothed = plan.contender_in_role("smoothed")

        # The sweep over gamma.
        self.curves = np.array([self._curve_of(record) for record in self.records])
        self.agreements = np.ma.masked_invalid(np.array([record.agreement for record in self.records], float))
        mean_curve = self.curves.mean(axis=0).round(12)  # or rounding error would break ties
        self.peak = int(mean_curve.argmax())
        if plan.picks_on_validation:
            self.picks = [record.validation_pick for record in self.records]
        else:
            self.picks = [self.peak] * len(self.records)
        self.gamma_star_step = median_low(self.picks)

        # The contenders, of which the NDT is one at its picked gamma.
        self.contenders = self._recorded_contenders()
        self.outcomes = {name: self._outcomes_of(name) for name in self.contenders}
        self.test_to_train = float(np.mean([record.test_rows / record.train_rows for record in self.records]))
        self.variance = variance or self._variance_from_records()

    def _curve_of(self, record: Record) -> list[float]:
        return [outcome.metrics[self.plan.metric] for outcome in record.by_gamma]

    def _recorded_contenders(self) -> dict[str, Contender]:
        """Return those of the plan's contenders that the records hold. A preview holds only the sweep's."""
        recorded = {self.smoothed}
        for record in self.records:
            recorded.update(record.outcomes)
        unknown = recorded - self.plan.contenders.keys()
        if unknown:
            raise unknown_contender(min(unknown))
        return {name: contender for name, contender in self.plan.contenders.items() if name in recorded}

    def _outcomes_of(self, name: str) -> list[ContenderResult]:
        if name == self.smoothed:
            return [record.by_gamma[pick] for record, pick in zip(self.records, self.picks, strict=True)]
        return [record.outcomes[name] for record in self.records]

    def _variance_from_records(self) -> RowVariance | None:
        """Return the variance that the rows' scores give, or None if some record has no such scores."""
        repetitions = []
        for record, pick in zip(self.records, self.picks, strict=True):
            if record.by_row is None:
                return None
            influence = {}
            for name in self.contenders:
                key = gamma_key(pick) if name == self.smoothed else name
                influence[name] = record.by_row.influence[key]
            repetitions.append(replace(record.by_row, influence=influence))
        return row_variance(repetitions)

    # Who competes

    def of_kind(self, *kinds: ModelKind) -> list[str]:
        """Return the names of the contenders of these kinds that compete."""
        return [name for name, contender in self.contenders.items() if contender.kind in kinds and contender.competes]

    @property
    def models(self) -> list[str]:
        """All the contenders that compete, but the baseline."""
        competing = [contender for contender in self.contenders.values() if contender.competes]
        return [contender.name for contender in competing if contender.kind != "baseline"]

    @property
    def takeable(self) -> list[str]:
        """The contenders from which the model to take may come. In a run with a shape they are those that have it."""
        shaped = [name for name in self.models if self.contenders[name].shape]
        return shaped or self.models

    @property
    def rules(self) -> list[str]:
        """The plain rules whose price is asked. In a run with directions they are those that obey them."""
        has_directions = self.plan.settings.has_directions
        return [name for name in self.of_kind("rules") if self.contenders[name].directed == has_directions]

    @property
    def rivals(self) -> list[str]:
        """The models that are more than plain rules."""
        return [name for name in self.models if self.contenders[name].kind != "rules"]

    # One contender

    def scores(self, name: str, metric: str | None = None) -> Floats:
        """Return a contender's test score in each repetition, by the run's metric unless another is named."""
        metric = metric or self.plan.metric
        return np.array([outcome.metrics[metric] for outcome in self.outcomes[name]])

    def mean(self, name: str, metric: str | None = None) -> float:
        """Return the mean of a contender's `scores`."""
        return float(self.scores(name, metric).mean())

    def typical_errors(self) -> dict[str, float]:
        """Return each contender's mean absolute error in the target's units. Classes have none."""
        if TYPICAL_ERROR not in self.outcomes[self.seed_tree][0].metrics:
            return {}
        return {name: self.mean(name, TYPICAL_ERROR) for name in self.outcomes}

    def typical(self, name: str) -> ContenderResult:
        """Return a contender's outcome in the repetition in which its model was of middling size."""
        by_size = sorted(self.outcomes[name], key=lambda outcome: outcome.size)
        return by_size[(len(by_size) - 1) // 2]

    def usual_setting(self, name: str) -> str:
        """Return in words the setting that a contender was typically tuned to, such as "depth 3"."""
        if name == self.smoothed:
            return f"gamma {self.gamma_star:g}"
        return self.typical(name).setting

    # One contender against another

    def gain(self, name: str, over: str) -> Estimate:
        """Return how much more `name` scores than `over`, with an interval from the rows where the run has one."""
        if name == over:
            return Estimate(0, 0, 0)
        if self.variance is None:
            return self.gain_by_repetitions(name, over)
        differences = self.scores(name) - self.scores(over)
        variance = self.variance.of_difference(name, over)
        return interval_from_rows(differences, variance, self.variance.units, self.plan.sample_rows)

    def gain_by_repetitions(self, name: str, over: str, metric: str | None = None) -> Estimate:
        """Return the gain in any metric, with the wider interval that needs no row's score."""
        differences = self.scores(name, metric) - self.scores(over, metric)
        return interval_from_repetitions(differences, self.test_to_train, self.plan.sample_rows)

    @property
    def best_guesses(self) -> Floats | None:
        """Each repetition's `Record.best_guess`, or None unless the run has tested on later rows."""
        guesses = [record.best_guess for record in self.records if record.best_guess is not None]
        if len(guesses) < len(self.records):
            return None
        return np.array(guesses)

    def _guesses(self) -> Floats:
        """Return what guessing scores in each repetition: the best guess for later rows, or else the baseline."""
        best_guesses = self.best_guesses
        if best_guesses is not None:
            return best_guesses
        (baseline,) = self.of_kind("baseline")
        return self.scores(baseline)

    @property
    def mean_guess(self) -> float:
        """The mean score that a model must beat to be better than guessing."""
        return float(self._guesses().mean())

    def gain_over_guessing(self, name: str) -> Estimate:
        """Return how much more a contender scores than guessing, with the wide interval."""
        return interval_from_repetitions(self.scores(name) - self._guesses(), self.test_to_train, self.plan.sample_rows)

    @property
    def directions_cost(self) -> Estimate | None:
        """What the best plain rules that ignore the directions score above the best that obey them."""
        if not self.plan.settings.has_directions:
            return None
        obeying = self.rules
        free = [name for name in self.of_kind("rules") if name not in obeying]
        return self.gain(max(free, key=self.mean), max(obeying, key=self.mean))

    def shape_costs(self, name: str, step: int) -> dict[str, Estimate]:
        """Return what one step of a shaped contender would gain at the same size without its shape, or a demand of it.

        The keys are "shape" and the names of the demands. A step has no scores by row, so the intervals are wide ones.
        """
        shape = self.contenders[name].shape
        step = max(step, len(shape.must) - 1)  # The steps before that one have as many questions as it has.
        costs = {}
        for demand in ("shape", *shape.demands):
            copy = unshaped(name, demand)
            if copy not in self.contenders:  # The demand is the whole shape.
                copy = unshaped(name)
            differences = self.step_scores(copy, step) - self.step_scores(name, step)
            costs[demand] = interval_from_repetitions(differences, self.test_to_train, self.plan.sample_rows)
        return costs

    def paired_tests(self) -> list[PairedTest]:
        """Return the paper's tests among the NDT, the seed tree and the network, as far as the records hold those."""
        if self._known_tests:
            return self._known_tests
        network = self.plan.contender_in_role("network")
        pairs = ((self.smoothed, self.seed_tree), (self.smoothed, network), (network, self.seed_tree))
        tests = []
        for first, second in pairs:
            if first in self.outcomes and second in self.outcomes:
                tests.append(paired_test(first, second, self.scores(first) - self.scores(second)))
        return tests

    # The sweep over gamma

    @property
    def gamma_star(self) -> float:
        return self.plan.gammas[self.gamma_star_step]

    @property
    def mean_agreement(self) -> list[float | None]:
        """The mean agreement at each gamma, over the repetitions in which it is defined."""
        return self.agreements.mean(axis=0).tolist()

    def sharpest_as_good(self, margin: float) -> float:
        """Return the sharpest gamma whose mean score is within `margin` of the best."""
        mean_curve = self.curves.mean(axis=0)
        is_as_good = mean_curve >= mean_curve.max() - margin
        return self.plan.gammas[int(np.argmax(is_as_good))]  # The gammas fall, so the first is the sharpest.

    def typical_epochs(self, gamma: float) -> int:
        """Return the epoch at which early stopping usually ended, for the nearest gamma that was tried."""
        nearest = np.abs(np.log(np.array(self.plan.gammas) / gamma)).argmin()
        return median_low(record.best_epochs[nearest] for record in self.records)

    # The steps of one family's path

    def path(self, name: str) -> Floats:
        """Return `[step, (size, validation score, test score)]`, averaged over the repetitions.

        A contender with nothing to tune has no steps.
        """
        by_repetition = []
        for outcome in self.outcomes[name]:
            by_repetition.append([(step.size, step.validation, step.test) for step in outcome.path])
        return np.mean(by_repetition, axis=0).reshape(-1, 3)

    def path_scores(self, name: str) -> Floats:
        """Return the mean test score at each step of a contender's `path`."""
        return self.path(name)[:, 2]

    @property
    def counts_questions(self) -> bool:
        """Whether the records hold each model's number of questions."""
        return self.typical(self.seed_tree).questions is not None

    def lengths(self, name: str) -> Floats:
        """Return each step's mean questions, or its numbers in a run that did not count those.

        A contender with nothing to tune has one length.
        """
        by_repetition = []
        for outcome in self.outcomes[name]:
            models = outcome.path or (outcome,)
            by_repetition.append([_length_of(model) for model in models])
        return np.mean(by_repetition, axis=0)

    def step_scores(self, name: str, step: int) -> Floats:
        """Return each repetition's test score at one step of a family's path, such as the ADTree of four rounds."""
        if name == self.smoothed:
            return self.curves[:, step]
        scores = []
        for outcome in self.outcomes[name]:
            if outcome.path:
                scores.append(outcome.path[step].test)
            else:  # There was nothing to tune, so the only model is the one that competed.
                scores.append(outcome.metrics[self.plan.metric])
        return np.array(scores)

    def step_score(self, name: str, step: int) -> float:
        """Return the mean of the `step_scores`."""
        return float(self.step_scores(name, step).mean())

    def step_cost(self, name: str, step: int, against: str) -> Estimate:
        """Return how much less one step scores than another contender.

        A step has no scores by row, so the interval is the wide one.
        """
        differences = self.scores(against) - self.step_scores(name, step)
        return interval_from_repetitions(differences, self.test_to_train, self.plan.sample_rows)

    def times_chosen(self, name: str, step: int) -> Counter[str]:
        """Return for each topic in how many repetitions the card of this step had a question on it."""
        times: Counter[str] = Counter()
        for outcome in self.outcomes[name]:
            times.update(set(outcome.path[step].topics))
        return times
