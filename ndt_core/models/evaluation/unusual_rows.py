"""What an analyst should know about the rows that were scored: gaps, new levels, and values on another scale."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ndt_core.arrays import Floats, Ints, Mask
from ndt_core.models.evaluation.column_summary import ColumnSummary
from ndt_core.models.evaluation.drift import FALSE_ALARM_RATE, g_test_p_value
from ndt_core.models.evaluation.training_summary import TrainingSummary
from ndt_core.models.forms.form import Form
from ndt_core.models.words.layouts import wording_of
from ndt_core.models.words.values import value_text
from ndt_core.models.words.vocabulary import Vocabulary
from ndt_core.notices import Notice
from ndt_core.numerals import percent
from ndt_core.reading.new_rows import NewRows
from ndt_core.tables.encoding.columns import Columns
from ndt_core.tables.encoding.features import GAP, OTHER, Feature, Input

CHANGED_BY_HAND = (
    "This model's file was changed after it was exported, so no score is promised for it and no direction is "
    "guaranteed. To change a card and keep a promise, edit its rules file and give that to a run."
)
_GAPS = "$column has a gap in $rows.< $quoted[raw]>"
_UNSEEN = "$column has a level that training did not see, or saw only once, in $rows<, such as $quoted>. "
_UNREAD = "$column cannot be read in $rows of #all, which are scored as gaps.< $quoted[raw]> Check how it was exported."
_FAR_SMALLER = (
    "$column is far smaller here than in training<, with values such as $quoted>. Its $rows are scored as they "
    "stand, and so as if nearly all were close to 0. Check its unit: per cents may have become fractions."
)
_FAR_OUTSIDE = (
    "$column is far outside its range in training in $rows<, with values such as $quoted>. They are scored as they "
    "stand, so those predictions may be wrong. "
)

_ALARMING_SHARE = 0.1  # of the rows, beyond what training leads one to expect
_NOTABLE_RISE_IN_GAPS = 0.05  # in their share of the rows

# A column is on another scale if nearly all its values are so many times smaller than was usual in training.
_ANOTHER_SCALE = 8
_NEARLY_ALL = 0.9
_MIN_EDGES_FOR_SCALE = 3
_MIN_VALUES_FOR_SCALE = 10

_MAX_NOTICES_OF_A_KIND = 12
_MAX_LEVELS_QUOTED = 3
_MAX_PROBED = 50  # rows, and levels, that are tried to see what a new level is scored as
_EXAMPLE_DIGITS = 6


class _Doubt(NamedTuple):
    """A few words about a cell, and the rows that they hold for."""

    rows: Mask
    text: str


class UnusualRows:
    """Compares new rows with those of training, in each column that the model reads.

    `alarms` are about much of a column, `warnings` about a few doubtful values, and `notices` are routine. `columns`
    holds the new rows, encoded.
    """

    def __init__(self, form: Form, words: Vocabulary, training: TrainingSummary | None, new: NewRows) -> None:
        self._form = form
        self._words = words
        self._wording = wording_of(form.describe(words.encoder.by_name, words.decision_rule), words)
        self._new = new
        self._doubts: list[_Doubt] = []
        self.columns = words.encoder.encode(new.cells, count=new.count)
        self.alarms: list[Notice] = []
        self.warnings: list[Notice] = []
        self.notices: list[Notice] = []

        summaries = {}
        if training:
            summaries = {summary.name: summary for summary in training.columns}
        read_columns = {feature.column for feature in form.features}
        for source in words.encoder.inputs:
            if source.name in read_columns:
                self._check_column(source, summaries.get(source.name), n_watched_columns=len(summaries))

        self.alarms = _shorten_by_kind(self.alarms)
        self.warnings = _shorten_by_kind(self.warnings)
        self.notices = _shorten_by_kind(self.notices)
        if training and training.changed_by_hand:
            self.warnings.insert(0, Notice("changed by hand", CHANGED_BY_HAND))

    def describe_doubtful_cells(self) -> Any:
        """Return a text for each row, about its cells that could not be read, were never seen or are far from all."""
        texts = np.full(self._new.count, "", object)
        for doubt in self._doubts:
            # Many rows share a text, so each distinct one is lengthened only once.
            codes, distinct_texts = pd.factorize(texts[doubt.rows])
            lengthened = [f"{text}; {doubt.text}" if text else doubt.text for text in distinct_texts]
            texts[doubt.rows] = np.array(lengthened, object)[codes]
        return texts

    def _check_column(self, source: Input, summary: ColumnSummary | None, n_watched_columns: int) -> None:
        if source.kind == "categorical":
            self._check_new_levels(source, summary)
        elif summary:
            values = self.columns.measured(summary.name, summary.role)
            if _is_far_smaller(values, summary):
                self._report_another_scale(values, summary)
            else:
                self._check_far_values(values, summary)
        self._check_gaps(source, summary, n_watched_columns)

    def _is_alarming(self, n_rows: int, expected_share: float = 0) -> bool:
        """Tell whether so many rows are much of the file. Twice the share that training had is allowed for."""
        return n_rows >= (_ALARMING_SHARE + 2 * expected_share) * self._new.count

    # Levels

    def _check_new_levels(self, source: Input, summary: ColumnSummary | None) -> None:
        is_new = self.columns.arrays[source.name] == OTHER
        rows = np.flatnonzero(is_new)
        if not len(rows):
            return
        self._doubts.append(_Doubt(is_new, f"{source.name} has a new level"))

        like_levels = self._find_levels_scored_alike(source, rows[:_MAX_PROBED])
        scored_as = "$names[or]" if like_levels else "none of the known levels"
        template = f"{_UNSEEN}Those rows are scored as if it were {scored_as}."
        expected_share = summary.n_unseen / summary.n_rows if summary else 0
        is_alarming = self._is_alarming(len(rows), expected_share)
        if is_alarming:
            template += " If it is spelt differently here, spell it as in training."

        # The counts run from the commonest level down, and include the levels that none of these rows has.
        level_counts = pd.Series(self._new.cells[source.name][rows]).value_counts()
        commonest = tuple(level_counts.index[level_counts > 0][:_MAX_LEVELS_QUOTED])
        notice = Notice(
            "unseen levels", template, source.name, {"rows": len(rows)}, quoted=commonest, names=like_levels
        )
        if is_alarming:
            self.alarms.append(notice)
        else:
            self.notices.append(notice)

    def _find_levels_scored_alike(self, source: Input, rows: Ints) -> tuple[str, ...]:
        """Return the known levels that would give these rows the scores that they get with their new one."""
        levels = source.levels[:_MAX_PROBED]
        if not levels:
            # Training saw no level twice, and the model asks only whether there is one.
            return ()

        # Make a copy of the rows for each level, with that level in the column.
        originals = self.columns.take(rows)
        copies = originals.take(np.tile(np.arange(len(rows)), len(levels)))
        level_codes = np.repeat(np.arange(len(levels)), len(rows))
        probes = Columns(copies.inputs, {**copies.arrays, source.name: level_codes}, len(copies))

        probe_scores = self._form.scores(probes)
        original_scores = self._form.scores(originals)
        scores_by_level = probe_scores.reshape(len(levels), len(rows), -1)
        is_alike = np.isclose(scores_by_level, original_scores, rtol=1e-9, atol=1e-12).all(axis=(1, 2))
        return tuple(levels[place] for place in np.flatnonzero(is_alike))

    # Numbers and dates

    def _report_another_scale(self, values: Floats, summary: ColumnSummary) -> None:
        self._doubts.append(_Doubt(~np.isnan(values), f"{summary.name} is on another scale"))
        nonzero = _drop_gaps_and_zeros(values)
        example = self._write_example(nonzero, summary)
        self.alarms.append(Notice("another scale", _FAR_SMALLER, summary.name, {"rows": len(nonzero)}, (example,)))

    def _check_far_values(self, values: Floats, summary: ColumnSummary) -> None:
        if summary.low is None or summary.high is None:
            return
        is_far = (values < summary.low) | (values > summary.high)
        far_values = values[is_far]
        if not len(far_values):
            return
        self._doubts.append(_Doubt(is_far, f"{summary.name} is far outside its range"))

        is_date = summary.role == "date"
        remedy = "The model learnt from other dates." if is_date else "Check its unit, and look for gap codes."
        example = self._write_example(far_values, summary)
        counts = {"rows": len(far_values)}
        notice = Notice("values far out of range", _FAR_OUTSIDE + remedy, summary.name, counts, (example,))
        # A later file has later dates, so those are no cause for alarm.
        if self._is_alarming(len(far_values)) and not is_date:
            self.alarms.append(notice)
        else:
            self.warnings.append(notice)

    def _write_example(self, values: Floats, summary: ColumnSummary) -> str:
        """Return the middle one of the values, as text."""
        middle = float(np.sort(values)[len(values) // 2])
        return value_text(Feature(summary.name, summary.role), middle, self._words.encoder, _EXAMPLE_DIGITS)

    # Gaps

    def _check_gaps(self, source: Input, summary: ColumnSummary | None, n_watched_columns: int) -> None:
        name = source.name
        cells = self.columns.arrays[name]
        is_gap = (cells == GAP) if source.kind == "categorical" else np.isnan(cells)
        n_gaps = int(np.count_nonzero(is_gap))
        if not n_gaps:
            return
        # This sentence may quote a value from training, so the notices hold it as they would a cell.
        treatment = self._wording.gap_sentence(name)

        # Cells that could not be read are among the gaps. If they are many, their alarm is all that is said.
        is_unread = self._new.unread.get(name)
        if is_unread is not None and is_unread.any():
            self._doubts.append(_Doubt(is_unread, f"{name} cannot be read"))
            n_unread = int(is_unread.sum())
            if self._is_alarming(n_unread):
                counts = {"rows": n_unread, "all": self._new.count}
                self.alarms.append(Notice("cells that cannot be read", _UNREAD, name, counts, (treatment,)))
                return

        self.notices.append(Notice("gaps", _GAPS, name, {"rows": n_gaps}, (treatment,)))
        if summary:
            self._check_jump_in_gaps(summary, n_gaps, treatment, n_watched_columns)

    def _check_jump_in_gaps(self, summary: ColumnSummary, n_gaps: int, treatment: str, n_watched_columns: int) -> None:
        """Report a rise in the share of gaps that is both large enough to matter and beyond chance."""
        share_then = summary.n_gaps / summary.n_rows
        share_now = n_gaps / self._new.count
        if share_now < share_then + _NOTABLE_RISE_IN_GAPS:
            return
        counts_then = [summary.n_gaps, summary.n_rows - summary.n_gaps]
        counts_now = [n_gaps, self._new.count - n_gaps]
        if g_test_p_value(counts_then, counts_now) > FALSE_ALARM_RATE / n_watched_columns:
            return

        template = (
            f"$column is missing in {percent(share_now)} of these rows, against {percent(share_then)} in training."
            "< $quoted[raw]> Check how the file was exported."
        )
        notice = Notice("a jump in gaps", template, summary.name, {"rows": n_gaps}, (treatment,))
        if self._is_alarming(n_gaps, share_then):
            self.alarms.append(notice)
        else:
            self.warnings.append(notice)


def _drop_gaps_and_zeros(values: Floats) -> Floats:
    """Return the values that say something of a column's scale. Zero is the same in every unit."""
    return values[~np.isnan(values) & (values != 0)]


def _is_far_smaller(values: Floats, summary: ColumnSummary) -> bool:
    """Tell whether a column's numbers are on a much smaller scale than in training.

    That happens when per cents come as fractions, which may well lie within the range of training.
    """
    if summary.role != "value" or len(summary.edges) < _MIN_EDGES_FOR_SCALE:
        return False
    nonzero = _drop_gaps_and_zeros(values)
    if len(nonzero) < _MIN_VALUES_FOR_SCALE:
        return False

    # The edges lie near the deciles of training, and are all that the model knows of its sizes.
    sizes_then = np.abs(summary.edges)
    large_size_now = np.quantile(np.abs(nonzero), _NEARLY_ALL)
    is_near_usual = large_size_now * _ANOTHER_SCALE > np.median(sizes_then)
    passes_an_edge = large_size_now > sizes_then.min()
    return not (is_near_usual or passes_an_edge)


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
