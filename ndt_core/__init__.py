"""Are plain if-then rules enough for your data?"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from ndt_core.compiling import choose_cache_folder

if TYPE_CHECKING:
    from ndt_core.errors import InputError
    from ndt_core.estimators.adtrees import (
        ADTreeClassifier,
        ADTreeRegressor,
        SparseADTreeClassifier,
        SparseADTreeRegressor,
    )
    from ndt_core.estimators.neural import NeuralDecisionTreeClassifier, NeuralDecisionTreeRegressor
    from ndt_core.models.model_file import load_model
    from ndt_core.reading.reader import read_table
    from ndt_core.study.analysis import analyze

__all__ = [
    "ADTreeClassifier",
    "ADTreeRegressor",
    "InputError",
    "NeuralDecisionTreeClassifier",
    "NeuralDecisionTreeRegressor",
    "SparseADTreeClassifier",
    "SparseADTreeRegressor",
    "analyze",
    "load_model",
    "read_table",
]

choose_cache_folder()

# Loaded on first use, so that a command pays only for the libraries that it needs.
_HOMES = {
    "ADTreeClassifier": "estimators.adtrees",
    "ADTreeRegressor": "estimators.adtrees",
    "InputError": "errors",
    "NeuralDecisionTreeClassifier": "estimators.neural",
    "NeuralDecisionTreeRegressor": "estimators.neural",
    "SparseADTreeClassifier": "estimators.adtrees",
    "SparseADTreeRegressor": "estimators.adtrees",
    "analyze": "study.analysis",
    "load_model": "models.model_file",
    "read_table": "reading.reader",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"ndt_core.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
