"""The repairs that a run's table was given, on the Results page."""

from typing import Any

import streamlit as st

from ndt_core.preparation.repair import Repair
from ndt_core.study.settings import Settings
from ndt_core.ui import launching
from ndt_core.ui.runs.open_run import OpenRun
from ndt_core.ui.widgets import bullets, escape_markdown, friendly_errors
from ndt_core.views.text.repairs import left_out_sentences, repairs_title
from ndt_core.wording import count


def _changes_to_undo(repair: Repair, settings: Settings) -> dict[str, Any]:
    """Return the settings in which a run without the repair differs from one with `settings`."""
    changes = dict(repair.undoing_flags)
    if "use" in changes:
        changes["use"] = (*settings.use, *changes["use"])
    return changes


def show(opened: OpenRun) -> None:
    """Draw each repair, with a button by which the owner runs again without it."""
    plan = opened.result.plan
    repairs = plan.preparation.repairs
    if not repairs:
        return
    with st.container(border=True):
        st.markdown(f"**{repairs_title(repairs)}**")
        for index, repair in enumerate(repairs):
            words_place, button_place = st.columns([4, 1], vertical_alignment="center")
            words_place.markdown(escape_markdown(repair.text))
            if opened.can_be_changed and button_place.button("Undo, and run again", key=f"undo repair {index}"):
                with friendly_errors():
                    launching.relaunch(opened.handle, **_changes_to_undo(repair, plan.settings))


def show_left_out(opened: OpenRun) -> None:
    """Draw a fold with every column that no model reads, and why."""
    left_out = opened.result.plan.left_out
    if left_out:
        with st.expander(f"{count(len(left_out), 'column is', 'columns are')} left out"):
            bullets(left_out_sentences(left_out))
