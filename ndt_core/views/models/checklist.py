"""A checklist as HTML, with boxes that can be ticked on a screen or on paper."""

from typing import NamedTuple

import numpy as np
from markupsafe import Markup

from ndt_core.models.model import Model
from ndt_core.models.words.checklist_wording import ChecklistWording, WordedBox
from ndt_core.models.words.sheet import SheetQuestion
from ndt_core.numerals import percent
from ndt_core.tables.disclosure import FEWEST_ROWS_OF_A_LEVEL
from ndt_core.views.templating import render


class _BoxRow(NamedTuple):
    """One box as it is printed, with the event's rate among the fitted rows that tick it and among the others."""

    words: str
    rate_if_ticked: str = ""
    rate_if_empty: str = ""


def _rate(model: Model, tally: np.ndarray) -> str:
    """Return the event's share of some fitted rows, or no text if they are too few to be shown."""
    if tally.sum() < FEWEST_ROWS_OF_A_LEVEL:
        return ""
    return percent(tally[model.decision_rule.favoured(0)] / tally.sum())


def _box_row(model: Model, box: WordedBox, question: SheetQuestion) -> _BoxRow:
    if model.training is None:
        return _BoxRow(box.words)
    (nodes,) = model.training.nodes
    tallies = np.array([nodes[line.node].tally for line in question.lines])  # [answer, class]
    ticked = tallies[sorted(box.test.passing)].sum(axis=0)
    return _BoxRow(box.words, _rate(model, ticked), _rate(model, tallies.sum(axis=0) - ticked))


def checklist_html(model: Model, with_remarks: bool = True, to_fill_in: bool = False) -> Markup:
    """Return a checklist as HTML. One `to_fill_in` also has lines for whom it is about, and who filled it in when."""
    wording = model.wording
    assert isinstance(wording, ChecklistWording)
    sheet = wording.sheet()
    html = render(
        "checklist.html",
        title=model.words.title,
        sheet=sheet,
        wording=wording,
        rows=[_box_row(model, box, question) for box, question in zip(wording.boxes, sheet.questions, strict=True)],
        has_rates=model.training is not None,
        remarks=model.notes if with_remarks else (),
        to_fill_in=to_fill_in,
        short=model.words.abbreviate,
    )
    return Markup(html)


def checklist_page(model: Model) -> str:
    """Return a checklist as a file of its own, to be printed on one page of A4 and filled in."""
    card = checklist_html(model, to_fill_in=True)
    return render(
        "scorecard_page.html",
        kind="Checklist",
        title=model.words.title,
        target=model.predicted,
        card=card,
        is_long=False,
    )
