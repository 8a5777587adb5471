"""The stack as infra/deploy leaves it on the emulator."""

import contextlib
import functools
import json
from pathlib import Path

import boto3

from harness import wait
from harness.workspace import ARCHITECTURE_OPTIONS, FUNCTIONS, REGION

NAME = "indexwatch-test"
QUEUES = ["Ingest", "Dispatch", "Inspect", "Check", "Submit", "Notify", "Publish"]
MAX_RECEIVES = 2
# Short enough for a tick to come, and for a message to die, within about a minute.
HURRIED = {
    "IngestSchedule": "rate(1 minute)",
    "DispatchSchedule": "rate(1 minute)",
    "WorkerTimeout": 30,
    "VisibilityTimeout": 30,
    "MaxReceiveCount": MAX_RECEIVES,
}
ENDPOINTS = {
    "GoogleAuthUrl": "INDEXWATCH_GOOGLE_AUTH_URL",
    "GoogleTokenUrl": "INDEXWATCH_GOOGLE_TOKEN_URL",
    "SearchConsoleUrl": "INDEXWATCH_SEARCH_CONSOLE_URL",
    "IndexingUrl": "INDEXWATCH_INDEXING_URL",
    "IndexNowUrl": "INDEXWATCH_INDEXNOW_URL",
    "GitHubUrl": "INDEXWATCH_GITHUB_URL",
    "SlackUrl": "INDEXWATCH_SLACK_URL",
}


class Stack:
    def __init__(self, workspace, sandbox):
        self.workspace = workspace
        session = boto3.Session("test", "test", region_name=REGION)
        self.client = functools.cache(functools.partial(session.client, endpoint_url=workspace.endpoint))
        endpoints = {parameter: sandbox.variables[variable] for parameter, variable in ENDPOINTS.items()}
        self.archive = workspace.pack_functions()
        self.next_steps = self.deploy(
            self.archive, **HURRIED, **endpoints, AllowPrivateHosts="true", AlarmEmail="ops@example.com"
        )
        resources = self.client("cloudformation").describe_stack_resources(StackName=NAME)["StackResources"]
        self.ids = {resource["LogicalResourceId"]: resource["PhysicalResourceId"] for resource in resources}
        # The emulator's own form of the address, which needs no DNS.
        self.url = f"{workspace.endpoint}/_aws/execute-api/{self.ids['HttpApi']}/$default"

    def deploy(self, archive: Path | None = None, **parameters: object) -> str:
        options = ["--archive", archive] if archive else ["--no-build"]
        options += ["--stack", NAME, *ARCHITECTURE_OPTIONS]
        options += [word for key, value in parameters.items() for word in ("--parameter", f"{key}={value}")]
        return self.workspace.output("infra/deploy", *options, PATH=self.workspace.path_without_rust)

    def printed(self, variable):
        """The value that a variable gets when the lines that infra/deploy printed are pasted into a shell."""
        exports = [line for line in self.next_steps.splitlines() if line.strip().startswith("export ")]
        return self.workspace.output("bash", "-ec", "\n".join([*exports, f"printenv {variable}"])).strip()

    def logs(self, function):
        """The JSON lines that a function has logged."""
        pages = self.client("logs").get_paginator("filter_log_events")
        events = pages.paginate(logGroupName=f"/aws/lambda/{NAME}-{function}").search("events[].message")
        return [json.loads(line) for event in events for line in event.splitlines() if line.startswith("{")]

    def complaints(self):
        lines = []
        # The log groups are gone once the stack has been removed.
        with contextlib.suppress(self.client("logs").exceptions.ResourceNotFoundException):
            for function in FUNCTIONS:
                severe = [line for line in self.logs(function) if line["level"] in ("WARN", "ERROR")]
                lines += [f"{function}: {line.get('site', '-')}: {line.get('message')}" for line in severe[-3:]]
        return "\n".join(lines)

    def send(self, queue, body):
        self.client("sqs").send_message(QueueUrl=self.ids[f"{queue}Queue"], MessageBody=body)

    def take(self, queue):
        """Removes some of the waiting messages, and returns their bodies."""
        sqs, url = self.client("sqs"), self.ids[f"{queue}Queue"]
        messages = sqs.receive_message(QueueUrl=url, MaxNumberOfMessages=10).get("Messages", [])
        for message in messages:
            sqs.delete_message(QueueUrl=url, ReceiptHandle=message["ReceiptHandle"])
        return [message["Body"] for message in messages]

    def drain(self, queue):
        """Waits until no message is waiting or being worked."""
        counts = ["ApproximateNumberOfMessages", "ApproximateNumberOfMessagesNotVisible"]

        def is_empty():
            reply = self.client("sqs").get_queue_attributes(QueueUrl=self.ids[f"{queue}Queue"], AttributeNames=counts)
            return all(reply["Attributes"][count] == "0" for count in counts)

        wait.until(f"the {queue} queue to empty", is_empty)

    @contextlib.contextmanager
    def paused(self, trigger):
        """Keeps a function from taking messages off one of its queues."""
        switch = functools.partial(self.client("lambda").update_event_source_mapping, UUID=self.ids[trigger])
        switch(Enabled=False)
        try:
            yield
        finally:
            switch(Enabled=True)
