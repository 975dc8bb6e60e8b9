"""Overrides for how a file is read, as a whole and column by column."""

from functools import partial
from typing import Any

import streamlit as st

from ndt_core.notices import Notice
from ndt_core.tables.read_options import ReadOptions
from ndt_core.tables.table import Table
from ndt_core.ui.data.binding import Binding, bound
from ndt_core.ui.data.choices import FileChoices, ReadingChoices
from ndt_core.ui.widgets import bullets, escape_markdown
from ndt_core.wording import count, listing, quote

_ENCODINGS = ("utf-8", "utf-16", "cp1252", "cp1250", "cp1251", "cp1254", "cp1257", "shift_jis", "gb18030")
_CHOICES: dict[str, tuple[str, dict[Any, str]]] = {
    "separator": ("Separator", {",": "comma", ";": "semicolon", "\t": "tab", "|": "bar", " ": "spaces"}),
    "quote": ("Quote around cells", {'"': "double quote", "'": "apostrophe", "none": "none"}),
    "encoding": ("Encoding", {name: name for name in _ENCODINGS}),
    "decimal": ("Decimal mark", {".": "point", ",": "comma"}),
    "header": ("Header", {True: "the first row names the columns", False: "none: the first row is data"}),
    "day_first": ("Dates like 01/02/2024", {True: "day first", False: "month first"}),
}
_MAY_BE_TYPED = ("separator", "quote", "encoding")
_FREE_TEXTS: dict[str, Any] = {"accept_new_options": True, "placeholder": "Pick or type one", "select_all": False}
_MOST_LEVELS_TO_ORDER = 100
_GAP_OFFERS_SHOWN, _MOST_GAP_OFFERS = 3, 50


def sheet_picker(key: str, choices: FileChoices, sheets: tuple[str, ...]) -> None:
    def pick(sheet: str | None) -> None:
        choices.sheet = "" if sheet is None or sheet == choices.picked_sheet else sheet

    if len(sheets) > 1:
        shown = choices.sheet or choices.picked_sheet
        st.selectbox("Sheet", width=320, **Binding(f"{key} sheet", shown, pick).among(sheets))


def file_form(scope: str, choices: ReadingChoices, table: Table | None) -> None:
    """The options for the whole file. `table` is None if it could not be read."""
    found = table.detected if table else ReadOptions()
    is_text = table is None or found.separator is not None
    names = [name for name in _CHOICES if is_text or name not in ("separator", "quote") or getattr(choices, name)]
    places = iter(place for _ in range(3) for place in st.columns(3, vertical_alignment="bottom"))
    for name in names:
        (label, titles), chosen, detected = _CHOICES[name], getattr(choices, name), getattr(found, name)
        next(places).selectbox(
            label,
            list(dict.fromkeys([*titles, *([] if chosen is None else [chosen])])),
            None,
            partial(_title, titles),
            placeholder="Detect" if detected is None else f"Detected: {_title(titles, detected)}",
            accept_new_options=name in _MAY_BE_TYPED,
            **bound(scope, choices, name).clearable(),
        )
    hint = "Detect" if found.skip_lines is None else f"Detected: {found.skip_lines}"
    next(places).number_input(
        "Lines to skip", 0, value=None, placeholder=hint, **bound(scope, choices, "skip_lines").clearable()
    )
    next(places).number_input(
        "Century: two-digit years count from",
        1000,
        2900,
        value=None,
        step=10,
        placeholder="Detect",
        help="With 1930, the year 54 is 1954 and 12 is 2012.",
        **bound(scope, choices, "century").clearable(),
    )
    next(places).checkbox(
        "Transpose",
        help="For a file that has a column for each sample.",
        **bound(scope, choices, "transpose").as_value(),
    )
    for place, name, label, usual in zip(
        st.columns(2),
        ("missing", "keep"),
        ("Texts that mean missing, in every column", "Texts to keep as real levels"),
        (("unknown", "None", "-", "-999"), ("NA", "N/A", "None", "?")),
        strict=True,
    ):
        options = list(dict.fromkeys([*usual, *getattr(choices, name)]))
        place.multiselect(label, options, **_FREE_TEXTS, **bound(scope, choices, name).as_default())


def _title(titles: dict[Any, str], value: object) -> str:
    return titles.get(value, str(value))


def column_form(scope: str, choices: ReadingChoices, table: Table) -> None:
    """One column's own gap codes, and the order of its levels."""
    left, right = st.columns(2)
    name = left.selectbox(
        "Set the gap codes or the order of one column", table.frame.columns, None, key=f"{scope} one column"
    )
    if name is not None:
        codes = choices.missing_in.get(name, ())
        right.multiselect(
            "Texts that mean missing in this column",
            list(dict.fromkeys(["-99", "-999", "0", "unknown", *codes])),
            **_FREE_TEXTS,
            **Binding(f"{scope} {name} codes", codes, partial(_set_or_clear, choices.missing_in, name)).as_default(),
        )
        if table.frame[name].dtype == "category":
            _order_form(f"{scope} {name}", choices, name, table.frame[name].cat.categories.tolist())
    made = [
        f"In {quote(column)}, missing means {listing(each, last='or')}." for column, each in choices.missing_in.items()
    ]
    made += [f"The order of {quote(column)} is {listing(levels, 8)}." for column, levels in choices.order.items()]
    if made:
        bullets(made)


def _set_or_clear(by_column: dict[str, tuple[str, ...]], name: str, texts: list[str]) -> None:
    by_column.pop(name, None)
    if texts:
        by_column[name] = tuple(texts)


def _order_form(scope: str, choices: ReadingChoices, name: str, levels: list[str]) -> None:
    """An order is applied only once it is whole, as the reader refuses one that lacks a level."""
    if not 2 <= len(levels) <= _MOST_LEVELS_TO_ORDER:
        return
    picked = st.multiselect("Its levels, lowest first", sorted(levels), placeholder="Pick them in order", key=scope)
    apply = partial(_set_or_clear, choices.order, name)
    with st.container(horizontal=True, vertical_alignment="center"):
        st.button("Use this order", disabled=len(picked) < len(levels), on_click=apply, args=(picked,))
        if name in choices.order:
            st.button("Forget my order", on_click=apply, args=([],))
        if 0 < len(picked) < len(levels):
            st.caption(f"{count(len(levels) - len(picked), 'level')} still to place.")


def offer_to_undo(choices: ReadingChoices) -> None:
    """The way back from a change to a column that keeps the file from being read."""

    def undo() -> None:
        choices.kinds, choices.order, choices.missing_in = {}, {}, {}

    if choices.kinds or choices.order or choices.missing_in:
        st.button("Undo my changes to the columns", on_click=undo)


def offer_gap_codes(choices: ReadingChoices, suspects: list[Notice]) -> None:
    """A warning and a button for each column that seems to hold gap codes."""

    def accept(*accepted: Notice) -> None:
        for each in accepted:
            name = str(each.column)
            choices.missing_in[name] = (*choices.missing_in.get(name, ()), *each.quoted)

    def offer(suspect: Notice) -> None:
        st.warning(escape_markdown(suspect.text), icon=":material/warning:")
        label = f"Count {listing(suspect.quoted)} as missing in {quote(str(suspect.column))}"
        st.button(escape_markdown(label), key=f"gap code {suspect.column}", on_click=accept, args=(suspect,))

    for suspect in suspects[:_GAP_OFFERS_SHOWN]:
        offer(suspect)
    if rest := suspects[_GAP_OFFERS_SHOWN:]:
        with st.expander(f"Gap codes in {count(len(rest), 'more column')}", key="more gap codes"):
            st.button(f"Count them as missing in all {len(suspects):,} columns", on_click=accept, args=tuple(suspects))
            for suspect in rest[:_MOST_GAP_OFFERS]:
                offer(suspect)
