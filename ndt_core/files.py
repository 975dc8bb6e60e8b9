"""Writes a file whole or not at all, and never over one that is still needed."""

import errno
import os
import re
import secrets
import shutil
import stat
import sys
import tempfile
from collections.abc import Hashable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

from ndt_core.errors import InputError

Content = bytes | Iterable[bytes]  # whole, or in pieces


@contextmanager
def _explaining(path: str | os.PathLike[str]) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(
            f'Cannot write "{path}": {error.strerror}. Choose another place, or free some space if the disk is full.'
        ) from error


def write_whole(path: str | os.PathLike[str], data: Content) -> None:
    """Write `data` to `path`, making its folder if need be.

    If that fails, as on a full disk, it raises `InputError`, and a file that was there stays as it was.
    """
    write_together([(Path(path), data)])


def write_together(files: Iterable[tuple[Path, Content]]) -> None:
    """Write each file as a draft beside its place. Only when all are on the disk do they get their names."""
    drafts, swept = dict[Path, tuple[Path, Path]](), set[Path]()
    try:
        for path, data in files:
            pieces = [data] if isinstance(data, bytes) else data
            with _explaining(path):
                if path.exists() and not path.is_file():  # a pipe or a device cannot be replaced, only written to
                    with path.open("wb") as stream:
                        stream.writelines(pieces)
                    continue
                (target := Path(os.path.realpath(path))).parent.mkdir(parents=True, exist_ok=True)
                if target.parent not in swept:
                    swept.add(target.parent)
                    _sweep(target.parent)
                draft = target.with_name(f".tree-or-not-{os.getpid()}-{secrets.token_hex(8)}.part")
                drafts[draft] = (path, target)
                _write_draft(draft, target, pieces)
        for draft, (path, target) in drafts.items():
            with _explaining(path):
                draft.replace(target)
    finally:
        for draft in drafts:
            with suppress(OSError):
                draft.unlink()


def _write_draft(draft: Path, target: Path, pieces: Iterable[bytes]) -> None:
    with draft.open("xb") as stream:
        with suppress(OSError):  # there may be no old file, or no permissions on this kind of disk
            shutil.copymode(target, draft)
        stream.writelines(pieces)
        stream.flush()
        os.fsync(stream.fileno())


def _sweep(folder: Path) -> None:
    """Remove the drafts of processes that were killed."""
    for draft in folder.glob(".tree-or-not-*.part"):
        writer = re.fullmatch(r"\.tree-or-not-(\d{1,9})-\w+\.part", draft.name)
        if not (writer and psutil.pid_exists(int(writer[1]))):
            with suppress(OSError):
                draft.unlink()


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
