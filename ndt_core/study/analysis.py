"""A whole analysis in this process, with nothing stored."""

import os
from collections.abc import Iterable
from contextlib import closing
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from ndt_core.reading.reader import load_table, table_from_frame
from ndt_core.study.evidence.scoreboard import Scoreboard
from ndt_core.study.final.final_models import fit_final_models
from ndt_core.study.parallel.interruptible import InterruptibleThreads
from ndt_core.study.parallel.pool import ProcessPool
from ndt_core.study.parallel.threads import worker_count
from ndt_core.study.plan import make_plan
from ndt_core.study.problem import make_problem
from ndt_core.study.result import Result
from ndt_core.study.settings import Settings
from ndt_core.study.source import Source
from ndt_core.study.verdict.verdict import MARGIN, check_margin
from ndt_core.tables.encoding.preprocessing import SpectraMethod
from ndt_core.tables.table import Table
from ndt_core.training.trainer import EngineName


def run_study(table: Table, settings: Settings) -> Result:
    settings.check()
    problem = make_problem(table, settings)
    with closing(ProcessPool()) as processes, closing(InterruptibleThreads()) as threads:
        plan = threads.call(make_plan, table, problem)
        records = tuple(threads.map(partial(processes.run, problem, plan), range(settings.repeats), worker_count()))
        final_models = threads.call(fit_final_models, problem, Scoreboard(plan, records))
    return Result(plan, records, final_models, Source(notices=table.notices))


def _several(values: Any) -> list[Any]:
    if values is None:
        return []
    return list(values) if isinstance(values, Iterable) and not isinstance(values, str) else [values]


def _as_builtin(value: Any) -> Any:
    return value.item() if isinstance(value, np.generic) else value


def analyze(
    frame: pd.DataFrame | str | os.PathLike[str],
    target: str,
    *,
    protocol: str = "standard",
    depth: int | None = None,
    repeats: int = 30,
    seed: int = 0,
    drop: Iterable[str] = (),
    positive: Iterable[Any] = (),
    cut: Iterable[float] = (),
    drop_class: Iterable[Any] = (),
    merge_class: Iterable[Any] = (),
    group: str | None = None,
    time: str | None = None,
    metric: str | None = None,
    engine: EngineName = "lanes",
    sweep_only: bool = False,
    all_rows: bool = False,
    task: str = "auto",
    spectra: SpectraMethod | None = None,
    margin: float = MARGIN,
) -> Result:
    """Ask whether plain rules are enough to predict `target` from a DataFrame or a file.

    The options are the flags of `tree-or-not run`. One that the command repeats takes a list or a
    single value. Bad input raises `InputError`.
    """
    check_margin(margin)
    settings = Settings(
        target=str(target),
        protocol=protocol,
        depth=_as_builtin(depth),
        repeats=_as_builtin(repeats),
        seed=_as_builtin(seed),
        drop=tuple(map(str, _several(drop))),
        positive=tuple(map(str, _several(positive))),
        cuts=tuple(map(float, _several(cut))),
        drop_classes=tuple(map(str, _several(drop_class))),
        merge_classes=tuple(map(str, _several(merge_class))),
        group=None if group is None else str(group),
        time=None if time is None else str(time),
        metric=metric,
        engine=engine,
        sweep_only=bool(sweep_only),
        all_rows=bool(all_rows),
        task=task,
        spectra=spectra,
    )
    table = table_from_frame(frame) if isinstance(frame, pd.DataFrame) else load_table(frame)
    return replace(run_study(table, settings), margin=float(margin))


def warm_up() -> None:
    """Compile the kernels, or load them from numba's cache, before anyone waits for them."""
    values = np.random.default_rng(0).normal(size=(40, 3))
    analyze(pd.DataFrame(values).assign(side=values.sum(axis=1) > 0), "side", depth=2, repeats=2)
