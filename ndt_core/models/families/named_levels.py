"""Joins the like answers of a fitted question, so that no level which has been learnt loses its name."""

from collections.abc import Hashable, Sequence

from ndt_core.models.description.bands import Bands


def merge_keeping_names(bands: Bands, outcomes: Sequence[Hashable]) -> tuple[Bands, list[int]]:
    """Return what `Bands.merged` does, but with the levels named even where any other level has their outcome.

    A reader who finds their level on no line cannot tell whether it was meant, or was overlooked or misspelt.

    >>> bands = Bands("town", "set", groups=tuple((level,) for level in "abcde"))
    >>> merge_keeping_names(bands, [0, 0, 3, 0, 0, 0, 1])[0].groups
    (('a', 'b', 'd', 'e'), ('c',))
    """
    kinds = list(outcomes)
    if bands.role == "set":
        kinds[bands.other_answer] = object()  # It equals no other kind.
    return bands.merged(kinds)
