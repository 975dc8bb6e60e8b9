"""Every contender's mean score on the peers' tables, at the default settings.

To check that a change has weakened none of them, run it with `--save` before the change and `--against` after it.
"""

import os
from functools import partial
from pathlib import Path

import pandas as pd

from benchmarks.measuring import fresh_processes, print_table
from benchmarks.public_tables import TABLES, parser
from ndt_core.analysis.analyze import analyze_table
from ndt_core.study.settings import ENOUGH_REPEATS


def scores(folder: Path, name: str) -> dict[str, float]:
    os.environ["TREE_OR_NOT_WORKERS"] = "1"  # the tables run side by side instead
    # The table as it is, and every repetition, so that only a change to a contender moves its score.
    settings = TABLES[name].settings(as_is=True, repeats=ENOUGH_REPEATS)
    summary = analyze_table(TABLES[name].table(folder), settings).summary()
    return dict(summary["scores"])


def show(title: str, table: pd.DataFrame, form: str) -> None:
    print(title, end="\n\n")
    print_table(pd.concat([table, table.mean().to_frame("**mean**").T]).map(form.format))


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--save", type=Path, help="write the scores to this CSV file")
    arguments.add_argument("--against", type=Path, help="a file that --save wrote earlier")
    given = arguments.parse_args()
    with fresh_processes(os.cpu_count() or 1) as pool:
        found = pd.DataFrame(pool.map(partial(scores, given.data), TABLES), index=list(TABLES)).drop(columns="majority")
    show("Scores", found, "{:.3f}")
    if given.save:
        found.to_csv(given.save)
    if given.against:
        show("Change, in points", 100 * (found - pd.read_csv(given.against, index_col=0))[found.columns], "{:+.2f}")


if __name__ == "__main__":
    main()
