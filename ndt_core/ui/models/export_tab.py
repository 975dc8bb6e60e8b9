"""Downloads of the model on screen."""

from functools import partial

import streamlit as st

from ndt_core.decision.candidate import Candidate
from ndt_core.exports.sql.dialects import DIALECTS, STANDARD, SqlDialect, dialect_named
from ndt_core.ui.downloads import download
from ndt_core.ui.models import choice
from ndt_core.ui.models.model_widgets import class_on_screen
from ndt_core.ui.runs.open_run import OpenRun
from ndt_core.ui.widgets import escape_markdown
from ndt_core.views.files.exports import RAW_QUERY, TYPED_QUERY, files_by_ending, model_files


def export_buttons(view: OpenRun, name: str, final: Candidate) -> None:
    """Draw a button for each of a model's files, with the choices that its queries offer."""
    shown_class = class_on_screen(view, final)
    open_model = partial(choice.model_at, view, name, choice.size_of(view, name))
    explain = False
    if RAW_QUERY.suits(final.model):
        label = "Add the probability, and the points or the rule, to the SQL"
        explain = st.toggle(label, key="explained sql", persist_state="session")
    dialect = _choose_dialect() if TYPED_QUERY.suits(final.model) else STANDARD

    def write_file(ending: str) -> bytes:
        """Open the run again, since the link may be revoked before the button is pressed."""
        model = open_model()
        assert model is not None
        return files_by_ending(model, shown_class, explain, dialect)[ending]()

    sentences = []
    stem = choice.file_stem(view, name)
    with st.container(horizontal=True):
        for file in model_files(final, shown_class):
            file_name = f"{stem}{file.ending}"
            if explain and file.format is RAW_QUERY:
                file_name = f"{stem}_explained{file.ending}"
            download(file.format.label, view.run.file_name(file_name), partial(write_file, file.ending))
            sentences.append(file.format.explanation)
            if file.format is TYPED_QUERY:
                sentences.append(dialect.caveat)

    if len(final.model.description.trees) > 1:
        sentences.append(escape_markdown(f"The drawings are those of {final.model.classes[shown_class]}."))
    st.caption(" ".join(filter(None, sentences)))


def _choose_dialect() -> SqlDialect:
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
