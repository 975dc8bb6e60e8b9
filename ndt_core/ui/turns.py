"""Pages that refresh themselves take turns, so that they do not crowd out a visitor who has asked for something.

All pages share one interpreter. When a run ends, everyone who follows it is sent its results at the same moment.
"""

import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import NoReturn

import streamlit as st

_LONGEST_WAIT = 2.0  # seconds, so that one slow page holds up no other for long
_UNASKED = "rerun was not asked for"  # a key of the session's state
_turn = threading.RLock()  # A page that has the turn may draw a fragment that asks for it again.


@contextmanager
def in_turn() -> Iterator[None]:
    """Wait until no other page has the turn, and hold it. After the longest wait, go on without it."""
    has_turn = _turn.acquire(timeout=_LONGEST_WAIT)
    try:
        yield
    finally:
        if has_turn:
            _turn.release()


def rerun_in_turn() -> NoReturn:
    """Draw the whole page again, for a change that this visitor did not make."""
    st.session_state[_UNASKED] = True
    st.rerun()


def turn_if_unasked() -> AbstractContextManager[None]:
    """Return a context that takes a turn if `rerun_in_turn` started this rerun, and otherwise does nothing."""
    if st.session_state.pop(_UNASKED, False):
        return in_turn()
    return nullcontext()
