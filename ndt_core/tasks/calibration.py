"""Whether a model's probabilities can be taken at their word."""

from dataclasses import dataclass

import numpy as np

from ndt_core.arrays import Floats, Ints
from ndt_core.tasks.class_metrics import highest_score

_MOST_BINS = 10


@dataclass(frozen=True)
class CalibrationBin:
    stated: float
    observed: float
    rows: int


def calibration(probabilities: Floats, labels: Ints) -> tuple[CalibrationBin, ...]:
    """Of the second of two classes, or else of the likeliest. The bins hold about equal numbers of rows."""
    which = np.ones_like(labels) if probabilities.shape[1] == 2 else highest_score(probabilities)
    stated = probabilities[np.arange(len(labels)), which]
    count = int(np.clip(len(labels) // 20, 2, _MOST_BINS))
    bins = np.searchsorted(np.quantile(stated, np.arange(1, count) / count), stated)
    members = (bins == index for index in np.unique(bins))
    return tuple(
        CalibrationBin(float(stated[rows].mean()), float((labels == which)[rows].mean()), int(rows.sum()))
        for rows in members
    )
