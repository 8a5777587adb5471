"""Findings on the overview, their lists, and accepting one."""

import pytest


@pytest.fixture
def failing(website, watch):
    return watch(website, website.pages("guides", 5) + website.pages("tags", 6, "noindex"))


def test_the_overview_leads_with_a_finding_that_opens_exactly_its_pages(admin, failing):
    admin.open(f"/sites/{failing.id}")
    assert "Critical" in admin.text("#health")
    admin.follow("See 6 pages")
    assert admin.text("#total") == "6 URLs"
    admin.follow("Filter")
    assert admin.text("#total") == "6 URLs"
    assert "Excluded by noindex" in admin.text(".finding")


def test_an_accepted_finding_keeps_its_note_and_frees_the_sites_health(admin, failing):
    admin.open(f"/sites/{failing.id}/findings")
    admin.fill("[name=note]", "<b>Thin</b> on purpose")
    admin.press("Accept")
    admin.wait_for("No open findings")
    admin.follow("Accepted")
    assert "<b>Thin</b> on purpose" in admin.text(".finding")
    admin.open(f"/sites/{failing.id}")
    assert "Healthy" in admin.text("#health")
