"""The `predict` command."""

from pathlib import Path
from typing import Annotated

import typer

from ndt_core.cli.flags import File
from ndt_core.cli.output import show, show_bytes
from ndt_core.cli.reading_flags import with_reading_flags
from ndt_core.tables.read_options import ReadOptions


@with_reading_flags
def predict(
    reading: ReadOptions,
    model: Annotated[Path, typer.Argument(help="A JSON file from `run --export` or the Predict page.")],
    file: File,
) -> None:
    """Print the file as CSV, with a `prediction` and its `probability`."""
    from ndt_core.exports.model_file import load_model
    from ndt_core.exports.spreadsheets import safe_csv

    scored, notices = load_model(model).score_file(file, reading)
    for notice in notices:
        show(notice, error=True)
    show_bytes(safe_csv(scored))
