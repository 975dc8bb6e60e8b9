"""Decision boundaries, or a regression's surfaces, over two columns of the analyst's choice."""

from dataclasses import replace

import streamlit as st

from ndt_core.decision.candidate import OWN_IDENTITIES, Candidate
from ndt_core.decision.refitter import Refitter
from ndt_core.models.model import Model
from ndt_core.models.recipes import Gammas, linked_gammas
from ndt_core.tables.disclosure import rough_range
from ndt_core.ui.models import choice
from ndt_core.ui.runs.open_run import OpenRun
from ndt_core.ui.widgets import escape_markdown, show_figure
from ndt_core.views.charts import boundaries, probes
from ndt_core.views.charts.model_charts import column_counts

_TAIL_BEYOND_COLOURS = 0.02  # the share of the targets, at either end, that the scale of colours need not reach


def _pick_columns(opened: OpenRun, refitter: Refitter, tree: Model, names: list[str]) -> tuple[str, str]:
    """Return the columns to draw across and up. The boxes start at two over which the tree's answer changes."""
    left, right = st.columns(2, gap="large")
    first_across, first_up = opened.cached("pair", lambda: probes.telling_pair(refitter, tree, names))
    labels = tree.words.column_labels(names)
    across = left.selectbox("Across", names, index=names.index(first_across), format_func=labels.__getitem__)
    up = right.selectbox("Up", names, index=names.index(first_up), format_func=labels.__getitem__)
    return across, up


def _pick_gammas(opened: OpenRun, gamma_star: float) -> Gammas:
    """Return the steepness of the NDT's splits and that of its leaves, as the analyst sets them."""
    options = sorted(opened.result.plan.gammas)
    left, middle, right = st.columns(3, gap="large", vertical_alignment="center")
    split_gamma = left.select_slider("Gamma of the splits", options, value=gamma_star, format_func="{:g}".format)
    if middle.checkbox("Tie the leaves' gamma to it, as the sweep does", value=True):
        return linked_gammas(split_gamma)
    leaf_gamma = right.select_slider("Gamma of the leaves", options, value=gamma_star, format_func="{:g}".format)
    return split_gamma, leaf_gamma


def _pick_smoothed_tree(opened: OpenRun, refitter: Refitter) -> tuple[str, Model]:
    """Return a title and the NDT for the gammas that the analyst sets. Any but the run's own are trained here."""
    result = opened.result
    board = result.board
    stored = result.decision.best(board.smoothed)
    gamma_star = board.plan.gammas[stored.step]
    gammas = _pick_gammas(opened, gamma_star)
    split_gamma, leaf_gamma = gammas

    model = stored.model
    if gammas != linked_gammas(gamma_star):
        epochs = max(board.typical_epochs(split_gamma), 1)
        model = opened.refit(("gammas", gammas), lambda: refitter.smoothed(gammas, epochs))
    title = f"{model.identity.title}, gammas {split_gamma:g} and {leaf_gamma:.4g}"
    # The stored model's rule has the run's event and cut-off, which one that was trained here lacks.
    return title, replace(model, decision_rule=stored.model.decision_rule, own_words=stored.model.own_words)


def _pick_third_model(opened: OpenRun) -> Candidate | None:
    """Return the model that the analyst sets beside the two trees, or None if it cannot be fitted."""
    result = opened.result
    board = result.board
    titles = choice.model_titles(result)
    excluded = (board.seed_tree, board.smoothed, *OWN_IDENTITIES)
    names = [name for name in titles if name not in excluded]

    # The box starts at the model to take, or else at one with slanted splits, or else at the least simple.
    preferred = (result.decision.recommended.name, *board.of_kind("slanted"), names[-1])
    first = next(name for name in preferred if name in names)
    name = st.selectbox("The third model", names, index=names.index(first), format_func=titles.__getitem__, width=320)
    return choice.chosen_candidate(opened, name)


def _draw_panels(
    opened: OpenRun, refitter: Refitter, panels: dict[str, Model], across: str, up: str, columns_by_use: list[str]
) -> None:
    """Draw each model under its title, with the columns that are not drawn held at typical values."""
    typical_row = probes.typical_row(refitter)
    axes = (probes.axis_for(refitter, across), probes.axis_for(refitter, up))
    # Each dot is a row, so only a visitor with the right to rows is shown any.
    rows = opened.handle.rows()
    words = opened.result.decision.recommended.model.words
    points = boundaries.held_out_points(rows.refitter, *axes, words) if rows else []
    colour_range = rough_range(refitter.problem.targets, _TAIL_BEYOND_COLOURS)
    is_dark = st.context.theme.type == "dark"

    for column, title in zip(st.columns(len(panels)), panels, strict=True):
        with column:
            figure = boundaries.boundary(title, panels[title], typical_row, axes, points, is_dark, colour_range)
            show_figure(figure, small=True)

    sentences = [f"{opened.target_pages.boundaries_colour}; hover to read it."]
    if points:
        sentences.append(
            "Dots are held-out rows with their own values in the other columns, so some rightly lie in another colour."
        )
    else:
        sentences.append("The rows themselves are not shared.")
    held_cells = {name: typical_row[name] for name in columns_by_use if name not in (across, up)}
    sentences.append(boundaries.held_values(held_cells, words))
    st.caption(escape_markdown(" ".join(sentences)))


def show(opened: OpenRun) -> None:
    """Draw the seed tree, its smoothed form and one more model side by side."""
    refitter = opened.handle.refitter()
    if refitter is None:
        st.info("This run was imported without its rows, which the boundaries need.")
        return
    result = opened.result
    board = result.board
    tree = result.decision.best(board.seed_tree).model

    # The columns that the seed trees ask about most often come first.
    cells = refitter.problem.cells
    times_used = column_counts(board, board.seed_tree)
    columns_by_use = sorted(cells, key=lambda name: -times_used[name])
    drawable = set(probes.drawable_columns(cells))
    names = [name for name in columns_by_use if name in drawable]
    if len(names) < 2:
        st.info("Boundaries need two numeric or categorical columns, and this table has fewer.")
        return
    across, up = _pick_columns(opened, refitter, tree, names)
    if across == up:
        st.info("Choose two different columns.")
        return

    panels = {tree.identity.title: tree}
    smoothed_title, smoothed = _pick_smoothed_tree(opened, refitter)
    panels[smoothed_title] = smoothed
    third = _pick_third_model(opened)
    if third:
        panels[third.model.title] = third.model
    _draw_panels(opened, refitter, panels, across, up, columns_by_use)
