"""Reads a model, from a file of its own or from within a stored run."""

import json
import os
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from ndt_core import migrations
from ndt_core.errors import InputError
from ndt_core.models.evaluation.training_summary import TrainingSummary
from ndt_core.models.evaluation.unusual_rows import CHANGED_BY_HAND
from ndt_core.models.model import FORMAT, Identity, Model
from ndt_core.models.stored_checks import check_whole
from ndt_core.models.stored_model import StoredModel, checksum
from ndt_core.models.words.own_words import OwnWords
from ndt_core.stored import from_content, stored_by, unknown_fields
from ndt_core.tables.encoding.encoder import Encoder
from ndt_core.tables.encoding.features import Feature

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


def _model_from(stored: StoredModel) -> Model:
    """Return the model itself. Raises a `ValueError` or a `LookupError` if its parts do not fit together."""
    features = tuple(feature.as_a(Feature) for feature in stored.features)
    training = None
    if stored.training is not None:
        training = stored.training.as_a(TrainingSummary)
    model = Model(
        target=stored.target,
        encoder=stored.encoder.as_a(Encoder),
        form=stored.predictor.load(features),
        decision_rule=stored.decision.load(),
        training=training,
        remarks=stored.remarks,
        own_words=stored.own_words.as_a(OwnWords),
    )
    check_whole(model.encoder, model.form, model.decision_rule, model.training)
    return model


def _as_changed_by_hand(model: Model) -> Model:
    """Return the model without its promises and guarantees, which were made for another. It scores only if forced."""
    training = model.training
    if training is not None:
        training = replace(training, promised={}, held_out_rows=0, score=None, changed_by_hand=True)
    return replace(model, training=training, remarks=(CHANGED_BY_HAND,))


def _file_content(data: bytes) -> dict[str, Any]:
    try:
        content = json.loads(data)
    except (ValueError, RecursionError) as error:
        if FORMAT.encode() in data[:200]:
            raise InputError(_DAMAGED) from error
        raise InputError(_NOT_A_MODEL) from error
    if not isinstance(content, dict) or content.get("format") != FORMAT:
        raise InputError(_NOT_A_MODEL)
    unknown = content.keys() - {"format", "version", "checksum", "model"}
    if unknown:
        raise InputError(_UNKNOWN.format(f'"{min(unknown)}"'))
    return content


def parse_model(data: bytes) -> Model:
    """Return the model in a file of any release."""
    content = _file_content(data)
    try:
        file = migrations.upgrade_model_file(content)
        stored = StoredModel.model_validate(file.model)
        model = _model_from(stored)
    except migrations.TooNewError as error:
        raise InputError(f"This model file {error}. Upgrade tree-or-not.") from error
    except ValidationError as error:
        unknown = unknown_fields(error)
        if unknown:
            raise InputError(_UNKNOWN.format(f'"{unknown[0]}"')) from error
        raise InputError(_DAMAGED) from error
    except (ValueError, LookupError) as error:
        raise InputError(_DAMAGED) from error
    # The checksum is that of the content as the schema writes it, so the file's layout makes no difference.
    if file.is_vouched_for or file.checksum == checksum(stored.content()):
        return model
    return _as_changed_by_hand(model)


def _write_with_identity(model: Model) -> dict[str, Any]:
    return {"identity": asdict(model.identity), "content": model.content}


def _read_with_identity(stored: dict[str, Any]) -> Model:
    model = _model_from(StoredModel.model_validate(stored["content"]))
    return replace(model, identity=from_content(Identity, stored["identity"]))


# How a model is stored within a run, where no file's name tells which model it is.
WITH_ITS_IDENTITY = stored_by(_write_with_identity, _read_with_identity)
