"""Fits the models that are drawn and exported, on three quarters of the rows."""

import copy
import operator
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from ndt_core.arrays import Floats, Ints
from ndt_core.models.description.description import Support
from ndt_core.models.evaluation.target import target_reading
from ndt_core.models.evaluation.training_summary import TrainingSummary, summarise_training
from ndt_core.models.families.neural_tree import train_at
from ndt_core.models.family import Family
from ndt_core.models.forms.form import Form
from ndt_core.models.model import Identity, Model
from ndt_core.models.recipes import Gammas
from ndt_core.models.registry import NDT
from ndt_core.models.reversals import broken
from ndt_core.study.decision.consequences import Consequences
from ndt_core.study.directing import direction_sentences
from ndt_core.study.fold import Fold, make_fold, tuning_splits
from ndt_core.study.parallel.threads import side_by_side, single_threaded
from ndt_core.study.plan import Plan
from ndt_core.study.problem import Problem
from ndt_core.study.splits import Split, draw_split
from ndt_core.tables.encoding.encoder import Encoder
from ndt_core.tasks.class_metrics import CalibrationBin
from ndt_core.tasks.decision_rule import DecisionRule
from ndt_core.tasks.estimate import of_rows
from ndt_core.tasks.number_rule import fit_ranges

Lend = Callable[..., Any]  # calls a function with its arguments, here or elsewhere


@dataclass(frozen=True, eq=False)
class FinalModel:
    """A model, with what can be said of it without the rows."""

    model: Model
    step: int  # on its family's path
    support: Support
    held_out: dict[str, float]  # each metric, on the held-out rows; empty if it learnt from those too
    diagnostics: list[list[float]]  # `Task.diagnostics`, on them too
    calibration: tuple[CalibrationBin, ...]
    validation_score: float | None = None  # by cross-validation on the fitted rows
    ranking_loss: float = 0.0  # how much worse it ranks those rows than the best size of its family does
    serves_goal: bool = True  # whether it does about as well for the analyst's goal there as any model
    epochs: int = 0  # of training, for a family that is trained
    consequences: Consequences | None = None  # of acting on its event, if it has one
    ranking: float | None = None  # how well it ranks the fitted rows in cross-validation; earlier releases kept none
    breaks: tuple[str, ...] = ()  # the columns whose direction it cannot be shown to obey. It is then not offered
    uses_capacity: bool = True  # False if its rows tie so much that it leaves much of the analyst's capacity unused


@dataclass(frozen=True, eq=False)
class CrossValidation:
    """One family's path on one of the tuning splits."""

    rows: Ints  # the validation rows, as places in the problem
    scores: Floats  # [step, row, output]
    by_step: Floats  # the run's metric
    ranking: Floats  # the task's ranking metric, or the run's metric again where it has none
    epochs: tuple[int, ...]


@single_threaded()
def _validated_on(
    problem: Problem, plan: Plan, index: int, split: Split, families: list[Family]
) -> list[CrossValidation]:
    """Fit these families on one tuning split, where they share work."""
    fold, found = make_fold(problem, index, split, plan.depth, plan.architectures), []
    metric, rows = problem.task.metrics[problem.task.ranking_metric or plan.metric], fold.validation
    for family in families:
        scores = (path := family.kept_path(fold.data)).scores(rows.columns)
        ranking = metric.measure(rows.targets, scores, rows.importance)
        found.append(CrossValidation(split.validation, scores, fold.measure(rows, scores), ranking, path.epochs))
    return found


def _training_summary(fold: Fold, form: Form) -> TrainingSummary:
    """The fold's test rows give the promised scores. A fold with none promises nothing."""
    problem, settings = fold.problem, fold.problem.settings
    target = target_reading(
        problem.formats.get(settings.target),
        problem.classes,
        settings.cuts,
        settings.drop_classes,
        settings.merge_classes,
        settings.positive,
    )
    groups = None if problem.groups is None else problem.groups[fold.split.test]
    summary = summarise_training(form, fold.data, fold.test, target, problem.metric, settings.set_aside, groups)
    return replace(summary, weight=settings.weight, count=settings.count)


class Refitter:
    """The first repetition's test rows are held out. The models learn from its other rows, and are tuned on them."""

    def __init__(self, problem: Problem, plan: Plan) -> None:
        first = draw_split(problem, 0)
        fitted = np.sort(np.concatenate([first.train, first.validation]))
        self.problem, self.plan = problem, plan
        self.fold = self._fold(0, Split(fitted, fitted[:0], first.test))
        self.tuning_splits = tuning_splits(problem, deals=int(np.clip(1_500 // problem.sample_rows, 1, 3)))
        self._validated: dict[tuple[int, Family], CrossValidation] = {}

    def with_no_rows_held_out(self) -> "Refitter":
        """A refitter whose models learn from every row, and so have no score of their own. It shares the tuning."""
        whole, rows = copy.copy(self), np.arange(len(self.problem.targets))
        whole.fold = self._fold(0, Split(rows, rows[:0], rows[:0]))
        return whole

    def reading(self, encoder: Encoder) -> "Refitter":
        """A refitter on the same rows, for a model that the analyst wrote and that reads these columns."""
        other = copy.copy(self)
        other.fold = make_fold(self.problem, 0, self.fold.split, self.plan.depth, encoder=encoder)
        return other

    def fold_for(self, split: Split) -> Fold:
        """Other rows of the same columns."""
        return make_fold(self.problem, 0, split, self.plan.depth, encoder=self.fold.encoder)

    def with_ranges(self, form: Form, rule: DecisionRule) -> DecisionRule:
        """The rule for a form that has had no cross-validation. Its ranges come from the held-out rows, if any."""
        rows = self.fold.test if len(self.fold.test) else self.fold.data.train
        return (
            fit_ranges(rule, rows.targets, form.scores(rows.columns), len(rows), rows.importance)
            if rule.has_ranges
            else rule
        )

    @property
    def held_out_groups(self) -> Ints | None:
        """Rows of one group are not independent."""
        return None if self.problem.groups is None else self.problem.groups[self.fold.split.test]

    @single_threaded()
    def sizes(self, family: Family) -> tuple[int, ...]:
        """The size of the model that `refit` gives at each step."""
        return family.kept_path(self.fold.data).sizes

    def _fold(self, index: int, split: Split) -> Fold:
        return make_fold(self.problem, index, split, self.plan.depth, self.plan.architectures)

    def _validate_on(self, index: int, families: list[Family], lend: Lend = operator.call) -> None:
        if missing := [family for family in families if (index, family) not in self._validated]:
            found = lend(_validated_on, self.problem, self.plan, index, self.tuning_splits[index], missing)
            self._validated.update(zip(((index, family) for family in missing), found, strict=True))

    def cross_validate(self, families: list[Family], lend: Lend = operator.call) -> None:
        """Work through the tuning splits side by side, so that `cross_validation` and `refit` of these are quick.

        `lend` may have a split done in another process.
        """
        own = [partial(each.kept_path, self.fold.data) for each in families if not each.trained]
        splits = [partial(self._validate_on, index, families, lend) for index in self.tuning_splits]
        jobs: list[Callable[[], object]] = [lambda: [fit() for fit in own], *splits]
        side_by_side(lambda job: job(), jobs)

    def cross_validation(self, family: Family) -> list[CrossValidation]:
        """A family's scores for fitted rows that it had not seen, from each tuning split."""
        for index in self.tuning_splits:
            self._validate_on(index, [family])
        return [self._validated[index, family] for index in self.tuning_splits]

    @single_threaded()
    def refit(self, family: Family, step: int, epochs: int = 0) -> FinalModel:
        """The family's model at one step of its path. A path is fitted once, so a further step is quick."""
        form, rule = family.refit(self.fold.data, step, epochs), self.fold.data.decision_rule
        if rule.has_ranges and len(self.fold.test):
            rule = self._ranges(form, [] if self.plan.settings.sweep_only else self.cross_validation(family), step)
        identity = family.identity(family.setting(self.fold.data, step, epochs))
        final = self.described(form, rule, step, identity)
        breaks = () if family.directed else broken(form, final.model.words, self.problem.directions)
        remarks = direction_sentences(self.problem.settings, self.problem.classes, final.model.encoder.by_name)
        model = final.model if breaks else replace(final.model, remarks=tuple(remarks))
        return replace(final, model=model, epochs=epochs, breaks=breaks)

    @single_threaded()
    def smoothed(self, gammas: Gammas, epochs: int) -> Model:
        """The seed tree smoothed to any steepness, to be looked at rather than exported."""
        form = train_at(self.fold.data, gammas, epochs)
        return self.described(form, self.fold.data.decision_rule, 0, NDT.identity(f"gamma {gammas[0]:g}")).model

    def _ranges(self, form: Form, folds: list[CrossValidation], step: int) -> DecisionRule:
        """From the residuals of the held-out rows, and of the fitted rows when they were left out in turn."""
        rows = np.concatenate([self.fold.split.test, *(each.rows for each in folds)])
        scores = np.concatenate([form.scores(self.fold.test.columns), *(each.scores[step] for each in folds)])
        return fit_ranges(
            self.fold.data.decision_rule,
            self.problem.targets[rows],
            scores,
            len(np.unique(rows)),
            of_rows(self.problem.weights, rows),
        )

    def described(self, form: Form, rule: DecisionRule, step: int, identity: Identity) -> FinalModel:
        """A fitted form as a model to take away, with its support and its scores on the held-out rows."""
        task, train, test = self.problem.task, self.fold.data.train, self.fold.test
        encoder = self.fold.encoder.keeping(feature.column for feature in form.features)
        final = FinalModel(
            model=Model(
                self.problem.settings.target, encoder, form, rule, _training_summary(self.fold, form), identity
            ),
            step=step,
            support=form.support(train.columns, self.fold.data.tally),
            held_out={},
            diagnostics=[],
            calibration=(),
        )
        if not len(test):
            return final
        scores = rule.bounded(form.scores(test.columns))
        return replace(
            final,
            held_out=task.grade(test.targets, scores, test.importance),
            diagnostics=task.diagnostics(test.targets, scores, test.importance),
            calibration=rule.calibration(test.targets, scores, test.importance),
        )
