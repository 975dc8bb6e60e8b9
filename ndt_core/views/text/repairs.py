"""What was done to a table before it was studied, for the terminal, the pages and the reports."""

from collections.abc import Sequence

from ndt_core.preparation.left_out import LeftOut
from ndt_core.preparation.repair import Repair
from ndt_core.views.plain_text import bulleted
from ndt_core.wording import count, listing

_MOST_COLUMNS_NAMED = 60  # for one reason


def repairs_title(repairs: Sequence[Repair]) -> str:
    """Return the heading over the repairs."""
    return f"{count(len(repairs), 'repair')} to the table"


def repairs_with_hints(repairs: Sequence[Repair]) -> list[str]:
    """Return each repair's sentence, with the flags that undo it."""
    return [f"{repair.text} {repair.undoing_hint}" for repair in repairs]


def columns_by_reason(left_out: Sequence[LeftOut]) -> dict[str, list[str]]:
    """Return the columns that are left out, under each reason."""
    columns: dict[str, list[str]] = {}
    for entry in left_out:
        columns.setdefault(entry.why, []).append(entry.column)
    return columns


def left_out_sentences(left_out: Sequence[LeftOut]) -> list[str]:
    """Return a line for each reason for which columns are left out, which begins with those columns."""
    return [f"{listing(columns, _MOST_COLUMNS_NAMED)}: {why}" for why, columns in columns_by_reason(left_out).items()]


def repair_blocks(repairs: Sequence[Repair]) -> list[str]:
    """Return the repairs as a block for a terminal, if there are any."""
    if not repairs:
        return []
    return [f"{repairs_title(repairs)}\n{bulleted(repairs_with_hints(repairs))}"]


def left_out_blocks(left_out: Sequence[LeftOut]) -> list[str]:
    """Return the columns that are left out as a block for a terminal, if there are any."""
    if not left_out:
        return []
    return [f"Left out\n{bulleted(left_out_sentences(left_out))}"]
