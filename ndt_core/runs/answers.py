"""What `run` has printed today, so that the same command is answered without loading the models' libraries."""

import hashlib
import os
import time
from contextlib import closing
from datetime import date
from pathlib import Path

import sqlalchemy as sa

import ndt_core
from ndt_core.runs.database import Database
from ndt_core.runs.schema import answers, jobs

_DAY = 86_400


def answer_key(*asked: object) -> str:
    """For all that was asked, and all else that could change the answer.

    That is the program's own files, its limits, and the day, by which a year of two digits is read.
    """
    files = sorted((str(file), file.stat().st_mtime_ns) for file in Path(ndt_core.__file__).parent.rglob("*.py"))
    limits = sorted((name, value) for name, value in os.environ.items() if name.startswith("TREE_OR_NOT_"))
    return hashlib.sha256(repr((asked, files, limits, date.today())).encode()).hexdigest()


def kept_answer(key: str) -> str | None:
    with closing(Database()) as database, database.reading() as connection:
        return connection.scalar(sa.select(answers.c.text).where(answers.c.key == key))


def keep_answer(key: str, job: str, text: str) -> None:
    """It is deleted with its job."""
    row = sa.select(sa.literal(key), jobs.c.id, sa.literal(text), sa.literal(time.time())).where(jobs.c.id == job)
    with closing(Database()) as database, database.writing() as connection:
        connection.execute(answers.delete().where((answers.c.key == key) | (answers.c.kept_at < time.time() - _DAY)))
        connection.execute(answers.insert().from_select(["key", "job", "text", "kept_at"], row))
