"""Upload a table, see how it was read, ask the question and launch."""

from contextlib import suppress

import streamlit as st

from ndt_core.errors import InputError, StoreError
from ndt_core.limits import limit
from ndt_core.notices import texts_of
from ndt_core.reading.reader import load_where_options_fit, sheet_names
from ndt_core.runs.jobs.cost import forecast
from ndt_core.study.problem import Problem
from ndt_core.study.source import Source
from ndt_core.tables.read_options import ReadOptions
from ndt_core.tables.table import Table
from ndt_core.ui.data import draft as drafts
from ndt_core.ui.data.column_editor import column_editor
from ndt_core.ui.data.draft import OpenDraft
from ndt_core.ui.data.earlier_run import continued_source, retyped_table
from ndt_core.ui.data.question_form import question_form
from ndt_core.ui.data.reading_form import column_form, file_form, offer_to_undo, sheet_picker
from ndt_core.ui.data.samples import SAMPLES
from ndt_core.ui.launching import launch
from ndt_core.ui.paths import ROOT
from ndt_core.ui.widgets import bullets, forget_remembered, friendly_errors, heading, remember, show_error, show_rows
from ndt_core.wording import count

_UPLOAD_LABEL = "Upload a table: CSV or other text, Excel, ODS, Parquet, SPSS, Stata or SAS. It may be zipped."


def _box_key(name: str) -> str:
    return f"{name} box {st.session_state.get(f'{name} boxes', 0)}"


def _empty_box(name: str) -> None:
    """Replace the upload box or the sample box by an empty one. Changing its value would call its callback."""
    st.session_state[f"{name} boxes"] = st.session_state.get(f"{name} boxes", 0) + 1


def _take_file(key: str) -> None:
    _empty_box("sample")
    with friendly_errors():
        if file := st.session_state[key]:
            drafts.open_file(file.name, file.getvalue())
        else:
            drafts.close()


def _take_sample(key: str) -> None:
    _empty_box("file")
    with friendly_errors():
        if sample := SAMPLES.get(st.session_state[key]):
            choices = drafts.open_file(sample.file, (ROOT / "sample_data" / sample.file).read_bytes()).choices
            choices.about, choices.current.target = sample.about, choices.current.target or sample.target
        else:
            drafts.close()


def _start_over() -> None:
    _empty_box("file")
    _empty_box("sample")
    with friendly_errors():
        drafts.close(forget_choices=True)


def _pick_file() -> None:
    left, right = st.columns([3, 2], gap="large")
    file, sample, most = _box_key("file"), _box_key("sample"), max(limit("MAX_FILE_MB"), 1)
    left.file_uploader(_UPLOAD_LABEL, key=file, on_change=_take_file, args=(file,), max_upload_size=most)
    right.selectbox(
        "Or try a sample",
        list(SAMPLES),
        None,
        key=sample,
        on_change=_take_sample,
        args=(sample,),
        placeholder="Pick a sample",
    )


def _read(draft: OpenDraft) -> tuple[Table, Source]:
    choices = draft.choices
    options = ReadOptions(sheet=choices.sheet or None, **choices.current.reading.model_dump())

    def read() -> tuple[Table, Source]:
        forget_remembered()
        if choices.run_source:
            table = retyped_table(draft.data, options)
            return table, continued_source(choices.run_source, options, table)
        table, applied = load_where_options_fit(draft.data, options)
        return table, Source(draft.name, draft.key, applied, table.notices)

    with st.spinner("Reading the file…"):
        table, source = remember("table", (draft.key, draft.name, repr(options)), read)
    if not choices.sheet:
        choices.picked_sheet = table.detected.sheet
    return table, source


def _show_unread(draft: OpenDraft, error: InputError) -> None:
    reading = draft.choices.current.reading
    heading(draft.name)
    with suppress(InputError):
        sheet_picker(draft.key, draft.choices, remember("sheets", draft.key, lambda: sheet_names(draft.data)))
    show_error(error)
    offer_to_undo(reading)
    if not draft.choices.run_source:
        with st.expander("How to read the file", expanded=True):
            file_form(draft.scope, reading, None)


def _show_table(draft: OpenDraft, table: Table, source: Source) -> None:
    choices = draft.choices.current
    with st.container():  # whatever it holds, the tabs below keep their place, and so their state
        size = f"{count(len(table.frame), 'row')} and {count(len(table.columns), 'column')}."
        heading(draft.name, f"{size} {draft.choices.about}")
        sheet_picker(draft.key, draft.choices, table.sheets)
        if source.notices:
            bullets(texts_of(source.notices))
        if any(notice.remedy == "transpose" for notice in table.notices):
            st.button("Transpose the table", on_click=setattr, args=(choices.reading, "transpose", True))
        elif choices.reading.transpose:
            st.button("Undo the transposing", on_click=setattr, args=(choices.reading, "transpose", False))
    columns, preview, reading = st.tabs(["Columns", "Preview", "How it was read"])
    with columns:
        column_editor(draft.scope, table, choices)
    with preview:
        show_rows(table.frame.head(100), table.columns, height=318)
    with reading:
        if draft.choices.run_source:
            st.caption("A run keeps its table as it was read. To read the file in another way, upload it again.")
        else:
            file_form(draft.scope, choices.reading, table)
        column_form(draft.scope, choices.reading, table)


def _launch_bar(problem: Problem | None) -> bool:
    """Whether Launch was pressed."""
    with st.container(horizontal=True, vertical_alignment="center"):
        pressed = st.button("Launch", type="primary", icon=":material/play_arrow:", disabled=problem is None)
        if problem and problem.settings.depth:
            st.caption(f"Roughly {forecast(problem, problem.settings.depth)}, once it starts.")
    return pressed


def _save(draft: OpenDraft) -> None:
    try:
        drafts.save(draft)
    except StoreError:
        draft.is_kept = False


def _show_draft(draft: OpenDraft) -> None:
    reading_place, table_place = st.container(), st.container()
    try:
        with reading_place:
            table, source = _read(draft)
    except InputError as error:
        with table_place:
            _show_unread(draft, error)
        return
    with table_place:
        _show_table(draft, table, source)
    heading("Your question")
    with st.container():
        problem = question_form(draft.scope, table, draft.choices.current)
    if _launch_bar(problem) and problem:
        launch(table, problem.settings, source, draft.choices.margin)


def show() -> None:
    st.title("Are plain if-then rules enough for your data?", anchor=False)
    st.write(
        "Give a table and the column to predict. You get a verdict, what rules would cost you, and a "
        "model that you can read."
    )
    _pick_file()
    if (draft := drafts.current()) is None:
        return
    _save(draft)  # before the slow parts, so that a reload during them loses nothing
    with st.container(), friendly_errors():
        _show_draft(draft)
    _save(draft)  # with what reading has settled, such as the guessed target
    with st.container(horizontal=True, vertical_alignment="center"):
        st.button("Start over", on_click=_start_over, type="tertiary", icon=":material/restart_alt:")
        st.caption(
            f"The file and your choices are kept for {count(limit('DRAFT_HOURS'), 'hour')}, or until you start over."
            if draft.is_kept
            else "The server could not keep this file and your choices, so a reload would lose them."
        )
