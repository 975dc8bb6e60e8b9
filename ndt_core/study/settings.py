"""What the analyst chooses, and the two protocols."""

from dataclasses import dataclass
from numbers import Integral

from ndt_core.errors import InputError
from ndt_core.limits import limit
from ndt_core.models.recipes import RECIPES, Recipe
from ndt_core.tables.encoding.preprocessing import SpectraMethod
from ndt_core.tasks.classification import Classification
from ndt_core.tasks.regression import Regression
from ndt_core.training.trainer import EngineName


@dataclass(frozen=True)
class Protocol:
    recipe: Recipe
    keeps_incomplete_rows: bool
    adapts_to_skew: bool
    rotates_quarters: bool  # or else each repetition draws its split afresh
    picks_on_validation: bool  # or else gamma* and the network are picked once, on held-out scores


PROTOCOLS = {
    "standard": Protocol(
        RECIPES["standard"],
        keeps_incomplete_rows=True,
        adapts_to_skew=True,
        rotates_quarters=True,
        picks_on_validation=True,
    ),
    "paper": Protocol(
        RECIPES["paper"],
        keeps_incomplete_rows=False,
        adapts_to_skew=False,
        rotates_quarters=False,
        picks_on_validation=False,
    ),
}


@dataclass(frozen=True)
class Settings:
    """All that shapes the repetitions. With the table, it is the key under which a run is cached."""

    target: str
    protocol: str = "standard"
    depth: int | None = None
    repeats: int = 30
    seed: int = 0
    drop: tuple[str, ...] = ()
    positive: tuple[str, ...] = ()
    cuts: tuple[float, ...] = ()
    drop_classes: tuple[str, ...] = ()
    merge_classes: tuple[str, ...] = ()
    group: str | None = None
    time: str | None = None
    metric: str | None = None
    engine: EngineName = "lanes"
    sweep_only: bool = False
    all_rows: bool = False
    task: str = "auto"
    spectra: SpectraMethod | None = None

    @property
    def regroups_classes(self) -> bool:
        return bool(self.positive or self.cuts or self.drop_classes or self.merge_classes)

    def check(self) -> None:
        """Not done on creation: a stored run must open even where the limits are now lower."""
        _check_choice("protocol", self.protocol, list(PROTOCOLS))
        _check_choice("engine", self.engine, ["lanes", "torch"])
        if self.metric is not None:
            _check_choice("metric", self.metric, [*Classification.metrics, *Regression.metrics])
        _check_choice("task", self.task, ["auto", Classification.name, Regression.name])
        if self.spectra is not None:
            _check_choice("correction of spectra", self.spectra, ["snv", "derivative"])
        if self.task == Regression.name and self.regroups_classes:
            raise InputError(
                "A regression predicts the number itself, so its target cannot be cut or regrouped. Remove those "
                "choices, or predict classes."
            )
        if self.depth is not None:
            _check_range("depth", self.depth, 1, limit("MAX_DEPTH"))
        _check_range("number of repetitions", self.repeats, 1, limit("MAX_REPEATS"))
        _check_range("seed", self.seed, 0, 2**32 - 1)
        if self.group is not None and self.time is not None:
            raise InputError("Rows can be split by group or by time, not by both. Choose one.")
        if self.target in (self.group, self.time):
            raise InputError(f'"{self.target}" is the target, so it cannot also split the rows. Choose another column.')


def _check_choice(what: str, value: str, choices: list[str]) -> None:
    if value not in choices:
        raise InputError(f'There is no {what} "{value}". Choose one of: {", ".join(choices)}.')


def _check_range(what: str, value: object, low: int, high: int) -> None:
    if not isinstance(value, Integral) or not low <= int(value) <= high:
        raise InputError(f"The {what} is {value}. Give a whole number from {low} to {high:,}.")
