"""The brief for a committee, and what it says drives a model."""

import html
import re

import numpy as np
import pandas as pd
import pytest

from ndt_core import analyze
from ndt_core.decision.goal import Goal
from ndt_core.models.drivers import drivers
from ndt_core.views.files.brief import brief_html
from ndt_core.views.text.how_wrong import check_stated_chances
from tests import support
from tests.study.applicants import choosing

JARGON = re.compile(
    r"gamma|γ|p-value|wilcoxon|\bNDT\b|adtree|contender|repetition|tuned_tree|\bnan\b|None", re.IGNORECASE
)


def words_of(page):
    """Without the commands, whose flags are the product's own."""
    return html.unescape(re.sub(r"<(style|pre)\b.*?</\1>|<[^>]+>", " ", page, flags=re.DOTALL))


@pytest.mark.parametrize("classes", [0, 2, 3])
def test_it_has_every_part_no_jargon_and_nothing_to_fetch(classes):
    page = brief_html(choosing(classes, by=("job",)))
    for part in ("The model", "What drives", "How wrong", "Results by job", "Limits of use", "next month", "reproduce"):
        assert part in words_of(page)
    assert set(JARGON.findall(words_of(page))) <= {"none"}
    assert not re.search(r"<script|https?://|src=", page)


def test_it_gives_the_worth_against_the_policy_and_the_directions():
    goal, settings = Goal("bad", gain=5, cost=1), (("decreasing", ("age",)), ("towards", "bad"))
    result = choosing(settings=settings, goal=goal, policy="job is partime")
    text, profit = words_of(brief_html(result)), result.decision.in_hand.consequences.profit.mean
    assert f"That earns {round(1000 * profit):,}" in text
    assert "than today's policy" in text
    assert re.search(r"hold for every possible case\..*\bage\b", text)


def test_the_analysts_words_stay_text():
    page = brief_html(analyze(support.odd_names(), "y", depth=2, repeats=2, by=["<b>"]))
    assert "&lt;b&gt;" in page
    assert not re.search("<i>no|</script>|person-0", page)


def test_the_drivers_of_every_kind_of_model_are_the_true_ones():
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.normal(size=(1500, 3)), columns=["strong", "weak", "idle"])
    frame["y"] = 3 * frame["strong"] - 1.5 * frame["weak"] + 0.2 * random.normal(size=1500)
    for name, final in analyze(frame, "y", depth=4, repeats=2).decision.exported.items():
        first, second, *_ = drivers(final.model)
        assert [(each.column, each.way) for each in (first, second)] == [("strong", 1), ("weak", -1)], name
        assert first.share == pytest.approx(2 / 3, abs=0.13), name


@pytest.mark.parametrize("event", ["bad", "good"])
def test_the_stated_chances_are_those_of_the_event(event):
    result = choosing(goal=Goal(event, gain=3, cost=1))
    said = [float(each.strip("%")) for each in check_stated_chances(result.decision.in_hand).table.frame.columns[1:]]
    assert said == sorted(said)
    assert np.mean(said) == pytest.approx(28 if event == "bad" else 72, abs=8)
