"""What a rules file of version 1 leaves in no doubt, where one of today's would be refused as ambiguous.

Version 2 only added to the grammar, so an old file is read as it stands. Its text cannot be brought up to date here,
since only the levels in the analyst's table tell which of its lines today's format would have to quote.
"""

import re
from typing import NamedTuple

_SAYS_VERSION_1 = re.compile(r"^\s*version:? +1\s*$", re.IGNORECASE | re.MULTILINE)


class Settled(NamedTuple):
    """The readings that a file's format settles. Today's settles none."""

    level_ends: tuple[str, ...] = ()  # A level without quotes ends at these, even if a longer level goes on alike.
    gap_words: tuple[str, ...] = ()  # These mean an empty cell, even if the column has a level of that name.
    takes_idle_lines: bool = False  # A line may hold for all rows, or for none.


def settled_readings(text: str) -> Settled:
    if _SAYS_VERSION_1.search(text):
        # Release 0.3 exported bare levels before ", " and ": ", and knew no other words for a gap.
        return Settled(level_ends=(", ", ": "), gap_words=("missing",), takes_idle_lines=True)
    return Settled()
