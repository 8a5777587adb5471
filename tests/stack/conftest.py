"""One emulator, one sandbox and one deployed stack serve every test. Each test adds sites of its own."""

import os
import shutil
import signal
from unittest import mock

import pytest

from harness import emulator, wait
from harness.api import Api
from harness.sandbox import Website, running
from harness.stack import Stack
from harness.workspace import BINARIES, Workspace


def pytest_configure():
    # So that a terminated run still stops the processes it started.
    signal.signal(signal.SIGTERM, signal.default_int_handler)


def pytest_collection_modifyitems(items):
    items.sort(key=lambda item: item.get_closest_marker("last") is not None)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    report = yield
    if report.failed and "stack" in item.funcargs:
        report.sections.append(("The functions' last complaints", item.funcargs["stack"].complaints()))
    return report


@pytest.fixture(scope="session")
def workspace(request, tmp_path_factory):
    workspace = Workspace(tmp_path_factory.mktemp("stack"))
    # boto3 runs in this process, so it needs the same confinement as the tools.
    with mock.patch.dict(os.environ, workspace.variables, clear=True):
        yield workspace
    # The copies of the binaries are large. After a failure, the emulator's log is kept.
    for entry in workspace.folder.iterdir():
        if entry.is_dir():
            shutil.rmtree(entry, ignore_errors=True)
    if request.session.testsfailed:
        reporter = request.config.pluginmanager.get_plugin("terminalreporter")
        reporter.write_line(f"\nThe emulator's log: {workspace.folder}/emulator.log")


@pytest.fixture(scope="session")
def sandbox():
    with running(BINARIES / "sandbox") as simulated:
        yield simulated


@pytest.fixture(scope="session")
def stack(workspace, sandbox):
    wait.for_a_steady_quota_day()
    with emulator.running(workspace):
        yield Stack(workspace, sandbox)


@pytest.fixture(scope="session")
def api(stack):
    return Api(stack.url, stack.printed("INDEXWATCH_TOKEN"))


@pytest.fixture(scope="session")
def key(api, sandbox):
    """A Google key, stored as the credential "google"."""
    key = sandbox.do("account", name="watcher", project="stack-test")
    api.call("PUT", "/v1/credentials/google", {"kind": "google", "key": key})
    return key


@pytest.fixture
def website(sandbox, key):
    return Website(sandbox, key)
