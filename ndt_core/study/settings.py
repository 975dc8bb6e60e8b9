"""The settings that need a new run. The command's help reads them, so this imports nothing slow."""

from dataclasses import MISSING, dataclass, replace
from typing import Literal

from ndt_core.errors import InputError
from ndt_core.limits import limit
from ndt_core.models.shape import Shape
from ndt_core.setting import check_choices, check_range, setting

_METRICS = ("accuracy", "balanced_accuracy", "macro_f1", "roc_auc", "r2", "d2_absolute_error", "d2_poisson")
ENOUGH_REPEATS = 30  # as in the paper
MARGIN = 0.02  # the smallest gain worth having, unless the analyst chooses another
LARGEST_SEED = 2**32 - 1
FEWEST_BANDS = 2
MOST_BANDS_ASKED = 40  # No line of a rate sheet has more by itself, and no question of a card more than seven.
MOST_REQUIRED_COLUMNS = 16  # the longest rate sheet


@dataclass(frozen=True)
class Settings:
    """All that shapes the repetitions. With the table, it is the key under which a run is cached.

    It is the flat list of the flags. `preparing.py` turns those that change the table into steps.
    """

    target: str = setting(MISSING, "The column to predict.")
    protocol: str = setting("standard", "`paper` is the method as published.", choices=("standard", "paper"))
    depth: int | None = setting(None, "The seed tree's depth. Cross-validated if not given.")
    repeats: int | None = setting(None, "How many splits are drawn. If not given, as many as settle the answer.")
    seed: int = setting(0, "Seeds the splits and the training.")
    drop: tuple[str, ...] = setting((), "Leave a column out.", label="left out", metavar="COL")
    positive: tuple[str, ...] = setting((), "Set a label against the rest.", label="against the rest", metavar="LABEL")
    cuts: tuple[float, ...] = setting((), "Cut a numeric target here.", keyword="cut", label="cut at")
    drop_classes: tuple[str, ...] = setting(
        (), "Leave a class's rows out.", keyword="drop_class", label="classes left out", metavar="LABEL"
    )
    merge_classes: tuple[str, ...] = setting(
        (), "Pool these classes.", keyword="merge_class", label="classes merged", metavar="LABEL"
    )
    group: str | None = setting(None, "Keep rows with one value of it together.", label="grouped by", metavar="COL")
    time: str | None = setting(None, "Test on rows that are later in this column.", label="ordered by", metavar="COL")
    metric: str | None = setting(None, "The score. The last three are for a number.", choices=_METRICS)
    engine: Literal["lanes", "torch"] = setting("lanes", "`torch` uses CUDA where it can.", choices=("lanes", "torch"))
    sweep_only: bool = setting(False, "Only the seed tree and the NDT: no verdict.")
    all_rows: bool = setting(False, "Do not sample a large table.")
    task: str = setting("auto", "Predict classes or a number.", choices=("auto", "classification", "regression"))
    spectra: Literal["snv", "derivative"] | None = setting(
        None, "Correct columns that are wavelengths.", label="correction of spectra", choices=("snv", "derivative")
    )
    increasing: tuple[str, ...] = setting((), "The prediction may only rise with this column.", metavar="COL")
    decreasing: tuple[str, ...] = setting((), "The prediction may only fall as this column rises.", metavar="COL")
    towards: str | None = setting(
        None, "The class whose probability the directions are for: the event, unless given.", metavar="LABEL"
    )
    weight: str | None = setting(None, "How much each row matters, as in a survey.", label="weighted by", metavar="COL")
    count: str | None = setting(None, "How many like rows each row stands for.", label="counted by", metavar="COL")
    exposure: str | None = setting(
        None, "Predict the rate of the target per unit of this column.", label="per unit of", metavar="COL"
    )
    link: Literal["auto", "identity", "log"] = setting(
        "auto", "Whether a card or a sheet for a number adds, or multiplies.", choices=("auto", "identity", "log")
    )
    use: tuple[str, ...] = setting(
        (), "This column is known in time, and is a feature as it stands.", label="used as they stand", metavar="COL"
    )
    split_copies: bool = setting(False, "Let the copies of a row fall on both sides of a split.")
    as_is: bool = setting(False, "Repair nothing, and ask no question.")
    derive: tuple[str, ...] = setting(
        (), "Add a column, such as 'LTV = Amount / Price'.", label="formulas", metavar="'NAME = FORMULA'"
    )
    where: str | None = setting(None, "Keep only the rows that pass this test.", label="filter", metavar="TEST")
    bands: int | None = setting(None, "The most bands in a question of the card.", label="most bands", metavar="N")
    must: tuple[str, ...] = setting((), "The card must ask about this column.", label="must ask about", metavar="COL")
    no_only_if: bool = setting(False, 'No question of the card may have an "only if".', label='no "only if"')

    @property
    def most_repeats(self) -> int:
        """The number of repetitions, unless the answer is settled sooner."""
        return ENOUGH_REPEATS if self.repeats is None else self.repeats

    @property
    def stops_when_settled(self) -> bool:
        """Whether the repetitions end once the answer is settled. A sweep has no answer, and the paper takes all."""
        return self.repeats is None and self.protocol != "paper" and not self.sweep_only

    @property
    def is_audited(self) -> bool:
        """Whether the audit may repair the table and ask questions."""
        return not self.as_is and self.protocol != "paper"

    @property
    def leaves_task_open(self) -> bool:
        """Whether nothing here says or implies that the target is classes, or that it is a number."""
        implies_a_task = self.metric is not None or self.towards is not None or self.exposure is not None
        return self.task == "auto" and not implies_a_task and not self.regroups_classes

    @property
    def set_aside(self) -> tuple[str, ...]:
        """The columns that are no features."""
        names = (self.target, *self.drop, self.group, self.time, self.weight, self.count, self.exposure)
        return tuple(name for name in names if name is not None)

    @property
    def has_directions(self) -> bool:
        """Whether any column may move the prediction only one way."""
        return bool(self.increasing or self.decreasing)

    @property
    def without_directions(self) -> "Settings":
        """The same settings with no direction."""
        return replace(self, increasing=(), decreasing=(), towards=None)

    @property
    def shape(self) -> Shape:
        """What the card and the rate sheet must look like, with the columns as the analyst typed them."""
        return Shape(self.bands, self.must, self.no_only_if)

    @property
    def unconstrained(self) -> "Settings":
        """The same settings with no direction, shape or number of repetitions. Runs that agree in these share work."""
        return replace(self.without_directions, repeats=None, bands=None, must=(), no_only_if=False)

    @property
    def regroups_classes(self) -> bool:
        """Whether the target is cut, or any of its classes are dropped, merged or set against the rest."""
        return bool(self.positive or self.cuts or self.drop_classes or self.merge_classes)

    def check(self) -> None:
        """Raise an `InputError` for settings that no table could be run with.

        This is not done on creation, since a stored run must open even where the limits have since been lowered.
        """
        check_choices(self)
        if self.task == "regression" and self.regroups_classes:
            raise InputError(
                "A regression predicts the number itself, so its target cannot be cut or regrouped. Remove those "
                "choices, or predict classes."
            )

        if self.depth is not None:
            check_range("depth", self.depth, 1, limit("MAX_DEPTH"))
        check_range("number of repetitions", self.most_repeats, 1, limit("MAX_REPEATS"))
        check_range("seed", self.seed, 0, LARGEST_SEED)
        if self.bands is not None:
            check_range("number of bands", self.bands, FEWEST_BANDS, MOST_BANDS_ASKED)
        if len(set(self.must)) > MOST_REQUIRED_COLUMNS:
            raise InputError(
                f"The card must ask about {len(set(self.must))} columns, and the limit is {MOST_REQUIRED_COLUMNS}. "
                "Require fewer, or leave the other columns out."
            )
        if self.shape and self.sweep_only:
            raise InputError("A sweep alone fits no card that could have a shape. Run every contender, or give none.")

        weight_is_count = self.weight is not None and self.weight == self.count
        if weight_is_count or self.target in (self.weight, self.count):
            raise InputError("The target, the weight and the count must be different columns. Choose another.")
        if self.exposure is not None and (self.task == "classification" or self.regroups_classes):
            raise InputError("An exposure makes the target a rate, which is a number. Remove it, or the classes.")
        if self.exposure is not None and self.exposure in (self.target, self.weight, self.count):
            raise InputError(
                "The exposure cannot also be the target, the weight or the count. Each row counts by it already."
            )
        if self.has_directions and self.sweep_only:
            raise InputError("A sweep alone fits no model that obeys a direction. Run every contender, or give none.")
        if self.group is not None and self.group == self.time:
            raise InputError("The group and the time must be different columns. To test on later rows, give the time.")
        if self.target in (self.group, self.time):
            raise InputError(f'"{self.target}" is the target, so it cannot also split the rows. Choose another column.')
