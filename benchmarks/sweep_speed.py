"""The paper's sweep on spam, beside torch and beside this machine's matrix product."""

import sys
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import numpy as np

from benchmarks.measuring import fresh_processes, peak_megabytes, seconds
from benchmarks.public_tables import TABLES, parser
from ndt_core.analysis.analyze import analyze_table, warm_up
from ndt_core.models.design import Design
from ndt_core.models.families.network_fitting import fit_networks
from ndt_core.models.families.neural_tree import seed_networks
from ndt_core.models.recipes import linked_gammas
from ndt_core.models.training_data import TrainingData
from ndt_core.parallel.threads import single_threaded, worker_count
from ndt_core.study.fold import make_fold
from ndt_core.study.plan import Plan, make_plan
from ndt_core.study.problem import Problem, make_problem
from ndt_core.study.splits import draw_split
from ndt_core.training.lane_engine import LaneEngine
from ndt_core.training.network import Network

SPAM = TABLES["spam"]
SETTINGS = SPAM.settings(protocol="paper", depth=5, sweep_only=True)


def whole_sweep(folder: Path) -> tuple[float, float]:
    """Seconds from the file to the result, and peak megabytes."""
    warm_up()
    return seconds(lambda: analyze_table(SPAM.table(folder), SETTINGS)), peak_megabytes()


def _training_data(problem: Problem, plan: Plan, index: int) -> TrainingData:
    return make_fold(problem, index, draw_split(problem, index), plan.depth).data


def _untrained(data: TrainingData) -> tuple[Design, list[Network]]:
    return seed_networks(data, [linked_gammas(gamma) for gamma in data.recipe.gammas])


def _epochs_of_sweep(data: TrainingData) -> int:
    return int(fit_networks(data, *_untrained(data), data.recipe.schedule, data.random("ndt")).trained.epochs_run.sum())


def plain_torch_epoch(problem: Problem, plan: Plan, index: int, epochs: int = 10) -> float:
    """Seconds an epoch for one network in an ordinary training loop, on one core."""
    import torch

    from ndt_core.training.torch_engine import as_module

    torch.set_num_threads(1)
    data, schedule = _training_data(problem, plan, index), problem.protocol.recipe.schedule
    design, networks = _untrained(data)
    network = networks[5 * index % len(networks)]
    module = as_module(network, design.scaling.centre, design.scaling.scale)[1:]  # the paper scales nothing
    (values, labels), (check, check_labels) = (
        (torch.tensor(rows.values, dtype=torch.float32), torch.tensor(rows.labels, dtype=torch.int64))
        for rows in map(design.rows, (data.train, data.validation))
    )
    optimizer, loss = torch.optim.Adam(module.parameters(), schedule.rate), torch.nn.CrossEntropyLoss()

    def epoch() -> None:
        for batch in torch.randperm(len(labels)).split(schedule.batch):
            optimizer.zero_grad()
            loss(module(values[batch]), labels[batch]).backward()
            optimizer.step()
        with torch.no_grad():
            loss(module(check), check_labels).item()

    return seconds(epoch, epochs)


def batched_torch(problem: Problem, plan: Plan, index: int) -> tuple[float, int]:
    """Seconds and epochs for one repetition on one core."""
    import torch  # noqa: F401 - so that its import is not timed

    start = time.perf_counter()
    epochs = _epochs_of_sweep(replace(_training_data(problem, plan, index), engine="torch"))
    return time.perf_counter() - start, epochs


@single_threaded()
def arithmetic_rates(problem: Problem, plan: Plan) -> tuple[float, float]:
    """GFLOP/s on one core: the kernel's products, with no credit for padding, tanh or Adam; and BLAS."""
    design, networks = _untrained(data := _training_data(problem, plan, 0))
    # The smoothest networks alone, as the kernel skips much of the work for sharp ones.
    networks, rows = networks[-3:] * 12, design.rows(data.train)
    engine = LaneEngine(networks, rows, None, problem.protocol.recipe.schedule)
    weights = [inputs * units for inputs, units in pairwise(networks[0].sizes)]
    flops = 2 * (3 * sum(weights) - weights[0]) * len(rows) * len(networks)  # no errors are carried to the inputs
    order, live = np.random.default_rng(0).permutation(len(rows)), np.arange(len(networks))
    square = np.random.default_rng(0).random((1024, 1024), np.float32)
    # By turns, and the best of each, as a shared machine's speed drifts.
    turns = [(seconds(lambda: engine.run_epoch(order, live)), seconds(lambda: square @ square)) for _ in range(200)]
    kernel, product = np.min(turns, axis=0)
    return flops / kernel / 1e9, 2 * 1024**3 / product / 1e9


def main() -> None:
    folder, cores = parser(__doc__).parse_args().data, worker_count()
    with fresh_processes(1) as pool:
        ours, megabytes = pool.submit(whole_sweep, folder).result()
    problem = make_problem(table := SPAM.table(folder), SETTINGS)
    plan = make_plan(table, problem)
    with ThreadPoolExecutor(cores) as threads:
        epochs = sum(
            threads.map(_epochs_of_sweep, (_training_data(problem, plan, i) for i in range(SETTINGS.most_repeats)))
        )
    # Torch gets a process a core, so it never waits for Python's lock. A sample is scaled by the epochs.
    with fresh_processes(cores) as pool:
        sample = [pool.submit(plain_torch_epoch, problem, plan, index) for index in range(8 * cores)]
        plain = np.mean([each.result() for each in sample]) * epochs / cores
        sample = [pool.submit(batched_torch, problem, plan, index) for index in range(2 * cores)]
        spent, sampled = np.sum([each.result() for each in sample], axis=0)
        batched = spent / sampled * epochs / cores
    kernel, product = arithmetic_rates(problem, plan)
    print(f"The sweep: {ours:.1f} s on {cores} cores for {epochs:,} epochs, in {megabytes:.0f} MB")
    print(f"torch, one network at a time: {plain:,.0f} s ({plain / ours:.0f} times)")
    print(f"torch, batched: {batched:.0f} s ({batched / ours:.1f} times)")
    print(f"The kernel: {kernel:.0f} GFLOP/s, against {product:.0f} for a matrix product ({kernel / product:.2f})")
    sys.exit(not (plain >= 150 * ours and batched >= 3 * ours and kernel >= product / 2 and megabytes < 1000))


if __name__ == "__main__":
    main()
