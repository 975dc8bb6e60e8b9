"""A run's checklist, beside what pandas and scikit-learn make of its own words and rows."""

import json
import re
import sqlite3
from contextlib import closing

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import accuracy_score, balanced_accuracy_score

from ndt_core import InputError, analyze, load_model
from ndt_core.decision.goal import Goal
from ndt_core.runs.run_file import read_run_file, write_run_file
from ndt_core.views.files.exports import files_by_ending
from ndt_core.views.text.checklist import checklist_cost
from tests import support
from tests.models.test_checklist import three_signs
from tests.study.applicants import analysed, applicants, choosing, steps

FRAME = applicants()
NEW = applicants(400, 7)


def file_of(result, ending, name="checklist"):
    return files_by_ending(result.decision.offered[name])[ending]().decode()


def held_out():
    return FRAME.iloc[analysed()[1].fold.split.test]


def test_the_command_stores_and_exports_a_checklist_that_does_what_its_words_say(tmp_path):
    three_signs(1200).to_csv(tmp_path / "signs.csv", index=False)
    run = ("run", tmp_path / "signs.csv", "--target", "y", "--repeats", 2, "--depth", 2, "--checklist", 5)
    summary = json.loads(support.call_command(*run, "--json", "--export", tmp_path / "out").stdout)["checklist"]
    assert sorted(summary["boxes"]) == ["a is 6 or more", "b is under 3", "kind is q"]
    assert {"score", "gain", "cost", "edits", "sides"} <= summary.keys()
    printed = " ".join(support.call_command(*run).stdout.split())
    assert "You asked for 5 boxes, but only 3 are worth having" in printed and "than the model to take" in printed

    new = three_signs(300, seed=1).drop(columns="y")
    ticks = 1 * (new["a"] >= 6) + (new["b"] < 3) + (new["kind"] == "q")
    expected = np.where(ticks >= summary["act_from"], "ill", "well").tolist()
    model = load_model(tmp_path / "out" / "checklist.json")
    assert model.predict(new).tolist() == expected
    assert model.rules() == (tmp_path / "out" / "checklist.txt").read_text("utf-8")
    assert (tmp_path / "out" / "checklist.html").read_text("utf-8").count('type="checkbox"') == 3
    with closing(sqlite3.connect(":memory:")) as connection:
        new.to_sql("data", connection, index=False)
        for name in ("checklist.sql", "checklist_typed.sql"):
            query = (tmp_path / "out" / name).read_text("utf-8")
            assert pd.read_sql(query, connection)["prediction"].tolist() == expected


@pytest.mark.parametrize("goal", [None, Goal("good"), Goal("bad", 100, 30)])
def test_its_score_cost_and_profit_are_those_of_the_held_out_rows(goal):
    result = choosing(checklist=6, goal=goal, by=("job",))
    rows = held_out()
    summary = result.summary()["checklist"]
    predicted = result.model("checklist").predict(rows)
    assert result.decision.in_hand.name == "checklist" and summary["subgroups"]
    if goal and goal.money:
        worth = 100 * (rows["y"] == "bad") - 30
        assert summary["profit"]["mean"] == pytest.approx((worth * (predicted == "bad")).mean())
        return
    score = balanced_accuracy_score(rows["y"], predicted)
    best = balanced_accuracy_score(rows["y"], result.model().predict(rows))
    assert (summary["score"]["mean"], summary["cost"]["mean"]) == pytest.approx((score, best - score))
    assert f"{100 * abs(best - score):.1f}% " in checklist_cost(result)[0]


def test_a_goal_sets_the_count():
    fitted = FRAME.iloc[analysed()[1].fold.split.train]
    capacity = choosing(checklist=7, goal=Goal("bad", capacity=0.2)).model("checklist")
    assert 0 < (capacity.predict(fitted) == "bad").mean() <= 0.2
    sensitive = choosing(checklist=7, goal=Goal("bad", sensitivity=0.95)).model("checklist")
    assert (sensitive.predict(fitted[fitted["y"] == "bad"]) == "bad").mean() >= 0.95
    assert "acts on no row" in " ".join(checklist_cost(choosing(checklist=1, goal=Goal("bad", capacity=0.01))))


def test_with_no_goal_it_acts_on_somebody_even_where_accuracy_is_best_for_nobody():
    frame = three_signs(1500)
    frame["y"] = frame["y"].where(np.random.default_rng(0).random(1500) < 0.4, "well")
    model = analyze(frame, "y", depth=1, repeats=2, metric="accuracy", checklist=3).model("checklist")
    predicted = model.predict(frame)
    assert (predicted == "ill").sum() >= 10 and accuracy_score(frame["y"], predicted) > 0.85
    assert model.predict_proba(frame)[:, 0].mean() == pytest.approx((frame["y"] == "ill").mean(), abs=0.01)


@pytest.mark.parametrize("event", ["bad", "good"])
def test_no_box_goes_against_a_direction(event):
    directions = {"increasing": ("since", "age"), "decreasing": ("income", "grade"), "towards": "bad"}
    model = choosing(settings=directions.items(), checklist=10, goal=Goal(event)).model("checklist")
    for column, sign in (("since", 1), ("age", 1), ("income", -1), ("grade", -1)):
        assert (sign * steps(model, NEW[:20], column, "bad") >= 0).all()


def test_refitted_on_all_rows_it_keeps_the_cost_of_its_twin_and_survives_a_run_file():
    whole = choosing(checklist=5, refit_all=True, by=("job",))
    twin = choosing(checklist=5, by=("job",)).summary()["checklist"]
    assert sum(whole.decision.checklist.support[0][0]) == len(FRAME)
    found = whole.summary()["checklist"]
    assert (found["score"], found["subgroups"]) == (twin["score"], twin["subgroups"])
    reopened = read_run_file(write_run_file("Loans", whole, None)).result
    assert reopened.model("checklist").rules() == whole.model("checklist").rules()


def test_a_test_file_judges_it():
    result = analyze(FRAME, "y", depth=2, repeats=2, checklist=4, test=NEW)
    score = balanced_accuracy_score(NEW["y"], result.model("checklist").predict(NEW))
    summary = result.summary()
    assert summary["checklist"]["score"]["mean"] == summary["test"]["scores"]["checklist"]["mean"]
    assert summary["checklist"]["score"]["mean"] == pytest.approx(score)


@pytest.mark.parametrize("goal", [None, Goal("good", 100, 80)])
def test_its_rules_file_reads_back_as_a_policy_and_as_an_edit(goal):
    result = choosing(checklist=9, goal=goal)
    text = file_of(result, ".rules")
    expected = result.model("checklist").predict(NEW).tolist()
    again = choosing(checklist=9, goal=goal, policy=text, edit=text)
    assert again.model("policy").predict(NEW).tolist() == again.model("edited").predict(NEW).tolist() == expected
    assert again.decision.edited.edits == ()

    # Without a box it is still a checklist, and a typed count is obeyed.
    shorter = re.sub(r"act from \d+", "act from 1", re.sub(r"(?m)^job .*\n", "", text))
    edited = choosing(checklist=9, goal=goal, edit=shorter)
    assert edited.decision.in_hand.edits[0] == "Removed the question on job."
    assert "With 1 tick or more" in file_of(edited, ".html", "edited")
    weighted = choosing(checklist=9, goal=goal, edit=text.replace(": 1", ": 3", 1)).model("edited")
    assert weighted.title.startswith("Edited card") and "3 points" in weighted.rules()


def test_names_stay_text_on_the_print():
    result = analyze(support.odd_names(), "y", depth=1, repeats=2, checklist=7)
    page = file_of(result, ".html")
    assert "&lt;" in page and "<i>no</i>" not in page and "</script>" not in page


@pytest.mark.parametrize(
    ("frame", "keywords", "message"),
    [
        (applicants(200, classes=3), {}, "--positive"),
        (applicants(200, classes=0), {}, "--cut"),
        (FRAME, {"checklist": 0}, "from 1 to 20"),
        (FRAME, {"sweep_only": True}, "sweep alone"),
        (support.plane(24), {}, "No column gives a box"),
    ],
)
def test_what_can_have_no_checklist_is_refused_before_the_study(frame, keywords, message, monkeypatch):
    monkeypatch.setattr("ndt_core.analysis.conductor.make_plan", None)
    with pytest.raises(InputError, match=message):
        analyze(frame, "y", **{"checklist": 5} | keywords)


def test_a_column_that_the_card_must_ask_about_gets_a_box():
    frame = applicants().assign(shoe_size=np.random.default_rng(0).integers(36, 47, 900))
    asked = [
        analyze(frame, "y", depth=2, repeats=2, checklist=4, must=must).model("checklist").encoder.by_name
        for must in ([], ["shoe_size"])
    ]
    assert ["shoe_size" in columns for columns in asked] == [False, True]
