"""Gets a file's bytes, unpacks them and holds them to the limits."""

import gzip
import io
import os
import re
import zipfile
import zlib
from dataclasses import dataclass
from pathlib import Path
from typing import IO, BinaryIO, Literal

from ndt_core.errors import InputError
from ndt_core.limits import limit

Source = bytes | str | os.PathLike[str] | BinaryIO
Format = Literal["text", "xlsx", "xls", "ods", "parquet", "sav", "dta", "sas7bdat", "xpt", "html", "arff"]
WORKBOOKS = ("xlsx", "xls", "ods")


MEGABYTE = 2**20
ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, ValueError)
SAVE_AS = "Save the table as CSV, xlsx or Parquet."
_DAMAGED_ZIP = "The workbook or zip file is damaged, locked or cut off. Save it again."
_SAS_START = bytes(12) + b"\xc2\xea\x81"
_SIGNATURES: dict[Format, re.Pattern[bytes]] = {
    "xls": re.compile(rb"\xd0\xcf\x11\xe0"),
    "sav": re.compile(rb"\$FL[23].{60}(?:[\x02\x03]\x00{3}|\x00{3}[\x02\x03])", re.DOTALL),
    # Before Stata 13, a file starts with its release, its byte order and a 1.
    "dta": re.compile(rb"<stata_dta>|[\x68-\x73][\x01\x02]\x01"),
    "sas7bdat": re.compile(_SAS_START + b"\x60"),
    "xpt": re.compile(rb"HEADER RECORD\*{7}LIB"),
}
_OTHER_FORMATS = {
    _SAS_START + b"\x63": "a SAS catalog of value labels, without its table",
    b"%PDF-": "a PDF document",
    b"\x89PNG": "a picture",
    b"\xff\xd8\xff": "a picture",
    b"SQLite format 3": "an SQLite database",
    b"\xfd7zXZ": "an xz archive",
    b"7z\xbc\xaf": "a 7-Zip archive",
}


@dataclass(frozen=True)
class Content:
    """A file's bytes once unpacked, and how they were packed."""

    data: bytes
    form: Format
    gzipped: bool = False
    member: str | None = None  # its name inside a zip archive
    catalog: bytes | None = None  # the value labels of a SAS table, from the same archive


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


def fetch(source: Source) -> Content:
    """Reads and unpacks `source`, and tells its format by its content."""
    data = read_bytes(source)
    check_size(len(data))
    if gzipped := data.startswith(b"\x1f\x8b"):
        data = _gunzip(data)
    if data.startswith(b"PK\x03\x04") and not _zipped_workbook(data):
        member, data, catalog = _unzip(data)
        return Content(data, file_format(data), gzipped, member, catalog)
    return Content(data, file_format(data), gzipped)


def file_format(data: bytes) -> Format:
    """Tell the format of unpacked bytes by their signature."""
    if data.startswith(b"PK\x03\x04") and (workbook := _zipped_workbook(data)):
        return workbook
    if data.startswith(b"PAR1") and (data.endswith(b"PAR1") or b"\0" in data[:4096]):
        return "parquet"
    for form, pattern in _SIGNATURES.items():
        if pattern.match(data):
            return form
    for signature, what in _OTHER_FORMATS.items():
        if data.startswith(signature):
            raise InputError(f"The file is {what}, which cannot be read. {SAVE_AS}")
    return "text"


def read_bytes(source: Source) -> bytes:
    """The bytes of a path, an open file or a buffer, as they are."""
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


def _zipped_workbook(data: bytes) -> Format | None:
    """The kind of workbook that a zip archive is, if it is one."""
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            names = archive.namelist()
    except ZIP_ERRORS as error:
        raise InputError(_DAMAGED_ZIP) from error
    if "xl/workbook.xml" in names:
        return "xlsx"
    return "ods" if "content.xml" in names and "mimetype" in names else None


def _unzip(data: bytes) -> tuple[str, bytes, bytes | None]:
    """The name and content of the one table in a zip archive, and the SAS catalog beside it, if any."""
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            names = [name for name in archive.namelist() if not name.endswith("/") and not name.startswith("__MACOSX")]
            names.sort(key=lambda name: name.lower().endswith(".sas7bcat"))
            one_table = len(names) == 1 or (len(names) == 2 and names[1].lower().endswith(".sas7bcat"))
            files = []
            for name in names if one_table else ():
                with archive.open(name) as stream:
                    files.append(_read_bounded(stream))
    except ZIP_ERRORS as error:
        raise InputError(_DAMAGED_ZIP) from error
    if not one_table:
        raise InputError(f"The file is an archive of {len(names):,} files, not one table. {SAVE_AS}")
    check_size(sum(map(len, files)), unpacked=True)
    return names[0], files[0], files[1] if len(files) > 1 else None
