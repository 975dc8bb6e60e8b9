"""Lets a model mark the held-out rows when it is given the run's own table to score."""

from dataclasses import replace

import numpy as np

from ndt_core.decision.refitter import Refitter
from ndt_core.models.evaluation.held_out_marks import HeldOutMarks
from ndt_core.models.model import Model

_MOST_ROWS_TO_KEEP = 200_000  # Every candidate is stored with its marks, which take about a bit a row.


def held_out_marks(refitter: Refitter, model: Model) -> HeldOutMarks | None:
    """Return the marks of the table's rows that were held out from a model, or None if it has learnt from all."""
    training = model.training
    if training is None or not training.held_out_rows or training.test_file:
        return None
    problem = refitter.problem
    split = refitter.fold.split
    # A row with a count stands for several. It is held out only if none of those was fitted.
    unseen = split.test[~np.isin(problem.rows[split.test], problem.rows[split.train])]
    places, first = np.unique(problem.rows[unseen], return_index=True)
    return HeldOutMarks.of(places, model.scores_at(problem.all_cells, unseen[first]))


def with_marks(refitter: Refitter, model: Model) -> Model:
    """Return the model with its marks, so that its file has them too. Those of a very long table are not kept."""
    if model.training is None or refitter.problem.rows.max() >= _MOST_ROWS_TO_KEEP:
        return model
    return replace(model, training=replace(model.training, held_out_marks=held_out_marks(refitter, model)))
