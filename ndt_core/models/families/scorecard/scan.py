"""The compiled search for a card's terms.

The search reads `row_stats[row, stat]`. A row's first `n_outputs` stats are its negative gradient for each output. Then
comes its Hessian times its value of each present term. The first term is the intercept, so the stat at `n_outputs` is
the Hessian itself. Zeros pad the stats to whole vector registers.

A *histogram* holds those stats summed by a question's bins, which is enough to tell what any shape on it would gain.
A *gain* is a fall in the deviance, while the stats are derivatives of half the deviance; `RidgeFit` says what follows.
"""

from typing import NamedTuple

import numpy as np

from ndt_core.arrays import Floats, Ints, Mask
from ndt_core.kernels import compiled, inlined, lean, sort_by_key
from ndt_core.training.lanes import WIDTH, add_register, at, pointer

NO_TERM = 0  # the intercept is never dropped, so its position stands for dropping no term
GATE = -1  # in the place of a position. A gate parts a question's bands as a term does, but cannot be dropped
MOST_BANDS = 7  # of one question, besides its lines for gaps and other levels
LEAST_UNEXPLAINED = 1e-4  # share of a new term's curvature that is taken to be left by the present terms, at least
_STAIRS = 5  # bands of the staircase over a category's levels
_LEVEL_PRIOR = 0.125  # of the mean level's Hessian. It draws the mean of a small level towards zero
_ROWS_IN_SINGLE_PRECISION = 2_048  # rows that are added up before the sums move to double precision


class PresentTerms(NamedTuple):
    """What the search needs of the card's fit. `ChangeSearch` in `selection` gives the formulas."""

    inverse_hessian: Floats  # [term, term]
    pending_step: Floats  # [term, output]
    released_gradient: Floats  # [term, output]
    drop_gains: Floats  # [term]
    ridge: float


class QuestionTerms(NamedTuple):
    """The terms that the card already has on the question that is searched, and any gates that read it."""

    positions: Ints  # among the terms of the fit, or `GATE`
    shapes: Floats  # [term, bin]. That of a gate is 1 in the bins that pass it
    is_in_a_band: Mask  # for each bin. Gaps, other levels and bins that learn nothing are in none
    counts: Ints  # for each bin, its real rows
    fewest_rows: int  # of a band
    most_bands: int  # `MOST_BANDS`, unless the analyst has asked for fewer
    has_order: bool  # if not, bins with like values form one band even where they are not neighbours
    band_cost: float  # what a further term pays for making more bands. One that replaces a term pays nothing


class _ShapeFits(NamedTuple):
    """How each of a question's shapes stands to the present terms. `best_shape` gives the formulas."""

    explained: Floats  # [shape, term]
    slopes: Floats  # [shape, output]
    curvatures: Floats  # [shape]


@inlined
def _padded_width(n_stats: int) -> int:
    return (n_stats + WIDTH - 1) // WIDTH * WIDTH


@compiled
def pack_row_stats(negative_gradient: Floats, hessian: Floats, term_values: Floats) -> Floats:
    """Return `row_stats`, from `negative_gradient[output, row]`, `hessian[row]` and `term_values[term, row]`."""
    n_outputs = len(negative_gradient)
    n_terms = len(term_values)
    row_stats = np.zeros((len(hessian), _padded_width(n_outputs + n_terms)), np.float32)
    for row in range(len(hessian)):
        for output in range(n_outputs):
            row_stats[row, output] = negative_gradient[output, row]
        for term in range(n_terms):
            stat = np.uintp(n_outputs + term)  # an unsigned index needs no check for counting from the end
            row_stats[row, stat] = hessian[row] * term_values[term, row]
    return row_stats


@compiled
def pack_row_stats_by_gate(passes: Mask, row_stats: Floats, n_outputs: int) -> Floats:
    """Return each row's negative gradients and Hessian once for each gate, with zeros unless `passes[gate, row]`."""
    n_gates = len(passes)
    stats_per_gate = n_outputs + 1
    by_gate = np.zeros((len(row_stats), _padded_width(n_gates * stats_per_gate)), np.float32)
    for gate in range(n_gates):
        for stat in range(stats_per_gate):
            position = np.uintp(gate * stats_per_gate + stat)
            for row in range(len(row_stats)):
                by_gate[row, position] = row_stats[row, stat] * passes[gate, row]
    return by_gate


@compiled
def build_histogram(bins: Ints, n_bins: int, row_stats: Floats) -> Floats:
    """Return `histogram[bin, stat]`, the sums of the rows' stats in each bin."""
    n_rows = len(bins)
    n_stats = row_stats.shape[1]
    histogram = np.zeros(n_bins * n_stats)
    batch_sums = np.zeros(n_bins * n_stats, np.float32)
    target = pointer(batch_sums)
    source = pointer(row_stats)
    for start in range(0, n_rows, _ROWS_IN_SINGLE_PRECISION):
        # Add up a batch of rows in single precision, a whole register of stats at a time.
        for row in range(start, min(start + _ROWS_IN_SINGLE_PRECISION, n_rows)):
            for stat in range(0, n_stats, WIDTH):
                add_register(at(target, bins[row] * n_stats + stat), at(source, row * n_stats + stat))
        # Move the batch to double precision before its rounding errors grow.
        for index in range(len(histogram)):
            histogram[index] += batch_sums[index]
            batch_sums[index] = 0
    return histogram.reshape(n_bins, n_stats)


@compiled
def _shrunken_level_means(histogram: Floats, n_outputs: int, levels: Ints) -> Floats:
    """Return each level's mean residual, shrunk towards zero, for the output in which the levels differ most."""
    hessian_stat = n_outputs
    prior = 1e-12
    for level in levels:
        prior += _LEVEL_PRIOR * histogram[level, hessian_stat] / len(levels)

    best_means = np.zeros(len(levels))
    best_spread = -1.0
    for output in range(n_outputs):
        means = np.empty(len(levels))
        spread = 0.0
        for index, level in enumerate(levels):
            means[index] = histogram[level, output] / (histogram[level, hessian_stat] + prior)
            spread += means[index] * histogram[level, output]
        if spread > best_spread:
            best_means = means
            best_spread = spread
    return best_means


@compiled
def shapes_from_sorted_levels(histogram: Floats, n_outputs: int, is_learnt: Mask) -> Floats:
    """Return `shapes[shape, bin]` that follow the order of a category's learnt levels by their mean residuals.

    Each cut of that order gives a set of levels, and the last shape is a staircase on the means.
    """
    levels = np.flatnonzero(is_learnt)
    means = _shrunken_level_means(histogram, n_outputs, levels)
    order = np.arange(len(levels))
    sort_by_key(order, means)
    lowest = means[order[0]]
    span = means[order[-1]] - lowest + 1e-300

    shapes = np.zeros((len(levels), len(is_learnt)))
    for rank, index in enumerate(order):
        for cut in range(rank):  # the level is above every earlier cut
            shapes[cut, levels[index]] = 1
        height = (means[index] - lowest) / span
        shapes[-1, levels[index]] = np.floor(height * (_STAIRS - 1) + 0.5) / (_STAIRS - 1)
    return shapes


@compiled
def _sums_under_shapes(shapes: Floats, histogram: Floats) -> tuple[Floats, Floats, Floats]:
    """Return the sums of the stats times each shape, times each shape's square, and with no shape.

    The first two are `[shape, stat]`, and the last is `[stat]`. The bin of rows that fail a gate is left out.
    """
    asked = histogram[: shapes.shape[1]]
    shape_sums = np.dot(shapes, asked)
    square_sums = np.dot(shapes * shapes, asked)
    totals = np.dot(np.ones(len(asked)), asked)
    return shape_sums, square_sums, totals


@inlined
def _bins_differ(first: int, second: int, shape: Floats, question: QuestionTerms, dropped: int) -> bool:
    """Return whether a new shape, or any of the question's terms but the `dropped` one, tells two bins apart."""
    if shape[first] != shape[second]:
        return True
    for index in range(len(question.positions)):
        if question.shapes[index, first] != question.shapes[index, second] and question.positions[index] != dropped:
            return True
    return False


@lean
def has_sound_bands(shape: Floats, question: QuestionTerms, dropped: int) -> bool:
    """Return whether a question keeps to its most bands, each of enough rows, with `shape` and without `dropped`."""
    n_bins = len(question.counts)
    n_bands = 0
    for current in range(n_bins):
        if not question.is_in_a_band[current]:
            continue
        # A bin starts a band if it differs from the bin before it. With no order, it must differ from them all.
        starts_band = True
        for earlier in range(current - 1, -1, -1):
            if question.is_in_a_band[earlier]:
                starts_band = _bins_differ(earlier, current, shape, question, dropped)
                if question.has_order or not starts_band:
                    break
        if not starts_band:
            continue

        # The band takes in the later bins that are like this one. In an order, it ends at the first that is not.
        n_rows = 0
        for later in range(current, n_bins):
            if not question.is_in_a_band[later]:
                continue
            if not _bins_differ(current, later, shape, question, dropped):
                n_rows += question.counts[later]
            elif question.has_order:
                break
        n_bands += 1
        if n_bands > question.most_bands or n_rows < question.fewest_rows:
            return False
    return True


@lean
def _centre_shapes(shape_sums: Floats, square_sums: Floats, totals: Floats, n_outputs: int, centres: Floats) -> None:
    """Write each shape's mean into `centres`, and change its sums to those of the shape less that mean."""
    hessian_stat = n_outputs
    for index in range(len(centres)):
        centre = shape_sums[index, hessian_stat] / (totals[hessian_stat] + 1e-300)
        centres[index] = centre
        square_sums[index, hessian_stat] -= centre * shape_sums[index, hessian_stat]
        for stat in range(len(totals)):
            shape_sums[index, stat] -= centre * totals[stat]


@compiled
def best_shape(
    histogram: Floats,
    shapes: Floats,
    penalties: Floats,
    signs: Ints,
    event_output: int,
    present: PresentTerms,
    within_limit: Mask,
    question: QuestionTerms,
) -> tuple[float, int, int, float]:
    """Return the best of a question's shapes: its gain less its penalty, its index, the term it replaces, its centre.

    Let `g` and `h` be the rows' negative gradients and Hessians, `A` the values of the present terms, and `H⁻¹` their
    inverse Hessian. For a new shape with the values `x`:

        overlaps  = A'hx
        explained = H⁻¹ overlaps                        the present terms' best imitation of the shape
        slope     = g'x - overlaps' pending_step        the negative gradient that the present terms leave to it
        curvature = x'hx - overlaps' explained + ridge

    As a further term it gains `slope² / curvature`, once all the coefficients are refitted. In the place of term `j`,
    the slope grows by `explained[j] * released_gradient[j]`, the curvature by `explained[j]² / H⁻¹[j, j]`, and
    `drop_gains[j]` is added to the gain.

    `within_limit[j]` says whether the card keeps within its limit on questions if the shape replaces term `j`, and
    `within_limit[NO_TERM]` whether it does if the shape is a further term. Only those changes are tried.

    A shape's coefficient for `event_output` must start out with the shape's entry in `signs`, if that is not 0. Beside
    other terms on the question, the shape must not make too many bands, nor one of too few rows.
    """
    n_outputs = present.released_gradient.shape[1]
    shape_sums, square_sums, totals = _sums_under_shapes(shapes, histogram)

    # Under a gate the shapes are centred, so that they leave alone what the gate's own question says.
    centres = np.zeros(len(shapes))
    is_gated = len(histogram) > shapes.shape[1]
    if is_gated:
        _centre_shapes(shape_sums, square_sums, totals, n_outputs, centres)

    beside_present = _beside_present_terms(shape_sums, square_sums, present)
    gain, index, dropped = _best_addition(
        shapes, beside_present, penalties, signs, event_output, present, within_limit, question
    )
    return gain, index, dropped, centres[index]


@compiled
def _beside_present_terms(shape_sums: Floats, square_sums: Floats, present: PresentTerms) -> _ShapeFits:
    """Take out of each shape what the present terms can do without it, by the formulas of `best_shape`."""
    pending_step = present.pending_step
    n_terms, n_outputs = pending_step.shape
    n_shapes = len(shape_sums)
    hessian_stat = n_outputs

    overlaps = np.empty((n_shapes, n_terms))
    for index in range(n_shapes):
        for term in range(n_terms):
            overlaps[index, term] = shape_sums[index, n_outputs + term]
    explained = np.dot(overlaps, present.inverse_hessian)

    slopes = np.empty((n_shapes, n_outputs))
    curvatures = np.empty(n_shapes)
    for index in range(n_shapes):
        for output in range(n_outputs):
            slope = shape_sums[index, output]
            for term in range(n_terms):
                slope -= overlaps[index, term] * pending_step[term, output]
            slopes[index, output] = slope
        whole_curvature = square_sums[index, hessian_stat]
        curvature = whole_curvature
        for term in range(n_terms):
            curvature -= explained[index, term] * overlaps[index, term]
        curvatures[index] = max(curvature, LEAST_UNEXPLAINED * whole_curvature) + present.ridge
    return _ShapeFits(explained, slopes, curvatures)


@lean
def _best_addition(
    shapes: Floats,
    fits: _ShapeFits,
    penalties: Floats,
    signs: Ints,
    event_output: int,
    present: PresentTerms,
    within_limit: Mask,
    question: QuestionTerms,
) -> tuple[float, int, int]:
    """Try each shape as a further term, and in the place of each present one, by the formulas of `best_shape`.

    Return the best gain, that shape's index, and the term that it replaces.
    """
    released_gradient = present.released_gradient
    n_terms, n_outputs = released_gradient.shape
    best_gain = -np.inf
    best_index = 0
    best_dropped = NO_TERM
    for index in range(len(shapes)):
        for dropped in range(n_terms):
            if not within_limit[dropped]:
                continue
            if dropped == NO_TERM:
                taken_over = 0.0
                drop_gain = -question.band_cost
            else:
                taken_over = fits.explained[index, dropped]
                drop_gain = present.drop_gains[dropped]
            squared_slope = 0.0
            for output in range(n_outputs):
                squared_slope += (fits.slopes[index, output] + taken_over * released_gradient[dropped, output]) ** 2
            curvature = fits.curvatures[index] + taken_over**2 / present.inverse_hessian[dropped, dropped]
            gain = squared_slope / curvature + drop_gain - penalties[index]
            if not gain > best_gain:
                continue

            # A new best must also obey the column's direction, and leave the question few bands, each of enough rows.
            event_slope = fits.slopes[index, event_output] + taken_over * released_gradient[dropped, event_output]
            if not signs[index] * event_slope >= 0:
                continue
            if not has_sound_bands(shapes[index], question, dropped):
                continue
            best_gain = gain
            best_index = index
            best_dropped = dropped
    return best_gain, best_index, best_dropped


@inlined
def _mean_and_curvature(total: float, shape_sum: float, square_sum: float, ridge: float) -> tuple[float, float]:
    """Return a shape's mean over some rows, and its curvature once centred, from three sums of their Hessians."""
    mean = shape_sum / (abs(total) + 1e-9)
    return mean, abs(square_sum - mean * shape_sum) + ridge


@compiled
def gains_by_gate(
    histogram: Floats, shapes: Floats, penalties: Floats, n_outputs: int, n_gates: int, ridge: float
) -> Floats:
    """Return, for each gate, the most that a shape gains by having a coefficient on either side of the gate.

    The histogram is of `pack_row_stats_by_gate`, and every row passes gate 0. That gate's entry is the gain with one
    coefficient for all rows, and the other entries are what two coefficients gain beyond that. On each side a centred
    shape gains `slope² / curvature`. The present terms are not allowed for.
    """
    all_shape_sums, all_square_sums, totals = _sums_under_shapes(shapes, histogram)
    best_gains = np.full(n_gates, -np.inf)
    for index, penalty in enumerate(penalties):
        shape_sums = all_shape_sums[index]
        square_sums = all_square_sums[index]
        ungated_gain = 0.0
        for gate in range(n_gates):
            first_stat = gate * (n_outputs + 1)
            hessian_stat = first_stat + n_outputs

            # The rows that pass the gate.
            gain = 0.0
            mean, curvature = _mean_and_curvature(
                totals[hessian_stat], shape_sums[hessian_stat], square_sums[hessian_stat], ridge
            )
            for stat in range(first_stat, hessian_stat):
                gain += (shape_sums[stat] - mean * totals[stat]) ** 2 / curvature
            if gate == 0:
                ungated_gain = gain
                best_gains[gate] = max(best_gains[gate], gain - penalty)
                continue

            # The other rows, whose sums are those of gate 0 less those of this gate.
            mean, curvature = _mean_and_curvature(
                totals[n_outputs] - totals[hessian_stat],
                shape_sums[n_outputs] - shape_sums[hessian_stat],
                square_sums[n_outputs] - square_sums[hessian_stat],
                ridge,
            )
            for output in range(n_outputs):
                slope_of_all = shape_sums[output] - mean * totals[output]
                slope_inside = shape_sums[first_stat + output] - mean * totals[first_stat + output]
                gain += (slope_of_all - slope_inside) ** 2 / curvature
            best_gains[gate] = max(best_gains[gate], gain - ungated_gain - penalty)
    return best_gains
