"""Times reading and profiling a clean CSV against `pandas.read_csv`, and measures the memory it takes.

Exits 1 unless each file takes at most 3 times pandas' time and under 8 times its size in memory.
Every measurement is a fresh process, and the memory is that process's peak, interpreter included.
"""

import argparse
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.measuring import fresh_processes, peak_megabytes, seconds
from ndt_core.reading.reader import load_table
from ndt_core.tables.profile import describe, distribution

MAX_TIME_RATIO = 3
MAX_MEMORY_RATIO = 8
MEGABYTE = 2**20


def mixed(random: np.random.Generator, first: int, rows: int) -> pd.DataFrame:
    """A customer table: an identifier, a date, measurements with gaps, counts and labels."""
    columns: dict[str, Any] = {"customer": [f"C{number:08d}" for number in range(first, first + rows)]}
    columns["joined"] = np.datetime64("2015-01-01") + random.integers(0, 3650, rows).astype("timedelta64[D]")
    for index in range(8):
        values = random.lognormal(4, 1, rows).round(2)
        columns[f"amount_{index}"] = np.where(random.random(rows) < 0.02, np.nan, values)
    for index in range(4):
        columns[f"count_{index}"] = random.poisson(20, rows)
        columns[f"label_{index}"] = random.choice(["north", "south", "east", "west", "abroad"], rows)
    columns["churn"] = random.choice(["yes", "no"], rows)
    return pd.DataFrame(columns)


def numeric(random: np.random.Generator, first: int, rows: int, width: int = 30) -> pd.DataFrame:
    frame = pd.DataFrame(random.normal(size=(rows, width)).round(6)).add_prefix("x")
    return frame.assign(label=random.choice(["a", "b"], rows))


def wide(random: np.random.Generator, first: int, rows: int) -> pd.DataFrame:
    return numeric(random, first, rows // 100, width=2000)


SHAPES = {"mixed": mixed, "numeric": numeric, "wide": wide}


def write(path: Path, shape: str, megabytes: int) -> None:
    random, first = np.random.default_rng(0), 0
    with path.open("w", encoding="utf-8", newline="") as file:
        while file.tell() < megabytes * MEGABYTE:
            SHAPES[shape](random, first, 10_000).to_csv(file, index=False, header=not first)
            first += 10_000


def read_and_profile(path: Path) -> None:
    table = load_table(path)
    for column in table.columns:
        distribution(table, column.name)
        describe(table, column.name)


def measure(read: Callable[[Path], object], path: Path) -> tuple[float, float]:
    """Seconds, and peak bytes of memory."""
    return seconds(lambda: read(path)), peak_megabytes() * 1e6


def in_fresh_process(function: Callable[..., Any], *arguments: Any) -> Any:
    with fresh_processes(1) as pool:
        return pool.submit(function, *arguments).result()


def compare(path: Path, repeats: int) -> bool:
    plain, ours = [], []
    for _ in range(repeats):
        plain.append(in_fresh_process(measure, pd.read_csv, path))
        ours.append(in_fresh_process(measure, read_and_profile, path))
    spent, baseline = min(ours)[0], min(plain)[0]
    size, peak = path.stat().st_size, max(memory for _, memory in ours)
    print(
        f"{path.stem:8} {size / MEGABYTE:4.0f} MB: {spent:.2f} s against pandas' {baseline:.2f} s "
        f"({spent / baseline:.1f}x), peak {peak / MEGABYTE:.0f} MB ({peak / size:.1f}x the file)"
    )
    return spent <= MAX_TIME_RATIO * baseline and peak < MAX_MEMORY_RATIO * size


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--megabytes", type=int, default=100)
    parser.add_argument("--shape", choices=SHAPES, action="append", help="may be repeated; default: all")
    parser.add_argument("--repeats", type=int, default=3, help="the best time counts")
    arguments = parser.parse_args()
    passed = []
    with tempfile.TemporaryDirectory() as folder:
        for shape in arguments.shape or SHAPES:
            path = Path(folder) / f"{shape}.csv"
            in_fresh_process(write, path, shape, arguments.megabytes)
            passed.append(compare(path, arguments.repeats))
    return 0 if all(passed) else 1


if __name__ == "__main__":
    sys.exit(main())
