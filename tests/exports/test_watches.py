"""Besides the columns, an evaluation watches the score, each rule's share and the event's rate."""

import json
from functools import cache

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from ndt_core import analyze
from ndt_core.views.evaluation import report
from tests import support
from tests.exports.customers import customers, fitted

QUICK = {"depth": 2, "repeats": 2, "sweep_only": True}


def borrowers(n_rows, seed, shift=0.0):
    random = np.random.default_rng(seed)
    frame = pd.DataFrame({"usage": random.integers(0, 100, n_rows), "late": random.poisson(1, n_rows)})
    chance = expit(shift - 5.5 + frame["usage"] / 25 + frame["late"] / 2)
    return frame.assign(y=np.where(random.random(n_rows) < chance, "bad", "good"))


def undersampled(n_rows, seed):
    """Every bad row, and one good row in twelve with a weight to match."""
    frame = borrowers(n_rows, seed)
    frame = frame[(frame["y"] == "bad") | (frame.index % 12 == 0)]
    return frame.assign(w=np.where(frame["y"] == "bad", 1, 12))


@cache
def weighted_model():
    return analyze(undersampled(9000, 0), "y", weight="w", **QUICK).model()


def flags(evaluation):
    """Return the names of the watches that raised a flag."""
    watches = {
        "columns": evaluation["drift"],
        "rules": evaluation["rules"],
        "score": [evaluation["score_drift"]],
        "outcome": [evaluation["outcome"]],
    }
    return {name for name, entries in watches.items() if any(entry and entry["flagged"] for entry in entries)}


def headline(model, frame, folder, *more):
    model.save(folder / "model.json")
    frame.to_csv(folder / "later.csv", index=False)
    return support.call_command("evaluate", folder / "model.json", folder / "later.csv", *more).stdout.splitlines()[0]


def test_a_new_base_rate_is_the_headline_everywhere(tmp_path, monkeypatch):
    monkeypatch.setattr(report, "vega_bundle", lambda: "")
    model = analyze(borrowers(2000, 0), "y", **QUICK).model()
    later = borrowers(2000, 1, shift=1.5)
    evaluation = json.loads(json.dumps(model.evaluate(later), allow_nan=False))
    stated = model.predict_proba(later)[:, 0].mean()
    observed = (later["y"] == "bad").mean()
    expected = {"label": "bad", "stated": stated, "observed": observed, "flagged": True}
    assert evaluation["outcome"] == pytest.approx(expected)
    assert flags(evaluation) == {"outcome"}

    said = headline(model, later, tmp_path, "--report", tmp_path / "report.html")
    assert "chances no longer hold" in said
    assert f"and {observed:.0%} are" in said
    assert "chances no longer hold" in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_a_number_whose_mean_has_moved_is_the_headline(tmp_path):
    model = fitted("linear", "spend")
    later = customers(400, 1)
    later["spend"] *= 1.1
    outcome = model.evaluate(later)["outcome"]
    assert (outcome["stated"], outcome["observed"]) == pytest.approx(
        (model.predict(later).mean(), later["spend"].mean())
    )
    assert "predictions no longer hold" in headline(model, later, tmp_path)


def test_one_of_several_classes_that_has_grown_is_named():
    frame = support.messy(1200, classes=3)
    model = analyze(frame, "y", **QUICK).model()
    later = support.messy(900, classes=3, seed=1)
    assert flags(model.evaluate(later)) == set()
    grown = model.classes[1]
    outcome = model.evaluate(later.assign(y=later["y"].mask(later.index % 3 == 0, grown)))["outcome"]
    assert (outcome["label"], outcome["flagged"]) == (grown, True)


def test_a_small_rule_that_holds_for_no_row_is_the_headline_though_no_column_shows_it(tmp_path):
    random = np.random.default_rng(0)
    frame = pd.DataFrame({"debt": random.uniform(0, 100, 3000).round(1), "age": random.integers(20, 70, 3000)})
    frame["y"] = np.where(random.random(3000) < np.where(frame["debt"] > 95, 0.8, 0.03), "bad", "good")
    model = analyze(frame, "y", **QUICK | {"depth": 1}).model()
    capped = frame.drop(columns="y").assign(debt=frame["debt"].clip(upper=94))
    assert flags(model.evaluate(capped)) - {"score"} == {"rules"}
    assert headline(model, capped, tmp_path).endswith("% of the rows now holds for none")


def test_the_score_shows_a_change_in_how_the_columns_go_together(tmp_path):
    model = fitted("linear", "spend")
    later = customers(1000, 1).drop(columns="spend").dropna()
    # Each column keeps its values, but high fees now go with short tenures.
    later = later.assign(tenure=np.sort(later["tenure"]), fee=np.sort(later["fee"])[::-1])
    later = pd.concat([later, customers(1000, 1).query("fee != fee").drop(columns="spend")])
    assert flags(model.evaluate(later)) == {"score"}
    assert headline(model, later, tmp_path) == "The predictions are spread otherwise than in training"


def test_a_column_that_scoring_would_refuse_is_flagged_though_its_bins_are_as_they_were():
    random = np.random.default_rng(0)
    arrears = np.where(random.random(2000) < 0.06, random.uniform(100, 2000, 2000), 0).round(2)
    frame = pd.DataFrame({"arrears": arrears, "y": (arrears > 600) ^ (random.random(2000) < 0.03)})
    (drift,) = analyze(frame, "y", **QUICK).model().evaluate(frame.assign(arrears=arrears * 100))["drift"]
    assert (drift["flagged"], drift["psi"] < 0.1) == (True, True)


def test_weighted_training_rows_are_compared_as_the_population_that_they_stand_for():
    assert flags(weighted_model().evaluate(borrowers(3000, 1))) == set()
    assert flags(weighted_model().evaluate(undersampled(9000, 1))) == set()
    assert "columns" in flags(weighted_model().evaluate(undersampled(9000, 1).drop(columns="w")))


def test_gaps_that_are_common_only_among_oversampled_rows_do_not_get_such_rows_refused():
    def with_gaps(seed):
        frame = borrowers(30_000, seed, shift=-2.5)
        frame = frame[(frame["y"] == "bad") | (frame.index % 100 == 0)]
        is_bad = frame["y"] == "bad"
        return frame.assign(w=np.where(is_bad, 1, 100), usage=frame["usage"].mask(is_bad & (frame.index % 3 > 0)))

    model = analyze(with_gaps(0), "y", weight="w", use="usage", **QUICK).model()
    later = with_gaps(1)
    assert later["usage"].isna().mean() > 0.25
    assert len(model.predict(later)) == len(later)
    assert "columns" not in flags(model.evaluate(later))


def test_a_few_heavy_rows_are_not_taken_for_many():
    n_flagged = 0
    for seed in range(1, 21):
        weights = np.random.default_rng([seed, 1]).lognormal(0, 1.5, 400)
        n_flagged += bool(flags(weighted_model().evaluate(borrowers(400, seed).assign(w=weights))))
    assert n_flagged <= 1


@pytest.mark.parametrize(("name", "target"), [("tree", "left"), ("scorecard", "left"), ("boosting", "spend")])
def test_rows_like_those_of_training_seldom_raise_any_flag(name, target):
    sizes = [30, 100, 300, 3000] * 6
    flagged = [flags(fitted(name, target).evaluate(customers(size, seed))) for seed, size in enumerate(sizes, 1)]
    assert sum(map(bool, flagged)) <= 1
