"""The visitor's own runs: a list, a comparison of two, and importing."""

from contextlib import suppress
from functools import partial

import streamlit as st

from ndt_core.errors import InputError
from ndt_core.limits import limit
from ndt_core.runs.access import AccessError
from ndt_core.runs.accounts import is_account
from ndt_core.runs.run import Run
from ndt_core.ui import account, identity, launching, links, services
from ndt_core.ui.paths import page_file
from ndt_core.ui.runs import sharing
from ndt_core.ui.runs.open_run import OpenRun
from ndt_core.ui.runs.progress import describe_settings
from ndt_core.ui.widgets import draw, escape_markdown, friendly_errors, heading, local, text_table
from ndt_core.views.charts.curves import curves
from ndt_core.views.charts.price import gains
from ndt_core.views.text import listings
from ndt_core.wording import listing

_PAGE = 10
_REFRESH_SECONDS = 3
_TABS = ("Runs", "Compare two", "Import")


def _started(run: Run) -> str:
    return f"{local(run.created_at):%d %b %Y, %H:%M}"


def _state(run: Run) -> str:
    handle = identity.handle(run.link)
    progress = handle.progress()
    if progress.state != "done":
        word = progress.state.capitalize()
        return f"{word}: {progress.done} of {progress.total} done · {describe_settings(handle.settings())}"
    try:
        verdict, overview = (result := handle.result(run.margin)).verdict, listings.overview(result)
    except InputError as error:  # one run that cannot be read must not hide the others, nor its own Delete
        return str(error)
    return f"{verdict.headline} · {overview} · margin {100 * run.margin:g}" if verdict else f"Sweep only · {overview}"


def _list_run(run: Run) -> None:
    state = _state(run)
    with st.container(border=True, horizontal=True, vertical_alignment="center", key=f"run-{run.id}"):
        with st.container(gap="xxsmall"):
            heading(run.name, small=True)
            st.caption(f"{_started(run)} · {escape_markdown(state)}")
        if st.button("Open", key=f"open {run.id}"):
            links.go_to("results", run.link)
        if (
            not run.cancelled
            and identity.handle(run.link).progress().state in ("waiting", "running")
            and st.button("Cancel", key=f"cancel {run.id}")
        ):
            services.store().cancel(run, identity.owner())
            st.rerun()
        sharing.manage(run)


@st.fragment(run_every=_REFRESH_SECONDS)
def _list_runs() -> None:
    """It looks again by itself, since runs go on, and other tabs add and delete them."""
    with friendly_errors():
        runs = services.store().owned_by(identity.owner())
        if not runs:
            st.info("You have no runs yet. Upload a table or pick a sample, then launch it.")
            st.page_link(page_file("data"), label="Start a run", icon=":material/table:")
        for run in runs if len(runs) > _PAGE and st.toggle(f"Show all {len(runs)}", key="all runs") else runs[:_PAGE]:
            with suppress(AccessError):  # deleted a moment ago
                _list_run(run)


def _pick_two(runs: dict[str, Run]) -> list[Run]:
    """The address holds the ids of the two, which open nothing for anyone but their owner."""
    names = {key: f"{len(runs) - place}. {run.name} ({_started(run)})" for place, (key, run) in enumerate(runs.items())}
    picked = {}
    for index, (side, place) in enumerate(zip("ab", st.columns(2, gap="large"), strict=True)):
        key = f"compared {side}"
        if st.session_state.get(key) not in runs:
            asked = st.query_params.get(side)
            st.session_state[key] = asked if asked in runs else list(runs)[index]
        picked[side] = place.selectbox(f"Run {side.upper()}", list(runs), format_func=names.__getitem__, key=key)
    links.put_in_address(**picked)
    return [runs[key] for key in picked.values()]


def _compare() -> None:
    runs = services.store().owned_by(identity.owner())
    done = {run.id: run for run in runs if identity.handle(run.link).progress().state == "done"}
    if len(done) < 2:
        st.info("Finish two runs to compare them.")
        return
    views = [OpenRun(identity.handle(run.link), run.margin) for run in _pick_two(done)]
    first, second = (view.result for view in views)
    if len(targets := dict.fromkeys(each.plan.settings.target for each in (first, second))) > 1:
        st.warning(
            escape_markdown(
                f"These runs predict different columns, {listing(list(targets))}, so their scores do not compare."
            )
        )
    elif (first.plan.metric, first.plan.task) != (second.plan.metric, second.plan.task):
        st.warning("These runs differ in their metric, rows or classes, so their scores do not compare directly.")
    if first.margin != second.margin:
        st.caption(f"Each verdict is at its run's own margin: {100 * first.margin:g} and {100 * second.margin:g}.")
    text_table(listings.side_by_side(first, second))
    for name, make in (("gains", gains), ("curves", curves)):
        for side, place, view in zip("AB", st.columns(2, gap="large"), views, strict=True):
            with place:
                margin = view.result.margin
                draw(
                    view.cached((name, margin), partial(make, view.result.board, margin)),
                    small=True,
                    key=f"{name} {side}",
                )


def _import() -> None:
    if not identity.may_launch():
        account.ask_to_sign_in("Sign in to import a run.")
        return
    label = "A run file, from the Download menu of a Results page"
    file = st.file_uploader(label, key="run file", max_upload_size=max(limit("MAX_FILE_MB"), 1))
    if file and st.button("Import", type="primary"):
        launching.import_file(file.getvalue())


def show() -> None:
    st.title("Your runs", anchor=False)
    whose = "Those of your account, from any browser" if is_account(identity.owner()) else "Those made in this browser"
    kept = f" Runs are deleted after {days} days." if (days := limit("KEEP_DAYS")) else ""
    st.caption(f"{whose}. Nobody else can list them.{kept}")
    with st.container():
        account.offer_to_claim()
    if "runs tab" not in st.session_state and "a" in st.query_params:
        st.session_state["runs tab"] = _TABS[1]
    listed, compared, imported = st.tabs(_TABS, key="runs tab", on_change="rerun")
    if not compared.open:
        links.put_in_address(a=None, b=None)
    with listed:
        if listed.open:
            _list_runs()
    with compared, friendly_errors():
        if compared.open:
            _compare()
    with imported, friendly_errors():
        _import()
