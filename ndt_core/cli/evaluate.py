"""The `evaluate` command."""

from pathlib import Path
from typing import Annotated

from ndt_core.cli.flags import File, Json, option
from ndt_core.cli.output import show, show_json
from ndt_core.cli.predict import ModelFile
from ndt_core.cli.reading_flags import with_reading_flags
from ndt_core.files import check_outputs, write_whole
from ndt_core.tables.read_options import ReadOptions


@with_reading_flags
def evaluate(
    reading: ReadOptions,
    model: ModelFile,
    file: File,
    as_json: Json = False,
    report: Annotated[Path | None, option("Write a report that opens offline.", metavar="FILE.html")] = None,
) -> None:
    """Check a model on a later file: its scores beside those promised, and each column's drift."""
    from ndt_core.models.model_file import load_model
    from ndt_core.views.evaluation.report import evaluation_html, evaluation_text

    check_outputs([report] if report else [], [model, file])
    evaluation = load_model(model).evaluate_file(file, reading)
    if report:
        write_whole(report, evaluation_html(evaluation, model.name, file.name).encode())
    if as_json:
        show_json(evaluation.summary())
    else:
        show(evaluation_text(evaluation))
