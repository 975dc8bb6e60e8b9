"""Sends a table down the road that users take, and checks that all that comes out agrees.

That road is the command with its store and every output. The property test and the benchmark `strangers` both use it.
"""

import csv
import io
import json
import shlex
import traceback
from collections import Counter
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from ndt_core import load_model, read_table
from ndt_core.runs.run_file import read_run_file
from tests import support
from tests.exports import made_up


@dataclass
class Journey:
    refusal: str = ""  # the plain message, if the command would not run
    scoring_refusal: str = ""  # the plain message, if `predict` took the rows only with --no-strict
    was_asked: bool = False
    crashes: list = field(default_factory=list)
    differences: list = field(default_factory=list)
    queries: int = 0
    compared_rows: int = 0
    # A query gives NULL where it cannot be sure of a cell. These rows are counted by the ending of its file.
    null_rows: Counter = field(default_factory=Counter)
    result: object = None

    @property
    def is_strict(self):
        """The paper's protocol drops the rows with gaps, so its models rightly refuse a file that has many."""
        return self.result.plan.settings.protocol != "paper" and not self.scoring_refusal


class _CrashError(Exception):
    pass


def _goal_flags(random, labels):
    goals = [
        [],
        ["--gain", 100, "--cost", random.choice([10, 25, 50])],
        ["--capacity", random.choice([0.05, 0.1, 0.3])],
        ["--sensitivity", random.choice([0.5, 0.9, 1])],
    ]
    return ["--event", random.choice(labels), *goals[random.integers(len(goals))]]


def random_flags(frame, target, labels, random):
    """Pick flags that make sense for a table from `read_table`. `labels` are its classes, and none for a number."""
    kinds = {name: kind for name, kind in frame.attrs["kinds"].items() if name != target}
    numbers = [name for name, kind in kinds.items() if kind == "numeric"]
    levels = [name for name, kind in kinds.items() if kind == "categorical"]
    dates = [name for name, kind in kinds.items() if kind == "date"]
    flags = ["--repeats", random.integers(1, 4), "--seed", random.integers(100)]

    def sometimes(chance, flag, choices=None):
        if random.random() >= chance or (choices is not None and not len(choices)):
            return False
        flags.append(flag)
        if choices is not None:
            flags.append(choices.pop(random.integers(len(choices))))
        return True

    sometimes(0.6, "--depth", [1, 2, 3, 5])
    sometimes(0.1, "--protocol", ["paper"])
    sometimes(0.2, "--metric", ["roc_auc", "macro_f1", "accuracy"] if labels else ["d2_absolute_error"])
    sometimes(0.2, "--margin", [0.005, 0.1])
    sometimes(0.15, "--questions", [1, 3, 8])
    sometimes(0.1, "--size", [1, 20])
    sometimes(0.1, "--refit-all")
    sometimes(0.3, "--json")
    sometimes(0.25, "--by", levels + numbers)
    positive = [name for name in numbers if (frame[name] > 0).all()]
    if sometimes(0.15, "--weight", positive):
        numbers.remove(flags[-1])
    if not sometimes(0.3 if dates else 0.05, "--time", dates or numbers):
        sometimes(0.15, "--group", [name for name in levels if frame[name].nunique() >= 20])
    has_event = bool(labels) and random.random() < 0.6
    if has_event:
        flags += _goal_flags(random, labels)
    if not sometimes(0.05, "--sweep-only") and (has_event or len(labels) <= 2):
        sometimes(0.2, "--increasing", numbers)
        sometimes(0.2, "--decreasing", numbers)
    return flags


def _call(*arguments, may_refuse=False):
    done = support.call_command(*arguments)
    is_refusal = done.returncode == 2 and not done.stdout and "Tree or Not itself" not in done.stderr
    if done.returncode and not (may_refuse and is_refusal):
        raise _CrashError(f"{arguments[0]} exits {done.returncode}: {done.stderr.splitlines()[-2:]}")
    return done


def _predictions(journey, model_file, file):
    """Return what `predict` prints for each row that is not blank, as text."""
    command = ("predict", model_file, file, "--raw", "--explain")
    done = _call(*command, "--strict" if journey.is_strict else "--no-strict", may_refuse=True)
    if done.returncode:
        journey.scoring_refusal = done.stderr.splitlines()[-1]
        done = _call(*command, "--no-strict")
    header, *rows = csv.reader(io.StringIO(done.stdout))
    return [row[header.index("prediction")] for row in rows if any(row)]


def _differ(found, expected, is_number):
    """Compare predictions row by row. `predict` prints ten digits of a number."""
    if is_number:
        expected = np.array(expected, float)
        return ~np.isclose(np.array(found, float), expected, rtol=1e-7, atol=1e-9 * np.abs(expected).max())
    return np.array(found, object) != np.array(expected, object)


def _database_tables(file, frame):
    """Return the file as a raw table of texts, and as one with proper types, each as its columns and their types."""
    with file.open(encoding="utf-8", newline="") as stream:
        header, *rows = (row for row in csv.reader(stream) if any(row))
    raw = dict(zip(header, map(list, zip(*rows, strict=True)), strict=True))
    typed, types = {}, {}
    for name, cells in raw.items():
        values = frame.get(name.strip())
        if values is None or values.dtype.kind not in "fM":
            typed[name] = [cell or None for cell in cells]  # Levels stay as they were spelt.
            continue
        typed[name] = [None if pd.isna(value) else str(value) for value in values.tolist()]
        types[name] = "TIMESTAMP" if values.dtype.kind == "M" else "DOUBLE PRECISION"
    return {".sql": (raw, {}), "_typed.sql": (typed, types)}


def _check_queries(journey, file, frame, predictions, connections):
    for ending, (columns, types) in _database_tables(file, frame).items():
        for database, connection in connections.items():
            if database != "postgres" and len({name.lower() for name in columns}) < len(columns):
                continue  # It cannot hold two names that differ only in letter case.
            made_up.fill(connection, columns, types)
            for model_file, expected in predictions.items():
                query = model_file.with_name(model_file.stem + ending)
                if not query.exists():
                    continue
                found = made_up.ask(connection, query.read_text(encoding="utf-8"))["prediction"]
                is_null = np.array([value is None for value in found])
                differs = _differ(found, expected, not journey.result.plan.classes) & ~is_null
                journey.queries += 1
                journey.compared_rows += len(found)
                journey.null_rows[ending] += int(is_null.sum())
                if differs.any():
                    journey.differences.append(f"{query.name} differs on {differs.sum()} rows in {database}")


def _check_rules_read_back(journey, command, folder, file, expected):
    """Hand the exported card back as a policy and as an edit, and then hand back the policy's own export."""
    rules = folder / "scorecard.rules"
    again = folder.with_name("again")
    for flags in (["--policy", rules, "--edit", rules], ["--policy", again / "policy.rules"]):
        _call(*command, *flags, "--export", again, "--brief", again / "brief.html")
        differs = _differ(_predictions(journey, again / "policy.json", file), expected, not journey.result.plan.classes)
        if differs.any():
            journey.differences.append(f"{flags[1].name} as a policy differs on {differs.sum()} rows")


def _travel(journey, file, command, folder, connections, with_rules):
    outputs = {"--report": "r.html", "--brief": "b.html", "--scores": "s.xlsx", "--run-file": "run.zip"}
    flags = [word for flag, name in outputs.items() for word in (flag, folder / name)]
    done = _call(*command, *flags, "--scores", folder / "s.csv", "--export", folder / "m", may_refuse=True)
    if "known when you decide?" in done.stderr:
        # Answer as a hurried analyst would, so that the rest of the road is still travelled.
        journey.was_asked = True
        answers = [line.removeprefix("If so: ") for line in done.stderr.splitlines() if line.startswith("If so: ")]
        command += shlex.split(" ".join(answers))
        done = _call(*command, *flags, "--scores", folder / "s.csv", "--export", folder / "m", may_refuse=True)
    if done.returncode:
        journey.refusal = done.stderr.splitlines()[-1]
        return
    journey.result = read_run_file((folder / "run.zip").read_bytes()).result
    if "--json" in command and json.loads(json.dumps(journey.result.summary())) != json.loads(done.stdout):
        journey.differences.append("the run file gives another summary than the command")

    frame = read_table(file)
    model_files = sorted(set((folder / "m").glob("*.json")) - {folder / "m/manifest.json"})
    predictions = {model_file: _predictions(journey, model_file, file) for model_file in model_files}
    for model_file, predicted in predictions.items():
        if len(predicted) != len(frame) or not all(predicted):
            raise _CrashError(f"predict leaves out rows with {model_file.name}")
    taken = folder / f"m/{journey.result.decision.recommended.name}.json"
    _call("evaluate", taken, file, "--report", folder / "e.html")
    if _differ(
        load_model(taken).predict(frame, strict=journey.is_strict), predictions[taken], not journey.result.plan.classes
    ).any():
        journey.differences.append(f"{taken.name} predicts otherwise in Python")
    _check_queries(journey, file, frame, predictions, connections)
    card = folder / "m/scorecard.json"
    if with_rules and card in predictions:
        _check_rules_read_back(journey, command, folder / "m", file, predictions[card])


def travel(file, target, flags, folder, connections, with_rules=True, rows=None):
    """Run a file with every output, and score its `rows`: a tidy comma CSV, which by default is the file itself.

    `connections` are the databases, by name, in which to try the queries.
    """
    journey = Journey()
    try:
        _travel(journey, rows or file, ["run", file, "--target", target, *flags], folder, connections, with_rules)
    except _CrashError as error:
        journey.crashes.append(str(error))
    except Exception:
        journey.crashes.append(traceback.format_exc(limit=-3))
    return journey
