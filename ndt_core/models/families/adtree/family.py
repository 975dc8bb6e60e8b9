"""The ADTree's path: one step for each round of boosting."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from ndt_core.arrays import Floats
from ndt_core.models.description.description import link_scores
from ndt_core.models.design import design_for
from ndt_core.models.families.adtree.boosting import boost
from ndt_core.models.families.adtree.losses import ExponentialLoss, LogisticLoss, Loss, SquaredLoss
from ndt_core.models.families.adtree.split_search import NodeOptions
from ndt_core.models.families.shortlist import shortlisted
from ndt_core.models.families.sparse_lda import sparse_direction
from ndt_core.models.family import Family, Path, SizeControl
from ndt_core.models.forms.rules import Rules, TreeLink
from ndt_core.models.training_data import TrainingData
from ndt_core.tables.encoding.columns import Columns
from ndt_core.wording import count

MAX_ROUNDS = 30
SPARSE_TERMS = 5
_TIE_BREAK = 1e-10
_ROUNDS = "The most decisions in the tree. A round that would repeat a decision adds none."
_TERMS = f"At {SPARSE_TERMS}, validation may allow more on a table of very many columns."


_WIDE = 100  # numeric columns, at least; and at least one for every ten rows
_FOLDS = 4
_WORTHWHILE = 0.95  # twice the terms must bring the error down to this share


def choose_max_terms(data: TrainingData, options: NodeOptions) -> int:
    """On a wide table, such as spectra, a few terms are often too few.

    So this gives one, two or four times `options.max_terms`, by cross-validation of one sum within the training rows.
    """
    rows, numeric = data.train, sum(source.kind == "numeric" for source in data.train.columns.inputs.values())
    if numeric < max(_WIDE, len(rows) / 10) or len(rows) < 5 * _FOLDS:
        return options.max_terms
    design = design_for(data)
    are_numbers = [rows.columns.inputs[each.column].kind == "numeric" for each in design.features]
    matrix = np.ascontiguousarray(design.training_matrix[:, are_numbers])
    if data.task.name == "regression":
        responses = [rows.targets / (np.abs(rows.targets).max() or 1.0)]
    else:
        responses = [1.0 * (rows.targets == each) for each in range(data.task.outputs == 2, data.task.outputs)]
    weights, folds = rows.weights.astype(np.float64), np.empty(len(rows), np.intp)
    folds[np.argsort(rows.targets, kind="stable")] = np.arange(len(rows)) % _FOLDS

    def error(most: int) -> float:
        total = 0.0
        for fold in range(_FOLDS):
            fitted, held = np.flatnonzero(folds != fold), folds == fold
            for response in responses:
                chosen, beta, _ = sparse_direction(
                    matrix, fitted, response, weights, most, float(options.ridge), bool(options.refit), True
                )
                misses = response - matrix[:, chosen] @ beta
                total += weights[held] @ (misses[held] - np.average(misses[fitted], weights=weights[fitted])) ** 2
        return total

    return min(
        (int(options.max_terms) * 2**doublings for doublings in range(3)),
        key=lambda most: error(most) / _WORTHWHILE ** np.log2(most),
    )


@dataclass(frozen=True)
class ADTreeFamily(Family):
    """One tree for a number or for the second of two classes, or else one for each class, against the rest.

    Without `refit_values`, classes are boosted as Freund and Mason do. With `widens`, a wide table may get more terms
    than `SPARSE_TERMS`; any other limit in `options` is taken as somebody's own choice, and kept.
    """

    options: NodeOptions = field(default_factory=NodeOptions)
    rounds: int = MAX_ROUNDS
    refit_values: bool = True
    widens: bool = False

    @property
    def controls(self) -> tuple[SizeControl, ...]:
        rounds = SizeControl("rounds", "Rounds", _ROUNDS, self.rounds, usual=10, only_adds=True)
        terms = SizeControl("terms", "Most terms in a decision", _TERMS, 10, usual=self.options.max_terms)
        return (rounds, terms) if self.options.max_terms > 1 else (rounds,)

    def sized(self, size: Mapping[str, int]) -> "ADTreeFamily":
        return replace(self, options=replace(self.options, max_terms=size.get("terms", 1)))

    def _losses(self, data: TrainingData) -> Iterator[Loss]:
        """One for each tree."""
        rows, classes, held_back = data.train, data.task.outputs, self.options.max_terms > 1
        if data.task.name == "regression":
            yield SquaredLoss(rows.targets.astype(np.float64), rows.weights, self.rounds)
            return
        for favoured in [1] if classes == 2 else range(classes):
            members = (rows.targets == favoured).astype(np.float64)
            if self.refit_values:
                yield LogisticLoss(members, rows.weights, self.rounds, held_back, classes)
            else:
                yield ExponentialLoss(2 * members - 1, rows.weights, held_back)

    def fit_path(self, data: TrainingData) -> Path[Rules]:
        options = self.options
        if self.widens and options.max_terms == SPARSE_TERMS:
            options = replace(options, max_terms=choose_max_terms(data, options))
        searched = shortlisted(data) if self.edition else data
        trees = [boost(searched, loss, self.rounds, options) for loss in self._losses(data)]
        link: TreeLink = "identity" if data.task.name == "regression" else "half_log_odds"

        def model(step: int) -> Rules:
            return Rules(tuple(tree.at(step) for tree in trees), link)

        def scores(columns: Columns) -> Floats:
            return link_scores(link, np.stack([tree.sums(columns) for tree in trees], axis=-1))

        sizes = np.sum([tree.sizes(data.train.columns) for tree in trees], axis=0)
        questions = np.sum([tree.questions() for tree in trees], axis=0)
        settings = tuple(count(step + 1, "round") for step in range(self.rounds))
        return Path(settings, tuple(sizes.tolist()), tuple(questions.tolist()), model, scores)

    def refit(self, data: TrainingData, step: int, epochs: int = 0) -> Rules:
        """Start each later class a trifle lower, so that the first wins a tie however the sums are rounded.

        Such ties are common in a balanced table. Without this, a database and Python could settle them differently.
        """
        rules = self.kept_path(data).model(step)
        trees = []
        for place, tree in enumerate(rules.trees):
            values = tree.values.copy()
            values[0] -= place * _TIE_BREAK
            trees.append(replace(tree, values=values))
        return Rules(tuple(trees), rules.link)
