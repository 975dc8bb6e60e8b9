"""Decision trees: the seed tree at the analyst's depth, and a tree whose depth is tuned."""

import numpy as np

from ndt_core.models.design import predicted, squared_errors
from ndt_core.models.directions import Directions
from ndt_core.models.families.cart.grown import GrownTree
from ndt_core.models.families.cart.growth import DEEPEST, deep_tree
from ndt_core.models.families.cart.published import grow_as_published
from ndt_core.models.families.shortlist import shortlisted
from ndt_core.models.family import Family, Path, SizeControl
from ndt_core.models.training_data import TrainingData

_COMPARED = 6  # depths


def _looking_ahead_pays(data: TrainingData, directions: Directions) -> bool:
    """Whether the tree that starts from the best two levels has, at its best depth, the least validation error."""
    if (check := data.validation) is None:
        return False
    trees = deep_tree(shortlisted(data), directions, True), deep_tree(data, directions)
    errors = [
        squared_errors(data, check, predicted(data, tree.scores_by_depth(check.columns, _COMPARED))).min()
        for tree in trees
    ]
    return bool(errors[0] < errors[1])


def seed_tree(data: TrainingData) -> GrownTree:
    """The tree that the NDT starts from."""
    as_published = data.recipe.as_published
    return data.shared(
        "seed tree",
        lambda: grow_as_published(data) if as_published else deep_tree(data, Directions()).pruned(data.depth),
    )


class SeedTreeFamily(Family):
    def fit_path(self, data: TrainingData) -> Path:
        return Path.of([seed_tree(data).cut_at(data.depth)], [f"depth {data.depth}"], data)


class TunedTreeFamily(Family):
    can_be_directed = True
    controls = (SizeControl("depth", "Depth", "The most decisions on the way to a leaf.", DEEPEST),)

    def fit_path(self, data: TrainingData) -> Path:
        """The tree of depth 1 is always the greedy one, as no question follows its first."""
        inputs, directions = data.train.columns.inputs, self.directions(data)
        looks_ahead = _looking_ahead_pays(data.with_validation(), directions)
        greedy = deep_tree(data, directions)
        tree = deep_tree(shortlisted(data), directions, True) if looks_ahead else greedy
        return Path(
            tuple(f"depth {depth}" for depth in range(1, DEEPEST + 1)),
            greedy.sizes_by_depth(inputs, 1) + tree.sizes_by_depth(inputs, DEEPEST)[1:],
            greedy.questions_by_depth(1) + tree.questions_by_depth(DEEPEST)[1:],
            lambda step: (tree if step else greedy).cut_at(step + 1),
            lambda columns: np.concatenate(
                [greedy.scores_by_depth(columns, 1), tree.scores_by_depth(columns, DEEPEST)[1:]]
            ),
        )
