"""What the analyst wants from acting on a model."""

import math
from dataclasses import MISSING, dataclass, replace
from numbers import Real

from ndt_core.errors import InputError
from ndt_core.setting import setting
from ndt_core.study.events import class_named


@dataclass(frozen=True)
class Goal:
    """The class to act on, and at most one way to set the cut-off.

    Acting on a row costs `cost`, and earns `gain` if the row is an event. Or at most the share `capacity` of the rows
    can be acted on. Or the share `sensitivity` of the events must be caught. With none of these there is no cut-off,
    and the event's probability is only reported.
    """

    event: str = setting(MISSING, "The class to act on.", metavar="LABEL")
    gain: float | None = setting(None, "What each event that you reach earns. Needs a cost.")
    cost: float | None = setting(None, "What acting on one row costs.")
    capacity: float | None = setting(None, "The most rows that you can act on.", metavar="SHARE")
    sensitivity: float | None = setting(None, "The events that you must catch.", metavar="SHARE")

    @property
    def money(self) -> tuple[float, float] | None:
        """The gain and the cost, if the goal is profit."""
        if self.gain is None or self.cost is None:
            return None
        return self.gain, self.cost

    @property
    def numbers(self) -> dict[str, float]:
        """Those of the four numbers that were given, by name."""
        numbers = {"gain": self.gain, "cost": self.cost, "capacity": self.capacity, "sensitivity": self.sensitivity}
        return {name: value for name, value in numbers.items() if value is not None}

    def check(self) -> None:
        """Refuse a goal that could set no cut-off, whatever the table holds."""
        for name, value in self.numbers.items():
            if not isinstance(value, Real) or not math.isfinite(value):
                raise InputError(f"The {name} is {value}. Give an ordinary number.")

        has_gain = self.gain is not None
        has_cost = self.cost is not None
        n_goals = sum([has_gain or has_cost, self.capacity is not None, self.sensitivity is not None])
        if n_goals > 1:
            raise InputError(
                "There is more than one goal. Give a gain and a cost, or a capacity, or a sensitivity: only one of "
                "them can set the cut-off."
            )
        if has_gain != has_cost:
            raise InputError("A gain needs a cost, and a cost needs a gain. Give both.")

        if self.money is not None:
            _check_money(*self.money)
        if self.capacity is not None:
            _check_share("capacity", self.capacity)
        if self.sensitivity is not None:
            _check_share("sensitivity", self.sensitivity)

    def among(self, classes: tuple[str, ...]) -> "Goal":
        """Return this goal, checked, with its event spelt as it is among the target's classes."""
        self.check()
        return replace(self, event=class_named(self.event, classes))


def _check_money(gain: float, cost: float) -> None:
    if 0 < cost < gain:
        return
    fault = "acting would never pay"
    if cost <= 0:
        fault = "it would pay to act on every row"
    raise InputError(
        f"With a gain of {gain:g} and a cost of {cost:g}, {fault}. Give a cost above 0 and "
        "below the gain, where the gain is what one event that you reach is worth before that cost."
    )


def _check_share(name: str, share: float) -> None:
    if not 0 < share <= 1:
        raise InputError(f"The {name} is {share:g}. Give a share up to 1, such as 0.2 for 20%.")
