"""How release 0.2 picked the model to take. It stored no recommendation, so its runs get theirs here."""

import math
from typing import Any, NamedTuple

from ndt_core.migrations.early_scores import EarlyScores

Json = dict[str, Any]

_READABLE_QUESTIONS = 10


class _Option(NamedTuple):
    name: str
    step: int
    size: int
    questions: int
    score: float
    serves_goal: bool
    does_well_on_validation: bool  # in score and in ranking, it is within the margin there

    @property
    def key(self) -> str:
        return f"{self.name} {self.step}"


def _size_of_rules(model: Json) -> int:
    """Count the values that a reader must note, and the thresholds, weights and levels of the conditions."""
    inputs = {source["name"]: source for source in model["encoder"]["inputs"]}
    size = 0
    for tree in model["predictor"]["trees"]:
        parents = [decision["parent"] for decision in tree["decisions"]]
        for node, values in enumerate(tree["values"]):
            only_passes_rows_on = parents.count(node) == 1 and not any(values)
            size += not only_passes_rows_on
        for decision in tree["decisions"]:
            size += len(decision["features"]) > 1  # A sum has a threshold besides its weights.
            for place in decision["features"]:
                feature = model["features"][place]
                source = inputs[feature["column"]]
                if feature["role"] != "set" or source.get("ordered"):
                    size += 1
                else:  # A set is read by the shorter of its two sides.
                    listed = len(feature.get("levels", ()))
                    size += max(min(listed, len(source.get("levels", ())) - listed), 1)
    return size


def _size(model: Json) -> int:
    predictor = model["predictor"]
    if predictor["form"] == "rules":
        return _size_of_rules(model)
    level_scores = sum(max(len(feature.get("scores", ())) - 1, 0) for feature in model["features"])
    if predictor["form"] == "network":
        return level_scores + sum(len(unit) for layer in predictor["layers"] for unit in layer)
    weights = sum(weight != 0 for output in predictor["coefficients"] for weight in output)
    intercepts = len(predictor["intercepts"])
    return level_scores + weights + (1 if intercepts == 2 else intercepts)


def _allowed_options(scores: EarlyScores, final: Json, name: str) -> tuple[list[_Option], list[_Option]]:
    """Return all of a family's models, and those within any size that was asked for, or else the smallest."""
    best_on_validation = final["best_validation_score"]
    bar = math.inf if best_on_validation is None else best_on_validation - scores.margin
    options = []
    for candidate in final["candidates"][name]:
        model = candidate["model"]
        decisions = [decision for tree in model["predictor"].get("trees", ()) for decision in tree["decisions"]]
        options.append(
            _Option(
                name=name,
                step=candidate["step"],
                size=_size(model),
                questions=sum(len(decision["features"]) for decision in decisions),
                score=scores.step_score(name, candidate["step"]),
                serves_goal=candidate["serves_goal"],
                does_well_on_validation=(candidate["validation_score"] or 0) > bar
                and candidate["ranking_loss"] < scores.margin,
            )
        )
    most = final["choices"]["size"] or math.inf
    return options, [option for option in options if option.size <= most] or options[:1]


def _take(scores: EarlyScores, allowed: dict[str, list[_Option]], choices: Json) -> _Option:
    """Return the model with the fewest numbers among those within the margin, or else the best."""
    best = {name: options[-1] for name, options in allowed.items()}
    if choices["size"]:

        def merit(option: _Option) -> tuple[int, bool, float]:
            return -max(option.size, choices["size"]), option.serves_goal and option.name != "ndt", option.score

        return max(best.values(), key=merit)
    if scores.metric_is_blind():
        return best[max(best, key=lambda name: scores.mean(name, "roc_auc"))]

    good_families = [name for name in allowed if scores.is_good_enough(scores.mean(name))]
    good = []
    for name in good_families:
        small = [option for option in allowed[name] if option.does_well_on_validation and option.serves_goal]
        good += [option for option in (*small[:1], best[name]) if scores.is_good_enough(option.score)]
    if not good:
        return max((best[name] for name in good_families or best), key=lambda option: option.score)
    if choices["goal"]:  # No goal has judged the NDT.
        good = [option for option in good if option.name != "ndt"] or good
    return min(good, key=lambda option: (not option.serves_goal, option.size))


def early_recommendation(study: Json, final: Json, margin: float) -> Json:
    """Return the recommendation for `final` models of version 3 that release 0.1 or 0.2 made."""
    scores = EarlyScores(study, margin)
    contenders = study["plan"]["contenders"]
    everything = []
    allowed = {}
    for name in scores.models:
        if name in final["candidates"]:
            options, allowed[name] = _allowed_options(scores, final, name)
            everything += options

    take = _take(scores, allowed, final["choices"])
    offered = [take.key if name == take.name else allowed[name][-1].key for name in final["candidates"]]
    recommendation: Json = {
        "take": take.key,
        "reason": "size" if final["choices"]["size"] else "best",
        "contender": take.name,
        "offered": offered,
        "readable": None,
        "passed_over": {},
    }
    if scores.finds_no_signal():
        return recommendation | {"contender": scores.baseline}

    plain = [option for option in everything if contenders[option.name]["kind"] == "rules"]
    short = [option for option in plain if option.questions <= _READABLE_QUESTIONS]
    if short:
        recommendation["readable"] = max(short, key=lambda option: (option.score, -option.questions)).key

    # Those releases kept no model of boosting or of the network, even where nothing else was good enough.
    is_good_enough = scores.is_good_enough(scores.mean(take.name))
    if not is_good_enough and not final["choices"]["size"] and not scores.metric_is_blind():
        good = [name for name in scores.models if scores.is_good_enough(scores.mean(name))]
        only = " or ".join(contenders[name]["in_a_sentence"] for name in good)
        recommendation["contender"] = min(good, key=scores.typical_size)
        recommendation["caveat"] = f"Only {only} comes within the margin, and this run did not keep it."
    return recommendation
