"""Scoring churn's rows, file to file, must take under 3 times as long as pandas takes to read and write them."""

import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.measuring import seconds
from benchmarks.public_tables import TABLES, parser
from ndt_core.exports.score_file import score_file
from ndt_core.files import write_whole
from ndt_core.models.model import Model
from ndt_core.models.registry import FAMILIES
from ndt_core.study.final.refitter import Refitter
from ndt_core.study.plan import make_plan
from ndt_core.study.problem import make_problem

CHURN, MOST_TIMES = TABLES["churn"], 3


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--rows", type=int, default=1_000_000)
    given = arguments.parse_args()
    problem = make_problem(table := CHURN.table(given.data), CHURN.settings(depth=4))
    refitter, ratios = Refitter(problem, make_plan(table, problem)), []
    with tempfile.TemporaryDirectory() as scratch:
        file, output = Path(scratch, "rows.csv"), Path(scratch, "scored.csv")
        written = pd.read_csv(given.data / str(CHURN.file), dtype=str)
        written.iloc[np.random.default_rng(0).integers(len(written), size=given.rows)].to_csv(file, index=False)
        baseline = seconds(lambda: pd.read_csv(file, low_memory=False).to_csv(output, index=False), 3)
        print(f"pandas reads and writes {given.rows:,} rows in {baseline:.2f} s")
        for name, step in (("tree", 0), ("sparse_adtree", 9), ("logistic", 0)):
            model = refitter.refit(FAMILIES[name], step).model
            for explain in (False, True):

                def score(model: Model = model, explain: bool = explain) -> None:
                    write_whole(output, score_file(model, file, explain=explain).as_own_format(file.name).data)

                ratio = seconds(score) / baseline
                print(f"{name}{', with reasons' * explain}: {ratio:.2f} times as long")
                ratios += [ratio] * (not explain)
    sys.exit(max(ratios) > MOST_TIMES)


if __name__ == "__main__":
    main()
