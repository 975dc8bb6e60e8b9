"""How columns, levels and classes read: by the analyst's label, or else by a tidier spelling of their names."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from ndt_core.tables.encoding.features import Input
from ndt_core.wording import count

_LONGEST_POOL_NAME = 30  # letters. A class that pools labels under a longer name gets a short one.
_ALL_OTHER_LABELS = "anything else"
# One between two digits stays, as "10 20" would read as two numbers where "10_20" reads as a range.
_UNDERSCORES = re.compile(r"(?<!\d)_+|_+(?!\d)")


def without_underscores(name: str) -> str:
    """Return a name with spaces for its underscores.

    >>> without_underscores("Gr_Liv_Area"), without_underscores("age_18_25")
    ('Gr Liv Area', 'age 18_25')
    """
    if "_" not in name:
        return name
    return " ".join(_UNDERSCORES.sub(" ", name).split()) or name


def as_read(label: str) -> str:
    """Return what two labels share if a reader could not tell them apart."""
    return " ".join(label.casefold().split())


def distinct_labels(usual: Mapping[str, str], given: Mapping[str, str]) -> dict[str, str]:
    """Return the label of each name: the `given` one, or else its `usual` one unless another would then read alike.

    >>> distinct_labels({"a_b": "a b", "a b": "a b", "c_d": "c d"}, given={})
    {'a_b': 'a_b', 'a b': 'a b', 'c_d': 'c d'}
    """
    uses = Counter(as_read(label) for label in {**usual, **given}.values())
    labels = dict(given)
    for name, label in usual.items():
        if name not in given:
            labels[name] = label if uses[as_read(label)] == 1 else name
    return labels


def usual_labels(names: Iterable[str]) -> dict[str, str]:
    """Return how each of some columns or levels reads without a label, whatever the others read as."""
    return {name: without_underscores(name) for name in names}


def usual_class_labels(classes: Sequence[str], members: Sequence[Sequence[str]]) -> dict[str, str]:
    """Return how each class reads without a label. `members` holds each one's labels in the table, if that is known.

    >>> late = ["Charged Off", "In Grace Period", "Late"]
    >>> pool = " or ".join(late)
    >>> list(usual_class_labels([f"not {pool}", pool], [[], late]).values())
    ['anything else', 'Charged Off or 2 others']
    """
    labels = usual_labels(classes)
    for name, pooled in zip(classes, members, strict=False):
        if len(pooled) < 3 or len(name) <= _LONGEST_POOL_NAME:
            continue
        # The analyst may have typed a label in another case than the table's, which the class's name has.
        first = pooled[0]
        place = name.lower().find(first.lower())
        if place >= 0:
            first = name[place : place + len(first)]
        labels[name] = f"{without_underscores(first)} or {count(len(pooled) - 1, 'other')}"
        if f"not {name}" in labels:
            labels[f"not {name}"] = _ALL_OTHER_LABELS
    return labels


@dataclass(frozen=True)
class LabelledInput(Input):
    """An input with the words in which it is shown. It computes as the plain one does, and is never stored.

    The inputs of a `Vocabulary`'s encoder are of this kind, so whatever is worded from that encoder gets the labels.
    A plain encoder gives the table's own names, as a rules file needs them.
    """

    label: str = ""
    unit: str = ""
    level_labels: Mapping[str, str] = field(default_factory=dict, compare=False)
    list_label: str = ""  # for a column that says whether another lists an item: the label of that other column
    has_own_label: bool = False


def label_of(source: Input) -> str:
    """Return how a column reads."""
    if isinstance(source, LabelledInput):
        return source.label
    return source.name


def labels_of(source: Input, levels: Iterable[str]) -> list[str]:
    """Return how some levels of a column read."""
    if isinstance(source, LabelledInput):
        return [source.level_labels.get(level, level) for level in levels]
    return list(levels)
