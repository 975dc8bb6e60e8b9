"""How many of a large table's rows one repetition draws, and how many of each class."""

import numpy as np

from ndt_core.limits import limit
from ndt_core.notices import Notice
from ndt_core.study.settings import Settings
from ndt_core.tasks.task import Task

# A class is rare if it has under this share of the rows, and under this part of what equal classes would have.
_RARE_SHARE = 0.05
_RARE_PART_OF_AN_EVEN_SHARE = 0.25


def sample_size(n_rows: int, settings: Settings, stored_size: int | None) -> int:
    """Return how many of the rows one repetition draws. A limit of 0 means that there is none."""
    if settings.all_rows:
        return n_rows
    return min(n_rows, stored_size or limit("SAMPLE_ROWS") or n_rows)


def shares_to_draw(n_drawn: int, task: Task) -> tuple[float, ...]:
    """Return the share of each class's rows that a sample takes, or nothing if it takes the same share of them all.

    A rare class is kept whole, as far as it fits into an even share of the sample. The other classes divide the rest
    of the sample, which is at least half of it, in proportion to their rows.

    >>> from ndt_core.tasks.classification import Classification
    >>> shares_to_draw(1_100, Classification(("fine", "fraud"), (100_000, 100)))
    (0.01, 1.0)
    """
    if n_drawn >= task.rows or not task.classes:
        return ()
    class_sizes = np.array(task.counts)
    n_classes = len(class_sizes)
    is_rare = class_sizes / task.rows < min(_RARE_SHARE, _RARE_PART_OF_AN_EVEN_SHARE / n_classes)
    if not is_rare.any():
        return ()

    most_of_a_rare_class = n_drawn / max(n_classes, 2 * is_rare.sum())
    shares = most_of_a_rare_class / np.maximum(class_sizes, most_of_a_rare_class)
    n_rare_drawn = class_sizes[is_rare] @ shares[is_rare]
    shares[~is_rare] = (n_drawn - n_rare_drawn) / class_sizes[~is_rare].sum()
    return tuple(shares.tolist())


def sample_notices(n_drawn: int, task: Task, drawn_shares: tuple[float, ...]) -> list[Notice]:
    """Return the notice that the rows are sampled, if they are."""
    if n_drawn >= task.rows:
        return []
    sentences = ["Each repetition draws a stratified sample of #drawn of the $rows."]
    if drawn_shares:
        kept = "keeps every row of a rare class"
        if any(min(drawn_shares) < share < 1 for share in drawn_shares):
            kept = "keeps as many rows of a rare class as it has room for"
        sentences.append(f"It {kept}, and weights the others, so that every figure holds for the whole table.")
    sentences.append("Ask for all rows to use every one.")
    return [Notice("sample", " ".join(sentences), counts={"drawn": n_drawn, "rows": task.rows})]
