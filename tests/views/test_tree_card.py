"""A reader who has only an ADTree's printed card adds up its points."""

import math
import re
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from scipy.special import logit

from ndt_core.views.models.tree_card import rounding_cost, scorecard, tree_card_html
from tests.views.fitting import acting, adtree, as_number, held_out, refitter_for


def customers(rows, seed, classes=2):
    random = np.random.default_rng(seed)
    age, spend = random.integers(18, 80, rows).astype(float), random.normal(50, 20, rows).round(1)
    plan, town = random.choice(["basic", "plus", "max"], rows), random.choice([f"t{n}" for n in range(9)], rows)
    age[random.random(rows) < 0.1] = np.nan
    score = np.nan_to_num(age, nan=90) / 20 - spend / 25 * (plan == "basic") + np.isin(town, ["t1", "t4", "t5", "t8"])
    score += random.logistic(size=rows) / 2
    frame = pd.DataFrame({"age": age, "spend": spend, "plan": plan, "town": town})
    frame.loc[random.random(rows) < 0.05, "town"] = None
    labels = np.digitize(score, np.quantile(score, [0.8] if classes == 2 else [0.4, 0.7]))
    return frame.assign(y=np.array(["stays", "goes", "waits"])[labels])


def fits(words, cell):
    """Whether a cell that is not missing fits words such as "over 3 and up to 5" or "one of [A, B]"."""
    if found := re.fullmatch(r"(?:>|over) (\S+)(?: and up to (\S+))?", words):
        return as_number(found[1]) < cell <= as_number(found[2] or "inf")
    if words.startswith("≤"):
        return cell <= as_number(words[2:])
    if found := re.fullmatch(r"(not|none of|any known level but) (.*)", words):
        return cell not in found[2].strip("[]").split(", ")
    return cell in re.split(", | or ", words.removeprefix("one of ").strip("[]"))


def holds(words, row):
    """Whether a row passes a test on one column, or a sum with its note on gaps."""
    found = re.fullmatch(r"(\w+) (?:is )?((?:[^·+\[]|(?<=of )\[|(?<=but )\[)*?)(?: \(or ([\w ]+)\))?", words)
    if found and not re.search(r"− | is ", found[2]):
        if pd.isna(cell := row[found[1]]):
            return "missing" in (found[2], *(found[3] or "").split())
        return fits(found[2], cell)
    if not re.search("[>≤]", words):
        tests = re.split(r" (and|or) (?=\w+ is )", words)
        return (all if tests[1] == "and" else any)(holds(test, row) for test in tests[::2])
    words, note = re.fullmatch(r"(.*?[>≤] \S+)(.*)", words).groups()
    fills = {name: as_number(value) for value, name in re.findall(r"([−\d.]+) in (\w+)", note)}
    words = re.sub(r"\[((?:[^\[\]]|\[.*?\])*)\]", lambda found: str(int(holds(found[1], row))), words)
    values = {name: fill if pd.isna(row[name]) else row[name] for name, fill in fills.items()}
    return eval(words.replace("−", "-").replace("·", "*").replace("≤", "<="), values)


def total(card, row):
    points = sum(as_number(cell.text) for cell in card.findall(".//th[@class='points start']"))
    answered = set()
    for number, question in enumerate(card.findall(".//table[@class='question']"), 1):
        spans = [(span.get("class"), span.text) for span in question.iter("span")]
        only_if = [re.sub("^(Only if|and) ", "", text) for kind, text in spans if kind == "only-if"]
        if not all(text in answered if text.startswith("question") else holds(text, row) for text in only_if):
            continue
        title = " ".join(text for kind, text in spans if kind != "only-if")
        answers = {line[0].text: int(line[1].text) for line in question[1:]}
        if title not in row:
            answer = "yes" if holds(title, row) else "no"
            points += answers[answer]
            answered.add(f"question {number} was answered {answer}")
        elif pd.isna(row[title]):
            points += answers["missing"]
        else:
            fitting = [words for words in answers if words != "missing" and fits(words, row[title])]
            (words,) = fitting or ["any other level"]
            points += answers[words]
    return points


def per_log_odds(card):
    return int(re.search(r"Every (\d+) points double the odds", card.find("p").text)[1]) / math.log(2)


def band_of(card, points):
    """The risks at the two ends of the printed band that holds a total, and its action."""
    bands = [[cell.text for cell in line] for line in card.find(".//table[@class='bands']")[1:]]
    ((_, risks, *action),) = [
        band for band in bands if as_number(band[0].split()[0]) <= points <= as_number(band[0].split()[-1])
    ]
    shares = [
        float(share) / 100
        for share in re.findall(r"([\d.]+)%", risks.replace("under 0.1", "0").replace("over 99.9", "100"))
    ]
    return shares[0], shares[-1], *action


@pytest.mark.parametrize(("terms", "event", "cutoff"), [(1, 0, 0.25), (1, 1, 0.9), (1, None, None), (2, 0, 0.3)])
def test_the_printed_points_give_the_promised_risk_and_action(terms, event, cutoff):
    frame = customers(1600, 0)
    refitter = refitter_for(frame if terms == 1 else frame.drop(columns="town"))
    final = acting(adtree(refitter, 14 if terms == 1 else 6, terms), event, cutoff)
    final = replace(final, printed=refitter.printed(final.model))
    model, label, rows = final.model, 1 if event is None else event, frame
    assert len(set(model.decision.class_weights)) == 2
    card = ElementTree.fromstring(tree_card_html(final))
    promise = card.find("p[@class='rounding']").text
    most, most_risk, changed = map(float, re.search(r"most (\S+),.* most (\S+) .* for (\d+) of", promise).groups())

    totals = np.array([total(card, row) for row in rows.to_dict("records")])
    low, high, actions = map(np.array, zip(*(band_of(card, points) for points in totals), strict=True))
    chances, predicted = model.predict_proba(rows)[:, label], model.predict(rows)
    room = most_risk / 100 + 0.005  # the printed risks are whole percents
    assert np.all((low - room <= chances) & (chances <= high + room))
    assert np.ptp(logit(chances) * per_log_odds(card) - totals) <= 2 * most
    by_model = predicted if cutoff is None else np.where(chances >= cutoff, "act", "leave")
    assert len(set(actions)) == 2
    assert (actions != by_model).sum() == changed <= 0.03 * len(rows)
    passes = by_model == actions[totals.argmax()]
    assert changed == min(((totals >= mark) != passes).sum() for mark in np.unique(totals))


def test_of_several_classes_the_card_with_the_highest_total_wins():
    frame = customers(900, 1, classes=3)
    refitter = refitter_for(frame)
    final, rows = adtree(refitter, 6), frame.iloc[refitter.fold.split.test]
    cards = [scorecard(final, which) for which in range(3)]
    printed = [ElementTree.fromstring(tree_card_html(final, which)) for which in range(3)]
    totals = np.array([[total(card, row) for card in printed] for row in rows.to_dict("records")])
    exact = 2 * final.model.form.sums(held_out(refitter, final))
    most = [float(re.search(r"at most (\S+),", rounding_cost(card))[1]) for card in cards]
    assert np.all(np.abs(totals - exact * per_log_odds(printed[0])) <= most)
    clear = np.diff(np.sort(totals))[:, -1] > 2 * max(most)
    assert clear.mean() > 0.5
    assert (np.array(final.model.classes)[totals.argmax(axis=1)] == final.model.predict(rows))[clear].all()
    low, high = np.transpose([band_of(printed[0], points) for points in totals[:, 0]])
    assert np.mean((low + high) / 2) == pytest.approx(np.mean(rows["y"] == final.model.classes[0]), abs=0.05)
