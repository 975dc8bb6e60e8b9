"""The lane kernel's arithmetic on one number at a time, in every lane: activations, losses and Adam.

Activations and errors are `[unit, lane]`, with a lane for each row of a chunk. A unit's *error* is the derivative of
the batch's loss by the unit's weighted sum. Only in Adam's step do the lanes hold something else: 32 weights.
"""

import numpy as np

from ndt_core.kernels import inlined, inner
from ndt_core.training.lanes import (
    CHUNK,
    Lanes,
    Pointer,
    absolute,
    all_greater,
    all_zero,
    at,
    broadcast,
    exp2_of_integer,
    floor_log2,
    load,
    maximum,
    minimum,
    round_to_integer,
    sqrt,
    store,
    where_greater,
)

# Adam's constants, which are torch's defaults.
BETA1 = 0.9
BETA2 = 0.999
EPSILON = 1e-8

# The rows of the array that holds the state of training. Each has one number for each weight.
WEIGHTS = 0
FIRST_MOMENTS = 1  # Adam's running mean of the gradient
SECOND_MOMENTS = 2  # and that of its square
PENALTIES = 3  # the L1 penalties
N_STATE_ROWS = 4

# Saturated units leave moments that decay into denormal numbers, on which a processor is slow. These keep them out.
_SMALLEST_GRADIENT = 1e-15
_SMALLEST_FIRST_MOMENT = 1e-20
_SECOND_MOMENT_FLOOR = 1e-33

_LOG2_E = float(np.log2(np.e))  # exp(x) = 2 ** (x * _LOG2_E)
_LARGEST_POWER = 40.0  # of 2. Holding powers within this keeps later products clear of denormal numbers
_SATURATED_POWER = 27.0  # beyond 2 to this power, adding 1 changes no float32
_LEAST_AMOUNT = 1e-20  # stands for 0 in a logarithm, which is then multiplied by that 0
_SHARP = 10.0  # from this steepness on, it pays to look for saturated units


@inlined
def _exp2(power: Lanes) -> Lanes:
    """Return `2 ** power` to float32 precision, with the power held within `_LARGEST_POWER` of zero."""
    power = maximum(power, -_LARGEST_POWER)
    power = minimum(_LARGEST_POWER, power)
    integer = round_to_integer(power)
    fraction = power - integer

    # 2 ** fraction, by Horner's rule. The polynomial is a least-squares fit on [-0.5, 0.5], pinned to 1 at 0.
    series = 0.00132186725 * fraction + 0.00967169794
    series = series * fraction + 0.0555089295
    series = series * fraction + 0.24022238
    series = series * fraction + 0.693146856
    series = series * fraction + 1.0
    return series * exp2_of_integer(integer)


@inlined
def _log(value: Lanes) -> Lanes:
    """Return the natural logarithm of a positive number.

    With `nearest = 2 ** power` the power of 2 that is nearest to the value:

        ratio = (value - nearest) / (value + nearest)
        log(value) = power * log(2) + 2 * artanh(ratio)
        2 * artanh(ratio) = ratio * (2 + 2/3 * ratio ** 2 + 2/5 * ratio ** 4 + 2/7 * ratio ** 6 + ...)
    """
    power = floor_log2(value * 2**0.5)
    nearest = exp2_of_integer(power)
    ratio = (value - nearest) / (value + nearest)
    square = ratio * ratio
    return power * (1 / _LOG2_E) + ratio * (((square * (2 / 7) + 2 / 5) * square + 2 / 3) * square + 2.0)


@inner
def activate(sums: Pointer, n_units: int, steepness: float) -> None:
    """Replace each weighted sum x by `tanh(steepness * x)`, or by ReLU of x for a steepness of 0."""
    # tanh(steepness * x) = 1 - 2 / (2 ** (factor * x) + 1)
    factor = broadcast(2 * _LOG2_E * steepness)
    for offset in range(0, n_units * CHUNK, CHUNK):
        x = load(sums, offset)
        if steepness == 0:
            store(sums, offset, maximum(x, 0.0))
        elif steepness >= _SHARP and all_greater(absolute(x * factor), _SATURATED_POWER):
            # The unit is saturated in every row, so its sign is all that is needed.
            store(sums, offset, where_greater(x, 0.0, 1.0, -1.0))
        else:
            # Written this way, tanh is exactly 1 or -1 once saturated, so its slope is exactly 0.
            store(sums, offset, 1.0 - 2.0 / (_exp2(x * factor) + 1.0))


@inner
def multiply_by_slope(errors: Pointer, activations: Pointer, n_units: int, steepness: float) -> None:
    """Carry errors back through the activation function, in place. The slope follows from the activation alone."""
    for offset in range(0, n_units * CHUNK, CHUNK):
        activation = load(activations, offset)
        error = load(errors, offset)
        if steepness == 0:
            store(errors, offset, where_greater(activation, 0.0, error, 0.0))
        else:
            store(errors, offset, error * steepness * (1.0 - activation * activation))


@inlined
def has_no_error(errors: Pointer, n_units: int) -> bool:
    """Return whether every unit's error is zero in every row."""
    for offset in range(0, n_units * CHUNK, CHUNK):  # noqa: SIM110 - numba compiles no generators
        if not all_zero(load(errors, offset)):
            return False
    return True


@inlined
def _where_class(y: Lanes, label: int, then: Lanes, otherwise: Lanes) -> Lanes:
    """Return `then` for the rows whose class `y` is `label`, and `otherwise` for the rest. Lanes hold `y` as floats."""
    return where_greater(absolute(y - label), 0.5, otherwise, then)


@inlined
def _largest_logit(logits: Pointer, n_classes: int, class_stride: int) -> Lanes:
    """Return each row's largest logit. Softmax subtracts it from all of them, so that no exponential overflows."""
    largest = load(logits, 0)
    for label in range(1, n_classes):
        largest = maximum(load(logits, label * class_stride), largest)
    return largest


@inner
def cross_entropy_gradient(
    errors: Pointer, logits: Pointer, n_classes: int, y: Pointer, sample_weight: Pointer
) -> None:
    """Write `sample_weight * (softmax(logits) - one_hot(y))` to `errors`, which like `logits` is `[class, lane]`."""
    # The numerators of the softmax wait in `errors` until their total is known.
    largest = _largest_logit(logits, n_classes, CHUNK)
    total = broadcast(0.0)
    for offset in range(0, n_classes * CHUNK, CHUNK):
        numerator = _exp2((load(logits, offset) - largest) * _LOG2_E)
        store(errors, offset, numerator)
        total = total + numerator

    scale = load(sample_weight, 0) / total
    for label in range(n_classes):
        weighted_one_hot = _where_class(load(y, 0), label, load(sample_weight, 0), broadcast(0.0))
        store(errors, label * CHUNK, load(errors, label * CHUNK) * scale - weighted_one_hot)


@inlined
def cross_entropy(logits: Pointer, n_classes: int, class_stride: int, y: Lanes) -> Lanes:
    """Return each row's loss, `log(sum(exp(logits))) - logits[y]`. The classes' logits lie `class_stride` apart."""
    largest = _largest_logit(logits, n_classes, class_stride)
    total = broadcast(0.0)
    true_logit = broadcast(0.0)
    for label in range(n_classes):
        logit = load(logits, label * class_stride) - largest
        total = total + _exp2(logit * _LOG2_E)
        true_logit = _where_class(y, label, logit, true_logit)
    return _log(total) - true_logit


@inlined
def squared_loss_gradient(errors: Pointer, outputs: Pointer, y: Pointer, sample_weight: Pointer) -> None:
    """Write `sample_weight * (output - y)` to `errors`, for a network with one output."""
    residual = load(outputs, 0) - load(y, 0)
    store(errors, 0, residual * load(sample_weight, 0))


@inlined
def squared_loss(outputs: Pointer, y: Lanes) -> Lanes:
    """Return half of each row's squared error, for a network with one output."""
    residual = load(outputs, 0) - y
    return residual * residual * 0.5


@inner
def poisson_loss_gradient(errors: Pointer, outputs: Pointer, y: Pointer, sample_weight: Pointer) -> None:
    """Write `sample_weight * (exp(output) - y)` to `errors`, for a network whose one output is a logarithm."""
    residual = _exp2(load(outputs, 0) * _LOG2_E) - load(y, 0)
    store(errors, 0, residual * load(sample_weight, 0))


@inlined
def poisson_loss(outputs: Pointer, y: Lanes) -> Lanes:
    """Return half of each row's Poisson deviance, `y * (log(y) - output) - y + exp(output)`."""
    output = load(outputs, 0)
    log_y = _log(maximum(y, _LEAST_AMOUNT))
    return y * (log_y - output) - y + _exp2(output * _LOG2_E)


@inlined
def _flush_to_zero(value: Lanes, smallest: float) -> Lanes:
    return where_greater(absolute(value), smallest, value, 0.0)


@inlined
def _soft_threshold(value: Lanes, amount: Lanes) -> Lanes:
    """Return `value` moved towards zero by `amount`, but not past it."""
    shrinkage = minimum(amount, absolute(value))
    return where_greater(value, 0.0, value - shrinkage, value + shrinkage)


@inner
def adam_step(
    weights: Pointer,
    state_stride: int,
    gradient: Pointer,
    n_weights: int,
    corrected_rate: float,
    root_correction: float,
    is_penalised: bool,
) -> None:
    """Take one step of Adam on one layer, and set its gradient back to zero for the next batch.

    `weights` points into the first row of the state, whose rows lie `state_stride` apart. At step t:

        first_moment  = BETA1 * first_moment + (1 - BETA1) * gradient
        second_moment = BETA2 * second_moment + (1 - BETA2) * gradient ** 2
        step_size     = corrected_rate / (sqrt(second_moment) + EPSILON * root_correction)
        weight        = weight - step_size * first_moment

    This is the usual rule with its two bias corrections taken out of the loop: `root_correction` is
    `sqrt(1 - BETA2 ** t)`, and `corrected_rate` is the learning rate times `root_correction / (1 - BETA1 ** t)`.
    If the layer `is_penalised`, each weight then shrinks towards zero by its L1 penalty times its step size.
    """
    first_moments = at(weights, FIRST_MOMENTS * state_stride)
    second_moments = at(weights, SECOND_MOMENTS * state_stride)
    penalties = at(weights, PENALTIES * state_stride)
    for offset in range(0, n_weights, CHUNK):
        # Update the moments.
        slope = _flush_to_zero(load(gradient, offset), _SMALLEST_GRADIENT)
        first_moment = load(first_moments, offset) * BETA1 + slope * (1 - BETA1)
        first_moment = _flush_to_zero(first_moment, _SMALLEST_FIRST_MOMENT)
        second_moment = load(second_moments, offset) * BETA2 + (slope * slope * (1 - BETA2) + _SECOND_MOMENT_FLOOR)
        store(gradient, offset, 0.0)
        store(first_moments, offset, first_moment)
        store(second_moments, offset, second_moment)

        # Move the weights.
        step_size = corrected_rate / (sqrt(second_moment) + EPSILON * root_correction)
        weight = load(weights, offset) - first_moment * step_size
        if is_penalised:
            weight = _soft_threshold(weight, load(penalties, offset) * step_size)
        store(weights, offset, weight)
