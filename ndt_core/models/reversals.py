"""The columns with which a model goes both ways: up as they rise in one place, and down in another."""

import numpy as np

from ndt_core.models.directions import Directions
from ndt_core.models.evaluation.training_summary import TrainingSummary
from ndt_core.models.forms.form import Form
from ndt_core.models.forms.ways import BOTH
from ndt_core.models.made_up_rows import MadeUpRows
from ndt_core.models.words.vocabulary import Vocabulary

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


def _goes_both_ways(rows: MadeUpRows, name: str, event: int) -> bool:
    values = rows.predicted(name, np.arange(len(rows.cells[name]) - 1))[..., event]
    steps, least = np.diff(values, axis=0), _NOTICEABLE * np.ptp(values)
    return bool((steps > least).any() and (steps < -least).any())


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
    if training is None or len(possible) > _MOST_TRIED:
        return None
    rows = MadeUpRows(form, words, training, _ROWS)
    return tuple(name for name in possible if _goes_both_ways(rows, name, event))
