"""A model's features and conditions, as expressions on columns that are each read once."""

from collections import defaultdict
from collections.abc import Collection

from ndt_core.exports.sql.cells import SqlInput, readable
from ndt_core.exports.sql.dates import date_part, days_since_1970, read_dates
from ndt_core.exports.sql.levels import read_levels, unseen_label
from ndt_core.exports.sql.numbers import read_numbers, read_times
from ndt_core.exports.sql.steps import Step, Steps
from ndt_core.models.condition import Condition
from ndt_core.reading.cell_types.date_column import DAYS_SINCE_1970
from ndt_core.sql import case, double, held_between, number, texts, total
from ndt_core.tables.encoding.encoder import Encoder
from ndt_core.tables.encoding.features import DATE_ROLES, Feature, Input, Role
from ndt_core.tables.encoding.preprocessing import Spectra


class Inputs:
    """Adds to `steps` what it takes to read a model's columns. `readable` is 1 where all of them could be read."""

    def __init__(self, steps: Steps, encoder: Encoder, used: Collection[str], case_twins: Collection[str]) -> None:
        self._steps, self._sources = steps, encoder.by_name
        read = {source.name: _read(steps, source) for source in encoder.inputs}
        self._values = {name: each.value for name, each in read.items()}
        if encoder.spectra:
            self._values |= _corrected(steps, encoder.spectra, self._values, used)
        self.readable = steps.define(Step.checks, "readable", readable(read, read.keys(), case_twins))
        self._parts: dict[tuple[str, Role], str] = {}
        self._tables: dict[Feature, str] = {}

    def value(self, feature: Feature) -> str:
        """The feature's number."""
        source = self._sources[feature.column]
        if source.kind == "categorical":
            return self._level_number(feature, source)
        if feature.role == "gap":
            return double(f"CASE WHEN {self._values[source.name]} IS NULL THEN 1 ELSE 0 END")
        return f"COALESCE({held_between(self._measured(feature), feature.low, feature.high)}, {number(feature.fill)})"

    def test(self, condition: Condition, answer: bool = True) -> str:
        """Whether the condition gets this answer."""
        first, factor = condition.features[0], condition.coefficients[0]
        source, value = self._sources[first.column], self._values[first.column]
        if len(condition.features) == 1 and source.kind == "categorical":
            return self._among(source, ((factor * first.level_values(source) > condition.threshold) == answer).tolist())
        if len(condition.features) == 1 and first.role == "gap" and 0 <= condition.threshold < factor:
            return f"{value} IS {'' if answer else 'NOT '}NULL"
        terms = [
            self.value(feature) if factor == 1 else f"{number(factor)} * {self.value(feature)}"
            for factor, feature in zip(condition.coefficients, condition.features, strict=True)
        ]
        return f"{total(terms, ' + ')} {'>' if answer else '<='} {number(condition.threshold)}"

    def is_gap(self, name: str) -> str:
        return self.test(Condition((Feature(name, "gap"),), (1.0,), 0.5))

    def among(self, name: str, levels: tuple[str, ...]) -> str:
        return self.test(Condition((Feature(name, "set", levels=levels),), (1.0,), 0.5))

    def below(self, feature: Feature, edge: float, or_equal: bool) -> str:
        return f"{self._measured(feature)} {'<=' if or_equal else '<'} {number(edge)}"

    def named(self, about: str, expression: str) -> str:
        return expression

    def _measured(self, feature: Feature) -> str:
        name, role = feature.column, feature.role
        if role not in DATE_ROLES:
            return self._values[name]
        if (name, role) not in self._parts:
            self._parts[name, role] = date_part(self._steps, name, self._values[name], role)
        return self._parts[name, role]

    def _among(self, source: Input, chosen: list[bool]) -> str:
        """Whether the level is a chosen one, by the shorter of the two lists. `chosen` follows `_labels`."""
        inside, outside = ([a for a, b in zip(_labels(source), chosen, strict=True) if b == s] for s in (True, False))
        if not inside or not outside:
            return "1 = 1" if inside else "1 = 0"
        value = self._values[source.name]
        return f"{value} IN {texts(inside)}" if len(inside) <= len(outside) else f"{value} NOT IN {texts(outside)}"

    def _level_number(self, feature: Feature, source: Input) -> str:
        if feature not in self._tables:
            groups = defaultdict(list)
            for label, each in zip(_labels(source), feature.level_values(source).tolist(), strict=True):
                groups[each].append(label)
            *listed, commonest = sorted(groups, key=lambda each: len(groups[each]))
            value = self._values[source.name]
            table = case([(f"{value} IN {texts(groups[each])}", number(each)) for each in listed], number(commonest))
            is_flag = len(listed) <= 1
            self._tables[feature] = (
                double(table) if is_flag else self._steps.define(Step.features, source.name, double(table))
            )
        return self._tables[feature]


def _labels(source: Input) -> list[str]:
    """What a category's working column may hold, in the order of `Feature.level_values`."""
    return [*source.levels, unseen_label(source), ""]


def _read(steps: Steps, source: Input) -> SqlInput:
    if source.kind == "categorical":
        return read_levels(steps, source)
    if source.kind == "date":
        return read_dates(steps, source)
    if source.format and source.format.unit == DAYS_SINCE_1970:
        moments = read_dates(steps, source)
        return SqlInput(f"({days_since_1970(moments.value)})", moments.unsure)
    if source.format and source.format.display != "number":
        return read_times(steps, source, source.format)
    return read_numbers(steps, source)


def _corrected(steps: Steps, spectra: Spectra, raw: dict[str, str], used: Collection[str]) -> dict[str, str]:
    """A working column for each used channel. A NULL among the channels that it needs makes it a gap."""
    wanted = [name for name in spectra.columns if name in used]
    if spectra.method == "derivative":
        slopes = {name: spectra.slope_weights(name).items() for name in wanted}
        found = {name: total([f"{number(weight)} * {raw[each]}" for each, weight in slopes[name]]) for name in wanted}
    else:
        channels = [raw[name] for name in spectra.columns]
        mean = steps.define(Step.means, "mean", f"({total(channels, ' + ')}) / {len(channels)}")
        variance = f"({total([f'({each} - {mean}) * ({each} - {mean})' for each in channels])}) / {len(channels)}"
        varies = total([f"ABS({each} - {channels[0]})" for each in channels], " + ")
        spread = steps.define(Step.spreads, "spread", case([(f"{varies} > 0", f"NULLIF(SQRT({variance}), 0)")]))
        found = {name: f"({raw[name]} - {mean}) / {spread}" for name in wanted}
    return {name: steps.define(Step.corrected, name, expression) for name, expression in found.items()}
