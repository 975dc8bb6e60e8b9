"""Decision trees: the seed tree at the analyst's depth, and a tree whose depth is tuned."""

import numpy as np

from ndt_core.arrays import Floats
from ndt_core.models.design import scores_to_predictions, squared_errors
from ndt_core.models.directions import Directions
from ndt_core.models.families.cart.growth import MAX_DEPTH, deep_tree
from ndt_core.models.families.cart.prunable import PrunableTree
from ndt_core.models.families.cart.published import grow_as_published
from ndt_core.models.families.shortlist import shortlisted
from ndt_core.models.family import Family, ModelPath, SizeControl
from ndt_core.models.forms.rules import Rules
from ndt_core.models.training_data import EncodedRows, TrainingData
from ndt_core.tables.encoding.columns import Columns

_DEPTHS_COMPARED = 6  # to decide whether the tuned tree looks ahead


def seed_tree(data: TrainingData) -> PrunableTree:
    """Return the tree that the NDT starts from."""

    def grow() -> PrunableTree:
        if data.recipe.as_published:
            return grow_as_published(data)
        return deep_tree(data, Directions()).pruned(data.depth)

    return data.shared("seed tree", grow)


class SeedTreeFamily(Family):
    """The family whose path is one step: the seed tree."""

    def fit_path(self, data: TrainingData) -> ModelPath:
        return ModelPath.of([seed_tree(data).cut_at(data.depth)], [f"depth {data.depth}"], data)


def _look_ahead_tree(data: TrainingData, directions: Directions) -> PrunableTree:
    """Return the deep tree that starts from the best two levels."""
    return deep_tree(shortlisted(data), directions, looks_ahead=True)


def _least_error(tree: PrunableTree, data: TrainingData, validation: EncodedRows) -> float:
    """Return the tree's squared error on the validation rows, at the best of the depths that are compared."""
    scores = tree.scores_by_depth(validation.columns, _DEPTHS_COMPARED)
    return float(squared_errors(data, validation, scores_to_predictions(data, scores)).min())


def _looking_ahead_pays(data: TrainingData, directions: Directions) -> bool:
    """Return whether the tree that looks ahead has less validation error than the greedy tree."""
    if data.validation is None:
        return False
    look_ahead_error = _least_error(_look_ahead_tree(data, directions), data, data.validation)
    greedy_error = _least_error(deep_tree(data, directions), data, data.validation)
    return look_ahead_error < greedy_error


class TunedTreeFamily(Family):
    """The family whose path runs through the depths of one tree, from 1 to `MAX_DEPTH`."""

    can_be_directed = True
    controls = (SizeControl("depth", "Depth", "The most decisions on the way to a leaf.", MAX_DEPTH),)

    def fit_path(self, data: TrainingData) -> ModelPath:
        directions = self.directions(data)
        looks_ahead = _looking_ahead_pays(data.with_validation(), directions)

        # The tree of depth 1 is always the greedy one, as no question follows its first.
        greedy = deep_tree(data, directions)
        deeper = _look_ahead_tree(data, directions) if looks_ahead else greedy

        def model_at(step: int) -> Rules:
            tree = greedy if step == 0 else deeper
            return tree.cut_at(step + 1)

        def scores(columns: Columns) -> Floats:
            return np.concatenate([greedy.scores_by_depth(columns, 1), deeper.scores_by_depth(columns, MAX_DEPTH)[1:]])

        inputs = data.train.columns.inputs
        return ModelPath(
            settings=tuple(f"depth {depth}" for depth in range(1, MAX_DEPTH + 1)),
            sizes=greedy.sizes_by_depth(inputs, 1) + deeper.sizes_by_depth(inputs, MAX_DEPTH)[1:],
            questions=greedy.questions_by_depth(1) + deeper.questions_by_depth(MAX_DEPTH)[1:],
            model=model_at,
            scores=scores,
        )
