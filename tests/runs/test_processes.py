"""Real processes: killed, interrupted and racing."""

import json
import signal
import subprocess
from contextlib import closing, contextmanager
from functools import cache

import psutil
import pytest
import sqlalchemy as sa

from ndt_core import analyze
from ndt_core.reading.reader import table_from_frame
from ndt_core.runs import schema
from ndt_core.runs.execution import compiling
from ndt_core.runs.execution.queue import Queue
from ndt_core.study.settings import Settings
from ndt_core.study.source import Source
from tests import support
from tests.runs.quick import job_of

REPEATS = 12


@pytest.fixture(autouse=True)
def one_worker(monkeypatch):
    """So that on any machine a run lasts long enough to be stopped midway."""
    monkeypatch.setenv("TREE_OR_NOT_WORKERS", "1")


@cache
def expected():
    return analyze(support.plane(), "y", depth=3, repeats=REPEATS).summary()


@pytest.fixture
def command(tmp_path):
    support.plane().to_csv(tmp_path / "plane.csv", index=False)
    return ["run", tmp_path / "plane.csv", *f"--target y --depth 3 --repeats {REPEATS} --json".split()]


@contextmanager
def started(command):
    def heed_ctrl_c():
        signal.signal(signal.SIGINT, signal.SIG_DFL)  # a job in a shell's background is born ignoring it

    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([support.COMMAND, *command], preexec_fn=heed_ctrl_c, **pipes) as process:
        try:
            yield process
        finally:
            process.kill()


def summary_from(command):
    done = support.call_command(*command)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def repetitions(store, *only):
    with store.database.reading() as connection:
        return connection.execute(sa.select(schema.tasks).where(schema.tasks.c.step >= 0, *only)).all()


def finished(store):
    return repetitions(store, schema.tasks.c.ended_at.is_not(None))


def held(store):
    return repetitions(store, schema.tasks.c.ended_at.is_(None), schema.tasks.c.leased_until > 0)


def let_leases_run_out(store):
    with store.database.writing() as connection:
        connection.execute(schema.tasks.update().where(schema.tasks.c.ended_at.is_(None)).values(leased_until=1))


def test_a_killed_command_resumes_from_its_last_repetition(store, command):
    with started(command):
        support.wait_until(lambda: len(finished(store)) >= 2)
    before = finished(store)
    assert len(before) < REPEATS
    let_leases_run_out(store)
    assert summary_from(command) == expected()
    assert set(before) < set(finished(store))


def test_two_processes_never_do_the_same_repetition(store, command):
    expected()  # loads the kernels here, so that this process is ready to join in
    with started(command) as first:
        support.wait_until(lambda: held(store))
        assert summary_from(command) == expected()
        printed, errors = first.communicate()
    assert first.returncode == 0, errors
    assert json.loads(printed) == expected()
    assert [task.attempts for task in finished(store)] == [1] * REPEATS


@pytest.mark.parametrize("store", ["sqlite"], indirect=True)
def test_ctrl_c_ends_a_command_inside_a_long_repetition_and_frees_it(store, tmp_path):
    support.plane(20_000).to_csv(tmp_path / "large.csv", index=False)
    with started(["run", tmp_path / "large.csv", "--target", "y", "--depth", "10"]) as process:
        support.wait_until(lambda: held(store))
        process.send_signal(signal.SIGINT)
        printed, errors = process.communicate()
    assert (process.returncode, printed, finished(store), held(store)) == (130, "", [], [])
    assert "Traceback" not in errors


@pytest.mark.parametrize("store", ["sqlite"], indirect=True)
def test_the_servers_worker_gives_way_on_cancel_and_resumes_after_a_crash(store, caplog):
    long = store.launch(table_from_frame(support.plane(20_000)), Settings("y", depth=9, repeats=2), Source(), "ann")
    run = store.launch(table_from_frame(support.plane()), Settings("y", depth=3, repeats=REPEATS), Source(), "ann")
    with closing(Queue(store.database.url)) as queue:
        support.wait_until(lambda: held(store))
        first = psutil.Process(queue._process.pid)
        store.cancel(long, "ann")
        before = support.wait_until(lambda: finished(store))
        assert not support.is_alive(first)
        assert {task.job for task in before} == {run.job}
        assert not caplog.text

        queue._process.kill()
        assert len(before) < REPEATS
        support.wait_until(lambda: "worker died" in caplog.text)
        let_leases_run_out(store)
        support.wait_until(lambda: job_of(store, run).progress().state == "done")
        last = psutil.Process(queue._process.pid)
    assert not support.is_alive(last)
    assert job_of(store, run).result(Source()).summary() == expected()
    assert set(before) < set(finished(store))


def test_the_servers_worker_says_that_it_is_compiling(store, tmp_path, monkeypatch):
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path / "no kernels yet"))
    with closing(Queue(store.database.url)) as queue:
        assert support.wait_until(lambda: queue.hold_up) == (compiling.NOTICE, False)
