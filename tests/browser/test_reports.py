"""Reports and share links."""

from datetime import UTC, datetime, timedelta
from urllib.parse import urlsplit

from harness.api import Api


def make_link(admin, card, name):
    admin.fill(f"{card} [name=name]", name)
    admin.press("Make a link", admin.find(card))
    admin.wait_for("it is not shown again")
    admin.wait_for(name.lower().replace(" ", "-"), "#links")
    return admin.find(f"{card} code").text


def test_a_report_is_stored_shared_read_without_a_session_and_revoked(admin, api, site):
    admin.open(f"/sites/{site.id}/reports")
    today = datetime.now(UTC).date()
    for name, day in (("from", today - timedelta(days=2)), ("to", today)):
        admin.driver.execute_script("arguments[0].value = arguments[1]", admin.find(f"#new [name={name}]"), str(day))
    admin.follow("Store it")
    [report] = api.get(f"/v1/sites/{site.id}/reports")["items"]
    assert report["summary"][0] in admin.text()
    card = f"#report-{report['id']}"
    admin.unfold(f"{card} details")
    link = make_link(admin, card, "For Ann")
    assert link.startswith(f"{api.url}/shared/")

    with admin.other_tab():
        admin.driver.get(link)
        assert report["summary"][0] in admin.text("body")
        assert admin.find("h2").value_of_css_property("border-bottom-style") == "solid"
    admin.press("Revoke")
    admin.driver.switch_to.alert.accept()
    admin.until("the revocation", lambda: Api(api.url).request("GET", urlsplit(link).path).status == 404)


def test_a_filtered_list_is_shared_from_its_page(admin, api, site):
    admin.open(f"/sites/{site.id}/urls?status=indexed")
    admin.follow("Share")
    csv = Api(api.url).request("GET", urlsplit(make_link(admin, "#share-list", "sheet")).path).text
    assert csv == api.call("GET", f"/v1/sites/{site.id}/export.csv?status=indexed&sort=-clicks_at_stake").text


def test_mailing_is_turned_on_and_off(admin, api, site):
    api.call("PUT", "/v1/credentials/reports", {"kind": "smtp", "url": "smtp://127.0.0.1:1", "from": "iw@agency.test"})
    admin.open(f"/sites/{site.id}/reports")
    admin.choose("[name=every]", "Every month")
    admin.choose("#mailing [name=email]", "reports")
    admin.fill("#mailing [name=to]", "the client")
    admin.press("Save")
    admin.wait_for("is not an e-mail address")
    admin.fill("#mailing [name=to]", "client@example.test")
    admin.follow("Save")
    assert "report goes to client@example.test once that month is over" in admin.text()
    admin.choose("[name=every]", "Never")
    admin.follow("Save")
    assert api.get(f"/v1/sites/{site.id}")["reports"] is None
