"""Names for the array types that pass between layers, and a way to take many rows a block at a time."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Mask = NDArray[np.bool_]
Weights = Floats | None  # how much each row matters, or None if all matter alike
Targets = NDArray[Any]  # a class's number, or the target's own value, for each row


def blocks(count: int, size: int = 32_768) -> Iterator[slice]:
    """Yield the slices that cover `count` rows, with at most `size` rows in each.

    A block stays in the processor's cache, and bounds the memory that a large file needs.
    """
    for start in range(0, count, size):
        yield slice(start, min(start + size, count))
