"""Hands repetitions to a Dask cluster."""

from collections.abc import Callable
from concurrent.futures import CancelledError

from ndt_core.errors import InputError
from ndt_core.study.plan import Plan
from ndt_core.study.problem import Problem
from ndt_core.study.repetitions.repetition import Record, run_repetition

_WAIT_SECONDS = 15


class Cluster:
    def __init__(self, address: str) -> None:
        try:
            import distributed
        except ImportError as error:
            raise InputError("A scheduler needs Dask. Install tree-or-not with its `dask` extra.") from error
        self._lost = (OSError, CancelledError, distributed.KilledWorker, distributed.client.ClosedClientError)
        try:
            self._client = distributed.Client(address, timeout=_WAIT_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            raise InputError("The Dask scheduler does not answer. Check its address, and that it runs.") from error
        try:
            self._client.wait_for_workers(1, timeout=_WAIT_SECONDS)
        except TimeoutError as error:
            self.close()
            raise InputError("The Dask scheduler has no workers. Start some, with tree-or-not installed.") from error
        self.threads = sum(self._client.nthreads().values())

    def runner(self, problem: Problem, plan: Plan) -> Callable[[int], Record]:
        """The table is sent once, not with each repetition."""
        (sent,) = self._client.scatter([problem], broadcast=True, hash=False)

        def run(index: int) -> Record:
            try:
                return self._client.submit(run_repetition, sent, plan, index, pure=False).result()
            except self._lost as error:
                raise InputError(
                    "The Dask cluster was lost. Launch the run again: it goes on from where it stopped."
                ) from error

        return run

    def close(self) -> None:
        self._client.close()
