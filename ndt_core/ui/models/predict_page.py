"""Follow one row through a model, or score a file."""

from pathlib import PurePath

import streamlit as st

from ndt_core.exports.spreadsheets import safe_csv
from ndt_core.models.adtree import ADTrees
from ndt_core.models.neural_tree import NeuralTree
from ndt_core.study.contenders import ADTREES
from ndt_core.study.final.refitter import FinalModel
from ndt_core.ui.data.reading_form import chosen_options, reading_form
from ndt_core.ui.models.model_widgets import chosen_model, export_buttons, pick_class, pick_model
from ndt_core.ui.models.row_picker import pick_row
from ndt_core.ui.models.viewer import tree_viewer
from ndt_core.ui.runs import open_run
from ndt_core.ui.runs.open_run import OpenRun
from ndt_core.ui.widgets import bullets, download, draw, escape_markdown, friendly_errors, remember, show_rows
from ndt_core.views.charts import model_charts
from ndt_core.views.trees import diagram


def _percent(chance: float) -> str:
    return "over 99%" if chance > 0.99 else "under 1%" if chance < 0.01 else f"{chance:.0%}"


def _explain(view: OpenRun, name: str, shown: FinalModel) -> None:
    model = shown.model
    row = model.encoder.transform(pick_row(view, model), count=1)
    scores = model.body.scores(row)[0]
    label, chances = int(scores.argmax()), model.probabilities(scores)
    with st.container(key="verdict"):
        st.subheader(
            escape_markdown(f"Predicted: {model.classes[label]}, with a probability of {_percent(chances[label])}"),
            anchor=False,
        )
        if isinstance(model.body, ADTrees):
            total = model.body.sums(row)[0, label if len(model.classes) > 2 else 0]
            st.write(f"The values on this row's paths add up to {diagram.signed(total)}.")
        if chances.argmax() != label:
            st.write(
                escape_markdown(
                    f"{model.classes[chances.argmax()]} is likelier, but the classes count equally, so a rare one "
                    "is called at lower odds."
                )
            )
    if isinstance(model.body, NeuralTree):
        st.info(
            "This model weighs every column at once, so it has no paths to light. Pick a tree to see "
            "why a row gets its class."
        )
    else:
        which = pick_class(shown, f"followed class {view.run.job} {label}", label)
        trace = diagram.trace(model, row, which)
        tree_viewer(diagram.boxes(shown, which), f"paths {view.run.job} {name} {which} {model.body.size}", trace.lit)
        if trace.steps:
            draw(model_charts.waterfall(model, which, trace))
    with st.container(width=620):
        draw(model_charts.calibration(shown))


def _score_file(shown: FinalModel) -> None:
    file = st.file_uploader("A table with the same column names. It is scored here, and not stored.", key="to score")
    if file is None:
        return
    with st.expander("How to read the file"):
        reading_form(file.file_id, None)
        st.text_input("Sheet", None, key=f"{file.file_id} sheet", placeholder="Detect")
    options = chosen_options(file.file_id)
    scored, notices = remember(
        "scored", (file.file_id, shown, repr(options)), lambda: shown.model.score_file(file.getvalue(), options)
    )
    counts = ", ".join(f"{label} ({count:,})" for label, count in scored["prediction"].value_counts().items())
    st.success(escape_markdown(f"Scored {len(scored):,} rows: {counts}."))
    if notices:
        bullets(notices)
    download(
        "Download the scored file", f"{PurePath(file.name).stem}_scored.csv", lambda: safe_csv(scored), type="primary"
    )
    show_rows(scored.head(100)[[*scored.columns[-2:], *scored.columns[:-2]]])


def show() -> None:
    if (run := open_run.current_run("Predict")) is None:
        return
    st.title(escape_markdown(f"Predict {run.name}"), anchor=False)
    if (view := open_run.finished(run)) is None:
        return
    name = pick_model(view, [*ADTREES, "tree", "tuned_tree", "logistic", "ndt"], "used model", recommended_first=True)
    if (shown := chosen_model(view, name)) is None:
        return
    explain, score, export = st.tabs(["Follow a row", "Score a file", "Export"])
    with explain, friendly_errors():
        _explain(view, name, shown)
    with score, friendly_errors():
        _score_file(shown)
    with export:
        export_buttons(view, name, shown, pick_class(shown, f"exported class {run.job}"))
