"""Reads a model's file, of any version."""

import json
import os
from dataclasses import replace
from pathlib import Path

from pydantic import ValidationError

from ndt_core.errors import InputError
from ndt_core.models.evaluation.unusual_rows import CHANGED_BY_HAND
from ndt_core.models.model import FORMAT, VERSION, Model
from ndt_core.models.schemas import v1, v2, v3
from ndt_core.stored import unknown_fields

_SCHEMAS: dict[int, type[v1.StoredModel | v2.StoredModel]] = {1: v1.StoredModel, 2: v2.StoredModel, 3: v3.StoredModel}
_NOT_A_MODEL = "This is not a Tree or Not model. Give a JSON file that a run exported."
_DAMAGED = "This model file is damaged or cut short. Export the model again."
_UNKNOWN = (
    "This model file has a field that this installation does not know, {}. Upgrade tree-or-not, or export the model "
    "again."
)


def load_model(path: str | os.PathLike[str]) -> Model:
    """Load a model that a run exported.

    Parameters
    ----------
    path : str or path-like
        A JSON file from `run --export`, the Predict page or `model.save`, of this or any earlier release.

    Returns
    -------
    Model
        The model, with the way in which its table was read.

    Raises
    ------
    InputError
        If the file cannot be read, is damaged, or comes from a later release.

    Examples
    --------
    >>> from ndt_core import analyze, load_model
    >>> from tempfile import TemporaryDirectory
    >>> model = analyze("sample_data/penguins.csv", "species", depth=2, repeats=2, sweep_only=True).model()
    >>> with TemporaryDirectory() as folder:
    ...     model.save(f"{folder}/tree.json")
    ...     load_model(f"{folder}/tree.json").classes
    ('Adelie', 'Chinstrap', 'Gentoo')
    """
    try:
        return parse_model(Path(path).read_bytes())
    except OSError as error:
        raise InputError(f'Cannot read "{path}": {error.strerror}. Check the path.') from error


def _vouched_for(model: Model, stored: v3.StoredModel, checksum: object) -> Model:
    """A file that was changed by hand still scores, but what was promised and guaranteed was for another model."""
    if checksum == stored.checksum() and not stored.changed_by_hand:
        return replace(model, remarks=stored.remarks)
    training = model.training and replace(model.training, promised={}, held_out_rows=0, changed_by_hand=True)
    return replace(model, training=training, remarks=(CHANGED_BY_HAND,))


def parse_model(data: bytes) -> Model:
    try:
        content = json.loads(data)
    except (ValueError, RecursionError) as error:
        raise InputError(_DAMAGED if FORMAT.encode() in data[:200] else _NOT_A_MODEL) from error
    if not isinstance(content, dict) or content.get("format") != FORMAT:
        raise InputError(_NOT_A_MODEL)
    version = content.get("version")
    if type(version) is not int or version < 1:
        raise InputError(_DAMAGED)
    if version > VERSION:
        raise InputError(
            f"This model file has format version {version}, and this installation reads up to {VERSION}. "
            "Upgrade tree-or-not."
        )
    if extra := content.keys() - {"format", "version", "model", *["checksum"] * (version > 2)}:
        raise InputError(_UNKNOWN.format(f'"{min(extra)}"'))
    try:
        stored = _SCHEMAS[version].model_validate(content.get("model"))
        model = Model(*stored.load())
        return _vouched_for(model, stored, content.get("checksum")) if isinstance(stored, v3.StoredModel) else model
    except ValidationError as error:
        names = unknown_fields(error)
        raise InputError(_UNKNOWN.format(f'"{names[0]}"') if names else _DAMAGED) from error
    except (ValueError, LookupError) as error:
        raise InputError(_DAMAGED) from error
