"""Today's policy: typed or uploaded by the owner, and set beside the model to take."""

import numpy as np
import streamlit as st

from ndt_core.decision.candidate import Candidate
from ndt_core.decision.own.columns import encoder_for
from ndt_core.decision.own.comparing import held_out_result
from ndt_core.errors import InputError
from ndt_core.models.rules_file.source import decoded
from ndt_core.models.rules_file.writing import gap_text, levels_text, name_text
from ndt_core.runs.access import Rows
from ndt_core.runs.run import hashed
from ndt_core.tables.encoding.features import Input
from ndt_core.ui.models import choice
from ndt_core.ui.paths import page_file
from ndt_core.ui.runs.open_run import OpenRun
from ndt_core.ui.widgets import friendly_errors, heading, show_error, show_listing, show_rows
from ndt_core.views.text import own_knowledge
from ndt_core.views.text.model_facts import facts

_HOW = (
    "A line is a test, a colon and its points, such as `Income < 80: 3`. With no points it is worth 1. Join tests with "
    "`and`. A row is acted on from 1 point, or from those of a last line such as `act from 6`."
)
_FOR_A_NUMBER = (
    "A line is a test, a colon and its points, such as `Rooms >= 3: 200`. Join tests with `and`. With a line such as "
    "`start at 500`, the prediction is that plus the points. Without it, the start and a point's worth are fitted."
)
_MOST_SHOWN = 500  # rows


def _test(source: Input) -> str | None:
    """The boxes for one test on this column, and its text once they are filled in."""
    is_set, subject = source.kind == "categorical", name_text(source.name)
    signs = ["is one of", "is not one of"] if is_set else ["<", "<=", ">", ">=", "is"]
    if (sign := st.selectbox("Test", [*signs, "is missing"], width=150)) == "is missing":
        return f"{subject} is {gap_text(source)}"
    if is_set:
        given = levels_text(st.multiselect("Levels", source.levels, key=f"policy levels {source.name}"), source)
    else:
        is_time = source.format is not None and source.format.display != "number"
        hint = "2024-01-31" if source.kind == "date" else "14:05:00" if is_time else "A number"
        given = st.text_input("Value", key=f"policy value {source.name}", placeholder=hint).strip()
        given = name_text(given) if given and is_time else given
    return f"{subject} {sign} {given}" if given else None


def _line_builder(rows: Rows, key: str) -> None:
    inputs = encoder_for(rows.refitter.problem, with_left_out=True).by_name

    def add(line: str) -> None:
        st.session_state[key] = f"{st.session_state[key].rstrip()}\n{line}\n".lstrip()

    with st.container(horizontal=True, vertical_alignment="bottom"):
        test = _test(inputs[st.selectbox("Column", list(inputs), key="policy column")])
        points = st.number_input("Points", value=1, step=1, width=130)
        why = None if test else "First give a value, or pick the levels."
        st.button("Add this line", on_click=add, args=(f"{test}: {points}",), disabled=not test, help=why)


def _take_file(box: str, key: str) -> None:
    try:
        st.session_state[key] = decoded(file.getvalue()) if (file := st.session_state[box]) else st.session_state[key]
    except InputError as error:
        st.session_state["refused policy"] = error


@st.fragment
def _form(view: OpenRun) -> None:
    kept = view.result.decision.choices.policy
    fold = st.expander(
        "Change today's policy" if kept else "Compare with today's policy", key="policy fold", on_change="rerun"
    )
    if not fold.open or (rows := view.handle.rows()) is None:
        return
    key = f"policy {hashed(f'{view.handle.link} {kept}')[:12]}"  # one that another tab has set replaces what is typed
    st.session_state.setdefault(key, kept or "")
    with fold, friendly_errors():
        _line_builder(rows, key)
        text = st.text_area("The rules that you use today", height=170, key=key, persist_state="session")
        st.caption(_HOW if view.result.plan.classes else _FOR_A_NUMBER)
        st.file_uploader(
            "Or a rules file", key="policy file", on_change=_take_file, args=("policy file", key), max_upload_size=1
        )
        if refusal := st.session_state.pop("refused policy", None):
            show_error(refusal)
        with st.container(horizontal=True):
            compared, removed = st.button("Compare", type="primary"), bool(kept) and st.button("Remove the policy")
        if compared or removed:
            with st.spinner("Scoring it on the test rows…"):
                view.handle.set_choices(policy=f"{text.rstrip()}\n" if compared else None)
            st.rerun()


def _changed_rows(view: OpenRun, policy: Candidate) -> None:
    """For those who may see rows. A model that has learnt from them all would not be the one in the table."""
    if view.result.decision.choices.refit_all or not view.run.shows_rows or not view.run.has_rows:
        return
    fold = st.expander("The rows that change sides", key="changed rows", on_change="rerun")
    if not fold.open or (rows := view.handle.rows()) is None:
        return
    refitter, event = rows.refitter, policy.model.decision.event
    both = (view.result.decision.recommended, policy)
    own, other = (held_out_result(refitter, each.model).chosen == event for each in both)
    for title, changed in (("Only the model to take acts", own & ~other), ("Only today's policy acts", other & ~own)):
        places = refitter.problem.rows[refitter.fold.split.test[np.flatnonzero(changed)]][:_MOST_SHOWN]
        names = dict.fromkeys([refitter.problem.target, *(n for each in both for n in each.model.encoder.by_name)])
        with fold:
            heading(title, f"The first {_MOST_SHOWN}." * (len(places) == _MOST_SHOWN), small=True)
            show_rows(rows.table.frame.iloc[places][list(names | dict.fromkeys(rows.table.frame))], rows.table.columns)


def show(view: OpenRun) -> None:
    result = view.result
    if policy := result.decision.policy:
        heading(policy.model.title, facts(result, policy))
        address = {"run": view.handle.link, **choice.address_of(policy)}
        st.page_link(page_file("trees"), label="See it as a card", icon=":material/account_tree:", query_params=address)
        if sides := own_knowledge.sides(result):
            show_listing(sides)
            _changed_rows(view, policy)
    if view.run.owned and view.run.has_rows:
        _form(view)
