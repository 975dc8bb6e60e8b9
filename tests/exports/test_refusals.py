"""Scoring refuses what it knows to be wrong, by every route, and lets every honest batch through."""

import json
from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from ndt_core import InputError, analyze, load_model
from ndt_core.models.evaluation.chance import Tally, rise_p_value
from ndt_core.models.model_file import parse_model
from tests import support

NUMBERS = ["income", "amount", "tenure", "arrears", "temperature", "year"]
MONTHS = ["Jan", "Feb", "Mar", "Apr", "May", "Jun"]


def loans(n_rows, seed):
    """Loans with an even, a heavy-tailed and a mostly zero column, rare levels, and gaps that follow a segment."""
    random = np.random.default_rng(seed)
    region = random.choice(["north", "south", "west", "capital"], n_rows, p=[0.4, 0.3, 0.2, 0.1])
    owns_home = random.random(n_rows) < 0.7
    frame = pd.DataFrame(
        {
            "income": (random.uniform(900, 6000, n_rows) * np.where(region == "capital", 2.5, 1)).round(),
            "amount": random.lognormal(8, 1.3, n_rows).round(2),
            "tenure": random.integers(0, 240, n_rows),
            "arrears": np.where(random.random(n_rows) < 0.08, random.uniform(200, 2000, n_rows), 0).round(2),
            "temperature": random.normal(20, 6, n_rows).round(1),
            "year": random.integers(2020, 2023, n_rows),
            "mass": [f"{mass:.1f} kg" for mass in random.normal(75, 9, n_rows)],
            "rate": random.uniform(0.01, 0.3, n_rows).round(3),
            "home": np.where(owns_home, "owns", "rents"),
            "home_value": np.where(owns_home, random.normal(200, 30, n_rows).round(1), np.nan),
            "region": region,
            "month": random.choice(MONTHS, n_rows),
            "employer": [f"firm {number}" for number in random.zipf(1.4, n_rows)],
        }
    )
    effects = sum(frame[name].rank(pct=True) for name in [*NUMBERS, "mass", "rate", "region", "month"])
    effects += frame["home_value"].fillna(200) / 60 + owns_home + (frame["employer"] == "firm 1")
    return frame.assign(y=(10 * effects + random.normal(0, 4, n_rows)).round(1))


@cache
def model():
    """A linear model, which reads every column."""
    fitted = analyze(loans(1600, 0), "y", depth=2, repeats=2).model("linear")
    assert set(loans(1, 0)) - {"y"} <= {feature.column for feature in fitted.form.features}
    return parse_model(fitted.to_json().encode())


def refusal(frame, of=None):
    """Return the words with which a frame is refused, or no text if it is scored."""
    try:
        assert len((of or model()).predict(frame)) == len(frame)
    except InputError as error:
        return str(error)
    return ""


def changed(name, change, n_rows=400):
    frame = loans(n_rows, 1)
    return frame.assign(**{name: change(frame[name])})


def in_every_third_row(value):
    return lambda cells: cells.astype(object).mask(cells.index % 3 == 0, value)


@pytest.mark.parametrize("name", ["income", "amount", "tenure", "arrears"])
@pytest.mark.parametrize("factor", [2.2, 3, 12, 1000, 1 / 2.2, 1 / 12, 1 / 100])
def test_another_scale_is_refused_with_its_factor(name, factor):
    words = refusal(changed(name, lambda cells: cells * factor, n_rows=1000))
    side = "larger" if factor > 1 else "smaller"
    stated_factor = words.removeprefix(f'Nothing was scored. "{name}" is about ').split(f" times {side}")[0]
    assert float(stated_factor.replace(",", "")) == pytest.approx(max(factor, 1 / factor), rel=0.25)


@pytest.mark.parametrize(
    ("name", "change", "words"),
    [
        ("temperature", lambda cells: cells * 1.8 + 32, "times larger"),
        ("income", lambda cells: (cells / 12).round(), "times smaller"),
        ("income", lambda cells: cells.mask(cells.index % 3 == 0, cells * 100), "quite another size"),
        ("temperature", in_every_third_row(-999), "quite another size"),
        ("income", lambda cells: 0, "quite another size"),
        ("income", lambda cells: np.nan, "missing in 100%"),
        ("income", in_every_third_row(None), "missing in 3"),
        ("home_value", lambda cells: np.nan, "missing in 100%"),
        ("region", lambda cells: None, "missing in 100%"),
        ("income", lambda cells: "see file", "cannot be read in 400 rows"),
        ("region", lambda cells: cells.str[0], "spell it as in training"),
        ("region", lambda cells: cells.replace("capital", "metropolis"), '"metropolis"'),
        ("month", lambda cells: cells.replace({"Jan": "January", "Feb": "February"}), "spell it as in training"),
        ("employer", lambda cells: cells.str.replace("firm", "company"), "spell it as in training"),
    ],
)
def test_a_broken_column_is_refused_by_name(name, change, words):
    said = refusal(changed(name, change))
    assert said.startswith(f'Nothing was scored. "{name}"')
    assert words in said
    assert said.endswith("pass strict=False.")


@pytest.mark.parametrize(
    ("name", "change"),
    [
        ("income", lambda cells: cells * 1.3),
        ("year", lambda cells: 2031),
        ("tenure", lambda cells: cells + 240),  # a count of days that has run on
        ("month", lambda cells: "Oct"),
        ("region", lambda cells: cells.mask(cells.index % 7 == 0, "east")),
        ("amount", lambda cells: cells.mask(cells.index < 4, 1e9)),
        ("income", lambda cells: cells.mask(cells.index % 10 == 0)),
        ("income", lambda cells: cells.map("${:,.0f}".format)),
    ],
)
def test_drift_later_periods_and_a_few_oddities_are_scored(name, change):
    assert refusal(changed(name, change)) == ""


@pytest.mark.parametrize(
    "segment",
    [
        "region == 'capital'",
        "home == 'rents'",
        "tenure < 12",
        "amount > 25000",
        "amount < 400",
        "arrears > 0",
        "employer != 'firm 1' and employer != 'firm 2' and employer != 'firm 3'",
        "y > y.quantile(0.95)",
    ],
)
def test_one_segment_is_scored(segment):
    rows = loans(4000, 2).query(segment)
    assert len(rows) >= 50
    assert refusal(rows) == refusal(rows.head(50)) == ""


@settings(max_examples=60, derandomize=True)
@given(st.integers(1, 300), st.integers(1, 10**6))
def test_rows_like_those_of_training_are_scored_however_few(n_rows, seed):
    assert refusal(loans(n_rows, seed)) == ""


def test_a_small_batch_is_refused_only_on_plain_evidence():
    assert '"mass" was in "kg" in training, but here it is in "lb"' in refusal(changed("mass", lambda _: "165 lb", 1))
    assert '"rate" had no unit' in refusal(changed("rate", lambda _: "12%", 1))
    assert "times larger" in refusal(changed("income", lambda cells: cells * 1000, 6))
    assert "missing in 100%" in refusal(changed("income", lambda _: np.nan, 20))
    for name, cell in [("income", np.nan), ("income", "n.k."), ("income", 500_000), ("region", "east")]:
        assert refusal(changed(name, lambda _, cell=cell: cell, 2)) == ""
    assert refusal(changed("income", lambda cells: cells * 2.2, 20)) == ""


def test_a_model_with_no_summary_of_magnitudes_still_tells_a_plain_case():
    columns = tuple(replace(column, magnitudes=None) for column in model().training.columns)
    earlier = replace(model(), training=replace(model().training, columns=columns, score=None))
    assert "times larger" in refusal(changed("income", lambda cells: cells * 12), of=earlier)
    assert "times smaller" in refusal(changed("income", lambda cells: cells / 100), of=earlier)
    assert refusal(loans(400, 1), of=earlier) == ""


def test_the_command_writes_nothing_until_it_is_told_to_score_anyway(tmp_path):
    frame = changed("income", lambda cells: cells * 12)
    frame.to_csv(tmp_path / "new.csv", index=False)
    model().save(tmp_path / "model.json")
    command = ["predict", tmp_path / "model.json", tmp_path / "new.csv"]
    for flags in ([], ["--strict"], ["--output", tmp_path / "scored.csv"]):
        refused = support.call_command(*command, *flags)
        assert (refused.returncode, refused.stdout) == (2, "")
        assert "add --no-strict" in refused.stderr
    assert sorted(path.name for path in tmp_path.iterdir()) == ["model.json", "new.csv"]

    forced = support.call_command(*command, "--no-strict", "--output", tmp_path / "scored.csv")
    assert forced.stderr.startswith('"income" is about 12 times larger')
    np.testing.assert_allclose(pd.read_csv(tmp_path / "scored.csv")["prediction"], model().predict(frame, strict=False))
    assert support.call_command("evaluate", *command[1:]).returncode == 0


@pytest.mark.parametrize("drops_summary", [False, True])
def test_a_file_that_was_changed_by_hand_is_refused_even_once_saved_again(drops_summary, tmp_path, caplog):
    rows = support.plane()
    content = json.loads(analyze(rows, "y", depth=2, repeats=2, sweep_only=True).model().to_json())
    content["model"]["decision"]["class_weights"][0] *= 2
    if drops_summary:
        del content["model"]["training"]
    parse_model(json.dumps(content).encode()).save(tmp_path / "model.json")
    by_hand = load_model(tmp_path / "model.json")
    with pytest.raises(InputError, match=r"changed after it was exported.*strict=False"):
        by_hand.predict_proba(rows.head(1))
    assert by_hand.predict_proba(rows.head(1), strict=False).shape == (1, 2)
    assert "changed after it was exported" in caplog.text


@given(st.integers(0, 40), st.integers(1, 400), st.integers(0, 40), st.integers(1, 400))
def test_the_chance_of_a_rise_is_scipys_exact_test(marked_then, others_then, marked_now, others_now):
    expected = stats.fisher_exact([[marked_now, others_now], [marked_then, others_then]], alternative="greater").pvalue
    then = Tally(marked_then, marked_then + others_then)
    now = Tally(marked_now, marked_now + others_now)
    assert rise_p_value(then, now) == pytest.approx(expected)
