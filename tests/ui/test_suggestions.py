"""The button that looks for formulas, who sees what it finds, and the buttons that accept them."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from ndt_core.analysis.source import Source
from ndt_core.decision import suggesting
from ndt_core.decision.choices import Choices
from ndt_core.decision.goal import Goal
from ndt_core.reading.reader import table_from_frame
from ndt_core.runs import access
from ndt_core.runs.access import AccessError, RunHandle
from ndt_core.runs.run_file import read_run_file, write_run_file
from ndt_core.study.settings import Settings
from tests.runs import quick
from tests.support import launch_on
from tests.ui.driver import text_of, visit

SEARCH = "Suggest formulas"
ACCEPT = "Accept, and run again"
ACCEPT_ALL = "Accept all, and run again"
LOAN = "**loan** ![x](y)"
FORMULAS = {f'"{LOAN}" / price', "rent + bills"}
CHOICES = Choices(goal=Goal("bad", gain=5, cost=1), questions=2, edit="rent > 100: 1\n", margin=0.03)


def finished(store, choices=CHOICES):
    random = np.random.default_rng(0)
    loan, price, rent, bills = random.lognormal(0, 0.5, (4, 1000)) * [[80], [100], [100], [90]]
    risk = 3 * (loan / price > 0.8) + 3 * (rent + bills > 200) + random.logistic(size=1000) / 2
    frame = pd.DataFrame({LOAN: loan, "price": price, "rent": rent, "bills": bills}).round(2)
    table = table_from_frame(frame.assign(y=np.where(risk > 3, "bad", "good")))
    settings = Settings("y", depth=2, repeats=2, derive=("spare = price + 0 * rent",), drop=("spare",))
    run = launch_on(
        store, table, settings, Source("loans.csv"), "ann", choices=replace(choices or Choices(), margin=0.03)
    )
    quick.finish(store, run)
    return run


def buttons(app, label):
    return [button for button in app.button if button.label == label]


def shown_formulas(app):
    return {code.value for code in app.code} & FORMULAS


def forbid_searching(monkeypatch):
    monkeypatch.setattr(suggesting, "suggest_formulas", lambda *_: pytest.fail("It has searched."))


def test_only_the_owner_can_search_and_then_anybody_sees_what_was_found(app_store, monkeypatch):
    with monkeypatch.context() as patch:
        forbid_searching(patch)
        run = finished(app_store)
        assert not buttons(visit("results", "bob", run=run.link), SEARCH)
        with pytest.raises(AccessError):
            RunHandle(app_store, run.link, "bob").set_choices(suggest=True)
        app = visit("results", "ann", run=run.link)
    buttons(app, SEARCH)[0].click().run()
    assert shown_formulas(app) == FORMULAS
    assert not buttons(app, SEARCH)

    # Neither a fresh server nor another margin or group needs a further search.
    forbid_searching(monkeypatch)
    access.forget(run)
    handle = RunHandle(app_store, run.link, "ann")
    handle.set_choices(margin=0.05)
    handle.set_choices(by=("rent",))
    guest = visit("results", "bob", run=run.link)
    assert shown_formulas(guest) == FORMULAS
    assert "Together they add" in text_of(guest)
    assert not buttons(guest, ACCEPT) + buttons(guest, ACCEPT_ALL)

    result = handle.result(0.05)
    imported = read_run_file(write_run_file("loans", result, None)).result
    assert imported.summary()["suggestions"] == result.summary()["suggestions"]


def test_a_press_accepts_one_or_all_and_keeps_every_choice(app_store):
    choices = replace(CHOICES, suggest=True)
    run = finished(app_store, choices)
    earlier = app_store.settings(run).derive
    ratio = f'"{LOAN} per price" = "{LOAN}" / price'

    buttons(visit("results", "ann", run=run.link), ACCEPT_ALL)[0].click().run()
    assert set(app_store.settings(app_store.owned_by("ann")[0]).derive) == {
        *earlier,
        ratio,
        "rent plus bills = rent + bills",
    }

    app = visit("results", "ann", run=run.link)
    next(button for button in buttons(app, ACCEPT) if LOAN in button.key).click().run()
    new_run = app_store.owned_by("ann")[0]
    assert app_store.settings(new_run).derive == (*earlier, ratio)
    assert new_run.choices == choices
    quick.finish(app_store, new_run)
    assert shown_formulas(visit("results", "ann", run=new_run.link)) == {"rent + bills"}

    app_store.share_rows(run, "ann", True)
    with pytest.raises(AccessError):
        RunHandle(app_store, run.link, "bob").relaunch_deriving(ratio)
