"""Both transports of MCP, with the official client."""

import json
import subprocess
from contextlib import contextmanager

import pytest
from mcp import StdioServerParameters, stdio_client

from conftest import BINARIES
from harness import assistant
from harness.sandbox import Website

TOKEN = "the-admin-token-of-this-test-and-no-other"


@pytest.fixture
def page(machine, sandbox):
    key = sandbox.do("account", name="monitor", project="project")
    site = Website(sandbox, key)
    [thin] = site.pages("tags", 1, "crawled")
    site.sitemap([*site.pages("guides", 3), thin])
    machine.command("credential", "add", "key", given=key)
    machine.command("site", "add", site.url, "--id", "shop", "--credential", "key")
    machine.command("run")
    return thin


def over_stdio(variables):
    return stdio_client(StdioServerParameters(command=str(BINARIES / "indexwatch"), args=["mcp"], env=variables))


@contextmanager
def serving(machine):
    command = [BINARIES / "indexwatch", "serve", "--listen", "127.0.0.1:0", "--json", "--no-schedule"]
    variables = machine.variables | {"INDEXWATCH_TOKEN": TOKEN}
    with subprocess.Popen(command, env=variables, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield json.loads(process.stdout.readline())["url"].rstrip("/")
        finally:
            process.kill()


@pytest.mark.parametrize("mode", assistant.MODES)
def test_on_standard_input_and_output(machine, page, mode):
    assistant.investigate(over_stdio(machine.variables), mode, "shop", page)


@pytest.mark.parametrize("mode", assistant.MODES)
def test_over_http_and_relayed_to_it(machine, page, mode):
    with serving(machine) as url:
        assistant.investigate(assistant.over_http(url, TOKEN), mode, "shop", page)
        assistant.investigate(over_stdio({"INDEXWATCH_URL": url, "INDEXWATCH_TOKEN": TOKEN}), mode, "shop", page)


def test_it_ends_quietly_with_its_input(machine):
    command = [BINARIES / "indexwatch", "mcp"]
    ran = subprocess.run(command, env=machine.variables, input="", capture_output=True, text=True, check=True)
    assert ran.stdout == ""
