import re
from dataclasses import replace
from itertools import product

import numpy as np
import pandas as pd
import pytest

from ndt_core import InputError
from ndt_core.models.condition import Condition
from ndt_core.models.forms.linear import LinearModel
from ndt_core.models.forms.network import NeuralModel
from ndt_core.models.forms.rules import Rules
from ndt_core.models.model import Model
from ndt_core.models.rule_tree import RuleTree, TreeDecision
from ndt_core.models.words.flags import ZERO_OR_ONE
from ndt_core.models.words.phrases import gap_note, path_phrases, phrase
from ndt_core.tables.column_format import ColumnFormat
from ndt_core.tables.encoding.encoder import Encoder
from ndt_core.tables.encoding.features import Feature, Input
from ndt_core.tables.encoding.spectra import Spectra
from ndt_core.tasks.class_rule import ClassRule
from ndt_core.tasks.number_rule import NumberRule

FLAGS = "abcde"
ENCODER = Encoder(
    (
        Input("age", "numeric"),
        Input("weight", "numeric", format=ColumnFormat(unit="kg")),
        Input("lap", "numeric", format=ColumnFormat(display="duration")),
        Input("ordered", "date"),
        Input("state", "categorical", tuple("ABCDEFGHIJ")),
        Input("size", "categorical", ("Low", "Medium", "High", "Huge"), ordered=True),
        Input("1100", "numeric"),
        *(Input(name, "categorical", ("no", "yes")) for name in FLAGS),
    ),
    (Spectra("snv", ("1100",), (1100.0,)),),
)
AGE = Feature("age", "value", fill=40)
YES = [Feature(name, "set", levels=("yes",)) for name in FLAGS]


def above(feature, threshold=0.5):
    return Condition((feature,), (1.0,), threshold)


def states(levels, **more):
    return above(Feature("state", "set", levels=tuple(levels), **more))


def flags(weights, threshold):
    return Condition(tuple(YES[: len(weights)]), tuple(map(float, weights)), threshold)


@pytest.mark.parametrize(
    ("condition", "yes", "no"),
    [
        (above(AGE, 30.5), "age > 30.5 (or missing)", "age ≤ 30.5"),
        (above(Feature("weight", "value"), 9.7e-7), "weight > 0.00000097 kg", "weight ≤ 0.00000097 kg (or missing)"),
        (above(Feature("lap", "value"), 845), "lap > 0:14:05", "lap ≤ 0:14:05 (or missing)"),
        (above(Feature("1100", "value"), 1), "SNV at “1100” > 1", "SNV at “1100” ≤ 1 (or missing)"),
        (above(Feature("age", "gap")), "age is missing", "age is not missing"),
        (above(Feature("state", "gap")), "state is missing", "state is not missing"),
        (above(YES[0]), "a is yes", "a is no (or missing)"),
        (states("ABCD"), "state is one of [A, B, C, D]", "state is none of [A, B, C, D] (or missing)"),
        (states("ABCDEFGHI", fill=1), "state is any known level but J (or missing)", "state is J (or new)"),
        (above(Feature("size", "code"), 0.5), "size is at least Medium", "size is Low (or missing or new)"),
        (
            above(Feature("ordered", "date"), 19_723.5),
            "ordered is after 2024-01-01",
            "ordered is on or before 2024-01-01 (or missing)",
        ),
        (
            above(Feature("ordered", "weekday", fill=6), 5.5),
            "ordered falls on one of [Saturday, Sunday] (or missing)",
            "ordered falls on Monday to Friday",
        ),
        (flags([1, 1.2], 0.5), "a is yes or b is yes", "a is no (or missing) and b is no (or missing)"),
    ],
)
def test_a_condition_and_its_opposite_read_in_the_analysts_words(condition, yes, no):
    assert (phrase(condition, ENCODER), phrase(condition, ENCODER, False)) == (yes, no)
    assert "missing" in yes or gap_note(condition, ENCODER)


def test_sums_read_as_counts_points_or_terms():
    assert phrase(flags([1, 1.1, 0.9], 1.5), ENCODER) == "at least 2 of: a is yes; b is yes; c is yes"
    assert phrase(flags([3, 1, 1], 3.5), ENCODER) == "a is yes and [b is yes or c is yes]"
    assert phrase(flags([3, 2, 2, 1], 3.5), ENCODER).startswith("at least 4 points from: +3 if a is yes; +2 if b")
    held = Condition((Feature("age", "value", 40, low=0, high=99), Feature("a", "set", 1, ("yes",))), (1.0, -5.0), 30)
    assert phrase(held, ENCODER) == (
        "age − 5·[a is yes] > 30 (a gap counts as 40 in age and true in a; "
        "any age below 0 counts as 0, and any above 99 as 99)"
    )
    dated = Condition((AGE, Feature("ordered", "date", fill=19_723)), (9.7e-7, 2800.0), 2800 * 19_733)
    assert phrase(dated, ENCODER) == (
        "0.97·(age / 1,000,000) + 2800·(days from 2024-01-01 to ordered) > 28,000 "
        "(a gap counts as 40 in age and 2024-01-01 in ordered)"
    )


def holds_by_its_words(words, row):
    """Work a phrase on flags out as a reader would."""
    text = re.sub(r"(\w) is (yes|no)( \(or missing\))?", lambda found: str(row[found[1]] == found[2]), words)
    text = re.sub(
        r"at least (\d) of: ([^\]]*)", lambda found: f"sum(({found[2].replace(';', ',')})) >= {found[1]}", text
    )
    text = text.replace("−", "-").replace("≤", "<=").replace("·", "*").replace("[", "(").replace("]", ")")
    if points := re.fullmatch(r"(at least|under) (\S+) points from: (.*)", text):
        text = f"{points[3].replace(' if ', '*').replace(';', '')} {'<' if points[1] == 'under' else '>='} {points[2]}"
    return eval(text, {"always": True, "never": False})


def test_the_words_for_any_sum_of_flags_give_the_models_own_answers():
    random = np.random.default_rng(0)
    frame = pd.DataFrame(product(["no", "yes"], repeat=len(FLAGS)), columns=list(FLAGS))
    encoder = ENCODER.for_columns(FLAGS)
    columns = encoder.encode({name: pd.Categorical(frame[name]) for name in FLAGS})
    rows = frame.to_dict("records")
    for trial in range(80):
        weights = random.choice([-3, -2, -1, 1, 2, 3], random.integers(2, 6)) * (1 if trial % 2 else 0.5)
        condition = flags(weights, weights.sum() / 2 + random.choice([-1.1, 0.1, 0.6]))
        for answer in (True, False):
            words = phrase(condition, encoder, answer)
            assert [holds_by_its_words(words, row) for row in rows] == list(condition.holds(columns) == answer), words


def test_a_column_known_to_hold_zeros_and_ones_reads_as_a_flag():
    condition = Condition((YES[0], Feature("age", "value")), (1.0, 1.2), 0.5)
    inputs = tuple(replace(each, levels=ZERO_OR_ONE) if each.name == "age" else each for each in ENCODER.inputs)
    assert phrase(condition, replace(ENCODER, inputs=inputs)) == "a is yes or age is 1"
    assert "1.2·age > 0.5" in phrase(condition, ENCODER)


def test_answers_on_one_column_are_combined_along_a_path():
    steps = [(above(AGE, 20), True), (states("ABCD"), True), (above(AGE, 60), False), (states("AB"), False)]
    assert path_phrases(steps, ENCODER) == ["age is over 20 and up to 60 (or missing)", "state is one of [C, D]"]
    steps = [(above(Feature("age", "gap")), False), (above(AGE, 20), True), (flags([1, 1], 0.5), True)]
    assert path_phrases(steps, ENCODER) == ["age > 20", "[a is yes or b is yes]"]


def small_tree(values):
    return RuleTree((TreeDecision(0, above(AGE, 50)), TreeDecision(1, above(YES[0]))), np.array(values, float))


def test_leaves_that_say_the_same_are_merged_unless_there_is_an_event():
    rules = Rules((small_tree([[0, 0], [0, 0], *np.log([[0.2, 0.8], [0.9, 0.1], [0.6, 0.4]])]),))
    plain, acting = ClassRule(("stay", "go"), (1, 1)), ClassRule(("stay", "go"), (1, 1), event=1, cutoff=0.3)
    assert [(str(rule), rule.nodes) for rule in Model("churn", ENCODER, rules, plain).wording.rules()] == [
        ("1. If age > 50: predict go.", (2,)),
        ("2. If age ≤ 50 (or missing): predict stay.", (3, 4)),
    ]
    assert "shown as one" in Model("churn", ENCODER, rules, plain).rules()
    outcomes = [rule.outcome for rule in Model("churn", ENCODER, rules, acting).wording.rules()]
    assert outcomes == ["80% chance of go, flag", "40% chance of go, flag", "10% chance of go, do not flag"]
    text = Model("churn", ENCODER, rules, acting).rules()
    assert "30%" in text and "shown as one" not in text


@pytest.mark.parametrize("event", [0, 1])
def test_an_adtrees_pass_mark_is_the_sum_at_which_the_chance_is_the_cut_off(event):
    rules = Rules((small_tree([[0.1], [-0.2], [0.3], [0.4], [-0.5]]),), "half_log_odds")
    decision = ClassRule(("stay", "go"), (0.7, 1.9), event=event, cutoff=0.3)
    text = Model("churn", ENCODER, rules, decision).rules().replace("−", "-")
    mark = float(re.search(r"a sum of (\S+) or more", text)[1]) * (1 if event else -1)
    assert decision.probabilities(np.array([-mark, mark]))[event] == pytest.approx(0.3, abs=0.001)
    assert f"1. For every row: add {'+' if event else '-'}0.10." in text


def test_a_linear_models_terms_add_up_to_its_prediction():
    features = (Feature("weight", "value", fill=70), Feature("size", "score", scores=(0, 1, 2, 5)), YES[0])
    model = LinearModel(features, np.array([60, 1, 0.5]), np.array([[0.002, 3.0, -4]]), np.array([10.0]))
    assert Model("cost", ENCODER, model, NumberRule()).rules().splitlines()[6:] == [
        "Start at 8.88.",
        "+0.02 for each 10 kg of weight (a gap counts as 70 kg)",
        "+3 if size is Medium",
        "+6 if size is High",
        "+15 if size is Huge",
        "−4 if a is yes",
    ]
    row = {"weight": np.array([80.0]), "size": pd.Categorical(["High"]), "a": pd.Categorical(["yes"])}
    assert model.scores(ENCODER.for_columns(row).encode(row))[0, 0] == pytest.approx(8.88 + 8 * 0.02 + 6 - 4)
    with pytest.raises(InputError, match="no rules"):
        Model("cost", ENCODER, NeuralModel((), None, None), NumberRule()).rules()


def test_a_rule_says_nothing_of_gaps_in_columns_that_had_none():
    steps = [(above(AGE, 30.5), True), (states("ABCDEFGHI", fill=1), True)]
    assert path_phrases(steps, ENCODER, complete=["state"]) == ["age > 30.5 (or missing)", "state is not J"]
    assert path_phrases(steps, ENCODER, complete=["age"])[0] == "age > 30.5"
