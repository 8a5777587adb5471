"""Text from sites, sitemaps, pull requests and links stays text.

The policy would stop an injected script, so these tests look for the injected element itself.
"""

from urllib.parse import quote, unquote
from xml.sax.saxutils import escape

import pytest

MARKUP = "\"'><img data-injected src=x onerror=alert(1)>"
INJECTED = "[data-injected]"


def test_a_hostile_url_stays_text(admin, api, website, watch):
    # A URL's standard spelling encodes quotes and angle brackets, but leaves entities and apostrophes.
    entities = "/&lt;img/data-injected&gt;'data-injected='"
    urls = [website.url + MARKUP, website.url + entities[1:]]
    site = watch(website, [escape(url) for url in urls], credential=None)
    records = api.get(f"/v1/sites/{site.id}/urls")["items"]
    assert len(records) == 2

    for page in ["urls", "queue"]:
        admin.open(f"/sites/{site.id}/{page}")
        assert entities in admin.texts("tbody a")
        assert admin.all(INJECTED) == []
    for record in records:
        admin.open(site.page_of(record["url"]))
        assert admin.text("h2.address") == unquote(record["url"])
        assert admin.all(INJECTED) == []


def test_a_hostile_sitemap_entry_stays_text(admin, website, watch):
    site = watch(website, [*website.pages("guides", 1), escape(MARKUP)])
    admin.open(f"/sites/{site.id}/sitemaps")
    assert MARKUP in admin.text()
    assert admin.all(INJECTED) == []


def test_a_hostile_folder_stays_text_as_a_segments_name(admin, website, watch):
    site = watch(website, website.pages(quote(MARKUP), 4, "crawled"))
    for page in ["", "/segments", "/urls"]:
        admin.open(f"/sites/{site.id}{page}")
        assert f"/{MARKUP}/" in admin.text()
        assert admin.all(INJECTED) == []


def test_a_hostile_search_stays_text(admin, site):
    admin.open(f"/sites/{site.id}/urls?q={quote(MARKUP)}")
    assert admin.value("[name=q]") == MARKUP
    assert admin.all(INJECTED) == []

    admin.open(f"/sites/{site.id}/urls?status={quote(MARKUP)}")
    assert MARKUP in admin.text()
    assert admin.all(INJECTED) == []


@pytest.mark.usefixtures("repository")
def test_a_hostile_pull_request_and_page_stay_text(admin, sandbox, website, watch):
    publish = {
        "github": {"credential": "github", "repository": "acme/site"},
        "routes": [{"file": "content/{path...}.md", "url": "/{path}"}],
    }
    [url] = website.pages("guides", 1)
    site = watch(website, [url], publish=publish)
    # An indexed page that a change makes unindexable raises an event, which quotes the title and the rule.
    rule = escape(f"noindex, {MARKUP}", {'"': "&quot;"})
    website.serve("guides/0", f'<html><head><meta name="robots" content="{rule}"></head></html>')
    number = sandbox.do("merge", title=MARKUP, files=[["modified", "content/guides/0.md"]])

    admin.open(f"/sites/{site.id}/publishing")
    admin.follow("Run the pipeline now")
    admin.wait_for(f"has noindex in a meta tag (noindex, {MARKUP})")
    assert admin.all(INJECTED) == []

    for page, text in [(f"/sites/{site.id}", f"PR #{number}: {MARKUP}"), (site.page_of(url), MARKUP)]:
        admin.open(page)
        assert text in admin.text()
        assert admin.all(INJECTED) == []
