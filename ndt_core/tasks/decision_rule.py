"""From a model's scores to its predictions. Nothing else in the package makes that step."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import softmax

from ndt_core.arrays import Floats, Ints


def highest_score(scores: Floats) -> Ints:
    """The class with the highest of `scores[..., class]`; the first where they tie."""
    if scores.shape[-1] == 2:  # several times quicker than argmax
        return (scores[..., 1] > scores[..., 0]).astype(np.intp)
    return scores.argmax(axis=-1)


@dataclass(frozen=True)
class ClassRule:
    """Picks a class: the one with the highest score, unless there is a cut-off.

    A model that learnt with `class_weights` scores the classes as if they had those weights. With a `cutoff`, the
    class number `event` is predicted where its probability reaches the cut-off, and the best of the others elsewhere.
    An `event` with no cut-off only asks for its probability to be reported.
    """

    classes: tuple[str, ...]
    class_weights: tuple[float, ...]
    event: int | None = None
    cutoff: float | None = None

    task = "classification"

    def probabilities(self, scores: Floats) -> Floats:
        """Probabilities at the classes' real shares: undoes the shift from class weights."""
        return softmax(scores - np.log(self.class_weights), axis=-1)

    def choose(self, scores: Floats) -> Ints:
        """The number of the predicted class, from `scores[..., class]`."""
        if self.event is None or self.cutoff is None:
            return highest_score(scores)
        others = np.where(np.arange(len(self.classes)) == self.event, -np.inf, scores)
        return np.where(self.probabilities(scores)[..., self.event] >= self.cutoff, self.event, highest_score(others))

    def predict(self, scores: Floats) -> Any:
        """The predicted label, as text."""
        return np.array(self.classes, object)[self.choose(scores)]


@dataclass(frozen=True)
class NumberRule:
    """Predicts the score itself, with a range that holds 80% of the true values.

    `edges` part the predictions into bands: one that is above an edge lies in a later band. The range runs from the
    prediction plus its band's entry in `below` to the prediction plus its entry in `above`.
    """

    edges: tuple[float, ...] = ()
    below: tuple[float, ...] = (0.0,)
    above: tuple[float, ...] = (0.0,)

    task = "regression"

    def predict(self, scores: Floats) -> Floats:
        return scores[..., 0]

    def ranges(self, scores: Floats) -> tuple[Floats, Floats]:
        """The low and the high end of each row's range."""
        predictions = self.predict(scores)
        band = np.searchsorted(self.edges, predictions)
        return predictions + np.take(self.below, band), predictions + np.take(self.above, band)


DecisionRule = ClassRule | NumberRule
