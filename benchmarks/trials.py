"""One analysis of a sample of rows, beside what its models really score on the rest of the population."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ndt_core.decision.choices import Choices
from ndt_core.decision.deciding import decide
from ndt_core.decision.refitter import Refitter
from ndt_core.decision.verdict import Verdict, provisional_verdict
from ndt_core.models.registry import NDT, SEED_TREE
from ndt_core.parallel.threads import single_threaded
from ndt_core.study.differences import row_variance
from ndt_core.study.fold import make_fold
from ndt_core.study.plan import make_plan
from ndt_core.study.problem import make_problem
from ndt_core.study.record import RowScores
from ndt_core.study.repetition import fit_rivals, record_of, sweep
from ndt_core.study.scoreboard import Scoreboard
from ndt_core.study.settings import MARGIN, Settings
from ndt_core.study.settling import possible_lengths, repeats_needed
from ndt_core.study.splits import draw_split
from ndt_core.study.study import Study
from ndt_core.tables.table import Table
from ndt_core.tasks.number_rule import NumberRule


@dataclass(frozen=True)
class Trial:
    boards: dict[str, Scoreboard]  # the same fitted models under each metric, the run's own first
    true_scores: pd.DataFrame  # [contender, metric]: the mean score of those very models on fresh rows
    range_coverage: float | None  # of a regression's 80% ranges, on the fresh rows

    @property
    def board(self) -> Scoreboard:
        return next(iter(self.boards.values()))

    @property
    def verdict(self) -> Verdict:
        return provisional_verdict(self.board)

    @property
    def true_price(self) -> float:
        scores = self.true_scores[self.board.plan.metric]
        kinds = scores.index.map(lambda name: self.board.contenders[name].kind)
        return scores[~kinds.isin(["rules", "baseline"])].max() - scores[kinds == "rules"].max()

    @property
    def firm_and_wrong(self) -> bool:
        """A yes where rules cost over the margin, a no where they cost under half of it, or a signal that is missed."""
        scores = self.true_scores[self.board.plan.metric]
        wrong = {"yes": self.true_price > MARGIN, "no": self.true_price < MARGIN / 2}
        return (wrong | {"no_signal": scores.max() - scores.iloc[0] > MARGIN}).get(self.verdict.answer, False)

    def intervals(self, metric: str) -> pd.DataFrame:
        """Every gain that is reported: over the seed tree, and over the best plain rules."""
        board, truth, rules = self.boards[metric], self.true_scores[metric], self.verdict.price.rules
        pairs = {(name, board.seed_tree) for name in board.outcomes if name != board.seed_tree}
        pairs |= {(name, rules) for name in board.rivals}
        return pd.DataFrame(
            {
                "covered": abs((gain := board.gain(a, b)).mean - truth[a] + truth[b]) <= gain.half_width,
                "from rows": gain.half_width,
                "from repetitions": board.gain_by_repetitions(a, b).half_width,
            }
            for a, b in sorted(pairs)
        )


def _rows_of(table: Table, rows: np.ndarray) -> Table:
    return replace(table, frame=table.frame.iloc[rows].reset_index(drop=True))


@single_threaded()
def run_trial(population: Table, settings: Settings, sample: np.ndarray, fresh_rows: np.ndarray) -> Trial:
    table = _rows_of(population, sample)
    problem, fresh = make_problem(table, settings), make_problem(_rows_of(population, fresh_rows), settings)
    plan, task = make_plan(table, problem), problem.task
    records, true_scores, by_row = [], [], {metric: [] for metric in dict.fromkeys([plan.metric, *task.metrics])}
    for index in range(settings.most_repeats):
        fold = make_fold(problem, index, draw_split(problem, index), plan.depth)
        swept, rivals = sweep(fold), fit_rivals(fold, plan)
        records.append(record := record_of(fold, plan, index, swept, rivals))
        models = {NDT.name: swept.networks.model(swept.validation_pick)}
        for name, path in {SEED_TREE.name: swept.tree, **rivals}.items():
            models[name] = path.model(int(np.argmax([step.validation for step in record.outcomes[name].path] or [0])))
        columns, rows = fold.encoder.encode(fresh.cells), fold.split.test
        true_scores.append(
            pd.DataFrame(
                {
                    n: task.grade(fresh.targets, fold.data.decision_rule.bounded(m.scores(columns)))
                    for n, m in models.items()
                }
            ).T
        )
        tested = {name: fold.test_scores(model) for name, model in models.items()}
        for name, found in by_row.items():
            metric = task.metrics[name]
            influence = {
                each: metric.by_row(fold.test.targets, scores, fold.test.sample_weight)
                for each, scores in tested.items()
            }
            found.append(RowScores(rows, record.by_row.groups, problem.strata[rows] * metric.within_classes, influence))
        if len(records) in possible_lengths(settings) and repeats_needed(plan, records) == len(records):
            break
    board, coverage = Scoreboard(plan, records), None
    if not plan.classes:
        model = decide(Study.of(plan, records), Refitter(problem, plan), Choices()).recommended.model
        assert isinstance(model.decision_rule, NumberRule)
        low, high = model.decision_rule.ranges(model.scores(fresh.cells, len(fresh.targets)))
        coverage = float(np.mean((low <= fresh.targets) & (fresh.targets <= high)))
    records = [replace(record, by_row=None) for record in records]
    boards = {
        name: Scoreboard(
            replace(plan, metric=name), records, board.variance if name == plan.metric else row_variance(found)
        )
        for name, found in by_row.items()
    }
    return Trial(boards, (sum(true_scores) / len(true_scores)).loc[list(board.outcomes)], coverage)
