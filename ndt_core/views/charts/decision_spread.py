"""One decision of a tree: its terms, and the rows that reach it."""

import altair as alt
import numpy as np
import pandas as pd

from ndt_core.arrays import Mask
from ndt_core.models.condition import Condition
from ndt_core.models.model import Model
from ndt_core.models.words.flags import is_flag
from ndt_core.models.words.sums import feature_name, shown_threshold
from ndt_core.models.words.values import value_text
from ndt_core.numerals import number, signed
from ndt_core.tables.disclosure import rough_range
from ndt_core.views.charts.probes import TAIL, Reached
from ndt_core.views.figure import Figure, chart, figure
from ndt_core.views.palette import ACCENT, MUTED
from ndt_core.views.targets.choice import display_of
from ndt_core.wording import TitledTable, count, shorten

_N_BARS = 30
_HEIGHT = 190
_TOOLTIP = [alt.Tooltip("rows:Q", title="Rows", format=",")]


def terms(model: Model, reached: Reached) -> TitledTable:
    """Return a table of the terms in a decision's sum."""
    condition = reached.condition
    frame = pd.DataFrame(
        {
            "Term": [feature_name(feature, model.words.encoder) for feature in condition.features],
            "Coefficient": [number(coefficient) for coefficient in condition.coefficients],
            "Share of the sum": [f"{signed(round(100 * share))}%" for share in reached.term_shares],
        }
    )
    return TitledTable("Terms", "A term's share allows for the spread of its column among these rows.", frame)


def who_reaches(model: Model, reached: Reached) -> str:
    """Return a sentence on the number of rows that reach a decision, and on their targets."""
    subject = f"It is reached by {count(len(reached.rows), 'fitted row')}"
    return display_of(model.words).describe_rows(subject, reached.targets)


def spread(model: Model, which: int, reached: Reached) -> Figure:
    """Return a chart of the classes, or of the target's mean, along a decision's sum or for each of its answers."""
    # A gap has no place along its own column. In a sum of several terms it is filled in, and so has one.
    has_place = np.ones(len(reached.rows), bool)
    if len(reached.condition.features) == 1:
        has_place = ~reached.is_gap

    if _has_scale(model, reached.condition) and has_place.any():
        return _spread_along_sum(model, which, reached, has_place)
    return _spread_by_answer(model, which, reached)


def _has_scale(model: Model, condition: Condition) -> bool:
    """Tell whether a condition's sum is a measurement, along which rows can be drawn."""
    features = condition.features
    if all(is_flag(feature, model.words.encoder) for feature in features):
        return False
    return len(features) > 1 or features[0].role == "value"


def _spread_by_answer(model: Model, which: int, reached: Reached) -> Figure:
    display = display_of(model.words)
    answers_yes = reached.sums > reached.condition.threshold
    bars = display.make_bars(model, which, reached.targets, answers_yes)
    for row in bars.rows:
        row["place"] = "yes" if row["place"] else "no"

    x = alt.X("place:N", title="Answer", scale=alt.Scale(domain=["no", "yes"]), axis=alt.Axis(labelAngle=0))
    drawing = chart(bars.rows).mark_bar(color=ACCENT).encode(x, *bars.channels, tooltip=_TOOLTIP)
    return figure(display.spread_title, "The fitted rows that give each answer.", drawing.properties(height=_HEIGHT))


def _spread_along_sum(model: Model, which: int, reached: Reached, has_place: Mask) -> Figure:
    display = display_of(model.words)
    condition = reached.condition
    first = condition.features[0]
    threshold = shown_threshold(condition)

    # Bars are numbered from the threshold, so that one bar's edge lies on it. The outer bars take the tails.
    distances = reached.sums[has_place] - condition.threshold
    low, high = rough_range(np.append(distances, 0), TAIL)
    bar_width = float(high - low) / _N_BARS or 1.0
    places = np.ceil(distances.clip(low, high) / bar_width)
    bars = display.make_bars(model, which, reached.targets[has_place], places)
    for row in bars.rows:
        row["start"] = threshold + (row["place"] - 1) * bar_width
        row["end"] = threshold + row["place"] * bar_width

    # A single term is shown in its column's own words.
    if len(condition.features) == 1:
        x_title = shorten(feature_name(first, model.words.encoder), 36)
        threshold_text = value_text(first, threshold, model.words.encoder)
    else:
        x_title = "The decision's sum"
        threshold_text = number(threshold)

    x = alt.X("start:Q", title=x_title, scale=alt.Scale(zero=False), axis=alt.Axis(grid=False, tickCount=5))
    histogram = chart(bars.rows).mark_rect(opacity=0.6, color=ACCENT)
    histogram = histogram.encode(x, *bars.channels, x2="end:Q", y2=alt.datum(0), tooltip=_TOOLTIP)
    cut = chart([{"start": threshold, "text": threshold_text}]).encode(x="start:Q")
    line = cut.mark_rule(color=MUTED, strokeWidth=2)
    label = cut.mark_text(dy=-8, fontSize=12).encode(y=alt.value(0), text="text:N")

    reading = "Rows to the right of the line answer yes."
    n_gaps = int((~has_place).sum())
    if n_gaps:
        answer = "yes" if first.fill > condition.threshold else "no"
        reading += f" Not drawn: {count(n_gaps, 'row')} with a gap, for which the answer is {answer}."
    return figure(display.spread_title, reading, alt.layer(histogram, line, label, height=_HEIGHT))
