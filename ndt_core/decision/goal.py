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
        return None if self.gain is None or self.cost is None else (self.gain, self.cost)

    @property
    def numbers(self) -> dict[str, float]:
        """Those that were given, by name."""
        return {name: value for name, value in vars(self).items() if name != "event" and value is not None}

    def check(self) -> None:
        given = self.numbers
        for name, value in given.items():
            if not isinstance(value, Real) or not math.isfinite(value):
                raise InputError(f"The {name} is {value}. Give an ordinary number.")
        if len({"gain" if name == "cost" else name for name in given}) > 1:
            raise InputError(
                "There is more than one goal. Give a gain and a cost, or a capacity, or a sensitivity: only one of "
                "them can set the cut-off."
            )
        if ("gain" in given) != ("cost" in given):
            raise InputError("A gain needs a cost, and a cost needs a gain. Give both.")
        if self.money and not 0 < given["cost"] < given["gain"]:
            fault = "acting would never pay" if given["cost"] > 0 else "it would pay to act on every row"
            raise InputError(
                f"With a gain of {given['gain']:g} and a cost of {given['cost']:g}, {fault}. Give a cost above 0 and "
                "below the gain, where the gain is what one event that you reach is worth before that cost."
            )
        for name in given.keys() & {"capacity", "sensitivity"}:
            if not 0 < given[name] <= 1:
                raise InputError(f"The {name} is {given[name]:g}. Give a share up to 1, such as 0.2 for 20%.")

    def among(self, classes: tuple[str, ...]) -> "Goal":
        """This goal, checked, with its event spelt as the class is."""
        self.check()
        return replace(self, event=class_named(self.event, classes))
