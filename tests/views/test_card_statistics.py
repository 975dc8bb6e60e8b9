"""Gini, KS and the weights of evidence, against scikit-learn, SciPy and pandas."""

import html
import re
from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
import pytest
from scipy.stats import ks_2samp
from sklearn.metrics import roc_auc_score, roc_curve

from ndt_core import analyze, load_model
from ndt_core.decision.card_measures import kolmogorov_smirnov
from ndt_core.exports.calculator.workbook import calculator_workbook
from ndt_core.models.registry import SCORECARD
from ndt_core.models.words.own_words import OwnWords
from ndt_core.runs.run_file import read_run_file, write_run_file
from ndt_core.views.files.report import report_html
from ndt_core.views.models.card_statistics import card_statistics_html, gini, question_evidence
from tests import support
from tests.views.fitting import acting, refitter_for


def applicants(rows=1500):
    """Debt matters only for those who rent, so the card has an "only if"."""
    random = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            "income": random.normal(50, 15, rows).round(),
            "home": random.choice(["<b>rent", "own", "parents"], rows),
            "debt": random.uniform(0, 10, rows).round(1),
            "stands_for": random.choice([0.3, 1.7, 6.1], rows),
        }
    )
    log_odds = (50 - frame["income"]) / 12 + (frame["home"] == "<b>rent") * (frame["debt"] - 3) - 1
    frame["y"] = np.where(random.logistic(size=rows) < log_odds, "bad", "good")
    frame.loc[random.random(rows) < 0.05, "income"] = np.nan
    return frame


@cache
def fitted(weight):
    refitter = refitter_for(applicants(), weight=weight, drop=() if weight else ("stands_for",))
    return refitter, refitter.refit(SCORECARD, 3)


@pytest.mark.parametrize("weight", [None, "stands_for"])
def test_gini_and_ks_are_those_of_the_held_out_rows(weight):
    refitter, card = fitted(weight)
    held_out = applicants().iloc[refitter.fold.split.test]
    is_bad = held_out["y"] == "bad"
    chance = card.model.predict_proba(held_out)[:, 0]
    weights = held_out[weight] if weight else None
    false_rate, true_rate, _ = roc_curve(is_bad, chance, sample_weight=weights)
    assert gini(card) == pytest.approx(2 * roc_auc_score(is_bad, chance, sample_weight=weights) - 1)
    assert card.measures.ks == pytest.approx((true_rate - false_rate).max())


@pytest.mark.parametrize("seed", range(20))
def test_ks_equals_scipys_where_rows_tie_and_repeat(seed):
    random = np.random.default_rng(seed)
    y = np.append([0, 1], random.integers(0, 2, 40))
    scores = random.integers(0, 6, len(y)) + random.integers(-1, 2) * y
    repeats = random.integers(1, 4, len(y))
    samples = [np.repeat(scores[y == label], repeats[y == label]) for label in (0, 1)]
    expected = ks_2samp(*samples, method="asymp").statistic
    assert kolmogorov_smirnov(y, scores, repeats.astype(float)) == pytest.approx(expected)
    assert kolmogorov_smirnov(0 * y, scores) is None


@pytest.mark.parametrize("event", ["bad", "good"])
@pytest.mark.parametrize("weight", [None, "stands_for"])
def test_the_evidence_is_that_of_a_cross_table_of_the_fitted_rows(weight, event):
    refitter, card = fitted(weight)
    card = acting(card, card.model.classes.index(event), 0.5)
    frame = applicants()
    weights = frame[weight] / frame[weight].mean() if weight else pd.Series(1.0, frame.index)
    rows = refitter.fold.split.train
    columns = card.model.encoder.encode(refitter.problem.cells, rows)
    tables = card.model.description.tables
    assert any(table.only_if for table in tables)

    for table, question in zip(tables, question_evidence(card), strict=True):
        answers = table.answers(columns) % (len(table.bands) + 1)  # which puts the rows that skip it last
        is_event = frame["y"].to_numpy()[rows] == event
        counts = pd.crosstab(answers, is_event, weights.to_numpy()[rows], aggfunc="sum")
        shares = counts / counts.sum()
        evidence = np.log(shares[False] / shares[True])
        shown = pd.DataFrame(question.answers)
        np.testing.assert_allclose(shown["rows"], counts.sum(axis=1))
        np.testing.assert_allclose(shown["events"], counts[True].fillna(0), atol=1e-9)
        np.testing.assert_allclose(shown["weight_of_evidence"].astype(float), evidence)
        assert question.information_value == pytest.approx(((shares[False] - shares[True]) * evidence).sum())


def test_an_answer_with_one_class_has_no_weight_of_evidence():
    _, card = fitted(None)
    whole, _, *tallies = card.support[0]
    first, *others = question_evidence(replace(card, support=[[whole, [0, 7], *tallies]]))[0].answers
    assert (first.weight_of_evidence, first.information_value) == (None, 0)
    assert all(answer.information_value > 0 for answer in others)


def test_the_command_reports_them_and_exports_the_calculator(tmp_path):
    applicants(600).to_csv(tmp_path / "loans.csv", index=False)
    run = ["run", tmp_path / "loans.csv", "--target", "y", "--weight", "stands_for", "--event", "bad"]
    run += ["--depth", 2, "--repeats", 2, "--export", tmp_path / "models"]
    assert support.call_command(*run).returncode == 0
    calculator = (tmp_path / "models/scorecard.xlsx").read_bytes()
    assert calculator == calculator_workbook(load_model(tmp_path / "models/scorecard.json"))
    assert not (tmp_path / "models/tree.xlsx").exists()

    rules = (tmp_path / "models/scorecard.rules").read_text()
    (tmp_path / "mine.rules").write_text(re.sub(r"(?m): 0$", ": 1", rules, count=1))
    done = support.call_command(*run, "--edit", tmp_path / "mine.rules", "--report", tmp_path / "report.html")
    assert done.returncode == 0, done.stderr
    assert (tmp_path / "models/scorecard.xlsx").read_bytes() == calculator
    assert (tmp_path / "models/edited.xlsx").exists()
    report = html.unescape((tmp_path / "report.html").read_text())
    assert re.search(r"On the 150 held-out rows, Gini is 0\.\d{3} and KS is 0\.\d{3}\.", report)
    assert 'An event is a row whose y is "bad"' in report
    assert "a row counts by" in report
    assert "This card was edited from" in report


@cache
def analysed(**choices):
    return analyze(applicants(600), "y", drop=["stands_for"], depth=2, repeats=2, **choices)


def test_a_run_file_with_no_rows_gives_the_same_statistics_with_levels_as_text():
    result = analysed()
    reopened = read_run_file(write_run_file("Loans", result, None)).result
    statistics = card_statistics_html(reopened, reopened.decision.best("scorecard"))
    assert statistics == card_statistics_html(result, result.decision.best("scorecard"))
    assert "KS is" in statistics
    assert "&lt;b&gt;rent" in statistics
    assert not card_statistics_html(result, result.decision.best("tree"))


def test_a_card_that_learnt_from_every_row_has_no_gini():
    result = analysed(refit_all=True)
    statistics = card_statistics_html(result, result.decision.best("scorecard"))
    assert "has no Gini or KS" in statistics
    assert "WoE" in statistics


def test_the_report_takes_the_analysts_title():
    result = analysed()
    words = OwnWords(title="Loans <2027>")
    candidates = [replace(each, model=replace(each.model, own_words=words)) for each in result.decision.candidates]
    titled = replace(result, decision=replace(result.decision, candidates=tuple(candidates)))
    assert "<h1>Loans &lt;2027&gt;</h1>" in report_html(titled, "loans.csv")


def test_a_run_of_an_earlier_release_has_all_but_ks():
    result = read_run_file((support.ROOT / "tests/stored/v3/goal/run.zip").read_bytes()).result
    statistics = card_statistics_html(result, result.decision.best("scorecard"))
    assert re.search(r"Gini is 0\.\d{3}\. The release that made this run did not measure KS", statistics)
    assert "<th>WoE</th>" in statistics
