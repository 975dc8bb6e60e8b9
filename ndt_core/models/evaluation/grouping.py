"""Parts rows into the groups of one column: its levels, or bands of its numbers."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ndt_core.arrays import Ints, Mask
from ndt_core.models.binning import sorted_known
from ndt_core.models.description.bands import Bands
from ndt_core.models.edges import even_bands, manner_of
from ndt_core.models.words.band_words import MISSING, answer_words
from ndt_core.models.words.values import value_text
from ndt_core.tables.column_format import ColumnFormat
from ndt_core.tables.encoding.encoder import fit_encoder
from ndt_core.tables.encoding.features import Feature, Role

ENOUGH_ROWS = 30  # to judge a group on its own
FEWEST_SHOWN = 10  # rows. The figures of fewer would tell of single people
POOLED = "(smaller groups)"
_MOST_GROUPS, _MOST_BANDS, _FEW_VALUES = 20, 5, 8


@dataclass(frozen=True, eq=False)
class Grouping:
    """`codes` holds each row's place among the `names`, or -1 for a row that is in no group that may be shown."""

    column: str
    names: tuple[str, ...]
    codes: Ints


def _answers(name: str, cells: Any, format: ColumnFormat | None, bands: int) -> tuple[list[str], Ints]:
    """The words of each level or band, of which the last is for gaps, and each row's place among them."""
    if isinstance(cells, pd.Categorical):
        return [*cells.categories, f"({MISSING})"], np.where(cells.codes < 0, len(cells.categories), cells.codes)
    encoder = fit_encoder({name: cells}, np.arange(0), {name: format} if format else None)
    role: Role = "date" if encoder.inputs[0].kind == "date" else "value"
    columns = encoder.encode({name: cells})
    distinct = np.unique(ordered := sorted_known(columns.measured(name, role)))
    if 0 < len(distinct) <= _FEW_VALUES:
        words = [value_text(Feature(name, role), each, encoder) for each in distinct.tolist()]
        return [*words, f"({MISSING})"], Bands(name, role, tuple(distinct[1:].tolist())).answers(columns)
    edges = even_bands(ordered, encoder.inputs[0], role, bands)
    found = Bands(name, role, edges, manner=manner_of(distinct, encoder.inputs[0], role))
    return [*answer_words(found, encoder)[:-1], f"({MISSING})"], found.answers(columns)


def grouping(name: str, cells: Any, format: ColumnFormat | None, judged: Mask) -> Grouping:
    """Groups with too few of the `judged` rows are pooled. Bands come from all the rows, and not from any outcome."""
    words, answers = _answers(name, cells, format, int(np.clip(judged.sum() // (2 * ENOUGH_ROWS), 2, _MOST_BANDS)))
    sizes = np.bincount(answers[judged], minlength=len(words))
    largest = np.argsort(-sizes, kind="stable")[:_MOST_GROUPS]
    kept = np.sort(largest[sizes[largest] >= ENOUGH_ROWS])
    rest = np.setdiff1d(np.flatnonzero(sizes), kept)
    shown = sizes[rest].sum() >= FEWEST_SHOWN
    places = np.full(len(words), len(kept) if shown else -1)
    places[kept] = range(len(kept))
    return Grouping(name, (*(words[each] for each in kept), *[POOLED] * bool(shown)), places[answers])
