"""Shows views and messages, keeping the analyst's text as text."""

import copy
import logging
import re
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

import pandas as pd
import streamlit as st

from ndt_core.errors import InputError
from ndt_core.views.figure import Figure, Listing

T = TypeVar("T")
log = logging.getLogger(__name__)

# Streamlit makes links, icons, arrows and dashes of these even when they are escaped.
_RESTLESS = re.compile(r":\S|\S@|www\.|->|<-|--|<=|>=|~=", re.IGNORECASE)


def _escape_word(word: str) -> str:
    if not _RESTLESS.search(word):
        return re.sub(r"([!#$&()*+\-.:<=>\[\\\]^_`{|}~])", r"\\\1", word)
    fence = "`" * (1 + max(map(len, re.findall("`+", word)), default=0))
    return f"{fence} {word.replace(':material', ':' + chr(0x200B) + 'material')} {fence}"


def escape_markdown(text: object) -> str:
    """Markdown that shows `text` as it is. Every label or message that holds user text goes through it."""
    return " ".join(map(_escape_word, str(text).split()))


@contextmanager
def friendly_errors() -> Iterator[None]:
    try:
        yield
    except InputError as error:
        st.error(escape_markdown(error))
    except Exception:
        log.exception("A page failed")
        st.error(
            "Something went wrong in Tree or Not itself. Your runs are safe, and the server's log has the details."
        )


def remember(name: str, key: Hashable, compute: Callable[[], T]) -> T:
    """Keep one value for this visitor until its key changes. An `InputError` is kept too."""
    slot = f"remembered {name}"
    if slot not in st.session_state or st.session_state[slot][0] != key:
        st.session_state.pop(slot, None)
        try:
            st.session_state[slot] = (key, compute())
        except InputError as error:
            st.session_state[slot] = (key, error)
    if isinstance(value := st.session_state[slot][1], InputError):
        raise value.with_traceback(None)
    return value


def heading(title: str, reading: str = "", small: bool = False) -> None:
    if small:
        st.markdown(f"**{escape_markdown(title)}**")
    else:
        st.subheader(escape_markdown(title), anchor=False)
    if reading:
        st.caption(escape_markdown(reading))


def plot(figure: Figure, key: str | None = None) -> None:
    st.vega_lite_chart(copy.deepcopy(figure.spec), width="stretch", key=key)


def draw(figure: Figure, small: bool = False, key: str | None = None) -> None:
    heading(figure.title, figure.reading, small)
    plot(figure, key)


def text_table(frame: pd.DataFrame) -> None:
    """Long cells wrap, as they would not in a grid."""
    if len(frame) > 100:
        st.dataframe(frame, hide_index=True)
    elif len(frame):
        st.table(frame.map(escape_markdown).rename(columns=escape_markdown), hide_index=True, border="horizontal")


def show_listing(listing: Listing) -> None:
    heading(listing.title, listing.reading)
    text_table(listing.frame)


def show_rows(frame: pd.DataFrame, **options: Any) -> None:
    """The analyst's own rows, numbered from 1."""
    shown = frame.iloc[:, :200].set_axis(frame.index + 1)
    # A grid would otherwise carry every level of a column, and show dates with a time of midnight.
    for name, column in shown.items():
        if column.dtype == "category":
            shown[name] = column.astype(object)
        elif column.dtype.kind == "M":
            shown[name] = column.astype("str")
    st.dataframe(shown, placeholder="", **options)
    if frame.shape[1] > shown.shape[1]:
        st.caption(f"The first {shown.shape[1]} of {frame.shape[1]:,} columns.")


def bullets(texts: list[str] | tuple[str, ...]) -> None:
    st.markdown("\n".join(f"- {escape_markdown(text)}" for text in texts))


def download(label: str, file_name: str, make: Callable[[], bytes | str], **options: Any) -> None:
    st.download_button(label, make, file_name, on_click="ignore", icon=":material/download:", **options)
