"""Decision boundaries, or a regression's surfaces, over two columns of the analyst's choice."""

from dataclasses import replace

import streamlit as st

from ndt_core.decision.candidate import OWN_IDENTITIES
from ndt_core.models.recipes import linked_gammas
from ndt_core.tables.disclosure import rough_range
from ndt_core.ui.models import choice
from ndt_core.ui.runs.open_run import OpenRun
from ndt_core.ui.widgets import draw, escape_markdown
from ndt_core.views.charts import boundaries, probes
from ndt_core.views.charts.model_charts import column_counts


def _gammas(view: OpenRun, star: float) -> tuple[float, float]:
    """The steepness of the NDT's splits and leaves, as the analyst sets them."""
    options = sorted(view.result.plan.gammas)
    left, middle, right = st.columns(3, gap="large", vertical_alignment="center")
    first = left.select_slider("Gamma of the splits", options, star, format_func="{:g}".format)
    if middle.checkbox("Tie the leaves' gamma to it, as the sweep does", True):
        return linked_gammas(first)
    return first, right.select_slider("Gamma of the leaves", options, star, format_func="{:g}".format)


def show(view: OpenRun) -> None:
    """The seed tree, its smoothed form and one more model side by side."""
    if (refitter := view.handle.refitter()) is None:
        st.info("This run was imported without its rows, which the boundaries need.")
        return
    board, best = view.result.board, view.result.decision.best
    tree, smoothed = best(board.seed_tree).model, best(board.smoothed)
    cells, used = refitter.problem.cells, column_counts(board, board.seed_tree)
    names = sorted(probes.drawable_columns(cells), key=lambda name: -used[name])
    if len(names) < 2:
        st.info("Boundaries need two numeric or categorical columns, and this table has fewer.")
        return
    left, right = st.columns(2, gap="large")
    pair = view.cached("pair", lambda: probes.telling_pair(refitter, tree, names))
    x, y = left.selectbox("Across", names, names.index(pair[0])), right.selectbox("Up", names, names.index(pair[1]))
    if x == y:
        st.info("Choose two different columns.")
        return
    star, relaxed = board.plan.gammas[smoothed.step], smoothed.model
    if (gammas := _gammas(view, star)) != linked_gammas(star):
        epochs = max(board.typical_epochs(gammas[0]), 1)
        relaxed = view.refit(("gammas", gammas), lambda: refitter.smoothed(gammas, epochs))
    smoothed_title = f"{relaxed.identity.title}, gammas {gammas[0]:g} and {gammas[1]:.4g}"
    panels = {tree.identity.title: tree, smoothed_title: replace(relaxed, decision=smoothed.model.decision)}
    titles = choice.model_titles(view.result)
    more = [name for name in titles if name not in (board.seed_tree, board.smoothed, *OWN_IDENTITIES)]
    first = next(
        name for name in (view.result.decision.recommended.name, *board.of_kind("slanted"), more[-1]) if name in more
    )
    third = st.selectbox("The third model", more, more.index(first), titles.__getitem__, width=320)
    if final := choice.on_screen(view, third):
        panels[final.model.title] = final.model

    held, axes = probes.typical_row(refitter), (probes.axis_for(refitter, x), probes.axis_for(refitter, y))
    rows = view.handle.rows()
    points = boundaries.held_out_points(rows.refitter, *axes) if rows else []
    span = rough_range(refitter.problem.targets, 0.02)
    dark = st.context.theme.type == "dark"
    for place, (title, model) in zip(st.columns(len(panels)), panels.items(), strict=True):
        with place:
            draw(boundaries.boundary(title, model, held, axes, points, dark, span), small=True)
    colour = "class, the deeper the surer" if board.plan.classes else "value, the deeper the higher"
    dots = (
        "Dots are held-out rows with their own values in the other columns, so some rightly lie in another colour."
        if points
        else "The rows themselves are not shared."
    )
    others = boundaries.held_values(
        {name: held[name] for name in sorted(cells, key=lambda name: -used[name]) if name not in (x, y)}
    )
    st.caption(escape_markdown(f"Colour is the predicted {colour}; hover to read it. {dots} {others}"))
