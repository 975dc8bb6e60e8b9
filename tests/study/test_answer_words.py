"""The answer's words are short, and never contradict each other, over many made-up scoreboards and some real ones."""

import re

import numpy as np
import pytest
from scipy import stats

from ndt_core.decision.goal import Goal
from ndt_core.decision.grounds import GROUNDS_TITLE
from ndt_core.decision.verdict import provisional_verdict
from ndt_core.numerals import score_text
from ndt_core.views.text import listings
from ndt_core.views.text.terminal import result_text
from tests.study.applicants import analysed, choosing
from tests.study.test_verdict import board_with

REMEDIES = {"slanted": "weigh a few", "linear": "linear model|rate sheet", "smooth": "smooth", "ensemble": "ensemble"}
# A name, the brackets that give its size, and then its score.
NAMED_SCORE = re.compile(
    r"([\w -]+ \([^)]+\))(?:, which|,|: at this one size, it)? (?:scores?|gets) (?:more, )?(\d[\d.]*\d%?)"
)


def check_words(verdict, board):
    if not verdict.has_model_to_take:
        return
    take = verdict.take
    summary = " ".join(verdict.summary)
    assert len(verdict.summary) == len(re.findall(r"\.(?: |$)", summary)) == 3
    assert all(len(sentence.split()) <= 30 for sentence in verdict.summary)
    assert not re.search(r"\bpoints?\b|no longer|as much as any", verdict.text)
    if "cannot see" in verdict.headline:
        return
    assert score_text(board.plan.metric, take.score) in verdict.summary[2]

    scores = {}
    for name, score in NAMED_SCORE.findall(verdict.text):
        name = re.split(r"\b(?:[Tt]he|[Tt]ake|[Aa]) ", name)[-1].strip().lower()
        assert scores.setdefault(name, score) == score, name
    assert len(scores) >= 2

    remedy = re.search(r"The remedy is ([^.]+)", verdict.text)
    if remedy:
        assert re.search(REMEDIES[board.contenders[take.name].kind], remedy[1])
    if verdict.answer in ("no", "probably_no") and take.is_plain:
        assert re.match("Even so|Of the models that obey|Take .* that you asked for", verdict.summary[2])
    if verdict.answer in ("yes", "probably_yes") and not take.is_plain:
        assert re.match("But no plain rules|Of the models that obey|Take .* that you asked for", verdict.summary[2])

    best_rules = max(board.mean(name) for name in board.rules)
    for offer in (take, verdict.readable):
        if offer and offer.is_plain and offer.score > best_rules + 0.001:
            assert "scores more than the plain rules in the price" in verdict.text


def test_made_up_scoreboards(odd_result):
    random = np.random.default_rng(0)
    names = odd_result.board.models
    answers = set()
    for _ in range(120):
        means = dict(zip(names, 0.8 + random.normal(0, random.choice([0.003, 0.03]), len(names)), strict=True))
        sizes = dict(zip(names, random.integers(2, 40, len(names)).tolist(), strict=True))
        board = board_with(odd_result, error=float(random.choice([0.002, 0.02])), repeats=6, sizes=sizes, **means)
        verdict = provisional_verdict(board)
        check_words(verdict, board)
        answers.add(verdict.answer)
    assert answers == {"yes", "probably_yes", "probably_no", "no"}


@pytest.mark.parametrize("classes", [0, 2, 3])
def test_real_runs_at_every_margin(classes):
    for result in (analysed(classes)[0], choosing(classes, questions=2)):
        for margin in (0.005, 0.01, 0.02, 0.04, 0.08):
            check_words(result.at_margin(margin).verdict, result.board)


def test_the_terminal_gives_the_answer_then_the_model_and_then_the_rest():
    result = choosing(goal=Goal("bad", gain=5, cost=1), edit="points for bad\njob is partime: 4\nage < 30: 3\n")
    text = result_text(result)
    headline, rests_on, summary, model, instruction, *_ = text.split("\n\n")
    assert headline.startswith(result.verdict.headline)
    assert rests_on.startswith("This answer rests on")
    assert summary.split() == " ".join(result.verdict.summary).split()
    assert model.startswith("Your own: Edited card, 2 questions") and "partime [4]" in model
    assert f"a total of {result.model('edited').wording.sheet().first_passing.lowest} or more" in instruction

    # From here on, "points" are only ever those of the card.
    rest = " ".join(text.partition(GROUNDS_TITLE)[2].split())
    assert "before your goal sets a cut-off. The brief scores the one final model" in rest
    assert not re.search(r"\d points|in points|-point", rest)


@pytest.mark.parametrize("repeats", [2, 5, 6])
def test_the_wilcoxon_table_says_when_it_cannot_reject(odd_result, repeats):
    table = listings.wilcoxon(board_with(odd_result, repeats=repeats, ndt=0.99))
    least_p = stats.wilcoxon(np.arange(1, repeats + 1)).pvalue
    assert (f"cannot reject, however large the difference: its p is never below {least_p:g}" in table.reading) == (
        least_p > 0.05
    )
    assert table.frame["Differ at 0.05"][0] == ("cannot tell" if least_p > 0.05 else "yes")
