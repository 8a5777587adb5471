"""Upgrading and removing the stack."""

import base64
import json

import pytest

from harness.stack import HURRIED, NAME
from harness.workspace import PROJECT, REGION

pytestmark = pytest.mark.last

# What the table of format 1 had besides today's, and the line of the template that each goes after.
FIRST_INDEX = {
    "      AttributeDefinitions:\n": (
        "        - {AttributeName: g1pk, AttributeType: S}\n        - {AttributeName: g1sk, AttributeType: S}\n"
    ),
    "      GlobalSecondaryIndexes:\n": (
        "        - IndexName: gsi1\n"
        "          KeySchema: [{AttributeName: g1pk, KeyType: HASH}, {AttributeName: g1sk, KeyType: RANGE}]\n"
        "          Projection: {ProjectionType: KEYS_ONLY}\n"
    ),
}


def items_of_format_1():
    """Their site is paused, since its host is not one of the sandbox's."""
    for line in (PROJECT / "tests/tests/format-1/items.jsonl").read_text().splitlines():
        item = json.loads(line.replace(r"\"paused\":false", r"\"paused\":true"))
        if "b" in item:
            item["b"]["B"] = base64.b64decode(item["b"]["B"])
        yield item


def test_an_upgrade_drops_one_index_and_lists_what_it_held(stack, api, workspace):
    table, dynamodb = stack.ids["Table"], stack.client("dynamodb")

    def indexes():
        described = dynamodb.describe_table(TableName=table)["Table"]
        return sorted(index["IndexName"] for index in described["GlobalSecondaryIndexes"])

    template = workspace.folder / "infra/template.yaml"
    current = earlier = template.read_text()
    for line, addition in FIRST_INDEX.items():
        earlier = earlier.replace(line, line + addition)
    template.write_text(earlier)
    stack.deploy()
    template.write_text(current)
    assert indexes() == ["gsi1", "gsi2", "gsi3"]
    for item in items_of_format_1():
        dynamodb.put_item(TableName=table, Item=item)

    stack.deploy()

    # CloudFormation refuses an update that adds or removes more than one.
    assert indexes() == ["gsi2", "gsi3"]
    assert api.get("/v1/sites/s/urls")["total"] == api.get("/v1/sites/s/stats")["total"] > 0
    retired = api.get("/v1/sites/s/urls?monitoring=retired&cause=not_found&sort=url")["items"]
    assert [item["url"].rsplit("/", 1)[1] for item in retired] == ["checked-and-dead", "lost"]


def test_deploying_again_keeps_the_address_token_data_and_parameters(stack, api, website):
    website.sitemap(website.pages("docs", 3))
    api.add_site("upgraded", website)

    assert stack.deploy(LogLevel="debug") == stack.next_steps

    function = stack.client("lambda").get_function_configuration(FunctionName=f"{NAME}-inspect")
    assert function["Environment"]["Variables"]["INDEXWATCH_LOG_LEVEL"] == "debug"
    assert function["Timeout"] == HURRIED["WorkerTimeout"]
    assert stack.printed("INDEXWATCH_TOKEN") == api.token
    # The timer may have got there first, so the run's own count could be anything.
    api.run("upgraded")
    assert api.get("/v1/sites/upgraded/stats")["by_status"]["indexed"] == 3


@pytest.mark.usefixtures("key")
def test_removing_the_stack_keeps_the_table_and_the_credentials(stack, workspace):
    workspace.output("sam", "delete", "--stack-name", NAME, "--region", REGION, "--no-prompts")

    assert stack.client("lambda").list_functions()["Functions"] == []
    assert stack.client("dynamodb").scan(TableName=stack.ids["Table"], Limit=1)["Items"]
    secrets = [secret["Name"] for secret in stack.client("secretsmanager").list_secrets()["SecretList"]]
    assert f"{NAME}/credentials/google" in secrets
    assert f"{NAME}/admin-token" not in secrets
