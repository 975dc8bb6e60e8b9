"""A model's card as HTML."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from string import ascii_uppercase

from markupsafe import Markup

from ndt_core.decision.candidate import Candidate
from ndt_core.models.evaluation.training_summary import NodeSummary
from ndt_core.models.model import Model
from ndt_core.models.words.sheet import CardSheet, SheetLine, SheetQuestion
from ndt_core.numerals import percent
from ndt_core.study.scoreboard import Scoreboard
from ndt_core.views.models.card_totals import TotalsTable, bands_table, card_strategy_table
from ndt_core.views.models.checklist import checklist_html, checklist_page
from ndt_core.views.palette import class_colours
from ndt_core.views.targets.choice import display_of
from ndt_core.views.templating import render
from ndt_core.wording import shorten

_FEWEST_ROWS = 5  # for a rate
_NARROW = 3  # columns of points, up to which questions stand side by side
_SHORT_LABEL = 7  # letters. A longer class name widens its column, and would leave the answers no room.
# On paper a wide card heads its columns with letters, so that its questions still stand side by side.
_MOST_LETTERED = 12  # classes
_LONGEST_AS_A_LETTER = 2  # letters of a class's name
_MOST_WITH_BARS = 6  # classes. With more, the bars leave the answers no room there.
_MAX_LINES_IN_FULL_SIZE = 60  # answers. With more, a card and its totals may run over one page.
_AMOUNTS_FOR_A_LINE = 4  # So many boxes in the table of amounts take the room of one answer.
_AMOUNTS_IN_BRIEF = 12  # which fill one line


@dataclass(frozen=True)
class _AnswerRow:
    """One answer as it is printed, with what the fitted rows that gave it were like."""

    words: str
    points: tuple[int, ...]
    share: float = 0.0  # of the fitted rows
    rate: str = ""
    bar: tuple[tuple[float, str], ...] = ()  # for each part, a width from 0 to 1 and a colour


def _answer_row(model: Model, line: SheetLine, nodes: Sequence[NodeSummary]) -> _AnswerRow:
    row = _AnswerRow(line.words, line.points)
    if not nodes:
        return row
    node = nodes[line.node]
    n_rows = sum(node.tally)
    row = replace(row, share=n_rows / sum(nodes[0].tally))
    if n_rows < _FEWEST_ROWS:
        return row
    outcome = display_of(model.words).answer_outcome(node, nodes, model.decision_rule)
    return replace(row, rate=outcome.text, bar=outcome.bar)


def _answer_rows(model: Model, question: SheetQuestion) -> list[_AnswerRow]:
    """Return a question's rows. Those for other levels and for gaps are one if they have like points and no rows."""
    nodes = model.training.nodes[0] if model.training else ()
    *rows, other, gap = (_answer_row(model, line, nodes) for line in question.lines)
    if question.lines[-2].is_other and other.points == gap.points and other.share == gap.share == 0:
        return [*rows, _AnswerRow(f"{other.words}, or {gap.words}", gap.points)]
    return [*rows, other, gap]


def _styles(sheet: CardSheet) -> list[str]:
    """Return the CSS classes that lay out a card by how many columns of points it has, and how wide they are."""
    n_labels = len(sheet.labels)
    if n_labels <= _NARROW and all(len(label) <= _SHORT_LABEL for label in sheet.labels):
        return []
    if n_labels > _MOST_LETTERED:
        return ["wide"]
    if n_labels > _MOST_WITH_BARS:
        return ["wide", "lettered", "without-bars"]
    return ["wide", "lettered"]


def _column_letters(sheet: CardSheet) -> Sequence[str]:
    """Return what heads each class's column on paper. Classes such as "B" or "10" are short enough themselves."""
    if all(len(label) <= _LONGEST_AS_A_LETTER for label in sheet.labels):
        return sheet.labels
    return ascii_uppercase


def scorecard_html(
    model: Model,
    chosen: Counter[str] | None = None,
    repeats: int = 0,
    with_remarks: bool = True,
    few_amounts: bool = False,
    strategy: TotalsTable | None = None,
) -> Markup:
    """Return a card as HTML. `chosen` says in how many of the `repeats` a card of this size had each question.

    With `few_amounts`, a card that multiplies lists only some totals, as examples. A `strategy` table takes the place
    of the plain bands of the total.
    """
    if model.description.is_checklist:
        return checklist_html(model, with_remarks)
    sheet = model.wording.sheet()
    assert sheet is not None
    if few_amounts and sheet.amounts:
        stride = math.ceil(len(sheet.amounts) / _AMOUNTS_IN_BRIEF)
        sheet = replace(sheet, amounts=sheet.amounts[::stride])
    rate_heading, rate_meaning = display_of(model.words).answer_outcome_words(sheet)
    html = render(
        "card.html",
        title=model.words.title,
        sheet=sheet,
        totals=strategy or bands_table(sheet),
        remarks=model.notes if with_remarks else (),
        questions=[(question, _answer_rows(model, question)) for question in sheet.questions],
        colours=class_colours(len(sheet.labels)),
        rate=rate_heading if model.training else "",
        bars=f"The bars give the share of the fitted rows with each answer, and {rate_meaning}.",
        chosen=chosen,
        repeats=repeats,
        styles=_styles(sheet),
        letters=_column_letters(sheet),
        percent=percent,
        brief=shorten,
        short=model.words.abbreviate,
    )
    return Markup(html)


def card_html(candidate: Candidate, board: Scoreboard | None = None) -> Markup:
    """Return a run's card as HTML. With the run's `board`, it also says how often each question was chosen."""
    name = candidate.model.identity.name
    strategy = card_strategy_table(candidate)
    if board is None or name not in board.outcomes:
        return scorecard_html(candidate.model, strategy=strategy)
    chosen = board.times_chosen(name, candidate.step)
    return scorecard_html(candidate.model, chosen, len(board.records), strategy=strategy)


def card_page(candidate: Candidate) -> str:
    """Return a card as a file of its own, to be printed on A4. A long card is printed in smaller type."""
    if candidate.model.description.is_checklist:
        return checklist_page(candidate.model)
    sheet = candidate.model.wording.sheet()
    assert sheet is not None
    n_table_lines = len(sheet.amounts) // _AMOUNTS_FOR_A_LINE + len(sheet.bands)
    is_long = sum(len(question.lines) for question in sheet.questions) + n_table_lines > _MAX_LINES_IN_FULL_SIZE
    return render(
        "scorecard_page.html",
        title=candidate.model.words.title,
        target=candidate.model.predicted,
        card=card_html(candidate),
        is_long=is_long,
    )
