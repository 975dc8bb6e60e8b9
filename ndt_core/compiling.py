"""Finds numba a folder for the compiled kernels. Without a writable one, it refuses even to import them."""

import os
import stat
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

import platformdirs


def _is_writable(folder: Path) -> bool:
    if not folder.is_absolute():  # "~" stays as it is when the user has no home
        return False
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError:
        return False
    return True


def _private_temporary_folder() -> Path:
    """A folder that only this user can write to, since numba runs the code that it finds there.

    It has a fixed name where that is safe, so that the next start need not compile again.
    """
    if sys.platform != "win32":
        folder = Path(tempfile.gettempdir(), f"tree-or-not-kernels-{os.getuid()}")
        with suppress(OSError):
            folder.mkdir(mode=0o700, exist_ok=True)
            found = folder.lstat()
            if stat.S_ISDIR(found.st_mode) and found.st_uid == os.getuid() and not found.st_mode & 0o077:
                return folder
    return Path(tempfile.mkdtemp(prefix="tree-or-not-kernels-"))


def choose_cache_folder() -> None:
    """Set NUMBA_CACHE_DIR, unless it or the installed package is writable already."""
    chosen = os.environ.get("NUMBA_CACHE_DIR")
    if (chosen and _is_writable(Path(chosen).absolute())) or _is_writable(Path(__file__).with_name("__pycache__")):
        return
    # With nowhere at all to write, the parts of the package that need no kernel must still import.
    with suppress(OSError):
        folder = None
        with suppress(RuntimeError):  # the user has no home
            folder = platformdirs.user_cache_path("tree-or-not") / "kernels"
        if folder is None or not _is_writable(folder):
            folder = _private_temporary_folder()
        os.environ["NUMBA_CACHE_DIR"] = str(folder)
        if "numba" in sys.modules:  # it read the environment when it was imported
            sys.modules["numba"].config.reload_config()
