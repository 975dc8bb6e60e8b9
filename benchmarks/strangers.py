"""Tries the product on R's public tables, to which nobody tuned it.

`read` saves every table as CSV, reads it back and compares with pandas. `run` sends some through the command with a
plausible target, random flags and every output, and compares both queries with `predict` in SQLite and DuckDB.
Exits 1 if a row or a number is lost, if anything crashes, or if a query differs.
"""

import argparse
import logging
import os
import shlex
import sqlite3
import sys
import tempfile
import zlib
from collections import Counter
from contextlib import closing
from functools import partial
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd

from benchmarks.measuring import fresh_processes
from benchmarks.stranger_tables import load_frame, read_back, table_names
from ndt_core import read_table
from tests.stored_road import Journey, random_flags, travel

_FEWEST_ROWS, _MOST_ROWS = 30, 1_500  # A longer table is cut short, which keeps the order of its rows.
_FEWEST_COLUMNS, _MOST_COLUMNS = 3, 60


def read_all(names: list[str]) -> bool:
    with fresh_processes(2) as pool:
        readings = list(pool.map(read_back, names, chunksize=8))
    faulty = [reading for reading in readings if reading.refusal or reading.lost_rows or reading.lost_numbers]
    for reading in faulty:
        print(reading.name, reading.refusal or f"loses {reading.lost_rows} rows, and numbers {reading.lost_numbers}")
    print(
        f"{len(readings):,} tables of {sum(reading.rows for reading in readings):,} rows: {len(faulty)} differ. "
        f"{sum(len(reading.dated_columns) for reading in readings)} columns of numbers are read as dates."
    )
    return not faulty


def _plausible_targets(frame: pd.DataFrame) -> dict[str, list[str]]:
    """Return the columns that could be predicted, each with its classes. A number has none."""
    targets: dict[str, list[str]] = {}
    for name, kind in frame.attrs["kinds"].items():
        counts = frame[name].value_counts()
        if kind not in ("numeric", "categorical") or counts.sum() < _FEWEST_ROWS:
            continue
        if 2 <= len(counts) <= 8 and counts.min() >= 6:
            targets[name] = [f"{label:.15g}" if kind == "numeric" else label for label in counts.index]
        elif kind == "numeric" and len(counts) > 25:
            targets[name] = []
    return targets


def is_fit(table: pd.DataFrame) -> bool:
    """Return whether a table has enough rows, and neither too few columns nor too many."""
    return len(table) >= _FEWEST_ROWS and _FEWEST_COLUMNS <= table.shape[1] <= _MOST_COLUMNS


def draw_target(frame: pd.DataFrame, random: np.random.Generator) -> str | None:
    """Return a column that could be predicted, or None if there is none."""
    targets = _plausible_targets(frame)
    if not targets:
        return None
    # Most columns are numbers, so classes are favoured.
    chances = np.array([3.0 if labels else 1.0 for labels in targets.values()])
    return str(random.choice(list(targets), p=chances / chances.sum()))


def run_one(name: str, seed: int) -> tuple[str, list[Journey]]:
    """Return the command's flags, and the journeys: none if the table is unfit, and two if the flags were refused."""
    table = load_frame(name)[:_MOST_ROWS]
    if not is_fit(table):
        return "", []
    logging.getLogger("ndt_core").setLevel(logging.ERROR)  # A split by time draws many warnings of drift.
    random = np.random.default_rng([seed, zlib.crc32(name.encode())])
    with tempfile.TemporaryDirectory() as place, closing(sqlite3.connect("")) as lite, duckdb.connect() as duck:
        folder = Path(place)
        os.environ["TREE_OR_NOT_HOME"] = str(folder / "home")
        file = folder / "table.csv"
        table.to_csv(file, index=False, lineterminator="\r\n")
        frame = read_table(file)
        target = draw_target(frame, random)
        if target is None:
            return "", []
        labels = _plausible_targets(frame)[target]
        flags = random_flags(frame, target, labels, random)
        connections = {"sqlite": lite, "duckdb": duck}
        journeys = [travel(file, target, flags, folder, connections, with_rules=random.random() < 0.35)]
        if journeys[0].refusal:
            task = "classification" if labels else "regression"
            journeys.append(
                travel(file, target, ["--repeats", 2, "--task", task], folder, connections, with_rules=False)
            )
    for journey in journeys:
        journey.result = None  # It need not travel between processes.
    return shlex.join(["--target", target, *map(str, flags)]), journeys


def run_many(names: list[str], seed: int) -> bool:
    os.environ.update(TREE_OR_NOT_WORKERS="1", OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")
    counts = Counter[str]()
    with fresh_processes(2) as pool:
        for name, (flags, journeys) in zip(names, pool.map(partial(run_one, seed=seed), names), strict=True):
            counts["tables"] += bool(journeys)
            for journey in journeys:
                counts["refusals"] += bool(journey.refusal)
                counts["refusals to score"] += bool(journey.scoring_refusal)
                counts["crashes"] += len(journey.crashes)
                counts["differences"] += len(journey.differences)
                counts["queries"] += journey.queries
                counts["rows of queries"] += journey.compared_rows
                counts["NULL in a raw query"] += journey.null_rows[".sql"]
                counts["NULL in a typed query"] += journey.null_rows["_typed.sql"]
                findings = [journey.refusal, journey.scoring_refusal, *journey.crashes, *journey.differences]
                for ending, rows in (+journey.null_rows).items():
                    findings.append(f"NULL in {rows:,} rows of NAME{ending}")
                for finding in filter(None, findings):
                    print(f"{name} {flags}\n    {finding}", flush=True)
    print(", ".join(f"{count:,} {what}" for what, count in counts.items()))
    return not counts["crashes"] and not counts["differences"]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("part", choices=["read", "run"])
    parser.add_argument("names", nargs="*", help="such as datasets/iris; default: all, or a draw for `run`")
    parser.add_argument("--tables", type=int, default=600, help="how many to draw, of which some are unfit")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_intermixed_args()
    if arguments.part == "read":
        return int(not read_all(arguments.names or table_names()))
    drawn = np.random.default_rng(arguments.seed).permutation(table_names())[: arguments.tables].tolist()
    return int(not run_many(arguments.names or drawn, arguments.seed))


if __name__ == "__main__":
    sys.exit(main())
