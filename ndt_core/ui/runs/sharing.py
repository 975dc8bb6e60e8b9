"""A run's link, its downloads, and its owner's controls."""

from collections.abc import Callable
from datetime import date, datetime, time
from typing import Any

import streamlit as st

from ndt_core.exports.spreadsheets import safe_csv
from ndt_core.runs import access
from ndt_core.runs.run import Run
from ndt_core.runs.run_file import write_run_file
from ndt_core.ui import identity, links, services
from ndt_core.ui.data import draft
from ndt_core.ui.data.earlier_run import start_from
from ndt_core.ui.downloads import download
from ndt_core.ui.runs.open_run import OpenRun
from ndt_core.ui.widgets import friendly_errors, local, showing, zone
from ndt_core.views.files.brief import brief_html
from ndt_core.views.files.report import report_html
from ndt_core.views.files.result_sheets import score_sheets, workbook


def _end(moment: datetime) -> str:
    """The owner's midnight is another hour for a visitor elsewhere."""
    return f"the end of {moment:%d %b %Y}" if f"{moment:%H:%M}" == "23:59" else f"{moment:%d %b %Y at %H:%M}, your time"


def _who_sees_what(run: Run) -> str:
    if run.link_ends_at and local(run.link_ends_at) < datetime.now(zone()):
        return "This link is past its last day, and opens only for you."
    who = "Anyone who has this link and is signed in" if run.sign_in_only else "Anyone with this link"
    rows = f"and {'your' if run.owned else 'the'} rows" if run.shares_rows else "but not the table's rows"
    until = f" It opens until {_end(local(run.link_ends_at))}." if run.link_ends_at else ""
    return f"{who} can see the results and the models, {rows}. They can change nothing.{until}"


def _stored(run: Run, name: str, value: object, save: Callable[[Run, str, Any], None]) -> dict[str, Any]:
    return showing(f"{name} {run.id}", value, lambda new: save(run, identity.owner(), new))


def _end_link(run: Run, owner: str, last_day: date | None) -> None:
    at = datetime.combine(last_day, time(23, 59, 59), zone()).timestamp() if last_day else None
    services.store().end_link(run, owner, at)


def share(run: Run) -> None:
    with st.popover("Share", icon=":material/link:"):
        st.write(_who_sees_what(run))
        st.code(links.address(run.link), language=None, wrap_lines=True)
        if not run.owned:
            return
        store = services.store()
        if run.has_rows:
            st.toggle("Share the rows too", **_stored(run, "share rows", run.shares_rows, store.share_rows))
        if services.sign_in_offered() or run.sign_in_only:
            st.toggle("Only for those signed in", **_stored(run, "sign in", run.sign_in_only, store.require_sign_in))
        st.date_input(
            "The link's last day, if it should have one",
            None,
            date(2020, 1, 1),
            date(2099, 12, 31),
            format="YYYY-MM-DD",
            **_stored(run, "last day", local(run.link_ends_at).date() if run.link_ends_at else None, _end_link),
        )
        if st.button("Revoke this link", help="The old link stops working, and you get a new one."):
            links.set_current(store.revoke_link(run, identity.owner()))
            st.rerun()


def downloads(view: OpenRun) -> None:
    """Each file is made when it is asked for, from what the link gives at that moment."""
    files: dict[str, tuple[str, Callable[[], bytes | str]]] = {
        "Brief for a committee (HTML)": ("brief.html", lambda: brief_html(view.result)),
        "Report (HTML)": ("report.html", lambda: report_html(view.result, view.run.name)),
        "Workbook (Excel)": ("scores.xlsx", lambda: workbook(view.result)),
        "Scores by contender (CSV)": ("scores.csv", lambda: safe_csv(score_sheets(view.result)["scores"])),
        "Scores by gamma (CSV)": ("scores_curves.csv", lambda: safe_csv(score_sheets(view.result)["curves"])),
        "Run file, without the rows": (
            "run.zip",
            lambda: write_run_file(view.run.name, view.result.without_cells(), None),
        ),
    }
    run = view.run
    if run.shows_rows and run.has_rows:
        files["Run file, with the rows"] = (
            "run_with_rows.zip",
            lambda: write_run_file(view.run.name, view.result, view.handle.table()),
        )
    with st.popover("Download", icon=":material/download:"):
        st.caption("The brief and the report open offline, and hold no rows. A run file opens on any installation.")
        for label, (ending, make) in files.items():
            download(label, run.file_name(ending), make, width="stretch")


def manage(run: Run) -> None:
    if not run.owned:
        return
    store, owner = services.store(), identity.owner()
    with st.popover("Manage", icon=":material/settings:"), friendly_errors():
        if run.has_rows and st.button("Start a new run from this one", key=f"again {run.id}", icon=":material/replay:"):
            start_from(run)
        with st.form(f"rename {run.id}", border=False):
            name = st.text_input("Name", run.name, max_chars=200)
            if st.form_submit_button("Rename"):
                store.rename(run, owner, name)
                st.rerun()
        sure = st.checkbox("I want to delete this run, its rows and its link", key=f"sure {run.id}")
        if st.button("Delete", key=f"delete {run.id}", disabled=not sure, icon=":material/delete:"):
            store.delete(run, owner)
            access.forget(run)
            draft.forget_file_of(run)
            if links.current() == run.link:
                links.set_current(None)
            st.rerun()
