"""A checklist in words."""

from dataclasses import replace
from functools import cached_property
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np

from ndt_core.models.description.column_tests import ColumnTest
from ndt_core.models.description.terms import PointsTable
from ndt_core.models.words.band_words import answer_words, question_title
from ndt_core.models.words.card_wording import CardWording
from ndt_core.models.words.column_tests import card_phrase
from ndt_core.models.words.model_wording import ModelWording, Trace
from ndt_core.tables.encoding.columns import Columns
from ndt_core.wording import count


class WordedBox(NamedTuple):
    words: str  # such as "tenure is under 6"
    test: ColumnTest  # that ticks it


def _ticks_text(n_ticks: int) -> str:
    return count(n_ticks, "tick")


class ChecklistWording(CardWording):
    """The wording of a card on which each question is one box, and the total is the count of ticks."""

    @cached_property
    def boxes(self) -> tuple[WordedBox, ...]:
        return tuple(self._word_box(table) for table in self.description.tables)

    @property
    def how_to_tick(self) -> str:
        """Say how the boxes are filled in."""
        sentence = "Tick each box that is true, and count the ticks."
        if any(box.test.passes_gap for box in self.boxes):
            return f'{sentence} If you do not know, tick a box only where it says "missing".'
        return f"{sentence} If you do not know, leave the box empty."

    @property
    def what_to_do(self) -> str:
        """Say from which count to act, and from which to do anything else."""
        lowest, *higher = [next(run) for _, run in groupby(self.sheet().ranges, key=lambda counts: counts.outcome)]
        if not higher:
            return f"Whatever the count, {lowest.outcome}."
        sentences: list[str] = []
        for counts in reversed(higher):
            opening = "Otherwise, with" if sentences else "With"
            or_more = " or more" if counts.lowest < len(self.boxes) else ""
            sentences.append(f"{opening} {_ticks_text(counts.lowest)}{or_more}, {counts.outcome}.")
        return " ".join([*sentences, f"With fewer, {lowest.outcome}."])

    def lines(self) -> list[str]:
        sheet = self.sheet()
        lines = [f"A checklist for {sheet.towards}. {self.how_to_tick} {self.what_to_do}", ""]
        lines += [f"[ ] {box.words}" for box in self.boxes]
        lines += ["", f"The count of ticks, the chance of {sheet.towards}, and what to do"]
        lines += [f"   {counts.totals}: {counts.gives}, {counts.outcome}" for counts in sheet.ranges]
        return lines

    def trace(self, row: Columns, which: int) -> Trace:
        trace = super().trace(row, which)
        n_ticks = sum(int(box.test.holds(row)[0]) for box in self.boxes)
        summary = f"It has {_ticks_text(n_ticks)}, of {len(self.boxes)}."
        return replace(trace, summary=summary)

    def gap_sentence(self, column: str) -> str:
        if any(box.test.column == column and box.test.passes_gap for box in self.boxes):
            return "A gap ticks its box."
        return "A gap leaves its box empty."

    def _word_box(self, table: PointsTable) -> WordedBox:
        test = ColumnTest(table.bands, frozenset(np.flatnonzero(table.points[:, 0]).tolist()))
        return WordedBox(self._phrase(test), test)

    def _phrase(self, test: ColumnTest) -> str:
        """Word a test as a statement. Where a card would say "any level but" or "any value", it says "not"."""
        bands = test.bands
        title = question_title(bands, self.encoder)
        *answers, gap = answer_words(bands, self.encoder)
        if not test.known_answers:
            return f"{title} is {gap}"
        if len(test.known_answers) == len(answers):
            return f"{title} is not {gap}"

        source = self.encoder.by_name[test.column]
        is_list_item = source.format is not None and bool(source.format.item)
        if bands.role != "set" or len(bands.groups) > 1 or is_list_item:
            return card_phrase(test, self.encoder)
        verb = "is not" if test.passes_other_levels else "is"
        phrase = f"{title} {verb} {answers[0]}"
        if test.passes_gap:
            phrase += f" (or is {gap})"
        return phrase


def checklist_as_json(wording: ModelWording) -> dict[str, Any]:
    """Return a checklist's boxes, and the count to act from. That is None if it acts from no count."""
    assert isinstance(wording, ChecklistWording)
    passing = wording.sheet().first_passing
    return {"boxes": [box.words for box in wording.boxes], "act_from": passing.lowest if passing else None}
