"""An infinite number lies beyond every edge, in training and by every route of scoring."""

from functools import cache

import numpy as np
import pandas as pd
import pytest

from ndt_core import load_model, read_table
from ndt_core.exports.score_file import score_file
from ndt_core.reading.new_rows import read_new_frame
from tests.exports import made_up, warehouses
from tests.preparation import mended
from tests.preparation.mended import analysed, csv_of
from tests.support import ROOT, call_command

NEW = pd.DataFrame({"ratio": [np.inf, -np.inf, 0.1, 1.9] * 10, "age": 40.0})
TRUTH = ["bad", "good", "good", "bad"] * 10


def loans(share_infinite, rows=400):
    random = np.random.default_rng(0)
    ratio = random.uniform(0, 2, rows).round(2)
    is_infinite = random.random(rows) < share_infinite
    ratio[is_infinite] = random.choice([np.inf, -np.inf], is_infinite.sum())
    is_bad = (ratio > 1.4) ^ (random.random(rows) < 0.08)
    return pd.DataFrame({"ratio": ratio, "age": random.integers(20, 70, rows), "y": np.where(is_bad, "bad", "good")})


@cache
def result(share_infinite):
    return analysed(loans(share_infinite))


def test_every_spelling_is_read_and_a_declared_one_is_a_gap():
    file = "x,n\n1.5,a\ninf,b\n-Infinity,a\n∞,b\nnan,a\n2,b\n".encode()
    np.testing.assert_array_equal(read_table(file)["x"], [1.5, np.inf, -np.inf, np.inf, np.nan, 2])
    np.testing.assert_array_equal(read_table(file, missing=["inf"])["x"], [1.5, np.nan, -np.inf, np.nan, np.nan, 2])


@pytest.mark.parametrize("share_infinite", [0, 0.03, 0.6])
@pytest.mark.parametrize("name", ["tree", "scorecard", "adtree", "logistic", "boosting"])
def test_each_model_puts_an_infinity_beyond_its_edges(name, share_infinite):
    model = result(share_infinite).model(name)
    for row, huge in enumerate([1e6, -1e6]):
        expected = model.predict_proba(NEW.head(1).assign(ratio=huge))[0]
        assert model.predict_proba(NEW)[row] == pytest.approx(expected)
        assert model.predict_proba(NEW.iloc[[row]])[0] == pytest.approx(expected)
    in_file = score_file(model, csv_of(NEW), strict=True).added["prediction"].tolist()
    assert in_file == model.predict(NEW).tolist()
    assert in_file[0] == "bad"


def test_a_reason_gives_the_infinity_as_it_is():
    scored = score_file(result(0).model("logistic"), csv_of(NEW), explain=True)
    assert "ratio is ∞" in scored.added["reasons"][0]


@pytest.mark.parametrize("database", made_up.DATABASES)
@pytest.mark.parametrize("name", ["tree", "scorecard", "adtree", "logistic"])
def test_both_queries_agree(name, database, request):
    model = result(0.03).model(name)
    with made_up.connected(database, request) as connection:
        assert mended.predicted_by_raw_query(connection, model, NEW) == TRUTH
        if database == "sqlite":
            assert mended.predicted_by_typed_query_in_sqlite(model, NEW) == TRUTH
        else:
            assert mended.predicted_by_typed_query(warehouses.Warehouse(connection), model, NEW) == TRUTH


@pytest.mark.parametrize("target", ["y", "ratio"])
def test_a_run_with_every_output_bears_infinities(target, tmp_path):
    frame = loans(0.2).assign(flag=[0, np.inf] * 200, beyond=[np.inf, -np.inf, np.inf, None] * 100)
    (tmp_path / "t.csv").write_bytes(csv_of(frame))
    outputs = ["--export", tmp_path / "m", "--report", tmp_path / "r.html", "--brief", tmp_path / "b.html"]
    for arguments in (["inspect"], ["run", "--target", target, "--repeats", 2, *outputs]):
        done = call_command(arguments[0], tmp_path / "t.csv", *arguments[1:])
        assert done.returncode == 0, done.stderr
    done = call_command("evaluate", tmp_path / "m/tree.json", tmp_path / "t.csv", "--json", "--by", "flag")
    assert done.returncode == 0, done.stderr
    assert "NaN" not in done.stdout


def test_an_infinite_target_is_left_out():
    frame = loans(0.2)
    model = analysed(frame, "ratio", sweep_only=True).model()
    assert 0 <= model.predict(frame).min() <= model.predict(frame).max() <= 2
    assert model.evaluate(frame)["scores"] == model.evaluate(frame[np.isfinite(frame["ratio"])])["scores"]


@pytest.mark.parametrize("version", ["v1", "v2"])
@pytest.mark.parametrize("name", ["tree", "logistic", "sparse_adtree", "ndt"])
def test_a_model_of_an_old_release_takes_an_infinity_for_a_huge_number(version, name):
    model = load_model(ROOT / "tests/stored" / version / f"{name}.json")
    usual = {"numeric": 1.0, "date": pd.Timestamp("2024"), "categorical": None}
    row = pd.DataFrame([{source.name: usual[source.kind] for source in model.encoder.inputs}])
    numbers = [source.name for source in model.encoder.inputs if source.kind == "numeric"]
    assert numbers
    for column in numbers:
        for sign in (1, -1):
            infinite = row.assign(**{column: sign * np.inf})
            huge = row.assign(**{column: sign * 1e20})
            cells = [read_new_frame(frame, model.expected).cells for frame in (infinite, huge)]
            chances = [model.decision_rule.probabilities(model.scores(row_cells, 1)) for row_cells in cells]
            assert chances[0] == pytest.approx(chances[1])
