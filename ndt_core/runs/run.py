"""A run as one visitor finds it in the store."""

import hashlib
import re
import secrets
import time
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import sqlalchemy as sa

from ndt_core.analysis.source import Source
from ndt_core.decision.choices import Choices
from ndt_core.runs.codec import decode
from ndt_core.runs.schema import revoked_links, runs, uploads


@dataclass(frozen=True)
class Run:
    id: str
    link: str
    job: str
    name: str
    stored_source: str
    created_at: float
    stored_choices: str
    has_rows: bool  # false if it was imported without them
    shares_rows: bool
    sign_in_only: bool
    link_ends_at: float | None
    cancelled: bool
    cancelled_after: int  # the repetitions that were done when it was last cancelled
    owned: bool  # by the visitor who asked for it
    reused: bool = field(default=False, compare=False)  # the launch or import that returned it found it finished

    @cached_property
    def source(self) -> Source:
        return decode(Source, self.stored_source)

    @cached_property
    def choices(self) -> Choices:
        """What its owner has asked of the models."""
        return decode(Choices, self.stored_choices)

    @property
    def margin(self) -> float:
        return self.choices.margin

    @property
    def shows_rows(self) -> bool:
        """Whether this visitor has the right to the rows."""
        return self.owned or self.shares_rows

    def file_name(self, ending: str) -> str:
        """A download's name, such as `Churn_in_june_3fa2c1_report.html`. The id tells runs of one name apart."""
        name = re.sub(r"\.(csv|tsv|txt|xlsx|parquet|gz)\b", "", self.name, flags=re.IGNORECASE)
        words = re.sub(r"\W+", "_", name).strip("_")[:50] or "run"
        return f"{words}_{self.id[:6]}_{ending}"


def new_id() -> str:
    return secrets.token_hex(16)


def hashed(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


def _runs_where(*conditions: Any) -> sa.Select[Any]:
    """The query for the runs that meet the conditions, the newest first."""
    has_rows = sa.exists().where(uploads.c.job == runs.c.job).label("has_rows")
    return sa.select(runs, has_rows).where(*conditions).order_by(runs.c.created_at.desc())


# Every read of a run asks this, and building a query takes longer than answering it.
_AT_LINK = _runs_where(
    runs.c.link == sa.bindparam("link"),
    runs.c.link_ends_at.is_(None)
    | (runs.c.link_ends_at > sa.bindparam("now"))
    | (runs.c.owner == sa.bindparam("owner")),
)


def run_at(connection: sa.Connection, visitor: str, link: str) -> Run | None:
    """Neither a link's end date nor its revoking holds for its owner."""
    found = connection.execute(_AT_LINK, {"link": link, "now": time.time(), "owner": hashed(visitor)})
    if at_link := _as_runs(found, visitor):
        return at_link[0]
    moved = runs.c.id.in_(sa.select(revoked_links.c.run).where(revoked_links.c.link == link))
    return next(iter(find_runs(connection, visitor, moved, runs.c.owner == hashed(visitor))), None)


def find_runs(connection: sa.Connection, visitor: str, *conditions: Any) -> list[Run]:
    """The runs that meet the conditions, the newest first."""
    return _as_runs(connection.execute(_runs_where(*conditions)), visitor)


def _as_runs(rows: sa.Result[Any], visitor: str) -> list[Run]:
    found = []
    for row in rows.mappings():
        values = {name: value for name, value in row.items() if name not in ("owner", "import_key", "file_key")}
        values["stored_source"] = values.pop("source")
        values["stored_choices"] = values.pop("choices")
        found.append(Run(**values, owned=secrets.compare_digest(row["owner"], hashed(visitor))))
    return found
