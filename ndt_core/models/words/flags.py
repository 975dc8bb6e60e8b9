"""Features that are 0 or 1 for every row, and so are read as a test and not as a number."""

from ndt_core.tables.encoding.encoder import Encoder
from ndt_core.tables.encoding.features import Feature

ZERO_OR_ONE = ("0", "1")  # the levels that a `Vocabulary` gives to a numeric column of only these


def is_flag(feature: Feature, encoder: Encoder) -> bool:
    """Tell whether a feature is 0 or 1 for every row."""
    if feature.role == "gap":
        return True
    if feature.role == "set":
        return {feature.fill, feature.other} <= {0, 1}
    if feature.role != "value" or encoder.by_name[feature.column].levels != ZERO_OR_ONE:
        return False
    # The feature's limits may make other numbers of the cells 0 and 1.
    for_zero = 0 if feature.low is None else max(feature.low, 0)
    for_one = 1 if feature.high is None else min(feature.high, 1)
    return {feature.fill, for_zero, for_one} <= {0, 1}
