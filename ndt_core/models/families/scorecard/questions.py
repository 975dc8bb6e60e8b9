"""What a card may ask about: each column in fine bins, with the shapes that a term on that column may have.

A *shape* gives each bin a value from 0 to 1, and a *term* is a shape with a coefficient. A bin that says nothing of a
shape, as the bin of gaps says nothing of a step, has the shape's mean and so counts as an average row. Under a gate,
the term that is chosen holds its shape less the shape's mean, so its values may be negative.

No line of a card may rest on a handful of rows. Here, no shape has a band of too few, and gaps or other levels of too
few are given nothing to learn. The search sees to it that several terms together leave no such band either.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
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

# The real rows that a line of the card needs for points of its own. A very small table asks for a share of its rows.
_ROWS_OF_A_LINE = 10
_ROWS_OF_A_LINE_AT_LEAST = 3
_LINES_OF_A_SMALL_TABLE = 8

_ROWS_OF_A_LEVEL = 5  # to be sorted into a group of levels, whose line still needs its rows
_MOST_LEVELS = 60  # with a bin of their own


def fewest_rows_of_a_line(n_real_rows: int) -> int:
    """Return how many real rows a line needs. The number never grows past ten, so a rare event keeps its rule.

    >>> [fewest_rows_of_a_line(n_rows) for n_rows in (20, 40, 80, 1_000_000)]
    [3, 5, 10, 10]
    """
    return min(max(n_real_rows // _LINES_OF_A_SMALL_TABLE, _ROWS_OF_A_LINE_AT_LEAST), _ROWS_OF_A_LINE)


def _fewest_rows_of_a_level(n_real_rows: int) -> int:
    return min(_ROWS_OF_A_LEVEL, fewest_rows_of_a_line(n_real_rows))


class _ShapeSet(NamedTuple):
    """Shapes over the first bins of `binning`, which are those of the known values or levels."""

    binning: Bands
    shapes: Floats  # `[shape, bin]`
    penalties: Floats
    rise_with_column: bool
    bin_of_other_levels: int | None = None  # the bin whose rows and points they share, if they have a place on a scale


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

    known: _ShapeSet  # the column's shapes, before they are fitted to the rows that are asked
    bins: Ints  # each row's bin. Under a gate, the rows that do not pass are in one more bin
    n_real_rows: int
    counts: Ints  # for each bin, its real rows that are asked
    is_learnt: Mask  # for each bin, whether terms tell its points. Any other bin gets those of an average row
    shapes: Floats  # `[shape, bin]`, for the shapes that are fixed in advance
    penalties: Floats  # for each of those shapes
    rises: Mask  # for each of those shapes, whether it rises with the column
    gate: Gate | None = None

    @property
    def binning(self) -> Bands:
        """What each bin holds. The card's bands are made by joining bins."""
        return self.known.binning

    @property
    def sorts_levels(self) -> bool:
        """Whether more shapes come from sorting a category's levels by their residuals."""
        return not self.known.rise_with_column and self.known.shapes.shape[1] > 2

    @property
    def has_shapes(self) -> bool:
        """Whether there is any shape to try. There is none if too few rows differ from the others."""
        return len(self.shapes) > 0 or (self.sorts_levels and int(self.is_learnt.sum()) > 1)

    @property
    def has_value_shapes(self) -> bool:
        """Whether some shape tells known values apart, and not just the gaps or the other levels from the rest."""
        if self.sorts_levels and int(self.is_in_a_band.sum()) > 1:
            return True
        return any(self.parts_values(shape) for shape in self.shapes)

    def parts_values(self, by_bin: Floats | Ints) -> bool:
        """Return whether a shape, or any other entries for the bins, differ between the bins that are in bands."""
        in_bands = by_bin[: len(self.binning)][self.is_in_a_band]
        return bool((in_bands != in_bands[:1]).any())

    @cached_property
    def is_in_a_band(self) -> Mask:
        """For each bin, whether it shares a line with the bins that are like it. Gaps and other levels never do."""
        return self.is_learnt & (np.arange(len(self.binning)) < _count_named_bins(self.binning))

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

    def copy_to_other_levels(self, by_bin: Floats | Ints | Mask) -> None:
        """Give other levels the entry of the bin in which they have their place, if they have one."""
        if self.known.bin_of_other_levels is not None:
            by_bin[self.binning.other_answer] = by_bin[self.known.bin_of_other_levels]

    def under(self, gate: Gate) -> "CandidateQuestion":
        """Return the same question, asked only of the rows that pass the gate."""
        bins = np.where(gate.passing_rows(), self.bins, len(self.binning))
        return _make_question(self.known, bins, self.n_real_rows, gate)

    def all_shapes(self, histogram: Floats, n_outputs: int) -> tuple[Floats, Floats]:
        """Return the shapes and their penalties: the fixed ones, and any that sort the levels by this histogram."""
        if not self.sorts_levels:
            return self.shapes, self.penalties
        sorted_shapes = shapes_from_sorted_levels(histogram, n_outputs, self.is_learnt)
        _fill_with_means(sorted_shapes, self.is_learnt, self.counts)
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


def candidate_questions(columns: Columns, n_real_rows: int) -> Iterator[CandidateQuestion]:
    """Yield a question for each column, or part of a date, that varies. Only the real rows shape the bins."""
    for source in columns.inputs.values():
        for known in _shapes_on_column(source, columns, n_real_rows):
            bins = known.binning.answers(columns).astype(np.uint8)
            if known.bin_of_other_levels is not None:
                bins[bins == known.binning.other_answer] = known.bin_of_other_levels
            question = _make_question(known, bins, n_real_rows)
            if question.has_shapes:
                yield question


def allowed_questions(columns: Columns, n_real_rows: int, directions: Directions) -> list[CandidateQuestion]:
    """Return the candidate questions, less those on a part of a date that its direction rules out."""
    questions = candidate_questions(columns, n_real_rows)
    return [question for question in questions if directions.allows(question.binning.column, question.binning.role)]


def _shapes_on_column(source: Input, columns: Columns, n_real_rows: int) -> Iterator[_ShapeSet]:
    if source.kind != "categorical":
        for role in measured_roles(source):
            yield _steps_and_staircases(columns.measured(source.name, role)[:n_real_rows], source, role)
        return

    codes = columns.arrays[source.name][:n_real_rows]
    if source.ordered:
        yield _steps_over_ordered_levels(source.on_scale(codes), source)
    else:
        yield _level_flags(codes, source)


def _count_named_bins(binning: Bands) -> int:
    """Return the number of bins before those for any other level and for gaps."""
    return binning.other_answer if binning.role == "set" else binning.gap_answer


def _make_question(known: _ShapeSet, bins: Ints, n_real_rows: int, gate: Gate | None = None) -> CandidateQuestion:
    """Return the question with those of a column's shapes that its real rows can bear, extended to all its bins."""
    n_bins = len(known.binning)
    counts = np.bincount(bins[:n_real_rows], minlength=n_bins)[:n_bins]
    fewest_rows = fewest_rows_of_a_line(n_real_rows)
    n_known_bins = known.shapes.shape[1]
    n_named_bins = _count_named_bins(known.binning)

    # Gaps and other levels are lines by themselves. A bin in an order lies within some band, even if it has no rows.
    is_learnt = counts >= fewest_rows
    if known.rise_with_column:
        is_learnt[:n_named_bins] = True
        known_shapes = _without_thin_bands(known.shapes, counts[:n_known_bins], fewest_rows)
    else:
        is_learnt[:n_named_bins] = counts[:n_named_bins] >= _fewest_rows_of_a_level(n_real_rows)
        known_shapes = known.shapes
    shapes = np.zeros((len(known_shapes), n_bins))
    shapes[:, :n_known_bins] = known_shapes

    # A shape must set enough rows apart from enough others. In the bins of which it says nothing, it has its mean.
    is_shaped = is_learnt & (np.arange(n_bins) < n_known_bins)
    rows_above_zero = (shapes > 0) @ (counts * is_shaped)
    is_borne = (rows_above_zero >= fewest_rows) & (counts[is_shaped].sum() - rows_above_zero >= fewest_rows)
    shapes = shapes[is_borne]
    _fill_with_means(shapes, is_shaped, counts)

    # A remaining bin gets a flag of its own on the same terms.
    is_flagged = is_learnt & ~is_shaped & (counts[is_learnt].sum() - counts >= fewest_rows)
    flags = np.eye(n_bins)[is_flagged]
    return CandidateQuestion(
        known=known,
        bins=bins,
        n_real_rows=n_real_rows,
        counts=counts,
        is_learnt=is_learnt,
        shapes=np.vstack([shapes, flags]),
        penalties=np.concatenate([known.penalties[is_borne], np.full(len(flags), _BASE_PENALTY)]),
        rises=np.array([known.rise_with_column] * len(shapes) + [False] * len(flags), bool),
        gate=gate,
    )


def _fill_with_means(shapes: Floats, is_shaped: Mask, counts: Ints) -> None:
    """Give each shape, in the bins that are not shaped, its mean over the rows of those that are."""
    shaped_counts = counts * is_shaped
    means = shapes @ shaped_counts / max(shaped_counts.sum(), 1)
    shapes[:, ~is_shaped] = means[:, None]


def _without_thin_bands(shapes: Floats, counts: Ints, fewest_rows: int) -> Floats:
    """Return rising shapes in which a staircase has lost each step that would leave a band of too few rows."""
    rows_below_edge = np.cumsum(counts).tolist()
    steps_up = np.diff(shapes, axis=1) > 0  # `[shape, edge]`
    shapes = shapes.copy()
    for index in np.flatnonzero(steps_up.sum(axis=1) > 1):
        edges = np.flatnonzero(steps_up[index]).tolist()
        kept_edges = []
        rows_below_band = 0
        for edge in edges:
            rows_in_band = rows_below_edge[edge] - rows_below_band
            rows_above_band = rows_below_edge[-1] - rows_below_edge[edge]
            if min(rows_in_band, rows_above_band) >= fewest_rows:
                kept_edges.append(edge)
                rows_below_band = rows_below_edge[edge]
        if kept_edges != edges:
            shapes[index] = np.searchsorted(kept_edges, np.arange(len(counts))) / max(len(kept_edges), 1)
    return shapes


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
    return _ShapeSet(binning, np.vstack([steps, *staircases]), np.array(penalties), rise_with_column=True)


def _steps_over_ordered_levels(codes: Ints, source: Input) -> _ShapeSet:
    """Return the shapes of an ordered category. They are those of a numeric column that holds each level's rank."""
    as_numeric = _steps_and_staircases(np.where(codes < 0, np.nan, codes), source, "set")
    group_starts = np.ceil(as_numeric.binning.edges).astype(int).tolist()
    stretches = (source.levels[start:end] for start, end in pairwise([0, *group_starts, None]))
    groups = tuple(levels for levels in stretches if levels)
    binning = Bands(source.name, "set", groups=groups)
    known = as_numeric._replace(binning=binning, shapes=as_numeric.shapes[:, : len(groups)])
    if source.other_place is None:
        return known
    return known._replace(bin_of_other_levels=binning.answers_of_levels(source.levels)[source.other_place])


def _level_flags(codes: Ints, source: Input) -> _ShapeSet:
    """Return a flag for each common level of a category, against all the other levels."""
    counts = np.bincount(codes[codes >= 0], minlength=len(source.levels))
    commonest_first = np.argsort(-counts, kind="stable")[:_MOST_LEVELS]
    fewest_rows = _fewest_rows_of_a_level(len(codes))
    common = sorted(code for code in commonest_first if counts[code] >= fewest_rows)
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
    return _ShapeSet(binning, flags, np.full(len(flags), penalty), rise_with_column=False)
