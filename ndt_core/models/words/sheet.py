"""A card as it is read: the same words for the page, the paper and the text file."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ndt_core.models.description.terms import PointsTable
from ndt_core.models.words.band_words import answer_words, question_title
from ndt_core.models.words.column_tests import card_phrase
from ndt_core.models.words.total_bands import TotalBand
from ndt_core.tables.encoding.encoder import Encoder
from ndt_core.wording import count


def points_text(points: float) -> str:
    """Write whole points with their noun, such as "−3 points"."""
    return count(int(points), "point").replace("-", "−")


@dataclass(frozen=True)
class SheetLine:
    """One answer. `node` is its place among the form's `rows_at`."""

    words: str
    points: tuple[int, ...]
    node: int
    is_other: bool = False  # whether it is the one for any other level


@dataclass(frozen=True)
class SheetQuestion:
    """One question, which is skipped unless all of `only_if` hold."""

    title: str
    only_if: tuple[str, ...]
    lines: tuple[SheetLine, ...]
    topic: str  # as in `PointsTable.topic`


def word_questions(tables: Sequence[PointsTable], encoder: Encoder) -> list[SheetQuestion]:
    """Put each question of a card into words."""
    questions = []
    node = 1  # node 0 has all the rows
    for table in tables:
        bands = table.bands
        lines = []
        for answer, words in enumerate(answer_words(bands, encoder)):
            is_other = bands.role == "set" and answer == bands.other_answer
            lines.append(SheetLine(words, tuple(table.points[answer].tolist()), node, is_other))
            node += 1
        only_if = tuple(card_phrase(test, encoder) for test in table.only_if)
        questions.append(SheetQuestion(question_title(bands, encoder), only_if, tuple(lines), table.topic))
    return questions


@dataclass(frozen=True)
class TotalRange:
    """Totals that read alike: the chance that they give, and what is then done or predicted."""

    lowest: int
    highest: int
    gives: str
    outcome: str
    passes: bool  # whether the class that the chance is of is predicted

    @property
    def totals(self) -> str:
        """The totals in words, such as "3 to 5"."""
        text = str(self.lowest)
        if self.highest != self.lowest:
            text += f" to {self.highest}"
        return text.replace("-", "−")


class TotalAmount(NamedTuple):
    """One total of a card that multiplies, and the amount that it stands for. Both are text."""

    total: str
    amount: str


@dataclass(frozen=True)
class CardSheet:
    """A whole card in words. With more than two classes, each of `labels` has points of its own, and a `start`.

    `towards` is what the card predicts, or gives the chance of. On a scaled card the points count against that.
    """

    towards: str
    instructions: str  # how to add up and, but for two classes, what follows from the sum
    labels: tuple[str, ...]
    start: tuple[int, ...]
    questions: tuple[SheetQuestion, ...]
    ranges: tuple[TotalRange, ...]  # only a card of two classes has these
    amounts: tuple[TotalAmount, ...] = ()  # only a card that multiplies has these

    # For a card of two classes.
    bands: tuple[TotalBand, ...] = ()  # the `ranges` in short
    verdict: str = ""  # what to do at each total
    acting_totals: str = ""  # such as "a total of 21 or more". It is blank if no mark parts the totals
    scale_sentence: str = ""  # what a score means, if the card is on a scale

    @property
    def reading(self) -> str:
        """All that is said of how to use the card."""
        return " ".join(filter(None, [self.instructions, self.verdict, self.scale_sentence]))

    @property
    def heading(self) -> str:
        """What the card is, in one line."""
        if self.scale_sentence:
            return f"The higher the score, the lower the chance of {self.towards}"
        return f"Points towards {self.towards}"

    @property
    def total_name(self) -> str:
        """What the sum of a row's points is called."""
        return "score" if self.scale_sentence else "total"

    @property
    def first_passing(self) -> TotalRange | None:
        """The lowest totals for which the class in `towards` is predicted. On a scale they are the lowest of all."""
        return next((totals for totals in self.ranges if totals.passes), None)

    def worth(self, points: tuple[int, ...]) -> str:
        """Write the points of one line, such as "3 points" or "2 for a, 1 for b"."""
        if not self.labels:
            return points_text(points[0])
        shares = [f"{share} for {label}" for share, label in zip(points, self.labels, strict=True) if share]
        return ", ".join(shares) or "0"

    def text(self) -> list[str]:
        """Return the card as lines of plain text."""
        lines = [f"{self.heading}. {self.reading}"]
        if any(self.start):
            lines += ["", f"Start with {self.worth(self.start)}."]
        for number, question in enumerate(self.questions, 1):
            heading = f"{number}. {question.title}"
            if question.only_if:
                heading += f", only if {' and '.join(question.only_if)}"
            lines += ["", heading]
            lines += [f"   {line.words}: {self.worth(line.points)}" for line in question.lines]
        if self.scale_sentence:  # There are too many scores to list, and the formula gives each one's chance.
            lines.append("")
            lines += [f"Score {band.totals}: {band.chances}, {band.outcome}" for band in self.bands]
        elif self.ranges:
            lines.append("")
            lines += [f"Total {totals.totals}: {totals.gives}, {totals.outcome}" for totals in self.ranges]
        if self.amounts:
            lines.append("")
            lines += [f"Total {total}: {amount}" for total, amount in self.amounts]
        return lines
