"""The whole analysis beside gradient boosting, a regression beside two classes, and the ADTrees beside Weka."""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.model_selection import StratifiedKFold
from threadpoolctl import threadpool_limits

from benchmarks.known_truth import Truth
from benchmarks.measuring import boosting_seconds, seconds
from benchmarks.peer_models import WEKA_JAR, Part, in_python, weka_adtree
from benchmarks.public_tables import TABLES, parser
from ndt_core import ADTreeClassifier, SparseADTreeClassifier, analyze
from ndt_core.analysis.analyze import analyze_table, warm_up
from ndt_core.study.settings import ENOUGH_REPEATS

CHURN = TABLES["churn"]


def whole_analysis(folder: Path) -> None:
    table = CHURN.table(folder)
    matrix, labels = CHURN.matrix(folder)
    turns = []
    for _ in range(5):
        boosting = boosting_seconds(matrix, labels, ENOUGH_REPEATS)
        until_settled = seconds(lambda: analyze_table(table, CHURN.settings()))
        in_full = seconds(lambda: analyze_table(table, CHURN.settings(repeats=ENOUGH_REPEATS)))
        turns.append((boosting, until_settled, in_full))
    boosting, until_settled, in_full = np.median(turns, axis=0)
    print(f"Churn: boosting takes {boosting:.1f} s")
    print(f"Until it is settled: {until_settled:.1f} s ({until_settled / boosting:.2f} times)")
    print(f"With {ENOUGH_REPEATS} repetitions: {in_full:.1f} s ({in_full / boosting:.2f} times)")


def regression() -> None:
    """The same tables, with the target as it is and cut at its median."""
    frames = [Truth(kind, 0, "normal").table(4000) for kind in ("rules", "plane", "curved")]
    numbers = seconds(lambda: [analyze(frame, "y", depth=4, repeats=10) for frame in frames])
    classes = seconds(lambda: [analyze(frame, "y", depth=4, repeats=10, cut=frame["y"].median()) for frame in frames])
    print(f"Three regressions: {numbers:.1f} s against {classes:.1f} s as two classes ({numbers / classes:.2f} times)")


def adtrees(folder: Path) -> None:
    (frame, _), (matrix, labels) = TABLES["spam"].frame(folder), TABLES["spam"].matrix(folder)
    splits = StratifiedKFold(5, shuffle=True, random_state=0).split(matrix, labels)
    folds = [[Part(frame.iloc[rows], matrix[rows], labels[rows]) for rows in split] for split in splits]
    found = []
    for name, measure in {
        "Weka's ADTree": weka_adtree,
        "One-column ADTree": in_python(ADTreeClassifier, lambda model: model.n_terms_),
        "Sparse ADTree": in_python(SparseADTreeClassifier, lambda model: model.n_terms_),
    }.items():
        with threadpool_limits(1):
            each = pd.DataFrame([measure(*fold) for fold in folds])
        found.append((spent := each["seconds"].median(), accuracy := each["accuracy"].mean()))
        print(f"{name} on spam: {1000 * spent:.0f} ms ({found[0][0] / spent:.0f} times), accuracy {accuracy:.3f}")


def main() -> None:
    folder = parser(__doc__).parse_args().data
    warm_up()
    whole_analysis(folder)
    regression()
    if shutil.which("java") and Path(WEKA_JAR).exists():
        adtrees(folder)


if __name__ == "__main__":
    main()
