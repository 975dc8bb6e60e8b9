"""Measures how well the target can be told from nothing but which cells are gaps."""

from dataclasses import dataclass

import numpy as np

from ndt_core.arrays import Floats, Ints, Mask
from ndt_core.tables.audit.leaks import balanced_sample, gaps_of, plain_cells, sample_size
from ndt_core.tables.table import Table, find_column
from ndt_core.tables.target.classes import Labels

_SHARE_OF_THE_WAY = 0.4  # from chance to a perfect score: 70% for two classes


@dataclass(frozen=True)
class GapPattern:
    score: float  # balanced accuracy
    chance: float
    columns: tuple[str, ...]  # those with gaps, the most telling first


def telling_gaps(table: Table, labels: Labels, names: list[str]) -> GapPattern | None:
    """The pattern of gaps over the columns named, if it predicts the class far better than chance does."""
    names = [name for name in names if 0 < find_column(table, name).missing < len(table.frame)]
    if not names:
        return None
    rows = balanced_sample(labels, sample_size(len(names)))
    classes = np.unique(labels.codes[rows], return_inverse=True)[1]
    if not classes.any():
        return None
    gaps = np.column_stack([gaps_of(plain_cells(table.frame[name])[rows]) for name in names])
    sizes = np.bincount(classes)
    counts = np.array([gaps[classes == each].sum(axis=0) for each in range(len(sizes))])
    right = _guess_from_other_rows(gaps, classes, counts, sizes) == classes
    score, chance = float(np.mean(np.bincount(classes, right) / sizes)), 1 / len(sizes)
    standard_error = np.sqrt(chance * (1 - chance) * np.sum(1 / sizes)) / len(sizes)
    if score - chance < max(_SHARE_OF_THE_WAY * (1 - chance), 3.5 * standard_error):
        return None
    spread = np.ptp(counts / sizes[:, None], axis=0)
    return GapPattern(score, chance, tuple(names[place] for place in np.argsort(-spread, kind="stable")))


def _guess_from_other_rows(gaps: Mask, classes: Ints, counts: Ints, sizes: Ints) -> Ints:
    """Naive Bayes on the gap flags, with equal class shares and each row left out of its own class's counts."""
    overall = (gaps.sum(axis=0) + 0.5) / (len(gaps) + 1)

    def rates(hits: np.ndarray, rows: np.ndarray) -> Floats:
        return (hits + overall) / (rows[:, None] + 1)

    usual = rates(counts, sizes)
    scores = gaps @ np.log(usual).T + ~gaps @ np.log1p(-usual).T
    own = rates(counts[classes] - gaps, sizes[classes] - 1)
    scores[np.arange(len(classes)), classes] = np.log(np.where(gaps, own, 1 - own)).sum(axis=1)
    return scores.argmax(axis=1)
