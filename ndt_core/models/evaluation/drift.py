"""Whether a column's values are spread otherwise than in training."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from ndt_core.arrays import Ints
from ndt_core.models.evaluation.column_summary import ColumnSummary
from ndt_core.models.words.values import either, value_text
from ndt_core.numerals import percent
from ndt_core.tables.encoding.columns import Columns
from ndt_core.tables.encoding.encoder import Encoder
from ndt_core.tables.encoding.features import Feature

FALSE_ALARMS = 0.02  # the chance that some column is flagged though nothing has changed
NOTABLE_PSI = 0.1


@dataclass(frozen=True)
class Drift:
    """One column's population stability index, and the shares of its bins in training and now."""

    column: str
    psi: float
    flagged: bool
    bins: tuple[str, ...]
    then: tuple[float, ...]
    now: tuple[float, ...]

    @property
    def largest_change(self) -> str:
        """The bin that gained most, in words."""
        place = int(np.subtract(self.now, self.then).argmax())
        return f"{self.bins[place]}: {percent(self.then[place])} in training, {percent(self.now[place])} now"


def chance_of_difference(then: ArrayLike, now: ArrayLike) -> float:
    """The p-value of the G-test that two sets of counts have the same shares."""
    counts = np.array([then, now], float)
    counts = counts[:, counts.any(axis=0)]
    if counts.shape[1] < 2:
        return 1.0
    expected = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / counts.sum()
    return float(special.chdtrc(counts.shape[1] - 1, max(2 * special.xlogy(counts, counts / expected).sum(), 0)))


def stability_index(then: Ints, now: Ints) -> float:
    """An empty bin counts as the share that half a row has among all the rows, so that the index is finite."""
    least = 0.5 / (then.sum() + now.sum())
    before, after = (np.maximum(counts / counts.sum(), least) for counts in (then, now))
    return float((after - before) @ np.log(after / before))


def find_drift(summaries: tuple[ColumnSummary, ...], encoder: Encoder, columns: Columns) -> list[Drift]:
    """Flagged columns first. A flag takes a change that is both large enough to matter and beyond chance."""
    found = []
    for summary in summaries:
        then, now = np.array(summary.counts), summary.count(columns)
        psi, shown = stability_index(then, now), then + now > 0
        flagged = psi >= NOTABLE_PSI and chance_of_difference(then, now) < FALSE_ALARMS / len(summaries)
        names = tuple(name for name, used in zip(_bin_names(summary, encoder), shown, strict=True) if used)
        shares = (tuple((counts / counts.sum())[shown].tolist()) for counts in (then, now))
        found.append(Drift(summary.name, psi, flagged, names, *shares))
    return sorted(found, key=lambda drift: (not drift.flagged, -drift.psi))


def _bin_names(summary: ColumnSummary, encoder: Encoder) -> list[str]:
    if summary.role == "set":
        members: list[list[str]] = [[] for _ in summary.counts[:-2]]
        for level, place in zip(encoder.by_name[summary.name].levels, summary.level_bins, strict=True):
            members[place].append(level)
        names = [either(each if 0 < len(each) <= 3 else [*each[:2], f"{len(each[2:])} more"]) for each in members]
    else:
        feature, whole = Feature(summary.name, summary.role), summary.role != "value"
        edges = [value_text(feature, np.floor(edge) if whole else edge, encoder, 6) for edge in summary.edges]
        ends = zip(["", *(f"above {edge}" for edge in edges)], [*(f"up to {edge}" for edge in edges), ""], strict=True)
        names = [", ".join(filter(None, pair)) or "any value" for pair in ends]
        if whole:
            names = [name.replace("above", "after") for name in names]
    return [*names, "new or very rare levels", "gaps"]
