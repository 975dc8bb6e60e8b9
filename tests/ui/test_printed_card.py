"""The exported scorecard, as a browser prints it."""

import re

import numpy as np
import pandas as pd
import pytest

from ndt_core.models.registry import SCORECARD
from ndt_core.views.files.exports import files_by_ending
from tests.views.fitting import refitter_for

N_QUESTIONS = 10  # as many as a model may ask and still be read aloud
A4_IN_POINTS = (595, 842)
PRINTED_WIDTH = 718  # in CSS pixels, inside margins of 10 mm


def survey(labels):
    """Each of many columns matters. With no labels, the target is a number."""
    random = np.random.default_rng(0)
    values = random.normal(size=(4000, 12))
    frame = pd.DataFrame(values.round(2), columns=[f"Answer to question {n} of the survey" for n in range(12)])
    score = values.sum(axis=1) + random.normal(size=len(frame))
    if not labels:
        return frame.assign(y=score)
    return frame.assign(y=pd.qcut(score, len(labels), labels=labels).astype(str))


@pytest.mark.parametrize(
    "labels", [(), ("stays", "goes"), ("low", "middle", "top"), ("very unhappy", "unhappy", "content", "delighted")]
)
def test_a_card_of_ten_questions_prints_on_one_a4_page(browser, labels):
    card = refitter_for(survey(labels)).refit(SCORECARD, N_QUESTIONS - 1)
    page = browser.new_page(viewport={"width": PRINTED_WIDTH, "height": 1000})
    page.set_content(files_by_ending(card)[".html"]().decode())
    page.emulate_media(media="print")
    assert page.locator("table.question").count() == N_QUESTIONS
    assert page.evaluate("document.documentElement.scrollWidth") <= PRINTED_WIDTH

    pdf = page.pdf(prefer_css_page_size=True)
    assert len(re.findall(rb"/Type /Page\b", pdf)) == 1
    width, height = re.search(rb"/MediaBox \[0 0 ([\d.]+) ([\d.]+)\]", pdf).groups()
    assert (float(width), float(height)) == pytest.approx(A4_IN_POINTS, abs=1)
