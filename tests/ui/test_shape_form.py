"""The shape of the card, on the Data page."""

import pytest

from ndt_core.models.shape import Shape
from tests.study.test_shape import crossed
from tests.ui.driver import text_of, visit
from tests.ui.test_data_page import choose, launched, opened, widget

pytestmark = pytest.mark.usefixtures("app_store")


def test_a_shape_is_checked_is_kept_over_a_reload_and_reaches_the_run(app_store):
    app = choose(opened(crossed(200)), "Target", "y")
    choose(app, "The most bands", 3)
    choose(app, 'No "only if"', True)
    choose(app, "It must ask about", ["rare"])
    assert 'The card cannot ask about "rare"' in text_of(app)
    assert widget(app, "Launch").disabled

    choose(app, "It must ask about", ["noise"])
    _, settings = launched(visit("data", "ann"), app_store)
    assert settings.shape == Shape(bands=3, must=("noise",), no_only_if=True)
