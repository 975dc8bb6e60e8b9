"""A small finished run, made once, for tests of storage and access."""

from dataclasses import replace
from functools import cache

from ndt_core import analyze
from ndt_core.reading.reader import load_table
from ndt_core.study.source import Source
from tests import support

SECRET_CELL = "Jo Smith"


@cache
def private_result():
    """A result and its table, with a notice that quotes `SECRET_CELL`."""
    frame = support.plane().astype({"a": object})
    frame.loc[5, "a"] = SECRET_CELL
    data = frame.to_csv(index=False).encode()
    table = load_table(data)
    result = analyze(data, "y", depth=2, repeats=2)
    return replace(result, source=Source("plane.csv", notices=table.notices)), table
