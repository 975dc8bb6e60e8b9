"""Forward selection of a rate sheet's lines: at each turn, the one that gains most for the questions that it adds."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ndt_core.arrays import Floats
from ndt_core.models.description.column_tests import ColumnTest
from ndt_core.models.directions import Directions
from ndt_core.models.families.rate_sheet.drafts import Draft, finest_draft, finest_drafts, gates_on, opposite_gate
from ndt_core.models.families.rate_sheet.fit import FREE_PRECISION, CodedRows, Derivatives, TermFit
from ndt_core.models.families.rate_sheet.screening import Screen
from ndt_core.models.families.rate_sheet.shaping import ShapedLine, Shaper
from ndt_core.models.shape import ANY_SHAPE, Shape
from ndt_core.stopping import stop_if_asked
from ndt_core.tables.encoding.columns import Columns

# How many of the lines that the screen likes best are shaped at each turn.
_SHORTLISTED = 8
_SHORTLISTED_WITH_A_GATE = 2
_RESHAPED = 2  # earlier lines at each turn, since a later line may explain what an earlier one bent for

_FIRST_LINES = 8  # only these may get a second line, with an "only if"
_FIRST_GATE_LINES = 8  # whose columns such an "only if" may test, besides those that say yes or no
_MOST_FLAGS_AS_GATES = 8

# On a large table chance gains next to nothing, but a bend must still be worth reading. So the unit of the penalties
# is at least this share of the target's whole deviance.
_LEAST_PENALTY_SHARE = 4e-5
_WORTH_KEEPING = 2.0  # of those units, which a line must still save once later ones have come


class Candidates:
    """The lines and gates that some rows offer. They do not depend on the target, so every loss shares them."""

    def __init__(self, columns: Columns, directions: Directions) -> None:
        self.columns = columns
        self.directions = directions
        self.drafts = list(finest_drafts(columns, directions))
        self._by_subject = {(draft.column, draft.bands.role): draft for draft in self.drafts}
        self._gates: dict[Draft, dict[ColumnTest, Floats]] = {}
        self._gated: dict[tuple[Draft, ColumnTest], Draft | None] = {}

    @cached_property
    def screen(self) -> Screen:
        return Screen(self.drafts)

    @cached_property
    def flags(self) -> list[Draft]:
        """The first few lines with two answers. Such a column may matter only by what it does to another."""
        flags = (draft for draft in self.drafts if draft.n_named == 2 and self.gates(draft))
        return [draft for _, draft in zip(range(_MOST_FLAGS_AS_GATES), flags, strict=False)]

    def gates(self, draft: Draft) -> dict[ColumnTest, Floats]:
        """Return the gates on a line's column, each with whether each row passes.

        A column with a direction has none, since a line that begins or ends at some value of it could go against that.
        """
        if self.directions.sign(draft.column):
            return {}
        if draft not in self._gates:
            self._gates[draft] = {gate: gate.holds(self.columns).astype(float) for gate in gates_on(draft)}
        return self._gates[draft]

    def gated(self, draft: Draft, gate: ColumnTest) -> Draft | None:
        """Return a line on the same column for the rows that pass a gate, if they can bear one."""
        if (draft, gate) not in self._gated:
            gated = finest_draft(self.columns, draft.column, draft.bands.role, gate)
            if gated is not None:
                gated = replace(gated, averaged_at_gate=self._by_subject[gate.column, gate.role].averaged_rows)
            self._gated[draft, gate] = gated
        return self._gated[draft, gate]


@dataclass(frozen=True, eq=False)
class DraftSheet:
    """Some lines with their best coefficients. The fit's first term is the intercept."""

    coded: CodedRows
    lines: tuple[ShapedLine, ...]
    fit: TermFit
    shape: Shape = ANY_SHAPE
    required: tuple[Draft, ...] = ()  # the finest drafts of the lines that the shape says it must have

    @classmethod
    def fitted(cls, coded: CodedRows, lines: tuple[ShapedLine, ...], near: Derivatives) -> "DraftSheet":
        term_values = np.vstack([np.ones(len(coded.rows)), *(line.draft.term_values for line in lines)])
        precisions = np.concatenate([[FREE_PRECISION], *(line.precisions for line in lines)])
        signs = np.concatenate([[0], *(line.signs for line in lines)])
        return cls(coded, lines, TermFit(coded, term_values, precisions, signs, near))

    def with_lines(self, lines: tuple[ShapedLine, ...]) -> "DraftSheet":
        """Return the sheet of these lines, fitted from this one's scores."""
        return replace(self, lines=lines, fit=DraftSheet.fitted(self.coded, lines, self.fit.derivatives).fit)

    def terms_of(self, place: int) -> slice:
        """Return where the terms of the line at this place lie among the fit's."""
        first = 1 + sum(len(line.signs) for line in self.lines[:place])
        return slice(first, first + len(self.lines[place].signs))

    @property
    def _penalty_unit(self) -> float:
        return max(self.fit.derivatives.dispersion, _LEAST_PENALTY_SHARE * self.coded.constant_fit.deviance)

    def idlest_line(self) -> int | None:
        """Return the place of the line that the others could best do without, if it is no longer worth its place.

        By Wald's test, the deviance would rise by `b' V⁻¹ b` without the coefficients `b`, where `V` is their block of
        the inverse Gram matrix.
        """
        inverse_gram = np.linalg.inv(self.fit.gram)
        losses = []
        for place, line in enumerate(self.lines):
            if line.finest in self.required:
                losses.append(np.inf)
                continue
            terms = self.terms_of(place)
            coefficients = self.fit.coefficients[terms]
            losses.append(float(coefficients @ np.linalg.solve(inverse_gram[terms, terms], coefficients)))
        if min(losses) < _WORTH_KEEPING * self._penalty_unit:
            return int(np.argmin(losses))
        return None

    def shaper(self, without: int | None = None) -> Shaper:
        """Return what shapes a further line, or one that replaces the line at the place `without`."""
        kept = np.ones(len(self.fit.coefficients), bool)
        if without is not None:
            kept[self.terms_of(without)] = False
        return Shaper(self.fit, kept, self._penalty_unit, self.shape)

    def questions(self, *further: ShapedLine) -> int:
        """Count the lines, with any further ones, and the columns that only a gate reads."""
        drafts = [line.draft for line in (*self.lines, *further)]
        tested = {draft.gate.column for draft in drafts if draft.gate is not None}
        return len(drafts) + len(tested - {draft.column for draft in drafts})


def select_lines(
    candidates: Candidates, coded: CodedRows, most_questions: int, shape: Shape = ANY_SHAPE
) -> Iterator[DraftSheet]:
    """Yield the sheet of the required lines, if any, and then each better one, until none pays or there is no room."""
    sheet = replace(DraftSheet.fitted(coded, (), coded.constant_fit), shape=shape)
    for column in shape.must:
        sheet = _with_required_line(sheet, column, candidates)
    yield sheet
    n_reshaped = 0
    tried = set(sheet.required)  # A line that was dropped never comes back, so the selection ends.
    while candidates.drafts and sheet.questions() < most_questions:
        stop_if_asked()
        added = _best_line(candidates, sheet, tried, most_questions)
        if added is None:
            return
        sheet = sheet.with_lines((*sheet.lines, added))
        tried.add(added.finest)
        sheet = _without_idle_lines(sheet)

        # The earlier lines take turns to be shaped again.
        n_earlier = len(sheet.lines) - 1
        places = {(n_reshaped + turn) % n_earlier for turn in range(min(_RESHAPED, n_earlier))}
        n_reshaped += len(places)
        sheet = _reshaped(sheet, places, candidates.directions)
        yield sheet


def _with_required_line(sheet: DraftSheet, column: str, candidates: Candidates) -> DraftSheet:
    """Return the sheet with the best line on a column, whatever that gains. A date offers one for each part."""
    shaper = sheet.shaper()
    sign = candidates.directions.sign(column)
    lines = [shaper.shape(draft, sign) for draft in candidates.drafts if draft.column == column and draft.parts_values]
    if not lines:  # Too few of this split's rows differ in it.
        return sheet
    best = max(lines, key=lambda line: line.gain)
    return replace(sheet, required=(*sheet.required, best.finest)).with_lines((*sheet.lines, best))


def _without_idle_lines(sheet: DraftSheet) -> DraftSheet:
    """Return the sheet without any line whose work the others have taken over."""
    while len(sheet.lines) > 1:
        idlest = sheet.idlest_line()
        if idlest is None:
            break
        others = tuple(line for place, line in enumerate(sheet.lines) if place != idlest)
        sheet = sheet.with_lines(others)
    return sheet


def _reshaped(sheet: DraftSheet, places: set[int], directions: Directions) -> DraftSheet:
    """Return the sheet with the best shape for each of the lines at these places, given all the others."""
    lines = list(sheet.lines)
    for place in places:
        old = lines[place]
        new = sheet.shaper(without=place).shape(old.finest, directions.sign(old.finest.column))
        if (new.draft.knots, new.draft.bands, new.precisions[0]) != (
            old.draft.knots,
            old.draft.bands,
            old.precisions[0],
        ):
            lines[place] = new
    if tuple(lines) == sheet.lines:
        return sheet
    return sheet.with_lines(tuple(lines))


def _best_line(candidates: Candidates, sheet: DraftSheet, tried: set[Draft], most_questions: int) -> ShapedLine | None:
    shaper = sheet.shaper()
    best = None
    best_gain = 0.0
    for draft in (*_likely_lines(candidates, sheet, tried), *_likely_gated_lines(candidates, sheet, tried)):
        line = shaper.shape(draft, candidates.directions.sign(draft.column))
        n_questions = sheet.questions(line)
        gain = line.gain / max(n_questions - sheet.questions(), 1)
        if gain > best_gain and n_questions <= most_questions:
            best = line
            best_gain = gain
    return best


def _likely_lines(candidates: Candidates, sheet: DraftSheet, tried: set[Draft]) -> list[Draft]:
    """Return the few lines for all rows that the screen likes best, among those not yet tried."""
    best_first = np.argsort(-candidates.screen.gains(sheet.fit.derivatives), kind="stable")
    shortlist = []
    n_free = 0
    for place in best_first.tolist():
        draft = candidates.drafts[place]
        if draft in tried:
            continue
        shortlist.append(draft)
        # The screen knows nothing of directions, so a line that must obey one takes no other's place.
        if not candidates.directions.sign(draft.column):
            n_free += 1
        if n_free == _SHORTLISTED:
            break
    return shortlist


def _likely_gated_lines(candidates: Candidates, sheet: DraftSheet, tried: set[Draft]) -> list[Draft]:
    """Return the few lines with an "only if" that the screen likes best, among those not yet tried."""
    if sheet.shape.no_only_if:
        return []
    plain = [line.finest for line in sheet.lines if line.finest.gate is None]
    passes_by_gate: dict[ColumnTest, Floats] = {}
    for draft in (*plain[:_FIRST_GATE_LINES], *candidates.flags):
        passes_by_gate.update(candidates.gates(draft))
    if not plain or not passes_by_gate:
        return []

    gates = list(passes_by_gate)
    first_lines = plain[:_FIRST_LINES]
    passes = np.column_stack(list(passes_by_gate.values()))
    gains = Screen(first_lines).gated_gains(sheet.fit.derivatives, passes)
    shortlist: list[Draft] = []
    for flat_place in np.argsort(-gains, axis=None, kind="stable").tolist():
        line_place, gate_place = divmod(flat_place, len(gates))
        draft = first_lines[line_place]
        gate = gates[gate_place]
        if len(shortlist) >= _SHORTLISTED_WITH_A_GATE:
            break
        if gate.column == draft.column:
            continue
        sides = [gate]
        if candidates.directions.sign(draft.column):  # A second line can then only steepen the first.
            sides.append(opposite_gate(gate))
        for side in sides:
            gated = candidates.gated(draft, side)
            if gated is not None and gated not in tried:
                shortlist.append(gated)
    return shortlist
