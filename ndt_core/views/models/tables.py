"""A model's table and one row's trace, as HTML for the page and the report alike."""

from itertools import accumulate
from typing import NamedTuple

from markupsafe import Markup

from ndt_core.decision.candidate import Candidate
from ndt_core.models.model import Model
from ndt_core.models.words.model_wording import Trace
from ndt_core.numerals import signed
from ndt_core.views.templating import render
from ndt_core.wording import TitledTable


def no_rules(model: Model) -> str:
    """Say why a black box has no table."""
    return f"{model.description.opaque_words}, so it has no rules to read."


def model_table(candidate: Candidate, which: int = 0) -> TitledTable | None:
    """Return the parts of a model that can be read, for the class at place `which`."""
    return candidate.model.wording.table(candidate.support, which)


def table_html(listing: TitledTable, most: int | None = None, rest: str = "") -> Markup:
    """Return a table's first `most` rows. If there are more, a line counts them, and `rest` says where to find them."""
    frame = listing.frame
    rows = list(frame.iloc[:most].itertuples(index=False))
    return Markup(render("model_table.html", columns=list(frame), rows=rows, more=len(frame) - len(rows), rest=rest))


class _WaterfallBar(NamedTuple):
    words: str
    value: str
    left: float  # in per cent of the track, as is the width
    width: float
    rises: bool


def waterfall_html(model: Model, trace: Trace) -> Markup:
    """Return a trace's steps as bars, each of which starts where the last one ended.

    They are HTML and not a chart, so that their words wrap on a narrow screen.
    """
    ends = list(accumulate(value for _, value in trace.steps))
    lowest = min(0, *ends)
    one_per_cent = (max(0, *ends) - lowest) / 100 or 1.0

    def make_bar(words: str, value: float, start: float, end: float) -> _WaterfallBar:
        return _WaterfallBar(
            words=model.words.abbreviate(words),
            value=signed(value) if trace.in_points else model.wording.value_words.added_text(value),
            left=float(min(start, end) - lowest) / one_per_cent,
            width=float(abs(value)) / one_per_cent,
            rises=value > 0,
        )

    starts = [0.0, *ends[:-1]]
    bars = [make_bar(*step, start, end) for step, start, end in zip(trace.steps, starts, ends, strict=True)]
    sum_name = "Product" if model.wording.value_words.multiplies else "Sum"
    bars.append(make_bar("Total" if trace.in_points else sum_name, ends[-1], start=0.0, end=ends[-1]))
    if trace.value_texts:
        bars[-1] = bars[-1]._replace(words="Result")
        bars = [bar._replace(value=text) for bar, text in zip(bars, trace.value_texts, strict=True)]
    directions = [model.words.abbreviate(words) for words in trace.directions]
    return Markup(render("waterfall.html", bars=bars, zero=float(-lowest / one_per_cent), directions=directions))
