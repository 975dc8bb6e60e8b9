"""Name the event and the goal, and see the cut-off and what follows from it."""

from typing import Any, NamedTuple

import streamlit as st

from ndt_core.decision.candidate import Candidate
from ndt_core.decision.goal import MOST_TO_REFER, Goal
from ndt_core.ui.models import choice
from ndt_core.ui.runs.open_run import OpenRun
from ndt_core.ui.widgets import escape_markdown, friendly_errors, show_figure, show_listing, show_paragraphs
from ndt_core.views.decision import words
from ndt_core.views.decision.charts import decision_charts
from ndt_core.views.decision.strategy import strategy_table
from ndt_core.wording import number_label


class _GoalBox(NamedTuple):
    """A box for one of a goal's amounts or shares."""

    field: str  # of `Goal`
    label: str
    hint: str
    is_share: bool = False  # A share is typed as a percentage, and an amount as a number or a formula.


class _Aim(NamedTuple):
    """A kind of goal, with the boxes for the numbers that it needs."""

    label: str
    boxes: tuple[_GoalBox, ...] = ()


_GAIN = _GoalBox("gain", "Gain for each event that you reach", "Such as 60, or 0.7 * Amount")
_COST = _GoalBox("cost", "Cost of acting on one row", "Such as 30, or 0.1 * Amount")
_CAPACITY = _GoalBox("capacity", "Rows that you can act on, in %", "Such as 20", is_share=True)
_SENSITIVITY = _GoalBox("sensitivity", "Events that you must catch, in %", "Such as 80", is_share=True)
_REFER = _GoalBox("refer", "Rows to review by hand, in %", "None, or such as 10", is_share=True)
_ABOUT_AMOUNTS = (
    "A number, or a formula that gives each row its own amount. It may read any column but the target, also one that "
    "is left out. Put a name that has a sign in double quotes."
)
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
    return st.selectbox(
        "The event to act on", classes, index=classes.index(start), key=f"event {scope}", persist_state="session"
    )


def _pick_aim(goal: Goal | None, scope: str) -> _Aim:
    names = list(_AIMS)
    name = st.radio(
        "Your goal",
        names,
        index=names.index(_aim_name_of(goal)),
        format_func=lambda name: _AIMS[name].label,
        key=f"aim {scope}",
        horizontal=True,
        persist_state="session",
    )
    return _AIMS[name]


def _amount_box(box: _GoalBox, goal: Goal | None, key: str) -> str | None:
    """Draw a box that starts from the run's goal, and return its number or formula as text, or None if it is empty."""
    start = getattr(goal, box.field, None)
    if isinstance(start, float):
        start = number_label(start)
    typed = st.text_input(
        box.label, value=start or "", placeholder=box.hint, help=_ABOUT_AMOUNTS, key=key, persist_state="session"
    )
    return typed.strip() or None


def _share_box(box: _GoalBox, goal: Goal | None, key: str) -> float | None:
    """Draw a box for a percentage that starts from the run's goal, and return its share, or None if it is empty."""
    start = getattr(goal, box.field, None)
    if start is not None:
        start = round(start * 100.0, 10)  # Without rounding, 0.07 would become 7.000000000000001.
    typed = st.number_input(
        box.label, value=start, format="%g", step=1.0, placeholder=box.hint, key=key, persist_state="session"
    )
    if typed is None:
        return None
    return typed / 100


def _draw_boxes(aim: _Aim, goal: Goal | None, scope: str) -> dict[str, Any]:
    """Draw the boxes of an aim and the one for the rows to refer, and return what they hold by the goal's fields."""
    boxes = (*aim.boxes, _REFER)
    values: dict[str, Any] = {}
    for box, column in zip(boxes, st.columns(3), strict=False):
        draw_box = _share_box if box.is_share else _amount_box
        with column:
            values[box.field] = draw_box(box, goal, f"{box.field} {scope}")
    return values


def _save_goal(opened: OpenRun, goal: Goal | None) -> None:
    """Keep the goal, or with None remove the run's goal, and draw the whole page again."""
    with st.spinner("Setting the cut-offs…"):
        opened.handle.set_choices(goal=goal)
    # A goal can change the model to take, which the visitor may be following.
    choice.write_address(opened)
    st.rerun()


def _apply_goal(opened: OpenRun, event: str, aim: _Aim, values: dict[str, Any]) -> None:
    """Keep the goal that was typed, or say what is wrong with it."""
    for box in aim.boxes:
        if values[box.field] is None:
            st.error("A box is empty. Fill it in, and apply again.")
            return
        if box.is_share and not 0 < values[box.field] <= 1:
            st.error("That is no share. Give a percentage above 0, up to 100.")
            return
    refer = values[_REFER.field] or None  # To refer 0% is to have no zone.
    if refer is not None and not 0 < refer <= MOST_TO_REFER:
        st.error(f"At most {MOST_TO_REFER:.0%} of the rows can be reviewed by hand. Give a percentage up to that.")
        return
    _save_goal(opened, Goal(event, **(values | {_REFER.field: refer})))


def _goal_form(opened: OpenRun, goal: Goal | None) -> None:
    # The keys follow the stored goal, so that one which another tab has set replaces what the boxes hold.
    scope = f"{opened.run.id} {goal}"
    left, right = st.columns([1, 2], gap="large")
    with left:
        event = _pick_event(opened, goal, scope)
    with right:
        aim = _pick_aim(goal, scope)

    # This is no `st.form`, which would lose a formula that is not yet applied when another aim or page is opened.
    values = _draw_boxes(aim, goal, scope)
    with st.container(horizontal=True):
        apply_pressed = st.button("Apply", type="primary", key=f"apply {scope}")
        remove_pressed = goal is not None and st.button("Remove the goal", key=f"remove {scope}")

    with friendly_errors():
        if apply_pressed:
            _apply_goal(opened, event, aim, values)
        elif remove_pressed:
            _save_goal(opened, None)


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
    strategy = strategy_table(candidate)
    if strategy:
        show_listing(strategy)
    for column, figure in zip(st.columns(2, gap="large"), decision_charts(consequences, goal), strict=True):
        with column:
            show_figure(figure, small=True)
    show_listing(words.consequences_table(consequences))
    show_listing(words.every_model(opened.result))
