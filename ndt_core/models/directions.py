"""The one way in which a column may move a model's prediction."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from ndt_core.arrays import Floats, Ints
from ndt_core.tables.encoding.features import Role


@dataclass(frozen=True)
class Directions:
    """`signs` holds 1 or -1 for some columns: as one rises, the probability of the class `event` may only go that way.

    Of two classes the event is always the second, and for a number it is 0.
    """

    signs: Mapping[str, int] = field(default_factory=dict)
    event: int = 0

    @classmethod
    def towards(cls, signs: Mapping[str, int], event: int, classes: int) -> "Directions":
        """From signs that are given for any one of the `classes`."""
        if classes == 2:
            return cls({name: sign if event else -sign for name, sign in signs.items()}, 1)
        return cls(signs, event)

    def __bool__(self) -> bool:
        return bool(self.signs)

    def sign(self, column: str) -> int:
        return self.signs.get(column, 0)

    def allows(self, column: str, role: Role) -> bool:
        """A month, a weekday and an hour come round again as a date rises, so a date with a direction has none."""
        return column not in self.signs or role not in ("month", "weekday", "hour")

    def output(self, outputs: int) -> int:
        """The event's place among a learner's outputs. Two classes, like a number, have only one."""
        return self.event if outputs > 1 else 0


def leads(values: Floats | Ints, event: int) -> Any:
    """`[..., other output]`: how far the event's value is above each other one. A single output stays as it is.

    The event's probability rises wherever all of these do.
    """
    others = [each for each in range(values.shape[-1]) if each != event]
    return values if values.shape[-1] == 1 else values[..., [event]] - values[..., others]
