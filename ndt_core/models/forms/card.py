"""The form of a scorecard: questions with whole points, whose total alone gives the scores."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from typing import Any

import numpy as np
import pandas as pd

from ndt_core.arrays import Floats, Ints
from ndt_core.models.description.bands import Bands
from ndt_core.models.description.column_tests import ColumnTest
from ndt_core.models.description.description import Description, Link, PointScale
from ndt_core.models.description.terms import PointsTable
from ndt_core.models.directions import leads
from ndt_core.models.forms import ways
from ndt_core.models.forms.form import Form, Rule, Support, Trace
from ndt_core.models.forms.reasons import against_the_others, column_reasons
from ndt_core.models.forms.sheet import Line, Question, Sheet, points_text
from ndt_core.models.forms.totals import outcome_sentences, total_ranges
from ndt_core.models.forms.ways import Moves, RuleSum
from ndt_core.models.words.band_words import answer_words, card_phrase, question_title
from ndt_core.models.words.vocabulary import Vocabulary
from ndt_core.tables.encoding.columns import Columns
from ndt_core.tables.encoding.encoder import Encoder
from ndt_core.tables.encoding.features import Feature, Input
from ndt_core.tasks.decision_rule import DecisionRule
from ndt_core.wording import Listing, count

SKIPPED = -1  # the answer of a row that is not asked
LARGEST_SPAN = 100_000  # of the totals, as a card lists them


@dataclass(frozen=True, eq=False)
class Block:
    """One question. With a `parent`, it is asked only if that earlier block got one of the answers in `when`."""

    bands: Bands
    points: Ints  # [answer, output]
    usual: Floats  # the mean points of the training rows, for each output
    parent: int | None = None
    when: tuple[int, ...] = ()

    def points_for(self, answers: Ints) -> Ints:
        """`[row, output]`."""
        return np.concatenate([self.points, 0 * self.points[:1]]).take(answers, axis=0)


def _hundredths(points: Floats) -> Floats:
    return np.rint(100 * points)


def turned(blocks: Sequence[Block]) -> tuple[Block, ...]:
    """The same blocks with their points towards the other of two classes."""
    return tuple(replace(each, points=-each.points, usual=-each.usual) for each in blocks)


def from_zero(blocks: Sequence[Block]) -> tuple[tuple[Block, ...], int]:
    """The same blocks with 0 as the lowest points of each that is always asked, and what that takes off every total."""
    lowest = [int(block.points.min()) * (block.parent is None) for block in blocks]
    pairs = zip(blocks, lowest, strict=True)
    return tuple(replace(block, points=block.points - own, usual=block.usual - own) for block, own in pairs), sum(
        lowest
    )


@dataclass(frozen=True, eq=False)
class Card(Form):
    """`intercept + slope * total` is the number, or the log-odds of the second of two classes.

    With more classes, each has its own points and its own `start`, and the same line gives its score.
    """

    blocks: tuple[Block, ...]
    start: tuple[int, ...]
    slope: float
    intercept: float
    is_number: bool

    name, parts = "card", "Points"
    readable = has_reasons = has_sql = is_card = True

    @cached_property
    def features(self) -> tuple[Feature, ...]:  # type: ignore[override]
        return tuple(dict.fromkeys(block.bands.feature for block in self.blocks))

    @property
    def questions(self) -> int:
        return len(self.blocks)

    @property
    def topics(self) -> tuple[str, ...]:
        def read(block: Block) -> list[str]:
            return [block.bands.column, *(() if block.parent is None else read(self.blocks[block.parent]))]

        return tuple("\n".join(sorted(read(block))) for block in self.blocks)

    def size(self, inputs: Mapping[str, Input]) -> int:
        """Edges or levels, the points of known values that are not 0, each "only if", and the line or the starts."""
        known = (block.points[: len(block.bands.groups) or -1] for block in self.blocks)
        asking = sum(block.bands.size() + (block.parent is not None) for block in self.blocks)
        return asking + int(sum(map(np.count_nonzero, known))) + max(len(self.start) - 1, 1)

    def answers(self, columns: Columns) -> list[Ints]:
        """For each block, each row's answer."""
        found: list[Ints] = []
        for block in self.blocks:
            own = block.bands.answers(columns)
            found.append(
                own if block.parent is None else np.where(np.isin(found[block.parent], block.when), own, SKIPPED)
            )
        return found

    def totals(self, columns: Columns) -> Ints:
        """`[row, output]`."""
        totals = np.tile(self.start, (len(columns), 1))
        for block, answers in zip(self.blocks, self.answers(columns), strict=True):
            totals += block.points_for(answers)
        return totals

    def scores_of(self, totals: Ints) -> Floats:
        scores = self.intercept + self.slope * totals
        return scores if self.is_number or len(self.start) > 1 else np.concatenate([0 * scores, scores], axis=-1)

    def scores(self, columns: Columns) -> Floats:
        return self.scores_of(self.totals(columns))

    @property
    def node_counts(self) -> list[int]:
        return [1 + sum(len(block.bands) for block in self.blocks)]

    def rows_at(self, columns: Columns) -> list[list[Ints]]:
        """All the rows, and then those that give each answer to each question."""
        pairs = zip(self.blocks, self.answers(columns), strict=True)
        given = (np.flatnonzero(answers == each) for block, answers in pairs for each in range(len(block.bands)))
        return [[np.arange(len(columns)), *given]]

    def tests_above(self, block: Block) -> list[ColumnTest]:
        """What must hold for a block to be asked."""
        if block.parent is None:
            return []
        parent = self.blocks[block.parent]
        return [*self.tests_above(parent), ColumnTest(parent.bands, frozenset(block.when))]

    def moves(self, words: Vocabulary, event: int, columns: Sequence[str]) -> Moves:
        @cache
        def asked(test: ColumnTest) -> tuple[ways.Question, bool]:
            return ways.Question(test.bands.column, test.bands.role, test.bands.edges, test.holds), True

        lines = [
            (list(map(asked, [*self.tests_above(block), ColumnTest(block.bands, frozenset([answer]))])), points)
            for block in self.blocks
            for answer, points in enumerate(leads(block.points, event).tolist())
        ]
        sums = (
            RuleSum([(tests, points[other]) for tests, points in lines], words.encoder.by_name)
            for other in range(max(len(self.start) - 1, 1))
        )
        return Moves.of(list(sums), columns)

    def is_whole(self, outputs: int) -> bool:
        width = len(self.start)
        for place, block in enumerate(self.blocks):
            shapes = (block.points.shape, block.usual.shape) == ((len(block.bands), width), (width,))
            if not shapes or not block.bands.is_whole() or (block.parent is None) == bool(block.when):
                return False
            if block.parent is not None and (
                block.parent >= place or max(block.when) >= len(self.blocks[block.parent].bands)
            ):
                return False
        fits = (width, self.is_number) == (outputs if outputs > 2 else 1, outputs == 1)
        return fits and sum(int(np.ptp(b.points)) for b in self.blocks) < LARGEST_SPAN

    def facing(self, decision: DecisionRule) -> tuple["Card", int, int]:
        """The card as it is shown, with points towards the event. Its total is `sign * own total - taken`.

        Returns the card, the sign and what is taken. Scores always come from this card's own total.
        """
        if len(decision.classes) != 2 or decision.favoured(0):
            return self, 1, 0
        blocks, taken = turned(self.blocks), 0
        if all(each.parent is not None or not each.points.min() for each in self.blocks):  # or else they were typed
            blocks, taken = from_zero(blocks)
        return replace(self, blocks=blocks), -1, taken

    def describe(self, inputs: Mapping[str, Input], decision: DecisionRule) -> Description:
        shown, sign, taken = self.facing(decision)
        tables = tuple(PointsTable(b.bands, b.points, b.usual, tuple(shown.tests_above(b))) for b in shown.blocks)
        link: Link = "identity" if self.is_number or len(self.start) > 1 else "log_odds"
        scale = PointScale(self.slope, self.intercept, sign, taken)
        return Description("card", self.features, self.start, tables, link, scale)

    def worded(self, encoder: Encoder) -> list[Question]:
        questions, node = list[Question](), 1
        for block, topic in zip(self.blocks, self.topics, strict=True):
            answers = enumerate(zip(answer_words(block.bands, encoder), map(tuple, block.points.tolist()), strict=True))
            other = len(block.bands.groups) if block.bands.role == "set" else None
            lines, node = [Line(*line, node + n, n == other) for n, line in answers], node + len(block.bands)
            only_if = () if block.parent is None else questions[block.parent].only_if
            if block.parent is not None:
                only_if += (card_phrase(self.tests_above(block)[-1], encoder),)
            questions.append(Question(question_title(block.bands, encoder), only_if, tuple(lines), topic))
        return questions

    def sheet(self, words: Vocabulary) -> Sheet:
        (shown, sign, taken), decision = self.facing(words.decision), words.decision
        questions = shown.worded(words.encoder)
        reading = ["Take one answer from each question, and add up the points."]
        reading += ['Skip a question whose "only if" does not hold.'] * any(each.only_if for each in questions)
        if any(block.bands.manner != "measure" and block.bands.edges for block in self.blocks):
            reading.append("A value between two bands goes with the lower one.")
        ends = [(min(block.points.min(), 0), max(block.points.max(), 0)) for block in shown.blocks]
        totals = np.arange(sum(low for low, _ in ends), sum(high for _, high in ends) + 1)
        scores = self.scores_of(sign * (totals[:, None] + taken))
        ranges = total_ranges(words, int(totals[0]), scores) if len(self.start) == 1 else ()
        reading += outcome_sentences(words, ranges, self.slope, self.intercept)
        by_class = decision.classes if len(self.start) > 1 else ()
        towards = (
            f"{words.target}: {decision.classes[decision.favoured(0)]}" if len(decision.classes) == 2 else words.target
        )
        return Sheet(towards, " ".join(reading), by_class, self.start, tuple(questions), ranges)

    def lines(self, words: Vocabulary) -> list[str]:
        return self.sheet(words).text()

    def rules(self, words: Vocabulary) -> list[Rule]:
        """One for each line of the card."""
        sheet, found = self.sheet(words), list[Rule]()
        for block, question in zip(self.blocks, sheet.questions, strict=True):
            for answer, line in enumerate(question.lines):
                conditions = (*question.only_if, card_phrase(ColumnTest.for_answer(block.bands, answer), words.encoder))
                which = int(np.argmax(line.points)) if words.decision.event is None else words.decision.event
                found.append(Rule(line.node, conditions, sheet.worth(line.points), 0, line.node, (line.node,), which))
        return found

    def table(self, words: Vocabulary, support: Support, which: int) -> Listing:
        rows = [
            {"If": rule.when, "Add": rule.outcome, "Fitted rows": f"{sum(support[0][rule.node]):,}"}
            for rule in self.rules(words)
        ]
        return Listing("Points", self.sheet(words).reading, pd.DataFrame(rows).map(words.abbreviate))

    def trace(self, words: Vocabulary, row: Columns, which: int) -> Trace:
        shown, labels = self.facing(words.decision)[0], words.decision.classes
        steps = []
        if len(self.start) > 1:
            steps.append(("Start", float(self.start[which])))
        for number, (block, (answer,)) in enumerate(zip(shown.blocks, self.answers(row), strict=True), 1):
            if answer != SKIPPED:
                steps.append(
                    (
                        f"{number}. {card_phrase(ColumnTest.for_answer(block.bands, answer), words.encoder)}",
                        block.points[answer, which],
                    )
                )
        totals = shown.totals(row)[0].tolist()
        summary = f"Its total is {points_text(totals[0])}."
        if len(totals) > 1:
            ranked = sorted(zip(totals, labels, strict=True), key=lambda pair: -pair[0])[:3]
            summary = f"Its highest totals are {', '.join(f'{total} for {label}' for total, label in ranked)}."
        return Trace(summary, steps, words.decision.directions(words.target, which), in_points=True)

    def reasons(self, words: Vocabulary, columns: Columns, chosen: Ints) -> dict[str, Any]:
        """The columns whose points lie furthest from their usual ones. Each is given with the points that it got."""
        (shown, sign, _), rows = self.facing(words.decision), np.arange(len(columns))
        output = chosen if len(self.start) > 1 else 0 * chosen
        points, pushes = dict[str, Any](), dict[str, Any]()
        for block, answers in zip(shown.blocks, self.answers(columns), strict=True):
            own, name = block.points_for(answers), block.bands.column
            above = against_the_others(100 * own - _hundredths(block.usual))[rows, output]
            points[name], pushes[name] = points.get(name, 0) + own[rows, output], pushes.get(name, 0) + above
        if len(self.start) == 1:
            towards = np.where((chosen == 1) == (sign == 1), 1, -1)
            pushes = {name: np.abs(each) if self.is_number else towards * each for name, each in pushes.items()}
        reasons = column_reasons(
            words, columns, {name: each.round(3) for name, each in pushes.items()}, points, points_text
        )
        return {"points": shown.totals(columns)[rows, output], "reasons": reasons}

    def size_words(self, setting: str) -> list[str]:
        return [count(self.questions, "question")]

    def gap_sentence(self, words: Vocabulary, column: str) -> str:
        return 'The card has points for a gap, on its line "missing".'
