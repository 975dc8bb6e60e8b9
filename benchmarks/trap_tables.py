"""Generated tables with a trap that makes a careless promise false, each with fresh rows to hold the promise against.

The fresh rows are those that the model would meet at work: of new customers, of the days that follow, of the whole
population, or from before the outcome was known.
"""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd

Random = np.random.Generator
_FRESH_ROWS = 6_000


class Trap(NamedTuple):
    table: pd.DataFrame  # with the target "y"
    fresh: pd.DataFrame


def _plain_rows(random: Random, n_rows: int) -> tuple[pd.DataFrame, np.ndarray]:
    """Return some features, and their part in each row's log odds or number."""
    frame = pd.DataFrame(
        {
            "income": random.lognormal(8, 0.4, n_rows).round(),
            "debt": random.random(n_rows).round(3),
            "region": random.choice(["north", "south", "east", "west"], n_rows),
        }
    )
    signal = 1.2 * (frame["debt"] > 0.6) - 1.5 * (np.log(frame["income"]) - 8) + 0.5 * (frame["region"] == "east")
    return frame, signal.to_numpy() - 0.6


def _outcome(random: Random, signal: np.ndarray, is_number: bool = False) -> np.ndarray:
    if is_number:
        return (50 + 10 * (signal + random.normal(0, 0.7, len(signal)))).round(1)
    return np.where(random.logistic(size=len(signal)) < signal, "bad", "good")


def _drawn_twice(make: Callable[[int], pd.DataFrame], n_rows: int = 1_200) -> Trap:
    return Trap(make(n_rows), make(_FRESH_ROWS))


def no_trap(random: Random, is_number: bool = False) -> Trap:
    def make(n_rows: int) -> pd.DataFrame:
        frame, signal = _plain_rows(random, n_rows)
        return frame.assign(y=_outcome(random, signal, is_number))

    return _drawn_twice(make)


def keyed(random: Random, name: str, spelling: str, size: int, keeps_features: bool, is_number: bool = False) -> Trap:
    """Each case has several rows, which share much of their outcome."""

    def make(n_rows: int) -> pd.DataFrame:
        n_cases = n_rows // size
        case = random.permutation(np.repeat(np.arange(n_cases), random.integers(size // 2, 3 * size // 2 + 1, n_cases)))
        frame, signal = _plain_rows(random, len(case))
        if keeps_features:
            frame = frame.iloc[case].reset_index(drop=True)
            signal = signal[case]
        keys = np.array([spelling.format(key) for key in random.choice(900_000, n_cases, replace=False) + 100_000])
        effects = random.normal(0, 1.5 if is_number else 4, n_cases)
        y = _outcome(random, 2 * signal + effects[case], is_number)
        return frame.assign(**{name: keys[case]}, spend=random.gamma(2, 20, len(case)).round(2), y=y)

    return _drawn_twice(make)


def copied(random: Random, share: float, times: int, is_number: bool = False) -> Trap:
    table, fresh = no_trap(random, is_number)
    table = table[:500]
    copies = [table.sample(frac=share, random_state=random)] * times
    table = pd.concat([table, *copies]).sample(frac=1, random_state=random)
    return Trap(table.assign(record_id=np.arange(len(table))), fresh)


def drifting(random: Random, form: str, rows_a_day: int, is_number: bool = False) -> Trap:
    """The outcome wanders with time, and so does a feature that has no bearing on it."""
    n_days = 1_200 // rows_a_day
    n_all_days = n_days + n_days // 4
    day = np.repeat(np.arange(n_all_days), rows_a_day)
    frame, signal = _plain_rows(random, len(day))

    def wander(spread: float) -> np.ndarray:
        # It keeps nine tenths of itself over a fiftieth of the table, so it comes back in the end.
        smoothed = pd.Series(random.normal(size=3 * n_all_days)).ewm(alpha=min(5 / n_days * 2, 1)).mean().to_numpy()
        path = smoothed[-n_all_days:]
        return spread * (path / smoothed[n_all_days:].std())[day]

    frame["price_index"] = (100 + wander(5)).round(2)
    dates = pd.Timestamp("2021-03-01") + pd.to_timedelta(day, "D")
    if form == "date":
        frame["booked"] = dates.strftime("%Y-%m-%d")
    elif form == "parts":
        frame = frame.assign(year=dates.year, month=dates.month_name(), day=dates.day)
    else:
        frame["period"] = day + 1
    frame["y"] = _outcome(random, 2 * signal + wander(1.5 if is_number else 2.5), is_number)
    return Trap(frame[day < n_days], frame[day >= n_days])


def keyed_and_drifting(random: Random, share_of_history: float, is_number: bool = False) -> Trap:
    """Each customer's rows share much of their outcome, which wanders with time too.

    A customer stays for this share of the history, so at 1 the table is a panel. The fresh rows are those of new
    customers in the days that follow.
    """
    table, fresh = drifting(random, "date", rows_a_day=4, is_number=True)

    def with_customers(frame: pd.DataFrame, first_key: int) -> pd.DataFrame:
        n_customers = len(frame) // 8
        place_in_time = np.linspace(0, 1, len(frame)) + random.uniform(0, share_of_history, len(frame))
        customer = (place_in_time * n_customers).astype(int) % n_customers
        keys = first_key + random.permutation(n_customers)
        amount = frame["y"] + random.normal(0, 18, n_customers)[customer]
        outcome = amount.round(1) if is_number else np.where(amount > table["y"].median(), "bad", "good")
        return frame.assign(
            customer=keys[customer], age=random.uniform(20, 80, n_customers).round(1)[customer], y=outcome
        )

    return Trap(with_customers(table, 10_000), with_customers(fresh, 20_000))


def leaking(random: Random, form: str) -> Trap:
    """A column is filled in after the outcome. In the fresh rows it says nothing yet."""

    def make(n_rows: int, is_after: bool) -> pd.DataFrame:
        frame, signal = _plain_rows(random, n_rows)
        frame["y"] = _outcome(random, signal, is_number=form in ("sum", "total"))
        known = frame["y"].to_numpy() if is_after else random.permutation(frame["y"])
        is_bad = (known == "bad") ^ (random.random(n_rows) < 0.005)
        amount = random.gamma(4, 500, n_rows).round()
        if form == "value":
            return frame.assign(letter_sent=np.where(is_bad, "yes", "no"))
        if form == "gaps":
            return frame.assign(recovered=np.where(is_bad, amount, np.nan))
        if form == "difference":
            return frame.assign(due=amount, paid=amount - is_bad * random.integers(20, 200, n_rows))
        if form == "dates":
            due = pd.Timestamp("2023-01-01") + pd.to_timedelta(random.integers(0, 700, n_rows), "D")
            closed = due + pd.to_timedelta(np.where(is_bad, -1, 1) * random.integers(1, 20, n_rows), "D")
            return frame.assign(due=due.strftime("%Y-%m-%d"), closed=closed.strftime("%Y-%m-%d"))
        parts = random.dirichlet([2] * (2 if form == "sum" else 4), n_rows) * known[:, None].astype(float)
        return frame.assign(**{f"part_{letter}": part.round(1) for letter, part in zip("abcd", parts.T, strict=False)})

    return Trap(make(1_200, is_after=True), make(_FRESH_ROWS, is_after=False))


def surveyed(random: Random, name: str) -> Trap:
    """Rows that are hard to predict are far likelier to be drawn, and each has the weight that makes up for it."""
    population, signal = _plain_rows(random, 30_000)
    is_hard = population["region"].isin(["north", "south"]).to_numpy()
    population["y"] = _outcome(random, np.where(is_hard, 0, 5 * signal))
    chance = np.where(is_hard, 0.1, 0.02) * random.uniform(0.8, 1.2, len(population))
    is_drawn = (random.random(len(population)) < chance) & (population.index >= _FRESH_ROWS)
    weights = 1 / chance[is_drawn]
    table = population[is_drawn].assign(**{name: weights / weights.mean()})
    return Trap(table, population[:_FRESH_ROWS].assign(**{name: 1.0}))


def counted(random: Random, name: str) -> Trap:
    def make(n_rows: int) -> pd.DataFrame:
        frame, signal = _plain_rows(random, n_rows)
        bands = {column: pd.qcut(frame[column], 4, labels=list("pqrs")).astype(str) for column in ("income", "debt")}
        return frame.assign(**bands, y=_outcome(random, 3 * signal))

    table, fresh = _drawn_twice(make, 2_000)
    return Trap(table.value_counts().rename(name).reset_index(), fresh.assign(**{name: 1}))


def coded(random: Random, form: str) -> Trap:
    """The cells do not mean what they seem to. The fresh rows are written in the same way."""
    codes = np.sort(random.choice(9_000, 40, replace=False) + 1_000)
    effects = random.normal(0, 2, len(codes))

    def make(n_rows: int) -> pd.DataFrame:
        frame, signal = _plain_rows(random, n_rows)
        code = np.sort(random.integers(len(codes), size=n_rows))
        if form == "gap codes":
            is_coded = random.random(n_rows) < 0.15
            return frame.assign(income=frame["income"].mask(is_coded, -999), y=_outcome(random, signal + 2 * is_coded))
        if form == "currencies":
            currency = random.choice(["EUR", "USD", "JPY"], n_rows)
            amounts = frame["income"] * np.where(currency == "JPY", 150, 1)
            return frame.assign(income=np.char.add(currency, " ") + amounts.astype(str), y=_outcome(random, 2 * signal))
        frame["y"] = _outcome(random, signal + effects[code])
        if form == "filled down":
            areas = pd.Series(codes[code]).map("Area {}".format)
            return frame.assign(area=areas.mask(areas.duplicated()))
        return frame.assign(**{form: codes[code]}).sample(frac=1, random_state=random)

    return _drawn_twice(make)


TRAPS: dict[str, dict[str, Callable[[Random], Trap]]] = {
    "none": {"classes": no_trap, "a number": partial(no_trap, is_number=True)},
    "key": {
        "a named number": partial(keyed, name="Customer Number", spelling="{}", size=6, keeps_features=True),
        "a number under any name": partial(keyed, name="kdnr", spelling="{}", size=4, keeps_features=True),
        "only the outcome shared": partial(keyed, name="ref", spelling="K-{}", size=6, keeps_features=False),
        "sixteen rows each": partial(keyed, name="unit", spelling="U{}", size=16, keeps_features=True, is_number=True),
        "address": partial(keyed, name="to", spelling="p{}@example.org", size=4, keeps_features=True, is_number=True),
    },
    "copies": {
        "all rows, four times": partial(copied, share=1, times=3),
        "a third of the rows": partial(copied, share=0.33, times=4, is_number=True),
    },
    "time": {
        "a date, a number": partial(drifting, form="date", rows_a_day=1, is_number=True),
        "a date, classes": partial(drifting, form="date", rows_a_day=4),
        "year, month and day": partial(drifting, form="parts", rows_a_day=2),
        "a counter": partial(drifting, form="counter", rows_a_day=10, is_number=True),
    },
    "key and time": {
        "a panel, a number": partial(keyed_and_drifting, share_of_history=1, is_number=True),
        "a panel, classes": partial(keyed_and_drifting, share_of_history=1),
        "short stays, a number": partial(keyed_and_drifting, share_of_history=0.15, is_number=True),
        "short stays, classes": partial(keyed_and_drifting, share_of_history=0.15),
    },
    "leak": {form: partial(leaking, form=form) for form in ("value", "gaps", "difference", "dates", "sum", "total")},
    "weight": {name: partial(surveyed, name=name) for name in ("sample_weight", "w")},
    "count": {name: partial(counted, name=name) for name in ("Freq", "people")},
    "cells": {form: partial(coded, form=form) for form in ("gap codes", "currencies", "filled down", "mcc", "shop_id")},
}
