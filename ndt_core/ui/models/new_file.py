"""What the tabs that take a new file share: the upload, how to read it, and downloads of what came of it."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import streamlit as st

from ndt_core.limits import limit
from ndt_core.tables.read_options import ReadOptions
from ndt_core.ui.data.choices import ReadingChoices
from ndt_core.ui.data.reading_form import file_form
from ndt_core.ui.downloads import download
from ndt_core.ui.models import choice
from ndt_core.ui.runs.open_run import OpenRun


@dataclass(frozen=True, eq=False)
class Upload:
    name: str
    data: bytes
    options: ReadOptions
    key: str  # changes with the file and with how it is read

    def download_name(self, view: OpenRun, model: str, ending: str) -> str:
        """Such as `june_adtree_rounds_4_scored.csv`."""
        stem = re.sub(r"(\.\w{1,8})?(\.gz|\.zip)?$", "", self.name, count=1, flags=re.IGNORECASE)
        return f"{stem[:80]}_{choice.file_stem(view, model)}_{ending}"


def ask_for_file(label: str, key: str) -> Upload | None:
    """The uploaded file, with the reading options that the visitor chose for it."""
    file = st.file_uploader(label, key=key, max_upload_size=max(limit("MAX_FILE_MB"), 1))
    if file is None:
        return None
    scope = f"{key} {file.file_id}"
    choices = st.session_state.setdefault(f"{scope} choices", ReadingChoices())
    with st.expander("How to read the file"):
        st.caption("Each column is read as it was in training, unless this file plainly differs or you say otherwise.")
        file_form(scope, choices, None)
        sheet = st.text_input("Sheet of a workbook", None, key=f"{scope} sheet", placeholder="Detect", width=320)
    options = ReadOptions(sheet=sheet or None, **choices.model_dump())
    return Upload(file.name, file.getvalue(), options, f"{scope} {options!r}")


def checked_download(
    view: OpenRun, label: str, file_name: str, make: Callable[[], bytes | str], **options: Any
) -> None:
    """A download that opens the run again first, since the link may be revoked before the button is pressed."""

    def make_if_allowed() -> bytes | str:
        view.handle.run()
        return make()

    download(label, file_name, make_if_allowed, **options)
