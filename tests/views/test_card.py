"""A reader who has only the printed scorecard gets, for every row, what the scored file says."""

import re
from dataclasses import replace
from functools import cache
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest

from ndt_core.exports.score_file import score_file
from ndt_core.models.registry import SCORECARD
from ndt_core.numerals import percent
from ndt_core.views.models.card import card_html
from tests import support
from tests.views.fitting import acting, as_number, refitter_for


def customers(rows, seed, classes=2):
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "calls": random.poisson(2, rows).astype(float),
            "spend": random.normal(50, 20, rows).round(1),
            "member": random.integers(0, 2, rows),
            "plan": random.choice(["basic", "plus", "max"], rows),
            "town": random.choice([f"t{n}" for n in range(9)], rows),
        }
    )
    frame.loc[random.random(rows) < 0.1, "calls"] = np.nan
    score = frame["calls"].fillna(5) / 2 + (frame["spend"] - 50) / 12 * np.where(frame["plan"] == "basic", -1, 1)
    score += frame["member"] + 2 * (frame["plan"] == "basic") + frame["town"].isin(["t1", "t4", "t5", "t8"])
    score += random.logistic(size=rows) / 3
    if not classes:
        return frame.assign(y=(100 * score).round())
    labels = np.digitize(score, np.quantile(score, [0.75] if classes == 2 else [0.4, 0.7]))
    return frame.assign(y=np.array(["stays", "goes", "waits"])[labels])


@cache
def fitted(classes):
    return refitter_for(customers(2000, 0, classes)).refit(SCORECARD, 7)


def new_rows():
    """With gaps and levels that training never saw, and with values on the edges."""
    frame = customers(400, 1).drop(columns="y")
    frame.loc[:99, "spend"] = np.arange(100.0)
    frame.loc[100:119, "plan"], frame.loc[110:139, "town"] = "gold", "elsewhere"
    return frame.mask(np.random.default_rng(0).random(frame.shape) < 0.05)


def fits(words, cell):
    """Whether a cell gets an answer such as "3 or more" or "A, B or C". That for any other level fits none."""
    if pd.isna(cell):
        return words.endswith("missing")
    if isinstance(cell, str):
        levels = re.split(", | or ", re.sub(r"^(any level but|one of) ", "", words).strip("[]"))
        return (cell in levels) != words.startswith("any level but ")
    for pattern, test in {
        r"(\S+) or more": lambda low: low <= cell,
        r"(\S+) or less": lambda high: cell <= high,
        r"under (\S+)": lambda high: cell < high,
        r"(\S+) to under (\S+)": lambda low, high: low <= cell < high,
        r"(\S+) to (\S+)": lambda low, high: low <= cell <= high,
        r"([\d.,]+)": lambda value: cell == value,
        "any value": lambda: True,
    }.items():
        if found := re.fullmatch(pattern, words):
            return test(*map(as_number, found.groups()))
    return False


def totals(card, row):
    points = np.array([as_number(each.text) for each in card.findall("p/b")] or [0.0])
    for question in card.findall(".//table[@class='question']"):
        tests = (
            re.fullmatch(r"Only if (\w+) is (.*)", each.text) for each in question.iterfind(".//*[@class='only-if']")
        )
        if all(fits(test[2], row[test[1]]) for test in tests):
            cell = row[question.find(".//*[@class='title']").text]
            fitting = [line for line in question[1:] if fits(line[0].text, cell)]
            (line,) = fitting or [line for line in question[1:] if line[0].text.startswith("any other level")]
            points += [as_number(each.text) for each in line.findall("td[@class='points']")]
    return points


def on_paper_and_scored(final):
    card, rows = ElementTree.fromstring(card_html(final)), new_rows()
    assert card.find(".//*[@class='only-if']") is not None
    scored = score_file(final.model, rows.to_csv(index=False).encode(), explain=True).added
    return card, np.array([totals(card, row) for row in rows.to_dict("records")]), scored


@pytest.mark.parametrize(("event", "cutoff"), [(0, 0.25), (1, 0.9), (None, None)])
def test_the_total_gives_the_chance_and_the_action(event, cutoff):
    final = acting(fitted(2), event, cutoff)
    card, found, scored = on_paper_and_scored(final)
    assert found[:, 0].tolist() == scored["points"].tolist()
    label = final.model.decision_rule.favoured(0)
    mark = int(re.search(r"From (\S+) points? on", card.find("p").text)[1])
    passes = scored["prediction"] == final.model.classes[label]
    assert (found[:, 0] >= mark).tolist() == passes.tolist() and 0 < passes.mean() < 1
    assert_bands_hold(card, found[:, 0], final.model.predict_proba(new_rows())[:, label], passes)


def assert_bands_hold(card, row_totals, chances, is_flagged):
    """Each row's total lies in just one band, whose chances enclose the row's own and whose shade is its action."""
    bands = card.find("div[@class='bands']//table")[1:]
    assert 4 <= len(bands) <= 14
    for total, chance, flagged in zip(row_totals, chances, is_flagged, strict=True):
        (band,) = [band for band in bands if fits(band[0].text, total)]
        ends = [float(end) for end in re.findall(r"[\d.]+", band[1].text)]
        assert min(ends) <= float(re.search(r"[\d.]+", percent(chance))[0]) <= max(ends)
        assert (band.get("class") == "acts") == flagged


def test_of_several_classes_the_highest_total_wins():
    _, found, scored = on_paper_and_scored(final := fitted(3))
    assert np.array(final.model.classes)[found.argmax(axis=1)].tolist() == scored["prediction"].tolist()
    assert found.max(axis=1).tolist() == scored["points"].tolist()


def test_the_printed_formula_gives_the_number():
    card, found, scored = on_paper_and_scored(fitted(0))
    start, each = map(as_number, re.search(r"is (\S+), plus (\S+) for each point", card.find("p").text).groups())
    np.testing.assert_allclose(start + each * found[:, 0], scored["prediction"], rtol=1e-12)


def test_the_bars_give_each_answers_share_of_the_fitted_rows_and_their_rate():
    frame = customers(2000, 0)
    refitter = refitter_for(frame)
    final, rows = acting(fitted(2), 0, 0.3), frame.iloc[refitter.fold.split.train]
    card = ElementTree.fromstring(card_html(final))
    (question,) = [each for each in card.iter("table") if each.findtext(".//span") == "calls"]
    for line in question[1:]:
        own = rows[[fits(line[0].text, cell) for cell in rows["calls"]]]
        assert [cell.text for cell in line[2:]] == [percent(len(own) / len(rows)), percent((own["y"] == "goes").mean())]


def test_names_and_labels_stay_text():
    final = refitter_for(support.odd_names(600)).refit(SCORECARD, 9)
    card = ElementTree.fromstring(card_html(replace(final, model=replace(final.model, target="<u>y</u>"))))
    assert {each.text for each in card.iterfind(".//*[@class='title']")} == set(support.ODD_NAMES)
    assert card.findtext("h3").startswith("Points towards <u>y</u>: ")
