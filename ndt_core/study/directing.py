"""From the analyst's words for directions to the columns and the class that they mean."""

from collections.abc import Collection, Mapping, Sequence

import numpy as np
import pandas as pd
import scipy

from ndt_core.arrays import Mask, Targets
from ndt_core.errors import InputError
from ndt_core.models.directions import Directions
from ndt_core.notices import Notice
from ndt_core.preparation.audit.twins import twin_repairs
from ndt_core.preparation.preparation import Preparation
from ndt_core.preparation.repair import Repair
from ndt_core.preparation.steps import ShareDirection
from ndt_core.study.formula_directions import DerivedFeatures, sign_condition
from ndt_core.study.settings import Settings
from ndt_core.study.targets import directed_outcome, event_of
from ndt_core.tables.encoding.derived import Derivation
from ndt_core.tables.encoding.encoder import Cells
from ndt_core.tables.encoding.features import Input
from ndt_core.tables.encoding.spectra import Spectra
from ndt_core.tables.names import clean_name
from ndt_core.tables.table import match_name
from ndt_core.wording import quote

_FALSE_ALARM_RATE = 0.001  # the chance of a warning where a column has no bearing
_MIN_ROWS_TO_CORRELATE = 3


def can_rise(cells: object) -> bool:
    """Return whether a column has an order: it holds numbers, dates or ordered levels."""
    if isinstance(cells, pd.Categorical):
        return bool(cells.ordered)
    return True


def _signs_of(settings: Settings, columns: Collection[str]) -> dict[str, int]:
    """Return 1 for each increasing column and -1 for each decreasing one, under the name that it has in the table."""
    signs = {}
    for sign, typed_names in ((1, settings.increasing), (-1, settings.decreasing)):
        for typed_name in typed_names:
            name = typed_name if typed_name in columns else clean_name(typed_name)
            signs[name] = sign
    return signs


def find_twins(
    settings: Settings, cells: Cells, names: Sequence[str], derived: Sequence[Derivation], formulas: DerivedFeatures
) -> list[Repair]:
    """Return a repair for each feature that restates one with a direction, or from which such a one is worked out.

    `names` are those of all the columns.
    """
    signs = _signs_of(settings, cells)
    if not signs:
        return []
    settled = {*signs, *(match_name(name, names) for name in settings.use)}
    for derivation in derived:
        settled.update(derivation.outputs)
    for name in signs:
        settled.update(formulas.readers_of(name))

    open_features = [name for name in cells if name not in settled and can_rise(cells[name])]
    repairs = formulas.parent_repairs(signs, open_features)
    repaired = {name for repair in repairs for name in repair.columns}
    signs_of_features = {name: sign for name, sign in signs.items() if name in cells}
    return repairs + twin_repairs(cells, signs_of_features, [name for name in open_features if name not in repaired])


def directions_for(
    settings: Settings,
    preparation: Preparation,
    cells: Cells,
    names: Sequence[str],
    classes: tuple[str, ...],
    derived: Sequence[Derivation],
    formulas: DerivedFeatures,
) -> Directions:
    """Return the directions that the settings and the repairs give, or refuse one that cannot be obeyed."""
    if not settings.has_directions:
        return Directions()

    increasing = {match_name(name, names) for name in settings.increasing}
    decreasing = {match_name(name, names) for name in settings.decreasing}
    for name in sorted(increasing | decreasing):
        if name in increasing and name in decreasing:
            raise InputError(f"{quote(name)} is given as increasing and as decreasing. Choose one.")
        # A column that is no feature itself may still reach the models through a formula.
        readable = formulas.cells if formulas.readers_of(name) else cells
        _check_repairs_leave_direction(name, readable, preparation)
        _check_can_have_direction(name, readable, derived)

    asked = _signs_of(settings, names)
    shared = {step.column: step.sign for step in preparation.all_steps if isinstance(step, ShareDirection)}
    # Where two disagree the later one holds, and what the analyst has asked for comes last.
    signs = formulas.pass_on_where_possible(shared) | shared | formulas.pass_on(asked) | asked
    signs = {name: sign for name, sign in signs.items() if name in cells}
    return Directions.towards(signs, event_of(settings, classes), len(classes))


def _check_repairs_leave_direction(name: str, cells: Cells, preparation: Preparation) -> None:
    """Refuse a direction on a column that a repair has set aside, or has read as labels."""
    if name in cells and can_rise(cells[name]):
        return
    for repair in preparation.repairs:
        if name in repair.columns:
            raise InputError(f"{quote(name)} can have no direction after a repair. {repair.text} {repair.undoing_hint}")


def _check_can_have_direction(name: str, cells: Cells, derived: Sequence[Derivation]) -> None:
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
    for derivation in derived:
        if isinstance(derivation, Spectra) and name in derivation.columns:
            raise InputError(
                f"{quote(name)} is corrected by its neighbours, so it has no direction of its own. Leave the spectra "
                "as they are, or give it none."
            )


def contrary_notices(settings: Settings, cells: Cells, targets: Targets, classes: tuple[str, ...]) -> list[Notice]:
    """Return a warning for each direction that the data clearly go against."""
    if not settings.has_directions:
        return []

    outcome = directed_outcome(settings, classes)
    notices = []
    for name, sign in _signs_of(settings, cells).items():
        if name in cells and _goes_against(cells[name], outcome.of_rows(targets), sign):
            template = (
                f"The data clearly go against the direction of $column: as it rises, {outcome.in_the_data} "
                f"{_forbidden_move(sign)}. The models obey you all the same, and may then make no use of it. Check "
                "that the direction is the one that you meant."
            )
            notices.append(Notice("direction", template, name, names=(outcome.name,)))
    return notices


def _goes_against(cells: object, outcomes: Targets | Mask, sign: int) -> bool:
    """Return whether Spearman's correlation of a column with the outcomes clearly has the other sign."""
    ranks = pd.Series(cells).rank().to_numpy()
    is_known = ~np.isnan(ranks)
    ranks = ranks[is_known]
    outcomes = outcomes[is_known].astype(np.float64)
    if len(ranks) < _MIN_ROWS_TO_CORRELATE or ranks.min() == ranks.max() or outcomes.min() == outcomes.max():
        return False

    correlation = scipy.stats.spearmanr(ranks, outcomes)
    one_sided_p_value = correlation.pvalue / 2
    return bool(sign * correlation.statistic < 0 and one_sided_p_value < _FALSE_ALARM_RATE)


def _forbidden_move(sign: int) -> str:
    """Return the verb for what the outcome may not do as a column with this direction rises."""
    return "falls" if sign > 0 else "rises"


def direction_sentences(
    settings: Settings, classes: tuple[str, ...], inputs: Mapping[str, Input] | None = None
) -> list[str]:
    """Return what is guaranteed, for all the columns with a direction or for those that a model's `inputs` read."""
    if not settings.has_directions:
        return []

    columns = None
    if inputs is not None:
        columns = set(inputs).union(*(source.format.ancestors for source in inputs.values() if source.format))
    outcome = directed_outcome(settings, classes)
    signs = _signs_of(settings, columns or ())
    sentences = []
    for name, sign in signs.items():
        if columns is None or name in columns:
            sentences.append(f"As {name} rises, {outcome.as_predicted} never {_forbidden_move(sign)}.")
    return sentences + sign_condition(settings.derive, signs, columns)
