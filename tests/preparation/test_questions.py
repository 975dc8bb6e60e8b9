"""The audit asks about a column, or a sum of columns, that all but gives the target away."""

import json
import shlex

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_breast_cancer, load_digits, load_iris, load_wine

from ndt_core import InputError, analyze
from tests.preparation.audited import honest, measured, problem_of, questions_of, repairs_of
from tests.support import call_command


@pytest.mark.parametrize("load", [load_iris, load_wine, load_breast_cancer, load_digits])
def test_public_tables_with_very_good_columns_get_no_question_and_no_repair(load):
    frame = load(as_frame=True).frame.rename(columns={"target": "y"})
    assert (questions_of(frame), repairs_of(frame)) == ([], [])


@pytest.mark.parametrize("classes", [2, 5])
@pytest.mark.parametrize(
    "leak",
    [
        lambda frame: frame["y"] * 10 + frame["strong"] % 1,
        lambda frame: frame["y"].map("outcome {}".format),
        lambda frame: pd.Timestamp("2024") + pd.to_timedelta(frame["y"] * 50 + frame.index % 40, unit="D"),
    ],
)
def test_a_column_that_gives_the_class_away(leak, classes):
    frame = honest(classes=classes).assign(after=leak)
    assert (questions_of(frame), repairs_of(frame)) == ([{"after"}], [])


def test_gaps_that_give_the_class_away():
    frame = honest()
    [question] = problem_of(frame.assign(refund=frame["strong"].where(frame["y"] == 1))).questions
    assert question.text.startswith('Is "refund" known when you decide? The gaps in "refund"')


def test_a_leak_is_found_for_a_rare_class_and_not_made_up():
    frame = honest(40_000).assign(y=np.arange(40_000) < 30)
    assert questions_of(frame.assign(after=frame["y"] + frame["strong"] % 0.5)) == [{"after"}]


def test_many_leaks_are_one_question():
    frame = honest()
    leaks = {f"copy {index}": frame["y"] + index for index in range(9)}
    assert questions_of(frame.assign(**leaks)) == [set(leaks)]


@pytest.mark.parametrize("mixed_rows", [8, 90])
@pytest.mark.parametrize(
    "spell", [lambda fee: fee, lambda fee: np.where(fee > 0, "paid", "none"), lambda fee: fee.where(fee > 0)]
)
def test_a_leak_that_tells_only_some_classes_apart(mixed_rows, spell):
    frame = honest()
    fee = frame["y"] * (20 + frame["strong"] % 1)
    frame.loc[: mixed_rows - 1, "y"] = 2
    [question] = problem_of(frame.assign(fee=spell(fee))).questions
    assert question.columns == ("fee",)
    assert "apart" in question.text


@pytest.mark.parametrize("is_number", [False, True])
def test_a_pattern_of_gaps_that_no_single_column_shows(is_number):
    frame = honest(600)
    random = np.random.default_rng(1)
    tests = [f"test {index}" for index in range(8)]
    for name in tests:
        frame[name] = np.where(random.random(600) < 0.05 + 0.35 * frame["y"], np.nan, random.normal(size=600))
    if is_number:
        frame["y"] += random.normal(0, 0.2, 600)
    assert questions_of(frame) == [set(tests)]
    assert questions_of(frame.assign(y=random.permutation(frame["y"]))) == []


@pytest.mark.parametrize(
    "leak", [lambda y: np.log(y), lambda y: -0.2 * y, lambda y: y.where(y > y.median()) * 0 + np.arange(300) % 7]
)
def test_a_leak_of_a_numeric_target(leak):
    frame = measured()
    assert questions_of(frame) == []
    assert questions_of(frame.assign(after=leak(frame["y"]))) == [{"after"}]


def among_noise(frame, seed):
    noise = np.random.default_rng(seed + 100).lognormal(size=(len(frame), 25)).round(2)
    return pd.concat([frame, pd.DataFrame(noise).add_prefix("noise ")], axis=1)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("signs", [(1, 1), (1, -1), (1, 1, -1, 1)])
def test_a_number_that_adds_up_some_columns(signs, seed):
    parts = pd.DataFrame(np.random.default_rng(seed).gamma(3, 20, (300, len(signs))).round()).add_prefix("part ")
    frame = among_noise(parts, seed).assign(y=parts @ np.array(signs))
    assert questions_of(frame) == [set(parts)]
    assert questions_of(frame, drop=("part 0",)) == []
    assert questions_of(frame, use=("part 0",)) == [set(parts) - {"part 0"}]


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("signs", [[1], [1, -1]], ids=["paid less", "paid otherwise"])
def test_a_class_that_shows_in_a_difference(signs, seed):
    frame = among_noise(honest(seed=seed), seed)
    random = np.random.default_rng(seed + 50)
    due = random.gamma(4, 500, 300).round()
    paid = due - frame["y"] * random.choice(signs, 300) * random.integers(10, 90, 300)
    assert questions_of(frame.assign(due=due, paid=paid)) == [{"due", "paid"}]


def test_a_date_that_gives_the_class_away_beside_one_that_lies_in_three_columns():
    frame = honest()
    random = np.random.default_rng(1)
    arrival = pd.Timestamp("2023") + pd.to_timedelta(random.integers(0, 700, 300), "D")
    frame["closed"] = arrival + pd.to_timedelta((1 - 2 * frame["y"]) * random.integers(1, 9, 300), "D").to_numpy()
    assert questions_of(frame) == []
    frame = frame.assign(
        arrival_year=arrival.year, arrival_month=arrival.month_name(), arrival_day_of_month=arrival.day
    )
    assert questions_of(frame) == [{"closed"}]


def test_series_that_merely_grow_together_get_no_question_but_a_restatement_does():
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.gamma(2, 1, (200, 2)).cumsum(axis=0), columns=["people", "y"])
    frame["day"] = pd.date_range("2024", periods=200)
    assert questions_of(frame) == []
    assert questions_of(frame.assign(with_tax=1.2 * frame["y"])) == [{"with_tax"}]


def test_the_command_stops_before_any_work_and_its_flags_answer(tmp_path):
    frame = honest().assign(**{"letter sent": lambda frame: frame["y"].map({0: "no", 1: "yes"})})
    frame.to_csv(tmp_path / "t.csv", index=False)
    command = ["run", tmp_path / "t.csv", "--target", "y", "--repeats", 2, "--depth", 1, "--json"]

    refused = call_command(*command, "--report", tmp_path / "r.html")
    assert (refused.returncode, refused.stdout) == (2, "")
    assert "repetitions done" not in refused.stderr
    assert not (tmp_path / "r.html").exists()
    inspected = json.loads(call_command("inspect", tmp_path / "t.csv", "--target", "y", "--json").stdout)
    [question] = inspected["questions"]
    assert question["columns"] == ["letter sent"]
    assert question["text"] in refused.stderr

    hints = dict(line.split(": ") for line in refused.stderr.splitlines() if line.startswith("If "))
    known = json.loads(call_command(*command, *shlex.split(hints["If so"])).stdout)
    unknown = json.loads(call_command(*command, *shlex.split(hints["If not"])).stdout)
    assert unknown["scores"]["tree"] < 0.95 < known["scores"]["tree"]
    assert unknown["left_out"] == [{"column": "letter sent", "why": "It was dropped from this run."}]


@pytest.mark.parametrize("keywords", [{"as_is": True}, {"protocol": "paper"}])
def test_python_asks_too_unless_the_table_is_taken_as_it_is(keywords):
    frame = honest().assign(after=lambda frame: frame["y"] * 7)
    with pytest.raises(InputError, match='Is "after" known when you decide'):
        analyze(frame, "y")
    summary = analyze(frame, "y", repeats=1, depth=1, sweep_only=True, **keywords).summary()
    assert summary["repairs"] == []
    assert any('"after" predict the target almost alone' in notice for notice in summary["notices"])
