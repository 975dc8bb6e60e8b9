"""Lines, and whole cards, as the text of a rules file."""

import math
import re
from collections.abc import Iterable, Sequence
from decimal import Decimal

import numpy as np

from ndt_core.models.description.bands import Bands, just_below
from ndt_core.models.description.column_tests import ColumnTest
from ndt_core.models.forms.card import Card
from ndt_core.models.model import Model
from ndt_core.models.rules_file.lines import Line, lines_of
from ndt_core.models.rules_file.syntax import VERSION
from ndt_core.models.rules_file.values import DATE_PART_RANGES, GROUPED, SEPARATOR, last_value, loosely, match
from ndt_core.models.words.values import CALENDAR, day
from ndt_core.tables.encoding.encoder import Encoder
from ndt_core.tables.encoding.features import Input, Role
from ndt_core.tasks.class_rule import ClassRule
from ndt_core.wording import number_label, time_label

_RESERVED = "is|and|includes|not|missing|one|none|for|version|act|start|each|points|month|weekday|hour"
_BARE = re.compile(rf"(?!({_RESERVED})$)\w[\w.-]*", re.IGNORECASE)
_HELP = """\
# A line is a test, a colon and its points. A row adds the points of every line that holds.
# Change an edge or the points, delete lines or add some. With ? in place of its points, they are fitted."""


def _quoted(name: str) -> str:
    one_line = re.sub("[\r\n]+", " ", name)
    return '"' + one_line.replace('"', '""') + '"'


def name_text(name: str) -> str:
    return name if _BARE.fullmatch(name) else _quoted(name)


def levels_text(levels: Iterable[str], source: Input) -> str:
    """List some levels. One gets quotes if, with the signs that follow it, it could spell a longer one."""
    longer = [loosely(level) for level in source.levels if SEPARATOR.search(level)]

    def level_text(level: str) -> str:
        if any(other.startswith(loosely(level)) for other in longer):
            return _quoted(level)
        return name_text(level)

    return ", ".join(map(level_text, levels))


def gap_text(source: Input) -> str:
    """Say that a cell is empty, in words that are no level of its column."""
    return "missing" if match("missing", source.levels) is None else "a gap"


def value_text(value: float, source: Input, role: Role) -> str:
    if role == "date":
        return day(value)
    if role in CALENDAR:
        return CALENDAR[role][int(value) - 1]
    if role == "value" and source.format and source.format.display != "number":
        return f'"{time_label(value)}"'
    return (text := number_label(value)) + "0" * bool(GROUPED.fullmatch(text))


def _subject_text(bands: Bands, encoder: Encoder) -> str:
    if bands.role not in DATE_PART_RANGES:
        return name_text(bands.column)
    if match(f"{bands.role} of {bands.column}", encoder.by_name) is not None:
        return f"{bands.role} of {_quoted(bands.column)}"  # or it would mean the column of that name
    return f"{bands.role} of {name_text(bands.column)}"


def _list_text(subject: str, listed: str, count: int, is_negated: bool) -> str:
    words = [subject, "is"]
    if is_negated:
        words.append("not")
    if count > 1:
        words.append("one of")
    return " ".join([*words, listed])


def _edge_text(edge: float, bands: Bands, source: Input) -> tuple[str, bool]:
    """Write an edge as a value, and say whether that value belongs to the band below the edge."""
    is_past_the_last = edge > last_value(bands.role)
    below = edge - 1 if is_past_the_last else just_below(edge)
    if below is None:
        return value_text(edge, source, bands.role), False
    return value_text(below, source, bands.role), True


def _stretch_text(subject: str, bands: Bands, answer: int, source: Input) -> str:
    upper = ""
    if answer < len(bands.edges):
        high, is_included = _edge_text(bands.edges[answer], bands, source)
        upper = f"{subject} <= {high}" if is_included else f"{subject} < {high}"
    if answer == 0:
        return upper
    low, is_excluded = _edge_text(bands.edges[answer - 1], bands, source)
    if upper:
        return f"{low} < {upper}" if is_excluded else f"{low} <= {upper}"
    return f"{subject} > {low}" if is_excluded else f"{subject} >= {low}"


def _test_text(test: ColumnTest, encoder: Encoder) -> str:
    """Write a test that one phrase can say: a gap or none, a stretch of values, or a list or all but a list."""
    bands = test.bands
    source = encoder.by_name[bands.column]
    subject = _subject_text(bands, encoder)
    first = min(test.passing)
    if len(bands) == 2:
        return _list_text(subject, gap_text(source), 1, is_negated=first == 0)
    if bands.role == "set":
        levels = [level for level in source.levels if level in bands.groups[0]]
        return _list_text(subject, levels_text(levels, source), len(levels), is_negated=first > 0)
    if len(test.passing) == 1:
        return _stretch_text(subject, bands, first, source)
    # Passing and failing bands take turns, and the second is the first of the single values.
    listed = [value_text(value, source, bands.role) for value in bands.edges[::2]]
    return _list_text(subject, ", ".join(listed), len(listed), is_negated=first == 0)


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


def _cutoff_lines(model: Model, card: Card) -> list[str]:
    """With more than two classes a cut-off is no pass mark, so the file must say how totals become chances."""
    decision = model.decision
    if not isinstance(decision, ClassRule) or decision.event is None or decision.cutoff is None:
        return []
    offsets = [
        f"{np.format_float_positional(0.0 - math.log(weight), 10, trim='-')} for {name_text(label)}"
        for weight, label in zip(decision.class_weights, decision.classes, strict=True)
    ]
    per_cent = (100 * Decimal(repr(decision.cutoff))).normalize()
    return [
        f"start at {', '.join(offsets)}",
        f"each point adds {number_label(card.slope)}",
        f"act from {per_cent:f}% for {name_text(decision.classes[decision.event])}",
    ]


def rules_text(model: Model, fewest: bool = False) -> str:
    """Write a card as a file that can be edited and handed back, or used as a policy.

    With `fewest`, answers without points get no line.
    """
    card = shown_card(model)
    sheet = model.form.sheet(model.words)
    assert sheet is not None
    closing = ["# A policy keeps what follows. For an edited card it is set again."]
    if sheet.labels:
        closing.append(f"start with {_points_text(card.start, model.classes)}")
        closing += _cutoff_lines(model, card)
    elif sheet.ranges:
        pass_mark = next((totals.lowest for totals in sheet.ranges if totals.passes), sheet.ranges[-1].highest + 1)
        closing.append(f"act from {pass_mark}")
    else:
        closing.append(f"start at {number_label(card.intercept)}")
    return f"{_HELP}\n{lines_text(lines_of(card, fewest), model, model.encoder, closing)}"
