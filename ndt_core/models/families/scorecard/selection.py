"""Chooses a card's terms, by stepwise selection under penalties.

The package's docstring defines the words. The selection aims at a low

    cost = deviance + penalty_unit * (the sum of the terms' penalties)

A term's penalty is higher if its shape came from a wider search. `penalty_unit` is what a meaningless term would gain
by chance. With a teacher it is only a fifth of that, as a teacher's labels hold less noise than the table's.

`select_drafts` allows one question, then two, and so on. Under each limit it repeats these steps a few times:

1. Estimate the best change that each candidate question offers: a further term, or a term in the place of a present
   one. Dropping a term is a change too. The estimates need no refit (`ChangeSearch`).
2. Refit the card with the most promising changes in turn, and keep the first that pays (`apply_first_that_pays`).

This is no strict descent on one cost. The unit is worked out anew after each change, and a `band_cost` outside the
cost favours questions of few bands. After every refit, the card is also made to obey the columns' directions.

Where the analyst requires some columns, the card starts with a term on each, and no change takes the last one away.

The selection ends at the first limit that brings no change, or once two limits in a row together gain too little.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import repeat

import numpy as np

from ndt_core.arrays import Floats, Mask
from ndt_core.models.directions import Directions, leads
from ndt_core.models.families.scorecard import scan
from ndt_core.models.families.scorecard.fit import RidgeFit, TrainingSet
from ndt_core.models.families.scorecard.gates import gated_candidates
from ndt_core.models.families.scorecard.questions import (
    GATE_PENALTY,
    CandidateQuestion,
    CardTerm,
    Gate,
    allowed_questions,
    fewest_rows_of_a_line,
)
from ndt_core.models.families.scorecard.scan import NO_TERM
from ndt_core.models.shape import ANY_SHAPE, Shape
from ndt_core.stopping import stop_if_asked

# What a change must gain.
_TAUGHT_PENALTY_SCALE = 0.2  # of the gain by chance. It is the penalty unit of a card that has a teacher
_DOF_OF_A_TERM = 3  # degrees of freedom, for a card with no teacher. MARS charges as many for a knot
_BAND_COST = 0.0005  # of the deviance with no question. It is the `band_cost` of `ChangeSearch`
_NEGLIGIBLE = 20  # a change that promises under one part in this many of the penalty unit is not tried
_STALLED = 0.002  # of the deviance. The selection ends once two further questions together gain less

# How much work goes into each further question.
_THOROUGH_QUESTIONS = 10  # later questions add little, so they get fewer changes, and gates only every second time
_CHANGES_WHEN_THOROUGH = 5
_CHANGES_LATER = 2
_MOST_TRIES = 3  # of the best further or replacing terms, to find one that does as it promised
_MOST_IN_REACH = 24  # candidates whose changes are estimated. A wider table is screened down to this many
_ALWAYS_SCREENED = 4  # questions. After these, the screening is renewed only for every second one
_SHORTLIST_ASKED = 8  # questions on the card that are looked at again after a change
_SHORTLIST_UNASKED = 4  # and other candidates


@dataclass(frozen=True, eq=False)
class DraftCard:
    """A card before its points are made whole.

    A term is known by its *position* in `fit`, where the intercept is at 0. The term at position `n` is `terms[n - 1]`.
    """

    terms: tuple[CardTerm, ...]
    fit: RidgeFit
    directions: Directions
    most_bands: int = scan.MOST_BANDS  # of one question
    required: tuple[CandidateQuestion, ...] = ()  # They are asked even if a direction has left them with no term.

    @property
    def questions(self) -> list[CandidateQuestion]:
        """The questions that the card asks. One under an "only if" comes after the question that its gate reads."""
        questions = list(self.required)
        for term in self.terms:
            questions += term.question.with_prerequisite
        return list(dict.fromkeys(questions))

    def last_required_terms(self) -> dict[int, CandidateQuestion]:
        """Return, by position, the question of each term that alone tells a required question's values apart."""
        last_terms = {}
        for question in self.required:
            positions = []
            for position, term in enumerate(self.terms, start=1):
                if term.question is question and question.parts_values(term.shape):
                    positions.append(position)
            if len(positions) == 1:
                last_terms[positions[0]] = question
        return last_terms

    @property
    def penalty_unit(self) -> float:
        """The deviance that a penalty of 1 stands for."""
        training_set = self.fit.training_set
        if training_set.is_taught:
            return _TAUGHT_PENALTY_SCALE * self.fit.chance_gain
        # Each term takes up some of the noise by which chance is judged, and the more so for having been searched for.
        n_rows = training_set.n_real_rows
        residual_dof = max(n_rows - _DOF_OF_A_TERM * len(self.terms), 1)
        return self.fit.chance_gain * n_rows / residual_dof

    def cost(self, penalty_unit: float) -> float:
        """Return the deviance plus the penalties. Two drafts can be compared only under one `penalty_unit`."""
        return self.fit.deviance + penalty_unit * sum(term.penalty for term in self.terms)

    def changed(self, added: CardTerm | None, dropped: int) -> "DraftCard":
        """Return the refitted draft with any `added` term, and without the term at `dropped` unless that is `NO_TERM`.

        Any term that the refit turns against its column's direction may be dropped as well, even the added one.
        """
        terms = list(self.terms)
        added_values = None
        dropped_term = None
        if dropped != NO_TERM:
            del terms[dropped - 1]
            dropped_term = dropped
        if added is not None:
            terms.append(added)
            added_values = added.values_by_row()
        fit = self.fit.with_terms_changed(added_values, dropped_term)
        return replace(self, terms=tuple(terms), fit=fit)._obeying_directions()

    def _obeying_directions(self) -> "DraftCard":
        """Return the draft with no coefficient that goes against its column's direction.

        A directed term rises with its column. With one output, its coefficient must have the term's `sign`, or the term
        is dropped. With more than two classes, the event's probability is sure to rise only if its score rises at least
        as fast as every other. So the event's *lead* over each other class's coefficient must have that sign, and a
        class whose coefficient would pass the event's gets the event's instead.
        """
        event_output = self.directions.output(self.fit.n_outputs)
        signs = np.array([0, *(term.sign for term in self.terms)])[:, None]  # the intercept is free
        disobeys = (signs * leads(self.fit.coefficients, event_output) < 0).any(axis=1)
        if not disobeys.any():
            return self
        if self.fit.n_outputs == 1:
            return self.changed(added=None, dropped=int(disobeys.argmax()))

        def cap_at_event(coefficients: Floats) -> Floats:
            of_event = coefficients[:, [event_output]]
            return np.where(signs * (of_event - coefficients) < 0, of_event, coefficients)

        capped = RidgeFit(self.fit.training_set, self.fit.term_values, cap_at_event(self.fit.coefficients))
        return replace(self, fit=capped.optimised(project=cap_at_event))


def select_drafts(
    training_set: TrainingSet, max_questions: int, directions: Directions, card_shape: Shape = ANY_SHAPE
) -> Iterator[DraftCard]:
    """Yield the draft of at most one question, of at most two, and so on up to `max_questions`.

    Each draft grows from the one before. Once the selection has ended, the last draft is yielded again. The draft
    of the required questions alone also stands for any limits that are too low for them.
    """
    draft = DraftCard((), RidgeFit.of_intercept(training_set), directions, card_shape.most_bands(scan.MOST_BANDS))
    band_cost = _BAND_COST * draft.fit.deviance
    all_candidates = allowed_questions(training_set.columns, training_set.n_real_rows, directions)
    for column in card_shape.must:
        draft = _with_required_question(draft, column, all_candidates)
    n_required = len(draft.required)
    in_reach = all_candidates
    deviances: list[float] = []
    has_ended = not all_candidates

    for limit in range(max(n_required, 1), max(n_required, max_questions) + 1):
        stop_if_asked()
        if has_ended:
            yield draft
            continue
        is_thorough = limit <= _THOROUGH_QUESTIONS
        # To save work, the later limits screen the columns and offer new gates only every second time.
        is_odd = limit % 2 == 1
        renews_screening = limit <= _ALWAYS_SCREENED or is_odd
        offers_gates = (is_thorough or is_odd) and not card_shape.no_only_if
        penalty_unit = draft.penalty_unit

        # Gather the candidates: the promising columns, the card's own questions, and a few under an "only if".
        if len(all_candidates) > _MOST_IN_REACH and renews_screening:
            in_reach = _screen_candidates(draft.fit, all_candidates, penalty_unit)
        candidates = list(dict.fromkeys([*in_reach, *draft.questions]))
        if offers_gates:
            candidates += gated_candidates(draft.fit, draft.terms, candidates, directions.signs, penalty_unit)

        max_changes = _CHANGES_WHEN_THOROUGH if is_thorough else _CHANGES_LATER
        improved = _improve(draft, candidates, limit, band_cost, max_changes)
        deviances.append(improved.fit.deviance)
        # One limit without a change is the end, even if it had no new gates and an old screening.
        has_ended = limit > n_required and (improved is draft or _has_stalled(deviances))
        draft = improved
        if limit == n_required:
            yield from repeat(draft, n_required - 1)
        yield draft


def _with_required_question(draft: DraftCard, column: str, candidates: Sequence[CandidateQuestion]) -> DraftCard:
    """Return the draft with the best question on a column, whatever that gains. A date offers one for each part."""
    questions = [question for question in candidates if question.binning.column == column and question.has_value_shapes]
    if not questions:  # Too few of this split's rows differ in it.
        return draft
    search = ChangeSearch(draft, max_questions=len(draft.required) + 1, band_cost=0.0)
    changes = {question: search.best_change_on(question, must_part_values=True) for question in questions}
    question = max(questions, key=lambda question: changes[question].gain)

    draft = replace(draft, required=(*draft.required, question))
    change = changes[question]
    if change.gain == -np.inf:  # Every shape goes against the column's direction.
        return draft
    return draft.changed(change.added, change.dropped)


def _has_stalled(deviances: Sequence[float]) -> bool:
    """Return whether the last two questions together gained too little, given the deviance after each question."""
    return len(deviances) >= 3 and deviances[-3] < (1 + _STALLED) * deviances[-1]


def _screen_candidates(
    fit: RidgeFit, candidates: Sequence[CandidateQuestion], penalty_unit: float
) -> list[CandidateQuestion]:
    """Return, in their given order, the candidates that would gain most if the card's coefficients stayed as they are.

    That is cheaper to tell than the gain after a refit, as the overlaps with the present terms are left out.
    """
    row_stats = scan.pack_row_stats(fit.negative_gradient, fit.hessian, fit.term_values[:1])
    ridge = fit.training_set.ridge
    gains = []
    for question in candidates:
        histogram = scan.build_histogram(question.bins, question.n_bins, row_stats)
        shapes, penalties = question.all_shapes(histogram, fit.n_outputs)
        n_gates = 1  # only the gate that every row passes
        gains.append(scan.gains_by_gate(histogram, shapes, penalty_unit * penalties, fit.n_outputs, n_gates, ridge)[0])
    best = np.argsort(gains, kind="stable")[-_MOST_IN_REACH:]
    return [candidates[index] for index in np.sort(best)]


def _improve(
    draft: DraftCard, candidates: list[CandidateQuestion], max_questions: int, band_cost: float, max_changes: int
) -> DraftCard:
    """Return the draft after up to `max_changes` changes that pay, or the same draft if none does."""
    for _ in range(max_changes):
        search = ChangeSearch(draft, max_questions, band_cost)
        best_change = {question: search.best_change_on(question) for question in candidates}
        ranked = sorted(candidates, key=lambda question: -best_change[question].gain)
        changed = search.apply_first_that_pays([best_change[question] for question in ranked[:_MOST_TRIES]])
        if changed is None:
            break
        draft = changed

        # The next change is sought only among the candidates that came closest this time.
        on_card = draft.questions
        asked = [question for question in ranked if question in on_card]
        unasked = [question for question in ranked if question not in on_card]
        candidates = asked[:_SHORTLIST_ASKED] + unasked[:_SHORTLIST_UNASKED]
    return draft


class _QuestionLimit:
    """Tells which changes keep a draft within its limit on questions.

    Each array has an entry for each term that a change might drop, by its position. The entry at `NO_TERM` is for a
    change that drops none. Say that the limit is two questions, terms 1 and 2 are on age, and term 3 is on income:

        the change drops        no term   term 1   term 2   term 3
        room                    0         0        0        1
        within_limit(age)       True      True     True     True
        within_limit(income)    True      True     True     True
        within_limit(job)       False     False    False    True

    A required question never leaves, and its last term may give way only to another one on that question.
    """

    def __init__(self, draft: DraftCard, max_questions: int) -> None:
        # The positions of the terms that need each question: those on it, and those whose gate reads it.
        self._needed_by: dict[CandidateQuestion, list[int]] = {}
        for position, term in enumerate(draft.terms, start=1):
            for question in term.question.with_prerequisite:
                if question not in draft.required:
                    self._needed_by.setdefault(question, []).append(position)
        self._required = draft.required
        self.last_required_terms = draft.last_required_terms()

        # How many more questions there is room for. A question leaves with the only term that needs it.
        self._room = np.full(draft.fit.n_terms, max_questions - len(self._needed_by) - len(self._required))
        for positions in self._needed_by.values():
            if len(positions) == 1:
                self._room[positions[0]] += 1

    def within_limit(self, question: CandidateQuestion) -> Mask:
        """Return, for each term that might be dropped, whether there is then room for a term on `question`."""
        room = self._room.copy()
        for needed in question.with_prerequisite:
            if needed in self._required:
                continue
            positions = self._needed_by.get(needed)
            if positions is None:  # the card does not ask it yet
                room -= 1
            elif len(positions) == 1:  # it would have left with that term, but has to stay
                room[positions[0]] -= 1
        is_within = room >= 0
        for position, required in self.last_required_terms.items():
            if required is not question:
                is_within[position] = False
        return is_within

    def keeps_every_question(self) -> Mask:
        """Return, for each term that might be dropped, whether the card would still ask all its questions."""
        keeps = self._room == self._room[NO_TERM]
        keeps[list(self.last_required_terms)] = False
        return keeps


@dataclass(frozen=True, eq=False)
class CardChange:
    """A term to add, a term to drop, or one of each."""

    gain: float  # the estimated fall in the cost, with any `band_cost` paid or refunded
    added: CardTerm | None
    dropped: int  # a term's position, or `NO_TERM`


class ChangeSearch:
    """Estimates what each change to one draft would gain, as if all the coefficients were then refitted.

    Near the fit, the deviance is taken to be quadratic in the coefficients; for a numeric target it is so exactly. Let
    `H⁻¹` be the fit's `inverse_hessian`, and `w[j]` the coefficient of term `j`. If that term is dropped and the others
    are refitted,

        released_gradient[j] = w[j] / H⁻¹[j, j]

    is the negative gradient along the dropped term, and the deviance rises by `released_gradient[j] * w[j]`. The card
    is also spared the term's penalty, so

        drop_gains[j] = penalty_unit * penalty[j] - released_gradient[j] * w[j]

    `scan.best_shape` combines these with the sums of a new shape, to tell what the shape gains as a further term, and
    what it gains in the place of each term `j`.

    The card may ask `max_questions` questions. More terms on a question make more bands, and `band_cost` stands for
    those. It is no part of `DraftCard.cost`, and counts in these places only:

        the change                                   in its estimate   in the test after the refit
        a further term on a question that has some   paid              no
        a term in the place of another               no                no
        a drop                                       refunded          refunded
    """

    def __init__(self, draft: DraftCard, max_questions: int, band_cost: float) -> None:
        self.draft = draft
        self.band_cost = band_cost
        self.penalty_unit = draft.penalty_unit
        fit = draft.fit

        released_gradient = fit.coefficients / fit.inverse_hessian.diagonal()[:, None]
        rise_in_deviance = (released_gradient * fit.coefficients).sum(axis=1)
        drop_gains = np.zeros(fit.n_terms)  # dropping `NO_TERM` gains nothing
        for position, term in enumerate(draft.terms, start=1):
            drop_gains[position] = self.penalty_unit * term.penalty - rise_in_deviance[position]
        self._present = scan.PresentTerms(
            inverse_hessian=fit.inverse_hessian,
            pending_step=fit.pending_step,
            released_gradient=released_gradient,
            drop_gains=drop_gains,
            ridge=fit.training_set.ridge,
        )
        self._limit = _QuestionLimit(draft, max_questions)

    def _terms_on(self, question: CandidateQuestion) -> scan.QuestionTerms:
        """Return the terms that the draft already has on one question, and the gates that read it."""
        positions = []
        shapes = []
        for position, term in enumerate(self.draft.terms, start=1):
            gate = term.question.gate
            if term.question is question:
                positions.append(position)
                shapes.append(term.shape)
            elif gate and gate.parent is question:
                positions.append(scan.GATE)
                shapes.append(gate.passes.astype(np.float64))
        has_terms = any(position != scan.GATE for position in positions)
        return scan.QuestionTerms(
            positions=np.array(positions, np.intp),
            shapes=np.array(shapes).reshape(len(positions), question.n_bins),
            is_in_a_band=question.is_in_a_band,
            counts=question.counts,
            fewest_rows=fewest_rows_of_a_line(question.n_real_rows),
            most_bands=self.draft.most_bands,
            has_order=not question.sorts_levels,
            band_cost=self.band_cost if has_terms else 0.0,
        )

    def _can_ask_under(self, gate: Gate) -> bool:
        """Return whether a gate leaves its own question sound bands. The term that made its cut may have gone since."""
        return scan.has_sound_bands(gate.passes.astype(np.float64), self._terms_on(gate.parent), NO_TERM)

    def best_change_on(self, question: CandidateQuestion, must_part_values: bool = False) -> CardChange:
        """Return the best term on one question, as a further term or in the place of a present one.

        The gain is minus infinity if no term on the question is allowed. With `must_part_values`, a term that only
        sets the gaps or the other levels apart is not.
        """
        if question.gate and not self._can_ask_under(question.gate):
            return CardChange(-np.inf, added=None, dropped=NO_TERM)
        fit = self.draft.fit
        directions = self.draft.directions
        histogram = scan.build_histogram(question.bins, question.n_bins, fit.row_stats)
        shapes, penalties = question.all_shapes(histogram, fit.n_outputs)
        signs = question.required_signs(directions, len(shapes))
        if must_part_values:
            penalties = np.where([question.parts_values(shape) for shape in shapes], penalties, np.inf)
        gain, index, dropped, centre = scan.best_shape(
            histogram,
            shapes,
            self.penalty_unit * penalties,
            signs,
            directions.output(fit.n_outputs),
            self._present,
            self._limit.within_limit(question),
            self._terms_on(question),
        )
        shape = shapes[index]
        penalty = penalties[index]
        if dropped in self._limit.last_required_terms and not question.parts_values(shape):
            dropped = NO_TERM  # A flag for the gaps may join that term, but cannot stand in for it.
        if question.gate:
            # The shape is centred on the rows that pass the gate. The last bin holds the others, which get nothing.
            shape = np.append(shape - centre, 0)
            penalty += GATE_PENALTY
            gain -= self.penalty_unit * GATE_PENALTY
        return CardChange(gain, CardTerm(question, shape, penalty, int(signs[index])), dropped)

    def _best_drop(self) -> CardChange:
        """Return the drop of the term that is least worth its bands, among those whose question would remain."""
        gains = np.where(self._limit.keeps_every_question(), self._present.drop_gains + self.band_cost, 0)
        gains[NO_TERM] = 0
        return CardChange(gains.max(), added=None, dropped=int(gains.argmax()))

    def apply_first_that_pays(self, changes: Sequence[CardChange]) -> DraftCard | None:
        """Refit with each of these changes and with the best drop, the most promising first, until one pays.

        A change pays if the cost falls under this draft's penalty unit. A drop also pays if the cost rises by less than
        `band_cost`. Return the changed draft, or `None` if no change pays.
        """
        draft = self.draft
        if not draft.terms:  # a first question is taken whatever it gains
            best = max(changes, key=lambda change: change.gain)
            if best.gain == -np.inf:
                return None
            return draft.changed(best.added, best.dropped)

        for change in sorted([*changes, self._best_drop()], key=lambda change: -change.gain):
            if not change.gain > self.penalty_unit / _NEGLIGIBLE:
                continue
            changed = draft.changed(change.added, change.dropped)
            refund = self.band_cost if change.added is None else 0.0
            if changed.cost(self.penalty_unit) < draft.cost(self.penalty_unit) + refund:
                return changed
        return None
