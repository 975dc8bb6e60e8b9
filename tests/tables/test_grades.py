"""Grades are put in order, the order is shown whole, and one that the target goes against is dropped."""

import numpy as np
import pandas as pd
import pytest

from ndt_core import read_table
from ndt_core.preparation.audit.orders import zigzags
from ndt_core.reading.reader import load_table, table_from_frame
from ndt_core.study.problem import make_problem
from ndt_core.study.settings import Settings
from ndt_core.tables.level_order import scale_order
from ndt_core.tables.read_options import ReadOptions
from tests.support import call_command

SUBGRADES = [f"{letter}{number}" for letter in "ABCDEFG" for number in range(1, 6)]


@pytest.mark.parametrize(
    ("column", "scale"),
    [
        ("x", " ".join(SUBGRADES)),
        ("x", "AAA AA+ AA AA- A+ A BBB+ BBB BBB- BB B- CCC CC C D"),
        ("x", "Aaa Aa1 Aa3 A2 Baa1 Baa3 Ba2 B1 Caa1 Ca C"),
        ("x", "A+ A A- B+ B C- D F"),
        ("x", "A+++ A++ A+ A B G"),
        ("x", "A* A B C U"),
        ("x", "A1 A2 B1 B2 C1 C2"),
        ("x", "Stage_0 Stage_I Stage_IIa Stage_IIb Stage_IV Stage_IX"),
        ("x", "tier1 tier2 tier10"),
        ("loan_grade", "A B C G"),
        ("ProsperRating", "AA A B C D E HR"),
        ("Tumour stage", "I II III IV"),
    ],
)
def test_grades_are_put_in_order(column, scale):
    levels = scale.split()
    assert scale_order(np.random.default_rng(0).permutation(levels).tolist(), column) == levels


@pytest.mark.parametrize(
    ("column", "levels"),
    [
        *(("treatment", "A B C"), ("upgraded", "A B C"), ("site", "I II III"), ("x", "AA BB CC"), ("x", "AAA BBB CCC")),
        *(("blood", "A+ A- B+ B-"), ("blood", "A+ A- B+ O+"), ("gene", "AA Aa aa"), ("cell", "A1 A2 B1 B2")),
        *(("seat", "A1 C3 F2 G1"), ("grade", "1 2 3"), ("grade", "A B withdrawn"), ("x", "stage1 tier2 band3")),
    ],
)
def test_other_letters_have_no_order(column, levels):
    assert scale_order(levels.split(), column) is None


def loans(effects, n_rows=3000):
    random = np.random.default_rng(0)
    codes = random.integers(0, len(SUBGRADES), n_rows)
    frame = pd.DataFrame({"code": np.array(SUBGRADES)[codes], "x": random.normal(size=n_rows)})
    return frame.assign(y=np.where(effects[codes] + random.logistic(size=n_rows) > 1, "bad", "good"))


SCRAMBLED = loans(np.random.default_rng(1).normal(size=35))


@pytest.mark.parametrize("effects", [np.linspace(-3, 2, 35), np.linspace(-2, 2, 35) ** 2, np.zeros(35)])
def test_an_order_stays_where_the_target_rises_turns_once_or_is_flat(effects):
    problem = make_problem(table_from_frame(loans(effects)), Settings("y"))
    assert problem.cells["code"].ordered
    assert not problem.preparation.repairs


def test_an_order_is_dropped_where_the_target_zigzags_whether_from_a_file_or_its_frame():
    data = SCRAMBLED.to_csv(index=False).encode()
    for table in (load_table(data), table_from_frame(read_table(data))):
        problem = make_problem(table, Settings("y"))
        assert not problem.cells["code"].ordered
        assert [repair.kind for repair in problem.preparation.repairs] == ["order"]


def test_an_order_that_was_given_or_vouched_for_is_never_dropped():
    declared = SCRAMBLED.astype({"code": pd.CategoricalDtype(SUBGRADES, ordered=True)})
    for table, settings in (
        (table_from_frame(declared), Settings("y")),
        (table_from_frame(SCRAMBLED, ReadOptions(order={"code": tuple(SUBGRADES)})), Settings("y")),
        (table_from_frame(SCRAMBLED), Settings("y", use=("code",))),
        (table_from_frame(SCRAMBLED), Settings("y", as_is=True)),
    ):
        assert make_problem(table, settings).cells["code"].ordered


def test_chance_alone_makes_no_zigzag():
    random = np.random.default_rng(0)
    for _ in range(150):
        n_levels = random.integers(4, 20)
        codes = np.minimum(random.geometric(2 / n_levels, random.integers(100, 3000)), n_levels) - 1
        rates = np.sort(random.beta(0.5, random.choice([1, 20]), n_levels))
        is_event = random.random(len(codes)) < rates[codes]
        assert not zigzags(codes, np.eye(2)[is_event.astype(int)])


def test_inspect_shows_the_whole_order(tmp_path):
    loans(np.linspace(-3, 2, 35)).to_csv(tmp_path / "loans.csv", index=False)
    assert " < ".join(SUBGRADES) in call_command("inspect", tmp_path / "loans.csv", "--target", "y").stdout
