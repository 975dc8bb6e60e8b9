from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from ndt_core import InputError, analyze, load_model
from ndt_core.decision import cutoffs
from ndt_core.decision.choices import Choices
from ndt_core.decision.consequences import consequences
from ndt_core.decision.goal import Goal
from ndt_core.decision.offers import offers
from ndt_core.decision.refitter import Refitter
from ndt_core.notices import texts_of
from ndt_core.reading.reader import table_from_frame
from ndt_core.runs.run_file import read_run_file, write_run_file
from ndt_core.study.problem import make_problem
from ndt_core.tasks.estimate import Estimate, share_of
from ndt_core.views.decision import words
from ndt_core.views.files.report import report_html
from ndt_core.views.text.terminal import result_text
from tests import support
from tests.support import with_choices


def customers(rows, seed):
    """The rows, and each one's true probability of leaving."""
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(random.normal(size=(rows, 3)).round(3), columns=list("abc"))
    chance = 1 / (1 + np.exp(1.6 - 1.3 * frame["a"] - 0.8 * frame["b"]))
    return frame.assign(y=np.where(random.random(rows) < chance, "left", "stayed")), chance


FRAME, (FRESH, CHANCE) = customers(3000, 0)[0], customers(20_000, 1)
LEFT = (FRESH["y"] == "left").to_numpy()


@pytest.fixture(scope="module")
def choose():
    result = analyze(FRAME, "y", depth=3, repeats=3)
    refitter = Refitter(make_problem(table_from_frame(FRAME), result.plan.settings), result.plan)
    return lambda *goal, start=result, **more: with_choices(
        start, refitter, Choices(Goal(*goal) if goal else None, **more)
    )


@pytest.mark.parametrize("cost", [15, 30])
def test_the_cutoff_earns_nearly_the_most_that_any_would(choose, cost, tmp_path):
    result = choose("left", 60, cost)
    result.model().save(tmp_path / "model.json")
    profit = np.mean((load_model(tmp_path / "model.json").predict(FRESH) == "left") * (60 * LEFT - cost))
    ideal = np.mean((cost / 60 <= CHANCE) * (60 * LEFT - cost))
    true_form = np.mean((result.model("logistic").predict(FRESH) == "left") * (60 * LEFT - cost))
    assert true_form > 0.95 * ideal
    risk = result.model().predict_proba(FRESH)[:, 0]
    assert profit > 0.9 * max(np.mean((risk >= cut) * (60 * LEFT - cost)) for cut in np.linspace(0, 1, 101))
    found = result.summary()["decision"]
    assert found["profit"]["low"] < profit < found["profit"]["high"]
    assert found["profit"]["mean"] * found["rows"] == pytest.approx(60 * found["caught"] - cost * found["acted_on"])
    assert found["price"]["low"] < found["price"]["mean"] < found["price"]["high"]


def test_a_capacity_and_a_sensitivity_hold_on_fresh_rows(choose):
    limited, thorough = choose("left", None, None, 0.15), choose("left", None, None, None, 0.8)
    for name in limited.decision.offered:
        assert (limited.model(name).predict(FRESH) == "left").mean() < 0.17
        assert (thorough.model(name).predict(FRESH) == "left")[LEFT].mean() > 0.76
    assert (limited.model().predict(FRESH) == "left").mean() > 0.12


def test_a_cutoff_is_picked_without_the_rows_that_judge_it(choose):
    result = choose()
    problem = make_problem(table_from_frame(FRAME), result.plan.settings)
    held_out, targets = Refitter(problem, result.plan).fold.split.test, problem.targets.copy()
    targets[held_out] = 1 - targets[held_out]
    goal = Choices(Goal("left", sensitivity=0.7))
    fair, spoilt = (
        choose("left", None, None, None, 0.7),
        with_choices(result, Refitter(replace(problem, targets=targets), result.plan), goal),
    )
    assert fair.model().decision_rule == spoilt.model().decision_rule
    assert fair.summary()["decision"]["precision"] != spoilt.summary()["decision"]["precision"]


def test_a_decision_is_kept_in_the_run_file_and_leads_the_report(choose):
    result = choose("LEFT", 60, 30, size=20)
    again = read_run_file(write_run_file("x", result, None)).result
    assert again.summary() == result.summary()
    report = report_html(again, "x")
    assert report.index("So that pays from a chance of 50%") < report.index("Wilcoxon")
    assert "--event left --gain 60.0 --cost 30.0 --size 20" in report
    assert choose(start=again).summary() == choose().summary()


@pytest.mark.parametrize("refit_all", [False, True])
def test_a_size_bounds_every_model_that_has_a_path(choose, refit_all):
    small, large = (choose(size=size, refit_all=refit_all).summary() for size in (8, 40))
    for name in ("tuned_tree", "adtree", "sparse_adtree"):
        assert small["sizes"][name] <= min(8, large["sizes"][name]) <= large["sizes"][name] <= 40
    assert large["sizes"]["adtree"] > 8
    assert small["sizes"][small["verdict"]["recommended"]] <= 8


def test_questions_bound_every_model_that_has_a_path_and_the_best_within_them_is_taken(choose):
    short, long = (choose(questions=questions) for questions in (1, 3))
    for name in ("scorecard", "tuned_tree", "adtree", "logistic"):
        assert short.model(name).questions == 1 < long.model(name).questions <= 3
    within = [each.score for each in offers(long.board, long.decision) if each.questions <= 3 and each.is_plain]
    assert long.verdict.answer.endswith("yes")
    assert long.verdict.take.score == max(within) > short.verdict.take.score
    assert "3 questions that you asked for" in long.verdict.text


def test_the_price_in_money_has_both_sides_learn_from_the_same_rows(choose):
    result = choose("left", 60, 30)
    assert {sum(each.model.training.columns[0].counts) for each in result.decision.offered.values()} == {
        result.decision.fitted_rows
    }
    problem = make_problem(table_from_frame(FRAME), result.plan.settings)
    rows, price = FRAME.iloc[Refitter(problem, result.plan).fold.split.test], result.decision.money_price
    own, other = (
        np.mean((result.decision.best(name).model.predict(rows) == "left") * (60 * (rows["y"] == "left") - 30))
        for name in (price.rules, price.rival)
    )
    assert "boosting" in result.decision.offered and price.difference.mean == pytest.approx(other - own, abs=0.15)


def test_a_model_refitted_on_all_rows_says_that_it_has_no_score_of_its_own(choose):
    result = choose("left", 60, 30, refit_all=True)
    assert sum(result.decision.offered["tree"].support[0][0]) == len(FRAME)
    assert not any(each.held_out for each in result.decision.offered.values())
    assert "no held-out score of their own" in " ".join(texts_of(result.notices))
    own_bands = {"strategy": None}
    assert result.summary()["decision"] | own_bands == choose("left", 60, 30).summary()["decision"] | own_bands
    assert "so none are left to show this" in report_html(result, "x")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"event": "sideways"}, "no class"),
        ({"event": "up", "gain": 10, "cost": 30}, "never pay"),
        ({"event": "up", "gain": 10, "cost": 0}, "every row"),
        ({"event": "up", "gain": 10}, "needs a cost"),
        ({"event": "up", "gain": 10, "cost": 1, "capacity": 0.2}, "more than one goal"),
        ({"event": "up", "capacity": 20}, "0.2 for 20%"),
        ({"event": "up", "sensitivity": float("nan")}, "ordinary number"),
        ({"capacity": 0.2}, "needs an event"),
        ({"size": 0}, "whole number"),
        ({"questions": 0}, "whole number"),
        ({"event": "1", "target": "a"}, "is a number"),
    ],
)
def test_a_bad_goal_gets_a_plain_message(options, message):
    with pytest.raises(InputError, match=message):
        analyze(support.plane(), **{"target": "y"} | options)


@given(st.lists(st.integers(0, 10), min_size=1, max_size=40), st.floats(0.01, 1))
def test_a_capacity_is_used_as_far_as_ties_allow(tenths, share):
    chances = np.array(tenths) / 10
    acted = chances >= cutoffs.within_capacity(chances, share)
    assert acted.mean() <= share + 1e-9
    assert acted.all() or (chances >= chances[~acted].max()).mean() > share


def test_a_share_gets_wilsons_interval_and_groups_widen_it():
    hits = np.arange(120) < 30
    alone, grouped = share_of(hits, np.arange(120)), share_of(hits, np.arange(120) // 6)
    assert (alone.low, alone.high) == pytest.approx(stats.binomtest(30, 120).proportion_ci(0.9, "wilson"), abs=1e-3)
    assert (grouped.low, grouped.high) == pytest.approx(stats.binomtest(5, 20).proportion_ci(0.9, "wilson"), abs=0.015)


def test_a_curve_never_shows_a_single_row():
    chances = np.random.default_rng(0).random(80)
    found = consequences(cutoffs.RankedRows(chances, chances > 0.3), chances > 0.5, None, None)
    assert np.diff([acted for acted, _ in found.curve]).min() >= 5
    assert (found.acted_on, found.caught) in found.curve


def test_a_decision_never_says_to_act_on_noise_or_on_a_sure_loss(choose):
    noise = support.plane(300).assign(y=np.random.default_rng(1).random(300) < 0.5)
    text = result_text(analyze(noise, "y", depth=2, repeats=4, event=True, gain=3, cost=1))
    assert "no cut-off is worth acting on" in text
    assert "Flag " not in text
    result = choose("left", 60, 30)
    final = result.decision.offered["tree"]
    losing = replace(final, consequences=replace(final.consequences, profit=Estimate(-2, -3, -1)))
    assert "lost money" in " ".join(words.paragraphs(result, losing, result.decision.choices.goal))


@given(st.lists(st.sampled_from([0, 1e-9, 0.1, 0.3, 0.7, 1 - 1e-12, 1]), min_size=2, max_size=30), st.floats(0.01, 1))
def test_no_row_lies_on_a_cutoff_to_within_rounding(chances, share):
    exact = np.array(chances)
    noisy = np.minimum(exact * (1 + np.resize([0, 2e-16, -4e-16], len(exact))), 1)
    ranked = cutoffs.RankedRows(noisy, np.arange(len(noisy)) % 2 == 0)
    within_capacity = cutoffs.within_capacity(noisy, share)
    catching = cutoffs.reaching_sensitivity(ranked, [], share)
    for cutoff in (within_capacity, catching):
        assert cutoff == 0 or np.abs(noisy / cutoff - 1).min() > 2e-9
    assert (noisy >= within_capacity).mean() <= share + 1e-9
    assert (noisy >= catching)[ranked.events].mean() >= share - 1e-9


@pytest.mark.parametrize("seed", range(3))
def test_the_model_to_take_uses_the_capacity_though_its_top_band_would_not_fit(seed):
    random = np.random.default_rng(seed)
    frame = pd.DataFrame({"use": random.integers(0, 100, 2000), "age": random.integers(18, 90, 2000)})
    frame["y"] = np.where(random.random(2000) < 0.01 + 0.2 * (frame["use"] / 100) ** 3, "bad", "good")
    card = analyze(frame, "y", depth=1, repeats=2, event="bad").model("scorecard")
    chances = card.predict_proba(frame)[:, 0]
    capacity = 0.93 * np.mean(chances == chances.max())
    result = analyze(frame, "y", depth=1, repeats=2, event="bad", capacity=capacity)
    assert 0.6 * capacity < np.mean(result.model().predict(frame) == "bad") < 1.2 * capacity
    again = read_run_file(write_run_file("x", result, None)).result
    assert again.summary()["verdict"] == result.summary()["verdict"]


def test_undoing_the_refit_on_all_rows_keeps_every_candidates_ranking(choose):
    def rankings(result):
        return {candidate.key: candidate.ranking for candidate in result.decision.candidates}

    undone = choose(start=choose(refit_all=True))
    assert None not in rankings(undone).values()
    assert rankings(undone) == rankings(choose())
