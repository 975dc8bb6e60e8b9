"""Every example in a docstring runs, and every public name has one."""

import doctest
import importlib
import inspect
import shutil

import pytest

import ndt_core
from ndt_core.analysis.result import Result
from ndt_core.models.model import Model
from tests import support

WITH_EXAMPLES = [
    ".".join(path.relative_to(support.ROOT).with_suffix("").parts).removesuffix(".__init__")
    for path in sorted((support.ROOT / "ndt_core").rglob("*.py"))
    if ">>> " in path.read_text(encoding="utf-8")
]
METHODS = [Result.summary, Result.model, Model.predict, Model.predict_proba, Model.save, Model.rules, Model.evaluate]


@pytest.mark.parametrize("module", WITH_EXAMPLES)
def test_the_examples_run(module, tmp_path, monkeypatch):
    shutil.copytree(support.ROOT / "sample_data", tmp_path / "sample_data")
    monkeypatch.chdir(tmp_path)
    found = doctest.testmod(importlib.import_module(module), optionflags=doctest.ELLIPSIS)
    assert (found.failed, found.attempted > 0) == (0, True)


@pytest.mark.parametrize("public", [*(getattr(ndt_core, name) for name in ndt_core.__all__), *METHODS])
def test_a_public_name_describes_each_parameter_and_gives_an_example(public):
    text = inspect.getdoc(public)
    assert "Examples\n--------" in text
    described = {name for line in text.splitlines() if " : " in line for name in line.partition(" : ")[0].split(", ")}
    parameters = () if public is ndt_core.InputError else inspect.signature(public).parameters
    assert set(parameters) - {"self"} <= described
