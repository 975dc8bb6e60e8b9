"""One row gets one prediction, whichever way it comes in."""

import io
from functools import cache

import numpy as np
import pandas as pd
import pytest

from ndt_core.exports.score_file import score_file
from ndt_core.exports.sql.raw import raw_sql
from ndt_core.models.forms.rules import Rules
from ndt_core.models.model_file import parse_model
from ndt_core.reading.new_rows import read_new_file
from ndt_core.tasks.links import link_scores
from tests.exports import made_up

KINDS = [(2, None, None), (2, 0, 0.3), (2, 1, 0.7), (3, None, None), (3, 1, 0.25), (0, None, None)]
FORMS = ["tree", "adtree", "linear", "card", "boosting"]


@cache
def case(seed):
    """A warty table, new rows of the same kind, and models of every form that have been through their JSON."""
    random = np.random.default_rng(seed)
    encoder, columns = made_up.encoded(made_up.file_of(made_up.warty_columns(random, 300)))
    assert [each.kind[0] for each in encoder.inputs] == list("nnnnndcccc")
    new = made_up.warty_columns(random, 60)
    new["town"][:3], new["plan"][:2] = ["Málaga", "東京", "never seen"], ["7", "2,50"]
    models = [made_up.random_model(random, encoder, columns, form, *kind) for form in FORMS for kind in KINDS[seed::2]]
    models = [parse_model(model.to_json().encode()) for model in models]
    scored = [score_file(model, made_up.file_of(new), explain=True) for model in models]
    return new, models, scored


def assert_same(found, expected, tolerance=1e-4):
    if isinstance(expected[0], str):
        assert list(found) == list(expected)
    else:
        np.testing.assert_allclose(np.array(found, float), np.array(expected, float), atol=tolerance)


def traced(model, cells, row):
    """One row's prediction, from the nodes that it reaches."""
    columns = model.encoder.encode(cells, np.array([row]))
    sums = [tree.values[[len(rows) > 0 for rows in tree.rows_at(columns)]].sum(axis=0) for tree in model.form.trees]
    return model.decision_rule.predict(link_scores(model.form.link, np.concatenate(sums)[None]))[0]


@pytest.mark.parametrize("seed", [0, 1])
def test_the_frame_the_scored_file_and_the_trace_agree(seed):
    new, models, scored = case(seed)
    for model, rows in zip(models, scored, strict=True):
        predictions = model.predict(pd.DataFrame(new))
        written = pd.read_csv(io.BytesIO(rows.as_own_format("new.csv").data), sep=";", decimal=rows.decimal)
        assert_same(written["prediction"], predictions)
        if isinstance(model.form, Rules):
            cells = read_new_file(rows.data, model.expected).cells
            assert_same([traced(model, cells, row) for row in range(len(predictions))], predictions)
    assert sum(rows.added["prediction"].nunique() > 1 for rows in scored) >= len(models) - 1


@pytest.mark.parametrize("seed", [0, 1])
@pytest.mark.parametrize("database", made_up.DATABASES)
def test_the_sql_agrees_with_the_scored_file_on_every_row(database, seed, request):
    new, models, scored = case(seed)
    with made_up.connected(database, request) as connection:
        made_up.fill(connection, new)
        for place, (model, rows) in enumerate(zip(models, scored, strict=True)):
            explain = (place + seed) % 2 == 0
            found = made_up.ask(connection, raw_sql(model, explain))
            assert (list(found)[: len(new)], list(found)[-1]) == (list(new), "prediction")
            for name in set(rows.added) - {"reasons", "check", *(() if explain else ("rule", "probability", "points"))}:
                assert_same(found[name], rows.added[name].astype(object).where(rows.added[name].notna(), None).tolist())
