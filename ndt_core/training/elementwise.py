"""The kernel's arithmetic on one number at a time, in every lane: activations, losses and Adam."""

import numpy as np

from ndt_core.kernels import inlined, inner
from ndt_core.training.lanes import (
    CHUNK,
    Lanes,
    Pointer,
    all_above,
    all_zero,
    at,
    every,
    if_above,
    load,
    magnitude,
    nearest_whole,
    square_root,
    store,
    two_to_whole,
    whole_log2,
)

BETA1, BETA2, EPSILON = 0.9, 0.999, 1e-8
_LOG2_E = float(np.log2(np.e))
_SHARP = 10.0  # from this steepness on, it pays to look for saturated units
_SATURATED = 27.0  # beyond 2 to this power, adding 1 changes no float32


@inlined
def _two_to(power: Lanes) -> Lanes:
    """2 ** power to float32 precision. The clamp keeps later products clear of denormals."""
    power = if_above(power, -40.0, power, -40.0)
    power = if_above(40.0, power, power, 40.0)
    whole = nearest_whole(power)
    rest = power - whole
    # A least-squares fit on [-0.5, 0.5], pinned to 1 at 0.
    series = ((0.00132186725 * rest + 0.00967169794) * rest + 0.0555089295) * rest + 0.24022238
    return ((series * rest + 0.693146856) * rest + 1.0) * two_to_whole(whole)


@inlined
def _log(value: Lanes) -> Lanes:
    """The natural logarithm, by the series for 2 artanh on what is left after a power of 2 is taken out."""
    whole = whole_log2(value * 2**0.5)
    nearest = two_to_whole(whole)
    ratio = (value - nearest) / (value + nearest)
    square = ratio * ratio
    return whole * (1 / _LOG2_E) + ratio * (((square * (2 / 7) + 2 / 5) * square + 2 / 3) * square + 2.0)


@inner
def activate(values: Pointer, units: int, steepness: float) -> None:
    """Apply `tanh(steepness * x)` in place, or ReLU for a steepness of 0."""
    factor = every(2 * _LOG2_E * steepness)
    for i in range(0, units * CHUNK, CHUNK):
        value = load(values, i)
        if steepness == 0:
            store(values, i, if_above(value, 0.0, value, 0.0))
        elif steepness >= _SHARP and all_above(magnitude(value * factor), _SATURATED):
            store(values, i, if_above(value, 0.0, 1.0, -1.0))
        else:  # written this way, tanh is exactly 1 or -1 once saturated, so its slope is exactly 0
            store(values, i, 1.0 - 2.0 / (_two_to(value * factor) + 1.0))


@inner
def times_slope(errors: Pointer, values: Pointer, units: int, steepness: float) -> None:
    """Carry errors back through the activation that gave `values`."""
    for i in range(0, units * CHUNK, CHUNK):
        value, error = load(values, i), load(errors, i)
        if steepness == 0:
            store(errors, i, if_above(value, 0.0, error, 0.0))
        else:
            store(errors, i, error * steepness * (1.0 - value * value))


@inlined
def is_blank(errors: Pointer, units: int) -> bool:
    for i in range(0, units * CHUNK, CHUNK):  # noqa: SIM110 - numba compiles no generators
        if not all_zero(load(errors, i)):
            return False
    return True


@inlined
def _largest(logits: Pointer, classes: int, stride: int) -> Lanes:
    top = load(logits, 0)
    for label in range(1, classes):
        logit = load(logits, label * stride)
        top = if_above(logit, top, logit, top)
    return top


@inner
def softmax_errors(errors: Pointer, logits: Pointer, classes: int, labels: Pointer, shares: Pointer) -> None:
    """The cross-entropy's gradient in the logits, each row times its share of the batch."""
    top, total = _largest(logits, classes, CHUNK), every(0.0)
    for i in range(0, classes * CHUNK, CHUNK):
        odds = _two_to((load(logits, i) - top) * _LOG2_E)
        store(errors, i, odds)
        total = total + odds
    scale = load(shares, 0) / total
    for label in range(classes):
        wanted = if_above(magnitude(load(labels, 0) - label), 0.5, 0.0, load(shares, 0))
        store(errors, label * CHUNK, load(errors, label * CHUNK) * scale - wanted)


@inlined
def cross_entropy(logits: Pointer, classes: int, stride: int, labels: Lanes) -> Lanes:
    """Each row's loss. One class's logits lie `stride` after the last's."""
    top, total, own = _largest(logits, classes, stride), every(0.0), every(0.0)
    for label in range(classes):
        behind = load(logits, label * stride) - top
        total = total + _two_to(behind * _LOG2_E)
        own = if_above(magnitude(labels - label), 0.5, own, behind)
    return _log(total) - own


@inlined
def _flushed(value: Lanes, floor: float) -> Lanes:
    return if_above(magnitude(value), floor, value, 0.0)


@inner
def adam(
    weights: Pointer, length: int, gradient: Pointer, count: int, rate: float, root: float, penalised: bool
) -> None:
    """Take one step, and blank the gradient for the next. `rate` and `root` hold the bias corrections.

    The moments and the L1 penalties follow the weights, each `length` further on. Saturated units leave
    moments that decay into denormals, which are slow, so those are flushed to zero.
    """
    mean, square, penalty = at(weights, length), at(weights, 2 * length), at(weights, 3 * length)
    for i in range(0, count, CHUNK):
        slope = _flushed(load(gradient, i), 1e-15)
        first = _flushed(load(mean, i) * BETA1 + slope * (1 - BETA1), 1e-20)
        second = load(square, i) * BETA2 + (slope * slope * (1 - BETA2) + 1e-33)
        store(gradient, i, 0.0)
        store(mean, i, first)
        store(square, i, second)
        stride = rate / (square_root(second) + EPSILON * root)
        moved = load(weights, i) - first * stride
        if penalised:
            pull = load(penalty, i) * stride
            pull = if_above(pull, magnitude(moved), magnitude(moved), pull)
            moved = if_above(moved, 0.0, moved - pull, moved + pull)
        store(weights, i, moved)
