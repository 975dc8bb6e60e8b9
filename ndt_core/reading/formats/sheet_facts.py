"""Finds what a workbook says about a sheet's cells besides their values, which is all that calamine gives."""

import io
import posixpath
import re
import zipfile
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import NamedTuple
from xml.etree import ElementTree
from xml.parsers import expat

from ndt_core.reading.formats import xlsb_parts
from ndt_core.reading.formats.workbook_limits import ODS_CELL_TAGS, column_number, file_is_xlsb

_BUILT_IN_PERCENT_FORMATS = ("9", "10")  # the ids of 0% and 0.00%
_LITERALS_IN_FORMAT = re.compile(r'"[^"]*"|\\.|_.')

# Patterns for the XML of an xlsx sheet, in which any tag may have a prefix such as "x:".
_HIDDEN_ROW = re.compile(rb"""<(?:\w+:)?row\b(?=[^>]*\shidden=["'][1t])[^>]*?\sr=["'](\d+)""")
_HIDDEN_COLUMNS = re.compile(
    rb"""<(?:\w+:)?col\b(?=[^>]*\shidden=["'][1t])(?=[^>]*\smin=["'](\d{1,5}))[^>]*?\smax=["'](\d{1,5})"""
)
_CELL_START = rb"""<(?:\w+:)?c\b(?=[^>]*?\sr=["']([A-Za-z]+)(\d+))"""  # captures the column's letters and the row
_FORMULA_CELL = re.compile(
    _CELL_START
    + rb"""(?![^>]*\st=["']str)[^>]*>"""  # The result is not a text, which may rightly be empty.
    + rb"""\s*<(?:\w+:)?f\b[^>]*?(?:/>|>[^<]*</[^>]*>)"""  # the formula
    + rb"""\s*(<(?:\w+:)?v>[^<]+|<(?:\w+:)?is>)?"""  # captures the saved value with its opening tag, if there is one
)
_CALCULATE_ON_OPENING = re.compile(rb"""fullCalcOnLoad=["'][1t]""")

_SIGN_OF_ODS_FACTS = re.compile(rb"percentage|-spanned|table:visibility|table:formula")


class MergedRange(NamedTuple):
    """Cells that are shown as one. Rows and columns count from 0, and the last ones are included."""

    row: int
    column: int
    last_row: int
    last_column: int


@dataclass
class SheetFacts:
    """Which of a sheet's cells are merged, hidden, shown as per cents or never calculated. All count from 0."""

    merges: list[MergedRange] = field(default_factory=list)
    hidden_rows: list[int] = field(default_factory=list)
    hidden_columns: list[range] = field(default_factory=list)
    # These two give the rows of such cells, by their column.
    percent_rows: dict[int, list[int]] = field(default_factory=lambda: defaultdict(list))
    uncalculated_rows: dict[int, list[int]] = field(default_factory=lambda: defaultdict(list))


def read_sheet_facts(data: bytes, sheet_name: str, count_rows: Callable[[], int]) -> SheetFacts:
    """Gather the facts of one sheet, in a workbook that is known to be within the limits.

    The merged cells are gathered only for ods, as calamine finds the others. This can run while calamine reads the
    cells, because only an ods workbook calls `count_rows`, which waits for them.
    """
    if not data.startswith(b"PK"):
        return _read_xls_facts(data, sheet_name)
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        if "xl/workbook.xml" in archive.namelist():
            return _read_xlsx_facts(archive, sheet_name)
        if file_is_xlsb(archive):
            return _read_xlsb_facts(archive, sheet_name)
        xml = archive.read("content.xml")
    if not _SIGN_OF_ODS_FACTS.search(xml):
        return SheetFacts()
    return _OdsFactParser(sheet_name, count_rows()).parse(xml)


def _is_percent_format(format_code: str) -> bool:
    """Tell whether a number format multiplies by 100. A % that is quoted or escaped is only printed."""
    return "%" in _LITERALS_IN_FORMAT.sub("", format_code)


def sheet_part(archive: zipfile.ZipFile, sheet: str) -> str | None:
    """Return the name of the file inside an xlsx workbook that holds a sheet, or None if it cannot be found."""
    # The workbook gives each sheet the id of a link, and the link names the file.
    try:
        book = ElementTree.fromstring(archive.read("xl/workbook.xml"))
        links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
        sheet_entry = next(entry for entry in book.iterfind(".//{*}sheet") if entry.get("name") == sheet)
        link_id = next(value for key, value in sheet_entry.items() if key.endswith("}id"))
        target = next(link.attrib["Target"] for link in links if link.get("Id") == link_id)
    except (KeyError, StopIteration, ElementTree.ParseError):
        return None
    # The target is either absolute or relative to the folder xl.
    part = posixpath.normpath(posixpath.join("/xl", target)).lstrip("/")
    if part not in archive.namelist():
        return None
    return part


def _read_xlsx_facts(archive: zipfile.ZipFile, sheet_name: str) -> SheetFacts:
    """Search an xlsx sheet's XML for each kind of fact, but only if a quick look shows that it could have any."""
    facts = SheetFacts()
    part = sheet_part(archive, sheet_name)
    if part is None:
        return facts
    xml = archive.read(part)

    if b' hidden="1"' in xml or b' hidden="t' in xml:
        facts.hidden_rows = [int(row) - 1 for row in _HIDDEN_ROW.findall(xml)]
        facts.hidden_columns = [range(int(first) - 1, int(last)) for first, last in _HIDDEN_COLUMNS.findall(xml)]

    percent_styles = _find_percent_styles(archive)
    if percent_styles:
        any_percent_style = b"|".join(b"%d" % style for style in percent_styles)
        percent_cell = _CELL_START + rb"""[^>]*?\ss=["'](?:%b)["']""" % any_percent_style
        facts.percent_rows = _group_rows_by_column(re.findall(percent_cell, xml))

    if b"f>" in xml:
        facts.uncalculated_rows = _group_rows_by_column(_find_uncalculated_cells(archive, xml))
    return facts


def _find_percent_styles(archive: zipfile.ZipFile) -> list[int]:
    """Return the indexes of an xlsx workbook's cell styles that show a number as a per cent."""
    try:
        styles = ElementTree.fromstring(archive.read("xl/styles.xml"))
    except (KeyError, ElementTree.ParseError):
        return []
    percent_format_ids: set[str | None] = set(_BUILT_IN_PERCENT_FORMATS)
    for number_format in styles.iterfind("{*}numFmts/*"):
        if _is_percent_format(number_format.get("formatCode", "")):
            percent_format_ids.add(number_format.get("numFmtId"))
    cell_styles = styles.iterfind("{*}cellXfs/*")
    return [index for index, style in enumerate(cell_styles) if style.get("numFmtId") in percent_format_ids]


def _find_uncalculated_cells(archive: zipfile.ZipFile, xml: bytes) -> list[tuple[bytes, bytes]]:
    """Return the column's letters and the row of each formula that has no true result.

    A program that cannot calculate saves no value, or 0 for all, and asks for a calculation on opening.
    """
    formulas = _FORMULA_CELL.findall(xml)
    asks_for_calculation = _CALCULATE_ON_OPENING.search(archive.read("xl/workbook.xml"))
    if asks_for_calculation and all(not value or value.endswith(b">0") for _, _, value in formulas):
        return [(letters, row) for letters, row, _ in formulas]
    return [(letters, row) for letters, row, value in formulas if not value]


def _group_rows_by_column(addresses: list[tuple[bytes, bytes]]) -> dict[int, list[int]]:
    """Turn addresses such as (b"B", b"7") into lists of rows by column, both counting from 0."""
    distinct_letters = {letters for letters, _ in addresses}
    column_of = {letters: column_number(letters) - 1 for letters in distinct_letters}
    rows_by_column = defaultdict(list)
    for letters, row in addresses:
        rows_by_column[column_of[letters]].append(int(row) - 1)
    return rows_by_column


def _read_xlsb_facts(archive: zipfile.ZipFile, sheet_name: str) -> SheetFacts:
    percent_styles = set()
    with suppress(*xlsb_parts.DAMAGE_ERRORS):  # A workbook may have no styles.
        format_ids, codes = xlsb_parts.number_formats(archive.read("xl/styles.bin"))
        for style, format_id in enumerate(format_ids):
            if str(format_id) in _BUILT_IN_PERCENT_FORMATS or _is_percent_format(codes.get(format_id, "")):
                percent_styles.add(style)

    facts = SheetFacts()
    part = xlsb_parts.sheet_parts(archive).get(sheet_name)
    if part is None:
        return facts
    hidden_rows = set()
    for cell in xlsb_parts.filled_cells(archive.read(part)):
        if cell.style in percent_styles:
            facts.percent_rows[cell.column].append(cell.row)
        if cell.is_hidden:
            hidden_rows.add(cell.row)
    facts.hidden_rows = sorted(hidden_rows)
    return facts


def _read_xls_facts(data: bytes, sheet_name: str) -> SheetFacts:
    import xlrd

    facts = SheetFacts()
    # xlrd fails in many ways on a damaged file, whose values calamine has read all the same.
    with suppress(Exception):
        book = xlrd.open_workbook(file_contents=data, formatting_info=True, on_demand=True, logfile=io.StringIO())
        sheet = book.sheet_by_name(sheet_name)
        facts.hidden_rows = [row for row, row_info in sheet.rowinfo_map.items() if row_info.hidden]
        facts.hidden_columns = [range(place, place + 1) for place, info in sheet.colinfo_map.items() if info.hidden]

        percent_styles = set()
        for style in book.xf_list:
            if _is_percent_format(book.format_map[style.format_key].format_str or ""):
                percent_styles.add(style.xf_index)
        if percent_styles:
            for column in range(sheet.ncols):
                rows = [row for row in range(sheet.nrows) if sheet.cell_xf_index(row, column) in percent_styles]
                facts.percent_rows[column] = rows
    return facts


class _OdsFactParser:
    """Gathers the facts of one sheet of an ods workbook.

    One cell or row may stand for any number of copies, so only the first `n_rows` are looked at.
    """

    def __init__(self, sheet_name: str, n_rows: int) -> None:
        self._sheet_name = sheet_name
        self._n_rows = n_rows
        self._facts = SheetFacts()
        self._is_in_sheet = False
        self._rows = range(0)  # those that the current row element stands for
        self._column = 0
        self._columns = range(0)  # those that the latest column element stands for

    def parse(self, xml: bytes) -> SheetFacts:
        parser = expat.ParserCreate()
        parser.StartElementHandler = self._start_element
        parser.Parse(xml)
        return self._facts

    def _start_element(self, tag: str, attributes: dict[str, str]) -> None:
        if tag == "table:table":
            self._is_in_sheet = attributes.get("table:name") == self._sheet_name
        elif self._is_in_sheet and tag == "table:table-column":
            self._start_column(attributes)
        elif self._is_in_sheet and tag == "table:table-row":
            self._start_row(attributes)
        elif self._is_in_sheet and self._rows and tag in ODS_CELL_TAGS:
            self._start_cell(attributes)

    def _start_column(self, attributes: dict[str, str]) -> None:
        first = self._columns.stop
        self._columns = range(first, first + int(attributes.get("table:number-columns-repeated", 1)))
        if attributes.get("table:visibility", "visible") != "visible":
            self._facts.hidden_columns.append(self._columns)

    def _start_row(self, attributes: dict[str, str]) -> None:
        first_row = self._rows.stop
        n_copies = int(attributes.get("table:number-rows-repeated", 1))
        self._rows = range(first_row, min(first_row + n_copies, self._n_rows))
        self._column = 0
        if attributes.get("table:visibility", "visible") != "visible":
            self._facts.hidden_rows.extend(self._rows)

    def _start_cell(self, attributes: dict[str, str]) -> None:
        row = self._rows.start
        column = self._column
        height = int(attributes.get("table:number-rows-spanned", 1))
        width = int(attributes.get("table:number-columns-spanned", 1))
        if height * width > 1:
            self._facts.merges.append(MergedRange(row, column, row + height - 1, column + width - 1))

        self._column += int(attributes.get("table:number-columns-repeated", 1))
        value_type = attributes.get("office:value-type")
        if value_type == "percentage":
            rows_by_column = self._facts.percent_rows
        elif value_type is None and "table:formula" in attributes:
            rows_by_column = self._facts.uncalculated_rows
        else:
            return
        for column_of_copy in range(column, self._column):
            rows_by_column[column_of_copy].extend(self._rows)
