"""The sparse ADTree and the scorecard beside their peers: accuracy, log loss, size and fitting time.

The peers in Python come with the `benchmarks` extra. Weka is skipped if it is not installed.
"""

import os
import sys
import warnings
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.model_selection import RepeatedStratifiedKFold
from sklearn.tree import DecisionTreeClassifier
from threadpoolctl import threadpool_limits

from benchmarks.measuring import fresh_processes, print_table
from benchmarks.peer_cards import FasterRisk, OptbinningCard
from benchmarks.peer_models import (
    FisherTree,
    Part,
    RidgeTree,
    SparseLDA,
    has_weka,
    in_python,
    tuned,
    weka_adtree,
    weka_j48,
    without_dates,
)
from benchmarks.public_tables import CORRECTED_SPECTRA, TABLES, as_matrix, parser
from ndt_core import ADTreeClassifier, ScorecardClassifier, SparseADTreeClassifier

ROWS = TABLES | CORRECTED_SPECTRA
WEKA, UNREADABLE = ("Weka ADTree", "J48"), ("EBM", "boosting")
FOR_TWO_CLASSES = ("FasterRisk", "optbinning")
# The explainable boosting machine (EBM) and FasterRisk take minutes for one fit on hundreds of columns.
SLOW_IF_WIDE, WIDE = ("EBM", "FasterRisk"), 300


def ours(kind: type, **settings: Any) -> Any:
    return in_python(lambda: kind(**settings), lambda model: model.n_terms_, lambda part: part.frame)


MODELS = {
    "sparse ADTree": ours(SparseADTreeClassifier),
    "ADTree": ours(ADTreeClassifier),
    "ADTree, refitted": ours(ADTreeClassifier, refit_values=True),
    "scorecard": in_python(ScorecardClassifier, lambda model: model.n_questions_, lambda part: part.frame),
    "Weka ADTree": weka_adtree,
    "J48": weka_j48,
    "CART": in_python(
        lambda: tuned(DecisionTreeClassifier(random_state=0), 10),
        lambda found: found.best_estimator_.get_n_leaves() - 1,
    ),
    "Fisher tree": in_python(lambda: tuned(FisherTree(), 4), lambda found: found.best_estimator_.size_),
    "ridge tree": in_python(RidgeTree, lambda model: model.size_),
    "sparse LDA": in_python(SparseLDA, lambda model: np.count_nonzero(model.directions_)),
    "FIGS": in_python(lambda: import_module("imodels").FIGSClassifier(max_rules=10), lambda model: model.complexity_),
    "FasterRisk": in_python(FasterRisk, lambda model: np.count_nonzero(model.points_)),
    "optbinning": in_python(OptbinningCard, lambda model: model.card_.estimator_.coef_.size, without_dates),
    "EBM": in_python(
        lambda: import_module("interpret.glassbox").ExplainableBoostingClassifier(outer_bags=1, n_jobs=1),
        lambda model: sum(map(np.count_nonzero, model.term_scores_)),
        without_dates,
    ),
    "boosting": in_python(
        HistGradientBoostingClassifier,
        lambda model: sum(len(tree.nodes) // 2 for trees in model._predictors for tree in trees),
        without_dates,
    ),
}


def report(found: pd.DataFrame, tables: list[str], models: list[str]) -> None:
    """Print the accuracies and the log losses. The summaries are over the tables on which every model has run."""
    means = found.groupby(["table", "model"]).mean().unstack().loc[tables]
    counted = means[means["accuracy"].notna().all(axis=1)].drop(index=list(CORRECTED_SPECTRA), errors="ignore")
    readable = counted["accuracy"].drop(columns=list(UNREADABLE), errors="ignore")
    further = {
        "**mean rank**": readable.round(6).rank(axis=1, ascending=False).mean().map("{:.2f}".format),
        "**median terms**": counted["size"].median().map("{:,.0f}".format),
        "**median ms to fit**": (1000 * counted["seconds"].median()).map("{:,.0f}".format),
    }
    for title, score, last_rows in (("Accuracy", "accuracy", further), ("Log loss", "log_loss", {})):
        table = means[score].copy()
        table.loc[f"**mean of {len(counted)}**"] = counted[score].mean()
        print(title, end="\n\n")
        shown = table.map("{:.3f}".format, na_action="ignore").astype(object)
        print_table(pd.concat([shown, pd.DataFrame(last_rows).T]).reindex(columns=models).fillna(""))


@threadpool_limits.wrap(1)
def measured(folder: Path, models: list[str], seed: int, table: str) -> list[dict[str, object]]:
    warnings.simplefilter("ignore")  # the peers warn of their charts and of NumPy's changes
    for kind in (SparseADTreeClassifier, ScorecardClassifier):  # so that loading is not timed
        kind().fit(np.arange(80.0).reshape(40, 2), [0, 1] * 20)
    frame, labels = ROWS[table].frame(folder)
    matrix, found = as_matrix(frame), []
    unfit = FOR_TWO_CLASSES * bool(labels.max() > 1) + SLOW_IF_WIDE * (frame.shape[1] > WIDE)
    folds = RepeatedStratifiedKFold(n_splits=5, n_repeats=1 if len(labels) > 1000 else 3, random_state=seed)
    for split in folds.split(matrix, labels):
        train, test = (Part(frame.iloc[rows], matrix[rows], labels[rows]) for rows in split)
        for name in (each for each in models if each not in unfit):
            found.append({"table": table, "model": name, **MODELS[name](train, test)._asdict()})
    print(table, file=sys.stderr)
    return found


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--seed", type=int, default=0)
    arguments.add_argument("--models", nargs="+", choices=list(MODELS), default=list(MODELS), metavar="NAME")
    arguments.add_argument("--tables", nargs="+", choices=list(ROWS), default=list(ROWS), metavar="NAME")
    given = arguments.parse_args()
    models = [name for name in given.models if name not in WEKA or has_weka()]
    if models != given.models:
        print("Weka is skipped. Install Java, and set WEKA_JAR to the path of weka.jar.", file=sys.stderr)
    if not models:
        return
    with fresh_processes(os.cpu_count() or 1) as pool:
        found = [
            row for rows in pool.map(partial(measured, given.data, models, given.seed), given.tables) for row in rows
        ]
    report(pd.DataFrame(found), given.tables, models)


if __name__ == "__main__":
    main()
