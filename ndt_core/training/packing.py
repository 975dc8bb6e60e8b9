"""Lays networks and rows out in the arrays that the kernel reads."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ndt_core.arrays import Floats, Ints, Mask
from ndt_core.training import kernel
from ndt_core.training.lanes import CHUNK, WIDTH
from ndt_core.training.network import Network, Schedule

_LARGEST_INPUT = 1e18  # its square still fits a float32
_FEWEST_FOR_LINKS = 64  # in a layer of fewer weights, listing the non-zero ones costs more than it saves
_BLOCK_BYTES = 256 * 1024  # about half of a core's second-level cache


def padded(count: int, unit: int = WIDTH) -> int:
    return -(-count // unit) * unit


def aligned(*shape: int) -> Floats:
    """Zeros that start on a cache line."""
    size = math.prod(shape)
    buffer = np.zeros(size + 16, np.float32)
    start = -buffer.ctypes.data % 64 // 4
    return buffer[start : start + size].reshape(shape)


def per_block(numbers: int) -> int:
    """How many groups of this many numbers make a block that stays in the cache. It is at least one."""
    return max(1, _BLOCK_BYTES // (4 * numbers))


def with_bias(values: Floats) -> Floats:
    """The rows in float32, followed by a column of ones and padding."""
    rows, columns = values.shape
    out = aligned(rows, padded(columns + 1))
    np.clip(values, -_LARGEST_INPUT, _LARGEST_INPUT, out=out[:, :columns])
    out[:, columns] = 1
    return out


def by_column(values: Floats) -> Floats:
    """`[chunk, column, 32]`. The last chunk is filled up with repeats of the first rows."""
    rows = with_bias(values)
    chunks, width = padded(len(rows), CHUNK) // CHUNK, rows.shape[1]
    out = aligned(chunks, width, CHUNK)
    kernel.arrange(rows, np.arange(chunks * CHUNK) % len(rows), aligned(1, CHUNK, width), out)
    return out


class _Place(NamedTuple):
    """Where one layer's weights lie in the pack."""

    start: int
    shape: tuple[int, ...]
    linked: Mask | None  # the weights that a sparse layer holds

    def _rows(self, packed: Floats) -> Floats:
        units, inputs = self.shape
        return packed[self.start : self.start + units * padded(inputs)].reshape(units, -1)[:, :inputs]

    def write(self, packed: Floats, layer: Floats) -> None:
        if self.linked is None:
            self._rows(packed)[:] = layer
        else:
            held = layer[self.linked]
            packed[self.start : self.start + len(held)] = held

    def read(self, packed: Floats) -> Floats:
        if self.linked is None:
            return self._rows(packed).copy()
        layer = np.zeros(self.shape, np.float32)
        layer[self.linked] = packed[self.start : self.start + np.count_nonzero(self.linked)]
        return layer


def check_shapes(networks: Sequence[Network], values: Floats) -> None:
    """Refuse networks that do not fit the rows or each other. The kernel itself checks no bounds."""
    for network in networks:
        given = [values.shape[1], *map(len, network.layers[:-1])]
        read = [layer.shape[1] - 1 for layer in network.layers]
        if read != given:
            raise ValueError(f"A network's layers read {read} inputs, but are given {given}.")
        if len(network.layers[-1]) != len(networks[0].layers[-1]):
            raise ValueError("The networks must all have the same number of outputs.")


def _form(network: Network, depth: int, schedule: Schedule | None) -> int:
    """How the kernel holds a layer. With no schedule the layer is only read, so its zeros can always go."""
    if schedule is not None and schedule.keeps_zeros(network, depth):
        return kernel.SPARSE
    layer = network.layers[depth]
    if layer.size < _FEWEST_FOR_LINKS or np.count_nonzero(layer) > layer.size // 2:
        return kernel.DENSE
    return kernel.SPARSE if schedule is None else kernel.UNTOUCHED


def _links(layer: Floats) -> tuple[Mask, Ints]:
    """The non-zero weights and the biases: as a mask, and as each unit's end followed by the links."""
    linked = layer != 0
    linked[:, -1] = True
    return linked, np.concatenate([linked.sum(axis=1).cumsum(), np.flatnonzero(linked) % layer.shape[1]])


class Pack:
    """Networks with the same inputs and outputs, end to end in one array.

    With a schedule, `state` also has room for Adam's moments, and holds the penalties for `rows` training rows.
    """

    def __init__(self, networks: Sequence[Network], schedule: Schedule | None = None, rows: int = 0) -> None:
        self._networks = networks
        self._places: list[list[_Place]] = []
        self.spans: list[slice] = []  # each network's weights
        links: list[Ints] = [np.zeros(0, np.intp)]
        records, firsts, start = [], [0], 0
        known: dict[int, tuple[Mask, int, int]] = {}  # the networks of a sweep share their starting layers
        link_count, penalised_layers = 0, len(schedule.sparsity) if schedule else 0
        for network in networks:
            places = []
            for depth, (layer, steepness) in enumerate(zip(network.layers, (*network.steepness, 0), strict=True)):
                form, (units, inputs) = _form(network, depth, schedule), layer.shape
                if form != kernel.DENSE and id(layer) not in known:
                    mask, listed = _links(layer)
                    known[id(layer)] = (mask, link_count, len(listed) - units)
                    links.append(listed)
                    link_count += len(listed)
                linked, first_link, held = known.get(id(layer), (None, 0, 0))
                sparse = form == kernel.SPARSE
                count = padded(held if sparse else units * padded(inputs), CHUNK)
                penalised = depth < penalised_layers and not sparse and steepness != 0 and not layer[:, :-1].all()
                records.append((form, inputs, units, start, count, first_link, penalised, steepness))
                places.append(_Place(start, layer.shape, linked if sparse else None))
                start += count
            self._places.append(places)
            self.spans.append(slice(places[0].start, start))
            firsts.append(len(records))
        layers = np.array(records, kernel.LAYER)
        self.description = (layers, np.array(firsts), np.concatenate(links).astype(np.int32))
        # The odd extra length keeps a weight and its moments in different cache sets.
        self.state = aligned(4 if schedule else 1, padded(start, 1024) + 272)
        self.work = aligned(max(map(len, self._places)) + 3, padded(int(layers["units"].max()) + 1) * CHUNK)
        for index, network in enumerate(networks):
            self._write(self.state[0], index, network.layers)
            if schedule and layers["penalised"][firsts[index] : firsts[index + 1]].any():
                self._write(self.state[3], index, schedule.penalties(network, rows))

    def _write(self, packed: Floats, index: int, layers: Sequence[Floats]) -> None:
        for place, layer in zip(self._places[index], layers, strict=True):
            place.write(packed, layer)

    def unpack(self, weights: Floats) -> list[Network]:
        """The networks with `weights`, which are laid out as a row of `state`."""
        return [
            Network(tuple(place.read(weights) for place in places), network.steepness)
            for places, network in zip(self._places, self._networks, strict=True)
        ]

    def outputs(self, live: Ints, columns: Floats) -> Floats:
        """`[live network, output, row]`, for rows that `by_column` has arranged."""
        out = np.empty((len(live), len(self._networks[0].layers[-1]), len(columns) * CHUNK), np.float32)
        kernel.predict(self.description, live, self.state[0], columns, per_block(columns[0].size), self.work, out)
        return out
