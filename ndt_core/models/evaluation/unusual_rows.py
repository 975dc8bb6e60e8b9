"""What an analyst should know about the rows that were scored: gaps, new levels, and values on another scale."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from ndt_core.arrays import Floats, Ints, Mask
from ndt_core.models.evaluation.column_summary import ColumnSummary
from ndt_core.models.evaluation.drift import FALSE_ALARMS, chance_of_difference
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

_MOST_OF_A_KIND, _MOST_PROBED = 12, 50
_A_JUMP = 0.05  # in the share of gaps
_MUCH = 0.1  # of the rows, beyond what training leads one to expect
_ANOTHER_SCALE = 8  # times the usual value, or that much smaller
CHANGED_BY_HAND = (
    "This model's file was changed after it was exported, so no score is promised for it and no direction is "
    "guaranteed. To change a card and keep a promise, edit its rules file and give that to a run."
)
_GAPS = "$column has a gap in $rows.< $quoted[raw]>"
_UNSEEN = "$column has a level that training did not see, or saw only once, in $rows<, such as $quoted>. "
_UNREAD = "$column cannot be read in $rows of #all, which are scored as gaps.< $quoted[raw]> Check how it was exported."


class Oddities:
    """`alarms` are about much of a column, `warnings` about a few doubtful values, and `notices` are routine."""

    def __init__(self, form: Form, words: Vocabulary, training: TrainingSummary | None, new: NewRows) -> None:
        self._form, self._words, self._new = form, words, new
        self._wording = wording_of(form.describe(words.encoder.by_name, words.decision), words)
        self.columns = words.encoder.encode(new.cells, count=new.count)
        self._marks = list[tuple[Mask, str]]()
        self._found: dict[str, list[Notice]] = {"alarms": [], "warnings": [], "notices": []}
        summaries = {each.name: each for each in training.columns} if training else {}
        used = {feature.column for feature in form.features}
        for source in (source for source in words.encoder.inputs if source.name in used):
            summary = summaries.get(source.name)
            if source.kind == "categorical":
                self._new_levels(source, summary)
            elif summary and not self._another_scale(summary):
                self._far_values(summary)
            self._gaps(source, summary, len(summaries))
        changed = [Notice("changed by hand", CHANGED_BY_HAND)] if training and training.changed_by_hand else []
        self.alarms, warnings, self.notices = map(_the_first, self._found.values())
        self.warnings = changed + warnings

    def check(self) -> Any:
        """For each row, the cells that could not be read, were never seen or are far from all that were."""
        texts = np.full(self._new.count, "", object)
        for rows, text in self._marks:
            codes, before = pd.factorize(texts[rows])
            texts[rows] = np.array([f"{each}; {text}" if each else text for each in before], object)[codes]
        return texts

    def _is_much(self, rows: int, expected: float = 0) -> bool:
        return rows >= (_MUCH + 2 * expected) * self._new.count

    def _new_levels(self, source: Input, summary: ColumnSummary | None) -> None:
        is_new = self.columns.arrays[source.name] == OTHER
        if not len(rows := np.flatnonzero(is_new)):
            return
        self._marks.append((is_new, f"{source.name} has a new level"))
        labels = pd.Series(self._new.cells[source.name][rows]).value_counts()
        alike = self._scored_like(source, rows[:_MOST_PROBED])
        words = f"{_UNSEEN}Those rows are scored as if it were {'$names[or]' if alike else 'none of the known levels'}."
        if is_much := self._is_much(len(rows), summary.counts[-2] / sum(summary.counts) if summary else 0):
            words += " If it is spelt differently here, spell it as in training."
        quoted = tuple(labels.index[labels > 0][:3])
        notice = Notice("unseen levels", words, source.name, {"rows": len(rows)}, quoted, alike)
        self._found["alarms" if is_much else "notices"].append(notice)

    def _scored_like(self, source: Input, rows: Ints) -> tuple[str, ...]:
        """The known levels that would give these rows the same scores."""
        levels = source.levels[:_MOST_PROBED]
        if not levels:  # Training saw no level twice, and the model asks only whether there is one.
            return ()
        some = self.columns.take(rows)
        many = some.take(np.tile(np.arange(len(rows)), len(levels)))
        arrays = {**many.arrays, source.name: np.repeat(np.arange(len(levels)), len(rows))}
        scores = self._form.scores(Columns(many.inputs, arrays, len(many))).reshape(len(levels), len(rows), -1)
        same = np.isclose(scores, self._form.scores(some), rtol=1e-9, atol=1e-12).all(axis=(1, 2))
        return tuple(level for level, is_same in zip(levels, np.ravel(same), strict=True) if is_same)

    def _gaps(self, source: Input, summary: ColumnSummary | None, columns: int) -> None:
        array, name, rows = self.columns.arrays[source.name], source.name, self._new.count
        if not (missing := int(np.count_nonzero(array == GAP if source.kind == "categorical" else np.isnan(array)))):
            return
        treatment = self._wording.gap_sentence(name)  # it may quote a value from training
        if (unread := self._new.unread.get(name)) is not None and unread.any():
            self._marks.append((unread, f"{name} cannot be read"))
            if self._is_much(int(unread.sum())):
                counts = {"rows": int(unread.sum()), "all": rows}
                self._found["alarms"].append(Notice("cells that cannot be read", _UNREAD, name, counts, (treatment,)))
                return
        gaps = Notice("gaps", _GAPS, name, {"rows": missing}, (treatment,))
        self._found["notices"].append(gaps)
        before, trained = (summary.counts[-1], sum(summary.counts)) if summary else (1, 1)
        if missing / rows < before / trained + _A_JUMP:
            return
        if chance_of_difference([before, trained - before], [missing, rows - missing]) <= FALSE_ALARMS / columns:
            now, then = percent(missing / rows), percent(before / trained)
            words = f"$column is missing in {now} of these rows, against {then} in training.< $quoted[raw]>"
            jump = replace(gaps, kind="a jump in gaps", template=f"{words} Check how the file was exported.")
            self._found["alarms" if self._is_much(missing, before / trained) else "warnings"].append(jump)

    def _example(self, summary: ColumnSummary, values: Floats) -> str:
        middle = float(np.sort(values)[len(values) // 2])
        return value_text(Feature(summary.name, summary.role), middle, self._words.encoder, 6)

    def _another_scale(self, summary: ColumnSummary) -> bool:
        """As when per cents come as fractions, which may well lie within the range of training."""
        values = self.columns.measured(summary.name, summary.role)
        known = values[~np.isnan(values) & (values != 0)]
        if summary.role != "value" or len(summary.edges) < 3 or len(known) < 10:
            return False
        usual, now = np.median(np.abs(summary.edges)), np.quantile(np.abs(known), 0.9)
        if now * _ANOTHER_SCALE > usual or now > np.abs(summary.edges).min():
            return False
        self._marks.append((~np.isnan(values), f"{summary.name} is on another scale"))
        words = (
            "$column is far smaller here than in training<, with values such as $quoted>. Its $rows are scored as they "
            "stand, and so as if nearly all were close to 0. Check its unit: per cents may have become fractions."
        )
        example = self._example(summary, known)
        self._found["alarms"].append(Notice("another scale", words, summary.name, {"rows": len(known)}, (example,)))
        return True

    def _far_values(self, summary: ColumnSummary) -> None:
        if summary.low is None or summary.high is None:
            return
        values: Floats = self.columns.measured(summary.name, summary.role)
        if not len(far := values[is_far := (values < summary.low) | (values > summary.high)]):
            return
        self._marks.append((is_far, f"{summary.name} is far outside its range"))
        is_date = summary.role == "date"
        remedy = "The model learnt from other dates." if is_date else "Check its unit, and look for gap codes."
        words = "$column is far outside its range in training in $rows<, with values such as $quoted>"
        words += f". They are scored as they stand, so those predictions may be wrong. {remedy}"
        notice = Notice(
            "values far out of range", words, summary.name, {"rows": len(far)}, (self._example(summary, far),)
        )
        self._found["alarms" if self._is_much(len(far)) and not is_date else "warnings"].append(notice)


def _the_first(notices: list[Notice]) -> list[Notice]:
    """Of each kind."""
    found = []
    for kind in dict.fromkeys(each.kind for each in notices):
        own = [each for each in notices if each.kind == kind]
        more = Notice(kind, f"$more_columns have {kind}.", None, {"more_columns": len(own) - _MOST_OF_A_KIND})
        found += own if len(own) < _MOST_OF_A_KIND + 2 else [*own[:_MOST_OF_A_KIND], more]
    return found
