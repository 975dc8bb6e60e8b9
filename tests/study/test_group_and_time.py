"""Splits by group and by time at once."""

import json

import numpy as np
import pandas as pd
import pytest

from ndt_core import InputError, analyze
from ndt_core.reading.reader import table_from_frame
from ndt_core.study.fold import tuning_splits
from ndt_core.study.problem import make_problem
from ndt_core.study.settings import Settings
from ndt_core.study.splits import draw_split, final_split
from tests.support import call_command


def visits(n_customers=120, stay=300, seed=0, n_visits=8):
    """Each customer comes within a `stay` of the 300 days. The outcome has a part of theirs, and one that wanders."""
    random = np.random.default_rng(seed)
    customer = np.repeat(np.arange(n_customers), n_visits)
    day = random.integers(0, 301 - stay, n_customers)[customer] + random.integers(0, stay, len(customer))
    x = random.normal(size=len(customer)).round(3)
    y = 2 * x + random.normal(0, 1.5, n_customers)[customer] + 2.5 * np.sin(day / 12) + random.normal(size=len(x))
    dates = pd.Timestamp("2022-01-01") + pd.to_timedelta(day, "D")
    return pd.DataFrame({"customer": [f"C{key}" for key in customer], "booked": dates, "x": x, "y": y.round(3)})


def problem_for(frame, **settings):
    return make_problem(table_from_frame(frame), Settings("y", **settings))


def repair_kinds(frame, **settings):
    return {repair.kind for repair in problem_for(frame, **settings).preparation.repairs}


def assert_later_and_of_other_groups(frame, earlier, later):
    assert frame["booked"].iloc[earlier].max() < frame["booked"].iloc[later].min()
    assert set(frame["customer"].iloc[earlier]).isdisjoint(frame["customer"].iloc[later])


@pytest.mark.parametrize("seed", range(12))
def test_every_part_is_later_than_the_one_before_and_shares_no_group(seed):
    random = np.random.default_rng(seed)
    frame = visits(random.integers(8, 150), stay=random.choice([1, 20, 150, 300]), seed=seed)
    problem = problem_for(frame, group="customer", time="booked", seed=seed)
    for index in range(10):
        train, validation, test = draw_split(problem, index)
        assert_later_and_of_other_groups(frame, train, validation)
        assert_later_and_of_other_groups(frame, np.append(train, validation), test)
    final = final_split(problem)
    assert_later_and_of_other_groups(frame, final.train, final.test)
    for split in tuning_splits(problem, deals=1).values():
        assert_later_and_of_other_groups(frame, split.fitted, final.test)


def test_groups_of_one_day_lose_no_row():
    frame = visits(stay=1)
    both = draw_split(problem_for(frame, group="customer", time="booked"), 0)
    by_time = draw_split(problem_for(frame.drop(columns="customer"), time="booked"), 0)
    assert [part.tolist() for part in both] == [part.tolist() for part in by_time]


def test_the_command_runs_a_panel_and_says_what_is_left_out(tmp_path):
    frame = visits()
    frame.to_csv(tmp_path / "panel.csv", index=False)
    flags = ["--target", "y", "--group", "customer", "--time", "booked", "--repeats", 2, "--depth", 2, "--json"]
    done = call_command("run", tmp_path / "panel.csv", *flags, "--report", tmp_path / "report.html")
    assert done.returncode == 0, done.stderr
    n_used = sum(map(len, draw_split(problem_for(frame, group="customer", time="booked"), 0)))
    assert any(f"about {960 - n_used} of 960" in notice for notice in json.loads(done.stdout)["notices"])
    assert "by group (customer) and by time (booked)" in (tmp_path / "report.html").read_text()


def test_two_groups_cannot_fill_three_parts():
    with pytest.raises(InputError, match=r"too few groups.*later in \"booked\".*Split by only one"):
        analyze(visits(2, n_visits=100), "y", group="customer", time="booked")


@pytest.mark.parametrize("stay", [40, 300])
def test_the_audit_adds_whichever_split_the_analyst_has_not_given(stay):
    frame = visits(stay=stay)
    assert repair_kinds(frame) == {"key", "time"}
    assert repair_kinds(frame, group="customer") == {"time"}
    assert repair_kinds(frame, time="booked") == {"key"}
    assert repair_kinds(frame, use=("customer",)) == {"time"}


def test_the_audit_leaves_a_split_alone_if_too_little_would_be_left():
    frame = visits(n_customers=30)
    assert repair_kinds(frame) in ({"key"}, {"time"})
    assert repair_kinds(frame, time="booked") == set()


def test_copies_of_other_days_stay_on_one_side_of_a_split_by_time():
    originals = visits(stay=1).drop(columns="customer").assign(z=np.random.default_rng(1).random(960))
    frame = pd.concat([originals, originals.assign(booked=originals["booked"] + pd.Timedelta(days=30))])
    problem = problem_for(frame, time="booked")
    final = final_split(problem)
    assert set(final.train % 960).isdisjoint(final.test % 960)
    assert frame["booked"].iloc[final.train].max() < frame["booked"].iloc[final.test].min()
