"""Writes the scored file in the formats whose columns have types: Parquet, SPSS and Stata."""

import io
import re
import tempfile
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

_STATA_VERSION = 14  # 15 needs Stata/MP

# No column may have one of these names: SPSS's operators in any letter case, and Stata's types and keywords.
_RESERVED = re.compile(r"(?i:all|and|by|eq|[gl][et]|ne|not|or|to|with)|byte|double|float|if|int?|long|str(\d*|L)|using")
_LONGEST_NAME = 32  # in Stata
_LONGEST_NUMBERED_STEM = 26  # which leaves room for an underscore and five digits


def write_parquet(scoring: Scoring, from_same_format: bool) -> bytes:
    """Return the scored table as Parquet. If it was read `from_same_format`, its columns keep their exact types."""
    table = _extend_parquet_table(scoring) if from_same_format else typed_table(scoring)
    output = io.BytesIO()
    parquet.write_table(table, output)
    return output.getvalue()


def write_statistical(scoring: Scoring, form: str, from_same_format: bool) -> bytes:
    """Return the scored table for SPSS, whose `form` is "sav", or for Stata, whose `form` is "dta".

    If it was read `from_same_format`, its codes, labels and declared gaps stay.
    """
    if from_same_format:
        # The file is read again, as the grid has labels in the place of codes.
        frame, metadata = read_as_stored(scoring.content, scoring.grid.detected.encoding, raw=True)
        renamed = _renamed_by_stored_name(scoring)
        frame = pd.concat([frame.rename(columns=renamed), scoring.added], axis=1)
        if scoring.order is not None:
            frame = frame.take(scoring.order).reset_index(drop=True)
        options = _metadata_as_options(metadata, form, renamed)
        n_legal_names = len(scoring.names)
    else:
        frame = typed_table(scoring).to_pandas()
        options = {}
        n_legal_names = 0

    for name in frame.select_dtypes("category"):
        frame[name] = frame[name].astype("str")

    old_names = list(frame)
    new_names = _make_names_legal(old_names, n_legal_names)
    frame.columns = new_names
    changed = [new_name for new_name, old_name in zip(new_names, old_names, strict=True) if new_name != old_name]
    if changed:
        scoring.note("Some names are not allowed in this format, and are now $names.", changed)
    return _write_with_pyreadstat(frame, form, options)


def _extend_parquet_table(scoring: Scoring) -> pa.Table:
    """Read the Parquet file again with its own types, and add the new columns."""
    file = parquet.ParquetFile(io.BytesIO(scoring.content.data), coerce_int96_timestamp_unit="us")
    table = file.read()
    renamed = _renamed_by_stored_name(scoring)
    if renamed:
        table = table.rename_columns([renamed.get(name, name) for name in table.column_names])
    for name, column in scoring.added.items():
        table = table.append_column(name, to_arrow(column))
    if scoring.order is not None:
        table = _reorder_rows(table, scoring.order)
    return table


def _reorder_rows(table: pa.Table, order: Ints) -> pa.Table:
    """Return the table's rows in this order, with the same types."""
    # Arrow cannot take rows from its view types, so those columns go through a plain type and back.
    plain_types = {pa.string_view(): pa.large_string(), pa.binary_view(): pa.large_binary()}
    plain_schema = pa.schema([field.with_type(plain_types.get(field.type, field.type)) for field in table.schema])
    return table.cast(plain_schema).take(order).cast(table.schema)


def _renamed_by_stored_name(scoring: Scoring) -> dict[str, str]:
    """Return `scoring.renamed` with each old name spelt as the file has it, before the reader cleaned it."""
    grid = scoring.grid
    renamed = {}
    for old_name, new_name in scoring.renamed.items():
        stored_name = grid.typed_names[grid.names.index(old_name)]
        renamed[stored_name] = new_name
    return renamed


def _metadata_as_options(metadata: Any, form: str, renamed: dict[str, str]) -> dict[str, Any]:
    """Turn what pyreadstat read about the columns into the arguments with which it writes that again."""
    number_formats = {}
    for name, code in metadata.original_variable_types.items():
        if code and metadata.readstat_variable_types[name] != "string":
            number_formats[name] = code

    # Each of these options is a dictionary with an entry for a column.
    column_options = {
        "column_labels": metadata.column_names_to_labels,
        "variable_value_labels": metadata.variable_value_labels,
        "variable_format": number_formats,
    }
    if form == "sav":
        column_options["missing_ranges"] = metadata.missing_ranges
        column_options["variable_measure"] = metadata.variable_measure
        column_options["variable_display_width"] = metadata.variable_display_width
    else:
        column_options["missing_user_values"] = metadata.missing_user_values

    options: dict[str, Any] = {"file_label": metadata.file_label or ""}
    for option, by_column in column_options.items():
        options[option] = {renamed.get(name, name): value for name, value in by_column.items()}
    return options


def _make_names_legal(names: list[str], n_legal: int) -> list[str]:
    """Return names that both SPSS and Stata accept and can tell apart. The first `n_legal` stay as they are."""
    legal_names = names[:n_legal]
    taken = {name.lower() for name in legal_names}
    for name in names[n_legal:]:
        stem = re.sub(r"\W", "_", name, flags=re.ASCII)
        if not stem[:1].isalpha() or _RESERVED.fullmatch(stem):
            stem = f"v{stem}"

        candidate = stem[:_LONGEST_NAME]
        copy_number = 1
        while candidate.lower() in taken:
            copy_number += 1
            candidate = f"{stem[:_LONGEST_NUMBERED_STEM]}_{copy_number}"
        legal_names.append(candidate)
        taken.add(candidate.lower())
    return legal_names


def _write_with_pyreadstat(frame: pd.DataFrame, form: str, options: dict[str, Any]) -> bytes:
    """Return the frame as a file for SPSS or Stata, or raise `InputError` if that format cannot hold it."""
    import pyreadstat

    # pyreadstat writes only to a path.
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "scored")
        try:
            if form == "sav":
                pyreadstat.write_sav(frame, path, **options)
            else:
                pyreadstat.write_dta(frame, path, version=_STATA_VERSION, **options)
        except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, pa.ArrowException) as error:
            program = "SPSS" if form == "sav" else "Stata"
            raise InputError(f"The scored file cannot be written for {program} ({error}). Write it as CSV.") from error
        return path.read_bytes()
