"""Real processes: killed, racing, and spread over a cluster."""

import json
import subprocess
from contextlib import closing
from functools import cache

import pytest
import sqlalchemy as sa
from distributed import Client, LocalCluster

from ndt_core import analyze
from ndt_core.reading.reader import table_from_frame
from ndt_core.runs import schema
from ndt_core.runs.execution.queue import Queue
from ndt_core.study.settings import Settings
from ndt_core.study.source import Source
from tests import support

REPEATS = 20


@pytest.fixture(autouse=True)
def one_worker(monkeypatch):
    """So that on any machine a run lasts long enough to be killed midway."""
    monkeypatch.setenv("TREE_OR_NOT_WORKERS", "1")


@cache
def expected():
    return analyze(support.plane(), "y", depth=3, repeats=REPEATS).summary()


@pytest.fixture
def start(tmp_path):
    support.plane().to_csv(tmp_path / "plane.csv", index=False)

    def begin(*more):
        options = f"--target y --depth 3 --repeats {REPEATS} --json".split()
        command = [support.COMMAND, "run", tmp_path / "plane.csv", *options, *more]
        return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)

    return begin


def summary_of(process):
    printed, errors = process.communicate()
    assert process.returncode == 0, errors
    return json.loads(printed)


def finished(store):
    query = sa.select(schema.tasks).where(schema.tasks.c.step >= 0, schema.tasks.c.ended_at.is_not(None))
    with store.database.reading() as connection:
        return connection.execute(query).all()


def test_a_killed_command_resumes_from_its_last_repetition(store, start):
    with start() as first:
        support.wait_until(lambda: len(finished(store)) >= 2)
        first.kill()
    before = finished(store)
    assert len(before) < REPEATS
    assert summary_of(start()) == expected()
    assert set(before) < set(finished(store))


def test_two_processes_never_do_the_same_repetition(store, start):
    assert [summary_of(process) for process in [start(), start()]] == [expected()] * 2
    assert [task.attempts for task in finished(store)] == [1] * REPEATS


@pytest.mark.parametrize("store", ["sqlite"], indirect=True)
def test_the_servers_worker_is_restarted_and_resumes(store):
    run = store.launch(table_from_frame(support.plane()), Settings("y", depth=3, repeats=REPEATS), Source(), "ann")
    with closing(Queue(store.database.url)) as queue:
        before = support.wait_until(lambda: finished(store))
        queue._process.kill()
        assert len(before) < REPEATS
        support.wait_until(lambda: store.job(run).progress().state == "done")
    assert store.job(run).result(Source()).summary() == expected()
    assert set(before) < set(finished(store))


@pytest.mark.filterwarnings("ignore")  # Dask's own, as the cluster starts and stops
def test_a_dask_cluster_gives_the_same_result(start):
    options = {"host": "127.0.0.1", "dashboard_address": None, "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"}}
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, processes=True, **options) as cluster,
        Client(cluster) as client,
    ):
        assert summary_of(start("--scheduler", cluster.scheduler_address)) == expected()
        done = client.run(lambda dask_worker: dask_worker.state.executed_count)
    assert sum(done.values()) == REPEATS
    assert min(done.values()) > 0
