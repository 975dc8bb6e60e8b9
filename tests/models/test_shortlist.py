"""On a very wide table, the survey keeps each column that matters, in whatever way it does."""

import numpy as np
import pandas as pd
import pytest

from ndt_core.models.families.shortlist import shortlisted
from ndt_core.models.registry import FAMILIES
from ndt_core.reading.reader import table_from_frame
from ndt_core.study.fold import make_fold
from ndt_core.study.problem import make_problem
from ndt_core.study.settings import Settings
from ndt_core.study.splits import draw_split


def fold_of(values, target):
    problem = make_problem(table_from_frame(pd.DataFrame(values).add_prefix("x").assign(y=target)), Settings("y"))
    return make_fold(problem, 0, draw_split(problem, 0), 3)


@pytest.fixture(scope="module", params=["number", "classes"])
def wide(request):
    """x0 acts alone, x1 only under x0, x2 at both ends, and x4 only as the noise that must be taken out of x3."""
    random = np.random.default_rng(0)
    values = random.normal(size=(1_000, 1_200))
    hidden = random.normal(size=1_000)
    values[:, 3] = hidden + values[:, 4]
    target = np.sign(values[:, 0]) * (1.5 + values[:, 1]) + 1.5 * np.abs(values[:, 2]) + 1.5 * hidden
    return fold_of(values, target if request.param == "number" else target > np.median(target))


def test_idle_columns_go_and_the_others_stay(wide):
    kept = shortlisted(wide.data).train.columns.inputs
    assert {f"x{place}" for place in range(5)} <= kept.keys()
    assert len(kept) < 400


@pytest.mark.parametrize("name", ["tuned_tree", "scorecard", "adtree", "sparse_adtree", "boosting"])
def test_the_models_score_whole_rows_and_find_the_signal(wide, name):
    path = FAMILIES[name].kept_path(wide.data)
    scores = wide.measure(wide.test, wide.test_scores(path))
    assert scores.max() > (0.6 if wide.problem.classes else 0.2)


def test_nothing_goes_where_every_column_matters_or_the_table_is_not_so_wide():
    random = np.random.default_rng(0)
    target = random.normal(size=300)
    data = fold_of(target[:, None] + random.normal(size=(300, 1_100)), target).data
    assert len(shortlisted(data).train.columns.inputs) == 1_100
    data = fold_of(random.normal(size=(60, 900)), target[:60]).data
    assert shortlisted(data) is data
