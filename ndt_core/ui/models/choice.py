"""Which model, size and class are on screen. They live in the address, so every page and download agrees.

Switching page clears the address, so the session remembers whatever differs from the run's own choice.
"""

import threading
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

import streamlit as st

from ndt_core.errors import InputError
from ndt_core.models.families.adtree.family import MAX_ROUNDS, SPARSE_TERMS, ADTreeFamily
from ndt_core.models.families.tree import DEEPEST
from ndt_core.models.family import Family
from ndt_core.models.registry import ADTREES, FAMILIES
from ndt_core.study.final.refitter import FinalModel
from ndt_core.study.result import Result
from ndt_core.ui import links

if TYPE_CHECKING:
    from ndt_core.ui.runs.open_run import OpenRun

MOST_TERMS = 10
_ROUNDS_AFTER_A_SWEEP = 10  # a sweep alone has picked no size for an ADTree

# For each model that can be resized: what is counted, by its name in the address, and the most there can be.
LIMITS = {
    "tuned_tree": {"depth": DEEPEST},
    "adtree": {"rounds": MAX_ROUNDS},
    "sparse_adtree": {"rounds": MAX_ROUNDS, "terms": MOST_TERMS},
}
Size = dict[str, int]


@dataclass
class _Changes:
    """What one visitor has changed for one run."""

    name: str | None = None
    sizes: dict[str, Size] = field(default_factory=dict)
    label: int | None = None  # the class shown


def _changes(view: "OpenRun") -> _Changes:
    return st.session_state.setdefault(f"model choice {view.handle.link}", _Changes())


def model_names(result: Result) -> list[str]:
    """The models that can be shown, simplest first. An ADTree that the run lacks is fitted when it is asked for."""
    return [name for name in FAMILIES if name in result.models or name in ADTREES]


def own_size(result: Result, name: str) -> Size:
    """The size that the run picked. Empty for a model that cannot be resized."""
    steps = result.models[name].step + 1 if name in result.models else _ROUNDS_AFTER_A_SWEEP
    return {counted: SPARSE_TERMS if counted == "terms" else steps for counted in LIMITS.get(name, ())}


def name_of(view: "OpenRun") -> str:
    return _changes(view).name or view.result.default_model


def size_of(view: "OpenRun", name: str) -> Size:
    return _changes(view).sizes.get(name) or own_size(view.result, name)


def class_of(view: "OpenRun") -> int | None:
    """The class that the visitor asked for, or None to leave it to the page."""
    return _changes(view).label


def _write_address(view: "OpenRun") -> None:
    name, label = name_of(view), class_of(view)
    sizes: dict[str, str | None] = {counted: None for limits in LIMITS.values() for counted in limits}
    sizes |= {counted: str(value) for counted, value in size_of(view, name).items()}
    links.put_in_address(model=name, **sizes, **{"class": None if label is None else str(label + 1)})


def _whole_number(key: str, most: int) -> int | None:
    """A number from 1 to `most` in the address, or None if something else is there."""
    return {str(value): value for value in range(1, most + 1)}.get(st.query_params.get(key, ""))


def follow_address(view: "OpenRun", only_changes: bool = False) -> None:
    """Take the choice from the address if it names a model, and then write the whole choice there.

    With `only_changes`, an address is left as it is while the visitor has changed nothing.
    """
    result, changes, name = view.result, _changes(view), st.query_params.get("model", "")
    if name in model_names(result):
        changes.name = None if name == result.default_model else name
        own = own_size(result, name)
        size = {counted: _whole_number(counted, LIMITS[name][counted]) or value for counted, value in own.items()}
        changes.sizes[name] = size if size != own and view.run.has_rows else {}
        number = _whole_number("class", len(result.plan.classes))
        changes.label = number - 1 if number else None
    if not only_changes or changes.name or changes.label is not None or changes.sizes.get(name_of(view)):
        _write_address(view)


def set_name(view: "OpenRun", name: str) -> None:
    _changes(view).name = name
    _write_address(view)


def set_size(view: "OpenRun", name: str, counted: str, value: int) -> None:
    _changes(view).sizes[name] = size_of(view, name) | {counted: value}
    _write_address(view)


def set_class(view: "OpenRun", label: int | None) -> None:
    _changes(view).label = label
    _write_address(view)


def _family(name: str, size: Size) -> Family:
    family = FAMILIES[name]
    if isinstance(family, ADTreeFamily):
        return replace(family, options=replace(family.options, max_terms=size.get("terms", 1)))
    return family


def model_at(view: "OpenRun", name: str, size: Size) -> FinalModel | None:
    """The run's own model, or one refitted at `size`. None if that takes rows which the run does not have."""
    result, family = view.result, _family(name, size)
    if name in result.models and size == own_size(result, name):
        return result.models[name]
    if (refitter := view.handle.refitter()) is None:
        return None
    step = size["rounds" if name in ADTREES else "depth"] - 1
    return view.refit((name, *size.values()), lambda: view.handle.with_choices(family, refitter.refit(family, step)))


def fit_ahead(view: "OpenRun", name: str) -> None:
    """Fit every size while the owner reads the one on screen, so that the slider need not wait."""
    if name not in LIMITS or not view.run.owned:
        return
    family = _family(name, size_of(view, name))

    def fit() -> None:
        with suppress(InputError):  # the slider reports it, if it is moved
            if refitter := view.handle.refitter():
                refitter.sizes(family)

    view.cached(("fitting ahead", family), threading.Thread(target=fit, daemon=True).start)


def file_stem(view: "OpenRun", name: str) -> str:
    """The model and its size as the start of a file's name, such as `sparse_adtree_rounds_4_terms_5`."""
    return "_".join([name, *(f"{counted}_{value}" for counted, value in size_of(view, name).items())])
