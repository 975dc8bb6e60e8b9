"""Lines, and whole cards, as the text of a rules file."""

import math
import re
from collections.abc import Iterable, Sequence

from ndt_core.models.forms.bands import Test, just_below
from ndt_core.models.forms.card import Card
from ndt_core.models.model import Model
from ndt_core.models.rules_file.lines import Line, lines_of
from ndt_core.models.rules_file.syntax import VERSION
from ndt_core.models.rules_file.values import GROUPED
from ndt_core.models.words.values import CALENDAR, day
from ndt_core.tables.encoding.encoder import Encoder
from ndt_core.tables.encoding.features import Input, Role
from ndt_core.wording import number_label, time_label

_RESERVED = "is|and|includes|not|missing|one|none|for|version|act|start|each|points|month|weekday|hour"
_BARE = re.compile(rf"(?!({_RESERVED})$)\w[\w.-]*", re.IGNORECASE)
_HELP = """\
# A line is a test, a colon and its points. A row adds the points of every line that holds.
# Change an edge or the points, delete lines or add some. With ? in place of its points, they are fitted."""


def name_text(name: str) -> str:
    return name if _BARE.fullmatch(name) else '"{}"'.format(re.sub("[\r\n]+", " ", name).replace('"', '""'))


def value_text(value: float, source: Input, role: Role) -> str:
    if role == "date":
        return day(value)
    if role in CALENDAR:
        return CALENDAR[role][int(value) - 1]
    if role == "value" and source.format and source.format.display != "number":
        return f'"{time_label(value)}"'
    return (text := number_label(value)) + "0" * bool(GROUPED.fullmatch(text))


def subject_text(column: str, role: Role) -> str:
    return f"{role} of {name_text(column)}" if role in ("month", "weekday", "hour") else name_text(column)


def _test_text(test: Test, encoder: Encoder) -> str:
    """For a test whose known values are all, or one set or stretch."""
    bands, source = test.bands, encoder.by_name[test.bands.column]
    subject, first, last = subject_text(bands.column, bands.role), min(test.passing), max(test.passing)
    if len(bands) == 2:
        return f"{subject} is {'not ' * (not first)}missing"
    if bands.role == "set":
        levels = [name_text(level) for level in source.levels if level in bands.groups[0]]
        return f"{subject} is {'not ' * bool(first)}{'one of ' * (len(levels) > 1)}{', '.join(levels)}"

    def end(edge: float, closed: str, opened: str) -> tuple[str, str]:
        is_last = bands.role != "value" and edge > {"month": 12, "weekday": 7, "hour": 23}.get(bands.role, math.inf)
        below = edge - 1 if is_last else just_below(edge)
        return value_text(edge if below is None else below, source, bands.role), closed if below is None else opened

    high = end(bands.edges[last], "<", "<=") if last < len(bands.edges) else None
    if not first and high:
        return f"{subject} {high[1]} {high[0]}"
    low = end(bands.edges[first - 1], "<=", "<")
    return (
        f"{low[0]} {low[1]} {subject} {high[1]} {high[0]}" if high else f"{subject} {low[1].replace('<', '>')} {low[0]}"
    )


def _points_text(points: Sequence[int] | None, classes: Sequence[str]) -> str:
    if points is None or len(points) == 1:
        return "?" if points is None else str(points[0])
    shares = [f"{each} for {name_text(label)}" for each, label in zip(points, classes, strict=True)]
    return ", ".join([text for text, each in zip(shares, points, strict=True) if each] or shares[:1])


def lines_text(questions: Iterable[Sequence[Line]], model: Model, encoder: Encoder, closing: Sequence[str] = ()) -> str:
    """These lines, for the target of this model, with an empty line between questions."""
    classes, decision = model.classes, model.decision
    head = [f"version {VERSION}"]
    head += [f"points for {name_text(classes[decision.favoured(0)])}"] if len(classes) == 2 else []
    if not classes and isinstance(model.form, Card) and model.form.slope > 0:
        head.append(f"each point adds {number_label(model.form.slope)}")
    parts = (
        [
            f"{' and '.join(_test_text(test, encoder) for test in line.tests)}: {_points_text(line.points, classes)}"
            for line in lines
        ]
        for lines in questions
    )
    return "\n\n".join("\n".join(part) for part in (head, *parts, closing) if part) + "\n"


def shown_card(model: Model) -> Card:
    """The card with the points that its reader sees."""
    assert isinstance(model.form, Card)
    return model.form.facing(model.decision)[0]


def rules_text(model: Model) -> str:
    """A card as a file that can be edited and handed back, or used as a policy."""
    card, sheet = shown_card(model), model.form.sheet(model.words)
    assert sheet is not None
    if sheet.labels:
        last = f"start with {_points_text(card.start, model.classes)}"
    elif sheet.ranges:
        last = f"act from {next((each.lowest for each in sheet.ranges if each.passes), sheet.ranges[-1].highest + 1)}"
    else:
        last = f"start at {number_label(card.intercept)}"
    closing = ["# A policy keeps this line. For an edited card it is set again.", last]
    return f"{_HELP}\n{lines_text(lines_of(card), model, model.encoder, closing)}"
