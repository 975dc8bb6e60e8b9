"""The boxes that a checklist may have: plain tests on one column, which tick rows that are likelier to be events."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ndt_core.arrays import Floats, Ints, Mask
from ndt_core.models.binning import sorted_known
from ndt_core.models.description.bands import Bands
from ndt_core.models.description.column_tests import ColumnTest
from ndt_core.models.edges import edges_for
from ndt_core.tables.encoding.columns import Columns
from ndt_core.tables.encoding.dense import measured_roles
from ndt_core.tables.encoding.features import Input, Role

FEWEST_ROWS_OF_A_BOX = 10  # that it ticks, that it leaves, and that have any level or gap that it names
_MOST_LEVELS = 60  # of one column, that boxes may name
_MOST_LEVELS_IN_A_BOX = 4
_ROUNDING = 1e-9  # of a sum of residuals that is 0

# Penalties, in units of deviance. A box that is harder to read, or is found by a wider search, pays more.
_BOX_PENALTY = 6.0  # about what the best box on some columns of noise gains
_FINE_EDGE_PENALTY = 2.0
_LEVEL_PENALTY = 2.0  # for each named level after the first
_GAP_PENALTY = 3.0  # for "or missing"


@dataclass(frozen=True, eq=False)
class LabelledRows:
    """The rows that a checklist learns from. The sample weights add up to the number of rows."""

    columns: Columns
    is_event: Mask
    sample_weight: Floats

    @cached_property
    def residuals(self) -> Floats:
        """Each row's weighted surplus of events over what the overall rate would give it."""
        rate = np.average(self.is_event, weights=self.sample_weight)
        return self.sample_weight * (self.is_event - rate)


@dataclass(frozen=True, eq=False)
class ColumnBoxes:
    """Every box on one column, or on one part of a date. A *bin* is one of the answers of `binning`."""

    binning: Bands
    bins: Ints  # each row's bin
    ticks: Mask  # [box, bin]
    penalties: Floats  # [box]


class Box(NamedTuple):
    """One of a column's boxes."""

    among: ColumnBoxes
    place: int

    @property
    def column(self) -> str:
        return self.among.binning.column

    @property
    def penalty(self) -> float:
        return float(self.among.penalties[self.place])

    def ticked_rows(self) -> Mask:
        return self.among.ticks[self.place][self.among.bins]

    def as_test(self) -> ColumnTest:
        """Return the test that ticks the box, on one edge or on one group of levels."""
        binning = self.among.binning
        ticks = self.among.ticks[self.place]
        if binning.role == "set":
            return _level_test(binning, ticks)
        bands, answer_of_bin = binning.merged(ticks.tolist())
        return ColumnTest(bands, frozenset(answer_of_bin[place] for place in np.flatnonzero(ticks)))


def _level_test(binning: Bands, ticks: Mask) -> ColumnTest:
    """Return the test that names only those levels which differ from any other level."""
    ticks_other_levels = ticks[binning.other_answer]
    named = [level for (level,), tick in zip(binning.groups, ticks, strict=False) if tick != ticks_other_levels]
    bands = Bands(binning.column, "set", groups=(tuple(named),) if named else ())
    passing = set()
    if ticks_other_levels:
        passing.add(bands.other_answer)
    elif named:
        passing.add(0)
    return ColumnTest(bands, frozenset(passing)).with_gap(bool(ticks[binning.gap_answer]))


class _Draft(NamedTuple):
    """A box before its rows are counted."""

    ticked_bins: list[int]
    penalty: float = 0.0


def possible_boxes(rows: LabelledRows, source: Input, sign: int) -> Iterator[ColumnBoxes]:
    """Yield the boxes on one column, or on each part of a date.

    With a `sign` of 1 a box may tick only the column's high values, and with -1 only its low ones.
    """
    if source.kind != "categorical":
        drafted = [_draft_thresholds(rows, source, role, sign) for role in measured_roles(source)]
    elif source.ordered:
        drafted = [_draft_scale_ends(source, sign)]
    else:
        drafted = [_draft_level_sets(rows, source)]
    for binning, drafts in drafted:
        boxes = _keep_borne_boxes(rows, binning, drafts)
        if len(boxes.ticks):
            yield boxes


def _draft_ends(n_bins: int, first_high_bin: int, sign: int, penalty: float = 0.0) -> list[_Draft]:
    """Return the box for the bins from `first_high_bin` up, and that for the bins below, as far as `sign` allows."""
    drafts = []
    if sign >= 0:
        drafts.append(_Draft(list(range(first_high_bin, n_bins)), penalty))
    if sign <= 0:
        drafts.append(_Draft(list(range(first_high_bin)), penalty))
    return drafts


def _draft_thresholds(rows: LabelledRows, source: Input, role: Role, sign: int) -> tuple[Bands, list[_Draft]]:
    """Return a box for either side of each round edge."""
    edges = edges_for(sorted_known(rows.columns.measured(source.name, role)), source, role)
    drafts = []
    for first_high_bin, edge in enumerate(edges.all, 1):
        penalty = 0.0 if edge in edges.coarse else _FINE_EDGE_PENALTY
        drafts += _draft_ends(len(edges.all) + 1, first_high_bin, sign, penalty)
    return Bands(source.name, role, edges.all, manner=edges.manner), drafts


def _draft_scale_ends(source: Input, sign: int) -> tuple[Bands, list[_Draft]]:
    """Return a box for either side of each step of an ordered category."""
    binning = Bands(source.name, "set", groups=tuple((level,) for level in source.levels))
    drafts = []
    for first_high_bin in range(1, len(source.levels)):
        drafts += _draft_ends(len(source.levels), first_high_bin, sign)
    # Steps that are too rare to name go with the level beside which they lie.
    for draft in drafts:
        if source.other_place in draft.ticked_bins:
            draft.ticked_bins.append(binning.other_answer)
    return binning, drafts


def _draft_level_sets(rows: LabelledRows, source: Input) -> tuple[Bands, list[_Draft]]:
    """Return boxes that name a few common levels: as those to tick, or as the only ones not to."""
    codes = rows.columns.arrays[source.name]
    is_named = codes >= 0
    n_levels = len(source.levels)
    counts = np.bincount(codes[is_named], minlength=n_levels)
    commonest = np.argsort(-counts, kind="stable")[:_MOST_LEVELS]
    common = np.sort(commonest[counts[commonest] >= FEWEST_ROWS_OF_A_BOX])
    binning = Bands(source.name, "set", groups=tuple((source.levels[code],) for code in common))

    # Rank the levels by how many standard errors their events lie above what the overall rate would give.
    surplus = np.bincount(codes[is_named], rows.residuals[is_named], n_levels)[common]
    riskiest_first = np.argsort(-surplus / np.sqrt(counts[common]), kind="stable").tolist()

    drafts = []
    for n_named in range(1, min(_MOST_LEVELS_IN_A_BOX, len(common)) + 1):
        penalty = _LEVEL_PENALTY * (n_named - 1)
        drafts.append(_Draft(riskiest_first[:n_named], penalty))
        # "Is not" is harder to read, so it pays as for one more level.
        all_but_safest = [*riskiest_first[:-n_named], binning.other_answer]
        drafts.append(_Draft(all_but_safest, penalty + _LEVEL_PENALTY))
    return binning, drafts


def _keep_borne_boxes(rows: LabelledRows, binning: Bands, drafts: list[_Draft]) -> ColumnBoxes:
    """Return the drafts that enough rows bear out, and those that tick a gap if there are enough gaps."""
    bins = binning.answers(rows.columns).astype(np.int16)
    n_bins = len(binning)
    counts = np.bincount(bins, minlength=n_bins)

    if counts[binning.gap_answer] >= FEWEST_ROWS_OF_A_BOX:
        with_gap = [_Draft([*draft.ticked_bins, binning.gap_answer], draft.penalty + _GAP_PENALTY) for draft in drafts]
        only_gap = _Draft([binning.gap_answer])
        all_but_gap = _Draft(list(range(binning.gap_answer)))
        drafts = [*drafts, *with_gap, only_gap, all_but_gap]
    ticks = np.zeros((len(drafts), n_bins), bool)
    for place, draft in enumerate(drafts):
        ticks[place, draft.ticked_bins] = True
    penalties = _BOX_PENALTY + np.array([draft.penalty for draft in drafts])

    n_ticked = ticks @ counts
    has_enough_rows = np.minimum(n_ticked, len(bins) - n_ticked) >= FEWEST_ROWS_OF_A_BOX

    # A reader takes each tick for a warning sign. So a box must be one by itself, and not only beside the others.
    is_a_sign = ticks @ np.bincount(bins, rows.residuals, n_bins) > _ROUNDING

    is_kept = has_enough_rows & is_a_sign
    return ColumnBoxes(binning, bins, ticks[is_kept], penalties[is_kept])
