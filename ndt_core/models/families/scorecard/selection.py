"""Chooses a card's terms: each change is the one that gains most once all weights are refitted, less its charge."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from ndt_core.arrays import Floats
from ndt_core.models.directions import Directions, leads
from ndt_core.models.families.scorecard.fit import Fit, Lesson
from ndt_core.models.families.scorecard.gates import gated_topics
from ndt_core.models.families.scorecard.scan import amounts_of, best_change, gate_gains, histogram, sorted_shapes
from ndt_core.models.families.scorecard.topics import FLAG, GATED, SORTED_LEVEL, Term, Topic, topics_of
from ndt_core.stopping import stop_if_asked

_CAUTION = 0.2  # of the charges, as a teacher's labels hold less noise than the table's
_WORTH = 0.0005  # of the loss with no question, that a further term on a question must gain, as it makes more bands
_STALLED = 0.002  # of the loss. The path ends once two further questions together gain less
_IN_REACH = 24  # topics whose terms are judged exactly, on a wider table
_SHORTLIST = 8  # topics that are looked at again after the first change for a further question
_THOROUGH = 10  # questions. Later ones add little, so less is spent on them
_MOST_CHANGES, _MOST_TRIES = 5, 3  # for each further question, and to find one that does as it promised


@dataclass(frozen=True, eq=False)
class Draft:
    """A card before its points are made whole. The fit's first term is the intercept, and `terms` are the others."""

    terms: tuple[Term, ...]
    fit: Fit
    directions: Directions

    def changed(self, added: Term | None, dropped: int) -> "Draft":
        """With any further term, and without the fit's term `dropped`, unless that is the intercept.

        A term whose weight then goes against its column's direction is dropped too. With more than two classes, one
        whose weight would pass the event's gets the event's instead.
        """
        terms = (*(term for place, term in enumerate(self.terms, 1) if place != dropped), *filter(None, [added]))
        values = None if added is None else added.shape.astype(np.float32)[added.topic.bins]
        draft = replace(self, terms=terms, fit=(fit := self.fit.changed(values, dropped or None)))
        signs = np.array([0, *(term.sign for term in terms)])[:, None]
        if not (wrong := (signs * leads(fit.weights, self.directions.event) < 0).any(axis=1)).any():
            return draft
        if len(fit.scores) == 1:
            return draft.changed(None, int(wrong.argmax()))

        def held(weights: Floats) -> Floats:
            own = weights[:, [self.directions.event]]
            return np.where(signs * (own - weights) < 0, own, weights)

        return replace(draft, fit=Fit(fit.lesson, fit.values, held(fit.weights)).settled(held))


def asked(terms: Sequence[Term]) -> list[Topic]:
    """The questions: the topics of these terms, each after the one that its "only if" reads."""
    return list(dict.fromkeys(topic for term in terms for topic in term.topic.needs))


@dataclass(frozen=True, eq=False)
class Change:
    gain: float
    added: Term | None
    dropped: int


def _with_sorted(topic: Topic, sums: Floats, outputs: int) -> tuple[Floats, Floats]:
    """A category's shapes and their charges, with those that come from sorting its levels."""
    further = sorted_shapes(sums, outputs, topic.seen)
    charges = [FLAG + SORTED_LEVEL * len(further)] * len(further)
    return np.concatenate([topic.shapes, further]), np.concatenate([topic.charges, charges])


class Search:
    """Each topic's best change to one draft, if there may be `most` questions. `floor` is the charge for more bands."""

    def __init__(self, draft: Draft, most: int, floor: float) -> None:
        fit, self.terms, self.directions, self.floor = draft.fit, draft.terms, draft.directions, floor
        self.draft, self.fit, self.unit = draft, fit, _CAUTION * fit.chance
        self.released = fit.weights / fit.inverse.diagonal()[:, None]
        self.refunds = np.array([0.0, *(self.unit * term.charge for term in self.terms)])
        self.refunds[1:] -= (self.released * fit.weights).sum(axis=1)[1:]
        # For each question, whether it stays when each term is dropped.
        self.stays = {topic: np.ones(len(self.refunds), np.intp) for topic in asked(self.terms)}
        for topic, stays in self.stays.items():
            if len(users := [n for n, term in enumerate(self.terms, 1) if topic in term.topic.needs]) == 1:
                stays[users] = 0
        self.spare = most - sum(self.stays.values(), np.zeros(len(self.refunds), np.intp))

    def best_on(self, topic: Topic) -> Change:
        sums = histogram(topic.bins, topic.size, self.fit.amounts)
        shapes, charges, signs = topic.shapes, topic.charges, topic.rises * self.directions.sign(topic.bands.column)
        if topic.is_sorted:
            shapes, charges = _with_sorted(topic, sums, len(self.fit.scores))
            signs = np.zeros(len(charges), np.intp)
        places = [place for place, term in enumerate(self.terms, 1) if term.topic is topic]
        own = np.array([self.terms[place - 1].shape for place in places]).reshape(len(places), topic.size)
        allowed = self.spare >= sum(1 - self.stays.get(each, 0) for each in topic.needs)
        refunds = np.append(-self.floor * bool(places), self.refunds[1:])
        gain, place, dropped, centre = best_change(
            sums,
            shapes,
            self.unit * charges,
            signs,
            self.directions.output(len(self.fit.scores)),
            (self.fit.inverse, self.fit.pending, self.released, refunds, self.fit.lesson.ridge),
            allowed,
            (own, np.array(places, np.intp), topic.seen, not topic.is_sorted),
        )
        shape, gating = (np.append(shapes[place] - centre, 0), GATED) if topic.gate else (shapes[place], 0)
        return Change(
            gain - self.unit * gating, Term(topic, shape, charges[place] + gating, int(signs[place])), dropped
        )

    def best_drop(self) -> Change:
        """Of the terms whose question stays, the one that is least worth its bands."""
        gains = np.where(self.spare == self.spare[0], self.refunds + self.floor, 0)
        gains[0] = 0
        return Change(gains.max(), None, int(gains.argmax()))

    def tried(self, change: Change) -> Draft | None:
        """The changed draft, if its loss falls by more than its charges rise. A first question is always taken."""
        changed = self.draft.changed(change.added, change.dropped)
        before, after = (
            each.fit.loss + self.unit * sum(term.charge for term in each.terms) for each in (self.draft, changed)
        )
        return changed if after < before + self.floor * (change.added is None) or not self.terms else None


def _promising(fit: Fit, topics: list[Topic], unit: float) -> list[Topic]:
    """The topics that would gain most if the card's weights stayed as they are."""
    outputs, promise = len(fit.scores), []
    amounts = amounts_of(fit.pulls, fit.curvature, fit.values[:1])
    for topic in topics:
        sums, shapes, charges = histogram(topic.bins, topic.size, amounts), topic.shapes, topic.charges
        if topic.is_sorted:
            shapes, charges = _with_sorted(topic, sums, outputs)
        promise.append(gate_gains(sums, shapes, unit * charges, outputs, 1, fit.lesson.ridge)[0])
    return [topics[place] for place in np.sort(np.argsort(promise, kind="stable")[-_IN_REACH:])]


def _improved(draft: Draft, topics: list[Topic], search: Callable[[Draft], Search], changes: int) -> Draft:
    """The draft after the best few changes."""
    for _ in range(changes):
        found = search(draft)
        ranked = sorted(map(found.best_on, topics), key=lambda change: -change.gain)
        least = found.unit / 20 if draft.terms else -np.inf
        best = sorted([*ranked[:_MOST_TRIES], *[found.best_drop()] * bool(draft.terms)], key=lambda each: -each.gain)
        if (changed := next(filter(None, (found.tried(each) for each in best if each.gain > least)), None)) is None:
            break
        draft, topics, questions = changed, [each.added.topic for each in ranked if each.added], asked(changed.terms)
        others = [topic for topic in topics if topic not in questions]
        topics = [topic for topic in topics if topic in questions][:_SHORTLIST] + others[: _SHORTLIST // 2]
    return draft


def select(lesson: Lesson, questions: int, directions: Directions) -> Iterator[Draft]:
    """The draft of at most one question, of at most two, and so on."""
    draft = Draft((), lesson.first_fit(), directions)
    topics = list(topics_of(lesson.columns, lesson.real))
    every = [topic for topic in topics if directions.allows(topic.bands.column, topic.bands.role)]
    floor, is_done, in_reach = _WORTH * draft.fit.loss, not every, every
    losses = [np.inf, np.inf]
    for most in range(1, questions + 1):
        stop_if_asked()
        if not is_done:
            unit = _CAUTION * draft.fit.chance
            if len(every) > _IN_REACH and (most <= 4 or most % 2):
                in_reach = _promising(draft.fit, every, unit)
            topics = list(dict.fromkeys([*in_reach, *asked(draft.terms)]))
            if most <= _THOROUGH or most % 2:
                topics += gated_topics(draft.fit, draft.terms, topics, directions.signs, unit)
            search = partial(Search, most=most, floor=floor)
            better = _improved(draft, topics, search, _MOST_CHANGES if most <= _THOROUGH else 2)
            losses.append(better.fit.loss)
            is_done, draft = better is draft or losses[-3] < (1 + _STALLED) * losses[-1], better
        yield draft
