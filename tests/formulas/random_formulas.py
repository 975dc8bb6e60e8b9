"""Random formulas, each with what pandas makes of it. Nothing here uses the package's own computing."""

import calendar
import operator
from typing import NamedTuple

import numpy as np
import pandas as pd

ARITHMETIC = {"+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv}
COMPARISONS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge, "=": operator.eq}
COMPARISONS["!="] = operator.ne
JOBS = ["fixed", "part-time", "O'Neil", "Late (31-120 days)"]
GRADES = ["low", "medium", "high"]
NUMBERS = {"Amount": "Amount", "Loan price": "loan  PRICE", 'km/h "top"': '"km/h ""top"""', "2020": '"2020"'}
TYPES = dict.fromkeys(["Amount", 'km/h "top"'], "DOUBLE PRECISION")
TYPES |= dict.fromkeys(["Loan price", "2020", "y", "d"], "INTEGER") | {"booked": "TIMESTAMP", "due": "DATE"}


class Part(NamedTuple):
    text: str
    values: pd.Series  # floats, days, or 1 and 0 for a test
    rank: int = 3  # how tightly it holds together: 0 for a test, 1 for a sum and 2 for a product

    def at_least(self, rank):
        return self.text if self.rank >= rank else f"({self.text})"


def made_up_frame(random, rows):
    start = pd.Timestamp("1965-01-01")
    frame = pd.DataFrame(
        {
            "Amount": random.normal(5, 40, rows).round(2),
            "Loan price": random.integers(-2, 6, rows).astype(float),
            'km/h "top"': random.choice([0, 0.1, 0.25, 3, 1e6], rows),
            "2020": random.integers(0, 4, rows).astype(float),
            "booked": start + pd.to_timedelta(random.integers(0, 70 * 365 * 24, rows), "h"),
            "due": start + pd.to_timedelta(random.integers(0, 70 * 365, rows), "D"),
            "y": random.choice([1900, 2000, 2023, 2024], rows).astype(float),
            "m": random.choice(["January", "February", "February", "April", "December"], rows),
            "d": random.choice([0, 1, 28, 29, 30, 31], rows).astype(float),
            "Job": random.choice(JOBS, rows),
            "Last job": random.choice(JOBS, rows),
            "Grade": random.choice(GRADES, rows),
        }
    )
    return frame.mask(random.random(frame.shape) < 0.06)


class Maker:
    def __init__(self, random, frame):
        self.random = random
        self.frame = frame
        self.earlier = {"number": [], "date": [], "test": []}

    def pick(self, choices):
        return choices[self.random.integers(len(choices))]

    def formula(self, name):
        """Return a formula that later ones may read."""
        kind = self.pick(["number", "number", "date", "test", "test"])
        part = getattr(self, kind)(3)
        if part.values.nunique() < 2:
            return self.formula(name)
        self.earlier[kind].append(Part(name, part.values))
        return part

    def number(self, depth):
        way = self.pick(["cell", "cell", "constant"] if depth <= 0 else [*ARITHMETIC, "/", "minus", "span", "part"])
        if way == "cell":
            columns = [Part(text, self.frame[name]) for name, text in NUMBERS.items()]
            return self.pick(columns + self.earlier["number"][-2:] + self.earlier["test"][-1:])
        if way == "constant":
            text = self.pick(["2", "0.5", "1e-2", "12", "3."])
            return Part(text, pd.Series(float(text), self.frame.index))
        if way == "span":
            start = self.date(depth - 1)
            end = self.date(depth - 1)
            return Part(f"days from {start.at_least(3)} to {end.at_least(3)}", (end.values - start.values).dt.days)
        if way == "part":
            date = self.date(depth - 1)
            parts = {
                "year": date.values.dt.year,
                "month": date.values.dt.month,
                "weekday": date.values.dt.day_of_week + 1,
            }
            name = self.pick([*parts, "hour"])
            if name == "hour":
                return Part("hour of booked", self.frame["booked"].dt.hour)
            return Part(f"{name} of {date.at_least(3)}", parts[name])

        left = self.number(depth - self.pick([1, 2]))
        if way == "minus":
            return Part(f"-{left.at_least(3)}", -left.values)
        right = self.number(depth - self.pick([1, 2]))
        rank = 1 if way in "+-" else 2
        values = ARITHMETIC[way](left.values.astype(float), right.values).replace([np.inf, -np.inf], np.nan)
        space = self.pick([" ", ""])
        return Part(f"{left.at_least(rank)}{space}{way}{space}{right.at_least(rank + 1)}", values, rank)

    def date(self, depth):
        way = self.pick(["cell", "joined"] if depth <= 0 else ["cell", "joined", "moved"])
        if way == "cell":
            columns = [Part(name, self.frame[name].dt.normalize()) for name in ("booked", "due")]
            return self.pick(columns + self.earlier["date"][-1:])
        if way == "joined":
            months = self.frame["m"].map({name: number for number, name in enumerate(calendar.month_name)})
            parts = pd.DataFrame({"year": self.frame["y"], "month": months, "day": self.frame["d"]}).dropna()
            return Part("date of y, m, d", pd.to_datetime(parts, errors="coerce").reindex(self.frame.index))
        date = self.date(depth - 1)
        moved = date.values + pd.to_timedelta(self.frame["Amount"], "D")
        return Part(f"{date.text} + Amount", moved.dt.floor("D"), 1)

    def test(self, depth):
        ways = ["numbers", "dates", "level", "levels", "step", "same", "includes", "gap", "among"]
        way = self.pick(ways if depth <= 1 else ["and", "or", "not", "numbers"])
        if way in ("and", "or", "not"):
            return self.joined(way, depth)
        job = self.frame["Job"]
        sign = self.pick(list(COMPARISONS))
        if way in ("numbers", "dates"):
            make = self.number if way == "numbers" else self.date
            left = make(depth - 1)
            right = make(depth - 1)
            passes = COMPARISONS[sign](left.values, right.values)
            return _answer(f"{left.text} {sign} {right.text}", passes, left.values, right.values)
        if way == "level":
            return _answer("job is not Part-Time", job != "part-time", job)
        if way == "levels":
            return _answer('Job is one of O\'Neil, "Late (31-120 days)"', job.isin(JOBS[2:]), job)
        if way == "step":
            places = self.frame["Grade"].map(GRADES.index, na_action="ignore")
            return _answer(f"Grade {sign} medium", COMPARISONS[sign](places, 1), places)
        if way == "same":
            return _answer("Job is Last job", job == self.frame["Last job"], job, self.frame["Last job"])
        if way == "includes":
            return _answer("Job includes TE", job.str.contains("te", na=False), job)
        if way == "among":
            return _answer("d is none of 1, 29", ~self.frame["d"].isin([1, 29]), self.frame["d"])
        operand = self.pick([Part("Job", job), self.date(0), self.number(1)])
        return _answer(f"{operand.text} is missing", operand.values.isna())

    def joined(self, word, depth):
        first = self.test(depth - 1)
        if word == "not":
            return Part(f"not ({first.text})", 1 - first.values, 0)
        second = self.test(depth - 1)
        text = f"({first.text}) {word} ({second.text})"
        if word == "or":
            either = first.values.astype("boolean") | second.values.astype("boolean")
            return Part(text, either.astype("Float64").astype(float), 0)
        both = first.values * second.values
        for part in (first, second):
            if part.text.rstrip(")").endswith("is missing") and " and " not in part.text and " or " not in part.text:
                both = both.mask(part.values == 0, 0)
        return Part(text, both, 0)


def _answer(text, passes, *operands):
    values = passes.astype(float)
    for operand in operands:
        values = values.mask(operand.isna())
    return Part(text, values, 0)
