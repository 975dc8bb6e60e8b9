"""The one loop that takes an analysis through its steps.

1. The *plan* settles what all repetitions share, such as the seed tree's depth.
2. Each *repetition* splits the rows afresh, fits and scores every contender, and leaves a *record*. The plan and all
   the records make the *study*. Unless their number is given, the repetitions come a few at a time, until the answer
   is settled.
3. The *decision* fits the models that the analyst can take away, and recommends one. It depends on the analyst's
   *choices*, such as a goal or a margin, which the study does not.

`analyze`, the command and the server's queue all run this loop. They differ only in their `Ledger`, which hands out the
steps and keeps what they give.

Whatever is slow runs in other threads. The calling thread talks to the ledger and waits, so that it notices Ctrl-C or a
cancellation in the midst of any step.
"""

import math
from collections.abc import Callable, Collection
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import ExitStack, closing
from functools import cache, partial
from typing import Any, NamedTuple, TypeVar

from ndt_core.analysis.cluster import Cluster
from ndt_core.analysis.compiling import on_compiling
from ndt_core.analysis.ledger import DECISION, PLAN, Ledger
from ndt_core.analysis.pool import ProcessPool
from ndt_core.decision.choices import Choices
from ndt_core.decision.deciding import decide
from ndt_core.decision.decision import Decision
from ndt_core.decision.refitter import Refitter
from ndt_core.parallel.interruptible import POLL_SECONDS, InterruptibleThreads
from ndt_core.parallel.threads import worker_count
from ndt_core.stopping import stop_if_asked
from ndt_core.study.holdout.rows import prepare_holdout
from ndt_core.study.plan import Plan, make_plan
from ndt_core.study.problem import Problem
from ndt_core.study.record import Record
from ndt_core.study.settling import repeats_needed
from ndt_core.study.study import Study
from ndt_core.tables.table import Table

T = TypeVar("T")


class _Workers(NamedTuple):
    """The threads, processes or machines that do the repetitions."""

    # Does the repetition of this index. It may be given the same repetition of an earlier analysis, to save work by.
    run_repetition: Callable[[int, Record | None], Record]
    n_workers: int


class Conductor:
    """Works through one ledger, once.

    With a Dask `scheduler`, its workers do the repetitions. Otherwise each runs in a thread, which hands it on to one
    of the `processes` if one is free.
    """

    def __init__(self, ledger: Ledger, processes: ProcessPool, scheduler: str | None = None) -> None:
        self._ledger = ledger
        self._processes = processes
        self._scheduler = scheduler
        self._threads = InterruptibleThreads()

    @property
    def interrupted(self) -> bool:
        """Whether a step was broken off midway. Its thread may still hold a core and memory for a while."""
        return self._threads.interrupted

    def run(self) -> bool:
        """Do every step that can be claimed, and say whether there was any.

        An analysis that was stopped goes on from the first step that it lacks. True does not mean that it is finished,
        as another conductor may hold the steps that are left.

        If a step fails or the work is stopped, the exception passes to the caller. The other threads are told to stop,
        and what they have not saved is lost. Their steps stay claimed until the ledger frees them.
        """
        step = self._ledger.claim()
        if step is None:
            return False
        # On a new installation, the other processes take a share of the compiling.
        with closing(self._threads), on_compiling(lambda _: self._processes.start()):
            table, problem = self._call(self._ledger.load)
            if step == PLAN:
                plan = self._call(make_plan, table, problem, self._ledger.earlier_plan())
                self._ledger.save(PLAN, plan)
                step = self._ledger.claim()
            if step is None:
                return True
            study = self._finish_study(problem, step)
            if study is not None:
                self._decide(table, problem, study)
        return True

    def _finish_study(self, problem: Problem, claimed: int | None) -> Study | None:
        """Do the repetitions that are needed. Return the study if the decision is claimed then, and else None."""
        plan = self._ledger.plan()
        with ExitStack() as connections:
            get_workers = cache(partial(self._open_workers, problem, plan, connections))
            while claimed is not None:
                if claimed != DECISION and not self._keep_busy(get_workers(), claimed):
                    return None

                # Another conductor that took the decision over may have added repetitions, and ended only some.
                records = [record for index, record in enumerate(self._ledger.records()) if record.index == index]
                n_needed = self._call(repeats_needed, plan, records)
                if n_needed <= len(records):
                    return self._call(Study.of, plan, records[:n_needed])

                # Workers that would be idle until the next look do later repetitions, in case those are needed too.
                n_workers = get_workers().n_workers
                n_more = math.ceil((n_needed - len(records)) / n_workers) * n_workers
                self._ledger.go_on_to(min(len(records) + n_more, plan.settings.most_repeats))
                claimed = self._ledger.claim()
        return None

    def _open_workers(self, problem: Problem, plan: Plan, connections: ExitStack) -> _Workers:
        """Return what does the repetitions. A cluster stays connected until `connections` is closed."""
        if self._scheduler:
            cluster = connections.enter_context(closing(Cluster(self._scheduler, problem, plan)))
            return _Workers(cluster.run, n_workers=self._call(cluster.connect))

        def run_here(index: int, earlier: Record | None) -> Record:
            preview = self._ledger.preview if index == 0 else None
            return self._processes.run(problem, plan, index, preview, earlier)

        return _Workers(run_here, n_workers=worker_count())

    def _keep_busy(self, workers: _Workers, first_index: int) -> bool:
        """Keep each worker at a repetition, and save each as it ends. Returns whether the decision was claimed."""
        running: dict[Future[Record], int] = {}  # each with its index
        claimed: int | None = first_index
        # The ledger hands out the decision only when every repetition is saved, so nothing useful is running by then.
        while claimed != DECISION:
            if claimed is not None:
                future = self._threads.start(workers.run_repetition, claimed, self._ledger.earlier_record(claimed))
                running[future] = claimed
            if not running:
                return False  # Whatever is left is in another conductor's hands.

            # Wait if every worker is busy, or if nothing more can be begun until a repetition has ended.
            if len(running) >= workers.n_workers or claimed is None:
                ended = self._first_to_end(running)
                self._ledger.save(running.pop(ended), ended.result())
            claimed = self._ledger.claim()
        return True

    def _decide(self, table: Table, problem: Problem, study: Study) -> None:
        """Make the decision for an analyst who has chosen nothing, and one for each set of choices that is waiting.

        Choices that arrive while this is under way are decided when their run is first opened.
        """
        # One refitter serves them all, so each family is cross-validated only once. It may lend that work to the
        # processes. Each later decision starts from the first, and keeps those of its models that still hold.
        refitter = self._call(Refitter, problem, study.plan, self._processes.lend)
        first = self._call(decide, study, refitter, Choices())

        def decide_for(choices: Choices) -> Decision:
            holdout = None
            if choices.test is not None:
                holdout = prepare_holdout(self._ledger.load_test(choices.test), table, problem)
            return decide(study, refitter.tested_on(holdout), choices, first)

        for choices in self._ledger.waiting_choices():
            try:
                chosen = self._call(decide_for, choices)
            except Exception as error:  # A stored ledger goes on: others may be waiting for the same study.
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
            # Steps may end too quickly to get here. But after Ctrl-C a new thread stops before it begins, and after a
            # cancellation the ledger hands out nothing more.
            stop_if_asked()  # Has somebody pressed Ctrl-C?
            self._ledger.stop_if_unwanted()  # Has the run been cancelled or deleted?
