"""The Runs page: a list of the visitor's own runs, a comparison of two, and importing."""

from contextlib import suppress

import streamlit as st

from ndt_core.errors import InputError
from ndt_core.limits import limit
from ndt_core.runs.access import AccessError
from ndt_core.runs.accounts import is_account
from ndt_core.runs.run import Run
from ndt_core.ui import account, identity, launching, links, services
from ndt_core.ui.paths import page_file
from ndt_core.ui.runs import comparison, sharing
from ndt_core.ui.runs.clock import start_time_text
from ndt_core.ui.runs.progress import UNDER_WAY, describe_settings
from ndt_core.ui.widgets import escape_markdown, friendly_errors, heading, upload_box
from ndt_core.views.text import listings

_RUNS_LISTED_AT_FIRST = 10
_REFRESH_SECONDS = 3
_COMPARE_TAB = "Compare two"
_TABS_KEY = "runs tab"


def _describe_state(run: Run) -> str:
    """Return a line with a finished run's answer, or with how far any other has come."""
    handle = identity.handle(run.link)
    progress = handle.progress()
    if progress.state != "done":
        settings = describe_settings(handle.settings())
        return f"{progress.state.capitalize()}: {progress.done} of {progress.most} done · {settings}"

    try:
        result = handle.result(run.margin)
        verdict = result.verdict
        overview = listings.overview(result)
    except InputError as error:
        # One run that cannot be read must not hide the others, nor its own Delete button.
        return str(error)
    if verdict is None:
        return f"Sweep only · {overview}"
    return f"{verdict.headline} · {overview} · margin {100 * run.margin:g}"


def _can_be_cancelled(run: Run) -> bool:
    return not run.cancelled and identity.handle(run.link).progress().state in UNDER_WAY


def _show_run(run: Run) -> None:
    """Draw one run's line of the list, with its buttons."""
    state = _describe_state(run)
    with st.container(border=True, horizontal=True, vertical_alignment="center", key=f"run-{run.id}"):
        with st.container(gap="xxsmall"):
            heading(run.name, small=True)
            st.caption(f"{start_time_text(run)} · {escape_markdown(state)}")
        if st.button("Open", key=f"open {run.id}"):
            links.go_to("results", run.link)
        # The button's place stays when the run ends. The menu would otherwise move, and close on a half-typed name.
        cancel_place = st.empty()
        if _can_be_cancelled(run) and cancel_place.button("Cancel", key=f"cancel {run.id}"):
            services.store().cancel(run, identity.owner())
            st.rerun()
        sharing.manage_menu(run)


@st.fragment(run_every=_REFRESH_SECONDS)
def _list_runs() -> None:
    """Draw the visitor's runs. The list refreshes itself, since runs go on, and other tabs add and delete them."""
    # A fragment reruns without the shell, so it must catch its own errors.
    with friendly_errors():
        runs = services.store().owned_by(identity.owner())
        if not runs:
            st.info("You have no runs yet. Upload a table or pick a sample, then launch it.")
            st.page_link(page_file("data"), label="Start a run", icon=":material/table:")
        if len(runs) > _RUNS_LISTED_AT_FIRST:
            shows_all = st.toggle(f"Show all {len(runs)}", key="all runs")
            if not shows_all:
                runs = runs[:_RUNS_LISTED_AT_FIRST]
        for run in runs:
            # Another tab may have deleted the run a moment ago.
            with suppress(AccessError):
                _show_run(run)


def _import_form() -> None:
    if not identity.may_launch():
        account.ask_to_sign_in("Sign in to import a run.")
        return
    file = upload_box("A run file, from the Download menu of a Results page", key="run file")
    if file and st.button("Import", type="primary"):
        launching.import_file(file.getvalue())


def _describe_list() -> str:
    """Return the sentences that say whose runs are listed, and how long they are kept."""
    if is_account(identity.owner()):
        sentences = ["Those of your account, from any browser."]
    else:
        sentences = ["Those made in this browser."]
    sentences.append("Nobody else can list them.")
    days_kept = limit("KEEP_DAYS")
    if days_kept:
        sentences.append(f"Runs are deleted after {days_kept} days.")
    return " ".join(sentences)


def show() -> None:
    """Draw the Runs page."""
    st.title("Your runs", anchor=False)
    st.caption(_describe_list())
    # The container is drawn even when it is empty, so that the tabs keep their position.
    with st.container():
        account.offer_to_claim()

    # An address that names a run to compare opens on the comparison.
    if _TABS_KEY not in st.session_state and "a" in st.query_params:
        st.session_state[_TABS_KEY] = _COMPARE_TAB
    # Streamlit runs the code of every tab. With `on_change="rerun"` it says which is open, so others can be skipped.
    list_tab, compare_tab, import_tab = st.tabs(("Runs", _COMPARE_TAB, "Import"), key=_TABS_KEY, on_change="rerun")
    if not compare_tab.open:
        links.put_in_address(a=None, b=None)

    with list_tab:
        if list_tab.open:
            _list_runs()
    with compare_tab, friendly_errors():
        if compare_tab.open:
            comparison.show()
    with import_tab, friendly_errors():
        _import_form()
