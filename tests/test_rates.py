"""Counts with an exposure, against a Poisson fit with an offset that is written out here."""

import json
import sqlite3
from contextlib import closing

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import d2_tweedie_score
from sklearn.tree import DecisionTreeRegressor

from ndt_core import InputError, analyze, load_model
from ndt_core.exports.sql.raw import raw_sql
from ndt_core.models.families.tree import seed_tree
from ndt_core.models.registry import LINEAR, SCORECARD, families_for
from ndt_core.reading.reader import table_from_frame
from ndt_core.study.fold import make_fold
from ndt_core.study.problem import make_problem
from ndt_core.study.settings import Settings
from ndt_core.study.splits import RowSplit, draw_split
from ndt_core.tasks.poisson import POISSON_METRICS
from ndt_core.training.network import LabelledRows, Schedule, random_network
from ndt_core.training.trainer import train
from tests.exports import warehouses
from tests.support import call_command

READABLE = ("scorecard", "tree", "tuned_tree", "adtree", "sparse_adtree", "linear")
QUICK = {"depth": 2, "repeats": 2, "sweep_only": True}


def true_rates(frame):
    return 0.4 * np.exp(0.5 * frame["power"] + 0.8 * (frame["area"] == "city") - 0.6 * (frame["age"] > 40))


def policies(rows=1200, seed=0):
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "power": random.normal(size=rows).round(2),
            "age": random.integers(18, 70, rows).astype(float),
            "area": random.choice(["city", "town", "country"], rows),
            "years": random.uniform(0.05, 6, rows).round(2),
        }
    )
    return frame.assign(claims=random.poisson(true_rates(frame) * frame["years"]))


def poisson_with_offset(terms, counts, exposures):
    """Return the fitted rates, by iteratively reweighted least squares on the counts with the offset log(exposure)."""
    design = np.column_stack([np.ones(len(counts)), terms])
    means = counts + 0.5
    for _ in range(30):
        responses = np.log(means / exposures) + (counts - means) / means
        roots = np.sqrt(means)
        coefficients = np.linalg.lstsq(design * roots[:, None], responses * roots, rcond=None)[0]
        means = exposures * np.exp(design @ coefficients)
    return means / exposures


def problem_of(frame, **settings):
    return make_problem(table_from_frame(frame), Settings("claims", **{"exposure": "years"} | settings))


def all_rows_of(frame, depth=2):
    rows = np.arange(len(frame))
    return make_fold(problem_of(frame), 0, RowSplit(rows, rows[:0], rows[:0]), depth).data


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    """The folder of a whole run by the command, and what it printed."""
    folder = tmp_path_factory.mktemp("rates")
    policies().to_csv(folder / "policies.csv", index=False)
    flags = ["--target", "claims", "--exposure", "years", "--repeats", 2, "--depth", 2, "--json"]
    flags += ["--export", folder / "out", "--brief", folder / "brief.html", "--report", folder / "report.html"]
    done = call_command("run", folder / "policies.csv", *flags, TREE_OR_NOT_HOME=str(folder / "home"))
    assert done.returncode == 0, done.stderr
    return folder, json.loads(done.stdout)


def model_of(run, name):
    return load_model(run[0] / "out" / f"{name}.json")


# The fits


@pytest.mark.parametrize("unit", [1, 365.0, 1e-4])
def test_the_linear_model_is_the_poisson_fit_with_an_offset_in_any_unit(unit):
    frame = policies()
    frame["years"] *= unit
    data = all_rows_of(frame)
    path = LINEAR.fit_path(data)
    for step, tolerance in ((1, 0.01), (len(path.sizes) - 1, 1e-3)):
        model = path.model(step)
        terms = data.train.columns.matrix(model.features)
        expected = poisson_with_offset(terms, frame["claims"].to_numpy(float), frame["years"].to_numpy())
        np.testing.assert_allclose(model.scores(data.train.columns)[:, 0], expected, rtol=tolerance)


def test_the_card_is_near_the_poisson_fit_of_its_answers():
    frame = policies(4000)
    data = all_rows_of(frame)
    card = SCORECARD.card(data, 3)
    answers = pd.DataFrame(np.transpose(card.answers(data.train.columns))).astype(str)
    expected = poisson_with_offset(
        pd.get_dummies(answers, dtype=float), frame["claims"].to_numpy(float), frame["years"].to_numpy()
    )
    rates = card.scores(data.train.columns)[:, 0]
    assert np.abs(np.log(rates / expected)).mean() < 0.05
    assert rates @ frame["years"] == pytest.approx(frame["claims"].sum(), rel=0.02)


@pytest.mark.parametrize("seed", range(4))
def test_a_tree_splits_where_scikit_learns_poisson_tree_does(seed):
    frame = policies(500, seed)[["power", "age", "years", "claims"]]
    data = all_rows_of(frame, depth=1)
    rates = seed_tree(data).cut_at(1).scores(data.train.columns)[:, 0]
    peer = DecisionTreeRegressor(criterion="poisson", max_depth=1, min_samples_leaf=5)
    peer.fit(frame[["power", "age"]], frame["claims"] / frame["years"], sample_weight=frame["years"])
    np.testing.assert_allclose(rates, peer.predict(frame[["power", "age"]]), rtol=0.03)


@pytest.mark.parametrize("settings", [{}, {"engine": "torch", "sweep_only": True}, {"protocol": "paper"}], ids=str)
def test_every_contender_learns_the_rate(settings):
    frame = policies(2000)
    problem = problem_of(frame, **settings)
    fold = make_fold(problem, 0, draw_split(problem, 0), depth=3)
    truth = true_rates(frame).to_numpy()[fold.split.test]
    for name, family in families_for(problem.task, problem.settings.sweep_only).items():
        path = family.kept_path(fold.data)
        step = int(fold.validate(path).argmax())
        rates = path.model(step).scores(fold.test.columns)[:, 0]
        np.testing.assert_allclose(rates, path.scores(fold.test.columns)[step, :, 0], rtol=1e-3)
        assert rates.min() > 0, name
        assert rates.mean() == pytest.approx(truth.mean(), rel=0.15), name
        assert name == "mean" or np.corrcoef(rates, truth)[0, 1] > 0.7, name


def test_rows_with_no_event_get_a_rate_above_zero():
    frame = policies()
    frame.loc[frame["area"] == "town", "claims"] = 0
    data = all_rows_of(frame)
    for name, family in families_for(data.task).items():
        rates = family.kept_path(data.with_validation()).scores(data.train.columns)
        assert 0 < rates.min() < rates.max() * 1.001 < 100, name


def test_both_engines_train_alike_by_the_poisson_loss():
    random = np.random.default_rng(0)
    values = random.normal(size=(150, 4))
    rows = LabelledRows(values, random.poisson(np.exp(values[:, 0])) * 0.7, random.uniform(0.5, 2, 150))
    networks = [random_network((4, 5, 1), steepness, random) for steepness in (0.0, 1.0)]
    schedule = Schedule(rate=0.01, batch=32, max_epochs=3, loss="poisson")
    ours, theirs = (
        train(networks, rows, rows, schedule, np.random.default_rng(1), name) for name in ("lanes", "torch")
    )
    np.testing.assert_allclose(ours.losses, theirs.losses, rtol=2e-4)
    np.testing.assert_allclose(ours.networks[0].layers[0], theirs.networks[0].layers[0], atol=2e-4)


# The score


def test_the_score_is_scikit_learns_and_a_rows_influence_is_what_leaving_it_out_does():
    frame = policies(300)
    truth = (frame["claims"] / frame["years"]).to_numpy()
    weights = frame["years"].to_numpy()
    scores = true_rates(frame).to_numpy()[:, None]
    metric = POISSON_METRICS["d2_poisson"]
    whole = d2_tweedie_score(truth, scores[:, 0], sample_weight=weights, power=1)
    assert metric.measure(truth, scores, weights) == pytest.approx(whole)

    falls = []
    for row in range(len(truth)):
        kept = np.arange(len(truth)) != row
        falls.append(whole - d2_tweedie_score(truth[kept], scores[kept, 0], sample_weight=weights[kept], power=1))
    influence = metric.by_row(truth, scores, weights) / len(truth)
    assert np.corrcoef(influence, falls)[0, 1] > 0.99
    assert influence.std() == pytest.approx(np.std(falls), rel=0.1)
    assert np.isfinite(metric.measure(truth, 0 * scores, weights))


def test_the_metric_alone_gives_a_count_the_poisson_loss():
    result = analyze(policies(), "claims", metric="d2_poisson", **QUICK)
    assert result.summary()["metric"] == "d2_poisson"
    assert "years" in result.plan.columns
    assert result.model("ndt").predict(policies()).min() > 0


# The run


def test_the_run_says_that_it_is_about_a_rate(run):
    folder, summary = run
    assert (summary["task"], summary["metric"], summary["exposure"]) == ("regression", "d2_poisson", "years")
    assert [entry["column"] for entry in summary["left_out"]] == ["years"]
    assert "years" not in [entry["column"] for entry in summary["rests_on"]]
    for file in ("brief.html", "report.html", *(f"out/{name}.txt" for name in READABLE)):
        assert "claims per unit of years" in (folder / file).read_text(), file


def test_the_factors_of_a_formula_multiply_to_its_prediction(run):
    model = model_of(run, "linear")
    row = {"power": 1.5, "age": 30.0, "area": "city"}
    product = 1.0
    for line in model.rules().splitlines():
        words = line.split()
        if line.startswith("Start at"):
            product *= float(words[2].rstrip("."))
        elif line.startswith("×") and words[1] == "for":
            product *= float(words[0][1:]) ** (row[words[5]] / float(words[3]))
        elif line.startswith("×") and line.endswith("is city"):
            product *= float(words[0][1:])
    assert product == pytest.approx(model.predict(pd.DataFrame([row]))[0], rel=1e-4)


@pytest.mark.parametrize("name", [*READABLE, "boosting", "ndt"])
def test_predict_gives_the_rate_and_with_an_exposure_the_count(run, name, tmp_path):
    new = policies(200, seed=1).drop(columns="claims")
    new.loc[:2, "years"] = [0, np.nan, -1]
    rates = model_of(run, name).predict(new.drop(columns="years"))
    counts = rates * new["years"].where(new["years"] >= 0)
    np.testing.assert_allclose(model_of(run, name).predict_count(new), counts)

    for frame in (new, new.drop(columns="years")):
        frame.to_csv(tmp_path / "new.csv", index=False)
        out = tmp_path / f"scored {len(frame.columns)}.csv"
        done = call_command(
            "predict", run[0] / "out" / f"{name}.json", tmp_path / "new.csv", "--explain", "--output", out
        )
        assert done.returncode == 0, done.stderr
        scored = pd.read_csv(out)
        np.testing.assert_allclose(scored["prediction"], rates, rtol=1e-8)
        if "years" in frame:
            np.testing.assert_allclose(scored["expected_count"], counts, rtol=1e-8)
        else:
            assert "expected_count" not in scored
    if name in ("adtree", "linear", "boosting"):
        assert scored["reasons"].str.contains("(×", regex=False).all()


@pytest.mark.parametrize("database", warehouses.WAREHOUSES)
def test_the_typed_query_gives_the_same_in_every_dialect(run, database, request):
    new = policies(60, seed=2).drop(columns="claims")
    types = dict.fromkeys(("power", "age", "years"), "double precision")
    with warehouses.opened(database, request) as warehouse:
        warehouse.fill(new.to_dict("list"), types)
        for name in (*READABLE, "boosting"):
            model = model_of(run, name)
            answer = warehouse.score(model)
            np.testing.assert_allclose(np.array(answer["prediction"], float), model.predict(new), rtol=1e-9)
            np.testing.assert_allclose(np.array(answer["expected_count"], float), model.predict_count(new), rtol=1e-9)


def test_the_raw_query_needs_no_exposure(run):
    new = policies(60, seed=2).drop(columns=["claims", "years"])
    with closing(sqlite3.connect(":memory:")) as connection:
        new.astype(str).to_sql("data", connection, index=False)
        for name in (*READABLE, "boosting"):
            model = model_of(run, name)
            np.testing.assert_allclose(pd.read_sql(raw_sql(model), connection)["prediction"], model.predict(new))


def test_later_rows_are_judged_as_rates(run):
    model = model_of(run, "scorecard")
    later = policies(3000, seed=3)
    checked = model.evaluate(pd.concat([later, later.head(5).assign(years=0)]), by=["area"])
    expected = d2_tweedie_score(
        later["claims"] / later["years"], model.predict(later), sample_weight=later["years"], power=1
    )
    assert checked["scores"]["d2_poisson"]["mean"] == pytest.approx(expected)
    assert checked["promised"]["d2_poisson"]["low"] < expected < checked["promised"]["d2_poisson"]["high"] + 0.1
    assert checked["outcome"]["observed"] == pytest.approx(later["claims"].sum() / later["years"].sum())
    assert 0.72 < checked["decision"]["in_range"]["mean"] < 0.9
    assert any("5 rows where it is missing, zero or negative" in notice for notice in checked["notices"])

    assert not any(column["flagged"] for column in model.evaluate(later.drop(columns=["claims", "years"]))["drift"])
    with pytest.raises(InputError, match='cannot be judged without "years"'):
        model.evaluate(later.drop(columns="years"))


def test_a_policy_may_add_or_multiply():
    frame = policies()
    options = {"exposure": "years", "depth": 2, "repeats": 2}
    is_city = frame["area"] == "city"
    fitted = analyze(frame, "claims", policy="area is city: ?\n", **options).model("policy").predict(frame)
    for rows in (is_city, ~is_city):
        assert fitted[rows].mean() == pytest.approx(frame["claims"][rows].sum() / frame["years"][rows].sum(), rel=0.1)
    typed = "area is city: 2\nstart at 0.3\neach point adds 0.25\n"
    added = analyze(frame, "claims", policy=typed, **options).model("policy").predict(frame)
    np.testing.assert_allclose(added, 0.3 + 0.5 * is_city)


# The rows


def test_weights_and_counts_multiply_the_exposure():
    frame = policies(200).assign(w=[1.0, 3.0] * 100, n=[1, 1, 2, 0] * 50)
    problem = problem_of(frame, weight="w", count="n")
    repeated = frame.loc[frame.index.repeat(frame["n"])]
    weights = repeated["years"] * repeated["w"]
    np.testing.assert_allclose(problem.weights, weights / weights.mean())
    np.testing.assert_allclose(problem.targets, repeated["claims"] / repeated["years"])
    assert list(problem.cells) == ["age", "area", "power"]


def test_rows_with_no_exposure_are_left_out_and_counted():
    frame = policies(200)
    frame.loc[:4, ["years", "claims"]] = [[0, 0], [0, 2], [0, 0], [np.nan, 1], [np.nan, 0]]
    problem = problem_of(frame)
    assert problem.rows.tolist() == list(range(5, 200))
    said = " ".join(notice.text for notice in problem.notices)
    assert 'no "years" are left out: 2 of' in said
    assert "is zero are left out: 3 of" in said
    assert "1 had events all the same" in said


def test_a_target_of_two_values_is_still_a_rate():
    frame = policies(400)
    assert not problem_of(frame.assign(claims=frame["claims"].clip(upper=1))).classes


@pytest.mark.parametrize(
    ("change", "settings", "words"),
    [
        (lambda frame: frame.assign(years=frame["years"].mask(frame.index == 7, -1)), {}, "negative in 1 row.* row 8"),
        (lambda frame: frame.assign(years=0.0), {}, "whose exposure"),
        (lambda frame: frame.assign(claims=frame["claims"] - 1), {}, "so it counts no events"),
        (lambda frame: frame.assign(claims=3 * frame["years"]), {}, "the same in every row"),
        (lambda frame: frame.assign(claims=frame["area"]), {}, "holds labels"),
        (lambda frame: frame, {"exposure": "area"}, "does not hold numbers"),
        (lambda frame: frame, {"exposure": "yaers"}, 'Did you mean "years"'),
        (lambda frame: frame, {"exposure": "claims"}, "cannot also be the target"),
        (lambda frame: frame, {"weight": "years"}, "cannot also be the target, the weight"),
        (lambda frame: frame, {"cut": [1]}, "makes the target a rate"),
        (lambda frame: frame, {"metric": "roc_auc"}, "does not suit"),
    ],
)
def test_what_gives_no_rate_is_refused(change, settings, words):
    with pytest.raises(InputError, match=words):
        analyze(change(policies(200)), "claims", **{"exposure": "years"} | settings, **QUICK)


def test_an_exposure_is_offered_by_its_name_and_its_data_together():
    def is_offered(frame):
        problem = problem_of(frame, exposure=None, task="regression")
        return any(notice.kind == "exposure" for notice in problem.notices)

    frame = policies()
    assert is_offered(frame.rename(columns={"years": "policy_years"}))
    assert not is_offered(frame)
    assert not is_offered(frame.rename(columns={"age": "sun_exposure"}))
