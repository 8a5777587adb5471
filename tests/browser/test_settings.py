"""A site's settings, its problems and the doctor."""

import pytest


def test_settings_are_saved(admin, api, site):
    before = api.get(f"/v1/sites/{site.id}")
    admin.open(f"/sites/{site.id}/settings")
    admin.fill("[name=daily_limit]", "500")
    admin.find("[name=resubmit_sitemaps]").click()
    admin.press("Save settings")
    admin.wait_for("Saved.", ".result")

    changed = {"inspection": before["inspection"] | {"daily_limit": 500}, "resubmit_sitemaps": True}
    assert api.get(f"/v1/sites/{site.id}") == before | changed
    admin.open(f"/sites/{site.id}/settings")
    assert admin.value("[name=daily_limit]") == "500"


def test_a_refused_setting_is_explained_in_place(admin, api, site):
    admin.open(f"/sites/{site.id}/settings")
    admin.choose("[name=mode]", "All")
    with admin.in_place():
        admin.press("Save settings")
        field, words = admin.refusal()
    assert field == "acknowledge_risk"
    assert "JobPosting" in words
    assert "indexing_api" not in words
    assert api.get(f"/v1/sites/{site.id}")["indexing_api"]["mode"] == "off"


def test_doctor_finds_a_fault_and_sees_it_mended(admin, api, key, site):
    indexnow_key = "0123456789abcdef"
    api.call("PATCH", f"/v1/sites/{site.id}", {"indexnow": {"key": indexnow_key}})
    admin.open(f"/sites/{site.id}/settings")
    admin.press("Run doctor")
    admin.wait_for(f"Google accepts the key of {key['client_email']}", ".result")
    [failure] = admin.texts(".result tr:has(.fail)")
    assert f"{site.website.url}{indexnow_key}.txt is missing" in failure

    site.website.serve(f"{indexnow_key}.txt", indexnow_key)
    admin.press("Run doctor")
    admin.wait_for("holds the key", ".result")
    assert admin.all(".result .fail") == []


def save(admin, site, **fields):
    admin.open(f"/sites/{site.id}/settings")
    for name, text in fields.items():
        admin.fill(f"[name={name}]", text)
    admin.press("Save settings")


def test_a_low_limit_leaves_room_for_automatic_inspections(admin, api, site):
    save(admin, site, daily_limit="100")
    admin.wait_for("Saved.", ".result")
    assert api.get(f"/v1/sites/{site.id}")["inspection"]["manual_reserve"] == 5
    assert admin.value("[name=manual_reserve]") == "5"


def test_an_older_tab_erases_nothing(admin, api, site):
    api.call("PUT", "/v1/credentials/hook", {"kind": "webhook", "url": site.website.url + "hook"})
    admin.open(f"/sites/{site.id}/settings")
    api.call("PATCH", f"/v1/sites/{site.id}", {"alerts": {"webhook": "hook"}, "inspection": {"per_minute": 7}})
    admin.fill("[name=per_minute]", "9")
    admin.press("Save settings")
    field, words = admin.refusal()
    assert field == "per_minute"
    assert "Someone has changed this" in words

    admin.fill("[name=per_minute]", "300")
    for name in ["Acme", "Acme Ltd"]:
        admin.fill("[name=name]", name)
        admin.press("Save settings")
        admin.until("the name", lambda name=name: api.get(f"/v1/sites/{site.id}")["name"] == name)
        admin.until("the new form", lambda name=name: f'"{name}"' in admin.value("[name=shown]"))
    after = api.get(f"/v1/sites/{site.id}")
    assert (after["alerts"]["webhook"], after["inspection"]["per_minute"]) == ("hook", 7)


@pytest.mark.parametrize(
    ("typed", "marked", "words"),
    [
        ({"sitemaps": "my site map"}, "sitemaps", "is not an address"),
        ({"channel": "C1"}, "slack", "needs a Slack credential"),
        ({"concurrency": "900"}, "concurrency", "This is 900; it must be from 1 to 500."),
        ({"indexnow_key": "short"}, "indexnow_key", "This must be 8 to 128"),
    ],
)
def test_a_refused_value_marks_its_field_and_keeps_the_rest(admin, api, site, typed, marked, words):
    save(admin, site, name="Kept", **typed)
    field, said = admin.refusal()
    assert field == marked
    assert words in said
    assert admin.value("[name=name]") == "Kept"
    assert api.get(f"/v1/sites/{site.id}")["name"] is None


def test_a_problem_links_to_its_mend_and_goes_after_it(admin, api, website):
    website.sitemap(website.pages("guides", 1))
    api.add_site("mended", website, sitemaps=["/missing.xml"])
    api.run("mended")
    admin.open("/sites/mended")
    admin.follow("Change the site's sources")
    admin.fill("[name=sitemaps]", "/sitemap.xml")
    admin.press("Save settings")
    admin.wait_for("being checked again", ".result")
    admin.until("the problem's end", lambda: api.get("/v1/sites/mended/stats")["problems"] == [])


def test_a_note_shows_on_the_chart(admin, site):
    admin.open(f"/sites/{site.id}")
    admin.follow("Add a note")
    admin.fill("[name=text]", "Relaunch")
    admin.follow("Add the note")
    admin.follow("Overview")
    assert "Relaunch" in admin.text(".notes")
    assert len(admin.all(".chart .note")) == 1
