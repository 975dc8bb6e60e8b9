"""How a model does on the held-out rows as it is really used, which is with its cut-off.

The scores that a candidate keeps take no account of a cut-off. These figures do, so each is what `predict` gives on
those rows. They are worked out from the counts that the candidate keeps, and need no rows.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ndt_core.arrays import Floats, Ints
from ndt_core.decision.candidate import Candidate, Comparison
from ndt_core.decision.consequences import Consequences
from ndt_core.tasks.class_metrics import CLASS_METRICS, CONFUSION_METRICS
from ndt_core.tasks.estimate import Estimate
from ndt_core.tasks.scores import half_width, score_interval

# Whether the first model acts, and whether the second does, on each of a comparison's four sides.
_FIRST_ACTS = np.array([1, 1, 0, 0])
_SECOND_ACTS = np.array([1, 0, 1, 0])


@dataclass(frozen=True)
class Tally:
    """The held-out rows, by whether they are events and whether a model acts on them. Weights make parts of rows."""

    rows: float
    events: float
    acted_on: float
    caught: float  # the events that are acted on

    @property
    def confusion(self) -> Floats:
        """The counts as `[is an event, is acted on]`."""
        false_alarms = self.acted_on - self.caught
        missed = self.events - self.caught
        return np.array([[self.rows - self.events - false_alarms, false_alarms], [missed, self.caught]])

    def score(self, metric: str) -> float:
        """Return one of the metrics that need only the counts."""
        counts: Any = self.confusion  # The metrics take parts of rows too.
        return float(CONFUSION_METRICS[metric](counts))

    def for_other_class(self) -> "Tally":
        """Return the same counts, with the other of two classes as the event."""
        rightly_left = float(self.confusion[0, 0])
        return Tally(self.rows, self.rows - self.events, self.rows - self.acted_on, rightly_left)


def tally_of(candidate: Candidate, event: int) -> Tally | None:
    """Return how a candidate's predictions of the class `event` came out, or None if no held-out rows can tell."""
    rule = candidate.model.decision_rule
    if candidate.consequences:
        tally = _tally_of_consequences(candidate.consequences)
    elif rule.cutoff is None:
        return _tally_of_diagnostics(candidate, event)
    else:  # With a pass mark but no goal, only its comparisons with other models have counted its actions.
        sides = next((comparison.sides for comparison in candidate.gains.values()), ())
        if not sides:
            return None
        rows, events = np.array(sides).T
        tally = Tally(rows.sum(), events.sum(), rows @ _SECOND_ACTS, events @ _SECOND_ACTS)

    if rule.event == event:
        return tally
    if len(rule.classes) == 2:
        return tally.for_other_class()
    return None


def _tally_of_consequences(consequences: Consequences) -> Tally:
    """Take the counts from the shares, as under weights the counts themselves are rounded."""
    acted_on = consequences.share_acted_on.mean * consequences.rows
    if not consequences.caught or consequences.precision is None or consequences.sensitivity is None:
        return Tally(consequences.rows, consequences.events, acted_on, caught=0)
    caught = consequences.precision.mean * acted_on
    return Tally(consequences.rows, caught / consequences.sensitivity.mean, acted_on, caught)


def _tally_of_diagnostics(candidate: Candidate, event: int) -> Tally | None:
    if not candidate.diagnostics:
        return None
    confusion = np.array(candidate.diagnostics)  # [true class, predicted class]
    return Tally(confusion.sum(), confusion[event].sum(), confusion[:, event].sum(), confusion[event, event])


def promised_score(candidate: Candidate, metric: str) -> Estimate | None:
    """Return a candidate's held-out score with no cut-off, if it has one."""
    if candidate.model.training is None:
        return None
    return candidate.model.training.promised.get(metric)


def counts_actions(metric: str, event: int | None) -> bool:
    """Return whether a score is one of acting on the `event` or not. A score of ranking has no use for a cut-off."""
    return event is not None and metric in CONFUSION_METRICS


def score_as_used(candidate: Candidate, metric: str, event: int | None) -> Estimate | None:
    """Return a candidate's held-out score. With an `event`, it is that of telling it from all the other classes."""
    if event is None or not counts_actions(metric, event):
        return promised_score(candidate, metric)
    tally = tally_of(candidate, event)
    if tally is None:
        return None
    score = tally.score(metric)
    among_like_rows = _interval_of(metric, tally.confusion)
    if among_like_rows is None:
        return Estimate(score)
    return Estimate.around(score, among_like_rows.half_width * _widening(candidate, metric), lowest=0, highest=1)


def score_of_guessing(tally: Tally, metric: str) -> float:
    """Return the score of acting on every row, or on none, whichever is the higher."""
    on_none = Tally(tally.rows, tally.events, acted_on=0, caught=0)
    on_all = Tally(tally.rows, tally.events, acted_on=tally.rows, caught=tally.events)
    return max(on_none.score(metric), on_all.score(metric))


def gain_as_used(comparison: Comparison, metric: str, judged: Candidate) -> Estimate:
    """Return what a comparison's first model gains over its second, each with its cut-off. One of them is `judged`."""
    if not comparison.sides:
        return comparison.gain
    rows, events = np.array(comparison.sides).T
    side, truth = _rows_of(np.column_stack([rows - events, events]))
    first = np.eye(2)[_FIRST_ACTS[side]]
    second = np.eye(2)[_SECOND_ACTS[side]]

    scoring = CLASS_METRICS[metric]
    gain = float(scoring.measure(truth, first, None) - scoring.measure(truth, second, None))
    influence = scoring.by_row(truth, first, None) - scoring.by_row(truth, second, None)
    return Estimate.around(gain, half_width(scoring, truth, influence, None) * _widening(judged, metric))


def _rows_of(counts: Floats) -> tuple[Ints, Ints]:
    """Write out a table of counts, and return the line and the column of each of its rows."""
    cells = np.repeat(np.arange(counts.size), np.round(counts).astype(int).ravel())
    return np.divmod(cells, counts.shape[1])


def _interval_of(metric: str, confusion: Floats) -> Estimate | None:
    """Return a score with the interval that it would have if its rows were independent, and of equal weight."""
    truth, predicted = _rows_of(confusion)
    return score_interval(metric, truth, np.eye(len(confusion))[predicted])


def _widening(candidate: Candidate, metric: str) -> float:
    """Return the factor by which groups, time and weights widen an interval on the held-out rows.

    The candidate's promised score was measured with all three, so the factor is its width over that of like rows.
    A candidate that was refitted on all rows promises nothing, and then gets no interval.
    """
    promised = promised_score(candidate, metric)
    if promised is None or not candidate.diagnostics:
        return np.inf
    among_like_rows = _interval_of(metric, np.array(candidate.diagnostics))
    if among_like_rows is None or not among_like_rows.has_interval:
        return np.inf
    return max(promised.half_width / among_like_rows.half_width, 1)
