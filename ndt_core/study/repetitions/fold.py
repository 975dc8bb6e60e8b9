"""One split's rows as matrices. All that is learnt here is learnt from its training part."""

import zlib
from dataclasses import dataclass, replace

import numpy as np

from ndt_core.arrays import Floats
from ndt_core.models.seed_tree import SeedTree, grow_tree
from ndt_core.models.split_search import Candidates
from ndt_core.study.metrics import measure
from ndt_core.study.problem import Problem
from ndt_core.study.repetitions.splits import Split, draw_split
from ndt_core.tables.encoding import Encoder, Scaling, fit_encoder, fit_scaling
from ndt_core.training.network import Rows


@dataclass(frozen=True, eq=False)
class Design:
    """The three parts in the original units, under one encoding."""

    encoder: Encoder
    scaling: Scaling
    train: Rows
    validation: Rows
    test: Rows

    def scaled(self, rows: Rows) -> Rows:
        return replace(rows, values=self.scaling(rows.values))


def random_for(problem: Problem, index: int, purpose: str) -> np.random.Generator:
    """A stream for each purpose, so that leaving a contender out changes no other."""
    return np.random.default_rng([problem.settings.seed, index, zlib.crc32(purpose.encode())])


class Fold:
    def __init__(self, problem: Problem, index: int, split: Split | None = None) -> None:
        self.problem, self.index, self.classes = problem, index, len(problem.classes)
        self.split = split or draw_split(problem, index, self.random("split"))
        counts = np.bincount(problem.labels[self.split.train], minlength=self.classes)
        balanced = counts.sum() / (np.count_nonzero(counts) * np.maximum(counts, 1))
        self.class_weights = np.where(counts > 0, balanced, 1.0) if problem.weighted else np.ones(self.classes)
        self._designs: dict[tuple[bool, bool], Design] = {}
        self._candidates: Candidates | None = None

    def random(self, purpose: str) -> np.random.Generator:
        return random_for(self.problem, self.index, purpose)

    # Not `cached_property`: in Python 3.11 its lock is shared by all folds, and so by all threads.
    def _design(self, one_hot: bool, standardise: bool) -> Design:
        if (one_hot, standardise) not in self._designs:
            cells, labels = self.problem.cells, self.problem.labels
            encoder = fit_encoder(cells, self.split.train, one_hot)
            parts = [Rows(encoder.transform(cells, p), labels[p], self.class_weights[labels[p]]) for p in self.split]
            self._designs[one_hot, standardise] = Design(encoder, fit_scaling(parts[0].values, standardise), *parts)
        return self._designs[one_hot, standardise]

    @property
    def plain(self) -> Design:
        """One-hot and standardised, whatever the protocol."""
        return self._design(one_hot=True, standardise=True)

    @property
    def seeded(self) -> Design:
        """As the protocol has it: for the seed tree and the networks."""
        return self._design(self.problem.protocol.one_hot, self.problem.protocol.recipe.standardise)

    @property
    def candidates(self) -> Candidates:
        self._candidates = self._candidates or Candidates(self.plain.train.values)
        return self._candidates

    def grow(self, design: Design, depth: int) -> SeedTree:
        seed = int(self.random("tree").integers(2**31))
        return grow_tree(design.train, self.classes, depth, seed, self.problem.protocol.recipe.published_tree)

    def score(self, rows: Rows, scores: Floats) -> Floats:
        return measure(self.problem.metric, rows.labels, scores)


def scores_by_depth(tree: SeedTree, matrix: Floats, deepest: int) -> Floats:
    """`[depth, row, class]` for depths 1 to `deepest`. A greedy tree cut short is the shallower tree."""
    levels = list(tree.descend(matrix))
    return tree.node_scores[[levels[min(depth, len(levels) - 1)] for depth in range(1, deepest + 1)]]
