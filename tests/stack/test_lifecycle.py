"""Upgrading and removing the stack."""

import pytest

from harness.stack import HURRIED, NAME
from harness.workspace import REGION

pytestmark = pytest.mark.last


def test_deploying_again_keeps_the_address_token_data_and_parameters(stack, api, website):
    website.sitemap(website.pages("docs", 3))
    api.add_site("upgraded", website)

    assert stack.deploy(LogLevel="debug") == stack.next_steps

    function = stack.client("lambda").get_function_configuration(FunctionName=f"{NAME}-inspect")
    assert function["Environment"]["Variables"]["INDEXWATCH_LOG_LEVEL"] == "debug"
    assert function["Timeout"] == HURRIED["WorkerTimeout"]
    assert stack.printed("INDEXWATCH_TOKEN") == api.token
    assert api.run("upgraded")["inspected"] == 3


@pytest.mark.usefixtures("key")
def test_removing_the_stack_keeps_the_table_and_the_credentials(stack, workspace):
    workspace.output("sam", "delete", "--stack-name", NAME, "--region", REGION, "--no-prompts")

    assert stack.client("lambda").list_functions()["Functions"] == []
    assert stack.client("dynamodb").scan(TableName=stack.ids["Table"], Limit=1)["Items"]
    secrets = [secret["Name"] for secret in stack.client("secretsmanager").list_secrets()["SecretList"]]
    assert f"{NAME}/credentials/google" in secrets
    assert f"{NAME}/admin-token" not in secrets
