"""Trains and applies networks with the lane kernel."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ndt_core.arrays import Floats, Ints
from ndt_core.training import kernel
from ndt_core.training.lanes import CHUNK, padded
from ndt_core.training.network import LabelledRows, Network, Schedule
from ndt_core.training.packing import (
    PackedNetworks,
    aligned_zeros,
    check_shapes,
    count_per_block,
    pack_chunks_by_column,
    pack_rows,
)

_KERNEL_LOSSES = {"cross_entropy": kernel.CROSS_ENTROPY, "squared": kernel.SQUARED, "poisson": kernel.POISSON}


def logits(networks: Sequence[Network], values: Floats) -> Floats:
    """Return each network's outputs for `values[row, column]`, as `[network, row, output]` in float32."""
    check_shapes(networks, values)
    outputs = PackedNetworks(networks).predict(np.arange(len(networks)), pack_chunks_by_column(values))
    without_padding = outputs[:, :, : len(values)]
    return without_padding.transpose(0, 2, 1)


class _BatchLayout(NamedTuple):
    """How an epoch's shuffled rows are spread over chunks. It is the same in every epoch.

    Each batch fills whole chunks, so batches of 50 rows take positions 0 to 49, 64 to 113, and so on. The positions
    that are left over repeat the first row, with a share of zero.
    """

    n_batches: int
    chunks_per_batch: int
    shuffled_rows: Ints  # [position]: which of the shuffled rows is taken there
    shares: Floats  # [position]: one over the size of that row's batch


def _lay_out_batches(n_rows: int, batch_size: int) -> _BatchLayout:
    chunks_per_batch = padded(batch_size, CHUNK) // CHUNK
    batches, places_in_batch = np.divmod(np.arange(n_rows), batch_size)
    positions = batches * chunks_per_batch * CHUNK + places_in_batch
    n_positions = padded(int(positions[-1]) + 1, CHUNK)

    shuffled_rows = np.zeros(n_positions, np.intp)
    shuffled_rows[positions] = np.arange(n_rows)

    batch_sizes = np.bincount(batches)
    shares = np.zeros(n_positions, np.float32)
    shares[positions] = 1 / batch_sizes[batches]
    return _BatchLayout(len(batch_sizes), chunks_per_batch, shuffled_rows, shares)


def _allocate_buffers(networks: PackedNetworks, layout: _BatchLayout, n_columns: int) -> kernel.EpochBuffers:
    # A block is as many whole batches as stay in the cache, where each is held twice: by row and by column.
    floats_per_batch = 2 * layout.chunks_per_batch * CHUNK * n_columns
    chunks_in_cache = count_per_block(floats_per_batch) * layout.chunks_per_batch
    chunks_in_epoch = len(layout.shuffled_rows) // CHUNK
    chunks_per_block = min(chunks_in_cache, chunks_in_epoch)

    most_weights = max(span.stop - span.start for span in networks.spans)
    return kernel.EpochBuffers(
        block_by_row=aligned_zeros(chunks_per_block, CHUNK, n_columns),
        block_by_column=aligned_zeros(chunks_per_block, n_columns, CHUNK),
        gradient=aligned_zeros(most_weights),
        workspace=networks.workspace,
    )


class _PackedValidation:
    """The validation rows, padded to whole chunks with rows that weigh nothing."""

    def __init__(self, rows: LabelledRows) -> None:
        n_rows = len(rows)
        self.chunks_by_column = pack_chunks_by_column(rows.values)
        self.y = aligned_zeros(padded(n_rows, CHUNK))
        self.y[:n_rows] = rows.labels
        self.sample_weight = aligned_zeros(padded(n_rows, CHUNK))
        self.sample_weight[:n_rows] = rows.weights / n_rows


class LaneEngine:
    """The engine that runs the lane kernel on the processor. `Engine` says what its methods do."""

    def __init__(
        self, networks: Sequence[Network], rows: LabelledRows, validation: LabelledRows | None, schedule: Schedule
    ) -> None:
        check_shapes(networks, rows.values)
        self._networks = PackedNetworks(networks, schedule, len(rows))
        self._best_weights = self._networks.weights.copy()
        self._learning_rate = float(schedule.rate)
        self._loss = _KERNEL_LOSSES[schedule.loss]
        self._steps_taken = 0

        self._values = pack_rows(rows.values)
        self._y = rows.labels.astype(np.float32)
        self._sample_weight = rows.weights.astype(np.float32)
        self._layout = _lay_out_batches(len(rows), schedule.batch)
        self._buffers = _allocate_buffers(self._networks, self._layout, n_columns=self._values.shape[1])

        if validation is not None:
            check_shapes(networks[:1], validation.values)
            self._validation = _PackedValidation(validation)

    def run_epoch(self, order: Ints, live: Ints) -> None:
        padded_order = order[self._layout.shuffled_rows]
        rows = kernel.EpochRows(
            values=self._values,
            order=padded_order,
            y=self._y[padded_order],
            sample_weight=self._sample_weight[padded_order] * self._layout.shares,
        )
        settings = kernel.EpochSettings(
            chunks_per_batch=self._layout.chunks_per_batch,
            learning_rate=self._learning_rate,
            steps_taken=self._steps_taken,
            loss=self._loss,
        )
        kernel.train_epoch(self._networks.structures, live, self._networks.state, rows, settings, self._buffers)
        self._steps_taken += self._layout.n_batches

    def validation_losses(self, live: Ints) -> Floats:
        validation = self._validation
        outputs = self._networks.predict(live, validation.chunks_by_column)
        losses = np.empty(len(live))
        kernel.mean_losses(outputs, validation.y, validation.sample_weight, self._loss, losses)
        return losses

    def keep_as_best(self, networks: Ints) -> None:
        weights = self._networks.weights
        for network in networks.tolist():
            span = self._networks.spans[network]
            self._best_weights[span] = weights[span]

    def best_networks(self) -> list[Network]:
        return self._networks.unpack(self._best_weights)
