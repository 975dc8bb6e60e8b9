"""A blend of stronger models labels new rows that lie near the real ones. A card learns more from both together."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ndt_core.arrays import Floats, Ints
from ndt_core.kernels import compiled
from ndt_core.models.design import design_for, scores_to_predictions, squared_errors, target_matrix
from ndt_core.models.families.scorecard.fit import TrainingSet
from ndt_core.models.families.shortlist import shortlisted
from ndt_core.models.family import Family
from ndt_core.models.training_data import TrainingData
from ndt_core.tables.encoding.columns import Columns

_MOST_NEW_ROWS = 3_000
_MOST_NEW_ROWS_PER_REAL_ROW = 8
_MOST_NEIGHBOURS = 10
_NEIGHBOURHOOD = 600  # rows. Neighbours are sought within random parts of a larger table
_NEW_ROWS_WEIGHT = {"classification": 3, "regression": 1}  # of the new rows together, against the real ones
_EXTRA_VOTES = 8


def taught_training_set(data: TrainingData, teachers: Sequence[Family], unlisted: Sequence[str] = ()) -> TrainingSet:
    """Return the training rows, followed by new rows if there are teachers and enough rows to tune them.

    They have the columns that are worth a search, and any `unlisted` ones besides.
    """
    all_columns = data.train.columns
    inputs = dict(shortlisted(data).train.columns.inputs)
    inputs.update({name: all_columns.inputs[name] for name in unlisted})
    train = replace(data.train, columns=Columns(inputs, all_columns.arrays, len(data.train)))
    if not teachers or data.with_validation().validation is None:
        return TrainingSet.of(replace(data, train=train))
    new_columns, origins = _make_new_rows(data)

    # The labels are costly, and no direction changes them, so they are stored with the repetition.
    key = " ".join(family.name for family in teachers)
    if key not in data.lasting:
        data.lasting[key] = _blend(data, teachers, new_columns).astype(np.float32)
    new_y = data.lasting[key].reshape(len(origins), -1)
    real_y = target_matrix(data, train)

    new_weight = train.training_weight[origins]
    if data.task.classes:  # a class's weight goes by the new row's probabilities, and not by the row that it came from
        weight_by_class = (train.training_weight @ real_y + 1e-9) / (real_y.sum(axis=0) + 1e-9)
        without_class_weight = new_weight / weight_by_class[train.targets[origins]]
        new_weight = without_class_weight / (new_y @ (1 / weight_by_class))
    # Where the real rows outnumber the new ones they have less need of them, and would be drowned by their chance.
    new_share = _NEW_ROWS_WEIGHT[data.task.name] * min(len(origins) / len(train), 1) ** 2
    sample_weight = np.concatenate(
        [train.training_weight / train.training_weight.sum(), new_share * new_weight / new_weight.sum()]
    )

    arrays = {name: np.concatenate([train.columns.arrays[name], new_columns.arrays[name]]) for name in inputs}
    columns = Columns(inputs, arrays, len(sample_weight))
    return TrainingSet.of(data, (columns, np.concatenate([real_y, new_y]), sample_weight))


def _make_new_rows(data: TrainingData) -> tuple[Columns, Ints]:
    """Return the new rows, and the real row that each starts from.

    Each new row is paired with one neighbour of its real row. A coin toss takes each cell from one of those two.
    """
    random = data.random("teacher")
    matrix = design_for(shortlisted(data)).training_matrix
    real_rows = random.permutation(len(matrix))[:_MOST_NEW_ROWS]
    neighbours = _find_neighbours(matrix, real_rows)

    # The real rows take turns as origins.
    n_new_rows = min(_MOST_NEW_ROWS, _MOST_NEW_ROWS_PER_REAL_ROW * len(real_rows))
    turns = np.arange(n_new_rows) % len(real_rows)
    origins = real_rows[turns]
    partners = neighbours[turns, random.integers(neighbours.shape[1], size=n_new_rows)]

    real_columns = data.train.columns
    arrays = {}
    for name in real_columns.inputs:
        from_partner = random.random(n_new_rows) < 0.5
        arrays[name] = real_columns.arrays[name].take(np.where(from_partner, partners, origins))
    return Columns(real_columns.inputs, arrays, n_new_rows), origins


def _find_neighbours(matrix: Floats, rows: Ints) -> Ints:
    """Return, for each of these rows of `matrix`, its nearest others within the same part of `rows`."""
    neighbours = []
    for part in np.array_split(rows, math.ceil(len(rows) / _NEIGHBOURHOOD)):
        points = matrix[part].astype(np.float32)
        n_neighbours = max(min(_MOST_NEIGHBOURS, len(part) // 4), 1)
        neighbours.append(part[_nearest_others(points @ points.T, n_neighbours)])
    return np.concatenate(neighbours)


@compiled
def _nearest_others(dot_products: Floats, n_neighbours: int) -> Ints:
    """Return `neighbours[row, rank]`, nearest first, from the rows' dot products with each other."""
    n_rows = len(dot_products)
    squared_lengths = np.empty(n_rows, dot_products.dtype)
    for row in range(n_rows):
        squared_lengths[row] = dot_products[row, row]

    neighbours = np.zeros((n_rows, n_neighbours), np.intp)
    for row in range(n_rows):
        distances = np.full(n_neighbours, np.inf)
        for other in range(n_rows):
            # The squared distance, but for the row's own squared length, which is the same against every other row.
            distance = squared_lengths[other] - 2 * dot_products[row, other]
            rank = n_neighbours - 1
            if distance < distances[rank] and other != row:
                # Insert the other row into the sorted list, whose farthest entry drops out.
                while rank > 0 and distance < distances[rank - 1]:
                    distances[rank] = distances[rank - 1]
                    neighbours[row, rank] = neighbours[row, rank - 1]
                    rank -= 1
                distances[rank] = distance
                neighbours[row, rank] = other
    return neighbours


def _blend(data: TrainingData, teachers: Sequence[Family], columns: Columns) -> Floats:
    """Return the teachers' joint prediction for the rows of `columns`, as `[row, output]`."""
    tuning_data = data.with_validation()
    validation = tuning_data.validation
    assert validation is not None

    # Each teacher takes part with the step of its path that does best on the validation rows.
    on_validation = []
    on_new_rows = []
    for family in teachers:
        if data.task.name not in family.tasks:
            continue
        path = family.kept_path(tuning_data)
        prediction_by_step = scores_to_predictions(data, path.scores(validation.columns))
        best_step = int(squared_errors(data, validation, prediction_by_step).argmin())
        on_validation.append(prediction_by_step[best_step])
        on_new_rows.append(scores_to_predictions(data, path.model(best_step).scores(columns)))

    # Each has one vote. Every extra vote goes to the teacher with which the blend then does best on those rows.
    prediction_by_teacher = np.array(on_validation)
    votes = np.ones(len(prediction_by_teacher))
    for _ in range(_EXTRA_VOTES):
        voted_sum = np.tensordot(votes, prediction_by_teacher, 1)
        trial_blends = (voted_sum + prediction_by_teacher) / (votes.sum() + 1)
        votes[squared_errors(data, validation, trial_blends).argmin()] += 1
    return np.tensordot(votes / votes.sum(), np.array(on_new_rows), 1)
