"""The values that add up to one row's score, as a waterfall."""

from itertools import accumulate

from markupsafe import Markup

from ndt_core.models.forms.form import Trace
from ndt_core.models.model import Model
from ndt_core.views.templating import render


def waterfall_html(model: Model, found: Trace) -> Markup:
    """The steps as bars, each of which starts where the last one ended. As HTML, its words wrap on a narrow screen."""
    ends = list(accumulate(value for _, value in found.steps))
    spans = [*zip([0.0, *ends], ends, strict=False), (0.0, ends[-1])]
    lowest, abbreviate = min(0, *ends), model.words.abbreviate
    width = (max(0, *ends) - lowest) / 100 or 1.0
    bars = [
        {
            "words": abbreviate(words),
            "value": model.decision.added_text(value),
            "left": float(min(span) - lowest) / width,
            "width": float(abs(value)) / width,
            "rises": value > 0,
        }
        for (words, value), span in zip([*found.steps, ("Sum", ends[-1])], spans, strict=True)
    ]
    directions = [abbreviate(words) for words in found.directions]
    return Markup(render("waterfall.html", bars=bars, zero=float(-lowest / width), directions=directions))
