"""The Results page: the answer, the model to take, the price of plain rules and the papers' evidence.

Details lie behind folds. All of it is drawn from the stored study and decision. Only what the visitor opens or changes
may fit a model.
"""

from collections.abc import Callable
from functools import partial

import streamlit as st

from ndt_core.decision.grounds import GROUNDS_TITLE
from ndt_core.decision.score_words import margin_text
from ndt_core.decision.verdict import Verdict
from ndt_core.notices import texts_of
from ndt_core.preparation.proposals import remedy_of
from ndt_core.runs.run import hashed
from ndt_core.ui import launching, links
from ndt_core.ui.results import advice, boundary_view, holdout, repairs, rests_on, suggestions
from ndt_core.ui.runs import sharing
from ndt_core.ui.runs.open_run import OpenRun, current_run, open_if_finished
from ndt_core.ui.widgets import (
    bind_to_value,
    bullets,
    escape_markdown,
    friendly_errors,
    heading,
    show_chart,
    show_figure,
    show_listing,
    show_paragraphs,
    text_table,
)
from ndt_core.views.charts.curves import curves
from ndt_core.views.charts.diagnostics import contrasted_contenders, diagnostics, diagnostics_heading, diagnostics_title
from ndt_core.views.charts.frontier import frontier
from ndt_core.views.charts.price import gains, price
from ndt_core.views.text import listings
from ndt_core.wording import TitledTable, count

# The answer


def _in_hundredths(margin: float) -> float:
    """Return a margin as the slider holds it. It is rounded so that 0.07 gives 7, and not 7.000000000000001."""
    return round(100 * margin, 10)


def _move_margin(opened: OpenRun, hundredths: float) -> None:
    """Store an owner's margin with the run. A guest's margin goes into the address, and holds for that guest alone."""
    run = opened.run
    tried = None
    if run.owned:
        opened.handle.set_choices(margin=hundredths / 100)
    elif hundredths != _in_hundredths(run.margin):
        tried = hundredths
    links.set_current(run.link, tried)


def _margin_slider(opened: OpenRun) -> None:
    run = opened.run
    plan = opened.result.plan
    shown = _in_hundredths(opened.margin)
    stored = _in_hundredths(run.margin)
    effect = "It is kept with this run." if run.owned else "It changes only what you see."
    st.select_slider(
        f"Margin: the smallest gain in {plan.scoring.title} worth having",
        sorted({*links.MARGINS, stored, shown}),
        format_func=lambda hundredths: margin_text(plan.metric, hundredths / 100),
        help=f"Moving it needs no new run. {effect}",
        **bind_to_value("margin slider", shown, partial(_move_margin, opened)),
    )
    if shown != stored:
        st.caption(f"The run's own margin is {margin_text(plan.metric, run.margin)}.")


def _show_verdict(opened: OpenRun) -> None:
    verdict = opened.result.verdict
    # `app.css` styles the container by its key.
    with st.container(key="verdict"):
        if verdict:
            st.header(escape_markdown(verdict.headline), anchor=False)
            rests_on.show(opened)
            show_paragraphs(verdict.summary)
            if verdict.grounds:
                with st.expander(GROUNDS_TITLE):
                    show_paragraphs(verdict.grounds)
        else:
            st.header("A sweep alone gives no verdict", anchor=False)
            st.write("It cannot tell whether more rules would do as well. Launch it again without *Sweep only*.")


def _remedy_buttons(opened: OpenRun) -> None:
    """Draw a button for each warning that a new run can mend."""
    plan = opened.result.plan
    for index, notice in enumerate(plan.notices):
        remedy = remedy_of(notice)
        if remedy is None:
            continue
        if st.button(escape_markdown(f"{remedy.label}, and run again"), key=f"remedy {index}"):
            with friendly_errors():
                launching.relaunch(opened.handle, **remedy.flags)


def _show_notices(opened: OpenRun) -> None:
    """Draw the notices about the data in a fold, which starts open if one can be mended."""
    notices = opened.result.notices
    if not notices:
        return
    has_remedy = any(remedy_of(notice) for notice in notices)
    with st.expander(f"Before you act: {count(len(notices), 'notice')} about the data", expanded=has_remedy):
        bullets(texts_of(notices))
        if opened.can_be_changed:
            _remedy_buttons(opened)


def _offer_other_repetitions(opened: OpenRun) -> None:
    """Say that the answer was settled early, if it was, and offer the owner the other repetitions."""
    sentence = listings.settled_early(opened.result)
    if not sentence:
        return
    with st.container(horizontal=True, vertical_alignment="center"):
        st.caption(sentence)
        label = f"Run all {opened.result.plan.settings.most_repeats}"
        if opened.can_be_changed and st.button(label, type="tertiary", icon=":material/fast_forward:"):
            with friendly_errors():
                launching.relaunch_in_full(opened.handle)


def _show_answer(opened: OpenRun) -> None:
    repairs.show(opened)
    _show_verdict(opened)
    left, right = st.columns(2, gap="large", vertical_alignment="center")
    with left:
        _margin_slider(opened)
        _offer_other_repetitions(opened)
    with right:
        _show_notices(opened)
        repairs.show_left_out(opened)


# The evidence


def _show_price(opened: OpenRun, verdict: Verdict) -> None:
    """Draw what plain rules cost in score, beside the chart of score against size."""
    board = opened.result.board
    margin = opened.margin
    left, right = st.columns(2, gap="large")
    with left:
        show_figure(opened.cached(("price", margin), lambda: price(board, verdict, margin)))
    with right:
        show_figure(opened.cached(("frontier", margin), lambda: frontier(board, verdict, margin)))


def _show_papers_evidence(opened: OpenRun) -> None:
    """Draw the curves over gamma, and the paper's Tables 2 and 3."""
    board = opened.result.board
    margin = opened.margin
    show_figure(opened.cached(("curves", margin), lambda: curves(board, margin)))
    show_listing(opened.cached("table 2", lambda: listings.paper_summary(board)))
    show_listing(opened.cached("table 3", lambda: listings.wilcoxon(board)))


# The details


def _show_without_title(table: TitledTable) -> None:
    """Draw a table whose fold already gives its title."""
    st.caption(escape_markdown(table.reading))
    text_table(table.frame)


def _show_contenders(opened: OpenRun) -> None:
    board = opened.result.board
    margin = opened.margin
    _show_without_title(opened.cached("contenders", lambda: listings.contenders(board)))
    show_figure(opened.cached(("gains", margin), lambda: gains(board, margin)))


def _show_losing_leaves(opened: OpenRun) -> None:
    _show_without_title(opened.cached("leaves", lambda: listings.losing_leaves(opened.result)))


def _show_diagnostics(opened: OpenRun) -> None:
    """Draw the errors of two models side by side, each under a box that picks the model."""
    result = opened.result
    names = list(result.board.outcomes)
    first_names = contrasted_contenders(result)
    _, reading = diagnostics_heading(result.board)
    titles = {name: diagnostics_title(result, name) for name in names}
    st.caption(reading)

    for side, column in enumerate(st.columns(2, gap="large")):
        with column:
            # A selectbox that keeps its key while its labels change shows a stale label, so the key follows them.
            name = st.selectbox(
                "Model",
                names,
                index=names.index(first_names[side]),
                format_func=titles.__getitem__,
                key=f"diagnostics {side} {hashed(repr((titles, first_names)))}",
                label_visibility="collapsed",
            )
            figure = opened.cached(("diagnostics", name, opened.margin), partial(diagnostics, result, name))
            show_chart(figure, key=f"diagnostics chart {side}")


@st.fragment
def _lazy_fold(opened: OpenRun, title: str, show_inside: Callable[[OpenRun], None]) -> None:
    """Draw a fold whose content is worked out only once it is opened."""
    # Streamlit runs the code inside a closed expander too. With `on_change="rerun"` it says whether the fold is open.
    fold = st.expander(title, key=f"fold {title}", on_change="rerun")
    if fold.open:
        with fold, friendly_errors():
            show_inside(opened)


def _show_details(opened: OpenRun) -> None:
    heading("Details")
    _lazy_fold(opened, "Every contender", _show_contenders)
    _lazy_fold(opened, "Where the seed tree loses", _show_losing_leaves)
    _lazy_fold(opened, opened.target_pages.boundaries_title, boundary_view.show)
    diagnostics_fold_title, _ = diagnostics_heading(opened.result.board)
    _lazy_fold(opened, diagnostics_fold_title, _show_diagnostics)


# The page


def _show_results(opened: OpenRun) -> None:
    result = opened.result
    st.caption(escape_markdown(listings.overview(result)))
    _show_answer(opened)
    verdict = result.verdict
    if verdict and verdict.has_model_to_take:
        advice.show(opened)
    holdout.show(opened)
    if verdict and not verdict.obstacle:
        _show_price(opened, verdict)
    if verdict:
        suggestions.show(opened)
    _show_papers_evidence(opened)
    _show_details(opened)


def show() -> None:
    """Draw the Results page, which shows the progress of a run that has not finished."""
    run = current_run("Results")
    if run is None:
        return
    title_column, menu_column = st.columns([3, 2], vertical_alignment="center")
    title_column.title(escape_markdown(run.name), anchor=False)
    opened = open_if_finished(run)
    with menu_column.container(horizontal=True, horizontal_alignment="right"):
        sharing.share_menu(run)
        # Streamlit draws an element anew when its position changes, which would close the menu that comes after.
        with st.empty():
            if opened:
                sharing.download_menu(opened)
        sharing.manage_menu(run)
    if opened:
        _show_results(opened)
