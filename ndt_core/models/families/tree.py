"""Decision trees: the seed tree at the analyst's depth, and a tree whose depth is tuned."""

from ndt_core.models.families.cart.grown import GrownTree
from ndt_core.models.families.cart.growth import grow_tree
from ndt_core.models.families.cart.published import grow_as_published
from ndt_core.models.family import Family, Path, SizeControl
from ndt_core.models.training_data import TrainingData

DEEPEST = 12


def _deep_tree(data: TrainingData) -> GrownTree:
    return data.shared("deep tree", lambda: grow_tree(data, max(DEEPEST, data.depth)))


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
        tree = _deep_tree(data)
        return Path(
            tuple(f"depth {depth}" for depth in range(1, DEEPEST + 1)),
            tree.sizes_by_depth(data.train.columns.inputs, DEEPEST),
            lambda step: tree.cut_at(step + 1),
            lambda columns: tree.scores_by_depth(columns, DEEPEST),
        )
