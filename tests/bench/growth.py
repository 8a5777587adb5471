"""Imports 50,000 and then 500,000 URLs, and times the pages that must stay flat. Google is not asked."""

import json
import subprocess
import sys
import tempfile
from statistics import median, quantiles

from measure import Handler, Targets, seconds_and_megabytes, serve, urlset
from server import environment, served

FLAT_PAGES = ["/v1/sites/s/stats", "/v1/sites/s/queue", "/sites/s"]
# A list is counted across the whole site, so it is only reported here. questions.py holds it to its target.
LIST = "/v1/sites/s/urls"
FILE_SIZE = 50_000
LARGE = 500_000
files: dict[str, bytes] = {}


class Site(Handler):
    def do_GET(self) -> None:
        self.answer(200 if self.path in files else 404, files.get(self.path, b""))


def import_site(binary: str, origin: str, urls: int, data: str) -> tuple[float, float]:
    parts = [f"/{n}.xml" for n in range(urls // FILE_SIZE)]
    index = "".join(f"<sitemap><loc>{origin}{part}</loc></sitemap>" for part in parts)
    files["/sitemap.xml"] = f"<sitemapindex>{index}</sitemapindex>".encode()
    env = environment(data)
    subprocess.run([binary, "site", "add", origin, "--id", "s"], env=env, capture_output=True, check=True)
    measured = seconds_and_megabytes([binary, "run"], env, 0.05)
    status = subprocess.run([binary, "status", "s", "--json"], env=env, capture_output=True, check=False)
    assert json.loads(status.stdout)["total"] == urls
    return measured


def compare(what: str, small: float, large: float) -> float:
    print(f"{what}: {small:.1f}, then {large:.1f}; {large / small:.2f} times", flush=True)
    return large / small


def main(binary: str, folder: str) -> None:
    origin = f"http://{serve(Site)}"
    for n in range(LARGE // FILE_SIZE):
        files[f"/{n}.xml"] = urlset(origin, range(n * FILE_SIZE, (n + 1) * FILE_SIZE))
    # The short import is the noisier, so it runs before and after the long one.
    sizes = [FILE_SIZE, FILE_SIZE, LARGE, FILE_SIZE]
    runs = [import_site(binary, origin, urls, f"{folder}/{n}") for n, urls in enumerate(sizes)]
    large_seconds, large_megabytes = runs.pop(2)
    small_seconds, small_megabytes = map(median, zip(*runs, strict=True))
    targets = Targets()
    targets.at_most("the import's growth", compare("import and plan, s", small_seconds, large_seconds), 12)
    compare("peak memory, MB", small_megabytes, large_megabytes)
    targets.at_most("the import's memory in MB", large_megabytes, 256)
    with (
        served(binary, f"{folder}/0", "--no-schedule") as small,
        served(binary, f"{folder}/2", "--no-schedule") as large,
    ):
        for path in [*FLAT_PAGES, LIST]:
            # In turns, so that both sites meet the same noise.
            times = zip(*[(small.milliseconds(path), large.milliseconds(path)) for _ in range(500)], strict=True)
            growth = compare(f"{path}, 95th percentile in ms", *(quantiles(each, n=20)[-1] for each in times))
            if path in FLAT_PAGES:
                targets.at_most(f"the growth of {path}", growth, 2)
    targets.conclude()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(f"{sys.argv[1]}/indexwatch", scratch)
