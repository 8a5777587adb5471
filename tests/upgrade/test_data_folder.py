"""A data folder that the release leaves with inspections, a confirmation and an alert under way."""

import subprocess

from conftest import RELEASED_BINARIES, alerts, events_in, lost_fields, released_routes
from harness.machine import Machine
from harness.sandbox import Website
from harness.workspace import BINARIES

SECRET = "whsec_dGhpcnR5LXR3byBieXRlcyB0byBzaWduIGFsZXJ0cy4="
COMMANDS = ["site list", "site show s", "credential list", "status s", "urls s", "queue s", "events s", "doctor s"]


def replies(machine):
    commands = [command.split() for command in COMMANDS] + [["api", "GET", route] for route in released_routes("s")]
    return {" ".join(command): (machine.command(*command), machine.exit_status) for command in commands}


def exported(machine):
    command = [machine.program, "export", "s"]
    return subprocess.run(command, env=machine.variables, capture_output=True, text=True, check=True).stdout


def test_nothing_is_lost_or_told_twice_and_the_releases_fields_stay(sandbox, tmp_path):
    machine = Machine(sandbox, tmp_path, RELEASED_BINARIES / "indexwatch")
    machine.move_to(0)
    key = sandbox.do("account", name="monitor", project="project")
    site = Website(sandbox, key)
    told, waiting, unconfirmed = (site.pages(folder, 2) for folder in ("told", "waiting", "unconfirmed"))
    pages = [*told, *waiting, *unconfirmed, *site.pages("guides", 100)]
    site.sitemap(pages)
    machine.command("credential", "add", "key", given=key)
    hook = {"kind": "webhook", "url": f"{sandbox.hooks}ops", "secret": SECRET}
    machine.command("credential", "add", "hook", given=hook)
    limits = ["inspection.daily_limit=100", "inspection.manual_reserve=50"]
    machine.command("site", "add", site.url, "--id", "s", "--credential", "key", "alerts.webhook=hook", *limits)
    machine.command("api", "POST", "/v1/tokens", "--data", '{"name": "client", "sites": ["s"]}')
    machine.command("run")
    machine.command("check", *told, *waiting, *unconfirmed)

    def drop(urls, minutes):
        sandbox.do("crawl", urls=urls, coverage="noindex")
        machine.move_to(0, minutes)
        machine.command("check", *urls)

    drop(told, 10)
    drop(waiting, 60)
    machine.command("run")
    sandbox.do("fail", service="webhook", matching="", status=500)
    drop(unconfirmed, 150)
    machine.command("run")
    by_the_release = alerts(sandbox)
    assert {event["url"] for event in events_in(by_the_release)} == set(told)
    before, csv = replies(machine), exported(machine)
    assert before["api GET /v1/sites/s/stats"][0]["by_status"]["unchecked"] > 0

    machine.program = BINARIES / "indexwatch"
    after = replies(machine)
    for command, (reply, status) in before.items():
        assert (lost_fields(reply, after[command][0]), after[command][1]) == ([], status), command
    for old, new in zip(csv.splitlines(), exported(machine).splitlines(), strict=True):
        assert new.startswith(f"{old},")
    assert after["events s"][0]["items"] == [
        new | old for old, new in zip(before["events s"][0]["items"], after["events s"][0]["items"], strict=True)
    ]

    sandbox.do("mend")
    for day in range(1, 4):
        for minutes in (0, 90):
            machine.move_to(day, minutes)
            [stats] = machine.command("run")["sites"]
    assert stats["by_status"] == {"indexed": 100, "blocked": 6}
    bodies = alerts(sandbox)
    drops = [event["url"] for event in events_in(bodies) if event["kind"] == "dropped"]
    assert sorted(drops) == sorted([*told, *waiting, *unconfirmed])
    assert lost_fields(by_the_release, bodies[len(by_the_release) :]) == []
