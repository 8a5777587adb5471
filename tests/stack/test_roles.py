"""What each function's role may do, as the emulator's IAM judges it."""

import boto3
import pytest
from botocore.exceptions import ClientError

from harness.stack import NAME
from harness.workspace import FUNCTIONS, REGION


def allowed(stack, action, resource):
    """The functions that may do this."""
    iam = stack.client("iam")

    def may(function):
        role = stack.client("lambda").get_function_configuration(FunctionName=f"{NAME}-{function}")["Role"]
        reply = iam.simulate_principal_policy(PolicySourceArn=role, ActionNames=[action], ResourceArns=[resource])
        return reply["EvaluationResults"][0]["EvalDecision"] == "allowed"

    return [function for function in FUNCTIONS if may(function)]


def secret(stack, name):
    return stack.client("secretsmanager").describe_secret(SecretId=f"{NAME}/{name}")["ARN"]


def test_the_emulator_enforces_iam(stack, workspace):
    """Otherwise every other test would pass with roles that allow nothing."""
    stack.client("iam").create_user(UserName="powerless")
    key = stack.client("iam").create_access_key(UserName="powerless")["AccessKey"]
    session = boto3.Session(key["AccessKeyId"], key["SecretAccessKey"], region_name=REGION)
    with pytest.raises(ClientError, match="AccessDenied"):
        session.client("dynamodb", endpoint_url=workspace.endpoint).describe_table(TableName=stack.ids["Table"])


def test_only_the_api_reads_the_admin_token_and_nothing_changes_it(stack):
    token = secret(stack, "admin-token")
    assert allowed(stack, "secretsmanager:GetSecretValue", token) == ["api"]
    assert allowed(stack, "secretsmanager:PutSecretValue", token) == []


@pytest.mark.usefixtures("key")
def test_all_read_credentials_and_only_the_api_changes_them(stack):
    credential = secret(stack, "credentials/google")
    assert allowed(stack, "secretsmanager:GetSecretValue", credential) == FUNCTIONS
    assert allowed(stack, "secretsmanager:PutSecretValue", credential) == ["api"]
    assert allowed(stack, "secretsmanager:DeleteSecret", credential) == ["api"]


@pytest.mark.parametrize(("queue", "consumer"), [("CheckQueue", "inspect"), ("PublishQueue", "publish")])
def test_requested_work_has_two_senders_and_one_consumer(stack, queue, consumer):
    reply = stack.client("sqs").get_queue_attributes(QueueUrl=stack.ids[queue], AttributeNames=["QueueArn"])
    assert allowed(stack, "sqs:SendMessage", reply["Attributes"]["QueueArn"]) == ["dispatch", "api"]
    assert allowed(stack, "sqs:ReceiveMessage", reply["Attributes"]["QueueArn"]) == [consumer]
