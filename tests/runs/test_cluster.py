"""Dask. The workers are threads of this process, but all that reaches them goes through TCP."""

import json
from contextlib import closing

import pytest
from distributed import LocalCluster

from ndt_core import InputError, analyze
from ndt_core.analysis import cluster
from ndt_core.study.problem import make_problem
from tests import support
from tests.runs import quick

pytestmark = pytest.mark.filterwarnings("ignore")  # Dask's own, as the cluster starts and stops


@pytest.fixture
def dask():
    options = {"host": "127.0.0.1", "dashboard_address": None, "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"}}
    with LocalCluster(n_workers=2, threads_per_worker=1, processes=False, protocol="tcp://", **options) as started:
        yield started


@pytest.fixture
def connected(dask):
    problem = make_problem(quick.TABLE, quick.SETTINGS)
    with closing(cluster.Cluster(dask.scheduler_address, problem, quick.real_result().plan)) as opened:
        assert opened.connect() == 2
        yield opened


def test_a_dask_cluster_gives_the_same_result(dask, tmp_path):
    support.plane(120).to_csv(tmp_path / "plane.csv", index=False)
    flags = f"--target y --depth 2 --repeats 6 --json --scheduler {dask.scheduler_address}".split()
    printed = support.call_command("run", tmp_path / "plane.csv", *flags).stdout
    assert json.loads(printed) == analyze(support.plane(120), "y", depth=2, repeats=6).summary()
    done = [worker.state.executed_count for worker in dask.workers.values()]
    assert sum(done) == 6
    assert min(done) > 0


def test_restarted_workers_get_the_table_again(dask, connected):
    records = quick.real_result().study.records
    assert connected.run(0) == records[0]
    for worker in list(dask.workers.values()):
        dask.sync(worker.close)
    support.wait_until(lambda: not dask.scheduler.workers)
    dask.scale(3)  # it still counts the two that have gone
    assert connected.run(1) == records[1]


def test_a_cluster_whose_workers_stay_away_is_reported_as_lost(dask, connected, monkeypatch):
    monkeypatch.setattr(cluster, "_RESTART_SECONDS", 0.1)
    for worker in list(dask.workers.values()):
        dask.sync(worker.close)
    support.wait_until(lambda: not dask.scheduler.workers)
    with pytest.raises(InputError, match="cluster was lost"):
        connected.run(0)


class NotOnTheCluster:
    """A function that the receiving side cannot import."""

    def __call__(self, *_):
        raise AssertionError

    def __reduce__(self):
        return __import__, ("a_package_that_is_not_installed",)


def test_a_cluster_without_the_package_is_told_to_install_it(connected, monkeypatch):
    monkeypatch.setattr(cluster, "run_repetition", NotOnTheCluster())
    with pytest.raises(InputError, match="on the scheduler and on every worker"):
        connected.run(0)
