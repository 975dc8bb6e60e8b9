"""The whole analysis beside gradient boosting, a regression beside two classes, and the ADTrees beside Weka."""

import shutil
import time
from contextlib import closing
from functools import partial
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
from ndt_core.analysis.pool import lasting_pool
from ndt_core.decision.verdict import provisional_verdict
from ndt_core.parallel.interruptible import InterruptibleThreads
from ndt_core.parallel.threads import worker_count
from ndt_core.runs.jobs.job_rows import FEWEST_TO_KEEP
from ndt_core.study.plan import make_plan
from ndt_core.study.problem import make_problem
from ndt_core.study.scoreboard import Scoreboard
from ndt_core.tables.table import Table

CHURN = TABLES["churn"]


def _provisional_seconds(table: Table) -> float:
    """From the start of a run until the dashboard has enough repetitions for a provisional answer."""
    with lasting_pool() as processes, closing(InterruptibleThreads()) as threads:
        start, problem = time.perf_counter(), make_problem(table, CHURN.settings())
        plan = make_plan(table, problem)
        provisional_verdict(
            Scoreboard(plan, threads.map(partial(processes.run, problem, plan), range(FEWEST_TO_KEEP), worker_count()))
        )
        return time.perf_counter() - start


def whole_analysis(folder: Path) -> None:
    table, (matrix, labels) = CHURN.table(folder), CHURN.matrix(folder)
    turns = [
        (
            boosting_seconds(matrix, labels, 30),
            seconds(lambda: analyze_table(table, CHURN.settings())),
            _provisional_seconds(table),
        )
        for _ in range(3)
    ]
    boosting, ours, provisional = np.median(turns, axis=0)
    print(f"Churn, every contender: {ours:.1f} s against {boosting:.1f} s for boosting ({ours / boosting:.2f} times)")
    print(f"The provisional answer: {provisional:.1f} s ({provisional / ours:.2f} of the run)")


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
