"""The details of one decision of a tree: what it asks, and the rows that reach it."""

import streamlit as st

from ndt_core.models.model import Model
from ndt_core.models.words.phrases import phrase
from ndt_core.runs.access import LoadedTable
from ndt_core.ui.models import choice
from ndt_core.ui.runs.open_run import OpenRun
from ndt_core.ui.widgets import escape_markdown, friendly_errors, heading, show_figure, show_rows
from ndt_core.views.charts import decision_spread, probes
from ndt_core.views.charts.probes import Reached
from ndt_core.views.models.tables import table_html

_MOST_ROWS_SHOWN = 200


def _show_spread(model: Model, shown_class: int, reached: Reached) -> None:
    """Draw how the rows spread along a decision, beside its terms if it has more than one."""
    if len(reached.condition.features) > 1:
        terms_area, chart_area = st.columns(2, gap="large")
        with terms_area:
            terms = decision_spread.terms(model, reached)
            heading(terms.title, terms.reading, small=True)
            st.html(table_html(terms))
    else:
        chart_area = st.container()
    with chart_area:
        show_figure(decision_spread.spread(model, shown_class, reached), small=True)


def _show_reaching_rows(rows: LoadedTable, reached: Reached) -> None:
    title = "The rows that reach it"
    if len(reached.rows) > _MOST_ROWS_SHOWN:
        title = f"The first {_MOST_ROWS_SHOWN} rows that reach it"
    with st.expander(title):
        table = rows.refitter.problem.preparation.mend_table(rows.table)
        show_rows(table.frame.iloc[reached.rows[:_MOST_ROWS_SHOWN]], table.columns)


def _show_details(opened: OpenRun, name: str, shown_class: int, decision_index: int) -> None:
    # A dialog is a fragment, which outlives the rerun that opened it. So it holds no model, and looks its model up.
    candidate = choice.chosen_candidate(opened, name)
    assert candidate is not None
    refitter = opened.handle.refitter()
    model = candidate.model
    condition = model.description.trees[shown_class].decisions[decision_index].condition
    for word, answer in (("It answers yes", True), ("It answers no", False)):
        words = phrase(condition, model.words.encoder, answer, gaps=answer)
        st.markdown(f"**{word}** where {escape_markdown(words)}")
    if refitter is None:
        st.info("This run was imported without its rows, so there is no more to show.")
        return

    reached = probes.rows_reaching(refitter, candidate, shown_class, decision_index)
    _show_spread(model, shown_class, reached)
    st.write(escape_markdown(decision_spread.who_reaches(model, reached)))
    rows = opened.handle.rows()
    if rows:
        _show_reaching_rows(rows, reached)


def open_decision_dialog(opened: OpenRun, name: str, shown_class: int, decision_index: int) -> None:
    """Open the details of one decision in a dialog, which is in view however tall the tree is."""

    # Streamlit takes a dialog's title when the function is decorated, so the function is defined for each decision.
    @st.dialog(f"Decision {decision_index + 1}", width="large")
    def dialog() -> None:
        with friendly_errors():
            _show_details(opened, name, shown_class, decision_index)

    dialog()
