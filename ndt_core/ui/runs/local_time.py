"""Times as the visitor's own clock shows them."""

from datetime import UTC, datetime, timedelta, timezone, tzinfo

import streamlit as st


def zone() -> tzinfo:
    offset = st.context.timezone_offset
    return UTC if offset is None else timezone(-timedelta(minutes=offset))


def local(timestamp: float) -> datetime:
    return datetime.fromtimestamp(timestamp, zone())
