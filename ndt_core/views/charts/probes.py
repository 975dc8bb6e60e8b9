"""Looks inside a fitted model with the rows at hand: along one decision, across two columns, and over a spectrum."""

from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from ndt_core.arrays import Floats, Ints, Mask, Targets
from ndt_core.decision.candidate import Candidate
from ndt_core.decision.refitter import Refitter
from ndt_core.models.condition import Condition
from ndt_core.models.model import Model
from ndt_core.models.words.vocabulary import Vocabulary
from ndt_core.tables.disclosure import rough_range, rounded_median
from ndt_core.tables.encoding.columns import Columns
from ndt_core.tables.encoding.encoder import Cells
from ndt_core.tables.encoding.features import OTHER, Feature
from ndt_core.tables.infinities import with_stand_ins
from ndt_core.tables.spectra import Wavelengths
from ndt_core.views.targets.choice import display_of

GRID = 72  # the number of cells along the axis of a measurement
TAIL = 0.005  # the share of the rows at either end that an axis need not reach

_OTHER_LEVELS = "(other levels)"
_AXIS_PADDING = 0.04  # at either end, as a share of the range
_MAX_AXIS_LEVELS = 10
_JITTER = 0.35  # how far a dot may lie from the middle of its level, whose cell has a width of 1
_MAX_COLUMNS_PAIRED = 6
_NEARLY_ALL = 0.9  # A pair of columns shows too little if this share of its grid gets one answer.


# Along one decision


@dataclass(frozen=True, eq=False)
class Reached:
    """The fitted rows that reach one decision."""

    condition: Condition
    rows: Ints  # places in the table
    targets: Targets
    sums: Floats  # the condition's sum
    is_gap: Mask  # whether the first column of the condition is missing
    term_shares: Floats  # each coefficient times its column's spread here; their sizes add up to 1


def fitted_rows(refitter: Refitter, candidate: Candidate) -> Ints:
    """Return the places in the problem of the rows that a model learnt from. Without a held-out score, that is all."""
    if candidate.held_out:
        return refitter.fold.split.train
    return np.arange(len(refitter.problem.targets))


def rows_reaching(refitter: Refitter, candidate: Candidate, which: int, decision: int) -> Reached:
    """Return the fitted rows that reach the decision at place `decision` in the tree at place `which`."""
    problem = refitter.problem
    tree = candidate.model.description.trees[which]
    condition = tree.decisions[decision].condition

    fitted = fitted_rows(refitter, candidate)
    if candidate.held_out:
        # A sample that keeps a rare class whole would show too many of it.
        fitted = refitter.counted.split.train
    fitted_columns = candidate.model.encoder.encode(problem.cells, fitted)
    here = tree.rows_at(fitted_columns)[tree.decisions[decision].parent]
    columns = fitted_columns.take(here)
    rows = fitted[here]

    standardised = columns.matrix(condition.features).std(axis=0) * condition.coefficients
    gap_of_first_column = Feature(condition.features[0].column, "gap")
    return Reached(
        condition=condition,
        rows=problem.rows[rows],
        targets=problem.targets[rows],
        sums=condition.project(columns),
        is_gap=columns.values(gap_of_first_column) > 0,
        term_shares=standardised / (np.abs(standardised).sum() or 1),
    )


# Over a spectrum


def mean_spectra(refitter: Refitter, spectrum: Wavelengths, words: Vocabulary) -> dict[str, Floats]:
    """Return the mean spectrum, as the models read it, of each class or of each half of a numeric target."""
    training = refitter.fold.data.train
    groups, names = display_of(words).group_rows(training.targets)
    spectra = np.column_stack([training.columns.arrays[name] for name in spectrum.names])
    means = pd.DataFrame(spectra).groupby(groups).mean()
    return {names[int(group)]: mean.to_numpy() for group, mean in means.iterrows()}


# Across two columns


@dataclass(frozen=True, eq=False)
class Axis:
    """One side of a grid of cells, whose borders are `edges`."""

    name: str
    edges: Floats
    levels: tuple[str, ...]  # for a category, whose level `i` lies around `i`

    @property
    def n_cells(self) -> int:
        return len(self.edges) - 1

    @property
    def centres(self) -> Any:
        """The column's value in the middle of each cell."""
        if self.levels:
            return pd.Categorical(self.levels)
        return self.edges[:-1] / 2 + self.edges[1:] / 2

    def covers(self, position: float) -> bool:
        """Tell whether a position lies on the axis. NaN does not."""
        return self.edges[0] <= position <= self.edges[-1]

    def positions(self, values: Any, random: np.random.Generator) -> Floats:
        """Return where values of the column lie. Those of one level are scattered, so that they can be told apart."""
        if not self.levels:
            return values
        places = pd.Index(self.levels).get_indexer(np.asarray(values))
        scattered = places + random.uniform(-_JITTER, _JITTER, len(places))
        return np.where(places < 0, np.nan, scattered)


def drawable_columns(cells: Cells) -> list[str]:
    """Return the names of the columns that can be an axis: all but dates and empty ones."""
    return [name for name, column in cells.items() if not _holds_dates(column) and not pd.isna(column).all()]


def axis_for(refitter: Refitter, name: str) -> Axis:
    """Return the axis of one column, with a cell for each common level or with `GRID` even cells."""
    column = _public_cells(refitter, name)
    if isinstance(column, pd.Categorical):
        levels = _choose_axis_levels(column)
        return Axis(name, np.arange(len(levels) + 1) - 0.5, levels)
    low, high = rough_range(with_stand_ins(column), TAIL)
    padding = _AXIS_PADDING * (high - low) or 1
    return Axis(name, np.linspace(low - padding, high + padding, GRID + 1), levels=())


def typical_row(refitter: Refitter) -> dict[str, Any]:
    """Return each column's median or commonest level among the fitted rows, as the cells of one row."""
    row = {}
    for name in refitter.problem.cells:
        fitted = _public_cells(refitter, name)[refitter.fold.split.train]
        if isinstance(fitted, pd.Categorical):
            row[name] = _commonest_cell(fitted)
        else:
            row[name] = _median_cell(fitted)
    return row


def encode_grid(model: Model, held: Cells, across: Axis, up: Axis) -> Columns:
    """Return the model's columns for a grid over two columns, row by row, with the others as in `held`."""
    n_cells = up.n_cells * across.n_cells
    rows, columns = np.divmod(np.arange(n_cells), across.n_cells)
    always_first = np.zeros_like(rows)
    cells = {source.name: held[source.name][always_first] for source in model.encoder.inputs}
    cells[across.name] = across.centres[columns]
    cells[up.name] = up.centres[rows]
    return model.encoder.encode(cells, count=n_cells)


def telling_pair(refitter: Refitter, tree: Model, ranked: list[str]) -> tuple[str, str]:
    """Return two of the first `ranked` columns over which the tree's answer changes, measurements if possible."""
    held = typical_row(refitter)

    def merit(pair: tuple[str, str]) -> tuple[bool, int]:
        axes = [axis_for(refitter, name) for name in pair]
        answers = tree.decision_rule.predict(tree.form.scores(encode_grid(tree, held, *axes)))
        _, counts = np.unique(answers, return_counts=True)
        answer_changes = counts.max() < _NEARLY_ALL * len(answers)
        n_measurements = sum(not axis.levels for axis in axes)
        return answer_changes, n_measurements

    return max(combinations(ranked[:_MAX_COLUMNS_PAIRED], 2), key=merit)


def _public_cells(refitter: Refitter, name: str) -> Any:
    """Return a column as any guest may see it. The levels that the models do not know have one name between them."""
    column = refitter.problem.cells[name]
    if not isinstance(column, pd.Categorical):
        return column
    source = refitter.fold.encoder.by_name[name]
    levels = list(dict.fromkeys([*source.levels, _OTHER_LEVELS]))
    codes = source.codes(column, slice(None))
    codes[codes == OTHER] = levels.index(_OTHER_LEVELS)
    return pd.Categorical.from_codes(codes, levels, ordered=column.ordered)


def _holds_dates(column: Any) -> bool:
    return column.dtype.kind == "M"


def _choose_axis_levels(column: pd.Categorical) -> tuple[str, ...]:
    """Return a column's commonest levels, in their own order or else by name."""
    counts = column.value_counts()
    counts = counts[counts > 0]
    if len(counts) > 2:  # A single level needs the others beside it.
        counts = counts.drop(_OTHER_LEVELS, errors="ignore")
    common = set(counts.nlargest(_MAX_AXIS_LEVELS).index)
    if column.ordered:
        return tuple(level for level in column.categories if level in common)
    return tuple(sorted(common))


def _commonest_cell(column: pd.Categorical) -> pd.Categorical:
    """Return a column's commonest level, or a gap if those are commoner, as a column of one row."""
    commonest_code = np.bincount(column.codes + 1).argmax() - 1  # The code of a gap is -1.
    first_row = np.argmax(column.codes == commonest_code)
    return column[[first_row]]


def _median_cell(column: Any) -> Any:
    """Return the rounded median of numbers or dates, or a gap if there are none, as a column of one row."""
    known = np.sort(with_stand_ins(column[~np.isnan(column)]))
    if not len(known):
        return column[:1]
    if not _holds_dates(column):
        return np.array([rounded_median(known)])
    days = known.astype("datetime64[D]").astype(float)
    median_day = np.array([rounded_median(days)]).astype(int)
    return median_day.astype("datetime64[D]").astype(column.dtype)
