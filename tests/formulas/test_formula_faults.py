"""A bad formula gets its place, its cause and the nearest name, and no text gets past the parser as a crash."""

import json

import numpy as np
import pandas as pd
import pytest

from ndt_core.errors import InputError
from ndt_core.formulas.deriving import compute_on, with_derived_columns
from ndt_core.formulas.syntax import name_in_formula
from ndt_core.models.model_file import parse_model
from ndt_core.reading.reader import table_from_frame
from ndt_core.tables.read_options import ReadOptions
from tests.formulas.random_formulas import GRADES, Maker, made_up_frame
from tests.formulas.test_formula_values import echo

FRAME = made_up_frame(np.random.default_rng(0), 60).assign(**{"date of birth": lambda frame: frame["due"]})
TABLE = table_from_frame(FRAME, ReadOptions(order={"Grade": tuple(GRADES)}))


@pytest.mark.parametrize(
    ("typed", "said"),
    [
        ("X = Amount / Amuont", 'at character 14: There is no column "Amuont". Did you mean "Amount"?'),
        ("X = Job is fixd", 'at character 12: "Job" has no level "fixd". Did you mean "fixed"?'),
        ("X = (Amount + 1", "at character 16: A bracket is not closed"),
        ('X = "Amount + 1', "at character 5: This quote is not closed"),
        ("X = Amount +", "at character 13: It ends too soon"),
        ("X = log(Amount)", "There are no functions"),
        ("X = __import__('os').getcwd()", "There are no functions"),
        ("X = Amount > 1,500", "Write a number plainly"),
        ("X = Job * 2", 'at character 5: "Job" holds labels'),
        ("X = Job > fixed", "have no order"),
        ("X = due * 2", "at character 9: A date can only be moved"),
        ("X = due > 2020", "A date can be compared only with a date"),
        ("X = days from Amount to due", 'at character 15: "Amount" is a number, but a date is needed'),
        ("X = days from date of birth to due", 'The name "date of birth" needs double quotes'),
        ("X = date of y, Job, d", '"Job" holds no months'),
        ("X = Amount and d > 1", "Compare it with something"),
        ("X = X + 1", 'There is no column "X"'),
        ("X = 1 + 2", "It reads no column"),
        ("X = Amount / 0", "a gap in every row"),
        ("X =", "It is empty"),
        ("Amount / d", "has no name"),
        ("Amount >= 3", "has no name"),
        ("amount = d", 'There is a column "amount" already'),
        ("X = " + "(" * 21 + "d" + ")" * 21, "more than 20 deep"),
        ("X = " + "(" * 900 + "d" + ")" * 900, "more than 20 deep"),
        ("X = " + "-" * 900 + "d", "more than 100 signs"),
        ("X = d" + " + d" * 600, "longer than 2,000 characters"),
        ("X = " + "0 < (" * 19 + "d" + ") < 1" * 19, "too many tests"),
    ],
    ids=lambda text: text[:30],
)
def test_a_fault_is_explained(typed, said):
    with pytest.raises(InputError) as raised:
        with_derived_columns(TABLE, [typed])
    assert said in str(raised.value)


def test_the_largest_formulas_can_be_worked_out():
    deep = "(1 + " * 20 + "d" + ")" * 20
    table = with_derived_columns(TABLE, ["Long = d" + " + d" * 100, f"Deep = {deep}", "Signs = " + "-" * 100 + "d"])
    for name, expected in {"Long": 101 * FRAME["d"], "Deep": FRAME["d"] + 20, "Signs": FRAME["d"]}.items():
        np.testing.assert_array_equal(table.frame[name], expected)
    with pytest.raises(InputError, match="limit is 50"):
        with_derived_columns(TABLE, [f"x{number} = d" for number in range(51)])


def test_any_text_gives_cells_or_an_input_error():
    random = np.random.default_rng(1)
    pieces = [*"+-*/()<>=,\"'`“”.#:\\\n\0\u200b²٣", "1e999", "2024-02-30", "2024-01-31", "0", "1.5", "fixed", "low"]
    pieces += ["is", "not", "and", "or", "one of", "missing", "includes", "days from", "to", "date of", "month of"]
    pieces += ["Amount", "Job", "Grade", "due", "m", "y", "yes", "July"]
    maker = Maker(random, FRAME)
    valid = [maker.formula("d").text.split(" ") for _ in range(40)]

    n_worked_out = 0
    for _ in range(3_000):
        words = list(maker.pick(valid)) if random.random() < 0.6 else []
        for _ in range(random.integers(1, 3 if words else 7)):
            place = random.integers(len(words) + 1)
            words[place : place + random.integers(2)] = [maker.pick(pieces)]
        try:
            cells = compute_on(TABLE, maker.pick([" ", " ", ""]).join(words), "X").cells
        except InputError:
            continue
        assert len(cells) == len(FRAME)
        n_worked_out += 1
    assert 50 < n_worked_out < 2_500


def test_every_name_can_be_spelt():
    random = np.random.default_rng(2)
    pieces = [
        "a",
        "b",
        " ",
        " ",
        "to",
        "is",
        "not",
        "or",
        "date of",
        "days from",
        "missing",
        "1",
        "2e",
        *"-/(\"'`.,=é“",
    ]
    names = {"".join(random.choice(pieces, random.integers(1, 5))).strip() for _ in range(300)} - {""}
    table = table_from_frame(pd.DataFrame({name: [number + 0.5, 0.25] for number, name in enumerate(sorted(names))}))
    for name in table.frame:
        spelt = name_in_formula(name)
        cells = compute_on(table, f"{spelt} * {spelt} - ({spelt}) + ({spelt} > 0 and 0 < {spelt})", "X").cells
        np.testing.assert_array_equal(cells, table.frame[name] ** 2 - table.frame[name] + 1, name)


@pytest.mark.parametrize("text", ["Amount / ", "Amount / Absent", "Amount > d", "(" * 500])
def test_a_model_file_with_a_damaged_formula_is_refused(text):
    content = json.loads(echo(with_derived_columns(TABLE, ["X = Amount / d"]), "X").to_json())
    content["model"]["encoder"]["inputs"][0]["format"]["formulas"][0]["text"] = text
    with pytest.raises(InputError, match="damaged"):
        parse_model(json.dumps(content).encode())
