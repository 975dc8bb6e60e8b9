"""A run as one visitor finds it in the store.

What decodes a run is slow to import, and the commands that only list or delete runs must not wait for it.
"""

import hashlib
import re
import secrets
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ndt_core.analysis.source import Source
    from ndt_core.decision.choices import Choices

COMMAND_LINE = "command line"  # the owner of the command's runs. No browser's secret has a space

_TABLE_ENDINGS = re.compile(r"\.(csv|tsv|txt|xlsx|parquet|gz)\b", re.IGNORECASE)
# How much of a run's name, and of its id, goes into the name of a download.
_NAME_CHARACTERS = 50
_ID_CHARACTERS = 6


@dataclass(frozen=True)
class Run:
    """One analyst's handle on a job, as it was at the moment when it was read."""

    id: str
    link: str  # the secret in its address. Revoking the link changes this, and keeps the id
    job: str  # the id of the job that holds its table and its study
    name: str
    stored_source: str  # JSON, which is decoded only if `source` is asked for
    created_at: float
    stored_choices: str  # likewise for `choices`
    has_rows: bool  # false if it was imported without them
    shares_rows: bool
    sign_in_only: bool
    link_ends_at: float | None
    cancelled: bool
    cancelled_after: int  # the repetitions that were done when it was last cancelled
    owned: bool  # by the visitor who asked for it
    reused: bool = field(default=False, compare=False)  # the launch or import that returned it found it finished

    @cached_property
    def source(self) -> "Source":
        from ndt_core.analysis.source import Source
        from ndt_core.runs.codec import decode

        return decode(Source, self.stored_source)

    @cached_property
    def choices(self) -> "Choices":
        """What the run's owner has asked of the models."""
        from ndt_core.decision.choices import Choices
        from ndt_core.runs.codec import decode

        return decode(Choices, self.stored_choices)

    @property
    def margin(self) -> float:
        return self.choices.margin

    @property
    def shows_rows(self) -> bool:
        """Whether the visitor who asked for the run has the right to its rows."""
        return self.owned or self.shares_rows

    def file_name(self, ending: str) -> str:
        """Return a download's name, such as `Churn_in_june_3fa2c1_report.html`. The id tells runs of one name apart."""
        name = _TABLE_ENDINGS.sub("", self.name)
        words = re.sub(r"\W+", "_", name).strip("_")
        stem = words[:_NAME_CHARACTERS] or "run"
        return f"{stem}_{self.id[:_ID_CHARACTERS]}_{ending}"


def new_id() -> str:
    """Return 32 hexadecimal digits that cannot be guessed."""
    return secrets.token_hex(16)


def hashed(text: str) -> str:
    """Return the text's SHA-256. The store holds an owner's secret only in this form."""
    return hashlib.sha256(text.encode()).hexdigest()
