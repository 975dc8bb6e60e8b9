"""What a run becomes without a column that is not known in time, and how such a run is traced to the one before."""

from dataclasses import replace

from ndt_core.decision.candidate import Candidate
from ndt_core.decision.choices import Choices
from ndt_core.decision.decision import Decision
from ndt_core.study.formula_tables import with_formulas
from ndt_core.study.settings import Settings
from ndt_core.tables.encoding.derived import raw_name
from ndt_core.tables.table import Table, find_column


def settings_without(column: str, settings: Settings, table: Table) -> Settings:
    """Return the settings with a column left out, and with no direction or other mention left of it.

    The derived columns that read it go too.
    """
    table = with_formulas(table, settings)
    sources = {other.name: raw_name(other.name, other.format) for other in table.columns}
    dropped = {find_column(table, name).name for name in settings.set_aside}
    readers = [other.name for other in table.columns if column in other.format.ancestors and other.name not in dropped]
    gone = {column, *readers}

    def others(typed_names: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(name for name in typed_names if sources[find_column(table, name).name] not in gone)

    def still_read(typed_names: tuple[str, ...]) -> tuple[str, ...]:
        read = set(sources) - dropped - gone
        for other in table.columns:
            if other.name not in dropped | gone:
                read |= other.format.ancestors
        return tuple(name for name in others(typed_names) if find_column(table, name).name in read)

    changed = replace(
        settings,
        drop=(*settings.drop, column, *readers),
        use=others(settings.use),
        must=others(settings.must),
        increasing=still_read(settings.increasing),
        decreasing=still_read(settings.decreasing),
    )
    if changed.has_directions:
        return changed
    return changed.without_directions


def _reads(candidate: Candidate | None, column: str) -> bool:
    if candidate is None:
        return False
    for source in candidate.model.encoder.inputs:
        if raw_name(source.name, source.format) == column or (source.format and column in source.format.ancestors):
            return True
    return False


def choices_without(column: str, decision: Decision) -> Choices:
    """Return the decision's choices, less a policy or an edited card that asks about the column."""
    # The steps of an edit are those of this run's cards, so a card that stays is taken as if it came from a file.
    choices = replace(decision.choices, editing=None)
    if _reads(decision.policy, column):
        choices = replace(choices, policy=None)
    if _reads(decision.edited, column):
        choices = replace(choices, edit=None)
    return choices


def came_before(earlier: Settings, later: Settings) -> bool:
    """Return whether leaving further columns out of the `earlier` settings can give the `later` ones."""
    n_dropped = len(earlier.drop)
    if n_dropped >= len(later.drop) or later.drop[:n_dropped] != earlier.drop:
        return False
    if not (set(later.increasing) <= set(earlier.increasing) and set(later.decreasing) <= set(earlier.decreasing)):
        return False
    changed = replace(earlier.without_directions, drop=later.drop, use=later.use, must=later.must)
    return changed == later.without_directions
