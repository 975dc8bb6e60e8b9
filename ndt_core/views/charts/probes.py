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
from ndt_core.tables.disclosure import FEWEST_ROWS_OF_A_LEVEL, rough_range, rounded_median
from ndt_core.tables.encoding.columns import Columns
from ndt_core.tables.encoding.encoder import Cells
from ndt_core.tables.encoding.features import Feature
from ndt_core.tables.spectra import Wavelengths

GRID = 72
_AXIS_LEVELS = 10


@dataclass(frozen=True, eq=False)
class Reached:
    """The fitted rows that reach one decision."""

    condition: Condition
    rows: Ints  # places in the table
    targets: Targets
    along: Floats  # the condition's sum
    gaps: Mask  # whether the first column of the condition is missing
    standardised: Floats  # each coefficient times its column's spread here; their sizes add up to 1


def fitted_rows(refitter: Refitter, final: Candidate) -> Ints:
    """The places in the problem of the rows that a model learnt from. Without a held-out score, that is all."""
    return refitter.fold.split.train if final.held_out else np.arange(len(refitter.problem.targets))


def reached(refitter: Refitter, final: Candidate, which: int, decision: int) -> Reached:
    """For the decision at place `decision` in the tree at place `which`."""
    model, problem, fitted = final.model, refitter.problem, fitted_rows(refitter, final)
    tree = model.description.trees[which]
    condition, columns = tree.decisions[decision].condition, model.encoder.encode(problem.cells, fitted)
    here = tree.rows_at(columns)[tree.decisions[decision].parent]
    columns, rows = columns.take(here), fitted[here]
    weights = columns.matrix(condition.features).std(axis=0) * condition.coefficients
    shares, gaps = weights / (np.abs(weights).sum() or 1), columns.values(Feature(condition.features[0].column, "gap"))
    return Reached(condition, problem.rows[rows], problem.targets[rows], condition.project(columns), gaps > 0, shares)


def mean_spectra(refitter: Refitter, spectrum: Wavelengths) -> dict[str, Floats]:
    """The mean of each class's spectra as the models read them, or of the lower and upper half of a numeric target."""
    rows, names = refitter.fold.data.train, refitter.plan.classes
    groups = rows.targets if names else rows.targets > np.median(rows.targets)
    names = names or tuple(f"{half} half of {refitter.plan.settings.target}" for half in ("lower", "upper"))
    spectra = pd.DataFrame(np.column_stack([rows.columns.arrays[name] for name in spectrum.names]))
    return {names[int(group)]: mean.to_numpy() for group, mean in spectra.groupby(groups).mean().iterrows()}


def typical_row(refitter: Refitter) -> dict[str, Any]:
    """Each column's median or commonest level among the fitted rows, as cells of one row."""
    row = {}
    for name, column in refitter.problem.cells.items():
        own = column[refitter.fold.split.train]
        if isinstance(own, pd.Categorical):
            commonest = np.bincount(own.codes + 1).argmax() - 1
            row[name] = own[[np.argmax(own.codes == commonest)]]
        else:
            known = np.sort(own[~np.isnan(own)])
            ticks = known.astype("datetime64[D]").astype(float) if known.dtype.kind == "M" else known
            middle = np.array([rounded_median(ticks)]) if len(known) else own[:1]
            row[name] = (
                middle.astype(int).astype("datetime64[D]").astype(own.dtype)
                if ticks is not known and len(known)
                else middle
            )
    return row


@dataclass(frozen=True, eq=False)
class Axis:
    """One side of a grid of cells, whose borders are `edges`."""

    name: str
    edges: Floats
    levels: tuple[str, ...]  # for a category, whose level `i` lies around `i`

    @property
    def centres(self) -> Any:
        return pd.Categorical(self.levels) if self.levels else self.edges[:-1] / 2 + self.edges[1:] / 2

    def places(self, cells: Any, random: np.random.Generator) -> Floats:
        """Where cells lie on it. Those of one level are scattered, so that they can be told apart."""
        if not self.levels:
            return cells
        found = pd.Index(self.levels).get_indexer(np.asarray(cells))
        return np.where(found < 0, np.nan, found + random.uniform(-0.35, 0.35, len(found)))


def drawable_columns(cells: Cells) -> list[str]:
    return [name for name, column in cells.items() if column.dtype.kind != "M" and not pd.isna(column).all()]


def axis_for(refitter: Refitter, name: str) -> Axis:
    column = refitter.problem.cells[name]
    if isinstance(column, pd.Categorical):
        counts = column.value_counts().nlargest(_AXIS_LEVELS)
        common = set(counts[counts >= min(FEWEST_ROWS_OF_A_LEVEL, counts.max())].index)
        levels = tuple(level for level in (column.categories if column.ordered else sorted(common)) if level in common)
        return Axis(name, np.arange(len(levels) + 1) - 0.5, levels)
    low, high = rough_range(column, 0.005)
    room = 0.04 * (high - low) or 1
    return Axis(name, np.linspace(low - room, high + room, GRID + 1), ())


def plane(model: Model, held: Cells, across: Axis, up: Axis) -> Columns:
    """The model's columns for a grid over two columns, row by row, with the others as in `held`."""
    rows, columns = np.divmod(np.arange(len(up.centres) * len(across.centres)), len(across.centres))
    cells = {each.name: held[each.name][0 * rows] for each in model.encoder.inputs}
    cells |= {across.name: across.centres[columns], up.name: up.centres[rows]}
    return model.encoder.encode(cells, count=len(rows))


def telling_pair(refitter: Refitter, tree: Model, ranked: list[str]) -> tuple[str, str]:
    """Two of the first columns over which the tree's answer changes, measurements if possible."""
    held = typical_row(refitter)

    def merit(pair: tuple[str, str]) -> tuple[bool, int]:
        across, up = (axis_for(refitter, name) for name in pair)
        answers = tree.decision.predict(tree.form.scores(plane(tree, held, across, up)))
        changes = np.unique(answers, return_counts=True)[1].max() < 0.9 * len(answers)
        return changes, sum(not axis.levels for axis in (across, up))

    return max(combinations(ranked[:6], 2), key=merit)
