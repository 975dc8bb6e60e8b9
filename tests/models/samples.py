"""Small tables as the families are given them."""

import numpy as np
import pandas as pd

from ndt_core.models.recipes import RECIPES
from ndt_core.models.training_data import EncodedRows, TrainingData
from ndt_core.tables.encoding.encoder import cells_of, fit_encoder
from ndt_core.tasks.classification import Classification
from ndt_core.tasks.regression import Regression


def prepare(frame, targets, train=None, validation=0, weights=None, protocol="standard", **more):
    """The first `train` rows as training data, the next `validation` for stopping, and the columns of all rows.

    Targets that are floats make a regression.
    """
    frame = pd.DataFrame(frame).rename(columns=str)
    targets, weights = np.asarray(targets), np.ones(len(frame)) if weights is None else weights
    train, cells = train or len(frame), cells_of(frame, frame.columns)
    if targets.dtype.kind == "f":
        task = Regression(len(targets))
    else:
        targets = targets.astype(np.intp)
        task = Classification(tuple(map(str, range(targets.max() + 1))), tuple(np.bincount(targets)))
    whole = EncodedRows(fit_encoder(cells, np.arange(train)).encode(cells), targets, weights)
    check = whole.take(np.arange(train, train + validation)) if validation else None
    return TrainingData(task, whole.take(np.arange(train)), check, recipe=RECIPES[protocol], **more), whole.columns


def levels(codes, ordered=False):
    """A category from whole numbers, in which -1 is a gap."""
    return pd.Categorical.from_codes(codes, [f"v{code:03}" for code in range(max(codes) + 1)], ordered=ordered)


def messy_table(seed, kind, rows=500, train=350):
    """Every sort of column, each of which matters. The rows after `train` bring new levels, gaps and wild values."""
    random = np.random.default_rng(seed)
    numbers = random.normal(size=(3, rows))
    few, two, many, grade = (random.integers(low, high, rows) for low, high in ((-1, 5), (0, 2), (-1, 50), (0, 5)))
    few[:2], gaps, wild = 5, random.random(rows) < 0.2, random.random(rows) < 0.04
    days = random.integers(0, 900, rows)
    signal = numbers.sum(axis=0) + gaps + 3 * wild + few % 2 + two + 2 * (many % 2) + (grade > 2) + (days > 400)
    numbers[0, gaps], numbers[1, wild] = np.nan, 1e9
    numbers[1:, train::7], numbers[2, train + 1 :: 9] = np.nan, -1e308
    for codes in (few, two, many, grade):
        codes[train:][random.random(rows - train) < 0.1] = 60
        codes[train:][random.random(rows - train) < 0.1] = -1
    frame = {"gappy": numbers[0] * 1e-3, "wild": numbers[1], "clean": numbers[2], "grade": levels(grade, ordered=True)}
    frame |= {"few": levels(few), "two": levels(two), "many": levels(many)}
    frame["day"] = (np.datetime64("2020-01-01") + days).astype("datetime64[us]")
    if kind == "number":
        return frame, 1000 + 50 * signal
    return frame, np.digitize(signal, np.quantile(signal, np.linspace(0, 1, kind + 1)[1:-1]))
