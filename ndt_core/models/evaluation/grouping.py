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
from ndt_core.preparation.audit.persons import names_persons
from ndt_core.tables.column_format import ColumnFormat
from ndt_core.tables.disclosure import FEWEST_ROWS_OF_A_LEVEL
from ndt_core.tables.encoding.encoder import fit_encoder
from ndt_core.tables.encoding.features import Feature, Role
from ndt_core.tables.levels import count_levels

ENOUGH_ROWS = 30  # to judge a group on its own
FEWEST_SHOWN = FEWEST_ROWS_OF_A_LEVEL  # rows. The figures of fewer would tell of single people
POOLED = "(smaller groups)"

_GAP_GROUP = f"({MISSING})"
_NO_GROUP = -1
_MAX_GROUPS = 20
_MIN_BANDS = 2
_MAX_BANDS = 5
_MAX_VALUES_AS_LEVELS = 8  # a column of numbers with no more has a group for each


@dataclass(frozen=True, eq=False)
class Grouping:
    """The groups of one column.

    `codes` holds each row's place among the `names`, or -1 for a row that is in no group that may be shown.
    """

    column: str
    names: tuple[str, ...]
    codes: Ints


def group_rows(name: str, cells: Any, format: ColumnFormat | None, judged: Mask) -> Grouping:
    """Group the rows by the `cells` of the column `name`. Groups with too few of the `judged` rows are pooled.

    Bands come from all the rows, and not from any outcome. People are numbered, and never named.
    """
    if names_persons(name, pd.Series(cells)):
        candidates = _group_by_person(name, cells, judged)
    elif isinstance(cells, pd.Categorical):
        candidates = _group_by_level(name, cells)
    else:
        # There are so few bands that each can expect twice the rows that it needs.
        n_bands = int(np.clip(judged.sum() // (2 * ENOUGH_ROWS), _MIN_BANDS, _MAX_BANDS))
        candidates = _group_by_value(name, cells, format, n_bands)
    return _pool_small_groups(candidates, judged)


def _group_by_level(name: str, cells: pd.Categorical) -> Grouping:
    """Return a group for each level, and a last one for gaps."""
    gap_code = len(cells.categories)
    codes = np.where(cells.codes < 0, gap_code, cells.codes)
    return Grouping(name, (*cells.categories, _GAP_GROUP), codes)


def _group_by_person(name: str, cells: Any, judged: Mask) -> Grouping:
    """Return a group for each person, and a last one for gaps. Number 1 has the most `judged` rows."""
    # People of as many rows stand in the table's order, as the alphabet's would hint at their names.
    codes, persons = pd.factorize(pd.Series(cells))
    n_persons = len(persons)
    largest_first = np.argsort(-count_levels(codes[judged], n_persons), kind="stable")
    rank_of_code = np.append(largest_first.argsort(), n_persons)  # The code of a gap is -1, which picks the last.
    names = [f"Person {rank + 1}" for rank in range(n_persons)]
    return Grouping(name, (*names, _GAP_GROUP), rank_of_code[codes])


def _group_by_value(name: str, cells: Any, format: ColumnFormat | None, n_bands: int) -> Grouping:
    """Return a group for each of a few numbers or dates, or else for each band of them, and a last one for gaps."""
    formats = {name: format} if format else None
    encoder = fit_encoder({name: cells}, np.arange(0), formats)
    source = encoder.inputs[0]
    role: Role = "date" if source.kind == "date" else "value"
    columns = encoder.encode({name: cells})
    sorted_values = sorted_known(columns.measured(name, role))
    distinct = np.unique(sorted_values)

    if 0 < len(distinct) <= _MAX_VALUES_AS_LEVELS:
        bands = Bands(name, role, tuple(distinct[1:].tolist()))
        names = [value_text(Feature(name, role), value, encoder) for value in distinct.tolist()]
    else:
        edges = even_bands(sorted_values, source, role, n_bands)
        bands = Bands(name, role, edges, manner=manner_of(distinct, source, role))
        # The last of a question's answers is for gaps.
        names = list(answer_words(bands, encoder)[:-1])
    codes = bands.answers(columns)
    return Grouping(name, (*names, _GAP_GROUP), codes)


def _pool_small_groups(groups: Grouping, judged: Mask) -> Grouping:
    """Keep the largest groups that have enough `judged` rows, in their order, and pool the others behind them."""
    sizes = np.bincount(groups.codes[judged], minlength=len(groups.names))
    largest = np.argsort(-sizes, kind="stable")[:_MAX_GROUPS]
    kept = np.sort(largest[sizes[largest] >= ENOUGH_ROWS])
    names = [groups.names[code] for code in kept]

    n_pooled_rows = sizes.sum() - sizes[kept].sum()
    pool_code = _NO_GROUP
    if n_pooled_rows >= FEWEST_SHOWN:
        pool_code = len(kept)
        names.append(POOLED)

    new_code_of = np.full(len(groups.names), pool_code)
    new_code_of[kept] = np.arange(len(kept))
    return Grouping(groups.column, tuple(names), new_code_of[groups.codes])
