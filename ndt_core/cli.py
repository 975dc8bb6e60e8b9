"""The `tree-or-not` command. Each subcommand imports what it needs, so that `--help` is quick."""

import hashlib
import io
import json
import sys
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from ndt_core.errors import InputError

if TYPE_CHECKING:
    from ndt_core.tables.table import ReadOptions

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)


def _option(text: str, *names: str, metavar: str | None = None) -> Any:
    return typer.Option(*names, help=text, metavar=metavar)


File = Annotated[Path, typer.Argument(help="A CSV (gzipped or not), xlsx or Parquet file.")]
Json = Annotated[bool, _option("Print JSON.", "--json")]
Host = Annotated[str, _option("The address to listen on.")]
Port = Annotated[int | None, typer.Option(help="8501, or the next free one.", min=1, max=65535)]
Scheduler = Annotated[str | None, _option("Hand the repetitions to this Dask scheduler.", metavar="ADDRESS")]
Separator = Annotated[str | None, _option("One character, `tab` or `space`.")]
Encoding = Annotated[str | None, _option("Such as utf-8 or cp1252.")]
Header = Annotated[bool | None, _option("Whether the first row names the columns.", "--header/--no-header")]
SkipLines = Annotated[int | None, _option("Lines above the table.")]
Decimal = Annotated[str | None, _option("The decimal mark: . or ,")]
DayFirst = Annotated[bool | None, _option("How to read 01/02/2024.", "--day-first/--month-first")]
Sheet = Annotated[str | None, _option("The workbook's sheet.")]
Missing = Annotated[list[str] | None, _option("A further text that means a gap. Repeatable.")]
Keep = Annotated[list[str] | None, _option("A text such as NA that is a real level. Repeatable.")]
Kinds = Annotated[list[str] | None, _option("Set a column's kind. Repeatable.", metavar="COL=KIND")]


def _read_options(context: typer.Context) -> "ReadOptions":
    """From the flags that all the reading commands share."""
    from ndt_core.tables.table import ReadOptions

    given = context.params
    pairs = [text.rpartition("=") for text in given.get("kind") or ()]
    if not all(column for column, _, _ in pairs):
        raise InputError("Write --kind as COLUMN=KIND, such as --kind zip=categorical.")
    return ReadOptions(
        separator={"tab": "\t", "\\t": "\t", "space": " "}.get(given["separator"], given["separator"]),
        **{name: given[name] for name in ("encoding", "header", "skip_lines", "decimal", "day_first", "sheet")},
        missing=tuple(given["missing"] or ()),
        keep=tuple(given["keep"] or ()),
        kinds={column: kind for column, _, kind in pairs},
    )


def _show(text: str, error: bool = False) -> None:
    printable = "".join(letter if letter.isprintable() or letter == "\n" else " " for letter in text)
    print(printable, file=sys.stderr if error else sys.stdout)  # a file's text must not steer the terminal


def _show_json(value: Any) -> None:
    print(json.dumps(value, indent=2, allow_nan=False))


def _write(path: Path, data: bytes) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(data)
    except OSError as error:
        raise InputError(f'Cannot write "{path}": {error.strerror}. Choose another place; the run is saved.') from error


@app.callback(invoke_without_command=True)
def default(context: typer.Context, host: Host = "127.0.0.1", port: Port = None, scheduler: Scheduler = None) -> None:
    """Are plain if-then rules enough for your data? With no command, opens the dashboard."""
    if context.invoked_subcommand is None:
        serve(host, port, scheduler)


@app.command()
def serve(host: Host = "127.0.0.1", port: Port = None, scheduler: Scheduler = None) -> None:
    """Open the dashboard."""
    from ndt_core.ui.server import start

    start(host, port, scheduler)


@app.command()
def inspect(
    context: typer.Context,
    file: File,
    target: Annotated[str | None, _option("The column to predict. Guessed if not given.")] = None,
    as_json: Json = False,
    separator: Separator = None,
    encoding: Encoding = None,
    header: Header = None,
    skip_lines: SkipLines = None,
    decimal: Decimal = None,
    day_first: DayFirst = None,
    sheet: Sheet = None,
    missing: Missing = None,
    keep: Keep = None,
    kind: Kinds = None,
) -> None:
    """Say how a file is read, and what in it could mislead."""
    from ndt_core.tables.reader import load_table
    from ndt_core.views.inspection import inspection, inspection_text

    table = load_table(file, _read_options(context))
    found = inspection(table, target)
    _show_json(found) if as_json else _show(inspection_text(table, found))


@app.command()
def run(
    context: typer.Context,
    file: File,
    target: Annotated[str, _option("The column to predict.")],
    protocol: Annotated[str, _option("`standard`, or `paper` for the method as published.")] = "standard",
    depth: Annotated[int | None, _option("The seed tree's depth. Cross-validated if not given.")] = None,
    repeats: Annotated[int, _option("How many splits are drawn.")] = 30,
    seed: Annotated[int, _option("Seeds the splits and the training.")] = 0,
    drop: Annotated[list[str] | None, _option("Leave a column out. Repeatable.", metavar="COL")] = None,
    positive: Annotated[
        list[str] | None, _option("Set this label against the rest. Repeatable.", metavar="LABEL")
    ] = None,
    cut: Annotated[list[float] | None, _option("Cut a numeric target here. Repeatable.")] = None,
    drop_class: Annotated[list[str] | None, _option("Leave a class's rows out. Repeatable.", metavar="LABEL")] = None,
    merge_class: Annotated[list[str] | None, _option("Pool these classes. Repeatable.", metavar="LABEL")] = None,
    group: Annotated[str | None, _option("Keep rows with one value of this column together.", metavar="COL")] = None,
    time: Annotated[str | None, _option("Test on rows that are later in this column.", metavar="COL")] = None,
    metric: Annotated[str | None, _option("accuracy, balanced_accuracy, macro_f1 or roc_auc.")] = None,
    margin: Annotated[float, _option("The smallest gain worth having; 0.02 is 2 points.")] = 0.02,
    engine: Annotated[str, _option("`lanes`, or `torch`, which uses CUDA where it can.")] = "lanes",
    sweep_only: Annotated[bool, _option("Only the seed tree and the NDT: no verdict.", "--sweep-only")] = False,
    all_rows: Annotated[bool, _option("Do not sample a large table.", "--all-rows")] = False,
    as_json: Json = False,
    report: Annotated[Path | None, _option("Write an offline report.", metavar="FILE.html")] = None,
    scores: Annotated[list[Path] | None, _option("Write every repetition's scores.", metavar="FILE.xlsx|csv")] = None,
    run_file: Annotated[
        Path | None, _option("Write the run, rows included, for the Runs page.", metavar="FILE.zip")
    ] = None,
    export: Annotated[Path | None, _option("Write the models as JSON, SQL, SVG and PNG.", metavar="DIR")] = None,
    scheduler: Scheduler = None,
    separator: Separator = None,
    encoding: Encoding = None,
    header: Header = None,
    skip_lines: SkipLines = None,
    decimal: Decimal = None,
    day_first: DayFirst = None,
    sheet: Sheet = None,
    missing: Missing = None,
    keep: Keep = None,
    kind: Kinds = None,
) -> None:
    """Run the analysis and give the verdict. A run that was stopped goes on from where it was."""
    from ndt_core.runs.foreground import run_here
    from ndt_core.runs.run_file import write_run_file
    from ndt_core.study.settings import Settings
    from ndt_core.study.source import Source
    from ndt_core.study.verdict import check_margin
    from ndt_core.tables.reader import load_table
    from ndt_core.views import exports
    from ndt_core.views.terminal import result_text

    lists = {"drop": drop, "positive": positive, "cuts": cut, "drop_classes": drop_class, "merge_classes": merge_class}
    plain = (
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
    )
    chosen: dict[str, Any] = {name: tuple(values or ()) for name, values in lists.items()}
    settings = Settings(**chosen, **{name: context.params[name] for name in plain})
    settings.check()
    check_margin(margin)
    if any(path.suffix.lower() not in (".xlsx", ".csv") for path in scores or ()):
        raise InputError("Scores are written as Excel or CSV. End the name given to --scores in .xlsx or .csv.")
    table = load_table(file, options := _read_options(context))
    source = Source(file.name, _sha256(file), options, table.notices)
    result = replace(run_here(table, settings, source, scheduler, _show_progress), margin=margin)

    name = f"{target} in {file.name}"
    if report:
        from ndt_core.views.report import report_html

        _write(report, report_html(result, name).encode())
    for path in scores or ():
        for file_name, data in exports.score_files(result, path.name).items():
            _write(path.with_name(file_name), data)
    if run_file:
        _write(run_file, write_run_file(name, result, table))
    if export:
        for model, shown in result.showcase.models.items():
            for file_name, make in exports.model_files(model, shown).items():
                _write(export / file_name, make())
    _show_json(result.summary()) if as_json else _show(result_text(result))


def _sha256(file: Path) -> str:
    if not file.is_file():  # a pipe cannot be read twice
        return ""
    with file.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def _show_progress(done: int, total: int) -> None:
    end = "\r" if sys.stderr.isatty() and done < total else "\n"
    print(f"{done} of {total} repetitions done", end=end, file=sys.stderr, flush=True)


@app.command()
def predict(
    context: typer.Context,
    model: Annotated[Path, typer.Argument(help="A JSON file from `run --export` or the Predict page.")],
    file: File,
    separator: Separator = None,
    encoding: Encoding = None,
    header: Header = None,
    skip_lines: SkipLines = None,
    decimal: Decimal = None,
    day_first: DayFirst = None,
    sheet: Sheet = None,
    missing: Missing = None,
    keep: Keep = None,
) -> None:
    """Print the file as CSV, with a `prediction` and its `probability`."""
    from ndt_core.models.model_file import load_model
    from ndt_core.views.spreadsheets import safe_csv

    scored, notices = load_model(model).score_file(file, _read_options(context))
    for notice in notices:
        _show(notice, error=True)
    sys.stdout.buffer.write(safe_csv(scored))


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")  # a terminal that lacks "−" must not end the run
    try:
        app()
    except InputError as error:
        _show(str(error), error=True)
        sys.exit(2)
