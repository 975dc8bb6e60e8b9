"""Gathers the notices of a table from the readings of its columns."""

from collections import Counter, defaultdict

from ndt_core.notices import Notice
from ndt_core.reading.cell_types.context import ColumnReading
from ndt_core.reading.cell_types.strays import STRAYS_KIND

_SHOWN_OF_A_KIND = 5


def gather_notices(readings: dict[str, ColumnReading]) -> list[Notice]:
    """Return the notices of the texts that were read as gaps, and then the columns' own notices by kind."""
    return _gap_notices(readings) + _folded_notices(readings)


def _gap_notices(readings: dict[str, ColumnReading]) -> list[Notice]:
    """Return one notice for each text that was read as a gap, the commonest first."""
    cells_of_marker: Counter[str] = Counter()
    columns_of_marker = defaultdict(list)
    for name, reading in readings.items():
        cells_of_marker.update(reading.gaps)
        for marker in reading.gaps:
            columns_of_marker[marker].append(name)

    notices = []
    for marker, n_cells in cells_of_marker.most_common():
        names = tuple(columns_of_marker[marker])
        template = "<$quoted counts as missing|The file marks the value as missing> in $cells of $names[:3]."
        if any(readings[name].is_labels for name in names):
            template += "< If it is a real level, add it to the texts to keep.>"
        notices.append(Notice("gap marker", template, counts={"cells": n_cells}, quoted=(marker,), names=names))
    return notices


def _folded_notices(readings: dict[str, ColumnReading]) -> list[Notice]:
    """Return the columns' notices by kind. Past the first few of one kind, the rest become a single notice."""
    by_kind: dict[str, dict[str, Notice]] = defaultdict(dict)
    for name, reading in readings.items():
        for notice in reading.notices:
            by_kind[notice.kind][name] = notice

    notices: list[Notice] = []
    for kind, by_column in by_kind.items():
        if len(by_column) <= _SHOWN_OF_A_KIND + 1:  # to fold a single notice would save nothing
            notices += by_column.values()
            continue
        names = list(by_column)
        notices += [by_column[name] for name in names[:_SHOWN_OF_A_KIND]]
        notices.append(_notice_of_the_rest(kind, names[_SHOWN_OF_A_KIND:], readings))
    return notices


def _notice_of_the_rest(kind: str, names: list[str], readings: dict[str, ColumnReading]) -> Notice:
    """Return the one notice that stands for the notices of this kind on the named columns."""
    n_gaps = sum(int(readings[name].values.isna().sum()) for name in names)
    template = f"Another $columns have {kind}: $names."
    if kind == STRAYS_KIND:
        template += " Together they have $gaps."
    return Notice(kind, template, counts={"columns": len(names), "gaps": n_gaps}, names=tuple(names))
