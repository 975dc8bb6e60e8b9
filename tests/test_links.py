"""Cards that multiply: when they are chosen, and that paper, the rules file and the program agree on them."""

import re

import numpy as np
import pandas as pd
import pytest

from ndt_core import InputError, ScorecardRegressor, analyze, load_model
from ndt_core.models.rules_file.writing import rules_text
from ndt_core.views.models.card import scorecard_html
from tests.support import call_command

QUICK = {"depth": 2, "repeats": 2}


def houses(rows=900, seed=0, multiplies=True):
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "rooms": random.integers(1, 7, rows).astype(float),
            "area": random.choice(["north", "centre", "south"], rows),
            "garden": random.choice(["yes", "no"], rows),
            "age": random.integers(0, 90, rows).astype(float),
        }
    )
    effect = 0.2 * frame["rooms"] + 0.6 * (frame["area"] == "centre") + 0.4 * (frame["garden"] == "yes")
    effect += random.normal(0, 0.15, rows) - 0.4 * (frame["age"] > 40)
    price = 90_000 * np.exp(effect) if multiplies else 90_000 * (1 + effect)
    return frame.assign(price=price.round())


@pytest.fixture(scope="module")
def result():
    return analyze(houses(), "price", **QUICK)


def fitted(frame, **parameters):
    return ScorecardRegressor(**parameters).fit(frame.drop(columns="price"), frame["price"])


@pytest.mark.parametrize("seed", range(3))
def test_the_link_of_the_truth_is_chosen(seed):
    assert fitted(houses(seed=seed)).link_ == "log"
    assert fitted(houses(seed=seed, multiplies=False)).link_ == "identity"


def test_a_link_that_is_set_is_kept():
    assert fitted(houses(), link="identity").link_ == "identity"
    assert fitted(houses(multiplies=False), link="log").link_ == "log"
    assert "%" not in analyze(houses(), "price", link="identity", **QUICK).model("scorecard").rules()


@pytest.mark.parametrize(("scale", "shift"), [(1e-9, 0), (1e100, 0), (1, 1e8)])
def test_a_card_multiplies_as_well_in_any_unit_and_with_little_spread(scale, shift):
    frame = houses()
    frame["price"] = frame["price"] * scale + shift
    assert fitted(frame, link="log").score(frame.drop(columns="price"), frame["price"]) > 0.8


def test_the_default_gives_no_absurd_amount_to_a_row_unlike_any():
    # Each of ten rare signs triples the price, and no row has many.
    random = np.random.default_rng(0)
    signs = pd.DataFrame(random.random((2000, 10)) < 0.08).add_prefix("sign ").astype(float)
    frame = signs.assign(price=3.0 ** signs.sum(axis=1) * random.lognormal(0, 0.1, 2000))
    all_signs = signs.head(1) * 0 + 1
    assert fitted(frame, link="log").predict(all_signs)[0] > 20 * frame["price"].max()
    assert 0 < fitted(frame).predict(all_signs)[0] < 5 * frame["price"].max()


def test_the_words_and_the_table_of_amounts_give_the_prediction(result, tmp_path):
    houses(100, seed=1).to_csv(tmp_path / "new.csv", index=False)
    result.model("scorecard").save(tmp_path / "card.json")
    done = call_command(
        "predict", tmp_path / "card.json", tmp_path / "new.csv", "--explain", "--output", tmp_path / "o.csv"
    )
    assert done.returncode == 0, done.stderr
    scored = pd.read_csv(tmp_path / "o.csv")

    model = load_model(tmp_path / "card.json")
    start, percent = re.search(r"is ([\d,]+) at a total of 0, and each point adds ([\d.]+)%", model.rules()).groups()
    on_paper = float(start.replace(",", "")) * (1 + float(percent) / 100) ** scored["points"]
    np.testing.assert_allclose(scored["prediction"], on_paper, rtol=1e-8)

    amounts = dict(re.findall(r"^Total (\d+): ([\d,]+)$", model.rules(), re.MULTILINE))
    looked_up = [amounts[str(total)] for total in scored["points"]]
    np.testing.assert_allclose([float(text.replace(",", "")) for text in looked_up], on_paper, atol=0.5)
    assert f"<b>{scored['points'][0]}</b>{looked_up[0]}<" in scorecard_html(model)


def test_its_rules_file_comes_back_as_a_policy_and_as_an_edit(result):
    frame = houses()
    card = result.model("scorecard")
    text = rules_text(card)
    again = analyze(frame, "price", policy=text, edit=text, **QUICK)
    np.testing.assert_allclose(again.model("policy").predict(frame), card.predict(frame), rtol=1e-9)
    np.testing.assert_array_equal(again.model("edited").predict(frame), card.predict(frame))


def test_an_edit_keeps_the_percentage_and_fits_open_points_on_its_scale():
    frame = houses(3000)
    edited = analyze(frame, "price", edit="each point adds 10%\narea is centre: ?\n", **QUICK).model("edited")
    predictions = pd.Series(edited.predict(frame))
    assert predictions.max() / predictions.min() == pytest.approx(1.1**6)  # the nearest power to exp(0.6)
    assert predictions.mean() == pytest.approx(frame["price"].mean(), rel=0.02)


def test_a_direction_holds_on_a_card_that_multiplies():
    frame = houses()
    card = fitted(frame, link="log", monotonic_cst={"age": 1, "rooms": 1})
    older = frame.drop(columns="price").assign(age=80.0)
    assert (card.predict(older) >= card.predict(older.assign(age=10.0))).all()


@pytest.mark.parametrize(
    ("target", "options", "words"),
    [
        ("change", {"link": "log"}, "is negative in .* rows, which no product"),
        ("change", {"metric": "d2_poisson"}, "no Poisson deviance"),
        ("change", {"policy": "each point adds 3%\nrooms > 2: 1\n"}, "cannot add a percentage"),
        ("price", {"policy": "each point adds 3%\nstart at 0\nrooms > 2: 1\n"}, "above 0"),
        ("garden", {"link": "log"}, "is for a number"),
        ("price", {"link": "logit"}, "auto"),
    ],
)
def test_what_cannot_multiply_is_refused(target, options, words):
    frame = houses(200).assign(change=np.random.default_rng(0).normal(size=200))
    with pytest.raises(InputError, match=words):
        analyze(frame, target, **options, **QUICK)


def test_the_estimator_refuses_them_too():
    with pytest.raises(ValueError, match="no negative value"):
        fitted(houses().assign(price=np.linspace(-1, 1, 900)), link="log")
    with pytest.raises(ValueError, match='Give "auto"'):
        fitted(houses(), link="exp")
