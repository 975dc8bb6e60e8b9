"""From a file to the same file with its predictions."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ndt_core.arrays import Floats, Ints, Mask, blocks
from ndt_core.errors import InputError
from ndt_core.exports.scored.scoring import Scoring, prepare_scoring
from ndt_core.exports.scored.writer import ScoredFile, scored_csv, scored_file
from ndt_core.models.evaluation.held_out_marks import HeldOutMarks
from ndt_core.models.exposures import count_columns, exposure_to_read
from ndt_core.models.model import Model
from ndt_core.models.reasons import row_reasons
from ndt_core.notices import Notice
from ndt_core.reading.grid import Grid
from ndt_core.reading.new_rows import NewFile, read_new_file
from ndt_core.reading.source import FileSource
from ndt_core.reading.spellings.numbers import Decimal
from ndt_core.tables.read_options import ReadOptions
from ndt_core.tasks.class_rule import ClassRule

_DETECT = ReadOptions()
_PROBABILITY_DECIMALS = 4
_SIGNIFICANT_DIGITS = 10  # of a predicted number, which drops the noise of adding floats
_LARGEST_EXACT_POWER_OF_TEN = 1e22  # in a float
_ROWS_EXPLAINED_AT_ONCE = 8_192
_OWN_TABLE = (
    'This is the table that the model was made from. Judge it only by the $rows with "yes" under "held_out", as it '
    "may have learnt from the others."
)


@dataclass(frozen=True, eq=False)
class ScoredRows:
    """A file's rows with their new columns, to be written in the rows' `order`, or else as they came."""

    data: bytes  # the file as it was given
    grid: Grid  # its cells as they were written
    decimal: Decimal
    numeric: tuple[str, ...]  # the file's columns that the model read as numbers
    added: pd.DataFrame  # the new columns, with a row for each of the grid's
    order: Ints | None
    warnings: tuple[Notice, ...]  # that the rows are unlike those of training
    notices: tuple[Notice, ...]

    def as_own_format(self, source_name: str, name: str | None = None, raw: bool = False) -> ScoredFile:
        """Return the analyst's file with the new columns. The extension of `name` may ask for another format."""
        return scored_file(self._prepare(raw), source_name, name)

    def as_comma_csv(self, raw: bool = False) -> ScoredFile:
        """Return the table with the new columns as comma CSV, whatever the format of the file that was read."""
        return scored_csv(self._prepare(raw))

    def head(self, rows: int) -> pd.DataFrame:
        """Return the first rows to be written, with the new columns first.

        The index is each row's place in the file.
        """
        places: Ints = np.arange(min(rows, len(self.added)))
        if self.order is not None:
            places = self.order[:rows]

        file_columns = {}
        for name, cells in zip(self.grid.names, self.grid.cells, strict=True):
            title = f"{name} (in the file)" if name in self.added else name
            file_columns[title] = cells.take(places).to_pylist()
        return pd.concat([self.added.iloc[places], pd.DataFrame(file_columns, index=places)], axis=1)

    def _prepare(self, raw: bool) -> Scoring:
        return prepare_scoring(
            self.data, self.grid, self.added, numeric=self.numeric, decimal=self.decimal, order=self.order, raw=raw
        )


class _RowChecks(NamedTuple):
    """What the analyst is told about a file's rows, apart from their predictions."""

    warnings: tuple[Notice, ...]
    reading_notices: list[Notice]
    routine_notices: list[Notice]
    columns: dict[str, Any]  # the column `check`, if it was asked for


def score_file(
    model: Model,
    source: FileSource,
    options: ReadOptions = _DETECT,
    *,
    explain: bool = False,
    ranked: bool = False,
    strict: bool = False,
    marks: HeldOutMarks | None = None,
) -> ScoredRows:
    """Read a file as the model's table was read, and predict every row.

    `explain` adds each row's rule, reasons and doubtful cells, and `ranked` puts the highest probability of the event
    first. `strict` raises a `RefusalError` for a file whose predictions are known to be wrong, and leaves the new cells
    empty in the rows that are outside the model's filter. If the file is the run's own table, its held-out rows are
    marked, by `marks` or else by any that the model keeps.
    """
    if ranked and not model.decision_rule.can_rank():
        raise InputError(
            "This model has no event, so there is no probability to rank the rows by. Name the event in the run, "
            "and export the model again."
        )
    optional = [*model.expected_tests, *exposure_to_read(model.decision_rule)]
    file = read_new_file(source, model.expected, options, optional, keep_totals=True)
    is_scored, about_filter = model.rows_to_score(file, strict)
    if not is_scored.all():
        file = file.take(np.flatnonzero(is_scored))
    checks = _check_rows(model, file, explain=explain, strict=strict)

    scores = model.scores(file.cells, file.count)
    predictions = model.decision_rule.columns(scores) | count_columns(model.decision_rule, file, scores)
    # The rows are ranked before the rounding, which would make ties.
    order = _rank_rows(predictions) if ranked else None
    added = {name: _round_column(name, values) for name, values in predictions.items()}

    notices = list(checks.reading_notices)
    added |= _action_column(model, scores)
    is_held_out = _find_held_out_rows(model, marks, scores, is_scored)
    if is_held_out is not None:
        added["held_out"] = np.array(["no", "yes"], object)[is_held_out.astype(int)]
        notices.append(Notice("held out", _OWN_TABLE, counts={"rows": int(is_held_out.sum())}))

    if explain and not model.description.is_opaque:
        added |= _explain_rows(model, file, model.decision_rule.choose(scores))
    elif explain:
        opaque_words = model.description.opaque_words
        notices.append(Notice("no reasons", f"{opaque_words}, so it can give no reasons."))

    new_columns = pd.DataFrame(added | checks.columns, copy=False)
    if not is_scored.all():
        new_columns = _with_empty_rows(new_columns, is_scored)
        if order is not None:
            order = np.concatenate([np.flatnonzero(is_scored)[order], np.flatnonzero(~is_scored)])

    return ScoredRows(
        data=file.data,
        grid=file.grid,
        decimal=file.decimal,
        numeric=tuple(file.names[column.name] for column in model.raw_inputs if column.kind == "numeric"),
        added=new_columns,
        order=order,
        warnings=(*about_filter, *checks.warnings),
        notices=(*notices, *checks.routine_notices),
    )


def _action_column(model: Model, scores: Floats) -> dict[str, Any]:
    """Return what to do with each row, in the analyst's words, or nothing if the model has no cut-off."""
    rule = model.words.worded_rule
    if not isinstance(rule, ClassRule) or rule.cutoff is None:
        return {}
    return {"action": rule.named_actions(scores)}


def _find_held_out_rows(model: Model, marks: HeldOutMarks | None, scores: Floats, is_scored: Mask) -> Mask | None:
    """Return which of the scored rows were held out, or None unless they are known to be the run's own."""
    if marks is None and model.training is not None:
        marks = model.training.held_out_marks
    if marks is None:
        return None
    return marks.find(scores, is_scored)


def _with_empty_rows(new_columns: pd.DataFrame, is_scored: Mask) -> pd.DataFrame:
    """Return the new columns of the scored rows in their places among all the rows."""
    # A gap would otherwise turn whole numbers into floats.
    whole_numbers = dict.fromkeys(new_columns.select_dtypes("integer"), "Int64")
    spread = new_columns.astype(whole_numbers).set_axis(np.flatnonzero(is_scored)).reindex(range(len(is_scored)))
    if "check" in spread:
        spread.loc[~is_scored, "check"] = "outside the filter"
    return spread


def _check_rows(model: Model, file: NewFile, *, explain: bool, strict: bool) -> _RowChecks:
    """Compare the rows with those of training, and with `strict` refuse them if a column is plainly wrong."""
    # The oddities hold every row a second time, so they must not outlive this function.
    oddities = model.check_rows(file, strict)
    columns = {}
    if explain:
        columns["check"] = oddities.describe_doubtful_cells()
    return _RowChecks(
        warnings=(*oddities.alarms, *oddities.warnings),
        reading_notices=oddities.reading_notices,
        routine_notices=oddities.notices,
        columns=columns,
    )


def _rank_rows(predictions: dict[str, Any]) -> Ints:
    """Return the rows from the highest probability of the event down, or from the highest predicted number."""
    urgency = predictions.get("event_probability", predictions["prediction"])
    return np.argsort(-urgency, kind="stable")


def _explain_rows(model: Model, file: NewFile, chosen: Ints) -> dict[str, Any]:
    """Return the columns that say why each row gets the output that was `chosen` for it."""
    # This goes a block at a time, as Arrow holds texts in a fraction of the room that Python does.
    parts = []
    for block in blocks(file.count, _ROWS_EXPLAINED_AT_ONCE):
        columns = model.words.encoder.encode(file.cells, block, block.stop - block.start)
        reasons = row_reasons(model, columns, chosen[block])
        parts.append(pd.DataFrame(reasons).astype({"reasons": "str"}))
    return dict(pd.concat(parts, ignore_index=True).items())


def _round_column(name: str, values: Any) -> Any:
    """Round a column of probabilities or of predicted numbers. Labels stay as they are."""
    if name.endswith("probability"):
        return values.round(_PROBABILITY_DECIMALS)
    if values.dtype == object:
        return values
    return _round_to_significant_digits(values)


def _round_to_significant_digits(values: Floats) -> Floats:
    """Round away the decimals beyond `_SIGNIFICANT_DIGITS`. No digit before the decimal point is lost."""
    # Zero has no logarithm. Its scale comes out infinite, so it stays as it is, as very small numbers do.
    with np.errstate(all="ignore"):
        exponent = np.floor(np.log10(np.abs(values)))
        n_decimals = np.maximum(_SIGNIFICANT_DIGITS - 1 - exponent, 0)
        scale = 10.0**n_decimals
        rounded = np.round(values * scale) / scale
        return np.where(scale <= _LARGEST_EXACT_POWER_OF_TEN, rounded, values)
