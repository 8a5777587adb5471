"""Keys, new sites, settings and the doctor."""

import json

from harness.sandbox import Website


def test_from_a_key_file_to_verdicts(admin, sandbox, tmp_path):
    key = sandbox.do("account", name="agency", project="browser-test")
    picked, other = Website(sandbox, key), Website(sandbox, key)
    picked.sitemap(picked.pages("guides", 3) + picked.pages("drafts", 1, "crawled"))
    key_file = tmp_path / "key.json"
    key_file.write_text(json.dumps(key))

    admin.follow("Set-up")
    admin.fill("[action='/setup/credentials'] [name=name]", "agency")
    admin.find("[type=file]").send_keys(str(key_file))
    admin.until("the file to be read", lambda: admin.value("[name=secret]"))
    admin.follow("Store")
    assert key["client_email"] in admin.text()
    assert "PRIVATE KEY" not in admin.driver.page_source

    admin.press("Pick properties", admin.find("tr:has([href*='/agency/'])"))
    admin.wait_for(other.url, "#properties")
    admin.find(f"#properties [value='{picked.url}']").click()
    admin.follow("Add the ticked sites")
    listed = admin.texts("tbody th small")
    assert picked.url in listed
    assert other.url not in listed

    admin.follow(admin.texts("tbody th a")[listed.index(picked.url)])
    assert "No URLs yet" in admin.text()
    admin.follow("Run now")
    admin.wait_for("75.0%", ".tiles")


def test_typed_addresses_are_added_and_a_bad_one_is_named(admin, api, website):
    admin.open("/setup")
    admin.fill("textarea[name=address]", f"{website.url}\nnonsense")
    admin.choose("select[name=credential]", "google")
    admin.press("Add sites")
    admin.wait_for('"nonsense" is not a site address')
    assert "1 added" in admin.text()
    [added] = [site for site in api.get("/v1/sites")["items"] if site["url"] == website.url]
    assert added["credential"] == "google"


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
        admin.wait_for("JobPosting", ".result")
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
