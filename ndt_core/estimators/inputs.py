"""Turns what scikit-learn's users pass as `X` into cells. A column's dtype gives its kind; nothing is guessed."""

import datetime as dt
import re
from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from pandas.api import types
from sklearn.base import BaseEstimator
from sklearn.utils.validation import validate_data

from ndt_core.arrays import Floats
from ndt_core.tables.encoding.features import Input

# NumPy's letters for the kinds of dtype.
_DATETIME = "M"
_TIMEDELTA = "m"
_COMPLEX = "c"
_NUMERIC = "biufcm"  # booleans, signed and unsigned integers, floats, complex numbers and time spans

_TIME_AND_ZONE = re.compile(r"(:\d\d(?:\.\d+)?) ?(?:Z|UTC|[+-]\d\d(?::?\d\d)?)$")  # the end of 10:35:00 -0400

# A column of `X`. A plain array holds floats that scikit-learn has checked, and needs no more work.
_RawColumn: TypeAlias = pd.Series | Floats


def read_training_cells(estimator: BaseEstimator, X: Any) -> dict[str, Any]:
    """Check the `X` of a fit, and return each column's cells by name. The estimator notes the columns' names."""
    columns = _split_into_columns(estimator, X, reset=True, only_numbers=True)
    names = getattr(estimator, "feature_names_in_", None)
    if names is None:
        names = [f"x{position}" for position in range(len(columns))]
    return {name: _cells_of(column, name, _kind_of(column)) for name, column in zip(names, columns, strict=True)}


def read_new_cells(estimator: BaseEstimator, X: Any, inputs: Sequence[Input]) -> dict[str, Any]:
    """Check that `X` has the `inputs` that the estimator was fitted on, and return each column's cells by name."""
    only_numbers = all(source.kind == "numeric" for source in inputs)
    columns = _split_into_columns(estimator, X, reset=False, only_numbers=only_numbers)
    return {
        source.name: _cells_of(column, source.name, source.kind) for source, column in zip(inputs, columns, strict=True)
    }


def _split_into_columns(estimator: BaseEstimator, X: Any, reset: bool, only_numbers: bool) -> list[_RawColumn]:
    """Return the columns of `X`, once scikit-learn has noted (with `reset`) or checked their number and names.

    `only_numbers` says whether an array must hold nothing else. A DataFrame's columns keep their dtypes.
    """
    if isinstance(X, pd.DataFrame) and not X.empty:
        validate_data(estimator, X, reset=reset, skip_check_array=True)
        return [column for _, column in X.items()]
    if only_numbers:
        matrix = validate_data(estimator, X, reset=reset, dtype=np.float64, ensure_all_finite="allow-nan")
        return list(np.ascontiguousarray(matrix.T))
    matrix = validate_data(estimator, X, reset=reset, dtype=object, ensure_all_finite="allow-nan")
    return [pd.Series(column) for column in matrix.T]


def _kind_of(column: _RawColumn) -> str:
    if not isinstance(column, pd.Series):
        return "numeric"
    if isinstance(column.dtype, pd.CategoricalDtype):
        return "categorical"
    if column.dtype.kind == _DATETIME or types.infer_dtype(column) in ("date", "datetime"):
        return "date"
    if column.dtype.kind in _NUMERIC:
        return "numeric"
    try:
        pd.to_numeric(column)
    except (ValueError, TypeError):
        return "categorical"
    return "numeric"  # text that holds only numbers


def _cells_of(column: _RawColumn, name: str, kind: str) -> Any:
    """Return a column's values in the form in which the encoder takes a column of this kind."""
    if not isinstance(column, pd.Series):
        return column
    if kind == "categorical":
        return _as_levels(column)
    if column.dtype.kind == _COMPLEX:
        raise ValueError(f'Column "{name}" holds complex numbers. Give their parts as two columns.')
    if kind == "date":
        return _as_dates(column, name)
    return _as_numbers(column, name)


def _label_of(value: object) -> str:
    # A gap turns a column of whole numbers into floats, so 1.0 is the level 1.
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return str(value)


def _as_levels(column: pd.Series) -> pd.Categorical:
    """Return the column with its levels as text. Values that have the same text become one level."""
    categorical = pd.Categorical(column)
    labels = [_label_of(value) for value in categorical.categories]
    code_of_label, levels = pd.factorize(np.array(labels, object))
    # A gap has the code -1, which picks the appended entry, and so stays a gap.
    codes = np.append(code_of_label, -1)[categorical.codes]
    return pd.Categorical.from_codes(codes, levels, ordered=categorical.ordered)


def _without_zone(cell: object) -> object:
    """Return a datetime, or a text with an offset, as the time that it shows. Any other cell stays as it is."""
    if isinstance(cell, dt.datetime):
        return cell.replace(tzinfo=None)
    if isinstance(cell, str):
        return _TIME_AND_ZONE.sub(r"\1", cell)
    return cell


def _as_dates(column: pd.Series, name: str) -> Any:
    """Return the times that the cells show, whatever their zones."""
    try:
        if column.dtype.kind != _DATETIME:
            # pandas takes no column whose offsets differ, as they do across summer time.
            column = column.astype(object).map(_without_zone, na_action="ignore")
        return pd.to_datetime(column).dt.tz_localize(None).to_numpy("datetime64[us]")
    except (ValueError, TypeError) as error:
        raise ValueError(f'Column "{name}" must hold dates, as it did in fit: {error}') from error


def _as_numbers(column: pd.Series, name: str) -> Floats:
    try:
        numbers = column.dt.total_seconds() if column.dtype.kind == _TIMEDELTA else pd.to_numeric(column)
    except (ValueError, TypeError) as error:
        raise ValueError(f'Column "{name}" must hold numbers, as it did in fit: {error}') from error
    values = numbers.to_numpy(np.float64, na_value=np.nan)
    if np.isinf(values).any():
        raise ValueError(f'Column "{name}" contains infinity. Replace it with a number, or with NaN for a gap.')
    return values
