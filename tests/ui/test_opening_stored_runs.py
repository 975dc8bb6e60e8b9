"""Opening a finished run fits nothing, and a run that an earlier method made still opens on every page."""

import pytest

from ndt_core.decision.choices import Choices
from ndt_core.decision.goal import Goal
from ndt_core.decision.refitter import Refitter
from ndt_core.runs import access
from ndt_core.runs.access import RunHandle
from ndt_core.runs.run_file import read_run_file
from ndt_core.tables.storage import table_bytes
from ndt_core.ui.models import sizes
from tests import support
from tests.runs import quick
from tests.ui.driver import text_of, visit

EARLIER_RUN_FILES = [
    *("v1/run.zip", "v2/run.zip", "v2/goal/run.zip", "v2/number/run.zip"),
    *("v3/run.zip", "v3/goal/run.zip", "v3/number/run.zip"),
]
WHY_A_NEW_RUN = "other sizes need a new run"


@pytest.fixture
def refitters(monkeypatch):
    """Each refitter that is made. The pages fit no model without one."""
    made = []
    initialise = Refitter.__init__

    def initialise_and_note(refitter, *arguments):
        made.append(refitter)
        initialise(refitter, *arguments)

    monkeypatch.setattr(Refitter, "__init__", initialise_and_note)
    return made


@pytest.fixture
def paths_fitted_ahead(monkeypatch):
    """The name of each family whose path is fitted ahead. That is done at once, and not in a thread."""
    names = []

    class ThreadRunAtOnce:
        def __init__(self, target, daemon):
            self.start = target

    monkeypatch.setattr(sizes, "Thread", ThreadRunAtOnce)
    monkeypatch.setattr(Refitter, "fit_paths", lambda _, families: names.extend(family.name for family in families))
    return names


def import_earlier_run(store, file_name="v2/run.zip"):
    """Return the imported run, and its result."""
    run_file = read_run_file((support.ROOT / "tests/stored" / file_name).read_bytes())
    assert not run_file.result.plan.is_current
    return store.import_run(run_file.result, run_file.parquet, "Earlier", "ann"), run_file.result


@pytest.mark.parametrize("has_choices", [False, True])
def test_opening_the_results_fits_no_model(app_store, refitters, has_choices):
    run = app_store.import_run(quick.real_result(), table_bytes(quick.TABLE), "Plane", "ann")
    app_store.share_rows(run, "ann", True)
    if has_choices:
        RunHandle(app_store, run.link, "ann").set_choices(
            goal=Goal("up", gain=60, cost=15), policy="a > 0\n", edit="a > 0: ?\nb > 0: ?\n", by=("c",), margin=0.04
        )
    access.forget(run)  # as after a restart of the server
    refitters.clear()

    for visitor, query in (("ann", {}), ("guest", {}), ("guest", {"margin": "8"})):
        text = text_of(visit("results", visitor, run=run.link, **query))
        assert "The model to take" in text
        assert ("Today's policy scores" in text) == has_choices
        assert ("Your own: Edited card" in text) == has_choices
    assert refitters == []


@pytest.mark.parametrize("file_name", EARLIER_RUN_FILES)
def test_every_page_opens_on_a_run_by_an_earlier_method(app_store, refitters, paths_fitted_ahead, file_name):
    run, result = import_earlier_run(app_store, file_name)
    refitters.clear()
    assert not visit("results", "ann", run=run.link).error
    for name in result.decision.offered:
        trees = visit("trees", "ann", run=run.link, model=name)
        assert trees.tabs and not trees.error
    assert refitters == []
    assert paths_fitted_ahead == []

    for name in result.decision.offered:
        predict = visit("predict", "ann", run=run.link, model=name)
        assert "Predicted" in text_of(predict) and not predict.error
    for page in ("data", "runs", "method"):
        assert not visit(page, "ann", run=run.link).error


def test_a_run_by_an_earlier_method_says_which_sizes_it_has_and_why_no_others(app_store, paths_fitted_ahead):
    run, result = import_earlier_run(app_store)
    kept_rounds = [candidate.step + 1 for candidate in result.decision.obeying("adtree")]
    app = visit("trees", "ann", run=run.link, model="adtree")
    assert WHY_A_NEW_RUN in text_of(app)
    assert f": {', '.join(map(str, kept_rounds))}. Start a new run under Manage" in text_of(app)

    assert not app.slider(key="model rounds").set_value(kept_rounds[0]).run().error
    other_rounds = min(set(range(1, 31)) - set(kept_rounds))
    app.slider(key="model rounds").set_value(other_rounds).run()
    assert "only the sizes that it kept" in app.error[0].value
    assert WHY_A_NEW_RUN in text_of(app)

    text_for_a_guest = text_of(visit("trees", "guest", run=run.link, model="adtree"))
    assert WHY_A_NEW_RUN in text_for_a_guest
    assert "Manage" not in text_for_a_guest
    assert paths_fitted_ahead == []


def test_a_family_that_an_earlier_method_lacked_has_every_size(app_store, paths_fitted_ahead):
    run, result = import_earlier_run(app_store)
    assert "scorecard" not in result.plan.contenders
    app = visit("trees", "ann", run=run.link, model="scorecard")
    assert not app.slider[0].set_value(2).run().error
    assert WHY_A_NEW_RUN not in text_of(app)
    assert paths_fitted_ahead == ["scorecard"]


def test_a_run_by_todays_method_fits_ahead_once_and_only_for_its_owner(app_store, paths_fitted_ahead):
    result = quick.real_result()
    run = app_store.import_run(result, table_bytes(quick.TABLE), "Plane", "ann")
    access.forget(run)
    paths_fitted_ahead.clear()
    visit("trees", "guest", run=run.link, model="adtree")
    assert paths_fitted_ahead == []
    app = visit("trees", "ann", run=run.link, model="adtree").run()
    assert paths_fitted_ahead == ["adtree"]
    assert WHY_A_NEW_RUN not in text_of(app)


def test_a_run_whose_waiting_choices_are_refused_can_be_opened_without_them(app_store):
    run = app_store.import_run(quick.real_result(), table_bytes(quick.TABLE), "Plane", "ann")
    app_store.set_choices(run, "ann", Choices(policy="nowhere > 3\n", margin=0.05), None)
    for_a_guest = visit("results", "guest", run=run.link)
    assert "Its owner can see why" in for_a_guest.error[0].value
    assert "nowhere" not in text_of(for_a_guest)
    assert not any("nowhere" in code.value for code in for_a_guest.code)

    app = visit("results", "ann", run=run.link)
    assert "nowhere" in app.error[0].value
    assert any(code.value.startswith("nowhere > 3") for code in app.code)
    (button,) = (button for button in app.button if button.label == "Open the run without them")
    assert not button.click().run().error
    assert app_store.owned_by("ann")[0].choices == Choices(margin=0.05)
    assert "The model to take" in text_of(app)
