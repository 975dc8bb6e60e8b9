"""The changes that a page offers on a card. Each gives the text of a rules file, with new bands left to be fitted."""

import math
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from ndt_core.errors import InputError
from ndt_core.formulas.names import Name
from ndt_core.models.binning import sorted_known
from ndt_core.models.description.bands import Bands, just_below
from ndt_core.models.description.terms import PointsTable
from ndt_core.models.edges import even_bands
from ndt_core.models.families.scorecard.fit import TrainingSet
from ndt_core.models.forms.card import Card, tables_of
from ndt_core.models.model import Model
from ndt_core.models.rules_file import values
from ndt_core.models.rules_file.lines import (
    LinePoints,
    RuleLine,
    answer_lines,
    lines_of,
    plainest_answer,
    points_by_answer,
)
from ndt_core.models.rules_file.writing import lines_text, value_text
from ndt_core.models.training_data import TrainingData
from ndt_core.tables.encoding.encoder import Encoder
from ndt_core.tables.encoding.features import Role
from ndt_core.wording import quote

# Of a new question: its answers, the levels that it names, and the rows that a level needs to be named.
_MOST_ANSWERS = 5
_MOST_LEVELS = 60
_FEWEST_ROWS = 5

_OVER = "over "  # before an edge whose value belongs to the band below


def shown_card(model: Model) -> Card:
    """Return a model's card with the points that its reader sees."""
    assert isinstance(model.form, Card)
    return model.form.facing(model.decision_rule).card


@dataclass(frozen=True, eq=False)
class CardEditor:
    """Edits a model's card. Questions go by their place on it. `encoder` has every column that one may be about."""

    model: Model
    encoder: Encoder

    @cached_property
    def card(self) -> Card:
        return shown_card(self.model)

    @property
    def _tables(self) -> tuple[PointsTable, ...]:
        return self.model.description.tables

    def text(self) -> str:
        """Write the card as it is."""
        return self._write(lines_of(self._tables))

    def without(self, place: int) -> str:
        """Remove a question, and any that are asked under it."""
        removed = {place}
        for later, block in enumerate(self.card.blocks):
            if block.parent in removed:
                removed.add(later)
        if len(removed) == len(self.card.blocks):
            raise InputError("A card needs a question. Add another before you remove this one.")
        return self._write([lines for kept, lines in enumerate(lines_of(self._tables)) if kept not in removed])

    def with_points(self, place: int, points: Sequence[Sequence[int]]) -> str:
        """Give a question these points for its answers."""
        return self._with_question(place, self._tables[place].bands, [tuple(answer_points) for answer_points in points])

    def refitted(self, places: Collection[int]) -> str:
        """Leave all the points of some questions to be fitted."""
        questions = lines_of(self._tables)
        for place, lines in enumerate(questions):
            if place in places:
                questions[place] = [RuleLine(line.tests, None) for line in lines]
        return self._write(questions)

    def edges_text(self, place: int) -> str:
        """Write a question's edges as `with_edges` reads them."""
        bands = self._tables[place].bands
        source = self.encoder.by_name[bands.column]
        texts = []
        for edge in bands.edges:
            if edge > values.last_value(bands.role):
                continue
            below = just_below(edge)
            if below is None:
                texts.append(value_text(edge, source, bands.role).strip('"'))
            else:
                texts.append(_OVER + value_text(below, source, bands.role).strip('"'))
        return "; ".join(texts)

    def with_edges(self, place: int, text: str) -> str:
        """Give a question the edges that the analyst typed.

        As many edges as before have only moved: the points stay, and any "only if" moves along.
        """
        blocks = list(self.card.blocks)
        old_bands = blocks[place].bands
        bands = replace(old_bands, edges=self._read_edges(text, old_bands))
        if len(bands) != len(old_bands):
            return self._with_bands(place, bands)
        blocks[place] = replace(blocks[place], bands=bands)
        return self._write(lines_of(tables_of(blocks)))

    def merged(self, place: int, answer: int) -> str:
        """Join one of a number's bands with the next."""
        bands = self._tables[place].bands
        return self._with_bands(place, replace(bands, edges=bands.edges[:answer] + bands.edges[answer + 1 :]))

    def regrouped(self, place: int, levels: Sequence[str], answer: int | None) -> str:
        """Move some levels to an answer, whose points they get. With no answer, they become one of their own."""
        if not levels:
            raise InputError("No level is chosen. Pick those to move.")
        table = self._tables[place]
        points: list[LinePoints] = list(points_by_answer(table))
        groups = [tuple(level for level in group if level not in levels) for group in table.bands.groups]
        if answer is None:
            groups.insert(0, tuple(levels))
            points.insert(0, None)
        elif answer < len(groups):  # To join any other level, they need only be named nowhere.
            groups[answer] += tuple(levels)

        # A group that has lost all its levels goes. The last two points are for any other level and for a gap.
        kept = [number for number, group in enumerate(groups) if group]
        bands = replace(table.bands, groups=tuple(groups[number] for number in kept))
        return self._with_question(place, bands, [*(points[number] for number in kept), *points[-2:]])

    def adding(self, column: str, data: TrainingData) -> str:
        """Add a question on a column, with bands that come from the training rows."""
        lesson = TrainingSet.of(data)
        bands = _first_bands(column, lesson)
        asks_only_for_gaps = not bands.edges and not bands.groups
        if asks_only_for_gaps and not (bands.answers(lesson.columns) == bands.gap_answer).any():
            raise InputError(f"{quote(column)} hardly varies in the fitted rows. Add another column.")
        return self._write([*lines_of(self._tables), answer_lines([], bands, [None] * len(bands))])

    def columns_to_add(self) -> list[str]:
        """Return the columns that the card does not yet ask of every row, as they stand."""
        asked = {
            table.bands.column
            for table in self._tables
            if not table.only_if and table.bands.role in ("value", "date", "set")
        }
        return [name for name in self.encoder.by_name if name not in asked]

    def _write(self, questions: Sequence[Sequence[RuleLine]]) -> str:
        return lines_text(questions, self.model, self.encoder)

    def _with_question(self, place: int, bands: Bands, points: Sequence[LinePoints]) -> str:
        questions = lines_of(self._tables)
        questions[place] = answer_lines(self._tables[place].only_if, bands, points)
        return self._write(questions)

    def _with_bands(self, place: int, bands: Bands) -> str:
        """Give a number other bands. An answer that is as it was keeps its points, and the others are fitted."""
        table = self._tables[place]
        old_points = points_by_answer(table)
        points_by_test = {plainest_answer(table.bands, answer): points for answer, points in enumerate(old_points)}
        new_points = [points_by_test.get(plainest_answer(bands, answer)) for answer in range(len(bands))]
        return self._with_question(place, bands, new_points)

    def _read_edges(self, text: str, bands: Bands) -> tuple[float, ...]:
        source = self.encoder.by_name[bands.column]
        edges = set()
        for piece in re.split(";|, ", text):
            typed = piece.strip()
            if bands.role == "value" and typed.lower().startswith(_OVER):
                value = values.read_value(Name(typed[len(_OVER) :], is_quoted=True), source, bands.role)
                edges.add(math.nextafter(value, math.inf))
            elif typed:
                edges.add(values.read_value(Name(typed, is_quoted=True), source, bands.role))
        return tuple(sorted(edges))


def _first_bands(column: str, lesson: TrainingSet) -> Bands:
    """Return a few bands of like size, or groups of levels with like means."""
    source = lesson.columns.inputs[column]
    if source.kind != "categorical":
        role: Role = "date" if source.kind == "date" else "value"
        ordered = sorted_known(lesson.columns.measured(column, role))
        return Bands(column, role, even_bands(ordered, source, role, _MOST_ANSWERS))

    if source.ordered:
        order = np.arange(len(source.levels))
    else:
        codes = lesson.columns.arrays[column]
        is_known = codes >= 0
        by_level = pd.Series(lesson.y[-1])[is_known].groupby(codes[is_known]).agg(["size", "mean"])
        commonest = by_level[by_level["size"] >= _FEWEST_ROWS].nlargest(_MOST_LEVELS, "size")
        order = commonest.sort_values("mean").index.to_numpy()
    groups = []
    for part in np.array_split(order, min(len(order), _MOST_ANSWERS) or 1):
        if len(part):
            groups.append(tuple(source.levels[code] for code in part))
    return Bands(column, "set", groups=tuple(groups))
