"""What the analyst wants from acting on a model."""

import math
from dataclasses import MISSING, dataclass, replace
from numbers import Real

from ndt_core.errors import InputError
from ndt_core.setting import setting
from ndt_core.study.events import class_named

Amount = float | str  # of money: one number for every row, or a formula that gives each row its own
MOST_TO_REFER = 0.5  # of the rows
_IN_A_SENTENCE = {"refer": "share to refer"}  # the fields whose names are no nouns


@dataclass(frozen=True)
class Goal:
    """The class to act on, and at most one way to set the cut-off.

    Acting on a row costs `cost`, and earns `gain` if the row is an event. Or at most the share `capacity` of the rows
    can be acted on. Or the share `sensitivity` of the events must be caught. With none of these there is no cut-off,
    and the event's probability is only reported.

    With `refer`, about that share of the rows, those nearest to the cut-off, go to review by hand. If nothing else sets
    the cut-off, it is then where the model's own prediction changes.
    """

    event: str = setting(MISSING, "The class to act on.", metavar="LABEL")
    gain: Amount | None = setting(
        None, "What each event that you reach earns: a number or a formula. Needs a cost.", kind=str, metavar="AMOUNT"
    )
    cost: Amount | None = setting(
        None, "What acting on one row costs: a number or a formula.", kind=str, metavar="AMOUNT"
    )
    capacity: float | None = setting(None, "The most rows that you can act on.", metavar="SHARE")
    sensitivity: float | None = setting(None, "The events that you must catch.", metavar="SHARE")
    refer: float | None = setting(None, "The rows around the cut-off that go to review by hand.", metavar="SHARE")

    def __post_init__(self) -> None:
        # A flag and a box give text. "60" must make the same goal as 60 does.
        object.__setattr__(self, "gain", _as_amount(self.gain))
        object.__setattr__(self, "cost", _as_amount(self.cost))

    @property
    def money(self) -> tuple[Amount, Amount] | None:
        """The gain and the cost, if the goal is profit."""
        if self.gain is None or self.cost is None:
            return None
        return self.gain, self.cost

    @property
    def formulas(self) -> dict[str, str]:
        """Those of the gain and the cost that are formulas, by name."""
        amounts = {"gain": self.gain, "cost": self.cost}
        return {name: amount for name, amount in amounts.items() if isinstance(amount, str)}

    @property
    def numbers(self) -> dict[str, Amount]:
        """All that was given besides the event, by name. The gain and the cost may be formulas."""
        numbers = {
            "gain": self.gain,
            "cost": self.cost,
            "capacity": self.capacity,
            "sensitivity": self.sensitivity,
            "refer": self.refer,
        }
        return {name: value for name, value in numbers.items() if value is not None}

    @property
    def sets_cutoff(self) -> bool:
        """Whether money, a capacity or a sensitivity says where the cut-off lies."""
        return self.money is not None or self.capacity is not None or self.sensitivity is not None

    def check(self) -> None:
        """Refuse a goal that could set no cut-off, whatever the table holds."""
        for name, value in self.numbers.items():
            if value == "" and name in self.formulas:
                raise InputError(f'The {name} is blank. Give a number such as 60, or a formula such as "0.1 * Amount".')
            if name not in self.formulas and not (isinstance(value, Real) and math.isfinite(value)):
                raise InputError(f"The {_IN_A_SENTENCE.get(name, name)} is {value}. Give an ordinary number.")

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

        if isinstance(self.gain, float) and isinstance(self.cost, float):
            check_money(self.gain, self.cost)
        if self.capacity is not None:
            _check_share("capacity", self.capacity)
        if self.sensitivity is not None:
            _check_share("sensitivity", self.sensitivity)
        if self.refer is not None and not 0 < self.refer <= MOST_TO_REFER:
            raise InputError(
                f"The share to refer is {self.refer:g}. Give a share above 0 and up to {MOST_TO_REFER:g}, such as 0.1 "
                "to have 10% of the rows reviewed by hand."
            )

    def among(self, classes: tuple[str, ...]) -> "Goal":
        """Return this goal, checked, with its event spelt as it is among the target's classes."""
        self.check()
        goal = replace(self, event=class_named(self.event, classes))
        if self.refer is not None and not self.sets_cutoff and len(classes) > 2:
            raise InputError(
                "The rows to refer lie around a cut-off, and with more than two classes a model has none of its own. "
                "Give a gain and a cost, a capacity or a sensitivity too."
            )
        return goal


def _as_amount(given: Amount | None) -> Amount | None:
    """Return a number, or a text that is one, as a float. Any other text is a formula, and loses its outer spaces."""
    if given is None:
        return None
    try:
        return float(given)
    except (TypeError, ValueError):
        return str(given).strip()


def check_money(gain: float, cost: float) -> None:
    """Refuse a gain and a cost, the same for every row, that leave nothing to decide."""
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
