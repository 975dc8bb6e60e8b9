"""Rows that count for more: weights against scikit-learn, and counts against the rows written out."""

import itertools
import json

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

from ndt_core import InputError, analyze, load_model
from ndt_core.reading.reader import table_from_frame
from ndt_core.study.auditing import audit
from ndt_core.study.settings import Settings
from ndt_core.tasks.scores import score_interval
from tests import support

QUICK = {"depth": 2, "repeats": 3}


@pytest.mark.parametrize("classes", [0, 2, 3])
def test_weighted_scores_are_those_of_scikit_learn(classes):
    random = np.random.default_rng(classes)
    weights, scores = random.lognormal(size=300), random.normal(size=(300, classes or 1)).round(1)
    if classes:
        truth, called = (scores + random.normal(size=scores.shape)).argmax(axis=1), scores.argmax(axis=1)
        wanted = {
            "accuracy": metrics.accuracy_score(truth, called, sample_weight=weights),
            "balanced_accuracy": metrics.balanced_accuracy_score(truth, called, sample_weight=weights),
            "macro_f1": metrics.f1_score(truth, called, average="macro", sample_weight=weights),
        }
        if classes == 2:
            wanted["roc_auc"] = metrics.roc_auc_score(truth, scores[:, 1] - scores[:, 0], sample_weight=weights)
    else:
        truth = scores[:, 0] + random.normal(size=300)
        wanted = {
            "r2": metrics.r2_score(truth, scores[:, 0], sample_weight=weights),
            "d2_absolute_error": metrics.d2_absolute_error_score(truth, scores[:, 0], sample_weight=weights),
        }
    for name, value in wanted.items():
        found, plain = score_interval(name, truth, scores, None, weights), score_interval(name, truth, scores)
        assert found.mean == pytest.approx(value, abs=1e-3 if name in ("roc_auc", "d2_absolute_error") else 1e-9), name
        assert found.half_width > plain.half_width
        assert vars(score_interval(name, truth, scores, None, 7 * weights)) == pytest.approx(vars(found))


def survey(rows=900):
    """In the population `a` decides. The sample is mostly of a small stratum, in which `b` does."""
    random = np.random.default_rng(0)
    frame, small = pd.DataFrame(random.normal(size=(rows, 2)).round(2), columns=["a", "b"]), random.random(rows) < 0.7
    return frame.assign(
        y=np.where(np.where(small, frame["b"], frame["a"]) > 0, "up", "down"), w=np.where(small, 1, 40.0)
    )


def test_every_fit_score_and_cut_off_follows_the_weights(tmp_path):
    frame = survey()
    result = analyze(frame, "y", weight="w", event="up", capacity=0.2, **QUICK)
    assert "w" not in result.plan.columns
    for name, final in result.decision.exported.items():
        ends = final.model.predict_proba(pd.DataFrame({"a": [1, -1], "b": [-1, 1]}))[:, 1]
        assert ends[0] > ends[1], name
    assert result.verdict.take.score > 0.88
    assert analyze(frame.drop(columns="w"), "y", sweep_only=True, **QUICK).board.mean("tree") < 0.88
    result.model().save(tmp_path / "model.json")
    model = load_model(tmp_path / "model.json")
    acted = model.predict(frame) == "up"
    assert np.average(acted, weights=frame["w"]) < 0.3
    right = np.average((model.predict_proba(frame)[:, 1] > 0.5) == (frame["y"] == "up"), weights=frame["w"])
    assert model.evaluate(frame)["scores"]["accuracy"]["mean"] == pytest.approx(right)
    assert any("all rows count alike" in each for each in model.evaluate(frame.drop(columns="w"))["notices"])


def counts():
    mixes = pd.DataFrame(itertools.product(["basic", "plus"], "NSE", ["old", "young"], ["no", "yes"]))
    frame = mixes.set_axis(["plan", "region", "age", "left"], axis=1)
    usual = (frame["plan"] == "basic") == (frame["left"] == "yes")
    return frame.assign(Freq=np.random.default_rng(0).poisson(np.where(usual, 30, 6)) * (frame.index != 5))


def test_a_table_of_counts_gives_the_answer_of_its_rows_written_out():
    frame = counts()
    rows = frame.loc[frame.index.repeat(frame["Freq"])].drop(columns="Freq").reset_index(drop=True)
    counted, written = analyze(frame, "left", count="Freq", **QUICK), analyze(rows, "left", **QUICK)
    assert counted.verdict == written.verdict
    assert counted.model().rules() == written.model().rules()
    assert counted.model().predict(frame).tolist() == np.where(frame["plan"] == "basic", "yes", "no").tolist()
    assert counted.model().evaluate(frame)["scores"] == written.model().evaluate(rows)["scores"]


@pytest.mark.parametrize(
    ("setting", "cells", "words"),
    [
        ("weight", [1, -2], "negative in 450 rows, the first of which is row 2"),
        ("weight", [None, 2], "missing in 450 rows"),
        ("weight", [0, 0], "zero in every row|does not hold numbers"),
        ("weight", ["a", "b"], "does not hold numbers"),
        ("count", [1, 2.5], "no whole number in row 2"),
        ("count", [1, 1e12], "the limit is"),
    ],
)
def test_a_bad_weight_gets_its_cause(setting, cells, words):
    with pytest.raises(InputError, match=words):
        analyze(survey().assign(w=cells * 450), "y", **{setting: "w"})


def test_rows_of_no_weight_are_left_out_with_a_notice(tmp_path):
    survey().assign(w=[0, 1, 2.5] * 300).to_csv(tmp_path / "t.csv", index=False)
    flags = ["--weight", "w", "--sweep-only", "--repeats", "2", "--json"]
    found = json.loads(support.call_command("run", tmp_path / "t.csv", "--target", "y", *flags).stdout)
    assert 'Rows whose weight in "w" is zero are left out: 300 of them.' in found["notices"]


def test_a_column_that_looks_like_either_is_applied_as_one():
    def remedies(frame):
        repairs = audit(table_from_frame(frame), Settings("y" if "y" in frame else "left")).preparation.repairs
        return [(repair.columns[0], repair.kind) for repair in repairs]

    frame = survey()
    assert remedies(frame.rename(columns={"w": "sample_weight"})) == [("sample_weight", "weight")]
    assert remedies(frame.assign(w=frame["w"] / frame["w"].mean())) == [("w", "weight")]
    assert remedies(counts()) == remedies(counts().sample(frac=1, random_state=0)) == [("Freq", "count")]
    assert remedies(frame.rename(columns={"w": "weight"})) == []  # as of a parcel
    assert remedies(frame.assign(count=np.arange(900) % 7)) == []
    assert remedies(frame[["a", "y"]].assign(n=np.arange(900) % 3)) == []
