"""Finds the habits of a whole file, which settle what one column leaves open."""

import re
from collections.abc import Collection

import pyarrow as pa

from ndt_core.reading.cell_types.context import Context
from ndt_core.reading.cell_types.distinct import Cells, is_textual, sample_texts, share_of
from ndt_core.reading.cell_types.sheet_numbers import typed_texts
from ndt_core.reading.grid import Grid
from ndt_core.reading.spellings import dates, numbers
from ndt_core.tables.read_options import ReadOptions

_COLUMNS_SAMPLED = 60
_CELLS_SAMPLED = 400_000
_LONE_NA_SHARE = 0.15
_DOTTED_DATE = re.compile(r"^[0-9]{1,2}\.[0-9]{2}\.[0-9]{2}|^[0-9]{1,2}\. ?[0-9]{1,2}\. ?[0-9]{4}")


def find_context(grid: Grid, options: ReadOptions, guess_levels: bool) -> Context:
    """The file's decimal mark and day order, and the column in which "NA" is a level, if any."""
    samples = sample_columns(grid).values()
    dotted = any(all(map(_DOTTED_DATE.match, each[:3].to_pylist())) for each in samples)
    suggests_comma = dotted or grid.detected.separator == ";"  # as in the countries that write decimal commas
    decimal, is_guess = (options.decimal, False) if options.decimal else _find_decimal(samples, suggests_comma)
    orders = {order.day_first for order in map(dates.find_order, samples) if order} - {None}
    return Context(
        options,
        grid.place,
        decimal,
        is_guess,
        against_habit=suggests_comma and decimal == "." and not options.decimal,
        day_first=orders.pop() if len(orders) == 1 else None,
        guess_levels=guess_levels,
        lone_na=_lone_na(_text_columns(grid)) if guess_levels else None,
    )


def sample_columns(grid: Grid) -> dict[str, pa.Array]:
    """Some cells from each of up to 60 columns of text, by name."""
    # Categories stay labels whatever they look like, so they say nothing about how numbers are written.
    texts = [(name, cells) for name, cells in _text_columns(grid).items() if name not in grid.labelled]
    samples = {
        name: sample_texts(typed_texts(grid, name, cells))
        for name, cells in texts[:: 1 + len(texts) // _COLUMNS_SAMPLED]
    }
    return {name: sample for name, sample in samples.items() if len(sample)}


def _text_columns(grid: Grid) -> dict[str, Cells]:
    return {name: cells for name, cells in zip(grid.names, grid.cells, strict=True) if is_textual(cells)}


def _find_decimal(samples: Collection[pa.Array], suggests_comma: bool) -> tuple[numbers.Decimal, bool]:
    """The file's decimal mark, and whether it is a guess for a column that reads both ways."""
    shown = [numbers.decimal_evidence(each) for each in samples if not dates.are_dotted_months(each)]
    points, commas = shown.count("."), shown.count(",")
    if points or commas:
        return "," if commas + 0.5 * suggests_comma > points else ".", bool(points and commas)
    unclear = any(text and numbers.is_number(text) for text in map(numbers.first_ambiguous, samples))
    return "," if unclear and suggests_comma else ".", unclear and (suggests_comma or _has_commas(samples))


def _has_commas(samples: Collection[pa.Array]) -> bool:
    return any("," in (numbers.first_ambiguous(each) or "") for each in samples)


def _lone_na(texts: dict[str, Cells]) -> str | None:
    """The only column with "NA" in it, if it is common there. A program that writes NA for gaps does so all over."""
    found = None
    for name, cells in texts.items():
        share = share_of(cells[: max(500, _CELLS_SAMPLED // len(texts))], "NA")
        if share and (found or share < _LONE_NA_SHARE):
            return None
        found = name if share else found
    return found
