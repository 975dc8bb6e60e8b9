"""Types a whole grid: finds the file's habits, reads each column by them, and gathers the notices."""

from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa

from ndt_core.reading.cell_types import dates, numbers
from ndt_core.reading.cell_types.cells import Context, Reading, read_cells
from ndt_core.reading.cell_types.distinct import Cells, is_textual, sample_texts, share_of
from ndt_core.reading.grid import Grid
from ndt_core.tables.kinds import are_row_names, judge
from ndt_core.tables.levels import settle_levels
from ndt_core.tables.read_options import USABLE_KINDS, Kind, ReadOptions
from ndt_core.tables.table import Column, Table
from ndt_core.tables.wording import count, listing, quote

_NOTES_SHOWN = 5
_COLUMNS_SAMPLED = 60
_CELLS_SAMPLED = 400_000
_ROWS_FOR_THREADS = 20_000
_LONE_NA_SHARE = 0.15


def type_grid(grid: Grid, options: ReadOptions, *, guess_levels: bool = True) -> Table:
    """Empties `grid.cells` as it goes, so that the text and the typed table are never both held whole."""
    context = _find_context(grid, options, guess_levels)

    def type_column(index: int) -> tuple[Reading, Column]:
        name, cells = grid.names[index], grid.cells[index]
        grid.cells[index] = None
        reading, column = _type_column(name, cells, name in grid.labelled, context)
        unnamed_first = index == 0 and name == "column_1" and grid.detected.header
        if unnamed_first and name not in options.kinds and are_row_names(reading.values):
            column = replace(column, kind="identifier", reason="It has no name, and numbers the rows.")
        return reading, column

    # Arrow's kernels run outside the interpreter's lock, which pays once the columns are long.
    with ThreadPoolExecutor(min(4, pa.cpu_count()) if len(grid.lines) > _ROWS_FOR_THREADS else 1) as pool:
        typed = list(pool.map(type_column, range(len(grid.names))))
    pa.default_memory_pool().release_unused()
    readings = {column.name: reading for reading, column in typed}

    notices = [*grid.notices, *_gap_notices(readings), *_folded_notes(readings)]
    if context.decimal == "," and options.decimal is None and not context.decimal_is_guess:
        notices.append("Numbers are read with a decimal comma. If that is wrong, set the decimal mark.")
    orders = [reading.day_first for reading in readings.values() if reading.day_first is not None]
    has_text = grid.detected.separator is not None or context.decimal == ","
    detected = replace(
        grid.detected, decimal=context.decimal if has_text else options.decimal, day_first=orders[0] if orders else None
    )
    frame = pd.DataFrame({name: reading.values for name, reading in readings.items()}, copy=False)
    return Table(frame, tuple(column for _, column in typed), tuple(notices), detected, grid.sheets)


def _type_column(name: str, cells: Cells, labelled: bool, context: Context) -> tuple[Reading, Column]:
    chosen = context.options.kinds.get(name)
    wanted: Kind | None = chosen if chosen in USABLE_KINDS else "categorical" if labelled else None
    reading = read_cells(name, cells, wanted, context)
    kind, reason = judge(name, reading.values) if chosen is None else (chosen, "")
    if kind == "categorical":
        values, merged = settle_levels(reading.values, merge_codes=context.guess_levels)
        reading = replace(reading, values=values, notes=reading.notes | _merge_note(name, reading, merged))
        if merged and chosen is None:
            kind, reason = judge(name, values)
    elif chosen is not None and chosen not in USABLE_KINDS:
        reason = f"It was set to {chosen}."
    return reading, Column(name, kind, int(np.count_nonzero(pd.isna(reading.values.array))), reason)


def _merge_note(name: str, before: Reading, merged: dict[str, str]) -> dict[str, str]:
    if not merged:
        return {}
    cells = int(before.values.isin(list(merged)).sum())
    rare, common = next(iter(merged.items()))
    return {
        "spellings that were merged": (
            f"In column {quote(name)}, spellings that differ only in letter case, spacing or a final point "
            f"are merged, such as {quote(rare)} into {quote(common)}. That changes {count(cells, 'cell')}."
        )
    }


def _find_context(grid: Grid, options: ReadOptions, guess_levels: bool) -> Context:
    texts = {name: cells for name, cells in zip(grid.names, grid.cells, strict=True) if is_textual(cells)}
    # Categories stay labels whatever they look like, so they say nothing about how numbers are written.
    open_texts = [cells for name, cells in texts.items() if name not in grid.labelled]
    spread = open_texts[:: 1 + len(open_texts) // _COLUMNS_SAMPLED]
    samples = [sample for sample in map(sample_texts, spread) if len(sample)]
    decimal, is_guess = (options.decimal, False) if options.decimal else _find_decimal(samples, grid)
    orders = {order.day_first for order in map(dates.find_order, samples) if order} - {None}
    return Context(
        options,
        grid.place,
        decimal,
        is_guess,
        day_first=orders.pop() if len(orders) == 1 else None,
        guess_levels=guess_levels,
        lone_na=_lone_na(texts) if guess_levels else None,
    )


def _find_decimal(samples: list[pa.Array], grid: Grid) -> tuple[numbers.Decimal, bool]:
    """The file's decimal mark, and whether some numbers leave it open."""
    votes = Counter(map(numbers.decimal_evidence, samples))
    if votes["."] or votes[","]:
        return "," if votes[","] > votes["."] else ".", False
    unclear = [text for text in map(numbers.first_ambiguous, samples) if text and numbers.is_number(text)]
    semicolons = grid.detected.separator == ";"  # the separator of countries that write decimal commas
    if any("," in text for text in unclear):
        return "," if semicolons else ".", True
    return ".", semicolons and bool(unclear)


def _lone_na(texts: dict[str, Cells]) -> str | None:
    """A program that writes NA for gaps does so all over. Common in one column only, it is a level."""
    found = None
    for name, cells in texts.items():
        share = share_of(cells[: max(500, _CELLS_SAMPLED // len(texts))], "NA")
        if share and (found or share < _LONE_NA_SHARE):
            return None
        found = name if share else found
    return found


def _gap_notices(readings: dict[str, Reading]) -> list[str]:
    cells: Counter[str] = Counter()
    names = defaultdict(list)
    for name, reading in readings.items():
        cells.update(reading.gaps)
        for marker in reading.gaps:
            names[marker].append(name)
    notices = []
    for marker, number in cells.most_common():
        labelled = any(readings[name].values.dtype == "category" for name in names[marker])
        notices.append(
            f"{quote(marker)} counts as missing in {count(number, 'cell')} of {listing(names[marker], 3)}."
            + " If it is a real level, add it to the texts to keep." * labelled
        )
    return notices


def _folded_notes(readings: dict[str, Reading]) -> list[str]:
    topics: dict[str, dict[str, str]] = defaultdict(dict)
    for name, reading in readings.items():
        for topic, note in reading.notes.items():
            topics[topic][name] = note
    notices = []
    for topic, notes in topics.items():
        shown = len(notes) if len(notes) <= _NOTES_SHOWN + 1 else _NOTES_SHOWN
        notices += list(notes.values())[:shown]
        if rest := list(notes)[shown:]:
            cells = sum(int(readings[name].values.isna().sum()) for name in rest)
            gaps = f" Together they have {count(cells, 'gap')}." if topic.startswith("cells") else ""
            notices.append(f"Another {len(rest):,} columns have {topic}: {listing(rest)}.{gaps}")
    return notices
