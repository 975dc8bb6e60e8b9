"""Forward pass, backward pass and Adam for small dense networks, eight rows to a vector.

Rows come in chunks of 32. A layer's activations are held as `[unit, row]`, with a last unit that is
always 1 and carries the bias; its weights are `[unit, padded(inputs + 1)]`. One network works through
a whole epoch while its weights stay in the processor's cache, and one that has stopped costs nothing.

A network is described by its row in three arrays: `sizes` (units a layer, inputs first, then -1),
`steepness` (a hidden layer's tanh factor, or 0 for ReLU) and `starts` (its offset in `weights`).
"""

from typing import Any, TypeAlias

import numba
import numpy as np

from ndt_core.arrays import Floats, Ints
from ndt_core.training.lanes import (
    WIDTH,
    all_zero,
    at,
    every,
    if_above,
    load,
    magnitude,
    nearest_whole,
    pointer,
    square_root,
    store,
    tile,
    transpose_block,
    two_to_whole,
)

CHUNK = 32
BETA1, BETA2, EPSILON = 0.9, 0.999, 1e-8
Pointer: TypeAlias = Any
Lanes: TypeAlias = Any

entry = numba.njit(cache=True, nogil=True, error_model="numpy")
inner = numba.njit(error_model="numpy", no_cpython_wrapper=True, no_cfunc_wrapper=True)

_6x2, _5x2, _4x2, _3x4, _2x4, _1x4 = (tile(*s) for s in ((6, 2), (5, 2), (4, 2), (3, 4), (2, 4), (1, 4)))
_6x1, _5x1, _4x1, _3x1, _2x1, _1x1 = (tile(height, 1) for height in range(6, 0, -1))
_4x3, _3x3, _2x3 = (tile(height, 3) for height in (4, 3, 2))


@inner
def _padded(count: int) -> int:
    return (count + WIDTH - 1) & -WIDTH


@inner
def _product(
    out: Pointer, a: Pointer, a_row: int, a_inner: int, b: Pointer, rows: int, depth: int, width: int, add: bool
) -> None:
    """out[rows, width] = a[rows, depth] @ b[depth, width], in tiles that fill the registers."""
    tallest = 4 if width == 3 * WIDTH else 6
    row = 0
    while row < rows:
        left = rows - row
        # Two middling tiles beat a tall one and a sliver.
        height = left if left <= tallest else min(tallest, (left + 1) // 2)
        column = 0
        while column < width:
            vectors = (width - column) // WIDTH
            given = (at(out, row * width + column), at(a, row * a_row), a_row, a_inner, at(b, column))
            block = (*given, width, depth, add)
            if vectors == 3 and 2 <= height <= 4:
                _4x3(*block) if height == 4 else _3x3(*block) if height == 3 else _2x3(*block)
                column += 3 * WIDTH
            elif height > 3 and vectors >= 2:
                _6x2(*block) if height == 6 else _5x2(*block) if height == 5 else _4x2(*block)
                column += 2 * WIDTH
            elif height > 3:
                _6x1(*block) if height == 6 else _5x1(*block) if height == 5 else _4x1(*block)
                column += WIDTH
            elif vectors >= 4:
                _3x4(*block) if height == 3 else _2x4(*block) if height == 2 else _1x4(*block)
                column += 4 * WIDTH
            else:
                _3x1(*block) if height == 3 else _2x1(*block) if height == 2 else _1x1(*block)
                column += WIDTH
        row += height


@inner
def _transpose(out: Pointer, source: Pointer, rows: int, columns: int) -> None:
    for row in range(0, rows, WIDTH):
        for column in range(0, columns, WIDTH):
            transpose_block(at(out, column * rows + row), rows, at(source, row * columns + column), columns)


@inner
def _two_to(power: Lanes) -> Lanes:
    """2 ** power to float32 precision. The clamp keeps later products clear of denormals."""
    power = if_above(power, every(-40.0), power, every(-40.0))
    power = if_above(every(40.0), power, power, every(40.0))
    whole = nearest_whole(power)
    rest = power - whole
    # A least-squares fit on [-0.5, 0.5], pinned to 1 at 0.
    series = every(0.00132186725) * rest + every(0.00967169794)
    series = (series * rest + every(0.0555089295)) * rest + every(0.24022238)
    return ((series * rest + every(0.693146856)) * rest + every(1.0)) * two_to_whole(whole)


@inner
def _activate(values: Pointer, count: int, steepness: float) -> None:
    if steepness == 0:
        for i in range(0, count, WIDTH):
            value = load(values, i)
            store(values, i, if_above(value, every(0.0), value, every(0.0)))
        return
    # Written this way, tanh is exactly 1 or -1 once saturated, so its slope is exactly 0.
    factor = every(2 * np.log2(np.e) * steepness)
    for i in range(0, count, WIDTH):
        store(values, i, every(1.0) - every(2.0) / (_two_to(load(values, i) * factor) + every(1.0)))


@inner
def _times_slope(errors: Pointer, values: Pointer, count: int, steepness: float) -> None:
    if steepness == 0:
        for i in range(0, count, WIDTH):
            store(errors, i, if_above(load(values, i), every(0.0), load(errors, i), every(0.0)))
        return
    for i in range(0, count, WIDTH):
        value = load(values, i)
        store(errors, i, load(errors, i) * every(steepness) * (every(1.0) - value * value))


@inner
def _is_blank(values: Pointer, count: int) -> bool:
    for i in range(0, count, WIDTH):  # noqa: SIM110 - numba compiles no generators
        if not all_zero(load(values, i)):
            return False
    return True


@inner
def _softmax_errors(errors: Pointer, logits: Pointer, classes: int, labels: Pointer, shares: Pointer) -> None:
    """The cross-entropy's gradient in the logits, each row times its share of the batch."""
    for row in range(0, CHUNK, WIDTH):
        top = load(logits, row)
        for i in range(row + CHUNK, classes * CHUNK, CHUNK):
            top = if_above(load(logits, i), top, load(logits, i), top)
        total = every(0.0)
        for i in range(row, classes * CHUNK, CHUNK):
            odds = _two_to((load(logits, i) - top) * every(np.log2(np.e)))
            store(errors, i, odds)
            total = total + odds
        share = load(shares, row)
        scale = share / total
        for label in range(classes):
            i = label * CHUNK + row
            wanted = if_above(magnitude(load(labels, row) - every(label)), every(0.5), every(0.0), share)
            store(errors, i, load(errors, i) * scale - wanted)


@inner
def _squared_errors(errors: Pointer, outputs: Pointer, labels: Pointer, shares: Pointer) -> None:
    """The gradient of half the squared error, each row times its share of the batch."""
    for row in range(0, CHUNK, WIDTH):
        store(errors, row, (load(outputs, row) - load(labels, row)) * load(shares, row))


@inner
def _flushed(value: Lanes, floor: float) -> Lanes:
    return if_above(magnitude(value), every(floor), value, every(0.0))


@inner
def _adam(
    weights: Pointer, length: int, gradient: Pointer, count: int, rate: float, root: float, penalised: bool
) -> None:
    """One step. `rate` and `root` hold the bias corrections. Saturated units leave moments that
    decay into denormals, which are slow, so those are flushed."""
    mean, square, penalty = at(weights, length), at(weights, 2 * length), at(weights, 3 * length)
    for i in range(0, count, WIDTH):
        slope = _flushed(load(gradient, i), 1e-15)
        first = _flushed(load(mean, i) * every(BETA1) + slope * every(1 - BETA1), 1e-20)
        second = load(square, i) * every(BETA2) + (slope * slope * every(1 - BETA2) + every(1e-33))
        store(mean, i, first)
        store(square, i, second)
        stride = every(rate) / (square_root(second) + every(EPSILON * root))
        moved = load(weights, i) - first * stride
        if penalised:
            pull = load(penalty, i) * stride
            pull = if_above(pull, magnitude(moved), magnitude(moved), pull)
            moved = if_above(moved, every(0.0), moved - pull, moved + pull)
        store(weights, i, moved)


@inner
def _layer_count(sizes: Ints) -> int:
    count = 0
    while sizes[count + 1] >= 0:
        count += 1
    return count


@inner
def _prepare(work: Pointer, room: int, sizes: Ints) -> None:
    """Blank the activations of each layer, `room` apart, and set its bias unit."""
    for layer in range(1, _layer_count(sizes) + 1):
        for i in range(0, _padded(sizes[layer] + 1) * CHUNK, WIDTH):
            store(work, layer * room + i, every(1.0 if i // CHUNK == sizes[layer] else 0.0))


@inner
def _forward(work: Pointer, room: int, below: Pointer, weights: Pointer, sizes: Ints, steepness: Floats) -> Pointer:
    """Fill in every layer's activations for one chunk, and return its logits."""
    layers = _layer_count(sizes)
    for layer in range(layers):
        inputs, units = sizes[layer] + 1, sizes[layer + 1]
        above = at(work, (layer + 1) * room)
        _product(above, weights, _padded(inputs), 1, below, units, inputs, CHUNK, False)
        if layer < layers - 1:
            _activate(above, units * CHUNK, steepness[layer])
        below, weights = above, at(weights, units * _padded(inputs))
    return below


@inner
def _backward(
    all_gradient: Pointer,
    all_weights: Pointer,
    count: int,
    work: Pointer,
    room: int,
    by_row: Pointer,
    sizes: Ints,
    steepness: Floats,
    add: bool,
) -> None:
    """Carry one chunk's errors down the layers, from the slot after the logits."""
    layers = _layer_count(sizes)
    errors, spare = at(work, (layers + 1) * room), at(work, (layers + 2) * room)
    for layer in range(layers - 1, -1, -1):
        width, units = _padded(sizes[layer] + 1), sizes[layer + 1]
        if _is_blank(errors, units * CHUNK):  # sharp units are mostly saturated, and then pass no error down
            for i in range(0, 0 if add else count, WIDTH):
                store(all_gradient, i, every(0.0))
            return
        count -= units * width
        gradient, weights, below = at(all_gradient, count), at(all_weights, count), at(work, layer * room)
        if layer > 0:
            _transpose(work, below, width, CHUNK)
        _product(gradient, errors, CHUNK, 1, work if layer > 0 else by_row, units, CHUNK, width, add)
        if layer > 0:
            _product(spare, weights, 1, width, errors, sizes[layer], units, CHUNK, False)
            _times_slope(spare, below, sizes[layer] * CHUNK, steepness[layer - 1])
            errors, spare = spare, errors


@entry
def arrange(rows: Floats, order: Ints, by_row: Floats, by_column: Floats) -> None:
    """Copy `rows[order]` into chunks held both ways: `[chunk, 32, width]` and `[chunk, width, 32]`."""
    width = rows.shape[1]
    for chunk in range(len(by_row)):
        out = at(pointer(by_row), chunk * CHUNK * width)
        for row in range(CHUNK):
            source = at(pointer(rows), order[chunk * CHUNK + row] * width)
            for i in range(0, width, WIDTH):
                store(out, row * width + i, load(source, i))
        _transpose(at(pointer(by_column), chunk * CHUNK * width), out, CHUNK, width)


@entry
def train_epoch(
    networks: tuple[Ints, Floats, Ints],
    live: Ints,
    state: Floats,
    epoch: tuple[Floats, Floats, Floats, Floats],
    chunks_per_batch: int,
    rate: float,
    steps_before: int,
    squared: bool,
    work: Floats,
) -> None:
    """One pass over the chunks for each live network.

    `state` is `[5, weights]`: the weights, Adam's two moments, the L1 penalties, and room for a gradient.
    `epoch` is the rows held both ways, then their labels and shares as `[chunk, 32]`.
    """
    (all_sizes, all_steepness, starts), (by_row, by_column, labels, shares) = networks, epoch
    scratch, room, length = pointer(work), work.shape[1], state.shape[1]
    gradient, chunks, span = at(pointer(state), 4 * length), len(by_row), by_row[0].size
    for network in live:
        sizes, steepness = all_sizes[network], all_steepness[network]
        weights, count = at(pointer(state), starts[network]), starts[network + 1] - starts[network]
        layers = _layer_count(sizes)
        penalised = not _is_blank(at(weights, 3 * length), count)
        decay1, decay2 = BETA1**steps_before, BETA2**steps_before
        _prepare(scratch, room, sizes)
        for first in range(0, chunks, chunks_per_batch):
            for chunk in range(first, min(first + chunks_per_batch, chunks)):
                logits = _forward(scratch, room, at(pointer(by_column), chunk * span), weights, sizes, steepness)
                wanted, share = at(pointer(labels), chunk * CHUNK), at(pointer(shares), chunk * CHUNK)
                if squared:
                    _squared_errors(at(logits, room), logits, wanted, share)
                else:
                    _softmax_errors(at(logits, room), logits, sizes[layers], wanted, share)
                rows = at(pointer(by_row), chunk * span)
                _backward(gradient, weights, count, scratch, room, rows, sizes, steepness, chunk > first)
            decay1, decay2 = decay1 * BETA1, decay2 * BETA2
            root = np.sqrt(1 - decay2)
            _adam(weights, length, gradient, count, rate * root / (1 - decay1), root, penalised)


@entry
def predict(
    networks: tuple[Ints, Floats, Ints], live: Ints, weights: Floats, by_column: Floats, work: Floats, out: Floats
) -> None:
    """Write the logits of each live network to `out[live, class, row]`."""
    all_sizes, all_steepness, starts = networks
    scratch, room, (_, classes, rows) = pointer(work), work.shape[1], out.shape
    for place, network in enumerate(live):
        sizes, steepness = all_sizes[network], all_steepness[network]
        own = at(pointer(weights), starts[network])
        _prepare(scratch, room, sizes)
        for chunk in range(len(by_column)):
            below = at(pointer(by_column), chunk * by_column.shape[1] * CHUNK)
            logits = _forward(scratch, room, below, own, sizes, steepness)
            for label in range(classes):
                target = at(pointer(out), (place * classes + label) * rows + chunk * CHUNK)
                for i in range(0, CHUNK, WIDTH):
                    store(target, i, load(logits, label * CHUNK + i))


@entry
def cross_entropy(logits: Floats, labels: Ints, shares: Floats) -> Floats:
    """Each network's loss, from `logits[network, class, row]` and each row's share of the total."""
    networks, classes, rows = logits.shape
    losses = np.zeros(networks)
    tops, totals = np.empty(rows, np.float32), np.empty(rows, np.float32)
    for network in range(networks):
        own = at(pointer(logits), network * classes * rows)
        for row in range(0, rows, WIDTH):
            top, total = load(own, row), every(0.0)
            for i in range(row + rows, classes * rows, rows):
                top = if_above(load(own, i), top, load(own, i), top)
            for i in range(row, classes * rows, rows):
                total = total + _two_to((load(own, i) - top) * every(np.log2(np.e)))
            store(pointer(tops), row, top)
            store(pointer(totals), row, total)
        for row, label in enumerate(labels):
            losses[network] += shares[row] * (np.log(totals[row]) + (tops[row] - logits[network, label, row]))
    return losses
