"""Rules that the analyst hands over are refused before any work if they are hardly what was meant."""

import json
from functools import cache

import numpy as np
import pandas as pd
import pytest

from ndt_core import InputError, analyze
from ndt_core.analysis import conductor
from ndt_core.analysis.source import Source
from ndt_core.decision.choices import Choices
from ndt_core.decision.deciding import check_choices
from ndt_core.decision.goal import Goal
from ndt_core.models.rules_file.writing import rules_text
from ndt_core.reading.reader import table_from_frame
from ndt_core.runs.access import RunHandle
from ndt_core.study.problem import make_problem
from ndt_core.study.settings import Settings
from tests import support
from tests.runs import quick
from tests.study.applicants import applicants, choosing


@cache
def loans():
    random = np.random.default_rng(0)
    n_rows = 400
    dti = random.integers(5, 80, n_rows)
    frame = pd.DataFrame(
        {
            "dti": [f"{value}%" for value in dti],
            "used (%)": [f"{value}%" for value in random.choice([0, 0, 20, 55, 90], n_rows)],
            "rate": [f"{value:.2f}%" for value in random.uniform(0.1, 3, n_rows)],
            "share": random.uniform(0.05, 0.95, n_rows).round(2),
            "age": random.integers(21, 70, n_rows),
            "defaults": random.integers(0, 3, n_rows),
            "balance": random.integers(120, 50_000, n_rows),
            "income": np.where(random.random(n_rows) < 0.1, np.nan, random.integers(20, 90, n_rows) * 1000),
            "job": random.choice(["fixed", "temporary"], n_rows),
            "since": pd.Timestamp("2022-01-01 09:00") + pd.to_timedelta(random.integers(0, 700, n_rows), "D"),
        }
    )
    return frame.assign(y=np.where(dti + random.normal(0, 15, n_rows) > 50, "bad", "good"))


@cache
def problem():
    return make_problem(table_from_frame(loans()), Settings("y"))


@pytest.fixture
def no_work(monkeypatch):
    monkeypatch.setattr(conductor, "make_plan", lambda *_: pytest.fail("the run has begun"))


@pytest.mark.parametrize("use", ["policy", "edit"])
@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("dti > 0.4", r'"dti" runs from 5% to 79%.*If you mean 40%'),
        ("dti < 0.35: ?", "If you mean 35%"),
        ("dti > 0.4 and age < 30", "If you mean 40%"),
        ('"used (%)" >= 0.8', "If you mean 80%"),
        ("dti > 0.4%", "every row that has a value.*5% to 79%"),
        ("share > 40", "no row.*from 0.05 to 0.9"),
        ("income > 50", "every row that has a value.*from 20000 to 89000"),
        ("income < 50 and job is fixed", "no row.*from 20000"),
        ("age > 200", "no row.*from 21 to 69"),
        ("age >= 18", "every row.*from 21 to 69"),
        ("age is 30.5", "no row"),
        ("age is not missing", "every row"),
        ("job is one of fixed, temporary", "every row"),
        ("since < 2012-01-01", "no row.*from 2022-01-0"),
        ("hour of since < 6", 'The hour of "since" runs from 9 to 9'),
        ("age < 22 and dti > 78 and defaults is 2 and job is fixed", "no row"),
    ],
)
def test_a_line_that_parts_no_rows_is_refused_with_the_range(use, line, message):
    with pytest.raises(InputError, match=f"Line 3 of the rules: .*{message}"):
        check_choices(problem(), Choices(**{use: f"# Ours\ndefaults > 1\n{line}\n"}))


KNOCK_OUTS = [
    "age < 18",
    "age > 75",
    "defaults >= 3",
    "balance <= 0",
    "age is missing",
    "job is not one of fixed, temporary",
    "age < 18 and job is fixed",
    "age >= 18 and job is fixed",
    "rate < 0.5",
    "dti > 40%",
    '"used (%)" > 0.5%',
    "0.5% < dti < 30%: -2",
    "100 < income < 50000",
]


def test_rules_that_are_plainly_meant_are_taken_and_their_exports_read_back():
    text = "\n".join(KNOCK_OUTS) + "\n"
    result = analyze(loans(), "y", depth=2, repeats=2, event="bad", policy=text, edit=text)
    for name, fewest in (("policy", True), ("edited", False), ("scorecard", False)):
        exported = rules_text(result.model(name), fewest)
        check_choices(problem(), Choices(Goal("bad"), policy=exported, edit=exported))
    minor = loans().head(1).assign(age=17, dti="35%", rate="2%", income=60_000, **{"used (%)": "0%"})
    assert result.model("policy").predict(minor.assign(job="temporary")).tolist() == ["bad"]
    assert result.model("policy").predict(minor.assign(job="temporary", age=30)).tolist() == ["good"]


def test_an_exported_file_may_have_empty_bands_but_no_column_on_another_scale():
    bands = "version 2\ndti < 30: 1\n30 <= dti < 400: 2\ndti >= 400: 3\nsince >= 2012-01-01: 1\n"
    check_choices(problem(), Choices(edit=bands))
    for added, message in (("dti > 0.4: 2", "If you mean 40%"), ("income > 50: 2", "from 20000 to 89000")):
        with pytest.raises(InputError, match=f"Line 6 .*{message}"):
            check_choices(problem(), Choices(edit=f"{bands}{added}\n"))
    # What release 0.3 exported is read as it was then.
    check_choices(problem(), Choices(policy="version 1\ndti > 0.4: 1\n"))


def test_the_command_refuses_before_it_stores_or_fits_anything(tmp_path, no_work):
    loans().to_csv(tmp_path / "loans.csv", index=False)
    (tmp_path / "today.rules").write_text("dti > 0.4\n")
    done = support.call_command("run", tmp_path / "loans.csv", "--target", "y", "--policy", tmp_path / "today.rules")
    assert (done.returncode, "5% to 79%" in done.stderr) == (2, True)
    assert json.loads(support.call_command("runs", "--json").stdout) == []


def test_a_page_refuses_new_rules_and_opens_those_that_are_stored(store):
    stored = Choices(policy="points for up\na > -500\n")
    run = support.launch_on(store, quick.TABLE, quick.SETTINGS, Source("plane.csv"), "ann", choices=stored)
    quick.finish(store, run)
    handle = RunHandle(store, run.link, "ann")
    handle.set_choices(goal=Goal("up"))
    assert handle.result(run.margin).decision.policy is not None
    for use in ("policy", "edit"):
        with pytest.raises(InputError, match="holds for no row"):
            handle.set_choices(**{use: "b > 500\n"})


@pytest.mark.parametrize(
    ("classes", "event", "edit"),
    [
        (2, "bad", "age >= 40: 3"),
        (2, "good", "points for bad\nage >= 40: -3"),
        (2, None, "age < 30: 0\n30 <= age < 50: ?\nage >= 50: 4"),
        (3, "bad", "age >= 40: 3 for bad"),
        (0, None, "job is fixed and age >= 40: 3"),
    ],
)
def test_an_edit_against_a_direction_is_refused_before_any_work(no_work, classes, event, edit):
    frame = applicants(300, classes=classes)
    with pytest.raises(InputError, match='against the direction that you set for "age"'):
        analyze(frame, "y", event=event, decreasing=["age"], edit=f"{edit}\n")
    with pytest.raises(pytest.fail.Exception, match="the run has begun"):
        analyze(frame, "y", event=event, increasing=["age"], edit=f"{edit}\n")


def test_a_card_that_has_seen_every_row_is_not_scored_on_them():
    exported = rules_text(choosing(refit_all=True).model("scorecard"))
    with pytest.raises(InputError, match="Give --refit-all here too"):
        analyze(applicants(), "y", edit=exported)

    again = analyze(applicants(), "y", depth=2, repeats=4, refit_all=True, edit=exported).decision.edited
    assert (again.edits, again.score) == ((), None)
    assert "fitted on all rows" in rules_text(again.model)
    assert "fitted on all rows" not in rules_text(choosing().model("scorecard"))
