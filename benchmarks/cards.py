"""The scorecard beside its peers, and the advice that runs give.

scores   a card of ten questions on the product's own splits. Its peers come with the `benchmarks` extra
advice   the answer and the model to take on the same tables, at the default settings
regions  the answers on ten tables that a tree of two levels made
"""

import os
import time
import warnings
from collections.abc import Callable
from functools import partial
from importlib import import_module
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.known_truth import by_region
from benchmarks.measuring import fresh_processes, print_table
from benchmarks.peer_cards import FasterRisk, OptbinningCard
from benchmarks.public_tables import FOR_CARDS, parser
from ndt_core import ScorecardClassifier, ScorecardRegressor, analyze
from ndt_core.analysis.analyze import analyze_table
from ndt_core.models.design import design_for
from ndt_core.models.registry import FAMILIES
from ndt_core.numerals import points
from ndt_core.parallel.threads import single_threaded
from ndt_core.study.fold import Fold, make_fold
from ndt_core.study.problem import make_problem
from ndt_core.study.splits import draw_split

QUESTIONS = 10
Learner = Callable[[Fold], np.ndarray]  # it learns, and gives `[row, output]` for the test rows


def contender(name: str, step: int, fold: Fold) -> np.ndarray:
    return FAMILIES[name].kept_path(fold.data).scores(fold.test.columns)[step]


def estimated(make: Callable[[Fold], object], fold: Fold) -> np.ndarray:
    """An estimator sees the training rows alone, and holds back what it needs for tuning."""
    frame = pd.DataFrame(fold.problem.cells)
    frame = frame.assign(
        **{name: (each - pd.Timestamp(0)).dt.days for name, each in frame.select_dtypes("datetime").items()}
    )
    fitted = make(fold).fit(frame.iloc[fold.split.train], fold.data.train.targets)
    rows = frame.iloc[fold.split.test]
    return np.log(fitted.predict_proba(rows) + 1e-300) if fold.problem.classes else fitted.predict(rows)[:, None]


def ebm(_: Fold) -> object:
    return import_module("interpret.glassbox").ExplainableBoostingClassifier(outer_bags=2, interactions=5, n_jobs=1)


def faster_risk(fold: Fold) -> np.ndarray:
    design = design_for(fold.data)
    fitted = FasterRisk().fit(design.scaled(fold.data.train.columns), fold.data.train.targets)
    return np.log(fitted.predict_proba(design.scaled(fold.test.columns)) + 1e-300)


MODELS: dict[str, Learner] = {
    "card": partial(contender, "scorecard", QUESTIONS - 1),
    "boosting": partial(contender, "boosting", 0),
    "ADTree": partial(contender, "adtree", QUESTIONS - 1),
    "estimator": partial(
        estimated, lambda fold: ScorecardClassifier() if fold.problem.classes else ScorecardRegressor()
    ),
    "EBM": partial(estimated, ebm),
    "FasterRisk": faster_risk,
    "optbinning": partial(estimated, lambda _: OptbinningCard()),
}
FOR_TWO_CLASSES, TIMED = ("EBM", "FasterRisk", "optbinning"), ("estimator", "EBM", "FasterRisk", "optbinning")


@single_threaded()
def measured(folder: Path, models: list[str], name: str) -> list[dict[str, object]]:
    warnings.simplefilter("ignore")  # the peers warn of their charts and of NumPy's changes
    ScorecardClassifier().fit(np.arange(80.0).reshape(40, 2), [0, 1] * 20)  # so that loading is not timed
    problem, found = make_problem(FOR_CARDS[name].table(folder), FOR_CARDS[name].settings()), []
    task = problem.task
    kind = {1: "R², numbers", 2: "ROC AUC, two classes"}.get(task.outputs, "ROC AUC, more classes")
    for index in range(4 if task.rows > 1000 else 8):
        fold = make_fold(problem, index, draw_split(problem, index), depth=1)
        for model in (each for each in models if task.outputs == 2 or each not in FOR_TWO_CLASSES):
            start, scores = time.process_time(), MODELS[model](fold)
            spent, score = (
                time.process_time() - start,
                task.metrics[task.ranking_metric or "r2"].measure(fold.test.targets, scores),
            )
            found.append({"kind": kind, "table": name, "model": model, "score": 100 * score, "seconds": spent})
    return found


def report_scores(found: pd.DataFrame) -> None:
    for kind, own in found.groupby("kind", sort=False):
        means = own.groupby(["table", "model"], sort=False)[["score", "seconds"]].mean().unstack(sort=False)
        table = pd.concat([means["score"], means["score"].mean().to_frame("**mean**").T]).map("{:.2f}".format)
        timed = means["seconds"].filter(TIMED)
        table.loc["**median seconds to fit**"] = timed.median().map("{:.2f}".format)
        if "estimator" in timed:
            table.loc["**times the estimator's, in all**"] = (timed.sum() / timed["estimator"].sum()).map(
                "{:.0f}".format
            )
        print(kind, end="\n\n")
        print_table(table.fillna(""))


def advice(folder: Path, name: str) -> dict[str, object]:
    verdict = analyze_table(FOR_CARDS[name].table(folder), FOR_CARDS[name].settings()).verdict
    return {
        "answer": verdict.answer,
        "price": points(verdict.price.gain.mean),
        "model to take": verdict.take.name,
        "questions": verdict.take.questions,
        "readable": verdict.readable and verdict.readable.name,
        "its cost": verdict.readable_cost and points(verdict.readable_cost.mean),
    }


def region_answer(seed: int) -> dict[str, object]:
    summary = analyze(by_region(seed), "y").summary()
    return {
        "answer": summary["verdict"]["answer"],
        **{name: summary["scores"][name] for name in ("tree", "tuned_tree")},
    }


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("parts", nargs="*", default=["scores", "advice", "regions"])
    arguments.add_argument("--models", nargs="+", choices=list(MODELS), default=list(MODELS), metavar="NAME")
    arguments.add_argument("--seed", type=int, default=0, help="of the first table of regions")
    given = arguments.parse_args()
    os.environ["TREE_OR_NOT_WORKERS"] = "1"  # the tables take a core each
    with fresh_processes(os.cpu_count() or 1) as pool:
        if "regions" in given.parts:
            print_table(pd.DataFrame(pool.map(region_answer, range(given.seed, given.seed + 10))).round(3))
        if "scores" in given.parts:
            by_table = pool.map(partial(measured, given.data, given.models), FOR_CARDS)
            report_scores(pd.DataFrame(row for rows in by_table for row in rows))
        if "advice" in given.parts:
            print_table(found := pd.DataFrame(pool.map(partial(advice, given.data), FOR_CARDS), index=list(FOR_CARDS)))
            asked = found.loc[found["answer"].isin(["yes", "probably_yes"]), "questions"]
            print(f"After a yes or a probably-yes, on {len(asked)} tables: a median of {asked.median():g} questions.")


if __name__ == "__main__":
    main()
