"""Charts about one model as a whole: its size, its columns, its wavelengths, and how far to trust it."""

from collections import Counter

import altair as alt
import numpy as np

from ndt_core.arrays import Floats
from ndt_core.exports.model import Model
from ndt_core.models.registry import ADTREES, FAMILIES
from ndt_core.models.rules import Rules
from ndt_core.models.weighted import LinearModel
from ndt_core.models.words.values import shorten
from ndt_core.study.evidence.scoreboard import Scoreboard
from ndt_core.study.final.refitter import FinalModel
from ndt_core.study.result import Result
from ndt_core.tables.spectra import Wavelengths
from ndt_core.tables.wording import count
from ndt_core.views.charts.diagnostics import residuals
from ndt_core.views.figure import Figure, by_class, chart, figure, in_order, metric_title
from ndt_core.views.models.linear import contrast
from ndt_core.views.palette import ACCENT, CONTRAST, MUTED

_SHORT_LABEL = "truncate(datum.label, 28, 'center', '…')"  # leaves room for the bars on a phone
_SPECTRUM_POINTS, _MOST_MARKS = 400, 60


def size_curves(result: Result, drawn_size: int) -> Figure:
    """Both ADTrees' scores at every number of rounds, with a line at the size of the one on screen."""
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
    """In how many repetitions a contender used each column."""
    return Counter(column for outcome in board.outcomes[name] for column in outcome.columns)


def stability(board: Scoreboard, name: str) -> Figure:
    several = name in ADTREES and len(board.plan.classes) > 2
    rows = [
        {"column": column, "share": uses / len(board.records)}
        for column, uses in column_counts(board, name).most_common(15)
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
                axis=alt.Axis(labelExpr=_SHORT_LABEL, labelLimit=220, labelOverlap=False),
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


def chosen_columns(model: Model, which: int) -> list[str]:
    """The columns that one class's tree asks about, or that have a weight in a linear model."""
    predictor = model.predictor
    if isinstance(predictor, Rules):
        features = Rules(predictor.trees[which : which + 1]).features
    elif isinstance(predictor, LinearModel):
        weights = contrast(model, which) @ predictor.coefficients
        features = tuple(feature for feature, weight in zip(predictor.features, weights, strict=True) if weight)
    else:
        features = predictor.features
    return list(dict.fromkeys(feature.column for feature in features))


def spectra(model: Model, which: int, spectrum: Wavelengths, means: dict[str, Floats]) -> Figure:
    """Each class's mean spectrum, with a line at every wavelength that the model chose."""
    places = dict(zip(spectrum.names, spectrum.positions, strict=True))
    chosen = [{"x": places[name], "column": name} for name in chosen_columns(model, which) if name in places]
    drawn = np.unique(np.linspace(0, len(places) - 1, _SPECTRUM_POINTS).round().astype(int))
    rows = [
        {"x": spectrum.positions[place], "y": float(mean[place]), "label": label}
        for label, mean in means.items()
        for place in drawn
        if np.isfinite(mean[place])
    ]
    method = model.encoder.spectra.method if model.encoder.spectra else None
    y_title = {None: "Mean value", "snv": "Mean after SNV", "derivative": "Mean slope"}[method]
    x = alt.X("x:Q", title="Wavelength", scale=alt.Scale(zero=False, nice=False), axis=alt.Axis(grid=False))
    y = alt.Y("y:Q", title=y_title, scale=alt.Scale(zero=False))
    layers = [chart(rows).mark_line(strokeWidth=1.5).encode(x, y, by_class(list(means)))]
    reading = f"It uses {len(chosen):,} of the {count(len(places), 'wavelength')}"
    if len(chosen) > _MOST_MARKS:
        reading += ", which is too many to mark."
    else:
        marks = chart(chosen).mark_rule(color=MUTED, strokeDash=[4, 3], strokeWidth=1.5)
        layers.append(marks.encode(x, tooltip=[alt.Tooltip("column:N", title="Column")]))
        reading += ": see the dashed lines. Neighbours carry much the same signal, so read each as a region."
    return figure("The mean spectra, and the wavelengths that the model uses", reading, alt.layer(*layers, height=280))


def reliability(final: FinalModel) -> Figure | None:
    """How far a prediction can be trusted, on held-out rows: its calibration, or for a number its residuals."""
    if not final.held_out:
        return None
    if final.model.classes:
        return calibration(final)
    return figure(
        "How far off are its predictions?",
        "Each mark is a band of held-out rows with like predictions. Above, their actual mean should lie on the dashed "
        "line. Below, each bar holds the middle 80% of the residuals: actual less predicted.",
        residuals(shorten(final.model.target, 20), [final.diagnostics]),
    )


def calibration(final: FinalModel) -> Figure:
    bins, classes = final.calibration, final.model.classes
    rows = [{"stated": each.stated, "observed": each.observed, "rows": each.rows} for each in bins]
    total = sum(each.rows for each in bins)
    error = sum(each.rows * abs(each.stated - each.observed) for each in bins) / total
    what = shorten(classes[1], 18) if len(classes) == 2 else "the predicted class"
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
