"""A run's link, its downloads, and its owner's controls."""

from collections.abc import Callable

import streamlit as st

from ndt_core.exports.spreadsheets import safe_csv
from ndt_core.runs import access
from ndt_core.runs.run_file import write_run_file
from ndt_core.runs.store import Run
from ndt_core.study.privacy import without_rows
from ndt_core.ui import identity, links, services
from ndt_core.ui.runs.open_run import OpenRun
from ndt_core.ui.widgets import download, friendly_errors
from ndt_core.views.files.report import report_html
from ndt_core.views.files.result_sheets import score_sheets, workbook


def share(run: Run) -> None:
    with st.popover("Share", icon=":material/link:"):
        rows = "and your rows" if run.shares_rows else "but not the table's rows"
        st.write(f"Anyone with this link can see the results and the models, {rows}. They can change nothing.")
        st.code(links.address(run.link), language=None, wrap_lines=True)
        if not run.owned:
            return
        store, owner = services.store(), identity.owner()
        if (shared := st.toggle("Share the rows too", run.shares_rows)) != run.shares_rows:
            store.share_rows(run, owner, shared)
            st.rerun()
        if st.button("Revoke this link", help="The old link stops working, and you get a new one."):
            links.set_current(store.revoke_link(run, owner))
            st.rerun()


def downloads(view: OpenRun) -> None:
    """Each file is made when it is asked for, from what the link gives at that moment."""
    files: dict[str, tuple[str, Callable[[], bytes | str]]] = {
        "Report (HTML)": ("report.html", lambda: report_html(without_rows(view.result), view.run.name)),
        "Workbook (Excel)": ("scores.xlsx", lambda: workbook(view.result)),
        "Scores by contender (CSV)": ("scores.csv", lambda: safe_csv(score_sheets(view.result)["scores"])),
        "Scores by gamma (CSV)": ("scores_curves.csv", lambda: safe_csv(score_sheets(view.result)["curves"])),
        "Run file, without the rows": (
            "run.zip",
            lambda: write_run_file(view.run.name, without_rows(view.result), None),
        ),
    }
    if view.run.shows_rows:
        files["Run file, with the rows"] = (
            "run_with_rows.zip",
            lambda: write_run_file(view.run.name, view.result, view.handle.table()),
        )
    with st.popover("Download", icon=":material/download:"):
        st.caption("The report opens offline and holds no rows. A run file opens on another installation's Runs page.")
        for label, (file_name, make) in files.items():
            download(label, file_name, make, width="stretch")


def manage(run: Run) -> None:
    if not run.owned:
        return
    store, owner = services.store(), identity.owner()
    with st.popover("Manage", icon=":material/settings:"), friendly_errors():
        with st.form(f"rename {run.id}", border=False):
            name = st.text_input("Name", run.name, max_chars=200)
            if st.form_submit_button("Rename"):
                store.rename(run, owner, name)
                st.rerun()
        sure = st.checkbox("I want to delete this run, its rows and its link", key=f"sure {run.id}")
        if st.button("Delete", key=f"delete {run.id}", disabled=not sure, icon=":material/delete:"):
            store.delete(run, owner)
            access.forget(run)
            if links.current() == run.link:
                links.set_current(None)
            st.rerun()
