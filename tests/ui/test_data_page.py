"""The Data page's logic, in process. The grid of columns needs a browser: see test_data_browser.py."""

import io
import json
from contextlib import contextmanager
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from ndt_core.analysis.source import Source
from ndt_core.decision.choices import Choices
from ndt_core.reading.reader import load_table
from ndt_core.runs.drafts import UnlaunchedUpload
from ndt_core.runs.execution.queue import HoldUp
from ndt_core.study.settings import Settings
from ndt_core.tables.read_options import ReadOptions
from ndt_core.ui.data import checks
from tests import support
from tests.support import launch_on
from tests.ui.driver import text_of, visit

pytestmark = pytest.mark.usefixtures("app_store")


@pytest.fixture(autouse=True)
def depths_asked(monkeypatch):
    """Cross-validating the depth has its own tests. These only count how often the page asks for it."""
    asked = []
    monkeypatch.setattr(checks, "suggest_depth", lambda problem: asked.append(problem.settings) or 2)
    return asked


def csv(frame, **options):
    return frame.to_csv(index=False, **options).encode()


def with_target(values):
    return support.plane(len(values)).assign(y=values)


def sound(app):
    assert not app.exception
    assert "Something went wrong" not in text_of(app)
    return app


def upload(app, data, name="table.csv"):
    data = csv(data) if isinstance(data, pd.DataFrame) else data
    return sound(app.file_uploader[0].set_value((name, data, "text/csv")).run())


def opened(data, name="table.csv", owner="ann"):
    return upload(visit("data", owner), data, name)


def widget(app, label):
    kinds = ("selectbox", "multiselect", "text_input", "number_input", "checkbox", "radio", "slider", "button")
    found = (each for kind in kinds for each in getattr(app, kind))
    return next((each for each in found if each.label.replace("\\", "").startswith(label)), None)


def choose(app, label, value):
    return sound(widget(app, label).set_value(value).run())


def press(app, label):
    return sound(widget(app, label).click().run())


def launched(app, store, owner="ann"):
    press(app, "Launch")
    run = store.owned_by(owner)[0]
    return run, store.settings(run)


def test_upload_then_sample_then_upload_shows_each_table_and_the_first_keeps_its_choices():
    app = choose(opened(support.plane(60), "first.csv"), "Seed", 7)
    assert "A number from" in text_of(choose(app, "Or try a sample", "Flat rents"))
    assert "second.csv\n" in text_of(upload(app, support.plane(70), "second.csv"))
    assert (widget(app, "Or try a sample").value, widget(app, "Seed").value) == (None, 0)
    assert widget(upload(app, support.plane(60), "first.csv"), "Seed").value == 7


def test_a_new_tab_starts_from_the_whole_draft_and_another_owner_from_nothing(app_store):
    app = opened(with_target(["p", "q", "r"] * 20).assign(size=["big", "wee"] * 30))
    for label, value in {
        "Target": "y", "Drop these": ["r"], "Depth": 5, "Time column": "a", "Metric": "macro_f1", "Decimal": ".",
        "Set the gap codes": "size", "Its levels": ["wee", "big"],
    }.items():  # fmt: skip
        choose(app, label, value)
    press(app, "Use this order")
    run, settings = launched(visit("data", "ann"), app_store)
    assert settings == Settings("y", depth=5, drop_classes=("r",), time="a", metric="macro_f1")
    assert run.source.options == ReadOptions(decimal=".", order={"size": ("wee", "big")})
    assert widget(visit("data", "bob"), "Launch") is None
    press(app, "Start over")
    assert app_store.drafts.load("ann") is None
    assert widget(upload(app, support.plane(60)), "Time column").value is None


def test_two_tabs_never_put_one_files_choices_on_the_other_file():
    first = opened(support.plane(60), "first.csv")
    second = choose(opened(support.plane(70), "second.csv"), "Seed", 2)
    choose(first, "Seed", 1)
    second.run()  # looking changes nothing
    again = visit("data", "ann")
    assert ("first.csv\n" in text_of(again), "60 rows" in text_of(again), widget(again, "Seed").value) == (
        True,
        True,
        1,
    )
    assert widget(upload(again, support.plane(70), "second.csv"), "Seed").value == 2


def test_a_draft_that_cannot_be_kept_or_understood_does_no_harm(app_store, monkeypatch):
    app_store.drafts.save(
        "ann", UnlaunchedUpload("later.csv", csv(support.plane(60)), '{"version": 9, "files": {"a": {}}}')
    )
    assert widget(visit("data", "ann"), "Launch") is None
    monkeypatch.setenv("TREE_OR_NOT_DRAFT_HOURS", "0")
    assert "a reload would lose them" in text_of(opened(support.plane(60)))


@pytest.mark.parametrize(
    ("values", "first"),
    [
        (["stay"] * 30 + ["leave"] * 30 + ["odd", "rare"], ("Merge these", ["odd", "rare"])),
        (["stay"] * 30 + ["leave"] * 30 + ["odd"], ("Set these", ["odd"])),
        ([*np.linspace(100_000, 400_000, 60), 900_000], ("Cut the numbers", "200 000; 450 000")),
        ([0] * 70 + list(np.linspace(10.5, 900, 60)), ("Predict it as", "classification")),
    ],
)
def test_every_remedy_on_offer_leads_to_classes_that_run(values, first):
    def stuck(owner):
        app = choose(opened(with_target(values), owner=owner), *first)
        assert app.error and widget(app, "Launch").disabled
        return app, [button for button in app.button if str(button.key).startswith("remedy")]

    app, buttons = stuck("first")
    assert buttons
    for place in range(len(buttons)):
        app, buttons = stuck(f"owner {place}") if place else (app, buttons)
        sound(buttons[place].click().run())
        assert not app.error and not widget(app, "Launch").disabled


def test_cut_points_take_a_decimal_comma_and_a_new_cut_forgets_the_old_labels(app_store):
    app = opened(with_target(np.linspace(0, 10, 80)))
    assert "is not a number" in text_of(choose(app, "Cut the numbers", "two"))
    choose(choose(app, "Cut the numbers", "2,5; 7,5"), "Drop these", ["under 2.5"])
    assert "2 classes: under 5 (40), 5 or more (40)" in text_of(choose(app, "Cut the numbers", "5"))
    assert launched(app, app_store)[1] == Settings("y", depth=2, cuts=(5,))


def test_choices_belong_to_their_sheet_and_an_empty_sheet_can_be_left():
    file = io.BytesIO()
    with pd.ExcelWriter(file) as book:
        support.plane(60).to_excel(book, sheet_name="One", index=False)
        support.plane(60).add_prefix("other ").to_excel(book, sheet_name="Two", index=False)
        pd.DataFrame().to_excel(book, sheet_name="Blank")
    app = opened(file.getvalue(), "book.xlsx")
    for label, value in {"Set the gap codes": "a", "Texts that mean missing in this": ["-99"], "Time": "b"}.items():
        choose(app, label, value)
    choose(app, "Sheet", "Two")
    assert (len(app.error), widget(app, "Target").value, widget(app, "Time").value) == (0, "other y", None)
    assert "is empty" in text_of(choose(app, "Sheet", "Blank"))
    app = choose(visit("data", "ann"), "Sheet", "One")
    assert (widget(app, "Time").value, 'In "a", missing means "-99"' in text_of(app)) == ("b", True)


def test_a_repair_can_be_undone_by_column_and_the_undoing_waits_while_its_column_is_gone(app_store):
    frame = support.plane(80)
    frame.loc[:5, ["a", "b"]] = -99
    app = opened(frame)
    assert "2 repairs to the table" in text_of(app)
    assert 'You use "a" as it stands' in text_of(press(app, "Undo"))
    assert "1 repair to the table" in text_of(app)
    assert "no column" not in text_of(choose(app, "Header", False))
    run, settings = launched(choose(app, "Header", None), app_store)
    assert settings.use == ("a",)
    job = app_store.job(run)
    cells = job.problem(job.table()).cells
    assert [np.isnan(cells[name]).sum() for name in "ab"] == [0, 6]


def test_transposing_and_correcting_spectra_are_offered_where_they_fit(app_store):
    plain = opened(support.plane(60))
    assert (widget(plain, "Correction"), widget(plain, "Transpose the")) == (None, None)
    spectra = pd.DataFrame(np.random.default_rng(0).random((30, 12)).round(3), columns=range(900, 1020, 10))
    sideways = spectra.assign(fruit=["ripe", "unripe"] * 15).rename(index="s{}".format).T
    app = press(opened(sideways.to_csv(index_label="sample").encode()), "Transpose the table")
    assert "30 rows and 14 columns" in text_of(app)
    run, settings = launched(choose(app, "Correction", "snv"), app_store)
    assert (run.source.options.transpose, settings.spectra) == (True, "snv")


def test_a_browser_that_has_missed_a_change_does_not_undo_it():
    app = opened(with_target(["stay"] * 30 + ["leave"] * 30 + ["odd"]))
    before = app._tree.get_widget_states()
    assert not press(app, 'Drop "odd"').error
    assert widget(sound(app._run(before)), "Drop these").value == ["odd"]


def test_a_number_can_be_predicted_as_classes_and_classes_as_a_number(app_store):
    app = choose(opened(with_target(np.repeat(np.arange(25) / 4, 4))), "Metric", "d2_absolute_error")
    assert widget(app, "Predict it as").value == "regression"
    assert "25 classes" in text_of(choose(app, "Predict it as", "classification"))
    assert "Accuracy" in widget(app, "Metric").options
    assert launched(app, app_store)[1] == Settings("y", depth=2, task="classification")
    app = choose(opened(with_target([1, 2, 3] * 20), owner="bob"), "Drop these", ["3"])
    metrics = widget(choose(app, "Predict it as", "regression"), "Metric").options
    assert metrics == ["R²", "Absolute-error score", "Deviance explained"]
    assert launched(app, app_store, "bob")[1] == Settings("y", depth=2, task="regression")


def test_a_heavy_tail_offers_the_absolute_error_score(app_store):
    app = press(opened(with_target([*np.linspace(0, 1, 99), 500])), "Use the absolute-error score")
    assert "of the variance" not in text_of(app)
    assert launched(app, app_store)[1].metric == "d2_absolute_error"


@pytest.mark.parametrize(("answer", "setting"), [("No, leave it out", "drop"), ("Yes, it is known", "use")])
def test_a_run_waits_for_the_answer_to_a_question(answer, setting, app_store):
    frame = support.plane(120)
    frame["*paid*"] = frame["y"]
    frame["patient"] = [f"p{row // 4}" for row in range(120)]
    app = opened(frame[["a", "b", "*paid*", "patient", "y"]])
    assert 'Is "*paid*" known when you decide?' in text_of(app)
    assert '"patient" marks rows that belong together' in text_of(app)
    assert widget(app, "Launch").disabled
    assert "known when you decide" not in text_of(press(app, answer))
    assert getattr(launched(app, app_store)[1], setting) == ("*paid*",)


def test_an_answer_can_be_taken_back_and_as_it_is_asks_nothing(app_store):
    app = press(opened(support.plane(120).assign(paid=lambda frame: frame["y"])), "Yes, it is known")
    assert widget(press(app, "Take back"), "Launch").disabled
    assert launched(choose(app, "As it is", True), app_store)[1].as_is


def test_a_count_is_offered_as_a_number_and_its_repair_can_be_undone(app_store):
    app = opened(with_target(np.random.default_rng(0).poisson(2.5, 600).clip(0, 7)))
    assert widget(app, "Predict it as").value == "regression"
    assert "predicted as a number and not as classes" in text_of(app)
    assert widget(press(app, "Undo"), "Predict it as").value == "classification"
    assert launched(app, app_store)[1].task == "classification"


def test_the_depth_is_suggested_again_only_when_it_could_change(depths_asked):
    app = opened(support.plane(60))
    assert "MB of memory" in text_of(app)
    for label, value in {"Repetitions": 5, "Depth": 4, "Engine": "torch", "Sweep only": True}.items():
        choose(app, label, value)
    choose(choose(app, "Seed", 1), "Seed", 0)
    assert [settings.seed for settings in depths_asked] == [0, 1]


def test_messages_advise_only_what_a_visitor_can_do(monkeypatch):
    app = opened(with_target([f"kind {number % 60}" for number in range(300)]))
    choose(app, "Target", "y")
    assert ("ask the server's operator" in text_of(app), "TREE_OR_NOT" in text_of(app)) == (True, False)
    assert not choose(app, "Set these against the rest", ["kind 7"]).error
    monkeypatch.setenv("TREE_OR_NOT_MAX_FILE_MB", "3")
    assert "1 row and 1 column." in text_of(upload(app, b"y\n1.5\n"))
    assert app.file_uploader[0].proto.max_upload_size_mb == 3


def test_the_preview_shows_small_numbers_and_times():
    app = opened(b"dose,wait,n\n0.0000012,1:02:33,1\n0.0000034,0:14:05,2\n0.0000056,,3\n")
    preview = app.tabs[1].dataframe[0]
    assert preview.value["wait"].tolist()[:2] == ["1:02:33", "0:14:05"]
    formats = {name: each["type_config"]["format"] for name, each in json.loads(preview.proto.columns).items()}
    assert formats == {"dose": "%.6g"}


def test_the_owner_alone_starts_a_new_run_from_an_old_ones_table_and_settings(app_store):
    frame = with_target(["Yes", "No", "Maybe"] * 30)
    frame.loc[:5, "a"] = -99
    options = ReadOptions(decimal=".", missing_in={"b": ("7",)})
    settings = Settings("y", depth=3, repeats=4, seed=5, drop=("c",), positive=("Yes",), metric="roc_auc")
    typed = replace(settings, positive=("YES",))
    old = launch_on(
        app_store,
        load_table(csv(frame), options),
        typed,
        Source("old.csv", "f00", options),
        "ann",
        choices=Choices(margin=0.05),
    )
    assert widget(visit("results", "guest", run=old.link), "Start a new run") is None
    press(visit("results", "ann", run=old.link), "Start a new run")
    run, found = launched(visit("data", "ann"), app_store)
    assert (found, run.margin, run.source.file_name, run.source.sha256) == (settings, 0.05, "old.csv", "f00")
    assert run.source.options == options
    table, expected = app_store.job(run).table(), load_table(csv(frame), run.source.options)
    pd.testing.assert_frame_equal(table.frame, expected.frame)
    assert [column.format for column in table.columns] == [column.format for column in expected.columns]


@pytest.mark.parametrize("is_fault", [False, True])
def test_the_wait_for_the_checks_is_put_down_to_compiling_but_not_to_a_fault_of_the_store(monkeypatch, is_fault):
    shown, hold_up = [], HoldUp("The worker's reason.", is_fault)
    monkeypatch.setattr("ndt_core.ui.services.queue", lambda: SimpleNamespace(hold_up=hold_up))

    @contextmanager
    def spinner(text, **options):
        shown.append(text)
        yield

    monkeypatch.setattr("streamlit.spinner", spinner)
    opened(support.plane(200))
    (checking,) = {text for text in shown if text.startswith("Checking")}
    assert (hold_up.text in checking) != is_fault
