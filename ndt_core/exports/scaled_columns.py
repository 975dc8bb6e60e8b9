"""The columns that a scaled card gives in a scored file."""

from typing import Any

from ndt_core.arrays import Floats
from ndt_core.models.description.totals import totals_behind
from ndt_core.models.model import Model

# A validator works the score out again from the probability. At long odds, four decimals would miss it by points.
_PROBABILITY_DECIMALS = 14


def scaled_columns(model: Model, scores: Floats) -> dict[str, Any]:
    """Return each row's `score`, and its probabilities in full. A model that is on no scale gives nothing."""
    if model.description.score_scale is None:
        return {}
    columns = model.decision_rule.columns(scores)
    return {
        "probability": columns["probability"].round(_PROBABILITY_DECIMALS),
        "event_probability": columns["event_probability"].round(_PROBABILITY_DECIMALS),
        "score": totals_behind(model.description, scores),
    }
