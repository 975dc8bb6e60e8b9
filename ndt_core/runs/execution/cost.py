"""A rough forecast of a run's time and memory, to refuse one that would hold up a shared server."""

import pandas as pd

from ndt_core.errors import InputError
from ndt_core.limits import limit
from ndt_core.study.parallel.threads import worker_count
from ndt_core.study.problem import Problem
from ndt_core.tables.encoding import MAX_LEVELS

_FLOPS = 30e9  # of the kernel on one core
_RIVAL_SECONDS = 2e-6  # for each training cell and ADTree
_COPIES = 6  # of the float64 matrix that a repetition holds at once


def check_size(problem: Problem) -> None:
    settings, recipe, classes = problem.settings, problem.protocol.recipe, len(problem.classes)
    features = sum(
        min(len(cells.categories), MAX_LEVELS) if isinstance(cells, pd.Categorical) else 1
        for cells in problem.cells.values()
    )
    rows, at_once = problem.sample_rows / 2, min(worker_count(), settings.repeats)
    leaves = min(2 ** (settings.depth or 5), rows / 10)
    flops = 6 * rows * leaves * (features + leaves + classes) * len(recipe.gammas) * recipe.schedule.max_epochs / 2
    seconds = flops / _FLOPS * (5 if settings.engine == "torch" else 1)
    if not settings.sweep_only:
        seconds += _RIVAL_SECONDS * rows * features * (1 if classes == 2 else classes)
    minutes = seconds * settings.repeats / at_once / 60
    megabytes = problem.sample_rows * features * 8 * _COPIES * at_once / 1e6
    for needed, name, unit in ((minutes, "MAX_RUN_MINUTES", "minutes"), (megabytes, "MAX_RUN_MB", "MB of memory")):
        if 0 < limit(name) < needed:
            raise InputError(
                f"This run is too big for this server: it would take about {needed:,.0f} {unit}, and the limit is "
                f"{limit(name):,}. Use fewer rows, columns or repetitions, or a shallower tree, or run it from the "
                "command line."
            )
