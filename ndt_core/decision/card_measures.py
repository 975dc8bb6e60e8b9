"""What must be measured on the rows for the statistics of a two-class card, as the report is made without them."""

from dataclasses import dataclass

import numpy as np

from ndt_core.arrays import Floats, Ints, Weights
from ndt_core.models.model import Model
from ndt_core.models.training_data import EncodedRows
from ndt_core.tasks.estimate import of_rows


@dataclass(frozen=True)
class CardMeasures:
    """`ks` is that of the held-out rows, if they have both classes.

    `weighted_tallies` is a card's `Support` before it is rounded to whole rows. It is empty if no row has a weight.
    """

    ks: float | None
    weighted_tallies: tuple[tuple[float, ...], ...] = ()


def is_two_class_card(model: Model) -> bool:
    """Tell whether a model has the statistics that lenders ask for."""
    return len(model.classes) == 2 and model.description.layout == "card"


def kolmogorov_smirnov(y: Ints, scores: Floats, sample_weight: Weights = None) -> float | None:
    """Return the largest gap between the two classes' cumulative shares, along one score for each row.

    >>> kolmogorov_smirnov(np.array([0, 0, 1, 1]), np.array([1.0, 2.0, 2.0, 3.0]))
    0.5
    """
    # Rows that tie cannot be parted by any cut-off, so the shares are compared only between distinct scores.
    distinct, places = np.unique(scores, return_inverse=True)
    shares = []
    for label in (0, 1):
        is_member = y == label
        counts = np.bincount(places[is_member], of_rows(sample_weight, is_member), minlength=len(distinct))
        if not counts.any():
            return None
        shares.append(counts.cumsum() / counts.sum())
    return float(np.abs(shares[0] - shares[1]).max())


def measure_card(model: Model, counted: EncodedRows, held_out: EncodedRows) -> CardMeasures | None:
    """Return the measures of a two-class card, whose answers are counted on `counted`. Any other model has none."""
    if not is_two_class_card(model):
        return None
    ks = None
    if len(held_out):
        scores = model.form.scores(held_out.columns)
        ks = kolmogorov_smirnov(held_out.targets, scores[:, 1] - scores[:, 0], held_out.sample_weight)
    if counted.sample_weight is None:
        return CardMeasures(ks)

    (rows_at_node,) = model.form.rows_at(counted.columns)
    tallies = []
    for rows in rows_at_node:
        tally = np.bincount(counted.targets[rows], counted.sample_weight[rows], minlength=2)
        tallies.append(tuple(tally.astype(float).tolist()))
    return CardMeasures(ks, tuple(tallies))
