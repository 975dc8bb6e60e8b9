"""Every card and sheet on a path has the shape that was asked for, and names the levels that it has learnt."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from ndt_core.models.directions import Directions
from ndt_core.models.registry import RATE_SHEET, SCORECARD
from ndt_core.models.shape import Shape
from tests.models.samples import levels, prepare
from tests.models.test_card_lines import UNTAUGHT, tempting_table

MUSTS = [("noise",), ("town", "area"), ("seen", "noise", "grade"), (), ("patchy",), ("area",)]


def random_case(seed, n_classes):
    """The direction of `area`, where it has one, goes against the data. Only the gaps of `patchy` tell anything."""
    random = np.random.default_rng(seed)
    n_rows = (300, 900)[seed % 2]
    frame, signal = tempting_table(seed, n_rows)
    frame["noise"] = random.normal(size=n_rows).round(2)
    frame["town"] = levels(random.integers(0, 9, n_rows))
    frame["seen"] = pd.Timestamp("2024-01-01") + pd.to_timedelta(random.integers(0, 400, n_rows), "D")
    frame["patchy"] = np.where(random.random(n_rows) < 0.2, np.nan, random.normal(size=n_rows))
    signal = signal + 6 * np.isnan(frame["patchy"])
    targets = pd.qcut(signal, n_classes, labels=False) if n_classes else signal - signal.min()
    signs = {"area": -1, "noise": 1} if seed % 4 == 1 else {}
    directions = Directions(signs, event=max(n_classes - 1, 0))
    data, _ = prepare(frame, targets, directions=directions)
    shape = Shape((2, 3, None, 4, 2)[seed % 5], MUSTS[seed % 6], no_only_if=seed % 7 < 3)
    return data, shape


def n_bands(bands):
    return len(bands.groups) if bands.role == "set" else len(bands.edges) + 1


@pytest.mark.parametrize("seed", range(30))
def test_a_card_has_its_shape_at_every_size(seed):
    data, shape = random_case(seed, n_classes=(0, 2, 3)[seed // 6 % 3])
    path = replace(SCORECARD if seed < 8 else UNTAUGHT, shape=shape, directed=True).fit_path(data)
    assert len(path.sizes) == 20
    for step in range(20):
        card = path.model(step)
        assert card.is_whole(data.task.outputs)
        assert card.questions <= max(step + 1, len(shape.must))
        assert all(n_bands(block.bands) <= (shape.bands or 7) for block in card.blocks)
        assert not shape.no_only_if or all(block.parent is None for block in card.blocks)
        for column in shape.must:
            block = next(block for block in card.blocks if block.bands.column == column and block.parent is None)
            known_points = block.points[: n_bands(block.bands)]
            assert np.ptp(known_points, axis=0).any()
            lead_of_event = known_points[:, -1:] - (known_points[:, :-1] if known_points.shape[1] > 1 else 0)
            assert (data.directions.sign(column) * np.diff(lead_of_event, axis=0) >= 0).all()


@pytest.mark.parametrize("seed", range(18))
def test_a_sheet_has_its_shape_at_every_size(seed):
    data, shape = random_case(seed, n_classes=0)
    path = replace(RATE_SHEET, shape=shape, directed=True).fit_path(data)
    assert len(path.sizes) == 16
    for step in range(16):
        sheet = path.model(step)
        assert sheet.questions <= max(step + 1, len(shape.must))
        assert all(max(n_bands(line.bands), len(line.stretches)) <= (shape.bands or 40) for line in sheet.lines)
        assert not shape.no_only_if or not any(line.only_if for line in sheet.lines)
        for column in shape.must:
            line = next(line for line in sheet.lines if line.bands.column == column and not line.only_if)
            assert line.stretches or len(set(line.amounts[: n_bands(line.bands)])) > 1
            assert all(data.directions.sign(column) * stretch.rate >= 0 for stretch in line.stretches)


def test_with_no_shape_the_same_tables_give_more_bands_and_an_only_if():
    data, _ = random_case(3, n_classes=0)
    card = SCORECARD.card(data, 10)
    assert max(n_bands(block.bands) for block in card.blocks) > 3
    assert any(block.parent is not None for block in card.blocks)
    assert "noise" not in {block.bands.column for block in SCORECARD.card(data, 3).blocks}


def test_a_required_column_of_a_very_wide_table_need_not_be_on_its_shortlist():
    values = np.random.default_rng(0).normal(size=(80, 1010))
    values[:, 1000:] = np.arange(80)[:, None] % 2
    data, _ = prepare(values, np.repeat([0, 1], 40))
    card = replace(UNTAUGHT, shape=Shape(must=("1005",))).card(data, 1)
    assert [block.bands.column for block in card.blocks] == ["1005"]


@pytest.mark.parametrize("family", [UNTAUGHT, RATE_SHEET], ids=["card", "sheet"])
def test_the_levels_that_count_as_any_other_does_are_still_named(family):
    random = np.random.default_rng(0)
    town = random.integers(0, 14, 2000)
    town[:3] = 14
    data, columns = prepare({"town": levels(town)}, 10.0 * (town == 3) - 10 * (town == 4) + random.normal(0, 0.1, 2000))
    model = family.fit_path(data).model(0)
    (question,) = model.blocks if family is UNTAUGHT else model.lines
    assert (question.bands.answers(columns) == question.bands.other_answer).tolist() == (town == 14).tolist()
