"""A description must compute what its form does. The interpreter here walks it row by row, and shares no code."""

import math

import numpy as np
import pytest

from ndt_core.models.description.column_tests import column_test_of
from ndt_core.models.description.rate_lines import RateLine
from ndt_core.models.description.terms import LeafTree, LinearTerm, PathTree, PointsTable
from ndt_core.models.description.totals import pass_mark
from ndt_core.models.registry import FAMILIES
from ndt_core.tables.encoding.features import GAP, OTHER
from ndt_core.tasks.class_rule import ClassRule
from ndt_core.tasks.number_rule import NumberRule
from tests.exports import made_up
from tests.models.samples import messy_table, prepare

UNSEEN = object()


def cell_of(columns, name, row):
    """Return a level, `UNSEEN`, a number or a moment, or None for a gap."""
    source = columns.inputs[name]
    cell = columns.arrays[name][row]
    if source.kind == "categorical":
        return {GAP: None, OTHER: UNSEEN}[cell] if cell < 0 else source.levels[cell]
    if source.kind == "date":
        return cell.astype("datetime64[us]").item()
    return None if math.isnan(cell) else float(cell)


def measure(cell, role):
    if role == "date":
        return cell.toordinal() - 719_163
    if role == "weekday":
        return cell.isoweekday()
    return getattr(cell, role) if role in ("month", "hour") else cell


def feature_value(feature, columns, row):
    cell = cell_of(columns, feature.column, row)
    if feature.role == "gap":
        return float(cell is None)
    if cell is None:
        return feature.fill
    if cell is UNSEEN:
        return feature.other
    if feature.role == "set":
        return float(cell in feature.levels)
    if feature.role in ("code", "score"):
        place = columns.inputs[feature.column].levels.index(cell)
        return place if feature.role == "code" else feature.scores[place]
    value = measure(cell, feature.role)
    if feature.low is not None:
        value = max(value, feature.low)
    if feature.high is not None:
        value = min(value, feature.high)
    return value


def answer_of(bands, columns, row):
    cell = cell_of(columns, bands.column, row)
    if cell is None:
        return len(bands.edges) + len(bands.groups) + 1
    if bands.role == "set":
        return next((place for place, group in enumerate(bands.groups) if cell in group), len(bands.groups))
    return sum(measure(cell, bands.role) >= edge for edge in bands.edges)


def passes(test, columns, row):
    return answer_of(test.bands, columns, row) in test.passing


def says_yes(condition, columns, row):
    test = column_test_of(condition, columns.inputs)
    if test is not None:
        assert passes(test, columns, row) != passes(column_test_of(condition, columns.inputs, False), columns, row)
        return passes(test, columns, row)
    total = 0.0
    for weight, feature in zip(condition.coefficients, condition.features, strict=True):
        total += weight * feature_value(feature, columns, row)
    return total > condition.threshold


def nodes_reached(tree, columns, row):
    reached = [0]
    for place, decision in enumerate(tree.decisions):
        if decision.parent in reached:
            reached.append(2 * place + 1 + says_yes(decision.condition, columns, row))
    return reached


def line_effect(line, columns, row):
    if not all(passes(test, columns, row) for test in line.only_if):
        return 0
    amounts_and_times = [(line.amounts[answer_of(line.bands, columns, row)], 1)]
    cell = cell_of(columns, line.column, row)
    for stretch in line.stretches if cell is not None else ():
        held = min(max(measure(cell, line.bands.role), stretch.low), stretch.high)
        amounts_and_times.append((stretch.rate, (held - stretch.low) / stretch.unit))
    if line.multiplies:
        return math.log(math.prod((1 + amount / 100) ** times for amount, times in amounts_and_times))
    return sum(amount * times for amount, times in amounts_and_times)


def added(term, sum_index, columns, row):
    match term:
        case LinearTerm():
            return term.weights[sum_index] * (feature_value(term.feature, columns, row) - term.centre)
        case PointsTable():
            is_asked = all(passes(test, columns, row) for test in term.only_if)
            return term.points[answer_of(term.bands, columns, row), sum_index] if is_asked else 0
        case RateLine():
            return line_effect(term, columns, row)
        case LeafTree():
            return term.values_for(sum_index)[nodes_reached(term.tree, columns, row)[-1]]
        case PathTree():
            return sum(term.values_for(sum_index)[nodes_reached(term.tree, columns, row)])


def interpret_sums(description, columns):
    sums = np.tile(np.array(description.start, float), (len(columns), 1))
    for sum_index in range(description.n_sums):
        for term in description.terms_of(sum_index):
            sums[:, sum_index] += [added(term, sum_index, columns, row) for row in range(len(columns))]
    return sums


def interpret(description, columns):
    sums = interpret_sums(description, columns)
    scale = description.scale
    if scale is not None:
        sums = scale.intercept + scale.slope * scale.sign * (sums + scale.taken)
    if description.link == "identity":
        return sums
    if description.link == "log":
        return np.exp(sums)
    if description.link == "log_odds":
        return sums * [0, 1]
    return sums * [-1, 1] if description.n_sums == 1 else np.log(1 / (1 + np.exp(-2 * sums)))


@pytest.fixture(scope="module")
def warty():
    return made_up.encoded(made_up.file_of(made_up.warty_columns(np.random.default_rng(0), 120)))


@pytest.mark.parametrize(("classes", "event"), [(0, None), (2, None), (2, 0), (3, 1)])
@pytest.mark.parametrize(
    ("form", "layout"),
    [("tree", "leaf_tree"), ("adtree", "rule_list"), ("linear", "formula"), ("card", "card"), ("boosting", "ensemble")],
)
def test_a_form_drawn_at_random_is_what_it_describes(warty, form, layout, classes, event):
    encoder, columns = warty
    model = made_up.random_model(np.random.default_rng(classes), encoder, columns, form, classes, event)
    description = model.description
    scores = model.form.scores(columns)
    assert description.layout == layout
    assert np.allclose(interpret(description, columns), scores)
    assert np.allclose(description.scores_of(interpret_sums(description, columns)), scores)


@pytest.mark.parametrize("event", [None, 0, 1])
def test_the_pass_mark_parts_the_rows_as_the_model_does(warty, event):
    encoder, columns = warty
    cutoff = None if event is None else 0.3
    model = made_up.random_model(np.random.default_rng(1), encoder, columns, "card", 2, event, cutoff)
    reaches_mark = interpret_sums(model.description, columns)[:, 0] >= pass_mark(model.description, model.decision_rule)
    is_favoured = model.decision_rule.choose(model.form.scores(columns)) == model.decision_rule.favoured(0)
    assert 0 < reaches_mark.sum() < len(columns)
    assert np.array_equal(reaches_mark, is_favoured)


def fitted_cases():
    for name, family in FAMILIES.items():
        for kind in ("number", 2, 3):
            if ("regression" if kind == "number" else "classification") in family.tasks:
                yield name, kind


@pytest.mark.parametrize(("name", "kind"), list(fitted_cases()))
def test_every_family_is_what_it_describes(name, kind):
    """The later rows bring new levels, gaps and wild values."""
    data, columns = prepare(*messy_table(0, kind, rows=260, train=200), train=160, validation=40, depth=3)
    path = FAMILIES[name].fit_path(data)
    form = path.model(len(path.settings) // 2)
    decision = NumberRule() if kind == "number" else ClassRule(data.task.classes, (1.0,) * kind, event=0)
    description = form.describe(columns.inputs, decision)
    assert description.features == form.features
    assert description.is_opaque == (name in ("ndt", "network"))
    if not description.is_opaque:
        later = columns.take(np.arange(190, 260))
        assert np.allclose(interpret(description, later), form.scores(later))
