"""A condition on several flags, as "and" and "or" or as whole points, where that is exactly the same."""

import math
from collections.abc import Sequence
from itertools import combinations
from typing import Literal, NamedTuple

from ndt_core.models.condition import Condition
from ndt_core.models.words.column_tests import flag_phrase
from ndt_core.models.words.flags import is_flag
from ndt_core.numerals import number, signed
from ndt_core.tables.encoding.encoder import Encoder

_MOST_FLAGS = 8  # the truth table doubles with each

# The places of some tests that together are enough, and of which none can be spared.
_Enough = frozenset[int]


class FlagWords(NamedTuple):
    """Words in pieces between which a line may break, and the outermost word that joins them."""

    parts: list[str]
    joined_by: Literal["and", "or", "of"]

    def bracketed(self) -> list[str]:
        """Return the pieces with brackets round them all, unless there is only one."""
        if len(self.parts) == 1:
            return self.parts
        first, *middle, last = self.parts
        return [f"[{first}", *middle, f"{last}]"]


def flag_sum_words(condition: Condition, encoder: Encoder, answer: bool) -> FlagWords | None:
    """Word an answer to a sum of flags as and/or, or else as whole points. Return None if it is neither."""
    if not all(is_flag(feature, encoder) for feature in condition.features):
        return None
    if len(condition.features) <= _MOST_FLAGS:
        logic = _as_logic(condition, encoder, answer)
        if logic is not None:
            return logic
    if all(float(coefficient).is_integer() for coefficient in condition.coefficients):
        return _as_points(condition, encoder, answer)
    return None


def _as_logic(condition: Condition, encoder: Encoder, answer: bool) -> FlagWords | None:
    # Each flag is tested for the value that speaks for the answer.
    helpful_values = [(coefficient > 0) == answer for coefficient in condition.coefficients]
    enough_sets = _smallest_enough_sets(condition, helpful_values, answer)
    if not enough_sets:
        return FlagWords(["never"], "and")
    if not enough_sets[0]:
        return FlagWords(["always"], "and")
    flags = zip(condition.features, helpful_values, strict=True)
    return _join_tests(enough_sets, [flag_phrase(feature, encoder, value) for feature, value in flags])


def _smallest_enough_sets(condition: Condition, helpful_values: Sequence[bool], answer: bool) -> list[_Enough]:
    """Return the smallest sets of flags that give `answer` when they, and no others, have their helpful values."""
    n_flags = len(helpful_values)
    enough_sets: list[_Enough] = []
    for size in range(n_flags + 1):
        for places in combinations(range(n_flags), size):
            helping = frozenset(places)
            total = 0.0
            for place, coefficient in enumerate(condition.coefficients):  # from the left, to round as the model does
                if (place in helping) == helpful_values[place]:
                    total += coefficient
            gives_answer = (total > condition.threshold) == answer
            if gives_answer and not any(smaller <= helping for smaller in enough_sets):
                enough_sets.append(helping)
    return enough_sets


def _join_tests(enough_sets: list[_Enough], tests: Sequence[str]) -> FlagWords | None:
    """Say that one of the sets of tests holds, in words that name each test once. Return None if there are none."""
    # Tests that every set needs are joined to the rest by "and".
    needed = frozenset.intersection(*enough_sets)
    if needed:
        rest = [enough - needed for enough in enough_sets if enough != needed]
        return _join_to_rest(needed, "and", rest, tests)

    # Tests that are enough alone are joined to the rest by "or".
    alone = frozenset[int]().union(*(enough for enough in enough_sets if len(enough) == 1))
    if alone:
        rest = [enough for enough in enough_sets if len(enough) > 1]
        return _join_to_rest(alone, "or", rest, tests)

    # Or else any few of the tests may be enough.
    used = sorted(frozenset[int]().union(*enough_sets))
    size = len(enough_sets[0])
    if len(enough_sets) == math.comb(len(used), size) and all(len(enough) == size for enough in enough_sets):
        return _as_list(f"at least {size} of:", [tests[place] for place in used])
    return None


def _join_to_rest(
    places: frozenset[int], word: Literal["and", "or"], rest: list[_Enough], tests: Sequence[str]
) -> FlagWords | None:
    groups = [[tests[place]] for place in sorted(places)]
    if rest:
        inner = _join_tests(rest, tests)
        if inner is None:
            return None
        groups.append(inner.bracketed())
    parts = groups[0]
    for first, *others in groups[1:]:
        parts += [f"{word} {first}", *others]
    return FlagWords(parts, word)


def _as_points(condition: Condition, encoder: Encoder, answer: bool) -> FlagWords:
    # A point lost where a flag is true is a point won where it is false, so that all points are positive.
    terms = zip(condition.coefficients, condition.features, strict=True)
    points = [f"{signed(abs(weight))} if {flag_phrase(feature, encoder, weight > 0)}" for weight, feature in terms]
    mark = math.floor(condition.threshold) + 1 - sum(min(weight, 0) for weight in condition.coefficients)
    comparison = "at least" if answer else "under"
    return _as_list(f"{comparison} {number(mark)} points from:", points)


def _as_list(heading: str, items: Sequence[str]) -> FlagWords:
    return FlagWords([heading, *(f"{item};" for item in items[:-1]), items[-1]], "of")
