"""Connections to SQLite or PostgreSQL, with failures turned into plain messages."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from sqlite3 import OperationalError
from typing import Any

import platformdirs
import sqlalchemy as sa

from ndt_core.errors import StoreError
from ndt_core.runs.schema import bring_up_to_date

_LOCK_KEY = 0x7472_6565  # any number that other users of the database are unlikely to choose


def default_url() -> str:
    if url := os.environ.get("TREE_OR_NOT_DATABASE_URL"):
        return url
    home = Path(os.environ.get("TREE_OR_NOT_HOME") or platformdirs.user_data_dir("tree-or-not")).expanduser()
    try:
        home.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise StoreError(
            f"The folder for runs cannot be made: {error.strerror}. Set TREE_OR_NOT_HOME to a writable folder."
        ) from error
    return sa.URL.create("sqlite", database=str(home.resolve() / "runs.sqlite")).render_as_string()


def _set_up_sqlite(connection: Any, _: Any) -> None:
    # secure_delete overwrites what is deleted.
    connection.executescript("PRAGMA foreign_keys = ON; PRAGMA secure_delete = ON; PRAGMA synchronous = NORMAL")
    with suppress(OperationalError):  # another process is switching it on at this moment
        connection.execute("PRAGMA journal_mode = WAL")  # readers then never wait for a writer


def _engine(text: str) -> sa.Engine:
    try:
        url = sa.make_url(text)
        if url.drivername in ("postgres", "postgresql", "postgresql+psycopg"):
            url = url.set(drivername="postgresql+psycopg")
            return sa.create_engine(url, pool_pre_ping=True, connect_args={"connect_timeout": 10}, hide_parameters=True)
        if url.drivername != "sqlite":
            raise ValueError(url.drivername)
    except ImportError as error:
        raise StoreError("PostgreSQL needs a driver. Install tree-or-not with its `postgres` extra.") from error
    except (sa.exc.ArgumentError, ValueError) as error:
        raise StoreError(
            "TREE_OR_NOT_DATABASE_URL is not a usable address. Write it as postgresql://user:password@host/database."
        ) from error
    engine = sa.create_engine(url, connect_args={"timeout": 30}, hide_parameters=True)
    sa.event.listen(engine, "connect", _set_up_sqlite)
    return engine


def _plain(error: sa.exc.SQLAlchemyError) -> StoreError:
    """The driver's own words may name hosts and users, so they stay out of the message."""
    words = str(getattr(error, "orig", error)).lower()
    if any(sign in words for sign in ("disk is full", "no space left", "disk i/o error")):
        return StoreError(
            "The store's disk is full or cannot be written. Free some space and try again: what was saved is safe, "
            "and a run goes on from where it stopped."
        )
    if "not a database" in words or "malformed" in words:
        return StoreError(
            "The store's file is not a sound database. Restore it, or set TREE_OR_NOT_HOME to a new folder."
        )
    return StoreError(
        "The database of runs cannot be reached. Check that it is running and writable, then try again: what was "
        "saved is safe, and a run goes on from where it stopped."
    )


class Database:
    def __init__(self, url: str | None = None) -> None:
        self.url = url or default_url()
        self.engine = _engine(self.url)
        self._is_sqlite = self.engine.dialect.name == "sqlite"
        try:
            with self.writing() as connection:
                bring_up_to_date(connection)
        except BaseException:
            self.close()
            raise

    @contextmanager
    def reading(self) -> Iterator[sa.Connection]:
        try:
            with self.engine.connect() as connection:
                yield connection
        except (sa.exc.DBAPIError, sa.exc.TimeoutError) as error:
            raise _plain(error) from error

    @contextmanager
    def writing(self) -> Iterator[sa.Connection]:
        """One writer at a time, across processes. Writes are short, and none can then race another."""
        with self.reading() as connection:
            connection.exec_driver_sql(
                "BEGIN IMMEDIATE" if self._is_sqlite else f"SELECT pg_advisory_xact_lock({_LOCK_KEY})"
            )
            yield connection
            connection.commit()

    def forget_deleted(self) -> None:
        """SQLite's log still holds deleted pages until it is emptied."""
        if self._is_sqlite:
            with self.reading() as connection:
                connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)")

    def close(self) -> None:
        self.engine.dispose()
