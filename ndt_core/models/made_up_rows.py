"""Rows that are drawn from what a model remembers of its training, so that it can be tried without the table."""

from typing import Any

import numpy as np

from ndt_core.arrays import Floats
from ndt_core.models.evaluation.column_summary import ColumnSummary
from ndt_core.models.evaluation.training_summary import TrainingSummary
from ndt_core.models.forms.form import Form
from ndt_core.models.words.vocabulary import Vocabulary
from ndt_core.tables.encoding.columns import Columns
from ndt_core.tables.encoding.features import GAP, Input


def _cells_and_counts(summary: ColumnSummary, source: Input) -> tuple[Any, Floats]:
    """Cells from all over a column's range, in rising order and with a gap last, and how common such cells were."""
    counts = np.array(summary.counts[:-2], np.float64)
    if source.kind == "categorical":
        bins = np.array(summary.level_bins, np.intp)
        return np.append(np.arange(len(bins)), GAP), np.append(
            counts[bins] / np.bincount(bins)[bins], summary.counts[-1]
        )
    if source.kind == "date" and summary.role != "date":  # hours that go round the clock, the week and the year
        cells, counts = (np.arange(28) * (24 * 15 + 1)).astype("datetime64[h]"), np.full(28, counts.sum() / 28)
        return np.append(cells, np.datetime64("NaT")), np.append(counts, summary.counts[-1])
    edges = np.array(summary.edges or [0.0])
    reach = np.ptp(edges) / len(edges) or 0.5
    numbers = np.concatenate([edges[:1] - reach, edges[1:] / 2 + edges[:-1] / 2, edges[-1:] + reach])[: len(counts)]
    days = (
        np.append(numbers.astype(np.int64).astype("datetime64[D]"), np.datetime64("NaT"))
        if source.kind == "date"
        else None
    )
    return np.append(numbers, np.nan) if days is None else days, np.append(counts, summary.counts[-1])


class MadeUpRows:
    """Each column is drawn on its own, as it was spread in training."""

    def __init__(self, form: Form, words: Vocabulary, training: TrainingSummary, count: int) -> None:
        self._form, self._words, self.count, random = form, words, count, np.random.default_rng(0)
        self.cells, self.shares = dict[str, Any](), dict[str, Floats]()
        for each in training.columns:
            self.cells[each.name], counts = _cells_and_counts(each, words.encoder.by_name[each.name])
            self.shares[each.name] = (counts + 1e-9) / (counts + 1e-9).sum()
        self.places = {name: random.choice(len(own), count, p=own) for name, own in self.shares.items()}

    def predicted(self, column: str | None = None, places: Any = None) -> Floats:
        """`[place, row, output]`: probabilities or numbers, with this column set to its cell at each of these places.

        With no column there is one place, for the rows as they were drawn.
        """
        times = 1 if column is None else len(places)
        rows = {name: np.tile(self.cells[name][own], times) for name, own in self.places.items()}
        rows |= {} if column is None else {column: self.cells[column][places].repeat(self.count)}
        scores, decision = (
            self._form.scores(Columns(self._words.encoder.by_name, rows, times * self.count)),
            self._words.decision,
        )
        return (decision.probabilities(scores) if decision.classes else scores).reshape(times, self.count, -1)
