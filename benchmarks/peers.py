"""The sparse ADTree beside its peers: accuracy, size and fitting time. Needs Weka and `imodels`."""

import numpy as np
import pandas as pd
from imodels import FIGSClassifier
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.model_selection import RepeatedStratifiedKFold
from sklearn.tree import DecisionTreeClassifier
from threadpoolctl import threadpool_limits

from benchmarks.measuring import print_table
from benchmarks.peer_models import FisherTree, SparseLDA, in_python, tuned, weka_adtree, weka_j48
from benchmarks.public_tables import TABLES, TWELVE, parser
from ndt_core import ADTreeClassifier, SparseADTreeClassifier
from ndt_core.study.analysis import warm_up

MODELS = {
    "sparse ADTree": in_python(SparseADTreeClassifier, lambda model: model.n_terms_),
    "ADTree": in_python(ADTreeClassifier, lambda model: model.n_terms_),
    "Weka ADTree": weka_adtree,
    "J48": weka_j48,
    "CART": in_python(
        lambda: tuned(DecisionTreeClassifier(random_state=0), 10),
        lambda found: found.best_estimator_.get_n_leaves() - 1,
    ),
    "Fisher tree": in_python(lambda: tuned(FisherTree(), 4), lambda found: found.best_estimator_.size_),
    "sparse LDA": in_python(SparseLDA, lambda model: np.count_nonzero(model.directions_)),
    "FIGS": in_python(lambda: FIGSClassifier(max_rules=10), lambda model: model.complexity_),
    "boosting": in_python(
        HistGradientBoostingClassifier, lambda model: sum(len(t.nodes) // 2 for each in model._predictors for t in each)
    ),
}


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--seed", type=int, default=0)
    given, found = arguments.parse_args(), []
    warm_up()
    for table, public in TABLES.items():
        matrix, labels = public.matrix(given.data)
        folds = RepeatedStratifiedKFold(n_splits=5, n_repeats=1 if len(labels) > 1000 else 3, random_state=given.seed)
        for train, test in folds.split(matrix, labels):
            for model, measure in MODELS.items():
                with threadpool_limits(1):
                    measured = measure((matrix[train], labels[train]), (matrix[test], labels[test]))
                found.append({"table": table, "model": model, **measured._asdict()})
    means = pd.DataFrame(found).groupby(["table", "model"], sort=False).mean().unstack(sort=False)
    accuracy = means["accuracy"].loc[list(TABLES), list(MODELS)]
    ranks = accuracy.drop(columns="boosting").round(6).rank(axis=1, ascending=False)
    totals = {
        "**mean, first twelve**": accuracy.loc[list(TWELVE)].mean().map("{:.3f}".format),
        "**mean, all**": accuracy.mean().map("{:.3f}".format),
        "**mean rank**": ranks.mean().map("{:.2f}".format),
        "**median terms**": means["size"].median().map("{:,.0f}".format),
        "**median ms to fit**": (1000 * means["seconds"].median()).map("{:,.0f}".format),
    }
    print_table(pd.concat([accuracy.map("{:.3f}".format), pd.DataFrame(totals).T]).fillna("")[list(MODELS)])


if __name__ == "__main__":
    main()
