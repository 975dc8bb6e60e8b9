"""Where a result came from: what it takes to make it again."""

from dataclasses import dataclass, field
from functools import cache
from importlib.metadata import version

from ndt_core.notices import Notice
from ndt_core.tables.read_options import ReadOptions


@cache
def _installed() -> dict[str, str]:
    return {name: version(name) for name in ("tree-or-not", "numpy", "pandas", "scikit-learn", "scipy", "numba")}


@dataclass(frozen=True)
class Source:
    file_name: str = "table.csv"
    sha256: str = ""  # of the file as it was given
    options: ReadOptions = field(default_factory=ReadOptions)
    notices: tuple[Notice, ...] = ()
    versions: dict[str, str] = field(default_factory=lambda: dict(_installed()))
