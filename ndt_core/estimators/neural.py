"""The neural decision tree, as scikit-learn estimators."""

from collections.abc import Iterator
from dataclasses import replace
from numbers import Integral, Real
from typing import TYPE_CHECKING, Any

import numpy as np
from sklearn.utils import check_scalar
from sklearn.utils.validation import check_is_fitted

from ndt_core.arrays import Ints, Mask
from ndt_core.estimators.base import Classifier, ClassWeight, DecisionEffect, Estimator, Regressor, draw_seed
from ndt_core.models.forms.form import Form
from ndt_core.models.forms.network import NeuralModel
from ndt_core.models.recipes import RECIPES, Recipe
from ndt_core.models.registry import NDT, SEED_TREE
from ndt_core.models.training_data import EncodedRows, TrainingData
from ndt_core.tasks.task import Task
from ndt_core.training.trainer import EngineName

if TYPE_CHECKING:
    import torch


_MAX_IMPORTANCE_ROWS = 1_000  # on which the columns' importance is measured


def _check_choice(value: object, name: str, choices: list[str]) -> None:
    if value not in choices:
        raise ValueError(f"{name} is {value!r}. Choose one of {choices}.")


class _Neural(Estimator):
    """What the neural decision tree's classifier and regressor share."""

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
        _check_choice(self.protocol, "protocol", list(RECIPES))
        _check_choice(self.engine, "engine", ["lanes", "torch"])

    def _recipe(self) -> Recipe:
        """Return the protocol's recipe, with the estimator's own epochs and any gamma."""
        recipe = RECIPES[self.protocol]
        if self.gamma is not None:
            recipe = replace(recipe, gammas=(self.gamma,))
        schedule = replace(recipe.schedule, max_epochs=self.max_epochs)
        return replace(recipe, schedule=schedule)

    def _validation_mask(self, strata: Ints, rng: np.random.Generator) -> Mask:
        """Return which rows are held out for early stopping: the same share of each class, or each band of a number."""
        is_held_out = np.zeros(len(strata), bool)
        if self.max_epochs == 0:  # Nothing is trained, so the seed tree gets every row.
            return is_held_out
        for stratum in np.unique(strata):
            rows = rng.permutation(np.flatnonzero(strata == stratum))
            n_held_out = int(len(rows) * self.validation_fraction)
            is_held_out[rows[:n_held_out]] = True
        return is_held_out

    def _fit_form(self, task: Task, sample: EncodedRows) -> Form:
        # Split the rows. If none is held out, the training rows serve for validation too.
        seed = draw_seed(self.random_state)
        is_held_out = self._validation_mask(task.strata(sample.targets), np.random.default_rng(seed))
        train = sample.take(np.flatnonzero(~is_held_out))
        validation = train
        if is_held_out.any():
            validation = sample.take(np.flatnonzero(is_held_out))

        # Train a network for each gamma, and keep the one with the least validation loss.
        recipe = self._recipe()
        data = TrainingData(
            task, train, validation, seed=(seed,), depth=self.max_depth, recipe=recipe, engine=self.engine
        )
        path = NDT.fit_path(data)
        best_step = int(np.argmin(path.losses))
        self.gamma_ = float(recipe.gammas[best_step])
        self.n_iter_ = path.epochs[best_step]
        self._form = path.model(best_step)
        return SEED_TREE.refit(data, 0)

    def _decision_effects(self, sample: EncodedRows) -> Iterator[DecisionEffect]:
        """Yield each split unit's effect, which is how far the scores move when the unit is switched off."""
        stride = len(sample) // _MAX_IMPORTANCE_ROWS + 1
        sample = sample.take(np.arange(0, len(sample), stride))
        features = self._form.features
        network = self._form.network
        X = self._form.scaling(sample.columns.matrix(features))
        scores = network.logits(X)
        feature_std = X.std(axis=0)

        # The first layer has a row for each split: its weights, and then its bias.
        split_layer, *later_layers = network.layers
        for unit, weights in enumerate(split_layer):
            is_other_unit = np.arange(len(split_layer)) != unit
            without_unit = replace(network, layers=(split_layer * is_other_unit[:, None], *later_layers))
            distances = np.abs(without_unit.logits(X) - scores).sum(axis=1)
            spreads = np.abs(weights[:-1]) * feature_std
            yield DecisionEffect(features, spreads, size=sample.training_weight @ distances)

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
