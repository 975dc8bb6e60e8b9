"""The models that are worked out on paper, which are cards and rate sheets, as HTML."""

from markupsafe import Markup

from ndt_core.decision.candidate import Candidate
from ndt_core.models.model import Model
from ndt_core.study.scoreboard import Scoreboard
from ndt_core.views.models.card import card_html, scorecard_html
from ndt_core.views.models.rate_sheet import rate_sheet_html


def paper_html(candidate: Candidate, board: Scoreboard) -> Markup:
    """Return one of a run's cards or rate sheets."""
    if candidate.model.description.layout == "rate_sheet":
        return rate_sheet_html(candidate.model)
    return card_html(candidate, board)


def bare_paper_html(model: Model) -> Markup:
    """Return a card or a rate sheet with no remarks, and nothing of its run."""
    if model.description.layout == "rate_sheet":
        return rate_sheet_html(model, with_remarks=False)
    return scorecard_html(model, with_remarks=False, few_amounts=True)
