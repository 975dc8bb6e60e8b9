"""The rules file: what its lines mean, beside pandas, and what is said of bad ones."""

import random as chance
from contextlib import suppress
from functools import cache

import numpy as np
import pandas as pd
import pytest

from ndt_core import InputError
from ndt_core.models.model import Model
from ndt_core.models.rules_file.editing import shown_card
from ndt_core.models.rules_file.fitting import card_of
from ndt_core.models.rules_file.reading import RulesReader
from ndt_core.models.rules_file.source import rules_from
from ndt_core.models.rules_file.writing import rules_text
from ndt_core.reading.reader import table_from_frame
from ndt_core.tables.encoding.encoder import cells_of, fit_encoder
from ndt_core.tasks.number_rule import NumberRule
from tests.exports import made_up
from tests.study.applicants import applicants

FRAME = applicants(400).drop(columns="y")
FRAME = FRAME.assign(version=FRAME["age"] % 4, **{"points for": FRAME["age"] % 3})


@cache
def table():
    cells = cells_of(table_from_frame(FRAME).frame, FRAME.columns)
    encoder = fit_encoder(cells, np.arange(len(FRAME)))
    return encoder, encoder.encode(cells)


def read(text, classes=("bad", "good")):
    return RulesReader(table()[0].by_name, {"y": "is the target."}, classes).read(text)


def totals(text):
    return card_of(read(text).lines, 1, table()[1], False).totals(table()[1])[:, 0]


MEANINGS = {
    "income < 80": "income < 80",
    "age<=25": "age <= 25",
    "age > 25": "age > 25",
    "25 ≥ age": "age <= 25",
    "80 <= income < 120": "80 <= income < 120",
    "30 < age <= 40 and age != 35": "30 < age <= 40 and age != 35",
    "age = 30": "age == 30",
    "age is not one of 30,31, 40": "age.notna() and age not in [30, 31, 40]",
    "INCOME IS MISSING": "income.isna()",
    "income is not missing AND job is missing": "income.notna() and job.isna()",
    'job is one of partime, "self employed"': "job in ['partime', 'self employed']",
    "job is none of Partime, self employed": "job.notna() and job not in ['partime', 'self employed']",
    "job is not fixed": "job.notna() and job != 'fixed'",
    "job is not working": "job == 'not working'",
    'job is "Ö, ""x"""': "job.str.startswith('Ö', na=False)",
    "job is “self employed”  # as a word processor types it": "job == 'self employed'",
    "job includes ED": "job in ['fixed', 'self employed']",
    "grade >= good": "grade in ['good', 'fine']",
    "poor < grade <= good": "grade in ['fair', 'odd', 'good']",
    'age < 25 and "Loan amount" >= 1500': "age < 25 and `Loan amount` >= 1500",
    "loan amount >= 1499,5 and age < 25 and job is fixed": "age < 25 and `Loan amount` >= 1500 and job == 'fixed'",
    "since <= 2021-03-31": "since <= '2021-03-31'",
    "month of since is one of June, 12": "since.dt.month in [6, 12]",
    'weekday of "since" > Friday': "since.dt.day_of_week > 4",
    "version is 2": "version == 2",
    "points for > −1 and points for < 1": "`points for` == 0",
}


@pytest.mark.parametrize(("line", "query"), MEANINGS.items())
def test_a_line_holds_where_pandas_says_that_it_does(line, query):
    expected = FRAME.eval(query, engine="python").to_numpy(int)
    assert expected.any() and totals(line).tolist() == expected.tolist()


def test_a_row_adds_the_points_of_every_line_that_holds_however_the_file_was_saved(tmp_path):
    points = np.random.default_rng(0).integers(-9, 9, len(MEANINGS))
    lines = [f"{line.partition('#')[0]}: {own:+}" for line, own in zip(MEANINGS, points, strict=True)]
    expected = points @ [FRAME.eval(query, engine="python").to_numpy(int) for query in MEANINGS.values()]
    for encoding, end in (("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", " \t\r\n\r\n"), ("utf-8", "\u00a0\r")):
        (tmp_path / "policy.txt").write_bytes(end.join(["# mine", *lines, "Act from 3"]).encode(encoding))
        assert totals(rules_from(tmp_path / "policy.txt")).tolist() == expected.tolist()
    model = Model("y", table()[0], card_of(read("\n".join(lines)).lines, 1, table()[1], True), NumberRule())
    again = card_of(read(rules_text(model), ()).lines, 1, table()[1], True)
    assert again.totals(table()[1])[:, 0].tolist() == expected.tolist()


@pytest.mark.parametrize("classes", [0, 2, 3])
@pytest.mark.parametrize("seed", range(4))
def test_any_card_on_any_columns_is_written_and_read_back(seed, classes):
    random = np.random.default_rng(seed)
    encoder, columns = made_up.encoded(made_up.file_of(made_up.warty_columns(random, 200)))
    model = made_up.random_model(random, encoder, columns, "card", classes, *[seed % 2, 0.4] * bool(classes))
    lines = RulesReader(encoder.by_name, {}, model.classes).read(rules_text(model)).lines
    shown = shown_card(model)
    found = card_of(lines, len(shown.start), columns, not classes).totals(columns)
    np.testing.assert_array_equal(found + shown.start, shown.totals(columns))


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("incom < 80: 3", 'no column "incom". Did you mean "income"'),
        ("job is parttime", '"job" has no level "parttime". Did you mean "partime"'),
        ("job is fixed or partime", 'no "or"'),
        ("age < 25 or income < 80", 'no "or"'),
        ("income < lots", "does not read as one"),
        ("income < 1.5k", "does not read as one"),
        ("income < 1,500", "Write 1500 or 1.5000"),
        ("income < 80 3", "put a colon before"),
        ("income < 80: 2.5", "no whole number"),
        ("income < 80: 1,000", "no whole number"),
        ("income < 80: 99999999999999999999", "no whole number"),
        ("income < 1e999", "does not read as one"),
        ("income <", "ends too soon"),
        ('job is "fixed: 2', "quote is not closed"),
        ("income < 80: many", "does not belong there"),
        ("job < fixed", "no order"),
        ("income includes 8", "holds no text"),
        ("since < 03/04/2021", "Write one as 2024-01-31"),
        ("month of age is June", "holds no dates"),
        ("age < 20 and age > 30", "No value of"),
        ("y is bad", "is the target"),
        ("points for worse", "no class"),
        ("income < 80: 2 for bad", "With two classes"),
        ("start at 3", "does not suit"),
        ("version 3", "Upgrade"),
        (" and ".join(["age > 1"] * 9), "more than 8 tests"),
        ("__import__('os').getcwd() > 0", "no column"),
    ],
)
def test_a_bad_line_gets_its_number_its_cause_and_the_nearest_name(line, message):
    with pytest.raises(InputError, match=f"^Line 3 of the rules: .*{message}"):
        read(f"age < 25\n# fine so far\n{line}\n")


def test_rules_past_a_limit_or_of_no_use_are_refused(tmp_path):
    (tmp_path / "big").write_bytes(b"#" * 200_000)
    (tmp_path / "binary").write_bytes(bytes(range(256)) * 9)
    for given, message in (
        ("age < 25\n" * 501, "limit is 500"),
        (tmp_path / "big", "over 100 KB"),
        (tmp_path / "binary", "not a rules file"),
        (tmp_path / "none", "Cannot read"),
        ("# nothing\n", "no rule"),
    ):
        with pytest.raises(InputError, match=message):
            rules_from(given)


def test_whatever_is_typed_is_read_or_refused_in_plain_words():
    random, readable = chance.Random(0), 0
    pieces = [*" ".join(MEANINGS).split(), *"\":,?#<>=!\\'\0\n", "act from", "start with", "for", "bad", "1e308", "-0"]
    for _ in range(2500):
        words = f"{random.choice(list(MEANINGS))} : 2".split()
        for _ in range(random.randint(1, 3)):
            place = random.randrange(len(words) + 1)
            words[place : place + random.randint(0, 1)] = random.sample(pieces, random.randint(0, 1))
        with suppress(InputError):
            lines = read(
                random.choice([" ", " ", ""]).join(words), random.choice([(), ("bad", "b"), ("bad", "b", "c")])
            ).lines
            card = card_of([each for each in lines if len(each.points or ()) == 1], 1, table()[1], True)
            assert card.is_whole(1) and pd.notna(card.scores(table()[1])).all()
            readable += 1
    assert readable > 100
