"""The arguments and flags that several commands share."""

from pathlib import Path
from typing import Annotated, Any

import typer


def option(text: str, *names: str, metavar: str | None = None) -> Any:
    return typer.Option(*names, help=text, metavar=metavar)


File = Annotated[Path, typer.Argument(help="A CSV (gzipped or not), xlsx or Parquet file.")]
Json = Annotated[bool, option("Print JSON.", "--json")]
Scheduler = Annotated[str | None, option("Hand the repetitions to this Dask scheduler.", metavar="ADDRESS")]
