"""Trains and applies networks with the lane kernel."""

from collections.abc import Sequence

import numpy as np

from ndt_core.arrays import Floats, Ints
from ndt_core.training import kernel
from ndt_core.training.lanes import CHUNK
from ndt_core.training.network import Network, Rows, Schedule
from ndt_core.training.packing import Pack, aligned, by_column, check_shapes, padded, per_block, with_bias


def logits(networks: Sequence[Network], values: Floats) -> Floats:
    """Each network's outputs as `[network, row, class]`, in float32."""
    check_shapes(networks, values)
    out = Pack(networks).outputs(np.arange(len(networks)), by_column(values))
    return out[:, :, : len(values)].transpose(0, 2, 1)


class LaneEngine:
    """The engine for processors: see `Engine` for what its methods do."""

    def __init__(self, networks: Sequence[Network], rows: Rows, check: Rows | None, schedule: Schedule) -> None:
        check_shapes(networks, rows.values)
        self._pack = pack = Pack(networks, schedule, len(rows))
        self._weights, self._best = pack.state[0], pack.state[0].copy()
        self._values, self._labels = with_bias(rows.values), rows.labels.astype(np.float32)
        self._row_weights = rows.weights.astype(np.float32)
        self._rate, self._squared, self._steps = float(schedule.rate), schedule.loss == "squared", 0
        if check is not None:
            check_shapes(networks[:1], check.values)
            self._check = by_column(check.values)
            self._check_labels, self._check_shares = aligned(2, len(self._check) * CHUNK)
            self._check_labels[: len(check)] = check.labels
            self._check_shares[: len(check)] = check.weights / len(check)

        # Each batch fills whole chunks. The places left over repeat a row, with a share of zero.
        self._chunks_per_batch = padded(schedule.batch, CHUNK) // CHUNK
        batch, place = np.divmod(np.arange(len(rows)), schedule.batch)
        slots = batch * self._chunks_per_batch * CHUNK + place
        self._source = np.zeros(padded(int(slots[-1]) + 1, CHUNK), np.intp)
        self._source[slots] = np.arange(len(rows))
        self._shares = np.zeros(len(self._source), np.float32)
        self._shares[slots] = 1 / np.bincount(batch)[batch]
        self._batches = int(batch[-1]) + 1

        width = self._values.shape[1]
        batches = min(self._batches, per_block(2 * self._chunks_per_batch * CHUNK * width))
        chunks = min(batches * self._chunks_per_batch, len(self._source) // CHUNK)
        gradient = aligned(max(span.stop - span.start for span in pack.spans))
        self._buffers = (aligned(chunks, CHUNK, width), aligned(chunks, width, CHUNK), gradient, pack.work)

    def run_epoch(self, order: Ints, live: Ints) -> None:
        order = order[self._source]
        epoch = (self._values, order, self._labels[order], self._row_weights[order] * self._shares)
        settings = (self._chunks_per_batch, self._rate, self._steps, self._squared)
        kernel.train_epoch(self._pack.description, live, self._pack.state, epoch, settings, self._buffers)
        self._steps += self._batches

    def losses(self, live: Ints) -> Floats:
        outputs, losses = self._pack.outputs(live, self._check), np.empty(len(live))
        kernel.mean_losses(outputs, self._check_labels, self._check_shares, self._squared, losses)
        return losses

    def keep(self, networks: Ints) -> None:
        for index in networks.tolist():
            span = self._pack.spans[index]
            self._best[span] = self._weights[span]

    def kept(self) -> list[Network]:
        return self._pack.unpack(self._best)
