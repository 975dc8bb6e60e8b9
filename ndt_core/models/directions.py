"""The one way in which a column may move a model's prediction."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from ndt_core.arrays import Floats, Ints
from ndt_core.tables.encoding.features import Role

_CYCLIC_ROLES = ("month", "weekday", "hour")


@dataclass(frozen=True)
class Directions:
    """The columns that may move a prediction only one way. The object is false if there are none.

    Attributes
    ----------
    signs : mapping of str to int
        For some columns, 1 if the prediction may only rise as the column rises, or -1 if it may only fall.
    event : int
        The class whose probability is that prediction. Of two classes it is always the second, and for a number it
        is 0.
    """

    signs: Mapping[str, int] = field(default_factory=dict)
    event: int = 0

    @classmethod
    def towards(cls, signs: Mapping[str, int], event: int, classes: int) -> "Directions":
        """Return the directions for `signs` that are given for the class `event`, among so many `classes`."""
        if classes != 2:
            return cls(signs, event)
        if event == 0:
            # Whatever makes the first of two classes likelier makes the second less likely.
            return cls({name: -sign for name, sign in signs.items()}, event=1)
        return cls(dict(signs), event=1)

    def __bool__(self) -> bool:
        return bool(self.signs)

    def sign(self, column: str) -> int:
        """Return 1 or -1 for a column with a direction, and 0 for any other."""
        return self.signs.get(column, 0)

    def allows(self, column: str, role: Role) -> bool:
        """Return whether a model may read the column in this role.

        A month, a weekday and an hour come round again as a date rises, so a date with a direction has none of them.
        """
        return column not in self.signs or role not in _CYCLIC_ROLES

    def output(self, outputs: int) -> int:
        """Return the event's place among so many outputs of a learner. Two classes, like a number, have only one."""
        return self.event if outputs > 1 else 0


def leads(values: Floats | Ints, event: int) -> Any:
    """Return how far the event's entry in `values[..., output]` is above each other one, as `[..., other output]`.

    The event's probability rises wherever all of these leads do. A single output is returned as it is.
    """
    n_outputs = values.shape[-1]
    if n_outputs == 1:
        return values
    others = [output for output in range(n_outputs) if output != event]
    return values[..., [event]] - values[..., others]
