"""A typed table as Parquet bytes, and its fingerprint."""

import hashlib
import io

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from pydantic import TypeAdapter

from ndt_core.tables.table import Column, Table

_COLUMNS = TypeAdapter(tuple[Column, ...])


def fingerprint(table: Table) -> str:
    """The same for the same names, kinds and cells, however the file spelt them."""
    digest = hashlib.sha256(str(table.frame.shape).encode())
    for column in table.columns:
        values = table.frame[column.name]
        digest.update(repr((column.name, column.kind)).encode())
        if isinstance(values.dtype, pd.CategoricalDtype):
            codes, first_seen = pd.factorize(values)
            digest.update(repr(first_seen.tolist()).encode() + codes.astype(np.int64).tobytes())
        else:
            digest.update(values.to_numpy().tobytes())
    return digest.hexdigest()


def table_bytes(table: Table) -> bytes:
    arrays = [pa.array(table.frame[column.name]) for column in table.columns]
    names = [str(place) for place in range(len(arrays))]
    out = io.BytesIO()
    pq.write_table(
        pa.table(arrays, names, metadata={"columns": _COLUMNS.dump_json(table.columns)}), out, compression="zstd"
    )
    return out.getvalue()


def stored_shape(data: bytes) -> tuple[int, int]:
    about = pq.read_metadata(pa.BufferReader(data))
    return about.num_rows, about.num_columns


def parse_table(data: bytes) -> Table:
    stored = pq.ParquetFile(pa.BufferReader(data)).read()
    columns = _COLUMNS.validate_json(stored.schema.metadata[b"columns"])
    frame = stored.to_pandas(ignore_metadata=True).set_axis([column.name for column in columns], axis=1)
    for name, dtype in frame.dtypes.items():
        if dtype.kind not in "fM":
            frame[name] = frame[name].astype("category")  # Parquet forgets the type of one with no levels
    return Table(frame, columns)
