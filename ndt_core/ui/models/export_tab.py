"""Downloads of the model on screen."""

from functools import partial

import streamlit as st

from ndt_core.decision.candidate import Candidate
from ndt_core.exports.sql.dialects import DIALECTS, STANDARD, SqlDialect, dialect_named
from ndt_core.ui.downloads import download
from ndt_core.ui.models import choice, sizes
from ndt_core.ui.models.model_widgets import class_on_screen
from ndt_core.ui.runs.open_run import OpenRun
from ndt_core.ui.widgets import escape_markdown
from ndt_core.views.files.exports import RAW_QUERY, TYPED_QUERY, files_by_ending, model_files


def _pick_dialect() -> SqlDialect:
    labels = {dialect.name: dialect.label for dialect in DIALECTS}
    name = st.selectbox(
        "Database for the warehouse query",
        list(labels),
        format_func=labels.__getitem__,
        key="sql dialect",
        persist_state="session",
        width=320,
    )
    return dialect_named(name)


def export_tab(opened: OpenRun, name: str, candidate: Candidate) -> None:
    """Draw a button for each of a model's files, with the choices that its queries offer."""
    model = candidate.model
    shown_class = class_on_screen(opened, candidate)
    # A file is made in a thread that cannot see the session's state, so the size is looked up beforehand.
    size = choice.chosen_size(opened, name)

    explain = False
    if RAW_QUERY.suits(model):
        label = "Add the probability, and the points or the rule, to the SQL"
        explain = st.toggle(label, key="explained sql", persist_state="session")
    dialect = STANDARD
    if TYPED_QUERY.suits(model):
        dialect = _pick_dialect()

    def write_file(ending: str) -> bytes:
        # The run is opened again, since the link may be revoked before the button is pressed.
        reopened = sizes.candidate_at(opened, name, size)
        assert reopened is not None
        writers = files_by_ending(reopened, shown_class, explain, dialect)
        return writers[ending]()

    sentences = []
    stem = choice.file_stem(opened, name)
    with st.container(horizontal=True):
        for file in model_files(candidate, shown_class):
            file_name = f"{stem}{file.ending}"
            if explain and file.format is RAW_QUERY:
                file_name = f"{stem}_explained{file.ending}"
            download(file.format.label, opened.run.file_name(file_name), partial(write_file, file.ending))
            sentences.append(file.format.explanation)
            if file.format is TYPED_QUERY:
                sentences.append(dialect.caveat)

    if len(model.description.trees) > 1:
        sentences.append(escape_markdown(f"The drawings are those of {model.words.class_labels[shown_class]}."))
    st.caption(" ".join(sentence for sentence in sentences if sentence))
