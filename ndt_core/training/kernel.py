"""Forward pass, backward pass and Adam for small networks, 32 rows at a time.

A layer's activations are held as `[unit, row]`, with a last unit that is always 1 and carries the bias.
The networks take turns on a block of rows that is small enough to stay in the processor's cache, and
one that has stopped costs nothing.

The networks come as three arrays: a `LAYER` record for each layer, the place of each network's first
layer among those, and the links of the layers that are not dense (see `products.py`).
"""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ndt_core.arrays import Floats, Ints
from ndt_core.kernels import inlined, inner, lean
from ndt_core.training.elementwise import (
    BETA1,
    BETA2,
    activate,
    adam,
    cross_entropy,
    is_blank,
    softmax_errors,
    times_slope,
)
from ndt_core.training.lanes import (
    CHUNK,
    WIDTH,
    Pointer,
    at,
    copy_register,
    lane_sum,
    load,
    pointer,
    store,
)
from ndt_core.training.products import padded, product, sparse_backward, sparse_product, transpose

DENSE = 0  # the weights are `[unit, padded(inputs)]`
SPARSE = 1  # there is a weight for each link, and no other
UNTOUCHED = 2  # laid out as dense, but no error has reached it yet: only its links are non-zero, and Adam skips it

LAYER = np.dtype(
    [
        ("form", np.intp),
        ("inputs", np.intp),  # with the bias unit
        ("units", np.intp),
        ("start", np.intp),  # of its weights
        ("count", np.intp),  # of its weights, padded to whole chunks
        ("links", np.intp),  # where its units' ends start; its links follow them
        ("penalised", np.intp),
        ("steepness", np.float64),  # tanh's factor, or 0 for ReLU
    ]
)
Layers: TypeAlias = NDArray[Any]  # of `LAYER` records
Networks: TypeAlias = tuple[Layers, Ints, Ints]


@inlined
def _set_bias_units(work: Pointer, room: int, layers: Layers) -> None:
    """Set the unit after each layer's own to 1, and blank the padding beyond it. The layers lie `room` apart."""
    for index in range(len(layers)):
        units = layers[index].units
        for unit in range(units, padded(units + 1)):
            store(work, (index + 1) * room + unit * CHUNK, 1.0 if unit == units else 0.0)


@inner
def _forward(work: Pointer, room: int, below: Pointer, weights: Pointer, layers: Layers, links: Pointer) -> Pointer:
    """Fill in every layer's activations for one chunk, and return its outputs."""
    for index in range(len(layers)):
        layer, above = layers[index], at(work, (index + 1) * room)
        own, width = at(weights, layer.start), padded(layer.inputs)
        if layer.form == DENSE:
            product(above, own, width, np.intp(1), below, layer.units, layer.inputs, np.intp(CHUNK), np.bool_(False))
        else:
            ends, stride = at(links, layer.links), 0 if layer.form == SPARSE else width
            sparse_product(above, own, stride, ends, at(ends, layer.units), below, layer.units)
        if index < len(layers) - 1:
            activate(above, layer.units, layer.steepness)
        below = above
    return below


@inner
def _backward(
    work: Pointer,
    room: int,
    by_row: Pointer,
    by_column: Pointer,
    weights: Pointer,
    gradients: Pointer,
    layers: Layers,
    links: Pointer,
) -> None:
    """Carry one chunk's errors, which lie after its outputs, down the layers, and add to the gradients."""
    errors, spare = at(work, (len(layers) + 1) * room), at(work, (len(layers) + 2) * room)
    one, chunk = np.intp(1), np.intp(CHUNK)  # plain constants would each compile a product of their own
    for index in range(len(layers) - 1, -1, -1):
        layer, hidden = layers[index], index > 0
        units, width = layer.units, padded(layer.inputs)
        if is_blank(errors, units):  # sharp units are mostly saturated, and then pass no error down
            return
        own, gradient = at(weights, layer.start), at(gradients, layer.start - layers[0].start)
        below = at(work, index * room) if hidden else by_column
        if layer.form == SPARSE:
            for unit in range(layer.inputs if hidden else 0):
                store(spare, unit * CHUNK, 0.0)
            ends = at(links, layer.links)
            sparse_backward(gradient, spare, own, ends, at(ends, units), below, errors, units, hidden)
        else:
            layer.form = DENSE
            if hidden:
                transpose(work, below, width, chunk)
                product(spare, own, one, width, errors, layer.inputs - 1, units, chunk, np.bool_(False))
            product(gradient, errors, chunk, one, work if hidden else by_row, units, chunk, width, np.bool_(True))
        if hidden:
            times_slope(spare, below, layer.inputs - 1, layers[index - 1].steepness)
            errors, spare = spare, errors


@lean
def arrange(rows: Floats, order: Ints, by_row: Floats, by_column: Floats) -> None:
    """Copy `rows[order]` into chunks held both ways: `[chunk, 32, width]` and `[chunk, width, 32]`.

    Where only the second is wanted, `by_row` may have room for a single chunk.
    """
    width = rows.shape[1]
    for chunk in range(len(by_column)):
        out = at(pointer(by_row), chunk % len(by_row) * CHUNK * width)
        for row in range(CHUNK):
            source = at(pointer(rows), order[chunk * CHUNK + row] * width)
            for i in range(0, width, WIDTH):
                copy_register(at(out, row * width + i), at(source, i))
        transpose(at(pointer(by_column), chunk * CHUNK * width), out, np.intp(CHUNK), width)


@inlined
def _step(layers: Layers, state: Floats, gradients: Pointer, rate: float, decay1: float, decay2: float) -> None:
    """One step of Adam for one network. The decays are the betas to the power of the steps so far."""
    root = np.sqrt(1 - decay2)
    for index in range(len(layers)):
        layer = layers[index]
        if layer.form != UNTOUCHED:
            own, slopes = at(pointer(state), layer.start), at(gradients, layer.start - layers[0].start)
            adam(own, state.shape[1], slopes, layer.count, rate * root / (1 - decay1), root, layer.penalised != 0)


@lean
def train_epoch(
    networks: Networks,
    live: Ints,
    state: Floats,
    epoch: tuple[Floats, Ints, Floats, Floats],
    settings: tuple[int, float, int, bool],
    buffers: tuple[Floats, Floats, Floats, Floats],
) -> None:
    """One pass over the rows for each live network.

    `state` is `[4, weights]`: the weights, Adam's two moments and the L1 penalties. `epoch` is the rows, the
    order to take them in, and in that order their labels and their shares of a batch. `buffers` is room for
    a block of whole batches held both ways, zeros for any one network's gradient, and room for activations.
    """
    (all_layers, firsts, links), (values, order, labels, shares) = networks, epoch
    (chunks_per_batch, rate, steps_before, squared), (by_row, by_column, gradient, work) = settings, buffers
    weights, gradients, scratch, room = pointer(state), pointer(gradient), pointer(work), work.shape[1]
    chunks, span = len(order) // CHUNK, values.shape[1] * CHUNK
    for start in range(0, chunks, len(by_row)):
        count, steps = min(len(by_row), chunks - start), steps_before + start // chunks_per_batch
        arrange(values, order[start * CHUNK :], by_row, by_column[:count])
        for network in live:
            layers = all_layers[firsts[network] : firsts[network + 1]]
            decay1, decay2 = BETA1**steps, BETA2**steps
            _set_bias_units(scratch, room, layers)
            for chunk in range(count):
                rows, columns = at(pointer(by_row), chunk * span), at(pointer(by_column), chunk * span)
                outputs = _forward(scratch, room, columns, weights, layers, pointer(links))
                errors, first_row = at(outputs, room), (start + chunk) * CHUNK
                wanted, share = at(pointer(labels), first_row), at(pointer(shares), first_row)
                if squared:
                    store(errors, 0, (load(outputs, 0) - load(wanted, 0)) * load(share, 0))
                else:
                    softmax_errors(errors, outputs, layers[-1].units, wanted, share)
                _backward(scratch, room, rows, columns, weights, gradients, layers, pointer(links))
                if (chunk + 1) % chunks_per_batch == 0 or chunk + 1 == count:
                    decay1, decay2 = decay1 * BETA1, decay2 * BETA2
                    _step(layers, state, gradients, rate, decay1, decay2)


@lean
def predict(
    networks: Networks, live: Ints, weights: Floats, by_column: Floats, block: int, work: Floats, out: Floats
) -> None:
    """Write the outputs of each live network to `out[live, output, row]`, taking `block` chunks at a time."""
    all_layers, firsts, links = networks
    scratch, room, (_, width, rows) = pointer(work), work.shape[1], out.shape
    for start in range(0, len(by_column), block):
        for place in range(len(live)):
            layers = all_layers[firsts[live[place]] : firsts[live[place] + 1]]
            _set_bias_units(scratch, room, layers)
            for chunk in range(start, min(start + block, len(by_column))):
                columns = at(pointer(by_column), chunk * by_column.shape[1] * CHUNK)
                outputs = _forward(scratch, room, columns, pointer(weights), layers, pointer(links))
                for output in range(width):
                    target = (place * width + output) * rows + chunk * CHUNK
                    store(pointer(out), target, load(outputs, output * CHUNK))


@lean
def mean_losses(outputs: Floats, labels: Floats, shares: Floats, squared: bool, out: Floats) -> None:
    """Write each network's loss to `out`, from `outputs[network, output, row]` and each row's share of the total."""
    networks, width, rows = outputs.shape
    for network in range(networks):
        total = 0.0
        for row in range(0, rows, CHUNK):
            own, wanted = at(pointer(outputs), network * width * rows + row), load(pointer(labels), row)
            if squared:
                losses = (load(own, 0) - wanted) * (load(own, 0) - wanted) * 0.5
            else:
                losses = cross_entropy(own, width, rows, wanted)
            total += lane_sum(losses * load(pointer(shares), row))
        out[network] = total
