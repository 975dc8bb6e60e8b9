"""Why a row gets its prediction: the few columns that do most for it, each named once, with the row's own cell."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from ndt_core.arrays import Floats, Ints
from ndt_core.models.words.vocabulary import Vocabulary
from ndt_core.numerals import signed
from ndt_core.tables.encoding.columns import Columns

MOST_REASONS = 3


def against_the_others(values: Floats) -> Floats:
    """Each output's value less the mean of the other outputs', along the last axis. A single output stays as it is."""
    outputs = values.shape[-1]
    return values if outputs == 1 else (values - values.mean(axis=-1, keepdims=True)) * outputs / (outputs - 1)


def column_reasons(
    words: Vocabulary,
    columns: Columns,
    pushes: Mapping[str, Floats],
    amounts: Mapping[str, Floats],
    write: Callable[[float], str],
) -> Any:
    """For each row, the columns with the greatest positive `pushes`, each with its entry in `amounts`."""
    reasons, names = np.full(len(columns), "", object), list(pushes)
    strength = np.reshape(list(pushes.values()), (len(names), len(columns)))
    for rank, places in enumerate(np.argsort(-strength, axis=0, kind="stable")[:MOST_REASONS]):
        for place in np.unique(places).tolist():
            rows = np.flatnonzero((places == place) & (strength[place] > 0))
            codes, distinct = pd.factorize(amounts[names[place]][rows])
            sizes = np.array([f" ({write(each)})" for each in distinct.tolist()], object)
            reason = words.cells(names[place], columns, rows) + sizes[codes]
            reasons[rows] += "; " + reason if rank else reason
    return reasons


def effect_reasons(words: Vocabulary, columns: Columns, effects: Mapping[str, Floats], chosen: Ints) -> Any:
    """From how far each column moves each row towards its `chosen` class, or raises its number.

    Only columns that speak for a class are reasons. With two classes, amounts are signed towards the favoured one.
    """
    decision = words.decision
    if not decision.classes:
        return column_reasons(words, columns, {name: np.abs(each) for name, each in effects.items()}, effects, signed)
    signs = np.where(chosen == decision.favoured(0), 1, -1) if len(decision.classes) == 2 else 1
    amounts = {name: (signs * each).round(2) for name, each in effects.items()}
    return column_reasons(words, columns, effects, amounts, decision.added_text)
