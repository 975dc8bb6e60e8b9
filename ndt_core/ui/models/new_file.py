"""What the tabs that take a new file share: the upload, how to read it, and downloads of what came of it."""

import re
from dataclasses import dataclass
from typing import Any

import streamlit as st

from ndt_core.tables.read_options import ReadOptions
from ndt_core.ui.data.choices import ReadingChoices
from ndt_core.ui.data.reading_form import file_form
from ndt_core.ui.downloads import MakeFile, download
from ndt_core.ui.models import choice
from ndt_core.ui.runs.open_run import OpenRun
from ndt_core.ui.widgets import upload_box

_EXTENSIONS = re.compile(r"(\.\w{1,8})?(\.gz|\.zip)?$", re.IGNORECASE)  # such as `.csv` or `.csv.gz`
_LONGEST_STEM = 80  # characters


@dataclass(frozen=True, eq=False)
class Upload:
    """A file that a visitor wants scored or evaluated, and how to read it."""

    name: str
    data: bytes
    options: ReadOptions
    key: str  # changes with the file and with how it is read

    def download_name(self, opened: OpenRun, model_name: str, ending: str) -> str:
        """Return the name for what a model makes of the file, such as `june_adtree_rounds_4_scored.csv`."""
        stem = _EXTENSIONS.sub("", self.name, count=1)
        return f"{stem[:_LONGEST_STEM]}_{choice.file_stem(opened, model_name)}_{ending}"


def ask_for_file(label: str, key: str) -> Upload | None:
    """Draw a box for a file, and return any uploaded file with the reading options that the visitor chose for it."""
    file = upload_box(label, key)
    if file is None:
        return None

    # The keys follow the file, so that another file starts from the default options.
    scope = f"{key} {file.file_id}"
    reading_choices = st.session_state.setdefault(f"{scope} choices", ReadingChoices())
    with st.expander("How to read the file"):
        st.caption("Each column is read as it was in training, unless this file plainly differs or you say otherwise.")
        file_form(scope, reading_choices, None)
        sheet = st.text_input("Sheet of a workbook", value=None, key=f"{scope} sheet", placeholder="Detect", width=320)
    options = ReadOptions(sheet=sheet or None, **reading_choices.model_dump())
    return Upload(file.name, file.getvalue(), options, key=f"{scope} {options!r}")


def checked_download(opened: OpenRun, label: str, file_name: str, make: MakeFile, **options: Any) -> None:
    """Draw a download that opens the run again first, since the link may be revoked before the button is pressed."""

    def make_if_allowed() -> bytes | str:
        opened.handle.run()  # It raises an `AccessError` if the visitor may no longer see the run.
        return make()

    download(label, file_name, make_if_allowed, **options)
