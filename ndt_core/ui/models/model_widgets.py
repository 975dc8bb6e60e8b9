"""What the Trees and Predict pages share: picking a model, its size and a class."""

from functools import partial

import streamlit as st

from ndt_core.analysis.result import Result
from ndt_core.decision.candidate import Candidate
from ndt_core.models.model import Model
from ndt_core.ui.models import choice, sizes
from ndt_core.ui.runs.open_run import OpenRun
from ndt_core.ui.widgets import bind_to_value, escape_markdown
from ndt_core.views.text.model_facts import facts

_AS_PREDICTED = -1  # stands, among the indices of the classes, for whichever class a row is predicted to have
_CLASS_ON_SCREEN_KEY = "class on screen"


def _name_to_take(result: Result) -> str | None:
    """Return the name of the model to take, or None if the run has no verdict or found no signal."""
    if result.verdict is None or not result.verdict.has_model_to_take:
        return None
    return result.decision.recommended.name


def pick_model(opened: OpenRun) -> str:
    """Draw the choice of models, and return the name of the one on screen. It starts as the one in hand."""
    choice.read_address(opened)
    choice.write_address(opened)
    result = opened.result
    name = choice.chosen_name(opened)
    name_to_take = _name_to_take(result)

    labels = {option: escape_markdown(title) for option, title in choice.model_titles(result).items()}
    if name_to_take in labels:
        labels[name_to_take] += " ★"
    st.segmented_control(
        "Model",
        list(labels),
        required=True,
        format_func=labels.__getitem__,
        label_visibility="collapsed",
        **bind_to_value("model name", name, partial(choice.set_name, opened)),
    )
    if result.verdict and not name_to_take:
        st.warning(f"{result.verdict.headline}. So there is no model to take: do not act on this one.")
    return name


def size_sliders(opened: OpenRun, name: str) -> None:
    """Draw a slider for each number that sets a model's size. They are greyed out where no other size can be fitted."""
    is_fixed = not opened.run.has_rows
    size = choice.chosen_size(opened, name)
    for control in sizes.controls_of(name):
        keep = partial(choice.set_size, opened, name, control.counted)
        st.slider(
            control.label,
            min_value=1,
            max_value=control.most,
            help=f"{control.meaning} Predict and the exports follow it.",
            disabled=is_fixed,
            width=320,
            **bind_to_value(f"model {control.counted}", size[control.counted], keep),
        )


def explain_missing_sizes(opened: OpenRun, name: str) -> None:
    """Say, under the sliders of a run that an earlier method made, which sizes it has and why it has no others."""
    result = opened.result
    step_control = sizes.step_control_of(name)
    if step_control is None or not result.plan.has_outdated_path(name):
        return
    sentences = [
        "This run was made by an earlier method. Today's method may fit other models than those that it scored, so "
        "other sizes need a new run."
    ]
    kept_values = [str(candidate.step + 1) for candidate in result.decision.obeying(name)]
    # Without the rows the sliders are greyed out, and there is no use in naming their positions.
    if opened.run.has_rows and kept_values:
        sentences.append(f'It keeps these values of "{step_control.label}": {", ".join(kept_values)}.')
    if opened.can_be_changed:
        sentences.append("Start a new run under Manage, on the Results page.")
    st.caption(escape_markdown(" ".join(sentences)))


def _point_to_model_to_take(result: Result, name: str, size: sizes.Size) -> str:
    """Return a sentence that says whether this model at this size is the one to take, and otherwise which is."""
    name_to_take = _name_to_take(result)
    if name_to_take is None:
        return ""
    if name == name_to_take and size == sizes.picked_size(result, name):
        return "★ This is the model to take."
    return f"★ The model to take: {result.decision.offered[name_to_take].model.title}."


def introduce_model(opened: OpenRun, name: str, as_promised: bool = False) -> Candidate | None:
    """Draw a line with a model's title and score, and return the model at the chosen size, or None if there is none.

    With `as_promised`, the score is the one on the held-out rows, even where the study has one for this size.
    """
    candidate = choice.chosen_candidate(opened, name)
    if candidate is None:
        st.info("This run has no such model, and was imported without the rows to fit one.")
        return None

    result = opened.result
    size = choice.chosen_size(opened, name)
    quotes_study = sizes.is_on_studied_path(name, size) and not as_promised
    sentences = f"{facts(result, candidate, quotes_study)} {_point_to_model_to_take(result, name, size)}"
    st.caption(f"**{escape_markdown(candidate.model.title)}.** {escape_markdown(sentences)}")
    return candidate


def _class_box(opened: OpenRun, model: Model, options: list[int], selected: int) -> None:
    def label_of(option: int) -> str:
        if option == _AS_PREDICTED:
            return "(the row's predicted class)"
        return model.words.class_labels[option]

    def keep(option: int) -> None:
        choice.set_class(opened, None if option == _AS_PREDICTED else option)

    st.selectbox(
        "Class shown", options, format_func=label_of, width=320, **bind_to_value("model class", selected, keep)
    )


def pick_class(opened: OpenRun, candidate: Candidate, predicted: int | None = None) -> int:
    """Return the index of the class whose tree or terms are shown, with a box for it if the model has several.

    Given the class that is `predicted` for a row, the box starts at following that.
    """
    model = candidate.model
    shown_class = 0
    if model.class_views:
        options = list(model.class_views)
        selected = model.first_view
        shown_class = model.first_view
        if predicted is not None:
            options.insert(0, _AS_PREDICTED)
            selected = _AS_PREDICTED
            shown_class = predicted

        asked_class = choice.chosen_class(opened)
        if asked_class is not None:
            selected = asked_class
            shown_class = asked_class
        _class_box(opened, model, options, selected)

    st.session_state[_CLASS_ON_SCREEN_KEY] = shown_class
    return shown_class


def class_on_screen(opened: OpenRun, candidate: Candidate) -> int:
    """Return the class that `pick_class` last showed, for a part of the page that has no box of its own."""
    shown_class = choice.chosen_class(opened)
    if shown_class is None:
        shown_class = st.session_state.get(_CLASS_ON_SCREEN_KEY)
    if shown_class is not None and shown_class in candidate.model.class_views:
        return shown_class
    return candidate.model.first_view
