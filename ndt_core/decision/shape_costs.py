"""What the analyst's shape costs the card and the rate sheet, each at the size at which it is offered."""

from dataclasses import dataclass
from typing import Any

from ndt_core.decision.decision import Decision
from ndt_core.study.scoreboard import Scoreboard
from ndt_core.tasks.estimate import Estimate


@dataclass(frozen=True)
class ShapeCost:
    """What one model would gain in the repetitions, at the same size, if it were spared the shape or a demand of it."""

    name: str
    setting: str  # its size in words
    whole: Estimate
    by_demand: dict[str, Estimate]  # each with the other demands kept, so they need not add up to the whole


def shape_costs(board: Scoreboard, decision: Decision) -> list[ShapeCost]:
    """Return the cost for each offered model that has the shape, that of the model to take first."""
    costs = []
    for name, contender in board.contenders.items():
        if contender.shape and name in decision.offered:
            candidate = decision.offered[name]
            by_demand = board.shape_costs(name, candidate.step)
            whole = by_demand.pop("shape")
            costs.append(ShapeCost(name, candidate.model.identity.setting, whole, by_demand))
    return sorted(costs, key=lambda cost: cost.name != decision.recommended.name)


def shape_as_json(board: Scoreboard, decision: Decision) -> dict[str, Any]:
    """Return the shape and its costs for a run's summary."""
    costs = shape_costs(board, decision)
    shape = board.contenders[costs[0].name].shape
    by_model = {}
    for cost in costs:
        by_demand = {demand: estimate.as_json() for demand, estimate in cost.by_demand.items()}
        by_model[cost.name] = {"setting": cost.setting, "cost": cost.whole.as_json(), "costs": by_demand}
    return {
        "bands": shape.bands,
        "must": list(shape.must),
        "no_only_if": shape.no_only_if,
        "cost": costs[0].whole.as_json(),
        "models": by_model,
    }
