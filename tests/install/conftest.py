"""Each test has an empty working folder and a home of its own, and finds the command on its path."""

import json
import os
import signal
import subprocess
from contextlib import ExitStack
from pathlib import Path
from select import select

import pytest

from harness.sandbox import running

COMMAND = Path(os.environ["INDEXWATCH_COMMAND"]).absolute()
SANDBOX = Path(os.environ["INDEXWATCH_SANDBOX"]).absolute()


def pytest_configure():
    # So that a terminated run still stops the processes it started.
    signal.signal(signal.SIGTERM, signal.default_int_handler)


@pytest.fixture(scope="session")
def sandbox():
    with running(SANDBOX) as simulated:
        yield simulated


@pytest.fixture(autouse=True)
def working_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def env(sandbox, tmp_path_factory):
    """The whole environment: nothing of the caller's can point the command elsewhere."""
    assert COMMAND.name == "indexwatch"
    assert COMMAND.is_file()
    home = tmp_path_factory.mktemp("home")
    return {
        **sandbox.variables,
        "PATH": os.pathsep.join([str(COMMAND.parent), os.defpath]),
        "HOME": str(home),
        "INDEXWATCH_DATA": str(home / "data"),
        "INDEXWATCH_ALLOW_PRIVATE_HOSTS": "1",
    }


@pytest.fixture
def start():
    """Starts a command that serves, and returns its process with the JSON that it prints once it listens."""
    with ExitStack() as stack:

        def start(command, env):
            process = stack.enter_context(subprocess.Popen([*command, "--json"], env=env, stdout=subprocess.PIPE))
            stack.callback(process.kill)
            assert select([process.stdout], [], [], 120)[0], "it printed nothing"
            greeting = json.loads(process.stdout.readline())
            assert "url" in greeting, greeting
            return process, greeting

        yield start
