"""The linear contender: models of a few terms, and then logistic, ridge or Poisson regression on every feature."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ndt_core.arrays import Floats, Ints
from ndt_core.models.design import Design, design_for
from ndt_core.models.directions import Directions, leads
from ndt_core.models.families.bounded_fit import fit_within_bounds
from ndt_core.models.families.scorecard.fit import RidgeFit, TrainingSet
from ndt_core.models.families.scorecard.scan import LEAST_UNEXPLAINED
from ndt_core.models.families.sparse_lda import sparse_direction
from ndt_core.models.family import Family, ModelPath
from ndt_core.models.forms.linear import LinearModel
from ndt_core.models.training_data import TrainingData
from ndt_core.tables.encoding.features import OTHER, Feature, Input
from ndt_core.tasks.classification import UNSEEN_CLASS_SCORE
from ndt_core.tasks.links import NumberLink
from ndt_core.training.network import LabelledRows
from ndt_core.wording import count

# Each of these runs from the simplest model on.
FEW_TERMS = (1, 2, 3, 5, 8, 12, 20)
SPARSE_TERMS = (5, 20)  # for each class
STRENGTHS = (0.03, 1, 100)  # scikit-learn's C
PENALTIES = (300, 30, 3, 0.03)  # scikit-learn's alpha

_SPARSE_RIDGE = 1e-6  # neighbouring wavelengths are nearly copies, and more would blur their differences
# Newton's method needs far fewer passes over the rows, and with few coefficients a pass costs little more.
_MOST_FEATURES_FOR_NEWTON = 64
_FEWEST_ROWS_FOR_NEWTON = 500


class _ScaledFit(NamedTuple):
    """A linear model of the scaled features, for the coded target."""

    coefficients: Floats  # [output, feature]
    intercepts: Floats  # [output]


class _LinearStep(NamedTuple):
    """One step of the path, before directions are enforced."""

    setting: str
    fit: _ScaledFit
    ridge: float = 1  # under which it is fitted again if it goes against a direction


class LinearFamily(Family):
    can_be_directed = True

    def fit_path(self, data: TrainingData) -> ModelPath:
        design = design_for(data)
        directions = self.directions(data)
        inputs = data.train.columns.inputs
        is_usable = np.array([_is_usable(feature, inputs[feature.column], directions) for feature in design.features])
        signs = np.array([_required_sign(feature, directions) for feature in design.features])
        rows = design.rows(data.train)
        if not is_usable.all():
            rows = LabelledRows(rows.values * is_usable, rows.labels, rows.weights)

        # Which steps there are is told from the whole table, so that every split has the same.
        steps = _forward_selection_steps(data, rows.values, signs)
        steps += _sparse_lda_steps(data, rows)
        steps += _all_feature_steps(data, rows)

        models = []
        for step in steps:
            fit = _ScaledFit(step.fit.coefficients * is_usable, step.fit.intercepts)
            if not _obeys_signs(fit, signs, data.directions.event):
                fit = _refit_with_signs(data, rows.values, fit, signs, step.ridge)
            models.append(_model_in_own_units(design, fit, data.task.loss.output_link))
        return ModelPath.of(models, [step.setting for step in steps], data)


def _forward_selection_steps(data: TrainingData, matrix: Floats, signs: Ints) -> list[_LinearStep]:
    """Return the models of a few terms. Each further term is the one that gains most once all are refitted."""
    sizes = [n_terms for n_terms in FEW_TERMS if n_terms < len(data.train.columns.inputs)]
    feature_values = np.ascontiguousarray(matrix.T, np.float32)
    squared_values = feature_values**2
    n_features = len(feature_values)
    fit = RidgeFit.of_intercept(TrainingSet.of(data))
    event = data.directions.output(fit.n_outputs)
    chosen: list[int] = []
    steps = []
    for n_terms in sizes:
        while len(chosen) < min(n_terms, n_features):
            gains = _gains_as_further_term(fit, feature_values, squared_values, signs, event)
            gains[chosen] = -1
            chosen.append(int(gains.argmax()))
            fit = fit.with_terms_changed(added=feature_values[chosen[-1]])

        # Of two classes only the second is fitted, and the first keeps a score of 0.
        coefficients = np.zeros((data.task.outputs, n_features))
        intercepts = np.zeros(data.task.outputs)
        coefficients[-fit.n_outputs :, chosen] = fit.coefficients[1:].T
        intercepts[-fit.n_outputs :] = fit.coefficients[0]
        steps.append(_LinearStep(count(n_terms, "term"), _ScaledFit(coefficients, intercepts)))
    return steps


def _gains_as_further_term(
    fit: RidgeFit, feature_values: Floats, squared_values: Floats, signs: Ints, event: int
) -> Floats:
    """Return what each feature would gain as a further term, or 0 if it would move `event` against its sign.

    The gain is `slope² / curvature`, as for a shape of a card; `best_shape` in `scorecard/scan.py` has the formulas.
    """
    gradient_sums, overlaps = fit.unpack(feature_values @ fit.row_stats)
    whole_curvatures = squared_values @ fit.hessian
    explained = ((overlaps @ fit.inverse_hessian) * overlaps).sum(axis=1)
    curvatures = np.maximum(whole_curvatures - explained, LEAST_UNEXPLAINED * whole_curvatures) + fit.training_set.ridge
    slopes = gradient_sums - overlaps @ fit.pending_step
    gains = (slopes**2).sum(axis=1) / curvatures
    return np.where(signs * slopes[:, event] >= 0, gains, 0.0)


def _sparse_lda_steps(data: TrainingData, rows: LabelledRows) -> list[_LinearStep]:
    """Return the models from sparse linear discriminant analysis, which competes for classes on a wide table."""
    is_wide = len(data.train.columns.inputs) > max(data.task.rows // 4, SPARSE_TERMS[-1])
    if not data.task.classes or not is_wide:
        return []
    return [
        _LinearStep(f"sparse LDA, up to {max_terms} terms", _fit_sparse_lda(rows, data.task.outputs, max_terms))
        for max_terms in SPARSE_TERMS
    ]


def _fit_sparse_lda(rows: LabelledRows, n_classes: int, max_terms: int) -> _ScaledFit:
    """Find a sparse direction for each class against the rest. Logistic regression turns those into log-odds."""
    matrix = np.ascontiguousarray(rows.values)
    all_rows = np.arange(len(rows))
    labels = [1] if n_classes == 2 else range(n_classes)
    # Only a few terms can be refitted without the lasso's shrinkage.
    refit = gcv = max_terms == SPARSE_TERMS[0]
    projection = np.zeros((len(labels), matrix.shape[1]))
    for index, label in enumerate(labels):
        y = np.where(rows.labels == label, 1.0, -1.0)
        terms, slopes, _ = sparse_direction(matrix, all_rows, y, rows.weights, max_terms, _SPARSE_RIDGE, refit, gcv)
        projection[index, terms] = slopes

    projected_rows = LabelledRows(matrix @ projection.T, rows.labels, rows.weights)
    fit = _fit_logistic(projected_rows, n_classes, strengths=(1,))[0]
    return _ScaledFit(fit.coefficients @ projection, fit.intercepts)


def _all_feature_steps(data: TrainingData, rows: LabelledRows) -> list[_LinearStep]:
    """Return the models that weigh every feature."""
    n_rows, n_features = rows.values.shape
    if n_features <= n_rows:
        return _ridge_penalised_steps(data, rows)

    # The best coefficients lie in the span of the rows. On a wide table that is smaller, so the fit is made there.
    variances, axes = np.linalg.eigh(rows.values @ rows.values.T)
    is_real = variances > 1e-12 * variances[-1]
    if not is_real.any():
        return _ridge_penalised_steps(data, rows)
    axes = axes[:, is_real]
    lengths = np.sqrt(variances[is_real])
    to_row_mixture = (axes / lengths).T

    steps = []
    for step in _ridge_penalised_steps(data, LabelledRows(axes * lengths, rows.labels, rows.weights)):
        coefficients = step.fit.coefficients @ to_row_mixture @ rows.values
        steps.append(step._replace(fit=_ScaledFit(coefficients, step.fit.intercepts)))
    return steps


def _ridge_penalised_steps(data: TrainingData, rows: LabelledRows) -> list[_LinearStep]:
    """Return a model under each ridge, from the solver that suits the task's loss."""
    # A loss that has no case here is a type error, since the function could then end without a result.
    match data.task.loss.name:
        case "squared":
            return _number_steps(_fit_least_squares(rows, PENALTIES))
        case "poisson":
            return _number_steps(_fit_poisson(rows, PENALTIES))
        case "cross_entropy":
            return _logistic_steps(rows, data.task.outputs)


def _number_steps(fits: Sequence[_ScaledFit]) -> list[_LinearStep]:
    return [_LinearStep(f"ridge penalty {ridge}", fit, ridge) for ridge, fit in zip(PENALTIES, fits, strict=True)]


def _logistic_steps(rows: LabelledRows, n_classes: int) -> list[_LinearStep]:
    fits = _fit_logistic(rows, n_classes, STRENGTHS)
    return [_LinearStep(f"C = {strength}", fit, 1 / strength) for strength, fit in zip(STRENGTHS, fits, strict=True)]


def _fit_least_squares(rows: LabelledRows, ridges: Sequence[float]) -> list[_ScaledFit]:
    """Return ridge regression under each of these ridges, from the normal equations."""
    shares = rows.weights / rows.weights.sum()
    feature_means = shares @ rows.values
    y_mean = shares @ rows.labels
    root_weights = np.sqrt(rows.weights)
    centred = (rows.values - feature_means) * root_weights[:, None]
    gram = centred.T @ centred
    products = ((rows.labels - y_mean) * root_weights) @ centred

    fits = []
    for ridge in ridges:
        slopes = np.linalg.solve(gram + ridge * np.eye(len(gram)), products)
        intercept = y_mean - slopes @ feature_means
        fits.append(_ScaledFit(slopes[None], np.array([intercept])))
    return fits


def _fit_poisson(rows: LabelledRows, ridges: Sequence[float]) -> list[_ScaledFit]:
    """Return scikit-learn's Poisson regression under each of these ridges, each of which is on the summed deviance."""
    from sklearn.linear_model import PoissonRegressor  # slow to import

    # Its tolerance is absolute, so the target is given a mean of 1. Its penalty is on the mean deviance.
    y_mean = float(np.average(rows.labels, weights=rows.weights))
    y_total = y_mean * rows.weights.sum()
    solver = "newton-cholesky" if rows.values.shape[1] <= _MOST_FEATURES_FOR_NEWTON else "lbfgs"
    estimator = PoissonRegressor(solver=solver, tol=1e-6, max_iter=5000, warm_start=True)
    fits = []
    for ridge in ridges:
        estimator.set_params(alpha=ridge / y_total).fit(rows.values, rows.labels / y_mean, sample_weight=rows.weights)
        intercept = estimator.intercept_ + np.log(y_mean)
        fits.append(_ScaledFit(estimator.coef_[None].copy(), np.array([intercept])))
    return fits


def _fit_logistic(rows: LabelledRows, n_classes: int, strengths: Sequence[float]) -> list[_ScaledFit]:
    """Return scikit-learn's logistic regression for each of these values of its C."""
    from sklearn.linear_model import LogisticRegression  # slow to import

    n_rows, n_features = rows.values.shape
    uses_newton = n_classes == 2 and n_features <= _MOST_FEATURES_FOR_NEWTON and n_rows >= _FEWEST_ROWS_FOR_NEWTON
    solver = "newton-cholesky" if uses_newton else "lbfgs"
    estimator = LogisticRegression(solver=solver, tol=3e-4, max_iter=5000, warm_start=uses_newton)
    fits = []
    for strength in strengths:
        estimator.set_params(C=strength).fit(rows.values, rows.labels, sample_weight=rows.weights)
        coefficients = np.zeros((n_classes, n_features))
        intercepts = np.full(n_classes, UNSEEN_CLASS_SCORE)
        # If training has only two classes, scikit-learn fits the second, and the first keeps a score of 0.
        intercepts[estimator.classes_] = 0
        fitted_classes = estimator.classes_[-len(estimator.coef_) :]
        coefficients[fitted_classes] = estimator.coef_
        intercepts[fitted_classes] = estimator.intercept_
        fits.append(_ScaledFit(coefficients, intercepts))
    return fits


def _is_usable(feature: Feature, source: Input, directions: Directions) -> bool:
    """Return whether a feature may be weighed. Under a direction it must rise with its column, or flag the gaps."""
    if not _required_sign(feature, directions):
        return True
    if source.kind != "categorical":
        return directions.allows(feature.column, feature.role)
    value_by_level = feature.level_values(source)[:OTHER]
    return bool((np.diff(value_by_level) >= 0).all())


def _required_sign(feature: Feature, directions: Directions) -> int:
    """Return the sign that a feature's coefficient must have, or 0 if it is free."""
    if feature.role == "gap":
        return 0
    return directions.sign(feature.column)


def _obeys_signs(fit: _ScaledFit, signs: Ints, event: int) -> bool:
    """Return whether every feature moves the event, against each other class, the way of its sign."""
    return bool((signs[:, None] * leads(fit.coefficients.T, event) >= 0).all())


def _refit_with_signs(data: TrainingData, matrix: Floats, fit: _ScaledFit, signs: Ints, ridge: float) -> _ScaledFit:
    """Return the best model on the features that `fit` uses, in which each of them obeys its sign."""
    training_set = TrainingSet.of(data)
    n_outputs = training_set.n_outputs
    used = np.flatnonzero(fit.coefficients.any(axis=0))
    term_values = np.vstack([np.ones(len(matrix)), matrix[:, used].T])
    term_signs = np.append(0, signs[used])  # the intercept is free
    low, high = _bounds_for_signs(term_signs, n_outputs, data.directions.event)
    by_term = fit_within_bounds(training_set, term_values, ridge, low, high)

    coefficients = np.zeros_like(fit.coefficients)
    intercepts = np.zeros_like(fit.intercepts)
    coefficients[-n_outputs:, used] = by_term[1:].T
    intercepts[-n_outputs:] = by_term[0]
    return _ScaledFit(coefficients, intercepts)


def _bounds_for_signs(term_signs: Ints, n_outputs: int, event: int) -> tuple[Floats, Floats]:
    """Return the lowest and the highest `coefficients[term, output]` that obey these signs."""
    low = np.full((len(term_signs), n_outputs), -np.inf)
    high = np.full((len(term_signs), n_outputs), np.inf)
    if n_outputs == 1:
        low[term_signs > 0] = 0
        high[term_signs < 0] = 0
        return low, high
    # With more than two classes the event's coefficient stays 0, and those of the other classes go the other way.
    high[term_signs > 0] = 0
    low[term_signs < 0] = 0
    low[term_signs != 0, event] = 0
    high[term_signs != 0, event] = 0
    return low, high


def _model_in_own_units(design: Design, fit: _ScaledFit, link: NumberLink) -> LinearModel:
    """Return the model for unscaled features and target, with only the features that have a coefficient."""
    coefficients = design.target_coding.decode_increments(fit.coefficients)
    intercepts = design.target_coding.decode(fit.intercepts)
    used = np.flatnonzero(coefficients.any(axis=0))
    features = tuple(design.features[index] for index in used)
    slopes = coefficients[:, used] / design.scaling.scale[used]
    return LinearModel(features, design.scaling.centre[used], slopes, intercepts, link)
