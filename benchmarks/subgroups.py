"""How often a gap between groups is called real, and how often a weighted score's interval holds the population's.

One model is fitted for each generated population, and checked on many fresh tables. Their column `team` is drawn at
random, so no gap is real, unless one is planted: a fifth of the labels in one team are then drawn anew.
"""

import numpy as np
import pandas as pd

from benchmarks.known_truth import Truth, survey
from benchmarks.measuring import print_table
from ndt_core import analyze
from ndt_core.models.evaluation.further_columns import FurtherColumns
from ndt_core.models.evaluation.subgroups import largest_gap
from ndt_core.models.model import Model
from ndt_core.tables.read_options import ReadOptions

TABLES, POPULATION = 100, 60_000


def check(model: Model, population: pd.DataFrame, true_score: float, rows: int, seed: int) -> dict[str, bool]:
    random = np.random.default_rng(seed)
    teams = random.integers(2, 9)
    team = random.choice(list("abcdefgh"[:teams]), rows, p=random.dirichlet(np.full(teams, 4)))
    plain, weighted = population.sample(rows, random_state=seed), survey(population, rows, seed)
    redrawn = (team == "a") & (random.random(rows) < 0.2)
    planted = plain.assign(
        y=np.where(
            redrawn,
            random.choice(population["y"].nlargest(99) if not model.classes else model.classes, rows),
            plain["y"],
        )
    )
    found = [
        model.evaluate_file(
            frame.assign(team=team).to_csv(index=False).encode(), ReadOptions(), FurtherColumns(["team"], weight)
        )
        for frame, weight in ((plain, None), (weighted, "w"), (planted, None))
    ]
    gaps = [largest_gap(each.subgroups[0]) is not None for each in found]
    score = next(iter(found[1].scores.values()))
    names = ("false gap", "false gap, weighted", "planted gap found")
    return dict(zip(names, gaps, strict=True)) | {"weighted score covered": score.low <= true_score <= score.high}


def main() -> None:
    table = {}
    for errors, kind in ((None, "rules"), (None, "plane"), ("normal", "curved"), ("heavy", "plane")):
        population = Truth(kind, 7, errors).table(POPULATION)
        model = analyze(population[:2000], "y", repeats=2, sweep_only=True).model()
        true_score = next(iter(model.evaluate(population[2000:])["scores"].values()))["mean"]
        for rows in (250, 1500):
            found = pd.DataFrame(check(model, population[2000:], true_score, rows, seed) for seed in range(TABLES))
            table[f"{kind}, {f'{errors} errors' if errors else 'classes'}, {rows:,} rows"] = found.mean()
    frame = pd.DataFrame(table).T
    frame.loc["**all**"] = frame.mean()
    print_table(frame.map("{:.0%}".format))


if __name__ == "__main__":
    main()
