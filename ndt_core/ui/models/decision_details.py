"""The details of a decision that was clicked, in a dialog, so that they are in view however tall the tree is."""

import streamlit as st

from ndt_core.models.words.phrases import phrase
from ndt_core.study.final import probes
from ndt_core.ui.models import choice
from ndt_core.ui.runs.open_run import OpenRun
from ndt_core.ui.widgets import draw, escape_markdown, friendly_errors, heading, show_rows
from ndt_core.views.charts import decision_spread
from ndt_core.views.models.tables import table_html

_MOST_ROWS = 200


def _details(view: OpenRun, name: str, which: int, place: int) -> None:
    final, refitter = choice.on_screen(view, name), view.handle.refitter()
    assert final is not None
    model = final.model
    condition = model.form.trees[which].decisions[place].condition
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
        with st.expander(f"The {f'first {_MOST_ROWS} ' * (len(reached.rows) > _MOST_ROWS)}rows that reach it"):
            show_rows(rows.table.frame.iloc[reached.rows[:_MOST_ROWS]], rows.table.columns)


def show_decision(view: OpenRun, name: str, which: int, place: int) -> None:
    """Open the details of the decision at `place` in the tree at place `which`."""

    @st.dialog(f"Decision {place + 1}", width="large")
    def dialog() -> None:
        with friendly_errors():
            _details(view, name, which, place)

    dialog()
