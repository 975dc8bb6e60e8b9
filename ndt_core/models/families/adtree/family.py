"""The ADTree's path: one step for each round of boosting."""

from dataclasses import dataclass, field

import numpy as np

from ndt_core.arrays import Floats
from ndt_core.models.design import design_for
from ndt_core.models.families.adtree.boosting import after_rounds, boost, sums_by_round
from ndt_core.models.families.adtree.split_search import Candidates, NodeOptions
from ndt_core.models.family import Family, Path
from ndt_core.models.rules import Rules, link_scores
from ndt_core.models.training_data import TrainingData
from ndt_core.tables.encoding.columns import Columns
from ndt_core.tables.wording import count

MAX_ROUNDS = 30
SPARSE_TERMS = 5


@dataclass(frozen=True)
class ADTreeFamily(Family):
    """One tree in favour of the second of two classes, or else one for each class, against the rest."""

    options: NodeOptions = field(default_factory=NodeOptions)
    rounds: int = MAX_ROUNDS

    def fit_path(self, data: TrainingData) -> Path:
        rows, classes = data.train, data.task.outputs
        candidates = data.shared("candidates", lambda: Candidates(rows.columns, design_for(data).features))
        trees = [
            boost(candidates, np.where(rows.targets == favoured, 1.0, -1.0), rows.weights, self.rounds, self.options)
            for favoured in ([1] if classes == 2 else range(classes))
        ]

        def model(step: int) -> Rules:
            return Rules(tuple(after_rounds(tree, step + 1) for tree in trees), "half_log_odds")

        def scores(columns: Columns) -> Floats:
            sums = np.stack([sums_by_round(tree, columns, self.rounds) for tree in trees], axis=-1)
            return link_scores("half_log_odds", sums)

        steps = range(self.rounds)
        sizes = tuple(model(step).size(rows.columns.inputs) for step in steps)
        return Path(tuple(count(step + 1, "round") for step in steps), sizes, model, scores)
