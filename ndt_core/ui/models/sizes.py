"""A run's models at any size: those that the run keeps, and those that are fitted when a slider asks for them."""

from contextlib import suppress
from threading import Thread

from ndt_core.analysis.result import Result
from ndt_core.decision.candidate import Candidate
from ndt_core.errors import InputError
from ndt_core.models.family import SizeControl
from ndt_core.models.registry import FAMILIES
from ndt_core.ui.runs.open_run import OpenRun
from ndt_core.wording import listing

# A value for each of a family's size controls, in their order, such as `{"rounds": 4, "terms": 5}`. The first counts
# the steps of the family's path from 1, where `Candidate.step` counts from 0. Any others say which path it is.
Size = dict[str, int]


def controls_of(name: str) -> tuple[SizeControl, ...]:
    """Return what sets a model's size. A model whose family this installation lacks is shown as it was stored."""
    if name not in FAMILIES:
        return ()
    return FAMILIES[name].controls


def step_control_of(name: str) -> SizeControl | None:
    """Return the control that counts the steps of a model's path, or None for a model that cannot be resized."""
    controls = controls_of(name)
    if not controls:
        return None
    return controls[0]


def _step_at(size: Size) -> int:
    """Return the step, on its family's path, of the model of this size."""
    n_steps = next(iter(size.values()))
    return n_steps - 1


def picked_size(result: Result, name: str) -> Size:
    """Return the size that the run picked for a model, or the usual size of a model that the run lacks."""
    size = {control.counted: control.usual for control in controls_of(name)}
    step_control = step_control_of(name)
    if step_control and name in result.decision.offered:
        size[step_control.counted] = result.decision.offered[name].step + 1
    return size


def is_on_studied_path(name: str, size: Size) -> bool:
    """Return whether a size differs from the run's own in its number of steps at most."""
    return all(size[control.counted] == control.usual for control in controls_of(name)[1:])


def kept_candidate(result: Result, name: str, size: Size) -> Candidate | None:
    """Return the model of this size, if it is one of those that the run keeps."""
    if size == picked_size(result, name):
        return result.decision.offered.get(name)
    if not is_on_studied_path(name, size):
        return None
    return result.decision.at(name, _step_at(size))


def candidate_at(opened: OpenRun, name: str, size: Size) -> Candidate | None:
    """Return the model of this size, which is fitted if the run does not keep it. Return None if that lacks the rows.

    Raises an `InputError` for a model that cannot be shown to obey the run's directions.
    """
    result = opened.result
    kept = kept_candidate(result, name, size)
    if kept:
        return kept
    if not opened.run.has_rows:
        return None

    family = result.plan.family(name).sized(size)
    step = _step_at(size)
    candidate = opened.refit((name, *size.values()), lambda: opened.handle.resized(family, step))
    if candidate.breaks:
        raise InputError(
            f"At this size, {family.in_a_sentence} cannot be shown to obey your direction for "
            f"{listing(candidate.breaks)}, so it is not offered. Choose a smaller size, or another model."
        )
    return candidate


def fit_ahead(opened: OpenRun, name: str, size: Size) -> None:
    """Fit every step of a model's path while the owner reads the one on screen, so that the slider need not wait."""
    result = opened.result
    if not controls_of(name) or not opened.can_be_changed or result.plan.has_outdated_path(name):
        return
    family = result.plan.family(name).sized(size)

    def fit_path() -> None:
        # If the slider is moved, it meets the same error and reports it.
        with suppress(InputError):
            refitter = opened.handle.refitter()
            if refitter:
                refitter.fit_paths([family])

    # The cache remembers that the thread was started, so later reruns start no other.
    thread = Thread(target=fit_path, daemon=True)
    opened.cached(("fitting ahead", family), thread.start)
