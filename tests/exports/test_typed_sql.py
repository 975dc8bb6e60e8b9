"""The short query for typed tables gives what `predict` gives, in every dialect."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from ndt_core.decision.goal import Goal
from ndt_core.exports.sql.typed import typed_sql
from ndt_core.models.forms.rules import Rules
from ndt_core.models.reasons import row_reasons
from ndt_core.reading.reader import table_from_frame
from ndt_core.tables.encoding.encoder import cells_of, fit_encoder
from tests.exports import made_up, warehouses
from tests.study.applicants import applicants, choosing

TYPES = {"amount": "DOUBLE PRECISION", "o'count": "INTEGER", "when": "TIMESTAMP", "day": "DATE", "member": "BOOLEAN"}


@pytest.fixture(params=warehouses.WAREHOUSES)
def warehouse(request):
    with warehouses.opened(request.param, request) as opened:
        yield opened


def typed_frame(random, rows=150):
    frame = pd.DataFrame(
        {
            "amount": random.normal(0, 30, rows).round(2),
            "o'count": random.integers(0, 6, rows).astype(float),
            "when": pd.Timestamp("1967-01-01") + pd.to_timedelta(random.integers(0, 3e7, rows), "min"),
            "day": pd.Timestamp("2019-01-01") + pd.to_timedelta(random.integers(0, 900, rows), "D"),
            "town": random.choice(["O'Neil", "Évry", "model_score", "100%_", 'a "b"'], rows),
            "member": random.choice(["false", "true"], rows),
        }
    )
    return frame.mask(random.random(frame.shape) < 0.08)


def fill(warehouse, frame, types):
    cells = {name: own.astype(str).astype(object).where(own.notna(), None) for name, own in frame.items()}
    cells = {name: [re.sub(r"\.0$", "", each) if each else None for each in own] for name, own in cells.items()}
    warehouse.fill(cells, types)


def named_columns(model, frame):
    """The columns that `predict --explain` gives as each row's reasons."""
    columns = model.encoder.encode(cells_of(table_from_frame(frame).frame, list(model.encoder.by_name)))
    reasons = row_reasons(model, columns, model.decision_rule.choose(model.form.scores(columns)))["reasons"]
    first_name = re.compile("|".join(map(re.escape, sorted(model.encoder.by_name, key=len, reverse=True))))
    return [[first_name.search(each)[0] for each in row.split("; ") if each] for row in reasons]


@pytest.mark.parametrize("form", ["card", "linear", "tree", "adtree", "boosting"])
def test_every_form_and_task_gives_pythons_results(warehouse, form):
    for seed, (classes, event, cutoff) in enumerate([(0, None, None), (2, None, None), (2, 0, 0.3), (3, 2, 0.4)]):
        frame = typed_frame(random := np.random.default_rng(seed))
        table = table_from_frame(frame)
        cells, formats = cells_of(table.frame, frame.columns), {each.name: each.format for each in table.columns}
        encoder = fit_encoder(cells, np.arange(len(frame)), formats)
        model = made_up.random_model(random, encoder, encoder.encode(cells), form, classes, event, cutoff)
        if form == "adtree":  # only one that asks about single columns has columns for reasons
            trees = tuple(replace(each, decisions=tuple(map(first_term, each.decisions))) for each in model.form.trees)
            model = replace(model, form=Rules(trees, model.form.link))
        fill(warehouse, frame, TYPES)
        found, wanted = warehouse.score(model), model.decision_rule.columns(model.scores(cells, 150))
        for name, own in wanted.items():
            assert found[name] == (own.tolist() if own.dtype == object else pytest.approx(own, abs=1e-9)), name
        if cutoff:
            assert found["action"] == [
                "flag" if each == model.classes[event] else "do not flag" for each in found["prediction"]
            ]
        if form in ("card", "linear", "adtree"):
            given = zip(found["reason_1"], found["reason_2"], found["reason_3"], strict=True)
            assert [list(filter(None, each)) for each in given] == named_columns(model, frame)


def first_term(decision):
    condition = decision.condition
    threshold = condition.threshold if len(condition.features) == 1 else condition.features[0].fill + 0.25
    return replace(decision, condition=type(condition)(condition.features[:1], (1.0,), threshold))


def test_a_fitted_card_has_one_case_for_each_question_and_its_pass_mark(warehouse):
    model, frame = choosing(goal=Goal("bad", gain=5, cost=1)).model("scorecard"), applicants(seed=1)
    fill(warehouse, frame, {"income": "REAL", "age": "INTEGER", "Loan amount": "NUMERIC", "since": "DATE"})
    query, sheet = typed_sql(model, warehouse.dialect), model.wording.sheet()
    found, mark = warehouse.ask(query), next(each.lowest for each in sheet.ranges if each.passes)
    assert len(re.findall(r"END AS w[0-9]+_points_", query)) == model.questions
    assert f">= {mark} THEN 'bad'" in query.replace("N'", "'")
    assert found["prediction"] == model.predict(frame).tolist()
    assert found["action"] == ["flag" if each >= mark else "do not flag" for each in found["points"]]
