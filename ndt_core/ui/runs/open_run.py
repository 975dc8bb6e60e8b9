"""The run that is open in this tab."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import TypeVar

import streamlit as st

from ndt_core.analysis.result import Result
from ndt_core.runs.access import AccessError, RunHandle, SignInError
from ndt_core.runs.run import Run
from ndt_core.ui import account, identity, launching, links, services
from ndt_core.ui.paths import page_file
from ndt_core.ui.runs import progress

T = TypeVar("T")


@dataclass(frozen=True, eq=False)
class OpenRun:
    """A finished run at one margin. It holds no data, so downloads and fragments may close over it."""

    handle: RunHandle
    margin: float

    @property
    def run(self) -> Run:
        return self.handle.run()

    @property
    def result(self) -> Result:
        return self.handle.result(self.margin)

    def cached(self, key: Hashable, compute: Callable[[], T]) -> T:
        """Compute once for all who open this job. The value must hold no rows and no notices."""
        return self.handle.cached(key, compute)

    def refit(self, key: Hashable, fit: Callable[[], T]) -> T:
        """As `cached`, for fitting a model: guests may do only so much of that."""
        return self.handle.refit(key, fit)


def current_run(title: str) -> Run | None:
    """The run in the address, or None after drawing a page that says what to do next."""
    refusal = None
    if link := links.current():
        try:
            run = identity.handle(link).run()
        except AccessError as error:
            refusal = error
        else:
            if run.link != link:  # its owner has revoked this one in another tab
                links.set_current(run.link)
            with st.container():
                is_another = not run.owned and identity.owner() != identity.browser()
                if is_another and (own := services.store().open(link, identity.browser())) and own.owned:
                    account.offer_to_claim()
            return run
    st.title(title, anchor=False)
    if isinstance(refusal, SignInError):
        account.ask_to_sign_in(str(refusal))
        return None
    if refusal:
        st.warning(str(refusal))
    else:
        st.info("No run is open yet. Upload a table or pick a sample, then launch it.")
    st.page_link(page_file("data"), label="Start a run", icon=":material/table:")
    st.page_link(page_file("runs"), label="Open one of your runs", icon=":material/history:")
    return None


def finished(run: Run) -> OpenRun | None:
    """The finished run, or None after drawing its progress."""
    handle = identity.handle(run.link)
    if handle.progress().state == "done":
        launching.say_if_reused(run)
        return OpenRun(handle, links.margin(run))
    progress.show(handle)
    return None
