"""The answer, its price, the model to take and the papers' evidence. The other details lie behind folds."""

from collections.abc import Callable
from functools import partial

import streamlit as st

from ndt_core.notices import texts_of
from ndt_core.ui import launching, links
from ndt_core.ui.remedies import remedy_for
from ndt_core.ui.results import advice, boundary_view
from ndt_core.ui.runs import open_run, sharing
from ndt_core.ui.runs.open_run import OpenRun
from ndt_core.ui.widgets import (
    bullets,
    draw,
    escape_markdown,
    friendly_errors,
    heading,
    plot,
    show_listing,
    showing,
    text_table,
)
from ndt_core.views.charts.curves import curves
from ndt_core.views.charts.diagnostics import contrasted, diagnostics, diagnostics_heading, diagnostics_title
from ndt_core.views.charts.frontier import frontier
from ndt_core.views.charts.price import gains, price
from ndt_core.views.text import listings
from ndt_core.wording import TitledTable, count

_SWEEP_ONLY = "It cannot tell whether more rules would do as well. Launch it again without *Sweep only*."


def _points(margin: float) -> float:
    return round(100 * margin, 10)


def _move_margin(view: OpenRun, points: float) -> None:
    if (run := view.run).owned:
        view.handle.set_choices(margin=points / 100)
    links.set_current(run.link, None if run.owned or points == _points(run.margin) else points)


def _margin_slider(view: OpenRun) -> None:
    """The owner's choice is stored with the run. A guest's holds for that guest alone."""
    run, shown = view.run, _points(view.margin)
    keeps = "It is kept with this run." if run.owned else "It changes only what you see."
    st.select_slider(
        "Margin: the smallest gain worth having, in points",
        sorted({*links.MARGINS, _points(run.margin), shown}),
        format_func="{:g}".format,
        **showing("margin slider", shown, partial(_move_margin, view)),
        help=f"One point is 0.01 of the score. Moving it needs no new run. {keeps}",
    )
    if shown != _points(run.margin):
        st.caption(f"The run's own margin is {_points(run.margin):g}.")


def _answer(view: OpenRun) -> None:
    verdict = view.result.verdict
    with st.container(key="verdict"):
        st.header(escape_markdown(verdict.headline) if verdict else "A sweep alone gives no verdict", anchor=False)
        st.write("\n\n".join(map(escape_markdown, verdict.paragraphs)) if verdict else _SWEEP_ONLY)
    left, right = st.columns(2, gap="large", vertical_alignment="center")
    with left:
        _margin_slider(view)
    if notices := view.result.notices:
        with right.expander(
            f"Before you act: {count(len(notices), 'notice')} about the data",
            expanded=len(notices) <= 2 or any(map(remedy_for, notices)),
        ):
            bullets(texts_of(notices))
            _remedies(view)


def _remedies(view: OpenRun) -> None:
    """For the owner, a button for each warning that a new run can mend."""
    settings, run = view.result.plan.settings, view.run
    for place, remedy in enumerate(map(remedy_for, view.result.plan.notices) if run.owned and run.has_rows else ()):
        if remedy and st.button(escape_markdown(f"{remedy.label}, and run again"), key=f"remedy {place}"):
            with friendly_errors():
                launching.relaunch(view.handle, **remedy.changes(settings))


def _untitled(listing: TitledTable) -> None:
    """For a table whose fold already gives its title."""
    st.caption(escape_markdown(listing.reading))
    text_table(listing.frame)


def _contenders(view: OpenRun) -> None:
    board, margin = view.result.board, view.margin
    _untitled(view.cached("contenders", lambda: listings.contenders(board)))
    draw(view.cached(("gains", margin), lambda: gains(board, margin)))


def _leaves(view: OpenRun) -> None:
    _untitled(view.cached("leaves", lambda: listings.losing_leaves(view.result)))


def _diagnostics(view: OpenRun) -> None:
    board = view.result.board
    names, firsts = list(board.outcomes), contrasted(view.result)
    st.caption(diagnostics_heading(board)[1])
    for side, (place, first) in enumerate(zip(st.columns(2, gap="large"), firsts, strict=True)):
        with place:
            name = st.selectbox(
                "Model",
                names,
                names.index(first),
                partial(diagnostics_title, view.result),
                key=f"diagnostics {side} {view.run.job}",
                label_visibility="collapsed",
            )
            plot(
                view.cached(("diagnostics", name, view.margin), partial(diagnostics, view.result, name)),
                key=f"diagnostics chart {side}",
            )


@st.fragment
def _fold(view: OpenRun, title: str, show_inside: Callable[[OpenRun], None]) -> None:
    """What is inside is worked out only once the fold is opened."""
    fold = st.expander(title, key=f"fold {title}", on_change="rerun")
    if fold.open:
        with fold, friendly_errors():
            show_inside(view)


def _results(view: OpenRun) -> None:
    board, margin, verdict = view.result.board, view.margin, view.result.verdict
    st.caption(escape_markdown(listings.overview(view.result)))
    _answer(view)
    if verdict:
        left, right = st.columns(2, gap="large")
        with left:
            draw(view.cached(("price", margin), lambda: price(board, verdict, margin)))
        with right:
            draw(view.cached(("frontier", margin), lambda: frontier(board, verdict, margin)))
        if verdict.answer != "no_signal":
            advice.show(view)
    draw(view.cached(("curves", margin), lambda: curves(board, margin)))
    show_listing(view.cached("table 2", lambda: listings.paper_summary(board)))
    show_listing(view.cached("table 3", lambda: listings.wilcoxon(board)))
    heading("Details")
    _fold(view, "Every contender", _contenders)
    _fold(view, "Where the seed tree loses", _leaves)
    _fold(
        view, "Boundaries over two columns" if board.plan.classes else "Surfaces over two columns", boundary_view.show
    )
    _fold(view, diagnostics_heading(board)[0], _diagnostics)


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
