"""One split's rows, ready for the families. All that is learnt here is learnt from its training part."""

from dataclasses import dataclass

from ndt_core.arrays import Floats, Ints
from ndt_core.models.family import ModelPath
from ndt_core.models.forms.form import Form
from ndt_core.models.training_data import EncodedRows, TrainingData, random_stream
from ndt_core.study.problem import Problem
from ndt_core.study.splits import RowSplit, draw_split, inner_splits, weights_of_drawn
from ndt_core.tables.disclosure import FEWEST_ROWS_OF_A_LEVEL
from ndt_core.tables.encoding.encoder import Encoder, fit_encoder

_FIRST_TUNING_INDEX = 1_000_000  # An index seeds a fold's random streams, and no repetition has one this high.
_FEWEST_ROWS_IN_THE_PAPER = 2  # that a level needs, to have a column of its own


@dataclass(frozen=True, eq=False)
class Fold:
    """The encoded rows of one split. A family is given only `data`, so it cannot see the `test` rows."""

    problem: Problem
    split: RowSplit
    encoder: Encoder
    data: TrainingData
    test: EncodedRows

    @property
    def validation(self) -> EncodedRows:
        assert self.data.validation is not None
        return self.data.validation

    def measure(self, sample: EncodedRows, scores: Floats) -> Floats:
        """Return the run's metric for `scores[..., row, output]` of the sample's rows. The leading axes are kept."""
        metric = self.problem.task.metrics[self.problem.metric]
        return metric.measure(sample.targets, self.data.decision_rule.bounded(scores), sample.sample_weight)

    def test_scores(self, model: ModelPath | Form) -> Floats:
        """Return the scores that a model, or each step of a path, gives the test rows."""
        return self.data.decision_rule.bounded(model.scores(self.test.columns))

    def validate(self, path: ModelPath) -> Floats:
        """Return the run's metric on the validation rows, for each step of a path."""
        return self.measure(self.validation, path.scores(self.validation.columns))


def encode_sample(problem: Problem, encoder: Encoder, rows: Ints, training_rows: Ints) -> EncodedRows:
    """Return these rows as a sample. The classes are weighted by their shares among the `training_rows`."""
    targets = problem.targets[rows]
    sample_weight = weights_of_drawn(problem, rows)
    training_weight = problem.task.class_weights(
        problem.targets[training_rows], targets, weights_of_drawn(problem, training_rows)
    )
    if sample_weight is not None:
        training_weight = training_weight * sample_weight
    return EncodedRows(encoder.encode(problem.all_cells, rows), targets, training_weight, sample_weight)


def fit_encoder_on(problem: Problem, rows: Ints, pools_rare_levels: bool) -> Encoder:
    """Return an encoder of the problem's columns, for models that learn from these rows."""
    fewest_rows = _FEWEST_ROWS_IN_THE_PAPER
    groups = None
    if pools_rare_levels:
        fewest_rows = FEWEST_ROWS_OF_A_LEVEL
        groups = problem.groups
    return fit_encoder(problem.cells, rows, problem.formats, problem.derived, fewest_rows, problem.date_parts, groups)


def make_fold(
    problem: Problem,
    index: int,
    split: RowSplit,
    depth: int,
    architectures: tuple[tuple[int, int, str], ...] = (),
    encoder: Encoder | None = None,
) -> Fold:
    """Encode the rows of a split.

    `index` seeds the families' random streams, and `depth` is the seed tree's. An `encoder` that is given picks the
    columns. With none, one is fitted on the training rows.
    """
    if encoder is None:
        encoder = fit_encoder_on(problem, split.train, problem.protocol.pools_rare_levels)
    train = encode_sample(problem, encoder, split.train, split.train)
    validation = None
    if len(split.validation):
        validation = encode_sample(problem, encoder, split.validation, split.train)
    test = encode_sample(problem, encoder, split.test, split.train)

    data = TrainingData(
        task=problem.task,
        train=train,
        validation=validation,
        seed=(problem.settings.seed, index),
        depth=depth,
        recipe=problem.protocol.recipe,
        engine=problem.settings.engine,
        architectures=architectures,
        directions=problem.directions,
    )
    return Fold(problem, split, encoder, data, test)


def tuning_splits(problem: Problem, deals: int) -> dict[int, RowSplit]:
    """Return splits on which to pick a setting, each under the index of its fold.

    None of them holds a test row of the first repetition, as the candidates are judged on those.
    """
    random = random_stream((problem.settings.seed, _FIRST_TUNING_INDEX), "split")
    splits = inner_splits(problem, draw_split(problem, 0), deals, random)
    return dict(enumerate(splits, start=_FIRST_TUNING_INDEX))
