"""Read a model: a scorecard, a tree's drawing and rules, or a linear model's terms."""

from collections.abc import Callable
from dataclasses import dataclass

import streamlit as st

from ndt_core.decision.candidate import Candidate
from ndt_core.models.words.phrases import phrase
from ndt_core.tables.spectra import MIN_WAVELENGTHS, Wavelengths
from ndt_core.ui.models import choice
from ndt_core.ui.models.card_editor import card_editor
from ndt_core.ui.models.export_tab import export_buttons
from ndt_core.ui.models.model_widgets import chosen_model, pick_class, pick_model, size_sliders
from ndt_core.ui.models.reversals import show_reversals
from ndt_core.ui.models.viewer import tree_viewer
from ndt_core.ui.runs import open_run
from ndt_core.ui.runs.open_run import OpenRun
from ndt_core.ui.widgets import draw, escape_markdown, friendly_errors, heading, show_rows
from ndt_core.views.charts import decision_spread, model_charts, probes
from ndt_core.views.models.card import card_html
from ndt_core.views.models.tables import model_table, no_rules, table_html
from ndt_core.views.trees import diagram
from ndt_core.wording import shorten

_MOST_ROWS, _MOST_REACHING = 300, 200


@dataclass(frozen=True)
class _OnScreen:
    view: OpenRun
    name: str
    final: Candidate
    which: int  # the class shown


def _details(view: OpenRun, name: str, which: int, place: int) -> None:
    final, refitter = choice.on_screen(view, name), view.handle.refitter()
    assert final is not None
    model = final.model
    condition = model.description.trees[which].decisions[place].condition
    for word, answer in (("Yes", True), ("No", False)):
        st.markdown(f"**{word}:** {escape_markdown(phrase(condition, model.words.encoder, answer, gaps=answer))}")
    if refitter is None:
        st.info("This run was imported without its rows, so there is no more to show.")
        return
    reached = probes.reached(refitter, final, which, place)
    left, right = st.columns(2, gap="large") if len(condition.features) > 1 else (None, st.container())
    if left:
        with left:
            terms = decision_spread.terms(model, reached)
            heading(terms.title, terms.reading, small=True)
            st.html(table_html(terms))
    with right:
        draw(decision_spread.spread(model, which, reached), small=True)
    st.write(escape_markdown(decision_spread.who_reaches(model, reached)))
    if rows := view.handle.rows():
        with st.expander(f"The {f'first {_MOST_REACHING} ' * (len(reached.rows) > _MOST_REACHING)}rows that reach it"):
            show_rows(rows.table.frame.iloc[reached.rows[:_MOST_REACHING]], rows.table.columns)


def _show_decision(view: OpenRun, name: str, which: int, place: int) -> None:
    """Open the details of the decision at `place` in a dialog, which is in view however tall the tree is."""

    @st.dialog(f"Decision {place + 1}", width="large")
    def dialog() -> None:
        with friendly_errors():
            _details(view, name, which, place)

    dialog()


def _drawing(shown: _OnScreen) -> None:
    view, name, which = shown.view, shown.name, shown.which
    # What was folded is kept only for as long as the decisions keep their numbers.
    size = [choice.size_of(view, name)[each.counted] for each in choice.controls_of(name) if not each.only_adds]
    key = f"viewer {view.handle.link} {name} {which} {size}"
    clicked = tree_viewer(diagram.boxes(shown.final, which), key)
    st.caption(escape_markdown(diagram.legend(shown.final.model)))
    if clicked:
        _show_decision(view, name, which, int(clicked.key[1:]))


def _table(shown: _OnScreen) -> None:
    if (listing := model_table(shown.final, shown.which)) is None:
        st.info(f"{no_rules(shown.final.model)} Pick another model above.")
        return
    heading(listing.title, listing.reading, small=True)
    st.html(table_html(listing, _MOST_ROWS, "The text file under Export has all."))


def _scorecard(shown: _OnScreen) -> None:
    card_editor(shown.view, shown.name, shown.final)
    st.html(card_html(shown.final, shown.view.result.board))
    st.caption("Export has it as a page to print.")


def _spectrum(view: OpenRun) -> Wavelengths | None:
    """The run's spectrum. Its rows are loaded for this only if enough columns have a number in their names."""
    numbered = sum(any(map(str.isdigit, name)) for name in view.result.plan.columns)
    refitter = view.handle.refitter() if numbered >= MIN_WAVELENGTHS else None
    return refitter.problem.wavelengths if refitter else None


def _spectra(shown: _OnScreen) -> None:
    refitter, spectrum = shown.view.handle.refitter(), _spectrum(shown.view)
    assert refitter and spectrum
    means = shown.view.cached("mean spectra", lambda: probes.mean_spectra(refitter, spectrum))
    draw(model_charts.spectra(shown.final.model, shown.which, spectrum, means), small=True)


def _size_curves(shown: _OnScreen) -> None:
    """Beside the other contenders whose steps are counted in the same way."""
    result, steps = shown.view.result, choice.controls_of(shown.name)[:1]
    names = [name for name in result.decision.offered if choice.controls_of(name)[:1] == steps]
    draw(model_charts.size_curves(result, names, steps[0].label, shown.final.model), small=True)


def _stability(shown: _OnScreen) -> None:
    view, model = shown.view, shown.final.model
    draw(view.cached(("stability", shown.name), lambda: model_charts.stability(view.result.board, model)), small=True)


def _tabs(shown: _OnScreen) -> None:
    """Only the open tab is worked out, which keeps the sliders quick."""
    description, contender = shown.final.model.description, shown.view.result.board.contenders.get(shown.name)
    offered: list[tuple[str, object, Callable[[_OnScreen], None]]] = [
        ("Tree", description.trees, _drawing),
        (shown.final.model.wording.parts, description.layout != "card", _table),
        ("Scorecard", description.layout == "card", _scorecard),
        ("Wavelengths", _spectrum(shown.view), _spectra),
        ("Score by size", contender and choice.controls_of(shown.name), _size_curves),
        ("Stable columns", contender and contender.asks_questions, _stability),
        ("Export", True, lambda shown: export_buttons(shown.view, shown.name, shown.final)),
    ]
    tabs = {title: show_inside for title, wanted, show_inside in offered if wanted}
    for tab, show_inside in zip(st.tabs(list(tabs), key="trees tab", on_change="rerun"), tabs.values(), strict=True):
        if tab.open:
            with tab:
                show_inside(shown)


@st.fragment
def _models(view: OpenRun) -> None:
    with friendly_errors():
        name = pick_model(view)
        controls = st.container(horizontal=True, gap="medium")
        with controls:
            size_sliders(view, name)
        if final := chosen_model(view, name):
            with controls:
                which = pick_class(view, final)
            _tabs(_OnScreen(view, name, final, which))
            show_reversals(view, final.model)
            choice.fit_ahead(view, name)


def show() -> None:
    if (run := open_run.current_run("Trees")) is None:
        return
    st.title(escape_markdown(f"Trees for {shorten(run.name, 45)}"), anchor=False)
    if view := open_run.finished(run):
        _models(view)
