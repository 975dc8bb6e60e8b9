"""The rate sheet by the road that users take: a run, its exports, and an edited file handed back."""

import html
import json
import re

import numpy as np
import pandas as pd
import pytest

from ndt_core import InputError, analyze, load_model
from tests.homes import by_calculator, homes
from tests.support import call_command, plane

QUICK = ("--target", "price", "--repeats", 3, "--depth", 2)


@pytest.fixture(scope="module", params=[True, False], ids=["multiplies", "adds"])
def exported(request, tmp_path_factory):
    """A folder with a table, and all that a run on it wrote."""
    folder = tmp_path_factory.mktemp("homes")
    homes(900, multiplies=request.param).to_csv(folder / "homes.csv", index=False)
    outputs = ("--export", folder, "--brief", folder / "brief.html", "--report", folder / "report.html")
    done = run(folder, *outputs, "--increasing", "area")
    assert done.returncode == 0, done.stderr
    (folder / "said.txt").write_text(" ".join(done.stdout.split()))
    assert ("that multiplies" in rules_in(folder)) == request.param
    return folder


def run(folder, *arguments):
    return call_command("run", folder / "homes.csv", *QUICK, *arguments, TREE_OR_NOT_HOME=str(folder / "home"))


def rules_in(folder):
    return (folder / "rate_sheet.rules").read_text()


def edit(exported, tmp_path, text, *more):
    """Hand an edited file back, and return the command's result."""
    (tmp_path / "mine.rules").write_text(text)
    flags = ("--edit", tmp_path / "mine.rules", "--export", tmp_path / "out", "--json")
    return run(exported, "--increasing", "area", *flags, *more)


def odd_rows():
    frame = homes(300, seed=5)
    frame.loc[:3, "area"] = [np.nan, 5, 900, 100]
    frame.loc[4:5, "zone"] = [None, "moon"]
    frame.loc[6, "lift"] = None
    return frame


@pytest.mark.parametrize("exported", [True], indirect=True)  # A card can follow the truth that adds.
def test_the_sheet_is_the_model_to_take_and_is_in_the_report_and_the_brief(exported):
    assert re.search(r"Take the rate sheet \(\d lines\)", (exported / "said.txt").read_text())
    assert "with a rate sheet of" in (exported / "brief.html").read_text()
    for name in ("brief.html", "report.html", "rate_sheet.html"):
        assert "Rate sheet for price" in (exported / name).read_text()


def test_the_printed_numbers_are_the_model(exported):
    frame = odd_rows()
    predictions = load_model(exported / "rate_sheet.json").predict(frame, strict=False)
    assert predictions == pytest.approx(by_calculator(rules_in(exported), frame), rel=1e-12)

    # The page and the text have the same numbers as the rules file.
    in_rules = set(re.findall(r": ([-+][\d.]+)", rules_in(exported)))
    for name in ("rate_sheet.txt", "rate_sheet.html"):
        printed = (exported / name).read_text().replace("−", "-").replace(",", "")
        assert in_rules <= set(re.findall(r"[-+]\d+(?:\.\d+)?", printed))


def test_the_worked_example_works_out_and_is_no_row_of_the_table(exported):
    page = html.unescape((exported / "rate_sheet.html").read_text())
    example = page[page.index("A made-up example") :]
    cells = dict(re.findall(r"(area|age|rooms|zone|lift|colour|noise) is ([\w.]+)", example))
    row = pd.DataFrame([cells]).apply(lambda cell: cell if cell.str.isalpha().all() else cell.astype(float))
    total = re.search(r'Predicted price</td><td class="amount">([\d,]+)', example)[1]
    assert float(total.replace(",", "")) == pytest.approx(by_calculator(rules_in(exported), row)[0], abs=0.5)
    assert row.merge(pd.read_csv(exported / "homes.csv")).empty
    assert "For the example, that is between" in example


def test_reasons_name_the_columns_that_move_a_row_most_and_drift_follows_the_lines(exported, tmp_path):
    frame = homes(400, seed=2)
    frame.loc[0, ["area", "age", "rooms", "zone", "lift"]] = [40, 40, 3, "west", "no"]
    frame.to_csv(tmp_path / "new.csv", index=False)
    done = call_command(
        "predict", exported / "rate_sheet.json", tmp_path / "new.csv", "--explain", "--output", tmp_path / "s.csv"
    )
    assert done.returncode == 0, done.stderr
    assert pd.read_csv(tmp_path / "s.csv")["reasons"][0].startswith("area is 40 (−")

    model = load_model(exported / "rate_sheet.json")
    assert not any(rule["flagged"] for rule in model.evaluate(frame)["rules"])
    rules = {rule["when"]: rule for rule in model.evaluate(frame.assign(zone="south"))["rules"]}
    assert rules["zone is south"]["flagged"]
    assert rules["zone is south"]["share_then"] == pytest.approx(0.25, abs=0.05)


def test_an_unchanged_file_reads_back_as_the_same_sheet(exported, tmp_path):
    edited = json.loads(edit(exported, tmp_path, rules_in(exported)).stdout)["edited"]
    assert edited["edits"] == []
    assert (tmp_path / "out" / "edited.rules").read_text() == rules_in(exported)


def test_a_changed_amount_is_kept_as_typed_and_has_its_cost(exported, tmp_path):
    worse = "-30%" if "that multiplies" in rules_in(exported) else "-60000"
    text = re.sub(r"(?m)^(zone is south: ).*", rf"\g<1>{worse}", rules_in(exported))
    edited = json.loads(edit(exported, tmp_path, text).stdout)["edited"]
    (sentence,) = edited["edits"]
    assert sentence.startswith("Changed the amounts of zone: “south”")
    assert edited["cost"]["low"] > 0
    frame = odd_rows()
    predictions = load_model(tmp_path / "out" / "edited.json").predict(frame, strict=False)
    assert predictions == pytest.approx(by_calculator(text, frame), rel=1e-12)


def test_the_start_is_fitted_again_when_a_line_is_deleted(exported, tmp_path):
    text = re.sub(r"(?m)^area .*\n", "", rules_in(exported))
    edits = json.loads(edit(exported, tmp_path, text).stdout)["edited"]["edits"]
    assert edits[0] == "Removed the line on area."
    assert edits[1].startswith("Changed the start from")
    table = pd.read_csv(exported / "homes.csv")
    predictions = load_model(tmp_path / "out" / "edited.json").predict(table)
    assert predictions.mean() == pytest.approx(table["price"].mean(), rel=0.02)


def test_question_marks_are_fitted_to_the_truth(exported, tmp_path):
    multiplies = "that multiplies" in rules_in(exported)
    text = re.sub(r"(?m)^(area from .*: )\S+ for each .*", r"\1? for each 10", rules_in(exported))
    text = re.sub(r"(?m)^(zone .*: ).*", r"\1?", text)
    edited = json.loads(edit(exported, tmp_path, text).stdout)["edited"]
    assert abs(edited["cost"]["mean"]) < 0.005
    rate = re.search(r"area from 40 to \d+: \+([\d.]+)", (tmp_path / "out" / "edited.rules").read_text())[1]
    assert float(rate) == pytest.approx(100 * np.expm1(0.16) if multiplies else 16_000, rel=0.12)


def test_a_sheet_of_all_rows_is_not_scored_on_rows_that_it_has_seen(exported, tmp_path):
    run(exported, "--refit-all", "--export", tmp_path)
    assert "This sheet was exported with --refit-all" in edit(exported, tmp_path, rules_in(tmp_path)).stderr
    done = run(exported, "--refit-all", "--edit", tmp_path / "rate_sheet.rules", "--json")
    assert json.loads(done.stdout)["edited"]["edits"] == []


@pytest.mark.parametrize(
    ("entries", "message"),
    [
        ("area from 40 to 100: -1% for each 10", 'go against the direction that you set for "area"'),
        ("area >= 100 and zone is east: -5%", 'go against the direction that you set for "area"'),
        ("aera from 40 to 100: +1% for each 10", 'Line 3 of the rules: There is no column "aera"'),
        ("age from 50 to 10: +1% for each 10", "Turn its ends round"),
        ("age from 0 to 50: +1% for each 1\nage from 40 to 60: +1% for each 1", "overlap"),
        ("age from 0 to 50: +1%", "needs the unit of its rate"),
        ("age from 0 to 50: +1% for each 0", "above 0"),
        ("age < 5: +1% for each 1", "needs the stretch"),
        ("zone from 0 to 5: +1% for each 1", "Only a number or a date has a rate"),
        ("zone is east: 500", "each amount is a percentage"),
        ("zone is east: -100%", "above −100%"),
        ("zone is east: +1,500%", "no plain number"),
        ("zone is east", "does not end in a colon and an amount"),
        ("price > 5: +1%", "is the target"),
        ("start at 5", "An earlier line says this already"),
        ("rate sheet that adds", "and only one"),
    ],
)
def test_a_bad_entry_is_refused_with_its_cause(entries, message):
    text = f"rate sheet that multiplies\nstart at 1000\n{entries}\n"
    with pytest.raises(InputError, match=re.escape(message)):
        analyze(homes(200), "price", increasing=["area"], edit=text)


def test_a_sheet_is_refused_where_it_cannot_be_meant():
    text = "rate sheet that multiplies\na from 0 to 1: +5% for each 1\n"
    with pytest.raises(InputError, match="predicts a number"):
        analyze(plane(), "y", as_is=True, edit=text)
    numbers = plane().drop(columns="y")
    with pytest.raises(InputError, match="values below 0"):
        analyze(numbers, "d", edit=text)
    with pytest.raises(InputError, match="a policy is a card"):
        analyze(numbers, "d", policy=text)


@pytest.mark.parametrize(
    "damage",
    [
        lambda line: line["amounts"].pop(),
        lambda line: line["stretches"][0].update(unit=0),
        lambda line: line["stretches"][0].update(low=1e9),
        lambda line: line.update(only_if=[{"bands": line["bands"], "passing": [7]}]),
    ],
)
def test_a_damaged_model_file_is_refused(exported, tmp_path, damage):
    file = json.loads((exported / "rate_sheet.json").read_text())
    damage(next(line for line in file["model"]["predictor"]["lines"] if line["stretches"]))
    (tmp_path / "damaged.json").write_text(json.dumps(file))
    with pytest.raises(InputError):
        load_model(tmp_path / "damaged.json")


def test_infinities_in_a_table_count_as_the_ends_of_a_line():
    frame = homes(500)
    frame.loc[:2, "area"] = [np.inf, np.inf, -np.inf]
    model = analyze(frame, "price", depth=2, repeats=2).model("rate_sheet")
    rows = frame.iloc[[9, 9, 9, 9]].assign(area=[np.inf, 1000, -np.inf, 0])
    at_infinity, far_above, at_minus_infinity, far_below = model.predict(rows, strict=False)
    assert (at_infinity, at_minus_infinity) == (far_above, far_below)
    assert far_above > 2 * far_below


def test_where_only_a_black_box_will_do_the_answer_points_to_the_sheet():
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.uniform(-1, 1, (1200, 10)).round(3), columns=list("abcdefghij"))
    frame["y"] = frame.sum(axis=1) + 1.2 * frame["a"] * frame["b"] + 1.2 * frame["c"] * frame["d"]
    frame["y"] += random.normal(0, 0.2, len(frame))
    text = analyze(frame, "y", depth=4, repeats=3).verdict.text
    assert "nobody can read it. To work on paper, take the rate sheet (10 lines)" in text
