"""Picks the model to take: the one that asks the fewest questions among those within the margin of the best.

Cross-validation has picked the sizes that are on offer. The repetitions' scores say which of them are good enough.
"""

from collections.abc import Callable, Mapping
from dataclasses import replace

from ndt_core.decision.choices import Choices, check_margin
from ndt_core.decision.decision import Decision, Objection, Reason, Recommendation
from ndt_core.decision.offers import Offer, offers
from ndt_core.decision.score_words import shows_above_zero
from ndt_core.study.answer import Judge
from ndt_core.study.study import Study

READABLE_QUESTIONS = 10  # the most that can be read aloud

_PICKED_ANEW = (
    "This run was made by an earlier method, and keeps its own models. Its model to take was worked out anew from "
    "those, by today's rule, and may not be the one that the run first gave. For other sizes, start a new run from it."
)


class _Shortlist:
    """Narrows the offers down, and notes why each one left."""

    def __init__(self, offers: list[Offer]) -> None:
        self.left = offers
        self.objections: dict[Offer, Objection] = {}

    def demand(self, objection: Objection, is_met: Callable[[Offer], bool]) -> bool:
        """Drop the offers that fail a demand, and say whether any met it. A demand that none meets is waived."""
        meeting = [offer for offer in self.left if is_met(offer)]
        if not meeting:
            return False
        for offer in self.left:
            if offer not in meeting:
                self.objections[offer] = objection
        self.left = meeting
        return True

    def demand_ranking(self, within: float) -> None:
        """Drop the offers that rank rows worse than the best one left does, by more than `within`."""
        best = max(offer.ranking or 0 for offer in self.left)
        self.demand("ranking", lambda offer: offer.ranking is None or offer.ranking >= best - within)

    def highest_scoring(self) -> Offer:
        return max(self.left, key=lambda offer: (offer.score, -offer.questions))

    def shortest(self) -> Offer:
        return min(self.left, key=lambda offer: (offer.questions, -offer.score, offer.size))


def _sheet_may_stand_in(judge: Judge, all_offers: list[Offer]) -> bool:
    """Return whether plain rules are only probably enough, and only at a length that nobody would read aloud."""
    readable_rules = [offer for offer in all_offers if offer.is_plain and offer.questions <= READABLE_QUESTIONS]
    return judge.answer == "probably_yes" and not any(judge.is_good_enough(offer.score) for offer in readable_rules)


def _pick(judge: Judge, shortlist: _Shortlist, choices: Choices) -> Offer:
    """Make one demand after another, the weightiest first, and return the best of the offers that are left."""
    takes_a_sheet = _sheet_may_stand_in(judge, shortlist.left)
    shortlist.demand("score", lambda offer: not judge.fails_on_later_rows(offer.score))
    least_excess = min(choices.excess(offer.size, offer.questions) for offer in shortlist.left)
    shortlist.demand("too big", lambda offer: choices.excess(offer.size, offer.questions) == least_excess)

    # However well it scores, a model is of no use if its cut-off can reach hardly anybody.
    all_use_capacity = all(offer.uses_capacity for offer in shortlist.left)
    shortlist.demand("goal", lambda offer: offer.uses_capacity)

    # A yes calls for plain rules, unless the capacity has just ruled out the very rules on which it rests.
    rules_are_left = any(offer.is_plain and judge.is_good_enough(offer.score) for offer in shortlist.left)
    if judge.answer in ("yes", "probably_yes") and (all_use_capacity or rules_are_left):
        shortlist.demand("not plain", lambda offer: offer.is_plain or (takes_a_sheet and offer.is_rate_sheet))

    if judge.metric_is_blind:
        shortlist.demand_ranking(judge.margin / 2)

    def serves_goal(offer: Offer) -> bool:
        # No goal has judged a black box, as those are not sized by one.
        return offer.serves_goal and not (choices.goal and offer.is_black_box)

    # The analyst has said how long the model may be, so there is no call for a shorter one.
    if choices.limits_length:
        shortlist.demand("goal", serves_goal)
        return shortlist.highest_scoring()

    # Where no readable model is within the margin, the score is all that is left to go by.
    if not judge.metric_is_blind and not shortlist.demand("score", lambda offer: judge.is_good_enough(offer.score)):
        return shortlist.highest_scoring()
    if not shortlist.demand("black box", lambda offer: not offer.is_black_box):
        return shortlist.highest_scoring()

    # Probabilities get sorted and acted on, so a model must rank well too; and all but best if none serves the goal.
    if shortlist.demand("goal", serves_goal):
        shortlist.demand_ranking(judge.margin)
    else:
        shortlist.demand_ranking(judge.margin / 8)
    return shortlist.shortest()


def _reason(judge: Judge, take: Offer, choices: Choices) -> Reason:
    is_good_enough = judge.is_good_enough(take.score)
    if judge.board.plan.settings.shape:
        return "shape"
    if choices.limits_length:
        return "size"
    if judge.board.plan.settings.has_directions and not is_good_enough:
        return "obeys directions"
    if take.is_black_box and judge.says_no:
        return "only black boxes"
    if not is_good_enough:
        return "best"
    if not take.serves_goal:
        return "ranks well"
    return "shortest"


def _passed_over(all_offers: list[Offer], take: Offer, shortlist: _Shortlist) -> dict[str, Objection]:
    """Return, for each family, its best model that scores more than `take` and is no bigger, with the objection."""
    best_by_family: dict[str, Offer] = {}
    for offer in sorted(all_offers, key=lambda offer: offer.score):
        is_no_bigger = offer.questions <= take.questions or offer.size < take.size
        if offer.score > take.score and is_no_bigger:
            best_by_family[offer.name] = offer

    objections: dict[str, Objection] = {}
    for offer in best_by_family.values():
        objections[offer.key] = "questions"
        if offer.questions <= take.questions and offer in shortlist.objections:
            objections[offer.key] = shortlist.objections[offer]
    return objections


def recommend(judge: Judge, all_offers: list[Offer], choices: Choices) -> Recommendation:
    """Return the recommendation among these offers. Its list of what to export is left empty."""
    shortlist = _Shortlist(all_offers)
    take = _pick(judge, shortlist, choices)
    recommendation = Recommendation(
        take=take.key,
        reason=_reason(judge, take, choices),
        contender=take.name,
        offered=(),
        readable=None,
        passed_over=_passed_over(all_offers, take, shortlist),
    )
    if judge.answer == "no_signal":
        return replace(recommendation, contender=judge.baseline)

    short_rules = [offer for offer in all_offers if offer.is_plain and offer.questions <= READABLE_QUESTIONS]
    short_rules = [offer for offer in short_rules if not judge.fails_on_later_rows(offer.score)]
    if not short_rules:
        return recommendation
    readable = max(short_rules, key=lambda offer: (offer.score, -offer.questions))
    return replace(recommendation, readable=readable.key)


def sheet_for_paper(judge: Judge, by_key: Mapping[str, Offer], recommendation: Recommendation) -> Offer | None:
    """Return the best short rate sheet, if the model to take is a black box and no short rules stand in as well."""
    if not by_key[recommendation.take].is_black_box:
        return None
    sheets = [offer for offer in by_key.values() if offer.is_rate_sheet and offer.questions <= READABLE_QUESTIONS]
    sheets = [offer for offer in sheets if not judge.fails_on_later_rows(offer.score)]
    if not sheets:
        return None
    sheet = max(sheets, key=lambda offer: offer.score)
    if recommendation.readable and not shows_above_zero(sheet.score - by_key[recommendation.readable].score):
        return None
    return sheet


def _one_of_each_family(decision: Decision, recommendation: Recommendation) -> tuple[str, ...]:
    """Return a key for each family: of the model to take, or else the readable one, or else the family's best."""
    keys = []
    for name in decision.by_family:
        obeying = [candidate.key for candidate in decision.obeying(name)]
        allowed = [candidate.key for candidate in decision.allowed(name)]
        if recommendation.take in obeying:
            keys.append(recommendation.take)
        elif recommendation.readable is not None and recommendation.readable in allowed:
            keys.append(recommendation.readable)
        elif obeying:
            keys.append(allowed[-1])
    return tuple(keys)


def with_recommendation(study: Study, decision: Decision) -> Decision:
    """Return the decision with a recommendation for its own margin. This needs no rows, and fits nothing."""
    board = study.board
    if study.plan.settings.sweep_only:
        seed_tree = decision.best(board.seed_tree)
        recommendation = Recommendation(
            take=seed_tree.key, reason="best", contender=seed_tree.name, offered=(), readable=None, passed_over={}
        )
    else:
        judge = Judge(board, decision.choices.margin)
        recommendation = recommend(judge, offers(board, decision), decision.choices)
        if not study.plan.is_current:
            recommendation = replace(recommendation, caveat=_PICKED_ANEW)
    offered = _one_of_each_family(decision, recommendation)
    return replace(decision, recommendation=replace(recommendation, offered=offered))


def at_margin(study: Study, decision: Decision, margin: float) -> Decision:
    """Return the decision for any margin. At its own margin it keeps the recommendation that it has."""
    if margin == decision.choices.margin:
        return decision
    check_margin(margin)
    return with_recommendation(study, replace(decision, choices=replace(decision.choices, margin=margin)))
