"""What the Trees and Predict pages share: picking a model, its size and a class."""

from collections.abc import Callable
from functools import partial
from typing import Any

import streamlit as st

from ndt_core.models.registry import FAMILIES
from ndt_core.study.final.refitter import FinalModel
from ndt_core.ui.models import choice
from ndt_core.ui.runs.open_run import OpenRun
from ndt_core.ui.widgets import escape_markdown, friendly_errors
from ndt_core.views.text.model_facts import class_choices, first_class, fitted_on, model_title, quality

_SLIDERS = {
    "depth": ("Depth", "The most decisions on the way to a leaf."),
    "rounds": ("Rounds", "The most decisions in the tree. A round that would repeat a decision adds none."),
    "terms": ("Most terms in a decision", "At 5, validation may allow more on a table of very many columns."),
}
_AS_PREDICTED = -1


def _showing(key: str, value: object, keep: Callable[[Any], None]) -> dict[str, Any]:
    """The arguments that make a widget show `value`, and hand a new one to `keep`."""

    def changed() -> None:
        with friendly_errors():
            keep(st.session_state[key])

    st.session_state[key] = value
    return {"key": key, "on_change": changed}


def pick_model(view: OpenRun) -> str:
    """The name of the model on screen. It starts as the one to take."""
    choice.follow_address(view)
    result, name = view.result, choice.name_of(view)
    taken = result.default_model if result.verdict and result.verdict.answer != "no_signal" else None
    st.segmented_control(
        "Model",
        choice.model_names(result),
        required=True,
        format_func=lambda each: FAMILIES[each].title + " ★" * (each == taken),
        label_visibility="collapsed",
        **_showing("model name", name, partial(choice.set_name, view)),
    )
    if result.verdict and not taken:
        st.warning("No model clearly beats chance on this table, so do not act on this one.")
    return name


def size_sliders(view: OpenRun, name: str) -> None:
    """A slider for each thing that sets the model's size. Without its rows, a run cannot refit."""
    fixed = not view.run.has_rows
    for counted, value in choice.size_of(view, name).items():
        (label, meaning), most = _SLIDERS[counted], choice.LIMITS[name][counted]
        showing = _showing(f"model {counted}", value, partial(choice.set_size, view, name, counted))
        st.slider(
            label, 1, most, help=f"{meaning} Predict and the exports follow it.", disabled=fixed, width=320, **showing
        )


def _advice(view: OpenRun, name: str) -> str:
    result = view.result
    if not result.verdict or result.verdict.answer == "no_signal":
        return ""
    taken = result.default_model
    if name == taken and choice.size_of(view, name) == choice.own_size(result, name):
        return "★ This is the model to take."
    return f"★ The model to take: {model_title(taken, result.models[taken])}."


def chosen_model(view: OpenRun, name: str) -> FinalModel | None:
    """The model at the chosen size, after a line that names it and gives its score."""
    if (final := view.final_model(name)) is None:
        st.info("This run has no such model, and was imported without the rows to fit one.")
        return None
    result = view.result
    on_its_path = choice.size_of(view, name).get("terms") == choice.own_size(result, name).get("terms")
    facts = f"{fitted_on(result)} {quality(result, final, name if on_its_path else None)} {_advice(view, name)}"
    st.caption(f"**{model_title(name, final)}.** {escape_markdown(facts)}")
    return final


def pick_class(view: OpenRun, final: FinalModel, predicted: int | None = None) -> int:
    """The class whose tree or terms are shown. Given a row's `predicted` class, the choice may be to follow that."""
    model, asked, which = final.model, choice.class_of(view), 0
    if labels := list(class_choices(model)):
        unasked = first_class(model) if predicted is None else _AS_PREDICTED
        which = asked if asked is not None else unasked if predicted is None else predicted
        st.selectbox(
            "Class shown",
            labels if predicted is None else [_AS_PREDICTED, *labels],
            format_func=lambda label: "(the row's predicted class)" if label == _AS_PREDICTED else model.classes[label],
            width=320,
            **_showing(
                "model class",
                unasked if asked is None else asked,
                lambda label: choice.set_class(view, None if label == _AS_PREDICTED else label),
            ),
        )
    st.session_state["class on screen"] = which
    return which


def class_on_screen(view: OpenRun, final: FinalModel) -> int:
    """What `pick_class` last showed, for a part of the page that has no picker of its own."""
    asked = choice.class_of(view)
    which: int = st.session_state.get("class on screen", -1) if asked is None else asked
    return which if which in class_choices(final.model) else first_class(final.model)
