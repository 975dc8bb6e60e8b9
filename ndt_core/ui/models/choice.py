"""Which model, size and class are on screen. They live in the address, so every page and download agrees.

Switching page clears the address, so the session remembers whatever differs from the run's own choice.
"""

import threading
from contextlib import suppress
from dataclasses import dataclass, field

import streamlit as st

from ndt_core.analysis.result import Result
from ndt_core.decision.candidate import EDITED, Candidate
from ndt_core.errors import InputError
from ndt_core.models.family import SizeControl
from ndt_core.models.registry import FAMILIES, SCORECARD, families_for
from ndt_core.ui import links
from ndt_core.ui.runs.open_run import OpenRun
from ndt_core.wording import listing

Size = dict[str, int]


@dataclass
class _Changes:
    """What one visitor has changed for one run."""

    name: str | None = None
    sizes: dict[str, Size] = field(default_factory=dict)
    label: int | None = None  # the class shown


def _changes(view: OpenRun) -> _Changes:
    return st.session_state.setdefault(f"model choice {view.handle.link}", _Changes())


def controls_of(name: str) -> tuple[SizeControl, ...]:
    """What sets a model's size. One whose family this installation lacks is shown as it was stored."""
    return FAMILIES[name].controls if name in FAMILIES else ()


def model_titles(result: Result) -> dict[str, str]:
    """The models that can be shown, simplest first. One that the run lacks is fitted when it is asked for."""
    families = families_for(result.plan.task)
    fitted_later = {name: each.title for name, each in families.items() if each.controls and each.controls[0].usual}
    titles = {name: title for name, title in fitted_later.items() if name not in result.decision.by_family}
    titles |= {name: final.model.identity.title for name, final in result.decision.offered.items()}
    return {name: titles[name] for name in (*families, *titles) if name in titles}


def own_size(result: Result, name: str) -> Size:
    """The size that the run picked. Empty for a model that cannot be resized."""
    size = {control.counted: control.usual for control in controls_of(name)}
    return (
        size | {next(iter(size)): result.decision.offered[name].step + 1}
        if size and name in result.decision.offered
        else size
    )


def _kept(result: Result, name: str, size: Size) -> Candidate | None:
    """The model of this size, if it is one of those that the run keeps."""
    (steps, *others), own = size.values() or [0], own_size(result, name)
    if size == own:
        return result.decision.offered.get(name)
    return result.decision.at(name, steps - 1) if others == [*own.values()][1:] else None


def address_of(final: Candidate) -> dict[str, str]:
    """What an address needs in order to open one of the run's models."""
    name = final.model.identity.name
    return {"model": name, **{each.counted: str(final.step + 1) for each in controls_of(name)[:1]}}


def name_of(view: OpenRun) -> str:
    """A model that has gone since it was chosen, as a discarded card has, gives way to the one to take."""
    name, result = _changes(view).name, view.result
    return name if name and name in model_titles(result) else result.decision.recommended.name


def size_of(view: OpenRun, name: str) -> Size:
    return _changes(view).sizes.get(name) or own_size(view.result, name)


def class_of(view: OpenRun) -> int | None:
    """The class that the visitor asked for, or None to leave it to the page."""
    return _changes(view).label


def write_address(view: OpenRun) -> None:
    name, label = name_of(view), class_of(view)
    sizes: dict[str, str | None] = {each.counted: None for family in FAMILIES.values() for each in family.controls}
    sizes |= {counted: str(value) for counted, value in size_of(view, name).items()}
    address = {"model": name, **sizes, "class": None if label is None else str(label + 1)}
    (kept := links.model_address(view.handle.link)).clear()
    if _changes(view).name or label is not None or _changes(view).sizes.get(name):
        kept.update({part: value for part, value in address.items() if value})
    links.put_in_address(**address)


def _whole_number(key: str, most: int) -> int | None:
    """A number from 1 to `most` in the address, or None if something else is there."""
    return {str(value): value for value in range(1, most + 1)}.get(st.query_params.get(key, ""))


def follow_address(view: OpenRun, only_changes: bool = False) -> None:
    """Take the choice from the address if it names a model, and then write the whole choice there.

    With `only_changes`, an address is left as it is while the visitor has changed nothing.
    """
    if f"model choice {view.handle.link}" not in st.session_state and "model" not in st.query_params:
        links.put_in_address(**links.model_address(view.handle.link))
    result, changes, name = view.result, _changes(view), st.query_params.get("model", "")
    if name in model_titles(result):
        changes.name = None if name == result.decision.recommended.name else name
        own = own_size(result, name)
        size = {each.counted: _whole_number(each.counted, each.most) or own[each.counted] for each in controls_of(name)}
        changes.sizes[name] = size if size != own and (view.run.has_rows or _kept(result, name, size)) else {}
        number = _whole_number("class", len(result.plan.classes))
        changes.label = number - 1 if number else None
    if not only_changes or changes.name or changes.label is not None or changes.sizes.get(name_of(view)):
        write_address(view)


def forget(view: OpenRun) -> None:
    """Go back to the run's own choice, as when the owner has just asked for another length."""
    st.session_state.pop(f"model choice {view.handle.link}", None)
    links.model_address(view.handle.link).clear()
    sizes = (each.counted for family in FAMILIES.values() for each in family.controls)
    links.put_in_address(**dict.fromkeys(("model", "class", *sizes)))


def set_name(view: OpenRun, name: str) -> None:
    _changes(view).name = name
    write_address(view)


def set_size(view: OpenRun, name: str, counted: str, value: int) -> None:
    _changes(view).sizes[name] = size_of(view, name) | {counted: value}
    write_address(view)


def show_card(view: OpenRun, step: int) -> None:
    """After an edit: the edited card, or if no edit is left, the card of this step that it came from."""
    if view.result.decision.edited:
        return set_name(view, EDITED)
    _changes(view).name = SCORECARD.name
    return set_size(view, SCORECARD.name, SCORECARD.controls[0].counted, step + 1)


def set_class(view: OpenRun, label: int | None) -> None:
    _changes(view).label = label
    write_address(view)


def model_at(view: OpenRun, name: str, size: Size) -> Candidate | None:
    """The run's own model, or one refitted at `size`. None if that takes rows which the run does not have.

    Raises an `InputError` for one that cannot be shown to obey the run's directions.
    """
    result = view.result
    if kept := _kept(result, name, size):
        return kept
    if not view.run.has_rows:
        return None
    family, step = result.plan.family(name).sized(size), size[controls_of(name)[0].counted] - 1
    final = view.refit((name, *size.values()), lambda: view.handle.resized(family, step))
    if final.breaks:
        raise InputError(
            f"At this size, {family.in_a_sentence} cannot be shown to obey your direction for {listing(final.breaks)}, "
            "so it is not offered. Choose a smaller size, or another model."
        )
    return final


def on_screen(view: OpenRun, name: str) -> Candidate | None:
    """The model at the size that is chosen now."""
    return model_at(view, name, size_of(view, name))


def fit_ahead(view: OpenRun, name: str) -> None:
    """Fit every size while the owner reads the one on screen, so that the slider need not wait."""
    if not controls_of(name) or not view.run.owned:
        return
    family = view.result.plan.family(name).sized(size_of(view, name))

    def fit() -> None:
        with suppress(InputError):  # the slider reports it, if it is moved
            if refitter := view.handle.refitter():
                refitter.fit_paths([family])

    view.cached(("fitting ahead", family), threading.Thread(target=fit, daemon=True).start)


def file_stem(view: OpenRun, name: str) -> str:
    """The model and its size as the start of a file's name, such as `sparse_adtree_rounds_4_terms_5`."""
    return "_".join([name, *(f"{counted}_{value}" for counted, value in size_of(view, name).items())])
