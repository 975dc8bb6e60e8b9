"""A run that differs from a stored one only in its directions fits less, and gives just what a fresh run gives."""

from dataclasses import replace

import pytest

from ndt_core.models.families.scorecard import teacher
from ndt_core.reading.reader import table_from_frame
from ndt_core.study import plan
from ndt_core.study.analysis import run_study
from ndt_core.study.repetitions import repetition
from ndt_core.study.settings import Settings
from ndt_core.study.source import Source
from tests import support
from tests.runs.quick import finish

TABLE = table_from_frame(support.plane(160))
FREE = Settings("y", repeats=3)
RISING, FALLING = replace(FREE, increasing=("a",)), replace(FREE, decreasing=("b",), towards="up")


def stored(store, settings, table=TABLE):
    return finish(store, store.launch(table, settings, Source(), "ann"))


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
    fresh = run_study(TABLE, second)
    stored(store, first)
    blends = calls.count("_blend") // 2
    calls.clear()
    again = stored(store, second)
    assert calls == ["_blend"] * (blends - FREE.repeats)  # those of the final models
    assert again.records == fresh.records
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
