"""Download buttons whose press is never lost.

Streamlit's own button for a file that is made on demand gets a new handle at each rerun, and its file is deleted when
any other visitor's page reruns. So the visitor presses an ordinary button, which survives reruns and reconnections.
The file is then made, and given to a hidden download button with ready bytes, which a script presses.
"""

import logging
import secrets
import time
from collections.abc import Callable
from concurrent.futures import Future, wait
from dataclasses import dataclass, field
from typing import Any

import streamlit as st

from ndt_core.errors import InputError
from ndt_core.parallel.interruptible import POLL_SECONDS, InterruptibleThreads
from ndt_core.ui.paths import asset
from ndt_core.ui.widgets import escape_markdown

log = logging.getLogger(__name__)

_KEPT_SECONDS = 120  # A file is offered this long, so that a slow or briefly cut connection still gets it.
_UNREMARKED_SECONDS = 0.5  # A file that takes longer to make is announced.


@dataclass
class _Press:
    """One press of a download button, from the click until its file has been offered for long enough."""

    button: str
    file_name: str
    make: Callable[[], bytes | str]
    key: str = field(default_factory=lambda: f"ready-file-{secrets.token_hex(8)}")
    making: Future[bytes | str] | None = None
    offered_at: float | None = None

    def start(self) -> Future[bytes | str]:
        """Make the file in a thread of its own, so that a rerun meanwhile neither loses the work nor repeats it."""
        if self.making is None:
            self.making = InterruptibleThreads().start(self.make)
        return self.making


def _presses() -> list[_Press]:
    return st.session_state.setdefault("download presses", [])


def _note_press(button: str, file_name: str, make: Callable[[], bytes | str]) -> None:
    """Ignore a second press while the first is still being served, as in a double click."""
    if not any(press.button == button and press.offered_at is None for press in _presses()):
        _presses().append(_Press(button, file_name, make))


def download(label: str, file_name: str, make: Callable[[], bytes | str], key: str = "", **options: Any) -> None:
    """Draw a button that downloads what `make` returns. `make` runs in another thread, with no session state.

    The button is known by its label. Give it a `key` if the label can change.
    """
    button = f"download {key or label}"
    arguments = (button, file_name, make)
    st.button(label, key=button, on_click=_note_press, args=arguments, icon=":material/download:", **options)
    for press in _presses():
        if press.button == button and press.making is None:
            # The press came with the last rerun's file. A slider that moved just before it has changed that since.
            press.file_name = file_name
            press.make = make
            press.start()


def _wait_for(press: _Press) -> None:
    if wait([press.start()], _UNREMARKED_SECONDS).done:
        return
    st.toast(escape_markdown(f"Preparing {press.file_name}…"), icon=":material/hourglass:")
    # Reading the session's state lets Streamlit end this run if the visitor has started another.
    while press in _presses() and not wait([press.start()], POLL_SECONDS).done:
        pass


def _explain(error: BaseException) -> None:
    cause = str(error)
    if not isinstance(error, InputError):
        log.error("A download failed", exc_info=error)
        cause = "Something went wrong in Tree or Not itself, and the server's log has the details."
    st.toast(escape_markdown(f"The download failed. {cause}"), icon=":material/error:", duration="infinite")


def hand_over() -> None:
    """Give the browser the files that were asked for. The shell calls this after the page is drawn."""
    presses = _presses()
    for press in list(presses):
        if press.offered_at is None:
            _wait_for(press)
        if error := press.start().exception():
            _explain(error)
            presses.remove(press)
        elif press.offered_at is None:
            press.offered_at = time.monotonic()
        elif time.monotonic() > press.offered_at + _KEPT_SECONDS:
            presses.remove(press)
    if not presses:
        return
    with st.container(key="ready-files"):
        for press in presses:
            st.download_button("Ready file", press.start().result(), press.file_name, key=press.key, on_click="ignore")
        st.components.v2.component("saving", js=asset("saving.js"))(key="saving", data=[press.key for press in presses])
