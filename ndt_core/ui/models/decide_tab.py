"""Name the event and the goal, and see the cut-off and what follows from it."""

from typing import Any

import streamlit as st

from ndt_core.decision.candidate import Candidate
from ndt_core.decision.goal import Goal
from ndt_core.ui.models import choice
from ndt_core.ui.runs.open_run import OpenRun
from ndt_core.ui.widgets import draw, escape_markdown, friendly_errors, show_listing
from ndt_core.views.decision import words
from ndt_core.views.decision.charts import decision_charts

_AIMS = {
    "money": "The most profit",
    "capacity": "A limit on how many",
    "sensitivity": "A share to catch",
    "rank": "Only a ranking",
}


def _aim_of(goal: Goal | None) -> str:
    if goal is None or goal.money:
        return "money"
    return "capacity" if goal.capacity is not None else "rank" if goal.sensitivity is None else "sensitivity"


def _numbers(aim: str, goal: Goal, scope: str) -> dict[str, Any]:
    """The boxes that the aim needs, which start from the run's goal. Their values are `None` until filled in."""

    def box(name: str, label: str, hint: str, percent: bool = False) -> float | None:
        kept = getattr(goal, name)
        start = None if kept is None else round(kept * 100, 10) if percent else float(kept)
        value = st.number_input(label, value=start, format="%g", step=1.0, placeholder=hint, key=f"{name} {scope}")
        return value / 100 if percent and value is not None else value

    if aim == "money":
        return {
            "gain": box("gain", "Gain for each event that you reach", "Such as 60"),
            "cost": box("cost", "Cost of acting on one row", "Such as 30"),
        }
    if aim == "capacity":
        return {"capacity": box("capacity", "Rows that you can act on, in %", "Such as 20", percent=True)}
    if aim == "sensitivity":
        return {"sensitivity": box("sensitivity", "Events that you must catch, in %", "Such as 80", percent=True)}
    return {}


def _goal_form(view: OpenRun, goal: Goal | None) -> None:
    counts = view.result.plan.task.class_counts
    classes, start = list(counts), goal or Goal(min(counts, key=counts.__getitem__))
    scope = f"{view.run.id} {goal}"  # a goal that another tab has set then replaces what the boxes hold
    left, right = st.columns([1, 2], gap="large")
    event = left.selectbox("The event to act on", classes, classes.index(start.event), key=f"event {scope}")
    aims = list(_AIMS)
    aim = right.radio("Your goal", aims, aims.index(_aim_of(goal)), _AIMS.__getitem__, f"aim {scope}", horizontal=True)
    with st.form(f"goal {scope}", border=False), st.container(horizontal=True, vertical_alignment="bottom"):
        numbers = _numbers(aim, start, scope)
        applied = st.form_submit_button("Apply", type="primary")
        cleared = goal is not None and st.form_submit_button("Remove the goal")
    with friendly_errors():
        if applied and None in numbers.values():
            st.error("A box is empty. Fill it in, and apply again.")
        elif applied and not all(0 < numbers[name] <= 1 for name in numbers.keys() & {"capacity", "sensitivity"}):
            st.error("That is no share. Give a percentage above 0, up to 100.")
        elif applied or cleared:
            with st.spinner("Setting the cut-offs…"):
                view.handle.set_choices(goal=Goal(event, **numbers) if applied else None)
            choice.write_address(view)  # a goal can change the model to take, which the visitor may be following
            st.rerun()


def decision_summary(view: OpenRun, final: Candidate) -> None:
    """The cut-off and what follows from it, in a few sentences. It draws nothing if the run has no goal."""
    if goal := view.result.decision.choices.goal:
        with st.container(key="decision"):
            st.subheader(escape_markdown(words.headline(view.result, final, goal)), anchor=False)
            st.write("\n\n".join(map(escape_markdown, words.paragraphs(view.result, final, goal))))


def decide_tab(view: OpenRun, final: Candidate) -> None:
    run, goal = view.run, view.result.decision.choices.goal
    if run.owned and run.has_rows:
        if goal is None:
            st.write("Say what you will act on, and why. The cut-off is kept with this run, and goes into its exports.")
        _goal_form(view, goal)
    elif run.owned:
        st.info("This run was imported without its rows, so its goal cannot be changed here.")
    elif goal is None:
        st.info("This run has no goal yet. Only its owner can set one.")
    if goal is None or final.consequences is None:
        return
    decision_summary(view, final)
    for place, figure in zip(st.columns(2, gap="large"), decision_charts(final.consequences, goal), strict=True):
        with place:
            draw(figure, small=True)
    show_listing(words.consequences_table(final.consequences))
    show_listing(words.every_model(view.result))
