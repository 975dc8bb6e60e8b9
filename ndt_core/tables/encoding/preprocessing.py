"""The two usual corrections of a spectrum. Each uses one row's own cells alone, so it learns nothing."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

import numpy as np

from ndt_core.arrays import Floats

SpectraMethod = Literal["snv", "derivative"]
_REACH = 3  # channels on either side over which a derivative is smoothed


@dataclass(frozen=True)
class Spectra:
    """Replaces each of `columns`, which lie at the rising `wavelengths`, by its corrected value.

    `snv` (standard normal variate) gives each row's spectrum a mean of 0 and a standard deviation of 1. `derivative`
    gives the slope for each channel, by least squares over its neighbours. A gap in a channel that is needed gives a
    gap, and so does a flat spectrum under `snv`.
    """

    method: SpectraMethod
    columns: tuple[str, ...]
    wavelengths: tuple[float, ...]

    def slope_weights(self, column: str) -> dict[str, float]:
        """The derivative at `column`, as a weight for each channel near it."""
        place = self.columns.index(column)
        near = self.columns[max(place - _REACH, 0) : place + _REACH + 1]
        steps = np.arange(len(near)) - (len(near) - 1) / 2
        return dict(zip(near, (steps / (steps @ steps)).tolist(), strict=True))

    def needed_for(self, column: str) -> tuple[str, ...]:
        """The channels that the corrected value of `column` depends on."""
        return self.columns if self.method == "snv" else tuple(self.slope_weights(column))

    def corrected(self, arrays: Mapping[str, Floats]) -> dict[str, Floats]:
        """The corrected value of each channel for which `arrays` holds all that is needed."""
        with np.errstate(all="ignore"):
            if self.method == "snv":
                spectra = np.array([arrays[name] for name in self.columns])
                flat = spectra.min(axis=0) == spectra.max(axis=0)
                spread = np.where(flat, np.nan, spectra.std(axis=0))
                found = dict(zip(self.columns, (spectra - spectra.mean(axis=0)) / spread, strict=True))
            else:
                found = {
                    name: np.sum([weight * arrays[each] for each, weight in weights.items()], axis=0)
                    for name in self.columns
                    if (weights := self.slope_weights(name)).keys() <= arrays.keys()
                }
        return {name: np.where(np.isfinite(values), values, np.nan) for name, values in found.items()}
