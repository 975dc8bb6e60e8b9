"""A derived column is a column everywhere, and a filter holds in training, in scoring and in the brief."""

import io
import json
import shlex
import sqlite3
from contextlib import closing

import numpy as np
import pandas as pd
import pytest

from ndt_core import analyze, load_model, read_table
from ndt_core.analysis.analyze import analyze_table
from ndt_core.errors import InputError
from ndt_core.exports.score_file import score_file
from ndt_core.exports.sql.raw import raw_sql
from ndt_core.exports.sql.typed import typed_sql
from ndt_core.reading.reader import table_from_frame
from ndt_core.runs.leaving_out import settings_without
from ndt_core.study.problem import make_problem
from ndt_core.study.settings import Settings
from ndt_core.tables.read_options import ReadOptions
from ndt_core.views.files.brief import brief_html
from ndt_core.views.text.command import command
from tests.formulas.loans import LTV, loans
from tests.support import call_command

QUICK = {"repeats": 2, "depth": 2}
FRAME = loans()
IS_ADULT = FRAME["Age"] >= 25


def problem_for(frame=FRAME, target="status", **settings):
    return make_problem(table_from_frame(frame), Settings(target, **settings))


def inspected(tmp_path, frame, *flags):
    frame.to_csv(tmp_path / "table.csv", index=False)
    done = call_command("inspect", tmp_path / "table.csv", "--json", *flags)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


@pytest.fixture(scope="module")
def result():
    formulas = [LTV, "Casual = Job is part-time", "Young = Age < 40"]
    own = {"policy": "LTV > 0.8\n", "edit": "LTV > 0.7: 3\nCasual is yes: 2\n", "event": "bad", "by": ["Young"]}
    return analyze(FRAME, "status", derive=formulas, where="Age >= 25", drop=["Price", "Job"], **own, **QUICK)


def test_a_run_equals_one_on_a_table_that_pandas_prepared():
    by_hand = FRAME.assign(LTV=FRAME["Amount"] / FRAME["Price"])[IS_ADULT].reset_index(drop=True)
    expected = analyze(by_hand, "status", sweep_only=True, **QUICK)
    derived = analyze(FRAME, "status", derive=LTV, where="Age >= 25", sweep_only=True, **QUICK)
    assert derived.board.mean("tree") == expected.board.mean("tree")
    np.testing.assert_array_equal(
        derived.model().predict_proba(FRAME)[IS_ADULT], expected.model().predict_proba(by_hand)
    )


def test_own_rules_and_groups_can_name_derived_columns(result):
    expected = np.where(FRAME["Amount"] / FRAME["Price"] > 0.8, "bad", "good")
    assert result.model("policy").predict(FRAME[IS_ADULT]).tolist() == expected[IS_ADULT].tolist()
    assert "Casual = Job is part-time" in result.model("edited").rules()
    assert result.summary()["rests_on"][0]["column"] == "LTV"
    evaluation = result.model("policy").evaluate(FRAME, by="Young")
    assert [entry["column"] for entry in evaluation["drift"]] == ["LTV"]
    assert "Young" in json.dumps(evaluation["subgroups"])


def test_the_stored_road_and_the_reports_own_command(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    FRAME.to_csv("loans.csv", index=False)
    flags = ["--derive", LTV, "--where", "Age >= 25", "--drop", "Price", "--repeats", 2, "--depth", 2]
    done = call_command("run", "loans.csv", "--target", "status", *flags, "--export", "out")
    assert done.returncode == 0, done.stderr
    assert f"leaves out {(~IS_ADULT).sum()}" in " ".join(done.stdout.split())

    FRAME.drop(columns="status").assign(LTV=99).to_csv("new.csv", index=False)
    done = call_command("predict", "out/scorecard.json", "new.csv", "--explain")
    scored = pd.read_csv(io.StringIO(done.stdout))
    assert scored["prediction"].notna().tolist() == IS_ADULT.tolist()
    assert set(scored["check"][~IS_ADULT]) == {"outside the filter"}
    assert scored["reasons"].str.contains("LTV is 0.").any()
    assert "They get no prediction" in done.stderr
    model = load_model("out/scorecard.json")
    assert scored["prediction"][IS_ADULT].tolist() == model.predict(FRAME[IS_ADULT]).tolist()
    forced = call_command("predict", "out/scorecard.json", "new.csv", "--no-strict")
    assert pd.read_csv(io.StringIO(forced.stdout))["prediction"].notna().all()


def test_the_command_and_the_brief_say_what_was_done(result):
    words = shlex.split(command(result))
    assert (words[words.index("--derive") + 1], words[words.index("--where") + 1]) == (LTV, "Age >= 25")
    brief = brief_html(result)
    assert "only from cases where Age &gt;= 25. It is not for any others" in brief
    assert "is worked out as Amount / Price" in brief
    assert f"leaves out {(~IS_ADULT).sum()}" in brief


@pytest.mark.parametrize("name", ["scorecard", "tree", "edited"])
def test_rows_outside_the_filter_get_no_prediction_in_python_or_in_sql(result, name):
    model = result.model(name)
    predictions = model.predict(FRAME)
    assert pd.isna(predictions).tolist() == (~IS_ADULT).tolist()
    assert np.isnan(model.predict_proba(FRAME)[~IS_ADULT]).all()
    with closing(sqlite3.connect(":memory:")) as connection:
        FRAME.to_sql("data", connection)
        for query in (raw_sql(model), typed_sql(model)):
            assert pd.read_sql(query, connection)["prediction"].fillna("").tolist() == [p or "" for p in predictions]
    with pytest.raises(InputError, match="only for rows where Age >= 25"):
        model.predict(FRAME[~IS_ADULT])
    assert model.evaluate(FRAME)["scores"] == model.evaluate(FRAME[IS_ADULT])["scores"]


@pytest.mark.parametrize("ending", ["csv", "xlsx", "parquet", "sav", "dta"])
def test_empty_predictions_can_be_written_in_each_format(result, ending, tmp_path):

    data = FRAME.to_csv(index=False).encode()
    scored = score_file(result.model("scorecard"), data, explain=True, ranked=True, strict=True)
    file = scored.as_own_format("new.csv", f"scored.{ending}")
    (tmp_path / file.name).write_bytes(b"".join(file.pieces()))
    written = read_table(tmp_path / file.name)
    assert written["prediction"].notna().tolist() == sorted(IS_ADULT, reverse=True)
    assert written["points"].notna().tolist() == (written["Age"] >= 25).tolist()


@pytest.mark.parametrize(
    ("change", "column"),
    [({"Price": FRAME["Price"] * 100}, "Price"), ({"Job": FRAME["Job"].replace("part-time", "PT")}, "Job")],
)
def test_a_broken_parent_is_refused_by_its_own_name(result, change, column):
    with pytest.raises(InputError, match=f'Nothing was scored. "{column}"'):
        result.model("edited").predict(FRAME.assign(**change))
    with pytest.raises(InputError, match=f'needs "{column}"'):
        result.model("edited").predict(FRAME.drop(columns=column))


def test_cells_are_mended_before_a_formula_reads_them():
    has_code = np.arange(len(FRAME)) % 12 == 0
    coded = FRAME.assign(Price=FRAME["Price"].mask(has_code, -999))
    problem = problem_for(coded, derive=(LTV,), drop=("Price",))
    np.testing.assert_array_equal(problem.cells["LTV"], (FRAME["Amount"] / FRAME["Price"]).mask(has_code))
    model = analyze(coded, "status", derive=LTV, drop="Price", sweep_only=True, **QUICK).model()
    with_gaps = coded.replace(-999, np.nan)
    np.testing.assert_array_equal(model.predict_proba(coded), model.predict_proba(with_gaps))


def test_a_filled_down_column_is_filled_before_it_is_filtered():
    regions = np.repeat([f"Region {letter}" for letter in "ABCDEFGHIJKLMNO"], 60)
    pivot = FRAME.copy()
    pivot.insert(0, "Region", pd.Series(regions).where(np.arange(len(FRAME)) % 60 == 0))
    problem = problem_for(pivot, where="Region is one of Region B, Region D", drop=("Region",))
    assert problem.rows.tolist() == np.flatnonzero(np.isin(regions, ["Region B", "Region D"])).tolist()


def test_a_derived_target_hides_its_parents_and_is_evaluated_from_them(tmp_path):
    frame = FRAME.assign(status=FRAME["status"].mask(np.arange(len(FRAME)) % 9 == 0, "current"))
    formulas = ["Bad = status is bad", "Good = status is good", "Twice = 2 * Bad", LTV]
    where = "status is not current and Age > 17"
    run = analyze(frame, "Bad", derive=formulas, where=where, sweep_only=True, **QUICK)
    left_out = {entry["column"]: entry["why"] for entry in run.summary()["left_out"]}
    assert left_out.keys() == {"status", "Good", "Twice"}
    assert left_out["status"] == "The target is worked out from it."

    # New rows have no outcome yet, so only the other part of the filter can hold them back.
    model = run.model()
    assert pd.notna(model.predict(frame.assign(status="current"))).tolist() == (frame["Age"] > 17).tolist()
    kept = frame.query("status != 'current' and Age > 17")
    evaluation = model.evaluate(frame)
    accuracy = np.mean((model.predict(kept) == "yes") == (kept["status"] == "bad"))
    assert evaluation["labelled"] == len(kept)
    assert evaluation["scores"]["accuracy"]["mean"] == pytest.approx(accuracy)


@pytest.mark.parametrize("settings", [{}, {"task": "regression"}, {"cut": 1.5}])
def test_a_derived_number_is_evaluated_as_it_would_be_in_the_file(settings):
    signs = (FRAME["status"] == "bad") * 1 + (FRAME["Age"] > 40)
    by_hand = FRAME.assign(Signs=signs).drop(columns=["status", "Age"])
    expected = analyze(by_hand, "Signs", sweep_only=True, **settings, **QUICK).model().evaluate(by_hand)
    formula = "Signs = (status is bad) + (Age > 40)"
    model = analyze(FRAME, "Signs", derive=formula, sweep_only=True, **settings, **QUICK).model()
    assert model.evaluate(FRAME)["scores"] == model.evaluate(by_hand)["scores"] == expected["scores"]


def test_a_target_from_mixed_currencies_needs_a_filter_on_one():
    currencies = np.resize(["USD", "EUR", "USD"], len(FRAME))
    frame = FRAME.assign(
        Fee=[f"{code} {age}.50" for code, age in zip(currencies, FRAME["Amount"].astype(int), strict=True)]
    )
    with pytest.raises(InputError, match="mixes"):
        problem_for(frame, "Yearly", derive=("Yearly = 12 * Fee",))
    problem = problem_for(frame, "Yearly", derive=("Yearly = 12 * Fee",), where="Fee currency is EUR")
    assert problem.targets.tolist() == (12 * FRAME["Amount"] + 6)[currencies == "EUR"].tolist()


def test_the_target_cannot_be_read_through_a_formula():
    assert "Share" not in problem_for(target="Amount", derive=("Share = Amount / Price",)).cells
    with pytest.raises(InputError, match="worked out from the target"):
        problem_for(target="Amount", derive=("Share = Amount / Price",), use=("Share",))
    with pytest.raises(InputError, match="worked out from the target, so no rule"):
        analyze(FRAME, "status", derive="Bad = status is bad", policy="Bad is yes\n", event="bad")
    assert {"Price", "Amount"} & problem_for(target="LTV", derive=(LTV,), use=("Price",)).cells.keys() == {"Price"}


def test_a_derived_column_can_be_the_time_the_group_or_the_weight():
    formulas = ("Start = date of year, month, day", "Cohort = 100 * year + day", "Worth = Age / 10")
    dates = pd.to_datetime(FRAME["year"].astype(str) + FRAME["month"] + FRAME["day"].astype(str), format="%Y%B%d")
    assert problem_for(derive=formulas, time="Start").times.tolist() == (dates.rank(method="dense") - 1).tolist()
    groups = problem_for(derive=formulas, group="Cohort").groups
    assert len(set(groups)) == FRAME.groupby(["year", "day"]).ngroups

    # A filter on the time picks the period of training, and does not hold later rows back.
    settings = {"time": "Start", "weight": "Worth", "where": "Start < 2023-01-01"}
    model = analyze(FRAME, "status", derive=formulas, sweep_only=True, **settings, **QUICK).model()
    later = FRAME[dates >= "2023-01-01"]
    accuracy = np.average(model.predict(later) == later["status"], weights=later["Age"])
    assert model.evaluate(later)["scores"]["accuracy"]["mean"] == pytest.approx(accuracy)


def test_dropping_a_leak_does_not_let_a_formula_bring_it_back(tmp_path):
    random = np.random.default_rng(0)
    frame = FRAME.assign(Fee=np.where(FRAME["status"] == "bad", 60, 20) + random.normal(0, 3, len(FRAME)).round(1))
    flags = ["--target", "status", "--derive", "Burden = Fee / Price"]

    def asked(*more):
        return [question["columns"] for question in inspected(tmp_path, frame, *flags, *more)["questions"]]

    assert asked() == [["Fee"]]
    assert asked("--use", "Fee", "--use", "Price") == []
    questions = problem_for(frame, derive=("Burden = Fee / Price",), drop=("Fee",)).questions
    assert [question.columns for question in questions] == [("Burden",)]


def test_dropping_one_of_a_leaking_pair_does_not_either():
    random = np.random.default_rng(0)
    due = random.normal(500, 100, len(FRAME)).round()
    frame = FRAME.assign(Due=due, Paid=due - np.where(FRAME["status"] == "bad", 9, 0) + random.random(len(FRAME)))
    questions = problem_for(frame, derive=("Effort = Paid / Age",), drop=("Paid",)).questions
    assert [question.columns for question in questions] == [("Effort",)]


def test_not_known_in_time_takes_the_formulas_that_read_the_column():
    settings = Settings("status", derive=(LTV, "High = LTV > 0.8", "Old = Age > 60"), increasing=("LTV", "Age"))
    without = settings_without("Price", settings, table_from_frame(FRAME))
    assert (without.drop, without.increasing) == (("Price", "LTV", "High"), ("Age",))
    assert settings_without("High", settings, table_from_frame(FRAME)).drop == ("High",)


def test_inspect_shows_derived_columns_and_refuses_bad_ones(tmp_path):
    seen = inspected(tmp_path, FRAME, "--derive", LTV, "--where", "Job is fixed", "--target", "LTV")
    assert {entry["column"] for entry in seen["left_out"]} == {"Amount", "Price", "Job"}
    assert any(f"keeps {(FRAME['Job'] == 'fixed').sum()} of the 900 rows" in text for text in seen["notices"])
    for where, said in {"Age > 99": "keeps 0 of", "Age + 1": "is no test", "Agge > 1": 'Did you mean "Age"'}.items():
        done = call_command("inspect", tmp_path / "table.csv", "--where", where)
        assert (done.returncode, said in done.stderr) == (2, True)


def test_a_model_file_names_no_rare_level_of_a_parent():
    frame = FRAME.assign(Grade=np.resize(["aa", "bb", "cc"], len(FRAME)))
    frame.loc[:2, ["Job", "Grade", "month"]] = ["part-secret", "secret step", "Marsecret"]
    table = table_from_frame(frame, ReadOptions(order={"Grade": ("aa", "bb", "cc", "secret step")}))
    formulas = ("Part = Job includes part", "High = Grade >= bb", "Start = date of year, month, day")
    formulas += ("Unused = Job is part-secret",)

    settings = Settings("status", derive=formulas, drop=("Job", "Unused"), where="High or Age > 30", **QUICK)
    run = analyze_table(table, settings)
    assert "Part" in run.model("scorecard").encoder.by_name
    assert "secret" not in run.model("scorecard").to_json()
    assert make_problem(table, settings).cells["High"][:3].tolist() == ["yes"] * 3


# Directions


@pytest.mark.parametrize("column", ["Amount", "Price"])
def test_a_direction_holds_through_a_formula_even_against_the_data(column):
    # Risk rises with the ratio, so each of these goes against the data.
    direction = {"decreasing": "Amount"} if column == "Amount" else {"increasing": "Price", "drop": "Price"}
    run = analyze(FRAME, "status", derive=[LTV, "High = LTV > 0.7"], towards="bad", **direction, **QUICK)
    for model in (run.model(), run.model("scorecard"), run.model("tuned_tree"), run.model("logistic")):
        larger = [FRAME.assign(**{column: FRAME[column] * factor}) for factor in (0.5, 0.8, 1, 1.3, 2)]
        chances = [model.predict_proba(rows, strict=False)[:, model.classes.index("bad")] for rows in larger]
        steps = np.diff(chances, axis=0) * (1 if column == "Price" else -1)
        assert steps.min() >= -1e-12


def test_a_direction_on_a_derived_column_reaches_its_parents():
    problem = problem_for(derive=(LTV,), increasing=("LTV",))
    signs = problem.directions.signs
    assert signs["Amount"] == signs["LTV"] == -signs["Price"]


@pytest.mark.parametrize(
    ("formula", "increasing", "said"),
    [
        (LTV, ("Amount", "Price"), "opposite ways"),
        (LTV, ("LTV", "Price"), "opposite ways"),
        ("X = Amount * (Age - 40)", ("Amount",), "both rise and fall"),
        ("X = Amount / (Age - 16)", ("Age",), "both rise and fall"),
        ("X = 20 < Age < 50", ("Age",), "both rise and fall"),
    ],
)
def test_a_direction_that_a_formula_would_break_is_refused(formula, increasing, said):
    with pytest.raises(InputError, match=said):
        problem_for(derive=(formula,), increasing=increasing)
