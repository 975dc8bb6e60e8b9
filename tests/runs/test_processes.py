"""Real processes: killed, interrupted and racing."""

import json
import signal
import subprocess
import threading
from contextlib import closing, contextmanager
from functools import cache
from unittest import mock

import psutil
import pytest
import sqlalchemy as sa

from ndt_core import analyze
from ndt_core.analysis import compiling
from ndt_core.analysis.request import Request
from ndt_core.analysis.source import Source
from ndt_core.decision.choices import Choices
from ndt_core.parallel.interruptible import InterruptibleThreads
from ndt_core.reading.reader import table_from_frame
from ndt_core.runs import schema
from ndt_core.runs.execution.foreground import run_here
from ndt_core.runs.execution.queue import Queue
from ndt_core.runs.jobs.job import Job
from ndt_core.study.settings import Settings
from tests import support
from tests.runs.quick import job_of
from tests.support import launch_on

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


@pytest.fixture
def heeding_ctrl_c():
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)


@pytest.mark.usefixtures("heeding_ctrl_c")
@pytest.mark.parametrize("store", ["sqlite"], indirect=True)
@pytest.mark.parametrize(("owner", "method"), [(threading.Thread, "start"), (sa.Connection, "close"), (Job, "earlier")])
def test_ctrl_c_at_an_awkward_moment_neither_fails_the_run_nor_keeps_its_task(store, monkeypatch, owner, method):
    original = getattr(owner, method)

    def press_ctrl_c_first(*arguments):
        if threading.current_thread() is threading.main_thread():
            monkeypatch.setattr(owner, method, original)
            if held(store):
                signal.raise_signal(signal.SIGINT)
            else:
                monkeypatch.setattr(owner, method, press_ctrl_c_first)
        return original(*arguments)

    def run():
        settings = Settings("y", depth=3, repeats=REPEATS)
        return run_here(
            table_from_frame(support.plane()), Request(settings, Choices()), Source(), lambda *_: None, print
        )

    monkeypatch.setattr(owner, method, press_ctrl_c_first)
    with pytest.raises(KeyboardInterrupt):
        run()
    assert held(store) == []
    assert run().result.summary() == expected()


def test_threads_close_quietly_when_ctrl_c_came_while_one_was_starting(monkeypatch):
    monkeypatch.setattr(threading.Thread, "start", mock.Mock(side_effect=KeyboardInterrupt))
    with pytest.raises(KeyboardInterrupt), closing(InterruptibleThreads()) as threads:
        threads.start(print)


@pytest.mark.parametrize("store", ["sqlite"], indirect=True)
def test_the_servers_worker_gives_way_on_cancel_and_resumes_after_a_crash(store, caplog):
    long = launch_on(store, table_from_frame(support.plane(20_000)), Settings("y", depth=9, repeats=2), Source(), "ann")
    run = launch_on(store, table_from_frame(support.plane()), Settings("y", depth=3, repeats=REPEATS), Source(), "ann")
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
    assert support.stored_result(store, run).summary() == expected()
    assert set(before) < set(finished(store))


def test_the_servers_worker_says_that_it_is_compiling(store, tmp_path, monkeypatch):
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path / "no kernels yet"))
    with closing(Queue(store.database.url)) as queue:
        assert support.wait_until(lambda: queue.hold_up) == (compiling.NOTICE, False)
