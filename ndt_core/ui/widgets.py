"""Shows views and messages, keeping the analyst's text as text."""

import copy
import logging
import re
from collections.abc import Callable, Hashable, Iterable, Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from functools import partial
from typing import Any, TypeVar
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

import numpy as np
import pandas as pd
import streamlit as st

from ndt_core.errors import InputError
from ndt_core.tables.table import Column
from ndt_core.views.figure import Figure
from ndt_core.wording import TitledTable, time_label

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


def show_error(error: InputError) -> None:
    """A visitor cannot change the server's environment, so advice to raise a limit there names who can."""
    st.error(escape_markdown(re.sub(r"raise TREE_OR_NOT_\w+", "ask the server's operator to raise it", str(error))))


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


def forget_remembered() -> None:
    """Free all that `remember` keeps for this visitor, as its keys and values may hold on to a large table."""
    for slot in [key for key in st.session_state if str(key).startswith("remembered ")]:
        del st.session_state[slot]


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
    """A table of texts whose long cells wrap. One of over 100 rows is shown as a grid that scrolls."""
    if len(frame) > 100:
        st.dataframe(frame, hide_index=True)
    elif len(frame):
        st.table(frame.map(escape_markdown).rename(columns=escape_markdown), hide_index=True, border="horizontal")


def show_listing(listing: TitledTable) -> None:
    heading(listing.title, listing.reading)
    text_table(listing.frame)


def _number_format(values: pd.Series) -> str | None:
    """A format in significant digits, for a column that a grid's four decimal places would round."""
    known = np.abs(values.to_numpy(float, na_value=np.nan))
    known = known[np.isfinite(known)]
    if not len(known) or (known.max() < 1e15 and (known.round(4) == known).all()):
        return None
    whole_digits = len(f"{known.max():.0f}")
    return f"%.{min(max(6, whole_digits + 4), 15)}g"


def show_rows(frame: pd.DataFrame, columns: Iterable[Column] = (), **options: Any) -> None:
    """The analyst's own rows, numbered from 1. With the table's `columns`, durations are shown as times."""
    shown = frame.iloc[:, :200].set_axis(frame.index + 1)
    displays, formats = {column.name: column.format.display for column in columns}, {}
    # A grid would otherwise carry every level of a column, and show dates with a time of midnight.
    for name, column in shown.items():
        if column.dtype == "category":
            shown[name] = column.astype(object)
        elif column.dtype.kind == "M":
            shown[name] = column.astype("str")
        elif column.dtype.kind == "f" and (display := displays.get(str(name), "number")) != "number":
            shown[name] = column.map(partial(time_label, display=display), na_action="ignore").astype(object)
        elif column.dtype.kind == "f" and (form := _number_format(column)):
            formats[str(name)] = st.column_config.NumberColumn(format=form)
    st.dataframe(shown, placeholder="", column_config=formats, **options)
    if frame.shape[1] > shown.shape[1]:
        st.caption(f"The first {shown.shape[1]} of {frame.shape[1]:,} columns.")


def bullets(texts: list[str] | tuple[str, ...]) -> None:
    st.markdown("\n".join(f"- {escape_markdown(text)}" for text in texts))


def showing(key: str, value: object, keep: Callable[[Any], None]) -> dict[str, Any]:
    """The arguments that make a widget show `value`, and hand a new one to `keep`.

    Only a change made in the widget is kept, so a second tab never puts an old choice back.
    """

    def changed() -> None:
        with friendly_errors():
            keep(st.session_state[key])

    st.session_state[key] = value
    return {"key": key, "on_change": changed}


def zone() -> tzinfo:
    """That of the visitor's own clock, with its daylight saving if the browser names it."""
    with suppress(ZoneInfoNotFoundError, ValueError, OSError):
        return ZoneInfo(st.context.timezone or "")
    offset = st.context.timezone_offset
    return UTC if offset is None else timezone(-timedelta(minutes=offset))


def local(timestamp: float) -> datetime:
    return datetime.fromtimestamp(timestamp, zone())
