"""What a final model remembers of the fold that it was fitted on."""

from ndt_core.exports.evaluation.target import target_reading
from ndt_core.exports.evaluation.training_summary import TrainingSummary, summarise_training
from ndt_core.models.family import Predictor
from ndt_core.study.repetitions.fold import Fold
from ndt_core.tasks.classification import Classification


def training_summary(fold: Fold, predictor: Predictor) -> TrainingSummary:
    """The fold's test rows give the promised scores. A fold with none promises nothing."""
    problem, settings = fold.problem, fold.problem.settings
    target = target_reading(
        problem.formats.get(settings.target),
        problem.task.classes if isinstance(problem.task, Classification) else (),
        settings.cuts,
        settings.drop_classes,
        settings.merge_classes,
        settings.positive,
    )
    names = [name for name in (settings.target, settings.group, settings.time, *settings.drop) if name]
    groups = None if problem.groups is None else problem.groups[fold.split.test]
    return summarise_training(predictor, fold.data, fold.test, target, problem.metric, names, groups)
