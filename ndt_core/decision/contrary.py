"""Weighs the warning that the data go against a direction, once there is a model to look at.

The warning is given before any work, and looks at one column alone. With the other columns held still, that column may
go the analyst's way after all: a dear purchase is riskier, but less so than a cheap one with the same loan.
"""

from collections.abc import Sequence
from dataclasses import replace

from ndt_core.models.drivers import drivers
from ndt_core.models.model import Model
from ndt_core.notices import Notice

_DIRECTION = "direction"  # the kind of notice
_FOLLOWED = (
    "Taken alone, $column seems to go the other way from its direction. Beside the other columns it need not, and the "
    "model does follow that direction."
)


def weighed_against(model: Model, notices: Sequence[Notice]) -> list[Notice]:
    """Return the notices, with those on a direction reworded where the model, which obeys it, uses the column."""
    if not any(notice.kind == _DIRECTION for notice in notices):
        return list(notices)
    moving_columns = {driver.column for driver in drivers(model) if driver.is_noticeable}
    weighed = []
    for notice in notices:
        if notice.kind == _DIRECTION and notice.column in moving_columns:
            weighed.append(replace(notice, template=_FOLLOWED))
        else:
            weighed.append(notice)
    return weighed
