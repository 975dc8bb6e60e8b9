"""The lines that a rate sheet may have, before any coefficient is fitted.

No part of a line rests on fewer than ten rows. A gap, or any other level, that fewer rows have gets what an average
row does.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise

import numpy as np

from ndt_core.arrays import Floats, Ints, Mask
from ndt_core.models.binning import sorted_known
from ndt_core.models.description.bands import Bands
from ndt_core.models.description.column_tests import ColumnTest
from ndt_core.models.directions import Directions
from ndt_core.models.edges import choose_rounder, even_bands, manner_of
from ndt_core.tables.disclosure import FEWEST_ROWS_OF_A_LEVEL
from ndt_core.tables.encoding.columns import Columns
from ndt_core.tables.encoding.dense import measured_roles
from ndt_core.tables.encoding.features import Input, Role

FEWEST_ROWS = FEWEST_ROWS_OF_A_LEVEL

_TAIL = 0.005  # of the rows at either end, whose values are held in
_SLACK_OF_AN_END = 0.025  # of a column's range, by which either end may move to reach a round number
_BANDS_FOR_BENDS = 12  # of like size. A line may bend at the round edges between them
_FEW_VALUES = 25  # A column with no more whole values may bend at each, and may be tested by an "only if".
_MOST_LEVELS = 40  # with an amount of their own
# Outside these widths of a range, its rates would come near the limits of a float.
_NARROWEST = 1e-100
_WIDEST = 1e100

_MOST_ROWS_KEPT = 100_000

_SMALLEST_GATED_SHARE = 0.05  # of the rows, on either side of an "only if"
_MOST_GATES_OF_A_COLUMN = 3


@dataclass(frozen=True, eq=False)
class Draft:
    """A line's terms, each of which gets one coefficient.

    A line on a number has `knots`. Its first terms are *ramps*, each rising from 0 at one knot to 1 at the next. Any
    other line has a term for each step between its answers, if they have an order, or else for each level. The last
    terms are flags: for gaps, for other levels, and for passing the `gate`, which is the line's "only if".
    """

    bands: Bands
    columns: Columns
    passes: Mask  # the rows that the line applies to
    gate: ColumnTest | None
    knots: tuple[float, ...]
    has_order: bool
    other_as: int | None = None  # the answer whose amount other levels share, if they have a place on a scale
    averaged_at_gate: Mask | None = None  # the `averaged_rows` of the line on the column that the gate tests

    @property
    def column(self) -> str:
        return self.bands.column

    @property
    def n_named(self) -> int:
        """The number of answers before those for any other level and for gaps."""
        return self.bands.other_answer if self.bands.role == "set" else self.bands.gap_answer

    @property
    def n_shape_terms(self) -> int:
        """The number of terms before the flags."""
        if self.knots:
            return len(self.knots) - 1
        return self.n_named - 1 if self.has_order else self.n_named

    @property
    def parts_values(self) -> bool:
        """Whether it can tell known values apart, and not just the gaps or the other levels from the rest."""
        return bool(self.knots) or self.n_named > 1

    @cached_property
    def answers(self) -> Ints:
        answers = self.bands.answers(self.columns)
        if self.other_as is None:
            return answers
        return np.where(answers == self.bands.other_answer, self.other_as, answers)

    @cached_property
    def counts(self) -> Ints:
        """The rows that give each answer, among those that the line applies to."""
        return np.bincount(self.answers[self.passes], minlength=len(self.bands))

    @cached_property
    def averaged_rows(self) -> Mask:
        """The rows whose gap or other level is too rare to learn from, so that each term has its mean for them."""
        return (self.answers >= self.n_named) & (self.counts < FEWEST_ROWS)[self.answers]

    def _ramps(self) -> Floats:
        """Return `[ramp, row]`. They are 0 for a gap."""
        knots = np.array(self.knots)[:, None]
        values = self.columns.exact(self.column, self.bands.role)
        held = np.fmin(np.fmax(values, knots[0]), knots[-1])
        return ((held - knots[:-1]) / np.diff(knots, axis=0)).clip(0, 1)

    @cached_property
    def terms_by_answer(self) -> Floats:
        """`[term, answer]`: each term's value for an answer, before any ramp of a known value is added."""
        n_named = self.n_named
        n_named_rows = self.counts[:n_named].sum()
        shapes = np.zeros((self.n_shape_terms, len(self.bands)))
        if self.knots:
            means = self._ramps() @ self.passes / n_named_rows
        else:
            shapes[:, :n_named] = np.triu(np.ones((n_named - 1, n_named)), 1) if self.has_order else np.eye(n_named)
            means = shapes @ self.counts / n_named_rows
        shapes[:, n_named:] = means[:, None]

        is_flagged = (np.arange(len(self.bands)) >= n_named) & (self.counts >= FEWEST_ROWS)
        terms = [shapes, np.eye(len(self.bands))[is_flagged]]
        if self.gate is not None:
            terms.append(np.ones((1, len(self.bands))))
        table = np.vstack(terms)
        if self.other_as is not None:
            table[:, self.bands.other_answer] = table[:, self.other_as]
        return table

    @property
    def term_values(self) -> Floats:
        """`[term, row]`. On a large table they are worked out anew each time, as many drafts would fill the memory."""
        if len(self.columns) > _MOST_ROWS_KEPT:
            return self._work_out_term_values()
        return self._kept_term_values

    @cached_property
    def _kept_term_values(self) -> Floats:
        return self._work_out_term_values()

    def _work_out_term_values(self) -> Floats:
        values = self.terms_by_answer.take(self.answers, axis=1)
        if self.knots:
            values[: self.n_shape_terms] += self._ramps()
        if self.gate is not None:
            values *= self.passes
        if self.averaged_at_gate is not None:
            # Else only these few rows would tell this line from an amount on the tested column's own, and two huge
            # amounts that cancel for all other rows could be fitted to them.
            values[:, self.averaged_at_gate] = values[:, ~self.averaged_at_gate].mean(axis=1, keepdims=True)
        return values

    def bent_at(self, places: Sequence[int]) -> "Draft":
        """Return the line with only its ends, and the inner knots at these places."""
        inner = (self.knots[place] for place in sorted(places))
        return replace(self, knots=(self.knots[0], *inner, self.knots[-1]))

    def stepping_at(self, steps: Sequence[int]) -> "Draft":
        """Return the line with only these of its steps. Step `n` leads from the answer `n` to the next."""
        return self.grouped_as(np.searchsorted(steps, np.arange(self.n_named)).tolist())

    def grouped_as(self, groups: Sequence[int]) -> "Draft":
        """Return the line with one answer for all the named ones that have the same entry in `groups`."""
        bands, new_answers = self.bands.merged([*groups, *range(-len(self.bands), -self.n_named)])
        return replace(self, bands=bands, other_as=None if self.other_as is None else new_answers[self.other_as])

    def binned(self) -> tuple[Ints, Floats]:
        """Return each row's bin, and where each bin lies along the column, from 0 to 1. A bin out of order has NaN."""
        if not self.knots:
            positions = np.full(len(self.bands), np.nan)
            if self.has_order:
                positions[: self.n_named] = np.linspace(0, 1, self.n_named)
            return self.answers, positions

        # Each end is a bin of its own, since many rows often share it. The last bin is for gaps.
        knots = np.array(self.knots)
        values = self.columns.exact(self.column, self.bands.role)
        bins = np.where(np.isnan(values), len(knots), np.searchsorted(knots[:-1], values))
        middles = np.concatenate([knots[:1], knots[:-1] / 2 + knots[1:] / 2, [np.nan]])
        return bins, (middles - knots[0]) / (knots[-1] - knots[0])


def finest_drafts(columns: Columns, directions: Directions) -> Iterator[Draft]:
    """Yield a line for each column, or part of a date, in which enough rows differ."""
    for source in columns.inputs.values():
        roles = ("set",) if source.kind == "categorical" else measured_roles(source)
        for role in roles:
            if not directions.allows(source.name, role):
                continue
            draft = finest_draft(columns, source.name, role, gate=None)
            if draft is not None:
                yield draft


def finest_draft(columns: Columns, column: str, role: Role, gate: ColumnTest | None) -> Draft | None:
    """Return the line with every knot or answer that the rows which pass the gate can bear, or None if it is flat."""
    source = columns.inputs[column]
    passes = np.ones(len(columns), bool) if gate is None else gate.holds(columns)
    draft = Draft(Bands(column, role), columns, passes, gate, knots=(), has_order=True)
    if role != "set":
        draft = _on_numbers(draft, source, sorted_known(columns.measured(column, role)[passes]))
    elif source.ordered:
        draft = _on_ordered_levels(draft, source, source.on_scale(columns.arrays[column][passes]))
    else:
        draft = _on_levels(draft, source, columns.arrays[column][passes])
    if draft.knots:
        return draft
    has_enough_rows = draft.counts >= FEWEST_ROWS
    if draft.n_named and has_enough_rows[0] and has_enough_rows.sum() > 1:
        return draft
    return None


def _with_enough_rows_between(
    cuts: Iterable[float], rows_below: Iterable[int], n_rows: int, fewest: int
) -> list[float]:
    """Return those of some rising cuts that leave at least `fewest` rows in every part."""
    kept = []
    rows_before = 0
    for cut, n_below in zip(cuts, rows_below, strict=True):
        if min(n_below - rows_before, n_rows - n_below) >= fewest:
            kept.append(cut)
            rows_before = n_below
    return kept


def _on_numbers(draft: Draft, source: Input, ordered: Floats) -> Draft:
    """Give a line knots, or else bands if its column has two values or comes round again, as a month does."""
    role = draft.bands.role
    distinct = ordered[np.flatnonzero(np.diff(ordered, prepend=-np.inf))]
    if role in ("value", "date") and len(distinct) > 2:
        return replace(draft, knots=_find_knots(ordered, distinct, source, role))
    rounder = choose_rounder(source, role)
    cuts = [rounder(low, high, high) for low, high in pairwise(distinct.tolist())]
    edges = _with_enough_rows_between(cuts, ordered.searchsorted(cuts), len(ordered), FEWEST_ROWS)
    return replace(draft, bands=Bands(source.name, role, tuple(edges), manner=manner_of(distinct, source, role)))


def _has_few_whole_values(distinct: Floats) -> bool:
    return len(distinct) <= _FEW_VALUES and bool((distinct == distinct.round()).all())


def _find_knots(ordered: Floats, distinct: Floats, source: Input, role: Role) -> tuple[float, ...]:
    """Return the round ends within which a column's values are held, and the round values where it may bend."""
    n_rows = len(ordered)
    n_in_tail = max(int(_TAIL * n_rows), 1)
    low = ordered.item(n_in_tail)
    high = ordered.item(-1 - n_in_tail)
    if not _NARROWEST < high - low < _WIDEST:
        return ()
    rounder = choose_rounder(source, role)
    slack = _SLACK_OF_AN_END * (high - low)
    if role == "date":
        slack = max(slack, 1.0)
    low = rounder(low - slack, low + slack, low)
    high = rounder(high - slack, high + slack, high)
    n_above_low = n_rows - ordered.searchsorted(low, "right")
    if low >= high or min(n_above_low, ordered.searchsorted(high)) < FEWEST_ROWS:
        return ()

    cuts: Sequence[float] = distinct.tolist()
    if not _has_few_whole_values(distinct):
        cuts = even_bands(ordered, source, role, _BANDS_FOR_BENDS, slack_in_bands=0.5)
    cuts = [cut for cut in cuts if low < cut < high]
    # The rows at the low end say nothing of the first rate, so they are not counted.
    rows_below = ordered.searchsorted(cuts, "right") - (n_rows - n_above_low)
    return (low, *_with_enough_rows_between(cuts, rows_below, int(n_above_low), FEWEST_ROWS), high)


def _on_ordered_levels(draft: Draft, source: Input, codes: Ints) -> Draft:
    """Give a line an answer for each step of a scale. A rare step joins its neighbour."""
    counts = np.bincount(codes[codes >= 0], minlength=len(source.levels))
    n_rows = int(counts.sum())
    fewest = FEWEST_ROWS
    if len(counts) > _MOST_LEVELS:
        fewest = max(fewest, n_rows // _MOST_LEVELS)
    starts = _with_enough_rows_between(range(1, len(counts)), counts.cumsum()[:-1], n_rows, fewest)
    ends = [0, *map(int, starts), len(counts)]
    groups = tuple(source.levels[start:end] for start, end in pairwise(ends) if start < end)
    bands = Bands(source.name, "set", groups=groups)
    if source.other_place is None:
        return replace(draft, bands=bands)
    return replace(draft, bands=bands, other_as=bands.answers_of_levels(source.levels)[source.other_place])


def _on_levels(draft: Draft, source: Input, codes: Ints) -> Draft:
    """Give a line an answer for each common level, the commonest first."""
    counts = np.bincount(codes[codes >= 0], minlength=len(source.levels))
    commonest_first = np.argsort(-counts, kind="stable")[:_MOST_LEVELS]
    groups = tuple((source.levels[code],) for code in commonest_first if counts[code] >= FEWEST_ROWS)
    return replace(draft, bands=Bands(source.name, "set", groups=groups), has_order=False)


def gates_on(draft: Draft) -> list[ColumnTest]:
    """Return the tests on a line's column that may be another line's "only if".

    A measure offers none, since the smallest change in it could then make the prediction jump.
    """
    bands = draft.bands
    if draft.knots:
        distinct = np.unique(sorted_known(draft.columns.measured(draft.column, bands.role)))
        if bands.role == "date" or not _has_few_whole_values(distinct):
            return []
        manner = manner_of(distinct, draft.columns.inputs[draft.column], bands.role)
        bands = replace(bands, edges=tuple(distinct[1:].tolist()), manner=manner)
    n_named = len(bands.groups) or bands.gap_answer
    shares = np.bincount(bands.answers(draft.columns), minlength=len(bands))[:n_named] / len(draft.columns)

    if draft.has_order:
        # Part the scale near its quartiles, and test for the rarer side.
        shares_below = shares.cumsum()[:-1]
        quartiles = np.arange(1, _MOST_GATES_OF_A_COLUMN + 1) / (_MOST_GATES_OF_A_COLUMN + 1)
        cuts = {int(np.abs(shares_below - quartile).argmin()) for quartile in quartiles if len(shares_below)}
        sides = [range(cut + 1) if shares_below[cut] < 0.5 else range(cut + 1, n_named) for cut in sorted(cuts)]
    elif n_named == 2:
        sides = [range(1, 2)]
    else:
        sides = [range(answer, answer + 1) for answer in range(min(n_named, _MOST_GATES_OF_A_COLUMN))]

    fewest_share = max(_SMALLEST_GATED_SHARE, 2 * FEWEST_ROWS / len(draft.columns))
    return [_test_for(bands, side) for side in sides if fewest_share <= shares[side].sum() <= 1 - fewest_share]


def _test_for(bands: Bands, answers: range) -> ColumnTest:
    """Return the test for a run of answers, on bands that tell apart nothing else."""
    if bands.role == "set":
        levels = tuple(sorted(level for answer in answers for level in bands.groups[answer]))
        return ColumnTest.for_answer(replace(bands, groups=(levels,)), 0)
    merged, new_answers = bands.merged([answer in answers for answer in range(len(bands))])
    return ColumnTest.for_answer(merged, new_answers[answers[0]])


def opposite_gate(gate: ColumnTest) -> ColumnTest:
    """Return the test that the other known values pass."""
    return ColumnTest(gate.bands, frozenset(range(gate.bands.gap_answer)) - gate.passing)
