"""Lines, and whole cards, as the text of a rules file."""

import math
import re
from collections.abc import Iterable, Sequence
from decimal import Decimal

import numpy as np

from ndt_core.formulas.names import GROUPED, loosely, match
from ndt_core.migrations import RULES_VERSION
from ndt_core.models.description.bands import Bands, just_below
from ndt_core.models.description.column_tests import ColumnTest
from ndt_core.models.description.totals import lowest_score_left
from ndt_core.models.model import Model
from ndt_core.models.rules_file.lines import LinePoints, RuleLine, lines_of
from ndt_core.models.rules_file.review import review_lines
from ndt_core.models.rules_file.values import DATE_PART_RANGES, SEPARATOR, last_value
from ndt_core.models.words.values import CALENDAR, day
from ndt_core.tables.encoding.encoder import Encoder
from ndt_core.tables.encoding.features import Input, Role
from ndt_core.tasks.class_rule import ClassRule
from ndt_core.tasks.decision_rule import DecisionRule
from ndt_core.tasks.links import amount_of, percent_of
from ndt_core.wording import number_label, time_label

_RESERVED = "is|and|includes|not|missing|one|none|for|version|act|scaled|start|each|points|month|weekday|hour"
_BARE = re.compile(rf"(?!({_RESERVED})$)\w[\w.-]*", re.IGNORECASE)
ALL_ROWS = "fitted on all rows"
_HELP = """\
# A line is a test, a colon and its points. A row adds the points of every line that holds.
# Change an edge or the points, delete lines or add some. With ? in place of its points, they are fitted."""


def _quoted(name: str) -> str:
    one_line = re.sub("[\r\n]+", " ", name)
    return '"' + one_line.replace('"', '""') + '"'


def name_text(name: str) -> str:
    """Write the name of a column, a level or a class, in quotes if it needs them."""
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
    """Write a number, a time, a date or a part of one, so that it is read back as it is."""
    if role == "date":
        return day(value)
    if role in CALENDAR:
        return CALENDAR[role][int(value) - 1]
    if role == "value" and source.format and source.format.display != "number":
        return f'"{time_label(value)}"'
    text = number_label(value)
    if GROUPED.fullmatch(text):
        text += "0"  # or its point could be taken for a thousands mark
    return text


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
    is_past_the_last = edge > last_value(bands.role)  # as a 13th month is, which has no name
    below = edge - 1 if is_past_the_last else just_below(edge)
    if below is None:
        return value_text(edge, source, bands.role), False
    return value_text(below, source, bands.role), True


def _stretch_text(subject: str, bands: Bands, answer: int, source: Input) -> str:
    """Write one band as a comparison, such as "3 <= tenure < 12"."""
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


def column_test_text(test: ColumnTest, encoder: Encoder) -> str:
    """Write a test that one phrase can say: a gap or none, a stretch of values, or a list or all but a list."""
    bands = test.bands
    source = encoder.by_name[bands.column]
    subject = _subject_text(bands, encoder)
    first = min(test.passing)
    if not bands.edges and not bands.groups:
        return _list_text(subject, gap_text(source), 1, is_negated=first == 0)
    if bands.role == "set":
        levels = [level for level in source.levels if level in bands.groups[0]]
        return _list_text(subject, levels_text(levels, source), len(levels), is_negated=first > 0)
    if len(test.passing) == 1:
        return _stretch_text(subject, bands, first, source)
    # Passing and failing bands take turns, and the second is the first of the single values.
    listed = [value_text(value, source, bands.role) for value in bands.edges[::2]]
    return _list_text(subject, ", ".join(listed), len(listed), is_negated=first == 0)


def _points_text(points: LinePoints, classes: Sequence[str]) -> str:
    if points is None:
        return "?"
    if len(points) == 1:
        return str(points[0])
    shares = [f"{share} for {name_text(label)}" for share, label in zip(points, classes, strict=True) if share]
    return ", ".join(shares) or f"0 for {name_text(classes[0])}"


def _line_text(line: RuleLine, encoder: Encoder, classes: Sequence[str]) -> str:
    tests = " and ".join(column_test_text(test, encoder) for test in line.tests)
    return f"{tests}: {_points_text(line.points, classes)}"


def _opening_lines(model: Model) -> list[str]:
    """Give the format's version, and say what the points are for."""
    lines = [f"version {RULES_VERSION}"]
    scale = model.description.scale
    score_scale = model.description.score_scale
    if score_scale is not None:
        lines += [f"points for {name_text(model.classes[score_scale.good])}", f"scaled {score_scale.text}"]
    elif len(model.classes) == 2:
        lines.append(f"points for {name_text(model.classes[model.decision_rule.favoured(0)])}")
    elif model.description.link == "log" and scale is not None:
        lines.append(f"each point adds {number_label(percent_of(scale.slope))}%")
    elif not model.classes and scale is not None and scale.slope > 0:
        lines.append(f"each point adds {number_label(scale.slope)}")
    return lines


def lines_text(
    questions: Iterable[Sequence[RuleLine]], model: Model, encoder: Encoder, closing: Sequence[str] = ()
) -> str:
    """Write some lines for the target of a model, with an empty line between questions."""
    paragraphs = [_opening_lines(model)]
    for lines in questions:
        paragraphs.append([_line_text(line, encoder, model.classes) for line in lines])
    paragraphs.append(list(closing))
    return "\n\n".join("\n".join(paragraph) for paragraph in paragraphs if paragraph) + "\n"


def _cutoff_lines(decision_rule: DecisionRule, slope: float) -> list[str]:
    """Say how totals become chances. With more than two classes a cut-off needs that, as it is no pass mark."""
    if not isinstance(decision_rule, ClassRule) or decision_rule.event is None or decision_rule.cutoff is None:
        return []
    offsets = []
    for weight, label in zip(decision_rule.class_weights, decision_rule.classes, strict=True):
        offset = 0.0 - math.log(weight)  # never -0.0
        offsets.append(f"{np.format_float_positional(offset, 10, trim='-')} for {name_text(label)}")
    per_cent = (100 * Decimal(repr(decision_rule.cutoff))).normalize()
    return [
        f"start at {', '.join(offsets)}",
        f"each point adds {number_label(slope)}",
        f"act from {per_cent:f}% for {name_text(decision_rule.classes[decision_rule.event])}",
    ]


def _closing_lines(model: Model) -> list[str]:
    """Say how a total becomes a prediction."""
    sheet = model.wording.sheet()
    scale = model.description.scale
    assert sheet is not None and scale is not None
    if sheet.labels:
        return [
            f"start with {_points_text(sheet.start, model.classes)}",
            *_cutoff_lines(model.decision_rule, scale.slope),
        ]
    if scale.score_scale is not None:
        mark = lowest_score_left(model.description, model.decision_rule)
        return [f"start with {sheet.start[0]}", f"act below {mark}"]
    if sheet.first_passing is not None:
        return [f"act from {sheet.first_passing.lowest}"]
    if sheet.ranges:  # No total passes, so the mark lies beyond them all.
        return [f"act from {sheet.ranges[-1].highest + 1}"]
    if model.description.link == "log":
        return [f"start at {number_label(amount_of(scale.intercept))}"]
    return [f"start at {number_label(scale.intercept)}"]


def rules_text(model: Model, fewest: bool = False) -> str:
    """Write a card as a file that can be edited and handed back, or used as a policy.

    With `fewest`, answers without points get no line.
    """
    questions = lines_of(model.description.tables, fewest)
    closing = [
        "# A policy keeps what follows. An edited card obeys a pass mark that you change, and fits the rest.",
        *_closing_lines(model),
        *review_lines(model),
    ]
    if model.training is not None and not model.training.held_out_rows:
        closing += ["", "# No rows were held out from this card, so an edit of it needs --refit-all.", ALL_ROWS]
    if model.training is not None and model.training.test_file:
        closing += ["", "# This card learnt from the whole table, so an edit of it needs --test.", ALL_ROWS]
    return f"{_HELP}\n{lines_text(questions, model, model.encoder, closing)}"
