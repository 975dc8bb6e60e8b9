"""How each protocol builds its seed tree and trains its networks."""

from dataclasses import dataclass
from typing import Literal

from ndt_core.training.network import Schedule

Gammas = tuple[float, float]


def linked_gammas(gamma: float) -> Gammas:
    """The steepness of the split units and of the leaf units, by the paper's equation 1."""
    return gamma, gamma ** (1 / 1.1)


@dataclass(frozen=True)
class Recipe:
    """With `as_published`, the seed tree is plain CART, and it and the networks read unscaled, numbered levels."""

    gammas: tuple[float, ...]  # falling: sharpest first
    as_published: bool
    leaf_values: Literal["counts", "log_shares"]
    schedule: Schedule  # of the NDT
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
        gammas=tuple(digit * power for power in (1000, 100, 10, 1) for digit in range(9, 0, -1)),
        as_published=True,
        leaf_values="counts",
        schedule=Schedule(rate=0.001, batch=32),
        network_schedule=Schedule(rate=0.001, batch=32),
    ),
}
