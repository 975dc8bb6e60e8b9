"""What the Trees and Predict pages share: picking a model and a class, and exporting."""

from functools import partial

import streamlit as st

from ndt_core.models.registry import ADTREES, FAMILIES
from ndt_core.study.final.refitter import FinalModel
from ndt_core.ui.runs.open_run import OpenRun
from ndt_core.ui.widgets import download, escape_markdown
from ndt_core.views.files.exports import drawing_name, model_files
from ndt_core.views.text.model_facts import fitted_on, quality
from ndt_core.views.trees.diagram import tree_count


def pick_model(view: OpenRun, names: list[str], key: str, recommended_first: bool = False) -> str:
    verdict = view.verdict
    names = [name for name in names if name in ADTREES or name in view.result.models]
    name = st.segmented_control(
        "Model",
        names,
        default=verdict.recommended if recommended_first and verdict and verdict.recommended in names else names[0],
        required=True,
        format_func=lambda name: FAMILIES[name].title,
        key=f"{key} {view.run.job}",
        persist_state="session",
        label_visibility="collapsed",
    )
    if verdict and verdict.outcome == "no_signal":
        st.warning("No model clearly beats chance on this table, so do not act on this one.")
    elif verdict and verdict.recommended == name:
        st.caption("The verdict recommends this model.")
    elif verdict:
        kept = "" if verdict.recommended in view.result.models else ", a reference that is not kept here"
        st.caption(f"The verdict recommends {FAMILIES[verdict.recommended].in_a_sentence}{kept}.")
    return name


def chosen_model(view: OpenRun, name: str) -> FinalModel | None:
    if (final := view.final_model(name)) is None:
        st.info("This run has no such model, and was imported without the rows to fit one.")
    else:
        st.caption(escape_markdown(f"{fitted_on(view.result)} {quality(view.result, final, name)}"))
    return final


def pick_class(final: FinalModel, key: str, first: int = 0) -> int:
    if tree_count(final.model) == 1:
        return 0
    classes = final.model.classes
    label = "Each class has its own tree, against the rest. Show the tree of"
    return st.selectbox(label, range(len(classes)), first, classes.__getitem__, key=key, width=480)


def export_buttons(view: OpenRun, name: str, final: FinalModel, which: int) -> None:
    files, get_model = model_files(name, final), view.model_getter(name)

    def make(file_name: str) -> bytes:
        """Opens the run again, since the link may be revoked before the button is pressed."""
        model = get_model()
        assert model is not None
        return model_files(name, model)[file_name]()

    with st.container(horizontal=True):
        for file_name in files:
            stem, _, extension = file_name.partition(".")
            if extension in ("json", "sql") or stem == drawing_name(name, final, which):
                download(extension.upper(), view.run.file_name(file_name), partial(make, file_name))
    sql = (len(files) > 1) * (
        " The SQL is one SELECT over a table named `data`, for SQLite, DuckDB or PostgreSQL. It needs numbers with a "
        "decimal point and dates such as 2024-01-31, and gives NULL for a row with anything else."
    )
    st.caption(f"The JSON holds the model with its preprocessing, for `tree-or-not predict` and `load_model`.{sql}")
