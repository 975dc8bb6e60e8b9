"""Overrides for how a file is read, as a whole and column by column."""

from collections.abc import Iterator
from functools import partial
from typing import Any, NamedTuple

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from ndt_core.tables.read_options import ReadOptions
from ndt_core.tables.table import Table
from ndt_core.ui.data.binding import Binding, bound
from ndt_core.ui.data.choices import FileChoices, ReadingChoices
from ndt_core.ui.widgets import bullets
from ndt_core.wording import count, listing, quote


class _OptionBox(NamedTuple):
    """A box in which one of the `ReadOptions` is picked."""

    field: str
    label: str
    titles: dict[Any, str]  # of the values on offer
    may_be_typed: bool = False
    is_for_text_files: bool = False

    def title_of(self, value: object) -> str:
        """Return the words for a value. One that was typed stands for itself."""
        return self.titles.get(value, str(value))


_ENCODINGS = ("utf-8", "utf-16", "cp1252", "cp1250", "cp1251", "cp1254", "cp1257", "shift_jis", "gb18030")
_SEPARATORS = {",": "comma", ";": "semicolon", "\t": "tab", "|": "bar", " ": "spaces"}
_QUOTES = {'"': "double quote", "'": "apostrophe", "none": "none"}
_OPTION_BOXES = (
    _OptionBox("separator", "Separator", _SEPARATORS, may_be_typed=True, is_for_text_files=True),
    _OptionBox("quote", "Quote around cells", _QUOTES, may_be_typed=True, is_for_text_files=True),
    _OptionBox("encoding", "Encoding", {name: name for name in _ENCODINGS}, may_be_typed=True),
    _OptionBox("decimal", "Decimal mark", {".": "point", ",": "comma"}),
    _OptionBox("header", "Header", {True: "the first row names the columns", False: "none: the first row is data"}),
    _OptionBox("day_first", "Dates like 01/02/2024", {True: "day first", False: "month first"}),
)
_BOXES_IN_A_ROW = 3
_MOST_LEVELS_TO_ORDER = 100
_MOST_LEVELS_NAMED = 8


def sheet_picker(key: str, choices: FileChoices, sheets: tuple[str, ...]) -> None:
    """Show the choice among a workbook's sheets, if it has several."""
    if len(sheets) <= 1:
        return

    def take_sheet(sheet: str | None) -> None:
        if sheet is None or sheet == choices.picked_sheet:
            choices.sheet = ""
        else:
            choices.sheet = sheet

    binding = Binding(f"{key} sheet", choices.sheet or choices.picked_sheet, take_sheet)
    st.selectbox("Sheet", width=320, **binding.among(sheets))


# The whole file.


def file_form(scope: str, choices: ReadingChoices, table: Table | None) -> None:
    """Show the options for the whole file. `table` is `None` if the file could not be read."""
    detected = table.detected if table else ReadOptions()
    may_be_text = table is None or detected.separator is not None
    places = _grid_places()

    for box in _OPTION_BOXES:
        # An option that is set stays on the page, so that it can be cleared.
        if may_be_text or not box.is_for_text_files or getattr(choices, box.field):
            with next(places):
                _pick_option(scope, choices, box, getattr(detected, box.field))

    next(places).number_input(
        "Lines to skip",
        min_value=0,
        value=None,
        placeholder="Detect" if detected.skip_lines is None else f"Detected: {detected.skip_lines}",
        **bound(scope, choices, "skip_lines").clearable(),
    )
    next(places).number_input(
        "Century: two-digit years count from",
        min_value=1000,
        max_value=2900,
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

    left, right = st.columns(2)
    with left:
        usual_gaps = ("unknown", "None", "-", "-999")
        _pick_texts("Texts that mean missing, in every column", usual_gaps, bound(scope, choices, "missing"))
    with right:
        usual_markers = ("NA", "N/A", "None", "?")
        _pick_texts("Texts to keep as real levels", usual_markers, bound(scope, choices, "keep"))


def _grid_places() -> Iterator[DeltaGenerator]:
    """Yield places from left to right. A further row is added to the page when its first place is asked for."""
    while True:
        yield from st.columns(_BOXES_IN_A_ROW, vertical_alignment="bottom")


def _pick_option(scope: str, choices: ReadingChoices, box: _OptionBox, detected: object) -> None:
    """Show one option's box. While it is empty, it says what was detected."""
    options = list(box.titles)
    chosen = getattr(choices, box.field)
    if chosen is not None and chosen not in options:
        options.append(chosen)
    st.selectbox(
        box.label,
        options,
        index=None,
        format_func=box.title_of,
        placeholder="Detect" if detected is None else f"Detected: {box.title_of(detected)}",
        accept_new_options=box.may_be_typed,
        **bound(scope, choices, box.field).clearable(),
    )


def _pick_texts(label: str, usual: tuple[str, ...], binding: Binding) -> None:
    """Show a box in which any texts can be typed, and the `usual` ones picked."""
    options = list(dict.fromkeys([*usual, *binding.value]))
    st.multiselect(
        label,
        options,
        accept_new_options=True,
        placeholder="Pick or type one",
        select_all=False,
        **binding.as_default(),
    )


# One column.


def column_form(scope: str, choices: ReadingChoices, table: Table) -> None:
    """Show the form for one column's own gap codes, order of levels and century, and list those that are set."""
    left, right = st.columns(2)
    name = left.selectbox(
        "Set the gap codes, order or century of one column", table.frame.columns, index=None, key=f"{scope} one column"
    )
    if name is not None:
        take_codes = partial(_set_or_clear, choices.missing_in, name)
        binding = Binding(f"{scope} {name} codes", choices.missing_in.get(name, ()), take_codes)
        with right:
            _pick_texts("Texts that mean missing in this column", ("-99", "-999", "0", "unknown"), binding)
        if table.frame[name].dtype == "category":
            _order_form(f"{scope} {name}", choices, name, table.frame[name].cat.categories.tolist())
        elif table.frame[name].dtype.kind == "M":
            _century_form(f"{scope} {name} century", choices, name)

    sentences = []
    for column, codes in choices.missing_in.items():
        sentences.append(f"In {quote(column)}, missing means {listing(codes, last='or')}.")
    for column, levels in choices.order.items():
        sentences.append(f"The order of {quote(column)} is {listing(levels, _MOST_LEVELS_NAMED)}.")
    for column, century in choices.century_in.items():
        sentences.append(f"In {quote(column)}, two-digit years lie from {century} to {century + 99}.")
    if sentences:
        bullets(sentences)


def _century_form(key: str, choices: ReadingChoices, name: str) -> None:
    """Show the box for the century of one column of dates."""

    def take_century(century: int | None) -> None:
        choices.century_in.pop(name, None)
        if century is not None:
            choices.century_in[name] = century

    st.number_input(
        "Its century: two-digit years count from",
        min_value=1000,
        max_value=2900,
        value=None,
        step=10,
        placeholder="Detect",
        width=320,
        **Binding(key, choices.century_in.get(name), take_century).clearable(),
    )


def _set_or_clear(by_column: dict[str, tuple[str, ...]], name: str, texts: list[str]) -> None:
    """Give a column these texts and move it to the end, or remove it if there are none."""
    by_column.pop(name, None)
    if texts:
        by_column[name] = tuple(texts)


def _order_form(scope: str, choices: ReadingChoices, name: str, levels: list[str]) -> None:
    """Show the form that orders a column's levels. The reader refuses an order that lacks one, so it must be whole."""
    if not 2 <= len(levels) <= _MOST_LEVELS_TO_ORDER:
        return
    picked = st.multiselect("Its levels, lowest first", sorted(levels), placeholder="Pick them in order", key=scope)
    n_unplaced = len(levels) - len(picked)
    set_order = partial(_set_or_clear, choices.order, name)
    with st.container(horizontal=True, vertical_alignment="center"):
        st.button("Use this order", disabled=n_unplaced > 0, on_click=set_order, args=(picked,))
        if name in choices.order:
            st.button("Forget my order", on_click=set_order, args=([],))
        if picked and n_unplaced > 0:
            st.caption(f"{count(n_unplaced, 'level')} still to place.")


def offer_to_undo(choices: ReadingChoices) -> None:
    """Show the way back from a change to a column that keeps the file from being read."""

    def undo() -> None:
        choices.kinds = {}
        choices.order = {}
        choices.missing_in = {}

    if choices.kinds or choices.order or choices.missing_in:
        st.button("Undo my changes to the columns", on_click=undo)
