"""Stretches of time: where a split by time cuts the history, and whether its test rows can judge a model."""

from collections.abc import Iterator

import numpy as np
from scipy import special

from ndt_core.arrays import Ints, Targets

# The stretches are numbered from 0, for training, in the order of time.
TEST_STRETCH = 2
AFTER_THE_END = 3

# Where training, validation and test end, as shares of the history. The first is the usual way. The others are for a
# history in which a class begins late, or stops early.
_WAYS_TO_CUT = ((0.5, 0.75, 1), (0.7, 0.85, 1), (0.85, 0.93, 1), (0.3, 0.6, 1))
_MOST_ENDS = 8  # of the history, that are tried for one split
_STEP_TO_ANOTHER_END = 1_000  # in indices, so that a repetition does not take over the end of the next one
# The fractional parts of this number's multiples spread evenly from 0 to 1, however many of them are taken.
_GOLDEN_SECTION = (5**0.5 - 1) / 2

# See `is_one_sided`.
_NEARLY_NONE = 0.05
_LAST_PART = 0.2
_FALL_IN_ODDS = 5
_BY_CHANCE = 0.001
_COMMON = 0.1
_FEWEST_TO_JUDGE_BY = 10

_BLOCKS_OF_TIME = 4  # so few, as each must be long beside the time for which luck lasts
_FEWEST_BLOCKS = 3


def _last_moments(ordered_times: Ints, moments: Ints, n_rows_to_end: float, ends: tuple[float, ...]) -> list[int]:
    """Return the last moment of each part.

    Rows of one moment stay together, so with few moments each part must be given one of its own: it ends after the
    part before it, and early enough to leave one for each part after it.
    """
    last_moments = []
    earliest = 0
    for part, share in enumerate(ends):
        last_row = max(int(share * n_rows_to_end) - 1, 0)
        wanted = int(np.searchsorted(moments, ordered_times[last_row]))
        latest = len(moments) - len(ends) + part
        place = min(max(wanted, earliest), latest)
        place = max(place, 0)  # There may be fewer moments than parts.
        last_moments.append(moments[place])
        earliest = place + 1
    return last_moments


def cuts_by_time(times: Ints, index: int) -> Iterator[Ints]:
    """Yield ways to cut the history for the repetition `index`, the usual one first.

    Each gives every row's part: 0 for training, 1 for validation, 2 for test, and 3 for a row after the end. The end
    moves about the history's later half from one index to the next. For the index 0 it is the latest moment.
    """
    ordered_times = np.sort(times)
    moments = np.unique(ordered_times)
    for attempt in range(_MOST_ENDS):
        turns = (index + attempt * _STEP_TO_ANOTHER_END) * _GOLDEN_SECTION
        n_rows_to_end = len(times) * (1 - 0.5 * (turns % 1))
        for ends in _WAYS_TO_CUT:
            yield np.searchsorted(_last_moments(ordered_times, moments, n_rows_to_end, ends), times)


def is_one_sided(tested: Targets, fitted: Targets, times: Ints | None = None) -> bool:
    """Return whether the `tested` rows are nearly all of one class or value, where the `fitted` rows are not.

    Call the rows of any other class or value *odd*. All of these must hold:

    - Under 5% of the tested rows are odd. Given their `times`, it is enough that the last fifth of them are so.
    - The odds of an odd row have fallen fivefold from the fitted rows, and not by chance.
    - Odd rows were common among the fitted ones, or hardly any are left. A class that is rare throughout can be judged.
    """
    values, value_counts = np.unique(tested, return_counts=True)
    commonest = values[value_counts.argmax()]
    is_odd = tested != commonest
    n_odd = int(is_odd.sum())
    odd_share = n_odd / len(tested)
    odd_share_before = float(np.mean(fitted != commonest))

    lowest_share = odd_share
    if times is not None:
        is_late = times >= np.quantile(times, 1 - _LAST_PART)
        lowest_share = min(odd_share, float(is_odd[is_late].mean()))
    if lowest_share >= _NEARLY_NONE:
        return False

    # The two odds are multiplied out, as either share may be 0 or 1.
    has_fallen = _FALL_IN_ODDS * odd_share * (1 - odd_share_before) < odd_share_before * (1 - odd_share)
    chance_of_so_few = special.bdtr(n_odd, len(tested), odd_share_before)
    if not has_fallen or chance_of_so_few >= _BY_CHANCE:
        return False
    return odd_share_before >= _COMMON or n_odd < _FEWEST_TO_JUDGE_BY


def blocks_of_time(times: Ints) -> Ints | None:
    """Return each row's block, of a few that follow one another and have about as many rows each.

    Neighbours in time share their luck, so it is whole blocks that are about independent. Rows of one moment stay
    together, and where that leaves too few blocks to measure a spread by, there are none.
    """
    n_earlier_rows = np.searchsorted(np.sort(times), times)
    blocks = n_earlier_rows * _BLOCKS_OF_TIME // max(len(times), 1)
    if len(np.unique(blocks)) < _FEWEST_BLOCKS:
        return None
    return blocks
