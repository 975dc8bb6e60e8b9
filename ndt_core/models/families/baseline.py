"""The model that reads no column: it guesses the commonest class, or the mean."""

from ndt_core.models.family import Family, Path
from ndt_core.models.rules import Rules, RuleTree
from ndt_core.models.training_data import TrainingData


class BaselineFamily(Family):
    def fit_path(self, data: TrainingData) -> Path:
        return Path.of([Rules((RuleTree((), data.task.baseline(data.train.targets)[None]),))], [""], data)
