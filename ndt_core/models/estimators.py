"""The three scikit-learn classifiers."""

from dataclasses import replace
from numbers import Integral, Real
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from scipy.special import softmax
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import check_random_state, check_scalar
from sklearn.utils.class_weight import compute_sample_weight
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from ndt_core.arrays import Floats, Ints, Mask
from ndt_core.models.families.adtree.family import ADTreeFamily
from ndt_core.models.families.adtree.split_search import NodeOptions
from ndt_core.models.recipes import RECIPES
from ndt_core.models.registry import FAMILIES, NDT
from ndt_core.models.training_data import Sample, TrainingData
from ndt_core.tables.encoding.columns import Columns
from ndt_core.tables.encoding.features import Input
from ndt_core.tasks.classification import Classification
from ndt_core.tasks.decision_rule import highest_score
from ndt_core.training.trainer import EngineName

if TYPE_CHECKING:
    import torch

ClassWeight = dict[Any, float] | str | None


def _columns(matrix: Floats) -> Columns:
    arrays = {f"x{place}": column for place, column in enumerate(np.ascontiguousarray(matrix.T))}
    return Columns({name: Input(name, "numeric") for name in arrays}, arrays, len(matrix))


class _Classifier(ClassifierMixin, BaseEstimator):
    class_weight: ClassWeight
    _model: Any

    def _sample(self, X: Any, y: Any) -> tuple[Classification, Sample]:
        X, y = validate_data(self, X, y, dtype=np.float64)
        check_classification_targets(y)
        self.classes_, labels, counts = np.unique(y, return_inverse=True, return_counts=True)
        if len(self.classes_) < 2:
            raise ValueError("y holds only one class. Give rows of at least two.")
        weights = compute_sample_weight(self.class_weight, y)
        task = Classification(tuple(map(str, self.classes_)), tuple(counts.tolist()))
        return task, Sample(_columns(X), labels, weights / weights.mean())

    def _read(self, X: Any) -> Columns:
        check_is_fitted(self)
        return _columns(validate_data(self, X, dtype=np.float64, reset=False))

    def predict_proba(self, X: Any) -> Floats:
        columns = self._read(X)
        return softmax(self._model.scores(columns), axis=1)

    def predict(self, X: Any) -> Any:
        columns = self._read(X)
        return self.classes_[highest_score(self._model.scores(columns))]


class NeuralDecisionTreeClassifier(_Classifier):
    """A decision tree rewritten as a network, whose boundaries training can tilt and bend.

    Parameters
    ----------
    max_depth : the seed tree's depth.
    gamma : how sharp the boundaries are. `None` tries the protocol's values and keeps the one with
        the least validation loss.
    protocol : "standard" or "paper". It sets the scaling, the first weights and Adam's settings.
    max_epochs : 0 leaves the network untrained.
    validation_fraction : the share of each class that is held out for early stopping.
    engine : "lanes" or "torch".
    class_weight : `None`, "balanced" or a weight for each class.

    Attributes
    ----------
    gamma_ : the gamma in use.
    n_iter_ : the epoch whose weights were kept.
    """

    def __init__(
        self,
        max_depth: int = 4,
        gamma: float | None = None,
        *,
        protocol: str = "standard",
        max_epochs: int = 100,
        validation_fraction: float = 0.25,
        engine: EngineName = "lanes",
        class_weight: ClassWeight = None,
        random_state: Any = None,
    ) -> None:
        self.max_depth = max_depth
        self.gamma = gamma
        self.protocol = protocol
        self.max_epochs = max_epochs
        self.validation_fraction = validation_fraction
        self.engine = engine
        self.class_weight = class_weight
        self.random_state = random_state

    def _check_parameters(self) -> None:
        check_scalar(self.max_depth, "max_depth", Integral, min_val=1)
        check_scalar(self.max_epochs, "max_epochs", Integral, min_val=0)
        check_scalar(
            self.validation_fraction, "validation_fraction", Real, min_val=0, max_val=1, include_boundaries="left"
        )
        if self.gamma is not None:
            check_scalar(self.gamma, "gamma", Real, min_val=0, include_boundaries="neither")
        for name, choices in (("protocol", list(RECIPES)), ("engine", ["lanes", "torch"])):
            if getattr(self, name) not in choices:
                raise ValueError(f"{name} is {getattr(self, name)!r}. Choose one of {choices}.")

    def _held_out(self, labels: Ints, random: np.random.Generator) -> Mask:
        held = np.zeros(len(labels), bool)
        if self.max_epochs:
            for label in range(len(self.classes_)):
                members = random.permutation(np.flatnonzero(labels == label))
                held[members[: int(len(members) * self.validation_fraction)]] = True
        return held

    def fit(self, X: Any, y: Any) -> Self:
        self._check_parameters()
        (task, rows), recipe = self._sample(X, y), RECIPES[self.protocol]
        seed = check_random_state(self.random_state).randint(2**31 - 1)
        held = self._held_out(rows.targets, np.random.default_rng(seed))
        gammas = recipe.gammas if self.gamma is None else (self.gamma,)
        recipe = replace(recipe, gammas=gammas, schedule=replace(recipe.schedule, max_epochs=self.max_epochs))
        train, validation = rows.take(np.flatnonzero(~held)), rows.take(np.flatnonzero(held)) if held.any() else rows
        path = FAMILIES[NDT].fit_path(
            TrainingData(task, train, validation, (seed,), self.max_depth, recipe, self.engine)
        )
        best = int(np.argmin(path.losses))
        self._model, self.gamma_, self.n_iter_ = path.model(best), float(gammas[best]), path.epochs[best]
        return self

    def to_torch(self) -> "torch.nn.Module":
        """A new module that maps rows, as `predict` takes them, to logits."""
        from ndt_core.training.torch_engine import as_module  # torch is slow to import

        check_is_fitted(self)
        return as_module(self._model.network, self._model.scaling.centre, self._model.scaling.scale)


class _Alternating(_Classifier):
    n_rounds: int

    def _grow(self, X: Any, y: Any, options: NodeOptions) -> Self:
        check_scalar(self.n_rounds, "n_rounds", Integral, min_val=1)
        family = ADTreeFamily(
            "ADTree", "the ADTree", "rules", options=options, rounds=self.n_rounds, refit_values=options.max_terms > 1
        )
        self._model = family.refit(TrainingData(*self._sample(X, y)), self.n_rounds - 1)
        self.n_terms_ = self._model.terms
        return self

    def decision_function(self, X: Any) -> Floats:
        """The sum of the prediction values along a row's paths; one a class if there are over two."""
        columns = self._read(X)
        sums = self._model.sums(columns)
        return sums[:, 0] if len(self.classes_) == 2 else sums


class ADTreeClassifier(_Alternating):
    """An alternating decision tree whose decisions each test one column.

    Parameters
    ----------
    n_rounds : the most decisions in a tree. More than two classes get one tree each.
    class_weight : `None`, "balanced" or a weight for each class.

    Attributes
    ----------
    n_terms_ : the terms in all decisions together.
    """

    def __init__(self, n_rounds: int = 10, *, class_weight: ClassWeight = None) -> None:
        self.n_rounds = n_rounds
        self.class_weight = class_weight

    def fit(self, X: Any, y: Any) -> Self:
        return self._grow(X, y, NodeOptions())


class SparseADTreeClassifier(_Alternating):
    """An alternating decision tree whose decisions test a weighted sum of a few columns.

    Parameters
    ----------
    n_rounds : the most decisions in a tree. More than two classes get one tree each.
    max_terms : the most columns in one decision.
    ridge : added to the diagonal of the correlations. Spectra want it small.
    refit : refit the chosen columns without the L1 penalty.
    one_column : let the best one-column condition compete. It wins ties.
    term_cost : how much better a decision must be for each further term. 0 charges nothing.
    class_weight : `None`, "balanced" or a weight for each class.

    Attributes
    ----------
    n_terms_ : the terms in all decisions together.
    """

    def __init__(
        self,
        n_rounds: int = 10,
        max_terms: int = 5,
        *,
        ridge: float = NodeOptions.ridge,
        refit: bool = True,
        one_column: bool = True,
        term_cost: float = NodeOptions.term_cost,
        class_weight: ClassWeight = None,
    ) -> None:
        self.n_rounds = n_rounds
        self.max_terms = max_terms
        self.ridge = ridge
        self.refit = refit
        self.one_column = one_column
        self.term_cost = term_cost
        self.class_weight = class_weight

    def fit(self, X: Any, y: Any) -> Self:
        check_scalar(self.max_terms, "max_terms", Integral, min_val=1)
        check_scalar(self.ridge, "ridge", Real, min_val=0)
        check_scalar(self.term_cost, "term_cost", Real, min_val=0)
        return self._grow(X, y, NodeOptions(self.max_terms, self.ridge, self.refit, self.one_column, self.term_cost))
