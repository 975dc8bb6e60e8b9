"""What both kinds of target supply, so that the preparation and the audit need not know which they have."""

from abc import ABC, abstractmethod
from typing import ClassVar

from ndt_core.arrays import Floats, Ints, Mask, Targets
from ndt_core.notices import Notice


class Target(ABC):
    """The column to predict, with an entry for each row of its table. It is `Labels` or a `NumericTarget`."""

    classes: tuple[str, ...]  # none for a number
    notices: tuple[Notice, ...]
    class_words: ClassVar[str]  # what `class_codes` tell, in a sentence
    score_words: ClassVar[str]  # what follows the per cent that one column alone scores against it

    @property
    @abstractmethod
    def y(self) -> Targets:
        """Each row's class code or number."""

    @property
    @abstractmethod
    def is_known(self) -> Mask:
        """Which rows have a target, and so are not left out."""

    @property
    @abstractmethod
    def counts(self) -> dict[str, int]:
        """The number of rows of each class."""

    @abstractmethod
    def class_codes(self) -> tuple[Ints, int]:
        """Return each row's class, or -1 where it has none, and the number of classes. A number is cut in two."""

    @abstractmethod
    def describe_shortage(self, is_kept: Mask) -> str:
        """Return what is too scarce among the kept rows to be split, as a clause, or an empty text if nothing is."""

    @abstractmethod
    def as_numbers(self, rows: Ints) -> Floats:
        """Return `[row, quantity]`, by which the audit compares the targets of some rows: ranks, or a flag a class."""
