"""Finds the habits of a whole file, which settle what one column leaves open."""

import re
from collections.abc import Collection

import pyarrow as pa
import pyarrow.compute as pc

from ndt_core.reading.cell_types.context import ReadingContext
from ndt_core.reading.cell_types.distinct import Cells, is_textual
from ndt_core.reading.cell_types.sheet_numbers import sample_typed_texts
from ndt_core.reading.cell_types.strays import FEW_VALUES
from ndt_core.reading.grid import Grid
from ndt_core.reading.spellings import dates, numbers
from ndt_core.reading.spellings.numbers import Decimal
from ndt_core.reading.spellings.patterns import matches
from ndt_core.tables.read_options import ReadOptions

MOST_COLUMNS_SAMPLED = 60

_DOTTED_DATE = re.compile(
    r"""
      [0-9]{1,2} \. [0-9]{2} \. [0-9]{2}              # 3.04.24
    | [0-9]{1,2} \.[ ]? [0-9]{1,2} \.[ ]? [0-9]{4}    # 3. 4. 2024
    """,
    re.VERBOSE,
)

# The search for "NA" looks at so many cells of the whole table, but at no fewer rows than this.
_CELLS_SEARCHED = 400_000
_FEWEST_ROWS_SEARCHED = 500
_LEAST_SHARE_OF_LONE_NA = 0.15


def find_context(grid: Grid, options: ReadOptions, guess_levels: bool) -> ReadingContext:
    """Return the file's decimal mark and day order, and the column in which "NA" is a level, if any."""
    samples = sample_columns(grid).values()
    orders = [order for order in map(dates.find_day_order, samples) if order]

    commas_are_fractions = False
    if options.decimal:
        decimal = options.decimal
        decimal_is_guess = False
        point_is_unexpected = False
    else:
        # The countries that write decimal commas have semicolons between cells, and dots in dates.
        n_signs_of_comma = (grid.detected.separator == ";") + any(map(_starts_with_dotted_dates, samples))
        suggests_comma = n_signs_of_comma > 0
        decimal, decimal_is_guess = _find_decimal(samples, suggests_comma)
        point_is_unexpected = suggests_comma and decimal == "."
        commas_are_fractions = point_is_unexpected and _looks_outweigh_points(samples, n_signs_of_comma)

    return ReadingContext(
        options,
        grid.place,
        decimal=decimal,
        decimal_is_guess=decimal_is_guess,
        point_is_unexpected=point_is_unexpected,
        commas_are_fractions=commas_are_fractions,
        day_first=_unanimous([order.day_first for order in orders]),
        likely_day_first=_unanimous([order.likely_day_first for order in orders]),
        guess_levels=guess_levels,
        lone_na=_find_lone_na(_text_columns(grid)) if guess_levels else None,
    )


def sample_columns(grid: Grid) -> dict[str, pa.Array]:
    """Return some cells from each of up to 60 columns of text, by name. A column with only gaps is left out."""
    # Categories stay labels whatever they look like, so they say nothing about how numbers are written.
    columns = [(name, cells) for name, cells in _text_columns(grid).items() if name not in grid.labelled]
    step = 1 + len(columns) // MOST_COLUMNS_SAMPLED
    samples = {}
    for name, cells in columns[::step]:
        sample = sample_typed_texts(grid, name, cells)
        if len(sample):
            samples[name] = sample
    return samples


def _text_columns(grid: Grid) -> dict[str, Cells]:
    return {name: cells for name, cells in zip(grid.names, grid.cells, strict=True) if is_textual(cells)}


def _starts_with_dotted_dates(sample: pa.Array) -> bool:
    return all(_DOTTED_DATE.match(text) for text in sample[:3].to_pylist())


def find_shown_decimal(sample: pa.Array) -> Decimal | None:
    """Return the decimal mark that a column's sample shows, if any. The point in a month such as 09.2024 is none."""
    if dates.are_dotted_months(sample):
        return None
    return numbers.decimal_evidence(sample)


def _find_decimal(samples: Collection[pa.Array], suggests_comma: bool) -> tuple[Decimal, bool]:
    """Return the file's decimal mark, and whether it is a guess for a column that reads both ways."""
    # The columns that show a mark vote, and the file's looks break a tie.
    shown = [find_shown_decimal(sample) for sample in samples]
    n_points = shown.count(".")
    n_commas = shown.count(",")
    if n_points or n_commas:
        comma_wins = n_commas > n_points or (n_commas == n_points and suggests_comma)
        columns_disagree = n_points > 0 and n_commas > 0
        return ("," if comma_wins else "."), columns_disagree

    # With no vote, the mark matters only if there are numbers such as 1,234.
    ambiguous = [text for text in map(numbers.first_ambiguous, samples) if text]
    if not any(numbers.is_number(text) for text in ambiguous):
        return ".", False
    if suggests_comma:
        return ",", True
    return ".", any("," in text for text in ambiguous)


def _looks_outweigh_points(samples: Collection[pa.Array], n_signs_of_comma: int) -> bool:
    """Return whether 1,632 is a fraction in a file that looks as if it had decimal commas, but has columns of points.

    It takes two signs. One more is that those columns have few values, as codes such as 47.11 do.
    """
    with_points = [sample for sample in samples if find_shown_decimal(sample) == "."]
    if not with_points or any(matches(sample, "[0-9],[0-9]{3}").any() for sample in with_points):
        return False  # The commas in 1,234.50 are plainly those of thousands.
    may_be_codes = all(len(pc.unique(sample)) <= min(FEW_VALUES, len(sample) / 3) for sample in with_points)
    return n_signs_of_comma + may_be_codes >= 2


def _unanimous(day_orders: Collection[bool | None]) -> bool | None:
    """Return whether the day comes first, if some columns tell and none of them disagree."""
    shown = set(day_orders) - {None}
    return shown.pop() if len(shown) == 1 else None


def _find_lone_na(columns: dict[str, Cells]) -> str | None:
    """Return the only column with "NA" in it, if it is common there.

    A program that writes NA for gaps does so all over.
    """
    lone_column = None
    for name, cells in columns.items():
        n_rows = max(_FEWEST_ROWS_SEARCHED, _CELLS_SEARCHED // len(columns))
        share = _share_equal_to(cells[:n_rows], "NA")
        if not share:
            continue
        if lone_column or share < _LEAST_SHARE_OF_LONE_NA:
            return None
        lone_column = name
    return lone_column


def _share_equal_to(cells: Cells, text: str) -> float:
    """Return the share of the cells that are exactly `text`."""
    chunks = cells.chunks if isinstance(cells, pa.ChunkedArray) else [cells]
    if pa.types.is_dictionary(cells.type):  # comparing it as it is would spell out every row
        masks = [pc.equal(chunk.dictionary, text).take(chunk.indices) for chunk in chunks]
    else:
        masks = [pc.equal(chunk, text) for chunk in chunks]
    return sum(mask.true_count for mask in masks) / len(cells)
