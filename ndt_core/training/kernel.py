"""The lane kernel's entry points: an epoch of training, prediction, and the validation loss.

Rows are grouped at three sizes:

- A *chunk* is 32 rows, one in each lane. A forward or backward pass takes one chunk.
- A *batch* is the chunks whose gradients add up to one step of Adam.
- A *block* is as many batches as stay in the processor's cache.

The networks take turns on a block, so its rows come from memory only once. As the lanes hold rows and not networks,
the networks may differ in shape, and one that has stopped costs nothing. `live` lists those that have not.

Every array is contiguous, and its numbers are float32. `packing.py` makes them.
"""

from typing import NamedTuple

import numpy as np

from ndt_core.arrays import Floats, Ints
from ndt_core.kernels import inlined, lean
from ndt_core.training.elementwise import (
    BETA1,
    BETA2,
    adam_step,
    cross_entropy,
    cross_entropy_gradient,
    poisson_loss,
    poisson_loss_gradient,
    squared_loss,
    squared_loss_gradient,
)
from ndt_core.training.lanes import CHUNK, WIDTH, Pointer, at, copy_register, lane_sum, load, pointer, store
from ndt_core.training.products import transpose
from ndt_core.training.propagation import (
    UNTOUCHED,
    Layers,
    backward,
    forward,
    gradient_of,
    output_errors_of,
    set_bias_units,
)

# The losses, as the kernels know them.
CROSS_ENTROPY = 0
SQUARED = 1
POISSON = 2


class NetworkStructures(NamedTuple):
    """Everything about some networks but their weights."""

    layers: Layers  # of all the networks, one network after another
    first_layers: Ints  # where each network starts in `layers`, and then where the last one ends
    links: Ints  # of all the layers that are not dense


class EpochRows(NamedTuple):
    """The training rows in one epoch's order. A *position* is a place in that order, which fills whole chunks."""

    values: Floats  # [row, column], not shuffled, with a column of ones and padding
    order: Ints  # [position]: the row of `values` that is taken there
    y: Floats  # [position]
    sample_weight: Floats  # [position]: the row's weight over the size of its batch, or 0 where it is only padding


class EpochSettings(NamedTuple):
    chunks_per_batch: int
    learning_rate: float
    steps_taken: int  # by Adam, in earlier epochs
    loss: int  # `CROSS_ENTROPY`, `SQUARED` or `POISSON`


class EpochBuffers(NamedTuple):
    """The memory that an epoch works in, as the kernel cannot make arrays."""

    block_by_row: Floats  # [chunk, lane, column], for a block of whole batches
    block_by_column: Floats  # [chunk, column, lane], for the same rows
    gradient: Floats  # with room for any one network's weights. It is all zeros between batches
    workspace: Floats  # [slot, number], as `propagation.py` describes


@inlined
def _chunk_of(chunks: Floats, chunk: int) -> Pointer:
    """Return the address of `chunks[chunk]`, whether the chunks are held by row or by column."""
    return at(pointer(chunks), chunk * chunks.shape[1] * chunks.shape[2])


@lean
def gather_chunks(values: Floats, order: Ints, by_row: Floats, by_column: Floats) -> None:
    """Copy `values[order]` into `by_row[chunk, lane, column]` and `by_column[chunk, column, lane]`.

    As many chunks are copied as `by_column` holds. Where only that is wanted, `by_row` may have room for a single one.
    """
    n_columns = values.shape[1]
    for chunk in range(len(by_column)):
        chunk_by_row = _chunk_of(by_row, chunk % len(by_row))
        for lane in range(CHUNK):
            row = at(pointer(values), order[chunk * CHUNK + lane] * n_columns)
            for column in range(0, n_columns, WIDTH):
                copy_register(at(chunk_by_row, lane * n_columns + column), at(row, column))
        # The cast keeps numba from compiling `transpose` once more for this constant.
        transpose(_chunk_of(by_column, chunk), chunk_by_row, np.intp(CHUNK), n_columns)


@inlined
def _update_weights(
    layers: Layers, state: Floats, gradient: Pointer, learning_rate: float, beta1_power: float, beta2_power: float
) -> None:
    """Take one step of Adam for one network. At step t, the powers are `BETA1 ** t` and `BETA2 ** t`."""
    root_correction = np.sqrt(1 - beta2_power)
    corrected_rate = learning_rate * root_correction / (1 - beta1_power)
    for depth in range(len(layers)):
        layer = layers[depth]
        if layer.layout != UNTOUCHED:
            adam_step(
                weights=at(pointer(state), layer.weights_start),
                state_stride=state.shape[1],
                gradient=gradient_of(gradient, layers, depth),
                n_weights=layer.n_weights,
                corrected_rate=corrected_rate,
                root_correction=root_correction,
                is_penalised=layer.is_penalised != 0,
            )


@lean
def train_epoch(
    structures: NetworkStructures,
    live: Ints,
    state: Floats,
    rows: EpochRows,
    settings: EpochSettings,
    buffers: EpochBuffers,
) -> None:
    """Train each live network for one pass over the rows.

    `state` is `[4, weight]`: the weights of all networks, Adam's two moments, and the L1 penalties. It is updated in
    place, and so is the layout of an `UNTOUCHED` layer that an error reaches.
    """
    weights = pointer(state)
    links = pointer(structures.links)
    gradient = pointer(buffers.gradient)
    workspace = pointer(buffers.workspace)
    slot_size = buffers.workspace.shape[1]
    n_chunks = len(rows.order) // CHUNK
    chunks_per_block = len(buffers.block_by_row)

    for first_chunk in range(0, n_chunks, chunks_per_block):
        # Gather the block's rows, once for all the networks.
        chunks_in_block = min(chunks_per_block, n_chunks - first_chunk)
        block_order = rows.order[first_chunk * CHUNK :]
        gather_chunks(rows.values, block_order, buffers.block_by_row, buffers.block_by_column[:chunks_in_block])
        steps_taken = settings.steps_taken + first_chunk // settings.chunks_per_batch

        for network in live:
            layers = structures.layers[structures.first_layers[network] : structures.first_layers[network + 1]]
            beta1_power = BETA1**steps_taken
            beta2_power = BETA2**steps_taken
            set_bias_units(workspace, slot_size, layers)
            errors = output_errors_of(workspace, slot_size, layers)

            for chunk in range(chunks_in_block):
                chunk_by_row = _chunk_of(buffers.block_by_row, chunk)
                chunk_by_column = _chunk_of(buffers.block_by_column, chunk)
                first_position = (first_chunk + chunk) * CHUNK
                y = at(pointer(rows.y), first_position)
                sample_weight = at(pointer(rows.sample_weight), first_position)

                # Run the network, and take the derivative of the loss by its outputs.
                outputs = forward(workspace, slot_size, chunk_by_column, weights, layers, links)
                if settings.loss == SQUARED:
                    squared_loss_gradient(errors, outputs, y, sample_weight)
                elif settings.loss == POISSON:
                    poisson_loss_gradient(errors, outputs, y, sample_weight)
                else:
                    cross_entropy_gradient(errors, outputs, layers[-1].n_units, y, sample_weight)

                # Add this chunk's part of the batch's gradient.
                backward(workspace, slot_size, chunk_by_row, chunk_by_column, weights, gradient, layers, links)

                # Step at the end of each batch. Only the epoch's last batch can be short, and it ends its block.
                if (chunk + 1) % settings.chunks_per_batch == 0 or chunk + 1 == chunks_in_block:
                    beta1_power *= BETA1
                    beta2_power *= BETA2
                    _update_weights(layers, state, gradient, settings.learning_rate, beta1_power, beta2_power)


@lean
def predict(
    structures: NetworkStructures,
    live: Ints,
    weights: Floats,
    chunks_by_column: Floats,
    chunks_per_block: int,
    workspace: Floats,
    out: Floats,
) -> None:
    """Write to `out[live network, output, row]` the outputs for `chunks_by_column[chunk, column, lane]`."""
    slots = pointer(workspace)
    slot_size = workspace.shape[1]
    links = pointer(structures.links)
    n_chunks = len(chunks_by_column)
    n_outputs = out.shape[1]
    n_rows = out.shape[2]

    for first_chunk in range(0, n_chunks, chunks_per_block):
        for live_index in range(len(live)):
            network = live[live_index]
            layers = structures.layers[structures.first_layers[network] : structures.first_layers[network + 1]]
            set_bias_units(slots, slot_size, layers)
            network_out = at(pointer(out), live_index * n_outputs * n_rows)
            for chunk in range(first_chunk, min(first_chunk + chunks_per_block, n_chunks)):
                outputs = forward(slots, slot_size, _chunk_of(chunks_by_column, chunk), pointer(weights), layers, links)
                for output in range(n_outputs):
                    store(network_out, output * n_rows + chunk * CHUNK, load(outputs, output * CHUNK))


@lean
def mean_losses(outputs: Floats, y: Floats, sample_weight: Floats, loss: int, out: Floats) -> None:
    """Write each network's mean loss to `out`, from `outputs[network, output, row]`.

    The rows fill whole chunks. `sample_weight` is each row's weight over the number of rows, and 0 for the padding.
    """
    n_networks, n_outputs, n_rows = outputs.shape
    for network in range(n_networks):
        total = 0.0
        for first_row in range(0, n_rows, CHUNK):
            chunk_outputs = at(pointer(outputs), network * n_outputs * n_rows + first_row)
            chunk_y = load(pointer(y), first_row)
            if loss == SQUARED:
                losses = squared_loss(chunk_outputs, chunk_y)
            elif loss == POISSON:
                losses = poisson_loss(chunk_outputs, chunk_y)
            else:
                losses = cross_entropy(chunk_outputs, n_outputs, n_rows, chunk_y)
            total += lane_sum(losses * load(pointer(sample_weight), first_row))
        out[network] = total
