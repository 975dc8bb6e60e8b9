"""The checklist's search, beside scikit-learn and beside tables whose truth is known."""

from dataclasses import replace
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from ndt_core import InputError
from ndt_core.decision.own.checklist import checklist_family
from ndt_core.models.families.checklist.search import strength_of_counts
from ndt_core.reading.reader import table_from_frame
from ndt_core.study.fold import make_fold
from ndt_core.study.problem import make_problem
from ndt_core.study.settings import Settings
from ndt_core.study.splits import final_split
from tests import support
from tests.study.applicants import applicants


def fitted_rows(frame, **settings):
    problem = make_problem(table_from_frame(frame), Settings("y", **settings))
    return make_fold(problem, 0, final_split(problem), depth=1)


def fit(fold, boxes, required=()):
    family = replace(checklist_family(fold.problem, boxes, goal=None), required=required)
    family.check(fold.data)
    return family.refit(fold.data, 0)


def three_signs(rows=3000, seed=0):
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(random.integers(0, 10, (rows, 8)), columns=list("abcdefgh"))
    frame["kind"] = random.choice(list("pqrs"), rows)
    ticks = 1 * (frame["a"] >= 6) + (frame["b"] < 3) + (frame["kind"] == "q")
    return frame.assign(y=np.where(2 * ticks + random.logistic(size=rows) > 3.5, "ill", "well"))


def test_strength_rises_with_the_auc_that_scikit_learn_gives():
    random = np.random.default_rng(0)
    is_event = random.random(400) < 0.3
    weights = random.random(400)
    tables, aucs = [], []
    for lift in np.linspace(0.05, 0.5, 12):
        counts = random.binomial(5, 0.2 + lift * is_event)
        tables.append(np.bincount(2 * counts + is_event, weights, 12).reshape(6, 2))
        aucs.append(roc_auc_score(is_event, counts, sample_weight=weights))
    assert np.argsort(strength_of_counts(np.array(tables))).tolist() == np.argsort(aucs).tolist()


@pytest.mark.parametrize("seed", range(3))
def test_it_finds_the_true_boxes_and_adds_none_of_noise(seed):
    checklist = fit(fitted_rows(three_signs(seed=seed)), 7)
    found = {block.bands.column: block.bands.edges or block.bands.groups for block in checklist.blocks}
    assert (found, checklist.questions) == ({"a": (6,), "b": (3,), "kind": (("q",),)}, 3)


@pytest.mark.parametrize("make", [applicants, support.messy])
@pytest.mark.parametrize("seed", range(3))
def test_each_box_rests_on_enough_rows_is_a_sign_and_is_unlike_the_others(make, seed):
    frame = make(rows=300 * (seed + 1), seed=seed)
    frame["copy"] = frame.iloc[:, 0] * 2
    fold = fitted_rows(frame, as_is=True)
    checklist = fit(fold, 12)
    train = fold.data.train
    ticks = [block.points_for(block.bands.answers(train.columns))[:, 0] for block in checklist.blocks]
    assert 1 < len(ticks) <= 12 and checklist.is_whole(2)
    for ticked in ticks:
        assert 10 <= np.count_nonzero(ticked) <= len(train) - 10
        assert roc_auc_score(train.targets, ticked) > 0.5
    assert max(abs(np.corrcoef(first, second)[0, 1]) for first, second in combinations(ticks, 2)) <= 0.7
    assert not any("rare" in level for feature in checklist.features for level in feature.levels)


def test_weights_decide_which_box_is_best():
    frame = three_signs()[["a", "b", "c"]].assign(half=np.arange(3000) % 2)
    frame["y"] = np.where(np.where(frame["half"], frame["a"], frame["b"]) >= 7, "ill", "well")
    for heavy, column in ((1, "a"), (0, "b")):
        weighted = frame.assign(w=np.where(frame["half"] == heavy, 5.0, 1.0))
        assert fit(fitted_rows(weighted, weight="w"), 1).blocks[0].bands.column == column


def test_a_required_column_gets_a_box_or_a_plain_refusal():
    fold = fitted_rows(three_signs().assign(odd=[1] * 5 + [0] * 2995))
    columns = {block.bands.column for block in fit(fold, 3, required=("h",)).blocks}
    assert "h" in columns and len(columns & {"a", "b", "kind"}) == 2
    with pytest.raises(InputError, match='no box on "odd"'):
        fit(fold, 3, required=("odd",))
    with pytest.raises(InputError, match="at least 2 boxes"):
        fit(fold, 1, required=("a", "b"))
