"""By default the repetitions end once the answer is settled, at the same place on any number of cores."""

import json
from dataclasses import replace
from functools import cache

import pytest

from ndt_core import analyze
from ndt_core.analysis import conductor
from ndt_core.analysis.source import Source
from ndt_core.reading.reader import table_from_frame
from ndt_core.runs.run_file import read_run_file, write_run_file
from ndt_core.study import repetition, settling
from ndt_core.study.scoreboard import Scoreboard
from ndt_core.study.settings import Settings
from ndt_core.study.settling import is_settled, possible_lengths
from tests import support
from tests.runs import quick
from tests.study.test_verdict import board_with
from tests.ui.conftest import app_store  # noqa: F401
from tests.ui.driver import text_of, visit

FRAME = support.plane(400)
TABLE = table_from_frame(FRAME)
SETTINGS = Settings("y", depth=2)


@cache
def settled():
    return analyze(FRAME, "y", depth=2)


def without_paths(board):
    """Return made-up scores without the real steps of each family, which would not match them."""
    records = []
    for record in board.records:
        outcomes = {name: replace(outcome, path=()) for name, outcome in record.outcomes.items()}
        records.append(replace(record, outcomes=outcomes))
    return Scoreboard(board.plan, records, board.variance)


def test_a_clear_table_ends_early_with_just_what_that_many_repetitions_give():
    summary = settled().summary()
    assert (summary["verdict"]["answer"], summary["repeats"]) == ("no", 8)
    assert summary == analyze(FRAME, "y", depth=2, repeats=8).summary()
    assert read_run_file(write_run_file("x", settled(), None)).result.summary() == summary


@pytest.mark.parametrize(
    ("settings", "lengths"),
    [({"repeats": 30}, (30,)), ({"protocol": "paper"}, (30,)), ({"sweep_only": True}, (30,)), ({"repeats": 9}, (9,))],
)
def test_a_number_that_is_given_the_papers_protocol_and_a_sweep_are_exact(settings, lengths):
    assert possible_lengths(Settings("y", **settings)) == lengths


@pytest.mark.parametrize(
    ("scores", "expected"),
    [
        ({}, True),
        ({"ndt": 0.9}, True),
        ({"majority": 0.8}, False),  # no signal
        ({"error": 0.01}, False),  # probably yes
        ({"error": 0.002, "ndt": 0.813}, False),  # a yes, but only just
        ({"error": 0.013, "ndt": 0.845}, False),  # a no, but only just
        ({"error": 0.001, "ndt": 0.8207}, False),  # a no whose price is all but the margin
    ],
)
def test_only_an_answer_with_room_to_spare_is_settled(odd_result, scores, expected):
    board = board_with(odd_result, repeats=8, **scores)
    assert is_settled(without_paths(board)) == expected


@pytest.mark.parametrize(("past_the_margin", "expected"), [(0.01, True), (0, False), (-0.01, True)])
def test_it_goes_on_while_a_much_shorter_model_lies_at_the_margin(odd_result, past_the_margin, expected):
    level = board_with(odd_result, repeats=8)
    lead = max(map(level.mean, level.models)) - level.mean("tree")
    board = board_with(odd_result, repeats=8, sizes={"tree": 2}, tree=0.8 + lead - 0.02 - past_the_margin)
    assert is_settled(without_paths(board)) == expected


@pytest.mark.parametrize("n_workers", [1, 3, 16])
@pytest.mark.parametrize("settles_at", [12, 30])
def test_the_study_ends_at_the_same_look_on_any_number_of_workers(store, monkeypatch, n_workers, settles_at):
    quick.replay(monkeypatch)
    record = quick.real_result().study.records[0]
    monkeypatch.setattr(
        "ndt_core.analysis.pool.run_repetition", lambda _, __, index, *___: replace(record, index=index)
    )
    monkeypatch.setattr(conductor, "worker_count", lambda: n_workers)
    monkeypatch.setattr(settling, "is_settled", lambda board: len(board.records) >= settles_at)

    run = quick.launch(store, repeats=None)
    job = quick.job_of(store, run)
    assert (job.progress().total, job.progress().most) == (8, 30)
    assert quick.work_on(job)
    assert [record.index for record in job.study().records] == list(range(settles_at))
    progress = job.progress()
    assert (progress.state, progress.done, progress.most) == ("done", settles_at, settles_at)
    assert len(analyze(quick.TABLE.frame, "y", depth=2).study.records) == settles_at


def test_the_command_says_how_many_were_needed(tmp_path):
    FRAME.to_csv(tmp_path / "plane.csv", index=False)
    command = ("run", tmp_path / "plane.csv", "--target", "y", "--depth", 2)
    done = support.call_command(*command)
    assert "settled after 8 of 30 repetitions. --repeats 30 adds the others." in done.stdout
    assert json.loads(support.call_command(*command, "--json").stdout)["scores"] == settled().summary()["scores"]


def test_the_page_offers_the_owner_the_rest_and_does_no_repetition_twice(app_store, monkeypatch):  # noqa: F811
    run = support.launch_on(app_store, TABLE, SETTINGS, Source("plane.csv"), "ann")
    early = quick.finish(app_store, run)
    guest = visit("results", "guest", run=run.link)
    assert "settled after 8 of 30 repetitions" in text_of(guest)
    assert not [button for button in guest.button if button.label == "Run all 30"]
    next(
        button for button in visit("results", "ann", run=run.link).button if button.label == "Run all 30"
    ).click().run()

    sweeps = []
    real_sweep = repetition.sweep
    monkeypatch.setattr(repetition, "sweep", lambda fold: sweeps.append(fold) or real_sweep(fold))
    monkeypatch.setenv("TREE_OR_NOT_WORKERS", "1")
    whole_run = app_store.owned_by("ann")[0]
    whole = quick.finish(app_store, whole_run)
    assert (len(whole.study.records), len(sweeps)) == (30, 22)
    assert whole.study.records[:8] == early.study.records
    assert "settled after" not in text_of(visit("results", "ann", run=whole_run.link))
