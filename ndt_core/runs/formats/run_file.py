"""A finished run as one file, for another installation: a zip of JSON and, if wanted, the table."""

import io
import json
import zipfile
import zlib
from dataclasses import dataclass

import numpy as np
from pydantic import ValidationError

from ndt_core.errors import InputError
from ndt_core.limits import limit
from ndt_core.notices import texts_of
from ndt_core.runs.formats import v1, v2, v3, v4
from ndt_core.stored import unknown_fields
from ndt_core.study.final.refitter import FinalModel
from ndt_core.study.problem import make_problem
from ndt_core.study.result import Result
from ndt_core.tables.storage import parse_table, stored_shape, table_bytes
from ndt_core.tables.table import Table

FORMAT, VERSION = "tree-or-not run", 4
_SCHEMAS: dict[int, type[v1.StoredResult | v2.StoredResult]] = {
    1: v1.StoredResult,
    2: v2.StoredResult,
    3: v3.StoredResult,
    4: v4.StoredResult,
}
_DAMAGED = "This is not a run file, or it is damaged. Download it again from the run's Results page."
_TABLE = "table.parquet"


@dataclass(frozen=True, eq=False)
class RunFile:
    name: str
    result: Result
    parquet: bytes | None


def write_run_file(name: str, result: Result, table: Table | None) -> bytes:
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("about.json", json.dumps({"format": FORMAT, "version": VERSION, "name": name}))
        archive.writestr("result.json", v4.StoredResult.of(result).model_dump_json())
        if table is not None:
            archive.writestr(_TABLE, table_bytes(table), zipfile.ZIP_STORED)
    return out.getvalue()


def _support_fits(final: FinalModel, outputs: int) -> bool:
    return [np.shape(each) for each in final.support] == [(nodes, outputs) for nodes in final.model.form.node_counts]


def _check_whole(result: Result, parquet: bytes | None) -> None:
    plan, classes = result.plan, len(result.plan.classes)
    if not result.records or [record.index for record in result.records] != list(range(plan.settings.repeats)):
        raise ValueError("some repetitions are missing")
    board = result.board
    sound = {board.seed_tree, board.smoothed} <= result.final.candidates.keys() and board.contenders == plan.contenders
    sound &= all(
        each.model.classes == plan.classes
        and (result.final.choices.refit_all or plan.metric in each.held_out)
        and _support_fits(each, plan.task.outputs)
        for candidates in result.final.candidates.values()
        for each in candidates
    )
    sound &= all(
        own.final.model.classes == plan.classes
        and own.final.model.description.layout == "card"
        and _support_fits(own.final, plan.task.outputs)
        for own in result.own.values()
    )
    sound &= all(
        plan.metric in outcome.metrics and (not classes or np.shape(outcome.diagnostics) == (classes, classes))
        for outcomes in result.board.outcomes.values()
        for outcome in outcomes
    )
    if parquet is not None:
        rows, columns = stored_shape(parquet)
        # A cell takes at least a byte in a file, so no table within the limits has more than this.
        if rows > limit("MAX_ROWS") or columns > limit("MAX_COLUMNS") or rows * columns > limit("MAX_FILE_MB") * 1e6:
            raise InputError("This run's table is past this server's limits. Download the run without its rows.")
        problem = make_problem(parse_table(parquet), plan.settings, plan.sample_rows, plan.classes)
        sound &= (tuple(problem.cells), problem.task) == (plan.columns, plan.task)
    if not sound:
        raise ValueError("its parts do not fit together")
    result.summary()
    texts_of(result.without_cells().notices)


def read_run_file(data: bytes) -> RunFile:
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            if sum(entry.file_size for entry in archive.infolist()) > limit("MAX_FILE_MB") * 1e6:
                raise InputError(
                    f"This file unpacks to over {limit('MAX_FILE_MB')} MB. Download the run without its rows."
                )
            about = json.loads(archive.read("about.json"))
            if about["format"] != FORMAT:
                raise ValueError("another format")
            if about["version"] > VERSION:
                raise InputError(
                    f"This run file has format version {about['version']}, and this installation reads up to "
                    f"{VERSION}. Upgrade tree-or-not."
                )
            result = _SCHEMAS[about["version"]].model_validate_json(archive.read("result.json")).load()
            parquet = archive.read(_TABLE) if _TABLE in archive.namelist() else None
        _check_whole(result, parquet)
        return RunFile(str(about["name"]), result, parquet)
    except InputError:
        raise
    except ValidationError as error:
        later = "This run file has a field that this installation does not know. Upgrade tree-or-not."
        raise InputError(later if unknown_fields(error) else _DAMAGED) from error
    except (
        zipfile.BadZipFile,
        zlib.error,
        EOFError,
        OSError,
        RuntimeError,
        LookupError,
        TypeError,
        ValueError,
        ArithmeticError,
    ) as error:
        raise InputError(_DAMAGED) from error
