"""Today's schema of the columns that a stored model reads. It is a part of `stored_model.py`'s."""

from typing import Annotated, Literal

from pydantic import Field

from ndt_core.formulas.syntax import MOST_FORMULAS
from ndt_core.stored import Schema
from ndt_core.tables.column_format import Display, Notation, Part, UnixUnit
from ndt_core.tables.encoding.features import DATE_ROLES, Role

# A number or a day, as the audit writes one.
_FoundCode = Annotated[str, Field(pattern=r"^(-?[0-9]+(\.[0-9]+)?(e[+-][0-9]+)?|[0-9]{4}-[0-9]{2}-[0-9]{2})$")]


class StoredRawFormat(Schema):
    """The format of a column of the file."""

    typed_name: str = ""
    gap_codes: tuple[str, ...] = ()
    kept_markers: tuple[str, ...] = ()
    decimal: Literal[".", ","] | None = None
    day_first: bool | None = None
    unit: str = ""
    display: Display = "number"
    hours_first: bool = False
    century: Annotated[int, Field(ge=900, le=9999)] | None = None
    notation: Notation = ""
    codes: tuple[tuple[str, str], ...] = ()
    listed_in: str = ""
    item: str = ""
    separators: str = ""
    keeps_clock: bool = False
    says_utc: bool = False
    found_codes: tuple[_FoundCode, ...] = ()
    units: tuple[str, ...] = ()
    part_of: str = ""
    part: Part = ""
    filled_share: Annotated[float, Field(ge=0, le=1)] = 0.0
    language: str = ""
    unix_unit: UnixUnit = ""


class StoredParent(Schema):
    name: str
    kind: Literal["numeric", "categorical", "date"]
    levels: tuple[str, ...] = ()
    ordered: bool = False
    format: StoredRawFormat | None = None
    unnamed_place: int | None = None


class StoredFormula(Schema):
    name: str
    text: str
    parents: Annotated[tuple[StoredParent, ...], Field(min_length=1)]


class StoredFormat(StoredRawFormat):
    # A test of the filter comes after all the formulas.
    formulas: Annotated[tuple[StoredFormula, ...], Field(max_length=MOST_FORMULAS + 1)] = ()


class StoredInput(Schema):
    name: str
    kind: Literal["numeric", "categorical", "date"]
    levels: tuple[str, ...] = ()
    ordered: bool = False
    format: StoredFormat | None = None
    date_parts: tuple[Role, ...] = DATE_ROLES
    other_place: int | None = None


class StoredSpectra(Schema):
    kind: Literal["spectra"]
    method: Literal["snv", "derivative"]
    columns: tuple[str, ...]
    wavelengths: tuple[float, ...]


class StoredEncoder(Schema):
    inputs: tuple[StoredInput, ...]
    derived: tuple[StoredSpectra, ...] = ()
