"""Imports 50,000 and then 500,000 URLs, and times the pages that must stay flat. Google is not asked."""

import json
import os
import subprocess
import sys
import tempfile
import time
from http.client import HTTPConnection
from statistics import quantiles

from measure import Handler, seconds_and_megabytes, serve, urlset

PAGES = ["/v1/sites/s/stats", "/v1/sites/s/urls", "/v1/sites/s/queue", "/sites/s"]
FILE_SIZE = 50_000
files: dict[str, bytes] = {}


class Site(Handler):
    def do_GET(self) -> None:
        self.answer(200 if self.path in files else 404, files.get(self.path, b""))


def slow_end(address: str, path: str) -> float:
    """The 95th percentile, in milliseconds."""
    connection = HTTPConnection(address)
    connection.request("POST", "/signin", "token=bench")
    reply = connection.getresponse()
    headers = {"Authorization": "Bearer bench", "Cookie": reply.headers["set-cookie"].split(";")[0]}
    reply.read()
    times = []
    for _ in range(200):
        start = time.perf_counter()
        connection.request("GET", path, headers=headers)
        reply = connection.getresponse()
        reply.read()
        assert reply.status == 200
        times.append((time.perf_counter() - start) * 1000)
    return quantiles(times, n=20)[-1]


def measure(binary: str, origin: str, urls: int, data: str) -> None:
    parts = [f"/{n}.xml" for n in range(urls // FILE_SIZE)]
    files.update({part: urlset(origin, range(n * FILE_SIZE, (n + 1) * FILE_SIZE)) for n, part in enumerate(parts)})
    index = "".join(f"<sitemap><loc>{origin}{part}</loc></sitemap>" for part in parts)
    files["/sitemap.xml"] = f"<sitemapindex>{index}</sitemapindex>".encode()
    env = {
        "INDEXWATCH_DATA": data,
        "INDEXWATCH_ALLOW_PRIVATE_HOSTS": "1",
        "INDEXWATCH_TOKEN": "bench",
        "INDEXWATCH_URL": "",
    }
    options = {"env": os.environ | env, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    subprocess.run([binary, "site", "add", origin, "--id", "s"], check=True, **options)
    taken, megabytes = seconds_and_megabytes([binary, "run"], env, 0.05)
    assert json.loads(subprocess.run([binary, "status", "s", "--json"], check=False, **options).stdout)["total"] == urls
    with subprocess.Popen([binary, "serve", "--listen", "127.0.0.1:0", "--no-schedule", "--json"], **options) as server:
        try:
            address = json.loads(server.stdout.readline())["url"].split("/")[2]
            pages = ", ".join(f"{path} {slow_end(address, path):.1f} ms" for path in PAGES)
        finally:
            server.terminate()
    print(f"{urls} URLs: import and plan {taken:.1f} s, {megabytes:.0f} MB; 95th percentiles: {pages}", flush=True)


if __name__ == "__main__":
    site = f"http://{serve(Site)}"
    for size in (50_000, 500_000):
        with tempfile.TemporaryDirectory() as folder:
            measure(f"{sys.argv[1]}/indexwatch", site, size, folder)
