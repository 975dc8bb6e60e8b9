"""Runs of one file get different names, and Compare says in what they differ."""

from dataclasses import replace

from ndt_core.analysis.source import Source
from ndt_core.decision.choices import Choices
from ndt_core.decision.goal import Goal
from ndt_core.runs.access import RunHandle
from ndt_core.study.problem import make_problem
from tests.runs import quick
from tests.ui.driver import text_of, visit


def launch(store, choices=None, file="loans_100%.csv", **settings):
    problem = make_problem(quick.TABLE, replace(quick.SETTINGS, **settings))
    return store.launch(quick.TABLE, problem, Source(file), "ann", choices)


def test_a_name_says_how_a_run_differs_from_the_first_of_its_file(app_store):
    runs = [
        launch(app_store),
        launch(app_store, depth=3, drop=("d",)),
        launch(app_store, as_is=True),
        launch(app_store, Choices(questions=2)),
        launch(app_store, Choices(questions=3)),
        launch(app_store, file="loans_1.csv"),
    ]
    assert [run.name.removeprefix("y in loans_100%.csv") for run in runs] == [
        "",
        " (depth: 3; left out: d)",
        " (as is)",
        ", no. 2",
        ", no. 3",
        "y in loans_1.csv",
    ]


def test_a_launch_with_other_choices_loses_neither_set(app_store):
    first = launch(app_store, Choices(questions=2, margin=0.05))
    second = launch(app_store, Choices(size=9))
    assert first.job == second.job
    assert [run.choices for run in app_store.owned_by("ann")] == [Choices(size=9), Choices(questions=2, margin=0.05)]
    assert launch(app_store, Choices(questions=2, margin=0.05)).id == first.id
    assert launch(app_store).id == second.id


def test_compare_shows_each_setting_and_choice_that_differs_and_no_other(app_store):
    first = launch(app_store)
    second = launch(app_store, seed=4)
    for run in (first, second):
        quick.finish(app_store, run)
    event = quick.real_result().plan.classes[1]
    RunHandle(app_store, first.link, "ann").set_choices(policy="a > 0\n", goal=Goal(event))
    RunHandle(app_store, second.link, "ann").set_choices(policy="b > 0\n", goal=Goal(event, capacity=0.3))

    differing = visit("runs", "ann", a=first.id, b=second.id).table[0].value
    assert differing.map(lambda cell: cell.replace("\\", "")).to_numpy().tolist() == [
        ["Seed", "0", "4"],
        ["Capacity", "none", "0.3"],
        ["Policy", "given", "given, with other content"],
    ]
    assert "the same file, settings and choices" in text_of(visit("runs", "ann", a=first.id, b=first.id))
