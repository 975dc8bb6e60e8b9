"""The settings that most runs leave alone, and the correction of spectra."""

from dataclasses import replace
from typing import Literal

import streamlit as st

from ndt_core.limits import limit
from ndt_core.study.protocols import PROTOCOLS
from ndt_core.study.settings import Settings
from ndt_core.tables.encoding.preprocessing import SpectraMethod
from ndt_core.tables.spectra import find_wavelengths
from ndt_core.tables.table import Table
from ndt_core.tasks.classification import Classification
from ndt_core.tasks.regression import Regression
from ndt_core.ui.data.binding import Binding, bound
from ndt_core.ui.data.choices import SheetChoices
from ndt_core.views.figure import metric_title

_WEIGHT = "How much each row matters, as in a survey."
_COUNT = "How many like rows each row stands for, as in a table of counts."
_CORRECTIONS = {"none": "None", "snv": "SNV", "derivative": "First derivative"}


def _one_of(value: str | None, options: list[str]) -> str | None:
    return value if value in options else None


def more_settings(scope: str, table: Table, choices: SheetChoices, settings: Settings) -> Settings:
    """`settings`, whose target and task are settled, with the rest filled in."""
    question, as_number = choices.for_target(settings.target), settings.task == Regression.name
    others = [column.name for column in table.columns if column.name != settings.target]
    ordered = [name for name, dtype in table.frame.dtypes.items() if dtype.kind in "fM" and name != settings.target]
    metrics, most = list(Regression.metrics if as_number else Classification.metrics), limit("MAX_REPEATS")

    first, second, third = st.columns(3)
    protocol = first.selectbox(
        "Protocol",
        help="`standard` scales the columns, keeps rows with gaps, and never tunes on test rows. `paper` is the "
        "method as published.",
        **bound(scope, choices, "protocol").among(list(PROTOCOLS)),
    )
    metric = second.selectbox(
        "Metric",
        metrics,
        None,
        metric_title,
        placeholder=metric_title(metrics[0]) if as_number else "By the classes' balance",
        **bound(f"{scope} {settings.target}", question, "metric", shown=_one_of(question.metric, metrics)).clearable(),
    )
    repeats = third.number_input(
        "Repetitions", 1, most, **bound(scope, choices, "repeats", shown=min(choices.repeats, most)).as_value()
    )
    group = first.selectbox(
        "Group column",
        others,
        None,
        placeholder="None",
        help="Such as the customer, where one has several rows.",
        **bound(scope, choices, "group", shown=_one_of(choices.group, others)).clearable(),
    )
    time = second.selectbox(
        "Time column",
        ordered,
        None,
        placeholder="None",
        help="Test on later rows than those learnt from.",
        **bound(scope, choices, "time", shown=_one_of(choices.time, ordered)).clearable(),
    )
    seed = third.number_input("Seed", 0, 2**32 - 1, **bound(scope, choices, "seed").as_value())
    numbers = [name for name in ordered if table.frame[name].dtype.kind == "f"]
    weight, count = (
        place.selectbox(
            f"{name.capitalize()} column",
            numbers,
            None,
            placeholder="None",
            help=meaning,
            **bound(scope, choices, name, shown=_one_of(getattr(choices, name), numbers)).clearable(),
        )
        for place, name, meaning in ((first, "weight", _WEIGHT), (second, "count", _COUNT))
    )
    third.selectbox(
        "Engine",
        help="`torch` trains the same networks, on a CUDA card if there is one.",
        **bound(scope, choices, "engine").among(["lanes", "torch"]),
    )
    sweep_only = first.checkbox("Sweep only: curves, but no verdict", **bound(scope, choices, "sweep_only").as_value())
    sample = limit("SAMPLE_ROWS")
    all_rows = 0 < sample < len(table.frame) and second.checkbox(
        f"Use all rows, not {sample:,} a repetition", **bound(scope, choices, "all_rows").as_value()
    )
    return replace(
        settings, protocol=protocol, metric=metric, repeats=repeats, group=group, time=time, seed=seed,
        engine=choices.engine, sweep_only=sweep_only, all_rows=all_rows, weight=weight, count=count,
    )  # fmt: skip


def spectra_form(scope: str, table: Table, choices: SheetChoices, settings: Settings) -> SpectraMethod | None:
    """The correction that is chosen. It is offered only where the columns in use are wavelengths."""
    unused = set(settings.set_aside)
    if not find_wavelengths(table, [name for name in table.frame.columns if name not in unused]):
        return None

    def take(name: SpectraMethod | Literal["none"]) -> None:
        choices.spectra = None if name == "none" else name

    st.radio(
        "Correction of the spectra",
        format_func=_CORRECTIONS.__getitem__,
        horizontal=True,
        help="SNV gives each row's spectrum a mean of 0 and a standard deviation of 1. The first derivative takes its "
        "slope at each wavelength. An exported model makes the same correction.",
        **Binding(f"{scope} spectra", choices.spectra or "none", take).among(list(_CORRECTIONS)),
    )
    return choices.spectra
