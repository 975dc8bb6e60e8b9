"""Fits the models that are drawn and exported: on three quarters of the rows, or on all if there is a test file."""

import copy
import operator
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from ndt_core.arrays import Ints
from ndt_core.decision.candidate import Candidate
from ndt_core.decision.card_measures import measure_card
from ndt_core.decision.formula_summary import summarise_formulas
from ndt_core.decision.held_out import HeldOutRows
from ndt_core.decision.tuning import CrossValidation, Lend
from ndt_core.models.evaluation.training_summary import TrainingSummary, summarise_training
from ndt_core.models.families.neural_tree import train_at
from ndt_core.models.family import Family
from ndt_core.models.forms.form import Form
from ndt_core.models.model import Identity, Model
from ndt_core.models.recipes import Gammas
from ndt_core.models.registry import NDT
from ndt_core.models.reversals import broken_directions
from ndt_core.parallel.threads import side_by_side, single_threaded
from ndt_core.study.directing import direction_sentences
from ndt_core.study.fold import Fold, encode_sample, fit_encoder_on, make_fold
from ndt_core.study.holdout.joining import target_reading_of
from ndt_core.study.holdout.rows import Holdout
from ndt_core.study.plan import Plan
from ndt_core.study.problem import Problem
from ndt_core.study.splits import RowSplit, final_split, without_sampling
from ndt_core.tables.encoding.encoder import Encoder
from ndt_core.tasks.decision_rule import DecisionRule
from ndt_core.tasks.estimate import of_rows

_NO_ROWS = np.empty(0, np.intp)


def with_ranges_of(measured: Candidate, candidate: Candidate) -> Candidate:
    """Return a candidate that has learnt from every row, with any ranges that were `measured` for another."""
    rule = measured.model.decision_rule
    if not rule.has_ranges:
        return candidate
    return replace(candidate, model=replace(candidate.model, decision_rule=rule))


class Refitter:
    """A run's rows, ready to fit candidates on.

    The first repetition's test rows are *held out*. The candidates learn from its other rows, the *fitted* ones, and
    their sizes are picked by cross-validation on those. Whatever has been fitted once is remembered.

    The refitter that `tested_on` gives fits the same sizes on every row, and holds out the rows of a test file.

    Attributes:
        fold: The rows that the models learn from, and the held-out ones. Its split lists no row of a test file.
        held_out: The held-out rows, wherever they come from.
        holdout: The analyst's test file, if there is one.
        counted: The rows on which a model's rules are counted. They are those of `fold`, unless a sample has kept a
            rare class whole. They are then all that it was drawn from, and the whole test part is held out, so that
            every count and share is the table's own.
    """

    def __init__(self, problem: Problem, plan: Plan, lend: Lend = operator.call) -> None:
        # A stored study's rows are drawn as its plan says, whatever today's rule for a sample would be.
        if problem.drawn_shares != plan.drawn_shares:
            problem = replace(problem, drawn_shares=plan.drawn_shares)
        self.problem = problem
        self.plan = plan
        self.cross_validation = CrossValidation(problem, plan, lend)
        self.holdout: Holdout | None = None
        self._untested: Refitter | None = None
        self._set_rows(final_split(problem))

    def _make_fold(self, problem: Problem, split: RowSplit, encoder: Encoder | None) -> Fold:
        if encoder is None:
            # These models are passed on, so they name no rare level under either protocol.
            encoder = fit_encoder_on(problem, split.train, pools_rare_levels=True)
        return make_fold(problem, 0, split, self.plan.depth, self.plan.architectures, encoder)

    def _set_rows(self, split: RowSplit, encoder: Encoder | None = None) -> None:
        self.fold = self._make_fold(self.problem, split, encoder)
        self.counted = self.fold
        if self.problem.drawn_shares:
            whole = without_sampling(self.problem)
            self.counted = self._make_fold(whole, final_split(whole), self.fold.encoder)
            self.fold = replace(self.fold, split=split._replace(test=self.counted.split.test), test=self.counted.test)
        self.held_out = HeldOutRows(self.problem, self.fold.split.test)
        if self.holdout is not None:
            tested = self.holdout.problem
            rows = np.arange(len(tested.targets))
            self.held_out = HeldOutRows(tested, rows)
            self.fold = replace(self.fold, test=encode_sample(tested, self.fold.encoder, rows, rows))

    def _with_rows(self, problem: Problem, split: RowSplit, encoder: Encoder | None = None) -> "Refitter":
        other = copy.copy(self)  # It shares the cross-validation.
        other.problem = problem
        other._set_rows(split, encoder)
        return other

    def on_all_rows(self) -> "Refitter":
        """Return a refitter whose models learn from every row, and so have no held-out score of their own."""
        with_all_rows = partial(self._with_rows, without_sampling(self.problem), self._all_rows())
        return self.fold.data.shared("on all rows", with_all_rows)

    def tested_on(self, holdout: Holdout | None) -> "Refitter":
        """Return a refitter whose models learn from every row, and are judged on a test file's. None gives this one."""
        if holdout is None:
            return self
        other = copy.copy(self)  # It shares the cross-validation.
        other.problem = without_sampling(self.problem)
        other.holdout = holdout
        other._untested = self
        other._set_rows(self._all_rows())
        return other

    def _all_rows(self) -> RowSplit:
        return RowSplit(train=np.arange(len(self.problem.targets)), validation=_NO_ROWS, test=_NO_ROWS)

    @property
    def untested(self) -> "Refitter":
        """The refitter that knows of no test file, and so holds out a part of the table."""
        return self._untested or self

    def reading(self, encoder: Encoder) -> "Refitter":
        """Return a refitter on the same rows, for a model that the analyst wrote and that reads these columns."""
        return self._with_rows(self.problem, self.fold.split, encoder)

    def fold_for(self, split: RowSplit) -> Fold:
        """Return other rows, encoded as this refitter's are."""
        return self._make_fold(self.problem, split, self.fold.encoder)

    @property
    def held_out_groups(self) -> Ints | None:
        """Each held-out row's group, or its block of time, where the rows are not independent."""
        return self.held_out.clusters

    @single_threaded()
    def fit_paths(self, families: Sequence[Family]) -> None:
        """Fit every size of these families, so that `refit` is quick at any step.

        A family that is trained is left out, as each of its steps is a long fit of its own.
        """
        for family in families:
            if not family.trained:
                family.kept_path(self.fold.data)

    def prepare(self, families: Sequence[Family]) -> None:
        """Fit and cross-validate these families on all cores."""
        work = self.cross_validation.work_for(families)
        work.insert(0, partial(self.fit_paths, families))
        side_by_side(lambda piece: piece(), work)

    def refit(self, family: Family, step: int, epochs: int = 0) -> Candidate:
        """Return the family's model at one step of its path. A family that is trained stops after `epochs`."""
        return self.fold.data.shared(("candidate", family, step, epochs), partial(self._fit, family, step, epochs))

    def step_like(self, family: Family, candidate: Candidate) -> int:
        """Return the step of today's path that has a stored candidate's size."""
        if self.plan.is_current or family.trained:
            return candidate.step
        # The path may have had other steps when the study was made, so the size is looked up by its words.
        settings = family.kept_path(self.fold.data).settings
        if candidate.model.identity.setting in settings:
            return settings.index(candidate.model.identity.setting)
        return min(candidate.step, len(settings) - 1)

    def refit_like(self, family: Family, candidate: Candidate) -> Candidate:
        """Return the model that this refitter's rows give at the size of a candidate that was fitted on others."""
        refitted = self.refit(family, self.step_like(family, candidate), candidate.epochs)
        return replace(refitted, step=candidate.step)

    @single_threaded()
    def _fit(self, family: Family, step: int, epochs: int) -> Candidate:
        data = self.fold.data
        form = family.refit(data, step, epochs)
        rule = data.decision_rule
        if rule.has_ranges and self.holdout is not None:
            # The ranges are a part of the model, so they are measured within the table, and the test rows judge them.
            untested = self.untested
            rule = untested._with_validated_ranges(family, untested.refit(family, step, epochs).model.form, step, rule)
        elif rule.has_ranges and len(self.fold.test):
            rule = self._with_validated_ranges(family, form, step, rule)
        identity = family.identity(family.setting(data, step, epochs))
        candidate = replace(self.describe(form, rule, step, identity), epochs=epochs)

        # A family that knows nothing of directions may still happen to obey them.
        if not family.directed:
            breaks = broken_directions(form, candidate.model.words, self.problem.directions)
            if breaks:
                return replace(candidate, breaks=breaks)
        guarantees = direction_sentences(self.problem.settings, self.problem.classes, candidate.model.encoder.by_name)
        return replace(candidate, model=replace(candidate.model, remarks=tuple(guarantees)))

    @single_threaded()
    def smoothed(self, gammas: Gammas, epochs: int) -> Model:
        """Return the seed tree smoothed to any steepness, to be looked at rather than exported."""
        form = train_at(self.fold.data, gammas, epochs)
        identity = NDT.identity(f"gamma {gammas[0]:g}")
        return self.describe(form, self.fold.data.decision_rule, 0, identity).model

    def _with_validated_ranges(self, family: Family, form: Form, step: int, rule: DecisionRule) -> DecisionRule:
        """Return the rule with ranges from the residuals of the held-out rows and of the cross-validation."""
        rows = [self.fold.split.test]
        scores = [form.scores(self.fold.test.columns)]
        if not self.plan.settings.sweep_only:
            for path in self.cross_validation.paths(family):
                rows.append(path.rows)
                scores.append(path.scores[step])
        all_rows = np.concatenate(rows)
        return rule.with_ranges(
            self.problem.targets[all_rows],
            np.concatenate(scores),
            len(np.unique(all_rows)),
            of_rows(self.problem.weights, all_rows),
        )

    def with_ranges(self, form: Form, rule: DecisionRule) -> DecisionRule:
        """Return the rule for a form that has had no cross-validation. Its ranges never come from a test file."""
        if not rule.has_ranges:
            return rule
        sample = self.fold.test
        if not len(self.fold.split.test):
            sample = self.fold.data.train
        return rule.with_ranges(sample.targets, form.scores(sample.columns), len(sample), sample.sample_weight)

    def _training_summary(self, form: Form) -> TrainingSummary:
        """Return what a model keeps of its training. The held-out rows, if any, give the scores that it promises."""
        problem = self.problem
        settings = problem.settings
        preparation = problem.preparation
        target = target_reading_of(problem)
        set_aside = (settings.target, *preparation.set_aside)
        held_out = self.fold.test
        summary = summarise_training(
            form, self.counted.data, held_out, target, problem.metric, set_aside, self.held_out_groups
        )
        if problem.times is not None and summary.promised:
            scores = self.fold.test_scores(form)
            promised = self.held_out.promise_for_later_rows(held_out.targets, scores, held_out.sample_weight)
            summary = replace(summary, promised=promised)
        summary = replace(summary, formulas=summarise_formulas(form, self.counted))
        if self.holdout is not None:
            summary = replace(summary, test_file=self.holdout.file.name)
        return replace(summary, weight=preparation.column_as("weight"), count=preparation.column_as("count"))

    def describe(self, form: Form, rule: DecisionRule, step: int, identity: Identity) -> Candidate:
        """Return a fitted form as a candidate, with its support and its scores on the held-out rows."""
        encoder = self.fold.encoder.for_columns(feature.column for feature in form.features)
        training = self._training_summary(form)
        model = Model(self.problem.settings.target, encoder, form, rule, training, identity)
        support = [[list(node.tally) for node in nodes] for nodes in training.nodes]
        held_out = self.fold.test
        measures = measure_card(model, self.counted.data.train, held_out)
        if not len(held_out):
            return Candidate(model, step, support, measures=measures)

        task = self.problem.task
        scores = rule.bounded(form.scores(held_out.columns))
        return Candidate(
            model,
            step,
            support,
            measures=measures,
            held_out=task.grade(held_out.targets, scores, held_out.sample_weight),
            diagnostics=task.diagnostics(held_out.targets, scores, held_out.sample_weight),
            calibration=rule.calibration(held_out.targets, scores, held_out.sample_weight),
        )
