import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from ndt_core import InputError, analyze
from ndt_core.decision.choices import Choices
from ndt_core.decision.deciding import decide
from ndt_core.decision.refitter import Refitter
from ndt_core.notices import texts_of
from ndt_core.reading.reader import table_from_frame
from ndt_core.study.differences import signed_rank_p_value
from ndt_core.study.fold import make_fold
from ndt_core.study.plan import make_plan
from ndt_core.study.problem import make_problem
from ndt_core.study.repetition import fit_rivals, record_of, run_repetition, sweep
from ndt_core.study.settings import Settings
from ndt_core.study.splits import draw_split
from ndt_core.study.study import Study
from tests import support


@pytest.mark.parametrize(("protocol", "gammas"), [("standard", 16), ("paper", 36)])
def test_the_summary_holds_the_promised_keys(protocol, gammas):
    result = analyze(support.messy(200, classes=3), "y", protocol=protocol, depth=3, repeats=4)
    found = json.loads(json.dumps(result.summary(), allow_nan=False))
    assert found["gammas"] == sorted(found["gammas"], reverse=True)
    assert len(found["gammas"]) == len(found["curve"]["score"]) == len(found["curve"]["agreement"]) == gammas
    assert found["agreement"] == found["curve"]["agreement"][found["gammas"].index(found["gamma_star"])]
    assert (found["metric"], found["depth"], len(found["scores"])) == ("accuracy", 3, 10)
    assert found["verdict"]["recommended"] in found["scores"]
    assert [(test["a"], test["b"]) for test in found["wilcoxon"]] == [
        ("ndt", "tree"),
        ("ndt", "network"),
        ("network", "tree"),
    ]
    right = [result.board.scores(name) * result.study.records[0].test_rows for name in ("ndt", "network")]
    assert found["wilcoxon"][1]["p_value"] == pytest.approx(signed_rank_p_value(np.subtract(*np.round(right))))
    if protocol == "paper":
        assert found["scores"]["ndt"] == pytest.approx(max(found["curve"]["score"]))
        assert any("with gaps" in notice for notice in found["notices"])


def test_the_number_of_threads_changes_nothing(monkeypatch):
    found = []
    for threads in "13":
        monkeypatch.setenv("TREE_OR_NOT_WORKERS", threads)
        found.append(analyze(support.messy(200), "y", repeats=4).study.records)
    assert found[0] == found[1]
    assert found[0] != analyze(support.messy(200), "y", repeats=4, seed=1).study.records


def test_a_sweep_alone_gives_the_same_curve_and_no_verdict():
    alone, whole = (analyze(support.plane(), "y", repeats=3, sweep_only=only).summary() for only in (True, False))
    assert alone["curve"] == whole["curve"]
    assert (list(alone["scores"]), alone["verdict"], len(alone["wilcoxon"])) == (["tree", "ndt"], None, 1)


@pytest.mark.parametrize("protocol", ["standard", "paper"])
def test_both_engines_draw_the_same_curve(protocol):
    lanes, torch = (
        analyze(
            support.plane(160), "y", protocol=protocol, depth=2, repeats=3, engine=engine, sweep_only=True
        ).summary()
        for engine in ("lanes", "torch")
    )
    np.testing.assert_allclose(lanes["curve"]["score"], torch["curve"]["score"], atol=0.03)


def test_nothing_is_picked_on_the_test_part_nor_on_the_final_models_held_out_rows():
    table = table_from_frame(support.messy(300))
    problem = make_problem(table, Settings("y"))
    plan, split = make_plan(table, problem), draw_split(problem, 0)
    targets, amounts = problem.targets.copy(), problem.cells['the "amount"'].copy()
    targets[split.test], amounts[split.test] = 1 - targets[split.test], 1e6
    spoilt = replace(problem, targets=targets, cells={**problem.cells, 'the "amount"': amounts})
    picks, scores = [], []
    for each in (problem, spoilt):
        fold = make_fold(each, 0, split, plan.depth)
        rivals = fit_rivals(fold, plan)
        record = record_of(fold, plan, 0, sweep(fold), rivals)
        fitted = {name: path.scores(fold.data.train.columns).tolist() for name, path in rivals.items()}
        settings = {name: outcome.setting for name, outcome in record.outcomes.items()}
        study = Study.of(plan, [record, run_repetition(each, plan, 1)])
        final = decide(study, Refitter(each, plan), Choices())
        best = {name: final.best(name).model for name in final.by_family if plan.contenders[name].exported}
        kept = {name: (model.identity.setting, model.size) for name, model in best.items()}
        depth = make_plan(table, each).depth
        picks.append((record.validation_pick, record.best_epochs, fitted, settings, kept, depth))
        scores.append(record.outcomes["tree"].metrics)
    assert picks[0] == picks[1]
    assert scores[0] != scores[1]


def test_a_result_holds_no_rows_score_yet_gives_the_interval_from_rows(odd_result):
    assert all(record.by_row is None for record in odd_result.study.records)
    board = odd_result.board
    assert board.gain("ndt", "tree").half_width < board.gain_by_repetitions("ndt", "tree").half_width


def test_skewed_classes_are_weighted_in_every_contender():
    frame = support.plane(800)
    frame["y"] = frame["a"] + np.random.default_rng(1).normal(size=800) > 1.7
    result = analyze(frame, "y", depth=2, repeats=4)
    assert result.plan.metric == "balanced_accuracy"
    assert "skewed" in " ".join(texts_of(result.notices))
    for name, outcomes in result.board.outcomes.items():
        missed, caught = np.sum([each.diagnostics[1] for each in outcomes], axis=0)
        assert name == "majority" or caught / (missed + caught) > 0.5, name
    assert not analyze(frame, "y", repeats=1, sweep_only=True, metric="accuracy").plan.task.weighted


def test_undefined_agreement_is_null_and_explained():
    frame = pd.DataFrame({"x": [0, 1] * 30, "y": ["a"] * 54 + ["b"] * 6})
    found = analyze(frame, "y", repeats=3, metric="accuracy").summary()
    assert found["agreement"] is None
    assert any("undefined" in notice for notice in found["notices"])


@pytest.mark.parametrize("metric", ["accuracy", "roc_auc", "macro_f1"])
def test_the_smallest_tables_run(metric):
    frame = pd.DataFrame({"x": [1.5, 2, 3, 4, 5, 6, 7, np.nan], "z": ["u"] * 7 + ["v"], "y": list("aaaabbbb")})
    for columns in (["x", "y"], ["z", "y"]):
        found = analyze(frame[columns], "y", repeats=5, metric=metric).summary()
        assert found["verdict"]["answer"] not in ("yes", "no")


def test_a_class_that_lives_in_one_group_does_not_stop_a_run():
    frame = support.plane(200).assign(site=[f"s{row % 10}" for row in range(200)])
    frame.loc[frame["site"] == "s0", "y"] = "odd"
    assert len(analyze(frame, "y", group="site", repeats=4).study.records) == 4


def test_labels_can_be_regrouped_and_numbers_cut():
    quick = {"repeats": 1, "sweep_only": True}
    messy = support.messy(classes=3)
    assert analyze(messy, "y", positive="c;d", **quick).summary()["classes"]["c;d"] == sum(messy["y"] == "c;d")
    cut = analyze(support.plane(), "a", cut=0, drop="y", **quick)
    assert cut.plan.task.counts[0] == (support.plane()["a"] < 0).sum()
    assert cut.plan.columns == ("b", "c", "d")


@pytest.mark.parametrize(
    ("target", "options", "words"),
    [
        ("a", {"task": "classification"}, "[Cc]ut"),
        ("y", {"task": "regression"}, "number"),
        ("a", {"task": "regression", "cut": 0}, "cannot be cut"),
        ("a", {"metric": "roc_auc"}, "r2"),
        ("y", {"spectra": "snv"}, "wavelengths"),
        ("nope", {}, "nope"),
        ("y", {"drop": list("abcd")}, "No usable column"),
        ("y", {"depth": 11}, "from 1 to 10"),
        ("y", {"repeats": 201}, "from 1 to 200"),
        ("y", {"seed": -1}, "seed"),
        ("y", {"metric": "f2"}, "macro_f1"),
        ("y", {"protocol": "x"}, "standard, paper"),
        ("y", {"margin": 2}, "0.02"),
        ("y", {"group": "a", "time": "a"}, "must be different columns"),
    ],
)
def test_bad_choices_get_a_plain_message(target, options, words):
    with pytest.raises(InputError, match=words):
        analyze(support.plane(), target, **options)


def test_the_leaves_account_for_the_gap_between_the_shown_models(odd_result):
    final = odd_result.decision
    gap = (
        odd_result.decision.offered["ndt"].held_out["accuracy"]
        - odd_result.decision.offered["tree"].held_out["accuracy"]
    )
    assert sum(leaf.rows for leaf in final.leaves) == final.held_out_rows
    assert sum(leaf.corrected - leaf.spoiled for leaf in final.leaves) == round(gap * final.held_out_rows) > 0
    assert [leaf.corrected for leaf in final.leaves] == sorted((leaf.corrected for leaf in final.leaves), reverse=True)


def test_probabilities_are_calibrated_though_the_classes_are_weighted():
    random = np.random.default_rng(0)
    frame = pd.DataFrame({"x": random.normal(size=8000)})
    frame["y"] = random.random(8000) < 1 / (1 + np.exp(2.5 - 1.5 * frame["x"]))
    for kept in analyze(frame, "y", depth=3, repeats=2).decision.offered.values():
        assert sum(each.rows * abs(each.stated - each.observed) for each in kept.calibration) / 2000 < 0.04
