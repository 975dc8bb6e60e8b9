"""The search for formulas, from a problem to the few whose gain holds."""

from dataclasses import replace
from functools import cache

from ndt_core.arrays import Ints
from ndt_core.formulas.syntax import MOST_FORMULAS
from ndt_core.models.forms.card import Card
from ndt_core.parallel.threads import single_threaded
from ndt_core.study.problem import Problem
from ndt_core.study.splits import RowSplit, draw_split
from ndt_core.suggestions.lengths import LONG_CARD, lengths_to_compare, quick_family
from ndt_core.suggestions.operands import Operand, operand_of
from ndt_core.suggestions.shortlisting import Shortlister
from ndt_core.suggestions.suggestion import Suggestion, Suggestions
from ndt_core.suggestions.trials import (
    Trial,
    confirming_splits,
    fold_of,
    metric_name,
    run_trial,
)
from ndt_core.suggestions.vetting import NewColumn, Vetter, with_new_columns
from ndt_core.suggestions.weighing import Evidence
from ndt_core.tables.names import clean_name

Shortlist = dict[NewColumn, Evidence]

_LEAST_GAIN = 0.003  # A smaller one is not worth a further column to explain
_LEAST_PARTIAL_GAIN = 0.01  # of a formula that cannot stand for both of its columns


def suggest_formulas(problem: Problem, questions: int | None = None) -> Suggestions:
    """Return the formulas that make the problem's scorecard better, on rows that have not chosen them.

    The cards that are compared have so many `questions`. If no gain holds at that length, they are as short as the
    formulas let them be.
    """
    first = draw_split(problem, 0)
    no_rows = first.test[:0]
    search_split = RowSplit(first.train, validation=no_rows, test=no_rows)

    with single_threaded():
        vetter = Vetter(problem, first.train)
        shortlister = _shortlister(problem, search_split)
        chosen = shortlister.choose(vetter.admit)
        nothing = Suggestions(metric_name(problem), len(shortlister.pairs), give_away=tuple(vetter.give_away))
        room = MOST_FORMULAS - len(problem.settings.derive)
        columns = dict(zip(vetter.passed[:room], chosen[:room], strict=True))
        if not columns:
            return nothing
        to_compare = _cards_to_compare(problem, search_split, columns, questions)

    splits = confirming_splits(problem, first)
    if not splits:
        return nothing
    return _confirm(problem, splits, to_compare, nothing)


def _operands(problem: Problem, rows: Ints) -> list[Operand]:
    """Return the features that a formula may read, and the date that orders the rows, which may start a span."""
    names = list(problem.cells)
    time_column = clean_name(problem.preparation.column_as("time") or "")
    is_dropped = time_column in map(clean_name, problem.settings.drop)
    if time_column in problem.spare and problem.spare[time_column].dtype.kind == "M" and not is_dropped:
        names.append(time_column)

    # A formula reads a wavelength as it is in the file, where the card reads it corrected.
    corrected = {name for derivation in problem.derived for name in derivation.outputs}
    operands = []
    for name in names:
        operand = operand_of(name, problem.all_cells[name][rows], problem.formats[name])
        if operand is not None and name not in corrected:
            operands.append(operand)
    return operands


def _shortlister(problem: Problem, search_split: RowSplit) -> Shortlister:
    data = fold_of(problem, search_split).data
    card = quick_family(problem).card(data, LONG_CARD)
    return Shortlister(data, card, _operands(problem, search_split.train))


def _asks_about(card: Card, column: NewColumn) -> bool:
    return any(feature.column == column.named.name for feature in card.features)


def _cards_to_compare(
    problem: Problem, search_split: RowSplit, columns: Shortlist, questions: int | None
) -> dict[int, Shortlist]:
    """Return the lengths at which to compare cards, longest first, each with the formulas to try at it."""
    with_all = with_new_columns(problem, list(columns))
    full_length, short_length = lengths_to_compare(with_all, search_split.train, questions)
    path = quick_family(with_all).fit_path(fold_of(with_all, search_split).data)

    # The formula with the most merit is always tried, as the others may have crowded it out of this one card.
    best = next(iter(columns))

    def worth_trying_at(length: int) -> Shortlist:
        card = path.model(length - 1)
        return {column: evidence for column, evidence in columns.items() if column is best or _asks_about(card, column)}

    to_compare = {full_length: worth_trying_at(full_length)}
    if short_length < full_length:
        # Any mix of two columns beats one of them in a card that has no room for both.
        shortlist = worth_trying_at(short_length)
        to_compare[short_length] = {column: evidence for column, evidence in shortlist.items() if evidence.says_all}
    return to_compare


def _confirm(
    problem: Problem, splits: list[RowSplit], to_compare: dict[int, Shortlist], nothing: Suggestions
) -> Suggestions:
    """Return `nothing` with the formulas whose gain holds on the splits' test rows, at the first length with any."""

    @cache
    def trial_with(*columns: NewColumn) -> Trial:
        return run_trial(with_new_columns(problem, columns), splits, lengths=list(to_compare))

    for questions, columns in to_compare.items():
        held = {}
        for column, evidence in columns.items():
            suggestion = _if_it_holds(column, evidence, trial_with(column), trial_with(), questions)
            if suggestion is not None:
                held[column] = suggestion
        if not held:
            continue
        joint_gain = None
        if len(held) > 1:
            joint_gain = trial_with(*held).gain_over(trial_with(), questions)
        best_first = sorted(held.values(), key=lambda suggestion: -suggestion.gain.mean)
        return replace(nothing, questions=questions, formulas=tuple(best_first), joint_gain=joint_gain)
    return nothing


def _if_it_holds(
    column: NewColumn, evidence: Evidence, with_it: Trial, without_it: Trial, questions: int
) -> Suggestion | None:
    """Return a formula as a suggestion, unless its gain at this length is small or may be chance."""
    # A further column also changes the luck of a card that never asks about it.
    cards = with_it.cards[questions]
    is_mostly_asked = 2 * sum(_asks_about(card, column) for card in cards) > len(cards)
    gain = with_it.gain_over(without_it, questions)
    least_gain = _LEAST_GAIN if evidence.says_all else _LEAST_PARTIAL_GAIN
    if not (is_mostly_asked and gain.low > 0 and gain.mean >= least_gain):
        return None
    matched_by = without_it.questions_to_reach(float(with_it.scores_at(questions).mean()))
    return Suggestion(column.named.name, column.named.formula, gain, matched_by)
