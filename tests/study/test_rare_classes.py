"""A sample keeps a rare class whole, and every figure still holds for the whole table."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import roc_auc_score

from ndt_core import analyze, load_model
from ndt_core.decision.refitter import Refitter
from ndt_core.reading.reader import table_from_frame
from ndt_core.study.differences import row_variance
from ndt_core.study.fold import make_fold
from ndt_core.study.problem import make_problem
from ndt_core.study.record import RowScores
from ndt_core.study.sampling import shares_to_draw
from ndt_core.study.settings import Settings
from ndt_core.study.splits import draw_split
from ndt_core.tasks.classification import Classification
from tests.support import call_command

SAMPLE = 1_200


@pytest.fixture(autouse=True)
def small_sample(monkeypatch):
    monkeypatch.setenv("TREE_OR_NOT_SAMPLE_ROWS", str(SAMPLE))


def frauds(rows=24_000, seed=0):
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(random.normal(size=(rows, 3)).round(3), columns=list("abc"))
    chance = 1 / (1 + np.exp(5.6 - 1.2 * frame["a"] - 0.8 * frame["b"]))
    return frame.assign(y=np.where(random.random(rows) < chance, "fraud", "fine"))


def test_the_final_model_holds_for_the_whole_table_and_for_fresh_rows(tmp_path):
    frame = frauds()
    n_events = (frame["y"] == "fraud").sum()
    frame.to_csv(tmp_path / "t.csv", index=False)
    flags = "--target y --depth 2 --repeats 2 --event fraud --capacity 0.1 --json --export"
    summary = json.loads(call_command("run", tmp_path / "t.csv", *flags.split(), tmp_path / "m").stdout)
    assert "keeps every row of a rare class" in " ".join(summary["notices"])
    assert summary["decision"]["rows"] == pytest.approx(len(frame) / 4, abs=1)
    assert summary["decision"]["events"] == pytest.approx(n_events / 4, abs=1)

    fresh = frauds(100_000, seed=1)
    is_event = fresh["y"] == "fraud"
    linear = load_model(tmp_path / "m" / "logistic.json")
    chances = linear.predict_proba(fresh)[:, linear.classes.index("fraud")]
    assert chances.mean() == pytest.approx(is_event.mean(), rel=0.2)
    assert np.mean(linear.predict(fresh) == "fraud") == pytest.approx(0.1, abs=0.025)
    best_possible = roc_auc_score(is_event, 1.2 * fresh["a"] + 0.8 * fresh["b"])
    assert roc_auc_score(is_event, chances) > best_possible - 0.005

    card = load_model(tmp_path / "m" / "scorecard.json")
    tally = dict(zip(card.classes, card.training.nodes[0][0].tally, strict=True))
    assert tally == pytest.approx(dict(0.75 * frame["y"].value_counts()), abs=1)


def test_accuracy_is_that_of_the_table_and_not_of_the_sample():
    frame = frauds()
    scores = analyze(frame, "y", metric="accuracy", depth=1, repeats=1).summary()["scores"]
    assert scores["majority"] == pytest.approx(np.mean(frame["y"] == "fine"), abs=0.0005)


def test_models_refitted_on_all_rows_get_no_weights_of_the_sample():
    frame = frauds(6_000)
    result = analyze(frame, "y", depth=1, repeats=1, refit_all=True, event="fraud", sensitivity=0.8)
    card = result.model("scorecard")
    assert dict(zip(card.classes, card.training.nodes[0][0].tally, strict=True)) == dict(frame["y"].value_counts())


@pytest.mark.parametrize("options", [{}, {"weight": "w"}, {"group": "who"}, {"time": "day"}])
def test_each_part_has_all_its_rare_rows_and_the_class_shares_of_its_whole(options):
    frame = frauds()
    random = np.random.default_rng(1)
    frame.loc[(frame["y"] == "fine") & (frame["c"] > 0.5), "y"] = "slow"
    frame = frame.assign(w=np.where(frame["y"] == "slow", 3, 1), who=random.integers(0, 900, len(frame)))
    frame = frame.assign(day=random.integers(0, 300, len(frame)))
    table = table_from_frame(frame)
    sampled = make_problem(table, Settings("y", as_is=True, **options))
    whole = draw_split(make_problem(table, Settings("y", as_is=True, all_rows=True, **options)), 0)
    split = draw_split(sampled, 0)
    fold = make_fold(sampled, 0, split, depth=1)

    assert sum(map(len, split)) == pytest.approx(SAMPLE, abs=5)
    weights = frame["w"] if "weight" in options else pd.Series(1, frame.index)
    for drawn, rows, sample in zip(split, whole, (fold.data.train, fold.validation, fold.test), strict=True):
        assert set(rows[frame["y"][rows] == "fraud"]) <= set(drawn)
        true_shares = weights[rows].groupby(frame["y"]).sum() / weights[rows].sum()
        shares = np.bincount(sample.targets, sample.sample_weight) / sample.sample_weight.sum()
        np.testing.assert_allclose(shares, true_shares[list(sampled.classes)], rtol=0.02)


@given(st.lists(st.integers(4, 10**6), min_size=2, max_size=12), st.integers(100, 50_000))
def test_a_sample_keeps_its_size_and_favours_only_rare_classes(counts, n_drawn):
    shares = np.array(shares_to_draw(n_drawn, Classification(tuple(map(str, range(len(counts)))), tuple(counts))))
    if n_drawn >= sum(counts) or min(counts) >= 0.05 * sum(counts):
        assert not len(shares)
    elif len(shares):
        assert shares @ counts == pytest.approx(n_drawn)
        assert 0 < shares.min() <= shares.max() <= 1
        assert (np.diff(shares[np.argsort(counts)]) <= 1e-12).all()


def test_the_variance_is_that_of_the_rare_rows_however_many_common_ones_get_tested():
    """Balanced accuracy with one half from 50 rare rows that are right half the time: its variance is 0.25 / 50 / 4."""
    n_rare = 50
    n_tested = 500
    classes = (np.arange(n_tested) < n_rare).astype(int)
    is_right = np.where(classes, np.arange(n_tested) % 2, 1)
    influence = np.where(classes, (is_right - 0.5) * n_tested / (2 * n_rare), 0)
    repetitions = []
    for index in range(20):
        rows = np.where(classes, 0, index * n_tested) + np.arange(n_tested)
        repetitions.append(RowScores(rows, rows, classes, {"a": influence}, classes))
    assert row_variance(repetitions).covariance[0][0] == pytest.approx(0.25 / n_rare / 4, rel=0.05)


def test_a_stored_run_that_drew_every_class_alike_keeps_its_held_out_rows():
    frame = frauds()
    plan = analyze(frame, "y", depth=1, repeats=1, sweep_only=True).plan
    problem = make_problem(table_from_frame(frame), plan.settings)
    held_out = Refitter(problem, replace(plan, drawn_shares=())).fold.test
    assert held_out.sample_weight is None
    np.testing.assert_allclose(np.bincount(held_out.targets), np.bincount(problem.targets) / 80, atol=1)
