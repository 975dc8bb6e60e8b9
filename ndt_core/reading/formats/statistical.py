"""Reads SPSS, Stata and SAS files into a grid, with their value labels and declared gaps."""

import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import pandas as pd

from ndt_core.errors import InputError
from ndt_core.limits import limit
from ndt_core.reading.formats.frames import cell_text, read_frame
from ndt_core.reading.grid import Grid
from ndt_core.reading.source import Content, check_shape, check_size, max_bytes
from ndt_core.tables.read_options import ReadOptions
from ndt_core.tables.wording import count, listing, quote

_PROGRAMS = {"sav": "SPSS", "dta": "Stata", "sas7bdat": "SAS", "xpt": "SAS"}


def read_statistical(content: Content, options: ReadOptions) -> Grid:
    """Reads the file's table. Codes become their labels, and the values that it declares missing become gaps."""
    frame, meta = read_as_stored(content, options.encoding, user_missing=content.form == "sav")
    value_labels = meta.variable_value_labels | _catalog_labels(content, meta, options.encoding)
    columns, gaps, labelled, unlabelled = {}, {}, [], []
    for name, values in frame.items():
        ranges = meta.missing_ranges.get(name, [])
        if (declared := _within(values, ranges)).any():
            gaps[name], values = int(declared.sum()), values.mask(declared)
        labels = _labels_of_values(value_labels.get(name, {}), values, ranges)
        measure, kind = meta.variable_measure.get(name), options.kinds.get(name)
        if labels and (kind == "categorical" or (kind != "numeric" and _is_coded(values, labels, measure))):
            values = _with_labels(values, labels, ordered=measure == "ordinal")
            labelled.append(name)
        elif labels and kind is None and values.isin(list(labels)).any():
            unlabelled.append((name, next(label for code, label in labels.items() if (values == code).any())))
        columns[name] = values

    notices = []
    if gaps:
        cells = count(sum(gaps.values()), "cell")
        notices.append(f"Values that the file declares missing count as gaps in {cells} of {listing(list(gaps))}.")
    if labelled:
        notices.append(f"Codes are read as their value labels in {listing(labelled)}.")
    if unlabelled:
        notices.append(
            f"Only some values have labels, such as {quote(unlabelled[0][1])}, in "
            f"{listing([name for name, _ in unlabelled])}, so the codes are kept. "
            "Set a column to categorical to use its labels, or name a code as a gap."
        )
    grid = read_frame(pd.DataFrame(columns, copy=False), options)
    return replace(grid, notices=notices + grid.notices, detected=replace(grid.detected, encoding=options.encoding))


def read_as_stored(content: Content, encoding: str | None, *, user_missing: bool) -> tuple[pd.DataFrame, Any]:
    """The file's codes, and pyreadstat's description of them. `user_missing` keeps the codes of declared gaps."""
    import pyreadstat

    read: Any = getattr(pyreadstat, "read_xport" if content.form == "xpt" else f"read_{content.form}")
    with _plain_errors(content):
        meta = read(io.BytesIO(content.data), metadataonly=True, encoding=encoding)[1]
        texts = [name for name, kind in meta.readstat_variable_types.items() if kind == "string"]
        row_bytes = max(1, 2 * meta.number_columns + sum(meta.variable_storage_width[name] for name in texts))
        check_shape(meta.number_rows or 0, meta.number_columns)
        check_size((meta.number_rows or 0) * row_bytes, unpacked=True)
        # Not every file says how many rows it has, so the reading stops just past the limits.
        most = min(limit("MAX_ROWS"), max_bytes() // row_bytes) + 1
        extra = {"user_missing": True} if user_missing else {}
        frame, meta = read(io.BytesIO(content.data), encoding=encoding, row_limit=most, **extra)
    check_shape(*frame.shape)
    check_size(len(frame) * row_bytes, unpacked=True)
    return frame, meta


@contextmanager
def _plain_errors(content: Content) -> Iterator[None]:
    import pyreadstat

    try:
        with warnings.catch_warnings(action="ignore", category=UserWarning):  # of repeated names, which it renames
            yield
    except InputError:
        raise
    except (
        pyreadstat.ReadstatError,
        pyreadstat.PyreadstatError,
        ValueError,
        OverflowError,
        TypeError,
        LookupError,
    ) as error:
        raise InputError(
            f"The {_PROGRAMS[content.form]} file is damaged, cut off or in another encoding than it says. "
            "Save it again, or set the encoding."
        ) from error


def _catalog_labels(content: Content, meta: Any, encoding: str | None) -> dict[str, dict[Any, str]]:
    """SAS keeps value labels in a file of their own, under the names of the columns' formats."""
    if content.catalog is None:
        return {}
    import pyreadstat

    with _plain_errors(content):
        formats = pyreadstat.read_sas7bcat(io.BytesIO(content.catalog), encoding=encoding)[1].value_labels
    return {name: formats[form] for name, form in meta.variable_to_label.items() if form in formats}


def _within(values: pd.Series, ranges: list[dict[str, Any]]) -> pd.Series:
    """Which values lie in the ranges that are declared missing. A single code is a range of one."""
    found = pd.Series(False, index=values.index)
    for each in ranges:
        found |= values.between(each["lo"], each["hi"]) if values.dtype.kind in "iuf" else values == each["lo"]
    return found


def _labels_of_values(labels: dict[Any, str], values: pd.Series, ranges: list[dict[str, Any]]) -> dict[Any, str]:
    """The labels that are not those of gaps, such as Stata's `.a`."""
    holds_text = values.dtype == "str" or pd.api.types.infer_dtype(values) == "string"
    codes = pd.Series([code for code in labels if isinstance(code, str) == holds_text])
    return {code: labels[code] for code in codes[~_within(codes, ranges) & codes.notna()].tolist()}


def _is_coded(values: pd.Series, labels: dict[Any, str], measure: str | None) -> bool:
    """Whether a column holds categories, and not amounts of which a few have labels."""
    found = values[values != ""].dropna().unique()
    without = sum(code not in labels for code in found)
    return not without or (measure in ("nominal", "ordinal") and without < len(found) - without)


def _with_labels(values: pd.Series, labels: dict[Any, str], ordered: bool) -> pd.Series:
    """Categories in the order of their codes. A code that has no label is its own."""
    codes = sorted({*labels, *values.dropna().unique().tolist()})
    texts = {code: labels.get(code, "").strip() or cell_text(code) for code in codes}
    return values.map(texts).astype(pd.CategoricalDtype(list(dict.fromkeys(texts.values())), ordered))
