"""What a form says of itself, as HTML for the page and the report alike: its table, and one row's trace."""

from itertools import accumulate

from markupsafe import Markup

from ndt_core.decision.candidate import Candidate
from ndt_core.models.forms.form import Trace
from ndt_core.models.model import Model
from ndt_core.numerals import signed
from ndt_core.views.templating import render
from ndt_core.wording import TitledTable


def no_rules(model: Model) -> str:
    return f"{model.form.opaque_words}, so it has no rules to read."


def model_table(final: Candidate, which: int = 0) -> TitledTable | None:
    """The parts of a model that can be read, for the class at place `which`."""
    return final.model.form.table(final.model.words, final.support, which)


def table_html(listing: TitledTable, most: int | None = None, rest: str = "") -> Markup:
    """The first `most` rows. If there are more, a line counts them, and `rest` says where to find them."""
    frame = listing.frame
    rows = list(frame.iloc[:most].itertuples(index=False))
    return Markup(render("model_table.html", columns=list(frame), rows=rows, more=len(frame) - len(rows), rest=rest))


def waterfall_html(model: Model, found: Trace) -> Markup:
    """The steps as bars, each of which starts where the last one ended. As HTML, its words wrap on a narrow screen."""
    ends = list(accumulate(value for _, value in found.steps))
    spans = [*zip([0.0, *ends], ends, strict=False), (0.0, ends[-1])]
    lowest, abbreviate = min(0, *ends), model.words.abbreviate
    width = (max(0, *ends) - lowest) / 100 or 1.0
    bars = [
        {
            "words": abbreviate(words),
            "value": signed(value) if found.in_points else model.decision.added_text(value),
            "left": float(min(span) - lowest) / width,
            "width": float(abs(value)) / width,
            "rises": value > 0,
        }
        for (words, value), span in zip(
            [*found.steps, ("Total" if found.in_points else "Sum", ends[-1])], spans, strict=True
        )
    ]
    directions = [abbreviate(words) for words in found.directions]
    return Markup(render("waterfall.html", bars=bars, zero=float(-lowest / width), directions=directions))
