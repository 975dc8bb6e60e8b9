"""A rate sheet as HTML, with a worked example and the range of its predictions."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
from markupsafe import Markup

from ndt_core.models.description.rate_lines import RateLine
from ndt_core.models.edges import choose_rounder
from ndt_core.models.model import Model
from ndt_core.models.words.rate_sheet_wording import RateSheetWording, WordedLine
from ndt_core.numerals import number, percent, signed
from ndt_core.tables.encoding.columns import Columns
from ndt_core.tables.encoding.features import OTHER, Input
from ndt_core.tasks.number_rule import NumberRule
from ndt_core.views.templating import render

_RANGE_DIGITS = 3
_EXAMPLE_DAY = 19_886  # 12 June 2024, for a date of which only the month, the weekday or the hour is read
_EXAMPLE_HOUR = 12

# In print. Sizes are in typographic points.
_PAGE_HEIGHT = 780
_FULL_SIZE = 8.5
_SMALLEST_SIZE = 6.0
_ROW_HEIGHT = 1.3  # times the size, without the rule below the row
_RULE_HEIGHT = 0.75
_LETTERS_IN_A_ROW = 48
_OTHER_ROWS = 11  # for the heading, how to read it, the example's start and result, and the notes

_Shares = Sequence[float]  # of the fitted rows, for each node


@dataclass(frozen=True)
class _PrintedPart:
    words: str
    amount: str
    share: float


def _node_shares(model: Model) -> _Shares:
    """Return the share of the fitted rows at each node. They are all 0 for a model that does not remember them."""
    if model.training is None:
        return [0.0] * model.form.node_counts[0]
    (nodes,) = model.training.nodes
    return [sum(node.tally) / sum(nodes[0].tally) for node in nodes]


def _printed_parts(line: RateLine, worded: WordedLine, shares: _Shares) -> list[_PrintedPart]:
    """Return a line's rows. Those for other levels and for gaps are one if they have the same amount."""
    parts = [_PrintedPart(part.words, part.amount, shares[worded.first_node + part.place]) for part in worded.parts]
    *named, other, gap = parts
    if line.bands.role == "set" and other.amount == gap.amount:
        return [*named, _PrintedPart(f"{other.words}, or {gap.words}", gap.amount, other.share + gap.share)]
    return parts


def _example_value(line: RateLine, source: Input, shares: _Shares) -> float:
    """Return a round value in the commonest part of a line on a number or a date."""
    if line.stretches:
        stretch = line.stretches[int(np.argmax(shares[: len(line.stretches)]))]
        quarter = (stretch.high - stretch.low) / 4
        low = stretch.low + quarter
        if stretch.unit >= 1 and quarter < 1:  # A short stretch of whole numbers has none near its middle.
            return stretch.high
        return choose_rounder(source, line.bands.role)(low, low + 2 * quarter, low + quarter)
    edges = line.bands.edges or (0.0,)
    answer = int(np.argmax(shares[: line.bands.gap_answer]))
    return edges[answer - 1] if answer else edges[0] - 1


def _example_cell(line: RateLine, source: Input, shares: _Shares) -> Any:
    """Return an example's cell in a line's column, as `Columns` holds it. `shares` are those of the line's parts."""
    if source.kind == "categorical":
        groups = line.bands.groups
        if not groups:
            return 0 if source.levels else OTHER
        return source.levels.index(groups[int(np.argmax(shares[: len(groups)]))][0])
    if source.kind == "numeric":
        return _example_value(line, source, shares)
    day = _example_value(line, source, shares) if line.bands.role == "date" else _EXAMPLE_DAY
    return np.datetime64(int(day), "D") + np.timedelta64(_EXAMPLE_HOUR, "h")


def _example_row(model: Model, worded_lines: Sequence[WordedLine], shares: _Shares) -> Columns:
    """Return a row that is made up from the sheet itself, so that it is nobody's."""
    inputs = model.encoder.by_name
    lines = model.description.rate_lines
    cells: dict[str, Any] = {}
    for line, worded in zip(lines, worded_lines, strict=True):
        if line.column not in cells or line.bands.role == "date":
            cells[line.column] = _example_cell(line, inputs[line.column], shares[worded.first_node :])
    # A column that only an "only if" reads gets a value that passes it.
    for test in (test for line in lines for test in line.only_if):
        passes = [float(answer in test.passing) for answer in range(len(test.bands))]
        cells.setdefault(test.column, _example_cell(RateLine(test.bands, ()), inputs[test.column], passes))
    return Columns(inputs, {name: np.array([cell]) for name, cell in cells.items()}, 1)


def _range_rows(rule: NumberRule, with_unit: Callable[[str], str]) -> list[tuple[str, str]]:
    """Return each band of predictions with what its range adds, or nothing for a model that has no ranges."""
    if not any(rule.below) and not any(rule.above):
        return []
    ends = ["", *(with_unit(number(edge, _RANGE_DIGITS)) for edge in rule.edges), ""]
    rows = []
    for (low, high), below, above in zip(pairwise(ends), rule.below, rule.above, strict=True):
        if low and high:
            band = f"{low} to {high}"
        elif low or high:
            band = f"over {low}" if low else f"up to {high}"
        else:
            band = "any"
        reach = " to ".join(with_unit(signed(end, _RANGE_DIGITS)) for end in (below, above))
        rows.append((band, reach))
    return rows


def _print_size(parts_by_line: Sequence[Sequence[_PrintedPart]], n_remarks: int) -> float:
    """Return the size of type in which a sheet should just fit one page. Its lines stand in two columns."""
    heights = [2 + sum(1 + len(part.words) // _LETTERS_IN_A_ROW for part in parts) for parts in parts_by_line]
    # No line is split between the columns, so one may be longer by half the longest line.
    n_rows = (sum(heights) + max(heights, default=0) / 2) / 2
    n_rows += 1.5 * len(heights) + n_remarks + _OTHER_ROWS  # A row of the example may wrap.
    size = (_PAGE_HEIGHT / n_rows - _RULE_HEIGHT) / _ROW_HEIGHT
    return min(max(size, _SMALLEST_SIZE), _FULL_SIZE)


def rate_sheet_html(model: Model, with_remarks: bool = True) -> Markup:
    """Return a rate sheet as HTML."""
    wording = model.wording
    rule = model.decision_rule
    assert isinstance(wording, RateSheetWording) and isinstance(rule, NumberRule)
    shares = _node_shares(model)
    lines = zip(model.description.rate_lines, wording.worded_lines, strict=True)
    parts_by_line = [_printed_parts(line, worded, shares) for line, worded in lines]
    remarks = model.notes if with_remarks else ()
    n_title_rows = 2 if model.words.title else 0
    example = _example_row(model, wording.worded_lines, shares)
    worked = wording.work_out(example)
    (scores,) = model.form.scores(example)
    example_ends = [wording.in_target_unit(number(float(end), _RANGE_DIGITS)) for end in rule.ranges(scores)]

    html = render(
        "rate_sheet.html",
        title=model.words.title,
        target=model.predicted,
        wording=wording,
        lines=list(zip(wording.worded_lines, parts_by_line, strict=True)),
        print_size=_print_size(parts_by_line, len(remarks) + n_title_rows),
        has_shares=model.training is not None,
        worked=worked,
        total=wording.total_text(worked),
        is_raised_to_zero=bool(rule.predict(scores) != scores[0]),
        ranges=_range_rows(rule, wording.in_target_unit),
        example_range=" and ".join(example_ends),
        remarks=remarks,
        percent=percent,
        short=model.words.abbreviate,
    )
    return Markup(html)


def rate_sheet_page(model: Model) -> str:
    """Return a rate sheet as a file of its own, to be printed on A4."""
    return render(
        "scorecard_page.html",
        kind="Rate sheet",
        title=model.words.title,
        target=model.predicted,
        card=rate_sheet_html(model),
        is_long=False,
    )
