"""Time, memory and printed tables. It imports little, so that it adds little to what it measures."""

import multiprocessing
import resource
import sys
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd


def seconds(work: Callable[[], object], times: int = 1) -> float:
    """The median of several goes."""
    spans = []
    for _ in range(times):
        start = time.perf_counter()
        work()
        spans.append(time.perf_counter() - start)
    return float(np.median(spans))


def boosting_seconds(features: pd.DataFrame | np.ndarray, labels: np.ndarray, fits: int) -> float:
    """The yardstick: scikit-learn's histogram boosting at its defaults, on all cores, on half of the rows each time."""
    from sklearn.ensemble import HistGradientBoostingClassifier

    frame, random = pd.DataFrame(features), np.random.default_rng(0)
    halves = [random.permutation(len(labels))[: len(labels) // 2] for _ in range(fits)]
    return seconds(lambda: [HistGradientBoostingClassifier().fit(frame.iloc[half], labels[half]) for half in halves])


def fresh_processes(count: int) -> ProcessPoolExecutor:
    return ProcessPoolExecutor(count, multiprocessing.get_context("spawn"))


def peak_megabytes() -> float:
    """Of this process so far. On Linux, `ru_maxrss` would include the peak of its parent."""
    if sys.platform == "linux":
        return int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]) * 1024 / 1e6
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6


def print_table(frame: pd.DataFrame) -> None:
    rows = [["", *frame.columns], ["---"] * (frame.shape[1] + 1), *frame.reset_index().astype(str).to_numpy()]
    print("\n".join(f"| {' | '.join(row)} |" for row in rows), end="\n\n", flush=True)
