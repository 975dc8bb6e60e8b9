"""The whole analysis on large tables: beside gradient boosting, beside its forecast, and as the columns grow."""

import argparse
import threading
import time
from collections.abc import Callable
from contextlib import suppress

import numpy as np
import pandas as pd
import psutil

from benchmarks.measuring import boosting_seconds, fresh_processes, print_table
from ndt_core.analysis.analyze import analyze_table, warm_up
from ndt_core.reading.reader import table_from_frame
from ndt_core.runs.jobs.cost import forecast
from ndt_core.study.problem import make_problem
from ndt_core.study.settings import Settings

LEVELS = 40


def numbers(rows: int, columns: int) -> pd.DataFrame:
    """A bent, noisy boundary in five columns. The others are idle."""
    random = np.random.default_rng(0)
    values = random.normal(size=(rows, columns))
    signal = values[:, :3].sum(axis=1) + values[:, 3] * values[:, 4] + random.logistic(0, 0.5, rows)
    return pd.DataFrame(values).add_prefix("x").assign(y=signal > 0)


def categories(rows: int, columns: int) -> pd.DataFrame:
    """Each level of five columns has an effect of its own. The others are idle."""
    random, levels = np.random.default_rng(0), [f"level {chr(65 + n % 20)}{n // 20}" for n in range(LEVELS)]
    codes = random.integers(LEVELS, size=(columns, rows))
    signal = sum(random.normal(size=LEVELS)[column] for column in codes[:5]) + random.logistic(0, 0.5, rows)
    frame = pd.DataFrame({f"x{place}": pd.Categorical.from_codes(column, levels) for place, column in enumerate(codes)})
    return frame.assign(y=signal > np.median(signal))


# Each case's table, its rows and columns, and the seed tree's depth where that is not left to the run.
CASES: dict[str, tuple[Callable[[int, int], pd.DataFrame], int, int, int | None]] = {
    "deep": (numbers, 20_000, 10, 8),
    "levels": (categories, 20_000, 30, None),
    "many-levels": (categories, 20_000, 300, None),
    "wide": (numbers, 2_000, 500, None),
    "very-wide": (numbers, 2_000, 5_000, None),
}
BESIDE_BOOSTING = ("deep", "levels")


def _megabytes() -> float:
    """Of this process and its children together. What they share is counted for each."""
    total = 0
    for process in (own := psutil.Process(), *own.children(recursive=True)):
        with suppress(psutil.Error):
            total += process.memory_info().rss
    return total / 1e6


def measure(case: str, repeats: int | None) -> dict[str, str]:
    make, rows, columns, depth = CASES[case]
    warm_up()
    table, settings = table_from_frame(make(rows, columns)), Settings("y", depth=depth, repeats=repeats)
    readings, over = [_megabytes()], threading.Event()

    def watch() -> None:
        while not over.wait(0.2):
            readings.append(_megabytes())

    threading.Thread(target=watch, daemon=True).start()
    start = time.perf_counter()
    study = analyze_table(table, settings).study
    plan = study.plan
    spent = time.perf_counter() - start
    over.set()
    expected, boosting = forecast(make_problem(table, settings), plan.depth), ""
    if case in BESIDE_BOOSTING:
        baseline = boosting_seconds(
            table.frame.drop(columns="y"), table.frame["y"].cat.codes.to_numpy(), settings.most_repeats
        )
        boosting = f"{spent / baseline:.1f} ({baseline:.1f} s)"
    return {
        "table": f"{rows:,} rows, {columns:,} {make.__name__}, depth {plan.depth}",
        "repetitions": str(len(study.records)),
        "seconds": f"{spent:.0f}",
        "forecast": f"{expected.seconds:.0f}",
        "times boosting": boosting,
        "peak MB": f"{max(readings):,.0f}",
        "MB added": f"{max(readings) - readings[0]:,.0f}",
        "forecast MB": f"{expected.megabytes:,.0f}",
    }


def main() -> None:
    arguments = argparse.ArgumentParser(description=__doc__)
    arguments.add_argument("cases", nargs="*", default=list(CASES), help=", ".join(CASES))
    arguments.add_argument("--repeats", type=int, help="by default, as many as settle the answer")
    given, found = arguments.parse_args(), []
    for case in given.cases:
        with fresh_processes(1) as pool:
            found.append(pool.submit(measure, case, given.repeats).result())
    print_table(pd.DataFrame(found).set_index("table"))


if __name__ == "__main__":
    main()
