"""Finds a time along which neighbouring rows share their target, and the features that only say when a row is from.

A random split puts such neighbours on both sides, so a model scores well just by telling when a row is from. The rows
are sorted by time, and each row's target is correlated with the next one's.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd

from ndt_core.arrays import Floats, Ints
from ndt_core.notices import Notice
from ndt_core.preparation.audit.leaks import find_leaks
from ndt_core.preparation.audit.sampling import numeric_cells, rank_correlation, shuffle_rows
from ndt_core.preparation.audit.subjects import AuditedRows
from ndt_core.preparation.repair import Repair
from ndt_core.preparation.steps import AnyStep, KeepCycles, LeaveOut, OrderByTime
from ndt_core.tables.encoding.derived import date_part
from ndt_core.tables.encoding.features import Role
from ndt_core.tables.kinds import name_words
from ndt_core.tables.split_dates import find_split_dates

# A number can be a time only if its name has one of these words.
_TIME_WORDS = {
    *("time", "timestamp", "t", "date", "day", "week", "month", "mnth", "quarter", "year", "yr", "period"),
    *("step", "tick", "epoch", "trend", "instant"),
}
_EVENT_WORDS = {"of", "sold", "sale", "order", "fiscal", "calendar", "survey", "report"}  # that may go with "year"
_BIRTH_WORDS = {"birth", "born", "dob", "birthday", "birthdate", "built"}  # Such a date is an age, and orders no cases.

_MAX_TIMES_TRIED = 6
_MAX_ROWS = 20_000
_MIN_SHARE_WITH_A_TIME = 0.8
_MIN_DIFFERENT_DATES = 12
_MIN_DIFFERENT_NUMBERS = 20
_NEARLY_ALL = 0.9  # of the steps between a number's values, or between its rows
_MIN_LIKENESS = 0.15
_MIN_UNEXPLAINED = 0.1  # the likeness that the features must leave, as a share of the target's variance
_PLAIN_LIKENESS = 0.5  # halfway from chance to certainty
_MAX_TERMS_FITTED = 80
_ROWS_FOR_A_TERM = 10
_MAX_LEVELS_FLAGGED = 6
_TINY = 1e-9
_MIN_STANDARD_ERRORS = 4  # In a random order of n rows, the likeness has a standard error of 1 / √n.
_MIN_ROWS_FOR_A_MEAN = 5  # of an hour or a weekday

# A feature restates the time from these rank correlations: if it is a date or is named like a time, and if not.
_RESTATES_IF_NAMED = 0.8
_RESTATES = 0.9999
_DAYS_TO_LEARN_MONTHS = 730  # A model learns from the earlier half, which must hold every month.

_ACTION = "every model is tested on later rows than it learnt from, and none asks for the calendar date"


class Timeline(NamedTuple):
    """A time along which the target moves."""

    step: OrderByTime
    times: np.ndarray  # for each row of the table, as dates or as numbers
    likeness: float

    def as_repair(self, subject: AuditedRows) -> Repair:
        """Return the repair that has every model tested on later rows."""
        columns = self.step.columns
        steps: list[AnyStep] = [self.step]
        if self.step.column in subject.features:
            steps.append(_without_calendar(subject, self.step.column))
        finding = Notice("time", "Rows that are close in $names have much the same target", names=columns)
        return Repair(columns[:1], finding, _ACTION, tuple(steps))


def find_timeline(subject: AuditedRows, rows: Ints, groups: Ints | None = None) -> Timeline | None:
    """Return the first time along which neighbours among `rows` have much the same target, or None.

    With each row's number in `groups`, it looks at what is left of the target once each group's own level is gone.
    """
    # Rows of one moment are shuffled, so that the file's own order tells nothing.
    sample = shuffle_rows(rows, _MAX_ROWS)
    for step in _list_possible_times(subject)[:_MAX_TIMES_TRIED]:
        times = step.read_times(subject.table)
        timed = sample[~np.isnan(times[sample])]
        if len(timed) < _MIN_SHARE_WITH_A_TIME * len(sample) or len(pd.unique(times[timed])) < _MIN_DIFFERENT_DATES:
            continue
        in_order = timed[np.argsort(times[timed], kind="stable")]
        target = _without_cycles(subject.target.as_numbers(in_order), times[in_order])
        if groups is not None:
            target = target - pd.DataFrame(target).groupby(groups[in_order]).transform("mean").to_numpy()
        likeness = _measure_likeness(target, target)
        if likeness < max(_MIN_LIKENESS, _MIN_STANDARD_ERRORS / len(in_order) ** 0.5):
            continue
        # Neighbours may be alike merely as their features are, as are the birds that were measured on one island.
        residuals = _without_features(subject, in_order, target)
        if _measure_likeness(residuals, target) >= _MIN_UNEXPLAINED:
            return Timeline(step, times, likeness)
        # Series that wander can explain each other by chance, and then leave residuals that wander too.
        if likeness >= _PLAIN_LIKENESS and _measure_likeness(residuals, residuals) >= _PLAIN_LIKENESS:
            return Timeline(step, times, likeness)
    return None


def _list_possible_times(subject: AuditedRows) -> list[OrderByTime]:
    """Return the columns that could order the rows, the likeliest first."""
    frame = subject.table.frame
    names = [column.name for column in subject.open_or_dropped_columns]
    names = [name for name in names if _BIRTH_WORDS.isdisjoint(name_words(name))]

    # A date that parts the classes cleanly may have been set by the outcome. It gets a question instead.
    dates = [name for name in names if frame[name].dtype.kind == "M"][:_MAX_TIMES_TRIED]
    if subject.target.classes:
        leaking = {leak.column for leak in find_leaks(subject.table, subject.target, dates)}
        dates = [name for name in dates if name not in leaking]
    # Of a case's dates, the earliest is the likeliest to be known when it is decided.
    dates.sort(key=lambda name: np.nanmedian(numeric_cells(frame[name], subject.rows[:_MAX_ROWS])))

    split_dates = [date for date in find_split_dates(subject.table) if date.year in names]
    numbers = [name for name in names if _has_time_name(name) and _counts_time(name, frame[name])]
    steps = [OrderByTime(date.year, split_date=date) for date in split_dates]
    steps += [OrderByTime(name) for name in (*dates, *numbers)]
    # A date may have been dropped as it is set by the outcome, so it counts only if there is no other.
    return [step for step in steps if step.column in subject.features] or steps


def _has_time_name(name: str) -> bool:
    return not _TIME_WORDS.isdisjoint(name_words(name))


def _counts_time(name: str, cells: pd.Series) -> bool:
    """Return whether a column counts time as a clock or a calendar does, and is no length of time.

    It must hold seconds since 1970, or years under a name that says nothing else, or go in even steps along the file.
    """
    if cells.dtype.kind != "f":
        return False
    numbers = cells.dropna().to_numpy()
    distinct = np.sort(pd.unique(numbers))
    if len(distinct) < _MIN_DIFFERENT_NUMBERS:
        return False
    is_unix_time = distinct[0] >= 3e8 and distinct[-1] <= 4e12  # in seconds or milliseconds
    are_years = distinct[0] >= 1700 and distinct[-1] <= 2200
    if is_unix_time or (are_years and set(name_words(name)) <= _TIME_WORDS | _EVENT_WORDS):
        return True
    steps = np.diff(distinct)
    has_even_steps = np.isclose(steps, np.median(steps), rtol=0.02).mean() >= _NEARLY_ALL
    # A date that was written as a number, such as 240131, skips at the end of each month.
    is_regular = has_even_steps or "date" in name_words(name)
    return bool(is_regular and np.all(np.diff(numbers) >= 0))


def _measure_likeness(residuals: Floats, target: Floats) -> float:
    """Return the covariance of each row of `residuals` with the next, as a share of the variance of `target`."""
    return float((residuals[1:] * residuals[:-1]).sum() / ((target**2).sum() + _TINY))


def _without_cycles(target: Floats, times: np.ndarray) -> Floats:
    """Return `target[row, quantity]` less its mean, and less what the hour and the weekday explain.

    Those come round again, so a model that has learnt them does as well on later rows.
    """
    residuals = pd.DataFrame(target - target.mean(axis=0))
    cycles = _list_cycles(times) if times.dtype.kind == "M" else ()
    for role in cycles:
        by_part = residuals.groupby(date_part(times, role))
        if role != "month" and len(residuals) >= _MIN_ROWS_FOR_A_MEAN * by_part.ngroups:
            residuals -= by_part.transform("mean")
    return residuals.to_numpy()


def _without_features(subject: AuditedRows, rows: Ints, target: Floats) -> Floats:
    """Return what a linear fit to the features leaves of a centred target. `rows` are in the order of time."""
    place_in_time = np.linspace(-1, 1, len(rows))[:, None]
    max_terms = min(_MAX_TERMS_FITTED, len(rows) // _ROWS_FOR_A_TERM)
    matrix: Floats = np.ones((len(rows), 1))
    for name in subject.features[:_MAX_TERMS_FITTED]:
        terms = _as_terms(subject.table.frame[name], rows)
        if matrix.shape[1] + terms.shape[1] > max_terms or _has_time_name(name):
            continue
        # A feature that follows the time would explain the very drift that is sought.
        unexplained_time = _residuals(terms - terms.mean(axis=0), place_in_time).var() / place_in_time.var()
        if 1 - unexplained_time < _RESTATES_IF_NAMED**2:
            matrix = np.column_stack([matrix, terms])
    return _residuals(matrix, target)


def _as_terms(cells: pd.Series, rows: Ints) -> Floats:
    """Return `[row, term]` for one feature: a flag for each of a few levels, or else its ranks."""
    numbers = numeric_cells(cells, rows)
    if cells.dtype == "category" and len(cells.cat.categories) <= _MAX_LEVELS_FLAGGED:
        return (numbers[:, None] == np.arange(len(cells.cat.categories))).astype(float)
    return pd.Series(numbers).rank(na_option="bottom", pct=True).to_numpy()[:, None]


def _residuals(matrix: Floats, target: Floats) -> Floats:
    return target - matrix @ np.linalg.lstsq(matrix, target)[0]


def _list_cycles(dates: np.ndarray) -> tuple[Role, ...]:
    """Return the parts of some dates that come round often enough to be learnt, and are fine enough to matter."""
    moments = np.unique(dates[~np.isnat(dates)])
    if len(moments) < 2:
        return ()
    days = (moments - moments[0]) / np.timedelta64(1, "D")
    cycles: list[Role] = []
    if days[-1] >= _DAYS_TO_LEARN_MONTHS:
        cycles.append("month")
    if days[-1] >= 14 and np.median(np.diff(days)) < 7:
        cycles.append("weekday")
    if days[-1] >= 2 and (days % 1).any():
        cycles.append("hour")
    return tuple(cycles)


def _without_calendar(subject: AuditedRows, name: str) -> AnyStep:
    """Return the step that leaves a feature only the parts that come round again, or leaves it out if it has none."""
    cells = subject.table.frame[name].to_numpy()
    cycles = _list_cycles(cells) if cells.dtype.kind == "M" else ()
    if cycles:
        return KeepCycles(name, cycles)
    return LeaveOut((name,))


def calendar_repairs(subject: AuditedRows) -> list[Repair]:
    """Return a repair for each further feature that restates the time by which the rows are split.

    Every later row lies beyond all that a model has seen of such a column, so no rule on it can hold.
    """
    time_ranks = subject.prepared.time_ranks
    if time_ranks is None:
        return []
    rows = shuffle_rows(subject.rows, _MAX_ROWS)
    repairs = []
    for column in subject.open_columns:
        name = column.name
        if name not in subject.features or name in subject.prepared.date_parts or column.kind == "categorical":
            continue
        cells = numeric_cells(subject.table.frame[name], rows)
        if not _restates_time(cells, time_ranks[rows], is_named=column.kind == "date" or _has_time_name(name)):
            continue
        step = _without_calendar(subject, name)
        action = "it is left out"
        if isinstance(step, KeepCycles):
            action = "only the parts of it that come round again are used"
        finding = Notice("calendar", "$column mostly says when a row is from", name)
        repairs.append(Repair((name,), finding, action, (step,)))
    return repairs


def _restates_time(cells: Floats, time_ranks: Ints, is_named: bool) -> bool:
    correlation = rank_correlation(cells, time_ranks)
    if is_named:
        return correlation >= _RESTATES_IF_NAMED
    # A population that grows in every year is in the same order as the time. A row's number goes in even steps too.
    return correlation >= _RESTATES and len(np.unique(np.diff(np.unique(cells)))) == 1
