"""The fold in which a run's cards are put on the lenders' scale."""

from typing import Any

import streamlit as st

from ndt_core.decision.candidate import POLICY, Candidate
from ndt_core.decision.goal import Goal
from ndt_core.decision.scaling import bad_class
from ndt_core.models.description.score_scale import USUAL_SCALE, ScoreScale
from ndt_core.ui.runs.open_run import OpenRun
from ndt_core.ui.widgets import escape_markdown, friendly_errors
from ndt_core.wording import quote

_BOX_WIDTH = 190  # pixels


def _number_box(label: str, value: float, scope: str) -> float:
    return st.number_input(label, value=value, format="%g", step=1.0, key=f"scale {label} {scope}", width=_BOX_WIDTH)


def _save(opened: OpenRun, **changes: Any) -> None:
    with st.spinner("Setting the points…"):
        opened.handle.set_choices(**changes)
    st.rerun()


def _apply(opened: OpenRun, scale: ScoreScale) -> None:
    """Keep the scale. A bad class that would not be taken for granted becomes the run's event."""
    scale.check()
    result = opened.result
    goal = result.decision.choices.goal
    if goal is None and scale.bad != bad_class(result.plan.task, result.decision.choices):
        goal = Goal(result.plan.classes[scale.bad])
    _save(opened, scaled=scale.text, goal=goal)


def scale_form(opened: OpenRun, candidate: Candidate) -> None:
    """Draw the boxes that set or remove the scale, for the owner of a run with two classes."""
    result = opened.result
    is_scalable = len(result.plan.classes) == 2 and candidate.name != POLICY and candidate.model.form.name == "card"
    if not is_scalable or not opened.can_be_changed or result.verdict is None:
        return
    choices = result.decision.choices
    labels = candidate.model.words.class_labels
    start = ScoreScale.parse(choices.scaled or USUAL_SCALE, bad_class(result.plan.task, choices))
    # The keys follow what is stored, so that a scale which another tab has set replaces what the boxes hold.
    scope = f"{opened.run.id} {start}"

    with st.expander("A lenders' scale, on which a high score is good"):
        with st.form(f"scale {scope}", border=False), st.container(horizontal=True, vertical_alignment="bottom"):
            bad = st.selectbox(
                "The bad class",
                range(len(labels)),
                index=start.bad,
                format_func=labels.__getitem__,
                key=f"scale bad {scope}",
                disabled=choices.goal is not None,
                width=_BOX_WIDTH,
            )
            score = _number_box("At a score of", start.score, scope)
            odds = _number_box("the odds against it, to 1, are", start.odds, scope)
            points_to_double = _number_box("Points that double them", start.points_to_double, scope)
            apply_pressed = st.form_submit_button("Use this scale", type="primary")
            remove_pressed = choices.scaled is not None and st.form_submit_button("Remove the scale")

        with friendly_errors():
            if apply_pressed:
                _apply(opened, ScoreScale(score, odds, points_to_double, bad))
            elif remove_pressed:
                _save(opened, scaled=None)

        sentences = ["It is kept with this run, and goes into its exports."]
        if choices.goal is not None:
            sentences.append(f"{quote(labels[start.bad])} is the event, which you set under Decide, on Predict.")
        if choices.scaled is None and candidate.model.description.score_scale is not None:
            sentences.append("This card keeps the scale on which its points were edited, until you discard the edits.")
        st.caption(escape_markdown(" ".join(sentences)))
