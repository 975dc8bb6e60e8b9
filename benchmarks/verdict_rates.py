"""How often the verdict is right, on generated tables whose truth is known."""

import argparse
import os
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass

import numpy as np
import pandas as pd
from ndt_core.models.neural_tree import NeuralTree
from ndt_core.study.metrics import measure

from benchmarks.known_truth import RIGHT_OUTCOME, Truth
from ndt_core import analyze
from ndt_core.reading.reader import table_from_frame
from ndt_core.study.evidence.scoreboard import Scoreboard
from ndt_core.study.parallel.threads import single_threaded
from ndt_core.study.plan import make_plan
from ndt_core.study.problem import make_problem
from ndt_core.study.repetitions.fold import Fold
from ndt_core.study.repetitions.repetition import fit_rivals, record_of
from ndt_core.study.repetitions.sweep import sweep
from ndt_core.study.settings import Settings
from ndt_core.study.verdict.verdict import decide
from ndt_core.tables.encoding import cells_of

FRESH_ROWS = 10_000


@dataclass(frozen=True)
class Trial:
    truth: Truth
    rows: int
    board: Scoreboard
    true_scores: dict[str, float]  # of the very models that were fitted, on fresh rows
    papers_test: bool | None  # the paper's own protocol finds a significant gain; tried where there is none to find

    @property
    def outcome(self) -> str:
        return decide(self.board).outcome

    @property
    def covered(self) -> dict[str, bool]:
        true_gains = {name: score - self.true_scores["tree"] for name, score in self.true_scores.items()}
        del true_gains["tree"]
        return {
            name: abs(self.board.gain(name).mean - g) <= self.board.gain(name).half_width
            for name, g in true_gains.items()
        }


@single_threaded()
def run_trial(truth: Truth, rows: int) -> Trial:
    everything = truth.table(rows + FRESH_ROWS)
    table, fresh = table_from_frame(everything[:rows]), table_from_frame(everything[rows:]).frame
    problem = make_problem(table, Settings("y"))
    plan = make_plan(table, problem)
    cells, labels = cells_of(fresh, problem.cells), (fresh["y"] == "yes").to_numpy(int)
    records, true_scores = [], []
    for index in range(plan.settings.repeats):
        fold = Fold(problem, index)
        swept, rivals = sweep(fold, plan), fit_rivals(fold, plan)
        records.append(record_of(fold, swept, rivals))
        ndt = NeuralTree(swept.trained.networks[swept.validation_pick], fold.plain.scaling)
        models, matrix = {"tree": swept.tree, "ndt": ndt, **rivals}, fold.plain.encoder.transform(cells)
        true_scores.append({name: float(measure(plan.metric, labels, m.scores(matrix))) for name, m in models.items()})
    gain = None
    if truth.kind in ("noise", "rules"):
        paper = analyze(everything[:rows], "y", protocol="paper", sweep_only=True).summary()
        gain = paper["wilcoxon"][0]["reject"] and paper["scores"]["ndt"] > paper["scores"]["tree"]
    return Trial(truth, rows, Scoreboard(plan, records), pd.DataFrame(true_scores).mean().to_dict(), gain)


def outcome_survives_units(trial: Trial) -> bool:
    frame = trial.truth.table(trial.rows + FRESH_ROWS)[: trial.rows]
    changed = frame.assign(x0=frame["x0"] * 1609.344, x1=frame["x1"] / 2.54e5 + 32).iloc[:, ::-1]
    return analyze(changed, "y").summary()["verdict"]["outcome"] == trial.outcome


def report(title: str, trials: list[Trial]) -> None:
    outcomes, kind = Counter(trial.outcome for trial in trials), trials[0].truth.kind
    paper = "" if trials[0].papers_test is None else sum(bool(trial.papers_test) for trial in trials)
    coverage = pd.DataFrame([trial.covered for trial in trials]).mean()
    print(
        f"| {kind} | {title} | {len(trials)} | {outcomes[RIGHT_OUTCOME[kind]]} | {outcomes['smoothing_helps']} | "
        f"{outcomes['inconclusive']} | {paper} | {coverage.mean():.1%} | "
        f"{coverage.min():.0%} (`{coverage.idxmin()}`) |",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=1000)
    parser.add_argument("--null-tables", type=int, default=100)
    parser.add_argument("--power-tables", type=int, default=40)
    given = parser.parse_args()
    sizes = np.geomspace(150, 2000, given.null_tables).round().astype(int).tolist()
    groups = [(kind, "150 to 2,000", sizes) for kind in ("noise", "rules")]
    groups += [(kind, "2,000", [2000] * given.power_tables) for kind in list(RIGHT_OUTCOME)[1:]]
    print("| truth | rows | tables | right | `smoothing_helps` | `inconclusive` | paper's test | coverage | worst |")
    clear, os.environ["TREE_OR_NOT_WORKERS"] = [], "1"  # the tables take a core each
    with ProcessPoolExecutor() as pool:
        for number, (kind, title, rows) in enumerate(groups):
            truths = [Truth(kind, given.seed + 1000 * number + index) for index in range(len(rows))]
            trials = list(pool.map(run_trial, truths, rows))
            report(title, trials)
            clear += [trial for trial in trials if trial.outcome != "inconclusive"][-3:]
        same = sum(pool.map(outcome_survives_units, clear))
    print(f"Rescaled and reordered: {same} of {len(clear)} clear verdicts stay the same.")


if __name__ == "__main__":
    main()
