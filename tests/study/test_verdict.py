from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from ndt_core import analyze
from ndt_core.study.evidence.scoreboard import Scoreboard
from ndt_core.study.verdict.verdict import decide
from tests import support


def board_with(result, noise=0.005, repeats=30, **means):
    """Made-up scores: 0.8 for a model that is not named."""
    random, first = np.random.default_rng(0), result.records[0]

    def scored(name, outcome):
        mean = means.get(name, 0.5 if name == "majority" else 0.8)
        return replace(outcome, metrics=dict.fromkeys(outcome.metrics, mean + random.normal(0, noise)))

    records = [
        replace(
            first,
            index=index,
            outcomes={name: scored(name, each) for name, each in first.outcomes.items()},
            by_gamma=(scored("ndt", first.by_gamma[0]),) * len(first.by_gamma),
        )
        for index in range(repeats)
    ]
    return Scoreboard(replace(result.plan, class_counts=(1000, 1000), sample_rows=2000), records)


@pytest.mark.parametrize(
    ("scores", "outcome", "recommended", "words"),
    [
        ({"majority": 0.8}, "no_signal", "majority", "chance"),
        ({}, "rules_suffice", "tree", "With confidence"),
        ({"adtree": 0.86, "ndt": 0.87}, "more_rules", "adtree", "close the gap"),
        ({"ndt": 0.9, "adtree": 0.83, "sparse_adtree": 0.85}, "smoothing_helps", "ndt", r"recover (49|50|51)%"),
        ({"ndt": 0.9, "sparse_adtree": 0.895}, "smoothing_helps", "sparse_adtree", "Use the sparse"),
        ({"boosting": 0.9}, "inconclusive", "boosting", "Only a reference"),
        ({"logistic": 0.95, "sparse_adtree": 0.9}, "inconclusive", "logistic", "slanted cuts make up"),
        ({"noise": 0.02}, "inconclusive", "tree", r"roughly [\d,]+ rows"),
        ({"repeats": 1}, "inconclusive", "tree", "repetitions"),
    ],
)
def test_each_outcome(odd_result, scores, outcome, recommended, words):
    verdict = decide(board_with(odd_result, **scores))
    assert (verdict.outcome, verdict.recommended) == (outcome, recommended)
    assert pd.Series([verdict.text]).str.count(words).item() == 1


def test_the_margin_moves_the_verdict(odd_result):
    board = board_with(odd_result, ndt=0.84)
    assert [decide(board, margin).outcome for margin in (0.02, 0.06)] == ["smoothing_helps", "rules_suffice"]


@pytest.mark.parametrize(
    ("file", "outcome"),
    [("loan_rules", "rules_suffice"), ("risk_checklist", "more_rules"), ("gaussians", "smoothing_helps")],
)
def test_the_generated_samples_get_their_true_answers(file, outcome):
    frame = pd.read_csv(support.ROOT / "sample_data" / f"{file}.csv")
    assert analyze(frame, frame.columns[-1], repeats=10).summary()["verdict"]["outcome"] == outcome


def test_noise_is_no_signal():
    frame = support.plane(300).assign(y=np.random.default_rng(1).random(300) < 0.5)
    assert analyze(frame, "y", repeats=10).summary()["verdict"]["outcome"] == "no_signal"


def test_drifting_class_shares_do_not_hide_a_signal():
    random, day = np.random.default_rng(0), np.arange(1200)
    up = random.random(1200) < 0.5 + 0.4 * np.sin(day / 110)
    frame = pd.DataFrame({"day": day, "x": up + random.normal(0, 0.4, 1200), "y": up})
    result = analyze(frame, "y", time="day", repeats=8)
    assert all(result.board.gain(name, "majority").low <= 0 for name in result.board.outcomes)
    assert result.summary()["verdict"]["outcome"] != "no_signal"


def test_many_classes_that_few_rules_part_need_no_deep_tree():
    random = np.random.default_rng(0)
    labels = np.repeat(np.arange(32), 16)
    frame = pd.DataFrame({"x": labels + random.uniform(0, 0.5, 512), "y": [f"kind {label}" for label in labels]})
    assert analyze(frame, "y", repeats=2, sweep_only=True).summary()["scores"]["tree"] > 0.95


def test_units_and_column_order_do_not_matter():
    frame = support.plane(600)
    changed = (frame.assign(a=frame["a"] * 1e7 + 5, b=frame["b"] / 1e9), frame.iloc[:, ::-1])
    first, rescaled, reordered = (analyze(each, "y", repeats=8).summary() for each in (frame, *changed))
    assert reordered == first
    assert rescaled["verdict"]["outcome"] == first["verdict"]["outcome"] == "smoothing_helps"
    assert rescaled["scores"] == pytest.approx(first["scores"], abs=0.015)
