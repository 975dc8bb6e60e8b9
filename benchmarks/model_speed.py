"""The whole analysis beside gradient boosting, the ADTrees beside Weka, and scoring beside reading."""

import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.model_selection import StratifiedKFold, StratifiedShuffleSplit
from threadpoolctl import threadpool_limits

from benchmarks.measuring import seconds
from benchmarks.peer_models import in_python, weka_adtree
from benchmarks.public_tables import TABLES, parser
from ndt_core import ADTreeClassifier, SparseADTreeClassifier
from ndt_core.reading.reader import load_table
from ndt_core.study.analysis import run_study, warm_up
from ndt_core.study.final.refitter import Refitter
from ndt_core.study.problem import make_problem
from ndt_core.tables.encoding import cells_of

CHURN = TABLES["churn"]


def whole_analysis(folder: Path) -> bool:
    matrix, labels = CHURN.matrix(folder)
    halves = [half for half, _ in StratifiedShuffleSplit(30, train_size=0.5, random_state=0).split(matrix, labels)]
    boosting = seconds(lambda: [HistGradientBoostingClassifier().fit(matrix[half], labels[half]) for half in halves], 3)
    ours = seconds(lambda: run_study(CHURN.table(folder), CHURN.settings()), 3)
    print(f"Churn, every contender: {ours:.1f} s against {boosting:.1f} s for boosting ({ours / boosting:.2f} times)")
    return ours <= 2 * boosting


def adtrees(folder: Path) -> bool:
    matrix, labels = TABLES["spam"].matrix(folder)
    folds = list(StratifiedKFold(5, shuffle=True, random_state=0).split(matrix, labels))
    found = []
    for name, measure in {
        "Weka's ADTree": weka_adtree,
        "One-column ADTree": in_python(ADTreeClassifier, lambda model: model.n_terms_),
        "Sparse ADTree": in_python(SparseADTreeClassifier, lambda model: model.n_terms_),
    }.items():
        with threadpool_limits(1):
            each = pd.DataFrame([measure((matrix[a], labels[a]), (matrix[b], labels[b])) for a, b in folds])
        found.append((spent := each["seconds"].median(), accuracy := each["accuracy"].mean()))
        print(f"{name} on spam: {1000 * spent:.0f} ms ({found[0][0] / spent:.0f} times), accuracy {accuracy:.3f}")
    weka, one_column, sparse = found
    return 3 * one_column[0] <= weka[0] and sparse[0] <= weka[0] and one_column[1] >= weka[1] - 0.005


def scoring(folder: Path, rows: int = 1_000_000) -> bool:
    model = Refitter(make_problem(CHURN.table(folder), CHURN.settings()), depth=3).adtree(10, 5).model
    with tempfile.TemporaryDirectory() as scratch:
        file, written = Path(scratch, "rows.csv"), pd.read_csv(folder / str(CHURN.file), dtype=str)
        written.iloc[np.random.default_rng(0).integers(len(written), size=rows)].to_csv(file, index=False)
        reading, frame = seconds(lambda: pd.read_csv(file), 3), pd.read_csv(file)
        cells = cells_of(load_table(file).frame, model.encoder.by_name)
    typed = seconds(lambda: model.labels(model.scores(cells, rows)), 3)
    untyped = seconds(lambda: model.predict(frame), 3)
    print(f"Scoring {rows:,} rows: {typed:.2f} s, against {reading:.2f} s for pandas.read_csv ({typed / reading:.2f})")
    print(f"From pandas' own frame, cleaning its cells too: {untyped:.2f} s ({untyped / reading:.2f})")
    return untyped < reading


def main() -> None:
    folder = parser(__doc__).parse_args().data
    warm_up()
    passed = [check(folder) for check in (whole_analysis, adtrees, scoring)]
    sys.exit(not all(passed))


if __name__ == "__main__":
    main()
