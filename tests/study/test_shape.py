"""A run with a shape: its model to take, its costs, its answer, and what is refused."""

import json

import numpy as np
import pandas as pd
import pytest

from ndt_core import InputError, analyze
from ndt_core.reading.reader import table_from_frame
from ndt_core.runs.leaving_out import came_before, settings_without
from ndt_core.runs.run_file import read_run_file, write_run_file
from ndt_core.study.plan import make_plan
from ndt_core.study.problem import make_problem
from ndt_core.study.repetition import run_repetition
from ndt_core.study.settings import Settings
from ndt_core.views.files.report import report_html
from tests.support import call_command


def crossed(n_rows=600):
    """`a` counts one way where `side` is left, and the other way where it is right. `noise` tells nothing."""
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.normal(size=(n_rows, 2)).round(2), columns=["a", "noise"])
    frame["side"] = random.choice(["left", "right"], n_rows)
    is_high = np.where(frame["side"] == "left", frame["a"] > -0.7, frame["a"] < -0.7)
    is_flipped = random.random(n_rows) < 0.05
    return frame.assign(y=np.where(is_high != is_flipped, "up", "down"), same=1, rare=[1] * 3 + [0] * (n_rows - 3))


@pytest.fixture(scope="module")
def shaped():
    return analyze(crossed(), "y", repeats=4, depth=2, bands=3, must="noise", no_only_if=True)


def test_the_model_to_take_has_the_shape_and_the_cost_falls_on_the_demand_that_causes_it(shaped):
    summary = shaped.summary()
    card = shaped.model().form
    assert summary["verdict"]["model"]["name"] == "scorecard"
    assert "noise" in [block.bands.column for block in card.blocks]
    assert all(block.parent is None for block in card.blocks)

    costs = summary["shape"]["models"]["scorecard"]["costs"]
    assert abs(costs["bands"]["mean"]) < 0.03
    longest = shaped.board.shape_costs("scorecard", step=9)
    assert longest["no_only_if"].low > 0.1 > 0.03 > abs(longest["must"].mean)
    step = shaped.decision.recommended.step
    free, held = (shaped.board.path_scores(name)[step] for name in ("scorecard_without_shape", "scorecard"))
    assert summary["shape"]["cost"]["mean"] == pytest.approx(free - held)


def test_the_shape_does_not_change_the_price_of_plain_rules(shaped):
    plain = analyze(crossed(), "y", repeats=4, depth=2).summary()
    summary = shaped.summary()
    assert summary["scores"]["scorecard_without_shape"] == plain["scores"]["scorecard"]
    assert summary["verdict"]["answer"] == plain["verdict"]["answer"]
    assert summary["verdict"]["price"]["mean"] == plain["verdict"]["price"]["mean"]
    assert "shape" not in plain


def test_the_report_and_the_run_file_keep_the_costs(shaped):
    assert "at most 3 bands a question" in report_html(shaped, "A run")
    reopened = read_run_file(write_run_file("A run", shaped, None)).result
    assert reopened.summary()["shape"] == shaped.summary()["shape"]


def test_the_command_gives_a_number_a_shaped_card_and_sheet_and_finds_them_again(tmp_path):
    frame = crossed(300)
    frame.assign(y=frame["a"] ** 2 + (frame["side"] == "left")).to_csv(tmp_path / "t.csv", index=False)
    arguments = ("run", tmp_path / "t.csv", "--target", "y", "--repeats", 2, "--depth", 2, "--must", "noise")
    summary = json.loads(call_command(*arguments, "--json").stdout)
    assert set(summary["shape"]["models"]) == {"scorecard", "rate_sheet"}
    text = " ".join(call_command(*arguments).stdout.split())
    assert 'You asked for this shape: always ask about "noise".' in text
    assert "the rate sheet (" in text.split("You asked for")[1]


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ({"bands": 2}, {}),
        ({}, {"bands": 2, "must": ("noise",)}),
        ({"bands": 2, "increasing": ("a",)}, {"no_only_if": True}),
        ({"bands": 2}, {"bands": 2, "increasing": ("a",)}),
    ],
)
def test_work_that_is_taken_from_a_run_of_another_shape_changes_nothing(before, after):
    table = table_from_frame(crossed(160))

    def record(keywords, earlier=None):
        problem = make_problem(table, Settings("y", depth=2, **keywords))
        return run_repetition(problem, make_plan(table, problem), 0, earlier=earlier)

    assert record(after, earlier=record(before)) == record(after)


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"must": "y"}, "that is the column to predict"),
        ({"must": "a", "drop": "a"}, "no model reads it. It was dropped"),
        ({"must": "same"}, 'cannot ask about "same", as no model reads it'),
        ({"must": "rare"}, "too few of the 300 rows"),
        ({"must": "nois"}, 'Did you mean "noise"'),
        ({"must": ["a", "noise", "a"], "questions": 1}, "must ask about 2 columns, but may have only 1 question"),
        ({"bands": 1}, "The number of bands is 1"),
        ({"bands": 2.5}, "The number of bands is 2.5"),
        ({"no_only_if": True, "sweep_only": True}, "A sweep alone"),
    ],
)
def test_a_shape_that_no_card_can_have_is_refused(keywords, message):
    with pytest.raises(InputError, match=message):
        analyze(crossed(), "y", **keywords)


def test_a_column_that_is_left_out_later_is_no_longer_required():
    before = Settings("y", must=("a", "noise"))
    after = settings_without("a", before, table_from_frame(crossed()))
    assert after.must == ("noise",)
    assert came_before(before, after)
