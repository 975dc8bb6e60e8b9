"""A checklist of seven boxes beside the scorecard, by ROC AUC on the product's own splits of the two-class tables."""

import time
from functools import partial
from pathlib import Path

import pandas as pd

from benchmarks.measuring import fresh_processes, print_table
from benchmarks.public_tables import FOR_CARDS, TABLES, parser
from ndt_core.decision.own.checklist import checklist_family
from ndt_core.models.registry import SCORECARD
from ndt_core.parallel.threads import single_threaded
from ndt_core.study.fold import make_fold
from ndt_core.study.problem import make_problem
from ndt_core.study.splits import draw_split

PUBLIC = TABLES | FOR_CARDS


@single_threaded()
def measure(folder: Path, most_boxes: int, first_split: int, name: str) -> list[dict[str, object]]:
    """Return a line for each split of one table, or none if its target is not two classes."""
    problem = make_problem(PUBLIC[name].table(folder), PUBLIC[name].settings())
    if len(problem.classes) != 2:
        return []
    roc_auc = problem.task.metrics["roc_auc"]
    family = checklist_family(problem, most_boxes, goal=None)
    n_splits = 4 if problem.task.rows > 1000 else 8

    lines = []
    for index in range(first_split, first_split + n_splits):
        fold = make_fold(problem, index, draw_split(problem, index), depth=1)
        start = time.process_time()
        checklist = family.refit(fold.data, 0)
        seconds = time.process_time() - start

        cards = SCORECARD.kept_path(fold.data)
        models = {"checklist": checklist, "card of 5": cards.model(4), "card of 10": cards.model(9)}
        line: dict[str, object] = {"table": name}
        for title, model in models.items():
            line[title] = 100 * roc_auc.measure(fold.test.targets, fold.test_scores(model))
        lines.append(line | {"boxes": checklist.questions, "seconds": seconds})
    return lines


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--boxes", type=int, default=7)
    arguments.add_argument("--first-split", type=int, default=0, help="8 or more gives other splits")
    arguments.add_argument("--processes", type=int, default=2)
    given = arguments.parse_args()
    names = [name for name, table in PUBLIC.items() if table.task != "regression"]
    with fresh_processes(given.processes) as pool:
        by_table = pool.map(partial(measure, given.data, given.boxes, given.first_split), names)
        splits = pd.DataFrame(line for lines in by_table for line in lines)

    means = splits.groupby("table", sort=False).mean()
    means.insert(3, "behind 10", means["card of 10"] - means["checklist"])
    means.loc[f"**mean of {len(means)}**"] = means.mean()
    print_table(means.map("{:.2f}".format))


if __name__ == "__main__":
    main()
