"""Turns what scikit-learn's users pass as `X` into cells. A column's dtype gives its kind; nothing is guessed."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd
from pandas.api import types
from sklearn.base import BaseEstimator
from sklearn.utils.validation import validate_data

from ndt_core.tables.encoding.features import Input


def _kind(column: pd.Series) -> str:
    if isinstance(column.dtype, pd.CategoricalDtype):
        return "categorical"
    if column.dtype.kind == "M" or types.infer_dtype(column) in ("date", "datetime"):
        return "date"
    if column.dtype.kind in "biufcm":
        return "numeric"
    with suppress(ValueError, TypeError):  # text that holds only numbers
        pd.to_numeric(column)
        return "numeric"
    return "categorical"


def _levels(column: pd.Series) -> pd.Categorical:
    """Levels as text. A gap turns a column of whole numbers into floats, so 1.0 is the level 1."""
    found = pd.Categorical(column)
    labels = [str(int(each) if isinstance(each, float) and each.is_integer() else each) for each in found.categories]
    places, distinct = pd.factorize(np.array(labels, object))
    return pd.Categorical.from_codes(np.append(places, -1)[found.codes], distinct, ordered=found.ordered)


def _cells(column: pd.Series, name: str, kind: str) -> Any:
    if kind == "categorical":
        return _levels(column)
    if column.dtype.kind == "c":
        raise ValueError(f'Column "{name}" holds complex numbers. Give their parts as two columns.')
    try:
        if kind == "date":
            return pd.to_datetime(column).dt.tz_localize(None).to_numpy("datetime64[us]")
        numbers = column.dt.total_seconds() if column.dtype.kind == "m" else pd.to_numeric(column)
    except (ValueError, TypeError) as error:
        wanted = "dates" if kind == "date" else "numbers"
        raise ValueError(f'Column "{name}" must hold {wanted}, as it did in fit: {error}') from error
    values = numbers.to_numpy(np.float64, na_value=np.nan)
    if np.isinf(values).any():
        raise ValueError(f'Column "{name}" contains infinity. Replace it with a number, or with NaN for a gap.')
    return values


def read_cells(estimator: BaseEstimator, X: Any, inputs: Sequence[Input] | None = None) -> dict[str, Any]:
    """Check `X` and give each column's cells. Without the `inputs` of a fit, the estimator learns their names."""
    fitting = inputs is None
    if isinstance(X, pd.DataFrame) and not X.empty:
        validate_data(estimator, X, reset=fitting, skip_check_array=True)
        columns = [column for _, column in X.items()]
    else:
        only_numbers = all(each.kind == "numeric" for each in inputs or ())
        dtype = np.float64 if only_numbers else object
        matrix = validate_data(estimator, X, reset=fitting, dtype=dtype, ensure_all_finite="allow-nan")
        columns = list(np.ascontiguousarray(matrix.T)) if only_numbers else list(map(pd.Series, matrix.T))
    if inputs is None:
        names = list(getattr(estimator, "feature_names_in_", [f"x{place}" for place in range(len(columns))]))
        kinds = [_kind(column) if isinstance(column, pd.Series) else "numeric" for column in columns]
    else:
        names, kinds = [each.name for each in inputs], [each.kind for each in inputs]
    return {
        name: _cells(column, name, kind) if isinstance(column, pd.Series) else column
        for column, name, kind in zip(columns, names, kinds, strict=True)
    }
