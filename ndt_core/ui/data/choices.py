"""All that an analyst has chosen on the Data page, in the form in which a draft stores it."""

from collections.abc import Mapping
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict

from ndt_core.tables.read_options import Kind

CodesByColumn = dict[str, tuple[str, ...]]


class _Choices(BaseModel):
    """Choices that widgets change in place. Each change is checked, so that they can always be stored."""

    model_config = ConfigDict(extra="forbid", validate_assignment=True, defer_build=True)


class ReadingChoices(_Choices):
    """How one sheet is read. The fields are those of `ReadOptions`."""

    separator: str | None = None
    quote: str | None = None
    encoding: str | None = None
    header: bool | None = None
    skip_lines: int | None = None
    decimal: Literal[".", ","] | None = None
    day_first: bool | None = None
    century: int | None = None
    century_in: dict[str, int] = {}
    transpose: bool = False
    missing: tuple[str, ...] = ()
    keep: tuple[str, ...] = ()
    kinds: dict[str, Kind] = {}
    order: dict[str, tuple[str, ...]] = {}
    missing_in: CodesByColumn = {}


class TargetChoices(_Choices):
    """The choices that make sense for one target only."""

    task: Literal["auto", "classification", "regression"] = "auto"
    cuts: str = ""  # as typed
    drop_classes: tuple[str, ...] = ()
    merge_classes: tuple[str, ...] = ()
    positive: tuple[str, ...] = ()
    metric: str | None = None
    depth: int | None = None  # None follows the suggestion
    increasing: tuple[str, ...] = ()
    decreasing: tuple[str, ...] = ()
    towards: str | None = None
    exposure: str | None = None
    link: Literal["auto", "identity", "log"] = "auto"
    bands: int | None = None
    must: tuple[str, ...] = ()
    no_only_if: bool = False


class SheetChoices(_Choices):
    """The choices about one table. Those that name a column which it lacks just now are kept, and not applied."""

    reading: ReadingChoices = ReadingChoices()
    dropped: tuple[str, ...] = ()
    target: str | None = None
    targets: dict[str, TargetChoices] = {}
    protocol: Literal["standard", "paper"] = "standard"
    repeats: int | None = None  # None stops once the answer is settled
    seed: int = 0
    group: str | None = None
    time: str | None = None
    weight: str | None = None
    count: str | None = None
    engine: Literal["lanes", "torch"] = "lanes"
    sweep_only: bool = False
    all_rows: bool = False
    spectra: Literal["snv", "derivative"] | None = None
    use: tuple[str, ...] = ()
    split_copies: bool = False
    as_is: bool = False
    derive: tuple[str, ...] = ()  # the lines as typed
    where: str = ""

    def for_target(self, name: str) -> TargetChoices:
        """Return the choices for one target. They start at their defaults."""
        return self.targets.setdefault(name, TargetChoices())

    def undrop(self, column: str | None) -> None:
        """Take a column off the list of those that are left out."""
        self.dropped = tuple(name for name in self.dropped if name != column)

    def stop_using(self, column: str) -> None:
        """Take back the word that a column may be used as it stands."""
        self.use = tuple(name for name in self.use if name != column)

    def accept(self, flags: Mapping[str, Any], target: str) -> None:
        """Make the choices that stand for these settings, while `target` is the column to predict."""
        for flag, value in flags.items():
            if flag == "drop":
                self.dropped = tuple(dict.fromkeys((*self.dropped, *value)))
            elif flag == "use":
                self.use = tuple(dict.fromkeys((*self.use, *value)))
            elif flag in TargetChoices.model_fields:
                setattr(self.for_target(target), flag, value)
            else:
                setattr(self, flag, value)


def with_more_codes(codes: CodesByColumn, more: CodesByColumn) -> CodesByColumn:
    """Return the gap codes of each column, followed by any that `more` has for it."""
    combined = dict(codes)
    for name, further_codes in more.items():
        combined[name] = (*codes.get(name, ()), *further_codes)
    return combined


class FileChoices(_Choices):
    """The choices about one file. A file that is no workbook has one sheet, whose name is ""."""

    sheet: str = ""  # "" stands for the sheet that the reader picks by itself
    picked_sheet: str | None = None  # the name of that sheet, once it is known
    sheets: dict[str, SheetChoices] = {}
    about: str = ""
    run_source: str | None = None  # if the table is an earlier run's, that run's encoded `Source`
    run_choices: str | None = None  # and its encoded `Choices`

    @property
    def current(self) -> SheetChoices:
        """The choices about the sheet that is open."""
        return self.sheets.setdefault(self.sheet, SheetChoices())


class StoredChoices(_Choices):
    """An owner's choices about their last few files, by each file's key. The last is the draft's own file."""

    version: Literal[1] = 1
    files: dict[str, FileChoices] = {}
