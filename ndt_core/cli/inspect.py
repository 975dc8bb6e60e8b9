"""The `inspect` command."""

from typing import Annotated

from ndt_core.cli.flags import File, Json, option
from ndt_core.cli.output import show, show_json
from ndt_core.cli.reading_flags import with_reading_flags
from ndt_core.files import check_outputs
from ndt_core.tables.read_options import ReadOptions


@with_reading_flags
def inspect(
    reading: ReadOptions,
    file: File,
    target: Annotated[str | None, option("The column to predict. Guessed if not given.")] = None,
    use: Annotated[list[str] | None, option("Take this column as it stands. Repeatable.", metavar="COL")] = None,
    as_is: Annotated[bool, option("Repair nothing, and ask no question.", "--as-is")] = False,
    derive: Annotated[list[str] | None, option("Add a column. Repeatable.", metavar="'NAME = FORMULA'")] = None,
    where: Annotated[str | None, option("Keep only the rows that pass this test.", metavar="TEST")] = None,
    as_json: Json = False,
) -> None:
    """Say how a file is read, and what a run would repair and ask."""
    from ndt_core.reading.reader import load_table
    from ndt_core.views.text.inspection import inspect_table, inspection_text

    check_outputs([], [file])
    table = load_table(file, reading)
    inspection = inspect_table(table, target, tuple(use or ()), as_is, tuple(derive or ()), where)
    if as_json:
        show_json(inspection.as_json())
    else:
        show(inspection_text(inspection))
