"""Today's policy as a model: the analyst's rules as they stand, scored on the contenders' test rows."""

import math
from dataclasses import replace

import numpy as np

from ndt_core.arrays import Floats
from ndt_core.decision.acting import with_consequences
from ndt_core.decision.candidate import OWN_IDENTITIES, POLICY, Candidate, Comparison
from ndt_core.decision.decision import Decision
from ndt_core.decision.goal import Goal
from ndt_core.decision.own.columns import encoder_for, reader_for
from ndt_core.decision.own.comparing import comparable_candidates, compare
from ndt_core.decision.refitter import Refitter
from ndt_core.errors import InputError
from ndt_core.models.design import target_matrix, target_scaling
from ndt_core.models.directions import Directions
from ndt_core.models.families.scorecard.fit import TrainingSet
from ndt_core.models.forms.card import Card, turned
from ndt_core.models.rules_file.fitting import card_of, fit_line, with_fitted_points
from ndt_core.models.rules_file.lines import RuleLine
from ndt_core.models.rules_file.reading import RulesFile
from ndt_core.models.training_data import TrainingData
from ndt_core.study.differences import interval_from_repetitions, interval_from_rows
from ndt_core.study.fold import Fold
from ndt_core.study.problem import Problem
from ndt_core.study.scoreboard import Scoreboard
from ndt_core.study.splits import draw_split
from ndt_core.study.study import Study
from ndt_core.tables.encoding.encoder import Encoder
from ndt_core.tasks.class_rule import ClassRule
from ndt_core.tasks.decision_rule import DecisionRule
from ndt_core.tasks.estimate import Estimate, of_rows, t_quantile
from ndt_core.tasks.scores import score_intervals
from ndt_core.wording import quote

_LONGEST_ODDS = 20  # as log-odds, so that a pass mark still parts the probabilities


def read_policy(problem: Problem, text: str, goal: Goal | None) -> tuple[RulesFile, Encoder]:
    """The rules with the class that they are for, if that is said anywhere, and the columns that they read."""
    encoder = encoder_for(problem, with_left_out=True, rules=text)
    rules = reader_for(problem, encoder).read(text)
    if rules.cut:
        rules.towards = rules.towards or rules.cut.event
        if goal and goal.event != rules.cut.event:
            raise InputError(
                f"The policy's cut-off is for {quote(rules.cut.event)}, and the event is {quote(goal.event)}. "
                'Make them the same class, or remove the line "act from".'
            )
    rules.towards = rules.towards or (goal.event if goal else None)
    if len(problem.classes) > 2 and not rules.by_class and rules.towards is None:
        raise InputError(
            "With more than two classes a policy needs an event. Name the class to act on, or add a line such as "
            f'"points for {problem.classes[0]}".'
        )
    return rules, encoder.for_columns(test.bands.column for line in rules.lines for test in line.tests)


def _at_real_shares(data: TrainingData, event: int | None = None) -> TrainingSet:
    """The training rows at the classes' real shares. With an `event`, all the other classes are one."""
    wanted, weights = target_matrix(data, data.train), data.train.importance
    lesson = TrainingSet.of(data, (data.train.columns, wanted, np.ones(len(wanted)) if weights is None else weights))
    return lesson if event is None else replace(lesson, y=wanted.T[[event]])


def _likelier_class(rules: RulesFile, data: TrainingData) -> int:
    """Of two classes, the one that is commoner where the points are high, or the rarer one if there are none yet."""
    card = card_of([RuleLine(each.tests, each.points or (0,)) for each in rules.lines], 1, data.train.columns, False)
    totals, second = card.totals(data.train.columns)[:, 0], data.train.targets == 1
    lead = totals[second].mean() - totals[~second].mean()
    return int(lead > 0 if lead else second.mean() <= 0.5)


def _for_a_number(rules: RulesFile, data: TrainingData) -> Card:
    lesson, scaling = _at_real_shares(data), target_scaling(data)
    assert scaling is not None
    scale = float(scaling.scale[0])
    each_point = rules.each_point or (None if rules.start_at is None else 1.0)
    lines = with_fitted_points(rules.lines, 1, lesson, each_point and each_point / scale, Directions())
    card = card_of(lines, 1, lesson.columns, True)
    totals = card.totals(lesson.columns)
    slope = each_point or float(f"{fit_line(lesson, totals)[0] * scale:.3g}")
    rest = np.average(data.train.targets - slope * totals[:, 0], weights=data.train.importance)
    start = float(f"{rest:.6g}") if rules.start_at is None else rules.start_at
    return replace(card, slope=slope, intercept=start)


def _for_each_class(rules: RulesFile, data: TrainingData) -> Card:
    lesson, width = _at_real_shares(data), data.task.outputs
    card = card_of(with_fitted_points(rules.lines, width, lesson, None, Directions()), width, lesson.columns, False)
    return replace(card, start=rules.starts or card.start)


def _for_one_class(rules: RulesFile, data: TrainingData, event: int) -> Card:
    """A card whose highest score is the event's just where the total reaches the pass mark."""
    lesson, classes = _at_real_shares(data, event), data.task.outputs
    lines = with_fitted_points(rules.lines, 1, lesson, None, Directions())
    card, mark = card_of(lines, 1, lesson.columns, False), 1 if rules.act_from is None else int(rules.act_from)
    if rules.act_from is None and all(line.points is None for line in rules.lines):
        weighted = replace(lesson, sample_weight=data.train.weights)
        slope, (offset,) = fit_line(weighted, card.totals(lesson.columns))
        mark = int(np.clip(math.ceil(-offset / slope), -10_000, 10_000))
    if classes == 2:
        return (
            replace(card, intercept=0.5 - mark)
            if event
            else replace(card, blocks=turned(card.blocks), intercept=mark - 0.5)
        )
    # The rows that are not acted on get the commonest other class, and a tie goes to the first class.
    own = np.eye(classes, dtype=np.intp)[event]
    other = int((np.bincount(data.train.targets, minlength=classes) - own * len(data.train)).argmax())
    start = np.full(classes, mark - 2)
    start[event], start[other] = 0, mark - (other < event)
    blocks = tuple(replace(each, points=each.points * own, usual=each.usual * own) for each in card.blocks)
    return Card(blocks, tuple((start - start.min()).tolist()), 1.0, 0.0, False)


def _fitted(rules: RulesFile, data: TrainingData) -> tuple[Card, DecisionRule]:
    """What the rules predict is theirs alone. The training rows only give each total its probability."""
    classes = data.task.classes
    if not classes:
        return _for_a_number(rules, data), data.decision_rule
    event = None if rules.towards is None else classes.index(rules.towards)
    card = _for_each_class(rules, data) if event is None or rules.by_class else _for_one_class(rules, data, event)
    slope, offsets = fit_line(_at_real_shares(data), card.totals(data.train.columns), rules.each_point)
    slope = rules.each_point or slope  # to the last digit
    if rules.offsets:
        offsets = np.array(rules.offsets)
    card = replace(card, slope=slope, intercept=slope * card.intercept)
    shifts = np.append(0, offsets - card.intercept) if len(classes) == 2 else offsets
    weights = np.exp(-shifts.clip(-_LONGEST_ODDS, _LONGEST_ODDS))
    return card, ClassRule(classes, tuple(weights.tolist()), event)


def _test_scores(rules: RulesFile, card: Card, fold: Fold) -> Floats:
    """Whatever is fitted is fitted again on this fold's training rows, so that no test row flatters it."""
    learns = any(line.points is None for line in rules.lines) or (card.is_number and rules.start_at is None)
    return fold.test_scores(_fitted(rules, fold.data)[0] if learns else card)


def _gain_in_repetitions(
    board: Scoreboard, rival: Candidate, policy_scores: Floats, held_out: Comparison, units: int
) -> Estimate:
    """Return what the rival's kind of model gains over the policy in the repetitions.

    The comparison on the held-out rows, which are `units` rows or groups, shows how much the rows sway that gain.
    """
    differences = board.step_scores(rival.name, rival.step) - policy_scores
    if board.variance is None or not held_out.gain.has_interval:
        return interval_from_repetitions(differences, board.test_to_train, board.plan.sample_rows)
    variance = (held_out.gain.half_width / t_quantile(units)) ** 2 * units / board.variance.units
    return interval_from_rows(differences, variance, board.variance.units, board.plan.sample_rows)


def _acting_rule(rule: DecisionRule, rules: RulesFile, goal: Goal | None) -> DecisionRule:
    """Return the decision rule with the policy's event and cut-off."""
    if not isinstance(rule, ClassRule):
        return rule
    rule = rule.acting(goal.event if goal else rules.towards)
    if rules.cut:
        rule = rule.acting(*rules.cut)
    if len(rule.classes) == 2:
        # A score of zero is half a point from the pass mark, so no total lies on this cut-off.
        rule = replace(rule, cutoff=float(rule.probabilities(np.zeros(2))[rule.event]))
    return rule


def policy_candidate(study: Study, refitter: Refitter, decision: Decision, text: str) -> Candidate:
    """Return the policy that the rules in `text` describe, compared with the decision's candidates."""
    problem = refitter.problem
    goal = decision.choices.goal

    # Read the rules as a card.
    rules, encoder = read_policy(problem, text, goal)
    card_fitter = refitter.reading(encoder)
    if len(problem.classes) == 2 and rules.towards is None:
        rules.towards = problem.classes[_likelier_class(rules, card_fitter.fold.data)]
    card, rule = _fitted(rules, card_fitter.fold.data)
    rule = card_fitter.with_ranges(card, _acting_rule(rule, rules, goal))
    policy = with_consequences(refitter, card_fitter.describe(card, rule, 0, OWN_IDENTITIES[POLICY]), goal)

    # Score it on the test rows of every repetition, as the contenders were.
    splits = [draw_split(problem, record.index) for record in study.records]
    scores = np.empty(len(splits))
    for index, split in enumerate(splits):
        fold = card_fitter.fold_for(split)
        scores[index] = fold.measure(fold.test, _test_scores(rules, card, fold))

    # The interval of its score comes from all the rows that were ever tested.
    tested = np.unique(np.concatenate([split.test for split in splits]))
    intervals = score_intervals(
        problem.targets[tested],
        card.scores(encoder.encode(problem.all_cells, tested)),
        of_rows(problem.groups, tested),
        of_rows(problem.weights, tested),
    )
    score = Estimate.around(float(scores.mean()), intervals[problem.metric].half_width, highest=1)

    units = len(refitter.fold.test)
    if refitter.held_out_groups is not None:
        units = len(np.unique(refitter.held_out_groups))
    gains = {}
    for rival in comparable_candidates(refitter, decision):
        held_out = compare(refitter, rival, policy, goal)
        gains[rival.key] = replace(held_out, gain=_gain_in_repetitions(study.board, rival, scores, held_out, units))
    return replace(policy, score=score, gains=gains)
