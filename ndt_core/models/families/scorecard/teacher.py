"""A blend of stronger models labels new rows that lie near the real ones. A card learns more from both together."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from ndt_core.arrays import Floats, Ints
from ndt_core.kernels import compiled
from ndt_core.models.design import design_for, predicted, squared_errors, wanted_of
from ndt_core.models.families.scorecard.fit import Lesson
from ndt_core.models.families.shortlist import shortlisted
from ndt_core.models.family import Family
from ndt_core.models.training_data import TrainingData
from ndt_core.tables.encoding.columns import Columns

_NEW_ROWS, _MOST_FOR_EACH = 3_000, 8
_NEIGHBOURS, _NEIGHBOURHOOD = 10, 600  # rows. Neighbours are sought within random parts of a larger table
_NEW_WEIGHT = {"classification": 3, "regression": 1}  # of the new rows together, against the real ones
_VOTES = 8


@compiled
def _nearest(products: Floats, count: int) -> Ints:
    """`[row, count]`: each row's nearest others, from the rows' products with each other."""
    found, lengths = np.zeros((len(products), count), np.intp), np.empty(len(products), products.dtype)
    for row in range(len(products)):
        lengths[row] = products[row, row]
    for row in range(len(products)):
        nearest = np.full(count, np.inf)
        for other in range(len(products)):
            distance, place = lengths[other] - 2 * products[row, other], count - 1
            if distance < nearest[place] and other != row:
                while place and distance < nearest[place - 1]:
                    nearest[place], found[row, place] = nearest[place - 1], found[row, place - 1]
                    place -= 1
                nearest[place], found[row, place] = distance, other
    return found


def _new_rows(data: TrainingData) -> tuple[Columns, Ints]:
    """The new rows, and the real row that each starts from. Each cell comes from that row or from one neighbour."""
    random, matrix, real = data.random("teacher"), design_for(shortlisted(data)).training_matrix, data.train.columns
    rows = random.permutation(len(matrix))[:_NEW_ROWS]
    parts, neighbours = np.array_split(rows, -(-len(rows) // _NEIGHBOURHOOD)), []
    for part in parts:
        near = matrix[part].astype(np.float32)
        neighbours.append(part[_nearest(near @ near.T, max(min(_NEIGHBOURS, len(part) // 4), 1))])
    places = np.resize(np.arange(len(rows)), min(_NEW_ROWS, _MOST_FOR_EACH * len(rows)))
    own, near = rows[places], np.concatenate(neighbours)[places]

    onwards = near[np.arange(len(own)), random.integers(near.shape[1], size=len(own))] - own
    made = {name: real.arrays[name].take(own + onwards * (random.random(len(own)) < 0.5)) for name in real.inputs}
    return Columns(real.inputs, made, len(own)), own


def _blend(data: TrainingData, teachers: Sequence[Family], columns: Columns) -> Floats:
    """What the teachers predict for these rows. Each has one vote, and the validation rows hand out some more."""
    tuning = data.with_validation()
    assert tuning.validation is not None
    check, on_validation, on_new = tuning.validation, [], []
    errors = partial(squared_errors, data, check)
    for path in (family.kept_path(tuning) for family in teachers if data.task.name in family.tasks):
        by_step = predicted(data, path.scores(check.columns))
        on_validation.append(by_step[step := int(errors(by_step).argmin())])
        on_new.append(predicted(data, path.model(step).scores(columns)))
    votes, members = np.ones(len(on_new)), np.array(on_validation)
    for _ in range(_VOTES):
        votes[errors((np.tensordot(votes, members, 1) + members) / (votes.sum() + 1)).argmin()] += 1
    return np.tensordot(votes / votes.sum(), np.array(on_new), 1)


def lesson_for(data: TrainingData, teachers: Sequence[Family]) -> Lesson:
    """The training rows, and the new rows if there are teachers and rows enough to tune them."""
    train = shortlisted(data).train
    if not teachers or data.with_validation().validation is None:
        return Lesson.of(shortlisted(data))
    (made, own), wanted, weights = _new_rows(data), wanted_of(data, train), train.weights
    if (key := " ".join(family.name for family in teachers)) not in data.lasting:
        data.lasting[key] = _blend(data, teachers, made).astype(np.float32)
    labels, new_weights = data.lasting[key].reshape(len(own), -1), weights[own]
    if data.task.classes:  # a class's weight goes by the new row's probabilities, and not by the row that it came from
        by_class = (weights @ wanted + 1e-9) / (wanted.sum(axis=0) + 1e-9)
        new_weights = new_weights / by_class[train.targets[own]] / (labels @ (1 / by_class))
    # Where the real rows outnumber the new ones they have less need of them, and would be drowned by their chance.
    share = _NEW_WEIGHT[data.task.name] * min(len(own) / len(train), 1) ** 2
    weights = np.concatenate([weights / weights.sum(), share * new_weights / new_weights.sum()])
    both = {name: np.concatenate([train.columns.arrays[name], made.arrays[name]]) for name in train.columns.inputs}
    return Lesson.of(
        data, (Columns(train.columns.inputs, both, len(weights)), np.concatenate([wanted, labels]), weights)
    )
