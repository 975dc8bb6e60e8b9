"""The SQL of each kind of derivation that an encoder holds, for the raw query and the typed one alike."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import singledispatch

from ndt_core.exports.sql import expressions as sql
from ndt_core.exports.sql.cleaning.cells import CleanColumn
from ndt_core.exports.sql.expressions import Sql
from ndt_core.exports.sql.steps import Purpose, Steps
from ndt_core.models.model import Model
from ndt_core.tables.encoding.derived import Derivation
from ndt_core.tables.encoding.spectra import Spectra

CleanColumns = Mapping[str, CleanColumn]


def add_derived_columns(steps: Steps, model: Model, columns: CleanColumns) -> CleanColumns:
    """Return the clean columns, with the derived ones that the model's features need."""
    for derivation, wanted in model.encoder.plan_derivations(feature.column for feature in model.form.features):
        columns = {**columns, **_derive(derivation, steps, columns, wanted)}
    return columns


@singledispatch
def _derive(derivation: Derivation, steps: Steps, columns: CleanColumns, wanted: Sequence[str]) -> CleanColumns:
    """Add the steps that give the `wanted` outputs, as `Derivation.compute` does, and return those columns."""
    raise NotImplementedError(f"there is no SQL for {type(derivation).__name__}")


@_derive.register
def _correct_spectra(spectra: Spectra, steps: Steps, columns: CleanColumns, wanted: Sequence[str]) -> CleanColumns:
    """Return the corrected channels. A NULL among the channels that one needs makes it a gap."""
    measured = {name: column.value for name, column in columns.items()}
    if spectra.method == "derivative":
        values = {name: _slope(spectra, name, measured) for name in wanted}
    else:
        mean, spread = _mean_and_spread(steps, [measured[name] for name in spectra.columns])
        values = {name: (measured[name] - mean) / spread for name in wanted}

    corrected = {}
    for name, value in values.items():
        corrected[name] = replace(columns[name], value=steps.define(Purpose.CORRECTED, name, value))
    return corrected


def _slope(spectra: Spectra, name: str, measured: Mapping[str, Sql]) -> Sql:
    weights = spectra.slope_weights(name)
    return sql.total([sql.number(weight) * measured[neighbour] for neighbour, weight in weights.items()])


def _mean_and_spread(steps: Steps, channels: list[Sql]) -> tuple[Sql, Sql]:
    """Return working columns for a row's mean and standard deviation. The latter is NULL for a flat spectrum."""
    mean = steps.define(Purpose.MEANS, "mean", sql.total(channels) / len(channels))
    deviations = [channel - mean for channel in channels]
    variance = sql.total([deviation * deviation for deviation in deviations]) / len(channels)
    # The variance of a flat spectrum may be just above 0, as its mean is rounded.
    varies = sql.total([sql.function("ABS", channel - channels[0]) for channel in channels]) > 0
    spread = steps.define(Purpose.SPREADS, "spread", sql.when(varies, sql.null_if(sql.function("SQRT", variance), 0)))
    return mean, spread
