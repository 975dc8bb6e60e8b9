"""One decision of a tree: its terms, and the rows that reach it."""

from collections import Counter
from typing import Any

import altair as alt
import numpy as np
import pandas as pd

from ndt_core.arrays import Floats, Ints, Mask, Targets
from ndt_core.models.model import Model
from ndt_core.models.words.flags import is_flag
from ndt_core.models.words.sums import feature_name, shown_threshold
from ndt_core.models.words.values import value_text
from ndt_core.numerals import number, signed
from ndt_core.tables.disclosure import rough_range
from ndt_core.views.charts.probes import Reached
from ndt_core.views.figure import Figure, by_class, chart, figure
from ndt_core.views.palette import ACCENT, MUTED, class_colours
from ndt_core.wording import TitledTable, count, shorten

_BARS = 30
_TOOLTIP = [alt.Tooltip("rows:Q", title="Rows", format=",")]


def terms(model: Model, reached: Reached) -> TitledTable:
    condition = reached.condition
    frame = pd.DataFrame(
        {
            "Term": [feature_name(feature, model.words.encoder) for feature in condition.features],
            "Coefficient": list(map(number, condition.coefficients)),
            "Share of the sum": [f"{signed(round(100 * share))}%" for share in reached.standardised],
        }
    )
    return TitledTable("Terms", "A term's share allows for the spread of its column among these rows.", frame)


def who_reaches(model: Model, reached: Reached) -> str:
    rows = f"It is reached by {count(len(reached.rows), 'fitted row')}"
    if not model.classes:
        return f"{rows}, whose mean {model.target} is {number(float(reached.targets.mean()), 4)}."
    counts = zip(model.classes, np.bincount(reached.targets), strict=False)
    return f"{rows}: {', '.join(f'{name} ({each:,})' for name, each in counts if each)}."


def _tally(model: Model, which: int, targets: Targets, places: Floats | Mask) -> tuple[list[dict[str, Any]], list[Any]]:
    """A bar for each class at each of `places`, or for a regression one with the mean target. Then their channels."""
    if not model.classes:
        groups = pd.Series(targets).groupby(places)
        rows = [{"place": place, "rows": len(own), "height": float(own.mean())} for place, own in groups]
        return rows, [alt.Y("height:Q", title=f"Mean {shorten(model.target, 22)}")]
    labels: Ints = (targets == which).astype(np.intp) if len(model.description.trees) > 1 else targets
    names = model.decision.directions(model.target, which) if len(model.description.trees) > 1 else model.classes
    present, colours = np.unique(labels).tolist(), class_colours(len(names))
    tally = Counter(zip(places.tolist(), labels.tolist(), strict=True))
    rows = [{"place": place, "label": names[label], "rows": n, "height": n} for (place, label), n in tally.items()]
    colour = by_class([names[label] for label in present], [colours[label] for label in present])
    return rows, [alt.Y("height:Q", title="Rows"), colour]


def spread(model: Model, which: int, reached: Reached) -> Figure:
    """The classes, or the target's mean, along a decision's sum or for each of its two answers."""
    condition, first = reached.condition, reached.condition.features[0]
    title = f"{'The classes' if model.classes else 'The target'} along this decision"
    alone, measured = (
        len(condition.features) == 1,
        [not is_flag(each, model.words.encoder) for each in condition.features],
    )
    known = ~reached.gaps if alone else np.ones(len(reached.rows), bool)
    if not any(measured) or (alone and first.role != "value") or not known.any():
        rows, channels = _tally(model, which, reached.targets, reached.along > condition.threshold)
        rows = [row | {"place": "yes" if row["place"] else "no"} for row in rows]
        x = alt.X("place:N", title="Answer", scale=alt.Scale(domain=["no", "yes"]), axis=alt.Axis(labelAngle=0))
        bars = chart(rows).mark_bar(color=ACCENT).encode(x, *channels, tooltip=_TOOLTIP)
        return figure(title, "The fitted rows that give each answer.", bars.properties(height=190))

    # One bar's edge lies on the threshold. The outer bars take the tails.
    threshold, along = shown_threshold(condition), reached.along[known] - condition.threshold
    low, high = rough_range(np.append(along, 0), 0.005)
    step = float(high - low) / _BARS or 1.0
    rows, channels = _tally(model, which, reached.targets[known], np.ceil(along.clip(low, high) / step))
    rows = [
        row | {"start": threshold + (row["place"] - 1) * step, "end": threshold + row["place"] * step} for row in rows
    ]
    x_title = shorten(feature_name(first, model.words.encoder), 36) if alone else "The decision's sum"
    x = alt.X("start:Q", title=x_title, scale=alt.Scale(zero=False), axis=alt.Axis(grid=False, tickCount=5))
    bars = (
        chart(rows)
        .mark_rect(opacity=0.6, color=ACCENT)
        .encode(x, *channels, x2="end:Q", y2=alt.datum(0), tooltip=_TOOLTIP)
    )
    words = value_text(first, threshold, model.words.encoder) if alone else number(threshold)
    cut = chart([{"start": threshold, "text": words}]).encode(x="start:Q")
    label = cut.mark_text(dy=-8, fontSize=12).encode(y=alt.value(0), text="text:N")
    reading = "Rows to the right of the line answer yes."
    if gaps := int((~known).sum()):
        answer = "yes" if first.fill > condition.threshold else "no"
        reading += f" Not drawn: {count(gaps, 'row')} with a gap, for which the answer is {answer}."
    return figure(title, reading, alt.layer(bars, cut.mark_rule(color=MUTED, strokeWidth=2), label, height=190))
