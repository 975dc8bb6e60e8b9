"""The three menus of a run: Share for its link, Download for its files, and Manage for its owner."""

from collections.abc import Callable
from datetime import date, datetime, time
from typing import Any, NamedTuple

import streamlit as st

from ndt_core.exports.spreadsheets import safe_csv
from ndt_core.runs import access
from ndt_core.runs.access import AccessError, RunHandle
from ndt_core.runs.run import Run
from ndt_core.runs.run_file import write_run_file
from ndt_core.ui import identity, links, services
from ndt_core.ui.data import draft
from ndt_core.ui.data.earlier_run import start_from
from ndt_core.ui.downloads import MakeFile, download
from ndt_core.ui.runs.clock import visitor_time, visitor_zone
from ndt_core.ui.runs.open_run import OpenRun
from ndt_core.ui.widgets import bind_to_value, friendly_errors
from ndt_core.views.files.brief import brief_html
from ndt_core.views.files.report import report_html
from ndt_core.views.files.result_sheets import score_sheets, workbook

_END_OF_DAY = time(23, 59, 59)
_EARLIEST_LAST_DAY = date(2020, 1, 1)
_LATEST_LAST_DAY = date(2099, 12, 31)
_LONGEST_NAME = 200  # characters
_REFRESH_SECONDS = 2


# Share


def _describe_end(moment: datetime) -> str:
    """Return when a link ends, in words. The end of the owner's day is another hour for a visitor elsewhere."""
    if moment.hour == _END_OF_DAY.hour and moment.minute == _END_OF_DAY.minute:
        return f"the end of {moment:%d %b %Y}"
    return f"{moment:%d %b %Y at %H:%M}, your time"


def _describe_access(run: Run) -> str:
    """Return the sentences that say who can see what with a run's link."""
    if run.link_ends_at and visitor_time(run.link_ends_at) < datetime.now(visitor_zone()):
        return "This link is past its last day, and opens only for you."

    who = "Anyone who has this link and is signed in" if run.sign_in_only else "Anyone with this link"
    if not run.shares_rows:
        rows = "but not the table's rows"
    elif run.owned:
        rows = "and your rows"
    else:
        rows = "and the rows"
    sentences = f"{who} can see the results and the models, {rows}. They can change nothing."
    if run.link_ends_at:
        sentences += f" It opens until {_describe_end(visitor_time(run.link_ends_at))}."
    return sentences


def _bind_to_store(run: Run, name: str, value: object, save: Callable[[Run, str, Any], None]) -> dict[str, Any]:
    """Return the arguments that make a widget show a stored `value`, and call `save(run, owner, new_value)`."""

    def keep(new_value: Any) -> None:
        save(run, identity.owner(), new_value)

    return bind_to_value(f"{name} {run.id}", value, keep)


def _save_last_day(run: Run, owner: str, last_day: date | None) -> None:
    """Make a link end when `last_day` does on the owner's clock. With None, the link never ends."""
    ends_at = None
    if last_day:
        ends_at = datetime.combine(last_day, _END_OF_DAY, visitor_zone()).timestamp()
    services.store().end_link(run, owner, ends_at)


def _last_day_box(run: Run) -> None:
    last_day = None
    if run.link_ends_at:
        last_day = visitor_time(run.link_ends_at).date()
    st.date_input(
        "The link's last day, if it should have one",
        value=None,
        min_value=_EARLIEST_LAST_DAY,
        max_value=_LATEST_LAST_DAY,
        format="YYYY-MM-DD",
        **_bind_to_store(run, "last day", last_day, _save_last_day),
    )


def _link_controls(run: Run) -> None:
    """Draw the owner's controls over who may open a run's link, and what they see."""
    store = services.store()
    if run.has_rows:
        st.toggle("Share the rows too", **_bind_to_store(run, "share rows", run.shares_rows, store.share_rows))
    if services.sign_in_offered() or run.sign_in_only:
        st.toggle("Only for those signed in", **_bind_to_store(run, "sign in", run.sign_in_only, store.require_sign_in))
    _last_day_box(run)
    if st.button("Revoke this link", help="The old link stops working, and you get a new one."):
        new_link = store.revoke_link(run, identity.owner())
        links.set_current(new_link)
        st.rerun()


@st.fragment(run_every=_REFRESH_SECONDS)
def _follow_revoking(handle: RunHandle) -> None:
    """Draw the page anew once another tab has revoked the link that this one shows."""
    try:
        is_current = handle.run().link == handle.link
    except AccessError:
        is_current = False
    if not is_current:
        st.rerun()


def share_menu(run: Run) -> None:
    """Draw the menu with a run's link and, for its owner, the link's controls."""
    # Opening the menu reruns the page, so that it offers the link as it is now.
    menu = st.popover("Share", icon=":material/link:", key=f"share {run.id}", on_change="rerun")
    with menu:
        st.write(_describe_access(run))
        st.code(links.results_url(run.link), language=None, wrap_lines=True)
        if run.owned:
            _link_controls(run)
        if run.owned and menu.open:
            _follow_revoking(identity.handle(run.link))


# Download


class _OfferedFile(NamedTuple):
    label: str
    ending: str  # of its name
    make: MakeFile


def _offered_files(opened: OpenRun, run: Run) -> list[_OfferedFile]:
    """Return the files of a whole run. Each is made when it is asked for, from what the link gives at that moment."""

    def write_sheet(name: str) -> bytes | str:
        return safe_csv(score_sheets(opened.result)[name])

    def write_without_rows() -> bytes:
        return write_run_file(opened.run.name, opened.result.without_cells(), None)

    def write_with_rows() -> bytes:
        return write_run_file(opened.run.name, opened.result, opened.handle.table(), opened.handle.test_table())

    files = [
        _OfferedFile("Brief for a committee (HTML)", "brief.html", lambda: brief_html(opened.result)),
        _OfferedFile("Report (HTML)", "report.html", lambda: report_html(opened.result, opened.run.name)),
        _OfferedFile("Workbook (Excel)", "scores.xlsx", lambda: workbook(opened.result)),
        _OfferedFile("Scores by contender (CSV)", "scores.csv", lambda: write_sheet("scores")),
        _OfferedFile("Scores by gamma (CSV)", "scores_curves.csv", lambda: write_sheet("curves")),
        _OfferedFile("Run file, without the rows", "run.zip", write_without_rows),
    ]
    if run.shows_rows and run.has_rows:
        files.append(_OfferedFile("Run file, with the rows", "run_with_rows.zip", write_with_rows))
    return files


def download_menu(opened: OpenRun) -> None:
    """Draw the menu with a finished run's reports, scores and run files."""
    run = opened.run
    with st.popover("Download", icon=":material/download:"):
        st.caption("The brief and the report open offline, and hold no rows. A run file opens on any installation.")
        for file in _offered_files(opened, run):
            download(file.label, run.file_name(file.ending), file.make, width="stretch")


# Manage


def _rename_form(run: Run) -> None:
    with st.form(f"rename {run.id}", border=False):
        name = st.text_input("Name", run.name, max_chars=_LONGEST_NAME)
        if st.form_submit_button("Rename"):
            services.store().rename(run, identity.owner(), name)
            st.rerun()


def _delete(run: Run) -> None:
    """Delete a run from the store, from the server's memory and from this visitor's session."""
    services.store().delete(run, identity.owner())
    access.forget(run)
    is_in_draft = draft.forget_file_of(run)
    if is_in_draft:
        st.toast("The run is deleted. Its file is still open on the Data page, where **Start over** removes it.")
    if links.current() == run.link:
        links.set_current(None)


def manage_menu(run: Run) -> None:
    """Draw the menu with which a run's owner starts another from it, renames it or deletes it."""
    if not run.owned:
        return
    with st.popover("Manage", icon=":material/settings:"), friendly_errors():
        if run.has_rows and st.button("Start a new run from this one", key=f"again {run.id}", icon=":material/replay:"):
            start_from(run)
        _rename_form(run)
        is_sure = st.checkbox("I want to delete this run, its rows and its link", key=f"sure {run.id}")
        if st.button("Delete", key=f"delete {run.id}", disabled=not is_sure, icon=":material/delete:"):
            _delete(run)
            st.rerun()
