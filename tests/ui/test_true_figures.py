"""Each figure names its model, and the pages say what they leave out."""

import io
import os
import re

import numpy as np
import openpyxl
import pytest

from ndt_core import analyze
from ndt_core.analysis.source import Source
from ndt_core.decision.goal import Goal
from ndt_core.numerals import score_text
from ndt_core.reading.reader import table_from_frame
from ndt_core.runs.drafts import UnlaunchedUpload
from ndt_core.study.settings import Settings
from ndt_core.tables.read_options import ReadOptions
from ndt_core.tables.storage import table_bytes
from ndt_core.tables.target.classes import make_labels
from ndt_core.ui import server
from ndt_core.ui.data.choices import FileChoices, StoredChoices
from ndt_core.views.charts.diagnostics import diagnostics
from ndt_core.views.decision import words as decision_words
from ndt_core.views.evaluation import words
from ndt_core.views.evaluation.report import evaluation_html
from ndt_core.views.evaluation.tables import scores_table
from ndt_core.views.files.result_sheets import workbook
from tests import support
from tests.study.applicants import analysed, applicants, choosing
from tests.support import launch_on
from tests.ui.driver import text_of, visit


def test_the_chart_of_errors_is_that_of_the_very_model_that_it_names():
    result = choosing(0, questions=2)
    final, found = result.decision.in_hand, diagnostics(result, result.decision.recommended.name)
    assert found.title == final.model.title
    assert all(repr(band[1]) in str(found.spec) for band in final.diagnostics)
    assert diagnostics(result, "network").title.endswith("tuned anew in each repetition")


@pytest.mark.parametrize("classes", [0, 2, 3])
def test_the_answer_never_gives_one_name_two_scores(classes):
    for margin in (0.005, 0.02, 0.1):
        result = analysed(classes)[0].at_margin(margin)
        board, verdict = result.board, result.verdict
        rival, metric = verdict.price.rival, result.plan.metric
        assert f"{board.contenders[rival].in_a_sentence} (tuned anew each time" in verdict.grounds[0]
        assert score_text(metric, board.mean(rival)) in verdict.grounds[0]


def test_the_price_in_money_names_the_size_of_each_model():
    result = choosing(goal=Goal("bad", gain=5, cost=1))
    best = result.decision.best(result.decision.money_price.rules).model
    assert f"{best.questions} questions)" in decision_words.price_sentence(result.decision.money_price, result)


def evaluated(frame):
    return choosing().model().evaluate_file(frame.to_csv(index=False).encode(), ReadOptions())


def test_an_unknown_label_leads_and_nothing_is_promised():
    found = evaluated(applicants(seed=1).replace({"y": {"bad": "Defaulted"}}))
    assert "label that the model does not know" in words.headline(found)
    assert '"Defaulted"' in words.paragraphs(found)[0]
    assert (found.summary()["promised"], words.needs_attention(found)) == ({}, True)
    assert "Defaulted" not in evaluation_html(found, "model", "file")


@pytest.mark.parametrize(("label", "is_promised"), [("bad", True), ("Defaulted", False)])
def test_the_scores_speak_of_a_promise_only_where_they_show_one(label, is_promised):
    scores = scores_table(evaluated(applicants(seed=1).replace({"y": {"bad": label}})))
    assert ("Promised" in scores.frame) == is_promised
    assert ("The promise comes from" in scores.reading) == is_promised


def test_a_change_of_metric_is_said_and_so_is_what_drift_watches():
    found = evaluated(applicants(seed=1).query("y == 'good'"))
    assert "promise" not in words.headline(found)
    assert "was judged by balanced accuracy" in " ".join(words.paragraphs(found))
    assert "that the model reads" in " ".join(words.paragraphs(evaluated(applicants(seed=1))))


def test_compare_takes_no_model_without_a_signal_and_warns_of_other_targets(app_store):
    noise = support.plane(120).assign(z=np.random.default_rng(3).choice(["p", "q"], 120))
    blind = analyze(noise, "z", depth=2, repeats=8)
    assert blind.verdict.answer == "no_signal"
    runs = [app_store.import_run(each, None, "Run", "ann") for each in (blind, analysed()[0])]
    app = visit("runs", "ann", a=runs[0].id, b=runs[1].id)
    assert "predict different columns" in text_of(app)
    assert app.table[1].value.set_index("What").loc["Model to take"].tolist()[0] == "none"


@pytest.mark.parametrize("model", ["scorecard", "adtree", "logistic"])
def test_following_a_row_shows_the_winner_against_its_closest_rival(app_store, model):
    run = app_store.import_run(analysed(3)[0], table_bytes(table_from_frame(applicants(classes=3))), "Loans", "ann")
    app = visit("predict", "ann", run=run.link, model=model)
    first, second = app.table[0].value["Class"][:2]
    said = rf"terms for {first} against {second} add up to `? ?\+|{first} has .* and {second} has"
    assert re.search(said, text_of(app))


def test_a_set_of_levels_is_enclosed_within_a_rule():
    frame = applicants().assign(y=lambda each: each["job"].isin(["fixed", "partime"]) & (each["age"] > 40))
    rules = analyze(frame, "y", depth=2, repeats=2, sweep_only=True).model().rules()
    assert "job is one of [fixed, partime]" in rules


def test_the_owner_alone_can_undo_a_repair_on_the_results_page(app_store):
    frame = support.plane()
    frame["sample_weight"] = np.linspace(1, 3, len(frame))
    result = analyze(frame, "y", depth=2, repeats=2)
    run = app_store.import_run(result, table_bytes(table_from_frame(frame)), "Survey", "ann")
    guest = visit("results", "guest", run=run.link)
    assert "looks like a survey" in " ".join(text.value for text in guest.markdown)
    assert not [button for button in guest.button if "Undo" in button.label]
    next(button for button in visit("results", "ann", run=run.link).button if "Undo" in button.label).click().run()
    assert app_store.settings(app_store.owned_by("ann")[0]).use == ("sample_weight",)


def test_a_cut_beyond_the_values_is_remarked_on():
    table = table_from_frame(support.plane())
    assert "1 range with no row" in make_labels(table, "a", cuts=[0, 99]).notices[0].text
    assert not make_labels(table, "a", cuts=[0, 1]).notices


def test_an_unfinished_run_is_cancelled_in_the_list_and_deleting_it_takes_its_draft(app_store):
    app_store.drafts.save(
        "ann", UnlaunchedUpload("t.csv", b"rows", StoredChoices(files={"hash": FileChoices()}).model_dump_json())
    )
    run = launch_on(app_store, table_from_frame(support.plane()), Settings("y"), Source("t.csv", "hash"), "ann")
    app = visit("runs", "ann").button(key=f"cancel {run.id}").click().run()
    assert app_store.open(run.link, "ann").cancelled
    app.checkbox(key=f"sure {run.id}").check().run().button(key=f"delete {run.id}").click().run()
    assert app_store.drafts.load("ann").data == b""


def test_the_workbook_has_the_goal_titles_and_a_summary_that_wraps():
    book = openpyxl.load_workbook(io.BytesIO(workbook(choosing(goal=Goal("bad", gain=5, cost=1)))))
    assert "Goal" in [cell.value for cell in book["Summary"]["A"]]
    assert book["Summary"].column_dimensions["B"].width < 110
    assert "Tuned tree" in [cell.value for cell in book["Means"]["A"]]


def test_settings_in_the_secrets_are_in_place_before_the_worker_starts(tmp_path, monkeypatch):
    (tmp_path / ".streamlit").mkdir()
    (tmp_path / ".streamlit/secrets.toml").write_text("TREE_OR_NOT_KEEP_DAYS = 30")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("TREE_OR_NOT_KEEP_DAYS", "0")

    def queue():
        raise SystemExit(os.environ["TREE_OR_NOT_KEEP_DAYS"])

    monkeypatch.setattr(server.services, "queue", queue)
    with pytest.raises(SystemExit, match="30"):
        server.start("127.0.0.1", None, None)
