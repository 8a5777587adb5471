"""Finding URLs, changing their order, checking and exporting them."""

import csv

from selenium.webdriver.common.keys import Keys

LISTED = "tbody td.wide a"


def download(browser, file, button="Export CSV"):
    file.unlink(missing_ok=True)
    browser.press(button)
    # Chromium writes under another name, and renames the file when it is whole.
    browser.until(file.name, lambda: file.exists() and file.stat().st_size)
    with file.open(newline="", encoding="utf-8-sig") as text:
        return list(csv.DictReader(text))


def test_filters_narrow_the_list(admin, site):
    admin.open(f"/sites/{site.id}/urls")
    assert len(admin.texts(LISTED)) == 5

    admin.choose("[name=status]", "Not indexed")
    admin.follow("Filter")
    assert admin.texts(LISTED) == ["/drafts/0", "/drafts/1"]

    admin.fill("[name=q]", "S/1")
    admin.follow("Filter")
    assert admin.texts(LISTED) == ["/drafts/1"]

    admin.follow("Recently dropped")
    assert "No URLs here" in admin.text()


def test_a_figure_leads_to_its_list(admin, site):
    admin.open(f"/sites/{site.id}")
    admin.follow("60.0%")
    assert admin.texts(LISTED) == ["/guides/0", "/guides/1", "/guides/2"]


def test_the_queue_follows_priorities(admin, website, watch):
    # Without a key nothing is inspected, so every URL stays in the queue.
    site = watch(website, website.pages("guides", 4), credential=None)
    admin.open(f"/sites/{site.id}/queue")
    first, second, third, last = admin.texts(LISTED)

    admin.follow("To top", admin.find("tbody tr:last-child"))
    assert admin.texts(LISTED) == [last, first, second, third]
    assert "priority 100, set by hand" in admin.text("tbody tr:first-child")

    admin.fill("tbody tr:last-child [name=priority]", "7")
    admin.follow("Set", admin.find("tbody tr:last-child"))
    assert admin.texts(LISTED) == [last, third, first, second]

    admin.follow("Clear", admin.find("tbody tr:first-child"))
    assert admin.texts(LISTED) == [third, first, second, last]


def test_a_bulk_action_changes_only_the_ticked_urls(admin, site):
    admin.open(f"/sites/{site.id}/urls?status=not_indexed")
    admin.find("[aria-label='Tick all']").click()
    admin.press("Prioritise")
    admin.wait_for("up to 2 inspections a day", ".result")
    admin.press("Prioritise 2 URLs")
    admin.wait_for("Gave 2 URLs priority 50.", ".result")
    admin.open(f"/sites/{site.id}/urls")
    assert admin.texts("tbody tr:has(.tag) td.wide a") == ["/drafts/0", "/drafts/1"]
    assert site.record(site.website.url + "drafts/0")["priority"] == 50


def test_a_bulk_check_asks_first_and_updates_the_rows(admin, sandbox, site):
    sandbox.do("crawl", urls=[site.website.url + "drafts/0"], coverage="noindex")
    admin.open(f"/sites/{site.id}/urls?folder=drafts")
    with admin.in_place():
        with admin.posting_nothing():
            admin.find("[aria-label='Tick all']").send_keys(Keys.SPACE, Keys.ENTER)
        admin.press("Check now")
        admin.wait_for("This spends 2 inspections", ".result")
        assert len(site.website.inspected()) == 5
        admin.press("Check 2 URLs")
        admin.wait_for("checked just now", ".result")
        admin.wait_for("Excluded by noindex", "tbody")
    assert sorted(admin.texts(".result a")) == ["/drafts/0", "/drafts/1"]


def test_an_action_can_take_the_whole_list(admin, website, watch):
    site = watch(website, website.pages("old", 130) + website.pages("new", 3), credential=None)
    admin.open(f"/sites/{site.id}/urls?folder=/old/")
    admin.choose("[name=scope]", "With all 130 in this list")
    admin.press("Retire")
    admin.press("Retire 130 URLs")
    admin.wait_for("Retired 130 URLs.", ".result")
    admin.until("an empty list", lambda: admin.text("#total") == "0 URLs")
    assert site.api.get(f"/v1/sites/{site.id}/stats")["total"] == 3


def test_the_list_is_sorted_across_its_pages_and_paged_both_ways(admin, website, watch):
    paths = sorted(f"/items/{number}" for number in range(250))
    site = watch(website, [website.url + path[1:] for path in paths], credential=None)
    admin.open(f"/sites/{site.id}/urls")
    admin.follow("URL")
    admin.follow("URL")
    admin.follow("Next page")
    admin.follow("Next page")
    assert "201 to 250 of 250" in admin.text()
    admin.follow("Previous page")
    admin.driver.refresh()
    assert admin.texts(LISTED) == paths[::-1][100:200]


def test_check_now_updates_the_page_in_place(admin, sandbox, site):
    url = site.website.url + "drafts/0"
    admin.open(site.page_of(url))
    assert admin.text(".lead") == "Crawled, not indexed"

    sandbox.do("crawl", urls=[url], coverage="indexed")
    with admin.in_place():
        admin.press("Check now")
        admin.wait_for("checked just now", ".result")
        assert admin.text(".lead") == "Indexed"
    assert admin.texts(".timeline .status") == ["Not indexed", "Indexed"]
    assert site.website.inspected().count(url) == 2


def test_an_export_keeps_the_filter(admin, site, downloads):
    admin.open(f"/sites/{site.id}/urls?status=not_indexed")
    rows = download(admin, downloads / f"{site.id}.csv")
    expected = [(f"{site.website.url}drafts/{number}", "not_indexed") for number in range(2)]
    assert sorted((row["url"], row["status"]) for row in rows) == expected


def test_an_export_takes_the_filters_as_they_are_shown_or_the_ticked_rows(admin, site, downloads):
    file = downloads / f"{site.id}.csv"
    admin.open(f"/sites/{site.id}/urls")
    admin.choose("[name=cause]", "Crawled, not indexed")
    assert [row["cause"] for row in download(admin, file)] == ["crawled_not_indexed"] * 2
    assert file.read_bytes().startswith(b"\xef\xbb\xbfid,")

    admin.find("tbody tr:last-child [name=id]").click()
    assert [row["url"] for row in download(admin, file, "Export ticked")] == [site.website.url + "guides/2"]


def test_an_export_of_several_pages_is_whole(admin, api, website, watch, downloads):
    urls = [f"{website.url}products/{number}" for number in range(4100)]
    site = watch(website, urls, credential=None)
    assert "link" in api.call("GET", f"/v1/sites/{site.id}/export.csv").headers, "the export fits one page"

    admin.open(f"/sites/{site.id}/urls")
    rows = download(admin, downloads / f"{site.id}.csv")
    assert sorted(row["url"] for row in rows) == sorted(urls)
