"""One sandbox, one server and one browser serve every test. Each test has sites and a session of its own."""

import json
import os
import re
import secrets
import signal
import subprocess
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import pytest
from dashboard import Dashboard
from selenium import webdriver

from harness import wait
from harness.api import Api
from harness.sandbox import Website, running

BINARIES = Path(os.environ["INDEXWATCH_BINARIES"])
FLAGS = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--window-size=1280,1600",
]


def pytest_configure():
    # So that a terminated run still stops the processes it started.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    # Everything is on loopback, and Selenium would otherwise reach its driver through the proxy.
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        del os.environ[name]


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item):
    """Whatever a test is about, a policy violation or a script error fails it."""
    result = yield
    assert item.funcargs["browser"].complaints() == []
    return result


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    report = yield
    if report.failed and (browser := item.funcargs.get("browser")):
        report.sections.append((f"The page at {browser.path}", "\n".join([browser.text(), *browser.complaints()])))
    return report


@pytest.fixture(scope="session")
def sandbox():
    with running(BINARIES / "sandbox") as simulated:
        yield simulated


@contextmanager
def serving(sandbox, folder, *options):
    wait.for_a_steady_quota_day()
    token = secrets.token_hex(24)
    variables = {
        **sandbox.variables,
        "INDEXWATCH_DATA": str(folder),
        "INDEXWATCH_TOKEN": token,
        "INDEXWATCH_ALLOW_PRIVATE_HOSTS": "1",
    }
    command = [BINARIES / "indexwatch", "serve", "--listen", "127.0.0.1:0", "--json", *options]
    with subprocess.Popen(command, env=variables, stdout=subprocess.PIPE, text=True) as process:
        try:
            greeting = json.loads(process.stdout.readline())
            assert "url" in greeting, greeting
            yield Api(greeting["url"].rstrip("/"), token)
        finally:
            process.kill()


@pytest.fixture(scope="session")
def api(sandbox, tmp_path_factory):
    # Without the timer, nothing changes unless a test asks for it.
    with serving(sandbox, tmp_path_factory.mktemp("data"), "--no-schedule") as api:
        yield api


@pytest.fixture
def empty_server(sandbox, browser, tmp_path):
    """Another server, with its timer and an empty data folder. The browser is signed in to it."""
    with serving(sandbox, tmp_path / "data") as api:
        browser.url = api.url
        browser.sign_in(api.token)
        yield api
        browser.driver.get("about:blank")


@pytest.fixture(scope="session")
def driver(tmp_path_factory):
    options = webdriver.ChromeOptions()
    options.binary_location = os.environ["CHROMIUM"]
    for flag in [*FLAGS, f"--user-data-dir={tmp_path_factory.mktemp('profile')}"]:
        options.add_argument(flag)
    if os.geteuid() == 0:
        options.add_argument("--no-sandbox")
    options.set_capability("goog:loggingPrefs", {"browser": "WARNING"})
    # Given the driver's path, Selenium downloads nothing.
    with webdriver.Chrome(options, webdriver.ChromeService(os.environ["CHROMEDRIVER"])) as driver:
        yield driver


@pytest.fixture(autouse=True)
def browser(driver, api):
    """Signed out."""
    driver.get("about:blank")
    driver.execute_cdp_cmd("Network.clearBrowserCookies", {})
    driver.get_log("browser")
    return Dashboard(driver, api.url)


@pytest.fixture
def admin(browser, api):
    """Signed in with the admin token."""
    browser.sign_in(api.token)
    return browser


@pytest.fixture
def downloads(driver, tmp_path):
    driver.execute_cdp_cmd("Browser.setDownloadBehavior", {"behavior": "allow", "downloadPath": str(tmp_path)})
    return tmp_path


@pytest.fixture(scope="session")
def key(api, sandbox):
    """A Google key, stored as the credential "google"."""
    key = sandbox.do("account", name="watcher", project="browser-test")
    api.call("PUT", "/v1/credentials/google", {"kind": "google", "key": key})
    return key


@pytest.fixture
def website(sandbox, key):
    return Website(sandbox, key)


@dataclass
class Site:
    id: str
    website: Website
    api: Api

    def record(self, url):
        [record] = [item for item in self.api.get(f"/v1/sites/{self.id}/urls")["items"] if item["url"] == url]
        return record

    def page_of(self, url):
        return f"/sites/{self.id}/urls/{self.record(url)['id']}"


@pytest.fixture
def watch(api):
    """Adds a site whose sitemap lists these URLs, and waits for its first pass."""

    def watch(website, urls, **settings):
        site = Site(re.sub(r"\W+", "-", website.url).strip("-"), website, api)
        website.sitemap(urls)
        api.add_site(site.id, website, **settings)
        api.run(site.id)
        return site

    return watch


@pytest.fixture
def site(website, watch):
    """/guides/0 to 2 are indexed, and /drafts/0 and 1 are not."""
    return watch(website, website.pages("guides", 3) + website.pages("drafts", 2, "crawled"))


@pytest.fixture
def repository(api, sandbox):
    """One without pull requests, and its token as the credential "github"."""
    sandbox.do("new_repository")
    api.call("PUT", "/v1/credentials/github", {"kind": "github", "token": sandbox.github_token})
