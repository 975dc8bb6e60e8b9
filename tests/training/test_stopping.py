from dataclasses import replace

import numpy as np
import pytest

from ndt_core.training.network import LabelledRows, Schedule, random_network
from ndt_core.training.trainer import EarlyStopping, train


def follow(curves, rows, **settings):
    """The stopping rule after `curves[network, epoch]`, which start at epoch 0, and each network's last epoch."""
    curves = np.array(curves, float)
    stopping, last = EarlyStopping(Schedule(0.01, 100, **settings), rows, curves[:, 0]), np.zeros(len(curves), int)
    for epoch in range(1, curves.shape[1]):
        last[stopping.live] = epoch
        stopping.record(epoch, curves[stopping.live, epoch])
    return stopping, last.tolist()


@pytest.mark.parametrize("rows", [300, 100_000])
def test_small_falls_renew_the_patience_only_if_they_add_up_and_still_give_the_best_weights(rows):
    curves = np.array([[0.9995], [0.998]]) ** np.arange(31)
    stopping, last = follow(curves, rows, tolerance=0.01)
    assert last == stopping.best_epochs.tolist() == [10, 30]
    assert follow(curves, rows)[1] == [30, 30]


def test_a_race_halves_the_field_down_to_the_finalists():
    curves = np.arange(9, 0, -1)[:, None] * 0.99 ** np.arange(12)
    assert follow(curves, 300, race_steps=5, finalists=2)[1] == [2, 2, 2, 2, 4, 4, 6, 11, 11]


def test_a_loss_that_is_not_a_number_is_never_the_best():
    stopping, last = follow([[1, 0.5, *[np.nan] * 6]], 300, patience=3)
    assert (stopping.losses[0], last) == (0.5, [4])


@pytest.mark.parametrize("engine", ["lanes", "torch"])
def test_the_finalists_of_a_race_train_as_they_would_without_one(engine):
    random = np.random.default_rng(0)
    values = random.normal(size=(256, 4))
    rows = LabelledRows(values, (values[:, 0] * values[:, 1] > 0).astype(int), np.ones(256))
    networks = [random_network((4, *[units] * depth, 2), 1.0, random) for units in (1, 2, 4, 8) for depth in (1, 2)]
    schedule = Schedule(0.03, 64, max_epochs=12)
    full, raced = (
        train(networks, rows, rows, each, np.random.default_rng(1), engine)
        for each in (schedule, replace(schedule, race_steps=12, finalists=2))
    )
    assert sorted(raced.epochs_run) == [3, 3, 3, 3, 6, 6, 12, 12]
    finalists = raced.epochs_run == 12
    assert finalists[raced.losses.argmin()]
    np.testing.assert_allclose(raced.losses[finalists], full.losses[finalists], rtol=1e-4)
