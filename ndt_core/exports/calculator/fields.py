"""The cells that the user types: one for each column of a file that the model needs."""

from dataclasses import dataclass

from ndt_core.exports.calculator.spellings import trimmed
from ndt_core.exports.calculator.working import FieldKind, Formula
from ndt_core.formulas import expressions as ex
from ndt_core.formulas.computing import expression_of
from ndt_core.formulas.parents import as_input
from ndt_core.models.model import Model
from ndt_core.tables.column_format import ColumnFormat
from ndt_core.tables.encoding.derived import raw_name
from ndt_core.tables.encoding.features import Input

OTHER_CHOICE = "(something else)"


@dataclass(frozen=True)
class Field:
    """One typed cell. `key` is its name between the braces of a formula.

    `labels` gives the text under which each level is offered. A list such as "Email, Chat" has its `items` instead.
    """

    key: str
    name: str
    label: str
    kind: FieldKind
    labels: dict[str, str]
    items: tuple[str, ...]
    unit: str
    has_hours: bool  # whether the time of a date counts

    @property
    def cell(self) -> Formula:
        return f"{{{self.key}}}"


def field_name(source: Input) -> str:
    """Return the name of the field from which a column is read."""
    # A spreadsheet keeps a number's currency only as a format, which no formula can read. So it is asked for apart.
    if source.format and source.format.part == "unit":
        return source.name
    return raw_name(source.name, source.format)


def filter_inputs(model: Model) -> list[Input]:
    """Return each test of the model's filter, as a derived column."""
    return [Input(test.formulas[-1].name, "numeric", format=test) for test in model.formulas.row_tests]


def exposure_inputs(model: Model) -> list[Input]:
    """Return the column of exposures, if the model predicts a rate."""
    exposure = model.decision_rule.exposure
    if exposure is None:
        return []
    return [Input(exposure.column, "numeric", format=exposure.format)]


def all_inputs(model: Model) -> list[Input]:
    """Return every column that the calculator reads, whether it is typed or derived, in the order of the questions."""
    asked_about = dict.fromkeys(model.encoder.by_name[feature.column] for feature in model.description.features)
    return [*asked_about, *exposure_inputs(model), *filter_inputs(model)]


def typed_inputs(source: Input) -> list[Input]:
    """Return the columns that must be typed to give one: itself, or those that its formulas read."""
    if source.format and source.format.formulas:
        return [as_input(parent) for parent in source.format.raw_parents]
    return [source]


def expressions_in(model: Model) -> list[ex.Expression]:
    """Return every part of every formula that the calculator works out."""
    formulas = [formula for source in all_inputs(model) if source.format for formula in source.format.formulas]
    return [part for formula in dict.fromkeys(formulas) for part in ex.walk(expression_of(formula))]


def list_fields(model: Model) -> dict[str, Field]:
    """Return the fields by their names."""
    sources_by_field: dict[str, list[Input]] = {}
    for source in all_inputs(model):
        for typed in typed_inputs(source):
            sources_by_field.setdefault(field_name(typed), []).append(typed)

    free_texts = set()
    with_hours = {feature.column for feature in model.description.features if feature.role == "hour"}
    for part in expressions_in(model):
        # These formulas read the text itself, and not only which of the levels it is.
        if isinstance(part, ex.Includes | ex.SameLabel):
            free_texts.update(ex.columns_in(part))
        if isinstance(part, ex.PartOfDate) and part.part == "hour":
            with_hours.update(ex.columns_in(part))

    fields: dict[str, Field] = {}
    for name, sources in sources_by_field.items():
        formats = [source.format or ColumnFormat() for source in sources]
        items = tuple(dict.fromkeys(column_format.item for column_format in formats if column_format.item))
        kind = _kind_of(sources[0])
        labels = {}
        if kind == "choice":
            labels = _label_levels(model, name, sources)
        if name in free_texts:
            kind = "text"
        label = model.words.column_label(name)
        unit = model.words.own.for_column(name).unit or formats[0].unit
        fields[name] = Field(f"field{len(fields)}", name, label, kind, labels, items, unit, name in with_hours)
    return fields


def _kind_of(source: Input) -> FieldKind:
    column_format = source.format or ColumnFormat()
    kind = column_format.kind_of_whole if column_format.is_of_codes else source.kind
    if column_format.item:
        return "text"
    if kind == "categorical":
        return "choice"
    if kind == "date":
        return "date"
    if column_format.unit == "%":
        return "percent"
    return column_format.display


def _label_levels(model: Model, name: str, sources: list[Input]) -> dict[str, str]:
    """Return the analyst's label for each level. If one could be taken for another level, none is used."""
    levels = dict.fromkeys(level for source in sources for level in source.levels)
    labels = {level: model.words.level_label(name, level) for level in levels}
    level_by_text = {trimmed(level): level for level in levels}
    for level, label in labels.items():
        if level_by_text.setdefault(trimmed(label), level) != level:
            return {level: level for level in levels}
    return labels
