"""What the repairs do to a column's cells. Training and the reader of new rows both go through here."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from ndt_core.arrays import Ints

NO_CODE = "no code"  # the level of a real value, in a column that says which gap code a cell holds


def without_codes(values: pd.Series, codes: Sequence[str]) -> pd.Series:
    """Return numbers, dates or labels with a gap in place of each of the codes."""
    if values.dtype == "category":
        return values.cat.remove_categories(values.cat.categories.intersection(list(codes)))
    return values.mask(_places_of_codes(values, codes) >= 0)


def codes_as_levels(values: pd.Series, codes: Sequence[str]) -> pd.Series:
    """Return the code that each number or date is, or `NO_CODE`. A gap stays a gap.

    >>> codes_as_levels(pd.Series([3, 98, None, 96]), ["96", "98"]).tolist()
    ['no code', '98', nan, '96']
    """
    places = _places_of_codes(values, codes)
    places[places < 0] = len(codes)
    places[values.isna().to_numpy()] = -1
    levels = pd.Index([*codes, NO_CODE], dtype="str")
    return pd.Series(pd.Categorical.from_codes(places, levels))


def _places_of_codes(values: pd.Series, codes: Sequence[str]) -> Ints:
    """Return the place of each number or date among the codes, or -1 if it is none of them."""
    cells = values.to_numpy()
    places = np.full(len(cells), -1, np.int32)
    for place, code in enumerate(np.array(codes).astype(cells.dtype)):
        places[cells == code] = place
    return places


def filled_down(values: pd.Series) -> pd.Series:
    """Return the cells with each gap filled from the nearest value above it."""
    own_row_or_first = np.where(values.isna().to_numpy(), 0, np.arange(len(values)))
    source_rows = np.maximum.accumulate(own_row_or_first)
    return pd.Series(values.array.take(source_rows))
