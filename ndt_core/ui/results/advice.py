"""The model to take, with its cut-off, and the best short rules where it is too long to read."""

from functools import partial

import streamlit as st

from ndt_core.decision.candidate import Candidate
from ndt_core.ui.models import choice
from ndt_core.ui.models.decide_tab import show_decision_summary
from ndt_core.ui.models.editor_frame import show_edit_cost
from ndt_core.ui.models.reversals import show_reversals
from ndt_core.ui.paths import page_file
from ndt_core.ui.results import checklist_form, policy
from ndt_core.ui.runs.open_run import OpenRun
from ndt_core.ui.widgets import bind_to_value, bullets, escape_markdown, friendly_errors, heading, show_paragraphs
from ndt_core.views.evaluation.subgroups import GroupView
from ndt_core.views.models.paper import paper_html
from ndt_core.views.models.tables import model_table, no_rules, table_html
from ndt_core.views.text import own_knowledge
from ndt_core.views.text.checklist import checklist_cost
from ndt_core.views.text.model_facts import facts, readable_instead
from ndt_core.views.text.scaling import scaled_card_besides
from ndt_core.wording import count

_MOST_ROWS_SHOWN = 9  # of a model's table of rules or terms
_QUESTION_LIMITS = (*range(1, 11), 12, 15, 20, 30)
_NO_LIMIT = 0


def _set_question_limit(opened: OpenRun, most_questions: int) -> None:
    with friendly_errors():
        opened.handle.set_choices(questions=most_questions or None)
        choice.reset(opened)


def _describe_question_limit(most_questions: int) -> str:
    if most_questions == _NO_LIMIT:
        return "As short as the margin allows"
    return f"The best of up to {count(most_questions, 'question')}"


def _question_limit_box(opened: OpenRun) -> None:
    most_questions = opened.result.decision.choices.questions or _NO_LIMIT
    st.selectbox(
        "How long may it be?",
        sorted({_NO_LIMIT, most_questions, *_QUESTION_LIMITS}),
        format_func=_describe_question_limit,
        help="It needs no new run. It is kept with this run, and goes into its report and its exports.",
        width=320,
        **bind_to_value("most questions", most_questions, partial(_set_question_limit, opened)),
    )


def _show_model(opened: OpenRun, candidate: Candidate) -> None:
    """Draw a model as a card or a rate sheet, or as the start of its table of rules or terms."""
    model = candidate.model
    if model.description.is_for_paper:
        st.html(paper_html(candidate, opened.result.board))
        return

    shown_class = model.first_view
    table = model_table(candidate, shown_class)
    if table is None:
        st.write(no_rules(model))
        return
    reading = table.reading
    if model.class_views:
        reading = f"This is the part for {model.classes[shown_class]}. {reading}"
    st.html(table_html(table, _MOST_ROWS_SHOWN, "The Trees page has all."))
    st.caption(escape_markdown(reading))


def _show_model_with_links(opened: OpenRun, candidate: Candidate) -> None:
    """Draw a model, with links to the pages on which it is read and used."""
    _show_model(opened, candidate)

    # The links name the model, as they would otherwise open whichever was looked at last.
    query = choice.query_for(opened, candidate)
    tried_margin = st.query_params.get("margin")
    if tried_margin:
        query["margin"] = tried_margin
    with st.container(horizontal=True):
        if candidate.model.description.is_readable:
            st.page_link(page_file("trees"), label="Read it", icon=":material/account_tree:", query_params=query)
        st.page_link(page_file("predict"), label="Put it to work", icon=":material/target:", query_params=query)


def _show_group_sentences(opened: OpenRun) -> None:
    """Say whom the analyst's model fails, and link to the figures on the Predict page."""
    result = opened.result
    candidate = result.decision.in_hand
    group_views = GroupView.for_each_column(candidate.subgroups, candidate.model.words, result.plan.metric)
    if group_views:
        heading(f"Whom does {candidate.model.identity.in_a_sentence} fail?")
        bullets([" ".join(group_view.sentences()) for group_view in group_views])
    if group_views or opened.can_be_changed:
        query = choice.query_for(opened, candidate)
        query["tab"] = "Groups"
        st.page_link(
            page_file("predict"), label="See the results by group", icon=":material/groups:", query_params=query
        )


def _show_model_to_take(opened: OpenRun) -> None:
    result = opened.result
    recommended = result.decision.recommended
    heading(f"The model to take: {recommended.model.title}", facts(result, recommended))
    directions = own_knowledge.directions(result)
    if directions:
        st.write(escape_markdown(directions))
    for text in own_knowledge.shape(result):
        st.write(escape_markdown(text))
    if opened.can_be_changed:
        _question_limit_box(opened)
    _show_model_with_links(opened, recommended)
    show_reversals(opened, recommended.model)
    show_decision_summary(opened, recommended)


def _show_checklist(opened: OpenRun) -> None:
    checklist_form.show(opened)
    result = opened.result
    checklist = result.decision.checklist
    if checklist:
        heading(f"Your own: {checklist.model.title}", facts(result, checklist))
        show_paragraphs(checklist_cost(result))
        _show_model_with_links(opened, checklist)


def show(opened: OpenRun) -> None:
    """Draw the model to take, the analyst's own models, and any shorter rules."""
    # This page has no picker of models, so its address names one only once the visitor has chosen on another page.
    choice.read_address(opened)
    if choice.differs_from_run(opened):
        choice.write_address(opened)

    result = opened.result
    _show_model_to_take(opened)
    _show_checklist(opened)

    scaled = scaled_card_besides(result)
    if scaled:
        heading(f"On your scale: {scaled.model.title}", facts(result, scaled))
        _show_model_with_links(opened, scaled)

    edited = result.decision.edited
    if edited:
        heading(f"Your own: {edited.model.title}", facts(result, edited))
        show_edit_cost(opened)
        _show_model_with_links(opened, edited)

    _show_group_sentences(opened)
    policy.show(opened)

    readable = readable_instead(result)
    if readable:
        heading(f"If it must be read aloud: {readable.model.title}", facts(result, readable))
        _show_model_with_links(opened, readable)
