"""A small table of customers, and models that are fitted on it."""

from functools import cache

import numpy as np
import pandas as pd

from ndt_core.decision.refitter import Refitter
from ndt_core.models.model_file import parse_model
from ndt_core.models.registry import FAMILIES
from ndt_core.reading.reader import table_from_frame
from ndt_core.study.plan import make_plan
from ndt_core.study.problem import make_problem
from ndt_core.study.settings import Settings

STEPS = {"adtree": [7], "scorecard": [4], "logistic": [2], "linear": [2], "boosting": [0, 25]}


def customers(rows=1200, seed=0):
    random = np.random.default_rng(seed)
    tenure, fee = random.integers(1, 73, rows), random.normal(70, 15, rows).round(2)
    plan = random.choice(["monthly", "yearly", "two years"], rows, p=[0.5, 0.3, 0.2])
    risk = -tenure / 20 + (fee - 70) / 15 + 2 * (plan == "monthly") + random.logistic(size=rows)
    spend = (10 * tenure + 8 * fee + random.normal(0, 40, rows)).round(1)
    fee[random.random(rows) < 0.03] = np.nan
    return pd.DataFrame(
        {"tenure": tenure, "fee": fee, "plan": plan, "spend": spend, "left": np.where(risk > 0, "yes", "no")}
    )


@cache
def refitter(target="left"):
    table = table_from_frame(customers().drop(columns="spend" if target == "left" else "left"))
    problem = make_problem(table, Settings(target, depth=3, sweep_only=True))
    return Refitter(problem, make_plan(table, problem))


@cache
def fitted(name, target="left"):
    """A model that has been through its JSON."""
    model = refitter(target).refit(FAMILIES[name], *STEPS.get(name, [0])).model
    return parse_model(model.to_json().encode())
