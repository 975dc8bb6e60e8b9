"""Reads an edited rate sheet, and finds the run's sheet that it came from."""

from collections.abc import Sequence
from dataclasses import replace

from ndt_core.decision.decision import Decision
from ndt_core.decision.own.columns import encoder_for, reader_for
from ndt_core.errors import InputError
from ndt_core.models.description.rate_lines import RateLine
from ndt_core.models.family import ModelPath
from ndt_core.models.forms.rate_sheet import RateSheet
from ndt_core.models.registry import RATE_SHEET
from ndt_core.models.rules_file.sheet_changes import lines_apart, sheet_changes
from ndt_core.models.rules_file.sheet_fitting import SheetFitter, has_open_numbers, worded_by_rows
from ndt_core.models.rules_file.sheet_reading import TypedSheet, read_sheet
from ndt_core.models.rules_file.sheet_syntax import OPEN, parse_sheet
from ndt_core.models.training_data import TrainingData
from ndt_core.study.problem import Problem
from ndt_core.tables.encoding.encoder import Encoder


def read_sheet_edit(problem: Problem, text: str) -> tuple[TypedSheet, Encoder]:
    """Return an edited sheet, and the encoder of all the columns that a sheet of this run may read."""
    if problem.classes:
        raise InputError("These rules are a rate sheet's, which predicts a number. For classes, edit the scorecard.")
    parsed = parse_sheet(text)
    encoder = encoder_for(problem, with_left_out=False, rules=parsed.card_text)
    return read_sheet(parsed, reader_for(problem, encoder)), encoder


def columns_read(lines: Sequence[RateLine]) -> list[str]:
    """Return every column that some lines read."""
    return [feature.column for line in lines for feature in line.features]


def fit_edited_sheet(typed: TypedSheet, base: RateSheet, data: TrainingData) -> RateSheet:
    """Return the edited sheet with all its numbers.

    The start of `base` was right for its own lines. So if that start was left as it stood while a line was added,
    removed or left open, it is fitted again. Any other start is the analyst's word.
    """
    has_other_lines = lines_apart(typed.lines, base.lines) > 0 or any(map(has_open_numbers, typed.lines))
    if has_other_lines and typed.start == base.start:
        typed = replace(typed, start=OPEN)
    return SheetFitter(typed, data).completed()


def edits_between(base: RateSheet, edited: RateSheet, data: TrainingData, encoder: Encoder) -> list[str]:
    """Say how an edited sheet differs from its base. `data` has all the columns of both."""
    base_lines = tuple(worded_by_rows(line, data.train.columns) for line in base.lines)
    return sheet_changes(replace(base, lines=base_lines), edited, encoder)


def base_sheet_step(path: ModelPath[RateSheet], decision: Decision, typed: TypedSheet) -> int:
    """Return the step of the run's sheet that this one was edited from.

    A page says which that was. For a file it is the sheet with the same start, as each size has its own, or else with
    the likest lines. Of several it is the one that is offered.
    """
    steps = range(len(path.sizes))
    if decision.choices.editing:  # A sheet's text may have been pasted over that of a longer card.
        return min(decision.choices.editing.step, steps[-1])
    offered = decision.offered.get(RATE_SHEET.name)

    def remoteness(step: int) -> tuple[bool, int, bool]:
        sheet = path.model(step)
        is_offered = offered is not None and step == offered.step
        return sheet.start != typed.start, lines_apart(typed.lines, sheet.lines), not is_offered

    return min(steps, key=remoteness)
