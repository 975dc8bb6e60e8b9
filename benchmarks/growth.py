"""How the whole analysis grows with the rows, the columns and the depth."""

import sys
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.measuring import fresh_processes, peak_megabytes, print_table, seconds
from benchmarks.public_tables import TABLES, parser
from ndt_core.reading.reader import table_from_frame
from ndt_core.study.analysis import run_study, warm_up
from ndt_core.study.settings import Settings
from ndt_core.tables.table import Table

ROWS, COLUMNS, REPEATS = 5000, 20, 6


def generated(rows: int, columns: int) -> Table:
    """A bent, noisy boundary in five columns. The others are idle."""
    random = np.random.default_rng(0)
    values = random.normal(size=(rows, columns))
    signal = values[:, :3].sum(axis=1) + values[:, 3] * values[:, 4] + random.logistic(0, 0.5, rows)
    return table_from_frame(pd.DataFrame(values).add_prefix("x").assign(y=signal > 0))


def measure(table: Table, settings: Settings) -> tuple[float, float, float]:
    """Seconds, peak megabytes, and how many of those the analysis added."""
    warm_up()
    before = peak_megabytes()
    return seconds(lambda: run_study(table, settings)), peak_megabytes(), peak_megabytes() - before


def cases(folder: Path) -> dict[str, tuple[Table, Settings]]:
    usual = Settings("y", depth=4, repeats=REPEATS, all_rows=True)
    return {
        f"{ROWS:,} rows, {COLUMNS} columns, depth 4": (generated(ROWS, COLUMNS), usual),
        "10 times the rows": (generated(10 * ROWS, COLUMNS), usual),
        "10 times the columns": (generated(ROWS, 10 * COLUMNS), usual),
        "depth 10": (generated(ROWS, COLUMNS), Settings("y", depth=10, repeats=REPEATS)),
        **{
            name: (TABLES[name].table(folder), TABLES[name].settings(repeats=REPEATS))
            for name in ("lesions", "coffee spectra")
        },
    }


def main() -> None:
    found = {}
    for name, case in cases(parser(__doc__).parse_args().data).items():
        with fresh_processes(1) as pool:
            found[name] = pool.submit(measure, *case).result()
    frame = pd.DataFrame(found, ["seconds", "peak MB", "MB added"]).T
    ratios = frame / frame.iloc[0]
    print_table(frame.map("{:,.1f}".format) + ratios.map(" ({:.1f}×)".format))
    sys.exit(bool((ratios.iloc[1:3, :2] > 12).any(axis=None)))


if __name__ == "__main__":
    main()
