"""A chart with its title and a line on how to read it.

Field names in charts are fixed, and the analyst's text goes only into values and axis titles: Vega
reads dots and brackets in a field name as paths, and a tooltip titled "image" as a picture to fetch.
"""

from dataclasses import dataclass
from typing import Any

import altair as alt

from ndt_core.tasks.classification import Classification
from ndt_core.tasks.regression import Regression
from ndt_core.views.palette import class_colours
from ndt_core.wording import capital

_MOST_IN_LEGEND = 15  # then the colours repeat, and a tooltip must tell


@dataclass(frozen=True, eq=False)
class Figure:
    title: str
    reading: str
    spec: dict[str, Any]


def chart(rows: list[dict[str, Any]]) -> alt.Chart:
    return alt.Chart({"values": rows})


def in_order(rows: list[dict[str, Any]], field: str) -> alt.Scale:
    """Left to itself, a chart whose data is replaced keeps the order of the rows that it had before."""
    return alt.Scale(domain=list(dict.fromkeys(row[field] for row in rows)))


def figure(title: str, reading: str, drawn: Any) -> Figure:
    # Vega-Lite pastes titles into code for its own descriptions, which a backslash would break.
    configured = drawn.configure(aria=False).configure_view(stroke=None).configure_text(color="currentColor")
    sized = {"autosize": {"type": "fit-x", "contains": "padding"}}  # so a height is that of the plot alone
    return Figure(title, reading, configured.to_dict(validate=False) | sized)


def metric_title(metric: str) -> str:
    return capital({**Classification.metrics, **Regression.metrics}[metric].title)


def by_class(classes: tuple[str, ...] | list[str], colours: list[str] | None = None) -> alt.Color:
    scale = alt.Scale(domain=list(classes), range=colours or class_colours(len(classes)))
    legend = alt.Legend(orient="bottom", labelLimit=260, columns=1 if max(map(len, classes)) > 16 else 3)
    return alt.Color("label:N", scale=scale, legend=legend if len(classes) <= _MOST_IN_LEGEND else None, title=None)
