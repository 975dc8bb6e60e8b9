"""Each owner's unlaunched table and choices, kept so that the Data page survives a reload."""

import time
from dataclasses import dataclass

import sqlalchemy as sa

from ndt_core.limits import limit
from ndt_core.runs.database import Database
from ndt_core.runs.run import hashed, new_id
from ndt_core.runs.schema import draft_files, drafts

_MOST_CHOICES = 2_000_000  # characters


@dataclass(frozen=True)
class Draft:
    file_name: str
    data: bytes
    choices: str  # JSON, in a format of the Data page's


def _oldest_kept() -> float:
    return time.time() - 3600 * limit("DRAFT_HOURS")


class Drafts:
    """One draft for each owner. It lasts `DRAFT_HOURS` from its last change, or until newer ones need its room."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def save(self, owner: str, draft: Draft) -> bool:
        """Replace the owner's draft. One that is too big to keep leaves them with none, and gives False."""
        room, size = limit("MAX_DRAFTS_MB") * 1e6, len(draft.data) + len(draft.choices)
        fits = size <= room and len(draft.data) <= limit("MAX_FILE_MB") * 1e6 and len(draft.choices) <= _MOST_CHOICES
        if not (fits and limit("DRAFT_HOURS")):
            self.delete(owner)
            return False
        values = {"id": new_id(), "file_name": draft.file_name.replace("\0", ""), "choices": draft.choices}
        with self._database.writing() as connection:
            connection.execute(drafts.delete().where(drafts.c.owner == hashed(owner)))
            connection.execute(
                drafts.insert().values(owner=hashed(owner), size=len(draft.data), saved_at=time.time(), **values)
            )
            connection.execute(draft_files.insert().values(draft=values["id"], data=draft.data))
            _make_room(connection)
        return True

    def save_choices(self, owner: str, choices: str) -> bool:
        """Change the choices without writing the file again. False if there is no draft, or they are too long."""
        if len(choices) > _MOST_CHOICES:
            return False
        change = drafts.update().where(drafts.c.owner == hashed(owner), drafts.c.saved_at > _oldest_kept())
        with self._database.writing() as connection:
            found = connection.execute(change.values(choices=choices, saved_at=time.time())).rowcount
            _make_room(connection)
        return bool(found)

    def load(self, owner: str) -> Draft | None:
        query = sa.select(drafts.c.file_name, draft_files.c.data, drafts.c.choices).join_from(drafts, draft_files)
        query = query.where(drafts.c.owner == hashed(owner), drafts.c.saved_at > _oldest_kept())
        with self._database.reading() as connection:
            row = connection.execute(query).first()
        return None if row is None else Draft(*row)

    def delete(self, owner: str) -> None:
        self._remove(drafts.c.owner == hashed(owner))

    def remove_expired(self) -> None:
        self._remove(drafts.c.saved_at <= _oldest_kept())

    def _remove(self, condition: sa.ColumnElement[bool]) -> None:
        with self._database.reading() as connection:
            if connection.scalar(sa.select(drafts.c.id).where(condition).limit(1)) is None:
                return
        with self._database.writing() as connection:
            connection.execute(drafts.delete().where(condition))
        self._database.forget_deleted()


def _make_room(connection: sa.Connection) -> None:
    """Delete the oldest drafts until all fit in `MAX_DRAFTS_MB`."""
    room = limit("MAX_DRAFTS_MB") * 1e6
    sizes = sa.select(drafts.c.id, drafts.c.size + sa.func.length(drafts.c.choices)).order_by(drafts.c.saved_at.desc())
    for draft, size in connection.execute(sizes).all():
        if (room := room - size) < 0:
            connection.execute(drafts.delete().where(drafts.c.id == draft))


def move_draft(connection: sa.Connection, old_owner: str, new_owner: str) -> None:
    """Leave the new owner with whichever of their two drafts is newer."""
    either = drafts.c.owner.in_([hashed(old_owner), hashed(new_owner)])
    newest = connection.scalar(sa.select(drafts.c.id).where(either).order_by(drafts.c.saved_at.desc()).limit(1))
    connection.execute(drafts.delete().where(either, drafts.c.id != newest))
    connection.execute(drafts.update().where(either).values(owner=hashed(new_owner)))
