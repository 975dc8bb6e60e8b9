"""What an analyst should know about a batch of rows, and what it is refused for."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ndt_core.arrays import Floats, Ints, Mask
from ndt_core.errors import InputError
from ndt_core.models.evaluation.batch_faults import BatchFaults
from ndt_core.models.evaluation.chance import COLUMNS_FALSE_ALARM_RATE, Tally, rise_p_value
from ndt_core.models.evaluation.column_summary import ColumnSummary
from ndt_core.models.evaluation.magnitudes import has_magnitude
from ndt_core.models.evaluation.other_scale import find_other_scale, mark_wild_values
from ndt_core.models.evaluation.periods import are_further_periods
from ndt_core.models.evaluation.training_summary import TrainingSummary, formulas_of
from ndt_core.models.forms.form import Form
from ndt_core.models.words.layouts import wording_of
from ndt_core.models.words.model_wording import ModelWording
from ndt_core.models.words.values import value_text
from ndt_core.models.words.vocabulary import Vocabulary
from ndt_core.notices import Notice, texts_of
from ndt_core.numerals import number, percent
from ndt_core.reading.new_rows import NewRows
from ndt_core.tables.encoding.columns import Columns
from ndt_core.tables.encoding.derived import raw_name
from ndt_core.tables.encoding.encoder import Encoder
from ndt_core.tables.encoding.features import GAP, OTHER, Feature, Input

ANOTHER_UNIT = "another unit than in training"  # a kind of notice, which the reader gives
CHANGED_BY_HAND = (
    "This model's file was changed after it was exported, so no score is promised for it and no direction is "
    "guaranteed. To change a card and keep a promise, edit its rules file and give that to a run."
)
_GAPS = "$column has a gap in $rows.< $quoted[raw]>"
_UNSEEN = "$column has a level that training did not see, or saw too seldom to learn, in $rows<, such as $quoted>. "
_UNREAD = "$column cannot be read in $rows of #all, which count as gaps.< $quoted[raw]> Check how it was exported."
_WRITTEN_UNIT = "$column {then} in training, but here it is in <$quoted|another unit>. Convert it to that of training."
_OTHER_SCALE = "$column is about {times} times {side} here than in training<, with values such as $quoted>. "
_CONVERT = "Convert it to the unit of training. If the change is real, run the analysis again on recent rows."
_CHECK_UNIT = "Unless these rows were picked for that, check its unit."
_WILD = (
    "$column has values of quite another size than any in training in $rows of #all<, such as $quoted>. Give all its "
    "rows the unit of training, and leave a cell empty where it holds a code for a gap."
)
_FAR_OUTSIDE = (
    "$column is far outside its range in training in $rows<, with values such as $quoted>. The model has learnt "
    "nothing about such rows. "
)

_NOTABLE_RISE = 0.05  # in the share of the rows that have a gap, or a new level
_MOST = 0.5

_FACTOR_DIGITS = 2
_MAX_NOTICES_OF_A_KIND = 12
_MAX_LEVELS_QUOTED = 3
_MAX_PROBED = 50  # rows, and levels, that are tried to see what a new level is scored as
_EXAMPLE_DIGITS = 6


class RefusalError(InputError):
    """A batch was not scored, as its predictions are known to be wrong. The caller adds its own way to score anyway."""

    @classmethod
    def for_alarms(cls, alarms: Sequence[Notice]) -> "RefusalError":
        return cls(" ".join(["Nothing was scored.", *texts_of(alarms)]))

    def with_way_on(self, action: str) -> "RefusalError":
        """Return the refusal with what to do, such as "add --no-strict", to have the rows scored."""
        return RefusalError(f"{self} To score the rows as they stand, {action}.")


class _Doubt(NamedTuple):
    """A few words about a cell, and the rows that they hold for."""

    rows: Mask
    text: str


class UnusualRows:
    """Compares new rows with those of training, in each column that the model reads.

    `alarms` are about a column that is plainly wrong, for which a batch is refused. `warnings` are about what may be
    wrong, and may as well be a real change. `notices` are routine, and `reading_notices` are the reader's, without
    those that became an alarm or a warning. `columns` holds the new rows, encoded.

    The columns that formulas read are checked too, as a test or a sum can hide that one of them is wrong.
    """

    def __init__(self, form: Form, words: Vocabulary, training: TrainingSummary | None, new: NewRows) -> None:
        self._form = form
        self._new = new
        self._doubts: list[_Doubt] = []
        self.columns = words.encoder.encode(new.cells, count=new.count)

        # From here on, the parents count among the model's columns.
        formulas = formulas_of(training)
        parents = tuple(source for source in formulas.parents if source.name in new.parents)
        self._parent_names = {source.name for source in parents}
        self._words = replace(words, encoder=replace(words.encoder, inputs=(*parents, *words.encoder.inputs)))
        self._cells = new.cells | {source.name: new.parents[source.name] for source in parents}
        parent_arrays = Encoder(parents).encode(self._cells, count=new.count).arrays
        self._watched = Columns(self._words.encoder.by_name, {**self.columns.arrays, **parent_arrays}, new.count)
        self.alarms: list[Notice] = []
        self.warnings: list[Notice] = []
        self.notices: list[Notice] = []
        self.reading_notices: list[Notice] = []

        self._summaries = {}
        if training:
            self._summaries = {summary.name: summary for summary in training.columns}
        for summary in formulas.parent_summaries:
            if summary.name in self._parent_names:
                self._summaries[summary.name] = summary
        self._faults = BatchFaults(self._summaries, self._watched)
        # Of some columns a model asks only whether they have a gap, so their unit and their spelling do not matter.
        self._columns_read_for_values = {feature.column for feature in form.features if feature.role != "gap"}
        self._columns_read_for_values |= self._parent_names

        for notice in new.notices:
            self._sort_reading_notice(notice)
        read_columns = {feature.column for feature in form.features} | self._parent_names
        for source in self._words.encoder.inputs:
            if source.name in read_columns:
                self._check_column(source)

        # A derived column is wrong if a parent is, and then only the parent can be mended.
        alarmed = {alarm.column for alarm in self.alarms if alarm.column}
        spoilt = {source.name for source in words.encoder.inputs if source.format and source.format.ancestors & alarmed}
        self.broken_columns = alarmed | spoilt
        self.alarms = [alarm for alarm in self.alarms if alarm.column not in spoilt]

        self.alarms = _shorten_by_kind(self.alarms)
        self.warnings = _shorten_by_kind(self.warnings)
        self.notices = _shorten_by_kind(self.notices)

    def describe_doubtful_cells(self) -> Any:
        """Return a text for each row, about its cells that could not be read, were never seen or are far from all."""
        texts = np.full(self._new.count, "", object)
        for doubt in self._doubts:
            # Many rows share a text, so each distinct one is lengthened only once.
            codes, distinct_texts = pd.factorize(texts[doubt.rows])
            lengthened = [f"{text}; {doubt.text}" if text else doubt.text for text in distinct_texts]
            texts[doubt.rows] = np.array(lengthened, object)[codes]
        return texts

    @cached_property
    def _wording(self) -> ModelWording:
        description = self._form.describe(self._words.encoder.by_name, self._words.decision_rule)
        return wording_of(description, self._words)

    def _check_column(self, source: Input) -> None:
        summary = self._summaries.get(source.name)
        if source.name in self._columns_read_for_values:
            if source.kind == "categorical":
                self._check_new_levels(source, summary)
            elif summary:
                self._check_values(summary)
        self._check_gaps(source, summary)

    def _has_risen(self, then: Tally, n_rows: int) -> bool:
        """Tell whether some rows are more than in training by enough to matter, and beyond chance."""
        now = Tally(n_rows, self._new.count)
        if now.share < then.share + _NOTABLE_RISE:
            return False
        return rise_p_value(then, now) < COLUMNS_FALSE_ALARM_RATE / len(self._summaries)

    # Written units

    def _sort_reading_notice(self, notice: Notice) -> None:
        """File one of the reader's notices. Another written unit is an alarm however few the rows are."""
        name = notice.column or ""
        read_names = {raw_name(source.name, source.format) for source in self._words.encoder.inputs}
        for source in self._words.encoder.inputs:
            if source.format:
                read_names |= source.format.ancestors
        if notice.kind != ANOTHER_UNIT or name not in read_names:
            self.reading_notices.append(notice)
            return

        # Where training's cells had no unit, they may have meant this one. Then only the values can tell.
        summary = self._summaries.get(name)
        if any(notice.names):
            then = "was in $names[or]"
        elif summary and summary.mark_far_values(self._finite_values(summary)).mean() > _MOST:
            then = "had no unit and quite other values"
        else:
            self.warnings.append(notice)
            return
        self.alarms.append(replace(notice, template=_WRITTEN_UNIT.format(then=then)))

    # Levels

    def _check_new_levels(self, source: Input, summary: ColumnSummary | None) -> None:
        is_new = self._watched.arrays[source.name] == OTHER
        rows = np.flatnonzero(is_new)
        if not len(rows):
            return
        self._doubts.append(_Doubt(is_new, f"{source.name} has a new level"))

        like_levels: tuple[str, ...] = ()
        template = f"{_UNSEEN}The formulas read it as it is spelt."
        if source.name not in self._parent_names:
            like_levels = self._find_levels_scored_alike(source, rows[:_MAX_PROBED])
            scored_as = "$names[or]" if like_levels else "none of the known levels"
            template = f"{_UNSEEN}Such rows are scored as if it were {scored_as}."
        # The counts run from the commonest level down, and include the levels that none of these rows has.
        level_counts = pd.Series(self._cells[source.name][rows]).value_counts()
        new_levels = level_counts.index[level_counts > 0].tolist()
        commonest = tuple(new_levels[:_MAX_LEVELS_QUOTED])
        notice = Notice(
            "unseen levels", template, source.name, {"rows": len(rows)}, quoted=commonest, names=like_levels
        )

        with_remedy = replace(notice, template=f"{template} If it is spelt differently here, spell it as in training.")
        if are_further_periods(new_levels, source.levels):
            self.warnings.append(notice)
        elif self._faults.is_respelt(source.name, len(rows)):
            self.alarms.append(with_remedy)
        elif summary and self._has_risen(summary.unseen, len(rows)):
            self.warnings.append(with_remedy)
        else:
            self.notices.append(notice)

    def _find_levels_scored_alike(self, source: Input, rows: Ints) -> tuple[str, ...]:
        """Return the known levels that would give these rows the scores that they get with their new one."""
        levels = source.levels[:_MAX_PROBED]
        if not levels:
            # Training saw no level often enough, and the model asks only whether there is one.
            return ()

        # Make a copy of the rows for each level, with that level in the column.
        originals = self._watched.take(rows)
        copies = originals.take(np.tile(np.arange(len(rows)), len(levels)))
        level_codes = np.repeat(np.arange(len(levels)), len(rows))
        probes = Columns(copies.inputs, {**copies.arrays, source.name: level_codes}, len(copies))

        probe_scores = self._form.scores(probes)
        original_scores = self._form.scores(originals)
        scores_by_level = probe_scores.reshape(len(levels), len(rows), -1)
        is_alike = np.isclose(scores_by_level, original_scores, rtol=1e-9, atol=1e-12).all(axis=(1, 2))
        return tuple(levels[place] for place in np.flatnonzero(is_alike))

    # Numbers and dates

    def _finite_values(self, summary: ColumnSummary) -> Floats:
        """Return a column's values with a gap for each infinity, which is the same in every unit."""
        values = self._watched.exact(summary.name, summary.role)
        return np.where(np.isinf(values), np.nan, values)

    def _check_values(self, summary: ColumnSummary) -> None:
        values = self._finite_values(summary)
        # Where each cell names its own unit, a batch may well be all in the largest or the smallest.
        column_format = self._words.encoder.by_name[summary.name].format
        names_its_units = column_format is not None and bool(column_format.units)
        # A column with another written unit has its alarm already.
        has_alarm = any(alarm.column == summary.name for alarm in self.alarms)
        if summary.role != "value" or has_alarm or names_its_units:
            self._check_far_values(values, summary)
            return

        # The cells are taken as they are, since an infinity is the same in every unit.
        numbers = self._watched.arrays[summary.name]
        scale = find_other_scale(numbers, summary, self._faults.is_small)
        if scale and scale.is_plain:
            self._doubts.append(_Doubt(~np.isnan(values), f"{summary.name} is on another scale"))
            self.alarms.append(self._describe_scale(values, summary, scale.factor, _CONVERT))
            return

        is_wild = mark_wild_values(numbers, summary)
        n_wild = int(is_wild.sum())
        if self._faults.is_wild(summary.name, n_wild):
            self._doubts.append(_Doubt(is_wild, f"{summary.name} is far outside its range"))
            counts = {"rows": n_wild, "all": self._new.count}
            example = self._write_example(values[is_wild], summary)
            self.alarms.append(Notice("values of another size", _WILD, summary.name, counts, (example,)))
            return

        if scale:
            self.warnings.append(self._describe_scale(values, summary, scale.factor, _CHECK_UNIT))
        self._check_far_values(values, summary)

    def _describe_scale(self, values: Floats, summary: ColumnSummary, factor: float, remedy: str) -> Notice:
        times = float(f"{max(factor, 1 / factor):.{_FACTOR_DIGITS}g}")
        template = _OTHER_SCALE.format(times=number(times, _FACTOR_DIGITS), side="larger" if factor > 1 else "smaller")
        example = self._write_example(values[has_magnitude(values)], summary)
        return Notice("another scale", template + remedy, summary.name, quoted=(example,))

    def _check_far_values(self, values: Floats, summary: ColumnSummary) -> None:
        """Warn of far values. They are no cause to refuse, as later dates and a heavy tail bring them too."""
        is_far = summary.mark_far_values(values)
        if not is_far.any():
            return
        self._doubts.append(_Doubt(is_far, f"{summary.name} is far outside its range"))
        remedy = "It learnt from other dates." if summary.role == "date" else "Check the unit, and look for gap codes."
        example = self._write_example(values[is_far], summary)
        counts = {"rows": int(is_far.sum())}
        self.warnings.append(Notice("values far out of range", _FAR_OUTSIDE + remedy, summary.name, counts, (example,)))

    def _write_example(self, values: Floats, summary: ColumnSummary) -> str:
        """Return the middle one of the values, as text."""
        middle = float(np.sort(values)[len(values) // 2])
        return value_text(Feature(summary.name, summary.role), middle, self._words.encoder, _EXAMPLE_DIGITS)

    # Gaps

    def _check_gaps(self, source: Input, summary: ColumnSummary | None) -> None:
        name = source.name
        cells = self._watched.arrays[name]
        is_gap = (cells == GAP) if source.kind == "categorical" else np.isnan(cells)
        n_gaps = int(np.count_nonzero(is_gap))
        if not n_gaps:
            return
        # This sentence may quote a value from training, so the notices hold it as they would a cell.
        treatment = "The formulas read it as a gap."
        if name not in self._parent_names:
            treatment = self._wording.gap_sentence(name)

        # Cells that could not be read are among the gaps. If they are many, their alarm is all that is said.
        is_unread = self._new.unread.get(name)
        if is_unread is not None and is_unread.any():
            self._doubts.append(_Doubt(is_unread, f"{name} cannot be read"))
            n_unread = int(is_unread.sum())
            if self._faults.is_unreadable(name, n_unread):
                counts = {"rows": n_unread, "all": self._new.count}
                self.alarms.append(Notice("cells that cannot be read", _UNREAD, name, counts, (treatment,)))
                return

        if self._faults.is_blank(name, n_gaps):
            self.alarms.append(self._describe_jump_in_gaps(name, summary, n_gaps, treatment))
            return
        self.notices.append(Notice("gaps", _GAPS, name, {"rows": n_gaps}, (treatment,)))
        if summary and self._has_risen(summary.gaps, n_gaps):
            self.warnings.append(self._describe_jump_in_gaps(name, summary, n_gaps, treatment))

    def _describe_jump_in_gaps(self, name: str, summary: ColumnSummary | None, n_gaps: int, treatment: str) -> Notice:
        template = f"$column is missing in {percent(n_gaps / self._new.count)} of these rows"
        if summary:
            template += f", against {percent(summary.gaps.share)} in training"
        template += ".< $quoted[raw]> Check how the file was exported."
        return Notice("a jump in gaps", template, name, {"rows": n_gaps}, (treatment,))


def _shorten_by_kind(notices: list[Notice]) -> list[Notice]:
    """Return the notices grouped by kind. Past the first few of a kind, one notice counts the others."""
    notices_by_kind: dict[str, list[Notice]] = {}
    for notice in notices:
        notices_by_kind.setdefault(notice.kind, []).append(notice)

    shortened = []
    for kind, of_this_kind in notices_by_kind.items():
        n_more = len(of_this_kind) - _MAX_NOTICES_OF_A_KIND
        # To count a single notice would take as much room as to give it.
        if n_more <= 1:
            shortened += of_this_kind
        else:
            shortened += of_this_kind[:_MAX_NOTICES_OF_A_KIND]
            shortened.append(Notice(kind, f"$more_columns have {kind}.", counts={"more_columns": n_more}))
    return shortened
