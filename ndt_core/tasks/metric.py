"""What a score for predictions must supply."""

from collections.abc import Callable
from dataclasses import dataclass

from ndt_core.arrays import Floats, Targets


@dataclass(frozen=True)
class Metric:
    """A score for which higher is better, and of which 0.01 is a point.

    `measure` takes the truth and `scores[..., row, output]`, and keeps the leading axes. `by_row` takes the truth and
    one model's `scores[row, output]`, and gives each row's influence: to first order, the metric moves as the mean of
    these does. With `within_classes`, the metric ignores the classes' shares, so influences vary only within a class.
    """

    title: str
    measure: Callable[[Targets, Floats], Floats]
    by_row: Callable[[Targets, Floats], Floats]
    within_classes: bool = False
