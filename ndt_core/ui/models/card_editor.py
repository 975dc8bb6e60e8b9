"""Edits the card on screen. Each change is kept with the run at once, and shows what it costs."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import streamlit as st

from ndt_core.decision.candidate import EDITED, POLICY, Candidate
from ndt_core.decision.own.columns import encoder_for
from ndt_core.decision.refitter import Refitter
from ndt_core.errors import InputError
from ndt_core.models.rules_file.editing import CardEditor
from ndt_core.models.rules_file.reading import MOST_POINTS
from ndt_core.models.words.sheet import SheetQuestion, word_questions
from ndt_core.runs.run import hashed
from ndt_core.ui.models import choice
from ndt_core.ui.runs.open_run import OpenRun
from ndt_core.ui.widgets import escape_markdown, show_error
from ndt_core.views.text import own_knowledge
from ndt_core.wording import shorten

_REFUSAL = "refused edit"
_STALE = "The card has been changed in another tab, so this change was not made. Here is the card as it is now."


def show_cost(view: OpenRun) -> None:
    with st.container(key="edit_cost"):
        st.write("\n\n".join(map(escape_markdown, own_knowledge.edit_cost(view.result))))


@dataclass(frozen=True, eq=False)
class _Desk:
    """The card as it was when the page was drawn. `seen` is the text of the edits until then."""

    view: OpenRun
    final: Candidate
    seen: str | None

    @property
    def refitter(self) -> Refitter:
        refitter = self.view.handle.refitter()
        assert refitter is not None
        return refitter

    @cached_property
    def editor(self) -> CardEditor:
        return CardEditor(self.final.model, encoder_for(self.refitter.problem, with_left_out=False))

    @cached_property
    def _scope(self) -> str:
        return hashed(f"{self.view.handle.link} {self.final.step} {self.seen} {self.final.model.decision.event}")[:12]

    def key(self, name: object) -> str:
        """A box under such a key starts afresh once the card has changed, and keeps what was typed until then."""
        return f"edit {name} {self._scope}"

    def value(self, name: object) -> Any:
        return st.session_state[self.key(name)]

    def keeping(self, changes: Callable[[], dict[str, Any]]) -> Callable[[], None]:
        """What a button does, to keep these changes to the run's choices."""

        def keep() -> None:
            try:
                if self.view.result.decision.choices.edit != self.seen:
                    raise InputError(_STALE)
                self.view.handle.set_choices(**changes())
            except InputError as error:
                st.session_state[_REFUSAL] = error
            else:
                choice.show_card(self.view, self.final.step)

        return keep

    def making(self, text: Callable[[], str]) -> Callable[[], None]:
        return self.keeping(lambda: self.view.result.decision.choices.changes_to_edit(text(), self.final.step))


def _label(question: SheetQuestion) -> str:
    return question.title + f", only if {' and '.join(question.only_if)}" * bool(question.only_if)


def _points_form(desk: _Desk, place: int, question: SheetQuestion) -> None:
    classes, output = desk.final.model.classes, 0
    if len(classes) > 2:
        output = classes.index(st.selectbox("Points for", classes, key="edit class", persist_state="session"))

    def typed() -> str:
        points = [list(line.points) for line in question.lines]
        for answer, own in enumerate(points):
            own[output] = desk.value((place, answer, output))
        return desk.editor.with_points(place, points)

    with st.form(desk.key("points"), border=False), st.container(horizontal=True, vertical_alignment="bottom"):
        for answer, line in enumerate(question.lines):
            label, key = escape_markdown(shorten(line.words, 34)), desk.key((place, answer, output))
            most = max(MOST_POINTS, abs(line.points[output]))
            st.number_input(label, -most, most, line.points[output], key=key, width=150)
        st.form_submit_button("Set the points", on_click=desk.making(typed))


def _edges_form(desk: _Desk, place: int, question: SheetQuestion) -> None:
    editor, (left, right) = desk.editor, st.columns(2, gap="large")
    with left.form(desk.key("edges"), border=False), st.container(horizontal=True, vertical_alignment="bottom"):
        meaning = "Each is the lowest value of a band. Put semicolons between them. A new band's points are fitted."
        st.text_input("Edges", editor.edges_text(place), key=desk.key(("edges", place)), help=meaning)
        st.form_submit_button(
            "Move the edges", on_click=desk.making(lambda: editor.with_edges(place, desk.value(("edges", place))))
        )
    if pairs := [f"{a.words} with {b.words}" for a, b in zip(question.lines, question.lines[1:-1], strict=False)]:
        with right.form(desk.key("merge"), border=False), st.container(horizontal=True, vertical_alignment="bottom"):
            st.selectbox("Two bands", range(len(pairs)), format_func=pairs.__getitem__, key=desk.key(("pair", place)))
            st.form_submit_button(
                "Merge them", on_click=desk.making(lambda: editor.merged(place, desk.value(("pair", place))))
            )


def _levels_form(desk: _Desk, place: int, question: SheetQuestion, levels: tuple[str, ...]) -> None:
    answers: dict[int | None, str] = {None: "A line of their own"}
    answers |= {answer: shorten(line.words, 60) for answer, line in enumerate(question.lines[:-1])}

    def regrouped() -> str:
        return desk.editor.regrouped(place, desk.value(("levels", place)), desk.value(("to", place)))

    with st.form(desk.key("levels"), border=False), st.container(horizontal=True, vertical_alignment="bottom"):
        st.multiselect("Levels to move", levels, key=desk.key(("levels", place)))
        st.selectbox("Where to", list(answers), format_func=answers.__getitem__, key=desk.key(("to", place)))
        st.form_submit_button("Regroup", on_click=desk.making(regrouped))


def _one_question(desk: _Desk) -> None:
    editor = desk.editor
    questions = word_questions(editor.card.tables, desk.final.model.words.encoder)
    labels, last = list(map(_label, questions)), st.session_state.get("edited question")
    with st.container(horizontal=True, vertical_alignment="bottom"):
        label = st.selectbox("Question", labels, labels.index(last) if last in labels else 0, key=desk.key("question"))
        st.session_state["edited question"], place = label, labels.index(label)
        st.button("Refit its points", on_click=desk.making(lambda: editor.refitted([place])))
        st.button("Remove it", on_click=desk.making(lambda: editor.without(place)))
    _points_form(desk, place, questions[place])
    if (bands := editor.card.blocks[place].bands).role == "set":
        _levels_form(desk, place, questions[place], editor.encoder.by_name[bands.column].levels)
    else:
        _edges_form(desk, place, questions[place])


def _whole_card(desk: _Desk) -> None:
    editor, choices, nothing = desk.editor, desk.view.result.decision.choices, "Nothing has been changed yet."

    def added() -> str:
        if (column := desk.value("column")) is None:
            raise InputError("No column is chosen. Pick the one to ask about.")
        return editor.adding(column, desk.refitter.reading(editor.encoder.for_columns([column])).fold.data)

    with st.form(desk.key("add"), border=False), st.container(horizontal=True, vertical_alignment="bottom"):
        st.selectbox(
            "Also ask about", editor.columns_to_add(), None, key=desk.key("column"), placeholder="Pick a column"
        )
        st.form_submit_button("Add the question", on_click=desk.making(added))
    with st.container(horizontal=True):
        st.button("Refit all points", on_click=desk.making(lambda: editor.refitted(range(len(editor.card.blocks)))))
        unchanged: dict[str, Any] = {"disabled": not desk.seen, "help": None if desk.seen else nothing}
        st.button("Undo", icon=":material/undo:", on_click=desk.keeping(choices.changes_to_undo), **unchanged)
        st.button("Discard all edits", on_click=desk.keeping(lambda: {"edit": None}), **unchanged)
    if (fold := st.expander("Edit it as text", key="edit as text", on_change="rerun")).open:
        with fold, st.form(desk.key("as text"), border=False):
            meaning = "A line is a test, a colon and its points. With ? in place of its points, they are fitted."
            st.text_area(meaning, editor.text(), height=320, key=desk.key("text"), persist_state="session")
            st.form_submit_button("Use this text", on_click=desk.making(lambda: desk.value("text")))


def card_editor(view: OpenRun, name: str, final: Candidate) -> None:
    """For its owner, the controls. For everyone, what the edits cost."""
    run, result = view.run, view.result
    if name != POLICY and run.owned and run.has_rows and result.verdict:
        if name != EDITED and result.decision.edited:
            st.caption("You have an edited card: pick it above to go on. To start from this one, discard its edits.")
        elif st.toggle("Edit this card", key="editing", persist_state="session"):
            desk = _Desk(view, final, result.decision.choices.edit)
            with st.container(border=True):
                _one_question(desk)
                _whole_card(desk)
    with st.container():
        if refusal := st.session_state.pop(_REFUSAL, None):
            show_error(refusal)
        if name == EDITED:
            show_cost(view)
