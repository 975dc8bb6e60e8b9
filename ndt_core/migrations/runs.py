"""Turns the final models of a run of version 1, 2 or 3 into a decision of version 4."""

from typing import Any

import numpy as np

from ndt_core.migrations import UnknownContenderError, models
from ndt_core.migrations.early_advice import early_recommendation
from ndt_core.migrations.early_scores import EarlyScores
from ndt_core.migrations.studies import METHOD_OF_VERSION, names_in, upgrade_plan, upgrade_record, upgrade_source

Json = dict[str, Any]

_OWN_IDENTITIES = {
    "edited": {"name": "edited", "title": "Edited card", "in_a_sentence": "the edited card", "setting": ""},
    "policy": {"name": "policy", "title": "Today's policy", "in_a_sentence": "today's policy", "setting": ""},
}
_NO_SCORES_BY_ROW = (
    "This run comes from an earlier release, which kept no scores by row. Its intervals come from the spread between "
    "repetitions, and are about twice as wide. Launch it again for a firmer answer."
)


# Version 1 to 3. Each step leaves the models themselves in today's format.


def _exported_step(scores: EarlyScores, name: str) -> tuple[int, str]:
    """Version 1 exported the simplest step within half a point of the best mean validation score."""
    if name == "ndt":
        return scores.gamma_step, f"gamma {scores.plan['gammas'][scores.gamma_step]:g}"
    if name == "tree":
        return 0, f"depth {scores.plan['depth']}"
    by_repetition = [[step["validation"] for step in outcome["path"]] for outcome in scores.outcomes(name)]
    on_validation = np.mean(by_repetition, axis=0)
    step = int(np.argmax(on_validation >= on_validation.max() - 0.005))
    if name == "logistic":
        return step, f"C = {(0.03, 1, 100)[step]}"
    if name == "tuned_tree":
        return step, f"depth {step + 1}"
    return step, "1 round" if step == 0 else f"{step + 1} rounds"


def _candidate_from_version_1(old: Json, name: str, scores: EarlyScores) -> Json:
    body = old["model"]["body"]
    support = old["support"]
    if body["form"] == "tree":
        support = [[support[0][place] for place in models.node_order(body["nodes"])]]
    step, setting = _exported_step(scores, name)
    return {
        "model": models.upgrade(old["model"], 1),
        "step": step,
        "setting": setting,
        "support": support,
        "held_out": {scores.plan["metric"]: old["held_out_score"]},
        "calibration": old["calibration"],
        "validation_score": None,
        "ranking_loss": 0.0,
        "serves_goal": True,
    }


def _leaf_from_version_1(leaf: Json, nodes: list[Json]) -> Json:
    """Version 1 named leaves and decisions alike by their places among the nodes."""
    decisions = [place for place, node in enumerate(nodes) if node.get("condition")]
    near = [[decisions.index(place), rows] for place, rows in leaf["near"]]
    return leaf | {"leaf": models.node_order(nodes).index(leaf["leaf"]), "near": near}


def _final_from_version_1(old: Json, study: Json) -> Json:
    scores = EarlyScores(study, margin=0)
    nodes = old["models"]["tree"]["model"]["body"]["nodes"]
    return {
        "candidates": {name: [_candidate_from_version_1(kept, name, scores)] for name, kept in old["models"].items()},
        "best_validation_score": None,
        "fitted_rows": old["fitted_rows"],
        "held_out_rows": old["held_out_rows"],
        "leaves": [_leaf_from_version_1(leaf, nodes) for leaf in old["leaves"]],
        "choices": {"goal": None, "size": None, "refit_all": False},
        "money_price": None,
        "advice": 1,
    }


def _final_from_later_version(old: Json, version: int) -> Json:
    def with_todays_model(candidate: Json) -> Json:
        return candidate | {"model": models.upgrade(candidate["model"], version)}

    final = {"advice": 2} | old  # Version 3 says which release's rule picks the model to take.
    final["candidates"] = {name: list(map(with_todays_model, kept)) for name, kept in old["candidates"].items()}
    for name in _OWN_IDENTITIES:
        if old.get(name):
            final[name] = old[name] | {"final": with_todays_model(old[name]["final"])}
    return final


# Version 3 to 4.


def _estimate(estimate: Json | None) -> Json | None:
    """An estimate with no interval had null for its ends."""
    if estimate is None:
        return None
    return {part: value for part, value in estimate.items() if value is not None}


def _comparison(comparison: Json | None) -> Json | None:
    if comparison is None:
        return None
    return comparison | {"gain": _estimate(comparison["gain"]), "profit": _estimate(comparison["profit"])}


def _breakdown(breakdown: Json) -> Json:
    groups = []
    for group in breakdown["groups"]:
        measures = {name: _estimate(estimate) for name, estimate in group["measures"].items()}
        groups.append(group | {"measures": measures})
    return breakdown | {"groups": groups}


def _candidate(old: Json, identity: Json, final: Json) -> Json:
    # The first two served the advice of 0.2, and the third was for the ADTree's rounded card.
    dropped = ("validation_score", "ranking_loss", "printed", "setting")
    candidate = {name: value for name, value in old.items() if name not in dropped}
    breakdowns = final.get("subgroups", {}).get(f"{identity['name']} {old['step']}", [])
    return candidate | {
        "model": {"identity": identity, "content": old["model"]},
        "subgroups": [_breakdown(breakdown) for breakdown in breakdowns],
    }


def _own_candidate(own: Json, name: str, final: Json) -> Json:
    return _candidate(own["final"], _OWN_IDENTITIES[name], final) | {
        "score": _estimate(own["score"]),
        "gains": {key: _comparison(comparison) for key, comparison in own["gains"].items()},
        "edits": own["edits"],
        "tries": own["tries"],
        "cost": _comparison(own["cost"]),
        "over_policy": _comparison(own["over_policy"]),
    }


def _candidates(final: Json, plan: Json) -> list[Json]:
    candidates = []
    for name, kept in final["candidates"].items():
        names = {part: plan["contenders"][name][part] for part in ("name", "title", "in_a_sentence")}
        candidates += [_candidate(old, names | {"setting": old["setting"]}, final) for old in kept]
    for name in _OWN_IDENTITIES:
        if final.get(name):
            candidates.append(_own_candidate(final[name], name, final))
    return candidates


class OldRun:
    """A finished run whose plan and records are in today's format already, and whose final models are not."""

    def __init__(self, plan: Json, records: list[Json], final: Json, version: int) -> None:
        unknown = {name for record in records for name in record["outcomes"]} - plan["contenders"].keys()
        if unknown:
            raise UnknownContenderError(min(unknown))
        row_variance = final.get("row_variance")
        if row_variance is None and plan["settings"].get("time") is None:
            notice = {"kind": "earlier release", "template": _NO_SCORES_BY_ROW}
            plan = plan | {"notices": [*plan["notices"], notice]}
        # Version 3 may hold an earlier release's run that 0.3 has imported. Its "advice" is that release's version.
        plan = plan | {"method": METHOD_OF_VERSION[final.get("advice", version)]}
        self.study: Json = {"plan": plan, "records": records, "row_variance": row_variance}
        if version == 1:
            self._final = _final_from_version_1(final, self.study)
        else:
            self._final = _final_from_later_version(final, version)

    def decision(self, margin: float) -> Json:
        final = self._final
        return {
            "choices": final["choices"] | {"margin": margin},
            "candidates": _candidates(final, self.study["plan"]),
            "fitted_rows": final["fitted_rows"],
            "held_out_rows": final["held_out_rows"],
            "leaves": final["leaves"],
            "money_price": final["money_price"],
            "recommendation": early_recommendation(self.study, final, margin),
        }


def upgrade_run(old: Json, version: int) -> Json:
    """Return all that a run file holds in today's format."""
    rest = dict(old)  # A field that is not known stays, so that the reader refuses it.
    plan = upgrade_plan(rest.pop("plan"), version)
    records = [upgrade_record(record, version) for record in rest.pop("records")]
    run = OldRun(plan, records, rest.pop("showcase" if version == 1 else "final"), version)
    source = upgrade_source(rest.pop("source"), version, names_in(plan))
    decision = run.decision(rest.pop("margin"))
    return rest | {"study": run.study, "decision": decision, "source": source}
