"""Every answer names the columns that it rests on."""

import json

import numpy as np
import pandas as pd
import pytest

from ndt_core import analyze
from tests.support import call_command


def rests_on(frame, **options):
    summary = analyze(frame, "y", depth=2, repeats=2, **options).summary()
    return {entry["column"]: entry["share"] for entry in summary["rests_on"]}


def test_shares_are_those_of_the_variance_that_each_column_explains_on_every_route(tmp_path):
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.normal(size=(800, 4)).round(3), columns=["idle", "weak", "days late", "mid"])
    frame["y"] = (3 * frame["days late"] + 2 * frame["mid"] + frame["weak"] + 2 * random.normal(size=800)).round(2)
    frame.to_csv(tmp_path / "t.csv", index=False)
    command = ["run", tmp_path / "t.csv", "--target", "y", "--depth", "2", "--repeats", "2"]

    listed = json.loads(call_command(*command, "--json").stdout)["rests_on"]
    assert [entry["column"] for entry in listed] == ["days late", "mid", "weak"]
    assert [entry["share"] for entry in listed] == pytest.approx([9 / 14, 4 / 14, 1 / 14], abs=0.06)

    printed = call_command(*command, "--brief", tmp_path / "b.html", "--report", tmp_path / "r.html").stdout
    under_the_headline = " ".join(printed.split("\n\n")[1].split())
    assert under_the_headline.startswith('This answer rests on "days late"')
    assert "--drop 'days late'" in under_the_headline
    for name in ("b.html", "r.html"):
        assert "This answer rests on &#34;days late&#34;" in (tmp_path / name).read_text()


def test_what_was_paid_comes_before_what_was_due():
    random = np.random.default_rng(0)
    is_late = random.random(3_000) < 0.04
    due = random.normal(500, 100, 3_000)
    paid = due - 70 * is_late + random.normal(0, 40, 3_000)
    frame = pd.DataFrame({"due": due, "paid": paid, "age": random.normal(size=3_000), "y": is_late})
    assert next(iter(rests_on(frame))) == "paid"


def test_the_items_of_a_list_count_for_the_list():
    random = np.random.default_rng(0)
    items = np.array(["Email", "Chat", "Phone", "Post", "Shop", "App"])
    has_item = random.random((900, 6)) < 0.45
    has_item[:, 5] |= ~has_item.any(axis=1)
    frame = pd.DataFrame({"channels": [", ".join(items[row]) for row in has_item], "x": random.normal(size=900)})
    frame["y"] = has_item[:, :3].sum(axis=1) + 0.3 * frame["x"] + random.normal(0, 0.6, 900)
    result = analyze(frame, "y", depth=2, repeats=2)
    assert len(result.plan.columns) > 3
    assert [entry["column"] for entry in result.summary()["rests_on"]] == ["channels", "x"]


def test_the_telling_column_is_found_among_very_many():
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.normal(size=(300, 100)), columns=[f"c{number:03}" for number in range(100)])
    frame["y"] = frame.sum(axis=1) + 6 * frame["c097"] + random.normal(0, 3, 300)
    assert next(iter(rests_on(frame))) == "c097"
