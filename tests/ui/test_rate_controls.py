"""The exposure and the link on the Data page."""

import pytest

from tests.test_rates import policies
from tests.ui.driver import text_of
from tests.ui.test_data_page import choose, launched, opened, press, widget

pytestmark = pytest.mark.usefixtures("app_store")


def test_both_reach_the_run(app_store):
    app = choose(opened(policies(300)), "Target", "claims")
    choose(choose(app, "Exposure column", "years"), "Card and rate sheet", "identity")
    assert "claims per unit of years" in text_of(app)
    _, settings = launched(app, app_store)
    assert (settings.exposure, settings.link, settings.task) == ("years", "identity", "auto")


def test_one_press_takes_the_exposure_that_is_offered(app_store):
    app = choose(opened(policies(600).rename(columns={"years": "exposure"})), "Target", "claims")
    press(app, "Predict the rate")
    assert widget(app, "Exposure column").value == "exposure"
    assert launched(app, app_store)[1].exposure == "exposure"


def test_an_exposure_makes_a_number_of_few_values_and_classes_do_without_it(app_store):
    frame = policies(300)
    app = choose(opened(frame.assign(claims=frame["claims"].clip(upper=2))), "Target", "claims")
    assert widget(app, "Predict it as").value == "classification"
    choose(app, "Exposure column", "years")
    assert widget(app, "Predict it as").value == "regression"

    choose(app, "Predict it as", "classification")
    assert widget(app, "Exposure column").value is None
    assert launched(app, app_store)[1].exposure is None
