"""The marketer's page, from its set-up to the day's ticks."""

import pytest


@pytest.fixture
def phone(driver):
    metrics = {"width": 360, "height": 740, "deviceScaleFactor": 2, "mobile": True}
    driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", metrics)
    yield
    driver.execute_cdp_cmd("Emulation.clearDeviceMetricsOverride", {})


def fits(admin):
    return admin.driver.execute_script("return document.documentElement.scrollWidth <= 360")


@pytest.mark.usefixtures("phone", "repository")
def test_a_marketer_sets_up_publishing_and_works_the_list_on_a_phone(admin, api, sandbox, website, watch):
    site = watch(website, website.pages("guides", 1))
    names = ["one", "a-comparison-with-a-name-that-is-far-wider-than-a-phone", "blocked"]
    urls = [f"{website.url}versus/{name}/" for name in names]
    for url in urls:
        sandbox.do("page", url=url, title="A page", json_ld_type="Article")
    sandbox.do("answer", url=urls[2], status=200, headers=[["x-robots-tag", "noindex"]])
    sandbox.do("merge", title="Compare", files=[["added", f"content/versus/{name}.md"] for name in names])
    website.sitemap([website.url + "guides/0", *urls])

    admin.open(f"/sites/{site.id}/publishing")
    admin.follow("Set it up")
    admin.fill("[name=repository]", "https://github.com/acme/site")
    admin.choose("[name=github_credential]", "github")
    admin.fill("[name=buyer_pages]", "/versus/**")
    admin.press("Save and preview")
    admin.wait_for("nothing says which files are pages")
    admin.choose("[name=preset]", "Hugo")
    admin.press("Save and preview")
    admin.wait_for("→ /versus/one/")
    assert fits(admin)

    admin.follow("Go to today's list")
    admin.follow("Run the pipeline now")
    admin.wait_for("/versus/one/", "#requests")
    admin.until("the run's end", lambda: "is running" not in admin.text())
    assert "noindex" in admin.text("#stuck")
    assert [button.get_attribute("data-copy") for button in admin.all("[data-copy]")] == sorted(urls[:2])
    assert fits(admin)

    def requested():
        return [bool(item["requested"]) for item in api.get(f"/v1/sites/{site.id}/request-queue")["items"]]

    with admin.in_place():
        admin.press("Mark requested")
        admin.wait_for("Undo all")
        assert requested() == [True, False]
        admin.press("Undo")
        admin.until("the undoing", lambda: "Undo" not in admin.text("#requests"))
        assert requested() == [False, False]
        admin.press("Dismiss", admin.find("#stuck"))
        admin.wait_for("Nothing is stuck")


def test_lowering_one_limit_leaves_the_others_to_the_settings(admin, api, site):
    admin.open(f"/sites/{site.id}/publishing")
    admin.fill("[name=limit1]", "1")
    admin.follow("Lower for this week only")
    api.call("PATCH", f"/v1/sites/{site.id}", {"publish": {"limits": {"refresh_per_week": 9}}})
    week = api.get(f"/v1/sites/{site.id}/cadence")
    assert [week["new"]["limit"], week["refresh"]["limit"]] == [1, 9]


def test_saving_either_form_unchanged_changes_no_setting(admin, api, site):
    publish = {
        "routes": [{"file": "a/{x}.md", "url": "/{x}"}],
        "tracked": [{"url": "/a", "question": "This | or that?"}, {"url": "/b", "tier": 1}],
        "checks": {"brand": "Acme", "json_ld": [{"pages": "/a/**", "type": "Article"}]},
    }
    api.call("PATCH", f"/v1/sites/{site.id}", {"publish": publish})
    before = api.get(f"/v1/sites/{site.id}")["publish"]
    for page, button in [("settings", "Save settings"), ("publishing/setup", "Save and preview")]:
        admin.open(f"/sites/{site.id}/{page}")
        admin.press(button)
        admin.wait_for("Saved.")
        assert api.get(f"/v1/sites/{site.id}")["publish"] == before


def test_a_channels_link_stands_for_its_id(admin, api, sandbox, site):
    api.call("PUT", "/v1/credentials/publisher", {"kind": "slack", "token": sandbox.slack_token})
    slack = {"credential": "publisher", "channel": "C1"}
    api.call("PATCH", f"/v1/sites/{site.id}", {"publish": {"slack": slack}})
    admin.open(f"/sites/{site.id}/publishing/setup")
    admin.fill("[name=channel]", "https://acme.slack.example/archives/C0PUBLISH")
    admin.press("Save and preview")
    admin.wait_for("Saved.")
    assert api.get(f"/v1/sites/{site.id}")["publish"]["slack"]["channel"] == "C0PUBLISH"
