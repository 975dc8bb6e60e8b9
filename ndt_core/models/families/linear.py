"""The linear contender: models of a few terms, and then logistic or ridge regression on every feature."""

import numpy as np

from ndt_core.arrays import Floats, Ints
from ndt_core.models.design import Design, design_for
from ndt_core.models.directions import Directions, leads
from ndt_core.models.families.bounded_fit import bounded_weights
from ndt_core.models.families.scorecard.fit import Lesson
from ndt_core.models.families.sparse_lda import sparse_direction
from ndt_core.models.family import Family, Path
from ndt_core.models.forms.linear import LinearModel
from ndt_core.models.training_data import TrainingData
from ndt_core.tables.encoding.features import OTHER, Feature, Input
from ndt_core.tasks.classification import UNSEEN_CLASS_SCORE
from ndt_core.training.network import Rows
from ndt_core.wording import count

# Each runs from the simplest model on.
FEW_TERMS = (1, 2, 3, 5, 8, 12, 20)
SPARSE_TERMS = (5, 20)  # for each class
STRENGTHS = (0.03, 1, 100)  # scikit-learn's C
PENALTIES = (300, 30, 3, 0.03)  # scikit-learn's alpha
_SPARSE_RIDGE = 1e-6  # neighbouring wavelengths are nearly copies, and more would blur their differences

# Coefficients `[output, feature]` and intercepts, for scaled features and a standardised target.
Weights = tuple[Floats, Floats]


def _logistic(rows: Rows, classes: int, strengths: tuple[float, ...]) -> list[Weights]:
    from sklearn.linear_model import LogisticRegression  # slow to import

    # Newton's method needs far fewer passes over the rows, and with few coefficients a pass costs little more.
    newton = classes == 2 and rows.values.shape[1] <= 64 and len(rows) >= 500
    solver, found = "newton-cholesky" if newton else "lbfgs", list[Weights]()
    estimator = LogisticRegression(solver=solver, tol=3e-4, max_iter=5000, warm_start=newton)
    for strength in strengths:
        estimator.set_params(C=strength).fit(rows.values, rows.labels, sample_weight=rows.weights)
        coefficients, intercepts = np.zeros((classes, rows.values.shape[1])), np.full(classes, UNSEEN_CLASS_SCORE)
        intercepts[estimator.classes_] = 0  # of two classes, the first stays so
        learnt = estimator.classes_[-len(estimator.coef_) :]
        coefficients[learnt], intercepts[learnt] = estimator.coef_, estimator.intercept_
        found.append((coefficients, intercepts))
    return found


def _ridge(rows: Rows, penalties: tuple[float, ...]) -> list[Weights]:
    shares = rows.weights / rows.weights.sum()
    centre, mean = shares @ rows.values, shares @ rows.labels
    centred = (rows.values - centre) * np.sqrt(rows.weights)[:, None]
    gram, products = centred.T @ centred, ((rows.labels - mean) * np.sqrt(rows.weights)) @ centred
    solved = [np.linalg.solve(gram + penalty * np.eye(len(gram)), products) for penalty in penalties]
    return [(slopes[None], np.array([mean - slopes @ centre])) for slopes in solved]


def _penalised(data: TrainingData, rows: Rows) -> list[Weights]:
    """The steps that weigh every feature."""
    # The best coefficients lie in the span of the rows, which is smaller where the table is wide.
    span, matrix = None, rows.values
    if rows.values.shape[1] > len(rows):
        variances, axes = np.linalg.eigh(rows.values @ rows.values.T)
        kept = variances > 1e-12 * variances[-1]
        if kept.any():
            axes, lengths = axes[:, kept], np.sqrt(variances[kept])
            span, rows = (axes / lengths).T, Rows(axes * lengths, rows.labels, rows.weights)
    found = _ridge(rows, PENALTIES) if data.task.loss == "squared" else _logistic(rows, data.task.outputs, STRENGTHS)
    return found if span is None else [(slopes @ span @ matrix, rest) for slopes, rest in found]


def _sparse_lda(rows: Rows, classes: int, terms: int) -> Weights:
    """A sparse direction for each class against the rest. Logistic regression on them turns them into log odds."""
    matrix, everyone = np.ascontiguousarray(rows.values), np.arange(len(rows))
    favoured = [1] if classes == 2 else range(classes)
    few = terms == SPARSE_TERMS[0]  # only a few terms can be refitted without the lasso's shrinkage
    directions = np.zeros((len(favoured), matrix.shape[1]))
    for direction, label in zip(directions, favoured, strict=True):
        signs = np.where(rows.labels == label, 1.0, -1.0)
        chosen, slopes, _ = sparse_direction(matrix, everyone, signs, rows.weights, terms, _SPARSE_RIDGE, few, few)
        direction[chosen] = slopes
    ((slopes, intercepts),) = _logistic(Rows(matrix @ directions.T, rows.labels, rows.weights), classes, (1,))
    return slopes @ directions, intercepts


def _stepwise(data: TrainingData, matrix: Floats, sizes: list[int], signs: Ints) -> list[Weights]:
    """A model of each of these sizes. Each further term is the one that gains most once all are refitted."""
    values = np.ascontiguousarray(matrix.T, np.float32)
    fit, squares, chosen, found = Lesson.of(data).first_fit(), values**2, list[int](), list[Weights]()
    outputs = len(fit.scores)
    for size in sizes:
        while len(chosen) < min(size, len(values)):
            sums, own = values @ fit.amounts, squares @ fit.curvature
            overlaps = sums[:, outputs : outputs + len(fit.values)]
            room = np.maximum(own - ((overlaps @ fit.inverse) * overlaps).sum(axis=1), 1e-4 * own) + fit.lesson.ridge
            pulls = sums[:, :outputs] - overlaps @ fit.pending
            gains = (pulls**2).sum(axis=1) / room * (signs * pulls[:, data.directions.output(outputs)] >= 0)
            gains[chosen] = -1
            chosen.append(int(gains.argmax()))
            fit = fit.changed(values[chosen[-1]], None)
        weights = np.zeros((data.task.outputs, len(values) + 1))  # of two classes, the first stays so
        weights[-outputs:, [-1, *chosen]] = fit.weights.T
        found.append((weights[:, :-1], weights[:, -1]))
    return found


def _is_usable(feature: Feature, source: Input, directions: Directions) -> bool:
    """Of a column with a direction, only what rises with it can be weighed, and the flag for its gaps."""
    if not directions.sign(feature.column) or feature.role == "gap":
        return True
    if source.kind != "categorical":
        return directions.allows(feature.column, feature.role)
    return bool((np.diff(feature.level_values(source)[:OTHER]) >= 0).all())


def _held(data: TrainingData, matrix: Floats, signs: Ints, found: Weights, ridge: float) -> Weights:
    """These weights if each has its feature's sign, and else the best ones on the same features that do."""
    (coefficients, intercepts), event = found, data.directions.event
    if (signs[:, None] * leads(coefficients.T, event) >= 0).all():
        return found
    lesson, used = Lesson.of(data), np.flatnonzero(coefficients.any(axis=0))
    own, outputs = np.append(0, signs[used])[:, None], len(lesson.wanted)
    if outputs > 1:  # the event's weight stays 0, and the other classes' go the other way
        own = -own * np.ones(outputs)
    low, high = np.where(own > 0, 0, -np.inf), np.where(own < 0, 0, np.inf)
    if outputs > 1:
        low[own[:, event] != 0, event] = high[own[:, event] != 0, event] = 0
    values = np.vstack([np.ones(len(matrix)), matrix[:, used].T])
    weights = bounded_weights(lesson, values, ridge, low, high)
    coefficients, intercepts = np.zeros_like(coefficients), np.zeros_like(intercepts)
    coefficients[-outputs:, used], intercepts[-outputs:] = weights[1:].T, weights[0]
    return coefficients, intercepts


def _in_own_units(design: Design, coefficients: Floats, intercepts: Floats) -> LinearModel:
    """The model, with only the features that have a coefficient."""
    if target := design.target_scaling:
        coefficients, intercepts = coefficients * target.scale, target.centre + intercepts * target.scale
    used = np.flatnonzero(coefficients.any(axis=0))
    features = tuple(design.features[place] for place in used)
    return LinearModel(
        features, design.scaling.centre[used], coefficients[:, used] / design.scaling.scale[used], intercepts
    )


class LinearFamily(Family):
    can_be_directed = True

    def fit_path(self, data: TrainingData) -> Path:
        design, task, directions, inputs = design_for(data), data.task, self.directions(data), data.train.columns.inputs
        usable = np.array([_is_usable(each, inputs[each.column], directions) for each in design.features])
        signs = np.array([directions.sign(each.column) * (each.role != "gap") for each in design.features])
        rows = design.rows(data.train)
        rows = rows if usable.all() else Rows(rows.values * usable, rows.labels, rows.weights)
        # Which steps there are is told from the whole table, so that every split has the same.
        few = [terms for terms in FEW_TERMS if terms < len(inputs)]
        ridges: dict[str, float] = {count(terms, "term"): 1 for terms in few}
        found = _stepwise(data, rows.values, few, signs)
        if task.loss == "squared":
            ridges |= {f"ridge penalty {penalty}": penalty for penalty in PENALTIES}
        else:
            sparse = SPARSE_TERMS if len(inputs) > max(task.rows // 4, SPARSE_TERMS[-1]) else ()
            ridges |= {f"sparse LDA, up to {terms} terms": 1 for terms in sparse}
            ridges |= {f"C = {each}": 1 / each for each in STRENGTHS}
            found += [_sparse_lda(rows, task.outputs, terms) for terms in sparse]
        steps = zip(found + _penalised(data, rows), ridges.values(), strict=True)
        held = (_held(data, rows.values, signs, (slopes * usable, rest), ridge) for (slopes, rest), ridge in steps)
        return Path.of([_in_own_units(design, *weights) for weights in held], list(ridges), data)
