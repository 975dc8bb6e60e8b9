"""Where the dashboard's files are: inside the package once installed, and beside it in a checkout."""

from pathlib import Path

_PACKAGE = Path(__file__).resolve().parent.parent
ROOT = _PACKAGE / "_app" if (_PACKAGE / "_app").is_dir() else _PACKAGE.parent


def asset(name: str) -> str:
    return (_PACKAGE / "ui" / "assets" / name).read_text(encoding="utf-8")


def page_file(name: str) -> Path:
    return ROOT / "pages" / f"{name}.py"
