"""Today's policy as a model: the analyst's rules as they stand, scored on the contenders' test rows or a test file."""

from dataclasses import replace

import numpy as np

from ndt_core.arrays import Floats
from ndt_core.decision.acting import with_consequences
from ndt_core.decision.candidate import OWN_IDENTITIES, POLICY, Candidate, Comparison
from ndt_core.decision.decision import Decision
from ndt_core.decision.goal import Goal
from ndt_core.decision.own.columns import check_unambiguous, columns_asked_about, encoder_for, reader_for
from ndt_core.decision.own.comparing import comparable_candidates, compare, with_standing
from ndt_core.decision.own.scaled_rules import check_scaled_policy, fitter_for_rules
from ndt_core.decision.refitter import Refitter
from ndt_core.errors import InputError
from ndt_core.models.forms.card import Card
from ndt_core.models.rules_file.reach import refuse_idle_lines
from ndt_core.models.rules_file.reading import RulesFile
from ndt_core.models.rules_file.review import check_zone, with_zone
from ndt_core.models.rules_file.sheet_syntax import is_rate_sheet
from ndt_core.models.rules_file.writing import name_text
from ndt_core.study.differences import interval_from_repetitions, interval_from_rows
from ndt_core.study.holdout.rows import Holdout
from ndt_core.study.problem import Problem
from ndt_core.study.scoreboard import Scoreboard
from ndt_core.study.splits import RowSplit, draw_split
from ndt_core.study.study import Study
from ndt_core.tables.encoding.encoder import Encoder
from ndt_core.tasks.estimate import Estimate, of_rows, t_quantile
from ndt_core.tasks.scores import score_intervals
from ndt_core.wording import quote

_READ_FOR_OTHER_CLASS = (
    "These rules name no class. They are read as picking out {label}, which is clearly commoner where they hold. If "
    'that is wrong, add the line "{line}".'
)


def _read_policy(problem: Problem, text: str, goal: Goal | None) -> tuple[RulesFile, Encoder]:
    """Return a policy's rules, and the encoder of the columns that they read.

    The rules' `towards` is filled in from their cut-off or else from the goal, if they do not give it themselves. Of
    two classes it is left open, for `complete_policy` to settle.
    """
    encoder = encoder_for(problem, with_left_out=True, rules=text)
    rules = reader_for(problem, encoder).read(text)
    check_scaled_policy(rules, problem.classes, goal)
    if rules.cut and goal and goal.event != rules.cut.event:
        raise InputError(
            f"The policy's cut-off is for {quote(rules.cut.event)}, and the event is {quote(goal.event)}. "
            'Make them the same class, or remove the line "act from".'
        )
    if not rules.towards and rules.cut:
        rules.towards = rules.cut.event
    if not rules.towards and goal and len(problem.classes) > 2:
        rules.towards = goal.event
    if len(problem.classes) > 2 and not rules.by_class and rules.towards is None:
        raise InputError(
            "With more than two classes a policy needs an event. Name the class to act on, or add a line such as "
            f'"points for {problem.classes[0]}".'
        )
    if rules.refer:
        check_zone(rules.refer, len(problem.classes), _typed_pass_mark(rules), rules.cut.cutoff if rules.cut else None)
    return rules, encoder.for_columns(columns_asked_about(rules))


def _typed_pass_mark(rules: RulesFile) -> float | None:
    if rules.act_below is not None:
        return rules.act_below
    return rules.act_from


def check_policy(problem: Problem, text: str, goal: Goal | None, holdout: Holdout | None = None) -> None:
    """Refuse a policy that the analyst has just handed over, if it cannot be read or is hardly what was meant."""
    if is_rate_sheet(text):
        raise InputError(
            "These rules are a rate sheet's, and a policy is a card. Give them as the edited model instead, which is "
            "compared with the model to take too."
        )
    check_unambiguous(problem, text)
    rules, encoder = _read_policy(problem, text, goal)
    refuse_idle_lines(text, rules, encoder.encode(problem.all_cells, np.arange(len(problem.targets))))
    if holdout is not None:
        holdout.require(encoder.by_name)


def with_its_class(refitter: Refitter, text: str, picked_out: str | None, goal: Goal | None) -> str:
    """Return a policy's text with a line that names the class which its points speak for, if it lacks one.

    That is the class `picked_out`, or else the one that it is read for now. No later goal can then turn it round.
    """
    problem = refitter.problem
    if not problem.classes or is_rate_sheet(text):
        return text
    encoder = encoder_for(problem, with_left_out=True, rules=text)
    rules = reader_for(problem, encoder).read(text)
    if rules.by_class:
        return text
    if rules.towards and picked_out not in (None, rules.towards):
        raise InputError(
            f"You chose {quote(picked_out)}, but a line of the rules says that their points are for "
            f"{quote(rules.towards)}. Change or remove that line."
        )
    if rules.towards:
        return text

    if picked_out is None:
        rules, encoder = _read_policy(problem, text, goal)
        picked_out = fitter_for_rules(refitter.reading(encoder).fold.data, rules).complete_policy(rules, goal).towards
    assert picked_out is not None
    return f"{text}points for {name_text(picked_out)}\n"


def _scores_by_split(card_refitter: Refitter, rules: RulesFile, card: Card, splits: list[RowSplit]) -> Floats:
    """Return the policy's score on the test rows of each split.

    Whatever the rules leave open is fitted again on the split's training rows, so that no test row flatters it.
    """
    scores = np.empty(len(splits))
    for index, split in enumerate(splits):
        fold = card_refitter.fold_for(split)
        card_fitter = fitter_for_rules(fold.data, rules)
        tested_card = card
        if card_fitter.policy_learns(rules):
            tested_card, _ = card_fitter.fit_policy(rules, goal=None)
        scores[index] = fold.measure(fold.test, fold.test_scores(tested_card))
    return scores


def _mean_score(problem: Problem, card: Card, encoder: Encoder, splits: list[RowSplit], scores: Floats) -> Estimate:
    """Return the mean of the policy's `scores` on the splits, with an interval from all the rows that those test."""
    tested = np.unique(np.concatenate([split.test for split in splits]))
    if problem.drawn_shares:  # The tested rows then hold too many of a rare class.
        tested = np.arange(len(problem.targets))
    intervals = score_intervals(
        problem.targets[tested],
        card.scores(encoder.encode(problem.all_cells, tested)),
        of_rows(problem.groups, tested),
        of_rows(problem.weights, tested),
        problem.metric,
    )
    return Estimate.around(float(scores.mean()), intervals[problem.metric].half_width, highest=1)


def _count_held_out_units(refitter: Refitter) -> int:
    """Return the number of held-out groups, or of held-out rows where there are no groups."""
    if refitter.held_out_groups is None:
        return len(refitter.fold.test)
    return len(np.unique(refitter.held_out_groups))


def _gain_in_repetitions(
    board: Scoreboard, rival: Candidate, policy_scores: Floats, held_out: Comparison, n_held_out_units: int
) -> Estimate:
    """Return what the rival's kind of model gains over the policy in the repetitions.

    The study has no variance by rows for the policy, so the comparison on the held-out rows stands in for it. The
    variance of a mean falls with the number of rows or groups, so it is scaled from the held-out ones to the study's.
    """
    differences = board.step_scores(rival.name, rival.step) - policy_scores
    if board.variance is None or not held_out.gain.has_interval:
        return interval_from_repetitions(differences, board.test_to_train, board.plan.sample_rows)
    held_out_error = held_out.gain.half_width / t_quantile(n_held_out_units)
    n_study_units = board.variance.units
    if board.plan.drawn_shares:  # A whole quarter is then held out, and the study tests all the rare rows.
        n_study_units = 4 * n_held_out_units
    variance = held_out_error**2 * n_held_out_units / n_study_units
    return interval_from_rows(differences, variance, board.variance.units, board.plan.sample_rows)


def policy_candidate(study: Study, refitter: Refitter, decision: Decision, text: str) -> Candidate:
    """Return the policy that the rules in `text` describe, compared with the decision's candidates."""
    problem = refitter.problem
    goal = decision.choices.goal

    # Read the rules as a card.
    rules, encoder = _read_policy(problem, text, goal)
    card_refitter = refitter.reading(encoder)
    card_fitter = fitter_for_rules(card_refitter.fold.data, rules)
    names_its_class = rules.towards is not None
    rules = card_fitter.complete_policy(rules, goal)
    card, rule = card_fitter.fit_policy(rules, goal)
    rule = card_refitter.with_ranges(card, rule)
    policy = card_refitter.describe(card, rule, 0, OWN_IDENTITIES[POLICY])
    if rules.refer:
        policy = replace(policy, model=with_zone(policy.model, rules.refer, _typed_pass_mark(rules)))
    if goal and not names_its_class and rules.towards not in (None, goal.event):
        remark = _READ_FOR_OTHER_CLASS.format(label=quote(rules.towards), line=f"points for {name_text(goal.event)}")
        policy = replace(policy, model=replace(policy.model, remarks=(remark,)))
    policy = with_consequences(refitter, policy, goal)
    if refitter.holdout is not None:
        return with_standing(refitter, decision, policy, policy=None)

    # Score it on the test rows of every repetition, as the contenders were.
    splits = [draw_split(problem, record.index) for record in study.records]
    scores = _scores_by_split(card_refitter, rules, card, splits)

    # A rival's gain in score comes from the repetitions too. Its profit and its sides come from the held-out rows.
    n_held_out_units = _count_held_out_units(refitter)
    gains = {}
    for rival in comparable_candidates(refitter, decision):
        held_out = compare(refitter, rival, policy, goal)
        gain = _gain_in_repetitions(study.board, rival, scores, held_out, n_held_out_units)
        gains[rival.key] = replace(held_out, gain=gain)
    return replace(policy, score=_mean_score(problem, card, encoder, splits, scores), gains=gains)
