"""Writes the scored file as JSON, or as JSON Lines, which has one record on each line."""

import json
import math
from typing import Any

from ndt_core.exports.scored.plain_table import typed_table
from ndt_core.exports.scored.scoring import Scoring
from ndt_core.reading.formats.decoding import to_utf8
from ndt_core.reading.formats.frames import to_arrow
from ndt_core.reading.formats.json_records import Record, parse_json

JSON_FORMS = ("json", "jsonl", "ndjson")


def write_json(scoring: Scoring, form: str) -> bytes:
    """Return the scored records in UTF-8. Those that came as JSON records stay as they were, with further keys."""
    document = None
    records = None
    if scoring.grid.origin.form in JSON_FORMS and not scoring.grid.detected.transpose:
        data, _, _ = to_utf8(scoring.content.data, scoring.grid.detected.encoding)
        file = parse_json(data, scoring.grid.names)
        if file.are_own_records and len(file.rows) == len(scoring.added):
            records = file.rows
            records[:] = _extend_records(records, scoring)  # in place, as a wrapper may hold this very list
            if len(file.documents) == 1:  # It is the list, a wrapper around that, or the only record.
                document = file.documents[0]
    if records is None:
        records = [_without_nan(record) for record in typed_table(scoring).to_pylist()]

    if form != "json":
        text = "".join(map(_to_json, records))
    elif document is None:
        text = _to_json(records)
    else:
        text = _to_json(document)
    return text.encode(errors="backslashreplace")  # That writes a lone surrogate as JSON does.


def _extend_records(records: list[Record], scoring: Scoring) -> list[Record]:
    """Return the records with the new columns as their last keys, in the order in which they are to be written."""
    new_columns = [to_arrow(column).to_pylist() for _, column in scoring.added.items()]
    extended = []
    for record, new_cells in zip(records, zip(*new_columns, strict=True), strict=True):
        renamed = {scoring.renamed.get(key, key): value for key, value in record.items()}
        extended.append(renamed | _without_nan(dict(zip(scoring.added, new_cells, strict=True))))
    if scoring.order is None:
        return extended
    return [extended[row] for row in scoring.order]


def _without_nan(record: Record) -> Record:
    """Return a record with null for NaN and a text for an infinity, as JSON has neither number."""
    mended = dict(record)
    for key, value in record.items():
        if isinstance(value, float) and not math.isfinite(value):
            mended[key] = None if math.isnan(value) else str(value)
    return mended


def _to_json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, default=str) + "\n"
