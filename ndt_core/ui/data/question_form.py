"""The target, the depth and the other settings, with the audit's warnings."""

from contextlib import suppress
from dataclasses import replace
from typing import Any

import streamlit as st

from ndt_core.errors import InputError
from ndt_core.limits import limit
from ndt_core.study.plan import suggest_depth, warnings_for
from ndt_core.study.problem import Problem, make_problem
from ndt_core.study.settings import PROTOCOLS, Settings
from ndt_core.tables.table import Table
from ndt_core.tables.target import ContinuousTargetError, SmallClassError, make_labels
from ndt_core.tasks.classification import Classification
from ndt_core.ui.widgets import escape_markdown, remember
from ndt_core.views.figure import metric_title


def _kept(*scope: object) -> dict[str, Any]:
    return {"key": " ".join(map(str, scope)), "persist_state": "session"}


def _cut_points(text: str) -> tuple[float, ...]:
    try:
        return tuple(map(float, text.replace(";", " ").replace(", ", " ").split()))
    except ValueError as error:
        raise InputError("The cut points are not numbers. Write them with spaces between, such as 10 25.5.") from error


def _classes_form(scope: str, table: Table, target: str) -> Settings:
    cuts: tuple[float, ...] = ()
    if table.frame[target].dtype.kind == "f":
        hint = f"Such as {table.frame[target].median():g}, the median"
        cuts = _cut_points(st.text_input("Cut the numbers into classes at", placeholder=hint, **_kept(scope, "cuts")))
    labels = remember("labels", (table, target, cuts), lambda: make_labels(table, target, cuts=cuts, check=False))
    options = labels.classes if len(labels.classes) <= 500 else ()
    names = {
        "positive": "Set these against the rest",
        "merge_classes": "Merge these into one",
        "drop_classes": "Drop these",
    }
    chosen: dict[str, Any] = {
        name: tuple(place.multiselect(label, options, placeholder="None", **_kept(scope, name)))
        for place, (name, label) in zip(st.columns(3), names.items(), strict=True)
    }
    return Settings(target, cuts=cuts, **chosen)


def _offer_remedy(scope: str, table: Table, target: str, error: InputError) -> None:
    def extend(name: str, labels: tuple[str, ...]) -> None:
        key = f"{scope} {name}"
        st.session_state[key] = list(dict.fromkeys([*st.session_state.get(key, []), *labels]))

    with st.container(horizontal=True):
        if isinstance(error, SmallClassError):
            small = tuple(error.classes)
            st.button("Drop it" if len(small) == 1 else "Drop them", on_click=extend, args=("drop_classes", small))
            if len(small) > 1:
                st.button("Merge them", on_click=extend, args=("merge_classes", small))
            else:
                counts = make_labels(table, target, check=False).counts
                if partner := min(counts.keys() - small, key=lambda label: (counts[label], label), default=None):
                    st.button(
                        escape_markdown(f"Merge it with {partner}"),
                        on_click=extend,
                        args=("merge_classes", (*small, partner)),
                    )
        elif isinstance(error, ContinuousTargetError):
            middle = f"{table.frame[target].median():g}"
            st.button(
                f"Cut it at its median, {escape_markdown(middle)}",
                on_click=st.session_state.update,
                args=({f"{scope} cuts": middle},),
            )


def _more_settings(scope: str, table: Table, settings: Settings) -> Settings:
    others = [column.name for column in table.columns if column.name != settings.target]
    first, second, third = st.columns(3)
    protocol = first.selectbox(
        "Protocol",
        list(PROTOCOLS),
        help="`standard` scales and fills the columns, and never tunes on test rows. `paper` is "
        "the method as published.",
        **_kept(scope, "protocol"),
    )
    metric = second.selectbox(
        "Metric",
        list(Classification.metrics),
        None,
        metric_title,
        placeholder="By the classes' balance",
        **_kept(scope, "metric"),
    )
    most = limit("MAX_REPEATS")
    repeats = third.number_input("Repetitions", 1, most, min(Settings.repeats, most), **_kept(scope, "repeats"))
    group = first.selectbox(
        "Group column",
        others,
        None,
        placeholder="None",
        help="Such as the customer, where one has several rows.",
        **_kept(scope, "group"),
    )
    ordered = [name for name in others if table.frame[name].dtype.kind in "fM"]
    time = second.selectbox(
        "Time column",
        ordered,
        None,
        placeholder="None",
        help="Test on later rows than those learnt from.",
        **_kept(scope, "time"),
    )
    seed = third.number_input("Seed", 0, 2**32 - 1, 0, **_kept(scope, "seed"))
    engine: Any = first.selectbox(
        "Engine",
        ["lanes", "torch"],
        help="`torch` trains the same networks, on a CUDA card if there is one.",
        **_kept(scope, "engine"),
    )
    sweep_only = second.checkbox("Sweep only: curves, but no verdict", **_kept(scope, "sweep_only"))
    sample = limit("SAMPLE_ROWS")
    all_rows = len(table.frame) > sample and third.checkbox(
        f"Use all rows, not {sample:,} a repetition", **_kept(scope, "all_rows")
    )
    return replace(
        settings, protocol=protocol, metric=metric, repeats=repeats, group=group, time=time, seed=seed,
        engine=engine, sweep_only=sweep_only, all_rows=all_rows,
    )  # fmt: skip


def _examine(table: Table, settings: Settings) -> tuple[Problem, int, list[str]]:
    settings.check()
    problem = make_problem(table, settings)
    return problem, suggest_depth(problem), warnings_for(table, problem)


def question_form(scope: str, table: Table, dropped: set[str], likely_target: str | None) -> Settings | None:
    """`None`, with the reason on the page, while the choices cannot be run."""
    names = [column.name for column in table.columns]
    left, right = st.columns(2, gap="large")
    guess = names.index(likely_target) if likely_target in names else None
    target = left.selectbox("Target: the column to predict", names, guess, **_kept(scope, "target"))
    if target is None:
        return None
    target_scope, settings = f"{scope} {target}", Settings(target)
    classes_fold, more_fold = st.expander("Regroup the classes"), st.expander("More settings")
    with more_fold:
        settings = _more_settings(scope, table, settings)
    try:
        with classes_fold:
            regrouped = _classes_form(target_scope, table, target)
        changes = {name: getattr(regrouped, name) for name in ("cuts", "positive", "merge_classes", "drop_classes")}
        settings = replace(
            settings, drop=tuple(name for name in names if name in dropped and name != target), **changes
        )
        examined = replace(settings, repeats=1, engine="lanes", sweep_only=False)  # these change nothing below
        with st.spinner("Checking the table…"):
            problem, suggested, warnings = remember("problem", (table, examined), lambda: _examine(table, examined))
    except InputError as error:
        st.error(escape_markdown(error))
        with suppress(InputError):
            _offer_remedy(target_scope, table, target, error)
        return None

    counts = [
        f"{name} ({(problem.targets == label).sum():,})"
        for label, name in enumerate(getattr(problem.task, "classes", ()))
    ]
    left.caption(escape_markdown(f"{len(counts)} classes: {', '.join(counts[:8])}{'…' if len(counts) > 8 else ''}"))
    own_depth, key = f"{target_scope} own depth", f"{target_scope} depth"
    st.session_state[key] = st.session_state.get(own_depth, suggested)  # it follows the suggestion until it is moved
    depth = right.slider(
        "Depth of the seed tree",
        1,
        max(limit("MAX_DEPTH"), 2),
        key=key,
        on_change=lambda: st.session_state.update({own_depth: st.session_state[key]}),
        help="The most questions that one rule may ask.",
    )
    right.caption(f"Cross-validation suggests {suggested}.")
    for warning in warnings:
        st.warning(escape_markdown(warning), icon=":material/warning:")
    for notice in problem.notices:
        st.info(escape_markdown(notice), icon=":material/info:")
    return replace(settings, depth=depth)
