"""Steps are values: they are stored, and asked for by their flags."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from ndt_core import read_table
from ndt_core.errors import InputError
from ndt_core.migrations.models import upgrade as upgrade_model
from ndt_core.migrations.steps import preparation_from, upgrade_notice
from ndt_core.models.stored_encoder import StoredEncoder
from ndt_core.notices import Notice
from ndt_core.preparation.preparation import Preparation
from ndt_core.preparation.proposals import Proposal, UseAbsoluteError, remedy_of
from ndt_core.preparation.steps import LeaveOut, WeighRows
from ndt_core.reading.reader import table_from_frame
from ndt_core.stored import from_content, to_json
from ndt_core.study.plan import Plan, make_plan
from ndt_core.study.preparing import preparation_for, prepare
from ndt_core.study.problem import make_problem
from ndt_core.study.settings import Settings
from ndt_core.tables.encoding.encoder import Encoder, cells_of, fit_encoder
from ndt_core.tables.encoding.spectra import Spectra

ROWS = 240
CHANNELS = tuple(str(1100 + 2 * index) for index in range(12))
SEEDS = range(25)


@pytest.fixture(scope="module")
def table():
    """Every step has something to do here: there are gaps, weights of zero, and rows with no time or no target."""
    random = np.random.default_rng(0)

    def with_gaps(values):
        return pd.Series(values).mask(random.random(ROWS) < 0.05)

    frame = pd.DataFrame(random.normal(size=(ROWS, len(CHANNELS))).round(3), columns=CHANNELS)
    frame["x"] = with_gaps(random.normal(size=ROWS).round(2))
    frame["z"] = with_gaps(random.choice(["p", "q", "r"], ROWS))
    frame["n"] = random.integers(0, 4, ROWS)
    frame["w"] = random.choice([0, 0.5, 1, 2.5], ROWS)
    frame["day"] = with_gaps(pd.Timestamp("2024-01-01") + pd.to_timedelta(random.integers(0, 90, ROWS), "D"))
    frame["shop"] = with_gaps(random.choice([f"shop {letter}" for letter in "abcdefghijklmno"], ROWS))
    frame["y"] = with_gaps(random.choice(list("abcd"), ROWS))
    return table_from_frame(frame)


def random_settings(seed):
    random = np.random.default_rng(seed)
    options = {
        "drop": [(), ("x",), ("z", "x")],
        "positive": [(), ("a",)],
        "drop_classes": [(), ("d",)],
        "protocol": ["standard", "paper"],
        "count": [None, "n"],
        "weight": [None, "w"],
        "spectra": [None, "snv", "derivative"],
    }
    flags = {name: values[random.integers(len(values))] for name, values in options.items()}
    split = [{}, {"time": "day"}, {"group": "shop"}][random.integers(3)]
    return Settings("y", **flags, **split)


def stored_and_read(value):
    return from_content(type(value), json.loads(to_json(value)))


def assert_gives_problem(preparation, table, problem):
    prepared = prepare(table, problem.settings, preparation)
    target = prepared.target
    kept = prepared.kept_rows

    np.testing.assert_array_equal(prepared.source_rows[kept], problem.rows)
    np.testing.assert_array_equal(target.y[kept], problem.targets)
    assert target.classes == problem.classes
    assert prepared.features == list(problem.cells)
    assert tuple(prepared.derived) == problem.derived
    assert tuple(prepared.notices) == problem.notices[: len(prepared.notices)]
    assert (prepared.groups is None) == (problem.groups is None)
    for whole, of_kept_rows in ((prepared.weights, problem.weights), (prepared.time_ranks, problem.times)):
        np.testing.assert_array_equal(None if whole is None else whole[kept], of_kept_rows)


@pytest.mark.parametrize("seed", SEEDS)
def test_steps_survive_storing(seed, table):
    problem = make_problem(table, random_settings(seed))
    read = stored_and_read(problem.preparation)
    assert read == problem.preparation
    assert_gives_problem(read, table, problem)


@pytest.mark.parametrize("seed", SEEDS)
def test_the_settings_and_the_migration_agree_with_the_steps(seed):
    settings = random_settings(seed)
    preparation = preparation_for(settings)
    assert {"y", *preparation.set_aside} == set(settings.set_aside)
    assert from_content(Preparation, preparation_from(json.loads(to_json(settings)))) == preparation


def test_a_step_that_would_leave_too_few_rows_is_refused(table):
    weights = np.where(table.frame["y"] == "a", 0.0, 1.0)
    with pytest.raises(InputError, match='Without the rows whose weight in "w" is zero, class "a" has 0 rows'):
        make_problem(replace(table, frame=table.frame.assign(w=weights)), Settings("y", weight="w"))


def test_a_plan_keeps_its_steps_and_its_proposals(table):
    plan = make_plan(table, make_problem(table, Settings("y", depth=1, weight="w", drop=("x",))))
    plan = replace(plan, notices=(*plan.notices, Proposal("any", "Mend it.", remedy=UseAbsoluteError())))
    assert plan.preparation.steps == (LeaveOut(("x",)), WeighRows("w"))
    assert from_content(Plan, json.loads(to_json(plan))) == plan


@pytest.mark.parametrize(
    ("old", "remedy"),
    [
        ({"remedy": None}, None),
        ({"remedy": "transpose"}, None),
        ({"remedy": "drop", "column": "x", "names": ["a", "b"]}, None),
        ({"remedy": "metric", "column": "y"}, UseAbsoluteError()),
    ],
)
def test_the_remedy_of_an_old_notice_becomes_a_value(old, remedy):
    content = upgrade_notice({"kind": "any", "template": ""} | old)
    assert remedy_of(from_content(Proposal if remedy else Notice, content)) == remedy


def test_a_model_keeps_only_the_derivations_and_the_columns_that_it_needs(table):
    slopes = Spectra("derivative", CHANNELS, tuple(map(float, CHANNELS)))
    cells = cells_of(table.frame, [*CHANNELS, "x"])
    encoder = fit_encoder(cells, np.arange(ROWS), derived=(slopes,))
    assert encoder.for_columns(["x"]).derived == ()

    narrow = encoder.for_columns(["1100"])
    assert (narrow.derived, tuple(narrow.by_name)) == ((slopes,), CHANNELS[:4])
    np.testing.assert_array_equal(narrow.encode(cells).arrays["1100"], encoder.encode(cells).arrays["1100"])


def test_a_frame_whose_notices_still_name_a_remedy_keeps_how_it_was_read():
    lines = ["weight,y", *(f"{row} kg,{row % 2}" for row in range(30))]
    frame = read_table("\n".join(lines).encode())
    record = json.loads(frame.attrs["reading"])
    assert record["notices"]
    record["notices"] = [notice | {"remedy": None} for notice in record["notices"]]
    frame.attrs["reading"] = json.dumps(record)
    assert table_from_frame(frame).columns[0].format.unit == "kg"


def test_the_spectra_of_an_old_model_become_a_derivation():
    spectra = {"method": "snv", "columns": ["1100", "1102"], "wavelengths": [1100.0, 1102.0]}
    old = {"encoder": {"inputs": [], "spectra": spectra}, "predictor": {"form": "linear"}}
    encoder = StoredEncoder.model_validate(upgrade_model(old, version=3)["encoder"]).as_a(Encoder)
    assert encoder.derived == (Spectra("snv", ("1100", "1102"), (1100.0, 1102.0)),)
