"""Both queries of a rate sheet give what `predict` gives, and its rules file reads back, on awkward columns."""

from functools import cache

import numpy as np
import pytest

from ndt_core.decision.own.edited_sheet import read_sheet_edit
from ndt_core.exports.sql.raw import raw_sql
from ndt_core.models.forms.rate_sheet import RateSheet
from ndt_core.models.registry import RATE_SHEET
from ndt_core.views.files.exports import files_by_ending
from tests.exports import made_up, warehouses
from tests.exports.test_typed_sql import TYPES, fill, named_columns, typed_frame
from tests.views.fitting import refitter_for

LINKS = pytest.mark.parametrize("link", ["identity", "log"])


@cache
def fitted(link):
    """Return a refitter, and its sheet with a line on every column and part of a date, and with an "only if"."""
    random = np.random.default_rng(0)
    frame = typed_frame(random, rows=3000)
    is_member = frame["member"] == "true"
    total = frame["amount"].fillna(70).abs() / 60 + frame["o'count"].fillna(0) * (0.3 * is_member - 0.1)
    total += 0.4 * (frame["when"].dt.month > 8) + 0.4 * (frame["when"].dt.hour < 6) + 0.4 * (frame["town"] == "O'Neil")
    total += frame["day"].rank(pct=True).fillna(0) + random.normal(0, 0.2, len(frame))
    refitter = refitter_for(frame.assign(y=np.exp(total) if link == "log" else total), as_is=True)
    candidate = refitter.refit(RATE_SHEET, 11)
    lines = candidate.model.description.rate_lines
    assert candidate.model.description.link == link
    assert {line.bands.role for line in lines} >= {"value", "date", "month", "hour", "set"}
    assert any(line.only_if for line in lines)
    return refitter, candidate


def new_rows():
    frame = typed_frame(np.random.default_rng(1))
    frame.loc[:1, "amount"] = [1e12, -1e12]
    frame.loc[2, "town"] = "Nowhere"
    return frame


@LINKS
@pytest.mark.parametrize("name", warehouses.WAREHOUSES)
def test_the_typed_query_gives_pythons_predictions_and_reasons(name, link, request):
    model = fitted(link)[1].model
    frame = new_rows()
    with warehouses.opened(name, request) as warehouse:
        fill(warehouse, frame, TYPES)
        results = warehouse.score(model)
    assert results["prediction"] == pytest.approx(model.predict(frame, strict=False), rel=1e-11, abs=1e-11)
    reasons = zip(results["reason_1"], results["reason_2"], results["reason_3"], strict=True)
    assert [list(filter(None, row)) for row in reasons] == named_columns(model, frame)


@LINKS
@pytest.mark.parametrize("name", made_up.DATABASES)
def test_the_raw_query_gives_pythons_predictions(name, link, request):
    model = fitted(link)[1].model
    frame = new_rows()
    with warehouses.opened(name, request) as warehouse:
        fill(warehouse, frame, None)
        results = warehouse.ask(raw_sql(model))
    assert results["prediction"] == pytest.approx(model.predict(frame, strict=False), rel=1e-11, abs=1e-11)


@LINKS
def test_the_rules_file_reads_back_with_the_same_predictions(link):
    refitter, candidate = fitted(link)
    typed, encoder = read_sheet_edit(refitter.problem, files_by_ending(candidate)[".rules"]().decode())
    cells = refitter.problem.cells
    read_back = RateSheet(typed.start, typed.lines, typed.multiplies).scores(encoder.encode(cells))
    assert (read_back == candidate.model.form.scores(candidate.model.encoder.encode(cells))).all()
