"""The one loop that takes an analysis from its plan, through its repetitions, to its decision.

`analyze`, the command and the server's queue all run it. They differ only in their `Ledger`, which hands out the steps
and keeps what they give.

The calling thread does nothing but claim, wait and save. Other threads compute, so that Ctrl-C or a cancellation is
noticed in the midst of any step.
"""

from collections.abc import Callable, Collection
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import closing
from typing import Any, TypeVar

from ndt_core.analysis.cluster import Cluster
from ndt_core.analysis.ledger import DECISION, PLAN, Ledger
from ndt_core.analysis.pool import ProcessPool
from ndt_core.decision.choices import Choices
from ndt_core.decision.deciding import decide
from ndt_core.decision.refitter import Refitter
from ndt_core.errors import InputError
from ndt_core.parallel.interruptible import POLL_SECONDS, InterruptibleThreads
from ndt_core.parallel.threads import worker_count
from ndt_core.stopping import stop_if_asked
from ndt_core.study.plan import make_plan
from ndt_core.study.problem import Problem
from ndt_core.study.record import Record
from ndt_core.study.study import Study

T = TypeVar("T")
# Does the repetition of this index. It may be given the same repetition of an earlier analysis, to save work by.
RunRepetition = Callable[[int, Record | None], Record]


class Conductor:
    """Works through one ledger, once.

    Repetitions are done on this machine's cores, partly in the `processes`, or else by the Dask `scheduler`.
    """

    def __init__(self, ledger: Ledger, processes: ProcessPool, scheduler: str | None = None) -> None:
        self._ledger = ledger
        self._processes = processes
        self._scheduler = scheduler
        self._threads = InterruptibleThreads()

    @property
    def interrupted(self) -> bool:
        """Whether a step had to be broken off midway, so that its thread may still be at work."""
        return self._threads.interrupted

    def run(self) -> bool:
        """Do every step that can be claimed, and say whether there was any.

        An analysis that was stopped goes on from the first step that it lacks. This one may also end unfinished, if
        another conductor holds the steps that are left.
        """
        step = self._ledger.claim()
        if step is None:
            return False
        with closing(self._threads):
            table, problem = self._call(self._ledger.load)
            if step == PLAN:
                plan = self._call(make_plan, table, problem, self._ledger.earlier_plan())
                self._ledger.save(PLAN, plan)
                step = self._ledger.claim()
            if step is not None and step != DECISION:
                step = self._repeat(problem, first_index=step)
            if step == DECISION:
                self._decide(problem)
        return True

    def _repeat(self, problem: Problem, first_index: int) -> int | None:
        """Do the repetitions that are free. Returns `DECISION` if that step has been claimed, and else None."""
        plan = self._ledger.plan()
        if self._scheduler:
            with closing(Cluster(self._scheduler, problem, plan)) as cluster:
                n_workers = self._call(cluster.connect)
                return self._keep_busy(cluster.run, n_workers, first_index)

        def run_here(index: int, earlier: Record | None) -> Record:
            preview = self._ledger.preview if index == 0 else None
            return self._processes.run(problem, plan, index, preview, earlier)

        return self._keep_busy(run_here, worker_count(), first_index)

    def _keep_busy(self, run_repetition: RunRepetition, n_workers: int, first_index: int) -> int | None:
        """Keep `n_workers` repetitions going, and save each as it ends. Returns what `_repeat` does."""
        running: dict[Future[Record], int] = {}  # each with its index
        claimed: int | None = first_index
        while claimed != DECISION:
            if claimed is not None:
                future = self._threads.start(run_repetition, claimed, self._ledger.earlier_record(claimed))
                running[future] = claimed
            if not running:
                return None  # Whatever is left is in another conductor's hands.

            # Wait if every worker is busy, or if nothing more can be begun until a repetition has ended.
            if len(running) == n_workers or claimed is None:
                ended = self._first_to_end(running)
                self._ledger.save(running.pop(ended), ended.result())
            claimed = self._ledger.claim()
        return DECISION

    def _decide(self, problem: Problem) -> None:
        """Make the decision for an analyst who has chosen nothing, and one for each set of choices that is waiting."""
        study = Study.of(self._ledger.plan(), self._ledger.records())
        # One refitter serves them all, so each family is cross-validated only once.
        refitter = self._call(Refitter, problem, study.plan, self._processes.lend)
        first = self._call(decide, study, refitter, Choices())
        for choices in self._ledger.waiting_choices():
            try:
                chosen = self._call(decide, study, refitter, choices, first)
            except InputError as error:  # One analyst's bad edit must not cost the others their study.
                self._ledger.save_chosen(choices, error)
            else:
                self._ledger.save_chosen(choices, chosen)
        self._ledger.finish(study, first)

    def _call(self, function: Callable[..., T], *arguments: Any) -> T:
        """Run a function in another thread, and return its result."""
        future = self._threads.start(function, *arguments)
        return self._first_to_end([future]).result()

    def _first_to_end(self, futures: Collection[Future[T]]) -> Future[T]:
        """Wait for any of the futures to end, and look up between short waits to see whether to stop."""
        while True:
            ended = wait(futures, POLL_SECONDS, FIRST_COMPLETED).done
            if ended:
                return ended.pop()
            stop_if_asked()
            self._ledger.stop_if_unwanted()
