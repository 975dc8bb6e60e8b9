"""Suggested formulas: what they gain on rows that the search never saw, and how often one is suggested in vain.

gains     Each quarter of a table is tested once. The search gets the other three, and nothing else. Cards of five
          questions then learn from half of the table, as in a repetition, with and without all that it suggested.
in vain   Generated tables with no formula in their truth.
planted   Generated tables with one.
tables    What is suggested on each public table, and the search's CPU time.
time      The CPU time of a default run and of the search, on a small and on a large table. Set TREE_OR_NOT_WORKERS=1.
"""

import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.measuring import fresh_processes, print_table
from benchmarks.public_tables import FOR_CARDS, parser
from ndt_core.analysis.analyze import analyze_table, warm_up
from ndt_core.models.registry import SCORECARD
from ndt_core.numerals import points
from ndt_core.parallel.threads import single_threaded, worker_count
from ndt_core.reading.reader import table_from_frame
from ndt_core.study.fold import make_fold
from ndt_core.study.problem import Problem, make_problem
from ndt_core.study.settings import Settings
from ndt_core.study.splits import draw_split
from ndt_core.suggestions.search import suggest_formulas
from ndt_core.tables.table import Table

QUESTIONS = 5
SIZES = (300, 1_000, 4_000)
N_COLUMNS = 8
PARTS = ("gains", "in vain", "planted", "tables", "time")

Truth = Callable[[np.ndarray, np.random.Generator], np.ndarray]  # from the standard normal `z[column, row]`


def card_score(problem: Problem, index: int) -> float:
    """Return the ROC AUC or R² of the card of five questions in one of the product's repetitions."""
    with single_threaded():
        fold = make_fold(problem, index, draw_split(problem, index), depth=1)
        scores = fold.test_scores(SCORECARD.card(fold.data, QUESTIONS))
    metric = problem.task.metrics[problem.task.ranking_metric or "r2"]
    return float(metric.measure(fold.test.targets, scores, fold.test.sample_weight))


def gain_on_one_split(folder: Path, name: str, index: int) -> tuple[float, float, list[str]]:
    """Return a repetition's score without and with the formulas that are suggested without its test rows."""
    public = FOR_CARDS[name]
    table = public.table(folder)
    problem = make_problem(table, public.settings())
    fitted = table.frame.iloc[problem.rows[draw_split(problem, index).fitted]].reset_index(drop=True)
    found = suggest_formulas(make_problem(Table(fitted, table.columns), public.settings()), QUESTIONS)
    derive = tuple(suggestion.definition for suggestion in found.formulas)
    with_formulas = make_problem(table, public.settings(derive=derive))
    formulas = [suggestion.formula for suggestion in found.formulas]
    return card_score(problem, index), card_score(with_formulas, index), formulas


def print_gains(folder: Path, n_splits: int) -> None:
    lines = {}
    with fresh_processes(worker_count()) as pool:
        for name in ("credit", "mlc_churn", "carseats"):
            results = pool.map(gain_on_one_split, [folder] * n_splits, [name] * n_splits, range(n_splits))
            before, after, formulas = zip(*results, strict=True)
            times_suggested = pd.Series([formula for of_split in formulas for formula in of_split]).value_counts()
            lines[name] = {
                "before": points(np.mean(before)),
                "after": points(np.mean(after)),
                "gain": points(np.mean(after) - np.mean(before)),
                f"suggested, of {n_splits}": "; ".join(f"`{text}` {n}" for text, n in times_suggested.items()),
            }
    print_table(pd.DataFrame(lines).T)


def noise(z: np.ndarray, random: np.random.Generator) -> np.ndarray:
    return np.zeros(z.shape[1])


def steps(z: np.ndarray, random: np.random.Generator) -> np.ndarray:
    heights = random.uniform(0.7, 2, 6) * random.choice([-1, 1], 6)
    return heights @ (z[:6] > random.uniform(-1, 1, (6, 1)))


def curves(z: np.ndarray, random: np.random.Generator) -> np.ndarray:
    shapes = [z[0], np.abs(z[1]), np.maximum(z[2], 0), np.sin(2 * z[3]), np.tanh(2 * z[4]), z[5] > 0.5]
    return random.uniform(0.5, 1.5, 6) * random.choice([-1, 1], 6) @ np.array(shapes)


def rules(z: np.ndarray, random: np.random.Generator) -> np.ndarray:
    passes = z > random.uniform(-0.7, 0.7, (N_COLUMNS, 1))
    return 3.0 * ((passes[0] & passes[1]) | (~passes[0] & passes[2] & ~passes[3]))


def uneven_plane(z: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """No two of its slopes are alike. In a plane with two that are, their columns' sum is a part of the truth."""
    return np.array([1.6, -0.9, 0.5, -0.25]) @ z[:4]


def amounts(z: np.ndarray) -> np.ndarray:
    return 100 * np.exp(z / 2)


def ratio(z: np.ndarray, random: np.random.Generator) -> np.ndarray:
    return 2.5 * (amounts(z[0]) / amounts(z[1]) > 1.2) + z[2] / 2


def total(z: np.ndarray, random: np.random.Generator) -> np.ndarray:
    return 2.5 * (amounts(z[0]) + amounts(z[1]) > 230) + z[2] / 2


def difference(z: np.ndarray, random: np.random.Generator) -> np.ndarray:
    return 2.5 * (np.abs(amounts(z[0]) - amounts(z[1])) > 50) + z[2] / 2


def product(z: np.ndarray, random: np.random.Generator) -> np.ndarray:
    return 2.5 * (amounts(z[0]) * amounts(z[1]) > 11_000) + z[2] / 2


def suggested_for(truth: Truth, n_rows: int, seed: int) -> list[str]:
    """Return the formulas for one generated table. The bits of its seed also pick four of its traits."""
    random = np.random.default_rng([n_rows, seed])
    z = random.normal(size=(N_COLUMNS, n_rows))
    signal = truth(z, random)
    signal = signal - signal.mean()
    has_classes, is_skewed, has_limit, is_money = (bool(seed >> bit & 1) for bit in range(4))

    cells = 50 + 10 * z
    if is_skewed or truth in PLANTED:
        cells = amounts(z)
    frame = pd.DataFrame(cells.T.round(2), columns=list("abcdefgh"))
    if is_money:  # Columns that are named alike are combined more readily.
        frame = frame.add_suffix(" amount")
    frame["y"] = signal + random.normal(size=n_rows)
    if has_classes:
        frame["y"] = signal + random.logistic(size=n_rows) > 0
    problem = make_problem(table_from_frame(frame), Settings("y"))
    found = suggest_formulas(problem, QUESTIONS if has_limit else None)
    return [suggestion.formula for suggestion in found.formulas]


WITHOUT_A_FORMULA = (noise, steps, curves, rules, uneven_plane)
PLANTED = (ratio, total, difference, product)


def print_rates(truths: tuple[Truth, ...], n_tables: int) -> None:
    lines: dict[str, dict[str, str]] = {}
    with fresh_processes(worker_count()) as pool:
        for truth in truths:
            line = lines.setdefault(truth.__name__.replace("_", " "), {})
            for n_rows in SIZES:
                found = list(pool.map(suggested_for, [truth] * n_tables, [n_rows] * n_tables, range(n_tables)))
                line[f"{n_rows:,} rows"] = f"{sum(map(bool, found))} of {n_tables}"
    print_table(pd.DataFrame(lines).T)


def print_tables(folder: Path) -> None:
    lines = {}
    for name, public in FOR_CARDS.items():
        problem = make_problem(public.table(folder), public.settings())
        start = time.process_time()
        found = suggest_formulas(problem, QUESTIONS)
        lines[name] = {
            "suggested": "; ".join(f"`{one.formula}` {one.gain.text(points)}" for one in found.formulas),
            "CPU seconds": f"{time.process_time() - start:.1f}",
        }
    print_table(pd.DataFrame(lines).T)


def print_times(folder: Path) -> None:
    random = np.random.default_rng(0)
    z = random.normal(size=(20, 100_000))
    large = pd.DataFrame(amounts(z).T.round(2)).add_prefix("x")
    large["y"] = ratio(z, random) + random.logistic(size=len(large)) > 1
    credit = FOR_CARDS["credit"]
    tables = {
        "credit, 4,454 rows": (credit.table(folder), credit.settings()),
        "generated, 100,000 rows of 20 columns": (table_from_frame(large), Settings("y")),
    }
    warm_up()
    lines = {}
    for name, (table, settings) in tables.items():
        start = time.process_time()
        analyze_table(table, settings)
        run_seconds = time.process_time() - start
        problem = make_problem(table, settings)
        start = time.process_time()
        suggest_formulas(problem, QUESTIONS)
        lines[name] = {"run": f"{run_seconds:.0f} s", "search": f"{time.process_time() - start:.0f} s"}
    print_table(pd.DataFrame(lines).T)


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--only", choices=PARTS, action="append")
    arguments.add_argument("--splits", type=int, default=8)
    arguments.add_argument("--tables", type=int, default=16, help="for each truth and size")
    options = arguments.parse_args()
    parts = options.only or PARTS
    if "gains" in parts:
        print_gains(options.data, options.splits)
    if "in vain" in parts:
        print_rates(WITHOUT_A_FORMULA, options.tables)
    if "planted" in parts:
        print_rates(PLANTED, options.tables // 4)
    if "tables" in parts:
        print_tables(options.data)
    if "time" in parts:
        print_times(options.data)


if __name__ == "__main__":
    main()
