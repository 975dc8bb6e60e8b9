"""`action` and `held_out` in scored files and queries, and what a ranked workbook keeps hidden."""

import io
from dataclasses import replace

import numpy as np
import openpyxl
import pandas as pd
import pytest

from ndt_core import analyze
from ndt_core.decision.goal import Goal
from ndt_core.exports.score_file import score_file
from ndt_core.exports.sql.raw import raw_sql
from ndt_core.models.words.own_words import OwnWords
from tests.exports import made_up, warehouses
from tests.exports.test_typed_sql import fill
from tests.study.applicants import analysed, applicants, choosing
from tests.support import call_command

GOAL = Goal("bad", gain=60, cost=20, refer=0.2)
WORDS = OwnWords(act="don't lend; --", leave="=lend", refer="ask Zoë")


def added(model, frame, **options):
    return score_file(model, frame.to_csv(index=False).encode(), **options).added


@pytest.mark.parametrize("name", [*made_up.DATABASES, "tsql in duckdb"])
def test_both_queries_give_the_scored_files_action(name, request):
    frame = applicants(200, seed=1)
    cases = [(2, GOAL, "scorecard"), (2, GOAL, "logistic"), (2, GOAL, "tuned_tree"), (3, GOAL, "scorecard")]
    cases += [(2, replace(GOAL, event="good"), "scorecard"), (2, replace(GOAL, refer=None), "adtree")]
    with warehouses.opened(name, request) as warehouse:
        fill(
            warehouse,
            frame,
            {"income": "DOUBLE PRECISION", "age": "INTEGER", "Loan amount": "NUMERIC", "since": "DATE"},
        )
        for classes, goal, model_name in cases:
            model = replace(choosing(classes, goal=goal).model(model_name), own_words=WORDS)
            wanted = added(model, frame)["action"].tolist()
            assert {WORDS.act, WORDS.leave} <= set(wanted)
            assert warehouse.score(model)["action"] == wanted
            if name in made_up.DATABASES:
                assert warehouse.ask(raw_sql(model))["action"] == wanted


def test_with_no_cutoff_there_is_no_action():
    assert "action" not in added(choosing(goal=Goal("bad")).model(), applicants(50, seed=1))


def test_every_model_marks_the_held_out_rows_of_its_own_table_and_of_no_other():
    result = choosing(goal=GOAL)
    frame = applicants()
    for name in result.decision.offered:
        marks = added(result.model(name), frame)["held_out"]
        assert np.flatnonzero(marks == "yes").tolist() == sorted(analysed()[1].fold.split.test), name
    for other in (applicants(seed=1), frame.sample(frac=1, random_state=0), frame.head(500), frame.head(3)):
        assert "held_out" not in added(result.model(), other)


def test_damaged_marks_mark_nothing():
    model = choosing(goal=GOAL).model()
    for places in ("", "é", "AAAA"):
        training = replace(model.training, held_out_marks=replace(model.training.held_out_marks, places=places))
        assert "held_out" not in added(replace(model, training=training), applicants())


def test_the_command_marks_the_rows_behind_its_figures_despite_a_filter_and_gaps_in_the_target(tmp_path):
    frame = applicants()
    frame.loc[::9, "y"] = None
    frame.to_csv(tmp_path / "loans.csv", index=False)
    result = analyze(tmp_path / "loans.csv", "y", depth=2, repeats=2, where="age >= 25", event="bad", capacity=0.3)
    result.model().save(tmp_path / "model.json")
    printed = call_command("predict", tmp_path / "model.json", tmp_path / "loans.csv", "--ranked")
    assert "This is the table that the model was made from" in printed.stderr
    held_out = pd.read_csv(io.StringIO(printed.stdout)).query("held_out == 'yes'")
    found = result.summary()["decision"]
    assert len(held_out) == found["rows"]
    assert len(held_out.query("action == 'flag' and y == 'bad'")) == found["caught"]


def test_a_ranked_workbook_keeps_its_hidden_rows_and_columns_hidden():
    frame = applicants(40, seed=1).assign(case=range(40))
    file = io.BytesIO()
    with pd.ExcelWriter(file, engine="xlsxwriter") as writer:
        for name in ("Loans", "Notes"):
            frame.to_excel(writer, sheet_name=name, index=False)
            writer.sheets[name].set_column(1, 2, options={"hidden": True})
            writer.sheets[name].set_column(frame.shape[1], 16_383, options={"hidden": True})
            writer.sheets[name].set_row(1 + 30, options={"hidden": True})
    ranked = score_file(choosing(goal=GOAL).model(), file.getvalue(), ranked=True).as_own_format("loans.xlsx")

    book = openpyxl.load_workbook(io.BytesIO(ranked.data))
    assert book["Loans"].cell(1 + 1 + 30, frame.shape[1]).value != 30
    for sheet in book:
        hidden_rows = [row for row, shape in sheet.row_dimensions.items() if shape.hidden]
        assert [sheet.cell(row, frame.shape[1]).value for row in hidden_rows] == [30]
        runs = [range(shape.min, shape.max + 1) for shape in sheet.column_dimensions.values() if shape.hidden]
        assert [column for run in runs for column in run] == [2, 3]
