"""Alerts by e-mail, through a real SMTP server."""

import ssl
from urllib.parse import quote

import pytest
import trustme

from harness import mail
from harness.sandbox import Website

TEAM, CLIENT = "team@agency.test", "client@example.test"


def store(machine, port, scheme="smtp", password=mail.PASSWORD, host="127.0.0.1"):
    url = f"{scheme}://{quote(mail.USER, safe='')}:{quote(password, safe='')}@{host}:{port}"
    machine.command("credential", "add", "mail", given={"kind": "smtp", "url": url, "from": f"Agency <{mail.USER}>"})


def watch(machine, sandbox, name="Acme"):
    key = sandbox.do("account", name="monitor", project="project")
    site = Website(sandbox, key)
    site.urls = site.pages("shop", 30)
    sandbox.do("clicks", urls=site.urls, daily=20)
    site.sitemap(site.urls)
    machine.command("credential", "add", "key", given=key)
    settings = [f"name={name}", "alerts.email.credential=mail", f"alerts.email.to={TEAM},{CLIENT}"]
    machine.command("site", "add", site.url, "--id", "s", "--credential", "key", "live_checks.enabled=false", *settings)
    return site


def problems(machine):
    stats = machine.command("api", "GET", "/v1/sites/s/stats")
    return [problem["message"] for problem in stats["problems"] if problem["code"] == "alert_failed"]


def break_sitemap(site):
    site.serve("sitemap.xml", "<!DOCTYPE html><html><body>Down for maintenance</body></html>")


@pytest.fixture
def mailbox(machine):
    with mail.serving(auth_required=True) as mailbox:
        store(machine, mailbox.port)
        yield mailbox


def test_a_drop_is_mailed_as_text_and_html_and_a_name_adds_no_header(machine, sandbox, mailbox):
    machine.variables["INDEXWATCH_PUBLIC_URL"] = "https://watch.agency.test"
    machine.move_to(0)
    site = watch(machine, sandbox, "Acme <b>\r\nBcc: thief@example.test")
    machine.command("run")
    assert mailbox.take() == []
    sandbox.do("crawl", urls=site.urls, coverage="noindex")
    machine.move_to(1)
    machine.command("check", site.urls[0])
    machine.move_to(1, 90)
    machine.command("run")

    [message] = mailbox.take()
    assert message.recipients == [TEAM, CLIENT]
    assert message["subject"].startswith("Acme <b>  Bcc: thief@example.test: Critical")
    assert (message["bcc"], message["auto-submitted"]) == (None, "auto-generated")
    assert message["message-id"].endswith("@agency.test>")
    text, html = (message.get_body([kind]).get_content() for kind in ("plain", "html"))
    assert "noindex" in text
    assert "Next: " in text
    assert f"- {site.url}shop/" in text
    assert '<a href="https://watch.agency.test/sites/s/urls?finding=' in html


def test_a_4xx_is_retried_and_is_a_problem_only_if_it_lasts(machine, sandbox, mailbox):
    machine.move_to(0)
    site = watch(machine, sandbox)
    machine.command("run")
    break_sitemap(site)
    mailbox.refusals = {CLIENT: "451 4.7.1 Greylisted"}
    machine.command("run")
    assert [message.recipients for message in mailbox.take()] == [[TEAM]]
    assert problems(machine) == []
    checks = machine.command("api", "POST", "/v1/sites/s/doctor")["checks"]
    assert [check["result"] for check in checks if check["id"] == "email"] == ["warn"]
    machine.move_to(0, 70)
    machine.command("run")
    assert "451" in problems(machine)[0]

    mailbox.refusals = {}
    machine.command("run")
    assert [message.recipients for message in mailbox.take()] == [[CLIENT]]
    assert problems(machine) == []


def test_a_5xx_is_a_problem_at_once_and_one_closed_mailbox_silences_no_other(machine, sandbox, mailbox):
    site = watch(machine, sandbox)
    machine.command("run")
    break_sitemap(site)
    store(machine, mailbox.port, password="old")
    machine.command("run")
    assert "535" in problems(machine)[0]

    store(machine, mailbox.port)
    mailbox.refusals = {CLIENT: "550 5.1.1 No such user"}
    for _ in range(2):
        machine.command("run")
    assert [message.recipients for message in mailbox.take()] == [[TEAM]]
    assert CLIENT in problems(machine)[0]
    machine.command("site", "set", "s", f"alerts.email.to={TEAM}")
    assert problems(machine) == []


@pytest.mark.parametrize("scheme", ["smtp", "smtps"])
def test_tls_is_used_and_the_certificate_checked(machine, sandbox, scheme, tmp_path):
    authority, context = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("localhost").configure_cert(context)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    machine.variables["SSL_CERT_FILE"] = str(tmp_path / "ca.pem")
    tls = {"ssl_context": context} if scheme == "smtps" else {"tls_context": context, "require_starttls": True}
    with mail.serving(**tls) as mailbox:
        store(machine, mailbox.port, scheme, host="127.0.0.1")
        watch(machine, sandbox)
        [test] = machine.command("alert", "test", "s")["items"]
        assert (test["ok"], machine.exit_status, mailbox.take()) == (False, 1, [])
        assert "certificate" in test["detail"]

        store(machine, mailbox.port, scheme, host="localhost")
        [test] = machine.command("alert", "test", "s")["items"]
        assert (test["destination"], test["ok"], machine.exit_status) == ("email", True, 0)
        [message] = mailbox.take()
        assert message["subject"] == "Acme: Test message from indexwatch"


def test_a_private_mail_server_is_not_reached_unless_that_is_allowed(machine, sandbox, mailbox):
    watch(machine, sandbox)
    del machine.variables["INDEXWATCH_ALLOW_PRIVATE_HOSTS"]
    [test] = machine.command("alert", "test", "s")["items"]
    assert "not at a public address" in test["detail"]
    assert mailbox.take() == []


def test_a_weeks_report_is_mailed_once_after_an_outage_and_to_its_own_recipients(machine, sandbox, mailbox):
    machine.move_to(0)
    watch(machine, sandbox)
    reader = "board@example.test"
    machine.command("site", "set", "s", "reports.every=week", "reports.credential=mail", f"reports.to={reader}")
    machine.command("run")
    mailbox.refusals = {reader: "451 4.7.1 Greylisted"}
    machine.move_to(7)
    machine.command("run")
    assert mailbox.take() == []
    mailbox.refusals = {}
    for _ in range(2):
        machine.command("run")

    [message] = mailbox.take()
    [report] = machine.command("api", "GET", "/v1/sites/s/reports")["items"]
    assert message.recipients == [reader]
    assert report["mailed_at"]
    assert message["subject"].startswith("Acme: Google indexing, ")
    assert report["summary"][0] in message.get_body(["plain"]).get_content()
    [attached] = message.iter_attachments()
    assert attached.get_filename() == f"s-{report['from']}-to-{report['to']}.html"
    file = machine.home / "report.html"
    machine.command("report", "s", "--from", report["from"], "--to", report["to"], "--output", file)
    assert attached.get_content() == file.read_text()
