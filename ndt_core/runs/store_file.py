"""Where SQLite's store lies on the disk, and who may read it."""

import os
import stat
import threading
from contextlib import suppress
from pathlib import Path
from urllib.parse import unquote, urlsplit

import platformdirs
import sqlalchemy as sa

from ndt_core.errors import StoreError

_OWNER_ONLY = 0o600
_RIGHTS_OF_OTHERS = stat.S_IRWXG | stat.S_IRWXO
# The database, its write-ahead log with that log's index, and the journal that it has until the log is switched on.
_ENDINGS = ("", "-wal", "-shm", "-journal")

# Closing a file drops all this process's locks on it, so no thread may connect while another is making the file.
_making_lock = threading.Lock()


def default_file() -> Path:
    """Return the SQLite file in the user's data folder. If that folder is missing, it is made for this user alone."""
    try:
        name = os.environ.get("TREE_OR_NOT_HOME") or platformdirs.user_data_dir("tree-or-not")
        home = Path(name).expanduser()
        home.mkdir(mode=0o700, parents=True, exist_ok=True)
    except (OSError, RuntimeError) as error:
        cause = error.strerror if isinstance(error, OSError) else "This user has no home folder"
        raise StoreError(
            f"The folder for runs cannot be made: {cause}. Set TREE_OR_NOT_HOME to a writable folder."
        ) from error
    return home.resolve() / "runs.sqlite"


def files_of(url: sa.URL) -> list[Path]:
    """Return the files of the database at an address, the main one first. Only SQLite has any, and not in memory."""
    if url.drivername != "sqlite":
        return []
    name = url.database or ""
    if "uri" in url.query and name.startswith("file:"):
        name = unquote(urlsplit(name).path)
    if name in ("", ":memory:") or url.query.get("mode") == "memory":
        return []
    # SQLite follows a symbolic link, and puts the other files beside its target.
    main_file = os.path.realpath(name)
    return [Path(main_file + ending) for ending in _ENDINGS]


def make_private(files: list[Path]) -> None:
    """Let only their owner read a database's files. A missing main file is made, as SQLite gives the others its rights.

    Nothing is raised. If the file cannot be made, connecting says so, and rights that cannot be changed are those of
    another user's file, or of a file system that has none.
    """
    if not files:
        return
    with _making_lock, suppress(OSError):
        files[0].touch(mode=_OWNER_ONLY, exist_ok=False)
    for file in files:
        with suppress(OSError):
            mode = file.stat().st_mode
            if stat.S_ISREG(mode) and mode & _RIGHTS_OF_OTHERS:
                file.chmod(stat.S_IMODE(mode) & ~_RIGHTS_OF_OTHERS)
