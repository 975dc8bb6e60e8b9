"""The two ways out for a scored file: in the analyst's own format, or as comma CSV."""

import gzip
import io
import zipfile
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import PurePath

import pandas as pd
from numpy.typing import ArrayLike

from ndt_core.exports.scored.plain_table import table_csv
from ndt_core.exports.scored.scoring import Scoring, prepare
from ndt_core.exports.scored.text_file import extended_text, transposed_text
from ndt_core.exports.scored.typed_files import parquet_file, statistical_file
from ndt_core.exports.scored.workbook_file import extended_workbook, table_workbook
from ndt_core.reading.grid import Grid
from ndt_core.reading.source import WORKBOOKS

_TEXT_FORMS = ("csv", "tsv", "txt")
_TEXT_SUFFIXES = {",": "csv", ";": "csv", "\t": "tsv"}
_NEAREST = {"xls": "xlsx", "ods": "xlsx", "sas7bdat": "csv", "xpt": "csv"}  # for formats that cannot be written
_KNOWN = {*_TEXT_FORMS, "xlsx", "parquet", "sav", "dta", *_NEAREST}
_PACKINGS = ("gz", "zip")
_QUICK_COMPRESSION = 3


@dataclass(frozen=True)
class ScoredFile:
    data: bytes
    suffix: str  # such as ".csv" or ".csv.gz"
    notices: tuple[str, ...]
    name: str  # what to save it as; a name that was asked for changes only if its format cannot be written


def scored_file(
    data: bytes,
    grid: Grid,
    added: pd.DataFrame,
    *,
    numeric: Collection[str] = (),
    decimal: str | None = None,
    source_name: str = "",
    name: str | None = None,
    order: ArrayLike | None = None,
    raw: bool = False,
) -> ScoredFile:
    r"""The analyst's own file with new columns. A row that was not read stays, with nothing in those.

    Parameters
    ----------
    data : bytes
        The file, as it was given to `read_grid`.
    grid : Grid
        What `read_grid` gave. If typing has emptied its cells, they are read again.
    added : DataFrame
        The new columns, of numbers or texts, with one row for each row of the grid.
    numeric : collection of str, default=()
        The file's numeric columns, which become true numbers if it is written in another format.
    decimal : {".", ","}, default=None
        The decimal mark that the file was read with. None is a point.
    source_name : str, default=""
        The name of the file that was read. Text that keeps this extension keeps its separator, whatever that is.
    name : str, default=None
        The name to be written. A known extension, and a `.gz` or `.zip` after it, choose the format.
        Without it, the name is made from `source_name`.
    order : array of int, default=None
        Every row of the grid, in the order to write. Rows that were not read come last.
    raw : bool, default=False
        Whether to leave out the apostrophe before text that a spreadsheet might run.

    Examples
    --------
    >>> from ndt_core.reading.formats.dispatch import read_grid
    >>> from ndt_core.tables.read_options import ReadOptions
    >>> data = b"price;town\r\n1,5;Bern\r\n"
    >>> scored_file(data, read_grid(data, ReadOptions()), pd.DataFrame({"risk": [0.25]}), decimal=",").data
    b'price;town;risk\r\n1,5;Bern;0,25\r\n'
    """
    scoring = prepare(data, grid, added, numeric, decimal, order, raw)
    stem, asked, packing = _split_name(name or "")
    content, dialect = scoring.content, grid.origin.dialect
    if name is None:
        packing = "gz" if content.gzipped else "zip" if content.member else ""
    source_stem, source_form, _ = _split_name(source_name)
    own: str = content.form
    if dialect:
        own = source_form if source_form in _TEXT_FORMS else _TEXT_SUFFIXES.get(dialect.separator, "txt")
    wanted = asked or own
    form = _NEAREST.get(wanted, wanted)
    if form != wanted:
        scoring.notices.append(f"A .{wanted} file cannot be written, so the scored file is a .{form} file.")
    if grid.detected.transpose:
        scoring.notices.append("The scored file has a row for each sample, as the table was transposed.")

    written = _write(scoring, form, own=form == own)
    suffix = f".{form}" + f".{packing}" * bool(packing)
    stem = stem or (f"{source_stem}_scored" if source_stem else "scored")
    if name is None or form != wanted:
        name = stem + suffix
    member = f"{PurePath(stem).name}.{form}"
    return ScoredFile(_packed(written, packing, member), suffix, tuple(scoring.notices), name)


def scored_csv(
    data: bytes,
    grid: Grid,
    added: pd.DataFrame,
    *,
    numeric: Collection[str] = (),
    decimal: str | None = None,
    order: ArrayLike | None = None,
    raw: bool = False,
) -> ScoredFile:
    r"""The table with new columns as comma CSV in UTF-8, with one header row and decimal points, for programs.

    The parameters are those of `scored_file`.

    Examples
    --------
    >>> from ndt_core.reading.formats.dispatch import read_grid
    >>> from ndt_core.tables.read_options import ReadOptions
    >>> data = b"price;town\r\n1,5;Bern\r\n"
    >>> added = pd.DataFrame({"risk": [0.25]})
    >>> scored_csv(data, read_grid(data, ReadOptions()), added, numeric=["price"], decimal=",").data
    b'price,town,risk\n1.5,Bern,0.25\n'
    """
    scoring = prepare(data, grid, added, numeric, decimal, order, raw)
    written = table_csv(scoring)
    return ScoredFile(written, ".csv", tuple(scoring.notices), "scored.csv")


def _split_name(name: str) -> tuple[str, str, str]:
    """A file name's stem, its format if that is a known one, and its packing."""
    stem, found = name, []
    for choices in (_PACKINGS, _KNOWN):
        head, point, last = stem.rpartition(".")
        matches = bool(point) and last.lower() in choices
        stem = head if matches else stem
        found.append(last.lower() if matches else "")
    return stem, found[1], found[0]


def _write(scoring: Scoring, form: str, own: bool) -> bytes:
    """The scored file in this format, which may be the `own` format of the file that was read."""
    layout, dialect = scoring.grid.origin.layout, scoring.grid.origin.dialect
    same_columns = own and not scoring.grid.detected.transpose
    if form == "xlsx" and layout and scoring.content.form in WORKBOOKS:
        return extended_workbook(scoring, layout)
    if form == "xlsx":
        return table_workbook(scoring)
    if form == "parquet":
        return parquet_file(scoring, same_columns)
    if form in ("sav", "dta"):
        return statistical_file(scoring, form, same_columns)
    if dialect and (own or form in ("txt", _TEXT_SUFFIXES.get(dialect.separator))):
        return extended_text(scoring, layout, dialect) if layout else transposed_text(scoring, dialect)
    return table_csv(scoring, "," if form == "csv" else "\t")


def _packed(data: bytes, packing: str, member: str) -> bytes:
    if packing == "gz":
        return gzip.compress(data, _QUICK_COMPRESSION, mtime=0)
    if packing == "zip":
        out = io.BytesIO()
        with zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED, compresslevel=_QUICK_COMPRESSION) as archive:
            archive.writestr(member, data)
        return out.getvalue()
    return data
