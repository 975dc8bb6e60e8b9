"""The `predict` and `evaluate` commands, which put a model to work on a file."""

from pathlib import Path
from typing import Annotated

import typer

from ndt_core.cli.flags import File, Json, option
from ndt_core.cli.output import show, show_bytes, show_json
from ndt_core.cli.reading_flags import with_reading_flags
from ndt_core.files import check_outputs, write_together, write_whole
from ndt_core.manifest import check_unnamed, with_manifest
from ndt_core.tables.read_options import ReadOptions

ModelFile = Annotated[Path, typer.Argument(help="A JSON file from `run --export` or the Predict page.")]


@with_reading_flags
def predict(
    reading: ReadOptions,
    model: ModelFile,
    file: File,
    output: Annotated[Path | None, option("Write the file in its own format instead.", metavar="FILE")] = None,
    explain: Annotated[bool, option("Add each row's rule, top reasons and doubtful cells.", "--explain")] = False,
    ranked: Annotated[bool, option("Put the rows likeliest to be the event first.", "--ranked")] = False,
    raw: Annotated[bool, option("Put no apostrophe before text that a spreadsheet would run.", "--raw")] = False,
    strict: Annotated[bool, option("Refuse a file that is known to score wrongly.", "--strict/--no-strict")] = True,
) -> None:
    """Print the file as CSV, with a `prediction` and its `probability` or range, and any `action`."""
    import pyarrow as pa

    from ndt_core.exports.score_file import score_file
    from ndt_core.models.evaluation.unusual_rows import RefusalError
    from ndt_core.models.model_file import load_model

    # With one allocator for both, NumPy can use what Arrow has freed. That saves 200 MB on a million rows.
    pa.set_memory_pool(pa.system_memory_pool())
    inputs = [model, file]
    outputs = [output] if output else []
    check_outputs(outputs, inputs, prints=output is None)

    try:
        scored = score_file(load_model(model), file, reading, explain=explain, ranked=ranked, strict=strict)
    except RefusalError as refusal:
        raise refusal.with_way_on("add --no-strict") from None
    scored_file = scored.as_own_format(file.name, output.name, raw) if output else scored.as_comma_csv(raw)
    for notice in (*scored.warnings, *scored.notices, *scored_file.notices):
        show(notice.text, error=True)

    if output is None:
        for piece in scored_file.pieces():
            show_bytes(piece)
        return

    # The file's name changes if its format cannot be written. The analyst has not asked for a file of that other name
    # to be replaced, so it is checked first.
    path = output.parent / scored_file.name
    if path == output:
        write_whole(path, scored_file.pieces())
    else:
        check_outputs([path], inputs, prints=False)
        check_unnamed(path, f'Move it, or give "{path.name}" to --output if it is to be replaced.')
        write_together(with_manifest(path, scored_file.pieces()))
    show(f'Wrote "{path}".', error=True)


@with_reading_flags
def evaluate(
    reading: ReadOptions,
    model: ModelFile,
    file: File,
    as_json: Json = False,
    report: Annotated[Path | None, option("Write a report that opens offline.", metavar="FILE.html")] = None,
    by: Annotated[list[str] | None, option("Give the results for each group of it. Repeatable.", metavar="COL")] = None,
    weight: Annotated[str | None, option("How much each row matters, if not as in training.", metavar="COL")] = None,
    count: Annotated[str | None, option("How many rows each stands for, if not as in training.", metavar="COL")] = None,
) -> None:
    """Check a model on a later file: its scores beside those promised, and what has changed."""
    from ndt_core.models.evaluation.further_columns import FurtherColumns
    from ndt_core.models.model_file import load_model
    from ndt_core.views.evaluation.report import evaluation_html, evaluation_text

    outputs = [report] if report else []
    check_outputs(outputs, [model, file])

    further_columns = FurtherColumns(by or (), weight, count)
    evaluation = load_model(model).evaluate_file(file, reading, further_columns)
    if report:
        write_whole(report, evaluation_html(evaluation, model.name, file.name).encode())
    if as_json:
        show_json(evaluation.summary())
    else:
        show(evaluation_text(evaluation))
