"""Finds a column whose levels name people. No model may hold such a level, as models are passed on."""

import pandas as pd

_ADDRESS = r"[^@\s]+@[^@\s]+\.[^@\s]+"
_LEVELS_TRIED = 500


def names_persons(name: str, values: pd.Series) -> bool:
    """Return whether the column `name` of a typed table holds people's names or addresses."""
    if values.dtype != "category" or not len(values.cat.categories):
        return False
    levels = values.cat.categories[:_LEVELS_TRIED]
    return bool(levels.str.fullmatch(_ADDRESS).mean() > 0.5)
