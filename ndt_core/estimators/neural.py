"""The neural decision tree, as scikit-learn estimators."""

from collections.abc import Iterator
from dataclasses import replace
from numbers import Integral, Real
from typing import TYPE_CHECKING, Any

import numpy as np
from sklearn.utils import check_random_state, check_scalar
from sklearn.utils.validation import check_is_fitted

from ndt_core.arrays import Ints, Mask
from ndt_core.estimators.base import Classifier, ClassWeight, Effect, Estimator, Regressor
from ndt_core.models.forms.form import Form
from ndt_core.models.forms.network import NeuralModel
from ndt_core.models.recipes import RECIPES
from ndt_core.models.registry import NDT, SEED_TREE
from ndt_core.models.training_data import Sample, TrainingData
from ndt_core.tasks.task import Task
from ndt_core.training.trainer import EngineName

if TYPE_CHECKING:
    import torch


_MOST_ROWS = 1_000  # on which the columns' importance is measured


class _Neural(Estimator):
    _form: NeuralModel
    max_depth: int
    gamma: float | None
    protocol: str
    max_epochs: int
    validation_fraction: float
    engine: EngineName
    random_state: Any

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

    def _effects(self, sample: Sample) -> Iterator[Effect]:
        """A split unit counts for how far the scores move when it is switched off."""
        model, sample = self._form, sample.take(np.arange(0, len(sample), len(sample) // _MOST_ROWS + 1))
        scaled, (splits, *later) = model.scaling(sample.columns.matrix(model.features)), model.network.layers
        scores, spreads = model.network.logits(scaled), scaled.std(axis=0)
        for unit, weights in enumerate(splits):
            without = replace(model.network, layers=(splits * (np.arange(len(splits)) != unit)[:, None], *later))
            moved = np.abs(without.logits(scaled) - scores).sum(axis=1)
            yield model.features, np.abs(weights[:-1]) * spreads, sample.weights @ moved

    def _held_out(self, strata: Ints, random: np.random.Generator) -> Mask:
        """The rows for early stopping: the same share of each class, or of each band of a number."""
        held = np.zeros(len(strata), bool)
        if self.max_epochs:
            for stratum in np.unique(strata):
                members = random.permutation(np.flatnonzero(strata == stratum))
                held[members[: int(len(members) * self.validation_fraction)]] = True
        return held

    def _learn(self, task: Task, sample: Sample) -> Form:
        recipe, seed = RECIPES[self.protocol], check_random_state(self.random_state).randint(2**31 - 1)
        held = self._held_out(task.strata(sample.targets), np.random.default_rng(seed))
        gammas = recipe.gammas if self.gamma is None else (self.gamma,)
        recipe = replace(recipe, gammas=gammas, schedule=replace(recipe.schedule, max_epochs=self.max_epochs))
        train = sample.take(np.flatnonzero(~held))
        validation = sample.take(np.flatnonzero(held)) if held.any() else train
        data = TrainingData(task, train, validation, (seed,), self.max_depth, recipe, self.engine)
        path = NDT.fit_path(data)
        best = int(np.argmin(path.losses))
        self.gamma_, self.n_iter_ = float(gammas[best]), path.epochs[best]
        self._form = path.model(best)
        return SEED_TREE.refit(data, 0)

    def to_torch(self) -> "torch.nn.Module":
        """A new module that maps rows, as `predict` takes them, to logits or to the predicted number.

        Returns
        -------
        torch.nn.Module
            Its input is a float tensor of shape (n_samples, n_features), with NaN for a gap.

        Raises
        ------
        ValueError
            If the model was fitted on categories, text or dates, which a tensor cannot hold.
        """
        from ndt_core.estimators.torch_module import module_for_rows  # torch is slow to import

        check_is_fitted(self)
        return module_for_rows(self._form, self._shown.encoder.inputs)


class NeuralDecisionTreeClassifier(Classifier, _Neural):
    """A decision tree rewritten as a network, whose boundaries training can tilt and bend.

    Parameters
    ----------
    max_depth : int, default=4
        The seed tree's depth.
    gamma : float or None, default=None
        How sharp the boundaries are. `None` tries the protocol's values, and keeps the one with the least validation
        loss.
    protocol : {"standard", "paper"}, default="standard"
        Sets the scaling, the first weights and Adam's settings.
    max_epochs : int, default=100
        0 leaves the network untrained.
    validation_fraction : float, default=0.25
        The share of the rows that is held out for early stopping.
    engine : {"lanes", "torch"}, default="lanes"
        What trains the network: the package's own kernel, or PyTorch.
    class_weight : dict, "balanced" or None, default=None
        A weight for each class. Probabilities are then those of the weighted classes.
    random_state : int, RandomState or None, default=None
        Seeds the choice of held-out rows and the order of the batches.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The labels, sorted.
    gamma_ : float
        The gamma in use.
    n_iter_ : int
        The epoch whose weights were kept.
    feature_importances_ : ndarray of shape (n_features_in_,)
        Each column's share of how far the decisions move the training rows' scores.
    n_features_in_ : int
        The number of columns in `fit`.
    feature_names_in_ : ndarray of shape (n_features_in_,)
        Their names, if they were all text.

    References
    ----------
    Mérida, Kalogeratos and Mougeot, "To tree or not to tree? Assessing the impact of smoothing the decision
    boundaries", ICANN, 2022.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> from ndt_core import NeuralDecisionTreeClassifier
    >>> X, y = load_wine(return_X_y=True)
    >>> model = NeuralDecisionTreeClassifier(max_depth=3, gamma=2, random_state=0).fit(X[::2], y[::2])
    >>> model.score(X[1::2], y[1::2]) > 0.85
    True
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


class NeuralDecisionTreeRegressor(Regressor, _Neural):
    """A regression tree rewritten as a network, whose steps training can turn into slopes.

    Parameters
    ----------
    max_depth : int, default=4
        The seed tree's depth.
    gamma : float or None, default=None
        How sharp the boundaries are. `None` tries the protocol's values, and keeps the one with the least validation
        loss.
    protocol : {"standard", "paper"}, default="standard"
        Sets the scaling, the first weights and Adam's settings.
    max_epochs : int, default=100
        0 leaves the network untrained.
    validation_fraction : float, default=0.25
        The share of the rows that is held out for early stopping.
    engine : {"lanes", "torch"}, default="lanes"
        What trains the network: the package's own kernel, or PyTorch.
    random_state : int, RandomState or None, default=None
        Seeds the choice of held-out rows and the order of the batches.

    Attributes
    ----------
    gamma_ : float
        The gamma in use.
    n_iter_ : int
        The epoch whose weights were kept.
    feature_importances_ : ndarray of shape (n_features_in_,)
        Each column's share of how far the decisions move the training rows' scores.
    n_features_in_ : int
        The number of columns in `fit`.
    feature_names_in_ : ndarray of shape (n_features_in_,)
        Their names, if they were all text.

    References
    ----------
    Mérida, Kalogeratos and Mougeot, "To tree or not to tree? Assessing the impact of smoothing the decision
    boundaries", ICANN, 2022.

    Examples
    --------
    >>> import numpy as np
    >>> from ndt_core import NeuralDecisionTreeRegressor
    >>> X = np.random.default_rng(0).normal(size=(400, 2))
    >>> y = X[:, 0] + X[:, 1]
    >>> NeuralDecisionTreeRegressor(max_depth=2, random_state=0).fit(X, y).score(X, y) > 0.9
    True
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
        random_state: Any = None,
    ) -> None:
        self.max_depth = max_depth
        self.gamma = gamma
        self.protocol = protocol
        self.max_epochs = max_epochs
        self.validation_fraction = validation_fraction
        self.engine = engine
        self.random_state = random_state
