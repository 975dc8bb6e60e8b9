"""Lays networks and rows out for the kernel."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from ndt_core.arrays import Floats, Ints
from ndt_core.training import kernel
from ndt_core.training.kernel import CHUNK
from ndt_core.training.lanes import WIDTH
from ndt_core.training.network import Network, Rows, Schedule

_LARGEST_INPUT = 1e18  # its square still fits a float32


def _padded(count: int, unit: int = WIDTH) -> int:
    return -(-count // unit) * unit


def _aligned(*shape: int) -> Floats:
    """Zeros that start on a cache line."""
    size = int(np.prod(shape))
    buffer = np.zeros(size + 16, np.float32)
    start = -buffer.ctypes.data % 64 // 4
    return buffer[start : start + size].reshape(shape)


def _with_bias(values: Floats) -> Floats:
    rows, columns = values.shape
    out = _aligned(rows, _padded(columns + 1))
    np.clip(values, -_LARGEST_INPUT, _LARGEST_INPUT, out=out[:, :columns])
    out[:, columns] = 1
    return out


def _by_column(values: Floats) -> Floats:
    rows = _with_bias(values)
    chunks, width = _padded(len(rows), CHUNK) // CHUNK, rows.shape[1]
    out = _aligned(chunks, width, CHUNK)
    kernel.arrange(rows, np.arange(chunks * CHUNK) % len(rows), _aligned(chunks, CHUNK, width), out)
    return out


class _Pack:
    """Networks with the same inputs and classes, end to end in one array."""

    def __init__(self, networks: Sequence[Network], copies: int) -> None:
        self.networks = networks
        deepest = max(len(network.layers) for network in networks)
        sizes = np.full((len(networks), deepest + 2), -1, np.intp)
        steepness = np.zeros((len(networks), deepest))
        self.starts = np.zeros(len(networks) + 1, np.intp)
        for index, network in enumerate(networks):
            sizes[index, : len(network.sizes)] = network.sizes
            steepness[index, : len(network.steepness)] = network.steepness
            count = sum(units * _padded(inputs + 1) for inputs, units in pairwise(network.sizes))
            self.starts[index + 1] = self.starts[index] + count
        self.description = (sizes, steepness, self.starts)
        # The odd extra length keeps a weight and its moments in different cache sets.
        self.state = _aligned(copies, _padded(int(self.starts[-1]), 1024) + 272)
        self.work = _aligned(deepest + 3, _padded(int(sizes[:, 1:].max()) + 1) * CHUNK)
        self.fill(0, [network.layers for network in networks])

    def fill(self, copy: int, layers_by_network: Sequence[Sequence[Floats]]) -> None:
        for index, layers in enumerate(layers_by_network):
            for view, layer in zip(self.layers(self.state[copy], index), layers, strict=True):
                view[:] = layer

    def layers(self, weights: Floats, index: int) -> list[Floats]:
        views, start = [], self.starts[index]
        for inputs, units in pairwise(self.networks[index].sizes):
            width = _padded(inputs + 1)
            views.append(weights[start : start + units * width].reshape(units, width)[:, : inputs + 1])
            start += units * width
        return views

    def logits(self, live: Ints, by_column: Floats) -> Floats:
        out = np.empty((len(live), self.networks[0].sizes[-1], len(by_column) * CHUNK), np.float32)
        kernel.predict(self.description, live, self.state[0], by_column, self.work, out)
        return out


def logits(networks: Sequence[Network], values: Floats) -> Floats:
    """`[network, row, class]`, in float32."""
    out = _Pack(networks, copies=1).logits(np.arange(len(networks)), _by_column(values))
    return out[:, :, : len(values)].transpose(0, 2, 1)


class LaneEngine:
    def __init__(self, networks: Sequence[Network], rows: Rows, check: Rows | None, schedule: Schedule) -> None:
        self._pack = _Pack(networks, copies=5)
        if schedule.sparsity:
            self._pack.fill(3, [schedule.penalties(network, len(rows)) for network in networks])
        self._best = self._pack.state[0].copy()
        self._rows, self._values, self._rate, self._steps = rows, _with_bias(rows.values), schedule.rate, 0
        self._squared = schedule.loss == "squared"
        if check is not None:
            self._check = _by_column(check.values)
            self._check_labels = check.labels.astype(np.float64 if self._squared else np.intp)
            self._check_shares = check.weights.astype(np.float64) / len(check)

        # Each batch fills whole chunks. The places left over repeat a row, with a share of zero.
        self._chunks_per_batch = _padded(schedule.batch, CHUNK) // CHUNK
        batch, place = np.divmod(np.arange(len(rows)), schedule.batch)
        slots = batch * self._chunks_per_batch * CHUNK + place
        self._source = np.zeros(_padded(int(slots[-1]) + 1, CHUNK), np.intp)
        self._source[slots] = np.arange(len(rows))
        self._shares = np.zeros(len(self._source))
        self._shares[slots] = 1 / np.bincount(batch)[batch]
        self._batches = int(batch[-1]) + 1
        chunks, width = len(self._source) // CHUNK, self._values.shape[1]
        self._chunks = (_aligned(chunks, CHUNK, width), _aligned(chunks, width, CHUNK))

    def run_epoch(self, order: Ints, live: Ints) -> None:
        pack, order = self._pack, order[self._source]
        kernel.arrange(self._values, order, *self._chunks)
        labels = self._rows.labels[order].astype(np.float32)
        shares = (self._rows.weights[order] * self._shares).astype(np.float32)
        epoch = (*self._chunks, labels, shares)
        settings = (self._chunks_per_batch, self._rate, self._steps, self._squared)
        kernel.train_epoch(pack.description, live, pack.state, epoch, *settings, pack.work)
        self._steps += self._batches

    def losses(self, live: Ints) -> Floats:
        outputs, labels = self._pack.logits(live, self._check), self._check_labels
        if self._squared:
            return ((outputs[:, 0, : len(labels)] - labels) ** 2 * self._check_shares).sum(axis=1) / 2
        return kernel.cross_entropy(outputs, labels, self._check_shares)

    def keep(self, networks: Ints) -> None:
        for index in networks:
            own = slice(*self._pack.starts[index : index + 2])
            self._best[own] = self._pack.state[0, own]

    def kept(self) -> list[Network]:
        return [
            Network(tuple(view.copy() for view in self._pack.layers(self._best, index)), network.steepness)
            for index, network in enumerate(self._pack.networks)
        ]
