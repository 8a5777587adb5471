"""The API function behind API Gateway."""

import pytest

from harness.api import Api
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
