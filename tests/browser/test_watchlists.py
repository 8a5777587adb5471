"""Uploading a watchlist, following it, and saying that a finding is fixed."""


def make_list(admin, expect):
    admin.choose("[name=expect]", expect)
    admin.press("Make the list")


def test_an_uploaded_migration_shows_its_wrong_redirects(admin, sandbox, site, tmp_path):
    root = site.website.url
    for n, target in enumerate(["guides/0", "guides/1", "guides/0"]):
        sandbox.do("page", url=root + target, title="A guide", json_ld_type="Article")
        sandbox.do("answer", url=f"{root}old/{n}", status=301, headers=[["location", root + target]])
    rows = ["Relaunch\t", "Old URL\tNew URL", *(f"/old/{n}\t/guides/{n}" for n in range(3))]
    # Large enough for the page to gzip it, and in the encoding of Excel's "Unicode text".
    file = tmp_path / "Relaunch 2026.csv"
    file.write_text("\r\n".join(rows + ["\t"] * 100_000), encoding="utf-16")
    admin.open(f"/sites/{site.id}/watchlists")
    admin.find("[name=file]").send_keys(str(file))
    make_list(admin, "Should redirect")
    admin.wait_for("3 without an answer yet")
    assert admin.path == f"/sites/{site.id}/watchlists/relaunch-2026"
    admin.press("Fetch them now")
    admin.wait_for("2 sound, 1 with a fault")
    admin.follow("1 page")
    admin.follow("Filter")
    assert admin.text("#total") == "1 URL"
    assert "Should lead to /guides/2" in admin.text("tbody")


def test_a_pasted_list_with_a_bad_line_is_refused_and_stays_in_the_form(admin, site):
    admin.open(f"/sites/{site.id}/watchlists")
    admin.fill("[name=name]", "Old tags")
    admin.fill("[name=urls]", "\n/tags/a\n<b>soon</b>")
    make_list(admin, "Should be gone")
    admin.wait_for('On line 3, "<b>soon</b>" is neither', ".result")
    assert "/tags/a" in admin.value("[name=urls]")


def test_a_filter_becomes_a_list_which_can_be_removed(admin, site):
    admin.open(f"/sites/{site.id}/urls?folder=/drafts/")
    admin.follow("Make a watchlist")
    admin.fill("[name=name]", "drafts")
    make_list(admin, "Should be gone")
    admin.wait_for("Complete: 2 pages")
    admin.press("Remove this list")
    admin.driver.switch_to.alert.accept()
    admin.wait_for("New watchlist")
    assert admin.all("tbody tr") == []


def test_saying_that_it_is_fixed_leads_to_what_the_live_site_shows(admin, sandbox, website, watch):
    tags = website.pages("tags", 3, "noindex")
    site = watch(website, tags)
    for url in tags:
        sandbox.do("page", url=url, title="A tag", json_ld_type="Article")
    admin.open(f"/sites/{site.id}/findings")
    admin.press("I have fixed this")
    admin.wait_for("The fix is live")
