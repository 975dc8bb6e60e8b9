"""Holds a card's weights of evidence and information values to optbinning's, and its Gini and KS to scikit-learn's.

Prints the largest difference of each, on five tables: first as they are, and then with random weights.
"""

import numpy as np
import pandas as pd
from optbinning.binning.binning_statistics import BinningTable
from sklearn.metrics import roc_auc_score, roc_curve

from benchmarks.public_tables import FOR_CARDS, parser
from ndt_core.decision.candidate import Candidate
from ndt_core.decision.refitter import Refitter
from ndt_core.models.registry import SCORECARD
from ndt_core.models.training_data import EncodedRows
from ndt_core.reading.reader import table_from_frame
from ndt_core.study.plan import make_plan
from ndt_core.study.problem import make_problem
from ndt_core.study.settings import Settings
from ndt_core.views.models.card_statistics import gini, question_evidence

TABLES = ("credit", "hmda", "churn", "attrition", "bank")
N_QUESTIONS = 10
WEIGHT = "stands for"


def binning_table(values: np.ndarray, y: np.ndarray, weights: np.ndarray) -> BinningTable:
    """Return optbinning's table with a bin for each distinct value."""
    counts = pd.crosstab(values, y, weights, aggfunc="sum").fillna(0)
    splits = counts.index.to_numpy()[1:]
    # Its last two bins are for special and for missing values.
    non_events, events = (np.append(counts[label], [0, 0]) for label in (0, 1))
    table = BinningTable("answer", "numerical", None, splits, non_events, events, values.min(), values.max())
    table.build()
    return table


def differences(card: Candidate, fitted: EncodedRows, held_out: EncodedRows) -> dict[str, float]:
    """Return how far each statistic lies from the peer's."""
    weights = np.ones(len(fitted)) if fitted.sample_weight is None else fitted.sample_weight
    in_evidence = []
    in_information = []
    for table, question in zip(card.model.description.tables, question_evidence(card), strict=True):
        answers = table.answers(fitted.columns) % (len(table.bands) + 1)  # which puts the rows that skip it last
        peer = binning_table(answers, fitted.targets, weights)
        ours = [answer.weight_of_evidence or 0 for answer in question.answers]
        in_evidence.append(np.abs(peer.build()["WoE"].iloc[: len(ours)].astype(float) - ours).max())
        in_information.append(abs(peer.iv - question.information_value))

    log_odds = card.model.form.scores(held_out.columns)[:, 1]
    weights = np.ones(len(held_out)) if held_out.sample_weight is None else held_out.sample_weight
    # The KS of optbinning's table passes over each bin that has one class only, and so is not that of the score.
    false_rate, true_rate, _ = roc_curve(held_out.targets, log_odds, sample_weight=weights)
    peers_gini = 2 * roc_auc_score(held_out.targets, log_odds, sample_weight=weights) - 1
    return {
        "WoE": max(in_evidence),
        "IV": max(in_information),
        "KS": abs((true_rate - false_rate).max() - card.measures.ks),
        "Gini": abs(peers_gini - gini(card)),
    }


def main() -> None:
    folder = parser(__doc__).parse_args().data
    for name in TABLES:
        public = FOR_CARDS[name]
        frame = public.table(folder).frame
        frame[WEIGHT] = np.random.default_rng(0).uniform(0.2, 5, len(frame))
        table = table_from_frame(frame)
        for more in ({"drop": (WEIGHT,)}, {"weight": WEIGHT}):
            problem = make_problem(table, Settings(public.target, depth=3, as_is=True, **more))
            refitter = Refitter(problem, make_plan(table, problem))
            card = refitter.refit(SCORECARD, N_QUESTIONS - 1)
            gaps = differences(card, refitter.fold.data.train, refitter.fold.test)
            texts = [f"{statistic} {gap:.1e}" for statistic, gap in gaps.items()]
            print(name, "weighted" if "weight" in more else "plain", *texts, sep="\t")


if __name__ == "__main__":
    main()
