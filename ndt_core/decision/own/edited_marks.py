"""Where an edited card of two classes acts from.

An edit that only retouches a card keeps its pass mark, and after any other edit the mark is set again. A mark that the
analyst has typed is obeyed in either case.
"""

import math
import re
from dataclasses import replace

from ndt_core.decision.candidate import Candidate
from ndt_core.decision.choices import Choices
from ndt_core.decision.goal import Goal
from ndt_core.decision.own.columns import columns_asked_about, encoder_for, reader_for
from ndt_core.decision.own.pass_marks import acting_from, pass_mark_of
from ndt_core.decision.own.retouching import only_retouches
from ndt_core.decision.refitter import Refitter
from ndt_core.models.model import Model
from ndt_core.models.rules_file.lines import blocks_of
from ndt_core.models.rules_file.reading import RulesFile
from ndt_core.numerals import number, percent
from ndt_core.study.problem import Problem

_MARK_LINE = re.compile(
    r"^[ \t]*act\s+(from|below)[ \t:]+[-−–+]?\s*\d[\d.,]*[ \t]*(#.*)?\r?$\n?", re.IGNORECASE | re.MULTILINE
)


def _counts_rows(goal: Goal | None) -> bool:
    """Return whether the goal is a share of the rows or of the events. A mark that stayed could miss it."""
    return goal is not None and (goal.capacity is not None or goal.sensitivity is not None)


def _typed_mark(rules: RulesFile, edited: Model) -> int | None:
    """Return the mark that the rules give, as a total of the edited card. One in other points than its own is none."""
    if rules.scale != edited.description.score_scale:
        return None
    if rules.scale is not None:
        return rules.act_below
    if rules.act_from is None:
        return None
    mark = math.ceil(rules.act_from)
    if rules.towards in (None, edited.classes[edited.decision_rule.favoured(0)]):
        return mark
    # The card is shown towards the other class. Each question then gives its most points less those that were typed.
    most_points = sum(int(block.points.max()) for block in blocks_of(rules.lines, 1) if block.parent is None)
    return most_points - mark + 1


def with_pass_mark(
    refitter: Refitter, rules: RulesFile, base: Candidate, edited: Candidate, goal: Goal | None
) -> tuple[Candidate, list[str]]:
    """Return the edited card with its pass mark, and a sentence on that if the rules' own mark is new or is not kept.

    `edited` comes with the mark that fitting gives it.
    """
    fitted_mark = pass_mark_of(edited.model)
    base_mark = pass_mark_of(base.model)
    if fitted_mark is None or base_mark is None:
        return edited, []

    typed_mark = _typed_mark(rules, edited.model)
    if rules.scale != edited.model.description.score_scale and (rules.act_from, rules.act_below) != (None, None):
        return edited, [f"The pass mark was in other points, so it was fitted again. It is {number(fitted_mark)}."]
    if gives_another_mark(rules, base.model):
        assert typed_mark is not None
        if typed_mark == fitted_mark:
            return edited, [f"Set the pass mark to {number(typed_mark)}."]
        obeying = acting_from(typed_mark, refitter, edited, goal)
        sentence = f"Set the pass mark to {number(typed_mark)}, where fitting would give {number(fitted_mark)}."
        return obeying, [f"{sentence}{_effect(edited, obeying)}"]

    if fitted_mark == base_mark:
        return edited, []
    if not _counts_rows(goal) and only_retouches(refitter.problem, rules, refitter.fold.encoder, base.model):
        return acting_from(base_mark, refitter, edited, goal), []
    if typed_mark is None:
        return edited, []
    return edited, [f"The pass mark was fitted again, and went from {number(base_mark)} to {number(fitted_mark)}."]


def gives_another_mark(rules: RulesFile, base: Model) -> bool:
    """Return whether the rules give a pass mark of the analyst's own, and not that which `base` was exported with."""
    typed_mark = rules.act_from if rules.scale is None else rules.act_below
    if typed_mark is None or len(base.classes) != 2 or rules.scale != base.description.score_scale:
        return False

    # It may have been exported with no goal, or with either class as the event. A scale has its own event.
    events = [event for event in base.classes if rules.towards in (None, event)]
    if rules.scale is not None:
        events = [base.classes[rules.scale.bad]]
    exported_marks = {pass_mark_of(base)}
    for event in events:
        exported_marks.add(pass_mark_of(replace(base, decision_rule=base.decision_rule.acting(event))))
    return math.ceil(typed_mark) not in exported_marks


def _effect(fitted: Candidate, obeying: Candidate) -> str:
    """Return a sentence, after a space, on what a typed mark does to a goal. With no goal, return no text."""
    before = fitted.consequences
    after = obeying.consequences
    if before is None or after is None or not after.events:
        return ""
    return (
        f" It then acts on {percent(after.acted_on / after.rows)} of the held-out rows, in place of "
        f"{percent(before.acted_on / before.rows)}, and catches {percent(after.caught / after.events)} of their "
        f"events, in place of {percent(before.caught / before.events)}."
    )


def with_mark_kept(problem: Problem, text: str, model: Model, choices: Choices) -> str:
    """Return a page's next edit of `model`, with that card's pass mark written in if the edit only retouches it.

    Each edit is read against the run's own card, so without this line a mark would not outlast a later retouch. The
    same holds for the base points of a card on a scale.
    """
    mark = pass_mark_of(model)
    if mark is None or not choices.edit:
        return text
    encoder = encoder_for(problem, with_left_out=False, rules=text)
    rules = reader_for(problem, encoder).read(text)
    if not only_retouches(problem, rules, encoder.for_columns(columns_asked_about(rules)), model):
        return text

    kept_lines = []
    if rules.scale is not None and rules.base_points is None:
        kept_lines.append(f"start with {int(model.description.start[0])}")
    goal_sets_mark = _counts_rows(choices.goal) and not _MARK_LINE.search(choices.edit)
    if not goal_sets_mark and not _MARK_LINE.search(text):
        kept_lines.append(f"act from {mark}" if rules.scale is None else f"act below {mark}")
    if not kept_lines:
        return text
    return "\n".join([text.rstrip(), "", *kept_lines, ""])


def with_marks_dropped(choices: Choices) -> Choices:
    """Return the choices with no pass mark in the edited card or in its earlier texts, so that a new goal sets it."""
    if not choices.edit:
        return choices
    editing = choices.editing
    if editing is not None:
        editing = replace(editing, earlier=tuple(_MARK_LINE.sub("", text) for text in editing.earlier))
    return replace(choices, edit=_MARK_LINE.sub("", choices.edit), editing=editing)
