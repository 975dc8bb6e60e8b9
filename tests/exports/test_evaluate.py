"""Checking a model on later rows."""

import json
import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn import metrics

from ndt_core import InputError, load_model
from ndt_core.models.evaluation.chance import g_test_p_value
from ndt_core.models.evaluation.target import target_reading
from ndt_core.models.registry import FAMILIES
from ndt_core.reading.new_rows import read_new_frame
from ndt_core.reading.reader import table_from_frame
from ndt_core.tables.target.classes import make_labels
from ndt_core.tasks.scores import score_intervals
from ndt_core.views.evaluation import report
from tests import support
from tests.exports.customers import customers, fitted, refitter


def flagged(model, frame):
    return {each["column"] for each in model.evaluate(frame)["drift"] if each["flagged"]}


def means(scores):
    return {name: score["mean"] for name, score in scores.items()}


def test_class_scores_are_scikit_learns_and_the_promise_is_the_held_out_score():
    model, frame = fitted("adtree"), customers(500, 1)
    found, truth, guesses = model.evaluate(frame), frame["left"], model.predict(frame)
    expected = {
        "accuracy": metrics.accuracy_score(truth, guesses),
        "balanced_accuracy": metrics.balanced_accuracy_score(truth, guesses),
        "macro_f1": metrics.f1_score(truth, guesses, average="macro"),
        "roc_auc": metrics.roc_auc_score(truth, model.predict_proba(frame)[:, 1]),
    }
    assert means(found["scores"]) == pytest.approx(expected)
    assert means(found["promised"]) == pytest.approx(refitter().refit(FAMILIES["adtree"], 7).held_out)
    observed = sum(each["observed"] * each["rows"] for each in found["calibration"])
    assert observed == pytest.approx((truth == "yes").sum())


def test_a_regression_gets_its_scores_and_the_share_within_its_ranges():
    model, frame = fitted("linear", "spend"), customers(800, 1)
    found, guesses = model.evaluate(frame), model.predict(frame)
    assert found["scores"]["r2"]["mean"] == pytest.approx(metrics.r2_score(frame["spend"], guesses))
    assert found["scores"]["mean_absolute_error"]["mean"] == pytest.approx(np.abs(frame["spend"] - guesses).mean())
    assert found["decision"]["in_range"]["mean"] == pytest.approx(0.8, abs=0.06)


def test_the_intervals_hold_the_true_score_nine_times_in_ten():
    random = np.random.default_rng(0)
    truth = (random.random((300, 200)) < 0.3).astype(np.intp)
    scores = np.stack([np.zeros(truth.shape), random.normal(2 * truth - 1)], axis=-1)
    found = [score_intervals(*pair) for pair in zip(truth, scores, strict=True)]
    for metric, true in {"accuracy": stats.norm.cdf(1), "roc_auc": stats.norm.cdf(2**0.5)}.items():
        assert 0.85 < np.mean([each[metric].low <= true <= each[metric].high for each in found]) < 0.95


def test_a_cut_off_gets_what_follows_from_it_and_rules_give_the_events_rate():
    model, frame = fitted("tree"), customers(500, 1)
    model = replace(model, decision_rule=replace(model.decision_rule, event=1, cutoff=0.3))
    found, acted, events = model.evaluate(frame), model.predict(frame) == "yes", frame["left"] == "yes"
    assert means(found["decision"]) == pytest.approx(
        {"acted_on": acted.mean(), "caught": acted[events].mean(), "precision": events[acted].mean()}
    )
    assert sum(rule["rows"] * rule["now"]["mean"] for rule in found["rules"] if rule["now"]) == pytest.approx(
        events.sum()
    )
    assert sum(rule["share_then"] * rule["then"] for rule in found["rules"]) == pytest.approx(
        refitter().fold.data.train.targets.mean()
    )


def test_drift_flags_another_unit_a_renamed_level_and_lost_cells_with_no_labels():
    model, frame = fitted("logistic"), customers(300, 1).drop(columns="left")
    assert flagged(model, frame.assign(tenure=frame["tenure"] * 30)) == {"tenure"}
    assert flagged(model, frame.replace({"plan": {"two years": "24 months"}})) == {"plan"}
    assert flagged(model, frame.assign(fee=frame["fee"].mask(frame.index % 3 == 0))) == {"fee"}
    found = model.evaluate(frame)
    assert (found["scores"], 'no column "left"' in found["notices"][0]) == ({}, True)


@pytest.mark.parametrize("rows", [20, 300])
def test_drift_seldom_flags_rows_like_those_of_training(rows):
    assert sum(bool(flagged(fitted("logistic"), customers(rows, seed))) for seed in range(1, 21)) <= 1


def test_the_chance_of_a_difference_is_scipys_g_test():
    counts = [[30, 50, 20], [10, 8, 12]]
    assert g_test_p_value(*counts) == pytest.approx(stats.chi2_contingency(counts, lambda_=0).pvalue)


def test_the_summary_holds_no_cell_and_no_bin_of_a_few_numbers():
    training = json.loads(fitted("logistic").to_json())["model"]["training"]
    for summary in (each for each in training["columns"] if each["role"] == "value"):
        cells = refitter().fold.data.train.columns.arrays[summary["name"]]
        assert not np.isin([*summary["edges"], summary["low"], summary["high"]], cells).any()
        assert min(summary["counts"][:-2]) >= 10


GRADES, AMOUNTS = ["a", "B", "c", "d", "e", "f", "a or B"], [0, 0, 0, 1, 2.5, 7, 30]


@pytest.mark.parametrize(
    ("values", "choices"),
    [
        (GRADES, {"merge_classes": ("b", "A")}),
        (GRADES, {"merge_classes": ("a", "c", "d", "e", "f"), "drop_classes": ("b",)}),
        (GRADES, {"positive": ("c", "D")}),
        (GRADES, {"positive": ("c",), "merge_classes": ("c", "d")}),
        (GRADES[:4], {"positive": ("c or d",), "merge_classes": ("c", "d"), "drop_classes": ("a",)}),
        (GRADES[:3], {"positive": ("a",), "merge_classes": ("B", "c")}),
        (AMOUNTS, {"cuts": (0,)}),
        (AMOUNTS, {"cuts": (1, 5, 20), "merge_classes": ("5 to under 20", "20 or more")}),
        (AMOUNTS, {"positive": ("1.0", "2.5"), "drop_classes": ("30",)}),
    ],
)
def test_a_later_target_is_regrouped_as_in_training_even_row_by_row(values, choices):
    frame = pd.DataFrame({"y": values * 5})
    table = table_from_frame(frame)
    labels = make_labels(table, "y", **choices)
    ordered = (choices.get(name, ()) for name in ("cuts", "drop_classes", "merge_classes", "positive"))
    reading = target_reading(table.columns[0].format, labels.classes, *ordered)
    for row in range(len(values)):
        cells = read_new_frame(frame[row : row + 1], [reading.expected("y")]).cells["y"]
        assert max(reading.classes_of("y", cells)[0][0], -1) == labels.codes[row]


def test_odd_targets_are_left_out_with_a_notice_and_the_rest_is_plain_json():
    frame = customers(6, 1).assign(left=["yes", "YES", "maybe", None, "yes", "yes"])
    found = json.loads(json.dumps(fitted("tree").evaluate(frame), allow_nan=False))
    assert (found["labelled"], list(found["scores"])) == (4, ["accuracy"])
    assert '1 row where "left" is "maybe", which the model does not know' in " ".join(found["notices"])
    with pytest.raises(InputError, match="no rows"):
        fitted("tree").evaluate(frame[:0])


def test_a_released_model_has_no_promise_and_no_drift_and_says_so():
    model = load_model(support.ROOT / "tests" / "stored" / "v1" / "tree.json")
    found = model.evaluate(pd.read_csv(support.ROOT / "sample_data" / "penguins.csv"))
    assert (found["promised"], found["drift"], found["scores"]["accuracy"]["mean"] > 0.9) == ({}, [], True)
    assert "no promised scores and no drift" in found["notices"][0]


def test_a_model_that_learnt_from_every_row_promises_nothing():
    found = refitter().on_all_rows().refit(FAMILIES["tree"], 0).model.evaluate(customers(50, 1))
    assert (found["promised"], "no held-out scores" in found["notices"][0], bool(found["drift"])) == ({}, True, True)


def test_the_command_prints_text_or_json_and_its_report_quotes_no_cell(tmp_path, monkeypatch):
    monkeypatch.setattr(report, "vega_bundle", lambda: "")
    model, frame = fitted("tree"), customers(400, 1)
    frame = frame.assign(tenure=frame["tenure"] * 30).replace({"plan": {"monthly": "<b>secret"}})
    model.save(tmp_path / "model.json")
    frame.to_csv(tmp_path / "later.csv", index=False)
    command = ["evaluate", tmp_path / "model.json", tmp_path / "later.csv"]
    assert json.loads(support.call_command(*command, "--json").stdout) == model.evaluate(frame)
    text = support.call_command(*command, "--report", tmp_path / "report.html").stdout
    assert text.startswith("The model scores worse than promised, and 2 columns have drifted")
    assert re.search(r"tenure +yes", text)
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert ("secret" in text, "secret" in page, "worse than promised" in page) == (True, False, True)


@pytest.mark.parametrize(("weights", "counts", "is_told"), [([0, 1], [3, 3], True), ([1, 2], [0, 1], False)])
def test_rows_of_no_weight_are_mentioned_whatever_the_counts(weights, counts, is_told):
    frame = customers(200, 1).assign(w=weights * 100, n=counts * 100)
    notices = fitted("adtree").evaluate(frame, weight="w", count="n")["notices"]
    assert any("of no weight are left out" in notice for notice in notices) == is_told
