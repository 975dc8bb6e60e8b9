"""Reads Weka's ARFF files, which declare their columns above rows of comma-separated text."""

import re
from collections.abc import Collection
from dataclasses import replace

from ndt_core.errors import InputError
from ndt_core.reading.formats.delimited import read_delimited
from ndt_core.reading.grid import Grid, Origin, name_columns
from ndt_core.reading.source import SAVE_AS
from ndt_core.tables.read_options import ReadOptions

_START = re.compile(rb"(?:\s|%[^\n]*+)*+@relation\s", re.IGNORECASE)
_DATA = re.compile(rb"^[ \t]*@data[ \t]*$", re.IGNORECASE | re.MULTILINE)
_ATTRIBUTE = re.compile(r"""^[ \t]*@attribute\s+(?:'([^'\n]*)'|"([^"\n]*)"|([^\s{]+))\s*(\{)?""", re.I | re.MULTILINE)


def is_arff(data: bytes) -> bool:
    return _START.match(data) is not None


def read_arff(data: bytes, options: ReadOptions, known: Collection[str] = ()) -> Grid:
    """A nominal attribute is a category, whatever its values look like."""
    mark = _DATA.search(data)
    head, rows = (data[: mark.end()], data[mark.end() :]) if mark else (data, b"")
    attributes, rows = _ATTRIBUTE.findall(head.decode()), re.sub(rb"(?m)^[ \t]*%.*", b"", rows)
    if not rows.strip() or rows.lstrip().startswith(b"{"):
        raise InputError(f"The ARFF file has no rows after @data, or keeps them in the sparse form. {SAVE_AS}")
    header = ["".join(each[:3]) for each in attributes]
    quote = '"' if rows.count(b'"') > rows.count(b"'") else "'"
    plain = replace(
        options, separator=",", quote=quote, header=False, skip_lines=head.count(b"\n") + 1, transpose=False
    )
    grid = read_delimited(head + rows, plain)
    if len(grid.names) != len(header):
        raise InputError(
            f"The ARFF file declares {len(header):,} attributes, but its rows have {len(grid.names):,} cells. {SAVE_AS}"
        )
    names, notices = name_columns(header)
    return replace(
        grid,
        names=names,
        typed_names=header,
        notices=[*notices, *grid.notices],
        detected=replace(options, header=True),
        labelled=frozenset(name for name, each in zip(names, attributes, strict=True) if each[3]),
        origin=Origin("arff", left_out=grid.origin.left_out),
    )
