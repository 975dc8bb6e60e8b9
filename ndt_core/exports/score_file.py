"""From a file to the same file with its predictions."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ndt_core.arrays import Floats, Ints, blocks
from ndt_core.errors import InputError
from ndt_core.exports.scored.scoring import Scoring, prepare
from ndt_core.exports.scored.writer import ScoredFile, scored_csv, scored_file
from ndt_core.models.evaluation.unusual_rows import Oddities
from ndt_core.models.model import Model
from ndt_core.models.reasons import row_reasons
from ndt_core.notices import Notice, texts_of
from ndt_core.reading.grid import Grid
from ndt_core.reading.new_rows import NewFile, read_new_file
from ndt_core.reading.source import Source
from ndt_core.reading.spellings.numbers import Decimal
from ndt_core.tables.read_options import ReadOptions

_DETECT = ReadOptions()
_DIGITS = 10  # of a predicted number, which drops the noise of adding floats


@dataclass(frozen=True, eq=False)
class ScoredRows:
    """A file's rows with their new columns, to be written in the rows' `order`, or else as they came."""

    data: bytes  # the file as it was given
    grid: Grid  # its cells as they were written
    decimal: Decimal
    numeric: tuple[str, ...]  # the file's columns that the model read as numbers
    added: pd.DataFrame
    order: Ints | None
    warnings: tuple[Notice, ...]  # that the rows are unlike those of training
    notices: tuple[Notice, ...]

    def as_own_format(self, source_name: str, name: str | None = None, raw: bool = False) -> ScoredFile:
        """The analyst's file with the new columns. The extension of `name` may ask for another format."""
        return scored_file(self._scoring(raw), source_name, name)

    def as_comma_csv(self, raw: bool = False) -> ScoredFile:
        return scored_csv(self._scoring(raw))

    def head(self, rows: int) -> pd.DataFrame:
        """The first rows to be written, with the new columns first. The index is each row's place in the file."""
        places = np.arange(min(rows, len(self.added))) if self.order is None else self.order[:rows]
        own = {
            name: cells.take(places).to_pylist() for name, cells in zip(self.grid.names, self.grid.cells, strict=True)
        }
        shown = {f"{name} (in the file)" if name in self.added else name: cells for name, cells in own.items()}
        return pd.concat([self.added.iloc[places], pd.DataFrame(shown, index=places)], axis=1)

    def _scoring(self, raw: bool) -> Scoring:
        return prepare(self.data, self.grid, self.added, self.numeric, self.decimal, self.order, raw)


def score_file(
    model: Model,
    source: Source,
    options: ReadOptions = _DETECT,
    *,
    explain: bool = False,
    ranked: bool = False,
    strict: bool = False,
) -> ScoredRows:
    """Reads a file as the model's table was read, and predicts every row.

    `explain` adds each row's rule, reasons and doubtful cells, and `ranked` puts the highest probability of the event
    first. `strict` refuses a file in which much of a column is unreadable, new or on another scale.
    """
    if ranked and not model.decision.can_rank():
        raise InputError(
            "This model has no event, so there is no probability to rank the rows by. Name the event in the run, "
            "and export the model again."
        )
    file = read_new_file(source, model.expected, options, keep_totals=True)
    odd = Oddities(model.form, model.words, model.training, file)
    units = [each for each in file.notices if each.kind == "another unit than in training"]
    if strict and (alarms := texts_of([*odd.alarms, *units])):
        raise InputError(f"Nothing was scored, because of --strict. Without it: {' '.join(alarms)}")
    warnings, routine = (*odd.alarms, *units, *odd.warnings), odd.notices
    doubts = {"check": odd.check()} if explain else {}
    del odd  # it holds every row a second time
    scores, notices = model.scores(file.cells, file.count), [each for each in file.notices if each not in units]
    exact = model.decision.columns(scores)
    order = np.argsort(-exact.get("event_probability", scores[:, 0]), kind="stable") if ranked else None
    added = {name: _rounded(name, values) for name, values in exact.items()}
    if explain and not model.description.is_opaque:
        added |= _reasons(model, file, model.decision.choose(scores))
    elif explain:
        notices.append(Notice("no reasons", f"{model.description.opaque_words}, so it can give no reasons."))
    numeric = tuple(file.names[each.name] for each in model.encoder.inputs if each.kind == "numeric")
    new = pd.DataFrame(added | doubts, copy=False)
    return ScoredRows(file.data, file.grid, file.decimal, numeric, new, order, warnings, (*notices, *routine))


def _reasons(model: Model, file: NewFile, chosen: Ints) -> dict[str, Any]:
    """The form's reasons, a block at a time, as Arrow holds texts in a fraction of the room that Python does."""
    parts = []
    for block in blocks(file.count, 8_192):
        columns = model.words.encoder.encode(file.cells, block, block.stop - block.start)
        found = row_reasons(model, columns, chosen[block])
        parts.append(pd.DataFrame(found).astype({"reasons": "str"}))
    return dict(pd.concat(parts, ignore_index=True).items())


def _rounded(name: str, values: Any) -> Any:
    if name.endswith("probability"):
        return values.round(4)
    return values if values.dtype == object else _significant(values)


def _significant(values: Floats) -> Floats:
    with np.errstate(all="ignore"):
        scale = 10.0 ** np.maximum(_DIGITS - 1 - np.floor(np.log10(np.abs(values))), 0)
        return np.where(scale <= 1e22, np.round(values * scale) / scale, values)  # larger powers are not exact
