"""A study and a decision as plain values, as `run --json` prints them. docs/interface.md lists the keys."""

from dataclasses import asdict
from typing import Any

from ndt_core.analysis.strategy_lines import strategy_lines
from ndt_core.decision.candidate import CHECKLIST, EDITED, Candidate
from ndt_core.decision.decision import Decision
from ndt_core.decision.offers import Offer
from ndt_core.decision.scaling import scale_summary
from ndt_core.decision.shape_costs import shape_as_json
from ndt_core.decision.verdict import Verdict
from ndt_core.models.description.zones import review_of
from ndt_core.models.evaluation.subgroups import subgroups_as_json
from ndt_core.models.words.checklist_wording import checklist_as_json
from ndt_core.study.scoreboard import Scoreboard
from ndt_core.study.targets import directed_outcome
from ndt_core.tasks.estimate import Estimate

Json = dict[str, Any]

_SIDES = ("both", "only_model", "only_this", "neither")  # in the order of `Comparison.sides`


def _estimate(estimate: Estimate | None) -> Json | None:
    if estimate is None:
        return None
    return estimate.as_json()


def _study(board: Scoreboard) -> Json:
    plan = board.plan
    summary: Json = {
        "target": plan.settings.target,
        "task": plan.task.name,
        "protocol": plan.settings.protocol,
        "metric": plan.metric,
        "depth": plan.depth,
        "repeats": len(board.records),
        "rows": plan.rows,
        "classes": plan.task.class_counts,
        "repairs": [repair.as_json() for repair in plan.preparation.repairs],
        "left_out": [asdict(entry) for entry in plan.left_out],
        "gammas": [float(gamma) for gamma in plan.gammas],
        "curve": {"score": board.curves.mean(axis=0).tolist(), "agreement": board.mean_agreement},
        "gamma_star": float(board.gamma_star),
        "agreement": board.mean_agreement[board.gamma_star_step],
        "scores": {name: board.mean(name) for name in board.outcomes},
    }
    if plan.settings.exposure is not None:
        summary["exposure"] = plan.settings.exposure
    errors = board.typical_errors()
    if errors:
        summary["errors"] = errors
    others = [name for name in board.outcomes if name != board.seed_tree]
    summary["gains"] = {name: board.gain(name, board.seed_tree).as_json() for name in others}
    return summary


def _offer(offer: Offer) -> Json:
    return {key: getattr(offer, key) for key in ("name", "setting", "size", "questions", "score")}


def _verdict(verdict: Verdict | None, margin: float) -> Json | None:
    if verdict is None:
        return None
    price = verdict.price
    readable = None
    if verdict.readable and verdict.readable_cost:
        readable = _offer(verdict.readable) | {"cost": verdict.readable_cost.as_json()}
    return {
        "answer": verdict.answer,
        "price": {**price.gain.as_json(), "rules": price.rules, "rival": price.rival},
        "remedy": verdict.remedy,
        "recommended": verdict.recommended,
        "model": _offer(verdict.take),
        "readable": readable,
        "headline": verdict.headline,
        "text": verdict.text,
        "margin": margin,
    }


def _acting(decision: Decision) -> Json:
    """Return what follows from acting on the model to take."""
    goal = decision.choices.goal
    take = decision.to_take
    assert goal and take.consequences
    consequences = asdict(take.consequences)
    for drawn_only in ("curve", "profit_curve", "bands", "calibration"):
        del consequences[drawn_only]
    price = None
    if decision.money_price:
        money = decision.money_price
        price = {**asdict(money.difference), "rules": money.rules, "rival": money.rival}
    return {
        "event": goal.event,
        "goal": goal.numbers,
        "model": take.name,
        "cutoff": take.model.decision_rule.cutoff,
        "review": list(review_of(take.model.decision_rule) or ()) or None,
        **consequences,
        "strategy": [line.as_json() for line in strategy_lines(take)],
        "missed": take.consequences.events - take.consequences.caught,
        "price": price,
    }


def _directions(board: Scoreboard) -> Json:
    settings = board.plan.settings
    return {
        "increasing": list(settings.increasing),
        "decreasing": list(settings.decreasing),
        "towards": directed_outcome(settings, board.plan.classes).event_name,
        "cost": _estimate(board.directions_cost),
    }


def _own_model(own: Candidate, decision: Decision) -> Json:
    """Return how one of the analyst's own models stands against the model to take."""
    goal = decision.choices.goal
    comparison = own.gains.get(decision.to_take.key)  # There is none if it has learnt from every row.
    summary: Json = {"score": _estimate(own.score), "gain": _estimate(comparison.gain if comparison else None)}
    if goal and goal.money:
        summary["profit"] = _estimate(own.consequences.profit if own.consequences else None)
        summary["profit_gain"] = _estimate(comparison.profit if comparison else None)
    if comparison and comparison.sides:
        summary["sides"] = {}
        for side, (rows, events) in zip(_SIDES, comparison.sides, strict=True):
            summary["sides"][side] = {"rows": rows, "events": events}
    if goal:
        summary["strategy"] = [line.as_json() for line in strategy_lines(own)]
    if own.name == EDITED:
        summary["cost"] = _estimate(own.cost.gain if own.cost else None)
        summary["edits"] = list(own.edits)
    if own.name == CHECKLIST:
        summary |= {"cost": summary["gain"], "edits": []} | checklist_as_json(own.model.wording)
    if decision.choices.by:
        summary |= subgroups_as_json(own.subgroups)
    return summary


def _test(board: Scoreboard, decision: Decision) -> Json:
    """Return how each final model does on the analyst's own test rows."""
    assert decision.choices.test
    models = {}
    for name, candidate in decision.judged.items():
        assert candidate.model.training
        promised = candidate.model.training.promised
        models[name] = {metric: estimate.as_json() for metric, estimate in promised.items()}
    return {
        "file": decision.choices.test.name,
        "rows": decision.held_out_rows,
        "model": decision.to_take.name,
        "scores": {name: metrics[board.plan.metric] for name, metrics in models.items()},
        "metrics": models,
    }


def summarise(board: Scoreboard, decision: Decision, verdict: Verdict | None) -> Json:
    """Return all but the notices."""
    choices = decision.choices
    offered = decision.offered
    summary = _study(board)
    summary["sizes"] = {name: candidate.model.size for name, candidate in offered.items() if not candidate.is_own}
    summary["wilcoxon"] = [asdict(test) for test in board.paired_tests()]
    summary["verdict"] = _verdict(verdict, choices.margin)
    summary["rests_on"] = [asdict(reliance) for reliance in decision.rests_on]
    if choices.test:
        summary["test"] = _test(board, decision)
    if decision.suggestions is not None:
        summary["suggestions"] = decision.suggestions.as_json()
    if choices.goal:
        summary["decision"] = _acting(decision)
    if decision.scaled_card:
        summary["scaled"] = scale_summary(decision.scaled_card)
    if board.plan.settings.has_directions:
        summary["directions"] = _directions(board)
    if board.plan.settings.shape:
        summary["shape"] = shape_as_json(board, decision)

    summary["reversals"] = []
    for name, candidate in offered.items():
        for column in candidate.model.reversals or ():
            summary["reversals"].append({"model": name, "column": column})

    if choices.by:
        summary |= subgroups_as_json(decision.recommended.subgroups)
    for name, candidate in offered.items():
        if candidate.is_own:
            summary[name] = _own_model(candidate, decision)
    return summary
