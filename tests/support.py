"""Tables and helpers that several test files share."""

import io
import os
import subprocess
import sys
import time
from contextlib import redirect_stderr, redirect_stdout
from dataclasses import replace
from pathlib import Path
from unittest import mock

import numpy as np
import pandas as pd
import psutil

from ndt_core import cli
from ndt_core.analysis.result import Result
from ndt_core.decision.deciding import decide
from ndt_core.runs.decisions import JobDecisions
from ndt_core.study.problem import make_problem
from ndt_core.views.files.exports import files_by_ending

ROOT = Path(__file__).resolve().parent.parent
COMMAND = str(Path(sys.executable).with_name("tree-or-not"))
ODD_NAMES = ["a.b", "a[0]", "a:b", "![x](y)", "<b>", "größe", "</script>"]


def has_postgres():
    return bool(os.environ.get("TEST_POSTGRES_URL"))


def plane(rows=240, seed=0):
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(random.normal(size=(rows, 4)).round(4), columns=list("abcd"))
    return frame.assign(y=np.where(frame.sum(axis=1) > 0, "up", "down"))


def odd_names(rows=300):
    """Every column matters, so every name reaches the trees and the charts."""
    values = np.random.default_rng(0).normal(size=(rows, len(ODD_NAMES))).round(3)
    frame = pd.DataFrame(values, columns=ODD_NAMES).assign(secret=[f"person-{i:04d}" for i in range(rows)])
    return frame.assign(y=np.where(values.sum(axis=1) > 0, "=1+1", "<i>no</i>"))


def messy(rows=600, classes=2, seed=0):
    """Gaps, dates, rare levels, and quotes in names and values, all bearing on the label."""
    random = np.random.default_rng(seed)
    levels = ["O'Neil", 'say "hi"', "Größe", "back\\slash %s", "; DROP TABLE data;--"]
    kind = random.choice([*levels, *(f"rare {n}" for n in range(25))], rows, p=[0.18] * 5 + [0.004] * 25)
    amount, count = random.normal(50, 20, rows).round(2), random.integers(0, 9, rows).astype(float)
    when = np.datetime64("1968-11-01T00") + random.integers(0, 24 * 1400, rows).astype("timedelta64[h]")
    member, moments = random.choice(["Yes", "No"], rows), pd.DatetimeIndex(when)
    amount[random.random(rows) < 0.1] = np.nan
    signal = np.nan_to_num(amount, nan=95) / 20 + count / 3 + np.isin(kind, levels[:2]) * 1.5 + (member == "Yes")
    signal += 1.5 * np.sum([moments.month > 6, moments.day_of_week > 3, moments.year > 1970], axis=0)
    signal += (moments.hour > 12) - 2 * ~np.isin(kind, levels)
    names = np.array(["it's", '"b"', "c;d", "é"])[:classes]
    frame = pd.DataFrame(
        {'the "amount"': amount, "o'count": count, "kind; select": kind, "when": when, "member": member}
    )
    frame.loc[random.random(rows) < 0.08, "kind; select"] = None
    frame.loc[random.random(rows) < 0.05, "when"] = None
    return frame.assign(y=names[pd.qcut(np.asarray(signal), classes, labels=False)])


def call_command(*arguments, **environment):
    """Like `run_command`, but in this process, which saves the seconds that the imports take."""
    command, code = ["tree-or-not", *map(str, arguments)], 0
    out, err = (io.TextIOWrapper(io.BytesIO(), encoding="utf-8", write_through=True) for _ in range(2))
    with (
        mock.patch.object(sys, "argv", command),
        mock.patch.dict(os.environ, environment),
        redirect_stdout(out),
        redirect_stderr(err),
    ):
        try:
            cli.main()
        except SystemExit as ended:
            code = ended.code
    return subprocess.CompletedProcess(command, code, out.buffer.getvalue().decode(), err.buffer.getvalue().decode())


def run_command(*arguments, **environment):
    """Run `tree-or-not` in a process of its own."""
    return subprocess.run(
        [COMMAND, *map(str, arguments)],
        capture_output=True,
        encoding="utf-8",
        env=os.environ | environment,
        check=False,
    )


def wait_until(condition, seconds=180):
    """The deadline only keeps a broken test from hanging."""
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.05)
    return found


def is_alive(process):
    """Whether a psutil process still runs. One that has ended but is not yet collected does not."""
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def model_files(result):
    """How to make each file of each of the run's models, by its name."""
    return {
        f"{name}{ending}": make
        for name, final in result.decision.exported.items()
        for ending, make in files_by_ending(final).items()
    }


def with_choices(result, refitter, choices):
    """The result with the decision for other choices."""
    return replace(result, decision=decide(result.study, refitter, choices, result.decision))


def launch_on(store, table, settings, source, owner, **options):
    """Queue a run, as the Data page does."""
    return store.launch(table, make_problem(table, settings), source, owner, **options)


def stored_result(store, run):
    """A finished run as the store holds it."""
    decisions = JobDecisions(store.database, run.job)
    return Result(decisions.study, decisions.stored_for(run), run.source)
