"""How often the intervals cover the truth and the answer is right, on tables whose truth is known.

classes   generated tables, group splits, and samples of large real tables whose other rows give the truth
numbers   generated tables with a numeric target
weights   surveys of generated populations, in which some rows are far likelier to be drawn than others
weighted_numbers   the same with a numeric target
public    the answers on twelve public tables as they are, at the default settings
"""

import os
import pickle
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.known_truth import GROUP_ROWS, RIGHT_ANSWER, Truth, survey
from benchmarks.measuring import print_table
from benchmarks.public_tables import TABLES, parser
from benchmarks.trials import Trial, run_trial
from ndt_core.analysis.analyze import analyze_table
from ndt_core.numerals import points
from ndt_core.reading.reader import table_from_frame
from ndt_core.study.settings import Settings

FRESH_ROWS = 6_000
PUBLIC = "churn,votes,kidney,spam,student-math,bank,Parkinson's,penguins,wine,attrition,xab,coffee spectra".split(",")  # noqa: SIM905


@dataclass(frozen=True)
class Group:
    """Tables of one kind and size: from a generated population, or else from the public table of that name."""

    kind: str
    rows: int
    errors: str | None = None
    grouped: bool = False
    weighted: bool = False

    def __str__(self) -> str:
        more = f", {self.errors} errors" if self.errors else ", split by group" * self.grouped
        return f"{self.kind.replace('_', ' ')}{more}{', weighted' * self.weighted}, {self.rows:,} rows"

    def trial(self, folder: Path, seed: int) -> Trial:
        if self.kind in TABLES:
            table = TABLES[self.kind].table(folder)
            settings = TABLES[self.kind].settings()
            order = np.random.default_rng([seed, self.rows]).permutation(len(table.frame))
        elif self.weighted:
            truth, order = Truth(self.kind, seed + self.rows, self.errors), np.arange(self.rows + 3 * FRESH_ROWS)
            population = truth.table(20 * self.rows + 3 * FRESH_ROWS)
            drawn, fresh = survey(population[3 * FRESH_ROWS :], self.rows, seed), population[: 3 * FRESH_ROWS]
            table = table_from_frame(pd.concat([drawn, fresh.assign(w=np.resize(drawn["w"], len(fresh)))]))
            settings = Settings("y", weight="w")
        else:
            # Heavy tails need many more rows to pin the truth down.
            order = np.arange(self.rows + FRESH_ROWS * (3 if self.errors == "heavy" or self.grouped else 1))
            table = table_from_frame(Truth(self.kind, seed + self.rows, self.errors, self.grouped).table(len(order)))
            settings = Settings("y", group="person" if self.grouped else None)
        # A repair could differ between the sample and the fresh rows, and so change what the truth is measured on.
        return run_trial(table, replace(settings, as_is=True), order[: self.rows], order[self.rows :])


GROUPS = {
    "classes": [
        *(Group(kind, rows) for kind in ("noise", "rules") for rows in (300, 2000)),
        *(Group(kind, 2000) for kind in ("many_rules", "plane", "curved")),
        *(Group(kind, rows) for kind in ("spam", "churn", "bank") for rows in (300, 1200)),
        *(Group(kind, 150 * GROUP_ROWS, grouped=True) for kind in ("rules", "plane")),
    ],
    "numbers": [
        Group(kind, rows, errors)
        for errors in ("normal", "heavy")
        for kind in ("noise", "rules", "plane", "curved")
        for rows in (300, 2000)
    ],
    "weights": [Group(kind, 1000, weighted=True) for kind in ("rules", "plane", "curved")],
    "weighted_numbers": [Group(kind, 1000, "normal", weighted=True) for kind in ("rules", "curved")],
}


def _trial(group: Group, seed: int, data: Path, keep: Path | None) -> Trial:
    """With `keep`, a trial is saved there, so that a long benchmark can be stopped and taken up again."""
    saved = keep and keep / f"{group} {seed}.pickle"
    if saved and saved.exists():
        return pickle.loads(saved.read_bytes())
    trial = group.trial(data, seed)
    if saved:
        saved.write_bytes(pickle.dumps(trial))
    return trial


def _row(trials: list[Trial], right: str | None) -> dict[str, object]:
    answers = Counter(trial.verdict.answer for trial in trials)
    intervals = pd.concat([trial.intervals(trial.board.plan.metric) for trial in trials])
    ranges = [trial.range_coverage for trial in trials if trial.range_coverage is not None]
    return {
        "tables": len(trials),
        **{f"`{answer}`": answers[answer] for answer in ("yes", "no", "no_signal")},
        "right and firm": answers[right] if right else "",
        "firm and wrong": sum(trial.firm_and_wrong for trial in trials),
        "coverage": f"{intervals['covered'].mean():.0%}",
        **({"80% ranges cover": f"{np.mean(ranges):.0%}"} if ranges else {}),
    }


def report(found: dict[Group, list[Trial]]) -> None:
    every = [trial for trials in found.values() for trial in trials]
    rows = {str(group): _row(trials, RIGHT_ANSWER.get(group.kind)) for group, trials in found.items()}
    print_table(pd.DataFrame(rows | {"**all**": _row(every, None)}).T)
    by_metric = {}
    for metric in every[0].board.plan.task.metrics:
        by_group = {group: pd.concat([trial.intervals(metric) for trial in trials]) for group, trials in found.items()}
        pooled, worst = pd.concat(by_group.values()), min(by_group, key=lambda group: by_group[group]["covered"].mean())
        widths = pooled.mean()
        by_metric[f"`{metric}`"] = {
            "coverage": f"{pooled['covered'].mean():.1%}",
            "in the worst group": f"{by_group[worst]['covered'].mean():.0%} ({worst})",
            "share of Nadeau and Bengio's width": f"{widths['from rows'] / widths['from repetitions']:.2f}",
        }
    print_table(pd.DataFrame(by_metric).T)
    false_alarms = [
        trial.verdict.answer == "no"
        for group, trials in found.items()
        for trial in trials
        if trial.true_price < 0.01 or group.kind in ("noise", "rules")
    ]
    print(f"False `no`: {sum(false_alarms)} of the {len(false_alarms)} tables where it would be false.\n")


def public_answers(folder: Path) -> None:
    rows = {}
    for name in PUBLIC:
        result = analyze_table(TABLES[name].table(folder), Settings(TABLES[name].target, as_is=True))
        verdict, gain = result.verdict, result.verdict.price.gain
        rows[name] = {
            "rows": f"{result.plan.rows:,}",
            "price in points": f"{points(gain.mean)} ± {points(gain.half_width)}",
            "answer": f"`{verdict.answer}`",
            "remedy": verdict.remedy or "",
            "model to take": f"`{verdict.take.name}`",
            "questions": verdict.take.questions,
        }
    print_table(pd.DataFrame(rows).T)


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("parts", nargs="*", default=[*GROUPS, "public"])
    arguments.add_argument("--tables", type=int, default=20, help="in each group")
    arguments.add_argument("--seed", type=int, default=1000)
    arguments.add_argument("--keep", type=Path, help="a folder in which finished trials are kept")
    arguments.add_argument("--processes", type=int)
    given = arguments.parse_args()
    if "public" in given.parts:
        public_answers(given.data)
    if given.keep:
        given.keep.mkdir(exist_ok=True)
    os.environ["TREE_OR_NOT_WORKERS"] = "1"  # the tables take a core each
    with ProcessPoolExecutor(given.processes) as pool:
        for groups in (GROUPS[part] for part in given.parts if part in GROUPS):
            futures = {group: [] for group in groups}
            for seed in range(given.seed, given.seed + given.tables):
                for group in groups:
                    futures[group].append(pool.submit(_trial, group, seed, given.data, given.keep))
            report({group: [future.result() for future in own] for group, own in futures.items()})


if __name__ == "__main__":
    main()
