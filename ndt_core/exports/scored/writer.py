"""The two ways out for a scored file: in the analyst's own format, or as comma CSV.

A `form` is a format's extension without its point, such as "csv". A `packing` is "gz" or "zip", or empty for none.
"""

import gzip
import io
import zipfile
from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from pathlib import PurePath
from typing import NamedTuple

from ndt_core.exports.scored.json_file import JSON_FORMS, write_json
from ndt_core.exports.scored.plain_table import table_csv
from ndt_core.exports.scored.scoring import Pieces, Scoring
from ndt_core.exports.scored.sheet_patch import read_content_types
from ndt_core.exports.scored.text_file import extend_text, write_transposed_text
from ndt_core.exports.scored.typed_files import write_parquet, write_statistical
from ndt_core.exports.scored.workbook_file import extend_workbook, rebuild_workbook, write_table_as_workbook
from ndt_core.notices import Notice
from ndt_core.reading.source import WORKBOOKS

_TEXT_FORMS = ("csv", "tsv", "txt")
_FORM_BY_SEPARATOR = {",": "csv", ";": "csv", "\t": "tsv"}
# The formats that can be read but not written, each with the nearest that can.
_NEAREST_WRITABLE_FORM = {
    "xls": "xlsx",
    "xlsb": "xlsx",
    "ods": "xlsx",
    "sas7bdat": "csv",
    "xpt": "csv",
    "html": "xlsx",
    "arff": "csv",
}
_KNOWN_FORMS = {*_TEXT_FORMS, *JSON_FORMS, "xlsx", "xlsm", "parquet", "sav", "dta", *_NEAREST_WRITABLE_FORM}
_PACKINGS = ("gz", "zip")
_QUICK_COMPRESSION = 3  # on zlib's scale from 1 to 9


@dataclass(frozen=True)
class ScoredFile:
    """A scored file that is ready to be saved, with what the analyst should know about how it was written."""

    pieces: Pieces
    suffix: str  # such as ".csv" or ".csv.gz"
    notices: tuple[Notice, ...]
    name: str  # what to save it as; a name that was asked for changes only if its format cannot be written

    @cached_property
    def data(self) -> bytes:
        """The whole file at once."""
        return b"".join(self.pieces())


class _FileName(NamedTuple):
    """The parts of a name such as "loans.csv.gz". An extension that is not known stays in the stem."""

    stem: str
    form: str
    packing: str


def scored_file(scoring: Scoring, source_name: str = "", name: str | None = None) -> ScoredFile:
    """Return the analyst's own file with new columns. A row that was not read stays, with nothing in those.

    A known extension in `name`, and a `.gz` or `.zip` after it, choose the format. Without a `name`, one is made from
    `source_name`, that of the file that was read. Text that keeps that file's extension keeps its separator, whatever
    that is.
    """
    asked = _split_name(name or "")
    source = _split_name(source_name)

    # Settle the format. Only by trying is it known whether a workbook can be extended, and only so do macros survive.
    source_form = _find_source_form(scoring, source.form)
    wanted_form = asked.form or source_form
    form = _NEAREST_WRITABLE_FORM.get(wanted_form, wanted_form)
    extended_workbook = None
    if form == source_form and form in ("xlsx", "xlsm"):
        extended_workbook = extend_workbook(scoring)
    if form == "xlsm" and extended_workbook is None:
        form = "xlsx"
    if form != wanted_form:
        scoring.note(f"A .{wanted_form} file cannot be written, so the scored file is a .{form} file.")
    if scoring.grid.detected.transpose:
        scoring.note("The scored file has a row for each sample, as the table was transposed.")

    if extended_workbook is None:
        pieces = _write(scoring, form, is_source_form=form == source_form)
    else:
        pieces = _in_one_piece(extended_workbook)

    # Pack the file, and name it.
    stem = asked.stem
    if not stem:
        stem = f"{source.stem}_scored" if source.stem else "scored"
    suffix = f".{form}"
    packing = _find_source_packing(scoring) if name is None else asked.packing
    if packing:
        pieces = _in_one_piece(_pack(pieces, packing, member=PurePath(stem).name + suffix))
        suffix += f".{packing}"
    if name is None or form != wanted_form:
        name = stem + suffix
    return ScoredFile(pieces, suffix, tuple(scoring.notices), name)


def scored_csv(scoring: Scoring) -> ScoredFile:
    """Return the table with new columns for programs: comma CSV in UTF-8, with one header row and decimal points."""
    pieces = table_csv(scoring)
    return ScoredFile(pieces, ".csv", tuple(scoring.notices), "scored.csv")


def _split_name(name: str) -> _FileName:
    unpacked_name, packing = _split_extension(name, _PACKINGS)
    stem, form = _split_extension(unpacked_name, _KNOWN_FORMS)
    return _FileName(stem, form, packing)


def _split_extension(name: str, known: Collection[str]) -> tuple[str, str]:
    """Return the name without its last extension, and that in lower case. One that is not `known` is not split off."""
    stem, point, extension = name.rpartition(".")
    if point and extension.lower() in known:
        return stem, extension.lower()
    return name, ""


def _find_source_form(scoring: Scoring, named_form: str) -> str:
    """Return the format of the file that was read. `named_form`, from its name, only tells kinds of text apart."""
    origin = scoring.grid.origin
    if origin.dialect:
        if named_form in _TEXT_FORMS:
            return named_form
        return _FORM_BY_SEPARATOR.get(origin.dialect.separator, "txt")
    if origin.form == "text":  # a printed report, whose lines cannot be lengthened
        return "csv"
    if origin.form in JSON_FORMS and named_form in ("jsonl", "ndjson"):
        return named_form
    if origin.form == "xlsx" and b"macroEnabled" in read_content_types(scoring.content.data):
        return "xlsm"
    return origin.form


def _find_source_packing(scoring: Scoring) -> str:
    """Return the packing of the file that was read."""
    if scoring.content.gzipped:
        return "gz"
    if scoring.content.member:
        return "zip"
    return ""


def _write(scoring: Scoring, form: str, is_source_form: bool) -> Pieces:
    """Return the scored file in this format, which may be that of the file that was read."""
    layout = scoring.grid.origin.layout
    dialect = scoring.grid.origin.dialect

    if form == "xlsx":
        if layout and scoring.content.form in WORKBOOKS:
            return _in_one_piece(rebuild_workbook(scoring, layout))
        return _in_one_piece(write_table_as_workbook(scoring))

    if form in JSON_FORMS:
        return _in_one_piece(write_json(scoring, form))

    # A transposed table has other columns than its file, so it cannot keep their types and labels.
    from_same_format = is_source_form and not scoring.grid.detected.transpose
    if form == "parquet":
        return _in_one_piece(write_parquet(scoring, from_same_format))
    if form in ("sav", "dta"):
        return _in_one_piece(write_statistical(scoring, form, from_same_format))

    # Text keeps its own dialect, unless the extension asks for another separator.
    if dialect and (is_source_form or form in ("txt", _FORM_BY_SEPARATOR.get(dialect.separator))):
        if layout:
            return extend_text(scoring, layout, dialect)
        return write_transposed_text(scoring, dialect)
    return table_csv(scoring, separator="," if form == "csv" else "\t")


def _in_one_piece(data: bytes) -> Pieces:
    return lambda: [data]


def _pack(pieces: Pieces, packing: str, member: str) -> bytes:
    """Return the file packed with gzip, or as the one `member` of a zip archive."""
    output = io.BytesIO()
    if packing == "gz":
        # With no time in its header, the same rows always give the same bytes.
        with gzip.GzipFile(fileobj=output, mode="wb", compresslevel=_QUICK_COMPRESSION, mtime=0) as stream:
            stream.writelines(pieces())
    else:
        archive = zipfile.ZipFile(output, "w", zipfile.ZIP_DEFLATED, compresslevel=_QUICK_COMPRESSION)
        with archive, archive.open(member, "w") as entry:
            entry.writelines(pieces())
    return output.getvalue()
