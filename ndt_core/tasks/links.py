"""The ways in which the sums that a model holds become the task's scores. A model's file names its link."""

from typing import Literal

import numpy as np

from ndt_core.arrays import Floats

Link = Literal["identity", "log", "log_odds", "half_log_odds"]
TreeLink = Literal["identity", "log", "half_log_odds"]  # those that trees may have
NumberLink = Literal["identity", "log"]  # for a model that adds, and for one that multiplies

LARGEST_LOGARITHM = 700  # whose exponential a float can hold


def link_scores(link: Link, sums: Floats) -> Floats:
    """Turn `sums[..., sum]` into the task's `scores[..., output]`.

    | link | a sum is |
    |---|---|
    | `identity` | A score as it stands: the number, or one for each class. Two classes then have two sums |
    | `log` | The logarithm of the number, so that what the terms add multiplies it |
    | `log_odds` | The log-odds of the second of two classes |
    | `half_log_odds` | Half the log-odds of one class against the rest: the second of two, or else each in turn |
    """
    if link == "identity":
        return sums
    if link == "log":
        return np.exp(np.clip(sums, -LARGEST_LOGARITHM, LARGEST_LOGARITHM, dtype=np.float64))
    if link == "log_odds":
        return np.concatenate([0 * sums, sums], axis=-1)
    if sums.shape[-1] == 1:
        return np.concatenate([-sums, sums], axis=-1)
    return -np.logaddexp(0, -2 * sums)
