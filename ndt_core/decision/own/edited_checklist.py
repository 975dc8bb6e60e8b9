"""An edit of the run's checklist, which stays a checklist for as long as each of its lines is worth one point."""

from dataclasses import replace

import numpy as np

from ndt_core.decision.candidate import EDITED, Candidate
from ndt_core.decision.choices import Choices
from ndt_core.decision.own.checklist import family_for, with_count
from ndt_core.decision.refitter import Refitter
from ndt_core.models.description.column_tests import ColumnTest
from ndt_core.models.model import Identity
from ndt_core.models.rules_file.fitting import with_manner
from ndt_core.models.rules_file.lines import blocks_of, lines_of, plainest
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
    # The lines on one column add up to one question. It has a box for each point that an answer can reach.
    boxes = []
    for block in blocks_of(rules.lines, 1):
        points = block.points[:, 0]
        if points.min() > 0:  # Every row would tick such a box.
            return []
        for reached in range(1, points.max() + 1):
            boxes.append(plainest(ColumnTest(block.bands, frozenset(np.flatnonzero(points >= reached).tolist()))))
    return boxes


def edited_checklist(refitter: Refitter, boxes: list[ColumnTest], choices: Choices) -> Candidate:
    """Return the checklist of these boxes, with its chances and its count fitted on the refitter's rows."""
    data = refitter.fold.data
    worded = [replace(box, bands=with_manner(box.bands, data.train.columns)) for box in boxes]
    card = family_for(refitter.problem, choices).checklist_of(worded, data)
    return with_count(refitter, card, choices, EDITED_CHECKLIST)
