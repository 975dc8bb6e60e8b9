"""Which columns an answer rests on. No test can tell a good column from one that leaks, so the analyst is shown them.

A column is shuffled among some rows. What that takes from each row's score is the column's part in it, and the column's
strength is how much its part varies together with the prediction. For a linear model this is Pratt's measure. It needs
no row's target, so it is steady even where a class is rare. And of two columns that the model sets against each other,
such as what was paid and what was due, it gives the most to the one that goes with the outcome.
"""

from dataclasses import dataclass

import numpy as np

from ndt_core.arrays import Floats
from ndt_core.models.design import scores_to_predictions
from ndt_core.models.forms.form import Form
from ndt_core.models.training_data import TrainingData
from ndt_core.tables.encoding.columns import Columns
from ndt_core.tables.encoding.derived import raw_name

_MOST_COLUMNS = 6
_SMALLEST_SHARE = 0.02
_N_ROWS = 2_000
_MOST_SHUFFLED = 80  # columns. Of a model that reads more, only the likeliest are tried


@dataclass(frozen=True)
class Reliance:
    """A column of the analyst's file, and its share of all that a model leans on."""

    column: str
    share: float


def _inputs_by_raw_column(form: Form, columns: Columns) -> dict[str, set[str]]:
    """Return the inputs that the form reads, under the file's column from which each comes."""
    by_raw_column: dict[str, set[str]] = {}
    for feature in form.features:
        name = feature.column
        by_raw_column.setdefault(raw_name(name, columns.inputs[name].format), set()).add(name)
    return by_raw_column


def _likeliest(by_raw_column: dict[str, set[str]], form: Form, columns: Columns, centred: Floats) -> list[str]:
    """Of very many columns, return those with a feature whose ranks go most closely with the `centred` predictions."""
    if len(by_raw_column) <= _MOST_SHUFFLED:
        return list(by_raw_column)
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
    scores = form.scores(columns).astype(np.float64)  # [row, output]
    predictions = scores_to_predictions(data, scores)
    centred = predictions - predictions.mean(axis=0)
    centred /= np.abs(centred).max() or 1.0  # so that huge values do not overflow when multiplied

    by_raw_column = _inputs_by_raw_column(form, columns)
    strengths = {}
    for raw_column in _likeliest(by_raw_column, form, columns, centred):
        arrays = dict(columns.arrays)
        for name in by_raw_column[raw_column]:
            arrays[name] = arrays[name][partners]
        part = scores - form.scores(Columns(columns.inputs, arrays, _N_ROWS))
        strengths[raw_column] = max(float(np.mean(part * centred)), 0.0)

    total = sum(strengths.values())
    if not total > 0:
        return ()
    strongest = sorted(strengths, key=lambda name: (-strengths[name], name))[:_MOST_COLUMNS]
    reliances = [Reliance(name, strengths[name] / total) for name in strongest]
    # The first is kept however many columns share the work.
    return (reliances[0], *(other for other in reliances[1:] if other.share >= _SMALLEST_SHARE))
