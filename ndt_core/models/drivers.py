"""Which columns move a model's predictions most, and which way. It asks only for predictions, so any model will do."""

from dataclasses import dataclass

import numpy as np

from ndt_core.arrays import Floats, Ints
from ndt_core.models.evaluation.subgroups import acted_on_class
from ndt_core.models.made_up_rows import MadeUpRows
from ndt_core.models.model import Model
from ndt_core.tables.encoding.features import Input

_ROWS, _SCREENING_ROWS = 200, 2_000
_MOST_COLUMNS, _MOST_CELLS = 40, 24
_ONE_WAY, _COMMON = 0.85, 0.02  # of a column's movement; and of the rows, for a level to be named


@dataclass(frozen=True)
class Driver:
    """`share` is of the movement that all columns cause.

    `way` is 1 or -1 if the prediction mostly rises or falls with the column, 0 if it does both, and None if the column
    has no order or there is no event. `ends` are then any levels with the highest and the lowest predictions.
    """

    column: str
    share: float
    way: int | None
    ends: tuple[str, ...] = ()


def _likeliest(model: Model, names: list[str]) -> list[str]:
    """Of very many columns, those whose cells part the predictions most."""
    assert model.training is not None
    rows = MadeUpRows(model.form, model.words, model.training, _SCREENING_ROWS)
    centred = (found := rows.predicted()[0]) - found.mean(axis=0)

    def parted(name: str) -> float:
        places = rows.places[name]
        return sum((np.bincount(places, own) ** 2 / np.bincount(places).clip(1)).sum() for own in centred.T)

    return sorted(names, key=parted, reverse=True)[:_MOST_COLUMNS]


def _way(source: Input, places: Ints, shares: Floats, means: Floats, gap: int) -> tuple[int | None, tuple[str, ...]]:
    known = (places != gap) & (shares >= _COMMON)
    if known.sum() < 2:
        return None, ()
    if source.kind == "categorical" and not source.ordered:
        return None, tuple(source.levels[int(places[known][end(means[known])])] for end in (np.argmax, np.argmin))
    steps = np.diff(means[known])
    return int(np.sign(steps.sum()) * (abs(steps.sum()) >= _ONE_WAY * np.abs(steps).sum())), ()


def drivers(model: Model) -> list[Driver]:
    """Strongest first. A column's movement is how far a prediction lies, on average, from its mean over the column."""
    if model.training is None:
        return []
    rows, event = (
        MadeUpRows(model.form, model.words, model.training, _ROWS),
        acted_on_class(model.decision) if model.classes else 0,
    )
    names, found = list(rows.cells), []
    for name in names if len(names) <= _MOST_COLUMNS else _likeliest(model, names):
        places = np.sort(np.argsort(-rows.shares[name], kind="stable")[:_MOST_CELLS])
        shares, values = rows.shares[name][places] / rows.shares[name][places].sum(), rows.predicted(name, places)
        values = values if event is None else values[..., [event]]
        movement = shares @ np.abs(values - np.tensordot(shares, values, 1)).sum(axis=-1).mean(axis=-1)
        means, gap = values[..., 0].mean(axis=-1), len(rows.cells[name]) - 1
        found.append(
            (
                name,
                float(movement),
                *((None, ()) if event is None else _way(model.encoder.by_name[name], places, shares, means, gap)),
            )
        )
    total = sum(movement for _, movement, *_ in found) or 1.0
    return sorted(
        (Driver(name, movement / total, way, ends) for name, movement, way, ends in found), key=lambda each: -each.share
    )
