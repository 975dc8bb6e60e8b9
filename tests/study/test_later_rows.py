"""Under a split by time there is no answer, and no model to take, unless later rows bear one out."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter
from sklearn.metrics import r2_score

from ndt_core import analyze
from ndt_core.study.stretches import blocks_of_time, is_one_sided
from ndt_core.tasks.scores import intervals_for_later_rows, score_intervals
from tests.support import call_command

ROWS = 800
DAY = np.arange(ROWS)
X, NOISE, LUCK = np.random.default_rng(0).normal(size=(3, ROWS))
IS_BAD = 2 * X + NOISE > 0


def labels(is_bad):
    return np.where(is_bad, "bad", "good")


def history(y, **columns):
    return pd.DataFrame({"day": DAY, "x": X.round(3), **columns, "y": y})


def answer_for(y, repeats=6, **columns):
    return analyze(history(y, **columns), "y", time="day", depth=2, repeats=repeats)


@pytest.mark.parametrize(
    ("y", "repeats", "words"),
    [
        (DAY / 20 + X + NOISE, 6, "guessing on later rows.*trends or shifts"),
        (DAY / 20 + X + NOISE, 1, "guessing on later rows"),
        (8 * (DAY > 450) + X + NOISE, 6, "guessing on later rows.*trends or shifts"),
        (12 * (DAY > 740) + 2 * X + NOISE, 8, "guessing on the latest rows"),
        (labels(IS_BAD ^ (DAY > 590)), 6, "No model beats guessing"),
        (labels(IS_BAD & ((DAY < 590) | (LUCK > 2))), 6, "nearly all of one class.*not known yet"),
        (labels(IS_BAD & (DAY < 590)), 2, "nearly all of one class"),
        (labels(IS_BAD | (DAY > 760) | ((DAY > 600) & (LUCK > -0.5))), 2, "nearly all of one class"),
        (np.where(DAY < 590, X + NOISE, 0), 2, "nearly all of one value"),
        (labels(DAY < 400), 2, "one class after another"),
    ],
    ids=["trend", "once", "shift", "late shift", "flip", "unripe", "stops", "pure end", "zeros", "sorted"],
)
def test_there_is_no_model_to_take(y, repeats, words):
    result = answer_for(y, repeats)
    verdict = result.summary()["verdict"]
    assert verdict["answer"] == "no_signal"
    assert verdict["model"]["name"] == verdict["recommended"] in ("mean", "majority")
    assert pd.Series([f"{verdict['headline']} {verdict['text']}"]).str.contains(words).item()
    assert "cost" not in verdict["text"]
    assert len(set(result.model().predict(history(y)))) == 1


@pytest.mark.parametrize(
    "y",
    [labels(IS_BAD), labels(2 * X + NOISE > 4), labels(IS_BAD & (DAY > 430)), 2 * X + NOISE],
    ids=["steady", "rare throughout", "begins late", "number"],
)
def test_a_signal_that_lasts_gets_its_answer(y):
    result = answer_for(y)
    assert result.summary()["verdict"]["answer"] != "no_signal"
    assert result.model().questions > 0


def test_where_only_a_line_follows_the_trend_it_is_taken_and_no_rules_are_offered():
    y = DAY / 20 + X + NOISE
    result = answer_for(y, last=DAY / 20 + 0.3 * LUCK)
    verdict = result.summary()["verdict"]
    assert (verdict["answer"], verdict["readable"]) == ("no", None)
    assert "no better than guessing" in verdict["text"]
    assert r2_score(y[600:], result.model().predict(history(y, last=DAY / 20 + 0.3 * LUCK)[600:])) > 0.6


def test_no_limit_on_the_questions_makes_a_model_that_fails_on_later_rows_the_one_to_take():
    frame = history(DAY / 20 + X + NOISE, half=DAY / 40 + 5 * LUCK, rest=DAY / 40 - 5 * LUCK + 0.1 * NOISE[::-1])
    verdict = analyze(frame, "y", time="day", depth=2, repeats=6, questions=1).summary()["verdict"]
    assert verdict["answer"] == "no"
    assert verdict["model"]["score"] > 0


def test_no_output_advises_a_model_or_a_cutoff(tmp_path):
    history(labels(IS_BAD & (DAY < 590))).to_csv(tmp_path / "t.csv", index=False)
    flags = "--target y --time day --repeats 2 --event bad --gain 5 --cost 1"
    command = ["run", tmp_path / "t.csv", *flags.split()]
    printed = call_command(*command, "--brief", tmp_path / "b.html", "--report", tmp_path / "r.html")
    assert printed.returncode == 0
    report = (tmp_path / "r.html").read_text().partition("<script")[0]
    brief = (tmp_path / "b.html").read_text()
    assert "Do not act on a model" in brief
    for text in (printed.stdout, report, brief):
        for advice in ("Flag ", "The model to take", "Take ", "<h2>The model</h2>", "pays from", "plain rules cost"):
            assert advice not in text
    assert json.loads(call_command(*command, "--json").stdout)["decision"]["model"] == "majority"


def test_a_class_that_one_group_holds_gives_no_answer():
    who = np.where(DAY < 300, 0, DAY // 10)
    y = labels(np.where(who == 0, IS_BAD, LUCK > 2))
    result = analyze(history(y, who=who).drop(columns="day"), "y", group="who", depth=2, repeats=4)
    assert result.summary()["verdict"]["headline"] == "No answer: the test rows are nearly all of one class"


@pytest.mark.parametrize("rate", [0.003, 0.02, 0.06, 0.3])
@pytest.mark.parametrize("rows", [200, 5_000])
def test_a_steady_rate_is_hardly_ever_one_sided(rate, rows):
    random = np.random.default_rng(0)
    alarms = 0
    for _ in range(200):
        is_event = (random.random(rows) < rate).astype(int)
        alarms += is_one_sided(is_event[: rows // 4], is_event[rows // 4 :], np.arange(rows // 4))
    assert alarms <= 2


def slow_luck(random, rows):
    return lfilter([0.6], [1, -0.8], random.normal(size=rows))


def test_the_promise_holds_for_the_next_stretch_where_neighbours_share_their_luck():
    random = np.random.default_rng(0)
    is_held = []
    for _ in range(200):
        predicted = 1.5 * slow_luck(random, 600)
        truth = predicted + slow_luck(random, 600)
        by_blocks = score_intervals(truth[:300], predicted[:300, None], blocks_of_time(np.arange(300)))
        promised = intervals_for_later_rows(by_blocks, truth[:300], predicted[:300, None])["r2"]
        is_held.append(promised.low <= r2_score(truth[300:], predicted[300:]) <= promised.high)
    assert 0.85 <= np.mean(is_held) <= 0.98


def test_a_final_model_promises_no_more_than_its_blocks_of_time_agree_on():
    y = 2 * X + NOISE * np.where(DAY > 700, 2, 0.5)
    model = answer_for(y, repeats=2).model()
    predicted = model.predict(history(y))
    promised = model.training.promised["r2"]
    assert promised.low < r2_score(y[700:], predicted[700:])
    assert promised.high > r2_score(y[600:700], predicted[600:700])
