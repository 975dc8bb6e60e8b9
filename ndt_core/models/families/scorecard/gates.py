"""Finds columns that act together: those whose effect differs between the answers to a question on the card."""

from collections.abc import Collection, Sequence

import numpy as np

from ndt_core.arrays import Floats, Mask
from ndt_core.models.families.scorecard.fit import Fit
from ndt_core.models.families.scorecard.scan import amounts_within, gate_gains, histogram
from ndt_core.models.families.scorecard.topics import Gate, Term, Topic

_MOST_CUTS, _MOST_OFFERED = 11, 3
_MOST_NAMED = 3  # levels in an "only if"


def _sides(topic: Topic, shape: Floats) -> tuple[Mask, Mask] | None:
    """The bins above and below a shape's middle, if both can be said in a few words. A gap is on neither side."""
    is_set, known = topic.bands.role == "set", np.arange(len(shape)) < len(shape) - 1
    if len(values := np.unique(shape[known & topic.seen])) < 2:
        return None
    above = shape >= values[len(values) // 2]
    if is_set and topic.is_sorted and len(topic.bands.groups) > 2 * _MOST_NAMED:
        named = above if above[:-2].sum() <= _MOST_NAMED else ~above
        named = named & (np.arange(len(shape)) < len(shape) - 2)
        return (named, known & ~named) if 0 < named.sum() <= _MOST_NAMED else None
    known &= topic.seen | (not is_set)
    return known & above, known & ~above


def gated_topics(
    fit: Fit, terms: Sequence[Term], topics: Sequence[Topic], fixed: Collection[str], unit: float
) -> list[Topic]:
    """The few most promising of `topics`, each under both sides of a cut that the card already makes.

    No gate reads a column in `fixed`. Charges count in this `unit`.
    """
    cuts: dict[tuple[Topic, bytes], list[Gate]] = {}
    for term in terms:
        if not term.topic.gate and term.topic.bands.column not in fixed and (sides := _sides(term.topic, term.shape)):
            cuts.setdefault((term.topic, sides[0].tobytes()), [Gate(term.topic, side) for side in sides])
    if not (pairs := list(cuts.values())[:_MOST_CUTS]):
        return []
    passes = np.array([np.ones(len(fit.amounts), bool), *(gate.passes[gate.parent.bins] for gate, _ in pairs)])
    outputs, found = len(fit.scores), []
    amounts = amounts_within(passes, fit.amounts, outputs)
    for topic in (each for each in topics if not each.gate):
        sums = histogram(topic.bins, topic.size, amounts)
        gains = gate_gains(sums, topic.shapes, unit * topic.charges, outputs, len(passes), fit.lesson.ridge).tolist()
        found += [
            (gain, topic, pair) for gain, pair in zip(gains[1:], pairs, strict=True) if pair[0].parent is not topic
        ]
    found.sort(key=lambda each: -each[0])
    taken = {(each.bands, each.gate.parent, each.gate.passes.tobytes()) for each in topics if each.gate}
    return [
        topic.under(gate)
        for _, topic, pair in found[:_MOST_OFFERED]
        for gate in pair
        if (topic.bands, gate.parent, gate.passes.tobytes()) not in taken
    ]
