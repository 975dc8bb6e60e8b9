"""No line of a fitted card rests on a handful of rows, and a card with no teacher does not chase noise."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from ndt_core.models.registry import SCORECARD
from tests.models.samples import levels, prepare

UNTAUGHT = replace(SCORECARD, teachers=())


def tempting_table(seed, n_rows):
    """A table in which a few rows of every sort lie far from the rest, and some columns act together."""
    random = np.random.default_rng(seed)
    area = random.lognormal(7, 0.5, n_rows).round()
    visits = random.poisson(1, n_rows).astype(float)
    district = np.minimum(random.geometric(0.25, n_rows), 14) - 1
    grade = np.minimum(random.geometric(0.5, n_rows), 7) - 1
    is_large = area > np.quantile(area, 0.85)
    signal = area / 500 + 3 * is_large * (district % 2) + 2 * is_large * visits + 0.3 * grade**2
    signal += 5 * (visits >= 4) + random.standard_t(2, n_rows)
    for column, gap in ((visits, np.nan), (district, -1), (grade, -1)):
        few_rows = random.choice(n_rows, 4, replace=False)
        column[few_rows] = gap
        signal[few_rows] += 12
    frame = {"area": area, "visits": visits, "district": levels(district), "grade": levels(grade, ordered=True)}
    return frame, signal


def check_lines(card, columns, fewest_rows):
    """Assert that each band has enough rows, and that any other line without them is worth what an average row is."""
    answers = card.answers(columns)
    for place, block in enumerate(card.blocks):
        is_asked = answers[place] >= 0
        counts = np.bincount(answers[place][is_asked], minlength=len(block.bands))
        if block.bands.role != "set":
            assert counts[:-1].min() >= fewest_rows

        # An answer is worth its own points, and the mean points of the questions that it leads to.
        worth = block.points.astype(float)
        children = [index for index, child in enumerate(card.blocks) if child.parent == place]
        for index in children:
            child_answers = answers[index][answers[index] >= 0]
            worth[list(card.blocks[index].when)] += card.blocks[index].points[child_answers].mean(axis=0)
        worth -= worth[:, :1] * (worth.shape[1] > 1)  # What all the classes get alike counts for nothing.
        usual = counts @ worth / counts.sum()
        rounding = (1 + len(children)) * min(worth.shape[1], 2)
        assert np.abs(worth[counts < fewest_rows] - usual).max(initial=0) <= rounding


@pytest.mark.parametrize("seed", range(24))
def test_every_line_with_points_of_its_own_has_ten_real_rows(seed):
    frame, signal = tempting_table(seed, n_rows=(100, 300, 900, 1500)[seed % 4])
    n_classes = (0, 2, 3)[seed % 3]
    targets = pd.qcut(signal, n_classes, labels=False) if n_classes else signal
    data, columns = prepare(frame, targets)
    family = SCORECARD if seed < 12 else UNTAUGHT
    path = family.fit_path(data)
    for step in range(len(path.sizes)):
        check_lines(path.model(step), columns, fewest_rows=10)


def test_a_rule_of_twelve_rows_in_thousands_is_still_found():
    random = np.random.default_rng(0)
    alarms = np.zeros(4000)
    alarms[:12] = 1
    is_event = (alarms == 1) | (random.random(4000) < 0.002)
    data, columns = prepare({"alarms": alarms, "noise": random.normal(size=4000)}, is_event.astype(int))
    scores = SCORECARD.card(data, 1).scores(columns)
    assert scores[:12, 1].min() > scores[12:, 1].max()


def test_a_very_small_table_still_gets_its_card():
    size = np.arange(16.0)
    data, columns = prepare({"size": size}, (size >= 11).astype(int))
    assert (SCORECARD.card(data, 3).scores(columns).argmax(axis=1) == (size >= 11)).all()


@pytest.mark.parametrize("n_rows", [20, 300])
def test_a_card_with_no_teacher_asks_little_of_noise(n_rows):
    n_questions = []
    for seed in range(10):
        random = np.random.default_rng(seed)
        data, _ = prepare(random.normal(size=(n_rows, 12)), random.normal(size=n_rows))
        n_questions.append(UNTAUGHT.card(data, 10).questions)
    assert np.mean(n_questions) < 6
