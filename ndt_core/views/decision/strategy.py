"""A candidate's strategy table, as it is read."""

import math

import pandas as pd

from ndt_core.analysis.strategy_lines import StrategyLine, strategy_lines
from ndt_core.decision.candidate import Candidate
from ndt_core.decision.strategy import FEWEST_ROWS_OF_A_BAND, BandFigures
from ndt_core.models.words.vocabulary import Vocabulary
from ndt_core.numerals import number, percent
from ndt_core.views.decision.phrases import event_label, precise_percent
from ndt_core.views.decision.words import PER
from ndt_core.wording import TitledTable, capital, count, quote

_WITHHELD = "–"


def strategy_table(candidate: Candidate) -> TitledTable | None:
    """Return the table of a candidate's bands, likeliest first. There is none without a goal and held-out rows."""
    lines = strategy_lines(candidate)
    if not lines:
        return None
    words = candidate.model.words

    rows = []
    for line in lines:
        row = _band_cell(line, lines)
        if line.action:
            row["Action"] = capital(line.action)
        rows.append(row | _figure_cells(line.figures, words))
    frame = pd.DataFrame(rows).fillna(_WITHHELD)
    return TitledTable("Strategy table", _reading(candidate, lines), frame)


def _band_cell(line: StrategyLine, lines: list[StrategyLine]) -> dict[str, str]:
    if line.totals is None:
        return {"Chance": _chances_text(line)}
    return {"Total": _totals_text(line.totals, lines)}


def _chances_text(line: StrategyLine) -> str:
    is_first = math.isinf(line.below_chance)
    is_last = line.from_chance == 0
    if is_first and is_last:
        return "any"
    if is_first:
        return f"{precise_percent(line.from_chance)} or more"
    if is_last:
        return f"under {precise_percent(line.below_chance)}"
    return f"{precise_percent(line.from_chance)} to {precise_percent(line.below_chance)}"


def _totals_text(totals: tuple[int, int], lines: list[StrategyLine]) -> str:
    """Write a band's totals. The two outer bands are left open, as few rows come near a card's very ends."""
    lowest, highest = totals
    all_totals = [line.totals for line in lines if line.totals is not None]
    if len(all_totals) == 1:
        return "any"
    if lowest == highest:
        return number(lowest)
    if totals == max(all_totals):
        return f"{number(lowest)} or more"
    if totals == min(all_totals):
        return f"{number(highest)} or less"
    return f"{number(lowest)} to {number(highest)}"


def _figure_cells(figures: BandFigures | None, words: Vocabulary) -> dict[str, str]:
    if figures is None:
        return {"Rows": f"under {FEWEST_ROWS_OF_A_BAND}"}
    cells = {
        "Rows": f"{figures.rows:,}",
        "Event rate": percent(figures.event_rate),
        "Rows so far": percent(figures.cumulative_share),
        "Events so far": percent(figures.cumulative_events),
    }
    if figures.profit is not None:
        cells["Profit"] = words.money(PER * figures.profit)
    return cells


def _reading(candidate: Candidate, lines: list[StrategyLine]) -> str:
    """Say which rows the table counts, and what its columns mean."""
    assert candidate.consequences is not None
    words = candidate.model.words
    sentences = [
        _describe_rows(candidate, candidate.consequences.rows),
        f'The event is {quote(event_label(words))}. "So far" counts a band with those above it.',
    ]
    if candidate.consequences.profit is not None:
        sentences.append(f"Profit is what {quote(words.act)} would bring in a band, for every {PER:,} rows in all.")
    if candidate.model.training and candidate.model.training.weight:
        sentences.append("All but the number of rows goes by their weights.")
    if any(line.figures is None for line in lines):
        sentences.append("A band of very few rows gets no figures.")
    return " ".join(sentences)


def _describe_rows(candidate: Candidate, n_rows: int) -> str:
    training = candidate.model.training
    assert training is not None
    if training.test_file:
        return f"Counted on {count(n_rows, 'test row')} of {quote(training.test_file)}."
    if training.held_out_rows:
        return f"Counted on {count(n_rows, 'held-out row')}, which the model did not learn from."
    return (
        f"Counted on {count(n_rows, 'held-out row')}, each by the chance that it had before the model was refitted on "
        "those rows too."
    )
