"""The columns with which a model goes both ways: up as they rise in one place, and down in another."""

import numpy as np

from ndt_core.models.directions import Directions
from ndt_core.models.evaluation.training_summary import TrainingSummary
from ndt_core.models.forms.form import Form
from ndt_core.models.made_up_rows import MadeUpRows
from ndt_core.models.moves import BOTH_WAYS, moves_of
from ndt_core.models.words.vocabulary import Vocabulary

_MOST_TRIED = 60  # columns
_N_ROWS = 50  # that are made up, on which each column is tried
_NOTICEABLE = 0.005  # of the range of the predictions


def _columns_that_can_rise(form: Form, words: Vocabulary) -> list[str]:
    """Return the columns that have an order, and that the form reads as they stand in the table."""
    read = {feature.column for feature in form.features}
    if words.encoder.spectra:
        read -= set(words.encoder.spectra.columns)
    return [
        name
        for name, source in words.encoder.by_name.items()
        if name in read and (source.kind != "categorical" or source.ordered)
    ]


def broken_directions(form: Form, words: Vocabulary, directions: Directions) -> tuple[str, ...]:
    """Return the columns whose direction cannot be shown to hold for every possible row."""
    names = [name for name in _columns_that_can_rise(form, words) if name in directions.signs]
    if not names:
        return ()
    description = form.describe(words.encoder.by_name, words.decision_rule)
    ways = moves_of(description, words, directions.event, names).ways
    return tuple(name for name in names if -directions.signs[name] in ways[name])


def reversals(form: Form, words: Vocabulary, training: TrainingSummary | None) -> tuple[str, ...] | None:
    """Return the columns with which a model goes both ways.

    They are worked out from its description where that can tell, and else sought on made-up rows. The answer is None if
    they cannot be told: with more than two classes and no event, or for a black box of very many columns.
    """
    n_classes = len(words.decision_rule.classes)
    if n_classes <= 2:
        event = max(n_classes - 1, 0)  # the second class, or the number
    elif words.decision_rule.event is None:
        return None
    else:
        event = words.decision_rule.event

    description = form.describe(words.encoder.by_name, words.decision_rule)
    moves = moves_of(description, words, event, _columns_that_can_rise(form, words))
    possible = [name for name, ways in moves.ways.items() if ways == BOTH_WAYS]
    if moves.is_exact or not possible:
        return tuple(possible)
    if training is None or len(possible) > _MOST_TRIED:
        return None
    rows = MadeUpRows(form, words, training, _N_ROWS)
    return tuple(name for name in possible if _goes_both_ways(rows, name, event))


def _goes_both_ways(rows: MadeUpRows, name: str, event: int) -> bool:
    predictions = rows.predict_with(name, np.arange(rows.gap_place(name)))[..., event]
    steps = np.diff(predictions, axis=0)
    least = _NOTICEABLE * np.ptp(predictions)
    return bool((steps > least).any() and (steps < -least).any())
