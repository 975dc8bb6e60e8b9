"""Names for the array types that pass between layers."""

from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray
from pydantic import GetPydanticSchema
from pydantic_core import core_schema

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Mask = NDArray[np.bool_]


def _finite_array(value: Any) -> Floats:
    try:
        array = np.asarray(value, dtype=np.float64)
    except TypeError as error:
        raise ValueError("expected an array of numbers") from error
    if not np.isfinite(array).all():
        raise ValueError("expected finite numbers")
    return array


# An array inside a stored dataclass: nested lists in JSON.
StoredFloats = Annotated[
    Floats,
    GetPydanticSchema(
        lambda *_: core_schema.no_info_plain_validator_function(
            _finite_array, serialization=core_schema.plain_serializer_function_ser_schema(np.ndarray.tolist)
        )
    ),
]
