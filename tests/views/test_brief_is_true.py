"""Each figure of the brief, against scikit-learn on what `predict` gives for the held-out rows."""

import html
import json
import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import accuracy_score, balanced_accuracy_score, f1_score, mean_absolute_error, r2_score

from ndt_core import analyze, load_model
from ndt_core.decision.goal import Goal
from ndt_core.decision.score_words import whole_percents
from ndt_core.decision.track_record import score_as_used
from ndt_core.models.rules_file.writing import rules_text
from ndt_core.models.words.own_words import ColumnWords, OwnWords
from ndt_core.views.files.brief import brief_html
from ndt_core.views.text.terminal import result_text
from tests.study.applicants import analysed, applicants, choosing
from tests.support import call_command

POLICY = "job is partime\nincome < 40 and age < 50\n"
SCORERS = {
    "accuracy": accuracy_score,
    "balanced_accuracy": balanced_accuracy_score,
    "macro_f1": lambda truth, predicted, **weights: f1_score(truth, predicted, average="macro", **weights),
}


def words_of(page):
    return " ".join(html.unescape(re.sub(r"<(style|pre)\b.*?</\1>|<[^>]+>", " ", page, flags=re.DOTALL)).split())


def table_of_models(page):
    """The table "Beside other models", with a row of texts under each model's name."""
    table = page.partition("Beside other models")[2].partition("</table>")[0]
    head, *rows = [re.findall(r"<t[hd]>(.*?)</t[hd]>", row) for row in html.unescape(table).split("<tr>")[1:]]
    return {row[0]: dict(zip(head, row, strict=True)) for row in rows}


def row_of(page, words):
    (row,) = [row for name, row in table_of_models(page).items() if words in name]
    return row


def held_out(classes=2, **settings):
    _, refitter = analysed(classes, **settings)
    return applicants(classes=classes).iloc[refitter.problem.rows[refitter.held_out.rows]]


def says_bad(model, rows):
    return model.predict(rows, strict=False) == "bad"


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("goal", [Goal("bad", capacity=0.08), Goal("bad", gain=9, cost=1)])
def test_every_score_and_count_is_that_of_the_pass_mark(classes, goal):
    result = choosing(classes, goal=goal, policy=POLICY)
    page = brief_html(result)
    rows = held_out(classes)
    is_bad = (rows["y"] == "bad").to_numpy()
    scorer = SCORERS[result.plan.metric]

    for words, name in (("this model", None), ("Today's policy", "policy")):
        picked = says_bad(result.model(name), rows)
        shown = row_of(page, words)
        assert shown["Score"] == f"{scorer(is_bad, picked):.1%}"
        assert int(shown["Picks out"]) == round(1000 * picked.mean())
        assert int(shown['"bad" found']) == round(1000 * (picked & is_bad).mean())
        assert int(shown['"bad" missed']) == round(1000 * (~picked & is_bad).mean())
        if goal.gain:
            assert float(shown["Earns"].replace(",", "")) == round(1000 * np.mean(picked * (9 * is_bad - 1)))

    picked = says_bad(result.model(), rows)
    text = words_of(page)
    assert f"it scores {scorer(is_bad, picked):.1%}" in text
    assert f"Guessing scores {scorer(is_bad, np.zeros(len(rows), bool)):.1%}" in text
    assert f"about {100 * is_bad[picked].mean():.0f} turn out" in text
    # The score that takes no account of the pass mark is another, and is nowhere in the brief.
    assert f"scores {result.decision.in_hand.held_out[result.plan.metric]:.1%}" not in text


@pytest.mark.parametrize("metric", SCORERS)
def test_by_the_command_with_weights_and_a_test_file(tmp_path, metric):
    random = np.random.default_rng(0)
    frame = applicants(1000)[["income", "age", "job", "y"]].assign(w=random.integers(1, 6, 1000))
    frame[:700].to_csv(tmp_path / "t.csv", index=False)
    frame[700:].to_csv(tmp_path / "later.csv", index=False)
    flags = f"--target y --weight w --metric {metric} --depth 2 --repeats 2 --event bad --sensitivity 0.9".split()
    files = ["--test", tmp_path / "later.csv", "--brief", tmp_path / "b.html", "--export", tmp_path / "out", "--json"]
    summary = json.loads(call_command("run", tmp_path / "t.csv", *flags, *files).stdout)

    later = frame[700:]
    model = load_model(tmp_path / "out" / f"{summary['decision']['model']}.json")
    score = SCORERS[metric](later["y"], model.predict(later, strict=False), sample_weight=later["w"])
    assert f"At that cut-off it scores {score:.1%}" in words_of((tmp_path / "b.html").read_text())


def test_the_range_of_the_score_is_that_of_a_bootstrap():
    result = choosing(goal=Goal("bad", capacity=0.15))
    rows = held_out()
    is_bad = (rows["y"] == "bad").to_numpy()
    is_right = says_bad(result.model(), rows) == is_bad
    random = np.random.default_rng(0)
    means = [random.choice(is_right[side], (4000, side.sum())).mean(axis=1) for side in (is_bad, ~is_bad)]
    score = score_as_used(result.decision.in_hand, "balanced_accuracy", result.model().classes.index("bad"))
    assert (score.low, score.high) == pytest.approx(np.quantile(np.mean(means, axis=0), [0.05, 0.95]), abs=0.006)


def test_a_policy_with_no_goal_is_counted_for_its_own_class_and_its_rules_are_given():
    result = choosing(policy=f"points for bad\n{POLICY}")
    page = brief_html(result)
    rows = held_out()
    is_bad = rows["y"] == "bad"
    by_hand = (rows["job"] == "partime") | ((rows["income"] < 40) & (rows["age"] < 50))
    by_model = says_bad(result.model(), rows)
    assert row_of(page, "Today's policy")["Score"] == f"{balanced_accuracy_score(is_bad, by_hand):.1%}"
    assert row_of(page, "this model")["Score"] == f"{balanced_accuracy_score(is_bad, by_model):.1%}"
    text = words_of(page)
    assert "if any of these holds: job is partime income is under 40 and age is under 50" in text
    assert f"picks out {(by_model & ~by_hand).sum()} that the policy does not" in text


def test_a_policy_with_points_is_given_with_its_pass_mark():
    text = words_of(brief_html(choosing(policy="points for bad\njob is partime: 3\nage < 30: 2\nact from 5")))
    section = text.partition("Today's policy Take")[2]
    for words in ("From 5 points", "job is partime: 3 points", "age is under 30: 2 points"):
        assert words in section


def test_an_edited_card_is_set_against_the_model_that_was_advised_and_has_no_log():
    goal = Goal("bad", capacity=0.1)
    result = choosing(goal=goal, edit="points for bad\njob is partime: 4\nage < 30: 3\nincome >= 250: 6\n")
    page = brief_html(result)
    text = words_of(page)
    rows = held_out()
    is_bad = rows["y"] == "bad"
    advised = result.model()
    own_score = balanced_accuracy_score(is_bad, says_bad(result.model("edited"), rows))
    advised_score = balanced_accuracy_score(is_bad, says_bad(advised, rows))

    assert f"it scores {own_score:.1%}" in text
    side = "better" if own_score > advised_score else "worse"
    size = rf"of {advised.questions} \w+"
    assert re.search(
        rf"does {side} than the [\w ]+ {size} that the analysis first advised, which scores {advised_score:.1%}", text
    )
    assert "The analyst has edited the card." in text
    assert result.decision.edited.edits
    for edit in result.decision.edited.edits:
        assert edit not in text


def test_a_card_that_comes_back_unchanged_is_not_called_edited():
    card = choosing().model("scorecard")
    assert "has edited" not in words_of(brief_html(choosing(edit=rules_text(card))))


def test_a_number_gets_the_scores_and_errors_of_its_held_out_rows():
    result = choosing(0, policy="age < 30: 50\n")
    page = brief_html(result)
    rows = held_out(0)
    for words, name in (("this model", None), ("Today's policy", "policy")):
        predicted = result.model(name).predict(rows, strict=False)
        shown = row_of(page, words)
        assert shown["Score"].replace("−", "-") == f"{r2_score(rows['y'], predicted):.1%}"
        assert float(shown["Typically off by"]) == pytest.approx(mean_absolute_error(rows["y"], predicted), abs=0.5)


def test_no_group_gets_a_score_that_ignores_the_pass_mark():
    result = choosing(goal=Goal("bad", capacity=0.2), by=("job",))
    section = words_of(brief_html(result)).partition("Results by job")[2]
    rows = held_out()
    partime = rows[rows["job"] == "partime"]
    assert f"partime {len(partime)} {says_bad(result.model(), partime).mean():.0%} " in section
    assert "Balanced accuracy" not in section


def test_every_proxy_is_named():
    random = np.random.default_rng(0)
    is_woman = random.random(900) < 0.5
    frame = pd.DataFrame({f"x{place}": random.normal(size=900) + is_woman for place in range(5)})
    frame["y"] = frame.sum(axis=1) + random.normal(size=900)
    frame["sex"] = np.where(is_woman, "f", "m")
    result = analyze(frame, "y", drop="sex", by="sex", depth=2, repeats=2)
    for text in (words_of(brief_html(result)), " ".join(result_text(result).split())):
        sentence = text.partition("tell these groups apart")[2].partition(".")[0]
        assert sorted(re.findall(r"x\d", sentence)) == [f"x{place}" for place in range(5)]
        assert "rank a member" not in text


def test_a_direction_that_the_model_follows_is_not_said_to_be_against_the_data():
    random = np.random.default_rng(0)
    loan = random.normal(size=1200)
    frame = pd.DataFrame(
        {"loan": loan, "price": loan + 0.7 * random.normal(size=1200), "age": random.normal(size=1200)}
    )
    frame["y"] = 3 * loan - 1.5 * frame["price"] + frame["age"] + 0.3 * random.normal(size=1200)
    result = analyze(frame, "y", decreasing=["price", "age"], use="loan", depth=2, repeats=2)
    model = result.model()

    def rise_with(column):
        return (
            model.predict(frame.assign(**{column: 1}), strict=False)
            - model.predict(frame.assign(**{column: -1}), strict=False)
        ).mean()

    assert frame["price"].corr(frame["y"]) > 0.2 and rise_with("price") < -1
    assert rise_with("age") == 0
    for text in (words_of(brief_html(result)), " ".join(result.summary()["notices"])):
        assert 'go against the direction of "price"' not in text
        assert 'Taken alone, "price"' in text
        assert 'go against the direction of "age"' in text


def test_a_black_box_for_a_number_is_shown_by_the_rate_sheet_that_scores_best():
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.uniform(-1, 1, (1500, 10)).round(3), columns=list("abcdefghij"))
    frame["y"] = frame.sum(axis=1) + 1.2 * frame["a"] * frame["b"] + 1.2 * frame["c"] * frame["d"]
    frame["y"] += random.normal(0, 0.2, len(frame))
    later = frame[1200:]
    result = analyze(frame[:1200], "y", depth=4, repeats=3, test=later)
    page = brief_html(result)
    sheet = result.decision.at("rate_sheet", result.verdict.sheet_for_paper.step).model
    score = r2_score(later["y"], sheet.predict(later))
    assert result.verdict.sheet_for_paper.score > result.verdict.readable.score
    assert f"a rate sheet of 10 lines, which scores {score:.1%}" in words_of(page)
    assert 'class="rate-sheet"' in page and 'class="card' not in page
    assert "If it must be read: Rate sheet, 10 lines" in result_text(result)


def test_shares_of_a_whole_add_up_to_it():
    random = np.random.default_rng(0)
    for _ in range(300):
        shares = random.dirichlet(np.ones(random.integers(1, 9)))
        percents = whole_percents(shares.tolist())
        assert sum(percents) == 100
        assert np.abs(np.array(percents) - 100 * shares).max() < 1


@pytest.mark.parametrize("classes", [0, 2, 3])
def test_the_bars_add_up_and_no_phrase_puzzles_a_manager(classes):
    goal = Goal("bad", gain=5, cost=1) if classes else None
    page = brief_html(choosing(classes, goal=goal, policy=POLICY, by=("job",)))
    bars = page.partition("What drives")[2].partition("</table>")[0]
    assert 98 <= sum(map(int, re.findall(r"<td>(\d+)%</td>", bars))) <= 100
    text = words_of(page)
    assert not re.search(r"percentage points|in points|likely −|is held (at|within)|A text counts|no longer", text)
    assert not re.search(r"between −", text)


def test_it_is_in_the_analysts_words():
    columns = (ColumnWords("income", label="Yearly pay"), ColumnWords("y", label="Repayment"))
    words = OwnWords(title="Loans <2027>", currency="€", act="refuse", classes=(("bad", "unpaid"),), columns=columns)
    result = choosing(goal=Goal("bad", gain=500, cost=100), policy=POLICY)
    candidates = tuple(replace(one, model=replace(one.model, own_words=words)) for one in result.decision.candidates)
    page = brief_html(replace(result, decision=replace(result.decision, candidates=candidates)))
    text = words_of(page)
    assert "<h1>Loans &lt;2027&gt;</h1>" in page
    for phrase in ("Refuse ", 'Repayment is "unpaid"', "gains 500 €", "Refuse if any of these holds", '"Yearly pay"'):
        assert phrase in text
    assert not re.search(r"\b(bad|income|flag)\b(?!:)", text.replace("do not flag", "").replace("Do not flag", ""))
