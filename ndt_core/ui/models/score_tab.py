"""Score a file with the model on screen."""

import hashlib
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import pandas as pd
import streamlit as st

from ndt_core.decision.marking import held_out_marks
from ndt_core.exports.score_file import score_file
from ndt_core.exports.scored.writer import ScoredFile
from ndt_core.models.evaluation.held_out_marks import HeldOutMarks
from ndt_core.models.evaluation.unusual_rows import RefusalError
from ndt_core.models.model import Model
from ndt_core.notices import Notice, texts_of
from ndt_core.ui.models.new_file import Upload, ask_for_file, checked_download
from ndt_core.ui.runs.open_run import OpenRun
from ndt_core.ui.target_pages import TargetPages
from ndt_core.ui.widgets import bullets, escape_markdown, remember, show_error, show_rows
from ndt_core.wording import count

_ROWS_SHOWN = 100
_SCORE_ANYWAY = "Score anyway"
_OVERRULED_REFUSAL = "overruled refusal"  # in the session's state
_ABOUT_THE_DOWNLOAD = (
    "The download is your own file with the new columns. In a text file, a cell that a spreadsheet would run as a "
    "formula, such as `=A1`, gets an apostrophe before it."
)


class _ScoringOptions(NamedTuple):
    explain: bool
    ranked: bool


@dataclass(frozen=True, eq=False)
class _ScoredUpload:
    """All that the tab shows, so that the file's cells need not be kept."""

    sentence: str
    warnings: tuple[Notice, ...]
    notices: tuple[Notice, ...]
    first_rows: pd.DataFrame
    file: ScoredFile


def _marks_for(opened: OpenRun, model: Model, upload: Upload) -> HeldOutMarks | None:
    """Return the marks of the held-out rows if the upload is the run's own file, as not every model keeps them."""
    if hashlib.sha256(upload.data).hexdigest() != opened.result.source.sha256:
        return None
    refitter = opened.handle.refitter()
    if refitter is None:
        return None
    return held_out_marks(refitter, model)


def _score_upload(
    opened: OpenRun, model: Model, upload: Upload, options: _ScoringOptions, strict: bool
) -> _ScoredUpload:
    marks = _marks_for(opened, model, upload)
    scored = score_file(
        model, upload.data, upload.options, explain=options.explain, ranked=options.ranked, strict=strict, marks=marks
    )
    file = scored.as_own_format(upload.name)
    predictions = scored.added["prediction"].dropna()  # A row outside the filter has none.
    return _ScoredUpload(
        sentence=f"Scored {count(len(predictions), 'row')}: {opened.target_pages.summarise_predictions(predictions)}.",
        warnings=scored.warnings,
        notices=(*scored.notices, *file.notices),
        first_rows=scored.head(_ROWS_SHOWN),
        file=file,
    )


def _pick_options(model: Model, target_pages: TargetPages) -> _ScoringOptions:
    """Draw the switches that explain each row and rank the rows. What a model cannot do is greyed out."""
    explain_label = "Give each row's reasons"
    if model.description.is_opaque:
        explain_label = "Mark the rows with doubtful cells"
    can_rank = model.decision_rule.can_rank()
    why_disabled = None if can_rank else "First name the event, under Decide."

    with st.container(horizontal=True, gap="medium"):
        explain = st.toggle(
            explain_label,
            key="score with reasons",
            help="The column `check` names the cells of a row that the model could not read, or has never seen.",
            persist_state="session",
        )
        ranked = st.toggle(
            target_pages.ranking_label,
            key="score ranked",
            disabled=not can_rank,
            help=why_disabled,
            persist_state="session",
        )
    # A switch that is greyed out still returns the value that it had for another model.
    return _ScoringOptions(explain=explain, ranked=ranked and can_rank)


def _overrule_refusal(subject: tuple[str, str]) -> None:
    st.session_state[_OVERRULED_REFUSAL] = subject


def _show_messages(scored: _ScoredUpload) -> None:
    for warning in scored.warnings:
        st.warning(escape_markdown(warning.text), icon=":material/warning:")
    if scored.warnings:
        st.info(escape_markdown(scored.sentence))
    else:
        st.success(escape_markdown(scored.sentence))
    if scored.notices:
        bullets(texts_of(scored.notices))


def score_tab(opened: OpenRun, name: str, model: Model) -> None:
    """Draw a box for a file and, once there is one, its first scored rows and the download of them all."""
    upload = ask_for_file("A table with the same column names. It is scored here, and not stored.", "to score")
    if upload is None:
        return
    options = _pick_options(model, opened.target_pages)

    # To overrule a refusal holds for one file and one model. Any other may have other faults.
    subject = (upload.key, model.title)
    strict = st.session_state.get(_OVERRULED_REFUSAL) != subject
    score = partial(_score_upload, opened, model, upload, options, strict)
    try:
        scored = remember("scored", (upload.key, model, options, strict), score)
    except RefusalError as refusal:
        show_error(refusal.with_way_on(f'press "{_SCORE_ANYWAY}"'))
        st.button(_SCORE_ANYWAY, key="score anyway", on_click=_overrule_refusal, args=(subject,))
        return
    _show_messages(scored)

    if options.ranked:
        label = "Download the ranked list"
        ending = f"ranked{scored.file.suffix}"
    else:
        label = "Download the scored file"
        ending = f"scored{scored.file.suffix}"
    file_name = upload.download_name(opened, name, ending)
    checked_download(opened, label, file_name, lambda: scored.file.data, key="scored file", type="primary")
    st.caption(_ABOUT_THE_DOWNLOAD)
    show_rows(scored.first_rows)
