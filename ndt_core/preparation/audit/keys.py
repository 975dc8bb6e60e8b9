"""Finds a key: a column whose equal values mark rows that belong together, such as the visits of one patient.

A random split would test a model on patients whom it has already seen, and reward it for recognising them.
"""

from typing import NamedTuple

import pandas as pd

from ndt_core.arrays import Ints
from ndt_core.notices import Notice
from ndt_core.preparation.audit.likeness import Values, could_be_codes, measure_other_columns, measure_target
from ndt_core.preparation.audit.persons import names_persons
from ndt_core.preparation.audit.subjects import AuditedRows
from ndt_core.preparation.repair import Repair
from ndt_core.preparation.steps import LeaveOut, SplitByGroup
from ndt_core.tables.kinds import name_words
from ndt_core.tables.row_groups import MIN_MEAN_GROUP_SIZE, find_shared_stems
from ndt_core.tables.table import Column

# A name that says whose rows these are is one of these words, alone or before a word for a number.
_PERSON_WORDS = {
    *("subject", "subj", "patient", "participant", "person", "individual", "respondent", "user", "customer", "cust"),
    *("client", "speaker", "household", "animal", "specimen", "employee", "student", "member", "borrower"),
    "id",
}
# These say so too, if the rows of one value share their target.
_UNIT_WORDS = {"firm", "company", "account", "school", "family", "litter", "batch", "lot", "session", "device"}
_NUMBER_WORDS = ("id", "number", "no", "nr", "num", "key", "code", "name")
# New rows bring the same values again in a column that has one of these words in its name.
_LABEL_WORDS = {"code", "type", "category", "class", "product", "sku", "item", "mcc", "zip", "region", "area", "branch"}

# What the values must look like if the name or the cells say that they are people.
_MIN_PERSONS = 10
_MAX_PERSON_SHARE = 0.25
_MIN_ROWS_A_PERSON = 1.1  # on average
_MOST = 0.5

# What they must look like otherwise. An amount often has one value that is far commoner than the rest.
_MIN_VALUES = 20
_MAX_MEDIAN_SIZE = 30
_MAX_VALUE_SHARE = 0.05
_MIN_SIZE_OF_A_LABEL = 10  # as a median. Thinner values are too thin to learn from one by one
_MAX_LABELS = 150

_MIN_LIKENESS = 0.2
_ALL_BUT_CONSTANT = 0.95  # as a likeness
_MIN_STANDARD_ERRORS = 4
_MIN_ROUGHNESS = 0.5
_MIN_SHARE_OF_CONSTANT_COLUMNS = 0.25


class Key(NamedTuple):
    """A column that seems to be a key."""

    column: str
    values: Values
    names_persons: bool  # by its name or by its cells
    target_likeness: float
    n_constant_columns: int  # within a value
    by_stem: bool  # whether the key is the column's values without their last part

    @property
    def strength(self) -> tuple[bool, int, float]:
        """What the best of several keys is picked by."""
        return self.names_persons, self.n_constant_columns, self.target_likeness

    def as_repair(self) -> Repair:
        """Return the repair that splits the rows by this key."""
        subject = "$column, without its last part," if self.by_stem else "$column"
        template = f"{subject} marks rows that belong together, with $values in $rows"
        finding = Notice("key", template, self.column, {"values": len(self.values), "rows": len(self.values.rows)})
        action = "it is no feature, and each model is tested on values of it that it has never seen"
        return Repair((self.column,), finding, action, (SplitByGroup(self.column),))


def find_key(subject: AuditedRows, rows: Ints) -> Key | None:
    """Return the strongest key among the table's columns, judged on `rows`, or None if there is none."""
    # The rows that list the same items are alike because of those items, which are columns of their own.
    lists = {column.format.listed_in for column in subject.table.columns}
    keys = []
    # A key that the analyst has merely dropped still ties its rows together.
    for column in subject.open_or_dropped_columns:
        if column.name in lists:
            continue
        key = _test_column(subject, column, rows)
        if key is not None:
            keys.append(key)
    return max(keys, key=lambda key: key.strength, default=None)


def _test_column(subject: AuditedRows, column: Column, rows: Ints) -> Key | None:
    """Return the key that one column is, or None if it does not seem to be one."""
    cells = subject.table.frame[column.name]
    if not _could_be_a_key(column, cells):
        return None
    stems = find_shared_stems(cells)
    by_stem = stems is not None
    values = Values.of(cells if stems is None else stems.astype("category"), rows)
    if len(values) < max(_MIN_PERSONS, 2 * len(subject.target.classes)) or values.mean_size < _MIN_ROWS_A_PERSON:
        return None

    is_persons = not by_stem and values.largest_share <= _MAX_PERSON_SHARE and _tells_persons_apart(column, cells)
    if not is_persons and not _has_shape_of_a_key(values):
        return None

    target = measure_target(subject, values)
    others = measure_other_columns(subject, column.name, values)
    is_alike = (others.likeness >= _MIN_LIKENESS) & (others.standard_errors >= _MIN_STANDARD_ERRORS)
    is_alike &= others.roughness >= _MIN_ROUGHNESS
    n_constant = int((is_alike & (others.likeness >= _ALL_BUT_CONSTANT)).sum())
    key = Key(column.name, values, is_persons, target.likeness.item(), n_constant, by_stem)
    if is_persons or n_constant >= max(2, _MIN_SHARE_OF_CONSTANT_COLUMNS * len(is_alike)):
        return key

    shares_target = key.target_likeness >= _MIN_LIKENESS and target.standard_errors.item() >= _MIN_STANDARD_ERRORS
    if not shares_target or target.roughness.item() < _MIN_ROUGHNESS:
        return None

    # The rows of one merchant code share their target too. That is a label to learn from, and no key, if its values
    # have enough rows for that, and nothing else marks those rows as one case.
    if values.median_size < _MIN_SIZE_OF_A_LABEL or is_alike.sum() >= 2:
        return key
    if _LABEL_WORDS.intersection(name_words(column.name)):
        return None
    is_named_as_a_unit = _is_named_after(column.name, _UNIT_WORDS)
    if n_constant or key.target_likeness >= _ALL_BUT_CONSTANT or len(values) > _MAX_LABELS or is_named_as_a_unit:
        return key
    return None


def _tells_persons_apart(column: Column, cells: pd.Series) -> bool:
    """Return whether a column's name or its cells say that each value is one person."""
    if _is_named_after(column.name, _PERSON_WORDS):
        return True
    if not names_persons(column.name, cells):
        return False
    # Many people share a first name or a surname, so a single word is a key only if the rows show it.
    return cells.dtype != "category" or cells.cat.categories.str.isalpha().mean() < _MOST


def _could_be_a_key(column: Column, cells: pd.Series) -> bool:
    """Return whether a column holds labels, or whole numbers that nothing marks as amounts."""
    if column.kind in ("constant", "empty") or (column.is_chosen and column.kind == "numeric"):
        return False
    if cells.dtype == "category":
        return len(cells.cat.categories) >= _MIN_PERSONS and not cells.cat.ordered
    return could_be_codes(column, cells)


def _has_shape_of_a_key(values: Values) -> bool:
    has_many_that_repeat = len(values) >= _MIN_VALUES and values.mean_size >= MIN_MEAN_GROUP_SIZE
    # Twenty values of about one size must pass, though the largest is then a little over a twentieth.
    max_share = max(_MAX_VALUE_SHARE, 1.5 / len(values))
    return has_many_that_repeat and values.median_size < _MAX_MEDIAN_SIZE and values.largest_share <= max_share


def _is_named_after(name: str, nouns: set[str]) -> bool:
    """Return whether a name is one of the nouns, alone or as in "Customer Number" and "userid"."""
    joined = "".join(name_words(name))
    return joined in nouns or any(joined == noun + word for noun in nouns for word in _NUMBER_WORDS)


def person_repairs(subject: AuditedRows) -> list[Repair]:
    """Return a repair that leaves out each feature whose levels name people."""
    repairs = []
    for column in subject.open_columns:
        if column.name in subject.features and names_persons(column.name, subject.table.frame[column.name]):
            finding = Notice("persons", "$column names people, and models are passed on", column.name)
            repairs.append(Repair((column.name,), finding, "it is left out", (LeaveOut((column.name,)),)))
    return repairs
