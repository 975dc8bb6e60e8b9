"""Read the seed tree and the ADTrees."""

import numpy as np
import streamlit as st

from ndt_core.models.families.adtree.family import MAX_ROUNDS
from ndt_core.models.registry import ADTREES
from ndt_core.study.final import probes
from ndt_core.study.final.refitter import FinalModel
from ndt_core.ui.models.model_widgets import chosen_model, export_buttons, pick_class, pick_model
from ndt_core.ui.models.viewer import tree_viewer
from ndt_core.ui.runs import open_run
from ndt_core.ui.runs.open_run import OpenRun
from ndt_core.ui.widgets import draw, escape_markdown, heading, show_rows, text_table
from ndt_core.views.charts import model_charts
from ndt_core.views.trees import diagram

_MOST_TERMS = 10


def _sliders(view: OpenRun, name: str) -> None:
    (rounds, terms), fixed = view.default_size(name), view.handle.refitter() is None
    scope = f"{view.run.job} {name}"
    rounds = st.slider(
        "Rounds: the most decisions in the tree",
        1,
        MAX_ROUNDS,
        rounds,
        help="A round that would repeat a decision adds to its values instead.",
        key=f"rounds {scope}",
        persist_state="session",
        disabled=fixed,
    )
    if name == "sparse_adtree":
        terms = st.slider(
            "Most terms in a decision",
            1,
            _MOST_TERMS,
            terms,
            key=f"terms {scope}",
            persist_state="session",
            disabled=fixed,
        )
    view.set_size(name, (rounds, terms))
    if name in view.result.board.outcomes:
        picked = view.default_size(name)[0]
        st.caption(
            f"It opens at {picked} {'round' if picked == 1 else 'rounds'}, the fewest that do about best on "
            "validation. The Predict page and the exports follow the sliders."
        )


def _details(view: OpenRun, final: FinalModel, which: int, box: diagram.Box) -> None:
    heading(f"Decision {box.heading}: {' '.join(box.parts)}")
    if (refitter := view.handle.refitter()) is None:
        st.info("This run was imported without its rows, so there is no more to show.")
        return
    reached = probes.reached(refitter, final.model, which, int(box.key[1:]))
    left, right = st.columns(2, gap="large")
    with left:
        heading(
            "Terms",
            "A standardised weight is the term's share of the sum, allowing for its column's spread.",
            small=True,
        )
        text_table(model_charts.terms(final.model, reached))
        counts = zip(final.model.classes, np.bincount(reached.labels), strict=False)
        st.write(
            escape_markdown(
                f"{len(reached.rows):,} fitted rows reach it: "
                f"{', '.join(f'{name} ({count:,})' for name, count in counts if count)}."
            )
        )
    with right:
        draw(model_charts.spread(final.model, which, reached), small=True)
    if rows := view.handle.rows():
        with st.expander("The rows that reach it" if len(reached.rows) <= 200 else "The first 200 rows that reach it"):
            show_rows(rows.table.frame.iloc[reached.rows[:200]])


def show() -> None:
    if (run := open_run.current_run("Trees")) is None:
        return
    st.title(escape_markdown(f"Trees for {run.name}"), anchor=False)
    if (view := open_run.finished(run)) is None:
        return
    board, name = view.result.board, pick_model(view, [*ADTREES, "tree", "tuned_tree"], "drawn model")
    left, right = st.columns([2, 3], gap="large") if name in ADTREES else (None, None)
    if left:
        with left:
            _sliders(view, name)
    if (final := chosen_model(view, name)) is None:
        return
    size = final.model.size
    if right and name in board.outcomes:
        with right:
            draw(view.cached(("size curves", size), lambda: model_charts.size_curves(view.result, size)), small=True)

    which = pick_class(final, f"class {run.job}")
    st.write(escape_markdown(diagram.legend(final.model)))
    if box := tree_viewer(diagram.boxes(final, which), f"viewer {run.job} {name} {which} {size}"):
        _details(view, final, which, box)
    rules, stable, export = st.tabs(["As a list of rules", "Which columns are stable", "Export"])
    with rules:
        text_table(diagram.rules(final, which))
    with stable:
        if name in board.outcomes:
            draw(view.cached(("stability", name), lambda: model_charts.stability(board, name)), small=True)
        else:
            st.info("A sweep alone fits no ADTree in its repetitions. Launch it again without *Sweep only*.")
    with export:
        export_buttons(view, name, final, which)
