"""The compiled search for a card's terms.

It reads `amounts[row, part]`: first the row's pull on each output, and then its curvature times each present term, of
which the first is the intercept. Zeros pad them to whole vectors. Summed by bin, these tell what any shape on a
topic would gain.
"""

import numpy as np

from ndt_core.arrays import Floats, Ints, Mask
from ndt_core.kernels import compiled, lean, sort_by_key
from ndt_core.training.lanes import WIDTH, add_register, at, pointer

MOST_BANDS = 7  # of one question, besides its lines for gaps and other levels
_STAIRS = 5  # bands of the staircase over a category's levels
_PRIOR = 0.125  # of the mean level's curvature. It draws the mean of a small level towards zero
_RUN = 2_048  # rows that are added up in single precision

# `inverse[term, term]` of the Hessian; for each term, the Newton step that is still pending, the pulls that dropping it
# would release, and what dropping it would gain; and the ridge. The intercept's place stands for dropping nothing.
Present = tuple[Floats, Floats, Floats, Floats, float]


@compiled
def amounts_of(pulls: Floats, curvature: Floats, values: Floats) -> Floats:
    """From `pulls[output, row]` and `values[term, row]`."""
    outputs = len(pulls)
    amounts = np.zeros((len(curvature), -(-(outputs + len(values)) // WIDTH) * WIDTH), np.float32)
    for row in range(len(curvature)):
        for output in range(outputs):
            amounts[row, output] = pulls[output, row]
        for term in range(len(values)):
            amounts[row, np.uintp(outputs + term)] = curvature[row] * values[term, row]
    return amounts


@compiled
def amounts_within(passes: Mask, amounts: Floats, outputs: int) -> Floats:
    """The pulls and the curvature once for each gate, and 0 where a row does not pass `passes[gate, row]`."""
    found = np.zeros((len(amounts), -(-len(passes) * (outputs + 1) // WIDTH) * WIDTH), np.float32)
    for gate in range(len(passes)):
        for part in range(outputs + 1):
            for row in range(len(amounts)):
                found[row, np.uintp(gate * (outputs + 1) + part)] = amounts[row, part] * passes[gate, row]
    return found


@compiled
def histogram(bins: Ints, size: int, amounts: Floats) -> Floats:
    """`[bin, part]`."""
    width = amounts.shape[1]
    sums, run = np.zeros(size * width), np.zeros(size * width, np.float32)
    out, source = pointer(run), pointer(amounts)
    for start in range(0, len(bins), _RUN):
        for row in range(start, min(start + _RUN, len(bins))):
            for part in range(0, width, WIDTH):
                add_register(at(out, bins[row] * width + part), at(source, row * width + part))
        for place in range(len(sums)):
            sums[place], run[place] = sums[place] + run[place], 0
    return sums.reshape(size, width)


@compiled
def sorted_shapes(sums: Floats, outputs: int, seen: Mask) -> Floats:
    """Shapes that sort a category's `seen` bins by their shrunken means, for the output in which they differ most.

    Each cut of that order gives a set, and the last shape is a staircase on the means.
    """
    levels, prior = np.flatnonzero(seen), 1e-12
    means, most = np.zeros(len(levels)), -1.0
    for level in levels:
        prior += _PRIOR * sums[level, outputs] / len(levels)
    for output in range(outputs):
        own, spread = np.empty(len(levels)), 0.0
        for place, level in enumerate(levels):
            own[place] = sums[level, output] / (sums[level, outputs] + prior)
            spread += own[place] * sums[level, output]
        if spread > most:
            means, most = own, spread
    order, shapes = np.arange(len(levels)), np.zeros((len(levels), len(seen)))
    sort_by_key(order, means)
    span = means[order[-1]] - means[order[0]] + 1e-300
    for rank, index in enumerate(order):
        for cut in range(rank):
            shapes[cut, levels[index]] = 1
        height = (means[index] - means[order[0]]) / span
        shapes[-1, levels[index]] = np.floor(height * (_STAIRS - 1) + 0.5) / (_STAIRS - 1)
    return shapes


@compiled
def _shape_sums(shapes: Floats, sums: Floats) -> tuple[Floats, Floats, Floats]:
    """`[shape, part]` under each shape and under its square, and `[part]` over all of the shapes' bins."""
    known = sums[: shapes.shape[1]]
    return np.dot(shapes, known), np.dot(shapes * shapes, known), np.dot(np.ones(len(known)), known)


@lean
def _band_count(shape: Floats, own: Floats, left_out: int, seen: Mask, in_order: bool) -> int:
    """How many bands a topic would have, with this shape beside `own[term]`. Without an order, like levels form one."""
    bands = 0
    for place in range(len(shape) - 1):
        is_new = seen[place]
        for earlier in range(place - 1, -1, -1):
            if is_new and seen[earlier]:
                differs = shape[earlier] != shape[place]
                for term in range(len(own)):
                    differs |= term != left_out and own[term, earlier] != own[term, place]
                is_new = differs
                if in_order:
                    break
        bands += is_new
    return bands


@compiled
def best_change(
    sums: Floats,
    shapes: Floats,
    charges: Floats,
    signs: Ints,
    event: int,
    present: Present,
    allowed: Mask,
    own: tuple[Floats, Ints, Mask, bool],
) -> tuple[float, int, int, float]:
    """The best of a topic's shapes: its gain less its charge, its place, the term that it replaces, and its centre.

    With pulls `g`, curvatures `h`, the present terms `A` and `u = A'hx`, a shape `x` gains `(g'x)² / (x'hx - u'H⁻¹u +
    ridge)` once all weights are refitted. What it gains in the place of an `allowed` term follows from the same sums.
    A shape must move the output `event` the way of its entry in `signs`, if that is not 0.

    `own` holds the topic's present shapes, their terms, its seen bins and whether they have an order. Under a gate,
    which gives `sums` one bin more, shapes are centred, and so leave alone what the gate's own question says.
    """
    (inverse, pending, released, refunds, ridge), (own_shapes, own_terms, seen, in_order) = present, own
    (terms, outputs), best = released.shape, (-np.inf, 0, 0, 0.0)
    (under, squared, whole), overlaps = _shape_sums(shapes, sums), np.empty((len(shapes), terms))
    centres = np.zeros(len(shapes))
    for place in range(len(shapes)):
        if len(sums) > shapes.shape[1]:
            centres[place] = under[place, outputs] / (whole[outputs] + 1e-300)
        squared[place, outputs] -= centres[place] * under[place, outputs]
        for part in range(outputs + terms):
            under[place, part] -= centres[place] * whole[part]
        for term in range(terms):
            overlaps[place, term] = under[place, outputs + term]
    explained = np.dot(overlaps, inverse)
    for place in range(len(shapes)):
        found, shared, room = under[place], explained[place], squared[place, outputs]
        for term in range(terms):
            room -= shared[term] * overlaps[place, term]
            for output in range(outputs):
                found[output] -= overlaps[place, term] * pending[term, output]
        room, shared[0] = max(room, 1e-4 * squared[place, outputs]) + ridge, 0
        for term in range(terms):
            moved = 0.0
            for output in range(outputs):
                moved += (found[output] + shared[term] * released[term, output]) ** 2
            gain = moved / (room + shared[term] ** 2 / inverse[term, term]) + refunds[term] - charges[place]
            way = signs[place] * (found[event] + shared[term] * released[term, event])
            if gain > best[0] and allowed[term] and way >= 0:
                left_out = -1
                for index in range(len(own_terms)):
                    left_out = index if own_terms[index] == term else left_out
                if not len(own_terms) or _band_count(shapes[place], own_shapes, left_out, seen, in_order) <= MOST_BANDS:
                    best = (gain, place, term, centres[place])
    return best


@compiled
def gate_gains(sums: Floats, shapes: Floats, charges: Floats, outputs: int, gates: int, ridge: float) -> Floats:
    """For each gate, the most that a shape gains by having a weight on either side of it, and not one for all rows.

    `sums` come from `amounts_within`, whose first gate is passed by every row: its entry is the gain with one weight.
    The present terms are not allowed for.
    """
    best, width = np.full(gates, -np.inf), outputs + 1
    under, squared, whole = _shape_sums(shapes, sums)
    for place, charge in enumerate(charges):
        inside, squares = under[place], squared[place]
        plain = 0.0  # what it gains with one weight
        for gate in range(gates):
            first, gain = gate * width, 0.0
            for outside in range(1 + (gate > 0)):
                sign, curved = 1 - 2 * outside, first + outputs
                weight, held = (
                    outside * whole[outputs] + sign * whole[curved],
                    outside * inside[outputs] + sign * inside[curved],
                )
                mean = held / (abs(weight) + 1e-9)
                room = abs(outside * squares[outputs] + sign * squares[curved] - mean * held) + ridge
                for output in range(outputs):
                    all_rows = outside * (inside[output] - mean * whole[output])
                    gain += (all_rows + sign * (inside[first + output] - mean * whole[first + output])) ** 2 / room
            best[gate] = max(best[gate], gain - plain - charge)
            plain = plain if gate else gain
    return best
