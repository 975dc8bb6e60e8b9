"""The two usual corrections of a spectrum. Each uses one row's own cells alone, so it learns nothing."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

import numpy as np

from ndt_core.arrays import Floats
from ndt_core.tables.encoding.derived import Derivation

SpectraMethod = Literal["snv", "derivative"]
_HALF_WINDOW = 3  # the channels on either side over which a derivative is smoothed


@dataclass(frozen=True)
class Spectra(Derivation):
    """Replaces each of `columns`, which lie at the rising `wavelengths`, by its corrected value.

    `snv` (standard normal variate) gives each row's spectrum a mean of 0 and a standard deviation of 1. `derivative`
    gives the slope for each channel, by least squares over its neighbours. A gap in a channel that is needed gives a
    gap, and so does a flat spectrum under `snv`.
    """

    method: SpectraMethod
    columns: tuple[str, ...]
    wavelengths: tuple[float, ...]
    kind: Literal["spectra"] = "spectra"

    reads_kinds = ("numeric",)

    @property
    def outputs(self) -> tuple[str, ...]:
        return self.columns

    def is_whole(self) -> bool:
        return 2 <= len(self.columns) == len(self.wavelengths)

    def slope_weights(self, column: str) -> dict[str, float]:
        """Return the derivative at `column`, as a weight for each channel near it.

        With x a channel's offset from the middle of the window, the slope of least squares is Σ x y / Σ x².
        """
        index = self.columns.index(column)
        window = self.columns[max(index - _HALF_WINDOW, 0) : index + _HALF_WINDOW + 1]
        offsets = np.arange(len(window)) - (len(window) - 1) / 2
        weights = offsets / (offsets @ offsets)
        return dict(zip(window, weights.tolist(), strict=True))

    def needed_for(self, column: str) -> tuple[str, ...]:
        """Return the channels that the corrected value of `column` depends on."""
        if self.method == "snv":
            return self.columns
        return tuple(self.slope_weights(column))

    def compute(self, arrays: Mapping[str, Floats]) -> dict[str, Floats]:
        """Return the corrected values of each channel for which `arrays` holds all that is needed."""
        correct = self._standardise if self.method == "snv" else self._differentiate
        # Whatever overflows or is undefined becomes a gap.
        with np.errstate(all="ignore"):
            channels = correct(arrays)
        return {name: np.where(np.isfinite(values), values, np.nan) for name, values in channels.items()}

    def _standardise(self, arrays: Mapping[str, Floats]) -> dict[str, Floats]:
        """Return every channel, after each row's spectrum is given a mean of 0 and a standard deviation of 1."""
        spectra = np.array([arrays[name] for name in self.columns])  # [channel, row]
        is_flat = spectra.min(axis=0) == spectra.max(axis=0)
        spread = np.where(is_flat, np.nan, spectra.std(axis=0))
        standardised = (spectra - spectra.mean(axis=0)) / spread
        return dict(zip(self.columns, standardised, strict=True))

    def _differentiate(self, arrays: Mapping[str, Floats]) -> dict[str, Floats]:
        """Return the slope at each channel whose whole window is in `arrays`."""
        slopes = {}
        for name in self.columns:
            weights = self.slope_weights(name)
            if weights.keys() <= arrays.keys():
                terms = [weight * arrays[channel] for channel, weight in weights.items()]
                slopes[name] = np.sum(terms, axis=0)
        return slopes
