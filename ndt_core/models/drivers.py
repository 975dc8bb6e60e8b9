"""Which columns move a model's predictions most, and which way. It asks only for predictions, so any model will do."""

from dataclasses import dataclass, replace

import numpy as np

from ndt_core.arrays import Floats
from ndt_core.models.made_up_rows import MadeUpRows
from ndt_core.models.model import Model

_N_ROWS = 200
_N_SCREENING_ROWS = 2_000
_MOST_COLUMNS = 40
_MOST_CELLS = 24  # of one column, which are tried in turn
_ONE_WAY = 0.85  # of a column's movement, for it to count as rising or falling
_COMMON = 0.02  # of the rows, for a cell to count towards the way or to be named
_SMALLEST_SHARE = 0.005  # Any less would be printed as 0%.


@dataclass(frozen=True)
class Driver:
    """One column that moves a model. `share` is of the movement that all columns cause.

    `way` is 1 or -1 if the prediction mostly rises or falls with the column, 0 if it does both, and None if the column
    has no order or there is no event. `ends` are then any levels with the highest and the lowest predictions.
    """

    column: str
    share: float
    way: int | None
    ends: tuple[str, ...] = ()

    @property
    def is_noticeable(self) -> bool:
        return self.share >= _SMALLEST_SHARE


def drivers(model: Model) -> list[Driver]:
    """Return the columns that move a model, strongest first.

    A column's movement is how far a prediction lies, on average, from its mean over the column's cells.
    """
    if model.training is None:
        return []
    rows = MadeUpRows(model.form, model.words, model.training, _N_ROWS)
    names = list(rows.cells)
    if len(names) > _MOST_COLUMNS:
        names = _screen_columns(MadeUpRows(model.form, model.words, model.training, _N_SCREENING_ROWS))

    measured = [_measure_column(model, rows, name) for name in names]
    total = sum(driver.share for driver in measured) or 1.0
    scaled = [replace(driver, share=driver.share / total) for driver in measured]
    return sorted(scaled, key=lambda driver: -driver.share)


def _screen_columns(rows: MadeUpRows) -> list[str]:
    """Of very many columns, return those whose cells part the predictions most."""
    predictions = rows.predict()
    centred = predictions - predictions.mean(axis=0)

    def sum_of_squares_between_cells(name: str) -> float:
        places = rows.places[name]
        counts = np.bincount(places).clip(1)
        return sum((np.bincount(places, output) ** 2 / counts).sum() for output in centred.T)

    return sorted(rows.cells, key=sum_of_squares_between_cells, reverse=True)[:_MOST_COLUMNS]


def _measure_column(model: Model, rows: MadeUpRows, name: str) -> Driver:
    """Return a column's driver, with its movement in place of its share."""
    # Set the column to each of its commonest cells in turn.
    places = np.sort(np.argsort(-rows.shares[name], kind="stable")[:_MOST_CELLS])
    shares = rows.shares[name][places] / rows.shares[name][places].sum()
    predictions = rows.predict_with(name, places)
    event = model.decision_rule.followed_output()
    if event is not None:
        predictions = predictions[..., [event]]

    row_means = np.tensordot(shares, predictions, 1)
    movement = float(shares @ np.abs(predictions - row_means).sum(axis=-1).mean(axis=-1))

    # Only common cells that are no gap say which way it goes.
    is_telling = (places != rows.gap_place(name)) & (shares >= _COMMON)
    if event is None or is_telling.sum() < 2:
        return Driver(name, movement, way=None)
    cell_means = predictions[..., 0].mean(axis=-1)[is_telling]
    source = model.encoder.by_name[name]
    if source.kind == "categorical" and not source.ordered:
        levels = [source.levels[place] for place in places[is_telling].tolist()]
        return Driver(name, movement, way=None, ends=(levels[cell_means.argmax()], levels[cell_means.argmin()]))
    return Driver(name, movement, _main_way(cell_means))


def _main_way(means: Floats) -> int:
    """Return 1 or -1 if the means mostly rise or mostly fall, and else 0."""
    steps = np.diff(means)
    if abs(steps.sum()) >= _ONE_WAY * np.abs(steps).sum():
        return int(np.sign(steps.sum()))
    return 0
