"""From the analyst's words for directions to the columns and the class that they mean."""

from collections.abc import Collection

import numpy as np
import pandas as pd
import scipy

from ndt_core.arrays import Targets
from ndt_core.errors import InputError
from ndt_core.models.directions import Directions
from ndt_core.notices import Notice
from ndt_core.study.events import class_named
from ndt_core.study.settings import Settings
from ndt_core.tables.encoding.encoder import Cells
from ndt_core.tables.encoding.preprocessing import Spectra
from ndt_core.tables.names import clean_name
from ndt_core.tables.table import Table, find_column
from ndt_core.wording import quote

_CLEARLY = 0.001  # the chance of a warning where a column has no bearing


def can_rise(cells: object) -> bool:
    return not isinstance(cells, pd.Categorical) or bool(cells.ordered)


def event_of(settings: Settings, classes: tuple[str, ...]) -> int:
    """The place of the class that the directions are for. For a number it is 0."""
    if settings.towards is not None:
        return classes.index(class_named(settings.towards, classes))
    if len(classes) > 2:
        raise InputError(
            "With more than two classes a direction needs an event: the class whose probability may only go one way. "
            "Name one."
        )
    return len(classes) // 2


def signs_of(settings: Settings, columns: tuple[str, ...]) -> dict[str, int]:
    """As the analyst gave them, with each column under the name that it has in the table."""
    named = ((name, sign) for sign, names in ((1, settings.increasing), (-1, settings.decreasing)) for name in names)
    return {name if name in columns else clean_name(name): sign for name, sign in named}


def directions_for(
    table: Table, settings: Settings, cells: Cells, classes: tuple[str, ...], spectra: Spectra | None
) -> Directions:
    if not settings.has_directions:
        return Directions()
    rising, falling = (
        {find_column(table, name).name for name in each} for each in (settings.increasing, settings.decreasing)
    )
    for name in sorted(rising | falling):
        if name in rising & falling:
            raise InputError(f"{quote(name)} is given as increasing and as decreasing. Choose one.")
        if name not in cells:
            raise InputError(
                f"No model reads {quote(name)}, as it is the target, splits the rows or is left out. Include it, or "
                "give it no direction."
            )
        if not can_rise(cells[name]):
            raise InputError(
                f"The levels of {quote(name)} have no order, so it cannot rise. Give their order first, or give it no "
                "direction."
            )
        if spectra and name in spectra.columns:
            raise InputError(
                f"{quote(name)} is corrected by its neighbours, so it has no direction of its own. Leave the spectra "
                "as they are, or give it none."
            )
    return Directions.towards(signs_of(settings, tuple(cells)), event_of(settings, classes), len(classes))


def lean(cells: object, targets: Targets, event: int | None) -> tuple[float, float]:
    """Spearman's correlation of a column with the event, or with a number if there is none, and its p-value."""
    ranks = pd.Series(cells).rank().to_numpy()
    known = ~np.isnan(ranks)
    ranks, outcome = ranks[known], (targets if event is None else targets == event)[known].astype(np.float64)
    if len(ranks) < 3 or not np.ptp(ranks) or outcome.min() == outcome.max():
        return 0.0, 1.0
    found = scipy.stats.spearmanr(ranks, outcome)
    return float(found.statistic), float(found.pvalue)


def contrary_notices(settings: Settings, cells: Cells, targets: Targets, classes: tuple[str, ...]) -> list[Notice]:
    """For each direction that the data clearly go against."""
    if not settings.has_directions:
        return []
    event, notices = event_of(settings, classes) if classes else None, []
    for name, sign in signs_of(settings, tuple(cells)).items():
        correlation, p_value = lean(cells[name], targets, event)
        if sign * correlation < 0 and p_value / 2 < _CLEARLY:
            words = (
                f"The data clearly go against the direction of $column: as it rises, {'the share of ' * bool(classes)}"
                f"$names {'falls' if sign > 0 else 'rises'}. The models obey you all the same, and may then make "
                "no use of it. Check that the direction is the one that you meant."
            )
            notices.append(
                Notice("direction", words, name, names=(settings.target if event is None else classes[event],))
            )
    return notices


def direction_sentences(
    settings: Settings, classes: tuple[str, ...], columns: Collection[str] | None = None
) -> list[str]:
    """What is guaranteed, for all the columns with a direction or for those that are among `columns`."""
    if not settings.has_directions:
        return []
    what = f"the chance of {classes[event_of(settings, classes)]}" if classes else f"the predicted {settings.target}"
    signs = signs_of(settings, tuple(columns or ()))
    return [
        f"As {name} rises, {what} never {'falls' if sign > 0 else 'rises'}."
        for name, sign in signs.items()
        if columns is None or name in columns
    ]
