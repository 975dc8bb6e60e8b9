"""How many of a large table's rows one repetition draws."""

from ndt_core.arrays import Ints
from ndt_core.limits import limit
from ndt_core.notices import Notice
from ndt_core.study.settings import Settings
from ndt_core.tasks.task import Task


def sample_size(n_rows: int, settings: Settings, stored_size: int | None) -> int:
    """Return how many of the rows one repetition draws. A limit of 0 means that there is none."""
    if settings.all_rows:
        return n_rows
    return min(n_rows, stored_size or limit("SAMPLE_ROWS") or n_rows)


def sample_notices(n_drawn: int, task: Task, strata: Ints) -> list[Notice]:
    """Return the notice that the rows are sampled, if they are."""
    if n_drawn >= task.rows:
        return []
    template = "Each repetition draws a stratified sample of #drawn of the $rows. Ask for all rows to use every one."
    return [Notice("sample", template, counts={"drawn": n_drawn, "rows": task.rows})]
