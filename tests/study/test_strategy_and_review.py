"""The strategy table and the zone for review by hand."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ndt_core import InputError, analyze, load_model
from ndt_core.analysis.strategy_lines import strategy_lines
from ndt_core.decision import cutoffs
from ndt_core.decision.goal import Goal
from ndt_core.decision.strategy import strategy_bands
from ndt_core.exports.score_file import score_file
from ndt_core.models.rules_file.writing import rules_text
from ndt_core.models.words.own_words import OwnWords
from ndt_core.tasks.class_rule import ClassRule
from ndt_core.views.decision import words
from ndt_core.views.decision.strategy import strategy_table
from ndt_core.views.files.report import report_html
from ndt_core.views.targets.choice import display_of_run
from ndt_core.views.text.terminal import result_text
from tests.study.applicants import analysed, applicants, choosing

GOAL = Goal("bad", gain=60, cost=20, refer=0.2)
REFER = "review by hand"


def scored(model, classes=2):
    """Every row of the table with what `predict --explain` adds."""
    frame = applicants(classes=classes)
    return frame.join(score_file(model, frame.to_csv(index=False).encode(), explain=True).added)


@pytest.fixture(scope="module")
def result():
    return choosing(goal=GOAL)


def test_each_band_holds_what_pandas_counts_among_the_held_out_totals(result):
    card = result.decision.offered["scorecard"]
    rows = scored(card.model).iloc[analysed()[1].fold.split.test]
    rows = rows.assign(is_bad=rows["y"] == "bad")
    lines = strategy_lines(card)
    assert 7 <= len(lines) <= 12
    assert sum(line.figures.rows for line in lines) == len(rows)
    for line in lines:
        band = rows[rows["points"].between(*line.totals)]
        so_far = rows[rows["points"] >= line.totals[0]]
        assert set(band["action"]) == {line.action}
        assert line.figures.rows == len(band) >= 10
        assert line.figures.event_rate == pytest.approx(band["is_bad"].mean())
        assert line.figures.cumulative_share == pytest.approx(len(so_far) / len(rows))
        assert line.figures.cumulative_events == pytest.approx(so_far["is_bad"].sum() / rows["is_bad"].sum())
        assert line.figures.profit == pytest.approx((60 * band["is_bad"] - 20).sum() / len(rows))

    referred = rows[rows["action"] == REFER]
    wrongly = referred[(referred["prediction"] == "bad") != referred["is_bad"]]
    found = card.consequences.referred
    assert (found.rows, found.events) == (len(referred), referred["is_bad"].sum())
    assert found.most_to_gain == pytest.approx(np.where(wrongly["is_bad"], 40, 20).sum() / len(rows))


def test_the_zone_holds_its_share_of_the_fitted_rows_and_changes_no_prediction(result, tmp_path):
    without = choosing(goal=replace(GOAL, refer=None))
    for name in ("scorecard", "logistic", "boosting"):
        result.model(name).save(tmp_path / "model.json")
        rows = scored(load_model(tmp_path / "model.json"))
        fitted = rows.iloc[analysed()[1].fold.split.train]
        assert (fitted["action"] == REFER).mean() == pytest.approx(0.2, abs=0.04 if name == "scorecard" else 0.005)
        assert set(fitted.loc[fitted["action"] == REFER, "prediction"]) == {"bad", "good"}
        assert rows["prediction"].equals(scored(without.model(name))["prediction"])


def test_the_table_and_the_zone_reach_the_terminal_the_report_and_the_json(result):
    take = result.decision.recommended
    for text in (" ".join(result_text(result).split()), report_html(result, "x")):
        assert "Strategy table" in text
        assert "225 held-out rows, which the model did not learn from" in text
        assert "charge nothing for the review" in text
    found = result.summary()["decision"]
    assert found["review"] == list(take.model.decision_rule.review)
    assert [band["action"] for band in found["strategy"]] == [line.action for line in strategy_lines(take)]


def test_the_sentences_and_the_table_are_in_the_analysts_words(result):
    card = result.decision.offered["scorecard"]
    own = OwnWords(currency="€", act="refuse", leave="approve", refer="ask Ann", classes=(("bad", "in arrears"),))
    card = replace(card, model=replace(card.model, own_words=own))
    rows = scored(card.model)
    lowest_refused = rows.loc[rows["action"] == "refuse", "points"].min()
    lowest_referred = rows.loc[rows["action"] == "ask Ann", "points"].min()
    assert words.headline(result, card, GOAL) == (
        f"Refuse at a total of {lowest_refused} or more, and ask Ann from {lowest_referred} to {lowest_refused - 1}"
    )
    opening = words.paragraphs(result, card, GOAL)[0]
    assert re.match(r'"Refuse" costs (€20|20\s€) for a row, and gains .* if that row is "in arrears"', opening)
    frame = strategy_table(card).frame
    assert list(dict.fromkeys(frame["Action"])) == ["Refuse", "Ask Ann", "Approve"]
    assert frame["Profit"].str.contains("€").all()


def test_a_refitted_cards_table_has_its_own_totals_and_counts_only_held_out_rows():
    card = choosing(goal=GOAL, refit_all=True).decision.offered["scorecard"]
    rows = scored(card.model)
    assert "held_out" not in rows
    lines = strategy_lines(card)
    assert sum(line.figures.rows for line in lines) == 225
    for line in lines:
        assert set(rows.loc[rows["points"].between(*line.totals), "action"]) == {line.action}
    assert "before the model was refitted" in strategy_table(card).reading


@pytest.mark.parametrize(("classes", "event"), [(2, "bad"), (2, "good"), (3, "bad")])
def test_a_rules_file_carries_the_zone_to_a_policy(classes, event):
    goal = replace(GOAL, event=event, cost=35)
    card = choosing(classes, goal=goal).model("scorecard")
    text = rules_text(card)
    assert "\nrefer from " in text
    policy = choosing(classes, goal=replace(goal, refer=None), policy=text).model("policy")
    actions = scored(card, classes)["action"]
    assert actions.nunique() == 3
    assert scored(policy, classes)["action"].equals(actions)


@pytest.mark.parametrize("event", ["bad", "good"])
@pytest.mark.parametrize("zone", [(1, 2), (0, 1), (2, 3), (-1, 3)])
def test_a_typed_zone_goes_by_the_typed_points(event, zone):
    text = f"age >= 40: 3\njob is fixed: -1\njob is partime: 1\nact from 2\nRefer from {zone[0]} to {zone[1]}\n"
    rows = scored(choosing(goal=Goal(event), policy=f"{text}points for {event}\n").model("policy"))
    total = 3 * (rows["age"] >= 40) - (rows["job"] == "fixed") + (rows["job"] == "partime")
    assert (rows["action"] == np.select([total.between(*zone), total >= 2], [REFER, "flag"], "do not flag")).all()


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"refer": 0.1}, "Name the class"),
        ({"event": "bad", "refer": 10}, "up to 0.5"),
        ({"event": "bad", "refer": "some"}, "ordinary number"),
        ({"policy": "age < 30: 2\nrefer from 1 to 2\n"}, "pass mark"),
        ({"policy": "age < 30: 2\nact from 2\nrefer from 3 to 4\n"}, "pass mark"),
        ({"policy": "age < 30: 2\nact from 2\nrefer from 2 to 1\n"}, "Line 3 .* no zone"),
    ],
)
def test_a_zone_that_cannot_be_is_refused(keywords, message):
    with pytest.raises(InputError, match=message):
        analyze(applicants(), "y", **keywords)


def test_with_no_other_goal_the_zone_lies_around_the_models_own_prediction():
    rows = scored(choosing(goal=Goal("bad", refer=0.1)).model("logistic"))
    assert rows["prediction"].equals(scored(choosing(goal=Goal("bad")).model("logistic"))["prediction"])
    assert (rows["action"] == REFER).mean() == pytest.approx(0.1, abs=0.03)
    with pytest.raises(InputError, match="more than two classes"):
        choosing(3, goal=Goal("bad", refer=0.1))


@pytest.mark.parametrize(("classes", "event"), [(2, "bad"), (2, "good"), (3, "late")])
def test_calibration_is_drawn_for_the_event(classes, event):
    result = choosing(classes, goal=Goal(event))
    candidate = result.decision.recommended
    spec = str(display_of_run(result.plan).reliability(candidate))
    assert f"Stated probability of {event}" in spec
    bins = pd.DataFrame(candidate.consequences.calibration)
    assert (bins["observed"] * bins["rows"]).sum() == pytest.approx(candidate.consequences.events)


@settings(derandomize=True, max_examples=80, deadline=None)
@given(st.integers(0, 10**6), st.integers(1, 400), st.sampled_from([1, 2, 5, 30, 10**6]), st.floats(0.01, 0.5))
def test_bands_cover_the_rows_change_action_only_at_an_edge_and_never_show_few(seed, n_rows, n_values, share):
    random = np.random.default_rng(seed)
    chances = random.choice(np.append(random.random(n_values % 1000 or 999), [0, 1]), n_rows)
    cutoff = float(random.choice([random.random(), chances[0]]))
    zone = cutoffs.review_zone(chances, cutoff, share, None)
    rule = ClassRule(("a", "b"), (1, 1), 1, cutoff, zone)
    assert rule.is_whole()
    kinds = rule.action_kinds(chances)
    assert (zone is None) == ("refer" not in kinds)
    assert (kinds == "refer").mean() <= 2 * share + 1e-9

    bands = strategy_bands(rule, cutoffs.RankedRows(chances, random.random(n_rows) < chances), None, chances)
    assert len(bands) <= 13
    assert bands[-1].from_chance == 0
    for band, above in zip(bands, [2, *(band.from_chance for band in bands)], strict=False):
        inside = (chances >= band.from_chance) & (chances < above)
        assert set(kinds[inside]) <= {band.action}
        assert (band.figures is None) == (inside.sum() < 10)
        assert band.figures or [other.action for other in bands].count(band.action) == 1
