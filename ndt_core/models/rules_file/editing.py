"""The changes that a page offers on a card. Each gives the text of a rules file, with new bands left to be fitted."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ndt_core.errors import InputError
from ndt_core.models.binning import sorted_known
from ndt_core.models.description.bands import Bands, just_below
from ndt_core.models.description.column_tests import ColumnTest
from ndt_core.models.edges import even_bands
from ndt_core.models.families.scorecard.fit import Lesson
from ndt_core.models.forms.card import Block, Card
from ndt_core.models.model import Model
from ndt_core.models.rules_file import values
from ndt_core.models.rules_file.lines import Line, among, block_lines, lines_of, plainest
from ndt_core.models.rules_file.syntax import Name
from ndt_core.models.rules_file.writing import lines_text, shown_card, value_text
from ndt_core.models.training_data import TrainingData
from ndt_core.tables.encoding.encoder import Encoder
from ndt_core.tables.encoding.features import Role
from ndt_core.wording import quote

_MOST_GROUPS, _MOST_LEVELS, _FEWEST_ROWS = 5, 60, 5  # of a new question


@dataclass(frozen=True, eq=False)
class Editor:
    """Questions go by their place on the card. `encoder` has every column that a question may be about."""

    model: Model
    encoder: Encoder

    @property
    def card(self) -> Card:
        return shown_card(self.model)

    def text(self, questions: Sequence[Sequence[Line]] | None = None) -> str:
        return lines_text(lines_of(self.card) if questions is None else questions, self.model, self.encoder)

    def _with(
        self, place: int, bands: Bands, points: Sequence[tuple[int, ...] | None], card: Card | None = None
    ) -> str:
        questions = lines_of(card := card or self.card)
        questions[place] = block_lines(card.tests_above(card.blocks[place]), bands, points)
        return self.text(questions)

    def _rebanded(self, place: int, bands: Bands) -> str:
        """An answer that is as it was keeps its points, and the others are fitted."""
        block = self.card.blocks[place]
        before = {
            plainest(ColumnTest(block.bands, frozenset([n]))): tuple(own) for n, own in enumerate(block.points.tolist())
        }
        points = [before.get(plainest(ColumnTest(bands, frozenset([answer])))) for answer in range(len(bands))]
        if bands.role == "set" and among(ColumnTest(block.bands, frozenset([len(block.bands) - 2])), bands) >= {
            len(bands) - 2
        }:
            points[-2] = tuple(block.points[-2].tolist())
        return self._with(place, bands, points)

    def without(self, place: int) -> str:
        """The questions under it go too."""
        gone, blocks = {place}, self.card.blocks
        for number, block in enumerate(blocks):
            gone |= {number} if block.parent in gone else set()
        if len(gone) == len(blocks):
            raise InputError("A card needs a question. Add another before you remove this one.")
        return self.text([lines for number, lines in enumerate(lines_of(self.card)) if number not in gone])

    def with_points(self, place: int, points: Sequence[Sequence[int]]) -> str:
        return self._with(place, self.card.blocks[place].bands, list(map(tuple, points)))

    def refitted(self, places: Collection[int]) -> str:
        questions = enumerate(lines_of(self.card))
        return self.text([[Line(each.tests, None) for each in own] if n in places else own for n, own in questions])

    def edges_text(self, place: int) -> str:
        """A question's edges as `with_edges` reads them."""
        bands = self.card.blocks[place].bands

        def text(edge: float) -> str:
            below = just_below(edge)
            written = value_text(edge if below is None else below, self.encoder.by_name[bands.column], bands.role)
            return "over " * (below is not None) + written.strip('"')

        return "; ".join(text(edge) for edge in bands.edges if edge <= values.last_value(bands.role))

    def with_edges(self, place: int, text: str) -> str:
        """As many edges as before have only moved: the points stay, and any "only if" moves along."""
        card, edges = self.card, set[float]()
        block = card.blocks[place]
        for typed in filter(None, map(str.strip, re.split(";|, ", text))):
            is_over = typed.lower().startswith("over ") and block.bands.role == "value"
            edge = values.value(
                Name(typed[5 * is_over :], True), self.encoder.by_name[block.bands.column], block.bands.role
            )
            edges.add(float(np.nextafter(edge, np.inf)) if is_over else edge)
        bands = replace(block.bands, edges=tuple(sorted(edges)))
        if len(bands) != len(block.bands):
            return self._rebanded(place, bands)
        blocks = (*card.blocks[:place], replace(block, bands=bands), *card.blocks[place + 1 :])
        return self.text(lines_of(replace(card, blocks=blocks)))

    def merged(self, place: int, answer: int) -> str:
        """This band of a number and the next as one."""
        bands = self.card.blocks[place].bands
        return self._rebanded(place, replace(bands, edges=bands.edges[:answer] + bands.edges[answer + 1 :]))

    def regrouped(self, place: int, levels: Sequence[str], answer: int | None) -> str:
        """These levels join that answer and get its points. With none, they become an answer of their own."""
        if not levels:
            raise InputError("No level is chosen. Pick those to move.")
        block = self.card.blocks[place]
        points: list[tuple[int, ...] | None] = list(map(tuple, block.points.tolist()))
        groups = [tuple(each for each in group if each not in levels) for group in block.bands.groups]
        if answer is None:
            groups, points = [tuple(levels), *groups], [None, *points]
        elif answer < len(groups):
            groups[answer] += tuple(levels)
        kept = [own for own, group in zip(points, [*groups, "other", "gap"], strict=True) if group]
        return self._with(place, replace(block.bands, groups=tuple(filter(None, groups))), kept)

    def adding(self, column: str, data: TrainingData) -> str:
        """A question on this column, whose bands come from the training rows."""
        bands = _first_bands(column, lesson := Lesson.of(data))
        if len(bands) == 2 and not (bands.answers(lesson.columns) == 1).any():
            raise InputError(f"{quote(column)} hardly varies in the fitted rows. Add another column.")
        return self.text([*lines_of(self.card), block_lines([], bands, [None] * len(bands))])

    def columns_to_add(self) -> list[str]:
        asked = {each.bands.column for each in self.card.blocks if _is_plain(each)}
        return [name for name in self.encoder.by_name if name not in asked]


def _is_plain(block: Block) -> bool:
    return block.parent is None and block.bands.role in ("value", "date", "set")


def _first_bands(column: str, lesson: Lesson) -> Bands:
    """A few bands of like size, or groups of levels with like means."""
    source, cells = lesson.columns.inputs[column], lesson.columns.arrays[column]
    if source.kind != "categorical":
        role: Role = "date" if source.kind == "date" else "value"
        ordered = sorted_known(lesson.columns.measured(column, role))
        return Bands(column, role, even_bands(ordered, source, role, _MOST_GROUPS))
    by_level = pd.Series(lesson.wanted[-1])[cells >= 0].groupby(cells[cells >= 0]).agg(["size", "mean"])
    if source.ordered:
        order = np.arange(len(source.levels))
    else:
        order = (
            by_level[by_level["size"] >= _FEWEST_ROWS]
            .nlargest(_MOST_LEVELS, "size")
            .sort_values("mean")
            .index.to_numpy()
        )
    parts = np.array_split(order, min(len(order), _MOST_GROUPS) or 1)
    return Bands(column, "set", groups=tuple(tuple(source.levels[n] for n in part) for part in parts if len(part)))
