"""A model's results by group, as sentences, a table and a chart."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import altair as alt
import pandas as pd

from ndt_core.models.evaluation.grouping import ENOUGH_ROWS, FEWEST_SHOWN, POOLED
from ndt_core.models.evaluation.subgroups import Breakdown, GroupGap, Proxy, largest_gap
from ndt_core.models.words.vocabulary import Vocabulary
from ndt_core.numerals import percent, score_text
from ndt_core.tasks.scores import TITLES
from ndt_core.views import plain_text
from ndt_core.views.evaluation.tables import estimate_text
from ndt_core.views.figure import Figure, chart, figure, in_order
from ndt_core.views.palette import ACCENT, CONTRAST
from ndt_core.views.targets.choice import display_of
from ndt_core.wording import TitledTable, capital, count, listing, quote

NO_JUDGEMENT = "These figures report what the model does. They do not say whether that is fair or lawful."

# The ROC AUC from which a model's other columns are said to tell the groups apart in part, well, and almost surely.
_AUC_IN_PART = 0.6
_AUC_WELL = 0.75
_AUC_ALMOST_SURELY = 0.9

# A chart's height for each group, in pixels.
_GROUP_PADDING = 14
_INTERVAL_HEIGHT = 12


class _MeasureStyle(NamedTuple):
    """How one of the measures is shown."""

    title: str
    write: Callable[[float], str]


@dataclass(frozen=True, eq=False)
class GroupView:
    """The results for the groups of one column. `n_columns` were looked at in all, which chance must allow for."""

    breakdown: Breakdown
    words: Vocabulary
    metric: str
    n_columns: int

    @classmethod
    def for_each_column(cls, breakdowns: Sequence[Breakdown], words: Vocabulary, metric: str) -> list["GroupView"]:
        """Return a view for each column's results."""
        return [cls(results, words, metric, n_columns=len(breakdowns)) for results in breakdowns]

    @property
    def label(self) -> str:
        """How the column reads."""
        return self.words.column_label(self.breakdown.column)

    def _group_label(self, level: str) -> str:
        return self.words.level_label(self.breakdown.column, level)

    def sentences(self) -> list[str]:
        """Return a sentence on the largest gap between two groups, and one on the model's proxies for the column."""
        column = self.label
        if len(self.breakdown.comparable_groups) < 2:
            return [f"{column} has no two groups of {ENOUGH_ROWS} rows that the model has not learnt from."]

        gap = largest_gap(self.breakdown, self.n_columns)
        if gap:
            gap_sentence = self._describe_gap(gap)
        else:
            gap_sentence = f"No gap between the groups of {column} is beyond chance. With few rows, one may go unseen."

        reads = "reads" if self.breakdown.column in self.words.encoder.by_name else "does not read"
        proxy_sentence = f"The model {reads} {column}."
        if self.breakdown.proxy:
            proxy_sentence += f" {_describe_proxy(self.breakdown.proxy, self.words)}"
        return [gap_sentence, proxy_sentence]

    def table(self) -> TitledTable:
        """Return a table with a row for each group, and a column for each measure."""
        styles = self._measure_styles()
        rows = []
        for group in self.breakdown.groups:
            row = {"Group": self._group_label(group.level), "Rows": f"{group.rows:,}"}
            for name, style in styles.items():
                row[style.title] = estimate_text(group.measures.get(name), style.write)
            rows.append(row)

        reading = ["Rows that the model did not learn from, with 90% intervals."]
        event = self._event_label()
        if event:
            reading.append(
                f"An event is a row whose {self.words.target_label} is {event}, and to act is to predict one."
            )
            reading.append("False alarms are the share of the other rows that is acted on.")
        if "bias" in styles:
            reading.append("Bias is the mean predicted less the mean actual.")
        if any(group.level == POOLED for group in self.breakdown.groups):
            reading.append(f"Groups of under {ENOUGH_ROWS} rows are pooled.")
        if self.breakdown.unshown:
            left_out = count(self.breakdown.unshown, "row")
            reading.append(f"The table leaves out {left_out}, as no group of under {FEWEST_SHOWN} is shown.")
        return TitledTable(f"Results by {self.label}", " ".join(reading), pd.DataFrame(rows))

    def figure(self) -> Figure | None:
        """Return a chart of each group's intervals, or None if no group has any measure."""
        styles = self._choose_charted_measures()
        if not styles:
            return None

        rows = []
        for group in self.breakdown.groups:
            for name, style in styles.items():
                estimate = group.measures.get(name)
                if estimate:
                    level = self._group_label(group.level)
                    labels = {"group": level, "what": style.title, "text": estimate.text(style.write)}
                    rows.append({**labels, **estimate.as_json()})

        titles = [style.title for style in styles.values()]
        number_format = "%" if self._event_label() else ",~r"
        intervals = _draw_intervals(rows, titles, len(self.breakdown.groups), number_format)
        subject = " and ".join([titles[0], *(title.lower() for title in titles[1:])])
        reading = "Each line is a 90% interval. Where two overlap much, the groups may well be alike."
        return figure(f"{subject}, by {self.label}", reading, intervals)

    def _event_label(self) -> str:
        """Return the class that is acted on, in quotes, or an empty text if there is none."""
        rule = self.words.worded_rule
        event = rule.acted_on_class()
        return "" if event is None else quote(rule.classes[event])

    def _measure_styles(self) -> dict[str, _MeasureStyle]:
        """Return how to show each measure that some group has, in the order of the table's columns."""
        display = display_of(self.words)
        styles = {
            "score": _MeasureStyle(capital(TITLES[self.metric]), partial(score_text, self.metric)),
            "share_acted_on": _MeasureStyle("Acted on", percent),
            "sensitivity": _MeasureStyle("Events caught", percent),
            "false_alarms": _MeasureStyle("False alarms", percent),
            "bias": _MeasureStyle(display.bias_title, display.bias_text),
        }

        measured: set[str] = set()
        for group in self.breakdown.groups:
            measured.update(group.measures)
        return {name: style for name, style in styles.items() if name in measured}

    def _choose_charted_measures(self) -> dict[str, _MeasureStyle]:
        """Return both kinds of error where there is an event, and else the bias or the score."""
        styles = self._measure_styles()
        names: list[str] = [name for name in ("false_alarms", "sensitivity") if name in styles]
        if not names:
            # The bias is the last of the measures, and without it there is only the score.
            names = list(styles)[-1:]
        return {name: styles[name] for name in names}

    def _describe_gap(self, gap: GroupGap) -> str:
        write = self._measure_styles()[gap.measure].write
        high = f"{write(gap.high.measures[gap.measure].mean)} for {quote(self._group_label(gap.high.level))}"
        low = f"{write(gap.low.measures[gap.measure].mean)} for {quote(self._group_label(gap.low.level))}"
        return (
            f"{self._describe_measure(gap.measure)} is {high}, and {low}. "
            f"That is the largest gap by {self.label} that is beyond chance."
        )

    def _describe_measure(self, measure: str) -> str:
        """Return the words that begin a sentence about a gap in this measure."""
        target = self.words.target_label
        event = self._event_label()
        if measure == "false_alarms":
            return f"Of the rows whose {target} is not {event}, the share that is acted on all the same"
        if measure == "sensitivity":
            return f"Of the rows whose {target} is {event}, the share that is caught"
        if measure == "share_acted_on":
            return "The errors do not clearly differ, but the share that is acted on"
        if measure == "bias" and event:
            return f"The mean predicted chance of {event} less the actual one"
        if measure == "bias":
            return f"The mean predicted {self.words.worded_rule.predicted(target)} less the actual one"
        return f"The {TITLES[self.metric]}"


def groups_text(views: Sequence[GroupView]) -> list[str]:
    """Return the views as blocks of text for a terminal."""
    blocks = []
    for view in views:
        if view.breakdown.groups:
            blocks.append(plain_text.table(view.table()))
        blocks.append(plain_text.paragraph(" ".join(view.sentences())))
    if views:
        blocks.append(NO_JUDGEMENT)
    return blocks


def _describe_proxy(proxy: Proxy, words: Vocabulary) -> str:
    """Say how well the other columns that a model reads tell the groups apart."""
    if not proxy.through and proxy.auc < _AUC_IN_PART:
        return "The columns that it reads besides hardly tell these groups apart."

    if proxy.auc >= _AUC_ALMOST_SURELY:
        how = "almost surely"
    elif proxy.auc >= _AUC_WELL:
        how = "well"
    else:
        how = "in part"
    if proxy.through:
        labels = list(words.column_labels(proxy.through).values())
        how += f", above all through {listing(labels, len(labels))}"
    return (
        f"The columns that it reads besides tell these groups apart {how}. Given one row from a group and one from "
        f"outside it, they tell which is which {proxy.auc:.0%} of the time, where a guess gets 50%."
    )


def _draw_intervals(rows: list[dict[str, Any]], titles: list[str], n_groups: int, number_format: str) -> Any:
    """Draw a line with a dot at its mean for each row. The one or two measures in `titles` each have a colour."""
    colours = [CONTRAST, ACCENT] if len(titles) == 2 else [ACCENT]
    base = chart(rows).encode(
        y=alt.Y("group:N", scale=in_order(rows, "group"), title=None, axis=alt.Axis(labelLimit=150, ticks=False)),
        yOffset=alt.YOffset("what:N", sort=titles),
        color=alt.Color(
            "what:N", scale=alt.Scale(domain=titles, range=colours), title=None, legend=alt.Legend(orient="bottom")
        ),
        tooltip=[
            alt.Tooltip("group:N", title="Group"),
            alt.Tooltip("what:N", title="Measure"),
            alt.Tooltip("text:N", title="Value"),
        ],
    )
    axis = alt.Axis(format=number_format, tickCount=5)
    lines = base.mark_rule(strokeWidth=2.5).encode(x=alt.X("low:Q", title=None, axis=axis), x2="high:Q")
    dots = base.mark_circle(size=90, opacity=1).encode(x="mean:Q")
    group_height = _GROUP_PADDING + _INTERVAL_HEIGHT * len(titles)
    return alt.layer(lines, dots, height=max(n_groups, 2) * group_height)
