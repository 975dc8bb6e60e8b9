import numpy as np
import pytest

from ndt_core import InputError
from ndt_core.notices import texts_of
from ndt_core.reading.reader import table_from_frame
from ndt_core.study.fold import tuning_splits
from ndt_core.study.problem import make_problem
from ndt_core.study.settings import Settings
from ndt_core.study.splits import draw_split
from tests import support


def problem_for(frame, **options):
    return make_problem(table_from_frame(frame), Settings("y", **options))


def splits(problem):
    return [draw_split(problem, index) for index in range(12)]


def test_random_splits_are_stratified_partitions_that_differ():
    problem = problem_for(support.messy(403, classes=3))
    for split in (drawn := splits(problem)):
        assert sorted(np.concatenate(split)) == list(range(403))
        for part, share in zip(split, (0.5, 0.25, 0.25), strict=True):
            np.testing.assert_allclose(np.bincount(problem.targets[part]), share * np.bincount(problem.targets), atol=1)
    assert len({tuple(split.test) for split in drawn}) == 12


def test_a_group_stays_on_one_side():
    frame = support.plane().assign(who=np.random.default_rng(0).choice([f"p{i}" for i in range(30)], 240))
    problem = problem_for(frame, group="who")
    assert "who" not in problem.cells
    assert "approximate" in " ".join(texts_of(problem.notices))
    for split in splits(problem):
        assert sum(frame["who"][part].nunique() for part in split) == frame["who"].nunique()
        assert sum(map(len, split)) == 240


@pytest.mark.parametrize("moments", [3, 5, 1000])
def test_time_splits_test_on_later_rows(moments):
    frame = support.plane().assign(day=np.random.default_rng(0).integers(0, moments, 240))
    for split in splits(problem_for(frame, time="day")):
        train, validation, test = (frame["day"][part] for part in split)
        assert train.max() < validation.min()
        assert validation.max() < test.min()


@pytest.mark.parametrize(("option", "words"), [("time", "under three different values"), ("group", "too few groups")])
def test_an_impossible_split_is_refused(option, words):
    frame = support.plane()
    with pytest.raises(InputError, match=words):
        splits(problem_for(frame.assign(key=(frame["y"] == "up") * 1), **{option: "key"}))


def test_a_large_table_is_sampled_unless_all_rows_are_asked_for(monkeypatch):
    monkeypatch.setenv("TREE_OR_NOT_SAMPLE_ROWS", "100")
    sampled, whole = (problem_for(support.plane(), all_rows=choice) for choice in (False, True))
    assert sum(map(len, splits(sampled)[0])) == pytest.approx(100, abs=3)
    assert "sample of 100 of the 240 rows" in " ".join(texts_of(sampled.notices))
    assert sum(map(len, splits(whole)[0])) == 240


@pytest.mark.parametrize("options", [{}, {"group": "who"}, {"time": "day"}])
def test_tuning_never_touches_the_held_out_rows(options):
    random = np.random.default_rng(0)
    frame = support.plane().assign(
        who=random.choice([f"p{i}" for i in range(30)], 240), day=random.integers(0, 99, 240)
    )
    problem = problem_for(frame, **options)
    first = draw_split(problem, 0)
    for split in tuning_splits(problem, deals=2).values():
        assert sorted([*split.train, *split.validation]) == sorted([*first.train, *first.validation])
        if "group" in options:
            assert not set(frame["who"][split.train]) & set(frame["who"][split.validation])
        if "time" in options:
            assert frame["day"][split.train].max() < frame["day"][split.validation].min()


def test_each_part_gets_its_share_of_a_numbers_long_tail():
    frame = support.plane(400).assign(y=np.random.default_rng(0).lognormal(size=400))
    problem = problem_for(frame)
    for split in splits(problem):
        assert [(problem.targets[part] > frame["y"].quantile(0.9)).sum() for part in split] == [20, 10, 10]


@pytest.mark.parametrize("options", [{}, {"group": "who"}])
def test_every_four_repetitions_test_each_row_once_but_the_papers_are_independent(options):
    frame = support.plane(242).assign(who=np.random.default_rng(0).choice([f"p{i}" for i in range(30)], 242))
    for protocol, rotates in (("standard", True), ("paper", False)):
        tested = np.concatenate([split.test for split in splits(problem_for(frame, protocol=protocol, **options))[4:8]])
        assert (sorted(tested) == list(range(242))) == rotates
