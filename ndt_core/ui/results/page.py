"""The verdict, then the pictures, then the tables."""

from functools import partial

import streamlit as st

from ndt_core.study.contenders import CONTENDERS
from ndt_core.ui.paths import page_file
from ndt_core.ui.results import boundary_view
from ndt_core.ui.runs import open_run, sharing
from ndt_core.ui.runs.margin import margin_slider
from ndt_core.ui.runs.open_run import OpenRun
from ndt_core.ui.widgets import bullets, draw, escape_markdown, heading, plot, show_listing
from ndt_core.views.charts import comparison
from ndt_core.views.charts.curves import curves
from ndt_core.views.text import listings


def _verdict(view: OpenRun) -> None:
    verdict = view.verdict
    with st.container(key="verdict"):
        st.header(verdict.headline if verdict else "A sweep alone gives no verdict", anchor=False)
        st.write(
            verdict.text
            if verdict
            else "It cannot tell whether more rules would do as well. Launch it again without *Sweep only*."
        )
    left, right = st.columns(2, gap="large", vertical_alignment="center")
    with left:
        margin_slider(view)
    with right.container(horizontal=True, horizontal_alignment="right"):
        st.page_link(page_file("trees"), label="Read the trees", icon=":material/account_tree:")
        st.page_link(page_file("predict"), label="Use a model", icon=":material/target:")
    if notices := view.result.notices:
        with st.expander(
            f"Before you act: {len(notices)} {'notice' if len(notices) == 1 else 'notices'} about the data",
            expanded=len(notices) <= 3,
        ):
            bullets(notices)


def _confusions(view: OpenRun) -> None:
    board = view.result.board
    heading("Which classes get confused", comparison.CONFUSION_READING)
    for side, (place, first) in enumerate(zip(st.columns(2, gap="large"), ("tree", "ndt"), strict=True)):
        names = list(board.outcomes)
        with place:
            name = st.selectbox(
                "Model",
                names,
                names.index(first),
                lambda name: CONTENDERS[name].title,
                key=f"confusion {side}",
                label_visibility="collapsed",
            )
            figure = view.cached(("confusion", name), partial(comparison.confusion, board, name))
            plot(figure, key=f"confusion chart {side}")


def _results(view: OpenRun) -> None:
    result, board, margin = view.result, view.result.board, view.result.margin
    st.caption(escape_markdown(listings.overview(result)))
    _verdict(view)
    draw(view.cached(("gains", margin), lambda: comparison.gains(board, margin)))
    draw(view.cached(("curves", margin), lambda: curves(board, margin)))
    show_listing(view.cached("contenders", lambda: listings.contenders(board)))
    show_listing(view.cached("table 2", lambda: listings.paper_summary(board)))
    show_listing(view.cached("table 3", lambda: listings.wilcoxon(board)))
    draw(view.cached("sizes", lambda: comparison.score_by_size(board)))
    show_listing(view.cached("leaves", lambda: listings.losing_leaves(result)))
    boundary_view.show(view)
    _confusions(view)


def show() -> None:
    if (run := open_run.current_run("Results")) is None:
        return
    title, buttons = st.columns([3, 2], vertical_alignment="center")
    title.title(escape_markdown(run.name), anchor=False)
    view = open_run.finished(run)
    with buttons.container(horizontal=True, horizontal_alignment="right"):
        sharing.share(run)
        if view:
            sharing.downloads(view)
        sharing.manage(run)
    if view:
        _results(view)
