"""The audit repairs keys, copies, time, weights, codes and twins, and leaves a clean table as it is."""

import json
import shlex

import numpy as np
import pandas as pd
import pytest

from ndt_core import InputError, analyze, load_model, read_table
from ndt_core.preparation.preparation import Preparation
from ndt_core.reading.reader import table_from_frame
from ndt_core.stored import from_content, to_json
from ndt_core.study.problem import make_problem
from ndt_core.study.settings import Settings
from ndt_core.study.splits import draw_split
from tests.preparation.audited import honest, measured, problem_of, repairs_of
from tests.support import call_command


def run(folder, frame, *flags):
    frame.to_csv(folder / "t.csv", index=False)
    done = call_command("run", folder / "t.csv", "--target", "y", "--repeats", 4, "--depth", 2, *flags)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout) if "--json" in flags else done.stdout


def assert_never_parted(problem, cases):
    cases = np.asarray(cases)[problem.rows]
    for index in range(4):
        train, validation, test = (set(cases[rows]) for rows in draw_split(problem, index))
        assert not (train & validation or train & test or validation & test)


@pytest.mark.parametrize("seed", range(30))
def test_a_clean_table_of_amounts_counts_and_dates_is_left_as_it_is(seed):
    random = np.random.default_rng(seed)
    n_rows = random.choice([150, 600, 3000])
    frame = pd.DataFrame(
        {
            "a": random.integers(18, 90, n_rows),
            "b": random.lognormal(6, 1, n_rows).round(-1),
            "c": random.poisson(4, n_rows),
            "d": random.integers(0, 400, n_rows) * (random.random(n_rows) < 0.4),
            "weight": random.normal(75, 12, n_rows).round(1),
            "town": random.choice([f"town {number}" for number in range(25)], n_rows),
            "booked": pd.Timestamp("2022") + pd.to_timedelta(random.integers(0, 24 * 300, n_rows), "h"),
        }
    )
    signal = 2 * (frame["a"] > 40) + np.log(frame["b"] + 10) + frame["c"] / 2 + 3 * (frame["booked"].dt.hour < 6)
    signal += random.normal(size=n_rows)
    frame["y"] = signal if seed % 2 else signal > signal.quantile(random.uniform(0.5, 0.9))
    problem = problem_of(frame)
    assert (problem.preparation, problem.questions, problem.left_out) == (Preparation(), (), ())


def customers(spell=str, size=6, seed=0):
    """No column bears on the outcome, but each customer has the same outcome, age and income in every row."""
    random = np.random.default_rng(seed)
    n_customers = 600 // size
    frame = pd.DataFrame(
        {
            "k": [spell(number) for number in random.choice(10**6, n_customers, replace=False)],
            "age": random.integers(18, 80, n_customers),
            "income": random.integers(20, 90, n_customers) * 1000,
            "y": random.choice(["stay", "leave"], n_customers),
        }
    )
    frame = frame.loc[random.permutation(frame.index.repeat(size))].reset_index(drop=True)
    return frame.assign(spend=random.gamma(2, 20, len(frame)).round(2))


@pytest.mark.parametrize("size", [2, 6, 20])
@pytest.mark.parametrize("spell", [int, "Firm {}".format, "{:08d}".format, "u{}@example.org".format])
def test_a_key_splits_the_rows_whatever_it_is_called(spell, size):
    frame = customers(spell, size)
    problem = problem_of(frame)
    assert repairs_of(frame) == [("key", "k")]
    assert "k" not in problem.cells
    assert_never_parted(problem, frame["k"])


def test_a_key_that_is_dropped_still_splits_the_rows_and_one_that_is_used_does_not():
    frame = customers(int)
    assert_never_parted(problem_of(frame, drop=("k",)), frame["k"])
    used = problem_of(frame, use=("k",))
    assert used.groups is None
    assert "k" in used.cells


def test_a_key_may_be_the_stem_of_a_name():
    frame = customers("S{}".format)
    problem = problem_of(frame.assign(k=frame["k"] + "_" + frame.groupby("k").cumcount().astype(str)))
    assert_never_parted(problem, frame["k"])


def test_a_key_is_found_in_a_table_that_is_too_long_to_look_at_whole():
    random = np.random.default_rng(0)
    case = random.integers(15_000, size=60_000)
    frame = pd.DataFrame({"k": case * 7, "x": random.normal(size=60_000), "y": random.random(15_000)[case] < 0.5})
    assert repairs_of(frame) == [("key", "k")]


def test_repeated_customers_give_no_signal_and_the_repair_comes_first_everywhere(tmp_path):
    frame = customers(int)
    text = run(tmp_path, frame, "--repeats", 12, "--report", tmp_path / "r.html", "--brief", tmp_path / "b.html")
    assert text.startswith("1 repair to the table")
    assert "(no_signal)" in text
    for name in ("r.html", "b.html"):
        page = (tmp_path / name).read_text()
        assert page.index("marks rows that belong together") < page.index(
            "<p>Nothing" if name == "r.html" else "Do not"
        )
        assert "To undo that: --use k" in page

    undone = run(tmp_path, frame, "--json", "--use", "k")
    assert undone["repairs"] == undone["left_out"] == []
    assert undone["scores"]["boosting"] > 0.85


def test_copies_stay_on_one_side_and_no_row_is_removed():
    frame = honest().assign(case=lambda frame: frame["strong"].rank())
    frame = pd.concat([frame, frame[:100], frame[:50]], ignore_index=True)
    table = frame.drop(columns="case").assign(row_id=frame.index)
    problem = problem_of(table)
    assert repairs_of(table) == [("copies",)]
    assert len(problem.targets) == 450
    assert_never_parted(problem, frame["case"])
    assert problem_of(table, split_copies=True).groups is None


def test_copies_in_different_groups_join_those_groups():
    frame = honest().assign(visit=np.arange(300) // 2)
    within = pd.concat([frame, frame[:30]], ignore_index=True)
    assert repairs_of(within, group="visit") == []
    across = pd.concat([frame, frame[:30].assign(visit=np.arange(30) + 200)], ignore_index=True)
    problem = problem_of(across, group="visit")
    assert_never_parted(problem, across["visit"])
    assert_never_parted(problem, across["strong"])


def test_coarse_columns_that_repeat_by_chance_or_by_going_together_are_no_copies():
    frame = honest(2000)
    assert repairs_of(frame[["town", "y"]]) == []
    assert repairs_of(frame[["town", "y"]].assign(county=frame["town"] + " county", zip=frame["town"] + " zip")) == []


def daily(n_days=400):
    """The target wanders, and is higher at weekends."""
    random = np.random.default_rng(0)
    days = pd.date_range("2022-01-01", periods=n_days)
    y = 8 * np.sin(np.arange(n_days) / 25) + 15 * (days.day_of_week > 4) + random.normal(size=n_days)
    return pd.DataFrame({"when": days, "x": random.normal(size=n_days), "y": y})


@pytest.mark.parametrize(
    ("spell", "column"),
    [
        (lambda days: {"when": days}, "when"),
        (lambda days: {"year": days.dt.year, "month": days.dt.month_name(), "day": days.dt.day}, "year"),
        (lambda days: {"timestamp": (days - pd.Timestamp("1970")).dt.total_seconds()}, "timestamp"),
    ],
)
def test_neighbours_in_time_are_tested_on_later_rows(spell, column):
    frame = daily().sample(frac=1, random_state=0).reset_index(drop=True)
    frame["y"] -= 15 * (frame["when"].dt.day_of_week > 4)
    problem = problem_of(frame[["x", "y"]].assign(**spell(frame["when"])))
    assert problem.preparation.column_as("time") == column
    for index in range(4):
        split = draw_split(problem, index)
        assert frame["when"][split.train].max() < frame["when"][split.test].min()


def test_a_row_with_no_time_is_kept_and_never_tested():
    frame = daily()
    frame.loc[::20, "when"] = None
    problem = problem_of(frame)
    assert len(problem.targets) == 400
    assert frame["when"][draw_split(problem, 0).test].notna().all()


def test_no_model_asks_for_the_calendar_date_and_the_weekday_stays(tmp_path):
    frame = daily().assign(shipped=lambda frame: frame["when"] + pd.Timedelta(days=2), week=np.arange(400) // 7)
    summary = run(tmp_path, frame, "--json", "--export", tmp_path / "m")
    assert [(repair["kind"], *repair["columns"]) for repair in summary["repairs"]] == [
        *(("time", "when"), ("calendar", "shipped"), ("calendar", "week"))
    ]
    years = pd.Timedelta(weeks=500)
    years_later = frame.assign(when=frame["when"] + years, shipped=frame["shipped"] + years, week=999)
    for name in ("tree", "adtree", "sparse_adtree", "linear", "scorecard"):
        model = load_model(tmp_path / f"m/{name}.json")
        predictions = model.predict(frame)
        np.testing.assert_array_equal(model.predict(years_later), predictions)
        assert np.ptp(pd.Series(predictions).groupby(frame["when"].dt.day_of_week > 4).mean()) > 10


@pytest.mark.parametrize("name", ["date_of_birth", "year_built", "time"])
def test_an_age_or_a_duration_orders_no_rows(name):
    random = np.random.default_rng(0)
    years = random.integers(1930, 2005, 400)
    cells = {"date_of_birth": pd.to_datetime(years.astype(str)), "year_built": years, "time": years - 1930}[name]
    assert repairs_of(pd.DataFrame({name: cells, "y": years + random.normal(0, 10, 400)})) == []


@pytest.mark.parametrize(("name", "scale"), [("sample_weight", 3), ("fnlwgt", 900), ("w", None)])
def test_a_survey_weight_is_applied(name, scale):
    weights = np.random.default_rng(1).uniform(0.3, 3, 300)
    frame = honest().assign(**{name: weights * (scale or 1 / weights.mean())})
    np.testing.assert_allclose(problem_of(frame).weights, weights / weights.mean())
    assert problem_of(frame, use=(name,)).weights is None


@pytest.mark.parametrize("name", ["weight", "birth_wgt", "sample_weight_mg", "final_weight"])
def test_a_physical_weight_stays_a_feature(name):
    assert repairs_of(honest().assign(**{name: np.random.default_rng(1).uniform(1, 3, 300)})) == []


def test_a_table_of_counts_gives_the_problem_of_its_rows():
    rows = pd.DataFrame(np.random.default_rng(0).choice(list("abc"), (900, 3), p=[0.6, 0.3, 0.1]), columns=list("uvy"))
    problem = problem_of(rows.value_counts().rename("Freq").reset_index())
    assert problem.task.class_counts == rows["y"].value_counts().to_dict()
    assert list(problem.cells) == ["u", "v"]


def test_the_results_of_a_designed_experiment_are_no_counts():
    design = pd.MultiIndex.from_product([list("abcde"), list("pqrs"), ["u", "v"]], names=["f", "g", "y"])
    assert repairs_of(design.to_frame(index=False).assign(speed=np.random.default_rng(0).integers(700, 900, 40))) == []


def coded(name, n_codes, n_rows=900):
    random = np.random.default_rng(0)
    codes = random.choice(9000, n_codes, replace=False) + 1000
    code = random.integers(n_codes, size=n_rows)
    is_bad = (code % 2 == 0) ^ (random.random(n_rows) < 0.1)
    return pd.DataFrame({name: codes[code], "x": random.normal(size=n_rows), "y": np.where(is_bad, "bad", "good")})


@pytest.mark.parametrize(("name", "n_codes"), [("k", 12), ("k", 40), ("product_id", 24)])
def test_codes_are_read_as_labels_in_new_rows_too(name, n_codes, tmp_path):
    frame = coded(name, n_codes)
    summary = run(tmp_path, frame, "--json", "--export", tmp_path / "m", "--questions", 1)
    assert [repair["kind"] for repair in summary["repairs"]] == ["labels"]
    assert (load_model(tmp_path / "m/scorecard.json").predict(frame) == frame["y"]).mean() > 0.85


@pytest.mark.parametrize(("name", "kind"), [("k", "numeric"), ("product_id", "identifier")])
def test_a_kind_that_the_analyst_has_set_is_obeyed(name, kind):
    data = coded(name, 24).to_csv(index=False).encode()
    assert repairs_of(read_table(data)) == [("labels", name)]
    assert repairs_of(read_table(data, kinds={name: kind})) == []


def test_a_count_is_a_number_unless_classes_are_asked_for():
    frame = honest(600)
    frame["y"] = np.random.default_rng(1).poisson(np.exp(0.7 + 0.2 * frame["strong"])).clip(0, 8)
    assert problem_of(frame).task.name == "regression"
    for settings in ({"task": "classification"}, {"use": ("y",)}, {"metric": "accuracy"}, {"as_is": True}):
        assert len(problem_of(frame, **settings).classes) == 9
    assert analyze(frame, "y", event=0, repeats=1, depth=1, sweep_only=True).summary()["task"] == "classification"


@pytest.mark.parametrize("shares", [[1] * 10, [30, 40, 5, 1, 9, 2, 4], [5, 3, 1]])
def test_numbered_classes_stay_classes(shares):
    y = np.random.default_rng(1).choice(len(shares), 2000, p=np.divide(shares, sum(shares)))
    assert len(problem_of(honest(2000).assign(y=y)).classes) == len(shares)


@pytest.mark.parametrize(
    "restate",
    [
        lambda income: (income / 12).round(),
        lambda income: -np.log(income),
        lambda income: (income // 40_000).clip(0, 2),
    ],
)
def test_a_direction_holds_through_a_column_that_restates_it(restate):
    random = np.random.default_rng(0)
    frame = pd.DataFrame({"income": random.integers(15_000, 120_000, 600), "x": random.normal(size=600)})
    frame["twin"] = restate(frame["income"])
    frame["y"] = np.where(random.random(600) < 0.1 + 0.6 * (frame["income"] > 80_000), "bad", "good")
    result = analyze(frame, "y", event="bad", decreasing="income", repeats=2, depth=2)
    assert [repair["columns"] for repair in result.summary()["repairs"]] == [["twin"]]

    rising = frame.sort_values("income").assign(x=0.0)
    for name in ("scorecard", "tuned_tree", "logistic"):
        assert np.diff(result.model(name).predict_proba(rising, strict=False)[:, 0]).max() <= 1e-12


def test_a_direction_on_a_repaired_column_is_refused_with_the_way_on():
    with pytest.raises(InputError, match=r"read as labels\. To undo that: --use k"):
        problem_of(coded("k", 40), increasing=("k",))


def test_a_repair_that_leaves_nothing_to_run_says_how_to_undo_it():
    with pytest.raises(InputError, match=r"No usable column.*--use k"):
        problem_of(customers(int)[["k", "y"]])


TRAPS = {
    "key": lambda: customers(int),
    "copies": lambda: pd.concat([measured()] * 2),
    "time": daily,
    "labels": lambda: coded("k", 40),
    "weight": lambda: honest().assign(pweight=np.linspace(1, 3, 300)),
    "counted target": lambda: honest(600).assign(y=np.random.default_rng(1).poisson(2.5, 600).clip(0, 7)),
}


@pytest.mark.parametrize("kind", TRAPS)
def test_a_repair_is_stored_and_replayed_and_its_hint_undoes_it(kind, tmp_path):
    frame = TRAPS[kind]()
    table = table_from_frame(frame)
    before = table.frame.copy()
    problem = make_problem(table, Settings("y"))
    stored = from_content(Preparation, json.loads(to_json(problem.preparation)))
    replayed = make_problem(table, Settings("y"), preparation=stored)
    pd.testing.assert_frame_equal(table.frame, before)
    assert (replayed.task, replayed.left_out, replayed.date_parts) == (
        problem.task,
        problem.left_out,
        problem.date_parts,
    )
    for part in ("groups", "times", "weights"):
        np.testing.assert_array_equal(getattr(replayed, part), getattr(problem, part))

    [repair] = stored.repairs
    assert repair.kind == kind
    undoing = shlex.split(repair.undoing_hint.partition(": ")[2])
    assert run(tmp_path, frame, "--json", "--sweep-only", "--repeats", 1, *undoing)["repairs"] == []


def test_every_column_that_is_left_out_is_named_with_why(tmp_path):
    frame = customers(int).assign(row_id=range(600), same="a", extra=np.linspace(0, 1, 600) ** 2)
    summary = run(tmp_path, frame, "--json", "--sweep-only", "--drop", "extra")
    why = {entry["column"]: entry["why"] for entry in summary["left_out"]}
    assert list(why) == ["k", "row_id", "same", "extra"]
    assert "belong together" in why["k"]
    assert "same value" in why["same"]

    inspected = json.loads(call_command("inspect", tmp_path / "t.csv", "--target", "y", "--json").stdout)
    assert inspected["repairs"] == summary["repairs"]
    assert inspected["left_out"] == summary["left_out"][:3]
    assert [column["name"] for column in inspected["columns"] if column["used"]] == ["age", "income", "spend", "extra"]


def test_a_column_that_no_model_may_read_for_its_rare_levels_is_named():
    [entry] = problem_of(honest(60).assign(town=list("abcdefghijkl") * 5)).left_out
    assert (entry.column, "fewer than ten rows" in entry.why) == ("town", True)


def test_first_names_that_repeat_by_chance_are_left_out_and_split_nothing():
    random = np.random.default_rng(0)
    names = [
        "Anna",
        "Peter",
        "Maria",
        "John",
        "Laura",
        "David",
        "Sarah",
        "James",
        "Emma",
        "Robert",
        "Linda",
        "Thomas",
        "Susan",
        "Daniel",
        "Karen",
        "Paul",
    ]
    frame = pd.DataFrame({"first_name": random.choice(names, 400), "x": random.normal(size=400)})
    frame["y"] = frame["x"] + random.normal(size=400) > 0
    problem = problem_of(frame)
    assert [repair.kind for repair in problem.preparation.repairs] == ["persons"]
    assert problem.groups is None
