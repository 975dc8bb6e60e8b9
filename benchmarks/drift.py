"""Drift must flag churn's tenure in days and a renamed level, and at most 5% of held-back samples of 300 rows."""

import sys
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.measuring import print_table
from benchmarks.public_tables import TABLES, parser
from ndt_core.decision.refitter import Refitter
from ndt_core.models.model import Model
from ndt_core.models.registry import FAMILIES
from ndt_core.study.plan import make_plan
from ndt_core.study.problem import make_problem

ROWS, MOST_FALSE_ALARMS = 300, 0.05


def flagged(model: Model, frame: pd.DataFrame) -> set[str]:
    return {each["column"] for each in model.evaluate(frame)["drift"] if each["flagged"]}


def rates(name: str, folder: Path, seeds: int, samples: int) -> dict[str, float]:
    """The share of samples that get a flag. The whole linear model is used, as it reads the most columns."""
    table, linear, found = TABLES[name].table(folder), FAMILIES["logistic"], []
    for seed in range(seeds):
        problem = make_problem(table, TABLES[name].settings(depth=3, seed=seed))
        refitter, random = Refitter(problem, make_plan(table, problem)), np.random.default_rng(seed)
        model = refitter.refit(linear, len(linear.kept_path(refitter.fold.data).sizes) - 1).model
        for _ in range(samples):
            frame = table.frame.iloc[problem.rows[random.choice(refitter.fold.split.test, ROWS, replace=False)]]
            outcome = {"unchanged": bool(flagged(model, frame))}
            if name == "churn":
                renamed = frame["Contract"].cat.rename_categories({"One year": "12 months"})
                outcome["tenure in days"] = "tenure" in flagged(model, frame.assign(tenure=frame["tenure"] * 30))
                outcome["a renamed level"] = "Contract" in flagged(model, frame.assign(Contract=renamed))
            found.append(outcome)
    return pd.DataFrame(found).mean().to_dict()


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--seeds", type=int, default=10, help="splits of each table")
    arguments.add_argument("--samples", type=int, default=50, help="samples from each split's held-out rows")
    given = arguments.parse_args()
    names = ("churn", "bank", "attrition", "spam")
    found = pd.DataFrame({name: rates(name, given.data, given.seeds, given.samples) for name in names}).T
    print_table(found.map("{:.1%}".format, na_action="ignore").fillna(""))
    sys.exit(bool(found["unchanged"].max() > MOST_FALSE_ALARMS or found.loc["churn"].iloc[1:].min() < 1))


if __name__ == "__main__":
    main()
