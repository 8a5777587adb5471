"""A read-only token sees its own site's results, and nothing else by any route."""

import re
from pathlib import Path

import pytest

from harness.api import Api
from harness.sandbox import Website

DASHBOARD = Path(__file__).parents[2] / "shared/web/src/dashboard"
SERVICES = ["token", "sites", "inspect", "sitemaps", "analytics", "metadata", "github", "site"]


def dashboard_routes():
    """Read from the router, so that a new page is tried without anyone remembering to list it."""
    setup = (DASHBOARD / "setup/mod.rs").read_text().replace("google::CALLBACK", '"/setup/google/callback"')
    source = setup + (DASHBOARD / "mod.rs").read_text().split("session::require")[0]
    routes = re.findall(r'\.route\(\s*"([^"]+)",(.*?)(?=\.route)', source, re.DOTALL)
    assert len(routes) == source.count(".route(") > 10
    return [(method.upper(), path) for path, calls in routes for method in re.findall(r"\b(get|post)\(", calls)]


def api_routes(api):
    return [(method.upper(), path) for path, item in api.get("/openapi.json")["paths"].items() for method in item]


@pytest.fixture
def other(sandbox, key, watch):
    website = Website(sandbox, key)
    return watch(website, website.pages("confidential", 2, "soft_404"))


@pytest.fixture
def token(admin, site, other):
    """Made in the dashboard, for `site` alone."""
    admin.open("/setup/tokens")
    admin.fill("[placeholder=client-name]", site.id)
    admin.find(f"#new [name=site][value='{site.id}']").click()
    admin.press("Make a token")
    token = admin.find("#made code").text
    admin.follow("Sign out")
    return token


@pytest.fixture
def reader(browser, token):
    browser.sign_in(token)
    return browser


def test_a_reader_sees_results_and_no_controls(reader, site):
    name = site.website.url.removeprefix("http://").rstrip("/")
    assert reader.texts("tbody th a") == [name]
    assert reader.texts("header nav a") == ["Portfolio"]
    reader.follow(name)
    assert "60.0%" in reader.text(".tiles")
    tabs = ["Overview", "Findings", "URLs", "Segments", "Watchlists", "Time to index"]
    tabs += ["Sitemaps", "Activity", "Queue", "Publishing", "Reports"]
    assert reader.texts(".tabs a") == tabs
    for tab in tabs:
        reader.follow(tab)
        assert reader.all("main form[method=post] button") == [], tab


@pytest.mark.parametrize("door", ["dashboard", "api"])
def test_no_route_leads_to_another_site(door, reader, token, api, sandbox, key, site, other):
    def start(route, body=None):
        return api.finish(api.start(f"/v1/sites/{other.id}/{route}", body))["id"]

    url = other.website.url + "confidential/0"
    ids = {
        "urls": other.record(url)["id"],
        "checks": start("checks", {"urls": [url]}),
        "findings": api.get(f"/v1/sites/{other.id}/findings")["items"][0]["id"],
        "runs": start("runs"),
        "publish": start("publish"),
        "reports": api.call("POST", f"/v1/sites/{other.id}/reports", {}).json()["id"],
        "notes": api.call("POST", f"/v1/sites/{other.id}/notes", {"day": "2026-03-02", "text": "confidential"}).json()[
            "id"
        ],
    }
    api.call("PUT", f"/v1/sites/{other.id}/watchlists/google", {"expect": "indexed", "items": [{"url": url}]})
    # With a genuine form token, a refusal is about the caller and not about the form.
    reader.open(site.page_of(site.website.url + "guides/0"))
    csrf = reader.value("[name=csrf]")

    def request(method, path):
        if door == "dashboard":
            return reader.fetch(method, path, csrf=csrf, action="pause")
        reply = Api(api.url, token).request(method, path, None if method == "GET" else {})
        return reply.status, reply.text

    def fill(route, site_id):
        route = re.sub(r"(\w+)/\{id\}", lambda found: f"{found[1]}/{ids[found[1]]}", route)
        return route.format(site=site_id, name="google")

    calls = {service: len(sandbox.calls(service)) for service in SERVICES}
    private = [other.id, other.website.url, "confidential", key["client_email"], "daily_limit"]
    for method, route in dashboard_routes() if door == "dashboard" else api_routes(api):
        if method != "GET":
            allowed = {site.id: {403}, other.id: {403}}
        elif "{site}" not in route:
            allowed = {site.id: {200} if route in ["/", "/v1/sites"] else {403}}
        else:
            # The other site's ids must not open under the reader's own site either.
            is_of_one = "{id}" in route or "{name}" in route
            allowed = {site.id: {403, 404} if is_of_one else {200, 403}, other.id: {404}}
            assert request(method, fill(route, other.id)) == request(method, fill(route, "no-such-site")), route
        for site_id, statuses in allowed.items():
            status, text = request(method, fill(route, site_id))
            assert status in statuses, f"{method} {route} for {site_id}"
            assert [word for word in private if word in text] == [], f"{method} {route} for {site_id}"
    assert {service: len(sandbox.calls(service)) for service in SERVICES} == calls


def test_revoking_a_token_ends_its_session(reader, api, site):
    assert reader.path == "/"
    api.call("DELETE", f"/v1/tokens/{site.id}")
    reader.open(f"/sites/{site.id}")
    assert reader.path.startswith("/signin")


def test_an_editor_sees_only_controls_that_work(browser, api, site):
    made = api.call("POST", "/v1/tokens", {"name": "colleague", "role": "editor", "sites": [site.id]})
    browser.sign_in(made.json()["token"])
    browser.open(f"/sites/{site.id}")
    assert browser.texts("main form button") == ["Pause"]
    assert "Settings" not in browser.texts(".tabs a")
    browser.open(site.page_of(site.website.url + "guides/0"))
    assert "Ask the Indexing API" not in browser.text()
    browser.follow("Archive")
    assert "by colleague" in browser.text(".timeline")
    browser.follow("Activity")
    browser.follow("Changes")
    assert [row for row in browser.texts(".log tr") if "colleague" in row and "Archived" in row]
