"""A run that differs from a stored one only in its directions fits less, and gives just what a fresh run gives."""

from dataclasses import replace

import pytest

from ndt_core.analysis.analyze import analyze_table
from ndt_core.analysis.source import Source
from ndt_core.models.families.scorecard import teacher
from ndt_core.reading.reader import table_from_frame
from ndt_core.study import plan, repetition
from ndt_core.study.settings import Settings
from tests import support
from tests.runs.quick import finish
from tests.support import launch_on

TABLE = table_from_frame(support.plane(160))
FREE = Settings("y", repeats=3)
RISING, FALLING = replace(FREE, increasing=("a",)), replace(FREE, decreasing=("b",), towards="up")


def stored(store, settings, table=TABLE):
    return finish(store, launch_on(store, table, settings, Source(), "ann"))


@pytest.fixture
def calls(monkeypatch):
    """The names of the costly steps, each time that one is taken."""
    made = []
    for module, name in ((repetition, "sweep"), (plan, "suggest_depth"), (teacher, "_blend")):
        real = getattr(module, name)
        monkeypatch.setattr(module, name, lambda *given, real=real, name=name: made.append(name) or real(*given))
    return made


@pytest.mark.parametrize(("first", "second"), [(FREE, RISING), (RISING, FALLING), (RISING, FREE)])
def test_only_what_obeys_is_fitted_again(store, calls, first, second):
    fresh = analyze_table(TABLE, second)
    stored(store, first)
    blends = calls.count("_blend") // 2
    calls.clear()
    again = stored(store, second)
    assert calls == ["_blend"] * (blends - FREE.repeats)  # those of the final models
    assert again.study.records == fresh.study.records
    assert again.summary() == fresh.summary()


@pytest.mark.parametrize("store", ["sqlite"], indirect=True)
def test_another_seed_another_table_or_a_deleted_run_lends_nothing(store, calls):
    stored(store, FREE)
    stored(store, replace(RISING, seed=1))
    stored(store, RISING, table_from_frame(support.plane(160, seed=1)))
    for run in store.owned_by("ann"):
        store.delete(run, "ann")
    stored(store, RISING)
    assert calls.count("sweep") == 4 * FREE.repeats
