"""The changes that a page can make to a rate sheet. Each gives the text of a rules file."""

from collections.abc import Collection, Sequence
from dataclasses import replace

from ndt_core.models.description.rate_lines import RateLine
from ndt_core.models.model import Model
from ndt_core.models.rules_file.sheet_fitting import SheetFitter
from ndt_core.models.rules_file.sheet_syntax import OPEN
from ndt_core.models.rules_file.sheet_writing import as_typed, sheet_text
from ndt_core.models.training_data import TrainingData
from ndt_core.tables.encoding.encoder import Encoder


class SheetEditor:
    """Edits one model's sheet. `encoder` has all the columns that a sheet of its run may read."""

    def __init__(self, model: Model, encoder: Encoder) -> None:
        self.sheet = as_typed(model)
        self.encoder = encoder

    def text(self) -> str:
        """Return the sheet as it stands."""
        return sheet_text(self.sheet, self.encoder)

    def _text_with(self, lines: Sequence[RateLine], start: float) -> str:
        return sheet_text(replace(self.sheet, lines=tuple(lines), start=start), self.encoder)

    def with_start(self, start: float) -> str:
        """Return the sheet with another start, which may be `OPEN`."""
        return self._text_with(self.sheet.lines, start)

    def numbers(self, index: int) -> list[float]:
        """Return the rates and then the amounts of one line, in the order of its parts."""
        line = self.sheet.lines[index]
        return [*(stretch.rate for stretch in line.stretches), *line.amounts]

    def with_numbers(self, index: int, numbers: Sequence[float]) -> str:
        """Return the sheet with other `numbers` on one line. Nothing else changes."""
        lines = list(self.sheet.lines)
        lines[index] = _with_numbers(lines[index], numbers)
        return self._text_with(lines, self.sheet.start)

    def refitted(self, indices: Collection[int]) -> str:
        """Return the sheet with the start, and the numbers of some lines, left to be fitted."""
        lines = list(self.sheet.lines)
        for index in indices:
            line = lines[index]
            numbers = [OPEN] * len(line.part_tests)
            if line.stretches and not line.bands.edges and not line.only_if:  # The start stands for "any value".
                numbers[len(line.stretches)] = 0.0
            lines[index] = _with_numbers(line, numbers)
        return self._text_with(lines, OPEN)

    def without(self, index: int) -> str:
        """Return the sheet without one line."""
        return self._text_with([line for place, line in enumerate(self.sheet.lines) if place != index], OPEN)

    def columns_to_add(self) -> list[str]:
        """Return the columns that have no line for all rows yet."""
        taken = {line.column for line in self.sheet.lines if not line.only_if}
        return [name for name in self.encoder.by_name if name not in taken]

    def adding(self, column: str, data: TrainingData) -> str:
        """Return the sheet with a line on a further column, which is fitted on `data`."""
        line = SheetFitter(replace(self.sheet, start=OPEN), data).further_line(column)
        return self._text_with([*self.sheet.lines, line], OPEN)


def _with_numbers(line: RateLine, numbers: Sequence[float]) -> RateLine:
    rates = numbers[: len(line.stretches)]
    stretches = tuple(replace(stretch, rate=rate) for stretch, rate in zip(line.stretches, rates, strict=True))
    return replace(line, stretches=stretches, amounts=tuple(numbers[len(stretches) :]))
