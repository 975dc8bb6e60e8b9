"""The `predict` command, the reasons for a prediction, and the notices about the rows."""

import io
import re
from collections import Counter
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from ndt_core.exports.score_file import score_file
from ndt_core.models.forms.linear import LinearModel
from ndt_core.models.model import Model
from ndt_core.models.registry import FAMILIES
from ndt_core.notices import texts_of
from ndt_core.reading.new_rows import read_new_file
from ndt_core.tables.column_format import ColumnFormat
from ndt_core.tables.encoding.encoder import Encoder
from ndt_core.tables.encoding.features import Feature, Input
from ndt_core.tasks.number_rule import NumberRule
from tests import support
from tests.exports.customers import customers, fitted
from tests.views.fitting import as_number, refitter_for


def with_event(model):
    return replace(model, decision_rule=replace(model.decision_rule, event=1, cutoff=0.3))


def predict(folder, model, *flags, data=None):
    model.save(folder / "model.json")
    (folder / "new.csv").write_bytes(data or customers(60, 1).to_csv(index=False).encode())
    return support.call_command("predict", folder / "model.json", folder / "new.csv", *flags)


def printed(done):
    assert done.returncode == 0, done.stderr
    return pd.read_csv(io.StringIO(done.stdout))


@pytest.mark.parametrize(
    ("model", "flags", "added"),
    [
        (lambda: fitted("tree"), [], ["prediction", "probability"]),
        (lambda: with_event(fitted("adtree")), [], ["prediction", "probability", "event_probability", "action"]),
        (lambda: fitted("tree", "spend"), ["--explain"], ["prediction", "low", "high", "rule", "reasons", "check"]),
        (lambda: fitted("scorecard"), ["--explain"], ["prediction", "probability", "points", "reasons", "check"]),
        (lambda: fitted("boosting"), ["--explain"], ["prediction", "probability", "reasons", "check"]),
        (lambda: fitted("logistic"), ["--explain"], ["prediction", "probability", "reasons", "check"]),
    ],
)
def test_the_new_columns_follow_the_files_own(tmp_path, model, flags, added):
    assert list(printed(predict(tmp_path, model(), *flags))) == [*customers(), *added]


def test_a_ranked_list_starts_with_the_likeliest_event_and_needs_one(tmp_path):
    model = with_event(fitted("logistic"))
    ranked = printed(predict(tmp_path, model, "--ranked"))
    assert (len(ranked), ranked["event_probability"].is_monotonic_decreasing) == (60, True)
    np.testing.assert_allclose(ranked["event_probability"], model.predict_proba(ranked)[:, 1], atol=1e-4)
    assert (ranked["prediction"] == "yes").tolist() == (ranked["event_probability"] >= 0.3).tolist()
    refused = predict(tmp_path, fitted("logistic"), "--ranked")
    assert (refused.returncode, "no event" in refused.stderr) == (2, True)


def test_a_file_keeps_its_format_and_standard_output_is_comma_csv(tmp_path):
    data = customers(20, 1).assign(note="=1+1").to_csv(index=False, sep=";", decimal=",").encode()
    assert set(printed(predict(tmp_path, fitted("logistic"), data=data))["note"]) == {"'=1+1"}
    done = predict(tmp_path, fitted("logistic"), "--output", tmp_path / "out.csv", "--raw", data=data)
    assert (done.returncode, done.stdout) == (0, "")
    for own, written in zip(data.splitlines()[1:], (tmp_path / "out.csv").read_bytes().splitlines()[1:], strict=True):
        assert re.fullmatch(re.escape(own) + rb";(yes|no);[01](,\d+)?", written)
    refused = predict(tmp_path, fitted("logistic"), "--output", tmp_path / "new.csv", data=data)
    assert (refused.returncode, (tmp_path / "new.csv").read_bytes()) == (2, data)


def scored(model, frame, **options):
    return score_file(model, frame.to_csv(index=False).encode(), **options)


def test_a_trees_rule_is_the_one_that_its_list_gives_that_number():
    model = fitted("tree")
    for row in scored(model, customers(100, 1).dropna(), explain=True).added.itertuples():
        assert f"\n{row.rule}. If {row.reasons}: predict {row.prediction}." in model.rules()


def test_an_adtrees_reasons_are_its_values_summed_by_column():
    model, frame = fitted("adtree"), customers(40, 1)
    rows = scored(model, frame, explain=True)
    (tree,), columns = model.form.trees, model.encoder.encode(read_new_file(rows.data, model.expected).cells)
    reached = tree.rows_at(columns)
    for row in rows.added.itertuples():
        sums, sign = Counter(), 1 if row.prediction == "yes" else -1
        for node in (node for node in range(1, len(reached)) if row.Index in reached[node]):
            sums[tree.decisions[(node - 1) // 2].condition.features[0].column] += sign * tree.values[node, 0]
        strongest = [(name, f"{value:.2f}") for name, value in sums.most_common(3) if value > 0]
        assert re.findall(r"(\w+) is [^(]+\([+−]?([\d.]+)\)", row.reasons) == strongest


@pytest.mark.parametrize("name", ["tree", "adtree", "sparse_adtree", "scorecard", "logistic", "boosting"])
def test_no_column_is_named_twice_and_a_gap_is_a_reason(name):
    frame = customers(1500, 2).drop(columns="spend").rename(columns={"left": "y"})
    frame.loc[(frame["y"] == "yes") & (frame.index % 2 == 0), "fee"] = np.nan
    model = refitter_for(frame).refit(FAMILIES[name], *{"tree": [0], "boosting": [0, 25]}.get(name, [4])).model
    reasons = scored(model, frame, explain=True).added["reasons"]
    assert max(reasons.str.count(rf"\b{column}\b").max() for column in ("fee", "plan", "tenure")) == 1
    assert reasons[frame["fee"].isna() & (frame["y"] == "yes")].str.contains("fee is missing").mean() > 0.9
    assert not reasons[frame["fee"].notna()].str.contains("is missing").any()


def test_boostings_reasons_add_up_to_its_prediction():
    model, frame = fitted("boosting", "spend"), customers(50, 1)
    added = scored(model, frame, explain=True).added
    parts = [sum(map(as_number, re.findall(r"\(([+−][\d.,]+)\)", each))) for each in added["reasons"]]
    assert np.ptp(added["prediction"] - parts) < 0.01 * np.ptp(added["prediction"])


def test_a_linear_models_first_reason_is_the_column_that_moves_the_row_most():
    frame = customers(3, 1).assign(tenure=[1, 36, 36], fee=[70, 120, 70], plan=["yearly", "yearly", "monthly"])
    reasons = scored(fitted("linear", "spend"), frame, explain=True).added["reasons"]
    assert (reasons[0].startswith("tenure is 1 (−"), reasons[1].startswith("fee is 120 (+")) == (True, True)


def test_notices_warn_of_far_values_and_a_jump_in_gaps_and_say_what_a_gap_became():
    model, frame = fitted("logistic"), customers(300, 1)
    assert scored(model, frame).warnings == ()
    changed = frame.assign(tenure=frame["tenure"] * 30, fee=frame["fee"].mask(frame.index % 2 == 0))
    rows = scored(model, changed)
    notices = " ".join(texts_of((*rows.warnings, *rows.notices)))
    assert '"tenure" is about 30 times larger here than in training' in notices
    one_far_row = scored(model, frame.assign(tenure=frame["tenure"].mask(frame.index == 0, 900)))
    assert '"tenure" is far outside its range in training in 1 row' in one_far_row.warnings[0].text
    assert re.search(r'"fee" is missing in 5\d% of these rows, against [\d.]+% in training', notices)
    filled = float(re.search(r'filled with "([\d.]+)", the training median', notices)[1])
    assert filled == pytest.approx(customers()["fee"].median(), abs=1)


def test_every_row_that_can_be_scored_is_scored(tmp_path):
    model, rows = fitted("logistic"), customers(60, 1).assign(note="none", more="none")
    total = rows.select_dtypes("number").sum().to_frame().T.assign(note="Total")
    with_total = predict(tmp_path, model, data=pd.concat([rows, total]).to_csv(index=False).encode())
    assert printed(with_total)["prediction"].notna().tolist() == [True] * 61
    assert "Found 1 total row, on line 62" in with_total.stderr

    torn = rows.to_csv(index=False).removesuffix("ne,none\n")
    assert printed(predict(tmp_path, model, data=torn.encode()))["prediction"].tolist() == model.predict(rows).tolist()


def test_a_column_of_which_the_model_knows_no_level_is_scored(tmp_path):
    form = LinearModel((Feature("note", "gap"),), np.zeros(1), np.ones((1, 1)), np.zeros(1))
    model = Model("y", Encoder((Input("note", "categorical", format=ColumnFormat()),)), form, NumberRule())
    assert printed(predict(tmp_path, model, data=b"n,note\n1,late\n2,\n"))["prediction"].tolist() == [0, 1]
