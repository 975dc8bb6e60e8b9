"""No model that is offered ever goes against a direction, and reversals are those that a sweep finds."""

from dataclasses import replace
from itertools import product

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import lsq_linear

from ndt_core import InputError, analyze
from ndt_core.models.condition import Condition
from ndt_core.models.directions import Directions
from ndt_core.models.forms.rules import Rules
from ndt_core.models.model import Model
from ndt_core.models.model_file import parse_model
from ndt_core.models.moves import moves_of
from ndt_core.models.registry import FAMILIES
from ndt_core.models.reversals import broken_directions
from ndt_core.models.rule_tree import RuleTree, TreeDecision
from ndt_core.runs.run_file import read_run_file, write_run_file
from ndt_core.tables.encoding.encoder import Encoder
from ndt_core.tables.encoding.features import Feature, Input
from ndt_core.tasks.number_rule import NumberRule
from ndt_core.views.files.report import report_html
from tests.models.samples import prepare
from tests.study.applicants import SWEEPS, analysed, applicants, steps


def strange_rows(seed):
    """With many gaps, new levels and wild values."""
    rows, random = applicants(40, seed).drop(columns="y").astype({"grade": object}), np.random.default_rng(seed)
    rows.loc[::5, "job"], rows.loc[1::7, "grade"], rows.loc[2::9, "age"] = "pilot", "unheard of", 1e7
    return rows.mask(random.random(rows.shape) < 0.15)


def directed(classes, event):
    given = {"increasing": ("since",), "decreasing": ("income", "grade"), "towards": event}
    return analysed(classes, **given)


@pytest.mark.parametrize(("classes", "event"), [(2, "bad"), (2, "good"), (3, "bad"), (3, "late"), (0, None)])
def test_no_offered_model_of_any_size_breaks_a_direction(classes, event):
    result, refitter = directed(classes, event)
    models = [each.model for name in result.decision.offered for each in result.decision.obeying(name)]
    for name in ("scorecard", "tuned_tree", "logistic" if classes else "linear"):
        family = result.plan.family(name)
        models.append(refitter.refit(family, len(family.kept_path(refitter.fold.data).sizes) - 1).model)
    moved = 0
    for seed, model in enumerate(models):
        loaded = parse_model(model.to_json().encode())
        assert not broken_directions(loaded.form, loaded.words, refitter.problem.directions)
        for column, sign in (("income", -1), ("grade", -1), ("since", 1)):
            if column in loaded.encoder.by_name:
                found = sign * steps(loaded, strange_rows(seed), column, event)
                assert found.min() >= -1e-12, (model.title, column)
                moved += found.max() > 0
    assert moved > 5
    assert {"ndt", "boosting"}.isdisjoint(result.summary()["sizes"])


@given(st.integers(0, 10**6), st.sampled_from([2, 3, "number"]), st.sampled_from(["scorecard", "tuned_tree", "linear"]))
@settings(max_examples=25)
def test_no_direction_is_broken_on_any_table(seed, kind, name):
    random = np.random.default_rng(seed)
    values = random.integers(0, 12, (160, 3)).astype(float)
    signal = sum(random.normal(size=12)[each] for each in values.T.astype(int)) + values @ random.normal(size=3) / 4
    values[random.random(values.shape) < 0.1] = np.nan
    targets = signal if kind == "number" else pd.qcut(signal, kind, labels=False)
    signs = dict(zip("01", random.choice([-1, 1], 2).tolist(), strict=True))
    directions = Directions(signs, {2: 1, 3: seed % 3, "number": 0}[kind])
    data, _ = prepare(values, targets, 120, 40, weights=random.uniform(0.2, 3, 160), directions=directions)
    family = FAMILIES["logistic" if name == "linear" and kind != "number" else name]
    family = replace(family, directed=True, **{"teachers": ()} if name == "scorecard" else {})
    grid = np.array(list(product([*range(-1, 13), np.nan], repeat=3)))
    scores = family.fit_path(data).scores(prepare(grid, np.zeros(len(grid)))[1])
    if kind != "number":
        scores = data.task.decision_rule(data.train.targets).probabilities(scores)
    cube = scores[..., directions.event].reshape(-1, 15, 15, 15)
    assert (signs["0"] * np.diff(cube[:, :14], axis=1)).min() >= -1e-12
    assert (signs["1"] * np.diff(cube[:, :, :14], axis=2)).min() >= -1e-12


def test_a_directed_linear_model_is_scipys_bounded_least_squares():
    random = np.random.default_rng(0)
    values = random.normal(size=(300, 4)) @ random.normal(size=(4, 4))
    targets = values @ [1, -1, 0.5, 2] + random.normal(size=300)
    data, columns = prepare(values, targets, directions=Directions({"0": -1, "1": -1}))
    found = replace(FAMILIES["linear"], directed=True).fit_path(data).scores(columns)[-1, :, 0]
    matrix = np.column_stack([values, np.ones(300)])
    best = lsq_linear(matrix, targets, (-np.inf, [0, 0, np.inf, np.inf, np.inf])).x
    np.testing.assert_allclose(found, matrix @ best, atol=0.02)


@given(st.integers(0, 10**6), st.booleans())
@settings(max_examples=150)
def test_the_exact_check_finds_just_the_ways_that_trying_every_row_does(seed, adds):
    random, decisions, leaves = np.random.default_rng(seed), [], [0]
    for number in range(int(random.integers(1, 7))):
        role = "gap" if random.random() < 0.15 else "value"
        feature = Feature(str(random.choice(list("abc"))), role, float(random.integers(0, 4)) * (role != "gap"))
        parent = int(random.integers(2 * number + 1)) if adds else leaves.pop(int(random.integers(len(leaves))))
        decisions.append(
            TreeDecision(parent, Condition((feature,), (1.0,), 0.5 + random.integers(3) * (role != "gap")))
        )
        leaves += [2 * number + 1, 2 * number + 2]
    values = random.integers(-3, 4, (2 * len(decisions) + 1, 1)).astype(float)
    values[[] if adds else [each.parent for each in decisions]] = 0
    encoder = Encoder(tuple(Input(name, "numeric") for name in "abc"))
    model = Model("y", encoder, Rules((RuleTree(tuple(decisions), values),)), NumberRule())
    grid = np.array(list(product([0, 1, 2, 3, np.nan], repeat=3)))
    cube = model.scores(dict(zip("abc", grid.T, strict=True)), len(grid)).reshape(5, 5, 5)
    moves = moves_of(model.description, model.words, 0, list("abc"))
    for axis, name in enumerate("abc"):
        assert moves.ways[name] == set(np.sign(np.diff(cube.take(range(4), axis), axis=axis)).ravel()) - {0}
    assert moves.is_exact


def test_reversals_are_the_columns_in_which_a_sweep_goes_both_ways():
    result, rows = analysed()[0], applicants(150, 5).drop(columns="y")
    listed = {(each["model"], each["column"]) for each in result.summary()["reversals"]}
    assert {("scorecard", "income"), ("adtree", "income"), ("boosting", "income")} <= listed
    for name in ("scorecard", "logistic", "tree"):
        for column in SWEEPS.keys() & result.model(name).encoder.by_name.keys():
            found = steps(result.model(name), rows, column, "bad")
            assert ((name, column) in listed) == (found.min() < -1e-9 and found.max() > 1e-9), (name, column)
    assert not [each for each in directed(2, "bad")[0].summary()["reversals"] if each["column"] in ("income", "grade")]


def test_the_rivals_stay_free_and_the_cost_of_the_directions_is_told_on_its_own():
    free, (result, _) = analysed()[0].summary(), directed(2, "good")
    found = result.summary()
    for name in ("boosting", "sparse_adtree"):
        assert found["scores"][name] == free["scores"][name]
    assert found["scores"]["free_scorecard"] == free["scores"]["scorecard"]
    best_free = max(found["scores"][name] for name in ("tree", "adtree", "free_scorecard", "free_tuned_tree"))
    cost, price = found["directions"]["cost"], found["verdict"]["price"]
    assert price["rules"] in ("scorecard", "tuned_tree")
    assert 0 < cost["low"] < cost["mean"] == pytest.approx(best_free - found["scores"][price["rules"]])
    assert "They cost plain rules" in found["verdict"]["text"]
    again = read_run_file(write_run_file("x", result, None)).result
    assert again.summary() == found
    assert "As income rises, the chance of good never rises." in report_html(again, "x") + again.model().rules()
    with pytest.raises(InputError, match="cannot be shown to obey"):
        again.model("boosting")


def test_it_warns_only_where_the_data_clearly_go_the_other_way():
    results = [directed(2, event)[0] for event in ("good", "bad")]
    warned = [[notice.column for notice in result.notices if notice.kind == "direction"] for result in results]
    assert ["income" in columns for columns in warned] == [True, False]


@pytest.mark.parametrize(
    ("classes", "options", "message"),
    [
        (3, {"increasing": "age"}, "needs an event"),
        (2, {"increasing": "job"}, "no order"),
        (2, {"increasing": "incme"}, 'Did you mean "income"'),
        (2, {"increasing": "age", "decreasing": "age"}, "Choose one"),
        (2, {"increasing": "age", "drop": "age"}, "No model reads"),
        (2, {"increasing": "age", "event": "worse"}, "no class"),
        (2, {"increasing": "age", "sweep_only": True}, "sweep alone"),
    ],
)
def test_a_direction_that_cannot_be_gets_a_plain_message(classes, options, message):
    with pytest.raises(InputError, match=message):
        analyze(applicants(200, classes=classes), "y", **options)
