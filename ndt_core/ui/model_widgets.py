"""What the Trees and Predict pages share: picking a model and a class, and exporting."""

import streamlit as st

from ndt_core.study.contenders import CONTENDERS
from ndt_core.study.workbench import Shown
from ndt_core.ui.opened import Opened
from ndt_core.ui.widgets import download, plain
from ndt_core.views.diagram import tree_count
from ndt_core.views.exports import drawing_name, model_files
from ndt_core.views.listings import fitted_on, quality


def pick_model(names: list[str], key: str) -> str:
    return st.segmented_control(
        "Model",
        names,
        default=names[0],
        required=True,
        format_func=lambda name: CONTENDERS[name].title,
        key=key,
        persist_state="session",
        label_visibility="collapsed",
    )


def chosen_model(view: Opened, name: str) -> Shown | None:
    if (shown := view.shown(name)) is None:
        st.info("This run has no such model, and was imported without the rows to fit one.")
    else:
        st.caption(plain(f"{fitted_on(view.result)} {quality(view.result, name, shown)}"))
    return shown


def pick_class(shown: Shown, key: str, first: int = 0) -> int:
    if tree_count(shown.model) == 1:
        return 0
    classes = shown.model.classes
    label = "Each class has its own tree, against the rest. Show the tree of"
    return st.selectbox(label, range(len(classes)), first, classes.__getitem__, key=key, width=480)


def export_buttons(name: str, shown: Shown, which: int) -> None:
    files = model_files(name, shown)
    with st.container(horizontal=True):
        for file_name, make in files.items():
            stem, _, extension = file_name.partition(".")
            if extension in ("json", "sql") or stem == drawing_name(name, shown, which):
                download(extension.upper(), file_name, make)
    sql = " The SQL is one SELECT over a table named `data`, for SQLite, DuckDB or PostgreSQL." * (len(files) > 1)
    st.caption(f"The JSON holds the model with its preprocessing, for `tree-or-not predict` and `load_model`.{sql}")
