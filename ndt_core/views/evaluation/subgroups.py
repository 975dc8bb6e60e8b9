"""A model's results by group, as sentences, a table and a chart."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import altair as alt
import pandas as pd

from ndt_core.models.evaluation.grouping import ENOUGH_ROWS, FEWEST_SHOWN, POOLED
from ndt_core.models.evaluation.subgroups import Breakdown, Gap, event_of, largest_gap
from ndt_core.models.words.vocabulary import Vocabulary
from ndt_core.numerals import amount, percent, points, score_text
from ndt_core.tasks.scores import TITLES
from ndt_core.views import plain_text
from ndt_core.views.figure import Figure, chart, figure, in_order
from ndt_core.views.palette import ACCENT, CONTRAST
from ndt_core.wording import Listing, capital, count, listing, quote

NO_JUDGEMENT = "These figures report what the model does. They do not say whether that is fair or lawful."


@dataclass(frozen=True, eq=False)
class GroupView:
    """One column's results, out of those for several `columns`."""

    found: Breakdown
    words: Vocabulary
    metric: str
    columns: int

    @classmethod
    def each(cls, found: Sequence[Breakdown], words: Vocabulary, metric: str) -> list["GroupView"]:
        return [cls(each, words, metric, len(found)) for each in found]

    @property
    def _event(self) -> str:
        decision = self.words.decision
        return "" if (event := event_of(decision)) is None else decision.classes[event]

    @property
    def _measures(self) -> dict[str, tuple[str, Callable[[float], str]]]:
        """The title of each that some group has, and how to write it."""
        every: dict[str, tuple[str, Callable[[float], str]]] = {
            "score": (capital(TITLES[self.metric]), partial(score_text, self.metric)),
            "share_acted_on": ("Acted on", percent),
            "sensitivity": ("Events caught", percent),
            "false_alarms": ("False alarms", percent),
            "bias": ("Bias in points", points) if self.words.decision.classes else ("Bias", amount),
        }
        return {name: each for name, each in every.items() if any(name in own.measures for own in self.found.groups)}

    def _gap_sentence(self, gap: Gap) -> str:
        write, target, event = self._measures[gap.measure][1], self.words.target, self._event
        high, low = (
            f"{write(each.measures[gap.measure].mean)} for {quote(each.level)}" for each in (gap.high, gap.low)
        )
        predicted = f"chance of {event}" if event else target
        what = {
            "false_alarms": f"Of the rows whose {target} is not {event}, the share that is acted on all the same",
            "sensitivity": f"Of the rows whose {target} is {event}, the share that is caught",
            "share_acted_on": "The errors do not clearly differ, but the share that is acted on",
            "bias": f"The mean predicted {predicted} less the actual one{', in points,' * bool(event)}",
            "score": f"The {TITLES[self.metric]}",
        }[gap.measure]
        return f"{what} is {high}, and {low}. That is the largest gap by {self.found.column} that is beyond chance."

    def _proxy_sentence(self) -> str:
        column, proxy = self.found.column, self.found.proxy
        reads = f"The model {'reads' if column in self.words.encoder.by_name else 'does not read'} {column}."
        if proxy is None:
            return reads
        if not proxy.through and proxy.auc < 0.6:
            return f"{reads} The columns that it reads besides hardly tell these groups apart."
        well = "almost surely" if proxy.auc >= 0.9 else "well" if proxy.auc >= 0.75 else "in part"
        through = f", above all through {listing(proxy.through, 3)}" * bool(proxy.through)
        return (
            f"{reads} The columns that it reads besides tell these groups apart {well}{through}: they rank a member "
            f"above another row {proxy.auc:.0%} of the time, where chance gives 50%."
        )

    def sentences(self) -> list[str]:
        if sum(each.level != POOLED for each in self.found.groups) < 2:
            return [f"{self.found.column} has no two groups of {ENOUGH_ROWS} rows that the model has not learnt from."]
        gap = largest_gap(self.found, self.columns)
        none = f"No gap between the groups of {self.found.column} is beyond chance. With few rows, one may go unseen."
        return [self._gap_sentence(gap) if gap else none, self._proxy_sentence()]

    def table(self) -> Listing:
        rows = [
            {"Group": each.level, "Rows": f"{each.rows:,}"}
            | {
                title: each.measures[name].text(write) if name in each.measures else "–"
                for name, (title, write) in self._measures.items()
            }
            for each in self.found.groups
        ]
        reading = ["Rows that the model did not learn from, with 90% intervals."]
        if event := self._event:
            reading.append(f"An event is a row whose {self.words.target} is {event}, and to act is to predict one.")
            reading.append("False alarms are the share of the other rows that is acted on.")
        reading += ["Bias is the mean predicted less the mean actual."] * ("bias" in self._measures)
        reading += [f"Groups of under {ENOUGH_ROWS} rows are pooled."] * any(each["Group"] == POOLED for each in rows)
        if self.found.unshown:
            reading.append(
                f"Left out are {count(self.found.unshown, 'row')}, as no group of under {FEWEST_SHOWN} is shown."
            )
        return Listing(f"Results by {self.found.column}", " ".join(reading), pd.DataFrame(rows))

    def figure(self) -> Figure | None:
        """Both kinds of error where there is an event, and else the bias or the score."""
        shown = [name for name in ("false_alarms", "sensitivity") if name in self._measures] or [*self._measures][-1:]
        rows = [
            {"group": each.level, "what": self._measures[name][0], "text": own.text(self._measures[name][1])}
            | own.as_json()
            for each in self.found.groups
            for name in shown
            if (own := each.measures.get(name))
        ]
        if not rows:
            return None
        titles = [self._measures[name][0] for name in shown]
        axis = alt.Axis(format="%" if self._event else ",~r", tickCount=5)
        base = chart(rows).encode(
            y=alt.Y("group:N", scale=in_order(rows, "group"), title=None, axis=alt.Axis(labelLimit=150, ticks=False)),
            yOffset=alt.YOffset("what:N", sort=titles),
            color=alt.Color(
                "what:N",
                scale=alt.Scale(domain=titles, range=[CONTRAST, ACCENT][-len(titles) :]),
                title=None,
                legend=alt.Legend(orient="bottom"),
            ),
            tooltip=[
                alt.Tooltip(f"{field}:N", title=title)
                for field, title in (("group", "Group"), ("what", "Measure"), ("text", "Value"))
            ],
        )
        drawn = alt.layer(
            base.mark_rule(strokeWidth=2.5).encode(x=alt.X("low:Q", title=None, axis=axis), x2="high:Q"),
            base.mark_circle(size=90, opacity=1).encode(x="mean:Q"),
            height=max(len(self.found.groups), 2) * (14 + 12 * len(shown)),
        )
        title = f"{' and '.join([titles[0], *map(str.lower, titles[1:])])}, by {self.found.column}"
        return figure(
            title, "Each line is a 90% interval. Where two overlap much, the groups may well be alike.", drawn
        )


def groups_text(views: Sequence[GroupView]) -> list[str]:
    """As blocks for a terminal."""
    blocks = [
        (plain_text.table(each.table()) if each.found.groups else "", plain_text.paragraph(" ".join(each.sentences())))
        for each in views
    ]
    return [*filter(None, (text for pair in blocks for text in pair)), *[NO_JUDGEMENT] * bool(views)]
