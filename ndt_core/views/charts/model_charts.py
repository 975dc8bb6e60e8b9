"""Charts about one model as a whole: its size, its columns, its wavelengths, and how far to trust it."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import altair as alt
import numpy as np

from ndt_core.analysis.result import Result
from ndt_core.arrays import Floats
from ndt_core.decision.candidate import Candidate
from ndt_core.models.model import Model
from ndt_core.study.scoreboard import Scoreboard
from ndt_core.tables.spectra import Wavelengths
from ndt_core.tasks.class_metrics import CalibrationBin
from ndt_core.tasks.decision_rule import DecisionRule
from ndt_core.views.charts.diagnostics import residuals
from ndt_core.views.charts.frontier import length_title
from ndt_core.views.figure import Figure, by_class, chart, figure, in_order, metric_title
from ndt_core.views.palette import ACCENT, MUTED, class_colours
from ndt_core.wording import count, shorten

_SHORT_LABEL = "truncate(datum.label, 28, 'center', '…')"  # leaves room for the bars on a phone
_SPECTRUM_POINTS, _MOST_MARKS = 400, 60


def size_curves(result: Result, names: list[str], counted: str, shown: Model) -> Figure:
    """These contenders' scores at every step, which is `counted` so, with a line at the size of the one on screen."""
    board = result.board
    rows = [
        {"model": board.contenders[name].title, "step": step, "size": size, "score": test, "picked": step == picked}
        for name in names
        for picked in [result.decision.offered[name].step + 1]
        for step, (size, test) in enumerate(
            zip(board.lengths(name).clip(1).tolist(), board.path(name)[:, 2].tolist(), strict=True), 1
        )
    ]
    scale = alt.Scale(domain=[board.contenders[name].title for name in names], range=class_colours(len(names)))
    base = chart(rows).encode(
        x=alt.X(
            "size:Q",
            title=length_title(board),
            scale=alt.Scale(type="log", nice=False, padding=12),
            axis=alt.Axis(grid=False),
        ),
        y=alt.Y("score:Q", title=metric_title(board.plan.metric), scale=alt.Scale(zero=False)),
        color=alt.Color("model:N", scale=scale, title=None, legend=alt.Legend(orient="top")),
        tooltip=[
            alt.Tooltip("step:Q", title=counted),
            alt.Tooltip("size:Q", title=length_title(board), format=".0f"),
            alt.Tooltip("score:Q", title="Held-out score", format=".3f"),
        ],
    )
    drawn = alt.layer(
        base.mark_line().encode(order="step:Q"),
        base.mark_circle(opacity=1).encode(size=alt.condition("datum.picked", alt.value(150), alt.value(14))),
        chart([{"size": max(shown.questions if board.counts_questions else shown.size, 1)}])
        .mark_rule(color=MUTED, strokeDash=[4, 3])
        .encode(x="size:Q"),
        height=190,
    )
    return figure(
        "Held-out score against size",
        "Means over the repetitions. Big dots are the sizes that the run picked; the dashed line is this model.",
        drawn,
    )


def column_counts(board: Scoreboard, name: str) -> Counter[str]:
    """In how many repetitions a contender used each column."""
    return Counter(column for outcome in board.outcomes[name] for column in outcome.columns)


def stability(board: Scoreboard, model: Model) -> Figure:
    name, several = model.identity.name, bool(model.class_views)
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
        f"How often {board.contenders[name].in_a_sentence} chooses each column",
        "A column near 100% is chosen whatever rows are drawn. One that comes and goes has stand-ins, or is noise. "
        f"At most 15 are shown{', and the trees of all classes count together' * several}.",
        drawn.properties(height=alt.Step(24)),
    )


def chosen_columns(model: Model, which: int) -> list[str]:
    return list(dict.fromkeys(feature.column for feature in model.wording.features_shown(which)))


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


def reliability(final: Candidate) -> Figure | None:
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


def calibration_marks(bins: Sequence[CalibrationBin], target: str, rule: DecisionRule) -> Any:
    """What was stated against what was observed, over the line on which the two agree."""
    if rule.classes:
        label = rule.favoured(0) if len(rule.classes) == 2 else rule.event
        what = "the likeliest class" if label is None else shorten(rule.classes[label], 18)
        titles, ends, style = (f"Stated probability of {what}", "Share that really was"), [0.0, 1.0], ".0%"
    else:
        values = [value for each in bins for value in (each.stated, each.observed)]
        titles, ends, style = (f"Predicted {target}", "Actual mean"), [min(values), max(values)], ",.4~r"
    scale, axis = alt.Scale(domain=ends, zero=False, padding=8, nice=False), alt.Axis(format=style, tickCount=5)
    x = alt.X("stated:Q", title=titles[0], scale=scale, axis=axis)
    y = alt.Y("observed:Q", title=titles[1], scale=scale, axis=axis)
    tooltip = [
        alt.Tooltip("stated:Q", title="Predicted", format=style),
        alt.Tooltip("observed:Q", title="Observed", format=style),
        alt.Tooltip("rows:Q", title="Rows", format=","),
    ]
    diagonal = chart([{"stated": end, "observed": end} for end in ends])
    line = chart(list(map(vars, bins))).mark_line(color=ACCENT, point=alt.OverlayMarkDef(color=ACCENT, size=60))
    return alt.layer(
        diagonal.mark_line(color=MUTED, strokeDash=[4, 3], strokeWidth=1).encode(x, y),
        line.encode(x, y, tooltip=tooltip),
        height=260,
    )


def calibration(final: Candidate) -> Figure:
    bins, model = final.calibration, final.model
    total = sum(each.rows for each in bins)
    error = sum(each.rows * abs(each.stated - each.observed) for each in bins) / total
    return figure(
        "Can the probability be taken at its word?",
        f"On the dashed line it can. Over {total:,} held-out rows it is off by {100 * error:.1f} points on average"
        f"{'; with so few rows, chance alone gives several' if total < 400 else ''}.",
        calibration_marks(bins, model.target, model.decision.acting(None)),  # they were measured before any goal
    )
