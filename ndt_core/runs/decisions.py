"""Keeps each run's decision, so that opening a finished run fits nothing.

A run's row holds the choices that its owner has made. Its decision is the one that its job ended with if that was made
for the same choices, and otherwise one of its own. Choices for which there is no decision yet are *waiting*.
"""

import json
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property

import sqlalchemy as sa

from ndt_core.decision.choices import Choices
from ndt_core.decision.deciding import decide
from ndt_core.decision.decision import Decision
from ndt_core.decision.recommending import at_margin
from ndt_core.decision.refitter import Refitter
from ndt_core.decision.words_in_use import with_words
from ndt_core.runs.codec import decode, decode_content, refusing_damage
from ndt_core.runs.database import Database
from ndt_core.runs.jobs.job import Job
from ndt_core.runs.run import Run
from ndt_core.runs.schema import decisions, runs
from ndt_core.stored import to_json
from ndt_core.study.study import Study

# Gives a refitter on the run's rows, or None if it has none. It is slow, and is called only if models must be fitted.
GetRefitter = Callable[[], Refitter | None]


def write_decision(connection: sa.Connection, run_id: str, stored_decision: str | None) -> None:
    """Replace a run's own decision. With None it has none, and goes by its job's."""
    connection.execute(decisions.delete().where(decisions.c.run == run_id))
    if stored_decision is not None:
        connection.execute(decisions.insert().values(run=run_id, decision=stored_decision))


def _runs_of(connection: sa.Connection, job: str) -> dict[str, Choices]:
    rows = connection.execute(sa.select(runs.c.id, runs.c.choices).where(runs.c.job == job))
    return {row.id: decode(Choices, row.choices) for row in rows}


def choices_of_runs(job: Job) -> list[Choices]:
    """Return the different choices that the runs of an unfinished job have made, but for the default ones."""
    with job.database.reading() as connection:
        chosen = dict.fromkeys(_runs_of(connection, job.id).values())
    return [choices for choices in chosen if choices != Choices()]


def _has_decision_for(connection: sa.Connection, run_id: str, choices: Choices) -> bool:
    text = connection.scalar(sa.select(decisions.c.decision).where(decisions.c.run == run_id))
    return text is not None and decode_content(Choices, json.loads(text)["choices"]) == choices


def keep_for_runs(job: Job, choices: Choices, decision: Decision) -> None:
    """Keep a decision with every run of the job that is still waiting with these choices."""
    stored_decision = to_json(decision)
    with job.database.writing() as connection:
        for run_id, its_choices in _runs_of(connection, job.id).items():
            if its_choices == choices and not _has_decision_for(connection, run_id, choices):
                write_decision(connection, run_id, stored_decision)


class JobDecisions:
    """Finds and makes the decisions of one finished job's runs."""

    def __init__(self, database: Database, job_id: str) -> None:
        self._job = Job(database, job_id)

    @cached_property
    def study(self) -> Study:
        with refusing_damage():
            return self._job.study()

    @cached_property
    def first(self) -> Decision:
        """The decision that the job ended with."""
        with refusing_damage():
            return self._job.decision()

    def stored_for(self, run: Run) -> Decision:
        """Return the run's own decision if it has one, and else its job's. The run's choices may have moved on."""
        with self._job.database.reading() as connection:
            text = connection.scalar(sa.select(decisions.c.decision).where(decisions.c.run == run.id))
        if text is None:
            return self.first
        return decode(Decision, text)

    def of_run(self, run: Run, get_refitter: GetRefitter) -> Decision:
        """Return the decision for the run's choices. If those are still waiting, it is made now and kept."""
        stored = self.stored_for(run)
        if stored.choices == run.choices:
            return stored
        decision = self.revise(stored, run.choices, get_refitter)
        keep_for_runs(self._job, run.choices, decision)
        return decision

    def revise(self, current: Decision, choices: Choices, get_refitter: GetRefitter) -> Decision:
        """Return the decision for other choices, with as much of the `current` one as still holds. Nothing is kept."""
        if choices == self.first.choices:
            return self.first
        needs_no_rows = replace(current.choices, margin=choices.margin, words=choices.words) == choices
        refitter = None if needs_no_rows else get_refitter()
        if refitter is None:
            return with_words(at_margin(self.study, current, choices.margin), choices.words)
        # The job's own models have seen no goal, and no held-out row, so other sizes start from those.
        earlier = current if current.choices.for_fitting == choices.for_fitting else self.first
        return decide(self.study, refitter, choices, earlier)
