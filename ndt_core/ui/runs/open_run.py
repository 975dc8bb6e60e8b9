"""The run that is open in this tab."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import TypeVar

import streamlit as st

from ndt_core.analysis.result import Result
from ndt_core.decision.choices import Choices
from ndt_core.runs.access import AccessError, RefusedChoicesError, RunHandle, SignInError
from ndt_core.runs.run import Run
from ndt_core.ui import account, identity, launching, links, services
from ndt_core.ui.paths import page_file
from ndt_core.ui.runs.progress import show_progress
from ndt_core.ui.target_pages import TargetPages, target_pages_for
from ndt_core.ui.widgets import show_error

T = TypeVar("T")


@dataclass(frozen=True, eq=False)
class OpenRun:
    """A finished run, as one visitor sees it at one margin.

    A download or a fragment outlives the rerun that made it, with whatever it closes over. So this class holds no data,
    and each property asks the store again whether the visitor may still see the run.
    """

    handle: RunHandle
    margin: float

    @property
    def run(self) -> Run:
        return self.handle.run()

    @property
    def result(self) -> Result:
        return self.handle.result(self.margin)

    @property
    def can_be_changed(self) -> bool:
        """Whether the visitor may make choices that fit models. That takes the run's owner, and its rows."""
        run = self.run
        return run.owned and run.has_rows

    @property
    def target_pages(self) -> TargetPages:
        return target_pages_for(self.result.plan)

    def cached(self, key: Hashable, compute: Callable[[], T]) -> T:
        """Return a value that is computed once for all who open this job. It must hold no rows and no notices."""
        return self.handle.cached(key, compute)

    def refit(self, key: Hashable, fit: Callable[[], T]) -> T:
        """Return a model that is fitted once for all who open this job. Guests may cause only so many fits."""
        return self.handle.refit(key, fit)


def current_run(page_title: str) -> Run | None:
    """Return the run in the address. If there is none to open, draw a page that says what to do, and return None."""
    link = links.current()
    if not link:
        st.title(page_title, anchor=False)
        st.info("No run is open yet. Upload a table or pick a sample, then launch it.")
        _show_ways_to_a_run()
        return None

    try:
        run = identity.handle(link).run()
    except AccessError as refusal:
        _explain_refusal(page_title, refusal)
        return None

    if run.link != link:
        # The owner has revoked this link in another tab, and is given the run's new one.
        links.set_current(run.link)
    # The container is drawn even when it is empty, so that the rest of the page keeps its position.
    with st.container():
        if not run.owned and _was_made_before_sign_in(link):
            account.offer_to_claim()
    return run


def _was_made_before_sign_in(link: str) -> bool:
    """Return whether the visitor is signed in, while the run at `link` still belongs to their browser."""
    browser = identity.browser_secret()
    if identity.owner() == browser:
        return False
    run_as_browser = services.store().open(link, browser)
    return run_as_browser is not None and run_as_browser.owned


def _explain_refusal(page_title: str, refusal: AccessError) -> None:
    st.title(page_title, anchor=False)
    if isinstance(refusal, SignInError):
        account.ask_to_sign_in(str(refusal))
    else:
        st.warning(str(refusal))
        _show_ways_to_a_run()


def _show_ways_to_a_run() -> None:
    st.page_link(page_file("data"), label="Start a run", icon=":material/table:")
    st.page_link(page_file("runs"), label="Open one of your runs", icon=":material/history:")


def open_if_finished(run: Run) -> OpenRun | None:
    """Return a finished run, ready to be shown. For any other, draw its progress and return None."""
    handle = identity.handle(run.link)
    if handle.progress().state != "done":
        show_progress(handle)
        return None
    try:
        handle.result(links.margin(run))
    except RefusedChoicesError as refusal:
        _offer_to_drop_choices(handle, run, refusal)
        return None
    launching.say_if_reused(run)
    return OpenRun(handle, links.margin(run))


def _offer_to_drop_choices(handle: RunHandle, run: Run, refusal: RefusedChoicesError) -> None:
    """Say why the run's models cannot be made as its owner chose them, and let the owner open it all the same."""
    show_error(refusal)
    if not run.owned:
        return
    st.write("That stops this run's goal, policy, edits and groups from being applied. The study itself is whole.")
    for title, rules in (("Today's policy", run.choices.policy), ("The edited card", run.choices.edit)):
        if rules:
            st.caption(f"{title}, to copy before it goes:")
            st.code(rules, language=None)
    if st.button("Open the run without them", type="primary"):
        handle.set_choices(**vars(Choices(margin=run.margin, test=run.choices.test)))
        st.rerun()
