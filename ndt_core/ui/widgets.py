"""Shows views and messages, keeping the analyst's text as text.

Streamlit renders Markdown, and fetches its images, in labels, headings, captions, messages and `st.table`. So every
text that may hold a column's name or a cell goes through `escape_markdown`.
"""

import copy
import logging
import re
from collections.abc import Callable, Hashable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any, NamedTuple, TypeVar

import numpy as np
import pandas as pd
import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

from ndt_core.errors import InputError
from ndt_core.limits import limit
from ndt_core.tables.table import Column
from ndt_core.views.figure import Figure
from ndt_core.wording import TitledTable, time_label

T = TypeVar("T")
log = logging.getLogger(__name__)

_MARKDOWN_SIGN = re.compile(r"([!#$&()*+\-.:<=>\[\\\]^_`{|}~])")
# Streamlit makes links, icons, arrows and dashes of these even when they are escaped.
_BEYOND_ESCAPING = re.compile(r":\S|\S@|www\.|->|<-|--|<=|>=|~=", re.IGNORECASE)
_ZERO_WIDTH_SPACE = chr(0x200B)

_REMEMBERED = "remembered "  # starts the keys under which `remember` keeps its values

_MOST_ROWS_IN_A_TEXT_TABLE = 100
_MOST_COLUMNS_SHOWN = 200
_GRID_DECIMALS = 4  # as many as Streamlit's grid shows
_FEWEST_DIGITS = 6
_MOST_DIGITS = 15  # as many as a float holds


# Text


def _escape_word(word: str) -> str:
    if not _BEYOND_ESCAPING.search(word):
        return _MARKDOWN_SIGN.sub(r"\\\1", word)

    # Only a code span protects such a word. Its fence must be longer than any row of backticks inside.
    longest_backticks = max(map(len, re.findall("`+", word)), default=0)
    fence = "`" * (longest_backticks + 1)
    # Streamlit rewrites the name of an icon even inside a code span, so an invisible character breaks it up.
    word = word.replace(":material", f":{_ZERO_WIDTH_SPACE}material")
    return f"{fence} {word} {fence}"


def escape_markdown(text: object) -> str:
    """Return Markdown that shows `text` as it is, on one line."""
    return " ".join(_escape_word(word) for word in str(text).split())


def heading(title: str, reading: str = "", small: bool = False) -> None:
    """Draw a title, with any advice on how to read what follows."""
    if small:
        st.markdown(f"**{escape_markdown(title)}**")
    else:
        st.subheader(escape_markdown(title), anchor=False)
    if reading:
        st.caption(escape_markdown(reading))


def show_paragraphs(texts: Iterable[str]) -> None:
    """Draw each plain text as a paragraph."""
    st.write("\n\n".join(escape_markdown(text) for text in texts))


def bullets(texts: Iterable[str]) -> None:
    """Draw each plain text as an item of a list."""
    st.markdown("\n".join(f"- {escape_markdown(text)}" for text in texts))


# Errors


def show_error(error: InputError) -> None:
    """Draw an error's message."""
    # A visitor cannot change the server's environment, so advice to raise a limit there names who can.
    message = re.sub(r"raise TREE_OR_NOT_\w+", "ask the server's operator to raise it", str(error))
    st.error(escape_markdown(message))


def show_toast(text: str) -> None:
    """Show a plain text for some seconds in a corner of the window, wherever the page is scrolled to."""
    st.toast(escape_markdown(text), duration="long")


@contextmanager
def friendly_errors() -> Iterator[None]:
    """Show an `InputError` as its message, and log any other fault without showing its details."""
    try:
        yield
    except InputError as error:
        show_error(error)
    except Exception:
        log.exception("A page failed")
        st.error(
            "Something went wrong in Tree or Not itself. Your runs are safe, and the server's log has the details."
        )


# State


class _Remembered(NamedTuple):
    key: Hashable
    outcome: Any  # the value, or the `InputError` that computing it raised


def remember(name: str, key: Hashable, compute: Callable[[], T]) -> T:
    """Return what `compute` gives, and keep it for this visitor until `key` changes. An `InputError` is kept too."""
    slot = _REMEMBERED + name
    if slot not in st.session_state or st.session_state[slot].key != key:
        # The old value goes first, so that two large values are never held at once.
        st.session_state.pop(slot, None)
        try:
            st.session_state[slot] = _Remembered(key, compute())
        except InputError as error:
            st.session_state[slot] = _Remembered(key, error)

    outcome = st.session_state[slot].outcome
    if isinstance(outcome, InputError):
        # Raising the same error on each rerun would otherwise lengthen its traceback each time.
        raise outcome.with_traceback(None)
    return outcome


def forget_remembered() -> None:
    """Free all that `remember` keeps for this visitor, as its keys and values may hold on to a large table."""
    for slot in list(st.session_state):
        if str(slot).startswith(_REMEMBERED):
            del st.session_state[slot]


def bind_to_value(key: str, value: object, keep: Callable[[Any], None]) -> dict[str, Any]:
    """Return the arguments that make a widget show `value`, and hand a new value to `keep`.

    Only a change made in the widget is kept, so a second tab never puts an old choice back.
    """

    def keep_new_value() -> None:
        with friendly_errors():
            keep(st.session_state[key])

    st.session_state[key] = value
    return {"key": key, "on_change": keep_new_value}


def upload_box(label: str, key: str) -> UploadedFile | None:
    """Draw a box that takes one file, and return the file once there is one."""
    # `streamlit run app.py` skips the options that the command sets, so the box carries the limit itself.
    return st.file_uploader(label, key=key, max_upload_size=max(limit("MAX_FILE_MB"), 1))


# Charts


def show_chart(figure: Figure, key: str | None = None) -> None:
    """Draw a figure's chart alone."""
    # Visitors share cached figures, so Streamlit is given a copy that it may change.
    st.vega_lite_chart(copy.deepcopy(figure.spec), width="stretch", key=key)


def show_figure(figure: Figure, small: bool = False, key: str | None = None) -> None:
    """Draw a figure's chart under its title and its advice on how to read it."""
    heading(figure.title, figure.reading, small)
    show_chart(figure, key)


# Tables


def text_table(frame: pd.DataFrame) -> None:
    """Draw a table of texts whose long cells wrap. A long table is drawn as a grid that scrolls."""
    if len(frame) > _MOST_ROWS_IN_A_TEXT_TABLE:
        st.dataframe(frame, hide_index=True)  # A grid renders no Markdown.
    elif len(frame):
        escaped = frame.map(escape_markdown).rename(columns=escape_markdown)
        st.table(escaped, hide_index=True, border="horizontal")


def show_listing(listing: TitledTable) -> None:
    """Draw a table of texts under its title and its advice on how to read it."""
    heading(listing.title, listing.reading)
    text_table(listing.frame)


def _number_format(values: pd.Series) -> str | None:
    """Return a format in significant digits for a column that the grid would round, and None for any other."""
    sizes = np.abs(values.to_numpy(float, na_value=np.nan))
    sizes = sizes[np.isfinite(sizes)]
    if not len(sizes):
        return None
    if sizes.max() < 10.0**_MOST_DIGITS and (sizes.round(_GRID_DECIMALS) == sizes).all():
        return None

    n_whole_digits = len(f"{sizes.max():.0f}")
    n_digits = max(_FEWEST_DIGITS, n_whole_digits + _GRID_DECIMALS)
    return f"%.{min(n_digits, _MOST_DIGITS)}g"


def show_rows(frame: pd.DataFrame, columns: Iterable[Column] = (), **options: Any) -> None:
    """Draw the analyst's own rows, numbered from 1. Given the table's `columns`, durations are shown as times."""
    shown = frame.iloc[:, :_MOST_COLUMNS_SHOWN].set_axis(frame.index + 1)
    displays = {column.name: column.format.display for column in columns}
    column_config = {}
    for name, cells in shown.items():
        display = displays.get(str(name), "number")
        if cells.dtype == "category":
            # The grid would otherwise carry every level of the column, even those of rows that are not shown.
            shown[name] = cells.astype(object)
        elif cells.dtype.kind == "M":
            # The grid would otherwise show dates with a time of midnight.
            shown[name] = cells.astype("str")
        elif cells.dtype.kind == "f" and display != "number":
            shown[name] = cells.map(partial(time_label, display=display), na_action="ignore").astype(object)
        elif cells.dtype.kind == "f":
            number_format = _number_format(cells)
            if number_format:
                column_config[str(name)] = st.column_config.NumberColumn(format=number_format)

    st.dataframe(shown, placeholder="", column_config=column_config, **options)
    if frame.shape[1] > shown.shape[1]:
        st.caption(f"The first {shown.shape[1]} of {frame.shape[1]:,} columns.")
