"""The columns under the headline, the button beside each, and the answers side by side."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from ndt_core.analysis.source import Source
from ndt_core.decision.choices import Choices
from ndt_core.decision.goal import Goal
from ndt_core.errors import InputError
from ndt_core.reading.reader import table_from_frame
from ndt_core.runs import access
from ndt_core.runs.access import AccessError, RunHandle
from ndt_core.study.settings import Settings
from tests.runs import quick
from tests.support import launch_on
from tests.ui.driver import text_of, visit

BUTTON = "Not known in time"
PAID = "**paid** ![x](y)"
GOAL = Goal("bad", gain=5, cost=1)


def loans():
    random = np.random.default_rng(0)
    income, noise, more_noise, luck = random.normal(size=(4, 500))
    is_bad = luck - 0.8 * income > 0
    frame = pd.DataFrame({PAID: noise - 2.8 * is_bad, "balance": more_noise + 2 * is_bad, "income": income})
    return table_from_frame(frame.round(3).assign(y=np.where(is_bad, "bad", "good"), day=np.arange(500) % 7))


def finished(store, choices=None, **options):
    settings = Settings("y", depth=2, repeats=3, as_is=True, **options)
    run = launch_on(
        store, loans(), settings, Source("loans.csv"), "ann", choices=replace(choices or Choices(), margin=0.03)
    )
    quick.finish(store, run)
    return run


def buttons(app):
    return [button for button in app.button if button.label == BUTTON]


def press_first(store, run):
    """Press the strongest column's button, and return the new run once it has finished."""
    buttons(visit("results", "ann", run=run.link))[0].click().run()
    new_run = store.owned_by("ann")[0]
    assert new_run.id != run.id
    quick.finish(store, new_run)
    return new_run


def best_accuracy(store, run):
    summary = RunHandle(store, run.link, "ann").result(run.margin).summary()
    scores = [*summary["scores"].values(), summary["verdict"]["model"]["score"]]
    return f"Best accuracy: {max(scores):.1%}"


def test_each_press_runs_it_again_and_a_fresh_visit_shows_the_answers_side_by_side(app_store):
    first = finished(app_store, Choices(goal=GOAL))
    second = press_first(app_store, first)
    third = press_first(app_store, second)
    assert app_store.settings(third).drop == (PAID, "balance")
    assert third.choices == Choices(goal=GOAL, margin=0.03)

    text = text_of(visit("results", "ann", run=second.link))
    assert f'With "{PAID}"' in text
    assert best_accuracy(app_store, first) in text
    assert best_accuracy(app_store, second) in text
    text = text_of(visit("results", "ann", run=third.link))
    places = [text.index(best_accuracy(app_store, run)) for run in (first, second, third)]
    assert places == sorted(set(places))
    assert "Best accuracy" not in text_of(visit("results", "ann", run=first.link))


def test_a_guest_sees_the_columns_but_no_button_and_no_other_run(app_store):
    second = press_first(app_store, finished(app_store))
    app = visit("results", "bob", run=second.link)
    assert "**balance**" in text_of(app)
    assert not buttons(app)
    assert "Best accuracy" not in text_of(app)
    app_store.share_rows(second, "ann", True)
    with pytest.raises(AccessError):
        RunHandle(app_store, second.link, "bob").relaunch_without("balance")


@pytest.mark.parametrize("keeps_rules", [False, True])
def test_only_what_needs_the_column_stays_behind_and_the_page_says_so(app_store, keeps_rules):
    rules = "income < 0: 1\n" if keeps_rules else f'"{PAID}" < -1: 1\n'
    choices = Choices(goal=GOAL, policy=rules, edit=rules)
    second = press_first(app_store, finished(app_store, choices, decreasing=(PAID, "income"), towards="bad"))
    assert app_store.settings(second).decreasing == ("income",)
    assert second.choices.policy == second.choices.edit == (rules if keeps_rules else None)
    text = text_of(visit("results", "ann", run=second.link))
    assert f'goes without the direction of "{PAID}"' in text
    assert ("today's policy and the edited card, which" in text) != keeps_rules


def test_a_refused_run_says_why_and_leaves_the_answer_on_the_page(app_store, monkeypatch):
    run = finished(app_store)
    app = visit("results", "ann", run=run.link)

    def ask(*_):
        raise InputError('Is "balance" known when you decide?')

    monkeypatch.setattr(access, "make_problem", ask)
    buttons(app)[0].click().run()
    assert 'Is "balance" known when you decide?' in text_of(app)
    assert "The model to take" in text_of(app)


def test_no_page_names_a_model_to_take_where_later_rows_refute_them_all(app_store):
    day = np.arange(400)
    x, noise = np.random.default_rng(0).normal(size=(2, 400))
    table = table_from_frame(pd.DataFrame({"day": day, "x": x, "y": (x + noise > 0) & (day < 290)}))
    settings = Settings("y", time="day", depth=2, repeats=3)
    run = launch_on(app_store, table, settings, Source(), "ann", choices=Choices(goal=Goal("True", capacity=0.2)))
    quick.finish(app_store, run)
    for page in ("results", "trees", "predict"):
        text = text_of(visit(page, "ann", run=run.link))
        assert "nearly all of one class" in text
        for advice in ("★", "The model to take", "Flag at", "The price of plain rules"):
            assert advice not in text
