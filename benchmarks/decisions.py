"""What a cut-off earns on rows that the analysis never saw, beside what was promised and the best in hindsight."""

from dataclasses import replace

import numpy as np
import pandas as pd

from benchmarks.measuring import print_table
from benchmarks.public_tables import TABLES, parser
from ndt_core.analysis.analyze import analyze_table
from ndt_core.decision.choices import Choices
from ndt_core.decision.deciding import decide
from ndt_core.decision.goal import Goal
from ndt_core.decision.refitter import Refitter
from ndt_core.study.problem import make_problem

# Each table's event, and three costs of acting where an event that is reached gains 100.
CASES = {"churn": ("Yes", (20, 35, 50)), "bank": ("yes", (10, 20, 35))}
GAIN, HELD_BACK = 100, 0.3


def best_in_hindsight(probabilities: np.ndarray, events: np.ndarray, cost: float) -> float:
    """The most profit for one row that any cut-off gives on these very rows."""
    by_level = np.bincount(np.unique(-probabilities, return_inverse=True)[1], GAIN * events - cost)
    return max(by_level.cumsum().max(), 0) / len(events)


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--draws", type=int, default=10)
    given, found = arguments.parse_args(), []
    for name, (event, costs) in CASES.items():
        whole = TABLES[name].table(given.data)
        for seed in range(given.draws):
            order = np.random.default_rng(seed).permutation(len(whole.frame))
            later, rows = np.split(order, [int(HELD_BACK * len(order))])
            table, new = replace(whole, frame=whole.frame.iloc[rows].reset_index(drop=True)), whole.frame.iloc[later]
            settings = TABLES[name].settings(repeats=4, seed=seed)  # the repetitions play no part in a cut-off
            result, events = analyze_table(table, settings), (new[settings.target] == event).to_numpy()
            refitter = Refitter(make_problem(table, settings), result.plan)
            for cost in costs:
                take = decide(result.study, refitter, Choices(Goal(event, GAIN, cost)), result.decision).recommended
                model, promised = take.model, take.consequences.profit
                by_row = (model.predict(new) == event) * (GAIN * events - cost)
                # The later rows only estimate the true profit, so their own error widens the comparison.
                allowed = np.hypot(promised.high - promised.mean, 1.645 * by_row.std() / np.sqrt(len(by_row)))
                best = best_in_hindsight(model.predict_proba(new)[:, model.classes.index(event)], events, cost)
                miss = abs(by_row.mean() - promised.mean)
                found.append(
                    {
                        "case": f"{name}, cost {cost} for a gain of {GAIN}",
                        "of the best in hindsight": by_row.mean() / best,
                        "promise holds": miss <= allowed,
                        "holds, with no allowance": miss <= promised.high - promised.mean,
                    }
                )
    means = pd.DataFrame(found).groupby("case", sort=False).mean()
    print_table(pd.concat([means, means.mean().to_frame("**all**").T]).map("{:.0%}".format))


if __name__ == "__main__":
    main()
