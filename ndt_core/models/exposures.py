"""The exposure of new rows. A model of a rate predicts without it, but needs it to give a count or to be checked."""

from dataclasses import replace

import numpy as np

from ndt_core.arrays import Floats, Weights
from ndt_core.errors import InputError
from ndt_core.notices import Notice
from ndt_core.reading.cell_types.expected import ExpectedColumn
from ndt_core.reading.new_rows import NewRows
from ndt_core.tasks.decision_rule import DecisionRule
from ndt_core.wording import quote

EXPECTED_COUNT = "expected_count"  # the name of the column that scoring adds


def exposure_to_read(rule: DecisionRule) -> list[ExpectedColumn]:
    """Return how to read the exposure of new rows, or nothing if the model predicts no rate."""
    if rule.exposure is None:
        return []
    return [ExpectedColumn(rule.exposure.column, "numeric", format=rule.exposure.format, must_be_finite=True)]


def count_columns(rule: DecisionRule, rows: NewRows, scores: Floats) -> dict[str, Floats]:
    """Return the column of expected counts, if the rows have the model's exposure. It has a gap for a negative one."""
    if rule.exposure is None or rule.exposure.column not in rows.cells:
        return {}
    exposures = rows.cells[rule.exposure.column]
    return {EXPECTED_COUNT: np.where(exposures >= 0, rule.predict(scores) * exposures, np.nan)}


def as_rates(rule: DecisionRule, target: str, rows: NewRows, weights: Weights) -> tuple[NewRows, Weights]:
    """Return later rows as training had them: the target over the exposure, and the exposure among the weights."""
    if rule.exposure is None:
        return rows, weights
    name = rule.exposure.column
    if name not in rows.cells:
        if target in rows.cells:
            raise InputError(
                f"The model predicts {rule.predicted(target)}, so {quote(target)} cannot be judged without "
                f"{quote(name)}, which this table lacks. Add or rename that column."
            )
        return rows, weights

    has_exposure = rows.cells[name] > 0
    if not has_exposure.any():
        raise InputError(f"No row has an exposure above 0 in {quote(name)}, so there is no rate to check. Fill it in.")
    cells = {column: values[has_exposure] for column, values in rows.cells.items()}
    unread = {column: is_unread[has_exposure] for column, is_unread in rows.unread.items()}
    exposures = cells[name]
    if target in cells:
        cells[target] = cells[target] / exposures

    rate_weights = exposures / exposures.max()
    if weights is not None:
        rate_weights = rate_weights * weights[has_exposure]

    template = "The scores are for the rate per unit of $column, and each row counts by that."
    n_left_out = rows.count - len(exposures)
    if n_left_out:
        template += " They leave out $rows where it is missing, zero or negative."
    notice = Notice("exposure", template, name, counts={"rows": n_left_out})
    return replace(
        rows, cells=cells, count=len(exposures), unread=unread, notices=(*rows.notices, notice)
    ), rate_weights
