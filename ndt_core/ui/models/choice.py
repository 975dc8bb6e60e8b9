"""Which model, size and class are on screen. They live in the address, so every page and download agrees.

Streamlit clears the query string at each switch of page, so the session remembers whatever differs from the run's own
choice. The address counts classes and steps from 1.
"""

from dataclasses import dataclass, field

import streamlit as st

from ndt_core.analysis.result import Result
from ndt_core.decision.candidate import EDITED, Candidate
from ndt_core.models.registry import FAMILIES, RATE_SHEET, SCORECARD, families_for
from ndt_core.ui import links
from ndt_core.ui.models import sizes
from ndt_core.ui.models.sizes import Size
from ndt_core.ui.runs.open_run import OpenRun


@dataclass
class _ModelChoice:
    """What one visitor has chosen for one run. Whatever is None or empty is left to the run."""

    name: str | None = None
    sizes: dict[str, Size] = field(default_factory=dict)  # by the name of the model
    shown_class: int | None = None


def _session_key(opened: OpenRun) -> str:
    return f"model choice {opened.handle.link}"


def _choice_for(opened: OpenRun) -> _ModelChoice:
    return st.session_state.setdefault(_session_key(opened), _ModelChoice())


# What is chosen


def model_titles(result: Result) -> dict[str, str]:
    """Return the title of each model that can be shown, by name, simplest first."""
    families = families_for(result.plan.task)
    titles = {}
    # A family that the run lacks is fitted when it is asked for, if it has a usual size to start from.
    for name, family in families.items():
        has_usual_size = bool(family.controls) and family.controls[0].usual
        if has_usual_size and name not in result.decision.by_family:
            titles[name] = family.title
    for name, candidate in result.decision.offered.items():
        titles[name] = candidate.model.identity.title

    # The families come in the registry's order, and then any other models, such as the analyst's own.
    return {name: titles[name] for name in (*families, *titles) if name in titles}


def chosen_name(opened: OpenRun) -> str:
    """Return the name of the model on screen. One that has gone, as a discarded card has, yields to the one in hand."""
    name = _choice_for(opened).name
    result = opened.result
    if name and name in model_titles(result):
        return name
    return result.decision.in_hand.name


def chosen_size(opened: OpenRun, name: str) -> Size:
    """Return the size that the visitor has set for a model, or else the size that the run picked."""
    return _choice_for(opened).sizes.get(name) or sizes.picked_size(opened.result, name)


def chosen_class(opened: OpenRun) -> int | None:
    """Return the index of the class that the visitor asked for, or None to leave it to the page."""
    return _choice_for(opened).shown_class


def chosen_candidate(opened: OpenRun, name: str) -> Candidate | None:
    """Return a model at the size that is chosen for it, or None if fitting it takes rows that the run lacks."""
    return sizes.candidate_at(opened, name, chosen_size(opened, name))


def differs_from_run(opened: OpenRun) -> bool:
    """Return whether the visitor has chosen the model, the size or the class that is on screen."""
    choice = _choice_for(opened)
    if choice.name or choice.shown_class is not None:
        return True
    return bool(choice.sizes.get(chosen_name(opened)))


def file_stem(opened: OpenRun, name: str) -> str:
    """Return a model's name and size as the start of a file's name, such as `sparse_adtree_rounds_4_terms_5`."""
    parts = [name]
    for counted, value in chosen_size(opened, name).items():
        parts.append(f"{counted}_{value}")
    return "_".join(parts)


# The address


def query_for(opened: OpenRun, candidate: Candidate) -> dict[str, str]:
    """Return the parts of a query string that open one of a run's own models."""
    query = {"run": opened.handle.link, "model": candidate.name}
    step_control = sizes.step_control_of(candidate.name)
    if step_control:
        query[step_control.counted] = str(candidate.step + 1)
    return query


def _blank_address() -> dict[str, str | None]:
    """Return every part of the address that any model can have, each with the None that removes it."""
    parts: dict[str, str | None] = {"model": None}
    for family in FAMILIES.values():
        for control in family.controls:
            parts[control.counted] = None
    parts["class"] = None
    return parts


def write_address(opened: OpenRun) -> None:
    """Put the model, size and class on screen into the address, and remove the size of any other model."""
    name = chosen_name(opened)
    parts = _blank_address()
    parts["model"] = name
    for counted, value in chosen_size(opened, name).items():
        parts[counted] = str(value)
    shown_class = chosen_class(opened)
    if shown_class is not None:
        parts["class"] = str(shown_class + 1)

    # The pages that show no model carry the choice along, but only if it is the visitor's.
    carried_parts = links.model_address(opened.handle.link)
    carried_parts.clear()
    if differs_from_run(opened):
        carried_parts.update({part: text for part, text in parts.items() if text})
    links.put_in_address(**parts)


def _number_in_address(part: str, most: int) -> int | None:
    """Return a part of the address as a whole number from 1 to `most`, or None if it holds anything else."""
    numbers_by_text = {str(value): value for value in range(1, most + 1)}
    return numbers_by_text.get(st.query_params.get(part, ""))


def _size_in_address(opened: OpenRun, name: str) -> Size:
    """Return the size that the address asks for. It is empty if that is the run's own size, or cannot be had."""
    result = opened.result
    picked_size = sizes.picked_size(result, name)
    size = {}
    for control in sizes.controls_of(name):
        size[control.counted] = _number_in_address(control.counted, control.most) or picked_size[control.counted]

    if size == picked_size:
        return {}
    if opened.run.has_rows or sizes.kept_candidate(result, name, size):
        return size
    return {}


def read_address(opened: OpenRun) -> None:
    """Take the visitor's choice from the address, if the address names one of the run's models."""
    # After a reload on a page that shows no model, the choice is known only from what that page carried along.
    if _session_key(opened) not in st.session_state and "model" not in st.query_params:
        links.put_in_address(**links.model_address(opened.handle.link))

    result = opened.result
    choice = _choice_for(opened)
    name = st.query_params.get("model", "")
    if name not in model_titles(result):
        return

    # The model in hand is not kept by name, so that the visitor follows it when another choice changes it.
    choice.name = None if name == result.decision.in_hand.name else name
    choice.sizes[name] = _size_in_address(opened, name)
    class_number = _number_in_address("class", len(result.plan.classes))
    choice.shown_class = class_number - 1 if class_number else None


# Choosing


def reset(opened: OpenRun) -> None:
    """Go back to the run's own choice, as when the owner has just asked for another length."""
    st.session_state.pop(_session_key(opened), None)
    links.model_address(opened.handle.link).clear()
    links.put_in_address(**_blank_address())


def set_name(opened: OpenRun, name: str) -> None:
    """Put the model with this name on screen."""
    _choice_for(opened).name = name
    write_address(opened)


def set_size(opened: OpenRun, name: str, counted: str, value: int) -> None:
    """Set one of the numbers that make up a model's size."""
    _choice_for(opened).sizes[name] = chosen_size(opened, name) | {counted: value}
    write_address(opened)


def set_class(opened: OpenRun, shown_class: int | None) -> None:
    """Show the class with this index, or with None leave the choice to the page."""
    _choice_for(opened).shown_class = shown_class
    write_address(opened)


def set_model_after_edit(opened: OpenRun, before: Candidate) -> None:
    """Put the edited model on screen or, if no edit is left, the fitted one that `before` came from."""
    if opened.result.decision.edited:
        set_name(opened, EDITED)
        return
    if before.model.description.is_checklist:
        reset(opened)  # The checklist is the model in hand again.
        return
    family = RATE_SHEET if before.model.description.layout == "rate_sheet" else SCORECARD
    _choice_for(opened).name = family.name
    set_size(opened, family.name, family.controls[0].counted, before.step + 1)
