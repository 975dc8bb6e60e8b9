"""Recognises a command that has been run before, so that its file need not be read again. It imports little."""

import hashlib
import os
from contextlib import closing, suppress
from datetime import date
from pathlib import Path

import sqlalchemy as sa

import ndt_core
from ndt_core.limits import limit
from ndt_core.runs.database import Database
from ndt_core.runs.schema import runs


def file_sha256(file: Path) -> str:
    """Return the file's hash. It is blank for a pipe, which cannot be read twice, and for a file to be refused."""
    with suppress(OSError, ValueError):
        if file.is_file() and file.stat().st_size <= limit("MAX_FILE_MB") * 2**20:
            with file.open("rb") as stream:
                return hashlib.file_digest(stream, "sha256").hexdigest()
    return ""


def file_key(*asked: object) -> str:
    """Return a hash of all that a command asks, and of all else that could make its file into another table.

    That is the program's own files, its limits, and the day, by which a year of two digits is read.
    """
    sources = Path(ndt_core.__file__).parent.rglob("*.py")
    program = sorted((str(source), source.stat().st_mtime_ns) for source in sources)
    limits = sorted((name, value) for name, value in os.environ.items() if name.startswith("TREE_OR_NOT_"))
    return hashlib.sha256(repr((asked, program, limits, date.today())).encode()).hexdigest()


def is_known(key: str) -> bool:
    """Return whether a command has launched a run under this key."""
    with closing(Database()) as database, database.reading() as connection:
        return connection.scalar(sa.select(runs.c.id).where(runs.c.file_key == key).limit(1)) is not None
