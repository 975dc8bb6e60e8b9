"""The rate sheet's path: one step for each further line."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import chain

import numpy as np

from ndt_core.models.directions import Directions
from ndt_core.models.families.rate_sheet.drafts import finest_drafts
from ndt_core.models.families.rate_sheet.fit import CodedRows
from ndt_core.models.families.rate_sheet.rounding import round_sheet
from ndt_core.models.families.rate_sheet.selection import Candidates, DraftSheet, select_lines
from ndt_core.models.family import Family, ModelPath, SizeControl
from ndt_core.models.forms.rate_sheet import RateSheet
from ndt_core.models.training_data import EncodedRows, TrainingData
from ndt_core.tables.encoding.columns import Columns
from ndt_core.tasks.losses import Loss
from ndt_core.wording import count

MOST_LINES = 16
_LINES_HELP = "The most lines on the sheet. It stays shorter where a further one would add nothing."
_LINES_TO_CHOOSE_A_LINK = 8
_ROWS_TO_CHOOSE_A_LINK = 10_000  # at most, where the fits that choose it are of no further use


@dataclass(frozen=True)
class RateSheetFamily(Family):
    """Sheets that add or that multiply, whichever does better on the validation rows."""

    can_be_directed = True
    can_be_shaped = True
    controls = (SizeControl("lines", "Lines", _LINES_HELP, MOST_LINES),)

    def sheet(self, data: TrainingData, lines: int) -> RateSheet:
        """Return the sheet of at most this many lines, which may be more than the path has."""
        *_, longest = self._drafts(data, lines)
        return round_sheet(longest)

    def fit_path(self, data: TrainingData) -> ModelPath[RateSheet]:
        drafts = self._drafts(data, MOST_LINES)
        # Each size gets the last draft that is no longer, as a later one may be both shorter and better.
        draft_by_size: dict[int, DraftSheet] = {}
        for draft in drafts:
            shortest = draft.questions()
            if shortest == len(draft.required):  # It also stands for the sizes that have no room for those lines.
                shortest = 1
            draft_by_size.update(dict.fromkeys(range(shortest, MOST_LINES + 1), draft))
        rounded = {draft: round_sheet(draft) for draft in set(draft_by_size.values())}
        sheets = [rounded[draft] for draft in draft_by_size.values()]
        settings = [count(len(sheet.lines), "line") for sheet in sheets]
        return ModelPath.of(sheets, settings, data)

    def can_ask_about(self, column: Columns, directions: Directions) -> bool:
        return any(draft.parts_values for draft in finest_drafts(column, directions))

    def _select(self, data: TrainingData, most_lines: int, loss: Loss) -> Iterator[DraftSheet]:
        directions = self.directions(data)
        key = ("rate sheet candidates", bool(directions))
        candidates = data.shared(key, lambda: Candidates(data.train.columns, directions))
        return select_lines(candidates, CodedRows.of(data.train, loss), most_lines, self.shape)

    def _drafts(self, data: TrainingData, most_lines: int) -> Iterator[DraftSheet]:
        """Return ever better sheets, under the loss whose first few lines do best on the validation rows."""
        losses = data.task.losses_to_try(data.train.targets)
        if len(losses) == 1:
            return self._select(data, most_lines, losses[0])
        trial = data.with_validation()
        if trial.validation is None:
            return self._select(data, most_lines, losses[0])

        if trial is not data and len(trial.train) > _ROWS_TO_CHOOSE_A_LINK:
            rows = data.random("link").choice(len(trial.train), _ROWS_TO_CHOOSE_A_LINK, replace=False)
            trial = replace(trial, train=trial.train.take(rows))
        assert trial.validation is not None
        selections = [self._select(trial, most_lines, loss) for loss in losses]
        openings = [_first_drafts(selection) for selection in selections]
        errors = [_squared_error(round_sheet(opening[-1]), trial.validation) for opening in openings]
        best = int(np.argmin(errors))
        if trial is data:
            return chain(openings[best], selections[best])
        return self._select(data, most_lines, losses[best])


def _first_drafts(selection: Iterator[DraftSheet]) -> list[DraftSheet]:
    """Take from a selection as many sheets as it takes to choose a link."""
    drafts = []
    for draft in selection:
        drafts.append(draft)
        if draft.questions() >= _LINES_TO_CHOOSE_A_LINK:
            break
    return drafts


def _squared_error(sheet: RateSheet, rows: EncodedRows) -> float:
    unit = np.abs(rows.targets).max() or 1.0  # so that huge values do not overflow when squared
    errors = ((sheet.scores(rows.columns)[:, 0] - rows.targets) / unit).clip(-1e100, 1e100)
    return float(rows.training_weight @ errors**2)
