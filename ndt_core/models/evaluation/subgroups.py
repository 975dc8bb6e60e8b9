"""A model's results for each group of a column, and the largest gap between two groups that is beyond chance."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import permutations
from typing import Any

import numpy as np
from scipy import special

from ndt_core.arrays import Floats, Ints, Mask, Targets, Weights
from ndt_core.models.evaluation.grouping import POOLED, Grouping
from ndt_core.tasks.decision_rule import DecisionRule
from ndt_core.tasks.estimate import NORMAL_QUANTILE, Estimate, mean_of, of_rows, share_of
from ndt_core.tasks.scores import score_interval

MEASURES = ("score", "share_acted_on", "sensitivity", "false_alarms", "bias")
_FALSE_GAPS = 0.05  # the chance that some gap is called real where there is none, over all the columns asked for


@dataclass(frozen=True)
class Subgroup:
    """`measures` holds those of `MEASURES` that its rows define. `bias` is the mean predicted less the mean actual."""

    level: str
    rows: int
    measures: dict[str, Estimate]


@dataclass(frozen=True)
class Proxy:
    """How well a model's other columns tell a column's groups, where 0.5 is chance, and which of them tell most."""

    auc: float
    through: tuple[str, ...]


@dataclass(frozen=True)
class Breakdown:
    """`unshown` rows are in groups that are too small to show, even together."""

    column: str
    groups: tuple[Subgroup, ...]
    unshown: int
    proxy: Proxy | None


@dataclass(frozen=True, eq=False)
class Outcomes:
    """What a model made of some rows that it did not learn from. Rows of one of the `clusters` are not independent."""

    rule: DecisionRule
    metric: str
    truth: Targets
    scores: Floats
    weights: Weights = None
    clusters: Ints | None = None

    def measures(self, rows: Mask) -> dict[str, Estimate]:
        def share(hits: Mask, among: Mask) -> Estimate | None:
            return (
                share_of(hits[among], of_rows(self.clusters, among), of_rows(self.weights, among))
                if among.any()
                else None
            )

        truth, scores, others = (
            self.truth[rows],
            self.scores[rows],
            (of_rows(self.clusters, rows), of_rows(self.weights, rows)),
        )
        found = {"score": score_interval(self.metric, truth, scores, *others)}
        if not self.rule.classes:
            found["bias"] = mean_of(scores[:, 0] - truth, *others)
        elif (event := event_of(self.rule)) is not None:
            acted, events = rows.copy(), self.truth == event
            acted[rows] = self.rule.choose(scores) == event
            found |= {"share_acted_on": share(acted, rows), "sensitivity": share(acted, rows & events)}
            found |= {"false_alarms": share(acted, rows & ~events)}
            found["bias"] = _chance_bias(self.rule.probabilities(scores)[:, event], events[rows], *others)
        return {name: each for name, each in found.items() if each}


def _chance_bias(chances: Floats, events: Mask, clusters: Ints | None, weights: Weights) -> Estimate:
    """A small group may by luck have no event, and so show no spread. It has at least that of its own chances."""
    found, shares = mean_of(chances - events, clusters, weights), np.ones(len(events)) if weights is None else weights
    expected = NORMAL_QUANTILE * np.sqrt(shares**2 @ (chances * (1 - chances))) / shares.sum()
    return Estimate.around(found.mean, max(found.half_width, float(expected)))


def event_of(rule: DecisionRule) -> int | None:
    """With no event, that of two classes is the second."""
    return rule.favoured(0) if len(rule.classes) == 2 else rule.event


def breakdown(groups: Grouping, codes: Ints, outcomes: Outcomes, proxy: Proxy | None) -> Breakdown:
    """`codes` are those of the grouping, for the rows of the outcomes."""
    members = ((name, codes == place) for place, name in enumerate(groups.names))
    found = (Subgroup(name, int(rows.sum()), outcomes.measures(rows)) for name, rows in members)
    return Breakdown(groups.column, tuple(found), int((codes < 0).sum()), proxy)


@dataclass(frozen=True)
class Gap:
    measure: str
    high: Subgroup
    low: Subgroup

    @property
    def size(self) -> float:
        return self.high.measures[self.measure].mean - self.low.measures[self.measure].mean


def largest_gap(found: Breakdown, columns: int = 1) -> Gap | None:
    """Errors come before the share acted on, which differs wherever the groups' events do. `columns` were looked at.

    Two groups differ if their gap passes Newcombe's interval, widened after Bonferroni for every pair and measure.
    """
    groups = [each for each in found.groups if each.level != POOLED]
    has_shares = any("false_alarms" in each.measures for each in groups)
    has_bias = any("bias" in each.measures for each in groups)
    tiers = (
        [("false_alarms", "sensitivity"), ("bias",), ("share_acted_on",)]
        if has_shares
        else [("bias",) if has_bias else ("score",)]
    )
    tests = max(len(groups) * (len(groups) - 1), 1) * sum(map(len, tiers)) * columns
    widening = -special.ndtri(_FALSE_GAPS / tests) / NORMAL_QUANTILE

    def is_real(gap: Gap) -> bool:
        high, low = gap.high.measures[gap.measure], gap.low.measures[gap.measure]
        return bool(gap.size > widening * math.hypot(high.mean - high.low, low.high - low.mean))

    for tier in tiers:
        gaps = (
            Gap(name, *pair)
            for name in tier
            for pair in permutations([each for each in groups if name in each.measures], 2)
        )
        if real := list(filter(is_real, gaps)):
            return max(real, key=lambda gap: gap.size)
    return None


def subgroups_as_json(found: Sequence[Breakdown]) -> dict[str, list[dict[str, Any]]]:
    subgroups = [
        {"column": each.column, "level": group.level, "rows": group.rows}
        | {name: group.measures[name].as_json() if name in group.measures else None for name in MEASURES}
        for each in found
        for group in each.groups
    ]
    proxies = [
        {"column": each.column, "auc": each.proxy.auc, "through": list(each.proxy.through)}
        for each in found
        if each.proxy
    ]
    return {"subgroups": subgroups, "proxies": proxies}
