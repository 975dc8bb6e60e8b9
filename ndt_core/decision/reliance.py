"""Which columns an answer rests on. No test can tell a good column from one that leaks, so the analyst is shown them.

A column is shuffled among some rows, and the mean square of the change in the predictions is taken. For a calibrated
model, that is the squared error that losing the column adds. Unlike a fall in the score it needs no row's target, so it
is steady even where a class is rare.
"""

from dataclasses import dataclass

import numpy as np

from ndt_core.arrays import Floats
from ndt_core.models.forms.form import Form
from ndt_core.models.training_data import TrainingData
from ndt_core.tables.encoding.columns import Columns
from ndt_core.tables.encoding.derived import raw_name

MOST_COLUMNS = 6
_SMALLEST_SHARE = 0.02
_N_ROWS = 2_000
_MOST_SHUFFLED = 80  # columns. Of a model that reads more, only the likeliest are tried


@dataclass(frozen=True)
class Reliance:
    """A column of the analyst's file, and its share of all that a model leans on."""

    column: str
    share: float


def _predict(form: Form, columns: Columns, data: TrainingData) -> Floats:
    """Return `[row, output]`: the number, or each class's probability with the classes weighted as in training."""
    return data.task.loss.inverse_link(form.scores(columns).T).T


def _inputs_by_raw_column(form: Form, columns: Columns) -> dict[str, set[str]]:
    """Return the inputs that the form reads, under the file's column from which each comes."""
    by_raw_column: dict[str, set[str]] = {}
    for feature in form.features:
        name = feature.column
        by_raw_column.setdefault(raw_name(name, columns.inputs[name].format), set()).add(name)
    return by_raw_column


def _likeliest(by_raw_column: dict[str, set[str]], form: Form, columns: Columns, predictions: Floats) -> list[str]:
    """Of very many columns, return those with a feature whose ranks go most closely with the predictions."""
    if len(by_raw_column) <= _MOST_SHUFFLED:
        return list(by_raw_column)
    centred = predictions - predictions.mean(axis=0)
    closeness: dict[str, float] = {}
    for feature in form.features:
        values = columns.values(feature)
        ranks = np.searchsorted(np.sort(values), values)
        standardised = (ranks - ranks.mean()) / (ranks.std() or 1)
        covariance = float(np.abs(standardised @ centred).max())
        closeness[feature.column] = max(covariance, closeness.get(feature.column, 0))

    def best_closeness(raw_column: str) -> float:
        return max(closeness[name] for name in by_raw_column[raw_column])

    return sorted(by_raw_column, key=best_closeness, reverse=True)[:_MOST_SHUFFLED]


def columns_leant_on(form: Form, data: TrainingData) -> tuple[Reliance, ...]:
    """Return the few columns that a form which has learnt from `data` leans on most, strongest first."""
    # Rows are drawn by their weight in training, so a rare class has the same say here as it has in the score.
    random = data.random("reliance")
    chances = data.train.training_weight / data.train.training_weight.sum()
    columns = data.train.columns.take(random.choice(len(chances), _N_ROWS, p=chances))
    partners = random.permutation(_N_ROWS)
    predictions = _predict(form, columns, data)
    unit = np.abs(predictions).max() or 1.0  # so that huge values do not overflow when squared

    by_raw_column = _inputs_by_raw_column(form, columns)
    changes = {}
    for raw_column in _likeliest(by_raw_column, form, columns, predictions / unit):
        arrays = dict(columns.arrays)
        for name in by_raw_column[raw_column]:
            arrays[name] = arrays[name][partners]
        shuffled = _predict(form, Columns(columns.inputs, arrays, _N_ROWS), data)
        changes[raw_column] = float(np.mean((shuffled / unit - predictions / unit) ** 2))

    total = sum(changes.values())
    if not total > 0:
        return ()
    strongest = sorted(changes, key=lambda name: (-changes[name], name))[:MOST_COLUMNS]
    reliances = [Reliance(name, changes[name] / total) for name in strongest]
    # The first is kept however many columns share the work.
    return (reliances[0], *(other for other in reliances[1:] if other.share >= _SMALLEST_SHARE))
