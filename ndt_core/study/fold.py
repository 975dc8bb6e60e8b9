"""One split's rows, ready for the families. All that is learnt here is learnt from its training part."""

from dataclasses import dataclass

from ndt_core.arrays import Floats, Ints
from ndt_core.models.family import Path
from ndt_core.models.forms.form import Form
from ndt_core.models.training_data import Sample, TrainingData, random_stream
from ndt_core.study.problem import Problem
from ndt_core.study.splits import Split, draw_split, inner_splits
from ndt_core.tables.disclosure import FEWEST_ROWS_OF_A_LEVEL
from ndt_core.tables.encoding.encoder import Encoder, fit_encoder
from ndt_core.tasks.estimate import of_rows

_INNER = 1_000_000  # numbers the random streams of inner folds, which no repetition uses


@dataclass(frozen=True, eq=False)
class Fold:
    problem: Problem
    split: Split
    encoder: Encoder
    data: TrainingData
    test: Sample

    @property
    def validation(self) -> Sample:
        assert self.data.validation is not None
        return self.data.validation

    def measure(self, sample: Sample, scores: Floats) -> Floats:
        """The run's metric, for `scores[..., row, output]` of the sample's rows."""
        metric = self.problem.task.metrics[self.problem.metric]
        return metric.measure(sample.targets, self.data.decision_rule.bounded(scores), sample.importance)

    def test_scores(self, model: Path | Form) -> Floats:
        return self.data.decision_rule.bounded(model.scores(self.test.columns))

    def validate(self, path: Path) -> Floats:
        """Each step's score on the validation rows."""
        return self.measure(self.validation, path.scores(self.validation.columns))


def make_fold(
    problem: Problem,
    index: int,
    split: Split,
    depth: int,
    architectures: tuple[tuple[int, int, str], ...] = (),
    encoder: Encoder | None = None,
) -> Fold:
    """`index` seeds the families' random streams, and `depth` is the seed tree's. An `encoder` picks the columns."""
    settings, task, training = problem.settings, problem.task, problem.targets[split.train]
    encoder = encoder or fit_encoder(
        problem.cells, split.train, problem.formats, problem.derived, FEWEST_ROWS_OF_A_LEVEL
    )

    def sample(rows: Ints) -> Sample:
        targets, importance = problem.targets[rows], of_rows(problem.weights, rows)
        weights = task.class_weights(training, targets, of_rows(problem.weights, split.train))
        return Sample(
            encoder.encode(problem.all_cells, rows),
            targets,
            weights * (1 if importance is None else importance),
            importance,
        )

    data = TrainingData(
        task=task,
        train=sample(split.train),
        validation=sample(split.validation) if len(split.validation) else None,
        seed=(settings.seed, index),
        depth=depth,
        recipe=problem.protocol.recipe,
        engine=settings.engine,
        architectures=architectures,
        directions=problem.directions,
    )
    return Fold(problem, split, encoder, data, sample(split.test))


def tuning_splits(problem: Problem, deals: int) -> dict[int, Split]:
    """Splits on which to pick a setting, each under its index. None holds a row that final models are tested on."""
    random = random_stream((problem.settings.seed, _INNER), "split")
    return dict(enumerate(inner_splits(problem, draw_split(problem, 0), deals, random), _INNER))
