"""The final models' scores on the analyst's own test rows, on the Results page."""

from ndt_core.ui.runs.open_run import OpenRun
from ndt_core.ui.widgets import show_listing
from ndt_core.views.text.holdout import score_tables


def show(opened: OpenRun) -> None:
    """Draw the scores on the run's test file, if it has one."""
    for listing in score_tables(opened.result):
        show_listing(listing)
