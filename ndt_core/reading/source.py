"""Gets a file's bytes, unpacks them and holds them to the limits."""

import gzip
import io
import os
import zipfile
import zlib
from pathlib import Path
from typing import IO, BinaryIO, Literal

from ndt_core.errors import InputError
from ndt_core.limits import limit

Source = bytes | str | os.PathLike[str] | BinaryIO
Format = Literal["text", "xlsx", "parquet"]

MEGABYTE = 2**20
ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, ValueError)
SAVE_AS = "Save the table as CSV, xlsx or Parquet."
_OTHER_FORMATS = {
    b"\xd0\xcf\x11\xe0": "an old Excel workbook (xls), or one with a password",
    b"%PDF-": "a PDF document",
    b"\x89PNG": "a picture",
    b"\xff\xd8\xff": "a picture",
    b"SQLite format 3": "an SQLite database",
    b"\xfd7zXZ": "an xz archive",
    b"7z\xbc\xaf": "a 7-Zip archive",
}


def max_bytes() -> int:
    return limit("MAX_FILE_MB") * MEGABYTE


def check_size(size: int, *, unpacked: bool = False) -> None:
    if size > max_bytes():
        raise InputError(
            f"The file {'unpacks to more' if unpacked else 'is larger'} than the limit of "
            f"{limit('MAX_FILE_MB'):,} MB. Use fewer rows or columns, or raise TREE_OR_NOT_MAX_FILE_MB."
        )


def check_shape(rows: int, columns: int) -> None:
    for noun, size in (("columns", columns), ("rows", rows)):
        name = f"MAX_{noun.upper()}"
        if size > limit(name):
            raise InputError(
                f"The table has more than the limit of {limit(name):,} {noun}. "
                f"Use fewer {noun}, or raise TREE_OR_NOT_{name}."
            )


def check_cells(cells: int) -> None:
    """Refuses a small file that stands for more cells than the largest CSV could hold."""
    check_size(2 * cells, unpacked=True)


def fetch(source: Source) -> tuple[bytes, Format]:
    """The unpacked content of `source`, and its format by that content."""
    data = _read(source)
    check_size(len(data))
    if data.startswith(b"\x1f\x8b"):
        data = _gunzip(data)
    if data.startswith(b"PK\x03\x04"):
        member = _only_member(data)
        if member is None:
            return data, "xlsx"
        data = member
    if data.startswith(b"PAR1") and (data.endswith(b"PAR1") or b"\0" in data[:4096]):
        return data, "parquet"
    for signature, what in _OTHER_FORMATS.items():
        if data.startswith(signature):
            raise InputError(f"The file is {what}, which cannot be read. {SAVE_AS}")
    return data, "text"


def _read(source: Source) -> bytes:
    if isinstance(source, bytes | bytearray | memoryview):
        return bytes(source)
    if isinstance(source, str | os.PathLike):
        return _read_path(Path(source))
    if not hasattr(source, "read"):
        raise InputError(f"A {type(source).__name__} is not a file. Give a path, bytes or an open file.")
    try:
        if source.seekable():
            source.seek(0)  # an upload is read again each time an option changes
        return _read_bounded(source)
    except (OSError, ValueError) as error:
        raise InputError(f"The file cannot be read ({error}). Open it again, in binary mode.") from error


def _read_path(path: Path) -> bytes:
    try:
        if path.is_dir():
            raise IsADirectoryError
        with path.expanduser().open("rb") as stream:
            check_size(os.fstat(stream.fileno()).st_size)
            return _read_bounded(stream)
    except InputError:
        raise
    except FileNotFoundError:
        raise InputError(f'There is no file "{path}". Check its name and folder.') from None
    except IsADirectoryError:
        raise InputError(f'"{path}" is a folder. Name a file inside it.') from None
    except (OSError, ValueError, RuntimeError) as error:
        cause = getattr(error, "strerror", None) or error
        raise InputError(f'"{path}" cannot be read ({cause}). Check its name and permissions.') from error


def _read_bounded(stream: IO[bytes] | gzip.GzipFile) -> bytes:
    """Stops just past the limit, so an endless or inflating stream costs no more than a large file."""
    blocks, left = [], max_bytes() + 1
    while left > 0 and (block := stream.read(min(left, 256 * MEGABYTE))):
        blocks.append(block.encode() if isinstance(block, str) else block)
        left -= len(block)
    return b"".join(blocks)


def _gunzip(data: bytes) -> bytes:
    try:
        with gzip.GzipFile(fileobj=io.BytesIO(data)) as stream:
            unpacked = _read_bounded(stream)
    except (OSError, EOFError, zlib.error) as error:
        raise InputError("The gzip file is damaged or cut off. Download or pack it again.") from error
    check_size(len(unpacked), unpacked=True)
    return unpacked


def _only_member(data: bytes) -> bytes | None:
    """The one file in a zip archive, or None where the archive is a workbook."""
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            if "xl/workbook.xml" in archive.namelist():
                return None
            files = [
                item for item in archive.infolist() if not item.is_dir() and not item.filename.startswith("__MACOSX")
            ]
            if len(files) == 1:
                with archive.open(files[0]) as stream:
                    data = _read_bounded(stream)
    except ZIP_ERRORS as error:
        raise InputError("The workbook or zip file is damaged, locked or cut off. Save it again.") from error
    if len(files) != 1:
        raise InputError(f"The file is an archive of {len(files):,} files, not one table. {SAVE_AS}")
    check_size(len(data), unpacked=True)
    return data
