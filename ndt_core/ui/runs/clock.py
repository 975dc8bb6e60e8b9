"""Times as the visitor's own clock shows them."""

from contextlib import suppress
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

import streamlit as st

from ndt_core.runs.run import Run


def visitor_zone() -> tzinfo:
    """Return the visitor's time zone. It has daylight saving only if the browser gives a name that is known here."""
    with suppress(ZoneInfoNotFoundError, ValueError, OSError):
        return ZoneInfo(st.context.timezone or "")
    minutes_behind_utc = st.context.timezone_offset
    if minutes_behind_utc is None:
        return UTC
    return timezone(-timedelta(minutes=minutes_behind_utc))


def visitor_time(timestamp: float) -> datetime:
    """Return a Unix timestamp as a time in the visitor's zone."""
    return datetime.fromtimestamp(timestamp, visitor_zone())


def start_time_text(run: Run) -> str:
    """Return the day and the time at which a run was made, such as "05 Mar 2026, 14:30"."""
    return f"{visitor_time(run.created_at):%d %b %Y, %H:%M}"
