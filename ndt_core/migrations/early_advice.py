"""How releases 0.2 and 0.3 picked the model to take. They stored no recommendation, so their runs get theirs here."""

import math
from collections.abc import Callable
from typing import Any

from ndt_core.migrations.early_options import Option, allowed, options_of
from ndt_core.migrations.early_scores import EarlyScores

Json = dict[str, Any]
Families = dict[str, list[Option]]

_READABLE_QUESTIONS = 10
_PICKED_ANEW = (
    "This run comes from an earlier release. Its model to take was worked out anew, and may not be the one that the "
    "run first gave."
)


# Release 0.2 took the model with the fewest numbers among those within the margin, or else the best.


def _take_of_0_2(scores: EarlyScores, families: Families, final: Json) -> Option:
    choices = final["choices"]
    best = {name: allowed(families[name])[-1] for name in scores.models if name in families}
    if choices["size"]:

        def merit(option: Option) -> tuple[int, bool, float]:
            return -option.excess, option.serves_goal and option.name != "ndt", option.score

        return max(best.values(), key=merit)
    if scores.metric_is_blind():
        return best[max(best, key=lambda name: scores.mean(name, "roc_auc"))]

    best_on_validation = final["best_validation_score"]
    bar = math.inf if best_on_validation is None else best_on_validation - scores.margin

    def does_well_on_validation(option: Option) -> bool:
        return option.validation_score > bar and option.ranking_loss < scores.margin and option.serves_goal

    good_families = [name for name in best if scores.is_good_enough(scores.mean(name))]
    good = []
    for name in good_families:
        small = list(filter(does_well_on_validation, allowed(families[name])))
        good += [option for option in (*small[:1], best[name]) if scores.is_good_enough(option.score)]
    if not good:
        return max((best[name] for name in good_families or best), key=lambda option: option.score)
    if choices["goal"]:  # No goal has judged the NDT.
        good = [option for option in good if option.name != "ndt"] or good
    return min(good, key=lambda option: (not option.serves_goal, option.size))


def _advice_of_0_2(scores: EarlyScores, families: Families, final: Json) -> Json:
    take = _take_of_0_2(scores, families, final)
    advice = {"take": take.key, "reason": "best", "contender": take.name, "passed_over": {}}
    if final["choices"]["size"]:
        return advice | {"reason": "size"}
    if scores.is_good_enough(scores.mean(take.name)) or scores.finds_no_signal():
        return advice

    # Those releases kept no model of boosting or of the network, even where nothing else was good enough.
    good = [name for name in scores.models if scores.is_good_enough(scores.mean(name))]
    only = " or ".join(scores.plan["contenders"][name]["in_a_sentence"] for name in good)
    advice["caveat"] = f"Only {only} comes within the margin, and this run did not keep it."
    if not scores.metric_is_blind():
        advice["contender"] = min(good, key=scores.typical_size)
    return advice


# Release 0.3 took the model with the fewest questions among those that met its demands.


class _Shortlist:
    """Narrows the options down, and notes why each one left. A demand that none meets is waived."""

    def __init__(self, options: list[Option]) -> None:
        self.left = options
        self.objections: dict[str, str] = {}

    def demand(self, objection: str, is_met: Callable[[Option], bool]) -> bool:
        meeting = list(filter(is_met, self.left))
        if meeting:
            self.objections |= {option.key: objection for option in self.left if option not in meeting}
            self.left = meeting
        return bool(meeting)

    def demand_ranking(self, within: float) -> None:
        best = max(option.ranking or 0 for option in self.left)
        self.demand("ranking", lambda option: option.ranking is None or option.ranking >= best - within)

    def highest_scoring(self) -> Option:
        return max(self.left, key=lambda option: (option.score, -option.questions))


def _take_of_0_3(scores: EarlyScores, shortlist: _Shortlist, choices: Json) -> Option:
    def serves_goal(option: Option) -> bool:
        return option.serves_goal and not (choices["goal"] and option.is_black_box)

    least_excess = min(option.excess for option in shortlist.left)
    shortlist.demand("too big", lambda option: option.excess == least_excess)
    if scores.answer() == "yes":
        shortlist.demand("not plain", lambda option: option.is_plain)
    is_blind = scores.metric_is_blind()
    if is_blind:
        shortlist.demand_ranking(scores.margin / 2)

    if choices["size"] or choices["questions"]:
        shortlist.demand("goal", serves_goal)
        return shortlist.highest_scoring()
    if not is_blind and not shortlist.demand("score", lambda option: scores.is_good_enough(option.score)):
        return shortlist.highest_scoring()
    if not shortlist.demand("black box", lambda option: not option.is_black_box):
        return shortlist.highest_scoring()
    any_serves_goal = shortlist.demand("goal", serves_goal)
    shortlist.demand_ranking(scores.margin if any_serves_goal else scores.margin / 8)
    return min(shortlist.left, key=lambda option: (option.questions, -option.score, option.size))


def _reason_of_0_3(scores: EarlyScores, take: Option, choices: Json) -> str:
    is_good_enough = scores.is_good_enough(take.score)
    if choices["size"] or choices["questions"]:
        return "size"
    if scores.has_directions and not is_good_enough:
        return "obeys directions"
    if take.is_black_box and scores.answer() == "no":
        return "only black boxes"
    if not is_good_enough:
        return "best"
    return "shortest" if take.serves_goal else "ranks well"


def _advice_of_0_3(scores: EarlyScores, options: list[Option], choices: Json) -> Json:
    shortlist = _Shortlist(options)
    take = _take_of_0_3(scores, shortlist, choices)

    # Each family's best model that scores more and is no bigger has been passed over.
    better_by_family = {}
    for option in sorted(options, key=lambda option: option.score):
        if option.score > take.score and (option.questions <= take.questions or option.size < take.size):
            better_by_family[option.name] = option
    passed_over = {}
    for option in better_by_family.values():
        passed_over[option.key] = "questions"
        if option.questions <= take.questions:
            passed_over[option.key] = shortlist.objections.get(option.key, "questions")

    reason = _reason_of_0_3(scores, take, choices)
    return {"take": take.key, "reason": reason, "contender": take.name, "passed_over": passed_over}


# What both releases did with the model to take.


def _offered(families: Families, take: str, readable: str | None) -> list[str]:
    """Return a key for each family: of the model to take, or else the readable one, or else the family's best."""
    offered = []
    for options in families.values():
        obeying = [option.key for option in options if option.obeys_directions]
        small_enough = [option.key for option in allowed(options)]
        if take in obeying:
            offered.append(take)
        elif readable is not None and readable in small_enough:
            offered.append(readable)
        elif obeying:
            offered.append(small_enough[-1])
    return offered


def early_recommendation(study: Json, final: Json, margin: float) -> Json:
    """Return the recommendation that release 0.3 showed for `final` models, whichever release had made them."""
    scores = EarlyScores(study, margin)
    choices = final["choices"]
    families = {name: options_of(scores, final, name) for name in final["candidates"]}
    if study["plan"]["settings"].get("sweep_only"):
        take = allowed(families["tree"])[-1].key
        advice: Json = {"take": take, "reason": "best", "contender": "tree", "passed_over": {}}
        return advice | {"readable": None, "offered": _offered(families, take, None)}

    options = [option for name in scores.models for option in families.get(name, ()) if option.obeys_directions]
    is_from_0_3 = final["advice"] == 3
    if is_from_0_3 or choices.get("questions"):
        advice = _advice_of_0_3(scores, options, choices)
    else:
        advice = _advice_of_0_2(scores, families, final)
    if final["advice"] == 1 or (not is_from_0_3 and choices.get("questions")):
        advice["caveat"] = f"{_PICKED_ANEW} {advice.get('caveat', '')}".strip()

    readable = None
    short = [option for option in options if option.is_plain and option.questions <= _READABLE_QUESTIONS]
    if scores.finds_no_signal():
        advice["contender"] = scores.baseline
    elif short:
        readable = max(short, key=lambda option: (option.score, -option.questions)).key
    offered = _offered(families, advice["take"], readable if is_from_0_3 else None)
    return advice | {"readable": readable, "offered": offered}
