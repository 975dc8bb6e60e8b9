"""What a card may ask about. A *topic* is one column in fine bins, with the shapes that a term on it may have.

A shape gives each bin a value from 0 to 1, and a term is a shape with a weight. A bin that says nothing of a shape, as
that of the gaps says nothing of a step, has the shape's mean and so counts as an average row.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from ndt_core.arrays import Floats, Ints, Mask
from ndt_core.models.binning import sorted_known
from ndt_core.models.description.bands import Bands
from ndt_core.models.edges import edges_for
from ndt_core.tables.encoding.columns import Columns
from ndt_core.tables.encoding.dense import measured_roles
from ndt_core.tables.encoding.features import OTHER, Input, Role

# Charges, in units of what one fitted number gains by chance. A shape that is found by a wider search pays more.
FLAG, PART_STAIRCASE, STEP, FINE_STEP, SORTED_LEVEL = 1.0, 2.5, 4.0, 6.0, 0.6
GATED = 8.0  # more, for a term under an "only if"
_FEWEST_ROWS = 3  # of a level with a bin of its own, and of gaps that get points of their own
_MOST_LEVELS = 60  # with a bin of their own


@dataclass(frozen=True, eq=False)
class Gate:
    """The rows whose bin of the topic `parent` is marked in `passes`."""

    parent: "Topic"
    passes: Mask


@dataclass(frozen=True, eq=False)
class Topic:
    """`bins` holds each row's answer to `bands`. Under a `gate`, the rows that do not pass are in one more bin.

    `shapes[shape, bin]` are those that are fixed. If the topic `is_sorted`, more come from the order of its levels.
    """

    bands: Bands
    bins: Ints
    seen: Mask  # the bins that hold training rows
    shapes: Floats
    charges: Floats
    rises: Mask  # the shapes that rise with the column, so that a direction is a sign on their weight
    is_sorted: bool = False
    gate: Gate | None = None

    @property
    def size(self) -> int:
        return len(self.bands) + (self.gate is not None)

    @property
    def needs(self) -> tuple["Topic", ...]:
        """The questions that it takes to ask this one."""
        return (self.gate.parent, self) if self.gate else (self,)

    def under(self, gate: Gate) -> "Topic":
        """The same question, asked only of the rows that pass the gate."""
        return replace(self, bins=np.where(gate.passes[gate.parent.bins], self.bins, len(self.bands)), gate=gate)


@dataclass(frozen=True, eq=False)
class Term:
    topic: Topic
    shape: Floats  # for each bin
    charge: float
    sign: int = 0  # that its weight must have, if its column has a direction


def _topic(bands: Bands, columns: Columns, real: int, known: Floats, charges: list[float], rises: bool) -> Topic:
    """`known[shape, bin]` covers the first bins. The others get each shape's mean, and a flag if rows fall in them."""
    bins = bands.answers(columns).astype(np.uint8)
    counts, width = np.bincount(bins[:real], minlength=len(bands)), known.shape[1]
    means = known @ counts[:width] / max(counts[:width].sum(), 1)
    shapes = np.column_stack([known, np.tile(means[:, None], len(bands) - width)])
    flagged = [each for each in range(width, len(bands)) if _FEWEST_ROWS <= counts[each] < real]
    shapes = np.vstack([shapes, np.eye(len(bands))[flagged]])
    rising = np.array([rises] * len(known) + [False] * len(flagged), bool)
    return Topic(bands, bins, counts > 0, shapes, np.array(charges + [FLAG] * len(flagged)), rising)


def _rising_shapes(values: Floats, source: Input, role: Role) -> tuple[Bands, Floats, list[float]]:
    """Steps and staircases on these values of a column."""
    edges = edges_for(sorted_known(values), source, role)
    steps = np.triu(np.ones((len(edges.all), len(edges.all) + 1)), 1)
    charges = [FLAG if len(steps) == 1 else STEP if each in edges.coarse else FINE_STEP for each in edges.all]
    stairs = [steps[np.searchsorted(edges.all, each)].mean(axis=0) for each in edges.staircases]
    charges += [FLAG if is_full else PART_STAIRCASE for is_full in edges.staircases.values()]
    return Bands(source.name, role, edges.all, manner=edges.manner), np.vstack([steps, *stairs]), charges


def _category(source: Input, columns: Columns, real: int) -> Topic:
    codes = columns.arrays[source.name][:real]
    if source.ordered:
        numbered, shapes, charges = _rising_shapes(np.where(codes < 0, np.nan, codes), source, "set")
        ends = [0, *np.ceil(numbered.edges).astype(int).tolist(), None]
        groups = tuple(filter(None, (source.levels[start:end] for start, end in pairwise(ends))))
        return _topic(Bands(source.name, "set", groups=groups), columns, real, shapes[:, : len(groups)], charges, True)
    counts = np.bincount(codes[codes >= 0], minlength=len(source.levels))
    common = np.sort([n for n in np.argsort(-counts, kind="stable")[:_MOST_LEVELS] if counts[n] >= _FEWEST_ROWS])
    bands = Bands(source.name, "set", groups=tuple((source.levels[code],) for code in common))
    # One level against all the others, of which the rare and the unseen are some if training had any.
    has_rare = len(common) < int(np.count_nonzero(counts)) or bool((codes == OTHER).any())
    levels = len(common) + has_rare
    flags = np.eye(levels)[: levels if levels > 2 else levels - 1]
    charge = FLAG + 2 * float(np.log(max(len(flags), 1)))
    return replace(_topic(bands, columns, real, flags, [charge] * len(flags), False), is_sorted=levels > 2)


def topics_of(columns: Columns, real: int) -> Iterator[Topic]:
    """One for each column, or part of a date, that varies. Only the first `real` rows shape the bins."""
    for source in columns.inputs.values():
        if source.kind == "categorical":
            found = [_category(source, columns, real)]
        else:
            parts = (_rising_shapes(columns.measured(source.name, r)[:real], source, r) for r in measured_roles(source))
            found = [_topic(bands, columns, real, shapes, charges, True) for bands, shapes, charges in parts]
        yield from (topic for topic in found if len(topic.shapes))
