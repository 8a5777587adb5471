"""The notify function."""

import hmac
import json
from base64 import b64encode

from harness import mail

SIGNING_KEY = b"thirty-two bytes to sign alerts."


def test_a_failing_sitemap_is_alerted_by_a_signed_webhook(api, sandbox, website):
    secret = f"whsec_{b64encode(SIGNING_KEY).decode()}"
    api.call("PUT", "/v1/credentials/hook", {"kind": "webhook", "url": f"{sandbox.hooks}ops", "secret": secret})
    website.sitemap(website.pages("docs", 3))
    api.add_site("failing", website, alerts={"webhook": "hook"})
    api.run("failing")

    website.serve("sitemap.xml", "<!DOCTYPE html><html><body>Down for maintenance</body></html>")
    api.run("failing")

    [call] = [call for call in sandbox.calls("webhook") if call["scope"] == "ops"]
    headers, alert = call["headers"], json.loads(call["body"])["data"]
    signed = f"{headers['webhook-id']}.{headers['webhook-timestamp']}.{call['body']}".encode()
    assert headers["webhook-signature"] == f"v1,{b64encode(hmac.digest(SIGNING_KEY, signed, 'sha256')).decode()}"
    assert (alert["site"], [group["kind"] for group in alert["groups"]]) == ("failing", ["sitemap_failed"])
    assert api.get("/v1/sites/failing/stats")["total"] == 3


def test_mail_goes_from_the_api_as_a_test_and_from_notify_as_an_alert(api, website):
    with mail.serving() as mailbox:
        server = {"kind": "smtp", "url": f"smtp://127.0.0.1:{mailbox.port}", "from": "alerts@agency.test"}
        api.call("PUT", "/v1/credentials/mail", server)
        website.sitemap(website.pages("docs", 3))
        api.add_site("mailed", website, alerts={"email": {"credential": "mail", "to": ["team@agency.test"]}})
        api.run("mailed")
        assert api.call("POST", "/v1/sites/mailed/alerts/test").json()["items"][0]["ok"]

        website.serve("sitemap.xml", "<!DOCTYPE html><html><body>Down for maintenance</body></html>")
        api.run("mailed")
        test, alert = mailbox.take()
        assert "Test message" in test["subject"]
        assert "A sitemap failed" in alert["subject"]
        for message in test, alert:
            assert "/sites/mailed" in message.get_body(["plain"]).get_content()
