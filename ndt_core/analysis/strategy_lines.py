"""A candidate's strategy table with each band's totals and its action in the analyst's words."""

import math
from dataclasses import asdict, fields
from typing import Any, NamedTuple

from ndt_core.decision.candidate import Candidate
from ndt_core.decision.strategy import BandFigures
from ndt_core.models.description.zones import total_chances


class StrategyLine(NamedTuple):
    """One band. Its rows have a chance of the event from `from_chance` to below `below_chance`."""

    from_chance: float
    below_chance: float  # infinite for the likeliest band
    totals: tuple[int, int] | None  # its lowest and its highest, if the model is a card with a single total
    action: str  # blank where there is no cut-off
    figures: BandFigures | None

    def as_json(self) -> dict[str, Any]:
        """Return the band as plain values. Whatever it lacks is None."""
        figures = dict.fromkeys(field.name for field in fields(BandFigures))
        if self.figures is not None:
            figures = asdict(self.figures)
        lowest_total, highest_total = self.totals or (None, None)
        return {
            "from_chance": self.from_chance,
            "lowest_total": lowest_total,
            "highest_total": highest_total,
            "action": self.action or None,
            **figures,
        }


def strategy_lines(candidate: Candidate) -> list[StrategyLine]:
    """Return a candidate's bands, likeliest first, but for any that no total of its card falls in."""
    if candidate.consequences is None:
        return []
    model = candidate.model
    by_total = total_chances(model.description, model.decision_rule)
    action_names = model.words.worded_rule.actions._asdict()

    lines = []
    below_chance = math.inf
    for band in candidate.consequences.bands:
        totals = None
        if by_total is not None:
            totals = by_total.within(band.from_chance, below_chance)
        if by_total is None or totals is not None:
            action = action_names.get(band.action, "")
            lines.append(StrategyLine(band.from_chance, below_chance, totals, action, band.figures))
        below_chance = band.from_chance
    return lines
