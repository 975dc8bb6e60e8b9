"""The forward and the backward pass of one network over one chunk of 32 rows.

Activations are held as `[unit, lane]`, with a lane for each row. After a layer's own units comes a *bias unit* that is
always 1, so that a bias is one more weight. Units that are always 0 then pad the layer to a multiple of `WIDTH`.

For a layer with weights W `[unit, input]`, and inputs X `[input, lane]` from the layer below, the passes are:

    forward:   activations = f(W @ X)
    backward:  gradient of W += errors @ X.T
               errors of the layer below = (W.T @ errors) * f'(its weighted sums)

A unit's *error* is the derivative of the batch's loss by the unit's weighted sum.

Both passes work in the *workspace*, which all networks share. It is a row of slots of `slot_size` numbers, each with
room for the widest layer. For a network of n layers:

    slot 0              the inputs of one layer, transposed to `[lane, input]`
    slots 1 to n        the activations of each layer, of which the last are the network's outputs
    slots n + 1, n + 2  by turns, the errors of one layer and those of the layer below it
"""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ndt_core.kernels import inlined, inner
from ndt_core.training.elementwise import activate, has_no_error, multiply_by_slope
from ndt_core.training.lanes import CHUNK, Pointer, at, padded, store
from ndt_core.training.products import dense_product, sparse_backward, sparse_forward, transpose

EXTRA_SLOTS = 3  # of the workspace, beside one for each layer

# The layouts of a layer's weights.
DENSE = 0  # they are `[unit, padded(n_inputs)]`
SPARSE = 1  # there is a weight for each link, and no other. `products.py` describes links
# Laid out as dense, but no error has reached the layer yet. So only its links are non-zero, the forward pass reads only
# those, and Adam skips it. The first error makes it `DENSE`.
UNTOUCHED = 2

LAYER = np.dtype(
    [
        ("layout", np.intp),
        ("n_inputs", np.intp),  # with the bias unit
        ("n_units", np.intp),
        ("weights_start", np.intp),  # in the array of all networks' weights
        ("n_weights", np.intp),  # padded to a multiple of `CHUNK`
        ("links_start", np.intp),  # in the array of all links. There lie its link ends, and then its link inputs
        ("is_penalised", np.intp),  # whether any of its weights has an L1 penalty
        ("steepness", np.float64),  # tanh's factor, or 0 for ReLU
    ]
)
Layer: TypeAlias = Any  # a `LAYER` record
Layers: TypeAlias = NDArray[Any]  # the records of one or more networks, each from its first layer to its last

# numba compiles a function once more for each plain constant that it is called with. It does not for these.
_ONE = np.intp(1)
_CHUNK = np.intp(CHUNK)
_OVERWRITE = np.bool_(False)
_ACCUMULATE = np.bool_(True)


@inlined
def _activations_of(workspace: Pointer, slot_size: int, depth: int) -> Pointer:
    """Return the slot for the activations of the layer at `depth`, which counts from 0."""
    return at(workspace, (depth + 1) * slot_size)


@inlined
def output_errors_of(workspace: Pointer, slot_size: int, layers: Layers) -> Pointer:
    """Return the slot in which `backward` expects the errors of the network's outputs."""
    return at(workspace, (len(layers) + 1) * slot_size)


@inlined
def gradient_of(gradient: Pointer, layers: Layers, depth: int) -> Pointer:
    """Return one layer's part of a network's gradient, which is laid out as the network's weights are."""
    return at(gradient, layers[depth].weights_start - layers[0].weights_start)


@inlined
def set_bias_units(workspace: Pointer, slot_size: int, layers: Layers) -> None:
    """Make the workspace ready for a network: set each layer's bias unit to 1, and the padding after it to 0."""
    for depth in range(len(layers)):
        activations = _activations_of(workspace, slot_size, depth)
        bias_unit = layers[depth].n_units
        for unit in range(bias_unit, padded(bias_unit + 1)):
            store(activations, unit * CHUNK, 1.0 if unit == bias_unit else 0.0)


@inlined
def _weigh_inputs(sums: Pointer, layer: Layer, weights: Pointer, links: Pointer, inputs: Pointer) -> None:
    """Compute `sums[unit, lane] = weights[unit, input] @ inputs[input, lane]` for one layer."""
    width = padded(layer.n_inputs)
    if layer.layout == DENSE:
        dense_product(
            out=sums,
            a=weights,
            a_row_stride=width,
            a_inner_stride=_ONE,
            b=inputs,
            n_rows=layer.n_units,
            n_inner=layer.n_inputs,
            n_columns=_CHUNK,
            accumulate=_OVERWRITE,
        )
    else:
        link_ends = at(links, layer.links_start)
        link_inputs = at(link_ends, layer.n_units)
        row_stride = 0 if layer.layout == SPARSE else width
        sparse_forward(sums, weights, row_stride, link_ends, link_inputs, inputs, layer.n_units)


@inner
def forward(
    workspace: Pointer, slot_size: int, chunk_by_column: Pointer, weights: Pointer, layers: Layers, links: Pointer
) -> Pointer:
    """Fill in every layer's activations for one chunk, and return the outputs as `[output, lane]`.

    `chunk_by_column` is `[column, lane]`. `weights` and `links` are those of all networks, and `layers` those of one.
    """
    inputs = chunk_by_column
    for depth in range(len(layers)):
        layer = layers[depth]
        activations = _activations_of(workspace, slot_size, depth)
        _weigh_inputs(activations, layer, at(weights, layer.weights_start), links, inputs)
        # The last layer has no activation function: its sums are the logits, or the predicted number.
        if depth < len(layers) - 1:
            activate(activations, layer.n_units, layer.steepness)
        inputs = activations
    return inputs


@inlined
def _pass_errors_down(input_errors: Pointer, layer: Layer, weights: Pointer, errors: Pointer) -> None:
    """Compute `input_errors[input, lane] = weights[unit, input].T @ errors[unit, lane]` for a dense layer."""
    dense_product(
        out=input_errors,
        a=weights,
        a_row_stride=_ONE,
        a_inner_stride=padded(layer.n_inputs),
        b=errors,
        n_rows=layer.n_inputs - 1,  # the bias unit needs no error
        n_inner=layer.n_units,
        n_columns=_CHUNK,
        accumulate=_OVERWRITE,
    )


@inlined
def _add_to_gradient(gradient: Pointer, layer: Layer, errors: Pointer, inputs_by_row: Pointer) -> None:
    """Compute `gradient[unit, input] += errors[unit, lane] @ inputs_by_row[lane, input]` for a dense layer."""
    dense_product(
        out=gradient,
        a=errors,
        a_row_stride=_CHUNK,
        a_inner_stride=_ONE,
        b=inputs_by_row,
        n_rows=layer.n_units,
        n_inner=_CHUNK,
        n_columns=padded(layer.n_inputs),
        accumulate=_ACCUMULATE,
    )


@inner
def backward(
    workspace: Pointer,
    slot_size: int,
    chunk_by_row: Pointer,
    chunk_by_column: Pointer,
    weights: Pointer,
    gradient: Pointer,
    layers: Layers,
    links: Pointer,
) -> None:
    """Carry one chunk's errors from the outputs down the layers, and add to the network's `gradient` on the way.

    The workspace must hold the activations from `forward`, and the outputs' errors in `output_errors_of`. The chunk is
    given both as `[lane, column]` and as `[column, lane]`.
    """
    transposed_inputs = workspace  # slot 0
    errors = output_errors_of(workspace, slot_size, layers)
    input_errors = at(errors, slot_size)
    for depth in range(len(layers) - 1, -1, -1):
        layer = layers[depth]
        # Sharp units are mostly saturated, and then pass no error down.
        if has_no_error(errors, layer.n_units):
            return

        layer_weights = at(weights, layer.weights_start)
        layer_gradient = gradient_of(gradient, layers, depth)
        has_layer_below = depth > 0
        inputs = _activations_of(workspace, slot_size, depth - 1) if has_layer_below else chunk_by_column

        # Add to this layer's gradient, and find the derivative of the loss by each of its inputs.
        if layer.layout == SPARSE:
            if has_layer_below:
                for unit in range(layer.n_inputs):
                    store(input_errors, unit * CHUNK, 0.0)
            link_ends = at(links, layer.links_start)
            sparse_backward(
                gradient=layer_gradient,
                input_errors=input_errors,
                weights=layer_weights,
                link_ends=link_ends,
                link_inputs=at(link_ends, layer.n_units),
                inputs=inputs,
                errors=errors,
                n_units=layer.n_units,
                pass_down=has_layer_below,
            )
        else:
            layer.layout = DENSE  # it may have been `UNTOUCHED` so far
            inputs_by_row = chunk_by_row
            if has_layer_below:
                transpose(transposed_inputs, inputs, padded(layer.n_inputs), _CHUNK)
                inputs_by_row = transposed_inputs
                _pass_errors_down(input_errors, layer, layer_weights, errors)
            _add_to_gradient(layer_gradient, layer, errors, inputs_by_row)

        # Go back through the activation function of the layer below. The two slots for errors then trade places.
        if has_layer_below:
            multiply_by_slope(input_errors, inputs, layer.n_inputs - 1, layers[depth - 1].steepness)
            errors, input_errors = input_errors, errors
