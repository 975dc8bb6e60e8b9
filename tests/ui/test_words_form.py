"""The fold for the analyst's words, on the Trees page."""

from functools import cache

import pytest

from ndt_core.analysis.analyze import analyze_table
from ndt_core.decision.refitter import Refitter
from ndt_core.models.words.own_words import ColumnWords, OwnWords
from ndt_core.reading.reader import table_from_frame
from ndt_core.runs.access import AccessError, RunHandle
from ndt_core.study.settings import Settings
from ndt_core.tables.storage import table_bytes
from tests.test_words import loans
from tests.ui.driver import text_of, visit

TABLE = table_from_frame(loans().assign(loan_status=lambda frame: frame["loan_status"].isin(["Paid", "Open"])))
WORDS = OwnWords(title="Loans", columns=(ColumnWords("years_employed", "![x](y) <b>Years", "years"),))


@cache
def analysed():
    return analyze_table(TABLE, Settings("loan_status", depth=2, repeats=2, drop=("officer_name",)))


@pytest.fixture
def handle(app_store):
    return RunHandle(app_store, app_store.import_run(analysed(), table_bytes(TABLE), "Loans", "ann").link, "ann")


def opened_fold(handle, visitor):
    app = visit("trees", visitor, run=handle.link, model="scorecard")
    app.session_state["words fold"] = True
    return app.run()


def box(app, label):
    return next(box for box in app.text_input if box.label == label)


def submit(app):
    app.session_state["words fold"] = True  # A browser would report this with the press.
    return next(button for button in app.button if button.label == "Use these words").click().run()


def test_words_are_kept_with_the_run_and_refit_nothing(handle, monkeypatch):
    monkeypatch.setattr(Refitter, "describe", None)  # Every fitted model goes through it.
    handle.set_choices(words=WORDS)
    decision = RunHandle(handle.store, handle.link, "guest").result(0.05).decision
    assert decision.choices.words.columns[0].name == "Years_Employed"
    assert all(candidate.model.words.title == "Loans" for candidate in decision.candidates)
    handle.set_choices(words=OwnWords())
    assert handle.run().choices.words is None


def test_a_guest_sees_the_words_at_any_size_and_cannot_change_them(handle):
    handle.set_choices(words=WORDS)
    for questions in ("3", "9"):
        app = visit("trees", "guest", run=handle.link, model="scorecard", questions=questions)
        assert "![x](y) &lt;b&gt;Years" in "".join(element.proto.body for element in app.get("html"))
    app = opened_fold(handle, "guest")
    assert box(app, "Title").value == "Loans" and box(app, "Title").disabled
    assert not any("astronaut" in grid.value.to_string() for grid in app.dataframe) and len(app.dataframe) == 2
    with pytest.raises(AccessError):
        RunHandle(handle.store, handle.link, "guest").set_choices(words=None)


def test_a_refusal_loses_nothing_and_another_tabs_words_stay(handle):
    app = opened_fold(handle, "ann")
    box(app, "Currency").set_value("€")
    box(app, "From the cut-off on").set_value("Do not flag")
    app = submit(app)
    assert "would both read" in text_of(app) and box(app, "Currency").value == "€"

    handle.set_choices(words=WORDS)
    box(app, "From the cut-off on").set_value("call")
    app = submit(app)
    words = handle.run().choices.words
    assert (words.title, words.currency, words.act, words.columns[0].unit) == ("Loans", "€", "call", "years")
