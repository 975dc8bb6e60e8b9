"""Names for the array types that pass between layers."""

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
    """So many rows, a block at a time: that stays in the processor's cache, and bounds what a large file needs."""
    return (slice(start, min(start + size, count)) for start in range(0, count, size))
