"""Formulas for money, the zone for review and the strategy table on the Decide tab, in process."""

import hashlib
from dataclasses import replace

import numpy as np

from ndt_core.decision.goal import Goal
from ndt_core.runs.access import RunHandle
from ndt_core.tables.read_options import ReadOptions
from ndt_core.tables.storage import table_bytes
from ndt_core.ui.models.new_file import Upload
from ndt_core.ui.models.score_tab import _marks_for
from ndt_core.ui.runs.open_run import OpenRun
from tests.runs import quick
from tests.ui.driver import text_of, visit
from tests.ui.test_results_and_decide import apply, by_label


def test_a_formula_outlives_a_refusal_and_another_aim_and_is_then_kept_with_the_run(app_store):
    run = app_store.import_run(quick.real_result(), table_bytes(quick.TABLE), "Plane", "ann")
    app = apply(visit("predict", "ann", run=run.link), Gain="60 + c * c", Cost="20")
    assert 'In the gain, at character 6: There is no column "c"' in text_of(app)
    by_label(app.radio, "Your goal").set_value("capacity").run()
    by_label(app.radio, "Your goal").set_value("money").run()
    assert by_label(app.text_input, "Gain").value == "60 + c * c"

    assert "At most 50%" in text_of(apply(app, Gain="60 + a * a", **{"Rows to review": 70}))
    apply(app, **{"Rows to review": 20})
    goal = RunHandle(app_store, run.link, "ann").run().choices.goal
    assert goal == Goal(goal.event, gain="60 + a * a", cost=20, refer=0.2)
    assert by_label(visit("predict", "ann", run=run.link).text_input, "Gain").value == "60 + a * a"
    text = text_of(visit("predict", "guest", run=run.link))
    assert "gains 60 + a * a" in text
    assert "Strategy table" in text


def test_the_page_knows_the_runs_own_file_even_with_no_goal(app_store):
    data = b"the file as it was uploaded"
    result = quick.real_result()
    result = replace(result, source=replace(result.source, sha256=hashlib.sha256(data).hexdigest()))
    run = app_store.import_run(result, table_bytes(quick.TABLE), "Plane", "ann")
    opened = OpenRun(RunHandle(app_store, run.link, "ann"), run.margin)
    model = opened.result.model()
    assert _marks_for(opened, model, Upload("other.csv", b"another file", ReadOptions(), "")) is None

    refitter = opened.handle.refitter()
    n_rows = len(refitter.problem.targets)
    marks = _marks_for(opened, model, Upload("own.csv", data, ReadOptions(), ""))
    is_held_out = marks.find(model.scores(refitter.problem.cells, n_rows), np.ones(n_rows, bool))
    assert np.flatnonzero(is_held_out).tolist() == sorted(refitter.fold.split.test)
