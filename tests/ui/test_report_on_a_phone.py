"""No page that is handed on scrolls sideways on a phone, and the Trees page has a card's statistics."""

from functools import cache

from playwright.sync_api import expect

from ndt_core import analyze
from ndt_core.views.files.brief import brief_html
from ndt_core.views.files.report import report_html
from tests.ui.driver import visit
from tests.views.test_card_statistics import applicants

PHONE = {"width": 390, "height": 800}
LONG_NAME = "TheKindOfHomeInWhichTheApplicantLivedOnTheDayOfTheApplication"


@cache
def analysed():
    frame = applicants(600).rename(columns={"home": LONG_NAME})
    return analyze(frame, "y", depth=2, repeats=2, event="bad", capacity=0.3, by=[LONG_NAME])


def test_the_report_and_the_brief_fit_a_phone(browser):
    for html in (brief_html(analysed()), report_html(analysed(), LONG_NAME)):
        page = browser.new_page(viewport=PHONE)  # The brief's security policy would stay with a page.
        page.set_content(html)
        expect(page.locator(".chart:not(:has(svg))")).to_have_count(0)
        assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]
    # Two charts that stood side by side have the whole width each.
    assert page.locator(".pair .chart").first.bounding_box()["width"] > 0.8 * PHONE["width"]


def test_a_guest_finds_the_statistics_under_the_card(app_store):
    link = app_store.import_run(analysed(), None, "Loans", "ann").link
    app = visit("trees", "guest", run=link, model="scorecard")
    (fold,) = [fold for fold in app.expander if fold.label.startswith("Gini")]
    assert "and KS is 0." in fold.get("html")[0].proto.body
