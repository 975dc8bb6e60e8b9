"""An edit of the run's checklist, which stays a checklist for as long as each of its lines is worth one point."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ndt_core.decision.candidate import EDITED, Candidate
from ndt_core.decision.choices import Choices
from ndt_core.decision.own.checklist import family_for, with_count
from ndt_core.decision.refitter import Refitter
from ndt_core.models.description.column_tests import ColumnTest
from ndt_core.models.model import Identity
from ndt_core.models.rules_file.fitting import with_manner
from ndt_core.models.rules_file.lines import RuleLine, blocks_of, lines_of, plainest
from ndt_core.models.rules_file.reading import RulesFile

EDITED_CHECKLIST = Identity(EDITED, "Edited checklist", "the edited checklist")


def rules_of(checklist: Candidate) -> RulesFile:
    """Return what the checklist's own rules file says of its boxes."""
    model = checklist.model
    lines = [line for box_lines in lines_of(model.description.tables) for line in box_lines]
    return RulesFile(lines, towards=model.classes[model.decision_rule.favoured(0)])


def boxes_of(rules: RulesFile) -> list[ColumnTest]:
    """Return the test of each box that some rules describe, or none if they are not those of a checklist."""
    if any(len(line.tests) > 1 or line.points not in ((0,), (1,)) for line in rules.lines):
        return []
    boxes = []
    for lines in _lines_of_each_box(rules.lines):
        (block,) = blocks_of(lines, 1)
        is_ticked = block.points[:, 0] == 1
        if is_ticked.all():  # That would be no question.
            return []
        if is_ticked.any():
            boxes.append(plainest(ColumnTest(block.bands, frozenset(np.flatnonzero(is_ticked).tolist()))))
    return boxes


def _lines_of_each_box(lines: Sequence[RuleLine]) -> list[list[RuleLine]]:
    """Divide some lines into runs that each ask one question. No row can give two of a question's answers."""
    runs: list[list[RuleLine]] = []
    for line in lines:
        if runs and _are_answers_to_one_question([*runs[-1], line]):
            runs[-1].append(line)
        else:
            runs.append([line])
    return runs


def _are_answers_to_one_question(lines: Sequence[RuleLine]) -> bool:
    # With a point for each line, a row that passes two of them would get two.
    blocks = blocks_of([replace(line, points=(1,)) for line in lines], 1)
    return len(blocks) == 1 and blocks[0].points.max() == 1


def edited_checklist(refitter: Refitter, boxes: list[ColumnTest], choices: Choices) -> Candidate:
    """Return the checklist of these boxes, with its chances and its count fitted on the refitter's rows."""
    data = refitter.fold.data
    worded = [replace(box, bands=with_manner(box.bands, data.train.columns)) for box in boxes]
    card = family_for(refitter.problem, choices).checklist_of(worded, data)
    return with_count(refitter, card, choices, EDITED_CHECKLIST)
