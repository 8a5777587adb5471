"""The release's source and binaries, and what a program written against it relies on."""

import json
import os
from pathlib import Path

import pytest

from harness.sandbox import running
from harness.workspace import BINARIES

RELEASE = Path(os.environ["INDEXWATCH_RELEASE"])
RELEASED_BINARIES = RELEASE / "target/debug"


@pytest.fixture
def sandbox():
    with running(BINARIES / "sandbox") as simulated:
        yield simulated


def fields(value, path=""):
    """Each field's path with its type. A null says nothing of the type."""
    if isinstance(value, dict):
        return {(path, "dict")}.union(*(fields(inner, f"{path}.{name}") for name, inner in value.items()))
    if isinstance(value, list):
        return {(path, "list")}.union(*(fields(inner, f"{path}[]") for inner in value))
    return {(path, None if value is None else type(value).__name__)}


def lost_fields(old, new):
    kept = fields(new)
    paths = {path for path, _ in kept}
    return sorted(path for path, kind in fields(old) if path not in paths or (kind and (path, kind) not in kept))


def released_routes(site):
    """The release's GET routes that take no id besides the site's, and answer in JSON."""
    paths = json.loads((RELEASE / "docs/openapi.json").read_text())["paths"]
    routes = [path.replace("{site}", site) for path, item in paths.items() if "get" in item]
    routes = [route for route in routes if "{" not in route and "." not in route and route != "/v1/backup"]
    assert len(routes) > 10
    return routes


def alerts(sandbox):
    """The bodies that the webhook has taken."""
    return [json.loads(call["body"]) for call in sandbox.calls("webhook") if call["status"] == 200]


def events_in(bodies):
    return [event for body in bodies for group in body["data"]["groups"] for event in group["events"]]
