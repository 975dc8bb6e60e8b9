"""A tree's conditions in the analyst's words. Everything returned is plain text, to be escaped by its user.

A missing cell passes a test only where the words say "or missing". In a sum, a note says what it counts as.
"""

from collections.abc import Collection, Hashable, Iterable, Sequence
from typing import NamedTuple

from ndt_core.models.condition import Condition
from ndt_core.models.description.column_tests import ColumnTest
from ndt_core.models.words.column_tests import flag_test, tree_phrase, tree_test
from ndt_core.models.words.sums import sum_notes, sum_parts
from ndt_core.tables.encoding.encoder import Encoder
from ndt_core.tables.encoding.features import Role

GAP_CONVENTION = "A missing cell fails a test, unless the test or its note says otherwise."


class _AnsweredSum(NamedTuple):
    condition: Condition
    answer: bool


def phrase_parts(condition: Condition, encoder: Encoder) -> list[str]:
    """Word a condition in pieces between which a line may break. `gap_note` completes it."""
    test = tree_test(condition, encoder)
    if test is None:
        return sum_parts(condition, encoder, answer=True)
    return [tree_phrase(test, encoder)]


def gap_note(condition: Condition, encoder: Encoder) -> str:
    """Say where gaps go, as far as the words for the answer yes leave that unsaid. It is kept short, for a drawing."""
    test = tree_test(condition, encoder)
    if test is not None:
        return "" if test.passes_gap or test.role == "gap" else "missing: no"
    notes = sum_notes(condition, encoder, limits=False)
    if notes:
        return notes
    # A sum that needs no note has only flags.
    for feature, weight in zip(condition.features, condition.coefficients, strict=True):
        if flag_test(feature, encoder, weight > 0).passes_gap:
            return "a gap fails a test, unless it says otherwise"
    return "a gap fails its test"


def phrase(condition: Condition, encoder: Encoder, answer: bool = True, gaps: bool = True) -> str:
    """Word a condition, or its opposite, on one line. Without `gaps`, a sum goes without its notes."""
    test = tree_test(condition, encoder, answer)
    if test is None:
        return _sum_phrase(condition, encoder, answer, with_notes=gaps, grouped=False)
    return tree_phrase(test, encoder)


def _sum_phrase(condition: Condition, encoder: Encoder, answer: bool, *, with_notes: bool, grouped: bool) -> str:
    words = " ".join(sum_parts(condition, encoder, answer, grouped))
    notes = sum_notes(condition, encoder) if with_notes else ""
    return f"{words} ({notes})" if notes else words


def path_phrases(
    steps: Iterable[tuple[Condition, bool]], encoder: Encoder, gaps: bool = True, complete: Collection[str] = ()
) -> list[str]:
    """Word the answers along a path, to be joined by "and". Those on one column, or on one sum, are combined.

    The columns in `complete` had no gap in training. Where theirs go is left unsaid, so that a rule can be read aloud.
    """
    groups = _group_steps(steps, encoder)
    phrases: list[str] = []
    for group in groups:
        if isinstance(group, _AnsweredSum):
            condition, answer = group
            with_notes = gaps and any(feature.column not in complete for feature in condition.features)
            phrases.append(_sum_phrase(condition, encoder, answer, with_notes=with_notes, grouped=len(groups) > 1))
        else:
            phrases += [tree_phrase(test, encoder, test.column in complete) for test in _combine_tests(group)]
    return phrases


def _group_steps(steps: Iterable[tuple[Condition, bool]], encoder: Encoder) -> list[list[ColumnTest] | _AnsweredSum]:
    """Return the tests on each column, and the strictest of like answers to each sum, in the order of the path."""
    groups: dict[Hashable, list[ColumnTest] | _AnsweredSum] = {}
    for condition, answer in steps:
        test = tree_test(condition, encoder, answer)
        if test is not None:
            tests = groups.setdefault(test.column, [])
            assert isinstance(tests, list)
            tests.append(test)
            continue
        key = (condition.features, condition.coefficients, answer)
        earlier = groups.get(key)
        if not isinstance(earlier, _AnsweredSum) or (condition.threshold > earlier.condition.threshold) == answer:
            groups[key] = _AnsweredSum(condition, answer)
    return list(groups.values())


def _combine_tests(tests: Sequence[ColumnTest]) -> list[ColumnTest]:
    """Return what is left of one column after all these tests: one test, or for a date one for each of its parts."""
    by_role: dict[Role, ColumnTest] = {}
    for test in tests:
        earlier = by_role.get(test.role)
        by_role[test.role] = test if earlier is None else _both(earlier, test)

    # If no known value passes one part, that says it all. Else a test for a gap adds nothing to any other.
    impossible = [test for test in by_role.values() if not test.known_answers]
    kept = impossible[:1] or [test for test in by_role.values() if test.role != "gap"] or tests[:1]
    passes_gap = all(test.passes_gap for test in tests)
    return [test.with_gap(passes_gap) for test in kept]


def _both(first: ColumnTest, second: ColumnTest) -> ColumnTest:
    """Return the test that two of a tree's tests on one column and role both hold."""
    if first.role == "set":  # their bands are the same
        return ColumnTest(first.bands, first.passing & second.passing)
    low = max(first.interval[0], second.interval[0])
    high = min(first.interval[1], second.interval[1])
    return ColumnTest.between(first.column, first.role, low, high, passes_gap=first.passes_gap and second.passes_gap)
