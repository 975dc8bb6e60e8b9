"""Says how far a model can tell groups apart through its other columns."""

from ndt_core.models.evaluation.subgroups import Proxy
from ndt_core.models.words.vocabulary import Vocabulary
from ndt_core.wording import listing

# The ROC AUC from which a model's other columns are said to tell the groups apart in part, well, and almost surely.
_AUC_IN_PART = 0.6
_AUC_WELL = 0.75
_AUC_ALMOST_SURELY = 0.9


def describe_proxy(proxy: Proxy, words: Vocabulary) -> str:
    """Say how well the other columns that a model reads tell the groups apart, and name every one that was found."""
    if not proxy.through and proxy.auc < _AUC_IN_PART:
        return "Its other columns hardly tell these groups apart."

    if proxy.auc >= _AUC_ALMOST_SURELY:
        how = "almost surely"
    elif proxy.auc >= _AUC_WELL:
        how = "well"
    else:
        how = "in part"
    if proxy.through:
        labels = [words.column_label(name) for name in proxy.through]
        how += f", above all {listing(labels, most=len(labels))}"
    return (
        f"Its other columns tell these groups apart {how}. Guessing from them which of two cases belongs to a group "
        f"is right {100 * proxy.auc:.0f} times in 100, where tossing a coin is right 50 times."
    )
