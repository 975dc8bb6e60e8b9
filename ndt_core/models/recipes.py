"""How each protocol builds its seed tree and trains its networks."""

from dataclasses import dataclass
from typing import Literal

from ndt_core.training.network import Schedule

Gammas = tuple[float, float]  # the steepness of an NDT's split units, and that of its leaf units


def linked_gammas(gamma: float) -> Gammas:
    """Return the steepness of the split units and of the leaf units for one gamma, by the paper's equation 1."""
    return gamma, gamma ** (1 / 1.1)


@dataclass(frozen=True)
class Recipe:
    """One protocol's choices for the seed tree, the NDT and the comparison networks.

    Attributes
    ----------
    gammas : tuple of float
        The steps of the NDT's path. They fall, so the sharpest comes first.
    as_published : bool
        Whether the seed tree is plain CART, and it and the networks read unscaled numbers and numbered levels.
    leaf_values : {"counts", "log_shares"}
        What an untrained NDT gives for each class in a leaf: the weight of the class's rows there as a share of all
        rows, or the logarithm of the class's share of the leaf.
    schedule : Schedule
        How the NDT is trained.
    network_schedule : Schedule
        How the comparison networks are trained.
    """

    gammas: tuple[float, ...]
    as_published: bool
    leaf_values: Literal["counts", "log_shares"]
    schedule: Schedule
    network_schedule: Schedule


RECIPES = {
    "standard": Recipe(
        gammas=(9000, 1000, 300, 100, 50, 30, 20, 10, 7, 5, 3, 2, 1, 0.7, 0.5, 0.25),
        as_published=False,
        leaf_values="log_shares",
        schedule=Schedule(
            rate=0.01,
            batch=128,
            count_untrained=True,
            sparsity=(0.5, 0.1),
            dense_up_to=32,
            sparse_from=7,
            tolerance=0.01,
        ),
        network_schedule=Schedule(rate=0.01, batch=128, count_untrained=True, race_steps=60),
    ),
    "paper": Recipe(
        # 9000, 8000 and so on to 1000, then 900 to 100, 90 to 10, and 9 to 1.
        gammas=tuple(digit * power for power in (1000, 100, 10, 1) for digit in range(9, 0, -1)),
        as_published=True,
        leaf_values="counts",
        schedule=Schedule(rate=0.001, batch=32),
        network_schedule=Schedule(rate=0.001, batch=32),
    ),
}
