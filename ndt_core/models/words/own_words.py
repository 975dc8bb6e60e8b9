"""The words that the analyst gives for a run. They change what is read, and never what is computed."""

from dataclasses import dataclass
from functools import cached_property

# Each name, as the table spells it, with the label that is shown in its place.
Labelled = tuple[tuple[str, str], ...]


@dataclass(frozen=True)
class ColumnWords:
    """The words for one column, which may be a derived one or the target."""

    name: str
    label: str = ""
    unit: str = ""
    levels: Labelled = ()


@dataclass(frozen=True)
class OwnWords:
    """What a words file holds. Whatever is blank or left out gets the usual words, which a `Vocabulary` supplies."""

    title: str = ""
    currency: str = ""
    act: str = ""
    leave: str = ""
    refer: str = ""
    classes: Labelled = ()
    columns: tuple[ColumnWords, ...] = ()

    @cached_property
    def _columns_by_name(self) -> dict[str, ColumnWords]:
        return {column.name: column for column in self.columns}

    def for_column(self, name: str) -> ColumnWords:
        """Return the words for a column. They are all blank if the analyst gave none."""
        return self._columns_by_name.get(name) or ColumnWords(name)


NO_WORDS = OwnWords()
