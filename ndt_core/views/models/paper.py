"""The models that are worked out on paper, which are cards and rate sheets, as HTML."""

from markupsafe import Markup

from ndt_core.decision.candidate import Candidate
from ndt_core.models.model import Model
from ndt_core.study.scoreboard import Scoreboard
from ndt_core.views.models.card import card_html, scorecard_html
from ndt_core.views.models.card_totals import TotalsTable
from ndt_core.views.models.rate_sheet import rate_sheet_html
from ndt_core.views.templating import render


def paper_html(candidate: Candidate, board: Scoreboard) -> Markup:
    """Return one of a run's cards or rate sheets for the analyst, who is also told how it was edited."""
    model = candidate.model
    if model.description.layout == "rate_sheet":
        return rate_sheet_html(model) + _edit_log_html(model)
    return card_html(candidate, board) + _edit_log_html(model)


def _edit_log_html(model: Model) -> Markup:
    if not model.edit_log:
        return Markup()
    opening, *edits = model.edit_log
    return Markup(render("edit_log.html", opening=opening, edits=[model.words.relabel(edit) for edit in edits]))


def bare_paper_html(model: Model, strategy: TotalsTable | None = None) -> Markup:
    """Return a card or a rate sheet with no remarks, and nothing of its run but any `strategy` table."""
    if model.description.layout == "rate_sheet":
        return rate_sheet_html(model, with_remarks=False)
    return scorecard_html(model, with_remarks=False, few_amounts=True, strategy=strategy)
