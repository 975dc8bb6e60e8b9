"""Results by group, against pandas and fairlearn."""

import numpy as np
import pandas as pd
import pytest
from fairlearn.metrics import MetricFrame, false_positive_rate, selection_rate, true_positive_rate
from sklearn.metrics import accuracy_score, balanced_accuracy_score

from ndt_core import InputError, analyze
from ndt_core.decision.goal import Goal
from ndt_core.models.evaluation.grouping import POOLED
from ndt_core.models.evaluation.subgroups import largest_gap
from tests.study.applicants import analysed, applicants, choosing

GOAL = Goal("bad", gain=4, cost=1)
FAIRLEARN = {"share_acted_on": selection_rate, "sensitivity": true_positive_rate, "false_alarms": false_positive_rate}


def means(subgroups, measure):
    return {each["level"]: each[measure]["mean"] for each in subgroups if each["level"] not in (POOLED, "(missing)")}


@pytest.mark.parametrize("weighted", [False, True])
def test_later_rows_give_fairlearns_figures(weighted):
    model, frame = choosing(goal=GOAL).model(), applicants(seed=1).dropna(subset="job")
    frame["w"] = np.random.default_rng(0).lognormal(size=len(frame)) if weighted else 1.0
    found = model.evaluate(frame, by="job", weight="w" if weighted else None)["subgroups"]
    events, acted = frame["y"] == "bad", model.predict(frame) == "bad"
    weights = {name: {"sample_weight": frame["w"]} for name in FAIRLEARN}
    wanted = MetricFrame(
        metrics=FAIRLEARN, y_true=events, y_pred=acted, sensitive_features=frame["job"], sample_params=weights
    )
    for measure in FAIRLEARN:
        assert means(found, measure) == pytest.approx(wanted.by_group[measure].to_dict())
    misses = (model.predict_proba(frame)[:, model.classes.index("bad")] - events) * frame["w"]
    bias = misses.groupby(frame["job"]).sum() / frame.groupby("job")["w"].sum()
    assert means(found, "bias") == pytest.approx(bias.to_dict())


def test_a_run_uses_only_the_held_out_rows_and_needs_no_new_sweep():
    result, rows = choosing(by=("job", "age")), analysed(2)[1].fold.split.test
    held_out, found = applicants().iloc[rows], result.summary()["subgroups"]
    jobs = [each for each in found if each["column"] == "job"]
    right = pd.Series(result.model().predict(held_out), held_out.index).groupby(held_out["job"])
    assert result.study.records == analysed(2)[0].study.records
    assert {each["level"]: each["rows"] for each in jobs}.items() >= right.size()[lambda n: n >= 30].to_dict().items()
    assert sum(each["rows"] for each in found if each["column"] == "age") in range(len(rows) - 9, len(rows) + 1)
    for level, called in right:
        events = held_out["y"][called.index]
        if level in (shares := means(jobs, "share_acted_on")):
            assert shares[level] == pytest.approx((called == result.model().classes[1]).mean())
            if result.plan.metric == "accuracy":
                assert means(jobs, "score")[level] == pytest.approx(accuracy_score(events, called))


def test_a_groups_score_follows_the_cutoff_as_its_shares_do():
    result = choosing(by=("job",), goal=Goal("bad", gain=10, cost=1))
    held_out = applicants().iloc[analysed(2)[1].fold.split.test]
    metric = {"accuracy": accuracy_score, "balanced_accuracy": balanced_accuracy_score}[result.plan.metric]
    scores = means(result.summary()["subgroups"], "score")
    assert len(scores) > 1
    for level, score in scores.items():
        rows = held_out[held_out["job"] == level]
        assert score == pytest.approx(metric(rows["y"], result.model().predict(rows)))


def test_a_number_has_its_bias_and_no_shares():
    model, frame = choosing(0).model(), applicants(seed=1, classes=0)
    found = model.evaluate(frame, by=["job"])["subgroups"]
    assert means(found, "bias") == pytest.approx(
        (model.predict(frame) - frame["y"]).groupby(frame["job"]).mean().to_dict()
    )
    assert {each["false_alarms"] for each in found} == {None}


@pytest.mark.parametrize(("rare", "pooled"), [(["x"] * 6 + ["z"] * 7, {POOLED: 13}), (["x"] * 9, {})])
def test_small_groups_are_pooled_and_under_ten_rows_are_never_shown(rare, pooled):
    frame = applicants(seed=1).assign(ward=[*rare, *["a"] * 400, *["b"] * (500 - len(rare))])
    found = choosing().model().evaluate(frame, by="ward")["subgroups"]
    assert {each["level"]: each["rows"] for each in found} == {"a": 400, "b": 500 - len(rare)} | pooled


def test_a_column_that_is_left_out_is_traced_to_its_proxy_and_its_gap_is_found():
    random = np.random.default_rng(0)
    single = random.random(2000) < 0.4
    frame = pd.DataFrame({"options": np.where(single, 0, random.integers(0, 4, 2000)), "pay": random.normal(size=2000)})
    leaves = 2 * (frame["options"] == 0) - frame["pay"] + random.logistic(size=2000) > 1.5
    frame = frame.assign(status=np.where(single, "single", "wed"), team=random.choice(["a", "b", "c"], 2000), y=leaves)
    result = analyze(frame, "y", drop=["status", "team"], by=["status", "team"], depth=2, repeats=2)
    status, team = result.summary()["proxies"]
    # All the single have no options, and a quarter of the others, who tie with them.
    assert (status["through"], status["auc"]) == (["options"], pytest.approx(0.75 + 0.25 / 2, abs=0.02))
    assert (team["through"], team["auc"]) == ([], pytest.approx(0.5, abs=0.04))
    gap, none = (largest_gap(each, 2) for each in result.decision.in_hand.subgroups)
    assert (gap.high.level, gap.low.level, none) == ("single", "wed", None)


@pytest.mark.parametrize(("column", "words"), [("y", "is the target"), ("jobb", '"job"')])
def test_a_column_that_makes_no_groups_gets_its_cause(column, words):
    with pytest.raises(InputError, match=words):
        choosing(by=(column,))
