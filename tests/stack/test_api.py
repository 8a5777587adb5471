"""The API function behind API Gateway."""

from datetime import UTC, datetime, timedelta
from urllib.parse import parse_qsl, urlsplit

import pytest

from harness import assistant
from harness.api import Api
from harness.sandbox import Website, answer_consent
from harness.stack import NAME


@pytest.mark.parametrize("token", [None, "not-the-admin-token"])
def test_a_call_without_the_token_gets_401(stack, token):
    reply = Api(stack.url, token).request("GET", "/v1/sites")
    assert reply.status == 401
    assert reply.json()["status"] == 401


def test_health_needs_no_token(stack):
    assert Api(stack.url).request("GET", "/healthz").status == 200


def test_the_sign_in_page_is_html(stack):
    reply = Api(stack.url).request("GET", "/signin")
    assert reply.status == 200
    assert reply.headers.get_content_type() == "text/html"
    assert "<form" in reply.text


def test_a_credential_is_created_replaced_and_deleted_in_secrets_manager(stack, api):
    secrets, name = stack.client("secretsmanager"), f"{NAME}/credentials/passing"
    for token in ("xoxb-first", "xoxb-second"):
        api.call("PUT", "/v1/credentials/passing", {"kind": "slack", "token": token})
        assert token in secrets.get_secret_value(SecretId=name)["SecretString"]
        assert token not in api.call("GET", "/v1/credentials").text
    api.call("DELETE", "/v1/credentials/passing")
    with pytest.raises(secrets.exceptions.ResourceNotFoundException):
        secrets.get_secret_value(SecretId=name)


def test_a_google_user_signs_in_and_the_workers_use_that(stack, api, sandbox):
    website = Website(sandbox, sandbox.do("user", email="ann@agency.test"))
    website.sitemap(website.pages("docs", 3))
    back = f"{stack.url}/setup/google/callback"
    client = sandbox.do("oauth_client", project="agency", redirect_uris=[back])
    start = api.call("POST", "/v1/google-sign-ins", {"client": client, "redirect_uri": back}).json()
    form = {"answer": "allow", "user": "ann@agency.test", "webmasters.readonly": "on"}
    query = dict(parse_qsl(urlsplit(answer_consent(start["address"], **form)).query))
    answer = {"ticket": start["ticket"], "state": query["state"], "code": query["code"]}
    name = api.call("POST", "/v1/google-sign-ins/finish", answer).json()["name"]

    api.add_site("signed-in", website, credential=name)
    api.run("signed-in")
    assert api.get("/v1/sites/signed-in/stats")["by_status"]["indexed"] == 3


def test_mcp_a_report_and_its_link_come_through_the_gateway(stack, api, website):
    [thin] = website.pages("tags", 1, "crawled")
    website.sitemap([*website.pages("docs", 3), thin])
    api.add_site("handed-over", website)
    api.run("handed-over")
    for mode in assistant.MODES:
        assistant.investigate(assistant.over_http(stack.url, api.token), mode, "handed-over", thin)

    report = api.call(
        "POST", "/v1/sites/handed-over/reports", {"to": f"{datetime.now(UTC) - timedelta(hours=8):%F}"}
    ).json()
    link = api.call("POST", "/v1/sites/handed-over/shares", {"name": "client", "report": report["id"]}).json()
    assert report["summary"][0] in Api(stack.url).request("GET", link["path"]).text
