"""Reads Weka's ARFF files, which declare their columns above rows of comma-separated text."""

import re
from dataclasses import replace
from typing import NamedTuple

from ndt_core.errors import InputError
from ndt_core.reading.formats.delimited import read_delimited
from ndt_core.reading.grid import Grid, Origin, name_columns
from ndt_core.reading.source import SAVE_AS
from ndt_core.tables.read_options import ReadOptions

_START = re.compile(rb"(?:\s|%[^\n]*+)*+@relation\s", re.IGNORECASE)
_DATA_LINE = re.compile(rb"^[ \t]*@data[ \t]*$", re.IGNORECASE | re.MULTILINE)
_COMMENT = re.compile(rb"^[ \t]*%.*", re.MULTILINE)
_ATTRIBUTE = re.compile(
    r"""^[ \t]*@attribute\s+(?:'([^'\n]*)'|"([^"\n]*)"|([^\s{]+))\s*(\{)?""", re.IGNORECASE | re.MULTILINE
)


class _ArffAttribute(NamedTuple):
    name: str
    is_nominal: bool  # its values are listed in braces


def is_arff(data: bytes) -> bool:
    """Tell whether a text starts with @relation, after any comments."""
    return _START.match(data) is not None


def read_arff(data: bytes, options: ReadOptions) -> Grid:
    """Read an ARFF file in UTF-8. A nominal attribute is a category, whatever its values look like."""
    data_line = _DATA_LINE.search(data)
    rows_start = data_line.end() if data_line else len(data)
    declarations = data[:rows_start]
    rows = _COMMENT.sub(b"", data[rows_start:])
    # A row of the sparse form lists only its cells that are not zero, in braces.
    if not rows.strip() or rows.lstrip().startswith(b"{"):
        raise InputError(f"The ARFF file has no rows after @data, or keeps them in the sparse form. {SAVE_AS}")

    # The declarations are skipped rather than cut off, so that each row keeps the number of its line.
    quote_char = '"' if rows.count(b'"') > rows.count(b"'") else "'"
    row_options = replace(
        options,
        separator=",",
        quote=quote_char,
        header=False,
        skip_lines=declarations.count(b"\n") + 1,
        transpose=False,
    )
    grid = read_delimited(declarations + rows, row_options)

    attributes = _parse_attributes(declarations.decode())
    header = [attribute.name for attribute in attributes]
    if len(grid.names) != len(header):
        raise InputError(
            f"The ARFF file declares {len(header):,} attributes, but its rows have {len(grid.names):,} cells. {SAVE_AS}"
        )
    names, naming_notices = name_columns(header)
    nominal_names = [name for name, attribute in zip(names, attributes, strict=True) if attribute.is_nominal]
    return replace(
        grid,
        names=names,
        typed_names=header,
        notices=naming_notices + grid.notices,
        detected=replace(options, header=True),
        labelled=frozenset(nominal_names),
        origin=Origin(form="arff", left_out=grid.origin.left_out),
    )


def _parse_attributes(declarations: str) -> list[_ArffAttribute]:
    attributes = []
    for in_apostrophes, in_quotes, bare, brace in _ATTRIBUTE.findall(declarations):
        attributes.append(_ArffAttribute(name=in_apostrophes or in_quotes or bare, is_nominal=bool(brace)))
    return attributes
