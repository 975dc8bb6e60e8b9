"""The Trees page, on which a model is read: a scorecard, a rate sheet, a tree's drawing and rules, or a formula."""

from collections.abc import Callable
from dataclasses import dataclass

import streamlit as st

from ndt_core.decision.candidate import Candidate
from ndt_core.tables.spectra import MIN_WAVELENGTHS, Wavelengths
from ndt_core.ui import downloads
from ndt_core.ui.models import choice, sizes
from ndt_core.ui.models.card_editor import card_editor
from ndt_core.ui.models.decision_dialog import open_decision_dialog
from ndt_core.ui.models.export_tab import export_tab
from ndt_core.ui.models.model_widgets import (
    explain_missing_sizes,
    introduce_model,
    pick_class,
    pick_model,
    size_sliders,
)
from ndt_core.ui.models.reversals import show_reversals
from ndt_core.ui.models.scale_form import scale_form
from ndt_core.ui.models.sheet_editor import sheet_editor
from ndt_core.ui.models.statistics_fold import statistics_fold
from ndt_core.ui.models.viewer import tree_viewer
from ndt_core.ui.models.words_form import words_fold
from ndt_core.ui.runs.open_run import OpenRun, current_run, open_if_finished
from ndt_core.ui.widgets import escape_markdown, friendly_errors, heading, show_figure
from ndt_core.views.charts import model_charts, probes
from ndt_core.views.models.paper import paper_html
from ndt_core.views.models.tables import model_table, no_rules, table_html
from ndt_core.views.trees import diagram
from ndt_core.wording import shorten

_MOST_ROWS_SHOWN = 300  # of a model's table of rules or terms
_LONGEST_NAME_IN_TITLE = 45  # characters
_OPEN_TAB_KEY = "trees tab"  # in the session's state. The tab stays open for the next model, if that has it too


@dataclass(frozen=True)
class _ModelOnScreen:
    """What every tab of the page is drawn from."""

    opened: OpenRun
    name: str
    candidate: Candidate
    shown_class: int


def _viewer_key(shown: _ModelOnScreen) -> str:
    """Return a key for the tree's viewer, which keeps its folds for as long as it keeps its key.

    The folds hold only while the decisions keep their numbers, so the key follows each part of the size that changes
    those numbers.
    """
    size = choice.chosen_size(shown.opened, shown.name)
    renumbering = [size[control.counted] for control in sizes.controls_of(shown.name) if not control.only_adds]
    return f"viewer {shown.opened.handle.link} {shown.name} {shown.shown_class} {renumbering}"


def _drawing_tab(shown: _ModelOnScreen) -> None:
    root = diagram.boxes(shown.candidate, shown.shown_class)
    clicked = tree_viewer(root, _viewer_key(shown))
    st.caption(escape_markdown(diagram.legend(shown.candidate.model)))
    if clicked:
        decision_index = int(clicked.key.removeprefix("d"))  # A decision's key is such as "d2".
        open_decision_dialog(shown.opened, shown.name, shown.shown_class, decision_index)


def _table_tab(shown: _ModelOnScreen) -> None:
    table = model_table(shown.candidate, shown.shown_class)
    if table is None:
        st.info(f"{no_rules(shown.candidate.model)} Pick another model above.")
        return
    heading(table.title, table.reading, small=True)
    st.html(table_html(table, _MOST_ROWS_SHOWN, "The text file under Export has all."))


def _scorecard_tab(shown: _ModelOnScreen) -> None:
    scale_form(shown.opened, shown.candidate)
    card_editor(shown.opened, shown.name, shown.candidate)
    st.html(paper_html(shown.candidate, shown.opened.result.board))
    st.caption("Export has it as a page to print.")
    statistics_fold(shown.opened.result, shown.candidate)


def _rate_sheet_tab(shown: _ModelOnScreen) -> None:
    sheet_editor(shown.opened, shown.name, shown.candidate)
    st.html(paper_html(shown.candidate, shown.opened.result.board))
    st.caption("Export has it as a page to print.")


def _find_wavelengths(opened: OpenRun) -> Wavelengths | None:
    """Return the columns of the run's spectrum, or None if it has none."""
    # Loading the rows is slow, and is spared where too few columns have a digit in their names to be a spectrum.
    numbered_columns = [name for name in opened.result.plan.columns if any(map(str.isdigit, name))]
    if len(numbered_columns) < MIN_WAVELENGTHS:
        return None
    refitter = opened.handle.refitter()
    if refitter is None:
        return None
    return refitter.problem.wavelengths


def _wavelengths_tab(shown: _ModelOnScreen) -> None:
    refitter = shown.opened.handle.refitter()
    wavelengths = _find_wavelengths(shown.opened)
    assert refitter and wavelengths
    words = shown.candidate.model.words
    means = shown.opened.cached("mean spectra", lambda: probes.mean_spectra(refitter, wavelengths, words))
    show_figure(model_charts.spectra(shown.candidate.model, shown.shown_class, wavelengths, means), small=True)


def _score_by_size_tab(shown: _ModelOnScreen) -> None:
    """Draw the model's score at each size, beside those of the contenders whose steps are counted in the same way."""
    result = shown.opened.result
    step_control = sizes.step_control_of(shown.name)
    assert step_control is not None
    names = [name for name in result.decision.offered if sizes.step_control_of(name) == step_control]
    show_figure(model_charts.size_curves(result, names, step_control.label, shown.candidate.model), small=True)


def _stable_columns_tab(shown: _ModelOnScreen) -> None:
    board = shown.opened.result.board
    model = shown.candidate.model
    figure = shown.opened.cached(("stability", shown.name), lambda: model_charts.stability(board, model))
    show_figure(figure, small=True)


def _export_tab(shown: _ModelOnScreen) -> None:
    export_tab(shown.opened, shown.name, shown.candidate)


def _tabs_for(shown: _ModelOnScreen) -> dict[str, Callable[[_ModelOnScreen], None]]:
    """Return the tabs that suit a model, each as its title and the function that draws it."""
    model = shown.candidate.model
    tabs: dict[str, Callable[[_ModelOnScreen], None]] = {}
    if model.description.trees:
        tabs["Tree"] = _drawing_tab
    if model.description.layout == "card":
        tabs["Scorecard"] = _scorecard_tab
    elif model.description.layout == "rate_sheet":
        tabs["Rate sheet"] = _rate_sheet_tab
    else:
        tabs[model.wording.parts] = _table_tab
    if _find_wavelengths(shown.opened):
        tabs["Wavelengths"] = _wavelengths_tab

    # These two come from the repetitions, in which only a contender took part.
    contender = shown.opened.result.board.contenders.get(shown.name)
    if contender and sizes.controls_of(shown.name):
        tabs["Score by size"] = _score_by_size_tab
    if contender and contender.asks_questions:
        tabs["Stable columns"] = _stable_columns_tab

    tabs["Export"] = _export_tab
    return tabs


def _show_tabs(shown: _ModelOnScreen) -> None:
    drawers = _tabs_for(shown)
    # Streamlit runs the code of every tab. With `on_change="rerun"` it says which is open, and working out only that
    # one keeps the sliders quick. Under one key with other titles it may open none, so the key follows the titles.
    titles = list(drawers)
    key = f"trees tabs {titles}"

    def note_open_tab() -> None:
        st.session_state[_OPEN_TAB_KEY] = st.session_state[key]

    last_open = st.session_state.get(_OPEN_TAB_KEY)
    st.session_state[key] = last_open if last_open in titles else titles[0]
    tabs = st.tabs(titles, key=key, on_change=note_open_tab)
    for tab, draw_tab in zip(tabs, drawers.values(), strict=True):
        if tab.open:
            with tab:
                draw_tab(shown)


@st.fragment
def _show_models(opened: OpenRun) -> None:
    """Draw the pickers and the model that they choose. As a fragment, it reruns without the rest of the page."""
    with friendly_errors():
        name = pick_model(opened)
        controls = st.container(horizontal=True, gap="medium")
        with controls:
            size_sliders(opened, name)
        explain_missing_sizes(opened, name)
        candidate = introduce_model(opened, name)
        if candidate is None:
            return
        # The box for the class needs the model, and so is drawn late, but it stands beside the sliders.
        with controls:
            shown_class = pick_class(opened, candidate)

        words_fold(opened)
        _show_tabs(_ModelOnScreen(opened, name, candidate, shown_class))
        show_reversals(opened, candidate.model)
        sizes.fit_ahead(opened, name, choice.chosen_size(opened, name))
    downloads.rerun_if_pressed()


def show() -> None:
    """Draw the Trees page."""
    run = current_run("Trees")
    if run is None:
        return
    st.title(escape_markdown(f"Trees for {shorten(run.name, _LONGEST_NAME_IN_TITLE)}"), anchor=False)
    opened = open_if_finished(run)
    if opened:
        _show_models(opened)
