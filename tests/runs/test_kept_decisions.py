"""A finished run keeps its models, the analyst's too. Opening it fits nothing."""

import json
import sys
from collections import Counter
from contextlib import closing
from dataclasses import replace
from importlib import import_module

import pytest

from ndt_core.decision import tuning
from ndt_core.decision.choices import Choices
from ndt_core.decision.goal import Goal
from ndt_core.decision.refitter import Refitter
from ndt_core.models.registry import FAMILIES
from ndt_core.runs.access import RunHandle, forget
from ndt_core.runs.run_file import read_run_file, write_run_file
from ndt_core.runs.store import COMMAND_LINE, Store
from ndt_core.study import problem
from tests import support
from tests.runs import quick

POLICY = "points for up\na > 0\n"
EDIT = "points for up\na < 0: 0\na >= 0: 3\nb >= 0: 2\n"
CHOSEN = {"goal": Goal("up", 10, 4), "policy": POLICY, "edit": EDIT, "by": ("c",)}


def forbid_fitting(monkeypatch):
    def refuse(*arguments, **keywords):
        pytest.fail("a model was fitted")

    for family in FAMILIES.values():
        monkeypatch.setattr(type(family), "fit_path", refuse)
        monkeypatch.setattr(type(family), "refit", refuse)
    monkeypatch.setattr(Refitter, "__init__", refuse)  # The analyst's own models are measured through one.


def shown(result):
    models = {name: candidate.model.content for name, candidate in result.decision.exported.items()}
    return result.summary(), models


def opened_afresh(store, run, visitor):
    forget(run)
    handle = RunHandle(store, run.link, visitor)
    return handle.result(handle.run().margin)


def finished(store, owner):
    run = quick.launch(store, owner)
    quick.work_on(store.job(run), queued_only=True)
    return RunHandle(store, run.link, owner)


@pytest.fixture
def command(tmp_path):
    support.plane(120).to_csv(tmp_path / "plane.csv", index=False)
    (tmp_path / "policy.rules").write_text(POLICY, encoding="utf-8")
    (tmp_path / "edit.rules").write_text(EDIT, encoding="utf-8")
    study = ["run", tmp_path / "plane.csv", "--target", "y", "--depth", 2, "--repeats", 2, "--json"]
    goal = ["--event", "up", "--gain", 10, "--cost", 4]
    return [*study, *goal, "--policy", tmp_path / "policy.rules", "--edit", tmp_path / "edit.rules"]


def test_a_goal_policy_and_edit_given_by_command_are_kept(command, tmp_path, monkeypatch):
    printed = json.loads(support.call_command(*command).stdout)
    assert {"decision", "policy", "edited"} <= printed.keys()

    forbid_fitting(monkeypatch)
    assert json.loads(support.call_command(*command).stdout) == printed
    # A run file needs the rows, so this time the table is read and the run is found by it.
    assert json.loads(support.call_command(*command, "--run-file", tmp_path / "run.zip").stdout) == printed
    assert read_run_file((tmp_path / "run.zip").read_bytes()).result.summary() == printed
    store = Store()
    with closing(store.database):
        (run,) = store.owned_by(COMMAND_LINE)
        assert (run.choices.policy, run.choices.edit) == (POLICY, EDIT)
        assert opened_afresh(store, run, COMMAND_LINE).summary() == printed


def test_one_command_makes_one_problem_and_validates_each_family_once_on_each_split(command, monkeypatch):
    problems = []
    validations = Counter()
    make_problem = problem.make_problem
    validate_paths = tuning._validate_paths

    def counting_problems(*arguments):
        problems.append(make_problem(*arguments))
        return problems[-1]

    def counting_validations(problem, plan, index, split, families):
        validations.update((index, family.name) for family in families)
        return validate_paths(problem, plan, index, split, families)

    import_module("ndt_core.runs.execution.foreground")  # If the command imported it, it would keep the patch.
    for name, module in list(sys.modules.items()):
        if name.startswith("ndt_core") and vars(module).get("make_problem") is make_problem:
            monkeypatch.setattr(module, "make_problem", counting_problems)
    monkeypatch.setattr(tuning, "_validate_paths", counting_validations)

    assert "decision" in json.loads(support.call_command(*command).stdout)
    assert len(problems) == 1
    assert set(validations.values()) == {1}
    assert {"scorecard", "adtree", "logistic"} <= {name for _, name in validations}


def test_a_goal_policy_and_edit_chosen_on_a_page_are_kept(store, monkeypatch):
    handle = finished(store, "ann")
    handle.set_choices(**CHOSEN)
    run = handle.run()
    result = handle.result(run.margin)
    assert {"decision", "policy", "edited", "subgroups"} <= result.summary().keys()

    forbid_fitting(monkeypatch)
    for visitor in ("ann", "a guest"):
        assert shown(opened_afresh(store, run, visitor)) == shown(result)
    file = read_run_file(write_run_file("again", result, quick.TABLE))
    for parquet in (file.parquet, None):
        assert shown(opened_afresh(store, store.import_run(file.result, parquet, "again", "bob"), "bob")) == shown(
            result
        )
    handle.set_choices(margin=0.1)
    assert shown(opened_afresh(store, run, "ann")) == shown(result.at_margin(0.1))


def test_the_queues_worker_decides_the_choices_of_a_relaunch(store, monkeypatch):
    handle = finished(store, "ann")
    handle.set_choices(**CHOSEN)
    relaunched = handle.relaunch(seed=1)
    assert quick.work_on(store.job(relaunched), queued_only=True)

    forbid_fitting(monkeypatch)
    decision = opened_afresh(store, relaunched, "ann").decision
    assert decision.choices == replace(Choices(**CHOSEN), edit=None)
    assert decision.policy
    assert decision.recommended.consequences


def test_another_run_with_the_same_choices_leaves_a_kept_decision_alone(store):
    ann = finished(store, "ann")
    ann.set_choices(size=10)
    run = ann.run()
    # This stands for a decision that the learners of an earlier day made.
    earlier = replace(ann.result(run.margin).decision, fitted_rows=1)
    store.set_choices(run, "ann", run.choices, earlier)

    waiting = quick.join(store, run, "bob", size=10)
    assert opened_afresh(store, waiting, "bob").decision.fitted_rows > 1
    assert opened_afresh(store, run, "ann").decision.fitted_rows == 1
