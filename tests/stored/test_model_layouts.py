"""A model of version 3 keeps its promises however a tool lays it out, and loses them if it is changed."""

import json
from pathlib import Path

import pytest

from ndt_core import InputError
from ndt_core.models.model_file import parse_model

FILES = [file for file in sorted(Path(__file__).parent.glob("v3/**/*.json")) if file.stem != "summary"]
pytestmark = pytest.mark.parametrize("file", FILES, ids=lambda path: f"{path.parent.name}-{path.stem}")


def parsed(content):
    return parse_model(json.dumps(content, indent=2, sort_keys=True).encode())


def shortest(text):
    number = float(text)
    return int(number) if number.is_integer() and text != "-0.0" else number


@pytest.mark.parametrize("spelling", [{"parse_float": shortest}, {"parse_int": float}], ids=["1", "1.0"])
def test_another_spelling_of_its_numbers_is_no_change(file, spelling):
    content = json.loads(file.read_bytes(), **spelling) | {"version": 3}
    assert parsed(content).content == parse_model(file.read_bytes()).content
    assert not parsed(content).training.changed_by_hand


def test_a_change_by_hand_is_noticed(file):
    content = json.loads(file.read_bytes())
    content["model"]["target"] = "another"
    assert parsed(content).training.changed_by_hand


def test_deep_nesting_gets_a_plain_message(file):
    with pytest.raises(InputError):
        parse_model(file.read_bytes().replace(b'"target"', b'"x":' + b"[" * 700 + b"]" * 700 + b',"target"', 1))
