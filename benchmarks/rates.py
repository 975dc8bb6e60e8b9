"""Rates against scikit-learn's Poisson regression, and what the choice of a card's link gains and costs.

Without `--data`, the folder of public tables, only the rates are measured.
"""

import argparse
import json
import time
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from sklearn.linear_model import PoissonRegressor

from benchmarks.stranger_tables import load_frame
from ndt_core.models.registry import FAMILIES, LINEAR, SCORECARD, families_for
from ndt_core.parallel.threads import single_threaded
from ndt_core.reading.reader import load_table, table_from_frame
from ndt_core.study.fold import Fold, make_fold
from ndt_core.study.problem import Problem, make_problem
from ndt_core.study.settings import Settings
from ndt_core.study.splits import RowSplit, draw_split

N_QUESTIONS = 10
SEED_DEPTH = 3
COMPARED = ("tuned_tree", "scorecard", "adtree", "linear", "ndt", "network", "boosting")


class RateTable(NamedTuple):
    """One of R's tables of counts, with the columns that its authors model them by."""

    target: str
    exposure: str
    features: tuple[str, ...]
    labels: tuple[str, ...] = ()  # the features that are codes


RATE_TABLES = {
    "MASS/Insurance": RateTable("Claims", "Holders", ("District", "Group", "Age"), labels=("District",)),
    "MASS/ships": RateTable("incidents", "service", ("type", "year", "period"), labels=("year", "period")),
    "mlmRev/Mmmec": RateTable("deaths", "expected", ("nation", "uvb")),
    "survival/flchain": RateTable("death", "futime", ("age", "sex", "kappa", "mgus")),
}


def rate_problem(name: str) -> tuple[pd.DataFrame, Problem]:
    """Return a table's rows that have an exposure, and its problem."""
    table = RATE_TABLES[name]
    frame = load_frame(name)[[table.target, table.exposure, *table.features]]
    frame = frame[frame[table.exposure] > 0].reset_index(drop=True)
    for label in table.labels:
        frame[label] = "no. " + frame[label].astype(str)
    settings = Settings(table.target, exposure=table.exposure, as_is=True)
    return frame, make_problem(table_from_frame(frame), settings)


def peer_rates(terms: np.ndarray, rates: np.ndarray, exposures: np.ndarray) -> np.ndarray:
    """Return the fitted rates of scikit-learn's Poisson regression on these terms, with no penalty to speak of."""
    mean = np.average(rates, weights=exposures)
    standardised = (terms - terms.mean(axis=0)) / terms.std(axis=0)
    peer = PoissonRegressor(alpha=1e-9, solver="newton-cholesky", tol=1e-10)
    return mean * peer.fit(standardised, rates / mean, sample_weight=exposures).predict(standardised)


def compare_with_peer(name: str) -> dict[str, float]:
    """Fit all the rows, and return how far the linear model and the card lie from the peer on their own terms."""
    frame, problem = rate_problem(name)
    table = RATE_TABLES[name]
    exposures = frame[table.exposure].to_numpy(float)
    rates = frame[table.target].to_numpy(float) / exposures
    all_rows = np.arange(len(frame))
    data = make_fold(problem, 0, RowSplit(all_rows, all_rows[:0], all_rows[:0]), SEED_DEPTH).data
    columns = data.train.columns

    path = LINEAR.fit_path(data)
    linear = path.model(len(path.sizes) - 1)
    linear_peer = peer_rates(columns.matrix(linear.features), rates, exposures)
    linear_gap = np.abs(linear.scores(columns)[:, 0] / linear_peer - 1).max()

    card = SCORECARD.card(data, N_QUESTIONS)
    answer_flags = pd.get_dummies(pd.DataFrame(np.transpose(card.answers(columns))).astype(str), dtype=float)
    card_peer = peer_rates(answer_flags.to_numpy(), rates, exposures)
    metric = problem.task.metrics[problem.metric]
    return {
        "rows": len(frame),
        "linear: largest gap, %": 100 * linear_gap,
        "card: deviance explained": float(metric.measure(rates, card.scores(columns), exposures)),
        "peer on its answers": float(metric.measure(rates, card_peer[:, None], exposures)),
    }


def tested_score(fold: Fold, name: str) -> float:
    """Return a contender's score on the test rows, at the step that the validation rows pick."""
    path = FAMILIES[name].kept_path(fold.data)
    step = int(fold.validate(path).argmax())
    return float(fold.measure(fold.test, fold.test_scores(path)[step]))


def score_contenders(name: str, n_splits: int) -> dict[str, float]:
    """Return each contender's mean share of the deviance explained, on the product's own splits."""
    _, problem = rate_problem(name)
    folds = [make_fold(problem, index, draw_split(problem, index), SEED_DEPTH) for index in range(n_splits)]
    return {family: float(np.mean([tested_score(fold, family) for fold in folds])) for family in COMPARED}


def compare_links(file: Path, target: str, n_splits: int) -> dict[str, float]:
    """Return the mean R² of a card of ten questions under each link, and the time that its whole path takes."""
    problem = make_problem(load_table(file), Settings(target, task="regression"))
    rows = []
    for index in range(n_splits):
        fold = make_fold(problem, index, draw_split(problem, index), SEED_DEPTH)
        started = time.process_time()
        for family in families_for(problem.task).values():
            family.kept_path(fold.data)
        row = {"all contenders, s": time.process_time() - started}

        for link in ("identity", "log", "auto"):
            data = replace(fold.data, task=replace(problem.task, link=link))
            data.lasting.update(fold.data.lasting)  # the teachers' labels, which no link changes
            started = time.process_time()
            card = SCORECARD.fit_path(data).model(N_QUESTIONS - 1)
            row[f"{link}, s"] = time.process_time() - started
            row[link] = 100 * float(fold.measure(fold.test, fold.test_scores(card)))
        row["auto multiplies, %"] = 100 * card.multiplies
        rows.append(row)
    return pd.DataFrame(rows).mean().to_dict()


@single_threaded()
def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, help="the folder of public tables")
    parser.add_argument("--splits", type=int, default=6)
    arguments = parser.parse_args()

    print(pd.DataFrame({name: compare_with_peer(name) for name in RATE_TABLES}).T.round(3).to_string(), "\n")
    scores = {name: score_contenders(name, arguments.splits) for name in RATE_TABLES}
    print(pd.DataFrame(scores).T.round(3).to_string(), "\n")
    if arguments.data is None:
        return

    corpus = arguments.data / "corpus"
    results = {}
    for name, entry in json.loads((corpus / "targets.json").read_text()).items():
        if entry["task"] == "regression":
            results[name] = compare_links(corpus / f"{name}.csv", entry["target"], arguments.splits)
    table = pd.DataFrame(results).T
    table.loc["mean"] = table.mean()
    print(table.round(2).to_string())


if __name__ == "__main__":
    main()
