"""A stack that the release has deployed, with messages on its queues and an alert in its outbox."""

import os
import shutil
from unittest import mock

import pytest

from conftest import RELEASE, RELEASED_BINARIES, alerts, events_in, lost_fields, released_routes
from harness import emulator, wait
from harness.api import Api
from harness.sandbox import Website
from harness.stack import NAME, Stack
from harness.workspace import ARCHITECTURE_OPTIONS, FUNCTIONS, Workspace
from test_data_folder import SECRET


class ReleasedStack(Stack):
    def deploy(self, _archive, **parameters):
        """With the release's own script, template and functions."""
        project = self.workspace.folder / "released"
        shutil.copytree(RELEASE / "infra", project / "infra")
        for name in FUNCTIONS:
            bootstrap = project / "target/lambda" / name / "bootstrap"
            bootstrap.parent.mkdir(parents=True)
            self.workspace.output("strip", "-o", bootstrap, RELEASED_BINARIES / name)
        self.new_parameters = {"GoogleAuthUrl": parameters.pop("GoogleAuthUrl")}
        options = [word for key, value in parameters.items() for word in ("--parameter", f"{key}={value}")]
        script = project / "infra/deploy"
        return self.workspace.output(script, "--no-build", "--stack", NAME, *ARCHITECTURE_OPTIONS, *options)

    def upgrade(self):
        super().deploy(self.archive, **self.new_parameters)


@pytest.fixture
def stack(sandbox, tmp_path):
    workspace = Workspace(tmp_path)
    wait.for_a_steady_quota_day()
    with mock.patch.dict(os.environ, workspace.variables, clear=True), emulator.running(workspace):
        yield ReleasedStack(workspace, sandbox)
    shutil.rmtree(tmp_path, ignore_errors=True)


def test_queued_work_and_a_waiting_alert_go_on_under_the_same_address_and_tokens(stack, sandbox):
    api = Api(stack.url, stack.printed("INDEXWATCH_TOKEN"))
    key = sandbox.do("account", name="monitor", project="project")
    api.call("PUT", "/v1/credentials/google", {"kind": "google", "key": key})
    api.call("PUT", "/v1/credentials/hook", {"kind": "webhook", "url": f"{sandbox.hooks}ops", "secret": SECRET})
    site = Website(sandbox, key)
    told, waiting, checked = site.pages("new", 3, "discovered")
    site.sitemap([told, waiting, checked, *site.pages("docs", 20)])
    api.add_site("s", site, alerts={"webhook": "hook"})
    client = Api(stack.url, api.call("POST", "/v1/tokens", {"name": "client", "sites": ["s"]}).json()["token"])
    api.run("s")

    def check_indexed(url):
        sandbox.do("crawl", urls=[url], coverage="indexed")
        return api.start("/v1/sites/s/checks", {"urls": [url]})

    api.finish(check_indexed(told))
    api.run("s")
    sandbox.do("fail", service="webhook", matching="", status=500)
    api.finish(check_indexed(waiting))
    api.run("s")
    by_the_release = alerts(sandbox)
    assert [event["url"] for event in events_in(by_the_release)] == [told]
    before = {route: api.get(route) for route in released_routes("s")}
    # The message is taken off its queue for the length of the upgrade, so that it is surely the new function's.
    with stack.paused("InspectFunctionChecks"):
        check = check_indexed(checked)
        [message] = wait.until("the check's message", lambda: stack.take("Check"))

    stack.upgrade()

    assert "health" in client.get("/v1/sites/s/stats")
    for route, reply in before.items():
        assert lost_fields(reply, api.get(route)) == [], route
    sandbox.do("mend")
    stack.send("Check", message)
    assert api.finish(check)["items"][0]["status"] == "indexed"
    for _ in range(2):
        api.run("s")
    assert api.get("/v1/sites/s/stats")["by_status"] == {"indexed": 23}
    assert api.get("/v1/sites/s/urls")["total"] == 23
    bodies = alerts(sandbox)
    assert sorted(event["url"] for event in events_in(bodies)) == sorted([told, waiting, checked])
    assert lost_fields(by_the_release, bodies[len(by_the_release) :]) == []
