"""Brings the store's tables, and the JSON in them, from each version to the next."""

import json
import logging
from collections.abc import Callable
from typing import Any

import sqlalchemy as sa

from ndt_core.migrations import damage_as_value_error
from ndt_core.migrations.runs import OldRun
from ndt_core.migrations.studies import names_in, upgrade_plan, upgrade_record, upgrade_source

log = logging.getLogger(__name__)

Json = dict[str, Any]

_PLAN = -1
_FINAL_MODELS = -2
_DEFAULT_MARGIN = 0.02


def _add_columns(connection: sa.Connection, table: str, *columns: sa.Column[Any]) -> None:
    sa.Table(table, sa.MetaData(), *columns)  # A column can be written as SQL only once it belongs to a table.
    for column in columns:
        definition = sa.schema.CreateColumn(column).compile(connection)
        connection.exec_driver_sql(f"ALTER TABLE {table} ADD COLUMN {definition}")


def _add_table(connection: sa.Connection, name: str, *columns: sa.Column[Any]) -> None:
    metadata = sa.MetaData()
    metadata.reflect(connection, only=lambda table, _: table.startswith("ton_"))  # for its foreign keys
    sa.Table(name, metadata, *columns).create(connection)


def _belonging_to(table: str) -> sa.ForeignKey:
    return sa.ForeignKey(f"{table}.id", ondelete="CASCADE")


def _to_version_2(connection: sa.Connection) -> None:
    _add_columns(connection, "ton_jobs", sa.Column("method", sa.Integer, nullable=False, server_default="1"))
    _add_columns(
        connection,
        "ton_runs",
        sa.Column("margin", sa.Double, nullable=False, server_default="0.02"),
        sa.Column("decision", sa.Text),
        sa.Column("sign_in_only", sa.Boolean, nullable=False, server_default=sa.false()),
        sa.Column("link_ends_at", sa.Double),
        sa.Column("cancelled_after", sa.Integer, nullable=False, server_default="0"),
        sa.Column("import_key", sa.String(64)),
    )
    _add_table(
        connection,
        "ton_drafts",
        sa.Column("id", sa.String(32), primary_key=True),
        sa.Column("owner", sa.String(64), unique=True, nullable=False),
        sa.Column("file_name", sa.Text, nullable=False),
        sa.Column("size", sa.BigInteger, nullable=False),
        sa.Column("choices", sa.Text, nullable=False),
        sa.Column("saved_at", sa.Double, nullable=False),
    )
    _add_table(
        connection,
        "ton_draft_files",
        sa.Column("draft", sa.String(32), _belonging_to("ton_drafts"), primary_key=True),
        sa.Column("data", sa.LargeBinary, nullable=False),
    )
    # Version 1 showed a cancelled run as finished once its job was, so such a run stays finished.
    connection.exec_driver_sql(
        "UPDATE ton_runs SET cancelled = false WHERE job IN (SELECT id FROM ton_jobs WHERE state = 'done')"
    )
    connection.exec_driver_sql(
        "UPDATE ton_runs SET cancelled_after = (SELECT count(*) FROM ton_tasks WHERE ton_tasks.job = ton_runs.job "
        "AND step >= 0 AND ended_at IS NOT NULL) WHERE cancelled"
    )


def _to_version_3(connection: sa.Connection) -> None:
    """Version 3 also had a table of printed answers. It is not made, as version 4 drops it."""
    _add_columns(connection, "ton_jobs", sa.Column("undirected_key", sa.String(64)))
    _add_table(
        connection,
        "ton_sign_ins",
        sa.Column("id", sa.String(64), primary_key=True),
        sa.Column("browser", sa.String(64), index=True, nullable=False),
        sa.Column("seen_at", sa.Double, nullable=False),
        sa.Column("ended", sa.Boolean, nullable=False),
    )
    _add_table(
        connection,
        "ton_revoked_links",
        sa.Column("link", sa.String(32), primary_key=True),
        sa.Column("run", sa.String(32), _belonging_to("ton_runs"), index=True, nullable=False),
    )


def _unwrap(text: str) -> tuple[Json, int]:
    """Return a stored value and its version. Up to version 3 each value had its own, and version 1 had no mark."""
    content = json.loads(text)
    if "version" not in content:
        return content, 1
    return content["value"], min(content["version"], 3)


class _JobUpgrade:
    """Rewrites the JSON of one job and of its runs. Nothing is written until all of it has been read."""

    def __init__(self, connection: sa.Connection, job: str) -> None:
        self._connection = connection
        self._job = job
        self._statements: list[tuple[str, Json]] = []

    def _select(self, query: str) -> list[Any]:
        return list(self._connection.execute(sa.text(query), {"job": self._job}))

    def _write_later(self, statement: str, **values: Any) -> None:
        self._statements.append((statement, {"job": self._job, **values}))

    def _keep_output(self, step: int, output: Json) -> None:
        statement = "UPDATE ton_tasks SET output = :output WHERE job = :job AND step = :step"
        self._write_later(statement, output=json.dumps(output), step=step)

    def _upgrade_tasks(self) -> tuple[Json | None, OldRun | None]:
        """Return the job's plan if it has one, and the whole run if it is finished."""
        ended = self._select("SELECT step, output FROM ton_tasks WHERE job = :job AND output IS NOT NULL ORDER BY step")
        outputs = {task.step: _unwrap(task.output) for task in ended}
        if _PLAN not in outputs:
            return None, None
        plan = upgrade_plan(*outputs[_PLAN])
        records = []
        for step, (record, version) in outputs.items():
            if step >= 0:
                records.append(upgrade_record(record, version))
                self._keep_output(step, records[-1])
        if _FINAL_MODELS not in outputs:
            self._keep_output(_PLAN, plan)
            return plan, None

        finished = OldRun(plan, records, *outputs[_FINAL_MODELS])
        conclusion = {"row_variance": finished.study["row_variance"], "decision": finished.decision(_DEFAULT_MARGIN)}
        self._keep_output(_PLAN, finished.study["plan"])
        self._keep_output(_FINAL_MODELS, conclusion)
        return plan, finished

    def _upgrade_run(self, run: Any, plan: Json | None, finished: OldRun | None, has_rows: bool) -> None:
        old_source, version = _unwrap(run.source)
        source = upgrade_source(old_source, version, names_in(plan) if plan else [])

        choices: Json = {"margin": run.margin}
        if finished is not None:
            decision = finished.decision(run.margin)
            choices = decision["choices"]
            if run.margin != _DEFAULT_MARGIN:
                statement = "INSERT INTO ton_decisions (run, decision) VALUES (:run, :decision)"
                self._write_later(statement, run=run.id, decision=json.dumps(decision))
        # Choices that were made on a page were stored without their models. They now differ from those of the stored
        # decision, so their models are fitted once more, and kept, when the run is next opened.
        if run.choices is not None and has_rows:
            choices = _unwrap(run.choices)[0] | {"margin": run.margin}

        statement = "UPDATE ton_runs SET source = :source, choices = :choices WHERE id = :run"
        self._write_later(statement, run=run.id, source=json.dumps(source), choices=json.dumps(choices))

    def apply(self) -> None:
        (job,) = self._select("SELECT settings FROM ton_jobs WHERE id = :job")
        runs = self._select("SELECT id, source, margin, choices FROM ton_runs WHERE job = :job")
        has_rows = bool(self._select("SELECT job FROM ton_uploads WHERE job = :job"))
        with damage_as_value_error():
            statement = "UPDATE ton_jobs SET settings = :settings, preview = NULL WHERE id = :job"
            self._write_later(statement, settings=json.dumps(_unwrap(job.settings)[0]))
            plan, finished = self._upgrade_tasks()
            for run in runs:
                self._upgrade_run(run, plan, finished, has_rows)
        for statement, values in self._statements:
            self._connection.execute(sa.text(statement), values)


def _to_version_4(connection: sa.Connection) -> None:
    connection.exec_driver_sql("DROP TABLE IF EXISTS ton_answers")
    connection.exec_driver_sql("ALTER TABLE ton_runs RENAME COLUMN decision TO choices")
    _add_columns(connection, "ton_runs", sa.Column("file_key", sa.String(64)))
    _add_table(
        connection,
        "ton_decisions",
        sa.Column("run", sa.String(32), _belonging_to("ton_runs"), primary_key=True),
        sa.Column("decision", sa.Text, nullable=False),
    )
    for job in connection.scalars(sa.text("SELECT id FROM ton_jobs")).all():
        try:
            _JobUpgrade(connection, job).apply()
        except ValueError:  # One damaged run must not lock the analysts out of all the others.
            log.warning("The stored job %s is damaged, and is left as it was.", job, exc_info=True)
    connection.exec_driver_sql("ALTER TABLE ton_runs DROP COLUMN margin")  # It is one of the choices.


# UPGRADES[n] takes the store from version n to n + 1.
UPGRADES: dict[int, Callable[[sa.Connection], None]] = {1: _to_version_2, 2: _to_version_3, 3: _to_version_4}
