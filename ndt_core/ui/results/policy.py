"""Today's policy: typed or uploaded by the owner, and set beside the model to take."""

from datetime import timedelta

import numpy as np
import streamlit as st

from ndt_core.arrays import Mask
from ndt_core.decision.candidate import Candidate
from ndt_core.decision.own.columns import encoder_for
from ndt_core.decision.own.comparing import held_out_result
from ndt_core.decision.own.policy import with_its_class
from ndt_core.errors import InputError
from ndt_core.limits import limit
from ndt_core.models.rules_file.source import decoded
from ndt_core.models.rules_file.writing import gap_text, levels_text, name_text
from ndt_core.runs.access import LoadedTable
from ndt_core.runs.run import hashed
from ndt_core.tables.encoding.features import Input
from ndt_core.ui.models import choice
from ndt_core.ui.paths import page_file
from ndt_core.ui.runs.open_run import OpenRun
from ndt_core.ui.widgets import (
    escape_markdown,
    friendly_errors,
    heading,
    show_error,
    show_listing,
    show_rows,
    show_toast,
)
from ndt_core.views.text import own_knowledge
from ndt_core.views.text.model_facts import facts

_LEVEL_TESTS = ("is one of", "is not one of")
_VALUE_TESTS = ("<", "<=", ">", ">=", "is")
_GAP_TEST = "is missing"
_MOST_ROWS_SHOWN = 500
_MOST_FILE_MB = 1
_MOST_UNSAVED_POLICIES = 200

# Keys of the session's state.
_FILE_KEY = "policy file"
_FOLD_KEY = "policy fold"
_REFUSAL_KEY = "refused policy"
_JUST_SAVED_KEY = "just saved the policy"


# Writing the policy


def _value_box(column: Input) -> str:
    """Draw a box for one value of a column, and return what is typed as a rules file spells it."""
    is_time = column.format is not None and column.format.display != "number"
    if column.kind == "date":
        hint = "2024-01-31"
    elif is_time:
        hint = "14:05:00"
    else:
        hint = "A number"
    typed = st.text_input("Value", key=f"policy value {column.name}", placeholder=hint).strip()
    if typed and is_time:
        # A bare colon would end the test, so a time is quoted as a name is.
        return name_text(typed)
    return typed


def _test_boxes(column: Input) -> str | None:
    """Draw the boxes for one test on a column, and return the test's text once they are filled in."""
    has_levels = column.kind == "categorical"
    tests = _LEVEL_TESTS if has_levels else _VALUE_TESTS
    test = st.selectbox("Test", [*tests, _GAP_TEST], width=150)
    subject = name_text(column.name)
    if test == _GAP_TEST:
        return f"{subject} is {gap_text(column)}"

    if has_levels:
        levels = st.multiselect("Levels", column.levels, key=f"policy levels {column.name}")
        operand = levels_text(levels, column)
    else:
        operand = _value_box(column)
    if not operand:
        return None
    return f"{subject} {test} {operand}"


def _append_line(text_key: str, line: str) -> None:
    """Add a line to the policy's text box. Streamlit lets only a callback change a box that is on the page."""
    text = st.session_state[text_key].rstrip()
    st.session_state[text_key] = f"{text}\n{line}\n".lstrip()


def _line_builder(rows: LoadedTable, text_key: str) -> None:
    """Draw the boxes that write one line of the policy, for an analyst who does not know how lines are spelt."""
    columns = encoder_for(rows.refitter.problem, with_left_out=True).by_name
    with st.container(horizontal=True, vertical_alignment="bottom"):
        name = st.selectbox("Column", list(columns), key="policy column")
        test = _test_boxes(columns[name])
        points = st.number_input("Points", value=1, step=1, width=130)
        why_disabled = None if test else "First give a value, or pick the levels."
        st.button(
            "Add this line",
            on_click=_append_line,
            args=(text_key, f"{test}: {points}"),
            disabled=not test,
            help=why_disabled,
        )


def _take_text_from_file(text_key: str) -> None:
    """Put the uploaded rules file into the policy's text box. Taking the file away leaves the text as it is."""
    file = st.session_state[_FILE_KEY]
    if not file:
        return
    try:
        st.session_state[text_key] = decoded(file.getvalue())
    except InputError as error:
        # What a callback draws goes to the top of the page, so the error waits to be shown under the box.
        st.session_state[_REFUSAL_KEY] = error


def _file_box(text_key: str) -> None:
    st.file_uploader(
        "Or a rules file",
        key=_FILE_KEY,
        on_change=_take_text_from_file,
        args=(text_key,),
        max_upload_size=_MOST_FILE_MB,
    )
    refusal = st.session_state.pop(_REFUSAL_KEY, None)
    if refusal:
        show_error(refusal)


def _class_box(classes: tuple[str, ...], key: str) -> str | None:
    """Ask which class the rules pick out, and return the answer. A number has no class, and is not asked."""
    if not classes:
        return None
    return st.selectbox(
        "Which class do the rules pick out?",
        classes,
        index=None,
        placeholder="As the rules or the data say",
        help="Rules that turn applicants down pick out the bad ones, whichever class you act on.",
        key=key,
        width=320,
    )


@st.cache_resource(max_entries=_MOST_UNSAVED_POLICIES, ttl=timedelta(hours=limit("DRAFT_HOURS")), show_spinner=False)
def _unsaved(fingerprint: str) -> dict[str, str]:
    """Return the place for a policy that is typed but not yet compared. Unlike a session, it outlasts a reload."""
    return {}


def _save_policy(opened: OpenRun, text: str | None, unsaved: dict[str, str]) -> None:
    """Keep a policy with the run, or with None remove it, and draw the whole page again."""
    with st.spinner("Scoring it on the test rows…"):
        opened.handle.set_choices(policy=text)
    unsaved.clear()
    st.session_state[_JUST_SAVED_KEY] = text is not None
    st.rerun()


@st.fragment
def _policy_form(opened: OpenRun) -> None:
    """Draw the fold in which the owner writes the policy. The rows are loaded only once it is opened."""
    stored_text = opened.result.decision.choices.policy
    # The keys follow the stored policy, so that one which another tab has set replaces what is typed here.
    fingerprint = hashed(f"{opened.run.id} {stored_text}")
    unsaved = _unsaved(fingerprint)
    if unsaved:
        st.session_state.setdefault(_FOLD_KEY, True)

    title = "Change today's policy" if stored_text else "Compare with today's policy"
    fold = st.expander(title, key=_FOLD_KEY, on_change="rerun")
    if not fold.open:
        return
    rows = opened.handle.rows()
    if rows is None:
        return

    text_key = f"policy {fingerprint[:12]}"
    st.session_state.setdefault(text_key, unsaved.get("text", stored_text or ""))

    with fold, friendly_errors():
        _line_builder(rows, text_key)
        # Streamlit forgets a widget that is not drawn, so without `persist_state` closing the fold would lose the text.
        text = st.text_area("The rules that you use today", height=170, key=text_key, persist_state="session")
        unsaved.clear()
        if text != (stored_text or ""):
            unsaved["text"] = text
        st.caption(opened.target_pages.policy_help)
        picked_out = _class_box(opened.result.plan.classes, f"class of {text_key}")
        _file_box(text_key)
        with st.container(horizontal=True):
            compare_pressed = st.button("Compare", type="primary")
            remove_pressed = bool(stored_text) and st.button("Remove the policy")
        if compare_pressed:
            goal = opened.result.decision.choices.goal
            _save_policy(opened, with_its_class(rows.refitter, f"{text.rstrip()}\n", picked_out, goal), unsaved)
        elif remove_pressed:
            _save_policy(opened, None, unsaved)


# Comparing it with the model to take


def _show_held_out_rows(rows: LoadedTable, title: str, is_shown: Mask, first_columns: list[str]) -> None:
    """Draw the held-out rows that `is_shown` marks, with `first_columns` before the table's others."""
    held_out = rows.refitter.held_out
    rows_in_problem = held_out.rows[np.flatnonzero(is_shown)]
    rows_in_table = held_out.problem.rows[rows_in_problem][:_MOST_ROWS_SHOWN]
    remark = ""
    if len(rows_in_table) == _MOST_ROWS_SHOWN:
        remark = f"The first {_MOST_ROWS_SHOWN}."
    heading(title, remark, small=True)

    table = rows.held_out_table()
    frame = table.frame
    names = list(dict.fromkeys([*first_columns, *frame.columns]))
    show_rows(frame.iloc[rows_in_table][names], table.columns)


def _show_changed_rows(opened: OpenRun, policy: Candidate) -> None:
    """Draw, for a visitor who may see rows, those on which only one of the policy and the model to take acts."""
    run = opened.run
    decision = opened.result.decision
    # A model that was refitted on all rows is not the one whose counts stand in the table above.
    if decision.choices.refit_all or not run.shows_rows or not run.has_rows:
        return
    fold = st.expander("The rows that change sides", key="changed rows", on_change="rerun")
    if not fold.open:
        return
    rows = opened.handle.rows()
    if rows is None:
        return

    model = decision.recommended.model
    event = policy.model.decision_rule.event
    model_acts = held_out_result(rows.refitter, model).chosen == event
    policy_acts = held_out_result(rows.refitter, policy.model).chosen == event
    first_columns = [rows.refitter.problem.target, *model.encoder.by_name, *policy.model.encoder.by_name]
    with fold:
        _show_held_out_rows(rows, "Only the model to take acts", model_acts & ~policy_acts, first_columns)
        _show_held_out_rows(rows, "Only today's policy acts", policy_acts & ~model_acts, first_columns)


def _show_comparison(opened: OpenRun, policy: Candidate) -> None:
    result = opened.result
    heading(policy.model.title, facts(result, policy))
    verdict = result.verdict
    if verdict and verdict.against_policy:
        st.write(escape_markdown(verdict.against_policy))
        # The form may fill the screen, so the outcome of its press is also shown where no scrolling can hide it.
        if st.session_state.pop(_JUST_SAVED_KEY, False):
            show_toast(verdict.against_policy)
    query = choice.query_for(opened, policy)
    st.page_link(page_file("trees"), label="See it as a card", icon=":material/account_tree:", query_params=query)
    sides = own_knowledge.sides(result)
    if sides:
        show_listing(sides)
        _show_changed_rows(opened, policy)


def show(opened: OpenRun) -> None:
    """Draw how any policy stands against the model to take and, for the owner, the form that sets one."""
    policy = opened.result.decision.policy
    if policy:
        _show_comparison(opened, policy)
    if opened.can_be_changed:
        _policy_form(opened)
