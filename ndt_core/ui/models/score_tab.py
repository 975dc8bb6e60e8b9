"""Score a file with the model on screen."""

from dataclasses import dataclass

import pandas as pd
import streamlit as st

from ndt_core.exports.score_file import score_file
from ndt_core.exports.scored.writer import ScoredFile
from ndt_core.models.model import Model
from ndt_core.notices import Notice, texts_of
from ndt_core.numerals import number
from ndt_core.ui.models.new_file import Upload, ask_for_file, checked_download
from ndt_core.ui.runs.open_run import OpenRun
from ndt_core.ui.widgets import bullets, escape_markdown, remember, show_rows
from ndt_core.wording import count

_ROWS_SHOWN, _CLASSES_NAMED = 100, 8
_GUARD = (
    "The download is your own file with the new columns. In a text file, a cell that a spreadsheet would run as a "
    "formula, such as `=A1`, gets an apostrophe before it."
)


@dataclass(frozen=True, eq=False)
class _Outcome:
    """All that the tab shows, so that the file's cells need not be kept."""

    sentence: str
    warnings: tuple[Notice, ...]
    notices: tuple[Notice, ...]
    head: pd.DataFrame
    file: ScoredFile


def _score(model: Model, upload: Upload, explain: bool, ranked: bool) -> _Outcome:
    scored = score_file(model, upload.data, upload.options, explain=explain, ranked=ranked)
    written, predictions = scored.as_own_format(upload.name), scored.added["prediction"]
    if model.classes:
        counts = [f"{label} ({rows:,})" for label, rows in predictions.value_counts().items()]
        found = ", ".join(counts[:_CLASSES_NAMED]) + " and others" * (len(counts) > _CLASSES_NAMED)
    else:
        found = f"predictions run from {number(predictions.min(), 4)} to {number(predictions.max(), 4)}"
    sentence = f"Scored {count(len(predictions), 'row')}: {found}."
    return _Outcome(sentence, scored.warnings, (*scored.notices, *written.notices), scored.head(_ROWS_SHOWN), written)


def _options(model: Model) -> tuple[bool, bool]:
    """Whether to explain each row, and whether to rank the rows. What a model cannot do is greyed out."""
    with st.container(horizontal=True, gap="medium"):
        explain = st.toggle(
            "Mark the rows with doubtful cells" if model.description.is_opaque else "Give each row's reasons",
            key="score with reasons",
            help="The column `check` names the cells of a row that the model could not read, or has never seen.",
            persist_state="session",
        )
        ranked = st.toggle(
            "Rank by the chance of the event" if model.classes else "Rank by the prediction, highest first",
            key="score ranked",
            disabled=not model.decision.can_rank(),
            help=None if model.decision.can_rank() else "First name the event, on the Results page.",
            persist_state="session",
        )
    return explain, ranked and model.decision.can_rank()


def score_tab(view: OpenRun, name: str, model: Model) -> None:
    upload = ask_for_file("A table with the same column names. It is scored here, and not stored.", "to score")
    if upload is None:
        return
    explain, ranked = _options(model)
    outcome = remember("scored", (upload.key, model, explain, ranked), lambda: _score(model, upload, explain, ranked))
    for warning in outcome.warnings:
        st.warning(escape_markdown(warning.text), icon=":material/warning:")
    (st.info if outcome.warnings else st.success)(escape_markdown(outcome.sentence))
    if outcome.notices:
        bullets(texts_of(outcome.notices))
    file_name = upload.download_name(view, name, f"{'ranked' if ranked else 'scored'}{outcome.file.suffix}")
    label = "Download the ranked list" if ranked else "Download the scored file"
    checked_download(view, label, file_name, lambda: outcome.file.data, key="scored file", type="primary")
    st.caption(_GUARD)
    show_rows(outcome.head)
