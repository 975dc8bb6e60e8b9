"""Names for the array types that pass between layers."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Mask = NDArray[np.bool_]
Weights = Floats | None  # how much each row matters, or None if all matter alike
Targets = NDArray[Any]  # a class's number, or the target's own value, for each row
