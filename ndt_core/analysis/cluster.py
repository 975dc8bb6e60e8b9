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

_WAIT_SECONDS = 15  # for the scheduler to answer, and again for its first worker
_RESTART_SECONDS = 60  # for a worker to come back when none is left
_ATTEMPTS = 4  # at one repetition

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
        self._dask = distributed
        self._address = address
        self._problem = problem
        self._plan = plan
        self._to_close = ExitStack()
        self._sent_problem: Any = None  # Dask's handle on the workers' copies of the problem
        self._sending_lock = threading.Lock()

    def connect(self) -> int:
        """Wait for the scheduler and a first worker, and return how many repetitions the cluster can do at once."""
        try:
            self._client = self._dask.Client(self._address, timeout=_WAIT_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            raise InputError("The Dask scheduler does not answer. Check its address, and that it runs.") from error
        self._to_close.callback(self._client.close)
        try:
            self._client.wait_for_workers(1, timeout=_WAIT_SECONDS)
        except TimeoutError as error:
            raise InputError("The Dask scheduler has no workers. Start some, with tree-or-not installed.") from error
        threads_by_worker = self._client.nthreads()
        return max(sum(threads_by_worker.values()), 1)

    def _problem_on_workers(self, failed_with: Any) -> Any:
        """Return a handle on the workers' copies of the problem, so that it need not be sent with each repetition.

        `failed_with` is the handle with which the caller's last attempt failed, or None before its first. The problem
        is sent only if that is still the newest handle, so several threads that fail together send it just once.
        """
        with self._sending_lock:
            if self._sent_problem is failed_with:
                self._client.wait_for_workers(1, timeout=_RESTART_SECONDS)
                (self._sent_problem,) = self._client.scatter([self._problem], broadcast=True, hash=False)
            return self._sent_problem

    def run(self, index: int, earlier: Record | None = None) -> Record:
        """Do one repetition on the cluster. It is tried again if the workers restart, as they then lose the table."""
        sent_problem = None
        last_error = None
        for _ in range(_ATTEMPTS):
            try:
                sent_problem = self._problem_on_workers(failed_with=sent_problem)
                future = self._client.submit(run_repetition, sent_problem, self._plan, index, None, earlier, pure=False)
                return future.result()
            except (TimeoutError, self._dask.client.ClosedClientError) as error:
                # No worker came back, or the scheduler is gone.
                raise InputError(_LOST) from error
            except (OSError, CancelledError, self._dask.KilledWorker) as error:
                # The work or the table was lost. That is worth another attempt while the scheduler still answers.
                last_error = error
                if self._client.status != "running":
                    break
            except ImportError as error:
                raise InputError(_NOT_INSTALLED) from error
            except RuntimeError as error:
                if "deserializ" in str(error):  # The scheduler could not unpickle the task.
                    raise InputError(_NOT_INSTALLED) from error
                raise
        raise InputError(_LOST) from last_error

    def close(self) -> None:
        """Leave the scheduler, if `connect` got as far as reaching it."""
        self._to_close.close()
