"""By the command: rules that read two ways are refused, and every exported rules file means what its model does."""

import io
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from ndt_core import InputError, analyze, load_model
from ndt_core.decision.choices import Choices
from ndt_core.reading.reader import table_from_frame
from ndt_core.runs.access import RunHandle
from ndt_core.tables.storage import table_bytes
from tests import support

ROWS = 400


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def orders():
    random = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            "amount": random.choice([1, 2, 500, 1500, 2500], ROWS),
            "rate": random.integers(0, 12, ROWS) / 2,
            "code": random.integers(0, 120, ROWS),
            "Dept": random.choice(["Class", "Class #1", "Class: 3", "Sales"], ROWS),
            "city": random.choice(["Washington", "DC", "Washington, DC", "missing", ""], ROWS),
            "#calls": random.integers(0, 6, ROWS),
            "at": pd.Timestamp("2024-01-01") + pd.to_timedelta(random.integers(0, 500_000, ROWS), "min"),
        }
    )
    risk = frame["rate"] + 3 * (frame["Dept"] == "Class") + 3 * frame["city"].isin(["DC", ""]) + frame["#calls"]
    return frame.assign(y=np.where(risk + random.normal(size=ROWS) > 7, "bad", "good"))


def run(frame, flags, **rules):
    frame.to_csv("table.csv", index=False)
    for flag, text in rules.items():
        Path(f"{flag}.rules").write_text(text, encoding="utf-8")
        flags += f" --{flag} {flag}.rules"
    return support.call_command(*f"run table.csv --target y --repeats 2 --depth 2 --as-is {flags}".split())


def predictions(model):
    done = support.call_command("predict", model, "table.csv")
    assert done.returncode == 0, done.stderr
    return pd.read_csv(io.StringIO(done.stdout))["prediction"].tolist()


def assert_comes_back(frame, flags, name, **rules):
    """Export a model, and hand its rules file back as a policy."""
    first = run(frame, f"{flags} --export m", **rules)
    assert first.returncode == 0, first.stderr
    second = run(frame, f"{flags} --export again --policy m/{name}.rules")
    assert second.returncode == 0, second.stderr
    assert predictions("again/policy.json") == predictions(f"m/{name}.json")


@pytest.mark.parametrize(
    ("line", "readings"),
    [
        ("amount is one of 1,500, 2,500", '"1,500" could be one number or two'),
        ("amount is not one of 1,500: 2", '"1,500" could be one number or two'),
        ("rate is one of 1,5, 2", '"1,5" could be one number or two'),
        ("Dept is Class #1: 3", '"Class #1" or just "Class"'),
        ("Dept is one of Sales, class  #1", '"Class #1" or just "class"'),
        ("Dept is Class #7: 3", "could start a comment"),
        ("Dept is Class # 1: 3", "could start a comment"),
        ("Dept is Class: 3", '"Class: 3" or just "Class"'),
        ("city is one of Washington, DC", '"Washington, DC" or just "Washington"'),
        ("city is missing", "could also mean an empty cell"),
        ("#calls > 3: 2", "could be a comment, or a rule"),
        ("hour of at > 14:30", "could be a time with minutes"),
    ],
)
@pytest.mark.parametrize("flag", ["policy", "edit"])
def test_a_line_that_reads_two_ways_is_refused_before_the_run(line, readings, flag):
    done = run(orders(), "", **{flag: f"rate > 2\n{line}\n"})
    assert (done.returncode, done.stderr.startswith("Line 2 of the rules"), readings in done.stderr) == (2, True, True)


def test_each_reading_can_be_written_plainly():
    frame = orders()
    meanings = {
        "amount is one of 1500, 2500: 1": frame["amount"] >= 1500,
        "amount is one of 1,2: 2": frame["amount"] <= 2,
        'Dept is "Class #1": 4  #1 in sales': frame["Dept"] == "Class #1",
        "Dept is Class: 8 # was: 5": frame["Dept"] == "Class",
        'city is one of "Washington", "DC": 16': frame["city"].isin(["Washington", "DC"]),
        'city is "missing": 32': frame["city"] == "missing",
        "city is a gap: 64": frame["city"] == "",
        '"#calls" > 3: 128': frame["#calls"] > 3,
        "hour of at > 14: 256": frame["at"].dt.hour > 14,
    }
    text = "\n".join(["points for bad", "##calls > 1", *meanings, "act from 100"])
    assert_comes_back(frame, "", "policy", policy=text)
    scored = pd.read_csv(io.StringIO(support.call_command("predict", "m/policy.json", "table.csv", "--explain").stdout))
    assert scored["points"].tolist() == sum(2**n * holds for n, holds in enumerate(meanings.values())).tolist()
    assert_comes_back(frame, "", "scorecard")


def test_a_page_refuses_such_a_line_and_a_run_that_was_stored_with_one_still_opens(store):
    frame, policy = orders(), "Dept is Class #1: 3\n"
    stored = store.import_run(
        analyze(frame, "y", depth=2, repeats=2), table_bytes(table_from_frame(frame)), "Orders", "ann"
    )
    handle = RunHandle(store, stored.link, "ann")
    with pytest.raises(InputError, match="This could mean"):
        handle.set_choices(policy=policy)
    store.set_choices(stored, "ann", Choices(policy=policy), None)
    handle.set_choices(by=("Dept",))
    assert handle.result(0.02).decision.choices.policy == policy


def test_a_policy_is_exported_about_as_long_as_it_was_typed():
    random = np.random.default_rng(0)
    lines = [
        f"code is one of {', '.join(map(str, random.choice(120, 8)))} and month of at is not one of {n % 12 + 1}, 3"
        f" and rate != {n % 5}: {n % 7 + 1}"
        for n in range(50)
    ]
    assert_comes_back(orders(), "", "policy", policy="\n".join(["points for bad", *lines, "act from 9"]))
    assert Path("m/policy.rules").read_text().count(": ") < 75


def test_names_with_invisible_marks_come_back():
    frame = support.plane(ROWS).rename(columns={"a": "مرحبا\u200f بك", "b": "zero\u200bwidth", "c": "zerowidth"})
    frame["d"] = np.where(frame["d"] > 0, "של\u200fום", "a\u2060b")
    frame["y"] = frame["y"].replace("up", "u\u200ep")
    assert_comes_back(frame, "", "scorecard")
    assert json.loads(run(frame, "--edit m/scorecard.rules --json").stdout)["edited"]["edits"] == []


@pytest.mark.parametrize("goal", ["--sensitivity 0.9", "--capacity 0.1", "--gain 100 --cost 15"])
def test_the_cut_off_of_more_than_two_classes_comes_back(goal):
    frame = support.plane(ROWS)
    frame["y"] = pd.cut(frame["a"] + frame["b"], [-9, -1.5, 0.5, 9], labels=["<low>", "mid", "high is best"])
    assert_comes_back(frame, f"--event <low> {goal} --questions 1", "scorecard")
    card = load_model("m/scorecard.json")
    if "capacity" not in goal:  # A low cut-off overrules the likeliest class.
        assert (card.predict(frame) != np.array(card.classes)[card.predict_proba(frame).argmax(axis=1)]).any()
    edited = run(frame, f"--event <low> {goal} --questions 1 --edit m/scorecard.rules --json")
    assert json.loads(edited.stdout)["edited"]["edits"] == []


@pytest.mark.parametrize("target", ["classes", "number"])
def test_a_card_of_no_questions_comes_back(target):
    frame = support.plane(ROWS)[["a"]]
    frame["y"] = np.where(frame["a"] > 0, "no", "yes") if target == "classes" else -frame["a"]
    assert_comes_back(frame, "--increasing a", "scorecard")
    assert load_model("m/scorecard.json").questions == 0
    assert run(frame, "--increasing a --edit m/scorecard.rules").returncode == 0


@pytest.mark.parametrize("seed", range(4))
def test_open_points_are_fitted_to_obey_a_direction_that_the_data_go_against(seed):
    frame = support.plane(ROWS, seed)
    lines = [
        "points for up",
        *("a < -1: ?", "-1 <= a < 0: 5", "0 <= a < 0.5: 4", "0.5 <= a < 1: ?", "a >= 1: ?"),
        *("b < 0: ?", "b >= 0: ?", "a >= 0.7 and c > 0: ?", "d > 0 and a < 0.2: ?"),
    ]
    done = run(frame, "--decreasing a --event up --export m", edit="\n".join(lines))
    assert done.returncode == 0, done.stderr
    model, sweep = load_model("m/edited.json"), np.linspace(-2, 2, 41)
    chances = [model.predict_proba(frame.assign(a=value))[:, model.classes.index("up")] for value in sweep]
    assert np.diff(chances, axis=0).max() <= 1e-12
    assert np.ptp(chances[0]) > 0.1
