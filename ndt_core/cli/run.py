"""The `run` command."""

import hashlib
import sys
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Annotated

from ndt_core.cli.flags import File, Json, Scheduler, flag_group, option
from ndt_core.cli.output import show, show_json, write_files
from ndt_core.cli.reading_flags import with_reading_flags
from ndt_core.files import check_outputs
from ndt_core.study.request import SETTINGS, Request
from ndt_core.tables.read_options import ReadOptions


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
    scheduler: Scheduler = None,
) -> None:
    """Run the analysis and give the verdict. A run that was stopped goes on from where it was."""
    from ndt_core.models.registry import FAMILIES
    from ndt_core.reading.reader import load_table
    from ndt_core.runs.database import store_files
    from ndt_core.runs.execution.foreground import run_here
    from ndt_core.runs.formats.run_file import write_run_file
    from ndt_core.study.applying import apply_choices, check_choices
    from ndt_core.study.final.choices import Choices
    from ndt_core.study.final.refitter import Refitter
    from ndt_core.study.plan import OWN_IDENTITIES
    from ndt_core.study.problem import make_problem
    from ndt_core.study.result import READABLE
    from ndt_core.study.source import Source
    from ndt_core.views.files import exports
    from ndt_core.views.text.terminal import result_text

    settings, choices = request.settings, request.choices
    outputs = [
        *filter(None, (report, brief, run_file)),
        *(each for path in scores or () for each in exports.score_paths(path)),
    ]
    if export:
        names = [READABLE, *OWN_IDENTITIES, *(name for name, each in FAMILIES.items() if each.kind != "baseline")]
        outputs += [path for path in exports.export_paths(export, names, outputs) if not _is_given(path, request)]
    check_outputs(outputs, [file, *map(Path, request.files), *store_files()])
    table = load_table(file, reading)
    source = Source(file.name, _sha256(file), reading, table.notices)
    problem = make_problem(table, settings) if choices != Choices() else None
    if problem:
        check_choices(problem, choices)
    result = run_here(table, settings, source, scheduler, _show_progress, partial(show, error=True))
    result = replace(result, margin=request.margin)
    if problem:
        result = apply_choices(result, Refitter(problem, result.plan), choices)

    name = f"{settings.target} in {file.name}"

    def files() -> Iterator[tuple[Path, bytes]]:
        if report:
            from ndt_core.views.files.report import report_html

            yield report, report_html(result, name).encode()
        if brief:
            from ndt_core.views.files.brief import brief_html

            yield brief, brief_html(result).encode()
        for path in scores or ():
            yield from exports.score_files(result, path).items()
        if run_file:
            yield run_file, write_run_file(name, result, table)
        for file_name, make in exports.model_files(result).items() if export else ():
            if _is_given(path := Path(export or "", file_name), request):
                show(f'"{path}" is a rules file that you gave, so it is left as it is.', error=True)
            else:
                yield path, make()

    write_files(files())
    show_json(result.summary()) if as_json else show(result_text(result))


def _is_given(path: Path, request: Request) -> bool:
    """An exported card is often edited where it lies, and handed back with the same folder to export to."""
    given = (Path(each).expanduser() for each in request.files if "\n" not in each)
    return path.suffix == ".rules" and path.exists() and any(map(path.samefile, given))


def _sha256(file: Path) -> str:
    if not file.is_file():  # a pipe cannot be read twice
        return ""
    with file.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def _show_progress(done: int, total: int) -> None:
    end = "\r" if sys.stderr.isatty() and done < total else "\n"
    show(f"{done} of {total} repetitions done", error=True, end=end)
