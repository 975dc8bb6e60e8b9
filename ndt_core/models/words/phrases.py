"""Conditions in the analyst's words. Everything returned is plain text, to be escaped by its user.

A missing cell passes a test only where the words say "or missing". In a sum, a note says what it counts as.
"""

from collections.abc import Collection, Iterable

from ndt_core.models.condition import Condition
from ndt_core.models.words.regions import Region, combined, flag_region, is_flag, region_of, region_words
from ndt_core.models.words.sums import sum_notes, sum_parts
from ndt_core.tables.encoding.encoder import Encoder

GAP_CONVENTION = "A missing cell fails a test, unless the test or its note says otherwise."


def phrase_parts(condition: Condition, encoder: Encoder, answer: bool = True) -> list[str]:
    """The condition, or its opposite, in pieces between which a line may break. `gap_note` completes it."""
    region = region_of(condition, encoder, answer)
    return [region_words(region, encoder)] if region else sum_parts(condition, encoder, answer)


def gap_note(condition: Condition, encoder: Encoder) -> str:
    """Where gaps go, as far as the words for the answer yes leave that unsaid. It is kept short, for a drawing."""
    if region := region_of(condition, encoder, True):
        return "" if region.gap or region.role == "gap" else "missing: no"
    if notes := sum_notes(condition, encoder, limits=False):
        return notes
    flags = [feature for feature in condition.features if is_flag(feature, encoder)]
    passed = [
        flag_region(feature, encoder, weight > 0).gap
        for feature, weight in zip(flags, condition.coefficients, strict=True)
    ]
    return "a gap fails a test, unless it says otherwise" if any(passed) else "a gap fails its test"


def _sum_phrase(condition: Condition, encoder: Encoder, answer: bool, gaps: bool, grouped: bool) -> str:
    words, notes = " ".join(sum_parts(condition, encoder, answer, grouped)), sum_notes(condition, encoder)
    return f"{words} ({notes})" if gaps and notes else words


def phrase(condition: Condition, encoder: Encoder, answer: bool = True, gaps: bool = True) -> str:
    """The condition, or its opposite, on one line. Without `gaps`, a sum goes without its notes."""
    region = region_of(condition, encoder, answer)
    return region_words(region, encoder) if region else _sum_phrase(condition, encoder, answer, gaps, grouped=False)


def path_phrases(
    steps: Iterable[tuple[Condition, bool]], encoder: Encoder, gaps: bool = True, complete: Collection[str] = ()
) -> list[str]:
    """The answers along a path, to be joined by "and". Those on one column, or on one sum, are combined.

    The columns in `complete` had no gap in training. Where theirs go is left unsaid, so that a rule can be read aloud.
    """
    found: dict[object, list[Region] | tuple[Condition, bool]] = {}
    for condition, answer in steps:
        if region := region_of(condition, encoder, answer):
            regions = found.setdefault(region.column, [])
            assert isinstance(regions, list)
            regions.append(region)
            continue
        key = (condition.features, condition.coefficients, answer)
        earlier = found.get(key)
        if not isinstance(earlier, tuple) or (condition.threshold > earlier[0].threshold) == answer:
            found[key] = (condition, answer)
    phrases: list[str] = []
    for each in found.values():
        if isinstance(each, list):
            phrases += [region_words(region, encoder, region.column in complete) for region in combined(each)]
        else:
            noted = gaps and any(feature.column not in complete for feature in each[0].features)
            phrases.append(_sum_phrase(each[0], encoder, each[1], noted, grouped=len(found) > 1))
    return phrases
