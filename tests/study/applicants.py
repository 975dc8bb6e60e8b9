"""A small table of loan applicants with every sort of column, in which income and grade go both ways."""

from functools import cache

import numpy as np
import pandas as pd

from ndt_core import analyze
from ndt_core.decision.choices import Choices
from ndt_core.decision.refitter import Refitter
from ndt_core.reading.reader import table_from_frame
from ndt_core.study.problem import make_problem
from tests.support import with_choices

GRADES = ["poor", "fair", "odd", "good", "fine"]


SWEEPS = {
    "income": [-1e9, *np.linspace(0, 450, 46), 1e9],
    "grade": GRADES,
    "since": list(pd.date_range("2019-06-01", "2024-09-01", freq="47D")),
    "age": list(range(10, 80, 2)),
    "Loan amount": list(range(0, 4400, 100)),
}


def applicants(rows=900, seed=0, classes=2):
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "income": random.gamma(4, 30, rows).round(1),
            "age": random.integers(18, 70, rows).astype(float),
            "Loan amount": random.integers(2, 40, rows) * 100.0,
            "job": random.choice(["fixed", "partime", "self employed", "not working", 'Ö, "x"'], rows),
            "grade": pd.Categorical(random.choice(GRADES, rows, p=[0.25, 0.25, 0, 0.25, 0.25]), GRADES, ordered=True),
            "since": pd.Timestamp("2020-01-01") + pd.to_timedelta(random.integers(0, 1500, rows), "D"),
        }
    )
    frame.loc[3, "grade"] = "odd"  # so rare that most splits never learn from it
    risk = np.abs(frame["income"] - 150) / 35 - frame["age"] / 25 + 1.5 * (frame["job"] == "partime")
    risk += 1.2 * frame["grade"].isin(["poor", "good"]) + frame["since"].dt.month.isin([6, 7, 8])
    risk += (frame["since"].dt.year == 2021) + frame["Loan amount"] / 2000 * (frame["age"] < 35)
    risk += random.logistic(size=rows) / 2
    frame = frame.mask(random.random(frame.shape) < [0.08, 0.02, 0, 0.03, 0.03, 0.03])
    if not classes:
        return frame.assign(y=(100 * risk).round(1))
    labels = np.digitize(risk, np.quantile(risk, [0.72] if classes == 2 else [0.4, 0.72]))
    return frame.assign(y=np.array(["good", "bad"] if classes == 2 else ["good", "late", "bad"])[labels])


def steps(model, rows, column, event):
    """How the prediction moves from each value of a sweep to the next, for each row."""
    swept = pd.concat([rows.assign(**{column: value}) for value in SWEEPS[column]])
    if model.classes:
        found = model.predict_proba(swept, strict=False)[:, model.classes.index(event)]
    else:
        found = model.predict(swept, strict=False)
    return np.diff(found.reshape(-1, len(rows)), axis=0)


@cache
def analysed(classes=2, **settings):
    """A finished run, and what fits more on its rows."""
    result = analyze(frame := applicants(classes=classes), "y", **{"depth": 2, "repeats": 4} | settings)
    return result, Refitter(make_problem(table_from_frame(frame), result.plan.settings), result.plan)


def choosing(classes=2, settings=(), **choices):
    result, refitter = analysed(classes, **dict(settings))
    return with_choices(result, refitter, Choices(**choices))
