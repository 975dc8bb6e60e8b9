"""Connections to SQLite or PostgreSQL, with failures turned into plain messages."""

import os
import sqlite3
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import sqlalchemy as sa

from ndt_core.errors import StoreError
from ndt_core.runs import store_file
from ndt_core.runs.schema import bring_up_to_date

LOCK_WAIT_SECONDS = 30.0  # for another writer to finish
_LOCK_KEY = 0x7472_6565  # any number that other users of the database are unlikely to choose
_FROZEN_SECONDS = 120  # of silence from a writer that holds the lock
_CONNECT_SECONDS = 10
_ERASE_RETRY_SECONDS = 1.0

_POSTGRES_DRIVER = "postgresql+psycopg"
# SQL_ASCII stores the bytes that it is given, and those are UTF-8.
_USABLE_ENCODINGS = ("UTF8", "SQL_ASCII")

# PostgreSQL's error codes. SQLite's failures are told by their words.
_INSUFFICIENT_PRIVILEGE = "42501"
_INVALID_SCHEMA_NAME = "3F000"  # There is no schema that the user may see.
_LOCK_NOT_AVAILABLE = "55P03"
_DISK_FULL = "53100"
_DISK_FULL_WORDS = ("disk is full", "no space left", "disk i/o error")


def default_url() -> str:
    """Return the store's address: from the environment, or else a SQLite file in the user's data folder."""
    url = os.environ.get("TREE_OR_NOT_DATABASE_URL")
    if url:
        return url
    return sa.URL.create("sqlite", database=str(store_file.default_file())).render_as_string()


def store_files() -> list[Path]:
    """Return the files that hold the runs. There are none unless the store is SQLite's."""
    return store_file.files_of(_create_engine(default_url()).url)


def _create_engine(address: str) -> sa.Engine:
    try:
        url = sa.make_url(address)
        if url.drivername in ("postgres", "postgresql", _POSTGRES_DRIVER):
            return _create_postgres_engine(url)
        if url.drivername != "sqlite":
            raise ValueError(url.drivername)
    except ImportError as error:
        raise StoreError("PostgreSQL needs a driver. Install tree-or-not with its `postgres` extra.") from error
    except (sa.exc.ArgumentError, ValueError) as error:
        raise StoreError(
            "TREE_OR_NOT_DATABASE_URL is not a usable address. Write it as postgresql://user:password@host/database."
        ) from error
    return _create_sqlite_engine(url)


def _create_postgres_engine(url: sa.URL) -> sa.Engine:
    return sa.create_engine(
        url.set(drivername=_POSTGRES_DRIVER),
        pool_pre_ping=True,
        connect_args={"connect_timeout": _CONNECT_SECONDS, "client_encoding": "utf8"},
        hide_parameters=True,
    )


def _create_sqlite_engine(url: sa.URL) -> sa.Engine:
    engine = sa.create_engine(url, connect_args={"timeout": LOCK_WAIT_SECONDS}, hide_parameters=True)
    sa.event.listen(engine, "connect", _set_up_sqlite)
    return engine


def _set_up_sqlite(connection: sqlite3.Connection, _pool_record: Any) -> None:
    # secure_delete overwrites what is deleted.
    connection.executescript("PRAGMA foreign_keys = ON; PRAGMA secure_delete = ON; PRAGMA synchronous = NORMAL")
    # With a write-ahead log, readers never wait for a writer. Switching it on fails if another process is doing so at
    # this moment.
    with suppress(sqlite3.OperationalError):
        connection.execute("PRAGMA journal_mode = WAL")


def _explain(error: sa.exc.SQLAlchemyError) -> str:
    """Return a failure's cause and remedy. The driver's own words may name hosts and users, so they stay out."""
    driver_error = getattr(error, "orig", error)
    words = str(driver_error).lower()
    code = getattr(driver_error, "sqlstate", None)
    if code in (_INSUFFICIENT_PRIVILEGE, _INVALID_SCHEMA_NAME):
        return (
            "The database's user has no right to create or change the tables for runs. Make it the database's owner, "
            "or grant it USAGE and CREATE on the schema and all rights on the tables whose names start with ton_."
        )
    if code == _LOCK_NOT_AVAILABLE or "database is locked" in words:
        return (
            "The database of runs is locked by another program, which has not let go in time. Try again, or end "
            "that program: what was saved is safe, and a run goes on from where it stopped."
        )
    if code == _DISK_FULL or any(sign in words for sign in _DISK_FULL_WORDS):
        return (
            "The store's disk is full or cannot be written. Free some space and try again: what was saved is safe, "
            "and a run goes on from where it stopped."
        )
    if "not a database" in words or "malformed" in words:
        return "The store's file is not a sound database. Restore it, or set TREE_OR_NOT_HOME to a new folder."
    return (
        "The database of runs cannot be reached. Check that it is running and writable, then try again: what was "
        "saved is safe, and a run goes on from where it stopped."
    )


def _check_encoding(connection: sa.Connection) -> None:
    encoding = connection.exec_driver_sql("SHOW server_encoding").scalar()
    if encoding not in _USABLE_ENCODINGS:
        raise StoreError(
            f"The database's encoding is {encoding}, which cannot hold every name and label. Use a database made "
            "with CREATE DATABASE ... ENCODING 'UTF8' TEMPLATE template0."
        )


def _lock_wait_milliseconds() -> int:
    return round(LOCK_WAIT_SECONDS * 1000)


def _lock_postgres(connection: sa.Connection) -> None:
    """Take the writers' lock until the transaction ends.

    Nobody waits for the lock for ever, and the server cuts off a holder that has frozen or lost its network.
    """
    connection.exec_driver_sql(
        f"SELECT set_config('lock_timeout', '{_lock_wait_milliseconds()}', true), "
        f"set_config('idle_in_transaction_session_timeout', '{_FROZEN_SECONDS}s', true)"
    )
    connection.exec_driver_sql(f"SELECT pg_advisory_xact_lock({_LOCK_KEY})")


class Database:
    """The store's database, with its tables made or migrated. Its failures are raised as `StoreError`."""

    def __init__(self, url: str | None = None) -> None:
        self.url = url or default_url()
        self.engine = _create_engine(self.url)
        self._is_sqlite = self.engine.dialect.name == "sqlite"
        store_file.make_private(store_file.files_of(self.engine.url))
        self._closed = threading.Event()
        self._eraser_lock = threading.Lock()
        self._eraser: threading.Thread | None = None  # keeps trying to empty SQLite's log while that is in use
        try:
            with self.writing() as connection:
                if not self._is_sqlite:
                    _check_encoding(connection)
                bring_up_to_date(connection)
        except BaseException:
            self.close()
            raise

    @contextmanager
    def reading(self) -> Iterator[sa.Connection]:
        """Give a connection that takes no lock."""
        try:
            with self.engine.connect() as connection:
                yield connection
        except (sa.exc.DBAPIError, sa.exc.TimeoutError) as error:
            raise StoreError(_explain(error)) from error

    @contextmanager
    def writing(self) -> Iterator[sa.Connection]:
        """Give a transaction with no other writer, in any process. An error in the block rolls it back.

        Writes are short, so they can all take turns, and none can then race another.
        """
        with self.reading() as connection:
            if self._is_sqlite:
                connection.exec_driver_sql("BEGIN IMMEDIATE")
            else:
                _lock_postgres(connection)
            yield connection
            connection.commit()

    def forget_deleted(self) -> None:
        """Empty SQLite's log, which still holds the deleted pages. If the log is in use, that is done soon after."""
        if not self._is_sqlite:
            return
        if self._try_to_empty_log():
            return
        with self._eraser_lock:
            if self._eraser is None:
                self._eraser = threading.Thread(target=self._empty_log_when_free, daemon=True)
                self._eraser.start()

    def shrink(self) -> None:
        """Write SQLite's file anew without what was deleted, and wait until its log is empty too.

        That also clears whatever an earlier release or another program left in the file's free pages.
        """
        if not self._is_sqlite:
            return
        try:
            with self.reading() as connection:
                connection.exec_driver_sql("VACUUM")
        except StoreError as error:
            raise StoreError(
                f"The runs are deleted, but the store's file could not be made smaller. {error}"
            ) from error

        deadline = time.monotonic() + LOCK_WAIT_SECONDS
        while not self._try_to_empty_log():
            if time.monotonic() > deadline:
                raise StoreError(
                    "The runs are deleted, but another program is reading the store, so their bytes are still in its "
                    "files. They go when that program ends."
                )
            time.sleep(_ERASE_RETRY_SECONDS)

    def _try_to_empty_log(self) -> bool:
        """Try once to empty SQLite's log, and return whether that worked."""
        with self.reading() as connection:
            # A checkpoint that waited for a reader would keep all writers out.
            connection.exec_driver_sql("PRAGMA busy_timeout = 0")
            try:
                checkpoint = connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").one()
                return not checkpoint.busy
            finally:
                connection.exec_driver_sql(f"PRAGMA busy_timeout = {_lock_wait_milliseconds()}")

    def _empty_log_when_free(self) -> None:
        while not self._closed.wait(_ERASE_RETRY_SECONDS):
            with self._eraser_lock, suppress(StoreError):
                if self._try_to_empty_log():
                    self._eraser = None
                    return

    def close(self) -> None:
        self._closed.set()
        eraser = self._eraser  # It is read once, as the thread clears the attribute when it succeeds.
        if eraser is not None:
            eraser.join()
        self.engine.dispose()
