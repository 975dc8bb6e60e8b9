"""Name the event and the goal, and see the cut-off and what follows from it."""

from typing import Any, NamedTuple

import streamlit as st

from ndt_core.decision.candidate import Candidate
from ndt_core.decision.goal import Goal
from ndt_core.ui.models import choice
from ndt_core.ui.runs.open_run import OpenRun
from ndt_core.ui.widgets import escape_markdown, friendly_errors, show_figure, show_listing, show_paragraphs
from ndt_core.views.decision import words
from ndt_core.views.decision.charts import decision_charts


class _GoalBox(NamedTuple):
    """A box for one of a goal's numbers."""

    field: str  # of `Goal`
    label: str
    hint: str
    is_share: bool = False  # A share is typed as a percentage.


class _Aim(NamedTuple):
    """A kind of goal, with the boxes for the numbers that it needs."""

    label: str
    boxes: tuple[_GoalBox, ...] = ()


_GAIN = _GoalBox("gain", "Gain for each event that you reach", "Such as 60")
_COST = _GoalBox("cost", "Cost of acting on one row", "Such as 30")
_CAPACITY = _GoalBox("capacity", "Rows that you can act on, in %", "Such as 20", is_share=True)
_SENSITIVITY = _GoalBox("sensitivity", "Events that you must catch, in %", "Such as 80", is_share=True)
_AIMS = {
    "money": _Aim("The most profit", (_GAIN, _COST)),
    "capacity": _Aim("A limit on how many", (_CAPACITY,)),
    "sensitivity": _Aim("A share to catch", (_SENSITIVITY,)),
    "rank": _Aim("Only a ranking"),
}


def _aim_name_of(goal: Goal | None) -> str:
    """Return the kind of a goal, as its name in `_AIMS`. A run without a goal starts at money."""
    if goal is None or goal.money:
        return "money"
    if goal.capacity is not None:
        return "capacity"
    if goal.sensitivity is not None:
        return "sensitivity"
    return "rank"


def _pick_event(opened: OpenRun, goal: Goal | None, scope: str) -> str:
    """Draw the box for the class to act on, and return the class. Without a goal, it starts at the rarest."""
    class_counts = opened.result.plan.task.class_counts
    classes = list(class_counts)
    rarest = min(classes, key=class_counts.__getitem__)
    start = goal.event if goal else rarest
    return st.selectbox("The event to act on", classes, index=classes.index(start), key=f"event {scope}")


def _pick_aim(goal: Goal | None, scope: str) -> _Aim:
    names = list(_AIMS)
    name = st.radio(
        "Your goal",
        names,
        index=names.index(_aim_name_of(goal)),
        format_func=lambda name: _AIMS[name].label,
        key=f"aim {scope}",
        horizontal=True,
    )
    return _AIMS[name]


def _number_box(box: _GoalBox, goal: Goal | None, scope: str) -> float | None:
    """Draw a box that starts from the run's goal, and return its number as a `Goal` holds it, or None if empty."""
    stored = getattr(goal, box.field) if goal else None
    if stored is None:
        start = None
    elif box.is_share:
        start = round(stored * 100, 10)  # Without rounding, 0.07 would become 7.000000000000001.
    else:
        start = float(stored)

    key = f"{box.field} {scope}"
    typed = st.number_input(box.label, value=start, format="%g", step=1.0, placeholder=box.hint, key=key)
    if typed is not None and box.is_share:
        return typed / 100
    return typed


def _save_goal(opened: OpenRun, event: str, numbers: dict[str, Any] | None) -> None:
    """Keep the goal with these numbers, or with None remove the run's goal, and draw the whole page again."""
    with st.spinner("Setting the cut-offs…"):
        goal = None if numbers is None else Goal(event, **numbers)
        opened.handle.set_choices(goal=goal)
    # A goal can change the model to take, which the visitor may be following.
    choice.write_address(opened)
    st.rerun()


def _apply_goal(opened: OpenRun, event: str, aim: _Aim, numbers: dict[str, Any]) -> None:
    """Keep the goal that was typed, or say what is wrong with its numbers."""
    if None in numbers.values():
        st.error("A box is empty. Fill it in, and apply again.")
        return
    for box in aim.boxes:
        if box.is_share and not 0 < numbers[box.field] <= 1:
            st.error("That is no share. Give a percentage above 0, up to 100.")
            return
    _save_goal(opened, event, numbers)


def _goal_form(opened: OpenRun, goal: Goal | None) -> None:
    # The keys follow the stored goal, so that one which another tab has set replaces what the boxes hold.
    scope = f"{opened.run.id} {goal}"
    # Streamlit holds back a form's values until it is submitted. The aim decides the form's boxes, so it stays outside.
    left, right = st.columns([1, 2], gap="large")
    with left:
        event = _pick_event(opened, goal, scope)
    with right:
        aim = _pick_aim(goal, scope)

    with st.form(f"goal {scope}", border=False), st.container(horizontal=True, vertical_alignment="bottom"):
        numbers = {box.field: _number_box(box, goal, scope) for box in aim.boxes}
        apply_pressed = st.form_submit_button("Apply", type="primary")
        remove_pressed = goal is not None and st.form_submit_button("Remove the goal")

    with friendly_errors():
        if apply_pressed:
            _apply_goal(opened, event, aim, numbers)
        elif remove_pressed:
            _save_goal(opened, event, numbers=None)


def show_decision_summary(opened: OpenRun, candidate: Candidate) -> None:
    """Draw a model's cut-off and what follows from it, in a few sentences, if the run has a goal."""
    result = opened.result
    goal = result.decision.choices.goal
    if goal is None:
        return
    # `app.css` styles the container by its key.
    with st.container(key="decision"):
        st.subheader(escape_markdown(words.headline(result, candidate, goal)), anchor=False)
        show_paragraphs(words.paragraphs(result, candidate, goal))


def decide_tab(opened: OpenRun, candidate: Candidate) -> None:
    """Draw the form that sets the run's goal, for its owner, and what acting on the goal brings, for everyone."""
    goal = opened.result.decision.choices.goal
    if opened.can_be_changed:
        if goal is None:
            st.write("Say what you will act on, and why. The cut-off is kept with this run, and goes into its exports.")
        _goal_form(opened, goal)
    elif opened.run.owned:
        st.info("This run was imported without its rows, so its goal cannot be changed here.")
    elif goal is None:
        st.info("This run has no goal yet. Only its owner can set one.")

    consequences = candidate.consequences
    if goal is None or consequences is None:
        return
    show_decision_summary(opened, candidate)
    if not words.is_worth_acting(opened.result):
        return
    for column, figure in zip(st.columns(2, gap="large"), decision_charts(consequences, goal), strict=True):
        with column:
            show_figure(figure, small=True)
    show_listing(words.consequences_table(consequences))
    show_listing(words.every_model(opened.result))
