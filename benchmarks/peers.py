"""The sparse ADTree beside its peers: accuracy, log loss, size and fitting time.

FIGS needs `imodels`, and the explainable boosting machine (EBM) `interpret-core`.
Weka is skipped if it is not installed.
"""

import sys
import warnings
from importlib import import_module
from typing import Any

import numpy as np
import pandas as pd
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.model_selection import RepeatedStratifiedKFold
from sklearn.tree import DecisionTreeClassifier
from threadpoolctl import threadpool_limits

from benchmarks.measuring import print_table
from benchmarks.peer_models import (
    FisherTree,
    Part,
    SparseLDA,
    has_weka,
    in_python,
    tuned,
    weka_adtree,
    weka_j48,
    without_dates,
)
from benchmarks.public_tables import CORRECTED_SPECTRA, TABLES, TWELVE, as_matrix, parser
from ndt_core import ADTreeClassifier, SparseADTreeClassifier

ROWS = TABLES | CORRECTED_SPECTRA
WEKA, UNREADABLE = ("Weka ADTree", "J48"), ("EBM", "boosting")


def ours(kind: type, **settings: Any) -> Any:
    return in_python(lambda: kind(**settings), lambda model: model.n_terms_, lambda part: part.frame)


MODELS = {
    "sparse ADTree": ours(SparseADTreeClassifier),
    "ADTree": ours(ADTreeClassifier),
    "ADTree, refitted": ours(ADTreeClassifier, refit_values=True),
    "Weka ADTree": weka_adtree,
    "J48": weka_j48,
    "CART": in_python(
        lambda: tuned(DecisionTreeClassifier(random_state=0), 10),
        lambda found: found.best_estimator_.get_n_leaves() - 1,
    ),
    "Fisher tree": in_python(lambda: tuned(FisherTree(), 4), lambda found: found.best_estimator_.size_),
    "sparse LDA": in_python(SparseLDA, lambda model: np.count_nonzero(model.directions_)),
    "FIGS": in_python(lambda: import_module("imodels").FIGSClassifier(max_rules=10), lambda model: model.complexity_),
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
    """Print the accuracies and the log losses. Summaries count each table once, without its corrected spectra."""
    means = found.groupby(["table", "model"]).mean().unstack().loc[tables]
    counted = means.drop(index=list(CORRECTED_SPECTRA), errors="ignore")
    readable = counted["accuracy"].drop(columns=list(UNREADABLE), errors="ignore")
    further = {
        "**mean rank**": readable.round(6).rank(axis=1, ascending=False).mean().map("{:.2f}".format),
        "**median terms**": counted["size"].median().map("{:,.0f}".format),
        "**median ms to fit**": (1000 * counted["seconds"].median()).map("{:,.0f}".format),
    }
    for title, score, last_rows in (("Accuracy", "accuracy", further), ("Log loss", "log_loss", {})):
        table = means[score].copy()
        if set(TWELVE) <= set(tables):
            table.loc["**mean, first twelve**"] = table.loc[list(TWELVE)].mean()
        table.loc["**mean, all**"] = counted[score].mean()
        print(title, end="\n\n")
        shown = table.map("{:.3f}".format, na_action="ignore").astype(object)
        print_table(pd.concat([shown, pd.DataFrame(last_rows).T])[models].fillna(""))


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--seed", type=int, default=0)
    arguments.add_argument("--models", nargs="+", choices=list(MODELS), default=list(MODELS), metavar="NAME")
    arguments.add_argument("--tables", nargs="+", choices=list(ROWS), default=list(ROWS), metavar="NAME")
    given, found = arguments.parse_args(), []
    models = [name for name in given.models if name not in WEKA or has_weka()]
    if models != given.models:
        print("Weka is skipped. Install Java, and set WEKA_JAR to the path of weka.jar.", file=sys.stderr)
    if not models:
        return
    warnings.filterwarnings("ignore", module="interpret")  # they are about its charts
    SparseADTreeClassifier().fit(np.eye(4), [0, 1, 0, 1])  # so that compiling is not timed
    for table in given.tables:
        print(table, file=sys.stderr)
        frame, labels = ROWS[table].frame(given.data)
        matrix = as_matrix(frame)
        folds = RepeatedStratifiedKFold(n_splits=5, n_repeats=1 if len(labels) > 1000 else 3, random_state=given.seed)
        for split in folds.split(matrix, labels):
            train, test = (Part(frame.iloc[rows], matrix[rows], labels[rows]) for rows in split)
            with threadpool_limits(1):
                found += [{"table": table, "model": name, **MODELS[name](train, test)._asdict()} for name in models]
    report(pd.DataFrame(found), given.tables, models)


if __name__ == "__main__":
    main()
