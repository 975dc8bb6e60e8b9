"""The model to take, with its cut-off, and the best short rules where it is too long to read."""

from functools import partial

import streamlit as st

from ndt_core.decision.candidate import Candidate
from ndt_core.ui.models import choice
from ndt_core.ui.models.card_editor import show_cost
from ndt_core.ui.models.decide_tab import decision_summary
from ndt_core.ui.models.reversals import show_reversals
from ndt_core.ui.paths import page_file
from ndt_core.ui.results import policy
from ndt_core.ui.runs.open_run import OpenRun
from ndt_core.ui.widgets import bullets, escape_markdown, friendly_errors, heading, showing
from ndt_core.views.evaluation.subgroups import GroupView
from ndt_core.views.models.card import card_html
from ndt_core.views.models.tables import model_table, no_rules, table_html
from ndt_core.views.text import own_knowledge
from ndt_core.views.text.model_facts import facts, readable_instead
from ndt_core.wording import count

_MOST_ROWS = 9
_LENGTHS = (*range(1, 11), 12, 15, 20, 30)  # questions
_UNLIMITED = 0


def _ask_for(view: OpenRun, questions: int) -> None:
    with friendly_errors():
        view.handle.set_choices(questions=questions or None)
        choice.forget(view)


def _length_box(view: OpenRun) -> None:
    asked = view.result.decision.choices.questions or _UNLIMITED
    st.selectbox(
        "How long may it be?",
        sorted({_UNLIMITED, asked, *_LENGTHS}),
        format_func=lambda most: (
            f"The best of up to {count(most, 'question')}" if most else "As short as the margin allows"
        ),
        help="It needs no new run. It is kept with this run, and goes into its report and its exports.",
        width=320,
        **showing("most questions", asked, partial(_ask_for, view)),
    )


def _model(view: OpenRun, final: Candidate) -> None:
    model, which = final.model, final.model.first_view
    if model.description.layout == "card":
        st.html(card_html(final, board=view.result.board))
    elif listing := model_table(final, which):
        whose = f"This is the part for {model.classes[which]}. " if model.class_views else ""
        st.html(table_html(listing, _MOST_ROWS, "The Trees page has all."))
        st.caption(escape_markdown(f"{whose}{listing.reading}"))
    else:
        st.write(no_rules(model))
    # Without these, the links would open whichever model was looked at last.
    margin = {"margin": given} if (given := st.query_params.get("margin")) else {}
    address = {"run": view.handle.link, **choice.address_of(final), **margin}
    with st.container(horizontal=True):
        if model.description.is_readable:
            st.page_link(page_file("trees"), label="Read it", icon=":material/account_tree:", query_params=address)
        st.page_link(page_file("predict"), label="Put it to work", icon=":material/target:", query_params=address)


def _gaps(view: OpenRun) -> None:
    """The sentences alone. The figures are on the Predict page."""
    final = view.result.decision.in_hand
    if views := GroupView.for_each_column(final.subgroups, final.model.words, view.result.plan.metric):
        heading(f"Whom does {final.model.identity.in_a_sentence} fail?")
        bullets([" ".join(each.sentences()) for each in views])
    if views or (view.run.owned and view.run.has_rows):
        address = {"run": view.handle.link, **choice.address_of(final), "tab": "Groups"}
        st.page_link(
            page_file("predict"), label="See the results by group", icon=":material/groups:", query_params=address
        )


def show(view: OpenRun) -> None:
    choice.follow_address(view, only_changes=True)
    result, final = view.result, view.result.decision.recommended
    heading(f"The model to take: {final.model.title}", facts(result, final))
    if said := own_knowledge.directions(result):
        st.write(escape_markdown(said))
    if view.run.owned and view.run.has_rows:
        _length_box(view)
    _model(view, final)
    show_reversals(view, final.model)
    decision_summary(view, final)
    if edited := result.decision.edited:
        heading(f"Your own: {edited.model.title}", facts(result, edited))
        show_cost(view)
        _model(view, edited)
    _gaps(view)
    policy.show(view)
    if readable := readable_instead(result):
        heading(f"If it must be read aloud: {readable.model.title}", facts(result, readable))
        _model(view, readable)
