"""Times the portfolio of 30 and of 300 small sites, and measures what an idle `serve` of 300 uses."""

import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from statistics import median

from measure import Targets
from server import Served, served

PAGES = 20
IDLE_SECONDS = 200
PORTFOLIO_TARGET = 3
IDLE_TARGET_PERCENT = 2
Sandbox = Callable[..., object]


def add_sites(server: Served, sandbox: Sandbox, sites: int) -> None:
    key = sandbox("account", name=f"monitor-{sites}", project="bench")
    server.request("PUT", "/v1/credentials/key", {"kind": "google", "key": key})
    origin = sandbox("site")
    for n in range(sites):
        root = f"{origin}/site-{n}/"
        urls = [f"{root}pages/{page}" for page in range(PAGES)]
        entries = "".join(f"<url><loc>{url}</loc></url>" for url in urls)
        sandbox("serve", url=f"{root}sitemap.xml", body=f"<urlset>{entries}</urlset>")
        sandbox("crawl", urls=urls, coverage="indexed")
        sandbox("grant", key=key, property=root, level="siteOwner")
        settings = {"url": root, "credential": "key", "sitemaps": [f"{root}sitemap.xml"], "properties": [root]}
        server.request("POST", "/v1/sites", settings | {"id": f"site-{n}"})
    for n in range(sites):
        while (stats := json.loads(server.request("GET", f"/v1/sites/site-{n}/stats")))["running"] or not stats[
            "total"
        ]:
            time.sleep(0.5)
        assert stats["by_status"] == {"indexed": PAGES}, stats


def main(binaries: str, folder: str, process: subprocess.Popen[str]) -> None:
    variables = json.loads(process.stdout.readline())["variables"]

    def sandbox(command: str, **fields: object) -> object:
        print(json.dumps({"do": command, **fields}), file=process.stdin, flush=True)
        return json.loads(process.stdout.readline())

    binary = f"{binaries}/indexwatch"
    with (
        served(binary, f"{folder}/few", variables=variables) as few,
        served(binary, f"{folder}/many", variables=variables) as many,
    ):
        add_sites(few, sandbox, 30)
        add_sites(many, sandbox, 300)
        # In turns, so that both meet the same noise.
        rounds = [(few.milliseconds("/"), many.milliseconds("/")) for _ in range(101)]
        of_few, of_many = map(median, zip(*rounds, strict=True))
        print(f"the portfolio: {of_few:.1f} ms for 30 sites, {of_many:.1f} ms for 300; {of_many / of_few:.2f} times")
        before = many.cpu_seconds()
        time.sleep(IDLE_SECONDS)
        share = (many.cpu_seconds() - before) / IDLE_SECONDS
        print(f"an idle serve of 300 sites: {share:.2%} of a core")
    targets = Targets()
    targets.at_most("the portfolio's growth", of_many / of_few, PORTFOLIO_TARGET)
    targets.at_most("an idle serve's percentage of a core", 100 * share, IDLE_TARGET_PERCENT)
    targets.conclude()


if __name__ == "__main__":
    command = [f"{sys.argv[1]}/sandbox"]
    with (
        tempfile.TemporaryDirectory() as scratch,
        subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as simulated,
    ):
        main(sys.argv[1], scratch, simulated)
