"""Overrides for how a file is read."""

from typing import Any

import streamlit as st

from ndt_core.tables.read_options import ReadOptions
from ndt_core.tables.table import Table

_CHOICES: dict[str, tuple[str, dict[Any, str]]] = {
    "separator": ("Separator", {",": "comma", ";": "semicolon", "\t": "tab", "|": "bar", " ": "spaces"}),
    "encoding": (
        "Encoding",
        {name: name for name in ("utf-8", "utf-16", "cp1252", "cp1250", "cp1251", "shift_jis", "gb18030")},
    ),
    "decimal": ("Decimal mark", {".": "point", ",": "comma"}),
    "header": ("First row", {True: "names the columns", False: "is data"}),
    "day_first": ("Dates like 01/02/2024", {True: "day first", False: "month first"}),
}


def chosen_options(scope: str, **more: Any) -> ReadOptions:
    """What the form holds. The file is read before the form is drawn, as the form says what was found."""

    def value(name: str) -> Any:
        return st.session_state.get(f"{scope} {name}")

    single = {name: value(name) for name in (*_CHOICES, "skip_lines", "sheet")}
    return ReadOptions(**single, missing=tuple(value("missing") or ()), keep=tuple(value("keep") or ()), **more)


def _kept(scope: str, name: str) -> dict[str, Any]:
    return {"key": f"{scope} {name}", "persist_state": "session"}


def sheet_picker(scope: str, sheets: tuple[str, ...], found: str | None) -> None:
    if len(sheets) > 1:
        st.selectbox("Sheet", sheets, None, placeholder=found, width=320, **_kept(scope, "sheet"))


def reading_form(scope: str, table: Table | None) -> None:
    found = table.detected if table else ReadOptions()
    places = st.columns(3) + st.columns(3)
    for place, (name, (label, names)) in zip(places, _CHOICES.items(), strict=False):
        detected = getattr(found, name)
        hint = "Detect" if detected is None else f"Detected: {names.get(detected, detected)}"
        place.selectbox(label, list(names), None, names.__getitem__, placeholder=hint, **_kept(scope, name))
    hint = "Detect" if found.skip_lines is None else f"Detected: {found.skip_lines}"
    places[-1].number_input("Lines above the table", 0, value=None, placeholder=hint, **_kept(scope, "skip_lines"))
    left, right = st.columns(2)
    free: dict[str, Any] = {"accept_new_options": True, "placeholder": "Pick or type one", "select_all": False}
    left.multiselect(
        "Further texts that mean a gap", ["unknown", "None", "-", "-999"], **free, **_kept(scope, "missing")
    )
    right.multiselect("Texts to keep as real levels", ["NA", "N/A", "None", "?"], **free, **_kept(scope, "keep"))
