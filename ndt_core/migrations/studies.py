"""Brings the source, the plan and the records of a run of version 1, 2 or 3 up to version 4."""

from typing import Any

from ndt_core.migrations.steps import preparation_from, upgrade_notice
from ndt_core.migrations.text_notices import notices_from

Json = dict[str, Any]

# The method by which the release that wrote each version made its runs.
METHOD_OF_VERSION = {1: 1, 2: 3, 3: 4}

# Versions 1 and 2 do not say what their contenders are: name, title, name in a sentence, and kind.
_CONTENDERS = (
    ("majority", "Majority class", "guessing the commonest class", "baseline"),
    ("mean", "Mean", "guessing the mean", "baseline"),
    ("tree", "Seed tree", "the seed tree", "rules"),
    ("tuned_tree", "Tuned tree", "the tuned tree", "rules"),
    ("adtree", "One-column ADTree", "the one-column ADTree", "rules"),
    ("sparse_adtree", "Sparse ADTree", "the sparse ADTree", "slanted"),
    ("logistic", "Logistic regression", "logistic regression", "linear"),
    ("linear", "Linear regression", "linear regression", "linear"),
    ("ndt", "Smoothed tree (NDT)", "the smoothed tree", "smooth"),
    ("network", "Neural network", "a small neural network", "smooth"),
    ("boosting", "Gradient boosting", "gradient boosting", "ensemble"),
)
_ROLES = {"tree": "seed", "ndt": "smoothed", "network": "network"}
_NOT_EXPORTED = ("majority", "mean", "network", "boosting")


def names_in(plan: Json) -> list[str]:
    """Return the names of the columns and classes of a plan in today's format."""
    settings = plan["settings"]
    set_aside = [settings["target"], *settings.get("drop", ()), settings.get("group"), settings.get("time")]
    return [*plan["columns"], *plan["task"].get("classes", ()), *(name for name in set_aside if name is not None)]


def upgrade_source(source: Json, version: int, names: list[str]) -> Json:
    if version >= 3:
        return source | {"notices": [upgrade_notice(notice) for notice in source.get("notices", ())]}
    return source | {"notices": notices_from(source["notices"], names)}


def _early_contenders(plan: Json) -> Json:
    absent = ("mean", "linear") if "classes" in plan["task"] else ("majority", "logistic")
    contenders = {}
    for name, title, in_a_sentence, kind in _CONTENDERS:
        is_in_sweep = name in ("tree", "ndt")
        if name in absent or (plan["settings"].get("sweep_only") and not is_in_sweep):
            continue
        contenders[name] = {
            "name": name,
            "title": title,
            "in_a_sentence": in_a_sentence,
            "kind": kind,
            "exported": name not in _NOT_EXPORTED,
            "trained": name == "ndt",
            "role": _ROLES.get(name),
        }
    return contenders


def upgrade_plan(old: Json, version: int) -> Json:
    plan = dict(old)
    if version == 1:
        classes = plan.pop("classes")
        plan["task"] = {"classes": classes, "counts": plan.pop("class_counts"), "weighted": plan.pop("weighted")}
    plan["task"] = {name: value for name, value in plan["task"].items() if name != "name"}
    if version < 3:
        plan["contenders"] = _early_contenders(plan)
        plan["notices"] = notices_from(plan["notices"], names_in(plan))
    else:
        plan["notices"] = [upgrade_notice(notice) for notice in plan["notices"]]

    plan["preparation"] = preparation_from(plan["settings"])
    plan["method"] = METHOD_OF_VERSION[version]
    contenders = {}
    for contender in plan["contenders"].values():
        contenders[contender["name"]] = {name: value for name, value in contender.items() if name != "edition"}
    return plan | {"contenders": contenders}


def _size_today(name: str, size: int, rounds: int, n_trees: int) -> int:
    """Version 1 counted a tree's splits and an ADTree's terms. Add the values and thresholds that go with them."""
    if name in ("tree", "tuned_tree", "boosting", "majority"):
        return 2 * size + 1
    if name == "adtree":
        return 3 * size + n_trees
    if name == "sparse_adtree":
        decisions = min(rounds * n_trees, size)  # at most, as repeated decisions were merged
        return size + 2 * decisions + min(decisions, size - decisions) + n_trees
    return size


def _outcome_from_version_1(outcome: Json, name: str) -> Json:
    n_classes = len(outcome["confusion"])
    n_trees = 1 if n_classes == 2 else n_classes
    path = []
    for rounds, step in enumerate(outcome.get("ladder", ()), 1):
        path.append(step | {"size": _size_today(name, step["size"], rounds, n_trees)})
    best_step = max(range(len(path)), key=lambda step: path[step]["validation"], default=0)
    return {
        "metrics": outcome["metrics"],
        "diagnostics": outcome["confusion"],
        "size": _size_today(name, outcome["size"], best_step + 1, n_trees),
        "setting": outcome.get("choice", ""),
        "columns": outcome.get("columns", []),
        "path": path,
    }


def upgrade_record(record: Json, version: int) -> Json:
    if "record" in record:  # From version 2 on, the store kept a record beside its rows' scores.
        return record["record"] | {"by_row": record["by_row"], "lasting": record.get("lasting", {})}
    if version > 1:
        return record
    outcomes = {name: _outcome_from_version_1(outcome, name) for name, outcome in record["outcomes"].items()}
    by_gamma = [_outcome_from_version_1(outcome, "ndt") for outcome in record["by_gamma"]]
    return record | {"outcomes": outcomes, "by_gamma": by_gamma}
