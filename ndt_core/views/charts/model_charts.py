"""Charts about one readable model: its size, its columns, a decision, a row and its probabilities."""

from collections import Counter

import altair as alt
import numpy as np
import pandas as pd

from ndt_core.exports.model import Model
from ndt_core.models.phrases import phrase
from ndt_core.models.registry import ADTREES, FAMILIES
from ndt_core.models.words.sums import feature_name, term_texts
from ndt_core.models.words.values import number
from ndt_core.study.evidence.scoreboard import Scoreboard
from ndt_core.study.final.probes import Reached
from ndt_core.study.final.refitter import FinalModel
from ndt_core.study.result import Result
from ndt_core.views.figure import Figure, by_class, chart, figure, in_order, metric_title
from ndt_core.views.palette import ACCENT, CONTRAST, MUTED, class_colours
from ndt_core.views.trees.diagram import Trace, sides, signed, tree_count
from ndt_core.views.trees.drawing import wrap

_BARS = 30
_LINES = "split(datum.label, '\\n')"  # an axis label of several lines


def size_curves(result: Result, drawn_size: int) -> Figure:
    board = result.board
    rows = [
        {"model": FAMILIES[name].title, "rounds": rounds, "size": size, "score": test, "picked": rounds == picked}
        for name in ADTREES
        for picked in [result.models[name].step + 1]
        for rounds, (size, _, test) in enumerate(board.path(name).tolist(), 1)
    ]
    scale = alt.Scale(domain=[FAMILIES[name].title for name in ADTREES], range=[ACCENT, CONTRAST])
    base = chart(rows).encode(
        x=alt.X(
            "size:Q",
            title="Numbers to read",
            scale=alt.Scale(type="log", nice=False, padding=12),
            axis=alt.Axis(grid=False),
        ),
        y=alt.Y("score:Q", title=metric_title(board.plan.metric), scale=alt.Scale(zero=False)),
        color=alt.Color("model:N", scale=scale, title=None, legend=alt.Legend(orient="top")),
        tooltip=[
            alt.Tooltip("rounds:Q", title="Rounds"),
            alt.Tooltip("size:Q", title="Size", format=".0f"),
            alt.Tooltip("score:Q", title="Held-out score", format=".3f"),
        ],
    )
    drawn = alt.layer(
        base.mark_line().encode(order="rounds:Q"),
        base.mark_circle(opacity=1).encode(size=alt.condition("datum.picked", alt.value(150), alt.value(14))),
        chart([{"size": max(drawn_size, 1)}]).mark_rule(color=MUTED, strokeDash=[4, 3]).encode(x="size:Q"),
        height=190,
    )
    return figure(
        "Held-out score against size",
        "Means over the repetitions. Big dots are the sizes picked on validation; the dashed line is the tree drawn.",
        drawn,
    )


def column_counts(board: Scoreboard, name: str) -> Counter[str]:
    return Counter(column for outcome in board.outcomes[name] for column in outcome.columns)


def stability(board: Scoreboard, name: str) -> Figure:
    several = name in ADTREES and len(board.plan.classes) > 2
    rows = [
        {"column": column, "share": count / len(board.records)}
        for column, count in column_counts(board, name).most_common(15)
    ]
    drawn = (
        chart(rows)
        .mark_bar(color=ACCENT)
        .encode(
            x=alt.X(
                "share:Q",
                title="Share of repetitions",
                axis=alt.Axis(format="%", tickCount=5),
                scale=alt.Scale(domain=[0, 1]),
            ),
            y=alt.Y(
                "column:N",
                scale=in_order(rows, "column"),
                title=None,
                axis=alt.Axis(labelLimit=320, labelOverlap=False),
            ),
            tooltip=[alt.Tooltip("column:N", title="Column"), alt.Tooltip("share:Q", title="Chosen in", format=".0%")],
        )
    )
    return figure(
        f"How often {FAMILIES[name].in_a_sentence} chooses each column",
        "A column near 100% is chosen whatever rows are drawn. One that comes and goes has stand-ins, or is noise. "
        f"At most 15 are shown{', and the trees of all classes count together' * several}.",
        drawn.properties(height=alt.Step(24)),
    )


def terms(model: Model, reached: Reached) -> pd.DataFrame:
    condition = reached.condition
    return pd.DataFrame(
        {
            "Term": [feature_name(feature, model.encoder) for feature in condition.features],
            "Coefficient": list(map(number, condition.coefficients)),
            "Standardised weight": list(map(signed, reached.standardised)),
        }
    )


def spread(model: Model, which: int, reached: Reached) -> Figure:
    condition, names, labels = reached.condition, list(model.classes), reached.labels
    if tree_count(model) > 1:
        names, labels = list(sides(model, which)), (labels == which).astype(np.intp)
    present, colours = np.unique(labels).tolist(), class_colours(len(names))
    colour = by_class([names[label] for label in present], [colours[label] for label in present])
    tooltip = [alt.Tooltip("label:N", title="Class"), alt.Tooltip("rows:Q", title="Rows", format=",")]
    title = "The classes along this decision"
    if len(condition.features) == 1 and condition.features[0].role != "value":
        rows = [
            {
                "answer": "\n".join(wrap(phrase(condition, model.encoder, answer), 170)),
                "label": names[label],
                "rows": int(np.sum((labels == label) & ((reached.along > condition.threshold) == answer))),
            }
            for answer in (True, False)
            for label in present
        ]
        y = alt.Y(
            "answer:N", scale=in_order(rows, "answer"), title=None, axis=alt.Axis(labelExpr=_LINES, labelLimit=220)
        )
        bars = chart(rows).mark_bar().encode(y, alt.X("rows:Q", title="Rows"), colour, tooltip=tooltip)
        return figure(title, "The fitted rows that give each answer.", bars.properties(height=alt.Step(64)))

    # One bar's edge lies on the threshold. The outer bars take the tails.
    low, high = np.quantile([*reached.along, condition.threshold], [0.005, 0.995])
    step = (high - low) / _BARS or 1.0
    places = np.ceil((reached.along.clip(low, high) - condition.threshold) / step)
    rows = [
        {
            "start": condition.threshold + (place - 1) * step,
            "end": condition.threshold + place * step,
            "label": names[label],
            "rows": count,
        }
        for (place, label), count in Counter(zip(places.tolist(), labels.tolist(), strict=True)).items()
    ]
    x_title = wrap(" ".join(term_texts(condition, model.encoder)), 420)
    x = alt.X("start:Q", title=x_title, scale=alt.Scale(zero=False), axis=alt.Axis(grid=False, tickCount=6))
    bars = (
        chart(rows)
        .mark_rect(opacity=0.6)
        .encode(x, alt.Y("rows:Q", title="Rows"), colour, x2="end:Q", y2=alt.datum(0), tooltip=tooltip)
    )
    cut = chart([{"start": condition.threshold, "text": f"threshold {number(condition.threshold)}"}]).encode(
        x="start:Q"
    )
    label = cut.mark_text(dy=-8, fontSize=12).encode(y=alt.value(0), text="text:N")
    return figure(
        title,
        "The fitted rows that reach it. Those right of the threshold answer yes.",
        alt.layer(bars, cut.mark_rule(color=MUTED, strokeWidth=2), label, height=190),
    )


def waterfall(model: Model, which: int, trace: Trace) -> Figure:
    rows, total = [], 0.0
    for text, value in trace.steps:
        rows.append((text, total, total := total + value, value))
    rows.append(("Sum", 0.0, total, total))
    names = sides(model, which)
    values = [
        {
            "step": "\n".join(wrap(text, 520)),
            "start": start,
            "end": end,
            "right": max(start, end),
            "text": signed(value),
            "label": names[value > 0],
        }
        for text, start, end, value in rows
    ]
    y = alt.Y(
        "step:N",
        scale=in_order(values, "step"),
        title=None,
        axis=alt.Axis(labelExpr=_LINES, labelLimit=560, ticks=False, labelOverlap=False),
    )
    base = chart(values).encode(y)
    x = alt.X("start:Q", title="Running sum", scale=alt.Scale(padding=44), axis=alt.Axis(tickCount=6))
    drawn = alt.layer(
        base.mark_bar(size=16).encode(x, x2="end:Q", color=by_class(names)),
        base.mark_text(align="left", dx=5, fontSize=12).encode(x="right:Q", text="text:N"),
        chart([{"start": 0}]).mark_rule(color=MUTED).encode(x="start:Q"),
        height=alt.Step(14 + 14 * max(1 + str(row["step"]).count("\n") for row in values)),
    )
    return figure(
        "How this row's values add up",
        "Each bar starts where the last one ended, and takes the colour of the class that it favours.",
        drawn,
    )


def calibration(final: FinalModel) -> Figure:
    bins, classes = final.calibration, final.model.classes
    rows = [{"stated": each.stated, "observed": each.observed, "rows": each.rows} for each in bins]
    total = sum(each.rows for each in bins)
    error = sum(each.rows * abs(each.stated - each.observed) for each in bins) / total
    what = classes[1] if len(classes) == 2 else "the predicted class"
    unit, axis = alt.Scale(domain=[0, 1]), alt.Axis(format="%", tickCount=5)
    x = alt.X("stated:Q", title=f"Stated probability of {what}", scale=unit, axis=axis)
    y = alt.Y("observed:Q", title="Share that really was", scale=unit, axis=axis)
    tooltip = [
        alt.Tooltip("stated:Q", title="Stated", format=".0%"),
        alt.Tooltip("observed:Q", title="Observed", format=".0%"),
        alt.Tooltip("rows:Q", title="Rows"),
    ]
    diagonal = chart([{"stated": end, "observed": end} for end in (0, 1)]).mark_line(
        color=MUTED, strokeDash=[4, 3], strokeWidth=1
    )
    line = chart(rows).mark_line(color=ACCENT, point=alt.OverlayMarkDef(color=ACCENT, size=60))
    return figure(
        "Can the probability be taken at its word?",
        f"On the dashed line it can. Over {total:,} held-out rows it is off by {100 * error:.1f} points on average"
        f"{'; with so few rows, chance alone gives several' if total < 400 else ''}.",
        alt.layer(diagonal.encode(x, y), line.encode(x, y, tooltip=tooltip), height=260),
    )
