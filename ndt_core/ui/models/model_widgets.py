"""What the Trees and Predict pages share: picking a model, its size and a class."""

from functools import partial

import streamlit as st

from ndt_core.decision.candidate import Candidate
from ndt_core.ui.models import choice
from ndt_core.ui.runs.open_run import OpenRun
from ndt_core.ui.widgets import escape_markdown, showing
from ndt_core.views.text.model_facts import facts

_AS_PREDICTED = -1


def pick_model(view: OpenRun) -> str:
    """The name of the model on screen. It starts as the one to take."""
    choice.follow_address(view)
    result, name = view.result, choice.name_of(view)
    taken = result.decision.recommended.name if result.verdict and result.verdict.answer != "no_signal" else None
    titles = choice.model_titles(result)
    st.segmented_control(
        "Model",
        list(titles),
        required=True,
        format_func=lambda each: escape_markdown(titles[each]) + " ★" * (each == taken),
        label_visibility="collapsed",
        **showing("model name", name, partial(choice.set_name, view)),
    )
    if result.verdict and not taken:
        st.warning("No model clearly beats chance on this table, so do not act on this one.")
    return name


def size_sliders(view: OpenRun, name: str) -> None:
    """A slider for each thing that sets the model's size. Without its rows, a run cannot refit."""
    fixed = not view.run.has_rows
    for control, value in zip(choice.controls_of(name), choice.size_of(view, name).values(), strict=True):
        shown = showing(f"model {control.counted}", value, partial(choice.set_size, view, name, control.counted))
        meaning = f"{control.meaning} Predict and the exports follow it."
        st.slider(control.label, 1, control.most, help=meaning, disabled=fixed, width=320, **shown)


def _advice(view: OpenRun, name: str) -> str:
    result = view.result
    if not result.verdict or result.verdict.answer == "no_signal":
        return ""
    taken = result.decision.recommended.name
    if name == taken and choice.size_of(view, name) == choice.own_size(result, name):
        return "★ This is the model to take."
    return f"★ The model to take: {result.decision.offered[taken].model.title}."


def chosen_model(view: OpenRun, name: str, as_promised: bool = False) -> Candidate | None:
    """The model at the chosen size, after a line that names it and gives its score."""
    if (final := choice.on_screen(view, name)) is None:
        st.info("This run has no such model, and was imported without the rows to fit one.")
        return None
    result = view.result
    on_its_path = [*choice.size_of(view, name).values()][1:] == [*choice.own_size(result, name).values()][1:]
    said = f"{facts(result, final, on_its_path and not as_promised)} {_advice(view, name)}"
    st.caption(f"**{escape_markdown(final.model.title)}.** {escape_markdown(said)}")
    return final


def pick_class(view: OpenRun, final: Candidate, predicted: int | None = None) -> int:
    """The class whose tree or terms are shown. Given a row's `predicted` class, the choice may be to follow that."""
    model, asked, which = final.model, choice.class_of(view), 0
    if labels := list(model.class_views):
        unasked = model.first_view if predicted is None else _AS_PREDICTED
        which = asked if asked is not None else unasked if predicted is None else predicted
        st.selectbox(
            "Class shown",
            labels if predicted is None else [_AS_PREDICTED, *labels],
            format_func=lambda label: "(the row's predicted class)" if label == _AS_PREDICTED else model.classes[label],
            width=320,
            **showing(
                "model class",
                unasked if asked is None else asked,
                lambda label: choice.set_class(view, None if label == _AS_PREDICTED else label),
            ),
        )
    st.session_state["class on screen"] = which
    return which


def class_on_screen(view: OpenRun, final: Candidate) -> int:
    """What `pick_class` last showed, for a part of the page that has no picker of its own."""
    asked = choice.class_of(view)
    which: int = st.session_state.get("class on screen", -1) if asked is None else asked
    return which if which in final.model.class_views else final.model.first_view
