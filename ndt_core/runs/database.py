"""Connections to SQLite or PostgreSQL, with failures turned into plain messages."""

import os
import threading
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
LOCK_WAIT_SECONDS = 30.0  # for another writer to finish
_FROZEN_SECONDS = 120  # of silence from a writer that holds the lock
_ERASE_RETRY_SECONDS = 1.0
# SQL_ASCII stores the bytes that it is given, and those are UTF-8.
_USABLE_ENCODINGS = ("UTF8", "SQL_ASCII")


def default_url() -> str:
    """The store's address: from the environment, or else a SQLite file in the user's data folder."""
    if url := os.environ.get("TREE_OR_NOT_DATABASE_URL"):
        return url
    try:
        home = Path(os.environ.get("TREE_OR_NOT_HOME") or platformdirs.user_data_dir("tree-or-not")).expanduser()
        home.mkdir(mode=0o700, parents=True, exist_ok=True)
    except (OSError, RuntimeError) as error:
        cause = error.strerror if isinstance(error, OSError) else "This user has no home folder"
        raise StoreError(
            f"The folder for runs cannot be made: {cause}. Set TREE_OR_NOT_HOME to a writable folder."
        ) from error
    return sa.URL.create("sqlite", database=str(home.resolve() / "runs.sqlite")).render_as_string()


def store_files() -> list[Path]:
    """The files that hold the runs, if the store is SQLite's."""
    url = _engine(default_url()).url
    return [Path(f"{url.database}{ending}") for ending in ("", "-wal", "-shm") if url.drivername == "sqlite"]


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
            options = {"connect_timeout": 10, "client_encoding": "utf8"}
            return sa.create_engine(url, pool_pre_ping=True, connect_args=options, hide_parameters=True)
        if url.drivername != "sqlite":
            raise ValueError(url.drivername)
    except ImportError as error:
        raise StoreError("PostgreSQL needs a driver. Install tree-or-not with its `postgres` extra.") from error
    except (sa.exc.ArgumentError, ValueError) as error:
        raise StoreError(
            "TREE_OR_NOT_DATABASE_URL is not a usable address. Write it as postgresql://user:password@host/database."
        ) from error
    engine = sa.create_engine(url, connect_args={"timeout": LOCK_WAIT_SECONDS}, hide_parameters=True)
    sa.event.listen(engine, "connect", _set_up_sqlite)
    return engine


def _explained(error: sa.exc.SQLAlchemyError) -> StoreError:
    """The failure as a cause and a remedy. The driver's own words may name hosts and users, so they stay out."""
    cause = getattr(error, "orig", error)
    words, code = str(cause).lower(), getattr(cause, "sqlstate", None)  # the codes are PostgreSQL's
    if code in ("42501", "3F000"):  # a right is missing; there is no schema that the user may see
        return StoreError(
            "The database's user has no right to create or change the tables for runs. Make it the database's owner, "
            "or grant it USAGE and CREATE on the schema and all rights on the tables whose names start with ton_."
        )
    if code == "55P03" or "database is locked" in words:
        return StoreError(
            "The database of runs is locked by another program, which has not let go in time. Try again, or end "
            "that program: what was saved is safe, and a run goes on from where it stopped."
        )
    if code == "53100" or any(sign in words for sign in ("disk is full", "no space left", "disk i/o error")):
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


def _check_encoding(connection: sa.Connection) -> None:
    encoding = connection.exec_driver_sql("SHOW server_encoding").scalar()
    if encoding not in _USABLE_ENCODINGS:
        raise StoreError(
            f"The database's encoding is {encoding}, which cannot hold every name and label. Use a database made "
            "with CREATE DATABASE ... ENCODING 'UTF8' TEMPLATE template0."
        )


def _lock_postgres(connection: sa.Connection) -> None:
    """Take the writers' lock until the transaction ends.

    Nobody waits for it for ever, and the server cuts off a holder that has frozen or lost its network.
    """
    wait = round(LOCK_WAIT_SECONDS * 1000)
    connection.exec_driver_sql(
        f"SELECT set_config('lock_timeout', '{wait}', true), "
        f"set_config('idle_in_transaction_session_timeout', '{_FROZEN_SECONDS}s', true)"
    )
    connection.exec_driver_sql(f"SELECT pg_advisory_xact_lock({_LOCK_KEY})")


class Database:
    """The store's database, with its tables made or migrated. Its failures are raised as `StoreError`."""

    def __init__(self, url: str | None = None) -> None:
        self.url = url or default_url()
        self.engine = _engine(self.url)
        self._is_sqlite = self.engine.dialect.name == "sqlite"
        self._closed = threading.Event()
        self._eraser_lock = threading.Lock()
        self._eraser: threading.Thread | None = None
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
        try:
            with self.engine.connect() as connection:
                yield connection
        except (sa.exc.DBAPIError, sa.exc.TimeoutError) as error:
            raise _explained(error) from error

    @contextmanager
    def writing(self) -> Iterator[sa.Connection]:
        """A transaction with no other writer, in any process. Writes are short, and none can then race another."""
        with self.reading() as connection:
            if self._is_sqlite:
                connection.exec_driver_sql("BEGIN IMMEDIATE")
            else:
                _lock_postgres(connection)
            yield connection
            connection.commit()

    def forget_deleted(self) -> None:
        """Empty SQLite's log, which still holds the deleted pages. If it is in use, that is done soon after."""
        if not self._is_sqlite or self._empty_log():
            return
        with self._eraser_lock:
            if self._eraser is None:
                self._eraser = threading.Thread(target=self._empty_log_later, daemon=True)
                self._eraser.start()

    def _empty_log(self) -> bool:
        """Try once, and say whether it worked. A checkpoint that waited for a reader would keep all writers out."""
        with self.reading() as connection:
            connection.exec_driver_sql("PRAGMA busy_timeout = 0")
            try:
                return not connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").one().busy
            finally:
                connection.exec_driver_sql(f"PRAGMA busy_timeout = {round(LOCK_WAIT_SECONDS * 1000)}")

    def _empty_log_later(self) -> None:
        while not self._closed.wait(_ERASE_RETRY_SECONDS):
            with self._eraser_lock, suppress(StoreError):
                if self._empty_log():
                    self._eraser = None
                    return

    def close(self) -> None:
        self._closed.set()
        if eraser := self._eraser:
            eraser.join()
        self.engine.dispose()
