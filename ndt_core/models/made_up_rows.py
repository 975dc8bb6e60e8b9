"""Rows that are drawn from what a model remembers of its training, so that it can be tried without the table."""

from typing import Any

import numpy as np

from ndt_core.arrays import Floats, Ints
from ndt_core.models.evaluation.column_summary import ColumnSummary
from ndt_core.models.evaluation.training_summary import TrainingSummary
from ndt_core.models.forms.form import Form
from ndt_core.models.words.vocabulary import Vocabulary
from ndt_core.tables.encoding.columns import Columns
from ndt_core.tables.encoding.features import GAP, Input

# Moments 15 days and an hour apart go round the clock, the week and the year.
_N_MOMENTS = 28
_HOURS_APART = 24 * 15 + 1
_LEAST_COUNT = 1e-9  # so that a column's shares never add up to 0


def _known_cells(summary: ColumnSummary, source: Input) -> tuple[Any, Floats]:
    """Return cells from all over a column's range, in rising order, and how common such cells were in training."""
    counts = np.array(summary.counts[:-2], np.float64)  # the last two are for new levels and for gaps
    if source.kind == "categorical":
        # Levels that share a bin share its count evenly.
        bins = np.array(summary.level_bins, np.intp)
        return np.arange(len(bins)), counts[bins] / np.bincount(bins)[bins]
    if source.kind == "date" and summary.role != "date":
        moments = (np.arange(_N_MOMENTS) * _HOURS_APART).astype("datetime64[h]")
        return moments, np.full(_N_MOMENTS, counts.sum() / _N_MOMENTS)

    # A number gets the middle of each bin, and a value a little beyond each outer edge.
    edges = np.array(summary.edges or [0.0])
    reach = np.ptp(edges) / len(edges) or 0.5
    middles = edges[1:] / 2 + edges[:-1] / 2
    numbers = np.concatenate([edges[:1] - reach, middles, edges[-1:] + reach])[: len(counts)]
    if source.kind == "date":
        return numbers.astype(np.int64).astype("datetime64[D]"), counts
    return numbers, counts


def _gap_cell(source: Input) -> Any:
    if source.kind == "categorical":
        return GAP
    if source.kind == "date":
        return np.datetime64("NaT")
    return np.nan


class MadeUpRows:
    """Rows in which each column is drawn on its own, as it was spread in training.

    For each column, `cells` holds what may be drawn, in rising order and with a gap last. `shares` says how common each
    of those is, and `places` which of them each row has.
    """

    def __init__(self, form: Form, words: Vocabulary, training: TrainingSummary, n_rows: int) -> None:
        self._form = form
        self._words = words
        self.n_rows = n_rows
        self.cells: dict[str, Any] = {}
        self.shares: dict[str, Floats] = {}
        self.places: dict[str, Ints] = {}

        random = np.random.default_rng(0)
        for summary in training.columns:
            source = words.encoder.by_name[summary.name]
            cells, known_counts = _known_cells(summary, source)
            counts = np.append(known_counts, summary.counts[-1]) + _LEAST_COUNT
            shares = counts / counts.sum()
            self.cells[source.name] = np.append(cells, _gap_cell(source))
            self.shares[source.name] = shares
            self.places[source.name] = random.choice(len(shares), n_rows, p=shares)

    def gap_place(self, column: str) -> int:
        """Return the place of the gap among a column's cells, which is also the number of its known cells."""
        return len(self.cells[column]) - 1

    def predict(self) -> Floats:
        """Return the probabilities or the number for the rows as they were drawn, as `[row, output]`."""
        return self._predict(self._copies(1), 1)[0]

    def predict_with(self, column: str, places: Ints) -> Floats:
        """Return `[place, row, output]`: the predictions with one column set to its cell at each of these places."""
        arrays = self._copies(len(places))
        arrays[column] = self.cells[column][places].repeat(self.n_rows)
        return self._predict(arrays, len(places))

    def _copies(self, n_copies: int) -> dict[str, Any]:
        return {name: np.tile(self.cells[name][places], n_copies) for name, places in self.places.items()}

    def _predict(self, arrays: dict[str, Any], n_copies: int) -> Floats:
        scores = self._form.scores(Columns(self._words.encoder.by_name, arrays, n_copies * self.n_rows))
        predictions = self._words.decision_rule.expected_targets(scores)
        return predictions.reshape(n_copies, self.n_rows, -1)
