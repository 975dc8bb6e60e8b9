"""What the audit makes of a frame, and an honest table to plant traps in."""

import numpy as np
import pandas as pd

from ndt_core.reading.reader import table_from_frame
from ndt_core.study.problem import make_problem
from ndt_core.study.settings import Settings


def honest(rows=300, classes=2, seed=0):
    random = np.random.default_rng(seed)
    target = random.integers(classes, size=rows)
    return pd.DataFrame(
        {
            "strong": 2 * target + random.normal(size=rows),
            "gappy": np.where(random.random(rows) < 0.3, np.nan, random.normal(size=rows)),
            "town": random.choice([f"town {index}" for index in range(40)], rows),
            "y": target,
        }
    )


def measured(rows=300, seed=0):
    frame = honest(rows, seed=seed)
    return frame.assign(y=np.exp(frame["strong"] + np.random.default_rng(seed + 1).normal(0, 0.5, rows)))


def problem_of(frame, **settings):
    return make_problem(table_from_frame(frame), Settings("y", **settings))


def repairs_of(frame, **settings):
    return [(repair.kind, *repair.columns) for repair in problem_of(frame, **settings).preparation.repairs]


def questions_of(frame, **settings):
    return [set(question.columns) for question in problem_of(frame, **settings).questions]
