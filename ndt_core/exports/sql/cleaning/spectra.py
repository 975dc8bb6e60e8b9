"""Corrects spectra, as `Spectra.corrected` does. A NULL among the channels that one needs makes it a gap."""

from collections.abc import Collection, Mapping

from ndt_core.exports.sql import expressions as sql
from ndt_core.exports.sql.expressions import Sql
from ndt_core.exports.sql.steps import Purpose, Steps
from ndt_core.tables.encoding.preprocessing import Spectra


def correct_spectra(
    steps: Steps, spectra: Spectra, measured: Mapping[str, Sql], used: Collection[str]
) -> dict[str, Sql]:
    """Return the corrected value of each channel that is `used`, from the `measured` ones."""
    wanted = [name for name in spectra.columns if name in used]
    if spectra.method == "derivative":
        corrected = {name: _slope(spectra, name, measured) for name in wanted}
    else:
        mean, spread = _mean_and_spread(steps, [measured[name] for name in spectra.columns])
        corrected = {name: (measured[name] - mean) / spread for name in wanted}
    return {name: steps.define(Purpose.CORRECTED, name, value) for name, value in corrected.items()}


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
