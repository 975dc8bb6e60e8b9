"""The queue's order and limits, leases, failures and cancelling."""

import subprocess
import sys
import threading
import time

import pytest

from ndt_core import InputError
from ndt_core.analysis import conductor, pool
from ndt_core.analysis.ledger import PLAN
from ndt_core.errors import StoreError
from ndt_core.runs import schema
from ndt_core.runs.execution import worker
from ndt_core.runs.jobs import job as jobs
from ndt_core.runs.jobs.order import waiting_jobs
from ndt_core.stopping import Interrupted, stop_if_asked
from tests import support
from tests.runs import quick
from tests.runs.quick import count, finish, job_of, launch, work_on


@pytest.fixture(autouse=True)
def replayed(monkeypatch):
    quick.replay(monkeypatch)


def waiting(store):
    with store.database.reading() as connection:
        return waiting_jobs(connection)


def test_the_queue_has_places_and_limits(store, monkeypatch):
    monkeypatch.setenv("TREE_OR_NOT_MAX_QUEUE", "3")
    runs = [launch(store, f"owner {seed}", seed=seed) for seed in range(3)]
    assert [(p.state, p.ahead) for p in (job_of(store, run).progress() for run in runs)] == [
        ("running", 0),
        ("waiting", 1),
        ("waiting", 2),
    ]
    with pytest.raises(InputError, match="queue is full"):
        launch(store, seed=9)
    assert (count(store, schema.jobs), count(store, schema.runs)) == (3, 3)


def test_owners_take_turns_and_the_places_shown_come_true(store):
    names = ["ann 1", "ann 2", "ann 3", "bob 1", "bob 2", "cat 1"]
    runs = {name: launch(store, name[:3], seed=seed) for seed, name in enumerate(names)}
    turns = [runs[name] for name in ["ann 1", "bob 1", "cat 1", "ann 2", "bob 2", "ann 3"]]
    for place, run in enumerate(turns):
        assert waiting(store) == [each.job for each in turns[place:]]
        assert job_of(store, turns[-1]).progress().ahead == len(turns) - place - 1
        finish(store, run)


def test_a_newcomer_waits_only_for_the_job_that_has_begun(store):
    first, second, third = (launch(store, seed=seed) for seed in range(3))
    finish(store, first)
    job_of(store, second).claim("a worker", True)
    newcomer = launch(store, "bob", seed=9)
    assert waiting(store) == [second.job, newcomer.job, third.job]


def test_a_job_that_two_owners_want_takes_the_better_place(store):
    first, second, third = (launch(store, seed=seed) for seed in range(3))
    quick.join(store, third, "bob")
    assert waiting(store) == [first.job, third.job, second.job]


def test_cancelling_keeps_what_is_done_and_spares_other_owners(store, monkeypatch):
    monkeypatch.setenv("TREE_OR_NOT_WORKERS", "1")
    monkeypatch.setattr(worker, "GRACE_SECONDS", 600)
    run, done, replayed = launch(store), [], pool.run_repetition

    def cancel_during_the_first(problem, plan, index, preview, earlier):
        done.append(index)
        if index == 0:
            store.cancel(run, "ann")
        return replayed(problem, plan, index, preview)

    monkeypatch.setattr(pool, "run_repetition", cancel_during_the_first)
    work_on(job_of(store, run), queued_only=True)
    assert (done, len(job_of(store, run).board().records)) == ([0], 1)
    store.resume(run, "ann")
    other = quick.join(store, run, "bob")
    store.cancel(run, "ann")
    finish(store, other)
    assert done == [0, 1, 2]


@pytest.mark.parametrize("store", ["sqlite"], indirect=True)
@pytest.mark.parametrize(
    ("module", "task", "action"),
    [
        (conductor, "make_plan", "cancel"),
        (pool, "run_repetition", "cancel"),
        (conductor, "decide", "cancel"),
        (pool, "run_repetition", "delete"),
    ],
)
def test_an_endless_task_is_broken_off_when_nobody_wants_it(store, monkeypatch, module, task, action):
    monkeypatch.setenv("TREE_OR_NOT_WORKERS", "1")
    monkeypatch.setattr(worker, "CHECK_SECONDS", 0)
    monkeypatch.setattr(worker, "GRACE_SECONDS", 0)
    run, stopped = launch(store), threading.Event()

    def endless(*_):
        try:
            getattr(store, action)(run, "ann")
            support.wait_until(stop_if_asked, seconds=30)
        except Interrupted:
            stopped.set()
            raise

    with monkeypatch.context() as patch:
        patch.setattr(module, task, endless)
        work_on(job_of(store, run), queued_only=True)
    assert stopped.wait(30)
    assert finish(store, launch(store)).study.records == quick.real_result().study.records


def test_the_first_repetition_shows_its_sweep_before_it_ends(store, monkeypatch):
    monkeypatch.setenv("TREE_OR_NOT_WORKERS", "1")
    run, records, seen = launch(store), quick.real_result().study.records, []

    def with_preview(problem, plan, index, preview, earlier):
        if preview:
            preview(records[index])
            seen.append((index, job_of(store, run).progress().done, list(job_of(store, run).board().records)))
        return records[index]

    monkeypatch.setattr(pool, "run_repetition", with_preview)
    finish(store, run)
    assert seen == [(0, 0, [records[0]])]


def test_one_runs_failure_touches_no_other(store, monkeypatch, caplog):
    bad, good, replayed = launch(store, seed=13), launch(store), pool.run_repetition
    with monkeypatch.context() as patch:
        patch.setattr(
            pool, "run_repetition", lambda problem, *rest: 1 / (problem.settings.seed - 13) and replayed(problem, *rest)
        )
        work_on(job_of(store, bad))
        finish(store, good)
    assert "Traceback" not in job_of(store, bad).progress().error
    assert "ZeroDivisionError" in caplog.text
    assert [job_of(store, run).progress().state for run in (bad, good)] == ["failed", "done"]
    assert len(finish(store, launch(store, seed=13)).study.records) == 3


def test_a_lease_keeps_others_off_until_it_runs_out(store, monkeypatch):
    job = job_of(store, launch(store))
    assert (job.claim("a", False), job.claim("b", False)) == (PLAN, None)
    job.release("a", [PLAN])
    monkeypatch.setattr(jobs, "LEASE_SECONDS", -1)
    assert [job.claim("b", False) for _ in range(jobs.MAX_ATTEMPTS + 1)] == [PLAN] * jobs.MAX_ATTEMPTS + [None]
    assert "keeps stopping its worker" in job.progress().error


def test_a_lease_is_renewed_while_its_task_lasts(store, monkeypatch):
    monkeypatch.setattr(jobs, "LEASE_SECONDS", 0.1)
    run, replayed = launch(store), conductor.make_plan

    def outlast_the_first_lease(*given):
        first_ends = time.time() + jobs.LEASE_SECONDS
        renewed = schema.tasks.select().where(schema.tasks.c.leased_until > first_ends)
        support.wait_until(lambda: count(store, renewed.subquery()), seconds=30)
        return replayed(*given)

    monkeypatch.setattr(conductor, "make_plan", outlast_the_first_lease)
    assert len(finish(store, run).study.records) == 3


def test_an_outage_is_no_attempt(store, monkeypatch):
    run = launch(store)

    def out(*_):
        raise StoreError("out")

    for _ in range(jobs.MAX_ATTEMPTS + 1):
        with monkeypatch.context() as outage, pytest.raises(StoreError):
            outage.setattr(
                conductor,
                "make_plan",
                lambda *_: [outage.setattr(store.database, "writing", out), quick.real_result().plan][1],
            )
            work_on(job_of(store, run))
    assert finish(store, run).study.records == quick.real_result().study.records


def test_the_worker_does_not_wait_on_its_standard_input_and_still_ends_with_its_server():
    script = (
        "import os, time; from ndt_core.runs.execution import queue_worker; woken = queue_worker._listen_to_server(); "
        "print(os.path.samestat(os.fstat(0), os.stat(os.devnull)), woken.wait(60), flush=True); time.sleep(60); exit(1)"
    )
    with subprocess.Popen(
        [sys.executable, "-c", script], stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0
    ) as child:
        child.stdin.write(b"\n")
        assert child.stdout.readline().split() == [b"True", b"True"]
    assert child.returncode == 0
