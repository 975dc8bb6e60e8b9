"""The `run` command."""

import hashlib
import sys
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer

from ndt_core.cli.flags import File, Json, Scheduler, option
from ndt_core.cli.output import show, show_json, write_file
from ndt_core.cli.reading_flags import with_reading_flags
from ndt_core.files import check_outputs
from ndt_core.tables.read_options import ReadOptions


@with_reading_flags
def run(
    context: typer.Context,
    reading: ReadOptions,
    file: File,
    target: Annotated[str, option("The column to predict.")],
    protocol: Annotated[str, option("`standard`, or `paper` for the method as published.")] = "standard",
    depth: Annotated[int | None, option("The seed tree's depth. Cross-validated if not given.")] = None,
    repeats: Annotated[int, option("How many splits are drawn.")] = 30,
    seed: Annotated[int, option("Seeds the splits and the training.")] = 0,
    drop: Annotated[list[str] | None, option("Leave a column out. Repeatable.", metavar="COL")] = None,
    positive: Annotated[
        list[str] | None, option("Set this label against the rest. Repeatable.", metavar="LABEL")
    ] = None,
    cut: Annotated[list[float] | None, option("Cut a numeric target here. Repeatable.")] = None,
    drop_class: Annotated[list[str] | None, option("Leave a class's rows out. Repeatable.", metavar="LABEL")] = None,
    merge_class: Annotated[list[str] | None, option("Pool these classes. Repeatable.", metavar="LABEL")] = None,
    group: Annotated[str | None, option("Keep rows with one value of this column together.", metavar="COL")] = None,
    time: Annotated[str | None, option("Test on rows that are later in this column.", metavar="COL")] = None,
    metric: Annotated[
        str | None, option("accuracy, balanced_accuracy, macro_f1 or roc_auc; for a number, r2 or d2_absolute_error.")
    ] = None,
    task: Annotated[str, option("auto, classification or regression.")] = "auto",
    spectra: Annotated[str | None, option("Correct columns that are wavelengths: snv or derivative.")] = None,
    margin: Annotated[float, option("The smallest gain worth having; 0.02 is 2 points.")] = 0.02,
    engine: Annotated[str, option("`lanes`, or `torch`, which uses CUDA where it can.")] = "lanes",
    sweep_only: Annotated[bool, option("Only the seed tree and the NDT: no verdict.", "--sweep-only")] = False,
    all_rows: Annotated[bool, option("Do not sample a large table.", "--all-rows")] = False,
    event: Annotated[str | None, option("The class to act on.", metavar="LABEL")] = None,
    gain: Annotated[float | None, option("What each event that you reach earns. Needs --cost.")] = None,
    cost: Annotated[float | None, option("What acting on one row costs.")] = None,
    capacity: Annotated[float | None, option("The most rows that you can act on.", metavar="SHARE")] = None,
    sensitivity: Annotated[float | None, option("The events that you must catch.", metavar="SHARE")] = None,
    size: Annotated[int | None, option("The most numbers that a final model may have.")] = None,
    refit_all: Annotated[bool, option("Fit the final models on all rows, holding none out.", "--refit-all")] = False,
    as_json: Json = False,
    report: Annotated[Path | None, option("Write an offline report.", metavar="FILE.html")] = None,
    scores: Annotated[list[Path] | None, option("Write every repetition's scores.", metavar="FILE.xlsx|csv")] = None,
    run_file: Annotated[
        Path | None, option("Write the run, rows included, for the Runs page.", metavar="FILE.zip")
    ] = None,
    export: Annotated[Path | None, option("Write the models as JSON, SQL, SVG and PNG.", metavar="DIR")] = None,
    scheduler: Scheduler = None,
) -> None:
    """Run the analysis and give the verdict. A run that was stopped goes on from where it was."""
    from ndt_core.models.registry import FAMILIES
    from ndt_core.reading.reader import load_table
    from ndt_core.runs.database import store_files
    from ndt_core.runs.execution.foreground import run_here
    from ndt_core.runs.formats.run_file import write_run_file
    from ndt_core.study.applying import apply_choices
    from ndt_core.study.decision.goal import goal_of
    from ndt_core.study.final.choices import Choices
    from ndt_core.study.final.refitter import Refitter
    from ndt_core.study.problem import make_problem
    from ndt_core.study.settings import Settings
    from ndt_core.study.source import Source
    from ndt_core.study.verdict.verdict import check_margin
    from ndt_core.views.files import exports
    from ndt_core.views.text.terminal import result_text

    lists = {"drop": drop, "positive": positive, "cuts": cut, "drop_classes": drop_class, "merge_classes": merge_class}
    same_name = (
        "target",
        "protocol",
        "depth",
        "repeats",
        "seed",
        "group",
        "time",
        "metric",
        "engine",
        "sweep_only",
        "all_rows",
        "task",
        "spectra",
    )
    chosen: dict[str, Any] = {name: tuple(values or ()) for name, values in lists.items()}
    settings = Settings(**chosen, **{name: context.params[name] for name in same_name})
    settings.check()
    check_margin(margin)
    choices = Choices(goal_of(event, gain, cost, capacity, sensitivity), size, refit_all)
    choices.check()
    outputs = [
        *filter(None, (report, run_file)),
        *(each for path in scores or () for each in exports.score_paths(path)),
    ]
    if export:
        outputs += exports.export_paths(export, [name for name, each in FAMILIES.items() if each.exported], outputs)
    check_outputs(outputs, [file, *store_files()])
    table = load_table(file, reading)
    source = Source(file.name, _sha256(file), reading, table.notices)
    problem = make_problem(table, settings) if choices != Choices() else None
    if problem:
        choices.among(problem.classes)  # an unknown event is refused before the run, not after it
    result = run_here(table, settings, source, scheduler, _show_progress, partial(show, error=True))
    result = replace(result, margin=margin)
    if problem:
        result = apply_choices(result, Refitter(problem, result.plan), choices)

    name = f"{target} in {file.name}"
    if report:
        from ndt_core.views.files.report import report_html

        write_file(report, report_html(result, name).encode())
    for path in scores or ():
        for place, data in exports.score_files(result, path).items():
            write_file(place, data)
    if run_file:
        write_file(run_file, write_run_file(name, result, table))
    if export:
        for final in result.models.values():
            for file_name, make in exports.model_files(final).items():
                write_file(export / file_name, make())
    show_json(result.summary()) if as_json else show(result_text(result))


def _sha256(file: Path) -> str:
    if not file.is_file():  # a pipe cannot be read twice
        return ""
    with file.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def _show_progress(done: int, total: int) -> None:
    end = "\r" if sys.stderr.isatty() and done < total else "\n"
    show(f"{done} of {total} repetitions done", error=True, end=end)
