"""Writes a file whole or not at all."""

import os
import secrets
import shutil
from contextlib import suppress
from pathlib import Path

from ndt_core.errors import InputError


def write_whole(path: str | os.PathLike[str], data: bytes) -> None:
    """Write `data` to `path`, making its folder if need be.

    If that fails, as on a full disk, it raises `InputError`, and a file that was there stays as it was.
    """
    target = Path(path)
    try:
        if target.exists() and not target.is_file():  # a pipe or a device cannot be replaced, only written to
            target.write_bytes(data)
        else:
            _replace(Path(os.path.realpath(target)), data)
    except OSError as error:
        raise InputError(
            f'Cannot write "{path}": {error.strerror}. Choose another place, or free some space if the disk is full.'
        ) from error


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
