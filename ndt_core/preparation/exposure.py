"""Turns a count of events into their rate, and finds a column that the analyst may want to do that with."""

from dataclasses import replace

import numpy as np

from ndt_core.arrays import Floats, Mask
from ndt_core.errors import InputError
from ndt_core.notices import Notice
from ndt_core.preparation.prepared import PreparedRows
from ndt_core.preparation.proposals import Proposal, UseAsExposure
from ndt_core.tables.kinds import name_words
from ndt_core.tables.table import find_column
from ndt_core.tables.target.values import NumericTarget
from ndt_core.wording import count, quote

_LIGHTEST_WEIGHT = 1e-9  # as a share of the heaviest

# A column is offered as the exposure if its name has one of these words, or all the words of one of these sets.
_EXPOSURE_WORDS = {"exposure", "exposures", "expo", "pyears", "pyrs", "holders", "policyholders", "insured"}
_EXPOSURE_PHRASES = ({"at", "risk"}, {"person", "years"}, {"policy", "years"}, {"patient", "days"}, {"follow", "up"})
# The counts must also grow with it: the rate of the longer half may differ from that of the shorter by this factor.
_MOST_RATIO_OF_RATES = 2
_LEAST_RATIO_OF_COUNTS = 1.5


def _refuse_rows(is_faulty: Mask, rows: PreparedRows, fault: str, remedy: str) -> None:
    """Raise an `InputError` if any row that is studied has the fault. A row that was repeated counts once."""
    faulty_rows = np.unique(rows.source_rows[is_faulty & rows.is_kept])
    if len(faulty_rows):
        where = f"{count(len(faulty_rows), 'row')}, the first of which is row {faulty_rows[0] + 1:,}"
        raise InputError(f"{fault} in {where}. {remedy}")


def _read_exposures(rows: PreparedRows, column: str) -> Floats:
    """Return a column's cells, once it is sure that they are numbers of which none is negative or infinite."""
    exposures = rows.table.frame[find_column(rows.table, column).name].to_numpy()
    if exposures.dtype.kind != "f":
        raise InputError(
            f"{quote(column)} does not hold numbers, so it is no exposure. Set its kind to numeric, or choose another."
        )
    remedy = "Correct those cells, or empty them to leave their rows out."
    _refuse_rows(exposures < 0, rows, f"The exposure {quote(column)} is negative", remedy)
    _refuse_rows(np.isinf(exposures), rows, f"The exposure {quote(column)} is infinite", remedy)
    return exposures


def divide_by_exposure(rows: PreparedRows, column: str) -> None:
    """Make the target a rate, and leave out the rows that have none, as their exposure is missing or zero."""
    target = rows.target
    assert isinstance(target, NumericTarget)
    exposures = _read_exposures(rows, column)
    advice = "Choose another exposure column."
    rows.leave_out(np.isnan(exposures), Notice("rows left out", "with no $column", column), advice)

    n_with_events = int(np.sum(rows.is_kept & (exposures == 0) & (target.values > 0)))
    rows.leave_out(exposures == 0, Notice("rows left out", "whose exposure in $column is zero", column), advice)
    if n_with_events:
        template = "Of the rows whose $column is zero, #rows had events all the same. Those are in no rate: check them."
        rows.notices.append(Notice("exposure", template, column, counts={"rows": n_with_events}))

    rates = np.divide(target.values, exposures, out=np.full(len(exposures), np.nan), where=exposures > 0)
    rows.target = replace(target, values=rates)
    # A count that is the same multiple of the exposure in every row differs only by errors of rounding.
    kept_rates = rates[rows.is_kept]
    if np.allclose(kept_rates, kept_rates[0], rtol=1e-12, atol=0):
        raise InputError(f"The rate per unit of {quote(column)} is the same in every row. {advice}")


def weigh_by_exposure(rows: PreparedRows, column: str) -> None:
    """Multiply the weight of each kept row by its exposure, and scale the weights to a mean of 1."""
    weights = _read_exposures(rows, column)[rows.is_kept]
    weights = weights / weights.max()
    if rows.weights is not None:
        weights = weights * (rows.weights[rows.is_kept] / rows.weights[rows.is_kept].max())
    weights = (weights / weights.max()).clip(_LIGHTEST_WEIGHT)
    rows.weights = np.zeros(len(rows.is_kept))
    rows.weights[rows.is_kept] = weights / weights.mean()

    template = (
        "The models predict a rate: the target per unit of $column. They learn by the Poisson loss, and each row "
        "counts by its exposure in every fit, score, share and count."
    )
    rows.notices.append(Notice("exposure", template, column))


def exposure_proposals(rows: PreparedRows) -> list[Notice]:
    """Return the offer to predict a rate, if the target is a count and a feature is its exposure by name and by data.

    It is no repair, since both questions are sound: how many events a row has, and at what rate.
    """
    if rows.target.classes:
        return []
    counts = rows.target.y[rows.is_kept]
    if counts.min() < 0 or (counts % 1).any():
        return []
    for name in rows.features:
        words = set(name_words(name))
        is_named = bool(words & _EXPOSURE_WORDS) or any(phrase <= words for phrase in _EXPOSURE_PHRASES)
        cells = rows.table.frame[name]
        if is_named and cells.dtype == "float64" and _grows_in_step(counts, cells.to_numpy()[rows.is_kept]):
            template = (
                "$column looks like an exposure, as the target grows in step with it. The models now predict the "
                "count, so their scores mostly reflect that column. To learn what makes events more frequent, make it "
                "the exposure."
            )
            return [Proposal("exposure", template, name, remedy=UseAsExposure(name))]
    return []


def _grows_in_step(counts: Floats, exposures: Floats) -> bool:
    """Return whether the rows with the larger exposures have far more events than the others, at a like rate."""
    is_known = ~np.isnan(exposures)
    counts = counts[is_known]
    exposures = exposures[is_known]
    if not len(exposures) or exposures.min() < 0 or np.isinf(exposures).any():
        return False
    is_long = exposures > exposures.mean()
    if not (counts[is_long].any() and counts[~is_long].any() and exposures[~is_long].any()):
        return False
    ratio_of_counts = counts[is_long].mean() / counts[~is_long].mean()
    ratio_of_rates = ratio_of_counts * exposures[~is_long].mean() / exposures[is_long].mean()
    has_like_rates = 1 / _MOST_RATIO_OF_RATES < ratio_of_rates < _MOST_RATIO_OF_RATES
    return bool(has_like_rates and ratio_of_counts >= _LEAST_RATIO_OF_COUNTS)
