"""What a workbook says about a sheet's cells besides their values, which is all that calamine gives."""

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

from ndt_core.reading.formats.workbook_limits import column_number

_BUILT_IN_PERCENTS = ("9", "10")
_LITERALS = re.compile(r'"[^"]*"|\\.|_.')
_HIDDEN_ROW = re.compile(rb"""<(?:\w+:)?row\b(?=[^>]*\shidden=["'][1t])[^>]*?\sr=["'](\d+)""")
_CELL = rb"""<(?:\w+:)?c\b(?=[^>]*?\sr=["']([A-Za-z]+)(\d+))"""
_FORMULA = re.compile(
    _CELL
    + rb"""(?![^>]*\st=["']str)[^>]*>\s*<(?:\w+:)?f\b[^>]*?(?:/>|>[^<]*</[^>]*>)\s*(<(?:\w+:)?v>[^<]+|<(?:\w+:)?is>)?"""
)


class Merge(NamedTuple):
    row: int
    column: int
    last_row: int
    last_column: int


@dataclass
class SheetFacts:
    """Rows and columns count from 0. `percents` and `uncalculated` hold the rows of such cells, by their column."""

    merges: list[Merge] = field(default_factory=list)
    hidden_rows: list[int] = field(default_factory=list)
    percents: dict[int, list[int]] = field(default_factory=lambda: defaultdict(list))
    uncalculated: dict[int, list[int]] = field(default_factory=lambda: defaultdict(list))


def _is_percent(code: str) -> bool:
    return "%" in _LITERALS.sub("", code)


def sheet_part(archive: zipfile.ZipFile, sheet: str) -> str | None:
    """The name of the file inside an xlsx workbook that holds this sheet."""
    try:
        book = ElementTree.fromstring(archive.read("xl/workbook.xml"))
        links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
        entry = next(each for each in book.iterfind(".//{*}sheet") if each.get("name") == sheet)
        link = next(value for key, value in entry.items() if key.endswith("}id"))
        target = next(each.attrib["Target"] for each in links if each.get("Id") == link)
    except (KeyError, StopIteration, ElementTree.ParseError):
        return None
    part = posixpath.normpath(posixpath.join("/xl", target)).lstrip("/")
    return part if part in archive.namelist() else None


def _percent_styles(archive: zipfile.ZipFile) -> list[bytes]:
    try:
        styles = ElementTree.fromstring(archive.read("xl/styles.xml"))
    except (KeyError, ElementTree.ParseError):
        return []
    own = (each.get("numFmtId") for each in styles.iterfind("{*}numFmts/*") if _is_percent(each.get("formatCode", "")))
    formats = {*_BUILT_IN_PERCENTS, *own}
    return [
        b"%d" % place for place, each in enumerate(styles.iterfind("{*}cellXfs/*")) if each.get("numFmtId") in formats
    ]


def _add(cells: dict[int, list[int]], found: list[tuple[bytes, ...]]) -> None:
    columns = {letters: column_number(letters) - 1 for letters in {each[0] for each in found}}
    for letters, row, *_ in found:
        cells[columns[letters]].append(int(row) - 1)


def _of_xlsx(archive: zipfile.ZipFile, sheet: str, facts: SheetFacts) -> None:
    """Each search is made only if a quick look shows that it could find something."""
    xml = archive.read(part) if (part := sheet_part(archive, sheet)) else b""
    if b' hidden="1"' in xml or b' hidden="t' in xml:
        facts.hidden_rows = [int(row) - 1 for row in _HIDDEN_ROW.findall(xml)]
    if styles := _percent_styles(archive):
        _add(facts.percents, re.findall(_CELL + rb"""[^>]*?\ss=["'](?:%b)["']""" % b"|".join(styles), xml))
    if b"f>" in xml:
        formulas = _FORMULA.findall(xml)
        # A program that cannot calculate saves no value, or 0 for all, and asks for a calculation on opening.
        asks = re.search(rb"""fullCalcOnLoad=["'][1t]""", archive.read("xl/workbook.xml"))
        all_zero = asks and all(each[2].endswith(b">0") or not each[2] for each in formulas)
        _add(facts.uncalculated, [each for each in formulas if all_zero or not each[2]])


def _of_xls(data: bytes, sheet: str, facts: SheetFacts) -> None:
    import xlrd

    with suppress(Exception):  # it fails in many ways on a damaged file, whose values calamine has read all the same
        book = xlrd.open_workbook(file_contents=data, formatting_info=True, on_demand=True, logfile=io.StringIO())
        own = book.sheet_by_name(sheet)
        facts.hidden_rows = [row for row, about in own.rowinfo_map.items() if about.hidden]
        styles = {
            each.xf_index for each in book.xf_list if _is_percent(book.format_map[each.format_key].format_str or "")
        }
        for column in range(own.ncols if styles else 0):
            facts.percents[column] = [row for row in range(own.nrows) if own.cell_xf_index(row, column) in styles]


def _of_ods(xml: bytes, sheet: str, facts: SheetFacts, rows: int) -> None:
    """One cell or row may stand for any number of copies, so only the first `rows` are looked at."""
    inside, copies, column = False, range(0), 0

    def start(tag: str, given: dict[str, str]) -> None:
        nonlocal inside, copies, column

        def size(name: str) -> int:
            return int(given.get(f"table:number-{name}", 1))

        if tag == "table:table":
            inside = given.get("table:name") == sheet
        elif inside and tag == "table:table-row":
            copies, column = range(copies.stop, min(copies.stop + size("rows-repeated"), rows)), 0
            facts.hidden_rows += copies if given.get("table:visibility", "visible") != "visible" else ()
        elif inside and copies and tag in ("table:table-cell", "table:covered-table-cell"):
            if (down := size("rows-spanned")) * (across := size("columns-spanned")) > 1:
                facts.merges.append(Merge(copies.start, column, copies.start + down - 1, column + across - 1))
            is_percent = given.get("office:value-type") == "percentage"
            if is_percent or ("table:formula" in given and "office:value-type" not in given):
                for place in range(column, column + size("columns-repeated")):
                    (facts.percents if is_percent else facts.uncalculated)[place] += copies
            column += size("columns-repeated")

    parser = expat.ParserCreate()
    parser.StartElementHandler = start
    parser.Parse(xml)


def sheet_facts(data: bytes, sheet: str, rows: Callable[[], int]) -> SheetFacts:
    """For a workbook that is known to be within the limits. Its merges are only those that calamine does not find.

    This can run while calamine reads the cells, as only an ods workbook waits for the number of `rows`.
    """
    facts = SheetFacts()
    if not data.startswith(b"PK"):
        _of_xls(data, sheet, facts)
        return facts
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        if "xl/workbook.xml" in archive.namelist():
            _of_xlsx(archive, sheet, facts)
        elif re.search(rb"percentage|-spanned|table:visibility|table:formula", xml := archive.read("content.xml")):
            _of_ods(xml, sheet, facts, rows())
    return facts
