"""A gain and a cost that are formulas, held to plain pandas."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ndt_core import InputError, analyze
from ndt_core.decision import cutoffs
from ndt_core.decision.goal import Goal
from ndt_core.decision.stakes import Stakes
from ndt_core.models.rules_file.writing import rules_text
from ndt_core.runs.run_file import read_run_file, write_run_file
from ndt_core.views.decision.charts import _profits_by_rows_acted_on
from ndt_core.views.text.terminal import result_text
from tests.study.applicants import analysed, applicants, choosing
from tests.support import call_command

FRAME = applicants()
GOAL = Goal("bad", gain='0.6 * "Loan amount"', cost="100 + income")
POLICY = "age < 30: 2\njob is partime: 1\nact from 2\n"


def priced(rows):
    """The rows with their gain and cost, where the mean stands in for a gap."""
    cost = 100 + rows["income"]
    return rows.assign(gain=0.6 * rows["Loan amount"], cost=cost.fillna(cost.mean()))


def profit_by_row(model, rows):
    return (model.predict(rows, strict=False) == "bad") * (rows["gain"] * (rows["y"] == "bad") - rows["cost"])


def parts():
    split = analysed()[1].fold.split
    return priced(FRAME.iloc[split.train]), priced(FRAME.iloc[split.test])


@pytest.fixture(scope="module")
def result():
    card = rules_text(choosing(goal=GOAL).model("scorecard"))
    return choosing(goal=GOAL, policy=POLICY, edit=f"age < 25: 9\n{card}")


def test_every_models_cutoff_has_the_most_expected_profit_on_the_fitted_rows(result):
    fitted, _ = parts()
    for name in result.decision.offered.keys() - {"policy"}:
        model = result.model(name)
        chance = model.predict_proba(fitted, strict=False)[:, model.classes.index("bad")]
        expected = chance * fitted["gain"] - fitted["cost"]
        best = expected.groupby(chance).sum().sort_index(ascending=False).cumsum().max()
        assert expected[chance >= model.decision_rule.cutoff].sum() == pytest.approx(max(best, 0)), name


def test_every_price_is_that_of_the_held_out_rows_own_amounts(result):
    _, held_out = parts()
    decision = result.decision
    profits = {name: profit_by_row(result.model(name), held_out).mean() for name in decision.offered}
    for name, candidate in decision.offered.items():
        found = candidate.consequences
        assert found.profit.mean == pytest.approx(profits[name])
        assert found.estimated_rows == held_out["income"].isna().sum() > 0
        curve = _profits_by_rows_acted_on(found, GOAL)
        assert curve[found.acted_on] == pytest.approx(profits[name])
        assert curve[found.rows] == pytest.approx(
            (held_out["gain"] * (held_out["y"] == "bad") - held_out["cost"]).mean()
        )

    take = decision.recommended
    for own in (decision.policy, decision.edited):
        assert own.gains[take.key].profit.mean == pytest.approx(profits[take.name] - profits[own.name])
    price = decision.money_price
    assert price.rules_profit == pytest.approx(profit_by_row(decision.best(price.rules).model, held_out).mean())
    assert '"Flag" costs 100 + income for a row, and gains 0.6 * "Loan amount"' in result_text(result)
    assert read_run_file(write_run_file("x", result, None)).result.summary() == result.summary()


@pytest.mark.parametrize("formulas", [("12 * 5", "(17)"), ('60 + 0 * "Loan amount"', "17")])
def test_constant_formulas_give_the_result_of_their_numbers(formulas):
    by_formula = choosing(goal=Goal("bad", *formulas)).summary()
    by_number = choosing(goal=Goal("bad", 60, 17)).summary()
    assert by_number["decision"].pop("goal") != by_formula["decision"].pop("goal")
    assert by_formula == by_number
    assert by_number["decision"]["cutoff"] == 17 / 60


def test_the_sizes_are_picked_by_the_rows_that_carry_the_money():
    """Nearly all the money is in one kind of row, and a column that matters little by count decides there."""
    random = np.random.default_rng(0)
    frame = pd.DataFrame({"a": random.random(1500) < 0.5, "b": random.random(1500) < 0.5})
    frame = frame.assign(large=random.random(1500) < 0.08).astype(int)
    is_bad = np.where(frame["large"], frame["b"], frame["a"])
    frame = frame.assign(y=np.where(is_bad, "bad", "good"))
    plain = {"depth": 3, "repeats": 2, "event": "bad", "margin": 0.1, "as_is": True, "split_copies": True}
    by_count = analyze(frame, "y", gain=2, cost=1, **plain)
    by_money = analyze(frame, "y", gain="2 + 2000 * large", cost="1 + 1000 * large", **plain)
    for found, serves in ((by_count, True), (by_money, False)):
        asking_only_a = found.decision.by_family["tuned_tree"][0]
        assert list(asking_only_a.model.encoder.by_name) == ["a"]
        assert (asking_only_a.consequences.profit.mean > 0.8 * found.decision.money_price.rules_profit) == serves
    assert not by_money.decision.by_family["tuned_tree"][0].serves_goal
    assert (by_money.model().predict(frame) == frame["y"])[frame["large"] == 1].all()


def test_the_command_prices_a_test_file_by_a_dropped_and_a_derived_column(tmp_path):
    later = applicants(300, seed=3)
    FRAME.to_csv(tmp_path / "loans.csv", index=False)
    later.to_csv(tmp_path / "later.csv", index=False)
    later.drop(columns="income").to_csv(tmp_path / "short.csv", index=False)
    run = ["run", tmp_path / "loans.csv", "--target", "y", "--repeats", 2, "--depth", 2, "--event", "bad", "--json"]
    run += ["--drop", "income", "--derive", 'loss = 0.6 * "Loan amount"', "--gain", "LOSS", "--cost", "100 + income"]

    refused = call_command(*run, "--test", tmp_path / "short.csv")
    assert refused.returncode == 2
    assert 'It lacks "income"' in refused.stderr
    assert "repetitions" not in refused.stderr

    found = json.loads(call_command(*run, "--test", tmp_path / "later.csv", "--export", tmp_path / "out").stdout)
    model = tmp_path / "out" / f"{found['decision']['model']}.json"
    call_command("predict", model, tmp_path / "later.csv", "--output", tmp_path / "scored.csv")
    scored = priced(pd.read_csv(tmp_path / "scored.csv"))
    profit = (scored["action"] == "flag") * (scored["gain"] * (scored["y"] == "bad") - scored["cost"])
    assert found["decision"]["profit"]["mean"] == pytest.approx(profit.mean())
    assert found["decision"]["goal"] == {"gain": "LOSS", "cost": "100 + income"}
    assert "held_out" not in scored


@pytest.mark.parametrize(
    ("gain", "cost", "message"),
    [
        ('100 * (y is "bad")', 5, 'reads "y", which tells the outcome'),
        ("written_off", 5, "known only after the outcome"),
        ("100 * is_bad", 5, 'reads "is_bad", which tells the outcome'),
        ("fee", 1, "type its number"),
        ("incom", 5, 'In the gain, at character 1: There is no column "incom"'),
        ("income", "5 +", "In the cost"),
        ("income > 5", 0.5, "It gives a test"),
        ("since", 5, "It gives a date"),
        ("job", 5, "holds labels"),
        ("income / (age > 45)", 5, "has no value in"),
        ("1 / 0", 5, "has no value in"),
        ("-income", 5, "check the signs"),
        ("income", "2 * income + 1000", "never pay"),
        ("2 * 3", "2 * 4", "never pay"),
        (" ", 5, "is blank"),
        ("nan", 5, "ordinary number"),
    ],
)
def test_money_that_cannot_be_right_is_refused_before_the_run(gain, cost, message, monkeypatch):
    monkeypatch.setattr("ndt_core.analysis.conductor.make_plan", lambda *_, **__: pytest.fail("It ran."))
    frame = FRAME.assign(written_off=np.where(FRAME["y"] == "bad", FRAME["Loan amount"], 0), fee=7)
    with pytest.raises(InputError, match=message):
        analyze(frame, "y", drop="written_off", derive="is_bad = y is bad", event="bad", gain=gain, cost=cost)


def test_a_number_is_the_same_goal_however_it_is_typed():
    assert Goal("bad", " 60 ", "1e1") == Goal("bad", 60, np.int64(10)) == replace(GOAL, gain=60.0, cost=10.0)


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.integers(0, 10**6), st.integers(1, 40), st.booleans())
def test_no_other_cutoff_expects_more_whatever_the_signs_ties_and_weights(seed, n_rows, is_weighted):
    random = np.random.default_rng(seed)
    chances = random.integers(0, 9, n_rows) / 8
    stakes = Stakes(random.normal(5, 6, n_rows), random.normal(2, 2, n_rows), np.zeros(n_rows, bool))
    weights = random.random(n_rows) + 0.1 if is_weighted else None
    expected = (chances * stakes.gain - stakes.cost) * (weights if is_weighted else 1)
    best = max(expected[chances >= cut].sum() for cut in (*chances, 2))
    assert expected[chances >= cutoffs.most_profitable(chances, stakes, weights)].sum() == pytest.approx(best)
