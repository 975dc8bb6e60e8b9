"""Reads SPSS, Stata and SAS files into a grid, with their value labels and declared gaps."""

import pickle
import re
import subprocess
import sys
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from ndt_core.errors import InputError
from ndt_core.limits import limit
from ndt_core.notices import Notice
from ndt_core.reading.formats import readstat_process
from ndt_core.reading.formats.frames import cell_text, read_frame, to_arrow
from ndt_core.reading.grid import Grid
from ndt_core.reading.size_limits import MEGABYTE, check_shape, check_unpacked_size, max_bytes
from ndt_core.reading.source import UnpackedFile
from ndt_core.tables.read_options import Kind, ReadOptions

_PROGRAMS = {"sav": "SPSS", "dta": "Stata", "sas7bdat": "SAS", "xpt": "SAS"}
# The parser gets so many seconds for a small file, and as many again for each so many megabytes.
_TIMEOUT_SECONDS = 60
_MEGABYTES_PER_TIMEOUT = 5

# Stata counts weeks, months, quarters and half-years from 1960, and names the unit in a column's format.
_STATA_PERIOD_FORMAT = re.compile(r"%-?t([wmqh])")
_PERIODS_PER_YEAR = {"w": 52, "m": 12, "q": 4, "h": 2}
_STATA_EPOCH = 1960
_NUMPY_EPOCH = 1970
_MOST_YEARS_FROM_EPOCH = 900

ValueLabels = dict[Any, str]  # by code, which is a number or a text
GapRanges = list[dict[str, Any]]  # each has the keys "lo" and "hi"; a single code is a range of one


def read_as_stored(content: UnpackedFile, encoding: str | None, *, raw: bool) -> tuple[pd.DataFrame, Any]:
    """Return a file's codes, and pyreadstat's description of them. With `raw`, nothing is converted."""
    request = {
        "data": content.data,
        "form": content.form,
        "catalog": content.catalog,
        "encoding": encoding,
        "raw": raw,
        "max_rows": limit("MAX_ROWS"),
        "max_columns": limit("MAX_COLUMNS"),
        "max_bytes": max_bytes(),
    }
    # -P keeps the script's folder off the import path, where its neighbours could hide other modules.
    command = [sys.executable, "-P", readstat_process.__file__]
    timeout = _TIMEOUT_SECONDS * (1 + len(content.data) / MEGABYTE / _MEGABYTES_PER_TIMEOUT)
    try:
        process = subprocess.run(command, input=pickle.dumps(request), capture_output=True, timeout=timeout, check=True)
    except subprocess.SubprocessError as error:
        raise InputError(
            f"The {_PROGRAMS[content.form]} file is damaged, cut off or in another encoding than it says. "
            "Save it again, or set the encoding."
        ) from error

    answer: readstat_process.ReadstatAnswer = pickle.loads(process.stdout)  # Our own program wrote it, not the user.
    check_shape(answer["n_rows"], answer["metadata"].number_columns)
    check_unpacked_size(answer["n_rows"] * answer["bytes_per_row"])
    return pd.DataFrame(answer["columns"]), answer["metadata"]


def read_statistical(content: UnpackedFile, options: ReadOptions) -> Grid:
    """Read a file's table. Codes become their labels, and the values that the file declares missing become gaps."""
    frame, metadata = read_as_stored(content, options.encoding, raw=False)
    decoder = _ColumnDecoder(metadata)
    columns = {name: decoder.decode(name, values, options.kinds.get(name)) for name, values in frame.items()}

    grid = read_frame(pd.DataFrame(columns, copy=False), options)
    if not options.transpose:
        grid = replace(grid, codes=decoder.codes, stored=decoder.stored)
    return replace(
        grid,
        notices=decoder.notices() + grid.notices,
        detected=replace(grid.detected, encoding=options.encoding),
    )


class _ColumnDecoder:
    """Applies what a file declares to each of its columns, and notes what it did, by the column's name."""

    def __init__(self, metadata: Any) -> None:
        self._metadata = metadata
        self._n_declared_gaps: dict[str, int] = {}
        self._unused_labels: dict[str, str] = {}  # one label of each column that has some, but keeps its codes
        # The grid's fields of the same names.
        self.codes: dict[str, tuple[tuple[str, str], ...]] = {}
        self.stored: dict[str, pa.Array] = {}

    def decode(self, name: str, values: pd.Series, kind: Kind | None) -> pd.Series:
        """Return a column with its gaps, and with dates or labels for its codes. `kind` is what the analyst has set."""
        gap_ranges = self._metadata.missing_ranges.get(name, [])
        is_gap = _is_declared_gap(values, gap_ranges)
        if is_gap.any():
            self._n_declared_gaps[name] = int(is_gap.sum())
            values = values.mask(is_gap)
        if kind == "numeric":
            return values

        period_format = _STATA_PERIOD_FORMAT.match(self._metadata.original_variable_types.get(name) or "")
        if period_format:
            self.stored[name] = to_arrow(values)
            return _period_starts(values, unit=period_format[1])

        labels = _without_gap_labels(self._metadata.variable_value_labels.get(name, {}), values, gap_ranges)
        if not labels:
            return values
        measure = self._metadata.variable_measure.get(name)
        if kind == "categorical" or _holds_categories(values, labels, measure):
            self.stored[name] = to_arrow(values)
            self.codes[name] = _code_label_pairs(labels)
            return _apply_labels(values, labels, ordered=measure == "ordinal")
        if kind is None and values.isin(list(labels)).any():
            self._unused_labels[name] = next(label for code, label in labels.items() if (values == code).any())
        return values

    def notices(self) -> list[Notice]:
        """Tell what was done to the columns that have been decoded."""
        notices = []
        if self._n_declared_gaps:
            template = "Values that the file declares missing count as gaps in $cells of $names."
            counts = {"cells": sum(self._n_declared_gaps.values())}
            notices.append(Notice("declared gaps", template, counts=counts, names=tuple(self._n_declared_gaps)))
        if self.codes:
            template = "Codes are read as their value labels in $names."
            notices.append(Notice("value labels", template, names=tuple(self.codes)))
        if self._unused_labels:
            template = (
                "Only some values have labels<, such as $quoted,> in $names, so the codes are kept. "
                "Set a column to categorical to use its labels, or name a code as a gap."
            )
            example = next(iter(self._unused_labels.values()))
            notices.append(Notice("value labels", template, quoted=(example,), names=tuple(self._unused_labels)))
        return notices


def _is_declared_gap(values: pd.Series, gap_ranges: GapRanges) -> pd.Series:
    """Find the values that lie in one of the ranges that are declared missing."""
    is_gap = pd.Series(False, index=values.index)
    for gap_range in gap_ranges:
        if values.dtype.kind in "iuf":
            is_gap |= values.between(gap_range["lo"], gap_range["hi"])
        else:
            is_gap |= values == gap_range["lo"]
    return is_gap


def _period_starts(counts: pd.Series, unit: str) -> pd.Series:
    """Return the first day of each of Stata's periods. Its years all have 52 weeks, the first from 1 January."""
    periods_per_year = _PERIODS_PER_YEAR[unit]
    counts = pd.to_numeric(counts, errors="coerce")
    counts = counts.where(counts.abs() < _MOST_YEARS_FROM_EPOCH * periods_per_year)
    years, periods = np.divmod(counts.fillna(0).to_numpy(int), periods_per_year)

    months = 12 * (years + _STATA_EPOCH - _NUMPY_EPOCH)
    days = np.zeros_like(periods)
    if unit == "w":
        days = 7 * periods
    else:
        months += periods * 12 // periods_per_year
    starts = months.astype("datetime64[M]").astype("datetime64[us]") + days.astype("timedelta64[D]")
    return pd.Series(starts).where(counts.notna())


def _without_gap_labels(labels: ValueLabels, values: pd.Series, gap_ranges: GapRanges) -> ValueLabels:
    """Return the labels of a column's true values, without those of its gaps."""
    # Stata's gaps such as `.a` have codes that are texts, in a column of numbers.
    holds_text = values.dtype == "str" or pd.api.types.infer_dtype(values) == "string"
    codes = pd.Series([code for code in labels if isinstance(code, str) == holds_text])
    codes = codes[~_is_declared_gap(codes, gap_ranges) & codes.notna()]
    return {code: labels[code] for code in codes.tolist()}


def _holds_categories(values: pd.Series, labels: ValueLabels, measure: str | None) -> bool:
    """Tell whether a column holds categories, and not amounts of which a few have labels."""
    codes = values[values != ""].dropna().unique()
    n_labelled = sum(code in labels for code in codes)
    n_unlabelled = len(codes) - n_labelled
    if n_unlabelled == 0:
        return True
    return measure in ("nominal", "ordinal") and n_labelled > n_unlabelled


def _code_label_pairs(labels: ValueLabels) -> tuple[tuple[str, str], ...]:
    """Return each code as a text with its label, unless that is blank."""
    return tuple((str(cell_text(code)), label.strip()) for code, label in labels.items() if label.strip())


def _apply_labels(values: pd.Series, labels: ValueLabels, ordered: bool) -> pd.Series:
    """Turn codes into categories, in the order of the codes. A code that has no label is its own."""
    codes = sorted({*labels, *values.dropna().unique().tolist()})
    text_of_code = {code: labels.get(code, "").strip() or cell_text(code) for code in codes}
    categories = list(dict.fromkeys(text_of_code.values()))  # Two codes may share a label.
    return values.map(text_of_code).astype(pd.CategoricalDtype(categories, ordered))
