"""The two ways out for a scored file: in the analyst's own format, or as comma CSV."""

import gzip
import io
import zipfile
from dataclasses import dataclass
from functools import cached_property
from pathlib import PurePath

from ndt_core.exports.scored.plain_table import table_csv
from ndt_core.exports.scored.scoring import Pieces, Scoring
from ndt_core.exports.scored.sheet_patch import content_types
from ndt_core.exports.scored.text_file import extended_text, transposed_text
from ndt_core.exports.scored.typed_files import parquet_file, statistical_file
from ndt_core.exports.scored.workbook_file import patched_in_place, rebuilt_workbook, table_workbook
from ndt_core.notices import Notice
from ndt_core.reading.source import WORKBOOKS

_TEXT_FORMS = ("csv", "tsv", "txt")
_TEXT_SUFFIXES = {",": "csv", ";": "csv", "\t": "tsv"}
_NEAREST = {
    "xls": "xlsx",
    "ods": "xlsx",
    "sas7bdat": "csv",
    "xpt": "csv",
    "html": "xlsx",
    "arff": "csv",
}  # for formats that cannot be written
_KNOWN = {*_TEXT_FORMS, "xlsx", "xlsm", "parquet", "sav", "dta", *_NEAREST}
_PACKINGS = ("gz", "zip")
_QUICK_COMPRESSION = 3


@dataclass(frozen=True)
class ScoredFile:
    pieces: Pieces
    suffix: str  # such as ".csv" or ".csv.gz"
    notices: tuple[Notice, ...]
    name: str  # what to save it as; a name that was asked for changes only if its format cannot be written

    @cached_property
    def data(self) -> bytes:
        return b"".join(self.pieces())


def scored_file(scoring: Scoring, source_name: str = "", name: str | None = None) -> ScoredFile:
    """The analyst's own file with new columns. A row that was not read stays, with nothing in those.

    A known extension in `name`, and a `.gz` or `.zip` after it, choose the format. Without a `name`, one is made from
    that of the file that was read. Text that keeps that file's extension keeps its separator, whatever that is.
    """
    stem, asked, packing = _split_name(name or "")
    content, dialect = scoring.content, scoring.grid.origin.dialect
    if name is None:
        packing = "gz" if content.gzipped else "zip" if content.member else ""
    source_stem, source_form, _ = _split_name(source_name)
    own: str = scoring.grid.origin.form
    if dialect:
        own = source_form if source_form in _TEXT_FORMS else _TEXT_SUFFIXES.get(dialect.separator, "txt")
    if own == "xlsx" and b"macroEnabled" in content_types(content.data):
        own = "xlsm"
    wanted = asked or own
    form = _NEAREST.get(wanted, wanted)
    patched = patched_in_place(scoring) if form == own and form in ("xlsx", "xlsm") else None
    if form == "xlsm" and patched is None:
        form = "xlsx"
    if form != wanted:
        scoring.note(f"A .{wanted} file cannot be written, so the scored file is a .{form} file.")
    if scoring.grid.detected.transpose:
        scoring.note("The scored file has a row for each sample, as the table was transposed.")

    written = patched or _write(scoring, form, own=form == own)
    pieces = _at_once(written) if isinstance(written, bytes) else written
    suffix = f".{form}" + f".{packing}" * bool(packing)
    stem = stem or (f"{source_stem}_scored" if source_stem else "scored")
    if name is None or form != wanted:
        name = stem + suffix
    member = f"{PurePath(stem).name}.{form}"
    return ScoredFile(
        _at_once(_packed(pieces, packing, member)) if packing else pieces, suffix, tuple(scoring.notices), name
    )


def scored_csv(scoring: Scoring) -> ScoredFile:
    """The table with new columns as comma CSV in UTF-8, with one header row and decimal points, for programs."""
    return ScoredFile(table_csv(scoring), ".csv", tuple(scoring.notices), "scored.csv")


def _split_name(name: str) -> tuple[str, str, str]:
    """A file name's stem, its format if that is a known one, and its packing."""
    stem, found = name, []
    for choices in (_PACKINGS, _KNOWN):
        head, point, last = stem.rpartition(".")
        matches = bool(point) and last.lower() in choices
        stem = head if matches else stem
        found.append(last.lower() if matches else "")
    return stem, found[1], found[0]


def _write(scoring: Scoring, form: str, own: bool) -> bytes | Pieces:
    """The scored file in this format, which may be the `own` format of the file that was read."""
    layout, dialect = scoring.grid.origin.layout, scoring.grid.origin.dialect
    same_columns = own and not scoring.grid.detected.transpose
    if form == "xlsx" and layout and scoring.content.form in WORKBOOKS:
        return rebuilt_workbook(scoring, layout)
    if form == "xlsx":
        return table_workbook(scoring)
    if form == "parquet":
        return parquet_file(scoring, same_columns)
    if form in ("sav", "dta"):
        return statistical_file(scoring, form, same_columns)
    if dialect and (own or form in ("txt", _TEXT_SUFFIXES.get(dialect.separator))):
        return extended_text(scoring, layout, dialect) if layout else transposed_text(scoring, dialect)
    return table_csv(scoring, "," if form == "csv" else "\t")


def _at_once(data: bytes) -> Pieces:
    return lambda: [data]


def _packed(pieces: Pieces, packing: str, member: str) -> bytes:
    out = io.BytesIO()
    if packing == "gz":
        with gzip.GzipFile(fileobj=out, mode="wb", compresslevel=_QUICK_COMPRESSION, mtime=0) as stream:
            stream.writelines(pieces())
    else:
        archive = zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED, compresslevel=_QUICK_COMPRESSION)
        with archive, archive.open(member, "w") as entry:
            entry.writelines(pieces())
    return out.getvalue()
