"""Has a new process load the kernels before it is given a repetition, or compile them on a new installation.

numba compiles on one core, and keeps each kernel on disk. So this process starts with the kernels that a repetition
needs last, while its parent starts with the first, and each then finds the other's half on disk.
"""

from dataclasses import replace

import numpy as np
import pandas as pd

from ndt_core.models.registry import BOOSTING, SCORECARD, SPARSE_ADTREE
from ndt_core.parallel.threads import single_threaded
from ndt_core.reading.reader import table_from_frame
from ndt_core.study.fold import make_fold
from ndt_core.study.problem import make_problem
from ndt_core.study.settings import Settings
from ndt_core.study.splits import draw_split


def tiny_frame() -> pd.DataFrame:
    """Return a table that is analysed in no time, and has both kinds of column. Its target is "side"."""
    values = np.random.default_rng(0).normal(size=(40, 3))
    return pd.DataFrame(values).assign(kind=list("abcde") * 8, side=values.sum(axis=1) > 0)


@single_threaded()
def preload(turn: int) -> None:
    """Fit the last families of a repetition. The processes take `turn`s from 0, and each starts with another family."""
    problem = make_problem(table_from_frame(tiny_frame()), Settings("side", as_is=True))
    fold = make_fold(problem, 0, draw_split(problem, 0), depth=1)
    families = [replace(SCORECARD, teachers=()), BOOSTING, SPARSE_ADTREE]
    first = turn % len(families)
    for family in families[first:] + families[:first]:
        family.fit_path(fold.data)
