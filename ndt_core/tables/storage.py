"""A typed table as Parquet bytes, and its fingerprint."""

import hashlib
import io

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from pydantic import BaseModel, ConfigDict

from ndt_core import migrations
from ndt_core.errors import InputError
from ndt_core.tables.table import Column, Table


class _Description(BaseModel):
    """What the Parquet file's metadata holds, under the key "table"."""

    model_config = ConfigDict(extra="forbid")

    version: int
    columns: tuple[Column, ...]
    level_orders: dict[str, tuple[str, ...]]  # lowest first


def fingerprint(table: Table) -> str:
    """Return a hash of the names, kinds, formats, level orders and cells: all that a run and its models depend on."""
    digest = hashlib.sha256(repr((table.frame.shape, _level_orders(table))).encode())
    for column in table.columns:
        values = table.frame[column.name]
        digest.update(repr((column.name, column.kind, column.is_chosen, column.format)).encode())
        if isinstance(values.dtype, pd.CategoricalDtype):
            # The levels are numbered as they first occur, so the order of the categories cannot matter.
            codes, first_seen = pd.factorize(values)
            digest.update(repr(first_seen.tolist()).encode() + codes.astype(np.int64).tobytes())
        else:
            digest.update(values.to_numpy().tobytes())
    return digest.hexdigest()


def _level_orders(table: Table) -> dict[str, tuple[str, ...]]:
    return {
        str(name): tuple(dtype.categories.tolist())
        for name, dtype in table.frame.dtypes.items()
        if isinstance(dtype, pd.CategoricalDtype) and dtype.ordered
    }


def table_bytes(table: Table) -> bytes:
    """Return the table as Parquet. Its columns go by their places, as a name may be any text."""
    arrays = [pa.array(table.frame[column.name]) for column in table.columns]
    names = [str(place) for place in range(len(arrays))]
    description = _Description(
        version=migrations.TABLE_VERSION, columns=table.columns, level_orders=_level_orders(table)
    )
    out = io.BytesIO()
    pq.write_table(pa.table(arrays, names, metadata={"table": description.model_dump_json()}), out, compression="zstd")
    return out.getvalue()


def stored_shape(data: bytes) -> tuple[int, int]:
    """Return the rows and columns of a stored table, without unpacking it."""
    about = pq.read_metadata(pa.BufferReader(data))
    return about.num_rows, about.num_columns


def parse_table(data: bytes) -> Table:
    """Return the table that `table_bytes` stored. Raises a `ValueError` for a version or a field that is unknown."""
    stored = pq.ParquetFile(pa.BufferReader(data)).read()
    description = _parse_description(stored.schema.metadata)
    frame = stored.to_pandas(ignore_metadata=True).set_axis([column.name for column in description.columns], axis=1)
    for name, dtype in frame.dtypes.items():
        if dtype.kind not in "fM":
            frame[name] = frame[name].astype("category")  # Parquet forgets the type of one with no levels
        if name in description.level_orders:
            frame[name] = frame[name].cat.set_categories(description.level_orders[name], ordered=True)
    return Table(frame, description.columns)


def _parse_description(metadata: dict[bytes, bytes]) -> _Description:
    try:
        return _Description.model_validate(migrations.upgrade_table_description(metadata))
    except migrations.TooNewError as error:
        raise InputError(f"This table {error}. Upgrade tree-or-not.") from error
