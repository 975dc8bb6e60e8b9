"""What a card may ask about: each column in fine bins, with the shapes that a term on that column may have.

A *shape* gives each bin a value from 0 to 1, and a *term* is a shape with a coefficient. A bin that says nothing of a
shape, as the bin of gaps says nothing of a step, has the shape's mean and so counts as an average row. Under a gate,
the term that is chosen holds its shape less the shape's mean, so its values may be negative.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ndt_core.arrays import Floats, Ints, Mask
from ndt_core.models.binning import sorted_known
from ndt_core.models.description.bands import Bands
from ndt_core.models.directions import Directions
from ndt_core.models.edges import edges_for
from ndt_core.models.families.scorecard.scan import shapes_from_sorted_levels
from ndt_core.tables.encoding.columns import Columns
from ndt_core.tables.encoding.dense import measured_roles
from ndt_core.tables.encoding.features import OTHER, Input, Role

# Penalties, in units of `DraftCard.penalty_unit`. A shape that is found by a wider search pays more.
_BASE_PENALTY = 1.0  # for a shape that takes no search: a flag, or a staircase over the whole column
_PART_STAIRCASE_PENALTY = 2.5
_COARSE_STEP_PENALTY = 4.0
_FINE_STEP_PENALTY = 6.0
_SORTED_LEVEL_PENALTY = 0.6  # more, for each level that was sorted to find the shape
GATE_PENALTY = 8.0  # more, for a term under an "only if"

_FEWEST_ROWS = 3  # of a level with a bin of its own, and of gaps that get points of their own
_MOST_LEVELS = 60  # with a bin of their own


@dataclass(frozen=True, eq=False)
class Gate:
    """An "only if". A row passes it if its bin of the question `parent` is marked in `passes`."""

    parent: "CandidateQuestion"
    passes: Mask

    def passing_rows(self) -> Mask:
        return self.passes[self.parent.bins]


@dataclass(frozen=True, eq=False)
class CandidateQuestion:
    """One column, or one part of a date, that a card may ask about, of all rows or under a gate."""

    binning: Bands  # what each bin holds. The card's bands are made by joining bins
    bins: Ints  # each row's bin. Under a gate, the rows that do not pass are in one more bin
    is_seen: Mask  # for each bin, whether it holds real rows
    shapes: Floats  # `[shape, bin]`, for the shapes that are fixed in advance
    penalties: Floats  # for each of those shapes
    rises: Mask  # for each of those shapes, whether it rises with the column
    sorts_levels: bool = False  # whether more shapes come from sorting a category's levels by their residuals
    gate: Gate | None = None

    @property
    def n_bins(self) -> int:
        if self.gate:
            return len(self.binning) + 1
        return len(self.binning)

    @property
    def with_prerequisite(self) -> tuple["CandidateQuestion", ...]:
        """The questions that it takes to ask this one: any that its gate reads, and then itself."""
        if self.gate:
            return (self.gate.parent, self)
        return (self,)

    def under(self, gate: Gate) -> "CandidateQuestion":
        """Return the same question, asked only of the rows that pass the gate."""
        bins = np.where(gate.passing_rows(), self.bins, len(self.binning))
        return replace(self, bins=bins, gate=gate)

    def all_shapes(self, histogram: Floats, n_outputs: int) -> tuple[Floats, Floats]:
        """Return the shapes and their penalties: the fixed ones, and any that sort the levels by this histogram."""
        if not self.sorts_levels:
            return self.shapes, self.penalties
        sorted_shapes = shapes_from_sorted_levels(histogram, n_outputs, self.is_seen)
        n_levels = len(sorted_shapes)
        sorted_penalties = np.full(n_levels, _BASE_PENALTY + _SORTED_LEVEL_PENALTY * n_levels)
        return np.concatenate([self.shapes, sorted_shapes]), np.concatenate([self.penalties, sorted_penalties])

    def required_signs(self, directions: Directions, n_shapes: int) -> Ints:
        """Return the sign that the coefficient of each of `all_shapes` must have, or 0 where it is free.

        A column's direction binds the shapes that rise with the column. Levels with no order have no such shape.
        """
        if self.sorts_levels:
            return np.zeros(n_shapes, np.intp)
        return self.rises * directions.sign(self.binning.column)


@dataclass(frozen=True, eq=False)
class CardTerm:
    """One shape on one question. The fit holds its coefficient."""

    question: CandidateQuestion
    shape: Floats  # a value for each bin. Under a gate it is centred, and is 0 for the rows that do not pass
    penalty: float
    sign: int = 0  # that its coefficient must have, if its column has a direction

    def values_by_row(self) -> Floats:
        return self.shape.astype(np.float32)[self.question.bins]


class _ShapeSet(NamedTuple):
    """Shapes over the first bins of `binning`, which are those of the known values or levels."""

    binning: Bands
    shapes: Floats  # `[shape, bin]`
    penalties: list[float]
    rise_with_column: bool


def candidate_questions(columns: Columns, n_real_rows: int) -> Iterator[CandidateQuestion]:
    """Yield a question for each column, or part of a date, that varies. Only the real rows shape the bins."""
    for source in columns.inputs.values():
        for question in _questions_on_column(source, columns, n_real_rows):
            if len(question.shapes):
                yield question


def _questions_on_column(source: Input, columns: Columns, n_real_rows: int) -> Iterator[CandidateQuestion]:
    if source.kind != "categorical":
        for role in measured_roles(source):
            values = columns.measured(source.name, role)[:n_real_rows]
            yield _make_question(_steps_and_staircases(values, source, role), columns, n_real_rows)
        return

    codes = columns.arrays[source.name][:n_real_rows]
    if source.ordered:
        yield _make_question(_steps_over_ordered_levels(codes, source), columns, n_real_rows)
        return
    flags = _level_flags(codes, source)
    n_levels = flags.shapes.shape[1]
    yield replace(_make_question(flags, columns, n_real_rows), sorts_levels=n_levels > 2)


def _make_question(known: _ShapeSet, columns: Columns, n_real_rows: int) -> CandidateQuestion:
    """Return the question with these shapes, extended to the bins of gaps and of other levels."""
    bins = known.binning.answers(columns).astype(np.uint8)
    n_bins = len(known.binning)
    n_shapes, n_known_bins = known.shapes.shape
    counts = np.bincount(bins[:n_real_rows], minlength=n_bins)

    # In the remaining bins, each shape has its mean.
    known_counts = counts[:n_known_bins]
    means = known.shapes @ known_counts / max(known_counts.sum(), 1)
    shapes = np.column_stack([known.shapes, np.tile(means[:, None], n_bins - n_known_bins)])

    # A remaining bin gets a flag of its own if enough rows fall in it, though not all.
    flagged = [index for index in range(n_known_bins, n_bins) if _FEWEST_ROWS <= counts[index] < n_real_rows]
    flags = np.eye(n_bins)[flagged]
    return CandidateQuestion(
        binning=known.binning,
        bins=bins,
        is_seen=counts > 0,
        shapes=np.vstack([shapes, flags]),
        penalties=np.array(known.penalties + [_BASE_PENALTY] * len(flags)),
        rises=np.array([known.rise_with_column] * n_shapes + [False] * len(flags), bool),
    )


def _steps_and_staircases(values: Floats, source: Input, role: Role) -> _ShapeSet:
    """Return a step at each round edge among a column's values, and staircases, each the mean of several steps."""
    edges = edges_for(sorted_known(values), source, role)
    n_edges = len(edges.all)
    steps = np.triu(np.ones((n_edges, n_edges + 1)), 1)
    penalties = []
    for edge in edges.all:
        if n_edges == 1:
            penalties.append(_BASE_PENALTY)
        elif edge in edges.coarse:
            penalties.append(_COARSE_STEP_PENALTY)
        else:
            penalties.append(_FINE_STEP_PENALTY)

    staircases = []
    for stair_edges, spans_column in edges.staircases.items():
        staircases.append(steps[np.searchsorted(edges.all, stair_edges)].mean(axis=0))
        penalties.append(_BASE_PENALTY if spans_column else _PART_STAIRCASE_PENALTY)
    binning = Bands(source.name, role, edges.all, manner=edges.manner)
    return _ShapeSet(binning, np.vstack([steps, *staircases]), penalties, rise_with_column=True)


def _steps_over_ordered_levels(codes: Ints, source: Input) -> _ShapeSet:
    """Return the shapes of an ordered category. They are those of a numeric column that holds each level's rank."""
    as_numeric = _steps_and_staircases(np.where(codes < 0, np.nan, codes), source, "set")
    group_starts = np.ceil(as_numeric.binning.edges).astype(int).tolist()
    stretches = (source.levels[start:end] for start, end in pairwise([0, *group_starts, None]))
    groups = tuple(levels for levels in stretches if levels)
    binning = Bands(source.name, "set", groups=groups)
    return as_numeric._replace(binning=binning, shapes=as_numeric.shapes[:, : len(groups)])


def _level_flags(codes: Ints, source: Input) -> _ShapeSet:
    """Return a flag for each common level of a category, against all the other levels."""
    counts = np.bincount(codes[codes >= 0], minlength=len(source.levels))
    commonest_first = np.argsort(-counts, kind="stable")[:_MOST_LEVELS]
    common = sorted(code for code in commonest_first if counts[code] >= _FEWEST_ROWS)
    binning = Bands(source.name, "set", groups=tuple((source.levels[code],) for code in common))

    # The rare and the unseen levels together count as one more level, if training had any.
    n_levels = len(common)
    if len(common) < np.count_nonzero(counts) or (codes == OTHER).any():
        n_levels += 1
    flags = np.eye(n_levels)
    if n_levels <= 2:  # the last flag would say nothing new
        flags = flags[:-1]
    # The best of n flags gains about 2 log n more by chance than a single one.
    penalty = _BASE_PENALTY + 2 * float(np.log(max(len(flags), 1)))
    return _ShapeSet(binning, flags, [penalty] * len(flags), rise_with_column=False)
