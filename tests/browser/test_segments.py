"""From the overview to the worst pages, naming segments, and the same pages on a phone."""

from urllib.parse import quote

import pytest
from selenium.webdriver.common.keys import Keys
from test_urls import LISTED, download

TABS = ["", "/findings", "/urls", "/segments", "/sitemaps", "/activity", "/activity?show=runs", "/queue", "/unlisted"]


@pytest.fixture
def shop(sandbox, website, watch):
    """The Japanese guides have noindex, and the later ones have more clicks. One busy page is in no sitemap."""
    products = website.pages("en/products", 20) + website.pages("de/products", 3, "crawled")
    guides = website.pages(f"ja/guides/{quote('キャンプの長いガイド')}", 14)
    [unlisted] = website.pages("sale", 1)
    for clicks, url in enumerate([*guides, unlisted], 1):
        sandbox.do("clicks", urls=[url], daily=clicks)
    sandbox.do("crawl", urls=guides, coverage="noindex")
    return watch(website, products + guides)


def test_the_overview_leads_to_the_ten_costliest_pages_of_the_worst_template(admin, shop, downloads):
    admin.open(f"/sites/{shop.id}")
    admin.follow(admin.texts(".trouble a")[0])
    assert admin.text("#total") == "14 URLs"
    assert "Remove the noindex rule" in admin.text()
    assert admin.texts(LISTED)[0] == "/ja/guides/キャンプの長いガイド/13"
    rows = download(admin, downloads / f"{shop.id}.csv", "Export the first 10")
    assert [int(row["url"].rsplit("/", 1)[1]) for row in rows] == list(range(13, 3, -1))


def test_a_segment_is_previewed_saved_and_removed(admin, shop):
    admin.open(f"/sites/{shop.id}/segments")
    admin.fill("[name=paths]", "de/**")
    admin.press("Preview")
    admin.wait_for("does not start with a slash", ".result")
    admin.fill("[name=paths]", "/de/**")
    admin.press("Preview")
    admin.wait_for("It would hold 3 URLs.", ".result")
    admin.fill("[name=name]", "German shop")
    admin.follow("Save segment")
    assert admin.text("tbody tr:first-child th").startswith("german-shop")
    admin.follow("Remove")
    assert "german-shop" not in admin.text()


def test_unlisted_pages_are_watched_with_one_action(admin, shop):
    admin.open(f"/sites/{shop.id}")
    admin.follow("Google shows 1 page that no sitemap lists")
    with admin.posting_nothing():
        admin.find("tbody [type=checkbox]").send_keys(Keys.ENTER)
    admin.press("Watch all 1")
    admin.wait_for("Now watching 1 more page", ".result")
    assert shop.record(shop.website.url + "sale/0")["monitoring"] == "active"


@pytest.fixture(params=[16, 32], ids=["phone", "phone with large text"])
def phone(request, driver):
    screen = {"width": 375, "height": 700, "deviceScaleFactor": 1, "mobile": False}
    driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", screen)
    driver.execute_cdp_cmd("Page.enable", {})
    driver.execute_cdp_cmd("Page.setFontSizes", {"fontSizes": {"standard": request.param}})
    yield
    driver.execute_cdp_cmd("Page.setFontSizes", {"fontSizes": {"standard": 16}})
    driver.execute_cdp_cmd("Emulation.clearDeviceMetricsOverride", {})


@pytest.mark.usefixtures("phone")
def test_nothing_runs_off_a_narrow_screen(admin, shop):
    own_page = shop.page_of(shop.website.url + "en/products/0")
    for path in ["/", own_page, *(f"/sites/{shop.id}{tab}" for tab in TABS)]:
        admin.open(path)
        overflow = "return document.documentElement.scrollWidth - document.documentElement.clientWidth"
        assert admin.driver.execute_script(overflow) == 0, path
    admin.open(f"/sites/{shop.id}/urls")
    assert admin.find("tbody td.wide").size["width"] > 200
    assert admin.find("tbody [data-label='Clicks at stake']").is_displayed()
