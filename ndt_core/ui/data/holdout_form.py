"""The fold of the Data page that takes the analyst's own test rows, and checks them before the launch."""

import hashlib
from dataclasses import replace
from typing import NamedTuple

import streamlit as st

from ndt_core.analysis.source import Source
from ndt_core.errors import InputError
from ndt_core.limits import limit
from ndt_core.reading.provenance import frame_with_provenance
from ndt_core.study.holdout.file import HoldoutFile
from ndt_core.study.holdout.reading import HoldoutTable, read_holdout
from ndt_core.study.holdout.rows import check_holdout
from ndt_core.study.problem import Problem
from ndt_core.tables.read_options import ReadOptions
from ndt_core.tables.storage import parse_table
from ndt_core.tables.table import Table
from ndt_core.ui.data.draft import DraftTest, OpenDraft
from ndt_core.ui.widgets import bullets, escape_markdown, remember, show_error
from ndt_core.wording import count, quote

_ABOUT = (
    "If you have held rows out yourself, give them here, with the same columns and the target. The final models then "
    "learn from the whole table, and are judged on these rows, which choose nothing."
)
_N_FILES_TAKEN = "test files taken"  # a key of the session's state


class HoldoutChoice(NamedTuple):
    """What the form has come to."""

    test: HoldoutTable | None = None
    is_refused: bool = False


class _CheckedTest(NamedTuple):
    test: HoldoutTable
    n_rows: int  # that will judge the models
    notices: tuple[str, ...]


def holdout_form(draft: OpenDraft, table: Table, source: Source, problem: Problem | None) -> HoldoutChoice:
    """Draw the fold, and beneath it what came of any test file. That is checked once there is a `problem`."""
    with st.expander("Your own test rows"):
        st.caption(_ABOUT)
        # The draft holds the file, so the box is replaced by an empty one as soon as it has given one.
        key = f"test file box {st.session_state.get(_N_FILES_TAKEN, 0)}"
        max_megabytes = max(limit("MAX_FILE_MB"), 1)
        st.file_uploader("A test file", key=key, on_change=_take_file, args=(draft, key), max_upload_size=max_megabytes)

    # The container is drawn even when it is empty, so that the rest of the page keeps its position.
    with st.container():
        if draft.test is None:
            return HoldoutChoice()
        choice = _show_test(draft.test, table, source, problem)
        st.button("Remove the test file", on_click=setattr, args=(draft, "test", None), icon=":material/close:")
    return choice


def _take_file(draft: OpenDraft, key: str) -> None:
    file = st.session_state[key]
    if file:
        data = file.getvalue()
        draft.test = DraftTest(HoldoutFile(file.name, hashlib.sha256(data).hexdigest()), data)
        st.session_state[_N_FILES_TAKEN] = st.session_state.get(_N_FILES_TAKEN, 0) + 1


def _show_test(given: DraftTest, table: Table, source: Source, problem: Problem | None) -> HoldoutChoice:
    """Say how many of the file's rows will judge the models, or why they cannot."""
    name = quote(given.file.name)
    if problem is None or problem.questions:
        st.write(escape_markdown(f"The test file {name} is checked once you have seen to what is above."))
        return HoldoutChoice()

    # No check depends on these settings, so to change one reads nothing again.
    settings = replace(problem.settings.unconstrained, depth=None, seed=0)
    try:
        with st.spinner("Checking the test rows…"):
            checked = remember("test", (table, settings, given.file), lambda: _check(given, table, source, problem))
    except InputError as error:
        show_error(error)
        return HoldoutChoice(is_refused=True)
    st.write(escape_markdown(f"The final models will be judged on {count(checked.n_rows, 'test row')} of {name}."))
    if checked.notices:
        bullets(checked.notices)
    return HoldoutChoice(checked.test)


def _check(given: DraftTest, table: Table, source: Source, problem: Problem) -> _CheckedTest:
    if given.file.fingerprint:
        test = _from_earlier_run(given, table, problem)
    else:
        test = read_holdout(given.data, given.file, table, problem, source.options)
    holdout = check_holdout(test, table, problem)
    return _CheckedTest(test, len(holdout.problem.targets), holdout.notices)


def _from_earlier_run(given: DraftTest, table: Table, problem: Problem) -> HoldoutTable:
    """Return an earlier run's test rows. They are typed again if the table's columns have been changed since."""
    stored = parse_table(given.data)
    todays = {(column.name, column.kind, column.format) for column in table.columns}
    if all((column.name, column.kind, column.format) in todays for column in stored.columns):
        return HoldoutTable(given.file, stored)
    return read_holdout(frame_with_provenance(stored, ReadOptions()), given.file, table, problem)
