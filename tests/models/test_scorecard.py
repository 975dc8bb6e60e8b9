"""Fitting a card: against scikit-learn, against least squares, and against cards that made the table."""

import itertools
from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit, softmax
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import log_loss, r2_score

from ndt_core import ScorecardClassifier, ScorecardRegressor
from ndt_core.models.directions import Directions
from ndt_core.models.edges import round_number
from ndt_core.models.families.scorecard.fit import RidgeFit, TrainingSet
from ndt_core.models.families.scorecard.questions import candidate_questions
from ndt_core.models.families.scorecard.scan import MOST_BANDS
from ndt_core.models.families.scorecard.selection import ChangeSearch, select_drafts
from ndt_core.models.registry import SCORECARD
from tests.models.samples import messy_table, prepare


def applicants(rows, seed):
    """A table, and the log-odds that a card of three questions gives it."""
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "late": random.poisson(1.5, rows),
            "income": random.lognormal(7.3, 0.5, rows).round(2),
            "job": random.choice(["fixed", "freelance", "part-time", "retired"], rows),
            **{f"noise {n}": random.normal(size=rows) for n in range(3)},
        }
    )
    odds = 2.0 * (frame["late"] >= 3) + 1.5 * (frame["income"] < 1500) + frame["job"].isin(["freelance", "part-time"])
    return frame, odds.to_numpy() - 2, random


@pytest.mark.parametrize("kind", ["number", 2, 4])
def test_the_weights_for_given_terms_are_scikit_learns(kind):
    random = np.random.default_rng(0)
    values, weights = random.random((600, 3)), random.uniform(0.2, 3, 600)
    signal = values @ [3, -2, 1] + random.normal(size=600)
    targets = signal if kind == "number" else pd.qcut(signal, kind, labels=False)
    lesson = TrainingSet.of(prepare(values, targets, weights=weights)[0])
    fit = RidgeFit.of_intercept(lesson)
    for term in values.T.astype(np.float32):
        fit = fit.with_terms_changed(added=term)
    found = lesson.predict_with_deviance((fit.coefficients + fit.pending_step).T @ fit.term_values)[0].T
    if kind == "number":
        expected = Ridge(lesson.ridge).fit(values, lesson.y[0], lesson.sample_weight).predict(values)[:, None]
    else:
        peer = LogisticRegression(C=1 / lesson.ridge, tol=1e-8).fit(values, targets, lesson.sample_weight)
        expected = peer.predict_proba(values)[:, -found.shape[1] :]
    np.testing.assert_allclose(found, expected, atol=0.01)


def test_a_change_gains_what_the_histograms_promise():
    """For a number the loss is quadratic, so the promise is exact, for a further term and for a replaced one."""
    data, _ = prepare(*messy_table(1, "number", rows=400, train=400))
    lesson, replaced = TrainingSet.of(data), 0

    def cost(draft, unit):
        values, ridges = draft.fit.term_values.astype(float), np.diag([1e-3] + [lesson.ridge] * len(draft.terms))
        weights = np.linalg.solve(values @ values.T + ridges, values @ lesson.y[0])
        loss = ((weights @ values - lesson.y[0]) ** 2).sum() + weights @ ridges @ weights
        return loss + unit * sum(term.penalty for term in draft.terms)

    for (questions, draft), more in itertools.product(enumerate(select_drafts(lesson, 5, Directions()), 1), (0, 1)):
        most = questions + more
        search = ChangeSearch(draft, most, band_cost=0.0)
        changes = map(search.best_change_on, candidate_questions(lesson.columns, lesson.n_real_rows))
        for change in (each for each in changes if np.isfinite(each.gain)):
            after = draft.changed(change.added, change.dropped)
            assert cost(draft, search.penalty_unit) - cost(after, search.penalty_unit) == pytest.approx(
                change.gain, abs=0.02
            )
            replaced += bool(change.dropped)
    assert replaced


def test_the_card_that_made_a_table_is_found_and_reads_in_the_columns_own_manner():
    frame, odds, random = applicants(6000, 0)
    card = ScorecardClassifier(3).fit(frame, random.random(6000) < expit(odds))
    text = card.rules()
    assert all(words in text for words in ("3 or more", "under 1500", "any other level", "missing"))
    assert "noise" not in text
    new, truth, _ = applicants(2000, 1)
    assert np.abs(card.predict_proba(new)[:, 1] - expit(truth)).mean() < 0.04


def test_columns_that_act_together_get_a_question_under_an_only_if():
    random = np.random.default_rng(0)
    frame = pd.DataFrame({"day": random.choice(["work", "rest"], 3000), "heat": random.uniform(0, 30, 3000)})
    riders = np.where(frame["day"] == "rest", 10 * frame["heat"], 300 - 10 * frame["heat"])
    riders += 150 * (frame["day"] == "work") + random.normal(0, 10, 3000)
    card = ScorecardRegressor(3).fit(frame[:2000], riders[:2000])
    assert "heat, only if day is " in card.rules()
    assert r2_score(riders[2000:], card.predict(frame[2000:])) > 0.9  # no sum of one part for each column passes 0.45


def test_a_teacher_helps_on_small_tables():
    losses = []
    for seed in range(6):
        random = np.random.default_rng(seed)
        values = random.normal(size=(3000, 8))
        labels = random.random(3000) < expit(values[:, :5] @ [1.2, -1, 0.8, 0.6, -0.5])
        data, columns = prepare(values, labels, train=150, validation=75)
        cards = (each.card(data, 8) for each in (SCORECARD, type(SCORECARD)("card", "", "", "rules")))
        losses.append([log_loss(labels[225:], softmax(card.scores(columns)[225:], axis=1)) for card in cards])
    taught, alone = np.mean(losses, axis=0)
    assert taught < alone - 0.02


@pytest.mark.parametrize("kind", ["number", 2, 3])
def test_each_card_on_the_path_is_short_and_has_small_whole_points(kind):
    data, columns = prepare(*messy_table(2, kind), train=300, validation=50)
    path = SCORECARD.fit_path(data)
    assert len(path.questions) == 20 and path.questions[0] == 1 and path.questions[-1] > 4
    for step, questions in enumerate(path.questions):
        card = path.model(step)
        assert card.is_whole(data.task.outputs) and questions <= step + 1
        assert all(block.points.dtype.kind == "i" and np.ptp(block.points) <= 51 for block in card.blocks)
        assert all(len(block.bands) <= MOST_BANDS + 2 for block in card.blocks)
        by_total = pd.DataFrame(card.scores(columns)).groupby(list(card.totals(columns).T)).nunique()
        assert by_total.to_numpy().max() == 1


@pytest.mark.parametrize("sign", [1, -1])
def test_a_direction_holds_for_every_row_though_the_data_go_both_ways(sign):
    random = np.random.default_rng(0)
    frame = pd.DataFrame({"x": random.uniform(-3, 3, 1500), "z": random.normal(size=1500)})
    target = np.sin(2 * frame["x"]) + sign * frame["x"] / 2 + frame["x"] * (frame["z"] > 0) + frame["z"]
    bound, free = (ScorecardRegressor(monotonic_cst=each).fit(frame, target) for each in ([sign, 0], None))
    bound, free = (
        sign * np.diff([each.predict(frame.assign(x=x)) for x in np.linspace(-4, 4, 81)], axis=0)
        for each in (bound, free)
    )
    assert bound.min() == 0 < bound.max() and free.min() < 0


@given(st.floats(-1e12, 1e12), st.floats(1e-3, 1e6), st.floats(0, 1))
def test_a_round_edge_parts_its_two_values_and_no_rounder_one_does(low, width, share):
    high = low + width
    edge = round_number(low, high, low + share * (high - low))
    assert low < edge <= high
    for smaller, larger in pairwise(10.0**power for power in range(-4, 8)):
        if larger < high - low:  # then a multiple of it lies between them
            assert edge / smaller == pytest.approx(round(edge / smaller), rel=1e-9, abs=1e-6)
