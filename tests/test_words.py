"""The analyst's own words, from the words file to every output, by the command and its store."""

import json
import re
import shlex
import sqlite3
import tomllib
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from ndt_core import analyze, load_model
from ndt_core.decision.naming import checked_words
from ndt_core.errors import InputError
from ndt_core.models.words.own_words import ColumnWords, OwnWords
from ndt_core.models.words.words_file import on_one_line, words_from, words_in, words_text
from ndt_core.reading.reader import table_from_frame
from ndt_core.study.problem import make_problem
from ndt_core.study.settings import Settings
from tests.support import call_command

LATE = ["Charged Off", "In Grace Period", "Late (16-30 days)"]
POOL = " or ".join(LATE)
HOSTILE = "=1+1 <b>it's</b>"
WORDS = f"""
title = "Loans <i>2027</i>"
currency = "€"
act = "refuse"
leave = "approve"
[classes]
"charged off" = "in trouble"
[columns.loan_status]
label = "How it ended"
[columns.Years_Employed]
label = "{HOSTILE}"
unit = "years"
[columns.job_kind.levels]
part_time = "some days a week"
astronaut = "far away"
[columns.owns_home.levels]
0 = "renting"
1 = "owning"
[columns.debt_share]
label = "Debt burden"
"""


def loans(rows=700):
    random = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            "Years_Employed": random.integers(0, 30, rows),
            "job_kind": random.choice(["part_time", "full_time", "free_lance"], rows),
            "owns_home": random.integers(0, 2, rows),
            "debt_total": random.uniform(1, 9, rows).round(1),
            "officer_name": random.choice(["Mary Smith", "John Miller", "Anna Jones", "Peter Brown"], rows),
        }
    )
    frame.loc[:2, "job_kind"] = "astronaut"
    risk = 2.0 * (frame["job_kind"] == "part_time") - frame["Years_Employed"] / 8 - 2 * frame["owns_home"]
    risk += frame["debt_total"] / 2 + random.logistic(size=rows) / 2
    return frame.assign(
        loan_status=np.where(risk > 1, random.choice(LATE, rows), random.choice(["Paid", "Open"], rows))
    )


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """A folder with one study, exported as `plain` without any words and as `worded` with them."""
    folder = tmp_path_factory.mktemp("words")
    loans().to_csv(folder / "loans.csv", index=False)
    (folder / "mine.toml").write_bytes(WORDS.replace("\n", "\r\n").encode("utf-8-sig"))
    run(folder, "--export", folder / "plain")
    run(folder, "--export", folder / "worded", "--words", folder / "mine.toml", "--report", folder / "report.html")
    return folder


def run(folder, *flags):
    asked = ["--target", "loan_status", "--repeats", 2, "--depth", 3, "--drop", "officer_name", "--drop", "debt_total"]
    asked += [word for label in LATE for word in ("--positive", label)]
    asked += ["--derive", "debt_share = debt_total / 10", "--decreasing", "Years_Employed"]
    asked += ["--event", POOL, "--capacity", 0.3]
    done = call_command("run", folder / "loans.csv", *asked, *flags, TREE_OR_NOT_HOME=str(folder / "home"))
    assert done.returncode == 0, done.stderr
    return done


def read(path):
    return path.read_text(encoding="utf-8")


def test_without_words_paper_has_no_underscores_and_a_short_event(folder):
    card = read(folder / "plain" / "scorecard.txt")
    assert "_" not in card and "Years Employed" in card and "part time" in card
    assert "do not flag" in card and "leave" not in card
    assert "loan status: Charged Off or 2 others" in card and POOL not in card
    assert all(label in card for label in LATE)  # A note says what the short name stands for.
    assert "Years_Employed" in read(folder / "plain" / "scorecard.rules")


@pytest.mark.parametrize(
    "name", ["scorecard.txt", "tree.txt", "adtree.txt", "logistic.txt", "scorecard.html", "tree.svg"]
)
def test_no_print_has_a_name_that_was_labelled(folder, name):
    text = read(folder / "worded" / name)
    assert "2027" in text or name == "scorecard.html"
    assert "in trouble" in text and "refuse" in text.lower()
    for raw in ("Years.Employed", "part.time", "debt.share", "loan.status", "owns.home is [01]", POOL, r"\bflag\b"):
        assert not re.search(raw, text)
    if not name.endswith(".txt"):
        assert "<b>it" not in text and "<i>2027" not in text


def test_the_card_has_labels_units_and_formulas(folder):
    card = read(folder / "worded" / "scorecard.txt")
    for words in (HOSTILE, " years", "some days a week", "renting", "approve", "Debt burden = debt total / 10"):
        assert words in card
    assert f"As {HOSTILE} rises, the chance of in trouble never rises." in card


def test_words_change_no_number_and_programs_keep_the_raw_names(folder):
    for path in (folder / "plain").glob("*.json"):
        if path.name != "manifest.json":
            worded = json.loads(read(folder / "worded" / path.name))["model"]
            assert worded.pop("own_words")["act"] == "refuse"
            assert worded == json.loads(read(path))["model"]
    assert read(folder / "worded" / "scorecard.rules") == read(folder / "plain" / "scorecard.rules")
    model = load_model(folder / "worded" / "scorecard.json")
    assert model.classes[1] == POOL and set(model.predict(loans())) == set(model.classes)
    assert model.evaluate(loans())["target"] == "loan_status"


@pytest.mark.parametrize(("export", "years"), [("plain", "Years_Employed"), ("worded", HOSTILE)])
def test_reasons_in_the_scored_file_and_in_sql(folder, export, years):
    output = folder / f"{export}.csv"
    model = folder / export / "scorecard.json"
    assert call_command("predict", model, folder / "loans.csv", "--explain", "--output", output).returncode == 0
    scored = pd.read_csv(output, keep_default_na=False)
    assert POOL in set(scored["prediction"])
    assert not scored["reasons"].str.startswith("=").any()

    database = sqlite3.connect(":memory:")
    loans().to_sql("data", database, index=False)
    queried = pd.read_sql(read(folder / export / "scorecard_typed.sql"), database)
    assert years in set(queried["reason_1"])
    for reasons, first in zip(scored["reasons"], queried["reason_1"], strict=True):
        assert reasons.lstrip("'").startswith(first)


def test_evaluate_uses_the_words_of_the_model_file(folder):
    text = call_command(
        "evaluate", folder / "worded" / "scorecard.json", folder / "loans.csv", "--by", "job_kind"
    ).stdout
    assert "Debt burden" in text and "some days a week" in text and "in trouble" in text
    assert not re.search("part_time|debt_share|Years_Employed|Grace", text)


def test_a_rare_level_or_a_person_is_in_no_export(folder):
    for path in [*(folder / "plain").iterdir(), *(folder / "worded").iterdir(), folder / "report.html"]:
        assert not re.search(b"astronaut|far away|Mary Smith", path.read_bytes()), path


@pytest.mark.parametrize("export", ["plain", "worded"])
def test_the_exported_file_reads_back_unchanged(folder, export):
    exported = tomllib.loads(read(folder / export / "words.toml"))
    assert exported["columns"]["job_kind"]["levels"]["full_time"] == "full time"
    again = folder / f"{export} again"
    run(folder, "--export", again, "--words", folder / export / "words.toml")
    for name in ("words.toml", "scorecard.json", "scorecard.html", "tree_typed.sql"):
        assert read(again / name) == read(folder / export / name)


def test_the_report_repeats_the_command_with_the_words(folder):
    report = read(folder / "report.html")
    assert shlex.join(["--words", "words.toml"]) in report and "Debt burden" in report.split("words.toml holds")[1]


def test_a_hand_out_has_no_edit_log_and_the_report_has(folder):
    lines = read(folder / "plain" / "scorecard.rules").splitlines()
    (folder / "less.rules").write_text("\n".join(line for line in lines if "Years_Employed" not in line) + "\n")
    outputs = ["--export", folder / "edited", "--report", folder / "edited.html"]
    run(folder, "--edit", folder / "less.rules", "--words", folder / "mine.toml", *outputs)
    assert "Removed the question on =1+1 &lt;b&gt;" in read(folder / "edited.html")
    for name in ("edited.txt", "edited.html"):
        assert not re.search("Removed|edited from", read(folder / "edited" / name))


def test_a_rate_sheet_has_the_currency_and_the_units():
    words = {"title": "Rents", "currency": "£", "columns": {"area": {"label": "Floor area", "unit": "m²"}}}
    random = np.random.default_rng(0)
    frame = pd.DataFrame({"area": random.uniform(20, 120, 300).round(), "lift": random.choice(["yes", "no"], 300)})
    frame["rent"] = 200 + 9 * frame["area"] + 80 * (frame["lift"] == "yes") + random.normal(0, 20, 300)
    text = analyze(frame, "rent", repeats=2, depth=2, link="identity", words=words).model("rate_sheet").rules()
    assert text.startswith("Rents\n") and re.search(r"Start at £\d", text) and "Floor area" in text
    assert re.search(r"for each \d+ m² from \d+ m² to \d+ m²: \+£\d", text)


# Checking a file against the table


@pytest.fixture(scope="module")
def problem():
    frame = loans().assign(**{"debt total": lambda frame: frame["debt_total"] % 1, "Sepal.Length": np.arange(700) % 17})
    settings = Settings("loan_status", positive=tuple(LATE), drop=("officer_name",), as_is=True)
    return make_problem(table_from_frame(frame), settings)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('titel = "a"', 'unknown key, "titel". Did you mean "title"'),
        ('[columns.job_kind]\nlable = "a"', 'Did you mean "label"'),
        ('[columns.job_kind]\nact = "a"', "Move that line to the top"),
        ('[columns.Years_Employd]\nlabel = "a"', 'Did you mean "Years_Employed"'),
        ('[columns.job_kind.levels]\nparttime = "a"', 'Did you mean "part_time"'),
        ('[columns.job_kind.levels]\nastronaud = "a"', 'The levels are "free_lance", "full_time" and "part_time"'),
        ('[classes]\n"Charged Of" = "a"', 'Did you mean "Charged Off"'),
        ('[columns.job_kind]\nlabel = "years employed"', '"Years_Employed" and "job_kind" would both read'),
        ('[columns.job_kind.levels]\npart_time = "Full time"', '"full_time" and "part_time" would both read'),
        ('[columns.job_kind.levels]\npart_time = "Missing"', "needs other words"),
        ('act = "call"\nleave = "Call"', "would both read"),
        ('[columns.job_kind]\nunit = "kg"', "takes no unit"),
        ('[columns.Years_Employed.levels]\n3 = "three"', "no levels to label"),
        ("title = 2027", "Put double quotes round it"),
        ('act = "a"\ntitle = “Loans”', "Line 2 of the words file"),
        ('act = "a"\nact = "b"', "repeats an earlier one"),
        ('columns = "a"', "must be a heading"),
        (f'title = "{"a" * 201}"', "Shorten it"),
    ],
)
def test_a_wrong_file_is_refused_with_the_remedy(problem, text, message):
    with pytest.raises(InputError, match=re.escape(message)):
        checked_words(problem, words_from(text + "\n"))


def test_it_is_refused_before_any_repetition(tmp_path):
    loans().to_csv(tmp_path / "loans.csv", index=False)
    (tmp_path / "words.toml").write_text('[columns.jobkind]\nlabel = "Job"\n')
    done = call_command("run", tmp_path / "loans.csv", "--target", "loan_status", "--words", tmp_path / "words.toml")
    assert done.returncode != 0 and 'Did you mean "job_kind"' in done.stderr and "repetitions" not in done.stderr


def test_names_are_found_as_people_type_them(problem):
    clean = '[columns."Sepal.Length"]\nlabel = "Sepal"\n[columns.job_kind.levels]\npart_time = "pärt"\n'
    typed = '[Columns.Sepal.Length]\r\nLabel = " Sepal "\r\n[Columns." JOB_KIND".levels]\r\nPart_Time = "pärt"\r\n'
    for encoding in ("utf-8", "utf-16", "cp1252"):
        assert checked_words(problem, words_in(typed.encode(encoding))) == checked_words(problem, words_from(clean))


def test_the_label_of_a_rare_level_or_a_person_is_not_kept(problem):
    columns = {"job_kind": {"levels": {"astronaut": "a"}}, "officer_name": {"levels": {"Mary Smith": "b"}}}
    assert checked_words(problem, words_from({"columns": columns})) is None


def test_two_names_never_come_to_read_alike(folder):
    model = load_model(folder / "plain" / "scorecard.json")
    years, *others = model.encoder.inputs
    twins = [replace(years, name=name, kind="categorical", levels=("a b", "a_b", "c_d")) for name in ("x y", "x_y")]
    words = replace(model.words, encoder=replace(model.encoder, inputs=(*twins, *others)))
    assert [words.column_label(name) for name in ("x y", "x_y")] == ["x y", "x_y"]
    assert [words.level_label("x_y", level) for level in twins[0].levels] == ["a b", "a_b", "c d"]


def test_any_words_come_back_from_their_file():
    random = np.random.default_rng(0)
    letters = list("ab_. \"'\\#=[]\n\t\x7f€😀1")

    def name():
        return "".join(random.choice(letters, random.integers(1, 8)))

    def label():
        return on_one_line(f"x{name()}")

    def labelled():
        return tuple({name(): label() for _ in range(3)}.items())

    for _ in range(200):
        columns = {name(): None for _ in range(3)}
        columns = tuple(ColumnWords(column, label(), label(), labelled()) for column in columns)
        words = OwnWords(label(), label(), label(), label(), label(), labelled(), columns)
        assert words_in(words_text(words).encode()) == words
