"""Downloads of the model on screen."""

from functools import partial

import streamlit as st

from ndt_core.study.final.refitter import FinalModel
from ndt_core.ui.downloads import download
from ndt_core.ui.models import choice
from ndt_core.ui.models.model_widgets import class_on_screen
from ndt_core.ui.runs.open_run import OpenRun
from ndt_core.ui.widgets import escape_markdown
from ndt_core.views.files.exports import files_by_ending

_LABELS = {"txt": "Rules as text", "html": "Scorecard (HTML)", "rules": "Rules file, to edit"}
_JSON = "The JSON holds the model with its preprocessing, for `tree-or-not predict` and `load_model`."
_SQL = (
    "The SQL is one SELECT over a table named `data`, for SQLite, DuckDB or PostgreSQL. It needs numbers with a "
    "decimal point and dates such as 2024-01-31, and gives NULL where it cannot be sure."
)
_TYPED = "The warehouse query is a shorter one, with reasons, for columns that have their proper types."


def export_buttons(view: OpenRun, name: str, final: FinalModel) -> None:
    which, get_model, run = (
        class_on_screen(view, final),
        partial(choice.model_at, view, name, choice.size_of(view, name)),
        view.run,
    )
    endings, stem = list(files_by_ending(final, which)), choice.file_stem(view, name)
    explain = ".sql" in endings and st.toggle(
        "Add the probability, and the points or the rule, to the SQL", key="explained sql", persist_state="session"
    )

    def make(ending: str) -> bytes:
        """Opens the run again, since the link may be revoked before the button is pressed."""
        model = get_model()
        assert model is not None
        return files_by_ending(model, which, explain)[ending]()

    with st.container(horizontal=True):
        for ending in endings:
            extension, explained = ending.rpartition(".")[2], "_explained" * (explain and ending == ".sql")
            label = "Warehouse query" if ending == "_typed.sql" else _LABELS.get(extension, extension.upper())
            download(label, run.file_name(f"{stem}{explained}{ending}"), partial(make, ending))
    sentences = [_JSON, _SQL * (".sql" in endings), _TYPED * ("_typed.sql" in endings)]
    if len(final.model.description.trees) > 1:
        sentences.append(escape_markdown(f"The drawings are those of {final.model.classes[which]}."))
    st.caption(" ".join(sentences))
