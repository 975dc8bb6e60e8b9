"""Lends repetitions to a few helper processes.

The kernels release Python's lock, but on a small table much of the time goes to code that holds it,
and threads alone then gain little. A helper is only ever a shortcut: while none is free, or if one
fails, the calling thread does the repetition itself. Only this process and its helpers see the pickles.
"""

import os
import pickle
import queue
import subprocess
import sys
import threading
import time
from contextlib import suppress

from ndt_core.study.parallel.threads import worker_count
from ndt_core.study.plan import Plan
from ndt_core.study.problem import Problem
from ndt_core.study.repetitions.repetition import Record, run_repetition

_MOST = 3  # each takes about 300 MB
_WORTH_SECONDS = 5  # of work left; starting a helper takes about half that
_MOST_CELLS = 2_000_000  # a larger table is slow to send, and threads do well on it
_READY = "ready"


class ProcessPool:
    def __init__(self) -> None:
        self._lock, self._started = threading.Lock(), False
        self._hired: list[tuple[subprocess.Popen[bytes], threading.Thread]] = []
        self._free: queue.SimpleQueue[subprocess.Popen[bytes]] = queue.SimpleQueue()

    def start(self) -> None:
        """Each helper joins in once it has loaded. It ends when its input closes, so none is left behind."""
        with self._lock, suppress(OSError):
            count, self._started = 0 if self._started else min(worker_count() - 1, _MOST), True
            for _ in range(count):
                helper = subprocess.Popen(
                    [sys.executable, "-P", "-m", __name__],
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    stderr=subprocess.DEVNULL,
                    env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
                )
                waiter = threading.Thread(target=self._await, args=(helper,), daemon=True)
                waiter.start()
                self._hired.append((helper, waiter))

    def _await(self, helper: subprocess.Popen[bytes]) -> None:
        if helper.stdout and helper.stdout.readline().strip() == _READY.encode():
            self._free.put(helper)

    def run(self, problem: Problem, plan: Plan, index: int) -> Record:
        suits = plan.settings.engine == "lanes" and len(problem.labels) * len(problem.cells) <= _MOST_CELLS
        if suits:
            with suppress(queue.Empty, OSError, EOFError, pickle.UnpicklingError):
                helper = self._free.get_nowait()
                assert helper.stdin and helper.stdout
                pickle.dump((problem, plan, index), helper.stdin)
                helper.stdin.flush()
                record = pickle.load(helper.stdout)
                self._free.put(helper)
                return record
        start = time.perf_counter()
        record, threads = run_repetition(problem, plan, index), worker_count()
        left = (time.perf_counter() - start) * (plan.settings.repeats - index - threads) / threads
        # The first repetitions also load the kernels, so they say little. A sweep alone is all kernel.
        if suits and index >= threads and left > _WORTH_SECONDS and not plan.settings.sweep_only:
            self.start()
        return record

    def close(self) -> None:
        for helper, waiter in self._hired:
            with suppress(OSError), helper:
                helper.kill()
                waiter.join()


def _serve() -> None:
    with os.fdopen(os.dup(sys.stdout.fileno()), "wb") as answers:
        os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # so that nothing else writes among the answers
        answer = f"{_READY}\n".encode()
        while True:
            answers.write(answer)
            answers.flush()
            answer = pickle.dumps(run_repetition(*pickle.load(sys.stdin.buffer)))


if __name__ == "__main__":
    with suppress(EOFError):
        _serve()
