"""A new family takes one class and one registration, as here."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path as File

import numpy as np
import pandas as pd

from ndt_core import load_model
from ndt_core.models.condition import Condition
from ndt_core.models.family import Family, Path
from ndt_core.models.registry import FAMILIES
from ndt_core.models.rules import Decision, Rules, RuleTree
from ndt_core.tables.encoding.features import Feature
from tests import support


class SignOfTheSum(Family):
    """Guesses the second class where the first few columns add up to more than zero."""

    def fit_path(self, data):
        features = tuple(Feature(name, "value") for name in data.train.columns.inputs)
        values = np.log([[1, 1], [0.9, 0.1], [0.1, 0.9]])
        conditions = [Condition(features[:count], (1.0,) * count, 0.0) for count in range(1, len(features) + 1)]
        models = [Rules((RuleTree((Decision(0, each),), values),)) for each in conditions]
        return Path.of(models, [f"{len(each.features)} columns" for each in conditions], data)


def test_a_toy_family_is_scored_listed_and_exported(monkeypatch, tmp_path):
    monkeypatch.setitem(FAMILIES, "toy", SignOfTheSum("Toy sum", "the toy sum", "slanted"))
    monkeypatch.chdir(tmp_path)
    (frame := support.plane()).to_csv("plane.csv", index=False)
    command = ["run", "plane.csv", "--target", "y", "--depth", 2, "--repeats", 3]
    outputs = ["--export", "out", "--report", "r.html", "--scores", "s.csv", "--json"]
    found = json.loads(support.call_command(*command, *outputs, TREE_OR_NOT_WORKERS="1").stdout)
    assert (found["scores"]["toy"], found["sizes"]["toy"]) == (1, 7)
    assert found["verdict"]["price"]["rival"] == "toy"
    assert "Toy sum" in support.call_command(*command).stdout
    assert "Toy sum" in File("r.html").read_text(encoding="utf-8")
    assert "toy" in set(pd.read_csv("s.csv")["contender"])
    assert load_model("out/toy.json").predict(frame).tolist() == frame["y"].tolist()
    assert File("out/toy.svg").exists()
    with closing(sqlite3.connect(":memory:")) as connection:
        frame.to_sql("data", connection)
        assert [row[-1] for row in connection.execute(File("out/toy.sql").read_text())] == frame["y"].tolist()
