"""A model's rules or terms as one HTML table, for the page and the report alike."""

from markupsafe import Markup

from ndt_core.models.rules import Rules
from ndt_core.models.weighted import LinearModel
from ndt_core.study.final.refitter import FinalModel
from ndt_core.views.figure import Listing
from ndt_core.views.models.linear import coefficient_table
from ndt_core.views.templating import render
from ndt_core.views.trees.rule_table import rule_table

NO_RULES = "This model is a network that weighs every column at once, so it has no rules to read."


def model_table(final: FinalModel, which: int = 0) -> Listing | None:
    """A tree's rules or a linear model's terms, for the class at place `which`. None for a network."""
    if isinstance(final.model.predictor, LinearModel):
        return coefficient_table(final.model, which)
    return rule_table(final, which) if isinstance(final.model.predictor, Rules) else None


def table_html(listing: Listing, most: int | None = None, rest: str = "") -> Markup:
    """The first `most` rows. If there are more, a line counts them, and `rest` says where to find them."""
    frame = listing.frame
    rows = list(frame.iloc[:most].itertuples(index=False))
    return Markup(render("model_table.html", columns=list(frame), rows=rows, more=len(frame) - len(rows), rest=rest))
