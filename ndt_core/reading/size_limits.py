"""Refuses a file or a table that is over the limits on bytes, rows or columns."""

from ndt_core.errors import InputError
from ndt_core.limits import limit

MEGABYTE = 2**20
# Until a table's bounds are known, the titles and notes around it cannot be told from it. So many are allowed for.
SPARE_LINES = 100

_BYTES_PER_CSV_CELL = 2  # at the least: one character and a separator
_BYTES_PER_SHEET_CELL = 8


def max_bytes() -> int:
    """Return the limit on a file's size, which holds for it both packed and unpacked."""
    return limit("MAX_FILE_MB") * MEGABYTE


def _too_large(how: str) -> InputError:
    return InputError(
        f"The file {how} than the limit of {limit('MAX_FILE_MB'):,} MB. "
        "Use fewer rows or columns, or raise TREE_OR_NOT_MAX_FILE_MB."
    )


def check_file_size(n_bytes: int) -> None:
    """Refuse a file that is over the limit as it stands."""
    if n_bytes > max_bytes():
        raise _too_large("is larger")


def check_unpacked_size(n_bytes: int) -> None:
    """Refuse a file that is over the limit once it is unpacked."""
    if n_bytes > max_bytes():
        raise _too_large("unpacks to more")


def check_cell_count(n_cells: int) -> None:
    """Refuse a small file that stands for more cells than the largest CSV could hold."""
    check_unpacked_size(_BYTES_PER_CSV_CELL * n_cells)


def check_sheet_area(n_cells: int) -> None:
    """Refuse a sheet that spans too many cells. It is held as a full rectangle, so the empty ones count too."""
    check_unpacked_size(_BYTES_PER_SHEET_CELL * n_cells)


def _check_count(number: int, noun: str, limit_name: str) -> None:
    most = limit(limit_name)
    if number > most:
        raise InputError(
            f"The table has more than the limit of {most:,} {noun}. "
            f"Use fewer {noun}, or raise TREE_OR_NOT_{limit_name}."
        )


def check_row_count(n_rows: int) -> None:
    """Refuse a table that has too many rows."""
    _check_count(n_rows, "rows", "MAX_ROWS")


def check_column_count(n_columns: int) -> None:
    """Refuse a table that has too many columns."""
    _check_count(n_columns, "columns", "MAX_COLUMNS")


def check_shape(n_rows: int, n_columns: int) -> None:
    """Refuse a table that has too many columns or too many rows."""
    check_column_count(n_columns)
    check_row_count(n_rows)
