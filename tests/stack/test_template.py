"""What can be known of the template without deploying it."""

from harness.stack import QUEUES
from harness.template import TEMPLATE, resources
from harness.workspace import FUNCTIONS, PROJECT


def test_cfn_lint_finds_nothing(workspace):
    assert workspace.output("cfn-lint", "infra/template.yaml") == ""


def test_the_table_has_the_embedded_tables_keys_and_indexes(sandbox):
    table, embedded = resources("AWS::DynamoDB::Table")["Table"], sandbox.do("table")
    for part in ("AttributeDefinitions", "KeySchema", "GlobalSecondaryIndexes", "BillingMode"):
        assert table[part] == embedded[part]


def test_every_queue_is_consumed_with_partial_failures_and_a_ceiling():
    functions = resources("AWS::Serverless::Function").values()
    events = [event for function in functions for event in function.get("Events", {}).values()]
    triggers = [event["Properties"] for event in events if event["Type"] == "SQS"]
    assert sorted(it["Queue"]["GetAtt"] for it in triggers) == sorted(f"{queue}Queue.Arn" for queue in QUEUES)
    for trigger in triggers:
        assert trigger["FunctionResponseTypes"] == ["ReportBatchItemFailures"]
        assert "MaximumConcurrency" in trigger["ScalingConfig"]


def test_no_function_reserves_concurrency_which_new_accounts_refuse():
    functions = resources("AWS::Serverless::Function")
    assert sorted(functions) == sorted(f"{name.title()}Function" for name in FUNCTIONS)
    for settings in (TEMPLATE["Globals"]["Function"], *functions.values()):
        assert "ReservedConcurrentExecutions" not in settings


def test_the_default_visibility_is_six_time_outs():
    parameters = TEMPLATE["Parameters"]
    assert parameters["VisibilityTimeout"]["Default"] == 6 * parameters["WorkerTimeout"]["Default"]


def test_the_alarms_fit_the_free_allowance():
    alarms = resources("AWS::CloudWatch::Alarm").values()
    assert 0 < sum(len(alarm.get("Metrics", [alarm])) for alarm in alarms) <= 10


def test_the_manual_names_every_parameter_and_alarm():
    alarms = resources("AWS::CloudWatch::Alarm").values()
    names = [*TEMPLATE["Parameters"], *(it["AlarmName"]["Sub"].removeprefix("${AWS::StackName}-") for it in alarms)]
    manual = (PROJECT / "docs/aws.md").read_text()
    assert [name for name in names if f"`{name}`" not in manual] == []
