"""Fits a checklist. It is no contender, but as a family it can be cross-validated for a goal as the contenders are."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ndt_core.errors import InputError
from ndt_core.models.description.column_tests import ColumnTest
from ndt_core.models.families.checklist.boxes import FEWEST_ROWS_OF_A_BOX, ColumnBoxes, LabelledRows, possible_boxes
from ndt_core.models.families.checklist.search import BoxSearch
from ndt_core.models.families.scorecard.fit import TrainingSet
from ndt_core.models.family import Family, ModelPath
from ndt_core.models.forms.card import Block, turned
from ndt_core.models.forms.checklist import Checklist
from ndt_core.models.rules_file.fitting import fit_line
from ndt_core.models.training_data import TrainingData
from ndt_core.tables.encoding.columns import Columns
from ndt_core.wording import count, listing

_WHAT_A_BOX_NEEDS = (
    f"A box must tick at least {FEWEST_ROWS_OF_A_BOX} of the fitted rows and leave as many, more of those that it "
    "ticks must be events, and it must obey any direction."
)


def _block_of(test: ColumnTest, columns: Columns) -> Block:
    """Return a box as a question, whose answers are worth 1 where they tick it."""
    points = np.zeros((len(test.bands), 1), np.intp)
    points[list(test.passing)] = 1
    return Block(test.bands, points, usual=test.holds(columns).mean(keepdims=True).round(2))


@dataclass(frozen=True)
class ChecklistFamily(Family):
    """A checklist for two classes, whose ticks speak for the class at place `event`. Its path has one step."""

    most_boxes: int = 7
    event: int = 1
    required: tuple[str, ...] = ()  # the columns that must each have a box

    def _labelled_rows(self, data: TrainingData) -> LabelledRows:
        train = data.train
        sample_weight = np.ones(len(train))
        if train.sample_weight is not None:
            sample_weight = train.sample_weight / train.sample_weight.mean()
        return LabelledRows(train.columns, train.targets == self.event, sample_weight)

    def _possible_boxes(self, data: TrainingData, rows: LabelledRows) -> list[ColumnBoxes]:
        towards_event = 1 if self.event == data.directions.event else -1
        possible: list[ColumnBoxes] = []
        for name, source in rows.columns.inputs.items():
            possible += possible_boxes(rows, source, towards_event * data.directions.sign(name))
        return possible

    def check(self, data: TrainingData) -> None:
        """Refuse rows that bear no box, or none on a required column."""
        if len(self.required) > self.most_boxes:
            raise InputError(
                f"The checklist must ask about {count(len(self.required), 'column')}, and each takes a box. Give it "
                f"at least {len(self.required)} boxes, or require fewer columns."
            )
        with_a_box = {boxes.binning.column for boxes in self._possible_boxes(data, self._labelled_rows(data))}
        if not with_a_box:
            raise InputError(f"No column gives a box for a checklist. {_WHAT_A_BOX_NEEDS} Ask for no checklist.")
        without_a_box = [column for column in self.required if column not in with_a_box]
        if without_a_box:
            raise InputError(
                f"The checklist can have no box on {listing(without_a_box)}. {_WHAT_A_BOX_NEEDS} Require other "
                "columns, or ask for no checklist."
            )

    def checklist_of(self, tests: Sequence[ColumnTest], data: TrainingData) -> Checklist:
        """Return the checklist that has a box for each test, with the line from its count to the log-odds."""
        columns = data.train.columns
        blocks = tuple(_block_of(test, columns) for test in tests)
        if self.event == 0:  # A card's score is always that of the second class.
            blocks = turned(blocks)
        checklist = Checklist(blocks, start=(0,), slope=1.0, intercept=0.0, is_number=False)
        slope, offsets = fit_line(TrainingSet.of(data), checklist.totals(columns))
        return replace(checklist, slope=float(slope), intercept=float(offsets[0]))

    def fit_path(self, data: TrainingData) -> ModelPath[Checklist]:
        rows = self._labelled_rows(data)
        boxes = BoxSearch(rows, self._possible_boxes(data, rows), self.required).run(self.most_boxes)
        return ModelPath.of([self.checklist_of([box.as_test() for box in boxes], data)], [""], data)
