"""Charts about one model as a whole: its size, its columns, its wavelengths, and how far to trust it."""

from collections import Counter

import altair as alt
import numpy as np

from ndt_core.analysis.result import Result
from ndt_core.arrays import Floats
from ndt_core.decision.candidate import Candidate
from ndt_core.models.model import Model
from ndt_core.study.scoreboard import Scoreboard
from ndt_core.tables.spectra import Wavelengths
from ndt_core.views.charts.frontier import length_title
from ndt_core.views.figure import Figure, Rows, chart, colour_by_class, figure, in_order, metric_title
from ndt_core.views.palette import ACCENT, MUTED, class_colours
from ndt_core.views.targets.choice import display_of
from ndt_core.wording import count

_SHORT_LABEL = "truncate(datum.label, 28, 'center', '…')"  # leaves room for the bars on a phone
_MAX_COLUMNS_SHOWN = 15
_MAX_SPECTRUM_POINTS = 400
_MAX_WAVELENGTHS_MARKED = 60
_SPECTRUM_TITLES = {None: "Mean value", "snv": "Mean after SNV", "derivative": "Mean slope"}  # by the preprocessing


def size_curves(result: Result, names: list[str], step_title: str, shown: Model) -> Figure:
    """Return a chart of these contenders' scores at every step, with a line at the size of the model `shown`.

    `step_title` says what a step is, such as "Rounds".
    """
    board = result.board
    rows = []
    for name in names:
        rows += _step_rows(result, name)

    titles = [board.contenders[name].title for name in names]
    colours = alt.Scale(domain=titles, range=class_colours(len(names)))
    sizes = alt.Scale(type="log", nice=False, padding=12)
    steps = chart(rows).encode(
        x=alt.X("size:Q", title=length_title(board), scale=sizes, axis=alt.Axis(grid=False)),
        y=alt.Y("score:Q", title=metric_title(board.plan.metric), scale=alt.Scale(zero=False)),
        color=alt.Color("model:N", scale=colours, title=None, legend=alt.Legend(orient="top")),
        tooltip=[
            alt.Tooltip("step:Q", title=step_title),
            alt.Tooltip("size:Q", title=length_title(board), format=".0f"),
            alt.Tooltip("score:Q", title="Held-out score", format=".3f"),
        ],
    )
    lines = steps.mark_line().encode(order="step:Q")
    dots = steps.mark_circle(opacity=1).encode(size=alt.condition("datum.picked", alt.value(150), alt.value(14)))

    shown_length = shown.questions if board.counts_questions else shown.size
    shown_line = chart([{"size": max(shown_length, 1)}]).mark_rule(color=MUTED, strokeDash=[4, 3]).encode(x="size:Q")
    return figure(
        "Held-out score against size",
        "Means over the repetitions. Big dots are the sizes that the run picked; the dashed line is this model.",
        alt.layer(lines, dots, shown_line, height=190),
    )


def _step_rows(result: Result, name: str) -> Rows:
    """Return a row for each step of a contender's path. The analyst counts the steps from 1."""
    board = result.board
    title = board.contenders[name].title
    picked_step = result.decision.offered[name].step
    sizes = board.lengths(name).clip(1).tolist()  # A log scale has no place for a size of 0.
    rows = []
    for step, (size, score) in enumerate(zip(sizes, board.path_scores(name).tolist(), strict=True)):
        rows.append({"model": title, "step": step + 1, "size": size, "score": score, "picked": step == picked_step})
    return rows


def column_counts(board: Scoreboard, name: str) -> Counter[str]:
    """Count, for each column, the repetitions in which a contender used it."""
    counts: Counter[str] = Counter()
    for outcome in board.outcomes[name]:
        counts.update(outcome.columns)
    return counts


def stability(board: Scoreboard, model: Model) -> Figure:
    """Return a chart of how often the model's contender chose each column."""
    name = model.identity.name
    commonest = column_counts(board, name).most_common(_MAX_COLUMNS_SHOWN)
    labels = model.words.column_labels([column for column, _ in commonest])
    rows = [{"column": labels[column], "share": n_uses / len(board.records)} for column, n_uses in commonest]

    x_axis = alt.Axis(format="%", tickCount=5)
    y_axis = alt.Axis(labelExpr=_SHORT_LABEL, labelLimit=220, labelOverlap=False)
    bars = chart(rows).mark_bar(color=ACCENT)
    bars = bars.encode(
        x=alt.X("share:Q", title="Share of repetitions", axis=x_axis, scale=alt.Scale(domain=[0, 1])),
        y=alt.Y("column:N", scale=in_order(rows, "column"), title=None, axis=y_axis),
        tooltip=[alt.Tooltip("column:N", title="Column"), alt.Tooltip("share:Q", title="Chosen in", format=".0%")],
    )

    title = f"How often {board.contenders[name].in_a_sentence} chooses each column"
    reading = (
        "A column near 100% is chosen whatever rows are drawn. One that comes and goes has stand-ins, or is noise. "
        f"At most {_MAX_COLUMNS_SHOWN} are shown"
    )
    if model.class_views:
        reading += ", and the trees of all classes count together"
    return figure(title, f"{reading}.", bars.properties(height=alt.Step(24)))


def spectra(model: Model, which: int, spectrum: Wavelengths, means: dict[str, Floats]) -> Figure:
    """Return a chart of the mean spectra, with a line at every wavelength that the model chose."""
    method = model.encoder.spectra.method if model.encoder.spectra else None
    x = alt.X("x:Q", title="Wavelength", scale=alt.Scale(zero=False, nice=False), axis=alt.Axis(grid=False))
    y = alt.Y("y:Q", title=_SPECTRUM_TITLES[method], scale=alt.Scale(zero=False))
    lines = chart(_spectrum_rows(spectrum, means)).mark_line(strokeWidth=1.5)
    layers = [lines.encode(x, y, colour_by_class(list(means)))]

    positions = dict(zip(spectrum.names, spectrum.positions, strict=True))
    columns = dict.fromkeys(feature.column for feature in model.wording.features_shown(which))
    chosen = [{"x": positions[column], "column": column} for column in columns if column in positions]
    reading = f"It uses {len(chosen):,} of the {count(len(positions), 'wavelength')}"
    if len(chosen) > _MAX_WAVELENGTHS_MARKED:
        reading += ", which is too many to mark."
    else:
        marks = chart(chosen).mark_rule(color=MUTED, strokeDash=[4, 3], strokeWidth=1.5)
        layers.append(marks.encode(x, tooltip=[alt.Tooltip("column:N", title="Column")]))
        reading += ": see the dashed lines. Neighbours carry much the same signal, so read each as a region."
    return figure("The mean spectra, and the wavelengths that the model uses", reading, alt.layer(*layers, height=280))


def _spectrum_rows(spectrum: Wavelengths, means: dict[str, Floats]) -> Rows:
    """Return the points of each mean spectrum. A long spectrum is thinned out evenly."""
    evenly_spaced = np.linspace(0, len(spectrum.names) - 1, _MAX_SPECTRUM_POINTS)
    places = np.unique(evenly_spaced.round().astype(int))
    rows = []
    for label, mean in means.items():
        for place in places:
            if np.isfinite(mean[place]):
                rows.append({"x": spectrum.positions[place], "y": float(mean[place]), "label": label})
    return rows


def reliability(candidate: Candidate) -> Figure | None:
    """Return a chart of how far a prediction can be trusted, or None if the model has learnt from every row."""
    if not candidate.held_out:
        return None
    return display_of(candidate.model.words).reliability(candidate)
