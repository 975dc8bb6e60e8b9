"""The pool of processes, and threads that can be interrupted."""

import os
import subprocess
import sys
import threading
from contextlib import closing

import psutil
import pytest

from ndt_core import analyze
from ndt_core.analysis import conductor, pool
from ndt_core.parallel import threads
from ndt_core.parallel.interruptible import InterruptibleThreads
from ndt_core.reading.reader import table_from_frame
from ndt_core.stopping import Interrupted, stop_if_asked
from ndt_core.study.plan import make_plan
from ndt_core.study.problem import make_problem
from ndt_core.study.repetition import run_repetition
from ndt_core.study.settings import Settings
from tests import support


def pool_processes(parent=None):
    children = psutil.Process(parent).children()
    return [each for each in children if support.is_alive(each) and "popen_loky" in " ".join(each.cmdline())]


@pytest.fixture(scope="module")
def task():
    table = table_from_frame(support.messy(200))
    problem = make_problem(table, Settings("y", depth=2, repeats=2))
    return problem, make_plan(table, problem), 1


def test_a_process_gives_the_same_record_and_its_death_is_logged_and_made_good(task, monkeypatch, caplog):
    expected, previews = run_repetition(*task), []
    monkeypatch.setenv("TREE_OR_NOT_WORKERS", "2")

    def done_here(*more):
        """Whether the repetition ran in this process, the only one in which `single_threaded` is watched."""
        calls.clear()
        assert processes.run(*task, *more) == expected
        return bool(calls)

    calls, others, real = [], pool_processes(), threads._thread_controller
    monkeypatch.setattr(threads, "_thread_controller", lambda: calls.append(1) or real())
    with closing(pool.ProcessPool()) as processes:
        processes.start()
        support.wait_until(lambda: processes._free)
        assert not done_here()
        assert done_here(previews.append)
        assert [preview.by_gamma for preview in previews] == [expected.by_gamma]

        (first,) = set(pool_processes()) - set(others)
        first.kill()
        assert done_here()
        assert "worker process died" in caplog.text
        assert "SIGKILL" in caplog.text
        (second,) = set(pool_processes()) - set(others)
        assert second != first
    assert not support.is_alive(second)


def test_a_script_with_no_main_guard_runs_once_and_its_processes_die_with_it(tmp_path):
    (tmp_path / "joblib.py").write_text("raise SystemExit('a file in the working folder was imported')")
    (tmp_path / "script").mkdir()
    (tmp_path / "script" / "plain.py").write_text(
        "import time\n"
        "from ndt_core.analysis.pool import ProcessPool\n"
        "print('begun', flush=True)\n"
        "processes = ProcessPool()\n"
        "processes.start()\n"
        "while not processes._free:\n"
        "    time.sleep(0.05)\n"
        "print('ready', flush=True)\n"
        "time.sleep(600)\n"
    )
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True, "cwd": tmp_path}
    environment = os.environ | {"TREE_OR_NOT_WORKERS": "2"}
    with subprocess.Popen([sys.executable, "script/plain.py"], env=environment, **options) as script:
        try:
            assert [script.stdout.readline() for _ in range(2)] == ["begun\n", "ready\n"]
            assert len(pool_processes(script.pid)) == 1
            descendants = psutil.Process(script.pid).children(recursive=True)
        finally:
            script.kill()
        support.wait_until(lambda: not any(map(support.is_alive, descendants)), seconds=60)


def test_a_small_analysis_starts_no_process_and_the_workers_do_not_change_it(monkeypatch):
    monkeypatch.setattr(pool, "ProcessPoolExecutor", lambda *_, **__: pytest.fail("a process was started"))
    summaries = []
    for workers in ("2", "1", "3"):
        monkeypatch.setenv("TREE_OR_NOT_WORKERS", workers)
        summaries.append(analyze(support.plane(80), "y", depth=2, repeats=4).summary())
    assert summaries[0] == summaries[1] == summaries[2]


def test_a_second_analysis_finds_the_processes_of_the_first_and_an_idle_pool_ends(task, monkeypatch):
    monkeypatch.setenv("TREE_OR_NOT_WORKERS", "2")
    monkeypatch.setattr(pool, "_idle", [])
    others = set(pool_processes())
    with pool.lasting_pool() as processes:
        processes.start()
        support.wait_until(lambda: processes._free)
    (child,) = set(pool_processes()) - others
    lent, in_process = [], processes._in_process
    monkeypatch.setattr(processes, "_in_process", lambda *given: lent.append(in_process(*given)) or lent[-1])
    monkeypatch.setattr(pool, "_IDLE_SECONDS", 0)
    with_process = analyze(support.plane(80), "y", depth=2, repeats=4).summary()
    assert any(lent)
    support.wait_until(lambda: not support.is_alive(child))
    assert analyze(support.plane(80), "y", depth=2, repeats=4).summary() == with_process


def test_a_worker_of_multiprocessing_that_has_used_the_pool_can_end(tmp_path):
    script = tmp_path / "script.py"
    script.write_text(
        "import multiprocessing\n"
        "from ndt_core.analysis import pool\n"
        "def work():\n"
        "    pool._IDLE_SECONDS = 3600\n"
        "    with pool.lasting_pool() as processes:\n"
        "        processes.start()\n"
        "        assert processes._executors\n"
        "if __name__ == '__main__':\n"
        "    worker = multiprocessing.get_context('spawn').Process(target=work)\n"
        "    worker.start()\n"
        "    worker.join(60)\n"
        "    ended = worker.exitcode\n"
        "    worker.kill()\n"
        "    assert ended == 0\n"
    )
    subprocess.run([sys.executable, script], check=True, env=os.environ | {"TREE_OR_NOT_WORKERS": "2"})


def test_threads_do_the_work_where_no_process_can_start(task, monkeypatch, caplog):
    def refuse(*_, **__):
        raise OSError(38, "Function not implemented")  # as where there are no semaphores

    monkeypatch.setenv("TREE_OR_NOT_WORKERS", "2")
    monkeypatch.setattr(pool, "ProcessPoolExecutor", refuse)
    with closing(pool.ProcessPool()) as processes:
        processes.start()
        assert processes.run(*task).index == 1
    assert "could not start" in caplog.text


def test_cores_are_counted_by_the_containers_quota(monkeypatch):
    monkeypatch.delenv("TREE_OR_NOT_WORKERS")
    monkeypatch.setattr(os, "cpu_count", lambda: 64)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(64), raising=False)
    monkeypatch.setattr("joblib.externals.loky.backend.context._cpu_count_cgroup", lambda _: 3)
    assert threads.worker_count() == 3
    monkeypatch.setenv("TREE_OR_NOT_WORKERS", "5")
    assert threads.worker_count() == 5


@pytest.mark.parametrize(
    ("module", "name"), [(conductor, "make_plan"), (pool, "run_repetition"), (conductor, "decide")]
)
def test_ctrl_c_ends_an_analysis_in_the_midst_of_an_endless_task(monkeypatch, ctrl_c, module, name):
    monkeypatch.setenv("TREE_OR_NOT_WORKERS", "2")
    released, stopped = threading.Lock(), threading.Event()

    def endless(*_):
        try:
            ctrl_c()
            released.acquire(timeout=60)  # like compiled code, this cannot be interrupted
            support.wait_until(stop_if_asked, seconds=30)
        except Interrupted:
            stopped.set()
            raise

    monkeypatch.setattr(module, name, endless)
    with released:
        with pytest.raises(KeyboardInterrupt):
            analyze(support.plane(80), "y", depth=2, repeats=1)
        still_in_compiled_code = not stopped.is_set()
    assert still_in_compiled_code
    assert stopped.wait(30)


def test_mapping_keeps_the_order_and_the_bound_and_raises_the_first_error():
    pairs, running, most = threading.Barrier(2, timeout=30), [], []

    def square(index):
        running.append(index)
        pairs.wait()
        most.append(len(running))
        running.remove(index)
        return index**2

    with closing(InterruptibleThreads()) as workers:
        assert workers.map(square, range(6), at_once=2) == [0, 1, 4, 9, 16, 25]
        assert (max(most), workers.interrupted) == (2, False)
        with pytest.raises(ZeroDivisionError):
            workers.map(lambda index: 1 / index and support.wait_until(stop_if_asked, seconds=30), [1, 0], at_once=2)
