"""Score a file with the model on screen."""

from pathlib import PurePath

import streamlit as st

from ndt_core.exports.predictions.score_file import score_file
from ndt_core.study.final.refitter import FinalModel
from ndt_core.ui.data.reading_form import chosen_options, reading_form
from ndt_core.ui.widgets import bullets, download, escape_markdown, remember, show_rows


def score_tab(final: FinalModel) -> None:
    file = st.file_uploader("A table with the same column names. It is scored here, and not stored.", key="to score")
    if file is None:
        return
    with st.expander("How to read the file"):
        reading_form(file.file_id, None)
        st.text_input("Sheet", None, key=f"{file.file_id} sheet", placeholder="Detect")
    options = chosen_options(file.file_id)
    scored = remember(
        "scored", (file.file_id, final, repr(options)), lambda: score_file(final.model, file.getvalue(), options)
    )
    counts = ", ".join(f"{label} ({count:,})" for label, count in scored.added["prediction"].value_counts().items())
    st.success(escape_markdown(f"Scored {len(scored.added):,} rows: {counts}."))
    if scored.notices:
        bullets(scored.notices)
    download(
        "Download the scored file",
        f"{PurePath(file.name).stem}_scored.csv",
        lambda: scored.as_comma_csv().data,
        type="primary",
    )
    show_rows(scored.head(100))
