"""A chart with its title and a line on how to read it.

Field names in charts are fixed, and the analyst's text goes only into values and axis titles: Vega
reads dots and brackets in a field name as paths, and a tooltip titled "image" as a picture to fetch.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import altair as alt

from ndt_core.tasks.classification import Classification
from ndt_core.tasks.poisson import PoissonRegression
from ndt_core.views.palette import MUTED, class_colours
from ndt_core.wording import capital

Rows = list[dict[str, Any]]  # a chart's data: for each mark, a value under each field's name

_METRICS = {**Classification.metrics, **PoissonRegression.metrics}
_MAX_CLASSES_IN_LEGEND = 15  # Beyond these the colours repeat, and a tooltip must tell the classes apart.
_LONG_LABEL = 16  # letters. A legend with a longer label has a single column.


@dataclass(frozen=True, eq=False)
class Figure:
    """A chart that is ready for a page or a report."""

    title: str
    reading: str  # how to read the chart
    spec: dict[str, Any]  # in Vega-Lite


def chart(rows: Rows) -> alt.Chart:
    """Return a chart of these rows, which has no mark yet."""
    return alt.Chart({"values": rows})


def guide_line(rows: Rows) -> alt.Chart:
    """Return a thin, grey and dashed line through these rows, against which other marks are read."""
    return chart(rows).mark_line(color=MUTED, strokeDash=[4, 3], strokeWidth=1)


def in_order(rows: Rows, field: str) -> alt.Scale:
    """Return a scale that lists a field's values in the order of the rows.

    Without it, a chart whose data is replaced keeps the order of the rows that it had before.
    """
    values = [row[field] for row in rows]
    return alt.Scale(domain=list(dict.fromkeys(values)))


def figure(title: str, reading: str, drawing: Any) -> Figure:
    """Return an Altair chart as a figure, with the settings that all figures share."""
    # Vega-Lite pastes titles into code for its own descriptions, which a backslash would break.
    drawing = drawing.configure(aria=False)
    drawing = drawing.configure_view(stroke=None).configure_text(color="currentColor")
    spec = drawing.to_dict(validate=False)
    # Only the width is fitted, so a chart's height is that of its plot alone.
    spec["autosize"] = {"type": "fit-x", "contains": "padding"}
    return Figure(title, reading, spec)


def metric_title(metric: str) -> str:
    """Return a metric's name as the title of an axis or a column."""
    return capital(_METRICS[metric].title)


def colour_by_class(classes: Sequence[str], colours: list[str] | None = None) -> alt.Color:
    """Return the channel that colours each mark by the class in its field `label`."""
    scale = alt.Scale(domain=list(classes), range=colours or class_colours(len(classes)))
    legend = None
    if len(classes) <= _MAX_CLASSES_IN_LEGEND:
        has_long_label = any(len(label) > _LONG_LABEL for label in classes)
        legend = alt.Legend(orient="bottom", labelLimit=260, columns=1 if has_long_label else 3)
    return alt.Color("label:N", scale=scale, legend=legend, title=None)
