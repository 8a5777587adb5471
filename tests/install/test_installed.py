"""The installed command works away from the checkout."""

import json
import re
import shlex
import subprocess
from http.cookiejar import CookieJar
from pathlib import Path
from urllib.parse import urlencode, urljoin
from urllib.request import HTTPCookieProcessor, ProxyHandler, build_opener

import pytest

from harness.api import Api
from harness.sandbox import Website

CHECKOUT = Path(__file__).resolve().parents[2]
ASSET_TYPES = {".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}


def output(command, env):
    return subprocess.run(command, env=env, stdout=subprocess.PIPE, text=True, check=True, timeout=60).stdout


@pytest.fixture
def website(sandbox):
    """Three pages are indexed and two are not. Its owner's key is key.json."""
    key = sandbox.do("account", name="watcher", project="install-test")
    Path("key.json").write_text(json.dumps(key))
    website = Website(sandbox, key)
    website.sitemap(website.pages("guides", 3) + website.pages("drafts", 2, "crawled"))
    return website


def test_demo_serves_the_dashboard_with_its_assets(env, start):
    _, demo = start(["indexwatch", "demo", "--listen", "127.0.0.1:0"], env)
    browser = build_opener(ProxyHandler({}), HTTPCookieProcessor(CookieJar()))

    def fetch(path, form=None):
        with browser.open(urljoin(demo["url"], path), form and urlencode(form).encode(), timeout=30) as reply:
            return reply.headers.get_content_type(), reply.read()

    assert b'action="/signin"' in fetch("/")[1]
    portfolio = fetch("/signin", {"token": demo["token"]})[1].decode()
    sites = set(re.findall(r'href="(/sites/[\w-]+)"', portfolio))
    assert len(sites) == 3
    for site in sites:
        assert b'aria-label="Site"' in fetch(site)[1]

    assets = {Path(path) for path in re.findall(r'"(/assets/[^"]+)"', portfolio)}
    assert {asset.suffix for asset in assets} == set(ASSET_TYPES)
    for asset in assets:
        source = CHECKOUT / "shared/web/assets" / asset.name
        assert fetch(str(asset)) == (ASSET_TYPES[asset.suffix], source.read_bytes())
    assert list(Path().iterdir()) == []
    assert list(Path(env["HOME"]).iterdir()) == []


def test_run_inspects_a_site(env, website):
    [site] = json.loads(output(["indexwatch", "run", website.url, "--key", "key.json", "--json"], env))["sites"]
    assert site["total"] == 5
    assert {status: pages for status, pages in site["by_status"].items() if pages} == {"indexed": 3, "not_indexed": 2}
    assert len(website.inspected()) == len(set(website.inspected())) == 5


@pytest.mark.parametrize(
    ("typed", "offered"),
    [("doc", "doctor"), ("site im", "import"), ("serve --no", "--no-schedule"), ("site add --cr", "--credential")],
)
def test_bash_completes(env, typed, offered):
    # Calls the registered function as bash does at a Tab.
    script = """
        source <(indexwatch completions bash)
        [[ $(complete -p indexwatch) =~ -F\\ ([^ ]+) ]]
        COMP_WORDS=(indexwatch "$@") COMP_CWORD=$#
        "${BASH_REMATCH[1]}" indexwatch "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"
        echo "${COMPREPLY[@]}"
    """
    assert output(["bash", "-ec", script, "bash", *typed.split()], env).split() == [offered]


def test_the_systemd_unit_serves_and_stops_cleanly(env, start, website):
    unit = (CHECKOUT / "contrib/indexwatch.service").read_text()

    def words(name):
        return shlex.split(" ".join(re.findall(rf"^{name}=(.*)$", unit, re.MULTILINE)))

    # Only the places change: the program's, the port and the state directory.
    program, *arguments = words("ExecStart")
    command = [Path(program).name, *(re.sub(r"^(127\.0\.0\.1):\d+$", r"\1:0", word) for word in arguments)]
    state = Path.cwd()
    variables = dict(word.replace("/var/lib", str(state)).split("=", 1) for word in words("Environment"))
    service_env = {name: value for name, value in env.items() if name not in ("HOME", "INDEXWATCH_DATA")} | variables
    [folder] = words("StateDirectory")
    (state / folder).mkdir(mode=0o700)

    process, greeting = start(command, service_env)
    token = (state / folder / "admin-token").read_text().strip()
    client_env = env | {"INDEXWATCH_URL": greeting["url"], "INDEXWATCH_TOKEN": token}
    output(["indexwatch", "run", website.url, "--key", "key.json"], client_env)
    process.terminate()
    assert process.wait(timeout=20) == 0

    _, greeting = start(command, service_env)
    api = Api(greeting["url"].rstrip("/"), token)
    [site] = api.get("/v1/sites")["items"]
    assert api.get(f"/v1/sites/{site['id']}/stats")["by_status"]["indexed"] == 3
