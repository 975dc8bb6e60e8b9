"""A table of loans whose risk follows the ratio of two columns."""

import calendar

import numpy as np
import pandas as pd

LTV = "LTV = Amount / Price"


def loans(rows=900, seed=0):
    random = np.random.default_rng(seed)
    price = random.lognormal(7, 0.6, rows).round()
    share = random.uniform(0.2, 1, rows)
    start = pd.Timestamp("2021-01-01") + pd.to_timedelta(random.integers(0, 1000, rows), "D")
    frame = pd.DataFrame(
        {
            "Amount": (price * share).round(),
            "Price": price,
            "Age": random.integers(16, 70, rows),
            "Job": random.choice(["fixed", "freelance", "part-time"], rows),
            "year": start.year,
            "month": [calendar.month_name[month] for month in start.month],
            "day": start.day,
        }
    )
    risk = 7 * (share - 0.6) + 1.5 * (frame["Job"] == "part-time") + random.logistic(size=rows)
    return frame.assign(status=np.where(risk > 0.8, "bad", "good"))
