"""The first question of the best tree of two levels. A greedy tree misses one that pays only through the next ones.

Every first question is tried with its best two next ones, all from the histograms of pairs of columns. Given the first,
the greedy choice of the next two is the best, so the rest of the tree is grown as usual.
"""

import numpy as np

from ndt_core.arrays import Floats, Ints, Mask
from ndt_core.kernels import compiled, inlined
from ndt_core.models.families.cart.scan import COUNT, WEIGHT, Rows
from ndt_core.models.families.cart.splitter import Split, Splitter

_BINS = 17  # sixteen quantiles, and one for gaps
_MOST_COLUMNS = 40  # on a wider table, those that split best by themselves
_ALL_SETS = 5  # levels, up to which every set is tried
_CUTS = np.triu(np.ones((_BINS - 1, _BINS)), 1)


@inlined
def _purity(part: Floats, whole: Floats, least: int) -> float:
    """Gini's, or the squared error's, of parting a tally from the rest of `whole`. It is 0 if either is too small."""
    if min(part[COUNT], whole[COUNT] - part[COUNT]) < least - 0.5 or not 0 < part[WEIGHT] < whole[WEIGHT]:
        return 0.0
    inside = outside = 0.0
    for slot in range(len(part) - 2):
        inside, outside = inside + part[slot] ** 2, outside + (whole[slot] - part[slot]) ** 2
    return inside / part[WEIGHT] + outside / (whole[WEIGHT] - part[WEIGHT])


@compiled
def _best_purities(tallies: Floats, is_category: Mask, least: int) -> Floats:
    """`[node, column]` from `tallies[node, column, bin]`: the best of a cut, a single level, or no split."""
    nodes, columns, _, width = tallies.shape
    best, whole, below = np.zeros((nodes, columns)), np.empty(width), np.empty(width)
    for node in range(nodes):
        for slot in range(width):
            whole[slot] = 0
            for place in range(_BINS):
                whole[slot] += tallies[node, 0, place, slot]
        for column in range(columns * (whole[COUNT] > least - 0.5)):
            for slot in range(width):
                below[slot] = 0
                best[node, column] += whole[slot] ** 2 / whole[WEIGHT] * (slot < width - 2)
            for place in range(_BINS):
                own = tallies[node, column, place]
                if own[COUNT] > 0.5:
                    for slot in range(width):
                        below[slot] += own[slot]
                    alone = _purity(own, whole, least) if is_category[column] else 0.0
                    best[node, column] = max(best[node, column], _purity(below, whole, least), alone)
    return best


@compiled
def _pair_tallies(first: Ints, bins: Ints, rows: Rows, slots: int) -> Floats:
    """`[bin of the first column, column, its bin]`, from `bins[row, column]`."""
    tallies = np.zeros((_BINS, bins.shape[1], _BINS, slots + 2))
    for row in range(len(first)):
        own, slot, amount, weight = tallies[first[row]], np.uintp(rows[0][row]), rows[1][row], rows[2][row]
        for column in range(bins.shape[1]):
            place = bins[row, column]
            own[column, place, slot] += amount
            own[column, place, slots] += weight
            own[column, place, slots + 1] += 1
    return tallies


def _best_first(tallies: Floats, answers: Floats, is_category: Mask, least: int) -> tuple[float, int]:
    """The best of the first questions `answers[question, bin]`, with the purity that it and the next two reach."""
    sides = np.tensordot(np.concatenate([answers, 1 - answers]), tallies, 1)
    purities = _best_purities(sides, is_category, least).max(axis=1).reshape(2, -1).sum(axis=0)
    purities[sides[:, 0, :, COUNT].sum(axis=1).reshape(2, -1).min(axis=0) < least - 0.5] = -np.inf
    return float(purities.max()), int(purities.argmax())


def _level_bins(codes: Ints, rows: Rows) -> Ints:
    """A bin for each code. The commonest have one each, in the order of their means, and the others share one."""
    counts = np.bincount(codes)
    pooled = np.minimum((-counts).argsort(kind="stable").argsort(), _BINS - 1)
    amounts = rows[1] * (rows[0] == np.bincount(rows[0]).argmax())
    means = np.bincount(pooled[codes], amounts) / (np.bincount(pooled[codes], rows[2]) + 1e-300)
    return np.minimum(means.argsort(kind="stable").argsort(), _BINS - 1)[np.minimum(pooled, len(means) - 1)]


def _level_sets(levels: int) -> Floats:
    if levels > _ALL_SETS:
        return np.vstack([_CUTS, np.eye(_BINS)])
    return (np.arange(1, 2 ** (levels - 1))[:, None] >> np.arange(_BINS) & 1).astype(np.float64)


def best_first_split(splitter: Splitter, rows: Rows, slots: int, least: int) -> Split | None:
    """Of a splitter that has not yet divided its rows."""
    count, ranks, levels = len(rows[0]), splitter.ranks, [_level_bins(each, rows) for each in splitter.codes]
    quantiles = np.arange(1, _BINS - 1) * count // (_BINS - 1)
    cuts = [np.append(-1, own[order[quantiles]]) for own, order in zip(ranks, splitter.orders, strict=False)]
    binned: list[Ints] = [np.searchsorted(own, each) for own, each in zip(cuts, ranks, strict=True)]
    binned += [own[each] for own, each in zip(levels, splitter.codes, strict=True)]
    bins, is_category = np.array(binned, np.uint8), np.arange(len(binned)) >= len(ranks)
    alone = _pair_tallies(0 * bins[0], bins.T.copy(), rows, slots)[:1]
    kept = np.sort(np.argsort(-_best_purities(alone, is_category, least)[0], kind="stable")[:_MOST_COLUMNS])
    others = bins[kept].T.copy()

    def best_of(first: Ints, answers: Floats) -> tuple[float, int]:
        return _best_first(_pair_tallies(first, others, rows, slots), answers, is_category[kept], least)

    questions = {each: _level_sets(int(bins[each].max()) + 1) if is_category[each] else _CUTS for each in kept.tolist()}
    found = {each: best_of(bins[each], answers) for each, answers in questions.items() if len(answers)}
    if not found or found[column := max(found, key=lambda each: found[each][0])][0] == -np.inf:
        return None
    question = found[column][1]
    if is_category[column]:
        inside = np.zeros(splitter.sizes[category := column - len(ranks)], bool)
        inside[: len(levels[category])] = questions[column][question][levels[category]]
        smaller = inside if 2 * inside[splitter.codes[category]].sum() <= count else ~inside
        return splitter.set_split(category, smaller, splitter.members)
    # The threshold is sought once more, among finer bins on either side of the one that was found.
    low, high = cuts[column][max(question - 1, 0)], cuts[column][min(question + 1, _BINS - 2)]
    finer = np.sort(np.append(np.linspace(low, high, _BINS - 2).astype(np.intp), cuts[column][question]))
    rank = int(finer[best_of(np.searchsorted(finer, ranks[column]).astype(np.uint8), _CUTS)[1]])
    return splitter.cut_split(column, rank, False, splitter.members)
