"""A finished run as one file, for another installation: a zip of JSON and, if wanted, the table."""

import io
import json
import zipfile
import zlib
from dataclasses import dataclass

import numpy as np

from ndt_core.errors import InputError
from ndt_core.exports.model_file import is_whole
from ndt_core.limits import limit
from ndt_core.runs.codec import decode, encode
from ndt_core.study.metrics import METRICS
from ndt_core.study.problem import make_problem
from ndt_core.study.result import Result
from ndt_core.tables.storage import parse_table, stored_shape, table_bytes
from ndt_core.tables.table import Table

FORMAT, VERSION = "tree-or-not run", 1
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
        archive.writestr("result.json", encode(result))
        if table is not None:
            archive.writestr(_TABLE, table_bytes(table), zipfile.ZIP_STORED)
    return out.getvalue()


def _check_whole(result: Result, parquet: bytes | None) -> None:
    plan, classes = result.plan, len(result.plan.classes)
    sound = [record.index for record in result.records] == list(range(plan.settings.repeats))
    sound &= {"tree", "ndt"} <= result.showcase.models.keys()
    sound &= all(is_whole(shown.model) for shown in result.showcase.models.values())
    sound &= all(
        np.shape(outcome.confusion) == (classes, classes) and outcome.metrics.keys() == METRICS.keys()
        for outcomes in result.board.outcomes.values()
        for outcome in outcomes
    )
    if parquet is not None:
        rows, columns = stored_shape(parquet)
        # A cell takes at least a byte in a file, so no table within the limits has more than this.
        if rows > limit("MAX_ROWS") or columns > limit("MAX_COLUMNS") or rows * columns > limit("MAX_FILE_MB") * 1e6:
            raise InputError("This run's table is past this server's limits. Download the run without its rows.")
        problem = make_problem(parse_table(parquet), plan.settings, plan.sample_rows)
        sound &= (tuple(problem.cells), problem.classes, len(problem.labels)) == (plan.columns, plan.classes, plan.rows)
    if not sound:
        raise ValueError("its parts do not fit together")
    result.summary()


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
            result = decode(Result, archive.read("result.json"))
            parquet = archive.read(_TABLE) if _TABLE in archive.namelist() else None
        _check_whole(result, parquet)
        return RunFile(str(about["name"]), result, parquet)
    except InputError:
        raise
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
        raise InputError(
            "This is not a run file, or it is damaged. Download it again from the run's Results page."
        ) from error
