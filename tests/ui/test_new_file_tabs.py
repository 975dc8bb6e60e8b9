"""The tabs that score and evaluate a file, in process and on a stored run."""

import pytest

from ndt_core.runs.access import AccessError
from ndt_core.ui.models import new_file
from tests import support
from tests.runs import quick
from tests.ui.driver import text_of, visit


@pytest.fixture
def downloads(monkeypatch):
    """Each download's file name, and what its button would call."""
    found = {}
    monkeypatch.setattr(new_file, "download", lambda label, name, make, **options: found.update({name: make}))
    return found


def upload(app, key, frame, **options):
    return (
        app.file_uploader(key=key)
        .set_value(("june.csv", frame.to_csv(index=False, **options).encode(), "text/csv"))
        .run()
    )


def test_a_scored_file_keeps_its_format_names_the_model_and_stops_with_the_run(app_store, downloads):
    run = app_store.import_run(quick.real_result(), None, "Plane", "ann")
    app = upload(visit("predict", "guest", run=run.link, model="tree"), "to score", support.plane(30, 1), sep=";")
    assert ("Scored 30 rows" in text_of(app), "gets an apostrophe" in text_of(app)) == (True, True)
    assert app.toggle(key="score ranked").disabled
    assert "under Decide" in app.toggle(key="score ranked").help
    app.toggle(key="score with reasons").set_value(True).run()
    assert downloads["june_tree_scored.csv"]().startswith(b"a;b;c;d;y;prediction;probability;rule;reasons")
    app_store.delete(run, "ann")
    with pytest.raises(AccessError):
        downloads["june_tree_scored.csv"]()


def test_evaluate_names_the_column_that_drifted_and_a_missing_column(app_store, downloads):
    run, later = app_store.import_run(quick.real_result(), None, "Plane", "ann"), support.plane(300, 1)
    app = upload(visit("predict", "ann", run=run.link, model="logistic"), "to evaluate", later.assign(b=later["b"] + 9))
    assert "scores worse than promised, and 1 column has drifted" in app.warning[-1].value
    assert ("b, in training and now" in text_of(app), list(downloads)) == (True, ["june_logistic_evaluation.html"])
    assert 'The model needs "a"' in text_of(upload(app, "to evaluate", later.drop(columns="a")))
