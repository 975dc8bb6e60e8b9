"""The `run` command."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from ndt_core.analysis.request import SETTINGS, Request
from ndt_core.cli.flags import File, Json, Scheduler, flag_group, option
from ndt_core.cli.output import show, show_json, show_progress
from ndt_core.cli.reading_flags import with_reading_flags
from ndt_core.cli.run_outputs import Failures, Outputs
from ndt_core.exports.sql.dialects import DIALECT_CHOICES, STANDARD, dialect_named
from ndt_core.tables.read_options import ReadOptions

if TYPE_CHECKING:
    from ndt_core.analysis.result import Result
    from ndt_core.tables.table import Table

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
    from ndt_core.runs.database import store_files

    rules_files = tuple(Path(name).expanduser() for name in request.files if "\n" not in name)
    outputs = Outputs(report, brief, scores or [], run_file, export, rules_files, dialect_named(dialect))
    test_files = [Path(request.test_source).expanduser()] if request.test_source else []
    outputs.check([file, *test_files, *store_files()])

    result, table, test_table = _result(file, request, reading, scheduler, needs_table=run_file is not None)
    failures = Failures()
    outputs.write(result, table, f"{request.settings.target} in {file.name}", failures, test_table)
    if as_json:
        show_json(result.summary())
    else:
        from ndt_core.views.text.terminal import result_text

        show(result_text(result))
    failures.raise_if_any()


def _result(
    file: Path, request: Request, reading: ReadOptions, scheduler: str | None, needs_table: bool
) -> tuple["Result", "Table | None", "Table | None"]:
    """Return the run's result, and its table and any test rows unless it was found without reading the files."""
    from ndt_core.runs import file_keys

    sha256 = file_keys.file_sha256(file)
    hashes = [sha256]
    if request.test_source is not None:
        hashes.append(file_keys.file_sha256(Path(request.test_source).expanduser()))
    file_key = None
    if all(hashes):
        file_key = file_keys.file_key(hashes, file.name, reading, request.settings, request.choices)
    if file_key and not needs_table and file_keys.is_known(file_key):
        from ndt_core.runs.execution.foreground import stored_result

        stored = stored_result(file_key)
        if stored is not None:
            return stored, None, None

    from ndt_core.reading.reader import load_table

    table = load_table(file, reading)  # A file that cannot be read is refused before the slowest imports.

    from ndt_core.analysis.source import Source
    from ndt_core.runs.execution.foreground import run_here

    source = Source(file.name, sha256, reading, table.notices)
    report = partial(show_progress, "repetitions done")
    announce = partial(show, error=True)
    result, test_table = run_here(table, request, source, report, announce, scheduler, file_key)
    return result, table, test_table
