import csv
import io
from dataclasses import replace

import altair as alt
import openpyxl
import pandas as pd
import pytest

from ndt_core.analysis.source import Source
from ndt_core.exports.spreadsheets import safe_csv
from ndt_core.views.charts import model_charts
from ndt_core.views.charts.curves import curves
from ndt_core.views.charts.diagnostics import diagnostics
from ndt_core.views.charts.frontier import frontier
from ndt_core.views.charts.price import gains, price
from ndt_core.views.files.report import report_html
from ndt_core.views.files.result_sheets import workbook


def test_formulas_stay_text_in_csv_and_numbers_stay_numbers():
    texts = ["=1+1", "+SUM(A1)", "-2+3", "@x", " =x", "\t=x", "-5", "+1.5e-3", "-1.234,5", "a=b", "a\r=b"]
    data = safe_csv(pd.DataFrame({"=head": texts, "n": -1.5}))
    rows = list(csv.reader(io.StringIO(data.decode(), newline="")))
    assert [row[0] for row in rows] == ["'=head", *("'" + text for text in texts[:6]), *texts[6:]]
    assert {row[1] for row in rows[1:]} == {"-1.5"}


def test_the_workbook_holds_every_score_and_no_formula(odd_result):
    book = openpyxl.load_workbook(io.BytesIO(workbook(replace(odd_result, source=Source("=cmd|calc.csv")))))
    assert (book["Summary"]["B2"].value, book["Summary"]["B2"].data_type) == ("=cmd|calc.csv", "s")
    head, *rows = book["Scores"].values
    means = pd.DataFrame(rows, columns=head).groupby("contender")["accuracy"].mean().to_dict()
    assert means == pytest.approx(odd_result.summary()["scores"])
    assert book["Curves"].max_row == 1 + 4 * 16


def test_the_report_has_its_parts_and_no_rows(odd_result):
    html = report_html(odd_result, "<b>Mine</b>")
    assert odd_result.summary()["verdict"]["headline"] in html
    assert "&lt;b&gt;Mine" in html
    assert "tree-or-not run table.csv --target y --depth 4 --repeats 4" in html
    order = ["The model to take", "The price of plain rules", "Score against size", "Score and agreement", "Wilcoxon"]
    assert sorted(order, key=html.index) == order
    assert "<svg" in html
    assert "person-0" not in html


def test_the_charts_are_valid_vega_lite(odd_result):
    board = odd_result.board
    for figure in (
        curves(board, 0.02),
        gains(board, 0.02),
        price(board, odd_result.verdict, 0.02),
        frontier(board, odd_result.verdict, 0.02),
        diagnostics(odd_result, "ndt"),
        model_charts.size_curves(odd_result, ["adtree", "sparse_adtree"], "Rounds", odd_result.model("adtree")),
        model_charts.stability(board, odd_result.model("tree")),
        model_charts.reliability(odd_result.decision.offered["ndt"]),
    ):
        alt.Root.validate(figure.spec)
        assert figure.title
        assert figure.reading


def test_the_curve_marks_its_own_peak_and_says_where_the_ndts_score_comes_from(odd_result):
    drawn = curves(odd_result.board, 0.02)
    highest = max(drawn.spec["datasets"]["curve"], key=lambda row: row["score"])
    assert drawn.spec["datasets"]["peak"][0]["gamma"] == highest["gamma"]
    assert "picks its own gamma on validation" in drawn.reading
