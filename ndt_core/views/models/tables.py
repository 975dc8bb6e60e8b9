"""A model's rules or terms as one HTML table, for the page and the report alike."""

from markupsafe import Markup

from ndt_core.models.model import Model
from ndt_core.study.final.refitter import FinalModel
from ndt_core.views.templating import render
from ndt_core.wording import Listing


def no_rules(model: Model) -> str:
    return f"{model.form.opaque_words}, so it has no rules to read."


def model_table(final: FinalModel, which: int = 0) -> Listing | None:
    """The parts of a model that can be read, for the class at place `which`."""
    return final.model.form.table(final.model.words, final.support, which)


def table_html(listing: Listing, most: int | None = None, rest: str = "") -> Markup:
    """The first `most` rows. If there are more, a line counts them, and `rest` says where to find them."""
    frame = listing.frame
    rows = list(frame.iloc[:most].itertuples(index=False))
    return Markup(render("model_table.html", columns=list(frame), rows=rows, more=len(frame) - len(rows), rest=rest))
