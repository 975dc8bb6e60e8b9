import numpy as np
import pytest
import torch
from scipy.special import log_softmax

from ndt_core.training import lane_engine, packing
from ndt_core.training.network import RELU, LabelledRows, Network, Schedule, random_network
from ndt_core.training.torch_engine import as_module
from ndt_core.training.trainer import train


def make_rows(random, count, columns, classes):
    values = random.normal(size=(count, columns))
    labels = (values @ np.random.default_rng(0).normal(size=(columns, classes))).argmax(axis=1)
    return LabelledRows(values, labels, random.uniform(0.5, 2, count))


def make_networks(random, columns, classes, count):
    return [
        random_network(
            (columns, *random.integers(1, 42, random.integers(0, 4)), classes), random.choice([RELU, 0.5, 1, 2]), random
        )
        for _ in range(count)
    ]


@pytest.mark.parametrize("seed", range(8))
def test_the_kernel_trains_as_torch_autograd_does(seed):
    random = np.random.default_rng(seed)
    columns, classes = random.integers(1, 70), random.integers(2, 9)
    rows, check = (make_rows(random, random.integers(5, 200), columns, classes) for _ in range(2))
    networks = make_networks(random, columns, classes, 7)
    schedule = Schedule(rate=0.002, batch=int(random.choice([7, 32, 50, 128])), max_epochs=3)
    ours, theirs = (
        train(networks, rows, check, schedule, np.random.default_rng(1), name) for name in ("lanes", "torch")
    )
    np.testing.assert_allclose(ours.losses, theirs.losses, rtol=2e-4)
    for start, left, right in zip(networks, ours.networks, theirs.networks, strict=True):
        assert np.abs(left.layers[-1] - start.layers[-1]).max() > 1e-3
        for a, b in zip(left.layers, right.layers, strict=True):
            np.testing.assert_allclose(a, b, atol=2e-4)


def test_the_kernel_matches_an_ordinary_torch_loop_on_one_network():
    random = np.random.default_rng(0)
    rows, network = make_rows(random, 90, 5, 3), random_network((5, 6, 4, 3), 1.5, random)
    module = as_module(network, np.zeros(5), np.ones(5))
    optimizer = torch.optim.Adam(module.parameters(), lr=0.01)
    batches = np.random.default_rng(1)
    for _ in range(4):
        for batch in np.split(batches.permutation(90), [32, 64]):
            optimizer.zero_grad()
            logits = module(torch.tensor(rows.values[batch]))
            torch.nn.functional.cross_entropy(logits, torch.tensor(rows.labels[batch])).backward()
            optimizer.step()
    plain = LabelledRows(rows.values, rows.labels, np.ones(90))
    trained = train([network], plain, None, Schedule(0.01, 32, max_epochs=4), np.random.default_rng(1))
    expected = module(torch.tensor(rows.values)).detach()
    np.testing.assert_allclose(trained.networks[0].logits(rows.values), expected, atol=1e-4)


@pytest.mark.parametrize("engine", ["lanes", "torch"])
def test_each_network_stops_by_itself_and_keeps_its_best_weights(engine):
    random = np.random.default_rng(3)
    rows, check = make_rows(random, 40, 6, 2), make_rows(random, 40, 6, 2)
    check.labels[:8] ^= 1
    networks = make_networks(random, 6, 2, 6)
    trained = train(networks, rows, check, Schedule(0.02, 32, patience=3), random, engine)
    assert len(set(trained.epochs_run)) > 1
    assert (trained.epochs_run == trained.best_epochs + 3).all()
    for network, loss in zip(trained.networks, trained.losses, strict=True):
        each = torch.nn.functional.cross_entropy(
            torch.tensor(network.logits(check.values)), torch.tensor(check.labels), reduction="none"
        )
        assert loss == pytest.approx(np.mean(each.numpy() * check.weights), rel=1e-4)


def test_a_network_trains_the_same_alone_and_in_company():
    random = np.random.default_rng(4)
    rows, networks = make_rows(random, 100, 9, 3), make_networks(random, 9, 3, 5)
    together, alone = (
        train(some, rows, rows, Schedule(0.01, 32, 5), np.random.default_rng(0)) for some in (networks, networks[3:4])
    )
    for a, b in zip(together.networks[3].layers, alone.networks[0].layers, strict=True):
        np.testing.assert_array_equal(a, b)


def test_tanh_is_accurate_and_exactly_one_when_saturated():
    values = np.concatenate([np.linspace(-12, 12, 4001), [-1e30, 1e30]])[:, None]
    through = Network((np.array([[1.0, 0]]), np.array([[1.0, 0]])), (1.0,))
    found = lane_engine.logits([through], values)[0]
    np.testing.assert_allclose(found, np.tanh(values), atol=4e-7)
    assert (np.abs(found[np.abs(values) > 10]) == 1).all()


def test_both_engines_shrink_the_weights_that_start_at_zero_alike():
    random = np.random.default_rng(5)
    rows, networks = (make_rows(random, 150, 9, 2), [random_network((9, 6, 7, 2), s, random) for s in (0.5, 1, 2)])
    for network in networks:
        network.layers[0][:, 2:] = network.layers[1][:, 3:] = 0
    schedule = Schedule(0.01, 64, max_epochs=4, sparsity=(0.1, 0.05))
    ours, theirs = (train(networks, rows, None, schedule, np.random.default_rng(1), e) for e in ("lanes", "torch"))
    for left, right in zip(ours.networks, theirs.networks, strict=True):
        assert 0 < np.mean(left.layers[0][:, 2:-1] == 0) < 1
        for a, b in zip(left.layers, right.layers, strict=True):
            np.testing.assert_allclose(a, b, atol=2e-4)


@pytest.mark.parametrize("engine", ["lanes", "torch"])
def test_the_squared_loss_matches_an_ordinary_torch_loop(engine):
    random = np.random.default_rng(6)
    values = random.normal(size=(90, 5))
    rows = LabelledRows(values, np.sin(values[:, 0]) + values[:, 1] / 2, random.uniform(0.5, 2, 90))
    networks = [random_network((5, 6, 4, 1), 1.5, random), random_network((5, 3, 1), RELU, random)]
    schedule = Schedule(0.01, 32, max_epochs=4, loss="squared")
    trained = train(networks, rows, rows, schedule, np.random.default_rng(1), engine)
    inputs, labels, weights = (torch.tensor(part) for part in (rows.values, rows.labels, rows.weights))
    for start, end, loss in zip(networks, trained.networks, trained.losses, strict=True):
        module, batches = as_module(start, np.zeros(5), np.ones(5)), np.random.default_rng(1)
        optimizer = torch.optim.Adam(module.parameters(), lr=0.01)
        for _ in range(4):
            for batch in np.split(batches.permutation(90), [32, 64]):
                optimizer.zero_grad()
                (weights[batch] * (module(inputs[batch])[:, 0] - labels[batch]) ** 2 / 2).mean().backward()
                optimizer.step()
        expected = module(inputs).detach().numpy()
        np.testing.assert_allclose(end.logits(values), expected, atol=1e-4)
        assert loss == pytest.approx(np.mean(rows.weights * (expected[:, 0] - rows.labels) ** 2) / 2, rel=1e-4)


def test_the_squared_loss_refuses_a_network_with_several_outputs():
    random = np.random.default_rng(7)
    rows, networks = make_rows(random, 20, 3, 2), make_networks(random, 3, 2, 1)
    with pytest.raises(ValueError, match="one output"):
        train(networks, rows, None, Schedule(0.01, 32, loss="squared"), random)


def thinned(network, random, share):
    """The network with only about `share` of its hidden weights left."""
    for layer in network.layers[:-1]:
        layer *= random.random(layer.shape) < share
    return network


@pytest.mark.parametrize("seed", range(4))
def test_both_engines_keep_the_zeros_of_wide_and_of_sharp_layers_alike(seed):
    random = np.random.default_rng(seed)
    loss, outputs = ("squared", 1) if seed % 2 else ("cross_entropy", 3)
    rows = make_rows(random, 150, 12, 3)
    shapes = [((20, 21), 1, [False, True]), ((21, 20), 1, [False, False]), ((9, 5), 2, [True, True])]
    networks = [
        thinned(random_network((12, *units, outputs), steep, random), random, 0.3) for units, steep, _ in shapes
    ]
    schedule = Schedule(0.002, 50, 3, sparsity=(0.001, 0.001), loss=loss, dense_up_to=20, sparse_from=2)
    ours, theirs = (train(networks, rows, rows, schedule, np.random.default_rng(1), e) for e in ("lanes", "torch"))
    np.testing.assert_allclose(ours.losses, theirs.losses, rtol=2e-4)
    for start, left, right, (*_, kept) in zip(networks, ours.networks, theirs.networks, shapes, strict=True):
        for before, a, b, keeps in zip(start.layers, left.layers, right.layers, kept, strict=False):
            np.testing.assert_allclose(a, b, atol=2e-4)
            assert (not a[:, :-1][before[:, :-1] == 0].any()) == keeps
            assert np.abs(a - before)[before != 0].max() > 1e-3
            assert a[:, -1].any()


def test_a_layer_that_errors_reach_only_late_trains_as_in_torch():
    random = np.random.default_rng(8)
    rows = make_rows(random, 200, 15, 2)
    rows.values[:] += np.sign(rows.values)  # far from the thresholds, which are all 0
    first = np.eye(8, 16)
    network = Network((first, random.normal(size=(2, 9))), (50.0,))
    schedule = Schedule(0.001, 64, max_epochs=1)
    assert (train([network], rows, None, schedule, random).networks[0].layers[0] == first).all()

    rows.values[np.random.default_rng(1).permutation(200)[110], 3] = 0.01  # in the second chunk of the second batch
    ours, theirs = (train([network], rows, None, schedule, np.random.default_rng(1), e) for e in ("lanes", "torch"))
    assert ours.networks[0].layers[0][3].all()
    for a, b in zip(ours.networks[0].layers, theirs.networks[0].layers, strict=True):
        np.testing.assert_allclose(a, b, atol=1e-5)


@pytest.mark.parametrize("share", [0, 0.1, 0.45, 1])
def test_the_kernel_predicts_as_numpy_does_however_many_weights_are_zero(share):
    random = np.random.default_rng(9)
    values = random.normal(size=(70, 30))
    networks = [thinned(random_network((30, 17, 25, 4), each, random), random, share) for each in (RELU, 1, 12)]
    expected = [network.logits(values) for network in networks]
    np.testing.assert_allclose(lane_engine.logits(networks, values), expected, atol=2e-4)


@pytest.mark.parametrize("classes", [2, 3, 40])
@pytest.mark.parametrize("spread", [0.1, 3, 300])
def test_the_validation_loss_is_the_weighted_cross_entropy(classes, spread):
    random = np.random.default_rng(10)
    rows = make_rows(random, 45, 4, classes)
    network = Network((random.normal(0, spread, (classes, 5)),), ())
    each = -log_softmax(network.logits(rows.values), axis=1)[np.arange(45), rows.labels]
    trained = train([network], rows, rows, Schedule(0.01, 32, max_epochs=0, count_untrained=True), random)
    assert trained.losses[0] == pytest.approx(np.mean(each * rows.weights), rel=2e-6)


@pytest.mark.parametrize("block_bytes", [1, 20_000])
def test_the_size_of_a_block_of_rows_changes_no_result(block_bytes, monkeypatch):
    random = np.random.default_rng(11)
    rows, networks = make_rows(random, 333, 9, 3), make_networks(random, 9, 3, 4)
    whole = train(networks, rows, rows, Schedule(0.01, 50, 3), np.random.default_rng(0))
    monkeypatch.setattr(packing, "_BLOCK_BYTES", block_bytes)
    blocks = train(networks, rows, rows, Schedule(0.01, 50, 3), np.random.default_rng(0))
    np.testing.assert_allclose(blocks.losses, whole.losses, rtol=1e-6)


@pytest.mark.parametrize(
    ("shapes", "message"),
    [([(3, 6), (2, 4)], "inputs"), ([(3, 5), (2, 5)], "inputs"), ([(3, 5), (1, 4)], "number of outputs")],
)
def test_the_kernel_is_never_given_networks_that_do_not_fit(shapes, message):
    random = np.random.default_rng(12)
    rows = make_rows(random, 20, 4, 2)
    networks = [random_network((4, 3, 2), 1.0, random), Network(tuple(map(np.ones, shapes)), (1.0,))]
    with pytest.raises(ValueError, match=message):
        lane_engine.logits(networks, rows.values)
    with pytest.raises(ValueError, match=message):
        train(networks, rows, None, Schedule(0.01, 32), random)
