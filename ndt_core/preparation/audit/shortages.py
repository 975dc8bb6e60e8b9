"""The warnings that are left when all is repaired and asked: too few rows, or classes that the metric ignores."""

from collections.abc import Mapping

from ndt_core.notices import Notice
from ndt_core.tables.target.classes import is_skewed

# With fewer rows than these, in the table or in a class, scores vary a lot between splits.
_FEW_ROWS = 100
_FEW_CLASS_ROWS = 20


def skew_notices(counts: Mapping[str, int]) -> list[Notice]:
    """Return a warning if the classes are so unequal that plain accuracy misleads."""
    if not is_skewed(counts.values()):
        return []
    largest = max(counts, key=counts.__getitem__)
    smallest = min(counts, key=counts.__getitem__)
    largest_share = counts[largest] / sum(counts.values())
    template = (
        "The classes are skewed: $names[0] has $rows and $names[1] has #fewest. "
        f"Always giving the first answer is right {largest_share:.0%} of the time, so plain "
        "accuracy can hide poor results on the small class."
    )
    class_sizes = {"rows": counts[largest], "fewest": counts[smallest]}
    return [Notice("skew", template, counts=class_sizes, names=(largest, smallest))]


def few_rows_notices(counts: Mapping[str, int], n_rows: int, n_features: int) -> list[Notice]:
    """Return a warning if the table, or one of its classes, has too few rows for steady scores."""
    small_classes = [name for name, size in counts.items() if size < _FEW_CLASS_ROWS]
    if n_rows < _FEW_ROWS or n_rows < n_features:
        cause = "There are only $rows for $features"
    elif small_classes:
        cause = f"There are fewer than {_FEW_CLASS_ROWS} rows of $names"
    else:
        return []
    template = f"{cause}, so scores will vary a lot between splits. Read the verdict as a hint."
    sizes = {"rows": n_rows, "features": n_features}
    return [Notice("few rows", template, counts=sizes, names=tuple(small_classes))]
