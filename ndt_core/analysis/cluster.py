"""Hands repetitions to a Dask cluster."""

import threading
from concurrent.futures import CancelledError
from contextlib import ExitStack
from typing import Any

from ndt_core.errors import InputError
from ndt_core.study.plan import Plan
from ndt_core.study.problem import Problem
from ndt_core.study.record import Record
from ndt_core.study.repetition import run_repetition

_WAIT_SECONDS = 15
_RESTART_SECONDS = 60  # for a worker to come back when none is left
_ATTEMPTS = 4
_LOST = "The Dask cluster was lost. Launch the run again: it goes on from where it stopped."
_NOT_INSTALLED = (
    "The Dask cluster cannot load Tree or Not. Install the same version on the scheduler and on every worker."
)


class Cluster:
    """Runs one problem's repetitions on the workers of the scheduler at `address`."""

    def __init__(self, address: str, problem: Problem, plan: Plan) -> None:
        try:
            import distributed
        except ImportError as error:
            raise InputError("A scheduler needs Dask. Install tree-or-not with its `dask` extra.") from error
        self._dask, self._address, self._problem, self._plan = distributed, address, problem, plan
        self._lock, self._to_close = threading.Lock(), ExitStack()
        self._sent: Any = None  # Dask's handle on the workers' copies of the problem

    def connect(self) -> int:
        """Wait for the scheduler and a first worker. Returns how many repetitions the cluster can do at once."""
        try:
            self._client = self._dask.Client(self._address, timeout=_WAIT_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            raise InputError("The Dask scheduler does not answer. Check its address, and that it runs.") from error
        self._to_close.callback(self._client.close)
        try:
            self._client.wait_for_workers(1, timeout=_WAIT_SECONDS)
        except TimeoutError as error:
            raise InputError("The Dask scheduler has no workers. Start some, with tree-or-not installed.") from error
        return max(sum(self._client.nthreads().values()), 1)

    def _problem_on_workers(self, doubted: Any) -> Any:
        """Send the table once, not with each repetition, and again only in place of a `doubted` copy."""
        with self._lock:
            if self._sent is doubted:
                self._client.wait_for_workers(1, timeout=_RESTART_SECONDS)
                (self._sent,) = self._client.scatter([self._problem], broadcast=True, hash=False)
            return self._sent

    def run(self, index: int, earlier: Record | None = None) -> Record:
        """One repetition. It is tried again if the workers restart, as they then lose the table."""
        sent, failure = None, None
        for _ in range(_ATTEMPTS):
            try:
                sent = self._problem_on_workers(doubted=sent)
                return self._client.submit(run_repetition, sent, self._plan, index, None, earlier, pure=False).result()
            except (TimeoutError, self._dask.client.ClosedClientError) as error:
                raise InputError(_LOST) from error
            except (OSError, CancelledError, self._dask.KilledWorker) as error:
                failure = error
                if self._client.status != "running":
                    break
            except (ImportError, RuntimeError) as error:
                if isinstance(error, ImportError) or "deserializ" in str(error):
                    raise InputError(_NOT_INSTALLED) from error
                raise
        raise InputError(_LOST) from failure

    def close(self) -> None:
        self._to_close.close()
