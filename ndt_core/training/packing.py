"""Lays networks and rows out in the flat float32 arrays that the lane kernel reads.

The weights of all networks lie end to end in one array, layer after layer:

    | network 0: layer 0 | layer 1 | layer 2 | network 1: layer 0 | layer 1 | ...

A dense layer is `[unit, input]`, with the bias as its last input and each row padded with zeros to a multiple of
`WIDTH`. A sparse layer holds only the weights of its links. Either is padded to a multiple of `CHUNK`, as Adam takes
that many weights at a time. A `LAYER` record for each layer tells the kernel where the layer lies, and in which layout.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ndt_core.arrays import Floats, Ints, Mask
from ndt_core.training import kernel
from ndt_core.training.elementwise import N_STATE_ROWS, PENALTIES, WEIGHTS
from ndt_core.training.lanes import CHUNK, FLOAT_BYTES, padded
from ndt_core.training.network import RELU, Network, Schedule
from ndt_core.training.propagation import DENSE, EXTRA_SLOTS, LAYER, SPARSE, UNTOUCHED

_LARGEST_INPUT = 1e18  # its square still fits a float32
_FEWEST_FOR_LINKS = 64  # in a layer of fewer weights, listing the non-zero ones costs more than it saves
_BLOCK_BYTES = 256 * 1024  # about half of a core's second-level cache
_CACHE_LINE_BYTES = 64

# A row of the state is a whole number of 4 KB pages and an odd number of cache lines long. That keeps a weight and its
# moments in different cache sets.
_FLOATS_PER_PAGE = 1024
_STATE_ROW_SKEW = 17 * _CACHE_LINE_BYTES // FLOAT_BYTES


def aligned_zeros(*shape: int) -> Floats:
    """Return an array of float32 zeros that starts on a cache line."""
    size = math.prod(shape)
    buffer = np.zeros(size + _CACHE_LINE_BYTES // FLOAT_BYTES, np.float32)
    bytes_to_next_line = -buffer.ctypes.data % _CACHE_LINE_BYTES
    start = bytes_to_next_line // FLOAT_BYTES
    return buffer[start : start + size].reshape(shape)


def count_per_block(n_floats: int) -> int:
    """Return how many things of `n_floats` numbers each make a block that stays in the cache. It is at least one."""
    return max(1, _BLOCK_BYTES // (FLOAT_BYTES * n_floats))


def pack_rows(values: Floats) -> Floats:
    """Return the rows in float32, followed by a column of ones for the bias, and by zeros as padding."""
    n_rows, n_columns = values.shape
    packed = aligned_zeros(n_rows, padded(n_columns + 1))
    np.clip(values, -_LARGEST_INPUT, _LARGEST_INPUT, out=packed[:, :n_columns])
    packed[:, n_columns] = 1
    return packed


def pack_chunks_by_column(values: Floats) -> Floats:
    """Return the rows as `[chunk, column, lane]`. The last chunk is filled up with repeats of the first rows."""
    rows = pack_rows(values)
    n_rows, n_columns = rows.shape
    n_chunks = padded(n_rows, CHUNK) // CHUNK
    order = np.arange(n_chunks * CHUNK) % n_rows
    by_column = aligned_zeros(n_chunks, n_columns, CHUNK)
    one_chunk_by_row = aligned_zeros(1, CHUNK, n_columns)
    kernel.gather_chunks(rows, order, one_chunk_by_row, by_column)
    return by_column


def check_shapes(networks: Sequence[Network], values: Floats) -> None:
    """Refuse networks that do not fit the rows or each other. The kernel itself checks no bounds."""
    for network in networks:
        given = [values.shape[1], *map(len, network.layers[:-1])]
        read = [layer.shape[1] - 1 for layer in network.layers]
        if read != given:
            raise ValueError(f"A network's layers read {read} inputs, but are given {given}.")
        if len(network.layers[-1]) != len(networks[0].layers[-1]):
            raise ValueError("The networks must all have the same number of outputs.")


class _LayerLinks(NamedTuple):
    """The links of one layer, which are its non-zero weights and all of its biases."""

    mask: Mask  # [unit, input]
    n_links: int
    start: int  # in the array of all links


class _LinkTable:
    """Gathers the links of many layers in one array. `products.py` describes the format."""

    def __init__(self) -> None:
        self._parts: list[Ints] = [np.zeros(0, np.intp)]
        self._length = 0
        self._by_layer_id: dict[int, _LayerLinks] = {}

    def add(self, layer: Floats) -> _LayerLinks:
        """Return a layer's links. The networks of a sweep share their starting layers, which are listed only once."""
        if id(layer) not in self._by_layer_id:
            mask = layer != 0
            mask[:, -1] = True
            link_ends = mask.sum(axis=1).cumsum()
            link_inputs = np.flatnonzero(mask) % layer.shape[1]
            self._by_layer_id[id(layer)] = _LayerLinks(mask, n_links=len(link_inputs), start=self._length)
            self._parts += [link_ends, link_inputs]
            self._length += len(link_ends) + len(link_inputs)
        return self._by_layer_id[id(layer)]

    def to_array(self) -> Ints:
        return np.concatenate(self._parts).astype(np.int32)


class _PackedLayer(NamedTuple):
    """Where and how one layer lies in an array of all networks' weights. `LAYER` describes all fields but the last."""

    layout: int
    n_inputs: int
    n_units: int
    weights_start: int
    n_weights: int
    links_start: int
    is_penalised: bool
    steepness: float
    link_mask: Mask | None  # which weights a sparse layer holds. The kernel is not given this

    def to_record(self) -> tuple[object, ...]:
        """Return the fields of the layer's `LAYER` record."""
        return (
            self.layout,
            self.n_inputs,
            self.n_units,
            self.weights_start,
            self.n_weights,
            self.links_start,
            self.is_penalised,
            self.steepness,
        )

    def write(self, packed: Floats, layer: Floats) -> None:
        """Copy `layer[unit, input]` into its place in `packed`."""
        if self.link_mask is None:
            self._dense_view(packed)[:] = layer
        else:
            linked = layer[self.link_mask]
            packed[self.weights_start : self.weights_start + len(linked)] = linked

    def read(self, packed: Floats) -> Floats:
        """Return a copy of the layer from `packed`, as `[unit, input]`."""
        if self.link_mask is None:
            return self._dense_view(packed).copy()
        n_links = np.count_nonzero(self.link_mask)
        layer = np.zeros((self.n_units, self.n_inputs), np.float32)
        layer[self.link_mask] = packed[self.weights_start : self.weights_start + n_links]
        return layer

    def _dense_view(self, packed: Floats) -> Floats:
        stop = self.weights_start + self.n_units * padded(self.n_inputs)
        padded_rows = packed[self.weights_start : stop].reshape(self.n_units, -1)
        return padded_rows[:, : self.n_inputs]


def _choose_layout(network: Network, depth: int, schedule: Schedule | None) -> int:
    """Return the layout in which the kernel holds one layer of a network."""
    if schedule is not None and schedule.keeps_zeros(network, depth):
        return SPARSE
    layer = network.layers[depth]
    if layer.size < _FEWEST_FOR_LINKS or np.count_nonzero(layer) > layer.size // 2:
        return DENSE
    # The layer is mostly zeros. With no schedule it is only read, so they can go. In training they may come to move.
    return SPARSE if schedule is None else UNTOUCHED


def _is_penalised(layer: Floats, depth: int, steepness: float, schedule: Schedule | None) -> bool:
    """Return whether `Schedule.penalties` may give any weight of this layer a penalty."""
    if schedule is None or depth >= len(schedule.sparsity) or steepness == RELU:
        return False
    return not layer[:, :-1].all()


def _place_layers(
    network: Network, start: int, schedule: Schedule | None, link_table: _LinkTable
) -> list[_PackedLayer]:
    """Return the places of a network's layers, from `start` on, and add to `link_table` the links that they need."""
    packed_layers = []
    # The last layer has no activation function, so the kernel never reads its steepness.
    steepnesses = (*network.steepness, RELU)
    for depth, (layer, steepness) in enumerate(zip(network.layers, steepnesses, strict=True)):
        n_units, n_inputs = layer.shape
        layout = _choose_layout(network, depth, schedule)
        n_held = n_units * padded(n_inputs)
        links_start = 0
        link_mask = None
        if layout != DENSE:
            links = link_table.add(layer)
            links_start = links.start
            if layout == SPARSE:
                n_held = links.n_links
                link_mask = links.mask

        # Only weights that start at zero have a penalty, and a sparse layer does not hold those.
        is_penalised = layout != SPARSE and _is_penalised(layer, depth, steepness, schedule)
        packed_layer = _PackedLayer(
            layout=layout,
            n_inputs=n_inputs,
            n_units=n_units,
            weights_start=start,
            n_weights=padded(n_held, CHUNK),
            links_start=links_start,
            is_penalised=is_penalised,
            steepness=steepness,
            link_mask=link_mask,
        )
        packed_layers.append(packed_layer)
        start += packed_layer.n_weights
    return packed_layers


class PackedNetworks:
    """Networks with the same inputs and outputs, end to end in one array.

    Without a schedule they can only predict. With one they can be trained, on `n_rows` rows.

    Attributes
    ----------
    structures : NetworkStructures
        The layers' records and links.
    state : ndarray of shape (1 or 4, weights)
        The weights. With a schedule, further rows hold Adam's two moments and the L1 penalties.
    spans : list of slice
        Each network's part of a row of `state`.
    workspace : ndarray of shape (slots, numbers)
        Room for the activations and errors of any one of the networks.
    """

    def __init__(self, networks: Sequence[Network], schedule: Schedule | None = None, n_rows: int = 0) -> None:
        self._networks = networks

        # Give every layer its place.
        link_table = _LinkTable()
        self._packed_layers: list[list[_PackedLayer]] = []  # [network][depth]
        self.spans: list[slice] = []
        n_weights = 0
        for network in networks:
            packed_layers = _place_layers(network, n_weights, schedule, link_table)
            stop = packed_layers[-1].weights_start + packed_layers[-1].n_weights
            self._packed_layers.append(packed_layers)
            self.spans.append(slice(n_weights, stop))
            n_weights = stop

        # Describe those places to the kernel.
        records = []
        first_layers = [0]
        for packed_layers in self._packed_layers:
            records += [layer.to_record() for layer in packed_layers]
            first_layers.append(len(records))
        layers = np.array(records, LAYER)
        self.structures = kernel.NetworkStructures(layers, np.array(first_layers), link_table.to_array())

        # Make room for the deepest network, and in each slot for the widest layer with its bias unit.
        most_layers = max(len(network.layers) for network in networks)
        most_units = int(layers["n_units"].max())
        self.workspace = aligned_zeros(most_layers + EXTRA_SLOTS, padded(most_units + 1) * CHUNK)

        # Fill in the weights and the penalties. Adam's moments start at zero.
        n_state_rows = 1 if schedule is None else N_STATE_ROWS
        self.state = aligned_zeros(n_state_rows, padded(n_weights, _FLOATS_PER_PAGE) + _STATE_ROW_SKEW)
        for index, network in enumerate(networks):
            self._write(self.state[WEIGHTS], index, network.layers)
            if schedule is not None and any(layer.is_penalised for layer in self._packed_layers[index]):
                self._write(self.state[PENALTIES], index, schedule.penalties(network, n_rows))

    @property
    def weights(self) -> Floats:
        return self.state[WEIGHTS]

    def _write(self, packed: Floats, network_index: int, layers: Sequence[Floats]) -> None:
        for packed_layer, layer in zip(self._packed_layers[network_index], layers, strict=True):
            packed_layer.write(packed, layer)

    def unpack(self, weights: Floats) -> list[Network]:
        """Return the networks with these `weights`, which are laid out as a row of `state`."""
        unpacked = []
        for packed_layers, network in zip(self._packed_layers, self._networks, strict=True):
            layers = tuple(layer.read(weights) for layer in packed_layers)
            unpacked.append(Network(layers, network.steepness))
        return unpacked

    def predict(self, live: Ints, chunks_by_column: Floats) -> Floats:
        """Return `[live network, output, row]` for the rows from `pack_chunks_by_column`, their padding included."""
        n_outputs = len(self._networks[0].layers[-1])
        outputs = np.empty((len(live), n_outputs, len(chunks_by_column) * CHUNK), np.float32)
        chunks_per_block = count_per_block(chunks_by_column[0].size)
        kernel.predict(self.structures, live, self.weights, chunks_by_column, chunks_per_block, self.workspace, outputs)
        return outputs
