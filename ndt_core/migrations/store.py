"""Brings the store's tables, and the JSON in them, from each version to the next."""

import json
import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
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


def _execute(connection: sa.Connection, statement: str, **values: Any) -> sa.CursorResult[Any]:
    return connection.execute(sa.text(statement), values)


@contextmanager
def _skipping_damage(what: str) -> Iterator[None]:
    """Leave a damaged part as it was, since one run must not lock the analysts out of all the others."""
    try:
        with damage_as_value_error():
            yield
    except ValueError:
        log.warning("The migration has skipped a damaged part: %s.", what, exc_info=True)


def _upgrade_tasks(connection: sa.Connection, job: str) -> tuple[Json | None, OldRun | None]:
    """Rewrite all of a job's outputs or none. Returns its plan if it has one, and the whole run if it is finished."""
    query = "SELECT step, output FROM ton_tasks WHERE job = :job AND output IS NOT NULL ORDER BY step"
    old_outputs = {task.step: _unwrap(task.output) for task in _execute(connection, query, job=job).all()}
    if _PLAN not in old_outputs:
        return None, None
    plan = upgrade_plan(*old_outputs[_PLAN])
    records = {step: upgrade_record(*old) for step, old in old_outputs.items() if step >= 0}
    outputs = {_PLAN: plan, **records}

    finished = None
    if _FINAL_MODELS in old_outputs:
        finished = OldRun(plan, list(records.values()), *old_outputs[_FINAL_MODELS])
        outputs[_PLAN] = finished.study["plan"]
        decision = finished.decision(_DEFAULT_MARGIN)
        outputs[_FINAL_MODELS] = {"row_variance": finished.study["row_variance"], "decision": decision}

    for step, output in outputs.items():
        statement = "UPDATE ton_tasks SET output = :output WHERE job = :job AND step = :step"
        _execute(connection, statement, output=json.dumps(output), job=job, step=step)
    return plan, finished


def _upgrade_run(connection: sa.Connection, run: Any, plan: Json | None, finished: OldRun | None) -> None:
    choices: Json = {"margin": run.margin}
    with _skipping_damage(f"the decision of the run {run.id}"):
        if finished is not None:
            decision = finished.decision(run.margin)
            choices = decision["choices"]
            if run.margin != _DEFAULT_MARGIN:
                statement = "INSERT INTO ton_decisions (run, decision) VALUES (:run, :decision)"
                _execute(connection, statement, run=run.id, decision=json.dumps(decision))
        # Choices that were made on a page were stored without their models. They now differ from those of the stored
        # decision, so their models are fitted once more, and kept, when the run is next opened.
        if run.choices is not None and run.has_rows:
            choices = _unwrap(run.choices)[0] | {"margin": run.margin}
    _execute(connection, "UPDATE ton_runs SET choices = :new WHERE id = :run", run=run.id, new=json.dumps(choices))

    with _skipping_damage(f"the source of the run {run.id}"):
        source = upgrade_source(*_unwrap(run.source), names=names_in(plan) if plan else [])
        _execute(connection, "UPDATE ton_runs SET source = :new WHERE id = :run", run=run.id, new=json.dumps(source))


def _upgrade_job(connection: sa.Connection, job: Any) -> None:
    with _skipping_damage(f"the settings of the job {job.id}"):
        statement = "UPDATE ton_jobs SET settings = :settings, preview = NULL WHERE id = :job"
        _execute(connection, statement, job=job.id, settings=json.dumps(_unwrap(job.settings)[0]))

    plan = None
    finished = None
    with _skipping_damage(f"the job {job.id}"):
        plan, finished = _upgrade_tasks(connection, job.id)

    has_rows = "EXISTS (SELECT 1 FROM ton_uploads WHERE ton_uploads.job = ton_runs.job) AS has_rows"
    query = f"SELECT id, source, margin, choices, {has_rows} FROM ton_runs WHERE job = :job"
    for run in _execute(connection, query, job=job.id).all():
        _upgrade_run(connection, run, plan, finished)


def _upgrade_draft(connection: sa.Connection, draft: Any) -> None:
    """Rewrite the source and the margin that a draft holds, if it was started from a run."""
    with _skipping_damage(f"the draft {draft.id}"):
        choices = json.loads(draft.choices)
        for file in choices.get("files", {}).values():
            if file.get("run_source"):
                file["run_source"] = json.dumps(upgrade_source(*_unwrap(file["run_source"]), names=[]))
            margin = file.pop("margin", None)
            if margin is not None:
                file["run_choices"] = json.dumps({"margin": margin})
        statement = "UPDATE ton_drafts SET choices = :choices WHERE id = :draft"
        _execute(connection, statement, draft=draft.id, choices=json.dumps(choices))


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
    _add_table(
        connection,
        "ton_test_tables",
        sa.Column("run", sa.String(32), _belonging_to("ton_runs"), primary_key=True),
        sa.Column("fingerprint", sa.String(64), nullable=False),
        sa.Column("parquet", sa.LargeBinary, nullable=False),
    )
    _add_columns(connection, "ton_draft_files", sa.Column("test_file", sa.Text), sa.Column("test_data", sa.LargeBinary))
    for job in _execute(connection, "SELECT id, settings FROM ton_jobs").all():
        _upgrade_job(connection, job)
    for draft in _execute(connection, "SELECT id, choices FROM ton_drafts").all():
        _upgrade_draft(connection, draft)
    connection.exec_driver_sql("ALTER TABLE ton_runs DROP COLUMN margin")  # It is one of the choices.


# UPGRADES[n] takes the store from version n to n + 1.
UPGRADES: dict[int, Callable[[sa.Connection], None]] = {1: _to_version_2, 2: _to_version_3, 3: _to_version_4}
