"""This browser's own runs."""

from datetime import UTC, datetime, timedelta, timezone
from functools import partial

import streamlit as st

from ndt_core.limits import limit
from ndt_core.runs.run_file import read_run_file
from ndt_core.runs.store import Run
from ndt_core.ui import identity, links, services
from ndt_core.ui.paths import page_file
from ndt_core.ui.runs import open_run, sharing
from ndt_core.ui.widgets import draw, friendly_errors, heading, text_table
from ndt_core.views.charts import comparison
from ndt_core.views.charts.curves import curves
from ndt_core.views.text import listings

_PAGE = 10


def _started(run: Run) -> str:
    offset = st.context.timezone_offset
    zone = UTC if offset is None else timezone(-timedelta(minutes=offset))
    return f"{datetime.fromtimestamp(run.created_at, zone):%d %b %Y, %H:%M}"


def _list_run(run: Run) -> None:
    progress = services.store().job(run).progress()
    if progress.state == "done":
        view = open_run.open_finished(run)
        result, verdict = view.result, view.verdict
        state = f"{verdict.headline if verdict else 'Sweep only'} · {listings.overview(result)}"
    else:
        word = "cancelled" if run.cancelled else progress.state
        state = f"{word.capitalize()}: {progress.done} of {progress.total} repetitions"
    with st.container(border=True, horizontal=True, vertical_alignment="center"):
        with st.container(gap="xxsmall"):
            heading(run.name, f"{_started(run)} · {state}", small=True)
        if st.button("Open", key=f"open {run.id}"):
            links.go_to("results", run.link)
        sharing.manage(run)


def _compare(runs: list[Run]) -> None:
    done = {run.id: run for run in runs if services.store().job(run).progress().state == "done"}
    if len(done) < 2:
        st.info("Finish two runs to compare them.")
        return
    names = {key: f"{len(done) - place}. {run.name} ({_started(run)})" for place, (key, run) in enumerate(done.items())}
    views = [
        open_run.open_finished(done[place.selectbox(f"Run {side}", list(done), index, names.__getitem__)])
        for index, (side, place) in enumerate(zip("AB", st.columns(2, gap="large"), strict=True))
    ]
    first, second = (view.result for view in views)
    if (first.plan.metric, first.plan.class_counts) != (second.plan.metric, second.plan.class_counts):
        st.warning("These runs differ in their metric, rows or classes, so their scores do not compare directly.")
    text_table(listings.side_by_side(first, second))
    for name, make in (("gains", comparison.gains), ("curves", curves)):
        for side, place, view in zip("AB", st.columns(2, gap="large"), views, strict=True):
            with place:
                margin = view.result.margin
                draw(
                    view.cached((name, margin), partial(make, view.result.board, margin)),
                    small=True,
                    key=f"{name} {side}",
                )


def _import() -> None:
    file = st.file_uploader("A run file, from the Download menu of a Results page", key="run file")
    if file and st.button("Import", type="primary"):
        found = read_run_file(file.getvalue())
        links.go_to("results", services.store().adopt(found.result, found.parquet, found.name, identity.owner()).link)


def show() -> None:
    st.title("Your runs", anchor=False)
    kept = f" Runs are deleted after {days} days." if (days := limit("KEEP_DAYS")) else ""
    st.caption(f"Those made in this browser. Nobody else can list them.{kept}")
    runs = services.store().owned_by(identity.owner())
    listed, compared, imported = st.tabs(["Runs", "Compare two", "Import"], key="runs tab", on_change="rerun")
    with listed:
        if not runs:
            st.info("You have no runs yet. Upload a table or pick a sample, then launch it.")
            st.page_link(page_file("data"), label="Start a run", icon=":material/table:")
        for run in runs if len(runs) > _PAGE and st.toggle(f"Show all {len(runs)}") else runs[:_PAGE]:
            _list_run(run)
    with compared, friendly_errors():
        if compared.open:
            _compare(runs)
    with imported, friendly_errors():
        _import()
