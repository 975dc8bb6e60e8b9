"""A model's decision regions, or the surface of its predictions, over two columns."""

import json
from itertools import groupby
from typing import Any, NamedTuple

import altair as alt
import numpy as np
import pandas as pd
from scipy import ndimage

from ndt_core.arrays import Floats, Mask
from ndt_core.decision.refitter import Refitter
from ndt_core.models.model import Model
from ndt_core.models.words.vocabulary import Vocabulary
from ndt_core.numerals import number
from ndt_core.tables.encoding.encoder import Cells
from ndt_core.views.charts.probes import GRID, Axis, encode_grid
from ndt_core.views.figure import Figure, Rows, chart, figure
from ndt_core.views.targets.choice import display_of
from ndt_core.views.targets.display import PaintedCell, Span
from ndt_core.wording import shorten, unquoted_listing

_MAX_POINTS = 250
_MOST_UPRIGHT_LABELS = 3
_MAX_HELD_COLUMNS_NAMED = 6

# The labels of the regions. Distances are in cells of a grid with `GRID` cells on each side.
_MAX_LABELS = 40
_MIN_ROOM = 4  # from a label's centre to its region's border
_VERTICAL_WEIGHT = 2.2  # A label is wider than it is high, so room above and below it counts for more.
_LABEL_HEIGHT = 4
_LABEL_WIDTH = 11


class _Spot(NamedTuple):
    """A cell of the grid."""

    row: int
    column: int


def boundary(
    title: str, model: Model, held: Cells, axes: tuple[Axis, Axis], points: Rows, dark: bool, span: Span = (0, 1)
) -> Figure:
    """Return a chart of the model over two columns, with the others as in `held`. A number's colours cover `span`."""
    across, up = axes
    display = display_of(model.words)
    grid = encode_grid(model, held, across, up)
    x = _make_channel(alt.X, "x", across, model.words)
    y = _make_channel(alt.Y, "y", up, model.words)

    # The predictions, as the background.
    cells = display.paint_cells(model.decision_rule, model.form.scores(grid), span, dark)
    strips = chart(_merge_into_strips(cells, across, up)).mark_rect(strokeWidth=0.7)
    strips = strips.encode(
        x,
        y,
        x2="x2:Q",
        y2="y2:Q",
        tooltip=[alt.Tooltip("label:N", title="Predicted")],
        fill=alt.Fill("colour:N", scale=None),
        stroke=alt.Stroke("colour:N", scale=None),
    )

    # The held-out rows, as dots.
    corner = {"x": float(across.edges[0]), "y": float(up.edges[0])}
    layers = [strips, display.draw_dots(points, corner, span, dark).encode(x, y)]

    # The sum in each region, for a model that adds up values.
    sums = model.wording.region_sums(grid)
    if sums is not None:
        title += display.regions_note
        labels = _label_regions(model, sums, across, up)
        if labels:
            layers.append(chart(labels).mark_text(fontSize=11, fontWeight="bold").encode(x, y, text="text:N"))
    return figure(title, "", alt.layer(*layers, height=280))


def held_out_points(refitter: Refitter, across: Axis, up: Axis, words: Vocabulary) -> Rows:
    """Return a sample of the held-out rows, each with its place on the two axes and its true class or value."""
    random = np.random.default_rng(0)
    problem = refitter.held_out.problem
    rows = random.permutation(refitter.held_out.rows)[:_MAX_POINTS]
    xs = across.positions(problem.cells[across.name][rows], random).tolist()
    ys = up.positions(problem.cells[up.name][rows], random).tolist()
    labels = display_of(words).true_labels(problem.targets[rows])
    return [
        {"x": x, "y": y, "label": label}
        for x, y, label in zip(xs, ys, labels, strict=True)
        if across.covers(x) and up.covers(y)
    ]


def held_values(held: Cells, words: Vocabulary) -> str:
    """Return a sentence on the columns that are not drawn, or no text if there are none."""
    if not held:
        return ""
    values = []
    for name, cells in held.items():
        values.append(f"{shorten(words.column_label(name))} = {words.level_label(name, _cell_text(cells[0]))}")
    listed = unquoted_listing(values, _MAX_HELD_COLUMNS_NAMED)
    return f"The other columns are held at their median or commonest level: {listed}."


def _cell_text(cell: object) -> str:
    if pd.isna(cell):
        return "missing"
    if isinstance(cell, np.datetime64):
        return np.datetime_as_string(cell, "D").item()
    if isinstance(cell, float):
        return number(cell)
    return str(cell)


def _make_channel(channel_type: Any, field: str, axis: Axis, words: Vocabulary) -> Any:
    """Return the channel that places a field along an axis. `channel_type` is `alt.X` or `alt.Y`."""
    if axis.levels:
        # A level is drawn at its place among the levels, and an expression turns that place back into its name.
        labels = [words.level_label(axis.name, level) for level in axis.levels]
        name_of_level = f"{json.dumps(labels)}[datum.value]"
        # Vega drops the labels that would overlap on a numeric axis. Slanted, they all have room.
        is_crowded = channel_type is alt.X and len(labels) > _MOST_UPRIGHT_LABELS
        ticks = alt.Axis(
            grid=False,
            values=list(range(len(labels))),
            tickCount=len(labels),
            labelExpr=name_of_level,
            labelLimit=90,
            labelOverlap=False,
            labelFlush=False,
            labelAngle=-45 if is_crowded else 0,
        )
    else:
        ticks = alt.Axis(grid=False, tickCount=5)
    scale = alt.Scale(domain=axis.edges[[0, -1]].tolist(), nice=False, zero=False)
    title = shorten(words.column_label(axis.name), 36)
    unit = words.own.for_column(axis.name).unit
    if unit:
        title += f" ({unit})"
    return channel_type(f"{field}:Q", title=title, axis=ticks, scale=scale)


def _merge_into_strips(cells: list[PaintedCell], across: Axis, up: Axis) -> Rows:
    """Return a rectangle for each run of like cells within a row of the grid."""
    xs = across.edges.tolist()
    ys = up.edges.tolist()
    strips = []
    for row in range(up.n_cells):
        cells_of_row = cells[row * across.n_cells : (row + 1) * across.n_cells]
        start = 0
        for cell, run in groupby(cells_of_row):
            end = start + len(list(run))
            corners = {"x": xs[start], "x2": xs[end], "y": ys[row], "y2": ys[row + 1]}
            strips.append(corners | {"colour": cell.colour, "label": cell.label})
            start = end
    return strips


def _label_regions(model: Model, sums: Floats, across: Axis, up: Axis) -> Rows:
    """Return each region's sum as a label, where it has the most room and is clear of the other labels."""
    # An axis of levels has few cells, so both axes are stretched to the same number.
    rows = np.arange(GRID) * up.n_cells // GRID
    columns = np.arange(GRID) * across.n_cells // GRID
    grid = sums.reshape(up.n_cells, -1)[np.ix_(rows, columns)]

    totals, areas = np.unique(grid, return_counts=True)
    largest_first = totals[np.argsort(-areas)]

    display = display_of(model.words)
    taken: list[_Spot] = []
    labels = []
    for total in largest_first[:_MAX_LABELS]:
        spot = _find_roomiest_spot(grid == total)
        if spot is None or any(_labels_overlap(spot, other) for other in taken):
            continue
        taken.append(spot)
        text = display.region_text(model.decision_rule, total)
        labels.append({"x": _cell_centre(across, spot.column), "y": _cell_centre(up, spot.row), "text": text})
    return labels


def _find_roomiest_spot(region: Mask) -> _Spot | None:
    """Return the cell that lies furthest inside a region, or None if a label would not fit there."""
    # The padding makes the chart's edge a border too.
    padded_room = ndimage.distance_transform_edt(np.pad(region, 1), sampling=(_VERTICAL_WEIGHT, 1))
    room = padded_room[1:-1, 1:-1]
    if room.max() < _MIN_ROOM:
        return None
    roomiest = np.argwhere(room == room.max())
    row, column = roomiest[len(roomiest) // 2].tolist()
    return _Spot(row, column)


def _labels_overlap(first: _Spot, second: _Spot) -> bool:
    return abs(first.row - second.row) <= _LABEL_HEIGHT and abs(first.column - second.column) <= _LABEL_WIDTH


def _cell_centre(axis: Axis, cell: int) -> float:
    """Return the position of one of `GRID` even cells along an axis."""
    return float(axis.edges[0] + (cell + 0.5) / GRID * (axis.edges[-1] - axis.edges[0]))
