"""Decision boundaries over two columns of the analyst's choice."""

import streamlit as st

from ndt_core.models.neural_tree import linked
from ndt_core.study.final import probes
from ndt_core.ui.runs.open_run import OpenRun
from ndt_core.ui.widgets import draw, escape_markdown, friendly_errors, heading
from ndt_core.views.charts import boundaries
from ndt_core.views.charts.model_charts import column_counts
from ndt_core.views.text.listings import held_values


@st.fragment
def show(view: OpenRun) -> None:
    heading(
        "See the boundaries", "The seed tree, the NDT and the ADTree side by side, over two columns that you choose."
    )
    with friendly_errors():
        if st.toggle("Draw the boundaries", key=f"boundaries {view.run.job}"):
            _draw(view)


def _gammas(view: OpenRun) -> tuple[float, float]:
    options, star = sorted(view.result.plan.gammas), view.result.board.gamma_star
    left, middle, right = st.columns(3, gap="large", vertical_alignment="center")
    first = left.select_slider("Gamma of the splits", options, star, format_func="{:g}".format)
    if middle.checkbox("Tie the leaves' gamma to it, as the sweep does", True):
        return linked(first)
    return first, right.select_slider("Gamma of the leaves", options, star, format_func="{:g}".format)


def _draw(view: OpenRun) -> None:
    if (bench := view.handle.refitter()) is None:
        st.info("This run was imported without its rows, which the boundaries need.")
        return
    board, models = view.result.board, view.result.showcase.models
    cells, used = bench.problem.cells, column_counts(board, "tree")
    names = sorted(probes.drawable_columns(cells), key=lambda name: -used[name])
    if len(names) < 2:
        st.info("Boundaries need two numeric or categorical columns, and this table has fewer.")
        return
    left, right = st.columns(2, gap="large")
    pair = view.cached("pair", lambda: probes.telling_pair(bench, models["tree"].model, names))
    x, y = left.selectbox("Across", names, names.index(pair[0])), right.selectbox("Up", names, names.index(pair[1]))
    if x == y:
        st.info("Choose two different columns.")
        return
    gammas = _gammas(view)

    ndt = models["ndt"]
    if gammas != linked(board.gamma_star):
        ndt = view.refit(("ndt", gammas), lambda: bench.ndt(gammas, max(board.typical_epochs(gammas[0]), 1)))
    panels = {"Seed tree": models["tree"], f"NDT, gammas {gammas[0]:g} and {gammas[1]:.4g}": ndt}
    adtree = st.segmented_control(
        "ADTree",
        ["sparse_adtree", "adtree"],
        default="sparse_adtree",
        required=True,
        format_func=lambda name: "One-column" if name == "adtree" else "Sparse",
    )
    if shown := view.shown(adtree):
        panels["ADTree, with each region's sum"] = shown

    held, axes = probes.typical_row(bench), (probes.axis_for(bench, x), probes.axis_for(bench, y))
    rows = view.handle.rows()
    points = boundaries.held_out_points(rows.refitter, *axes) if rows else []
    for place, (title, each) in zip(st.columns(len(panels)), panels.items(), strict=True):
        with place:
            draw(
                boundaries.boundary(title, each.model, held, *axes, points, st.context.theme.type == "dark"), small=True
            )
    dots = (
        "Dots are held-out rows with their own values in the other columns, so some rightly lie in another colour."
        if points
        else "The rows themselves are not shared."
    )
    others = held_values(
        {name: held[name] for name in sorted(cells, key=lambda name: -used[name]) if name not in (x, y)}
    )
    st.caption(
        escape_markdown(f"Colour is the predicted class, the deeper the surer; hover for its name. {dots} {others}")
    )
