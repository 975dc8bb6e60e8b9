"""A table of house prices whose truth is a rate sheet, and a calculator that reads a printed sheet."""

import re

import numpy as np
import pandas as pd

ZONES = {"north": 1.0, "south": 1.25, "east": 0.85, "west": 1.1}


def homes(n_rows=1200, seed=0, multiplies=True):
    """The area bends at 100, rooms count only with a lift, and `colour` and `noise` mean nothing."""
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "area": random.uniform(40, 200, n_rows).round(1),
            "age": random.integers(0, 80, n_rows).astype(float),
            "rooms": random.integers(1, 7, n_rows).astype(float),
            "zone": random.choice(list(ZONES), n_rows),
            "lift": random.choice(["no", "yes"], n_rows, p=[0.6, 0.4]),
            "colour": random.choice(["red", "white", "grey"], n_rows),
            "noise": random.normal(size=n_rows).round(2),
        }
    )
    logarithm = 0.016 * np.minimum(frame["area"], 100) + 0.003 * np.maximum(frame["area"] - 100, 0)
    logarithm += (
        np.log(frame["zone"].map(ZONES)) - 0.008 * frame["age"] + 0.1 * frame["rooms"] * (frame["lift"] == "yes")
    )
    if multiplies:
        price = 50_000 * np.exp(logarithm + random.normal(0, 0.08, n_rows))
    else:
        price = 100_000 * (1 + logarithm + random.normal(0, 0.08, n_rows))
    frame.loc[random.random(n_rows) < 0.04, "age"] = np.nan
    return frame.assign(price=price.round())


def _passes(test, frame):
    """Return which rows pass a test of a rules file, of the few kinds that the tables here give rise to."""
    if between := re.fullmatch(r"(\S+) <= (\w+) < (\S+)", test):
        return frame[between[2]].between(float(between[1]), float(between[3]), inclusive="left")
    if compared := re.fullmatch(r"(\w+) (<|>=) (\S+)", test):
        values = frame[compared[1]]
        return values < float(compared[3]) if compared[2] == "<" else values >= float(compared[3])
    name, negation, listed = re.fullmatch(r"(\w+) is (not )?(?:one of )?(.+)", test).groups()
    if listed == "missing":
        return frame[name].notna() if negation else frame[name].isna()
    is_listed = frame[name].isin(listed.split(", "))
    return frame[name].notna() & ~is_listed if negation else is_listed


def by_calculator(rules, frame):
    """Work out each row's prediction from the text of a rules file alone."""
    multiplies = "rate sheet that multiplies" in rules
    result = np.full(len(frame), float(re.search(r"^start at (\S+)", rules, re.MULTILINE)[1]))
    entries = re.findall(r"^([^#\n]+): (\S+?)%?(?: for each (\S+))?$", rules, re.MULTILINE)
    for tests, amount, unit in entries:
        times = np.ones(len(frame))
        for test in tests.split(" and "):
            stretch = re.fullmatch(r"(\w+) from (\S+) to (\S+)", test)
            if stretch:
                low = float(stretch[2])
                times *= (frame[stretch[1]].clip(low, float(stretch[3])) - low).fillna(0).to_numpy() / float(unit)
            else:
                times *= _passes(test, frame).to_numpy()
        if multiplies:
            result *= (1 + float(amount) / 100) ** times
        else:
            result += float(amount) * times
    return result
