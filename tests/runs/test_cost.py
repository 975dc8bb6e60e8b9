"""The forecast: what the server refuses, and what the command line says before it starts."""

import re

import numba
import numpy as np
import pandas as pd
import pytest

from ndt_core import InputError
from ndt_core.analysis import conductor
from ndt_core.analysis.source import Source
from ndt_core.reading.reader import table_from_frame
from ndt_core.runs.jobs import cost
from ndt_core.study.plan import suggest_depth
from ndt_core.study.problem import make_problem
from ndt_core.study.settings import Settings
from tests import support
from tests.runs import quick
from tests.support import launch_on


@pytest.mark.parametrize("store", ["sqlite"], indirect=True)
@pytest.mark.parametrize(("name", "unit"), [("MAX_RUN_MINUTES", "minutes"), ("MAX_RUN_MB", "MB of memory")])
def test_a_run_that_is_too_big_is_refused(store, monkeypatch, name, unit):
    monkeypatch.setenv(f"TREE_OR_NOT_{name}", "1")
    with pytest.raises(InputError, match=f"too big.* {unit}"):
        launch_on(store, table_from_frame(support.plane(20_000)), Settings("y", depth=10, repeats=200), Source(), "ann")


def test_an_automatic_depth_is_judged_by_the_depth_that_will_be_used(monkeypatch):
    monkeypatch.setenv("TREE_OR_NOT_WORKERS", "1")
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(20_000, 4)), columns=list("abcd"))
    slanted, one_rule = (
        make_problem(table_from_frame(frame.assign(y=labels)), Settings("y", repeats=200))
        for labels in (frame.sum(axis=1) > 0, frame["a"] > 0)
    )
    assert suggest_depth(slanted) > 5
    monkeypatch.setenv("TREE_OR_NOT_MAX_RUN_MINUTES", str(int(cost.forecast(slanted, 5).seconds / 60) + 1))
    cost.check_size(one_rule)
    with pytest.raises(InputError, match="too big"):
        cost.check_size(slanted)


def test_the_memory_forecast_covers_the_matrix_of_a_table_with_many_flags():
    levels = np.random.default_rng(0).choice(list("abcdefgh"), size=(2000, 60))
    frame = pd.DataFrame(levels).add_prefix("c")
    problem = make_problem(table_from_frame(frame.assign(y=frame["c0"] > "d")), Settings("y"))
    assert cost.forecast(problem, 3).megabytes > pd.get_dummies(frame, dtype=float).to_numpy().nbytes / 1e6


@pytest.mark.parametrize(
    ("seconds", "megabytes", "words"),
    [(0.2, 0.01, "1 second and 1 MB"), (754, 5876, "13 minutes and 5,900 MB"), (40_000, 31.4, "11 hours and 31 MB")],
)
def test_a_forecast_is_said_in_round_numbers(seconds, megabytes, words):
    assert str(cost.Forecast(seconds, megabytes, may_end_sooner=False)) == f"{words} of memory"


def test_the_forecast_of_a_run_that_may_stop_early_is_a_limit():
    assert str(cost.Forecast(20, 5, may_end_sooner=True)) == "20 seconds at most, and 5 MB of memory"


@pytest.mark.parametrize(("flags", "depths"), [(["--depth", "2"], ["2"]), ([], ["1", "2"])])
def test_the_command_line_gives_the_forecast_first_and_none_for_a_finished_run(tmp_path, monkeypatch, flags, depths):
    quick.replay(monkeypatch)
    support.plane(120).to_csv(tmp_path / "plane.csv", index=False)
    command = ["run", tmp_path / "plane.csv", "--target", "y", "--repeats", "3", "--json", *flags]
    with monkeypatch.context() as patch:
        patch.setattr(conductor, "make_plan", lambda *_: 1 / 0)
        assert support.call_command(*command).stderr.startswith("Forecast: about ")
    said = support.call_command(*command).stderr
    assert re.findall(r"Forecast: about \d+ seconds? and \d+ MB of memory at depth (\d)", said) == depths
    assert "Forecast" not in support.call_command(*command).stderr


def test_the_command_line_says_once_that_it_is_compiling_and_only_then(tmp_path, monkeypatch):
    quick.replay(monkeypatch)
    support.plane(120).to_csv(tmp_path / "plane.csv", index=False)
    command = ["run", tmp_path / "plane.csv", "--target", "y", "--depth", "2", "--repeats", "3", "--json"]
    make_plan = conductor.make_plan
    with monkeypatch.context() as patch:
        patch.setattr(
            conductor, "make_plan", lambda *given: [numba.njit(lambda: 1)() for _ in "ab"] and make_plan(*given)
        )
        assert support.call_command(*command).stderr.count("Compiling") == 1
    assert "Compiling" not in support.call_command(*command).stderr
