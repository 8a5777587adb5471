"""Signing in as a Google user with the command, and the week after it."""

import json
import subprocess
from urllib.error import HTTPError
from urllib.request import ProxyHandler, build_opener

import pytest

from conftest import BINARIES
from harness import mail
from harness.sandbox import Website, answer_consent

USER = "ann@agency.test"


def login(machine, client, **form):
    """The command's exit status and its JSON."""
    file = machine.home / "client.json"
    file.write_text(json.dumps(client))
    command = [BINARIES / "indexwatch", "--json", "login", file, "--no-browser"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, env=machine.variables, **pipes) as process:
        address = next(line.strip() for line in process.stderr if line.startswith("http"))
        back = answer_consent(address, user=USER, **form)
        browser = build_opener(ProxyHandler({}))
        with pytest.raises(HTTPError, match="400"):
            browser.open(back.replace("state=", "state=forged"))
        assert b"close this tab" in browser.open(back).read()
        printed, _ = process.communicate(timeout=30)
        return process.returncode, json.loads(printed)


def test_a_sign_in_works_until_testing_ends_it_and_again_after_another(machine, sandbox):
    sandbox.do("testing", on=True)
    site = Website(sandbox, sandbox.do("user", email=USER))
    site.sitemap(site.pages("guides", 3))
    client = sandbox.do("oauth_client", project="agency")
    status, refusal = login(machine, client, answer="deny")
    assert status == 1
    assert "access was not given" in refusal["error"]
    allow = {"answer": "allow", "webmasters.readonly": "on"}
    status, stored = login(machine, client, **allow)
    assert (status, stored["name"], stored["client_email"]) == (0, "ann", USER)

    machine.command("site", "add", site.url, "--credential", "ann")
    assert machine.command("run")["sites"][0]["by_status"]["indexed"] == 3
    machine.move_to(8)
    [problem] = machine.command("run")["sites"][0]["problems"]
    assert problem["code"] == "credential_rejected"
    assert "7 days" in problem["message"]
    login(machine, client, **allow)
    assert machine.command("run")["sites"][0]["problems"] == []


def test_a_file_from_gcloud_is_a_key(machine, sandbox):
    site = Website(sandbox, sandbox.do("user", email=USER))
    site.sitemap(site.pages("guides", 3))
    file = sandbox.do("gcloud_file", email=USER, scopes=["webmasters.readonly"]) | {"quota_project_id": "mine"}
    for _ in range(2):
        assert machine.command("run", site.url, "--key", "-", given=file)["sites"][0]["by_status"]["indexed"] == 3
    assert len(machine.command("credential", "list")["items"]) == 1


def test_an_ended_sign_in_is_mailed_to_each_person_once_although_their_lists_differ(machine, sandbox):
    user = sandbox.do("user", email=USER)
    login(machine, sandbox.do("oauth_client", project="agency"), answer="allow", **{"webmasters.readonly": "on"})
    with mail.serving() as mailbox:
        server = {"kind": "smtp", "url": f"smtp://127.0.0.1:{mailbox.port}", "from": "iw@agency.test"}
        machine.command("credential", "add", "mail", given=server)
        for client in ("a", "b", "c"):
            site = Website(sandbox, user)
            site.sitemap(site.pages("guides", 1))
            alerts = ["alerts.email.credential=mail", f"alerts.email.to={USER},{client}@client.test"]
            machine.command("site", "add", site.url, "--id", client, "--credential", "ann", *alerts)
        machine.command("run")
        sandbox.do("revoke_sign_ins")
        machine.command("run")
        told = sorted(address for message in mailbox.take() for address in message.recipients)
    assert told == ["a@client.test", USER, "b@client.test", "c@client.test"]
