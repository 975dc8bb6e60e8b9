"""Suggested formulas: what is found, what is never offered, and which rows have a say."""

import json
import re
import shlex
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ndt_core import InputError, analyze
from ndt_core.formulas.deriving import with_derived_columns
from ndt_core.reading.reader import table_from_frame
from ndt_core.study.problem import make_problem
from ndt_core.study.settings import Settings
from ndt_core.study.splits import draw_split
from ndt_core.suggestions.operands import operand_of
from ndt_core.suggestions.pairs import sensible_pairs
from ndt_core.suggestions.search import suggest_formulas
from ndt_core.suggestions.suggestion import NamedFormula
from ndt_core.suggestions.trials import confirming_splits
from tests.support import call_command

QUICK = ("--depth", 2, "--repeats", 4)


def amounts(n_rows=700, seed=0):
    random = np.random.default_rng(seed)
    return pd.DataFrame((100 * random.lognormal(0, 0.5, (n_rows, 4))).round(2), columns=list("abcd"))


def with_classes(frame, is_risky, seed=0):
    """Give the risky rows the class "bad", but for one row in ten."""
    is_flipped = np.random.default_rng(seed + 1).random(len(frame)) < 0.1
    return frame.assign(y=np.where(is_risky ^ is_flipped, "bad", "good"))


def loans(n_rows=700):
    frame = amounts(n_rows)
    frame["a"] = (0.8 * frame["a"]).round(2)
    return with_classes(frame, frame["a"] / frame["b"] > 0.8)


def search(frame, questions=3, **options):
    return suggest_formulas(make_problem(table_from_frame(frame), Settings("y", **options)), questions)


def formulas(frame, **options):
    return [suggestion.formula for suggestion in search(frame, **options).formulas]


def test_the_printed_flags_give_the_gain_that_was_promised(tmp_path):
    file = tmp_path / "loans.csv"
    loans().rename(columns={"a": "loan ($)", "b": "owner's price"}).to_csv(file, index=False)
    command = ("run", file, "--target", "y", "--questions", 1, "--metric", "roc_auc", *QUICK)
    plain = json.loads(call_command(*command, "--json").stdout)
    assert "suggestions" not in plain

    (suggestion,) = json.loads(call_command(*command, "--suggest", "--json").stdout)["suggestions"]
    assert suggestion["formula"] == '"loan ($)" / "owner\'s price"'
    printed = call_command(*command, "--suggest", "--report", tmp_path / "report.html").stdout
    (flags,) = re.findall(r"^  (--derive .*)", printed, re.MULTILINE)
    accepted = json.loads(call_command(*command, *shlex.split(flags), "--suggest", "--json").stdout)
    gain = accepted["verdict"]["model"]["score"] - plain["verdict"]["model"]["score"]
    assert 0 < suggestion["gain"]["low"] < gain < suggestion["gain"]["high"]
    assert accepted["suggestions"] == []
    assert "&#34;loan ($)&#34; / &#34;owner&#39;s price&#34;" in (tmp_path / "report.html").read_text()


def test_the_command_says_so_where_there_is_none(tmp_path):
    frame = amounts(300)
    with_classes(frame, frame["a"] > 100).to_csv(tmp_path / "rule.csv", index=False)
    done = call_command("run", tmp_path / "rule.csv", "--target", "y", "--suggest", *QUICK)
    assert "No formula is suggested. It tried" in done.stdout
    assert "--derive" not in done.stdout


def test_a_sweep_alone_is_refused():
    with pytest.raises(InputError, match="no scorecard for a formula"):
        analyze(loans(), "y", sweep_only=True, suggest=True)


@pytest.mark.parametrize(
    ("truth", "accepted"),
    [
        ("a + b > 220", {"a + b", "b + a"}),
        ("abs(a - b) > 50", {"a - b", "b - a"}),
        ("a * b > 10000", {"a * b", "b * a"}),
        ("a / b > 1.2", {"a / b", "b / a"}),
    ],
)
def test_it_finds_what_a_number_depends_on(truth, accepted):
    frame = amounts()
    frame["y"] = 3 * frame.eval(truth) + np.random.default_rng(1).normal(size=len(frame))
    (formula,) = formulas(frame)
    assert formula in accepted


def test_it_finds_a_formula_among_three_classes_and_many_columns():
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.lognormal(size=(700, 40)).round(3)).add_prefix("x")
    # Each of the two says next to nothing alone, so neither is among the most telling columns.
    share = random.uniform(0.8, 1, 700)
    frame["part"] = (frame["x7"] * share).round(4)
    frame["y"] = pd.qcut(share + random.normal(0, 0.03, 700), 3, labels=["low", "middle", "high"]).astype(str)
    assert formulas(frame) == ["part / x7"]


@pytest.mark.parametrize("options", [{}, {"time": "booked"}, {"drop": ("booked",)}], ids=str)
def test_it_finds_a_span_of_days_unless_a_date_is_left_out(options):
    random = np.random.default_rng(0)
    wait = random.integers(0, 30, 900)
    booked = pd.Timestamp("2021-01-01") + pd.to_timedelta(random.integers(0, 900, 900), "D")
    frame = pd.DataFrame({"booked": booked, "due": booked + pd.to_timedelta(wait, "D"), "x": random.random(900)})
    expected = [] if "drop" in options else ["days from booked to due"]
    assert formulas(with_classes(frame, wait > 14), **options) == expected


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("truth", ["0 * a", "2 * (a > 100) - 3 * (b > 80) + (c > 120)", "a / 25 - b / 70 + c / 200"])
def test_a_table_with_no_formula_gets_none(truth, seed):
    frame = amounts(seed=seed)
    frame["y"] = eval(truth, {}, dict(frame)) + np.random.default_rng(seed + 10).normal(size=len(frame))
    assert formulas(frame, questions=None) == []


def test_a_formula_that_holds_only_in_the_rows_that_chose_it_is_not_shown():
    frame = loans(1200)
    problem = make_problem(table_from_frame(frame), Settings("y"))
    # The other rows keep their classes, and so the split stays, but their cells are dealt anew.
    other_rows = np.setdiff1d(frame.index, draw_split(problem, 0).train)
    frame.loc[other_rows, list("abcd")] = amounts(len(other_rows), seed=5).to_numpy()
    assert formulas(loans(1200)) == ["a / b"]
    assert formulas(frame) == []


def test_rows_count_by_their_weights():
    frame = amounts(1400)
    follows_sum = frame.index % 2 == 0
    frame = with_classes(frame, np.where(follows_sum, frame["a"] + frame["b"] > 220, frame["c"] / frame["d"] > 1))
    (of_even_rows,) = formulas(frame.assign(w=np.where(follows_sum, 1, 0.02)), weight="w")
    (of_odd_rows,) = formulas(frame.assign(w=np.where(follows_sum, 0.02, 1)), weight="w")
    assert sorted(of_even_rows.split()) == ["+", "a", "b"]
    assert sorted(of_odd_rows.split()) == ["/", "c", "d"]


def test_copies_within_a_group_do_not_narrow_the_interval():
    frame = loans(400).assign(who=[f"w{row}" for row in range(400)])
    (once,) = search(frame.drop(columns="who"), questions=1).formulas
    (nine_times,) = search(frame.loc[frame.index.repeat(9)], questions=1, group="who").formulas
    assert nine_times.gain.half_width > 0.7 * once.gain.half_width


@pytest.mark.parametrize("options", [{}, {"group": "who"}, {"time": "when"}], ids=str)
def test_no_tested_row_has_chosen_or_taught_and_groups_and_time_are_kept(options):
    random = np.random.default_rng(0)
    frame = loans().assign(who=random.integers(0, 90, 700), when=random.integers(0, 200, 700))
    problem = make_problem(table_from_frame(frame), Settings("y", **options))
    first = draw_split(problem, 0)
    splits = confirming_splits(problem, first)
    assert set(np.concatenate([split.test for split in splits])) == set(frame.index) - set(first.train)
    for split in splits:
        seen = frame.iloc[np.union1d(split.fitted, first.train)]
        tested = frame.iloc[split.test]
        assert seen.index.intersection(tested.index).empty
        assert set(seen["who"]).isdisjoint(tested["who"]) == ("group" in options)
        assert (seen["when"].max() < tested["when"].min()) == ("time" in options)


def test_the_cards_have_the_length_that_was_asked_for_unless_the_formula_only_makes_them_shorter():
    frame = amounts()
    frame["y"] = 5 * (frame["a"] / frame["b"] > 1) + np.random.default_rng(1).normal(size=len(frame))
    assert search(frame, questions=4).questions == 4
    assert search(frame, questions=None).questions == 5
    # One row in ten has the other class, and a card of a few questions already comes as close as any model can.
    assert search(loans(), questions=6).questions == 1


@pytest.mark.parametrize("options", [{}, {"drop": ("log ratio",)}], ids=str)
def test_a_formula_that_restates_a_column_is_not_offered(options):
    frame = loans()
    frame["log ratio"] = np.log(frame["b"] / frame["a"])
    assert "a / b" not in formulas(frame, **options)


def test_its_name_is_one_that_no_column_has():
    (suggestion,) = search(loans().rename(columns={"c": "A PER B"})).formulas
    assert suggestion.definition == "a per b 2 = a / b"


def test_a_formula_that_a_direction_could_not_hold_through_is_not_offered():
    assert formulas(loans(), increasing=("a",), decreasing=("b",), towards="bad") == ["a / b"]
    assert formulas(loans(), increasing=("a", "b"), towards="bad") == []


def test_a_formula_that_gives_the_target_away_is_held_back_with_the_flags_that_vouch_for_it(tmp_path):
    frame = amounts()
    frame["y"] = np.where(frame["a"] * frame["b"] > 10_000, "bad", "good")
    frame.to_csv(tmp_path / "leak.csv", index=False)
    command = ("run", tmp_path / "leak.csv", "--target", "y", *QUICK)
    assert json.loads(call_command(*command, "--suggest", "--json").stdout)["suggestions"] == []
    (flags,) = re.findall(r"^  (--derive .* --use .*)", call_command(*command, "--suggest").stdout, re.MULTILINE)
    derive, definition, *use = shlex.split(flags)
    assert "*" in definition
    assert call_command(*command, derive, definition).returncode == 2
    assert call_command(*command, derive, definition, *use).returncode == 0
    assert len(formulas(frame, as_is=True)) == 1


def operations(first, second):
    """The operations that are tried on two columns, each given as its name and its cells."""
    table = table_from_frame(pd.DataFrame(dict([first, second])))
    operands = [operand_of(column.name, table.frame[column.name].values, column.format) for column in table.columns]
    if None in operands:
        return set()
    return {pair.operation for pair in sensible_pairs(*operands)}


SOME = np.random.default_rng(0).uniform(10, 90, 200).round(1)
OTHERS = np.random.default_rng(1).uniform(10, 90, 200).round(1)
WHOLE = np.arange(200)


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        (("rent", SOME), ("income", OTHERS), {"sum", "difference", "ratio"}),
        (("minutes", SOME), ("charge", OTHERS), {"product", "ratio"}),
        (("a", [f"{x} kg" for x in SOME]), ("b", [f"{x} lb" for x in OTHERS]), {"ratio"}),
        (("a", SOME), ("b", 1000 * OTHERS), {"product", "ratio"}),
        (("a", SOME - 50), ("b", OTHERS - 50), {"sum", "difference"}),
        (("built", 1950 + WHOLE % 50), ("sold", 2000 + WHOLE % 9), {"difference"}),
        (("built", 1950 + WHOLE % 50), ("a", SOME), set()),
        (("hr", WHOLE % 24), ("a", SOME), set()),
        (("temp", SOME), ("a", OTHERS), set()),
        (("area_code", WHOLE % 15), ("a", SOME), set()),
        (("member", WHOLE % 2), ("a", SOME), set()),
        (("latitude", SOME), ("a", OTHERS), set()),
    ],
)
def test_nonsense_is_not_tried(first, second, expected):
    assert operations(first, second) == expected


NAMES = st.text(st.sampled_from(list("ab 1-/*\"'(=.é")), min_size=1, max_size=8) | st.sampled_from(
    ["to", "days from", "or", "not", "2020", "x" * 90]
)


@settings(max_examples=60)
@given(NAMES, NAMES)
def test_each_formula_reads_back_as_what_was_scored(first_name, second_name):
    table = table_from_frame(pd.DataFrame({first_name: SOME, f"{second_name}2": OTHERS}))
    operands = [operand_of(column.name, table.frame[column.name].values, column.format) for column in table.columns]
    for pair in sensible_pairs(*operands):
        derived = with_derived_columns(table, [NamedFormula(pair.name, pair.formula).definition])
        np.testing.assert_allclose(derived.frame.iloc[:, -1], pair.values())


@pytest.mark.parametrize("n_rows", [24, 400])
@pytest.mark.parametrize("has_classes", [True, False])
def test_wild_cells_and_few_rows_break_nothing(n_rows, has_classes):
    frame = loans(n_rows).assign(huge=1e300 * SOME[np.arange(n_rows) % 200], lone=np.arange(n_rows) // 97 * 1.5)
    if not has_classes:
        frame["y"] = 1e100 * (frame["a"] / frame["b"] + frame["d"] / 100)
    frame.loc[::7, "a"] = np.nan
    frame.loc[::11, "b"] = np.inf
    frame.loc[::13, "b"] = 0
    problem = make_problem(table_from_frame(frame), Settings("y", as_is=True))
    suggestions = suggest_formulas(replace(problem, sample_rows=min(n_rows, 350)), questions=30)
    assert suggestions.n_tried
    assert all(0 < suggestion.gain.low < suggestion.gain.high < 1 for suggestion in suggestions.formulas)
