"""Reads 50,000 URLs as a whole process, beside a bare XML pass and two Python parsers."""

import sys
import tempfile
from statistics import median

from measure import Targets, seconds, seconds_and_megabytes, urlset

LXML = """
import sys
from lxml import etree
found = []
for _, url in etree.iterparse(sys.argv[1], tag="{*}url"):
    found.append((url.findtext("{*}loc"), url.findtext("{*}lastmod")))
    url.clear()
assert len(found) == 50000
"""
ULTIMATE = """
import sys
from usp.tree import sitemap_from_str
assert len(list(sitemap_from_str(open(sys.argv[1]).read()).all_pages())) == 50000
"""


def main(binaries: str) -> None:
    with tempfile.NamedTemporaryFile(suffix=".xml") as file:
        file.write(urlset("https://example.com", range(50_000)))
        file.flush()
        commands = {
            "indexwatch": [f"{binaries}/indexwatch", "sitemap", file.name, "--json"],
            "bare quick-xml": [f"{binaries}/bench", "floor", file.name],
            "lxml": [sys.executable, "-c", LXML, file.name],
            "ultimate-sitemap-parser": [sys.executable, "-c", ULTIMATE, file.name],
        }
        rounds = [[seconds(command) for command in commands.values()] for _ in range(7)]
        medians = [median(times) for times in zip(*rounds, strict=True)]
        for name, taken in zip(commands, medians, strict=True):
            print(f"{name}: {taken * 1000:.0f} ms, {taken / medians[0]:.2f} times ours")
        _, megabytes = seconds_and_megabytes(commands["indexwatch"], {}, 0.001)
        print(f"our memory: {megabytes:.0f} MB")
    ours, bare, lxml, _ = medians
    targets = Targets()
    targets.at_most("our time against the bare pass", ours / bare, 2.5)
    targets.at_least("lxml's time against ours", lxml / ours, 4)
    targets.at_most("our memory in MB", megabytes, 40)
    targets.conclude()


if __name__ == "__main__":
    main(sys.argv[1])
