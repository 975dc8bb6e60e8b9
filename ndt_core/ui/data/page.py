"""Upload a table, see how it was read, ask the question and launch."""

import hashlib
from dataclasses import dataclass, field

import streamlit as st

from ndt_core.errors import InputError
from ndt_core.reading.reader import load_table
from ndt_core.study.source import Source
from ndt_core.tables.read_options import ReadOptions
from ndt_core.tables.table import Table
from ndt_core.tables.target import guess_target
from ndt_core.ui.data.column_editor import Edits, column_editor
from ndt_core.ui.data.question_form import question_form
from ndt_core.ui.data.reading_form import chosen_options, reading_form, sheet_picker
from ndt_core.ui.data.samples import SAMPLES
from ndt_core.ui.paths import ROOT
from ndt_core.ui.runs.launching import launch
from ndt_core.ui.widgets import bullets, escape_markdown, heading, remember, show_rows


@dataclass
class _Upload:
    """Kept in the session, as Streamlit empties the upload box when the page is left."""

    name: str
    data: bytes
    target: str | None = None
    about: str = ""
    edits: Edits = field(default_factory=Edits)
    sheets: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        self.sha256 = hashlib.sha256(self.data).hexdigest()
        self.scope = self.sha256[:12]


def _take_file() -> None:
    file = st.session_state["file"]
    st.session_state.update(upload=file and _Upload(file.name, file.getvalue()), sample=None)


def _take_sample() -> None:
    sample = SAMPLES.get(st.session_state["sample"])
    data = (ROOT / "sample_data" / sample.file).read_bytes() if sample else b""
    st.session_state["upload"] = sample and _Upload(sample.file, data, sample.target, sample.about)


def _read(upload: _Upload, options: ReadOptions) -> Table | None:
    try:
        with st.spinner("Reading the file…"):
            return remember("table", (upload.sha256, repr(options)), lambda: load_table(upload.data, options))
    except InputError as error:
        heading(upload.name)
        st.error(escape_markdown(error))
    sheet_picker(upload.scope, upload.sheets, None)
    if upload.edits.kinds:
        st.button("Undo my changes of kind", on_click=upload.edits.kinds.clear)
    with st.expander("How to read the file", expanded=True):
        reading_form(upload.scope, None)
    return None


def _show_table(upload: _Upload, table: Table) -> None:
    left_out = [column.name for column in table.columns if not column.used or column.name in upload.edits.dropped]
    more = f" and {len(left_out) - 6:,} more" if len(left_out) > 6 else ""
    leaving = f" Left out: {', '.join(left_out[:6])}{more}." if left_out else ""
    heading(upload.name, f"{len(table.frame):,} rows and {len(table.columns):,} columns.{leaving} {upload.about}")
    upload.sheets = table.sheets
    sheet_picker(upload.scope, table.sheets, table.detected.sheet)
    if table.notices:
        bullets(table.notices)
    columns, preview, reading = st.tabs(["Columns", "Preview", "How it was read"])
    with columns:
        column_editor(upload.scope, table, upload.edits)
    with preview:
        show_rows(table.frame.head(100), height=318)
    with reading:
        reading_form(upload.scope, table)


def show() -> None:
    st.title("Are plain if-then rules enough for your data?", anchor=False)
    st.write(
        "Give a table and the column to predict. You get a verdict, what rules would cost you, and a "
        "model that you can read."
    )
    left, right = st.columns([3, 2], gap="large")
    left.file_uploader("Upload a table: CSV, gzipped CSV, xlsx or Parquet", key="file", on_change=_take_file)
    right.selectbox(
        "Or try a sample", list(SAMPLES), None, key="sample", on_change=_take_sample, placeholder="Pick a sample"
    )
    if (upload := st.session_state.get("upload")) is None:
        return
    options = chosen_options(upload.scope, kinds=dict(upload.edits.kinds))
    if (table := _read(upload, options)) is None:
        return
    _show_table(upload, table)

    heading("Your question")
    likely = upload.target or remember("target", table, lambda: guess_target(table))
    settings = question_form(upload.scope, table, upload.edits.dropped, likely)
    if st.button("Launch", type="primary", icon=":material/play_arrow:", disabled=settings is None) and settings:
        source = Source(upload.name, upload.sha256, options, table.notices)
        launch(table, settings, source)
