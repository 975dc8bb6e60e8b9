"""Writes the scored file in the formats whose columns have types: Parquet, SPSS and Stata."""

import io
import re
import tempfile
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
from pyarrow import parquet

from ndt_core.arrays import Ints
from ndt_core.errors import InputError
from ndt_core.exports.scored.plain_table import typed_table
from ndt_core.exports.scored.scoring import Scoring
from ndt_core.reading.formats.frames import to_arrow
from ndt_core.reading.formats.statistical import read_as_stored

_RESERVED = re.compile(r"(?i:all|and|by|eq|[gl][et]|ne|not|or|to|with)|byte|double|float|if|int?|long|str(\d*|L)|using")


def parquet_file(scoring: Scoring, own: bool) -> bytes:
    """The scored table as Parquet. If that is the file's `own` format, its columns keep their exact types."""
    if own:
        table = parquet.ParquetFile(io.BytesIO(scoring.content.data), coerce_int96_timestamp_unit="us").read()
        if renamed := _renamed_as_typed(scoring):
            table = table.rename_columns([renamed.get(name, name) for name in table.column_names])
        for name, column in scoring.added.items():
            table = table.append_column(name, to_arrow(column))
        table = table if scoring.order is None else _reordered(table, scoring.order)
    else:
        table = typed_table(scoring)
    out = io.BytesIO()
    parquet.write_table(table, out)
    return out.getvalue()


def _reordered(table: pa.Table, order: Ints) -> pa.Table:
    """Arrow cannot take rows from its view types."""
    plain = {pa.string_view(): pa.large_string(), pa.binary_view(): pa.large_binary()}
    schema = pa.schema([each.with_type(plain.get(each.type, each.type)) for each in table.schema])
    return table.cast(schema).take(order).cast(table.schema)


def statistical_file(scoring: Scoring, form: str, own: bool) -> bytes:
    """The scored table for SPSS or Stata. In the file's `own` format, its codes, labels and declared gaps stay."""
    import pyreadstat

    details: dict[str, Any] = {}
    if own:
        frame, meta = read_as_stored(scoring.content, scoring.grid.detected.encoding, raw=True)
        renamed = _renamed_as_typed(scoring)
        frame = pd.concat([frame.rename(columns=renamed), scoring.added], axis=1)
        frame = frame if scoring.order is None else frame.take(scoring.order).reset_index(drop=True)
        details = _details(meta, form, renamed)
    else:
        frame = typed_table(scoring).to_pandas()
    for name in frame.select_dtypes("category"):
        frame[name] = frame[name].astype("str")
    frame.columns = _legal_names(list(frame), len(scoring.names) * own, scoring)

    write: Any = (
        pyreadstat.write_sav if form == "sav" else partial(pyreadstat.write_dta, version=14)
    )  # 15 needs Stata/MP
    with tempfile.TemporaryDirectory() as folder:  # pyreadstat writes only to a path
        path = Path(folder, "scored")
        try:
            write(frame, path, **details)
        except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, pa.ArrowException) as error:
            program = "SPSS" if form == "sav" else "Stata"
            raise InputError(f"The scored file cannot be written for {program} ({error}). Write it as CSV.") from error
        return path.read_bytes()


def _renamed_as_typed(scoring: Scoring) -> dict[str, str]:
    grid = scoring.grid
    return {grid.typed_names[grid.names.index(name)]: spare for name, spare in scoring.renamed.items()}


def _details(meta: Any, form: str, renamed: dict[str, str]) -> dict[str, Any]:
    """What pyreadstat read about the columns, as the arguments with which it writes that again."""
    by_column = {
        "column_labels": meta.column_names_to_labels,
        "variable_value_labels": meta.variable_value_labels,
        "variable_format": {
            name: code
            for name, code in meta.original_variable_types.items()
            if code and meta.readstat_variable_types[name] != "string"
        },
    }
    if form == "sav":
        by_column |= {
            "missing_ranges": meta.missing_ranges,
            "variable_measure": meta.variable_measure,
            "variable_display_width": meta.variable_display_width,
        }
    else:
        by_column["missing_user_values"] = meta.missing_user_values
    details = {key: {renamed.get(name, name): value for name, value in each.items()} for key, each in by_column.items()}
    return details | {"file_label": meta.file_label or ""}


def _legal_names(names: list[str], kept: int, scoring: Scoring) -> list[str]:
    """Names that both programs accept and can tell apart. The first `kept` came from such a file, and stay."""
    legal, taken = names[:kept], {name.lower() for name in names[:kept]}
    for name in names[kept:]:
        stem = re.sub(r"\W", "_", name, flags=re.ASCII)
        candidate = stem = (stem if stem[:1].isalpha() and not _RESERVED.fullmatch(stem) else f"v{stem}")[:32]
        copies = 1
        while candidate.lower() in taken:
            copies += 1
            candidate = f"{stem[:26]}_{copies}"
        legal.append(candidate)
        taken.add(candidate.lower())
    if changed := [new for new, old in zip(legal, names, strict=True) if new != old]:
        scoring.note("Some names are not allowed in this format, and are now $names.", changed)
    return legal
