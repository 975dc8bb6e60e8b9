"""Reads SPSS, Stata and SAS files into a grid, with their value labels and declared gaps."""

import pickle
import re
import subprocess
import sys
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from ndt_core.errors import InputError
from ndt_core.limits import limit
from ndt_core.notices import Notice
from ndt_core.reading.formats import readstat_process
from ndt_core.reading.formats.frames import cell_text, read_frame, to_arrow
from ndt_core.reading.grid import Grid
from ndt_core.reading.source import MEGABYTE, Content, check_shape, check_size, max_bytes
from ndt_core.tables.read_options import ReadOptions

_PATIENCE = 60  # seconds for a small file, and as many again for each 5 MB
_PERIOD = re.compile(r"%-?t([wmqh])")
_PROGRAMS = {"sav": "SPSS", "dta": "Stata", "sas7bdat": "SAS", "xpt": "SAS"}


def read_statistical(content: Content, options: ReadOptions) -> Grid:
    """Reads the file's table. Codes become their labels, and the values that it declares missing become gaps."""
    frame, meta = read_as_stored(content, options.encoding, raw=False)
    columns, gaps, labelled, unlabelled, codes, stored = {}, {}, [], [], {}, {}
    for name, values in frame.items():
        ranges = meta.missing_ranges.get(name, [])
        if (declared := _within(values, ranges)).any():
            gaps[name], values = int(declared.sum()), values.mask(declared)
        labels = _labels_of_values(meta.variable_value_labels.get(name, {}), values, ranges)
        measure, kind = meta.variable_measure.get(name), options.kinds.get(name)
        if kind != "numeric" and (period := _PERIOD.match(meta.original_variable_types.get(name) or "")):
            stored[name], values = to_arrow(values), _period_starts(values, period[1])
        elif labels and (kind == "categorical" or (kind != "numeric" and _is_coded(values, labels, measure))):
            codes[name] = tuple(
                (str(cell_text(code)), label.strip()) for code, label in labels.items() if label.strip()
            )
            stored[name], values = to_arrow(values), _with_labels(values, labels, ordered=measure == "ordinal")
            labelled.append(name)
        elif labels and kind is None and values.isin(list(labels)).any():
            unlabelled.append((name, next(label for code, label in labels.items() if (values == code).any())))
        columns[name] = values

    notices = []
    if gaps:
        words = "Values that the file declares missing count as gaps in $cells of $names."
        notices.append(Notice("declared gaps", words, None, {"cells": sum(gaps.values())}, names=tuple(gaps)))
    if labelled:
        notices.append(Notice("value labels", "Codes are read as their value labels in $names.", names=tuple(labelled)))
    if unlabelled:
        words = (
            "Only some values have labels<, such as $quoted,> in $names, so the codes are kept. "
            "Set a column to categorical to use its labels, or name a code as a gap."
        )
        notices.append(Notice("value labels", words, quoted=(unlabelled[0][1],), names=tuple(dict(unlabelled))))
    grid = read_frame(pd.DataFrame(columns, copy=False), options)
    grid = grid if options.transpose else replace(grid, codes=codes, stored=stored)
    return replace(grid, notices=notices + grid.notices, detected=replace(grid.detected, encoding=options.encoding))


def _period_starts(counts: pd.Series, unit: str) -> pd.Series:
    """Stata counts weeks, months, quarters and half-years from 1960. Each year has 52 weeks."""
    in_a_year = {"w": 52, "m": 12, "q": 4, "h": 2}[unit]
    known = pd.to_numeric(counts, errors="coerce").where(lambda each: each.abs() < 900 * in_a_year)
    years, rest = np.divmod(known.fillna(0).to_numpy(int), in_a_year)
    months = (12 * (years - 10) + (0 if unit == "w" else rest * 12 // in_a_year)).astype("datetime64[M]")
    return pd.Series(months.astype("datetime64[us]") + (7 * rest * (unit == "w")).astype("timedelta64[D]")).where(
        known.notna()
    )


def read_as_stored(content: Content, encoding: str | None, *, raw: bool) -> tuple[pd.DataFrame, Any]:
    """The file's codes, and pyreadstat's description of them. With `raw`, nothing is converted."""
    limits = limit("MAX_ROWS"), limit("MAX_COLUMNS"), max_bytes()
    request = pickle.dumps((content.data, content.form, content.catalog, encoding, raw, limits))
    command = [sys.executable, "-P", readstat_process.__file__]
    seconds = _PATIENCE * (1 + len(content.data) / MEGABYTE / 5)
    try:
        answer = subprocess.run(command, input=request, capture_output=True, timeout=seconds, check=True).stdout
    except subprocess.SubprocessError as error:
        raise InputError(
            f"The {_PROGRAMS[content.form]} file is damaged, cut off or in another encoding than it says. "
            "Save it again, or set the encoding."
        ) from error
    columns, meta, rows, row_bytes = pickle.loads(answer)  # written by our own program, not by the user
    check_shape(rows, meta.number_columns)
    check_size(rows * row_bytes, unpacked=True)
    return pd.DataFrame(columns), meta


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
