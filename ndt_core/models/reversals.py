"""The columns with which a model goes both ways: up as they rise in one place, and down in another."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ndt_core.models.directions import Directions
from ndt_core.models.evaluation.column_summary import ColumnSummary
from ndt_core.models.evaluation.training_summary import TrainingSummary
from ndt_core.models.forms.form import Form
from ndt_core.models.forms.ways import BOTH
from ndt_core.models.words.vocabulary import Vocabulary
from ndt_core.tables.encoding.columns import Columns
from ndt_core.tables.encoding.features import Input

_MOST_TRIED, _ROWS = 60, 50  # columns, and made-up rows on which each is tried
_NOTICEABLE = 0.005  # of the range of the predictions


def _columns_in_order(form: Form, words: Vocabulary) -> list[str]:
    """Those that the form reads as they stand in the table, and that can rise."""
    inputs, corrected = words.encoder.by_name, words.encoder.spectra.columns if words.encoder.spectra else ()
    read = dict.fromkeys(feature.column for feature in form.features).keys() - set(corrected)
    return [name for name, each in inputs.items() if name in read and (each.kind != "categorical" or each.ordered)]


def broken(form: Form, words: Vocabulary, directions: Directions) -> tuple[str, ...]:
    """The columns whose direction cannot be shown to hold for every possible row."""
    if not (names := [name for name in _columns_in_order(form, words) if name in directions.signs]):
        return ()
    ways = form.moves(words, directions.event, names).ways
    return tuple(name for name in names if -directions.signs[name] in ways[name])


def _rising_cells(summary: ColumnSummary, source: Input) -> Any:
    """Cells from all over a column's range in training, in rising order."""
    if source.kind == "categorical":
        return np.arange(len(source.levels))
    if source.kind == "date" and summary.role != "date":  # hours that go round the clock, the week and the year
        return (np.arange(28) * (24 * 15 + 1)).astype("datetime64[h]")
    edges = np.array(summary.edges or [0.0])
    reach = np.ptp(edges) / len(edges) or 0.5
    cells = np.concatenate([edges[:1] - reach, edges[1:] / 2 + edges[:-1] / 2, edges[-1:] + reach])
    return cells.astype(np.int64).astype("datetime64[D]") if source.kind == "date" else cells


def _seen(form: Form, words: Vocabulary, training: TrainingSummary, event: int, names: Sequence[str]) -> list[str]:
    """Those of these columns for which made-up rows go both ways."""
    inputs, random, found = words.encoder.by_name, np.random.default_rng(0), []
    cells = {each.name: _rising_cells(each, inputs[each.name]) for each in training.columns}
    rows = {name: random.choice(own if len(own) else [-1], _ROWS) for name, own in cells.items()}
    for name in names:
        tried = {other: np.tile(own, len(cells[name])) for other, own in rows.items()}
        scores = form.scores(Columns(inputs, tried | {name: cells[name].repeat(_ROWS)}, len(tried[name])))
        values = words.decision.probabilities(scores)[:, event] if words.decision.classes else scores[:, 0]
        steps, least = np.diff(values.reshape(-1, _ROWS), axis=0), _NOTICEABLE * np.ptp(values)
        found += [name] if (steps > least).any() and (steps < -least).any() else []
    return found


def reversals(form: Form, words: Vocabulary, training: TrainingSummary | None) -> tuple[str, ...] | None:
    """They are worked out from the form where it can tell, and else sought on made-up rows.

    None if they cannot be told: with more than two classes and no event, or for a black box of very many columns.
    """
    classes, event = len(words.decision.classes), words.decision.event
    if classes > 2 and event is None:
        return None
    event = event or 0 if classes > 2 else classes // 2
    moves = form.moves(words, event, _columns_in_order(form, words))
    possible = [name for name, ways in moves.ways.items() if ways == BOTH]
    if moves.is_exact or not possible:
        return tuple(possible)
    return tuple(_seen(form, words, training, event, possible)) if training and len(possible) <= _MOST_TRIED else None
