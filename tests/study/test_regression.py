import json

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import mean_absolute_error, r2_score

from ndt_core import InputError, analyze
from ndt_core.runs.run_file import read_run_file, write_run_file
from ndt_core.views.files.report import report_html
from tests import support


def table(kind, rows=1000, seed=0):
    frame = support.plane(rows, seed).drop(columns="y")
    signal = frame.sum(axis=1) / 2 if kind == "plane" else 2.0 * (frame["a"] > 0) * (1 + (frame["b"] > 0.3))
    return frame.assign(y=5000 + 1000 * (signal + np.random.default_rng([seed, 1]).normal(0, 0.4, rows)))


@pytest.fixture(scope="module")
def steps():
    return analyze(table("steps"), "y", repeats=6)


def test_step_rules_get_a_yes_and_a_plane_gets_the_linear_remedy(steps):
    rules, plane = steps.summary(), analyze(table("plane", 600), "y", repeats=4).summary()
    assert (rules["task"], rules["metric"], rules["classes"]) == ("regression", "r2", {})
    assert {"mean", "linear"} <= rules["scores"].keys() == rules["errors"].keys()
    assert not {"majority", "logistic"} & rules["scores"].keys()
    assert (rules["verdict"]["answer"], plane["verdict"]["answer"]) == ("yes", "no")
    assert plane["verdict"]["remedy"] == "linear"
    assert "typical error" in rules["verdict"]["text"]
    assert rules["curve"]["agreement"][0] > 0.99


def test_every_model_keeps_its_promises_on_fresh_rows(steps):
    fresh, found = table("steps", 4000, seed=1), steps.summary()
    for name in found["sizes"]:
        model = steps.model(name)
        guess = model.predict(fresh)
        assert r2_score(fresh["y"], guess) == pytest.approx(found["scores"][name], abs=0.04)
        assert mean_absolute_error(fresh["y"], guess) == pytest.approx(found["errors"][name], rel=0.15)
        low, high = model.decision_rule.ranges(guess[:, None])
        assert 0.75 < fresh["y"].between(low, high).mean() < 0.86, name


def test_a_regression_goes_through_a_run_file_and_into_a_report(steps):
    again = read_run_file(write_run_file("steps", steps, None)).result
    assert json.dumps(again.summary(), allow_nan=False) == json.dumps(steps.summary())
    assert "Predicted against actual" in report_html(again, "steps")


@pytest.mark.parametrize(
    "options", [{"group": "who"}, {"time": "day"}, {"protocol": "paper"}, {"metric": "d2_absolute_error"}]
)
def test_other_splits_protocols_and_metrics_run(options):
    frame = table("steps", 240).assign(who=[f"p{row % 30}" for row in range(240)], day=np.arange(240) // 3)
    scores = analyze(frame, "y", depth=2, repeats=2, drop=["who", "day"], **options).summary()["scores"]
    assert scores["tree"] > 0.5 > 0.05 > scores["mean"]


def test_few_whole_numbers_stay_classes_unless_a_regression_is_asked_for():
    frame = support.plane().drop(columns="y")
    frame["y"] = frame["a"].clip(-1, 1).round() + 5
    quick = {"repeats": 1, "sweep_only": True, "use": "a"}
    tasks = [analyze(frame, "y", task=task, **quick).plan.task.name for task in ("auto", "regression")]
    assert tasks == ["classification", "regression"]


@pytest.mark.parametrize(
    ("values", "words"), [([1.5] * 40, "in every row"), ([*range(12), *[None] * 28], "rows"), ([0] * 39 + [1], "same")]
)
def test_a_target_with_nothing_to_learn_is_refused(values, words):
    with pytest.raises(InputError, match=words):
        analyze(pd.DataFrame({"x": np.linspace(0.1, 3, 40), "y": values}), "y", task="regression")
