"""`--test`: the final models are judged on the analyst's own rows, which choose nothing."""

import io
import json
import zipfile
from contextlib import closing

import numpy as np
import pandas as pd
import pytest
import sqlalchemy as sa
from sklearn.metrics import accuracy_score, r2_score

from ndt_core import InputError, analyze, load_model
from ndt_core.analysis import conductor
from ndt_core.runs.access import RunHandle
from ndt_core.runs.run_file import read_run_file
from ndt_core.runs.schema import jobs, test_tables
from ndt_core.runs.store import Store
from tests.support import call_command

QUICK = {"repeats": 2, "depth": 2}


def loans(n_rows, seed, is_number=False):
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "income": random.lognormal(8, 0.4, n_rows).round(),
            "debt": random.random(n_rows).round(3),
            "region": random.choice(["north", "south", "east"], n_rows),
        }
    )
    signal = 3 * (frame["debt"] - 0.5) - 2 * (np.log(frame["income"]) - 8) + random.logistic(0, 0.4, n_rows)
    if is_number:
        return frame.assign(y=(50 + 10 * signal).round(2))
    return frame.assign(y=np.where(signal > 0, "bad", "good"))


def without_training(model):
    """All of a model that decides a prediction."""
    return {part: content for part, content in model.content.items() if part != "training"}


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Runs the command on 300 loans, in a folder and a store of its own."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("TREE_OR_NOT_HOME", str(tmp_path / "home"))
    loans(300, seed=0).to_csv("train.csv", index=False)
    loans(120, seed=1).to_csv("later.csv", index=False)

    def run_command(*flags, code=0):
        done = call_command("run", "train.csv", "--target", "y", "--repeats", 2, "--depth", 2, *flags)
        assert done.returncode == code, done.stderr
        return done

    return run_command


@pytest.fixture
def no_repetitions(monkeypatch):
    monkeypatch.setattr(conductor.Conductor, "run", lambda _: pytest.fail("The work has begun."))


def test_every_figure_comes_from_the_test_rows(run, tmp_path):
    (tmp_path / "today.rules").write_text("points for bad\ndebt > 0.5: 1\n")
    flags = ["--test", "later.csv", "--event", "bad", "--gain", 5, "--cost", 2, "--policy", "today.rules"]
    outputs = ["--export", "models", "--report", "report.html", "--brief", "brief.html"]
    summary = json.loads(run(*flags, "--by", "region", "--json", *outputs).stdout)
    later = pd.read_csv("later.csv")

    assert (summary["rows"], summary["test"]["file"], summary["test"]["rows"]) == (300, "later.csv", 120)
    for name in ("tree", "scorecard", "logistic", "boosting"):
        model = load_model(f"models/{name}.json")
        predicted = np.array(model.classes)[model.predict_proba(later).argmax(axis=1)]
        assert summary["test"]["scores"][name]["mean"] == pytest.approx(accuracy_score(later["y"], predicted))
        assert model.evaluate(later)["promised"]["accuracy"] == summary["test"]["scores"][name]
        assert (model.training.test_file, model.training.rows_worth) == ("later.csv", 300)

    is_acted_on = load_model(f"models/{summary['test']['model']}.json").predict(later) == "bad"
    assert summary["decision"]["acted_on"] == is_acted_on.sum()
    assert summary["decision"]["caught"] == (is_acted_on & (later["y"] == "bad")).sum()
    by_policy = np.where(later["debt"] > 0.5, "bad", "good")
    assert summary["policy"]["score"]["mean"] == pytest.approx(accuracy_score(later["y"], by_policy))
    assert {group["level"]: group["rows"] for group in summary["subgroups"]} == later["region"].value_counts().to_dict()
    for text in (run(*flags).stdout, (tmp_path / "report.html").read_text(), (tmp_path / "brief.html").read_text()):
        assert "120 test rows of" in text
    assert "--test later.csv" in (tmp_path / "report.html").read_text()


@pytest.mark.parametrize("is_number", [False, True])
def test_the_test_rows_choose_nothing(is_number):
    train = loans(300, 0, is_number)
    goal = {} if is_number else {"event": "bad", "sensitivity": 0.8}
    first = loans(120, 1, is_number)
    second = loans(200, 2, is_number)
    second["y"] = second["y"].to_numpy()[::-1]
    second.loc[:11, "region"] = "west"
    one, other = (analyze(train, "y", test=test, **QUICK, **goal) for test in (first, second))
    plain = analyze(train, "y", **QUICK, **goal)

    assert one.summary()["scores"] == other.summary()["scores"] == plain.summary()["scores"]
    assert one.summary()["verdict"] == other.summary()["verdict"]
    for candidate, twin in zip(one.decision.candidates, other.decision.candidates, strict=True):
        assert without_training(candidate.model) == without_training(twin.model)


def test_formats_repairs_weights_and_counts_are_those_of_training(run, tmp_path):
    def as_exported(frame, seed):
        random = np.random.default_rng(seed)
        frame = frame.assign(w=random.uniform(1, 4, len(frame)).round(1), n=random.integers(1, 4, len(frame)))
        frame.loc[::7, "income"] = -999
        return frame

    later = as_exported(loans(120, 1, is_number=True), 1)
    as_exported(loans(300, 0, is_number=True), 0).to_csv("train.csv", index=False, sep=";", decimal=",")
    later.iloc[:, ::-1].rename(columns=str.upper).to_csv("later.csv", index=False, sep=";", decimal=",")
    done = run("--test", "later.csv", "--weight", "w", "--count", "n", "--json", "--export", "models")
    summary = json.loads(done.stdout)

    assert any(repair["columns"] == ["income"] for repair in summary["repairs"])
    assert summary["test"]["rows"] == later["n"].sum()
    predicted = load_model("models/linear.json").predict(later)
    expected = r2_score(later["y"], predicted, sample_weight=later["w"] * later["n"])
    assert summary["test"]["scores"]["linear"]["mean"] == pytest.approx(expected)


def test_the_target_is_regrouped_as_in_training():
    later = loans(150, 1, is_number=True)
    later.loc[:9, "y"] = np.nan
    result = analyze(loans(300, 0, True), "y", cut=[40, 55], drop_class="under 40", test=later, **QUICK)
    kept = later[later["y"] >= 40]
    truth = np.where(kept["y"] >= 55, "55 or more", "40 to under 55")
    tested = result.summary()["test"]
    assert tested["rows"] == len(kept)
    assert tested["metrics"]["tree"]["accuracy"]["mean"] == pytest.approx(
        accuracy_score(truth, result.model("tree").predict(kept))
    )
    assert any(f"not tested: {150 - len(kept)} of them" in notice for notice in result.summary()["notices"])


def test_a_class_may_be_absent_from_the_test_rows():
    train = loans(300, 0)
    train.loc[train["debt"] > 0.85, "y"] = "worse"
    summary = analyze(train, "y", test=loans(120, 1), **QUICK).summary()
    assert any('No row is of the class "worse"' in notice for notice in summary["notices"])
    json.dumps(summary, allow_nan=False)


TRAIN = loans(300, 0)
LATER = loans(120, 1)
REFUSALS = {
    "no target": (LATER.drop(columns="y"), '"y", which this table lacks'),
    "no feature": (LATER.drop(columns="debt"), '"debt", which this table lacks'),
    "blank target": (LATER.assign(y=None), "use `predict`"),
    "another unit": (LATER.assign(income=12 * LATER["income"]), '"income" is about 1. times larger'),
    "a blank column": (LATER.assign(debt=np.nan), '"debt" is missing or cannot be read in 100%'),
    "respelt": (LATER.assign(region=LATER["region"].str[0]), '"region" has a level that the table lacks'),
    "few rows": (LATER[:12], "only 12 rows"),
    "no rows": (LATER[:0], "only 0 rows"),
    "one class": (LATER[LATER["y"] == "bad"], "only one class"),
    "a new class": (LATER.assign(y=["late"] * 9 + LATER["y"][9:].tolist()), '"late" in 9 rows'),
    "other classes": (LATER.assign(y=LATER["y"].str[0]), "never in the table"),
    "the table itself": (TRAIN.sample(frac=1, random_state=0), "the very rows"),
    "a part of the table": (pd.concat([LATER, TRAIN[:30]]), "30 of its 150 rows are in the table too"),
}


@pytest.mark.usefixtures("no_repetitions")
@pytest.mark.parametrize("case", REFUSALS)
def test_a_file_that_can_judge_nothing_is_refused_before_the_work(case):
    test, message = REFUSALS[case]
    with pytest.raises(InputError, match=f"The test file .* cannot judge the models.*{message}"):
        analyze(TRAIN, "y", test=test)


@pytest.mark.usefixtures("no_repetitions")
def test_other_units_shared_keys_and_earlier_rows_are_refused():
    def refuses(train, test, message, **settings):
        with pytest.raises(InputError, match=message):
            analyze(train, "y", test=test, **settings)

    amounts = loans(120, 1, is_number=True)
    refuses(loans(300, 0, is_number=True), amounts.assign(y=amounts["y"] * 100), '"y" is about (99|100) times larger')
    in_euros = TRAIN.assign(income=TRAIN["income"].map("€{}".format))
    refuses(in_euros, LATER.assign(income=LATER["income"].map("${}".format)), r'"income" in "\$"')

    with_keys = TRAIN.assign(customer=np.arange(300) // 3)
    refuses(with_keys, LATER.assign(customer=np.arange(120) + 60), '40 of its 120 rows have a "customer".*--use')
    refuses(with_keys, LATER, '"customer", which this table lacks')
    with_days = TRAIN.assign(day=np.arange(300))
    refuses(with_days, LATER.assign(day=np.arange(120) + 249), '50 of its 120 rows are no later in "day"', time="day")
    refuses(TRAIN, LATER.drop(columns="region"), 'It lacks "region"', drop="region", by="region")


def test_a_few_copies_are_left_out_and_a_dropped_column_may_be_absent():
    test = pd.concat([LATER, TRAIN[:5]]).drop(columns="region")
    summary = analyze(TRAIN, "y", drop="region", test=test, sweep_only=True, **QUICK).summary()
    assert summary["test"]["rows"] == 120
    assert any("in the table too are left out" in notice for notice in summary["notices"])


def test_rows_that_are_alike_by_chance_are_tested():
    def coarse(frame):
        return frame.assign(income=(frame["income"] / 1000).round(), debt=frame["debt"].round(1))

    assert analyze(coarse(TRAIN), "y", test=coarse(LATER), sweep_only=True, **QUICK).summary()["test"]["rows"] == 120


def test_another_file_of_the_same_name_gets_its_own_scores_from_the_same_study(run):
    first = json.loads(run("--test", "later.csv", "--json").stdout)
    loans(90, seed=2).to_csv("later.csv", index=False)
    second = json.loads(run("--test", "later.csv", "--json").stdout)
    assert (first["test"]["rows"], second["test"]["rows"]) == (120, 90)
    assert json.loads(run("--test", "later.csv", "--refit-all", "--json").stdout) == second
    assert "test" not in json.loads(run("--json").stdout)

    def n_stored(table):
        with closing(Store().database) as database, database.reading() as connection:
            return connection.scalar(sa.select(sa.func.count()).select_from(table))

    assert (n_stored(jobs), n_stored(test_tables)) == (1, 2)
    assert call_command("delete", "--all", "--yes").returncode == 0
    assert n_stored(test_tables) == 0


def test_no_output_may_overwrite_the_test_file(run, tmp_path):
    before = (tmp_path / "later.csv").read_bytes()
    assert "later.csv" in run("--test", "later.csv", "--scores", "later.csv", code=2).stderr
    assert (tmp_path / "later.csv").read_bytes() == before


def test_a_card_that_learnt_from_the_whole_table_is_judged_only_on_a_test_file(run):
    run("--test", "later.csv", "--export", "models")
    summary = json.loads(run("--test", "later.csv", "--edit", "models/scorecard.rules", "--json").stdout)
    assert summary["edited"]["score"] == summary["test"]["scores"]["scorecard"]
    assert "would flatter it" in run("--edit", "models/scorecard.rules", code=2).stderr


def test_a_run_file_brings_the_test_rows_along(run, tmp_path):
    summary = json.loads(run("--test", "later.csv", "--run-file", "run.zip", "--json").stdout)
    data = (tmp_path / "run.zip").read_bytes()
    run_file = read_run_file(data)
    store = Store()
    with closing(store.database):
        imported = store.import_run(run_file.result, run_file.parquet, "mine", "ann", run_file.test_parquet)
        handle = RunHandle(store, imported.link, "ann")
        handle.set_choices(by=("region",), questions=1)
        assert handle.result(0.02).summary()["test"]["scores"]["logistic"]["mean"] > 0.5
        assert sum(group["rows"] for group in handle.result(0.02).summary()["subgroups"]) == summary["test"]["rows"]
        assert len(handle.test_table().frame) == 120
        assert RunHandle(store, imported.link, "guest").test_table() is None

    damaged = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(data)) as whole, zipfile.ZipFile(damaged, "w") as archive:
        for name in ("about.json", "result.json", "table.parquet"):
            archive.writestr(name, whole.read(name))
    with pytest.raises(InputError, match="damaged"):
        read_run_file(damaged.getvalue())
