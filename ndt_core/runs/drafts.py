"""Each owner's unlaunched table and choices, kept so that the Data page survives a reload."""

import time
from dataclasses import dataclass, field

import sqlalchemy as sa

from ndt_core.limits import limit
from ndt_core.runs.database import Database
from ndt_core.runs.run import hashed, new_id
from ndt_core.runs.schema import draft_files, drafts

_MAX_CHOICES_LENGTH = 2_000_000  # characters
_BYTES_PER_MB = 1e6
_SECONDS_PER_HOUR = 3600


@dataclass(frozen=True)
class UnlaunchedUpload:
    """An uploaded file, and what has been chosen for it on the Data page."""

    file_name: str
    data: bytes
    choices: str  # JSON, in a format of the Data page's
    test_file: str | None = None  # JSON that describes any test file
    test_data: bytes | None = None
    saved_at: float = field(default=0.0, compare=False)  # Unix time. The store sets it

    @property
    def size(self) -> int:
        """The bytes of its files together."""
        return len(self.data) + len(self.test_data or b"")


class Drafts:
    """One draft for each owner. It lasts `DRAFT_HOURS` from its last change, or until newer ones need its room."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def save(self, owner: str, draft: UnlaunchedUpload) -> bool:
        """Replace the owner's draft, and return whether it is kept. One that is too big leaves the owner with none."""
        if not _can_be_kept(draft):
            self.delete(owner)
            return False

        draft_id = new_id()
        with self._database.writing() as connection:
            connection.execute(drafts.delete().where(_belongs_to(owner)))
            connection.execute(
                drafts.insert().values(
                    id=draft_id,
                    owner=hashed(owner),
                    file_name=draft.file_name.replace("\0", ""),  # PostgreSQL's text cannot hold a NUL.
                    size=draft.size,
                    choices=draft.choices,
                    saved_at=time.time(),
                )
            )
            files = {"data": draft.data, "test_file": draft.test_file, "test_data": draft.test_data}
            connection.execute(draft_files.insert().values(draft=draft_id, **files))
            _make_room(connection)
        return True

    def save_choices(self, owner: str, choices: str) -> bool:
        """Change the choices of the owner's draft without writing its file again.

        Returns False if there is no draft, or the choices are too long.
        """
        if len(choices) > _MAX_CHOICES_LENGTH:
            return False
        update = drafts.update().where(_belongs_to(owner), ~_has_expired())
        with self._database.writing() as connection:
            n_changed = connection.execute(update.values(choices=choices, saved_at=time.time())).rowcount
            _make_room(connection)
        return n_changed > 0

    def load(self, owner: str) -> UnlaunchedUpload | None:
        query = (
            sa.select(drafts.c.file_name, drafts.c.choices, drafts.c.saved_at, draft_files)
            .join_from(drafts, draft_files)
            .where(_belongs_to(owner), ~_has_expired())
        )
        with self._database.reading() as connection:
            row = connection.execute(query).first()
        if row is None:
            return None
        return UnlaunchedUpload(row.file_name, row.data, row.choices, row.test_file, row.test_data, row.saved_at)

    def delete(self, owner: str) -> None:
        self._remove_where(_belongs_to(owner))

    def remove_expired(self) -> None:
        self._remove_where(_has_expired())

    def _remove_where(self, condition: sa.ColumnElement[bool]) -> None:
        # If there is nothing to remove, the writers' lock is not taken.
        with self._database.reading() as connection:
            any_id = connection.scalar(sa.select(drafts.c.id).where(condition).limit(1))
        if any_id is None:
            return
        with self._database.writing() as connection:
            connection.execute(drafts.delete().where(condition))
        self._database.forget_deleted()


def move_draft(connection: sa.Connection, old_owner: str, new_owner: str) -> None:
    """Leave the new owner with the newer of the two owners' drafts, and the old owner with none."""
    of_either = drafts.c.owner.in_([hashed(old_owner), hashed(new_owner)])
    newest_first = sa.select(drafts.c.id).where(of_either).order_by(drafts.c.saved_at.desc())
    newest_id = connection.scalar(newest_first.limit(1))
    connection.execute(drafts.delete().where(of_either, drafts.c.id != newest_id))
    connection.execute(drafts.update().where(of_either).values(owner=hashed(new_owner)))


def _belongs_to(owner: str) -> sa.ColumnElement[bool]:
    return drafts.c.owner == hashed(owner)


def _has_expired() -> sa.ColumnElement[bool]:
    return drafts.c.saved_at <= time.time() - _SECONDS_PER_HOUR * limit("DRAFT_HOURS")


def _can_be_kept(draft: UnlaunchedUpload) -> bool:
    """Return whether the server keeps drafts at all, and this one is within its limits."""
    return (
        draft.size + len(draft.choices) <= limit("MAX_DRAFTS_MB") * _BYTES_PER_MB
        and len(draft.data) <= limit("MAX_FILE_MB") * _BYTES_PER_MB
        and len(draft.choices) <= _MAX_CHOICES_LENGTH
        and limit("DRAFT_HOURS") != 0
    )


def _make_room(connection: sa.Connection) -> None:
    """Delete the oldest drafts until all fit in `MAX_DRAFTS_MB`."""
    total_size = drafts.c.size + sa.func.length(drafts.c.choices)
    newest_first = sa.select(drafts.c.id, total_size).order_by(drafts.c.saved_at.desc())
    room_left = limit("MAX_DRAFTS_MB") * _BYTES_PER_MB
    for draft_id, size in connection.execute(newest_first).all():
        room_left -= size
        if room_left < 0:
            connection.execute(drafts.delete().where(drafts.c.id == draft_id))
