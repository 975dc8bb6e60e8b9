"""Where the dashboard's files are: inside the package once installed, and beside it in a checkout."""

from pathlib import Path

_PACKAGE = Path(__file__).resolve().parent.parent


def _find_root() -> Path:
    """Return the folder that holds `app.py`, `pages` and `sample_data`."""
    # A wheel has them under `_app`, as they would otherwise lie at the top of site-packages.
    installed = _PACKAGE / "_app"
    if installed.is_dir():
        return installed
    return _PACKAGE.parent


ROOT = _find_root()


def asset(name: str) -> str:
    """Return the text of a file in `ui/assets`."""
    return (_PACKAGE / "ui" / "assets" / name).read_text(encoding="utf-8")


def page_file(name: str) -> Path:
    """Return the script of the page with this name, by which Streamlit knows the page."""
    return ROOT / "pages" / f"{name}.py"
