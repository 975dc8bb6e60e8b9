"""Decision trees: the seed tree at the analyst's depth, and a tree whose depth is tuned."""

import numpy as np

from ndt_core.models.design import predicted, squared_errors
from ndt_core.models.families.cart.grown import GrownTree
from ndt_core.models.families.cart.growth import grow_tree
from ndt_core.models.families.cart.published import grow_as_published
from ndt_core.models.family import Family, Path, SizeControl
from ndt_core.models.training_data import TrainingData

DEEPEST = 12
_COMPARED = 6  # depths


def _deep_tree(data: TrainingData) -> GrownTree:
    return data.shared("deep tree", lambda: grow_tree(data, max(DEEPEST, data.depth)))


def _foreseen_tree(data: TrainingData) -> GrownTree:
    return data.shared("foreseen tree", lambda: grow_tree(data, DEEPEST, looks_ahead=True))


def _looking_ahead_pays(data: TrainingData) -> bool:
    """Whether the tree that starts from the best two levels has, at its best depth, the least validation error."""
    if (check := data.validation) is None:
        return False
    errors = [
        squared_errors(data, check, predicted(data, tree.scores_by_depth(check.columns, _COMPARED))).min()
        for tree in (_foreseen_tree(data), _deep_tree(data))
    ]
    return bool(errors[0] < errors[1])


def seed_tree(data: TrainingData) -> GrownTree:
    """The tree that the NDT starts from."""
    as_published = data.recipe.as_published
    return data.shared(
        "seed tree", lambda: grow_as_published(data) if as_published else _deep_tree(data).pruned(data.depth)
    )


class SeedTreeFamily(Family):
    def fit_path(self, data: TrainingData) -> Path:
        return Path.of([seed_tree(data).cut_at(data.depth)], [f"depth {data.depth}"], data)


class TunedTreeFamily(Family):
    controls = (SizeControl("depth", "Depth", "The most decisions on the way to a leaf.", DEEPEST),)

    def fit_path(self, data: TrainingData) -> Path:
        """The tree of depth 1 is always the greedy one, as no question follows its first."""
        inputs, greedy = data.train.columns.inputs, _deep_tree(data)
        tree = _foreseen_tree(data) if self.edition and _looking_ahead_pays(data.with_validation()) else greedy
        return Path(
            tuple(f"depth {depth}" for depth in range(1, DEEPEST + 1)),
            greedy.sizes_by_depth(inputs, 1) + tree.sizes_by_depth(inputs, DEEPEST)[1:],
            greedy.questions_by_depth(1) + tree.questions_by_depth(DEEPEST)[1:],
            lambda step: (tree if step else greedy).cut_at(step + 1),
            lambda columns: np.concatenate(
                [greedy.scores_by_depth(columns, 1), tree.scores_by_depth(columns, DEEPEST)[1:]]
            ),
        )
