"""The audit's warnings on the Data page, each with the button that accepts its remedy."""

from collections.abc import Sequence

import streamlit as st

from ndt_core.notices import Notice
from ndt_core.preparation.audit.gap_codes import suspected_gaps
from ndt_core.preparation.proposals import Proposal, remedy_of
from ndt_core.tables.table import Table
from ndt_core.ui.data.checks import Checked
from ndt_core.ui.data.choices import SheetChoices
from ndt_core.ui.widgets import escape_markdown, remember
from ndt_core.wording import count

_GAP_WARNINGS_UNFOLDED = 3
_MOST_GAP_WARNINGS_FOLDED = 50


def show_gap_codes(table: Table, choices: SheetChoices, target: str, dropped: Sequence[str]) -> None:
    """Show a warning for each column in use that seems to hold gap codes. This needs no problem that can be run."""
    suspects = remember("gaps", table, lambda: suspected_gaps(table))
    dropped_names = set(dropped)
    suspects = [suspect for suspect in suspects if suspect.column not in dropped_names]

    def show(some_suspects: list[Proposal]) -> None:
        for suspect in some_suspects:
            _show_warning(suspect, choices, target, key=f"gap code {suspect.column}")

    def accept_all() -> None:
        for suspect in suspects:
            choices.accept(suspect.remedy, target)

    show(suspects[:_GAP_WARNINGS_UNFOLDED])
    folded = suspects[_GAP_WARNINGS_UNFOLDED:]
    if folded:
        with st.expander(f"Gap codes in {count(len(folded), 'more column')}", key="more gap codes"):
            st.button(f"Count them as missing in all {len(suspects):,} columns", on_click=accept_all)
            show(folded[:_MOST_GAP_WARNINGS_FOLDED])


def show_notices(checked: Checked, choices: SheetChoices, target: str) -> None:
    """Show the audit's warnings and the problem's notices, but for gap codes, which have their own place."""
    for index, notice in enumerate((*checked.warnings, *checked.problem.notices)):
        if notice.kind == "gap codes":
            continue
        if remedy_of(notice) is not None or notice in checked.warnings:
            _show_warning(notice, choices, target, key=f"mend {index} {notice.column}")
        else:
            st.info(escape_markdown(notice.text), icon=":material/info:")


def _show_warning(notice: Notice, choices: SheetChoices, target: str, key: str) -> None:
    """Show a warning. If it has a remedy, a button with this `key` accepts that."""
    st.warning(escape_markdown(notice.text), icon=":material/warning:")
    remedy = remedy_of(notice)
    if remedy is not None:
        st.button(escape_markdown(remedy.label), key=key, on_click=choices.accept, args=(remedy, target))
