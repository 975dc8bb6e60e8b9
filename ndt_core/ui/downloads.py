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
_UNANNOUNCED_SECONDS = 0.5  # A file that takes longer to make is announced.

MakeFile = Callable[[], bytes | str]


def _new_hidden_key() -> str:
    return f"ready-file-{secrets.token_hex(8)}"


@dataclass
class _Press:
    """One press of a download button, from the click until its file has been offered for long enough."""

    button_key: str
    file_name: str
    make: MakeFile
    hidden_key: str = field(default_factory=_new_hidden_key)  # by which `saving.js` finds the hidden button
    making: Future[bytes | str] | None = None
    offered_at: float | None = None

    def start(self) -> Future[bytes | str]:
        """Return the file's future content, and start making it if that has not begun.

        The file is made in a thread of its own, so that a rerun meanwhile neither loses the work nor repeats it.
        """
        if self.making is None:
            self.making = InterruptibleThreads().start(self.make)
        return self.making


def _presses() -> list[_Press]:
    """Return this visitor's presses that are still being served."""
    return st.session_state.setdefault("download presses", [])


def _note_press(button_key: str, file_name: str, make: MakeFile) -> None:
    """Add a press, unless the same button's last file is still being made, as after a double click."""
    for press in _presses():
        if press.button_key == button_key and press.offered_at is None:
            return
    _presses().append(_Press(button_key, file_name, make))


def download(label: str, file_name: str, make: MakeFile, key: str = "", **options: Any) -> None:
    """Draw a button that downloads what `make` returns. `make` runs in another thread, with no session state.

    The button is known by its label. Give it a `key` if the label can change.
    """
    button_key = f"download {key or label}"
    st.button(
        label,
        key=button_key,
        on_click=_note_press,
        args=(button_key, file_name, make),
        icon=":material/download:",
        **options,
    )
    for press in _presses():
        if press.button_key == button_key and press.making is None:
            # Streamlit gives a callback the arguments of the rerun before. A slider that moved just before the press
            # has changed the file since, so the press takes the file that is on the page.
            press.file_name = file_name
            press.make = make
            press.start()


def rerun_if_pressed() -> None:
    """Rerun the whole page if a download has just been pressed. A fragment that has one calls this last.

    The files are handed over by the shell, which a fragment's own rerun leaves out.
    """
    if any(st.session_state.get(press.button_key) for press in _presses()):
        st.rerun()


def _wait_for_file(press: _Press) -> None:
    """Wait until the file of a press is made or has failed, and tell the visitor if that takes a while."""
    making = press.start()
    if wait([making], _UNANNOUNCED_SECONDS).done:
        return
    st.toast(escape_markdown(f"Preparing {press.file_name}…"), icon=":material/hourglass:")
    # Reading the session's state lets Streamlit end this run if the visitor has started another.
    while press in _presses():
        if wait([making], POLL_SECONDS).done:
            return


def _report_failure(error: BaseException) -> None:
    """Tell the visitor that a download failed. The details of a fault in the program go only to the log."""
    if isinstance(error, InputError):
        cause = str(error)
    else:
        log.error("A download failed", exc_info=error)
        cause = "Something went wrong in Tree or Not itself, and the server's log has the details."
    st.toast(escape_markdown(f"The download failed. {cause}"), icon=":material/error:", duration="infinite")


def _settle_presses(presses: list[_Press]) -> None:
    """Wait for each new file, and remove the presses that failed or have been offered for long enough."""
    for press in list(presses):
        if press.offered_at is None:
            _wait_for_file(press)
        error = press.start().exception()
        if error:
            _report_failure(error)
            presses.remove(press)
        elif press.offered_at is None:
            press.offered_at = time.monotonic()
        elif time.monotonic() > press.offered_at + _KEPT_SECONDS:
            presses.remove(press)


def hand_over() -> None:
    """Give the browser the files that were asked for. The shell calls this after the page is drawn."""
    presses = _presses()
    _settle_presses(presses)
    if not presses:
        return

    # `app.css` hides the container with this key, and `saving.js` presses each of its buttons once.
    with st.container(key="ready-files"):
        for press in presses:
            content = press.start().result()
            st.download_button("Ready file", content, press.file_name, key=press.hidden_key, on_click="ignore")
        press_hidden_buttons = st.components.v2.component("saving", js=asset("saving.js"))
        press_hidden_buttons(key="saving", data=[press.hidden_key for press in presses])
