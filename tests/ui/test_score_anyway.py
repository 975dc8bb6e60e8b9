"""The Predict page refuses a file that is known to score wrongly, until the visitor overrules it."""

from tests import support
from tests.runs import quick
from tests.ui.driver import text_of, visit
from tests.ui.test_new_file_tabs import downloads, upload  # noqa: F401


def test_a_refused_file_has_no_download_until_it_is_scored_anyway_and_the_next_is_refused_again(
    app_store,
    downloads,  # noqa: F811
):
    run = app_store.import_run(quick.real_result(), None, "Plane", "ann")
    rows = support.plane(100, 1)
    app = upload(visit("predict", "ann", run=run.link, model="logistic"), "to score", rows.assign(a=rows["a"] * 1000))
    assert "times larger here than in training" in app.error[0].value
    assert 'press "Score anyway"' in text_of(app)
    assert not downloads

    app.button(key="score anyway").click().run()
    assert not app.error
    assert "times larger here than in training" in app.warning[0].value
    assert downloads["june_logistic_scored.csv"]().count(b"\n") == 101

    upload(app, "to score", rows.assign(b=None))
    assert '"b" is missing in 100%' in text_of(app)
    assert "Scored 100 rows" not in text_of(app)


def test_the_evaluate_tab_warns_where_only_the_chances_fail(app_store):
    run = app_store.import_run(quick.real_result(), None, "Plane", "ann")
    rows = support.plane(600, 1)
    rows.loc[::3, "y"] = rows["y"].iloc[0]
    app = upload(visit("predict", "ann", run=run.link, model="logistic"), "to evaluate", rows)
    assert "chances no longer hold" in app.warning[-1].value
