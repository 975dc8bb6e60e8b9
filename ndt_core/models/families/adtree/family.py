"""The ADTree's path: one step for each round of boosting."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from ndt_core.arrays import Floats, Ints
from ndt_core.models.condition import Condition
from ndt_core.models.design import design_for, targets_to_fit
from ndt_core.models.families.adtree.boosting import grow_adtree
from ndt_core.models.families.adtree.duels import Duels, calls_for_duels
from ndt_core.models.families.adtree.split_search import NodeOptions
from ndt_core.models.families.adtree.value_fitters import (
    AdaBoostFitter,
    LeastSquaresFitter,
    LogitBoostFitter,
    PoissonFitter,
    ValueFitter,
)
from ndt_core.models.families.shortlist import shortlisted
from ndt_core.models.family import Family, ModelPath, SizeControl
from ndt_core.models.forms.rules import Rules
from ndt_core.models.training_data import TrainingData
from ndt_core.tables.encoding.columns import Columns
from ndt_core.tasks.links import link_scores
from ndt_core.wording import count

MAX_ROUNDS = 30
SPARSE_TERMS = 5
_DUEL_TERMS = 20  # at most. Generalised cross-validation takes fewer where those will do.
_TIE_BREAK = 1e-10
_ROUNDS_HELP = "The most decisions in the tree. A round that would repeat a decision adds none."
_TERMS_HELP = f"At {SPARSE_TERMS}, spectra and tables of very many columns may get more."

# For choosing the most terms of a sum on a wide table.
_WIDE = 100  # numeric columns, at least; and at least one for every ten rows
_FOLDS = 4
_FEWEST_ROWS_PER_FOLD = 5
_WORTHWHILE = 0.95  # twice the terms must bring the error down to this share


@dataclass(frozen=True)
class ADTreeFamily(Family):
    """One tree for a number or for the second of two classes, or else one for each class, against the rest.

    With `refit_values`, all the nodes' values are fitted again after each round. Without, classes are boosted as Freund
    and Mason do. It has nothing to do with the method `refit`, by which any family gives the model of one step.

    With `widens`, a wide table may get more terms than `SPARSE_TERMS`; any other limit in `options` is taken as
    somebody's own choice, and kept.
    """

    options: NodeOptions = field(default_factory=NodeOptions)
    rounds: int = MAX_ROUNDS
    refit_values: bool = True
    widens: bool = False

    @property
    def controls(self) -> tuple[SizeControl, ...]:
        rounds = SizeControl("rounds", "Rounds", _ROUNDS_HELP, self.rounds, usual=10, only_adds=True)
        if not self.options.allows_sums:
            return (rounds,)
        terms = SizeControl("terms", "Most terms in a decision", _TERMS_HELP, 10, usual=self.options.max_terms)
        return (rounds, terms)

    def sized(self, size: Mapping[str, int]) -> "ADTreeFamily":
        options = replace(self.options, max_terms=size.get("terms", 1))
        return replace(self, options=options)

    def _value_fitters(self, data: TrainingData) -> Iterator[ValueFitter]:
        """Yield a fitter for each tree."""
        loss = data.task.loss.for_outputs(1)
        sample_weight = data.train.training_weight
        if not data.task.classes:
            number_fitter = LeastSquaresFitter if loss.is_quadratic else PoissonFitter
            yield number_fitter(loss, data.train.targets.astype(np.float64), sample_weight, self.rounds)
            return
        is_cautious = self.options.allows_sums  # sums fit noise more easily than single columns
        for y in targets_to_fit(data):
            if self.refit_values:
                yield LogitBoostFitter(loss, y, sample_weight, self.rounds, is_cautious, n_classes=data.task.outputs)
            else:
                yield AdaBoostFitter(y, sample_weight, is_cautious)

    @property
    def _may_widen(self) -> bool:
        return self.widens and self.options.max_terms == SPARSE_TERMS

    def _openings(self, data: TrainingData) -> list[list[Condition]]:
        """Return the decisions with which each tree begins. Only on spectra are there any."""
        tree_labels = range(data.task.outputs) if data.task.outputs > 2 else [1]
        if not self.options.allows_sums or not calls_for_duels(data):
            return [[] for _ in tree_labels]
        options = self.options
        if self._may_widen:
            options = replace(options, max_terms=_DUEL_TERMS)
        duels = Duels(data, options)
        return [duels.openings(label, self.rounds) for label in tree_labels]

    def fit_path(self, data: TrainingData) -> ModelPath[Rules]:
        options = self.options
        if self._may_widen:
            options = replace(options, max_terms=_choose_max_terms(data, options))
        searched_data = shortlisted(data)
        trees = []
        for fitter, openings in zip(self._value_fitters(data), self._openings(data), strict=True):
            trees.append(grow_adtree(searched_data, fitter, self.rounds, options, openings))
        link = trees[0].link  # the same for every tree

        def model_at(step: int) -> Rules:
            return Rules(tuple(tree.tree_at(step) for tree in trees), link)

        def scores_by_step(columns: Columns) -> Floats:
            sums = np.stack([tree.sums_by_step(columns) for tree in trees], axis=-1)
            return link_scores(link, sums)

        sizes = np.sum([tree.sizes_by_step(data.train.columns) for tree in trees], axis=0)
        questions = np.sum([tree.questions_by_step() for tree in trees], axis=0)
        return ModelPath(
            settings=tuple(count(step + 1, "round") for step in range(self.rounds)),
            sizes=tuple(sizes.tolist()),
            questions=tuple(questions.tolist()),
            model=model_at,
            scores=scores_by_step,
        )

    def refit(self, data: TrainingData, step: int, epochs: int = 0) -> Rules:
        """Return the trees of one step of the path, with each later class starting a trifle lower.

        The first class then wins a tie however the sums are rounded. Such ties are common in a balanced table. Without
        this, a database and Python could settle them differently.
        """
        rules = self.kept_path(data).model(step)
        trees = []
        for index, tree in enumerate(rules.trees):
            values = tree.values.copy()
            values[0] -= index * _TIE_BREAK
            trees.append(replace(tree, values=values))
        return Rules(tuple(trees), rules.link)


def _choose_max_terms(data: TrainingData, options: NodeOptions) -> int:
    """Return one, two or four times `options.max_terms`, by cross-validation of one sum within the training rows.

    On a wide table, such as spectra, a few terms are often too few. Any other table keeps `options.max_terms`.
    """
    train = data.train
    inputs = train.columns.inputs
    n_numeric = sum(source.kind == "numeric" for source in inputs.values())
    if n_numeric < max(_WIDE, len(train) / 10) or len(train) < _FEWEST_ROWS_PER_FOLD * _FOLDS:
        return options.max_terms

    design = design_for(data)
    is_numeric = [inputs[feature.column].kind == "numeric" for feature in design.features]
    matrix = np.ascontiguousarray(design.training_matrix[:, is_numeric])
    sample_weight = train.training_weight.astype(np.float64)
    if data.task.classes:
        y_by_tree = targets_to_fit(data)
    else:
        largest = np.abs(train.targets).max() or 1.0  # so that huge values do not overflow when squared
        y_by_tree = (train.targets / largest)[None]
    # The rows are dealt to the folds in the order of the target, so that the folds are alike.
    fold_of_row = np.empty(len(train), np.intp)
    fold_of_row[np.argsort(train.targets, kind="stable")] = np.arange(len(train)) % _FOLDS

    def handicapped_error(max_terms: int) -> float:
        wider = replace(options, max_terms=max_terms)
        error = _cross_validate_sum(matrix, y_by_tree, sample_weight, fold_of_row, wider)
        return error / _WORTHWHILE ** np.log2(max_terms)

    return min((int(options.max_terms) * factor for factor in (1, 2, 4)), key=handicapped_error)


def _cross_validate_sum(
    matrix: Floats, y_by_tree: Floats, sample_weight: Floats, fold_of_row: Ints, options: NodeOptions
) -> float:
    """Return the weighted squared error, on rows that were held out, of one sparse sum for each tree's target."""
    total_error = 0.0
    for fold in range(_FOLDS):
        is_held_out = fold_of_row == fold
        fitted_rows = np.flatnonzero(~is_held_out)
        for y in y_by_tree:
            terms, coefficients, _ = options.fit_sum(matrix, fitted_rows, y, sample_weight)
            residuals = y - matrix[:, terms] @ coefficients
            intercept = np.average(residuals[fitted_rows], weights=sample_weight[fitted_rows])
            total_error += sample_weight[is_held_out] @ (residuals[is_held_out] - intercept) ** 2
    return total_error
