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
from typing import NamedTuple

import psutil

from ndt_core.errors import InputError

FileContent = bytes | Iterable[bytes]  # whole, or in pieces

# A draft's name holds the id of the process that writes it, and then a random token.
_DRAFT_NAME = re.compile(r"\.tree-or-not-(?P<pid>\d{1,9})-\w+\.part")


class _PendingFile(NamedTuple):
    """A file that is being written under a draft's name."""

    path: Path  # as the caller gave it, for messages
    target: Path  # the same, with its links resolved
    draft: Path


def write_whole(path: str | os.PathLike[str], data: FileContent) -> None:
    """Write `data` to `path`, making its folder if need be.

    If that fails, as on a full disk, it raises `InputError`, and a file that was there stays as it was.
    """
    write_together([(Path(path), data)])


def write_together(files: Iterable[tuple[Path, FileContent]]) -> None:
    """Write each file as a draft beside its place. Only when all are on the disk do they get their names."""
    pending: list[_PendingFile] = []
    swept_folders: set[Path] = set()
    try:
        for path, data in files:
            pieces = [data] if isinstance(data, bytes) else data
            with _explain_write_errors(path):
                # A pipe or a device cannot be replaced, only written to.
                if _is_pipe_or_device(path):
                    with path.open("wb") as stream:
                        stream.writelines(pieces)
                    continue

                target = Path(os.path.realpath(path))
                target.parent.mkdir(parents=True, exist_ok=True)
                if target.parent not in swept_folders:
                    swept_folders.add(target.parent)
                    _remove_abandoned_drafts(target.parent)

                # The draft is listed before it is written, so that it is removed if the writing fails.
                draft = target.with_name(f".tree-or-not-{os.getpid()}-{secrets.token_hex(8)}.part")
                pending.append(_PendingFile(path, target, draft))
                _write_draft(draft, target, pieces)

        for file in pending:
            with _explain_write_errors(file.path):
                file.draft.replace(file.target)
    finally:
        # After a success there is nothing left to remove, as every draft has been renamed.
        for file in pending:
            with suppress(OSError):
                file.draft.unlink()


def check_outputs(outputs: Iterable[Path], inputs: Iterable[Path], prints: bool = True) -> None:
    """Raise `InputError` for an output that cannot be written, or would land on an input or on another output.

    If the command `prints` its answer, standard output is one of the outputs.
    """
    read = _identify_inputs(inputs)
    written = _identify_stdout() if prints else set()
    if written & read:
        raise InputError("The output is being sent to one of the files to read. Send it to another file.")

    needed_folders: set[Hashable] = set()
    for path in outputs:
        with _explain_write_errors(path):
            if path.is_dir():
                raise IsADirectoryError(errno.EISDIR, os.strerror(errno.EISDIR))
            # A pipe or a device holds nothing that could be lost.
            if _is_pipe_or_device(path):
                continue
            identity = _identify(path)
            parents = Path(os.path.realpath(path)).parents
            # Making a file is the test of whether a folder can be written to.
            nearest_folder = next(folder for folder in parents if folder.exists())
            tempfile.TemporaryFile(dir=nearest_folder).close()

        if identity in read:
            raise InputError(f'"{path}" is one of the files to read. Choose another name, so that it is not lost.')

        # Two outputs also clash if one is a file where the other needs a folder.
        needed_folders.update(map(_identify, parents))
        if identity in written or identity in needed_folders or not written.isdisjoint(needed_folders):
            raise InputError(f'"{path}" would land on another of the outputs. Give each a name of its own.')
        written.add(identity)


@contextmanager
def _explain_write_errors(path: str | os.PathLike[str]) -> Iterator[None]:
    """Turn an `OSError` into an `InputError` that names the path and a remedy."""
    try:
        yield
    except OSError as error:
        raise InputError(
            f'Cannot write "{path}": {error.strerror}. Choose another place, or free some space if the disk is full.'
        ) from error


def _is_pipe_or_device(path: Path) -> bool:
    """Tell whether something other than a regular file is at the path."""
    return path.exists() and not path.is_file()


def _write_draft(draft: Path, target: Path, pieces: Iterable[bytes]) -> None:
    """Write the pieces to the disk under the draft's name, with the permissions of the file that it will replace."""
    with draft.open("xb") as stream:
        # There may be no old file, or no permissions on this kind of disk.
        with suppress(OSError):
            shutil.copymode(target, draft)
        stream.writelines(pieces)
        stream.flush()
        os.fsync(stream.fileno())


def _remove_abandoned_drafts(folder: Path) -> None:
    """Remove the drafts of processes that were killed."""
    for draft in folder.glob(".tree-or-not-*.part"):
        name = _DRAFT_NAME.fullmatch(draft.name)
        if name and psutil.pid_exists(int(name["pid"])):
            continue
        with suppress(OSError):
            draft.unlink()


def _identify(path: Path) -> Hashable:
    """Return a value that all names of one file share: through links, and whether or not the file is there yet."""
    try:
        status = path.stat()
    except FileNotFoundError:
        return os.path.normcase(os.path.realpath(path))
    return status.st_dev, status.st_ino


def _identify_inputs(inputs: Iterable[Path]) -> set[Hashable]:
    """Return the identities of the inputs that are regular files."""
    # The functions of `os.path` raise nothing for a bad path, where those of `Path` may.
    expanded = map(os.path.expanduser, inputs)
    existing = filter(os.path.isfile, expanded)
    return {_identify(Path(name)) for name in existing}


def _identify_stdout() -> set[Hashable]:
    """Return a set with the identity of the file that standard output is sent to. It is empty if there is none."""
    try:
        status = os.fstat(sys.stdout.fileno())
    except (AttributeError, OSError, ValueError):
        # Standard output may be closed, or have no descriptor.
        return set()
    if not stat.S_ISREG(status.st_mode):
        return set()
    return {(status.st_dev, status.st_ino)}
