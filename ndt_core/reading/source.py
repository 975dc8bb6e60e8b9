"""Gets a file's bytes, unpacks them and tells their format."""

import gzip
import io
import os
import re
import zipfile
import zlib
from dataclasses import dataclass
from pathlib import Path
from typing import IO, BinaryIO, Literal, NamedTuple

from ndt_core.errors import InputError
from ndt_core.reading.size_limits import MEGABYTE, check_file_size, check_unpacked_size, max_bytes

FileSource = bytes | str | os.PathLike[str] | BinaryIO
Format = Literal[
    "text", "xlsx", "xlsb", "xls", "ods", "parquet", "sav", "dta", "sas7bdat", "xpt", "html", "arff", "json", "jsonl"
]
WORKBOOKS = ("xlsx", "xlsb", "xls", "ods")

ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, ValueError)
SAVE_AS = "Save the table as CSV, xlsx or Parquet."
_DAMAGED_ZIP = "The workbook or zip file is damaged, locked or cut off. Save it again."
_LARGEST_READ = 256 * MEGABYTE

_GZIP_SIGNATURE = b"\x1f\x8b"
_ZIP_SIGNATURE = b"PK\x03\x04"
_PARQUET_SIGNATURE = b"PAR1"
_SAS_START = bytes(12) + b"\xc2\xea\x81"
_SIGNATURES: dict[Format, re.Pattern[bytes]] = {
    "xls": re.compile(rb"\xd0\xcf\x11\xe0"),
    # After the name of the program that wrote it, an SPSS file has a 2 or a 3, in either byte order.
    "sav": re.compile(rb"\$FL[23].{60}(?:[\x02\x03]\x00{3}|\x00{3}[\x02\x03])", re.DOTALL),
    # Before Stata 13, a file starts with its release, its byte order and a 1.
    "dta": re.compile(rb"<stata_dta>|[\x68-\x73][\x01\x02]\x01"),
    "sas7bdat": re.compile(_SAS_START + b"\x60"),
    "xpt": re.compile(rb"HEADER RECORD\*{7}LIB"),
}
_UNREADABLE_FORMATS = {
    _SAS_START + b"\x63": "a SAS catalog of value labels, without its table",
    b"%PDF-": "a PDF document",
    b"\x89PNG": "a picture",
    b"\xff\xd8\xff": "a picture",
    b"SQLite format 3": "an SQLite database",
    b"\xfd7zXZ": "an xz archive",
    b"7z\xbc\xaf": "a 7-Zip archive",
}


@dataclass(frozen=True)
class UnpackedFile:
    """A file's bytes once unpacked, and how they were packed."""

    data: bytes
    form: Format
    gzipped: bool = False
    member: str | None = None  # its name inside a zip archive
    catalog: bytes | None = None  # the value labels of a SAS table, from the same archive


class _ZippedTable(NamedTuple):
    name: str
    data: bytes
    catalog: bytes | None


def fetch(source: FileSource) -> UnpackedFile:
    """Read and unpack `source`, and tell its format by its content."""
    data = read_bytes(source)
    check_file_size(len(data))

    gzipped = data.startswith(_GZIP_SIGNATURE)
    if gzipped:
        data = _gunzip(data)

    # An xlsx, xlsb or ods workbook is a zip archive too, and stays packed.
    if data.startswith(_ZIP_SIGNATURE) and _zipped_workbook_format(data) is None:
        table = _unzip(data)
        return UnpackedFile(table.data, file_format(table.data), gzipped, member=table.name, catalog=table.catalog)
    return UnpackedFile(data, file_format(data), gzipped)


def file_format(data: bytes) -> Format:
    """Tell the format of unpacked bytes by their signature, and refuse one that is known to hold no table."""
    if data.startswith(_ZIP_SIGNATURE):
        workbook_format = _zipped_workbook_format(data)
        if workbook_format is not None:
            return workbook_format
    if _is_parquet(data):
        return "parquet"
    for form, pattern in _SIGNATURES.items():
        if pattern.match(data):
            return form
    for signature, description in _UNREADABLE_FORMATS.items():
        if data.startswith(signature):
            raise InputError(f"The file is {description}, which cannot be read. {SAVE_AS}")
    return "text"


def _is_parquet(data: bytes) -> bool:
    """Tell a Parquet file from a text whose first column happens to be named PAR1."""
    if not data.startswith(_PARQUET_SIGNATURE):
        return False
    # A whole file ends with the signature too. One that is cut off has zero bytes, as no text does.
    return data.endswith(_PARQUET_SIGNATURE) or b"\0" in data[:4096]


def read_bytes(source: FileSource) -> bytes:
    """Return the bytes of a path, an open file or a buffer, without unpacking them."""
    if isinstance(source, bytes | bytearray | memoryview):
        return bytes(source)
    if isinstance(source, str | os.PathLike):
        return _read_path(Path(source))
    if not hasattr(source, "read"):
        raise InputError(f"A {type(source).__name__} is not a file. Give a path, bytes or an open file.")
    try:
        if source.seekable():
            source.seek(0)  # An upload is read again each time an option changes.
        return _read_bounded(source)
    except (OSError, ValueError) as error:
        raise InputError(f"The file cannot be read ({error}). Open it again, in binary mode.") from error


def _read_path(path: Path) -> bytes:
    try:
        if path.is_dir():
            raise IsADirectoryError
        with path.expanduser().open("rb") as stream:
            check_file_size(os.fstat(stream.fileno()).st_size)
            return _read_bounded(stream)
    except InputError:  # It is a ValueError, which the last clause would reword.
        raise
    except FileNotFoundError:
        raise InputError(f'There is no file "{path}". Check its name and folder.') from None
    except IsADirectoryError:
        raise InputError(f'"{path}" is a folder. Name a file inside it.') from None
    except (OSError, ValueError, RuntimeError) as error:
        cause = getattr(error, "strerror", None) or error
        raise InputError(f'"{path}" cannot be read ({cause}). Check its name and permissions.') from error


def _read_bounded(stream: IO[bytes] | gzip.GzipFile) -> bytes:
    """Read up to just past the limit, so that an endless or inflating stream costs no more than a large file."""
    blocks = []
    bytes_left = max_bytes() + 1
    while bytes_left > 0:
        block = stream.read(min(bytes_left, _LARGEST_READ))
        if not block:
            break
        bytes_left -= len(block)
        if isinstance(block, str):  # The file was opened as text.
            block = block.encode()
        blocks.append(block)
    return b"".join(blocks)


def _gunzip(data: bytes) -> bytes:
    try:
        with gzip.GzipFile(fileobj=io.BytesIO(data)) as stream:
            unpacked = _read_bounded(stream)
    except (OSError, EOFError, zlib.error) as error:
        raise InputError("The gzip file is damaged or cut off. Download or pack it again.") from error
    check_unpacked_size(len(unpacked))
    return unpacked


def _zipped_workbook_format(data: bytes) -> Format | None:
    """Return the kind of workbook that a zip archive is, or None if it is an ordinary archive."""
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            names = archive.namelist()
    except ZIP_ERRORS as error:
        raise InputError(_DAMAGED_ZIP) from error
    if "xl/workbook.xml" in names:
        return "xlsx"
    if "xl/workbook.bin" in names:
        return "xlsb"
    if "content.xml" in names and "mimetype" in names:
        return "ods"
    return None


def _is_sas_catalog(name: str) -> bool:
    return name.lower().endswith(".sas7bcat")


def _file_names(archive: zipfile.ZipFile) -> list[str]:
    """List an archive's files with any SAS catalog last, and without its folders or what macOS adds to it."""
    names = [name for name in archive.namelist() if not name.endswith("/") and not name.startswith("__MACOSX")]
    return sorted(names, key=_is_sas_catalog)


def _unzip(data: bytes) -> _ZippedTable:
    """Unpack the one table in a zip archive, and the SAS catalog beside it, if there is one."""
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            names = _file_names(archive)
            has_catalog = len(names) == 2 and _is_sas_catalog(names[1])
            if len(names) != 1 and not has_catalog:
                raise InputError(f"The file is an archive of {len(names):,} files, not one table. {SAVE_AS}")
            files = []
            for name in names:
                with archive.open(name) as stream:
                    files.append(_read_bounded(stream))
    except InputError:  # It is a ValueError, which the next clause would reword.
        raise
    except ZIP_ERRORS as error:
        raise InputError(_DAMAGED_ZIP) from error
    check_unpacked_size(sum(map(len, files)))
    catalog = files[1] if has_catalog else None
    return _ZippedTable(name=names[0], data=files[0], catalog=catalog)
