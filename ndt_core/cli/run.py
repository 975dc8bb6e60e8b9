"""The `run` command."""

import hashlib
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Annotated

from ndt_core.cli.flags import File, Json, Scheduler, flag_group, option
from ndt_core.cli.output import json_text, printable, show, show_progress
from ndt_core.cli.reading_flags import with_reading_flags
from ndt_core.cli.run_outputs import Failures, Outputs
from ndt_core.exports.sql.dialects import DIALECT_CHOICES, STANDARD, dialect_named
from ndt_core.limits import limit
from ndt_core.study.request import SETTINGS, Request
from ndt_core.tables.read_options import ReadOptions

Dialect = Annotated[str, option(f"The SQL of each exported NAME_typed.sql: {DIALECT_CHOICES}.", metavar="NAME")]


@with_reading_flags
@flag_group("request", SETTINGS, Request.of)
def run(
    file: File,
    request: Request,
    reading: ReadOptions,
    as_json: Json = False,
    report: Annotated[Path | None, option("Write an offline report.", metavar="FILE.html")] = None,
    brief: Annotated[Path | None, option("Write a few pages for a committee.", metavar="FILE.html")] = None,
    scores: Annotated[list[Path] | None, option("Write every repetition's scores.", metavar="FILE.xlsx|csv")] = None,
    run_file: Annotated[
        Path | None, option("Write the run, rows included, for the Runs page.", metavar="FILE.zip")
    ] = None,
    export: Annotated[Path | None, option("Write the models as JSON, SQL, cards and drawings.", metavar="DIR")] = None,
    dialect: Dialect = STANDARD.name,
    scheduler: Scheduler = None,
) -> None:
    """Run the analysis and give the verdict. A run that was stopped goes on from where it was."""
    from ndt_core.runs.answers import answer_key, keep_answer, kept_answer
    from ndt_core.runs.database import store_files

    rules_files = tuple(Path(name).expanduser() for name in request.files if "\n" not in name)
    outputs = Outputs(report, brief, scores or [], run_file, export, rules_files, dialect_named(dialect))
    outputs.check([file, *store_files()])
    failures = Failures()
    sha256 = _sha256(file)
    key = answer_key(sha256, file.name, reading, request, as_json) if sha256 and not outputs else None
    if not key or (text := kept_answer(key)) is None:
        text, job = _answer(file, sha256, request, reading, outputs, failures, as_json, scheduler)
        if key:
            keep_answer(key, job, text)
    show(text)
    failures.raise_if_any()


def _answer(
    file: Path,
    sha256: str,
    request: Request,
    reading: ReadOptions,
    outputs: Outputs,
    failures: Failures,
    as_json: bool,
    scheduler: str | None,
) -> tuple[str, str]:
    """Does the run and writes its files. Returns what there is to print, and the id of the run's job."""
    from ndt_core.reading.reader import load_table

    table = load_table(file, reading)  # a file that cannot be read is refused before the slow imports

    from ndt_core.runs.execution.foreground import run_here
    from ndt_core.study.applying import apply_choices, check_choices
    from ndt_core.study.final.choices import Choices
    from ndt_core.study.final.refitter import Refitter
    from ndt_core.study.problem import make_problem
    from ndt_core.study.source import Source

    settings, choices, source = request.settings, request.choices, Source(file.name, sha256, reading, table.notices)
    problem = make_problem(table, settings) if choices != Choices() else None
    if problem:
        check_choices(problem, choices)
    report = partial(show_progress, "repetitions done")
    result, job = run_here(table, settings, source, scheduler, report, partial(show, error=True))
    result = replace(result, margin=request.margin)
    if problem:
        result = apply_choices(result, Refitter(problem, result.plan), choices)
    outputs.write(result, table, f"{settings.target} in {file.name}", failures)
    if as_json:
        return json_text(result.summary()), job
    from ndt_core.views.text.terminal import result_text

    return printable(result_text(result)), job


def _sha256(file: Path) -> str:
    """It is blank for a pipe, which cannot be read twice, and for a file that the reader will refuse."""
    with suppress(OSError, ValueError):
        if file.is_file() and file.stat().st_size <= limit("MAX_FILE_MB") * 2**20:
            with file.open("rb") as stream:
                return hashlib.file_digest(stream, "sha256").hexdigest()
    return ""
