"""Where a result came from: what it takes to make it again."""

from dataclasses import dataclass, field
from functools import cache
from importlib.metadata import version

from ndt_core.notices import Notice
from ndt_core.tables.read_options import ReadOptions

_PACKAGES = ("tree-or-not", "numpy", "pandas", "scikit-learn", "scipy", "numba")  # whose versions a result notes


@cache
def _installed_versions() -> dict[str, str]:
    return {package: version(package) for package in _PACKAGES}


@dataclass(frozen=True)
class Source:
    """The file that was analysed, how it was read, and the versions of the packages that did the work."""

    file_name: str = "table.csv"
    sha256: str = ""  # of the file as it was given
    options: ReadOptions = field(default_factory=ReadOptions)
    notices: tuple[Notice, ...] = ()  # from reading the file
    versions: dict[str, str] = field(default_factory=lambda: _installed_versions().copy())
