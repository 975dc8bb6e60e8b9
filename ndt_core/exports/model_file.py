"""A model as versioned JSON."""

import json
import math
import os
from pathlib import Path

from pydantic import TypeAdapter

from ndt_core.errors import InputError
from ndt_core.models.adtree import ADTrees
from ndt_core.models.model import Model
from ndt_core.models.neural_tree import NeuralTree
from ndt_core.models.seed_tree import SeedTree

FORMAT, VERSION = "tree-or-not model", 1
_ADAPTER = TypeAdapter(Model)
_ROLES = {
    "numeric": {"value", "gap"},
    "categorical": {"level", "other", "gap", "code"},
    "date": {"date", "month", "weekday", "hour", "gap"},
}


def model_json(model: Model) -> str:
    content = {"format": FORMAT, "version": VERSION, "model": _ADAPTER.dump_python(model, mode="json")}
    return json.dumps(content, ensure_ascii=False, allow_nan=False, indent=1) + "\n"


def load_model(path: str | os.PathLike[str]) -> Model:
    """Load a model that `run --export` or the Predict page wrote."""
    try:
        return parse_model(Path(path).read_bytes())
    except OSError as error:
        raise InputError(f'Cannot read "{path}": {error.strerror}. Check the path.') from error


def _finite(text: str) -> float:
    if not math.isfinite(value := float(text)):
        raise ValueError(text)
    return value


def parse_model(data: bytes) -> Model:
    damaged = "This model file is damaged or cut short. Export the model again."
    try:
        content = json.loads(data, parse_float=_finite, parse_constant=_finite)
    except (ValueError, RecursionError) as error:
        raise InputError(damaged if FORMAT.encode() in data[:200] else _NOT_A_MODEL) from error
    if not isinstance(content, dict) or content.get("format") != FORMAT:
        raise InputError(_NOT_A_MODEL)
    version = content.get("version")
    if isinstance(version, int) and version > VERSION:
        raise InputError(
            f"This model file has format version {version}, and this installation reads up to {VERSION}. "
            "Upgrade tree-or-not."
        )
    try:
        model = _ADAPTER.validate_python(content.get("model"))
    except ValueError as error:
        raise InputError(damaged) from error
    if version != VERSION or not is_whole(model):
        raise InputError(damaged)
    return model


_NOT_A_MODEL = "This is not a Tree or Not model. Give a JSON file from `run --export` or the Predict page."


def is_whole(model: Model) -> bool:
    """Whether every index and shape in the model fits."""
    encoder, body, classes = model.encoder, model.body, len(model.classes)
    width = len(encoder.features)
    if classes < 2 or len(model.class_weights) != classes or min(model.class_weights) <= 0:
        return False
    for feature in encoder.features:
        source = encoder.by_name.get(feature.column)
        if source is None or feature.role not in _ROLES[source.kind]:
            return False
        if feature.role == "level" and feature.level not in source.levels:
            return False
    if isinstance(body, NeuralTree):
        return _network_is_whole(body, width, classes)
    for condition in body.conditions:
        if not 0 < len(condition.features) == len(condition.coefficients):
            return False
        if not all(0 <= feature < width for feature in condition.features):
            return False
    return _adtrees_are_whole(body, classes) if isinstance(body, ADTrees) else _tree_is_whole(body, classes)


def _network_is_whole(body: NeuralTree, width: int, classes: int) -> bool:
    layers, scaling = body.network.layers, body.scaling
    if scaling.centre.shape != (width,) or scaling.scale.shape != (width,) or not scaling.scale.all():
        return False
    for layer in layers:
        if layer.ndim != 2 or layer.shape[1] != width + 1:
            return False
        width = len(layer)
    return width == classes and len(layers) == len(body.network.steepness) + 1


def _adtrees_are_whole(body: ADTrees, classes: int) -> bool:
    return len(body.trees) == (1 if classes == 2 else classes) and all(
        0 <= decision.parent <= 2 * k for tree in body.trees for k, decision in enumerate(tree.decisions)
    )


def _tree_is_whole(body: SeedTree, classes: int) -> bool:
    links = [(index, child) for index, node in enumerate(body.nodes) if node.condition for child in (node.no, node.yes)]
    return (
        sorted([0, *(child for _, child in links)]) == list(range(len(body.nodes)))
        and all(parent < child for parent, child in links)
        and all(condition.coefficients == (1,) for condition in body.conditions)
        and all(len(node.weights) == classes and min(node.weights) >= 0 for node in body.nodes)
    )
