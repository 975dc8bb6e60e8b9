"""The settings that most runs leave alone, and the correction of spectra."""

from dataclasses import replace
from typing import Literal

import streamlit as st

from ndt_core.limits import limit
from ndt_core.study.protocols import PROTOCOLS
from ndt_core.study.settings import ENOUGH_REPEATS, LARGEST_SEED, Settings
from ndt_core.tables.encoding.spectra import SpectraMethod
from ndt_core.tables.spectra import find_wavelengths
from ndt_core.tables.table import Table
from ndt_core.ui.data.binding import Binding, bound, if_among
from ndt_core.ui.data.choices import SheetChoices
from ndt_core.ui.data.rate_form import rate_form
from ndt_core.ui.data.target_form import pick_metric

_ABOUT_PROTOCOL = (
    "`standard` scales the columns, keeps rows with gaps, and never tunes on test rows. `paper` is the method as "
    "published."
)
_ABOUT_ENGINE = "`torch` trains the same networks, on a CUDA card if there is one."
_ABOUT_ROLE = {
    "group": "Such as the customer, where one has several rows.",
    "time": "Test on later rows than those learnt from.",
    "weight": "How much each row matters, as in a survey.",
    "count": "How many like rows each row stands for, as in a table of counts.",
}
_CORRECTION_TITLES = {"none": "None", "snv": "SNV", "derivative": "First derivative"}


def more_settings(scope: str, table: Table, choices: SheetChoices, settings: Settings) -> Settings:
    """Show the form, and return `settings`, whose target and task are settled, with the rest filled in."""
    dtypes = table.frame.dtypes.drop(settings.target)
    all_names = dtypes.index.tolist()
    ordered_names = [name for name, dtype in dtypes.items() if dtype.kind in "fM"]
    numeric_names = [name for name, dtype in dtypes.items() if dtype.kind == "f"]

    settings = rate_form(f"{scope} {settings.target}", table, choices.for_target(settings.target), settings)
    left, middle, right = st.columns(3)
    with left:
        protocols = bound(scope, choices, "protocol").among(list(PROTOCOLS))
        protocol = st.selectbox("Protocol", help=_ABOUT_PROTOCOL, **protocols)
        group = _pick_column(scope, choices, "group", all_names)
        weight = _pick_column(scope, choices, "weight", numeric_names)
        sweep_only = st.checkbox("Sweep only: curves, but no verdict", **bound(scope, choices, "sweep_only").as_value())
    with middle:
        metric = pick_metric(f"{scope} {settings.target}", choices.for_target(settings.target), settings)
        time = _pick_column(scope, choices, "time", ordered_names)
        count = _pick_column(scope, choices, "count", numeric_names)
        all_rows = _ask_for_all_rows(scope, choices, len(table.frame))
    with right:
        repeats = _pick_repeats(scope, choices)
        seed = st.number_input("Seed", 0, LARGEST_SEED, **bound(scope, choices, "seed").as_value())
        st.selectbox("Engine", help=_ABOUT_ENGINE, **bound(scope, choices, "engine").among(["lanes", "torch"]))
        as_is = st.checkbox("As it is: no repair, and no question", **bound(scope, choices, "as_is").as_value())

    return replace(
        settings,
        protocol=protocol,
        metric=metric,
        repeats=repeats,
        seed=seed,
        group=group,
        time=time,
        weight=weight,
        count=count,
        engine=choices.engine,
        sweep_only=sweep_only,
        all_rows=all_rows,
        use=tuple(name for name in table.frame.columns if name in choices.use),
        split_copies=choices.split_copies,
        as_is=as_is,
    )


def _pick_column(scope: str, choices: SheetChoices, role: str, names: list[str]) -> str | None:
    """Return the column among `names` that is the group, the time, the weight or the count, if any is."""
    binding = bound(scope, choices, role, shown=if_among(getattr(choices, role), names))
    label = f"{role.capitalize()} column"
    return st.selectbox(label, names, index=None, placeholder="None", help=_ABOUT_ROLE[role], **binding.clearable())


def _pick_repeats(scope: str, choices: SheetChoices) -> int | None:
    max_repeats = limit("MAX_REPEATS")
    shown = choices.repeats
    if (shown or ENOUGH_REPEATS) > max_repeats:
        shown = max_repeats
    binding = bound(scope, choices, "repeats", shown=shown)
    placeholder = f"Until settled, up to {ENOUGH_REPEATS}"
    return st.number_input("Repetitions", 1, max_repeats, value=None, placeholder=placeholder, **binding.clearable())


def _ask_for_all_rows(scope: str, choices: SheetChoices, n_rows: int) -> bool:
    """Return whether no sample is to be drawn. That is asked only of a table which would be sampled."""
    sample_rows = limit("SAMPLE_ROWS")
    if not 0 < sample_rows < n_rows:
        return False
    label = f"Use all rows, not {sample_rows:,} a repetition"
    return st.checkbox(label, **bound(scope, choices, "all_rows").as_value())


def spectra_form(scope: str, table: Table, choices: SheetChoices, settings: Settings) -> SpectraMethod | None:
    """Return the correction that is chosen. It is offered only where the columns in use are wavelengths."""
    set_aside = set(settings.set_aside)
    names_in_use = [name for name in table.frame.columns if name not in set_aside]
    if not find_wavelengths(table, names_in_use):
        return None

    def take_method(method: SpectraMethod | Literal["none"]) -> None:
        choices.spectra = None if method == "none" else method

    binding = Binding(f"{scope} spectra", choices.spectra or "none", take_method)
    st.radio(
        "Correction of the spectra",
        format_func=_CORRECTION_TITLES.__getitem__,
        horizontal=True,
        help="SNV gives each row's spectrum a mean of 0 and a standard deviation of 1. The first derivative takes its "
        "slope at each wavelength. An exported model makes the same correction.",
        **binding.among(list(_CORRECTION_TITLES)),
    )
    return choices.spectra
