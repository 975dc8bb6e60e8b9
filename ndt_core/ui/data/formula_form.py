"""The box in which the analyst adds columns by formulas and filters the rows, with a preview."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import streamlit as st

from ndt_core.errors import InputError
from ndt_core.formulas.syntax import name_in_formula
from ndt_core.preparation.formula_steps import FILTER
from ndt_core.preparation.prepared import PreparedTable
from ndt_core.study.formula_tables import formula_preparation, with_formulas
from ndt_core.study.settings import Settings
from ndt_core.tables.profile import describe
from ndt_core.tables.table import Table
from ndt_core.ui.data.binding import Binding, bound
from ndt_core.ui.data.choices import SheetChoices
from ndt_core.ui.widgets import bullets, escape_markdown, remember, show_error, show_rows
from ndt_core.wording import count

_PREVIEW_ROWS = 5
_ABOUT_FORMULAS = (
    "One a line, as `NAME = FORMULA`. Use `+ - * /` and brackets, `days from A to B`, `date of YEAR, MONTH, DAY`, or "
    "a test, which gives yes or no. A gap in gives a gap out, and so does a division by zero."
)
_ABOUT_FILTER = (
    "Tests such as `Age >= 18`, `Job is one of fixed, freelance` or `Income is not missing`, joined by `and` or `or`. "
    "The models give no prediction for other rows."
)


class WithFormulas(NamedTuple):
    """What the box holds, and the table as the rest of the question is to offer it."""

    table: Table  # with the derived columns, and only the rows that pass the filter
    derive: tuple[str, ...] = ()
    where: str | None = None


def formula_form(scope: str, table: Table, choices: SheetChoices) -> WithFormulas | None:
    """Show the box, and return what it holds. While that has a fault, show the fault and return `None`."""
    settings = Settings(
        choices.target or "",
        protocol=choices.protocol,
        use=choices.use,
        as_is=choices.as_is,
        derive=tuple(line.strip() for line in choices.derive if line.strip()),
    )
    where = choices.where.strip() or None

    with st.expander("Formulas and a filter", expanded=bool(settings.derive or where)):
        _formulas_box(scope, choices, table)
        derived_table = None
        try:
            derived_table = remember("formulas", (table, settings), lambda: with_formulas(table, settings))
        except InputError as error:
            show_error(error)
        if derived_table is not None and settings.derive:
            _show_derived_columns(scope, derived_table, choices)

        _filter_box(scope, choices, derived_table or table)
        if derived_table is None:
            return None
        if not settings.derive and where is None:
            return WithFormulas(table)
        settings = replace(settings, where=where)
        try:
            prepared = remember("filter", (table, settings), lambda: _prepare(table, settings))
        except InputError as error:
            show_error(error)
            return None
        for notice in prepared.notices:
            if notice.kind == FILTER:
                st.caption(escape_markdown(notice.text))
    return WithFormulas(prepared.table, settings.derive, where)


def _prepare(table: Table, settings: Settings) -> PreparedTable:
    """Return the filtered table without the columns of gap codes, which the audit adds and no setting names."""
    prepared = formula_preparation(table, settings).prepare_table(table)
    columns = tuple(column for column in prepared.table.columns if not column.format.is_of_codes)
    frame = prepared.table.frame[[column.name for column in columns]]
    return replace(prepared, table=replace(prepared.table, frame=frame, columns=columns))


def _formulas_box(scope: str, choices: SheetChoices, table: Table) -> None:
    text = "\n".join(choices.derive)

    def take_text(typed: str) -> None:
        choices.derive = tuple(typed.split("\n"))

    def add_name(name: str) -> None:
        take_text(_with_name("\n".join(choices.derive), name))

    text_place, picker_place = st.columns([3, 1])
    with text_place:
        binding = Binding(f"{scope} derive", text, take_text)
        st.text_area("Formulas", placeholder="LTV = Amount / Price", **binding.as_value())
    with picker_place:
        _column_picker(f"{scope} name for formulas", "Add a column to the formulas", table, add_name)
    st.caption(_ABOUT_FORMULAS)


def _filter_box(scope: str, choices: SheetChoices, table: Table) -> None:
    def add_name(name: str) -> None:
        choices.where = _with_name(choices.where, name)

    text_place, picker_place = st.columns([3, 1])
    with text_place:
        st.text_input("Keep only the rows where", placeholder="Age >= 18", **bound(scope, choices, "where").as_value())
    with picker_place:
        _column_picker(f"{scope} name for filter", "Add a column to the filter", table, add_name)
    st.caption(_ABOUT_FILTER)


def _with_name(text: str, name: str) -> str:
    """Return a text with a column's name at its end, in any quotes that it needs."""
    if text[-1:].strip():
        text += " "
    return f"{text}{name_in_formula(name)} "


def _column_picker(key: str, label: str, table: Table, on_pick: Callable[[str], None]) -> None:
    """Show a list of the columns, which is empty again once one has been picked."""

    def take_pick(name: str | None) -> None:
        if name is not None:
            on_pick(name)

    names = table.frame.columns.tolist()
    st.selectbox(label, placeholder="Pick a column", **Binding(key, None, take_pick).among(names))


def _show_derived_columns(scope: str, table: Table, choices: SheetChoices) -> None:
    """Show the first rows of the derived columns beside those that they read, and a way to leave some out."""
    derived = [column for column in table.columns if column.format.formulas]
    names = [column.name for column in derived]
    parents = [parent.name for column in derived for parent in column.format.raw_parents]
    show_rows(table.frame[list(dict.fromkeys([*names, *parents]))].head(_PREVIEW_ROWS), table.columns)
    lines = []
    for column in derived:
        values = describe(table, column.name) if column.used else column.reason.removesuffix(".")
        lines.append(f"{column.name}: {values}; {count(column.missing, 'gap')}.")
    bullets(lines)

    def take_dropped(picked: list[str]) -> None:
        choices.dropped = (*(name for name in choices.dropped if name not in names), *picked)

    binding = Binding(
        f"{scope} dropped formulas", tuple(name for name in choices.dropped if name in names), take_dropped
    )
    about = "Such a column is no feature. Other formulas and the filter can still read it."
    st.multiselect("Leave these out of the models", names, placeholder="None", help=about, **binding.as_default())
