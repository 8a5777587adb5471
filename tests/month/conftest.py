"""Each test has a sandbox and a data folder of its own."""

import os
import subprocess
from pathlib import Path

import pytest

from harness.machine import Machine
from harness.sandbox import Sandbox

BINARIES = Path(os.environ["INDEXWATCH_BINARIES"])


@pytest.fixture
def sandbox():
    with subprocess.Popen([BINARIES / "sandbox"], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
        yield Sandbox(process)


@pytest.fixture
def machine(sandbox, tmp_path):
    return Machine(sandbox, tmp_path, BINARIES / "indexwatch")
