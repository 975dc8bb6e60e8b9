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
from ndt_core.tasks.class_metrics import CONFUSION_METRICS
from ndt_core.tasks.decision_rule import DecisionRule
from ndt_core.tasks.estimate import NORMAL_QUANTILE, Estimate, of_rows
from ndt_core.tasks.scores import score_interval

MEASURES = ("score", "share_acted_on", "sensitivity", "false_alarms", "bias")
_FALSE_GAP_RATE = 0.05  # the chance that some gap is called real where there is none, over all the columns asked for


@dataclass(frozen=True)
class Subgroup:
    """The results of one group.

    `measures` holds those of `MEASURES` that its rows define. `bias` is the mean predicted less the mean actual.
    """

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
    """The results of each group of one column.

    `unshown` rows are in groups that are too small to show, even together.
    """

    column: str
    groups: tuple[Subgroup, ...]
    unshown: int
    proxy: Proxy | None

    @property
    def comparable_groups(self) -> list[Subgroup]:
        """The groups that have enough rows of their own, which are all but the pool of smaller ones."""
        return [group for group in self.groups if group.level != POOLED]


@dataclass(frozen=True, eq=False)
class Outcomes:
    """What a model made of some rows that it did not learn from. Rows of one of the `clusters` are not independent."""

    rule: DecisionRule
    metric: str
    truth: Targets
    scores: Floats
    weights: Weights = None
    clusters: Ints | None = None

    def measure_group(self, is_member: Mask) -> dict[str, Estimate]:
        """Return those of `MEASURES` that one group's rows define."""
        truth = self.truth[is_member]
        scores = self.scores[is_member]
        clusters = of_rows(self.clusters, is_member)
        sample_weight = of_rows(self.weights, is_member)

        measures = {}
        score = score_interval(self.metric, truth, self._as_used(scores), clusters, sample_weight)
        if score is not None:
            measures["score"] = score
        return measures | self.rule.group_measures(truth, scores, clusters, sample_weight)

    def _as_used(self, scores: Floats) -> Floats:
        """Return scores under which a metric of right and wrong classes judges the predictions, with any cut-off."""
        if self.metric not in CONFUSION_METRICS:
            return scores
        return np.eye(len(self.rule.classes))[self.rule.choose(scores)]


def measure_groups(groups: Grouping, codes: Ints, outcomes: Outcomes, proxy: Proxy | None) -> Breakdown:
    """Return the results of each of the `groups`. `codes` are those of the grouping, for the rows of the outcomes."""
    subgroups = []
    for code, level in enumerate(groups.names):
        is_member = codes == code
        subgroups.append(Subgroup(level, rows=int(is_member.sum()), measures=outcomes.measure_group(is_member)))
    return Breakdown(groups.column, tuple(subgroups), unshown=int((codes < 0).sum()), proxy=proxy)


@dataclass(frozen=True)
class GroupGap:
    """How far one group lies above another, in one of the `MEASURES`."""

    measure: str
    high: Subgroup
    low: Subgroup

    @property
    def size(self) -> float:
        return self.high.measures[self.measure].mean - self.low.measures[self.measure].mean


def is_clearly_above(high: Estimate, low: Estimate, widening: float = 1.0) -> bool:
    """Tell whether one estimate lies above another by more than chance explains.

    The margin is Newcombe's, times `widening`: the root of the summed squares of how far each interval reaches towards
    the other.
    """
    margin = math.hypot(high.mean - high.low, low.high - low.mean)
    return bool(high.mean - low.mean > widening * margin)


def largest_gap(results: Breakdown, n_columns: int = 1) -> GroupGap | None:
    """Return the largest gap between two groups that is beyond chance, if there is one.

    Two groups differ if their gap passes Newcombe's interval, widened after Bonferroni for every pair and measure, and
    for the `n_columns` that were looked at.
    """
    groups = results.comparable_groups
    tiers = _rank_measures(groups)

    # Each pair is tested in both directions, one-sidedly.
    n_pairs = max(len(groups) * (len(groups) - 1), 1)
    n_measures = sum(len(tier) for tier in tiers)
    n_tests = n_pairs * n_measures * n_columns
    widening = -special.ndtri(_FALSE_GAP_RATE / n_tests) / NORMAL_QUANTILE

    for tier in tiers:
        real_gaps = _find_real_gaps(groups, tier, widening)
        if real_gaps:
            return max(real_gaps, key=lambda gap: gap.size)
    return None


def _rank_measures(groups: Sequence[Subgroup]) -> list[tuple[str, ...]]:
    """Return the measures in which to compare the groups, in tiers. A gap in an earlier tier goes before any other."""
    if any("false_alarms" in group.measures for group in groups):
        # Errors come before the share acted on, which differs wherever the groups' events do.
        return [("false_alarms", "sensitivity"), ("bias",), ("share_acted_on",)]
    if any("bias" in group.measures for group in groups):
        return [("bias",)]
    return [("score",)]


def _find_real_gaps(groups: Sequence[Subgroup], measures: Sequence[str], widening: float) -> list[GroupGap]:
    """Return every gap of one group over another, in any of these measures, that is beyond chance."""
    gaps = []
    for measure in measures:
        measured_groups = [group for group in groups if measure in group.measures]
        for high, low in permutations(measured_groups, 2):
            if is_clearly_above(high.measures[measure], low.measures[measure], widening):
                gaps.append(GroupGap(measure, high, low))
    return gaps


def subgroups_as_json(breakdowns: Sequence[Breakdown]) -> dict[str, list[dict[str, Any]]]:
    """Return the lists `subgroups` and `proxies`, as `--json` prints them."""
    subgroups = []
    proxies = []
    for results in breakdowns:
        for group in results.groups:
            subgroups.append(_subgroup_as_json(results.column, group))
        if results.proxy:
            proxies.append({"column": results.column, "auc": results.proxy.auc, "through": list(results.proxy.through)})
    return {"subgroups": subgroups, "proxies": proxies}


def _subgroup_as_json(column: str, group: Subgroup) -> dict[str, Any]:
    content: dict[str, Any] = {"column": column, "level": group.level, "rows": group.rows}
    for name in MEASURES:
        estimate = group.measures.get(name)
        content[name] = estimate.as_json() if estimate else None
    return content
