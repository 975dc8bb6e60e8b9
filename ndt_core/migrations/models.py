"""Brings a stored model of version 1, 2 or 3 up to version 4."""

import hashlib
import json
import math
from typing import Any

import numpy as np

Json = dict[str, Any]

_NUMBER_ROLES = ("value", "date", "month", "weekday", "hour")
# The fields of version 3 that hold whole numbers. A card's "start" does too, and every other number is a float.
_WHOLE_NUMBERS = {
    *("parent", "features", "event", "rest", "century", "counts", "level_bins", "tally", "held_out_rows"),
    *("points", "when", "output", "columns", "children", "turns"),
}


def upgrade(model: Json, version: int) -> Json:
    if version == 1:
        model = _from_version_1(model)
    # Version 3 only added forms and fields to version 2.
    return _from_version_3(model)


# Version 1 to 2.


def node_order(nodes: list[Json]) -> list[int]:
    """Return the place among a tree's `nodes` in version 1 of each node as later versions number them."""
    order = [0]
    for node in nodes:
        if node.get("condition"):
            order += [node["no"], node["yes"]]
    if sorted(order) != list(range(len(nodes))):
        raise ValueError("the nodes do not form a tree")
    return order


def _feature(feature: Json) -> Json:
    """Version 1 had a role for one level and a role for unseen levels. Both are sets now."""
    column = feature["column"]
    fill = feature.get("fill", 0.0)
    if feature["role"] == "level":
        return {"column": column, "role": "set", "levels": [feature.get("level", "")]}
    if feature["role"] == "other":
        return {"column": column, "role": "set", "other": 1.0}
    if feature["role"] == "code":
        return {"column": column, "role": "code", "fill": fill, "other": fill}
    return {"column": column, "role": feature["role"], "fill": fill}


def _tree(body: Json) -> Json:
    """A node held its rows' weight in each class. It now holds the logarithms of their smoothed shares."""
    nodes = body["nodes"]
    order = node_order(nodes)
    decisions = []
    for place, node in enumerate(nodes):
        if node.get("condition"):
            decisions.append({"parent": order.index(place), **node["condition"]})
    smoothed = np.array([nodes[place]["weights"] for place in order], float) + 0.5
    if smoothed.min() <= 0:
        raise ValueError("a weight is negative")
    values = np.log(smoothed / smoothed.sum(axis=1, keepdims=True))
    values[[decision["parent"] for decision in decisions]] = 0  # Only a leaf adds anything.
    return {"form": "rules", "link": "identity", "trees": [{"decisions": decisions, "values": values.tolist()}]}


def _adtrees(body: Json) -> Json:
    trees = []
    for tree in body["trees"]:
        decisions = []
        values = [[tree["root"]]]
        for decision in tree["decisions"]:
            decisions.append({"parent": decision["parent"], **decision["condition"]})
            values += [[decision["no"]], [decision["yes"]]]
        trees.append({"decisions": decisions, "values": values})
    return {"form": "rules", "link": "half_log_odds", "trees": trees}


def _network(body: Json) -> Json:
    """Version 1 kept a logistic regression as a network of one layer, with the intercepts in its last column."""
    layers = body["network"]["layers"]
    scaling = body["scaling"]
    if min(scaling["scale"], default=1) <= 0:
        raise ValueError("a scale is not positive")
    if len(layers) != 1:
        return {"form": "network", **scaling, **body["network"]}
    weights = np.array(layers[0], float)
    return {
        "form": "linear",
        "centre": scaling["centre"],
        "coefficients": (weights[:, :-1] / np.array(scaling["scale"])).tolist(),
        "intercepts": weights[:, -1].tolist(),
    }


def _from_version_1(old: Json) -> Json:
    model = dict(old)  # A field that is not known stays, so that the reader refuses it by name.
    encoder = model.pop("encoder")
    body = model.pop("body")
    convert = {"tree": _tree, "adtree": _adtrees, "network": _network}[body["form"]]
    rule = {"task": "classification", "classes": model.pop("classes"), "class_weights": model.pop("class_weights")}
    return model | {
        "decision": rule,
        "encoder": {"inputs": encoder["inputs"]},
        "features": [_feature(feature) for feature in encoder["features"]],
        "predictor": convert(body),
    }


# Version 3 to 4.


def as_written(value: Any, is_whole: bool = False) -> Any:
    """Return a model with its numbers as a run wrote them, where another tool has made 1 of 1.0, or 1.0 of 1."""
    if isinstance(value, dict):
        whole_fields = _WHOLE_NUMBERS
        if value.get("form") == "card":
            whole_fields = whole_fields | {"start"}
        return {name: as_written(field, name in whole_fields) for name, field in value.items()}
    if isinstance(value, list):
        return [as_written(item, is_whole) for item in value]
    if type(value) is int and not is_whole:
        return float(value)
    if type(value) is float and is_whole and value.is_integer():
        return int(value)
    return value


def is_unchanged(model: Json, checksum: object) -> bool:
    """Whether a model of version 3, with its numbers `as_written`, is the one that a run exported."""
    text = json.dumps(model, sort_keys=True)
    return checksum == hashlib.sha256(text.encode()).hexdigest() and not model.get("changed_by_hand")


def _without_cell(feature: Json, threshold: float) -> Json:
    """A test's fill only marks the side that gaps take. Early releases used one of the column's own values for it."""
    below = float(math.floor(threshold))
    fill = below
    if feature.get("fill", 0.0) > threshold:
        fill = max(below + 1, math.nextafter(threshold, math.inf))
    return {"column": feature["column"], "role": feature["role"], "fill": fill}


def _rules_without_cells(predictor: Json, old_features: list[Json]) -> tuple[Json, list[Json]]:
    """Return the rules and their features, with no test on one number that quotes a cell."""
    features = list(old_features)
    trees = []
    for tree in predictor["trees"]:
        decisions = []
        for decision in tree["decisions"]:
            place = decision["features"][0]
            first = old_features[place]
            is_held = first.get("low") is not None or first.get("high") is not None
            is_one_number = decision["coefficients"] == [1] and first["role"] in _NUMBER_ROLES and not is_held
            if is_one_number and decision["features"] == [place] and place >= 0:
                features.append(_without_cell(first, decision["threshold"]))
                decision = decision | {"features": [len(features) - 1]}
            elif max(decision["features"]) >= len(old_features):
                raise ValueError("there is no such feature")
            decisions.append(decision)
        trees.append(tree | {"decisions": decisions})
    return predictor | {"trees": trees}, features


def _encoder_with_derivations(old: Json) -> Json:
    """Version 3 had a field for the correction of spectra, which is one kind of derivation in version 4."""
    encoder = dict(old)
    spectra = encoder.pop("spectra", None)
    if spectra is not None:
        encoder["derived"] = [{"kind": "spectra"} | spectra]
    return encoder


def _from_version_3(old: Json) -> Json:
    model = dict(old)
    # These three belong to the training, and version 3 kept them beside it.
    of_training = {name: model.pop(name) for name in ("changed_by_hand", "weight", "count") if name in model}
    if model.get("training"):
        model["training"] = model["training"] | of_training
    model["encoder"] = _encoder_with_derivations(model["encoder"])
    if model["predictor"]["form"] == "rules":
        model["predictor"], model["features"] = _rules_without_cells(model["predictor"], model["features"])
    return model
