"""The table that a card of two classes ends with: its strategy table, or else plain bands of its total."""

from typing import NamedTuple

from ndt_core.analysis.strategy_lines import strategy_lines
from ndt_core.decision.candidate import Candidate
from ndt_core.models.description.zones import total_chances
from ndt_core.models.words.sheet import CardSheet
from ndt_core.models.words.total_bands import chances_text
from ndt_core.views.decision.strategy import strategy_table
from ndt_core.wording import capital


class TotalsLine(NamedTuple):
    """One band of the total. Its cells begin with the totals, their chances and what is done."""

    cells: list[str]
    shade: str  # the CSS class "acts" or "refers", or none


class TotalsTable(NamedTuple):
    """The bands from the likeliest event down."""

    title: str
    headings: list[str]
    lines: list[TotalsLine]
    reading: str = ""


def _shades(sheet: CardSheet) -> dict[str, str]:
    """Return the shade of each outcome that has one. A zone for review lies between the other two outcomes."""
    outcomes = list(dict.fromkeys(band.outcome for band in sheet.bands))
    if not sheet.scale_sentence:
        outcomes.reverse()
    return dict(zip(outcomes[:-1], ["acts", "refers"], strict=False))


def bands_table(sheet: CardSheet) -> TotalsTable | None:
    """Return the chance and the outcome of each band of a card's total. Only a card of two classes has those."""
    if not sheet.bands:
        return None
    shades = _shades(sheet)
    lines = [
        TotalsLine([band.totals, band.chances, capital(band.outcome)], shades.get(band.outcome, ""))
        for band in sheet.bands
    ]
    if not sheet.scale_sentence:
        lines.reverse()
    title = f"From the {sheet.total_name} to the chance of {sheet.towards}"
    return TotalsTable(title, [capital(sheet.total_name), "Chance", "What to do"], lines)


def card_strategy_table(candidate: Candidate) -> TotalsTable | None:
    """Return a card's strategy table with the chance that the card states for each band, if it has one."""
    model = candidate.model
    sheet = model.wording.sheet()
    by_total = total_chances(model.description, model.decision_rule)
    table = strategy_table(candidate)
    if sheet is None or by_total is None or table is None:
        return None

    shades = _shades(sheet)
    lines = []
    for band, (totals, *other_cells) in zip(strategy_lines(candidate), table.frame.to_numpy().tolist(), strict=True):
        is_inside = (by_total.chances >= band.from_chance) & (by_total.chances < band.below_chance)
        cells = [totals, chances_text(by_total.chances[is_inside]), *other_cells]
        lines.append(TotalsLine(cells, shades.get(band.action, "")))

    headings = [capital(sheet.total_name), "Chance", *table.frame.columns[1:]]
    title = f"{table.title}: from the {sheet.total_name} to the chance of {sheet.towards}"
    return TotalsTable(title, headings, lines, table.reading)
