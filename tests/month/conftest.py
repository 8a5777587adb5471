"""Each test has a sandbox and a data folder of its own."""

import os
from pathlib import Path

import pytest

from harness.machine import Machine
from harness.sandbox import running

BINARIES = Path(os.environ["INDEXWATCH_BINARIES"])


@pytest.fixture
def sandbox():
    with running(BINARIES / "sandbox") as simulated:
        yield simulated


@pytest.fixture
def machine(sandbox, tmp_path):
    return Machine(sandbox, tmp_path, BINARIES / "indexwatch")
