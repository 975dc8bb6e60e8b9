"""A model's card as HTML."""

from collections import Counter
from dataclasses import dataclass

from markupsafe import Markup

from ndt_core.models.evaluation.training_summary import NodeSummary
from ndt_core.models.forms.sheet import Line, Question
from ndt_core.models.model import Model
from ndt_core.numerals import amount, percent
from ndt_core.study.evidence.scoreboard import Scoreboard
from ndt_core.study.final.refitter import FinalModel
from ndt_core.views.palette import ACCENT, class_colours
from ndt_core.views.templating import render
from ndt_core.wording import shorten

_FEWEST_ROWS = 5  # for a rate
_NARROW = 3  # columns of points, up to which questions stand side by side
_SHORT_LABEL = 7  # letters. A longer class name widens its column, and would leave the answers no room.


@dataclass(frozen=True)
class _Row:
    """`share` is that of the fitted rows. Each part of the `bar` has a width from 0 to 1 and a colour."""

    words: str
    points: tuple[int, ...]
    share: float = 0.0
    rate: str = ""
    bar: tuple[tuple[float, str], ...] = ()


def _row(model: Model, line: Line, nodes: tuple[NodeSummary, ...]) -> _Row:
    if not nodes:
        return _Row(line.words, line.points)
    node, classes = nodes[line.node], len(model.classes)
    rows = sum(node.tally)
    share = rows / sum(nodes[0].tally)
    if rows < _FEWEST_ROWS:
        return _Row(line.words, line.points, share)
    if classes > 2:
        bar = tuple(zip((each / rows for each in node.tally), class_colours(classes), strict=True))
        return _Row(line.words, line.points, share, "", bar)
    if classes:
        rate = node.tally[model.decision.favoured(0)] / rows
        return _Row(line.words, line.points, share, percent(rate), ((rate, ACCENT),))
    means = [0.0, *(each.mean for each in nodes if each.mean is not None)]
    width = ((node.mean or 0) - min(means)) / (max(means) - min(means) or 1)
    return _Row(line.words, line.points, share, amount(node.mean or 0), ((width, ACCENT),))


def _rows(model: Model, question: Question) -> list[_Row]:
    """The lines for gaps and for other levels are one if they get the same points, and no fitted row."""
    nodes = model.training.nodes[0] if model.training else ()
    *rows, other, gap = (_row(model, line, nodes) for line in question.lines)
    if question.lines[-2].is_other and other.points == gap.points and not other.share + gap.share:
        return [*rows, _Row(f"{other.words}, or {gap.words}", gap.points)]
    return [*rows, other, gap]


def scorecard_html(
    model: Model, chosen: Counter[str] | None = None, repeats: int = 0, with_remarks: bool = True
) -> Markup:
    """`chosen` says in how many of the `repeats` a card of this size had each question."""
    sheet = model.form.sheet(model.words)
    assert sheet is not None
    rate = "Classes" if sheet.labels else "Rate" if model.classes else "Mean"
    what = {
        "Classes": "their classes",
        "Rate": f"how many of those have {sheet.towards}",
        "Mean": f"their mean {model.target}",
    }
    return Markup(
        render(
            "card.html",
            sheet=sheet,
            remarks=model.remarks * with_remarks,
            questions=[(question, _rows(model, question)) for question in sheet.questions],
            colours=class_colours(len(sheet.labels)),
            rate=model.training and rate,
            bars=f"The bars give the share of the fitted rows with each answer, and {what[rate]}.",
            chosen=chosen,
            repeats=repeats,
            wide=len(sheet.labels) > _NARROW or any(len(label) > _SHORT_LABEL for label in sheet.labels),
            passing=next((each for each in sheet.ranges if each.passes), None),
            percent=percent,
            brief=shorten,
            short=model.words.abbreviate,
        )
    )


def card_html(final: FinalModel, board: Scoreboard | None = None) -> Markup:
    """With the run's `board`, a scorecard also says how often each question was chosen."""
    model, name = final.model, final.model.identity.name
    if board is None or name not in board.outcomes:
        return scorecard_html(model)
    return scorecard_html(model, board.times_chosen(name, final.step), len(board.records))


def card_page(final: FinalModel) -> str:
    """The card as a file of its own, to be printed on A4."""
    return render("scorecard_page.html", target=final.model.target, card=card_html(final))
