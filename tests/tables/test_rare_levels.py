"""Which levels a model may know, and what it does with the rows of the others."""

import numpy as np
import pandas as pd
import pytest

from ndt_core import analyze, read_table
from ndt_core.models.registry import FAMILIES
from ndt_core.tables.column_format import ColumnFormat
from ndt_core.tables.encoding.encoder import fit_encoder
from ndt_core.tables.level_order import naming_only
from tests.models.samples import prepare


def category(**rows_of_level):
    return pd.Categorical(np.repeat(list(rows_of_level), list(rows_of_level.values())))


def known_levels(column, rows=None, **options):
    rows = np.arange(len(column)) if rows is None else rows
    return fit_encoder({"x": column}, rows, fewest=10, **options).inputs[0].levels


def test_rows_are_counted_in_the_whole_table():
    column = category(a=40, nine=9, ten=10)
    assert known_levels(column, rows=np.arange(0, len(column), 2)) == ("a", "ten")


def test_a_level_of_one_group_is_a_name_for_it():
    groups = np.repeat(np.arange(5), 12)
    assert known_levels(category(clerk=48, director=12), groups=groups) == ("clerk",)


def test_yes_and_no_both_stay():
    assert known_levels(category(no=50, yes=4)) == ("no", "yes")


def test_a_format_keeps_no_label_of_a_rare_level():
    formats = {"x": ColumnFormat(codes=(("1", "a"), ("2", "rare"), ("3", "unused")))}
    encoder = fit_encoder({"x": category(a=20, rare=3)}, np.arange(23), formats, fewest=10)
    assert encoder.inputs[0].format.codes == (("1", "a"),)


@pytest.mark.parametrize("name", ["tree", "adtree"])
@pytest.mark.parametrize("rare_steps_are_events", [False, True])
@pytest.mark.parametrize("events_from", [2, 3, 4])
def test_a_tree_learns_where_the_rare_steps_of_a_scale_go(name, rare_steps_are_events, events_from):
    codes = np.repeat([0, 1, 2, 3, 4], [8, 40, 40, 40, 8])
    is_event = np.where(codes % 4 == 0, rare_steps_are_events, codes >= events_from)
    is_event[8] |= not is_event.any()
    scale = pd.Categorical.from_codes(codes, list("abcde"), ordered=True)
    data, _ = prepare({"x": scale}, is_event.astype(int))
    columns = fit_encoder({"x": scale}, np.arange(len(codes)), fewest=10).encode({"x": scale})
    data = type(data)(data.task, type(data.train)(columns, data.train.targets, data.train.training_weight))
    predicted = FAMILIES[name].fit_path(data).scores(columns)[-1].argmax(axis=1)
    assert np.delete(predicted == is_event, 8).all()


def test_an_order_without_its_rare_steps_reads_the_same_table():
    order = ("clerk", "manager", "director", "owner")
    data = ("rank,y\n" + "".join(f"{rank},1\n" for rank in reversed(order))).encode()
    shortened = naming_only(order, {"clerk", "manager"})
    assert not {"director", "owner"} & set(shortened)
    assert read_table(data, order={"rank": shortened})["rank"].cat.categories.tolist()[:2] == ["clerk", "manager"]


def test_a_policy_keeps_the_rare_levels_that_it_asks_for_and_no_other():
    random = np.random.default_rng(0)
    job = np.array(["clerk", "fitter"] * 100, dtype=object)
    job[:9] = ["diver", "not sure", "i"] * 3  # The letter "i" occurs in the policy's text.
    size = np.array(["small", "medium", "large", "medium"] * 50, dtype=object)
    size[20:23] = "very large"
    frame = pd.DataFrame({"job": job, "size": size, "y": random.choice(["bad", "good"], 200)})
    policy = "points for bad\njob is DIVER: 1\njob is not sure: 1\nsize >= large: 1\nact from: 1\n"
    model = analyze(frame, "y", depth=1, repeats=2, policy=policy).model("policy")
    assert model.encoder.by_name["job"].levels == ("clerk", "diver", "fitter", "not sure")
    is_named = frame["job"].isin(["diver", "not sure"]) | frame["size"].str.contains("large")
    assert ((model.predict(frame) == "bad") == is_named).all()


@pytest.mark.parametrize("name", ["tree", "tuned_tree", "adtree", "scorecard"])
@pytest.mark.parametrize("rare_step", ["very low", "very high"])
def test_a_rare_step_at_the_end_of_a_scale_is_scored_as_its_neighbour(name, rare_step):
    random = np.random.default_rng(0)
    risk = np.array(["low", "medium", "medium", "high"] * 100, dtype=object)
    amount = pd.Series(risk).map({"low": 0, "medium": 5, "high": 10}) + random.normal(size=400)
    risk[1::100] = rare_step  # These rows' targets are middling, so only the scale can tell their place.
    result = analyze(pd.DataFrame({"risk": risk, "y": amount}), "y", depth=2, repeats=2)
    model = result.model(name)
    assert rare_step not in model.encoder.by_name["risk"].levels
    rare, neighbour, middle = model.predict(pd.DataFrame({"risk": [rare_step, rare_step[5:], "medium"]}))
    assert rare == neighbour != middle
