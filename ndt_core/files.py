"""Writes a file whole or not at all, and never over one that is still needed."""

import errno
import os
import secrets
import shutil
import stat
import sys
import tempfile
from collections.abc import Hashable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from ndt_core.errors import InputError


@contextmanager
def _explaining(path: str | os.PathLike[str]) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(
            f'Cannot write "{path}": {error.strerror}. Choose another place, or free some space if the disk is full.'
        ) from error


def write_whole(path: str | os.PathLike[str], data: bytes) -> None:
    """Write `data` to `path`, making its folder if need be.

    If that fails, as on a full disk, it raises `InputError`, and a file that was there stays as it was.
    """
    target = Path(path)
    with _explaining(path):
        if target.exists() and not target.is_file():  # a pipe or a device cannot be replaced, only written to
            target.write_bytes(data)
        else:
            _replace(Path(os.path.realpath(target)), data)


def _replace(target: Path, data: bytes) -> None:
    """Write a draft beside the target, and give it the target's name once it is all on the disk."""
    target.parent.mkdir(parents=True, exist_ok=True)
    draft = target.with_name(f".tree-or-not-{secrets.token_hex(8)}.part")
    try:
        with draft.open("xb") as stream:
            with suppress(OSError):  # there may be no old file, or no permissions on this kind of disk
                shutil.copymode(target, draft)
            stream.write(data)
            stream.flush()
            os.fsync(stream.fileno())
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


def _place(path: Path) -> Hashable:
    """What all names of one file share: through links, and whether or not the file is there yet."""
    try:
        found = path.stat()
    except FileNotFoundError:
        return os.path.normcase(os.path.realpath(path))
    return found.st_dev, found.st_ino


def _printed_to() -> set[Hashable]:
    """The file that standard output has been sent to, if any."""
    with suppress(AttributeError, OSError, ValueError):  # it may be closed, or have no descriptor
        if stat.S_ISREG((found := os.fstat(sys.stdout.fileno())).st_mode):
            return {(found.st_dev, found.st_ino)}
    return set()


def check_outputs(outputs: Iterable[Path], inputs: Iterable[Path], prints: bool = True) -> None:
    """Raises `InputError` for an output that cannot be written, or would land on an input or on another output.

    If the command `prints` its answer, standard output is one of the outputs.
    """
    read = {_place(path) for path in map(Path, filter(os.path.isfile, map(os.path.expanduser, inputs)))}
    written, folders = _printed_to() if prints else set(), set[Hashable]()
    if written & read:
        raise InputError("The output is being sent to one of the files to read. Send it to another file.")
    for path in outputs:
        with _explaining(path):
            if path.is_dir():
                raise IsADirectoryError(errno.EISDIR, os.strerror(errno.EISDIR))
            if path.exists() and not path.is_file():  # a pipe or a device holds nothing that could be lost
                continue
            place, above = _place(path), Path(os.path.realpath(path)).parents
            tempfile.TemporaryFile(dir=next(folder for folder in above if folder.exists())).close()
        if place in read:
            raise InputError(f'"{path}" is one of the files to read. Choose another name, so that it is not lost.')
        folders.update(map(_place, above))
        if place in written or place in folders or not written.isdisjoint(folders):
            raise InputError(f'"{path}" would land on another of the outputs. Give each a name of its own.')
        written.add(place)
