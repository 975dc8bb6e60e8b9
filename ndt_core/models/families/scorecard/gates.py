"""Finds columns that act together: those whose effect differs between the answers to a question on the card."""

from collections.abc import Collection, Hashable, Sequence
from typing import NamedTuple

import numpy as np

from ndt_core.arrays import Floats, Mask
from ndt_core.models.families.scorecard import scan
from ndt_core.models.families.scorecard.fit import RidgeFit
from ndt_core.models.families.scorecard.questions import CandidateQuestion, CardTerm, Gate

_MOST_CUTS = 11  # of the card, that are tried as gates
_MOST_OFFERED = 3  # pairs of a question and a cut
_MOST_NAMED = 3  # levels in an "only if"


class _GatePair(NamedTuple):
    """The two sides of one cut."""

    first: Gate
    second: Gate


class _Interaction(NamedTuple):
    """What a question gains by having its own coefficient on either side of a cut."""

    gain: float
    question: CandidateQuestion
    cut: _GatePair


def gated_candidates(
    fit: RidgeFit,
    terms: Sequence[CardTerm],
    candidates: Sequence[CandidateQuestion],
    directed_columns: Collection[str],
    penalty_unit: float,
) -> list[CandidateQuestion]:
    """Return the few most promising candidates, each under both sides of a cut that the card's terms already make.

    No gate reads a column that has a direction. A gated question that is among `candidates` is not offered again.
    """
    cuts = _cuts_on_card(terms, directed_columns)
    if not cuts:
        return []
    interactions = _measure_interactions(fit, candidates, cuts, penalty_unit)
    interactions.sort(key=lambda interaction: -interaction.gain)

    already_offered = {_identity(question, question.gate) for question in candidates if question.gate}
    offered = []
    for interaction in interactions[:_MOST_OFFERED]:
        for gate in interaction.cut:
            if _identity(interaction.question, gate) in already_offered:
                continue
            gated = interaction.question.under(gate)
            if gated.has_shapes:
                offered.append(gated)
    return offered


def _identity(question: CandidateQuestion, gate: Gate) -> Hashable:
    """Return a value that is equal for two gated questions if they ask the same of the same rows."""
    return question.binning, gate.parent, gate.passes.tobytes()


def _cuts_on_card(terms: Sequence[CardTerm], directed_columns: Collection[str]) -> list[_GatePair]:
    """Return the distinct cuts at the middle of the terms' shapes. Gates do not nest, so a gated term gives none."""
    cuts: dict[tuple[CandidateQuestion, bytes], _GatePair] = {}
    for term in terms:
        question = term.question
        if question.gate or question.binning.column in directed_columns:
            continue
        sides = _sides_of_shape(question, term.shape)
        if sides is not None:
            first, second = sides
            question.copy_to_other_levels(first)
            question.copy_to_other_levels(second)
            cuts.setdefault((question, first.tobytes()), _GatePair(Gate(question, first), Gate(question, second)))
    return list(cuts.values())[:_MOST_CUTS]


def _sides_of_shape(question: CandidateQuestion, shape: Floats) -> tuple[Mask, Mask] | None:
    """Return the bins on either side of a shape's middle value, or `None` unless both can be said in a few words.

    The last bin holds the gaps, and is on neither side. In a category, the bin before it holds any other level.
    """
    bin_indices = np.arange(len(shape))
    is_known = bin_indices < len(shape) - 1
    values = np.unique(shape[is_known & question.is_learnt])
    if len(values) < 2:
        return None
    is_above = shape >= values[len(values) // 2]

    if question.sorts_levels and len(question.binning.groups) > 2 * _MOST_NAMED:
        # With so many levels, one side must name only a few. The other side is then "any level but" those.
        has_name = bin_indices < len(shape) - 2
        named = is_above & has_name
        if named.sum() > _MOST_NAMED:
            named = ~is_above & has_name
        if not 0 < named.sum() <= _MOST_NAMED:
            return None
        return named, is_known & ~named

    if question.binning.role == "set":
        is_known &= question.is_learnt
    return is_known & is_above, is_known & ~is_above


def _measure_interactions(
    fit: RidgeFit, candidates: Sequence[CandidateQuestion], cuts: Sequence[_GatePair], penalty_unit: float
) -> list[_Interaction]:
    """Return the interaction of each ungated candidate with each cut on another question."""
    # Gate 0 is passed by every row. The rows outside any other gate are then those of gate 0, less its own.
    every_row = np.ones(fit.training_set.n_rows, bool)
    passes = np.array([every_row, *(cut.first.passing_rows() for cut in cuts)])
    row_stats = scan.pack_row_stats_by_gate(passes, fit.row_stats, fit.n_outputs)
    ridge = fit.training_set.ridge

    interactions = []
    for question in candidates:
        if question.gate or not len(question.shapes):
            continue
        histogram = scan.build_histogram(question.bins, question.n_bins, row_stats)
        penalties = penalty_unit * question.penalties
        gains = scan.gains_by_gate(histogram, question.shapes, penalties, fit.n_outputs, len(passes), ridge)
        for gain, cut in zip(gains[1:].tolist(), cuts, strict=True):
            if cut.first.parent is not question:
                interactions.append(_Interaction(gain, question, cut))
    return interactions
