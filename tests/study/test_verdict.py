import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.metrics import r2_score

from ndt_core import analyze, load_model
from ndt_core.decision.offers import offers
from ndt_core.decision.verdict import provisional_verdict
from ndt_core.study.answer import Judge, strictness
from ndt_core.study.differences import RowVariance
from ndt_core.study.scoreboard import Scoreboard
from tests import support


def board_with(result, error=0.002, repeats=30, sizes=None, **means):
    """Made-up scores: 0.8 for a model that is not named. Each has a standard error of about `error`."""
    random, first = np.random.default_rng(0), result.study.records[0]
    errors = dict.fromkeys(result.board.outcomes, error) if isinstance(error, float) else error

    def scored(name, outcome):
        mean = means.get(name, 0.5 if name == "majority" else 0.8)
        size = (sizes or {}).get(name, 10 * (1 + list(result.board.outcomes).index(name)))
        return replace(
            outcome, metrics=dict.fromkeys(outcome.metrics, mean + random.normal(0, 0.001)), size=size, questions=size
        )

    records = [
        replace(
            first,
            index=index,
            outcomes={name: scored(name, each) for name, each in first.outcomes.items()},
            by_gamma=(scored("ndt", first.by_gamma[0]),) * len(first.by_gamma),
        )
        for index in range(repeats)
    ]
    names = tuple(result.board.outcomes)
    variance = RowVariance(names, np.diag([errors.get(name, 0.002) ** 2 for name in names]).tolist(), 2000)
    plan = replace(result.plan, sample_rows=2000)
    if plan.classes:
        plan = replace(plan, task=replace(plan.task, counts=(1000, 1000)))
    return Scoreboard(plan, records, variance)


@pytest.mark.parametrize(
    ("scores", "expected", "words"),
    [
        ({"majority": 0.8}, ("no_signal", None, "majority"), "chance"),
        ({}, ("yes", None, "tree"), "will do as it is"),
        ({"adtree": 0.86, "ndt": 0.865}, ("yes", None, "adtree"), "takes more rules"),
        ({"tuned_tree": 0.802, "error": 0.001, "logistic": 0.815}, ("yes", None, "tree"), "will do"),
        ({"ndt": 0.9, "sparse_adtree": 0.85}, ("no", "smooth", "ndt"), "smooth boundaries"),
        (
            {"ndt": 0.9, "sparse_adtree": 0.895},
            ("no", "slanted", "sparse_adtree"),
            "Take the sparse",
        ),
        ({"logistic": 0.95, "sparse_adtree": 0.9}, ("no", "linear", "logistic"), r"gets 9[45]\.\d%"),
        ({"boosting": 0.9, "ndt": 0.85}, ("no", "ensemble", "boosting"), "Only a black box"),
        ({"error": 0.01}, ("probably_yes", None, "tree"), r"About [\d,]+ rows"),
        ({"error": 0.02, "ndt": 0.83}, ("probably_no", "smooth", "ndt"), r"About [\d,]+ rows"),
        (
            {"error": {"network": 0.02}, "ndt": 0.805},
            ("probably_yes", None, "tree"),
            "network may gain",
        ),
        ({"repeats": 1}, ("probably_yes", None, "tree"), "few repetitions"),
    ],
)
def test_each_answer(odd_result, scores, expected, words):
    verdict = provisional_verdict(board_with(odd_result, **scores))
    assert (verdict.answer, verdict.remedy, verdict.recommended) == expected
    assert pd.Series([verdict.text]).str.count(words).item() == 1
    assert not re.search("NDT|gamma", verdict.headline + verdict.text.partition(". ")[0])


def test_a_clear_win_for_any_rival_is_a_no_though_the_leader_is_uncertain(odd_result):
    verdict = provisional_verdict(board_with(odd_result, error={"network": 0.05}, network=0.85, logistic=0.84))
    assert (verdict.answer, verdict.price.rival) == ("no", "logistic")
    assert "clearest rival" in verdict.text


def test_the_recommendation_goes_by_size_and_not_by_family(odd_result):
    assert (
        provisional_verdict(board_with(odd_result, sizes={"tree": 800, "tuned_tree": 800, "adtree": 9})).recommended
        == "adtree"
    )


def test_after_a_yes_it_is_plain_rules_and_a_shorter_better_model_is_named_with_the_reason(odd_result):
    verdict = provisional_verdict(board_with(odd_result, sizes={"logistic": 3}, logistic=0.805))
    assert (verdict.answer, verdict.recommended) == ("yes", "tree")
    assert re.search(r"Logistic regression \(3 terms\) scores more, 80\.\d%, but it is not plain rules", verdict.text)


def test_a_higher_score_that_would_read_the_same_is_not_quoted(odd_result):
    verdict = provisional_verdict(board_with(odd_result, sizes={"logistic": 3}, logistic=0.8001))
    assert "Logistic regression (3 terms) scores barely more" in verdict.text


def test_a_tie_in_questions_goes_to_the_higher_score(odd_result):
    for name in ("tuned_tree", "scorecard"):
        board = board_with(odd_result, sizes=dict.fromkeys(("tree", "tuned_tree", "scorecard"), 4), **{name: 0.81})
        assert provisional_verdict(board).recommended == name


@pytest.mark.parametrize("margin", [0.005, 0.02, 0.05, 0.1, 0.3])
def test_no_offer_is_shorter_and_better_unless_the_answer_names_its_family(odd_result, margin):
    verdict = odd_result.at_margin(margin).verdict
    said = " ".join(re.findall(r"[^.]+ scores (?:barely )?more,", verdict.text)).lower()
    for each in offers(odd_result.board, odd_result.decision):
        if each.questions <= verdict.take.questions and each.score > verdict.take.score:
            assert odd_result.board.contenders[each.name].in_a_sentence.lower() in said
    assert verdict.take.is_plain or verdict.answer not in ("yes", "probably_yes")


def test_readable_rules_are_offered_with_their_cost(odd_result):
    found, model = odd_result.summary(), odd_result.model("readable")
    readable = found["verdict"]["readable"]
    assert found["verdict"]["answer"] == "no" and set(readable) == {*found["verdict"]["model"], "cost"}
    assert (
        odd_result.board.contenders[readable["name"]].kind == "rules" and readable["questions"] == model.questions <= 10
    )
    cost = readable["cost"]
    assert max(0, cost["low"]) < cost["mean"] == pytest.approx(max(found["scores"].values()) - readable["score"])


def test_where_only_boosting_will_do_it_is_called_a_black_box_and_can_be_taken_away(tmp_path):
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.integers(0, 12, (4000, 3)), columns=list("abc"))
    cells = random.normal(size=(3, 12, 12))
    frame["y"] = sum(cells[n][frame.iloc[:, n], frame.iloc[:, n - 1]] for n in range(3))
    result = analyze(frame, "y", depth=2, repeats=3)
    assert (result.verdict.take.name, "black box" in result.verdict.text) == ("boosting", True)
    result.model().save(tmp_path / "model.json")
    held_out = result.decision.offered["boosting"].held_out["r2"]
    assert (
        r2_score(frame["y"], load_model(tmp_path / "model.json").predict(frame)) > held_out > result.verdict.take.score
    )


def test_the_margin_moves_the_verdict(odd_result):
    board = board_with(odd_result, ndt=0.84)
    assert [provisional_verdict(board, margin).answer for margin in (0.02, 0.06)] == ["no", "yes"]


@pytest.mark.parametrize("margin", [0.01, 0.05, 0.2])
def test_what_is_recommended_is_what_is_scored_and_exported(odd_result, margin):
    result = odd_result.at_margin(margin)
    found = result.summary()
    take = found["verdict"]["model"]
    assert result.model().size == take["size"] == found["sizes"][take["name"]]
    assert take["setting"] == result.decision.offered[take["name"]].model.identity.setting
    assert take["score"] == result.board.step_score(take["name"], result.decision.offered[take["name"]].step)
    assert take["questions"] == result.model().questions
    assert margin < 0.2 or take["questions"] < odd_result.model().questions


@pytest.mark.parametrize(
    ("file", "answer", "words"),
    [("loan_rules", "yes", "do as it is"), ("risk_checklist", "yes", "takes more rules"), ("gaussians", "no", "short")],
)
def test_the_generated_samples_get_their_true_answers(file, answer, words):
    frame = pd.read_csv(support.ROOT / "sample_data" / f"{file}.csv")
    verdict = analyze(frame, frame.columns[-1], repeats=6).summary()["verdict"]
    assert verdict["answer"] == answer
    assert words in verdict["text"]


def test_a_signal_that_accuracy_cannot_see_is_not_no_signal():
    random = np.random.default_rng(0)
    frame = pd.DataFrame({"x": random.normal(size=2000), "z": random.normal(size=2000)})
    frame["y"] = random.random(2000) < 1 / (1 + np.exp(3.6 - 1.2 * frame["x"]))
    verdict = analyze(frame, "y", metric="accuracy", repeats=6).summary()["verdict"]
    assert verdict["answer"] in ("probably_yes", "probably_no")
    assert "Accuracy cannot see" in verdict["headline"]
    assert "Do not act" not in verdict["text"]


def test_noise_is_no_signal():
    frame = support.plane(300).assign(y=np.random.default_rng(1).random(300) < 0.5)
    assert analyze(frame, "y", repeats=10).summary()["verdict"]["answer"] == "no_signal"


def test_drifting_class_shares_do_not_hide_a_signal():
    random, day = np.random.default_rng(0), np.arange(1200)
    up = random.random(1200) < 0.5 + 0.4 * np.sin(day / 110)
    frame = pd.DataFrame({"day": day, "x": up + random.normal(0, 0.4, 1200), "y": up})
    result = analyze(frame, "y", time="day", repeats=8)
    assert all(result.board.gain(name, "majority").low <= 0 for name in result.board.outcomes)
    assert result.summary()["verdict"]["answer"] != "no_signal"


def test_many_classes_that_few_rules_part_need_no_deep_tree():
    random = np.random.default_rng(0)
    labels = np.repeat(np.arange(32), 16)
    frame = pd.DataFrame({"x": labels + random.uniform(0, 0.5, 512), "y": [f"kind {label}" for label in labels]})
    assert analyze(frame, "y", repeats=2, sweep_only=True, use="x").summary()["scores"]["tree"] > 0.95


def test_units_and_column_order_do_not_matter():
    frame = support.plane(600)
    changed = (frame.assign(a=frame["a"] * 1e7 + 5, b=frame["b"] / 1e9), frame.iloc[:, ::-1])
    first, rescaled, reordered = (analyze(each, "y", repeats=4).summary() for each in (frame, *changed))
    assert reordered == first
    assert rescaled["verdict"]["answer"] == first["verdict"]["answer"] == "no"
    assert rescaled["scores"] == pytest.approx(first["scores"], abs=0.015)


def test_the_bar_for_a_signal_rises_with_the_number_of_contenders(odd_result):
    for models in (2, 8, 20):  # Bonferroni: together they pass by chance equally often
        assert models * stats.norm.sf(strictness(models) * stats.norm.isf(0.05)) == pytest.approx(0.034, abs=1e-4)
    board = board_with(odd_result, error=0.01)
    gain = board.gain("tree", "majority").half_width * 1.5
    board = board_with(odd_result, error=0.01, majority=0.8 - gain)
    few = {"majority", "tree", "ndt"}
    records = [replace(each, outcomes={k: v for k, v in each.outcomes.items() if k in few}) for each in board.records]
    fewer = Scoreboard(board.plan, records, board.variance)
    assert (Judge(board, 0.02).metric_sees_signal, Judge(fewer, 0.02).metric_sees_signal) == (False, True)


@pytest.mark.parametrize(
    ("error", "card_questions", "expected"),
    [
        (0.01, 13, ("probably_yes", "rate_sheet")),
        (0.01, 10, ("probably_yes", "scorecard")),
        (0.001, 13, ("yes", "scorecard")),
    ],
)
def test_a_sheet_stands_in_only_for_long_rules_that_are_only_probably_enough(error, card_questions, expected):
    result = analyze(support.plane(80).drop(columns="y"), "a", depth=2, repeats=1)
    sizes = {"scorecard": card_questions, "rate_sheet": 8}
    verdict = provisional_verdict(board_with(result, error, sizes=sizes, mean=0, scorecard=0.87, rate_sheet=0.88))
    assert (verdict.answer, verdict.recommended) == expected
    assert ("too long to read aloud, so take the rate sheet" in verdict.text) == (expected[1] == "rate_sheet")
