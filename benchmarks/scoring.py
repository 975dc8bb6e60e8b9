"""`predict` on a million of churn's rows, file to file, beside pandas reading and writing them."""

import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.measuring import fresh_processes, peak_megabytes, print_table, seconds

MOST_TIMES = 3
MODELS = ("tree", "scorecard", "sparse_adtree", "logistic", "boosting")


def export_models(table: Path, target: str, folder: Path) -> None:
    from ndt_core import analyze

    result = analyze(table, target, depth=4, repeats=4)
    for name in MODELS:
        result.model(name).save(folder / f"{name}.json")


def predict(model: Path, file: Path, explain: bool) -> tuple[float, float]:
    """Seconds and peak megabytes of the command, with its imports."""
    from ndt_core.cli import main

    start = time.perf_counter()
    sys.argv[1:] = ["predict", str(model), str(file), "--output", str(file.with_stem("scored"))] + [
        "--explain"
    ] * explain
    try:
        main()
    except SystemExit as end:
        assert not end.code
    return time.perf_counter() - start, peak_megabytes()


def main() -> None:
    # Not at the top, or the processes that are measured would load scikit-learn, which the command does not.
    from benchmarks.public_tables import TABLES, parser

    arguments = parser(__doc__)
    arguments.add_argument("--rows", type=int, default=1_000_000)
    given, found = arguments.parse_args(), {}
    churn = given.data / str(TABLES["churn"].file)
    with tempfile.TemporaryDirectory() as scratch:
        export_models(churn, TABLES["churn"].target, folder := Path(scratch))
        written, file = pd.read_csv(churn, dtype=str), folder / "rows.csv"
        written.iloc[np.random.default_rng(0).integers(len(written), size=given.rows)].to_csv(file, index=False)
        baseline = seconds(lambda: pd.read_csv(file, low_memory=False).to_csv(folder / "copy.csv", index=False), 3)
        print(f"pandas reads and writes {given.rows:,} rows, {file.stat().st_size / 1e6:.0f} MB, in {baseline:.1f} s")
        for name in MODELS:
            for explain in (False, True):
                with fresh_processes(1) as pool:
                    spent, megabytes = pool.submit(predict, folder / f"{name}.json", file, explain).result()
                found[name + " --explain" * explain] = (spent, spent / baseline, round(megabytes))
    table = pd.DataFrame(found, index=["seconds", "times pandas", "peak MB"]).T
    print_table(table.round(2))
    sys.exit(bool(table["times pandas"].iloc[::2].max() > MOST_TIMES))


if __name__ == "__main__":
    main()
