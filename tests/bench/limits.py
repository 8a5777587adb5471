"""Feeds the command input past each size and depth limit. Exits 1 if one is not refused, or takes over 256 MB.

Usage: limits.py BINARY_FOLDER [TEXT], where TEXT picks the cases whose names contain it.
"""

import gzip
import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from itertools import chain, count, repeat
from pathlib import Path

from measure import Handler, peak_megabytes, serve, urlset

MB = 1024 * 1024
BUDGET_MEGABYTES = 256
# Past either of these a case has failed, and is killed to spare the machine.
GIVE_UP_MEGABYTES = 1024
GIVE_UP_SECONDS = 10
BOMB_MEGABYTES = 4096
TOO_LARGE, TOO_DEEP = "over 100 MB", "nested too deeply"
LONG_PIECE, LONG_ADDRESSES = "is over 16 MB", "over 64 MB"
SERVICES = ["GOOGLE_TOKEN", "SEARCH_CONSOLE", "INDEXING", "INDEXNOW", "GITHUB", "SLACK"]

Body = Callable[[], Iterable[bytes]]
served: dict[str, Body] = {}


@dataclass
class Case:
    name: str
    arguments: list[str]
    refusal: str
    bodies: dict[str, Body]
    needs_site: bool = False


class Site(Handler):
    """The site and every outside service."""

    def do_GET(self) -> None:
        self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if self.path not in served:
            self.answer(404, b"")
            return
        self.send_response(200)
        # Without a length, the body lasts as long as the connection.
        self.send_header("Connection", "close")
        self.end_headers()
        for block in served[self.path]():
            self.wfile.write(block)

    def do_POST(self) -> None:
        self.do_GET()


def megabyte_of(filler: bytes) -> bytes:
    return filler * (MB // len(filler))


def whole(body: bytes) -> Body:
    return lambda: [body]


def endless(start: bytes, filler: bytes) -> Body:
    return lambda: chain([start], repeat(megabyte_of(filler)))


def bomb(start: bytes, filler: bytes) -> Body:
    """One gzip member, repeated."""
    return lambda: [gzip.compress(start), gzip.compress(megabyte_of(filler)) * BOMB_MEGABYTES]


def packed(body: Body, layers: int) -> Body:
    return packed(lambda: [gzip.compress(b"".join(body()), 1)], layers - 1) if layers else body


def long_addresses(origin: str) -> Body:
    """Repeated addresses are not kept, so they all differ until well past the limit."""

    def member(number: int) -> bytes:
        entries = (f"<url><loc>{origin}/{number}/{n}/{'a' * 8100}</loc></url>" for n in range(128))
        return gzip.compress("".join(entries).encode())

    return cache(lambda: [gzip.compress(b"<urlset>"), b"".join(map(member, range(128))) * (BOMB_MEGABYTES // 128)])


def endless_entries(origin: str) -> Body:
    def block(start: int) -> bytes:
        return "".join(f"<url><loc>{origin}/{n}</loc></url>" for n in range(start, start + 1000)).encode()

    return lambda: chain([b"<urlset>"], map(block, count(step=1000)))


def index(origin: str, paths: Iterable[str]) -> Body:
    entries = "".join(f"<sitemap><loc>{origin}{path}</loc></sitemap>" for path in paths)
    return whole(f"<sitemapindex>{entries}</sitemapindex>".encode())


def sitemap_cases(origin: str) -> Iterator[Case]:
    tags, text = bomb(b"<urlset>", b"<a/>" + b" " * 1020), bomb(b"<urlset><url><loc>", b"a")
    addresses = long_addresses(origin)
    for name, body, refusal in [
        ("4 GB of tags and spaces in gzip", tags, TOO_LARGE),
        ("4 GB text node in gzip", text, LONG_PIECE),
        ("4 GB attribute in gzip", bomb(b'<urlset><url a="', b"a"), LONG_PIECE),
        ("4 GB comment in gzip", bomb(b"<urlset><!--", b"a"), LONG_PIECE),
        ("4 GB of long addresses in gzip", addresses, LONG_ADDRESSES),
        ("4 GB in gzip within gzip", packed(tags, 1), TOO_LARGE),
        ("five layers of gzip", packed(whole(urlset(origin, [0])), 5), TOO_DEEP),
        ("endless nesting in an entry", endless(b"<urlset><url>", b"<a>"), TOO_DEEP),
        ("endless nesting between entries", endless(b"<urlset>", b"<a>"), TOO_DEEP),
        ("endless entries", endless_entries(origin), "over 200,000 entries"),
        ("endless reply", endless(b"<urlset>", b"<a/>" + b" " * 1020), TOO_LARGE),
    ]:
        yield Case(f"sitemap, {name}", ["sitemap", f"{origin}/sitemap.xml"], refusal, {"/sitemap.xml": body})

    run = ["run", origin]
    parts = [f"/{n}.xml" for n in range(4)]
    for name, body, refusal in [("texts", text, LONG_PIECE), ("lists of addresses", addresses, LONG_ADDRESSES)]:
        bodies = {"/sitemap.xml": index(origin, parts)} | dict.fromkeys(parts, body)
        yield Case(f"run, four 4 GB {name} at once", run, refusal, bodies)
    levels = {f"/{n}.xml": index(origin, [f"/{n + 1}.xml"]) for n in range(10)}
    yield Case("run, eleven levels of indexes", run, "levels deep", {"/sitemap.xml": index(origin, parts[:1])} | levels)
    wide = index(origin, (f"/{n}.xml" for n in range(50_000)))
    yield Case("run, an index of 50,000 files", run, "over 5,000 files", {"/sitemap.xml": wide})


def page_cases(origin: str) -> Iterator[Case]:
    """These are cut short, not refused. A verdict on what they start with shows that the reading ended."""
    audit, noindex = ["audit", f"{origin}/page"], b'<html><head><meta name="robots" content="noindex"></head><body>'
    robots = endless(b"User-agent: *\nDisallow: /page\n", b"Disallow: /other\n")
    yield Case("audit, endless robots.txt", audit, "Disallow: /page", {"/robots.txt": robots, "/page": whole(b"<p>")})
    yield Case("audit, endless page", audit, "has noindex", {"/page": endless(noindex, b"words ")})
    yield Case("audit, endless nesting", audit, "has noindex", {"/page": endless(noindex, b"<div>")})


def google_cases(origin: str, key: Path) -> Iterator[Case]:
    run, refusal, reply = ["run", origin, "--key", str(key)], "the reply is over", endless(b'{"a": "', b"a")
    listing, inspection = "/SEARCH_CONSOLE/webmasters/v3/sites", "/SEARCH_CONSOLE/v1/urlInspection/index:inspect"
    properties = {"siteEntry": [{"siteUrl": f"{origin}/", "permissionLevel": "siteOwner"}]}
    bodies = {
        "/GOOGLE_TOKEN": whole(b'{"access_token": "token", "expires_in": 3600}'),
        "/sitemap.xml": whole(urlset(origin, range(20))),
        listing: whole(json.dumps(properties).encode()),
    }
    yield Case("run, endless list of properties from Google", run, refusal, bodies | {listing: reply})
    yield Case("run, 20 endless inspections from Google at once", run, refusal, bodies | {inspection: reply})


def file_cases(folder: Path) -> Iterator[Case]:
    def huge(name: str, start: bytes) -> str:
        """The rest is a hole, which takes no disk and reads as zeros."""
        with (folder / name).open("wb") as file:
            file.write(start)
            file.truncate(BOMB_MEGABYTES * MB)
        return file.name

    backup = huge("backup.jsonl", b'{"type": "indexwatch_backup", "format": 1}\n{"type": "')
    yield Case("restore, 4 GB line", ["restore", backup], "damaged at line 2", {})
    sites = huge("sites.csv", b"url\n" + megabyte_of(b"http://127.0.0.1/\n") * 8)
    yield Case("site import, 4 GB file", ["site", "import", sites], "1 MB", {})
    key = huge("huge-key.json", b'{"type": "')
    yield Case("credential add, 4 GB file", ["credential", "add", "key", key], "JSON", {})
    yield Case("login, 4 GB file", ["login", "--no-browser", key], "JSON", {})


def site_cases(folder: Path) -> Iterator[Case]:
    """What people give to a site that is there."""

    def watchlist(name: str, blocks: Iterable[bytes], refusal: str) -> Case:
        path = folder / name
        path.write_bytes(b"".join(blocks))
        arguments = ["watchlist", "add", "s", "list", str(path), "--expect", "indexed"]
        return Case(f"watchlist, {name}", arguments, refusal, {}, needs_site=True)

    def request(name: str, path: str, body: object, refusal: str) -> Case:
        file = folder / name
        file.write_text(json.dumps(body))
        return Case(f"api, {name}", ["api", "POST", path, "--data", f"@{file}"], refusal, {}, needs_site=True)

    yield watchlist("4 GB in gzip", bomb(b"url\n", b"/page\n")(), "over 50 MB")
    yield watchlist("a million URLs", (b"/%d\n" % n for n in range(1_000_000)), "200,000")
    yield watchlist("one address of 45 MB", [b"/", b"a" * 45 * MB], "over 250 KB")
    yield watchlist("one row of 45 million cells", [b"url,target\n/a", b"," * 45 * MB, b"b"], "over 250 KB")
    quoted_lines = [b"url,note\n/a,", (b"," * 1000 + b'"\n",') * 45_000]
    yield watchlist("one row of 45 million cells, on many lines", quoted_lines, "over 250 KB")
    yield watchlist("45 MB in one open quote", [b'url\n"', megabyte_of(b"/page\n") * 45], "line 2")
    yield request(
        "a note of 900 KB", "/v1/sites/s/notes", {"day": "2026-01-01", "text": "a" * 900_000}, "500 characters"
    )
    yield request("a link's filter of 900 KB", "/v1/sites/s/shares", {"name": "a", "filter": "q=" * 450_000}, "4,000")
    yield request("a report on 26 years", "/v1/sites/s/reports", {"from": "2000-01-01", "to": "2026-01-01"}, "366 days")
    yield request("an MCP request of 3 MB", "/mcp", {"method": "a" * 3 * MB}, "Too Large")


def make_key(binaries: str, path: Path) -> Path:
    request = json.dumps({"do": "account", "name": "bench", "project": "bench"})
    replies = subprocess.run([f"{binaries}/sandbox"], input=request, capture_output=True, text=True, check=True)
    path.write_text(replies.stdout.splitlines()[1])
    return path


def passes(binary: str, origin: str, case: Case) -> bool:
    served.clear()
    served.update(case.bodies)
    for body in served.values():
        # What is cached is made now, off the clock.
        body()
    with tempfile.TemporaryDirectory() as data, tempfile.TemporaryFile("w+") as output:
        env = {"INDEXWATCH_DATA": data, "INDEXWATCH_ALLOW_PRIVATE_HOSTS": "1"}
        env |= {f"INDEXWATCH_{service}_URL": f"{origin}/{service}" for service in SERVICES}
        if case.needs_site:
            subprocess.run([binary, "site", "add", origin, "--id", "s"], env=env, capture_output=True, check=True)
        start, seconds, megabytes = time.perf_counter(), 0.0, 0.0
        with subprocess.Popen([binary, *case.arguments], env=env, stdout=output, stderr=output) as process:
            while process.poll() is None:
                megabytes = max(megabytes, peak_megabytes(process.pid))
                time.sleep(0.002)
                seconds = time.perf_counter() - start
                if megabytes > GIVE_UP_MEGABYTES or seconds > GIVE_UP_SECONDS:
                    process.kill()
        output.seek(0)
        lines = [" ".join(line.split()) for line in output]
    words = next((line for line in lines if case.refusal in line), None)
    faults = []
    if words is None or process.returncode not in (0, 1):
        faults.append(f"NOT REFUSED (exit status {process.returncode})")
    if megabytes > BUDGET_MEGABYTES:
        faults.append(f"OVER {BUDGET_MEGABYTES} MB")
    figures = ", ".join([f"{seconds:.2f} s", f"{megabytes:.0f} MB", *faults])
    print(f"{case.name}: {figures}\n  {(words or ' '.join(lines))[-500:]}", flush=True)
    return not faults


def main(binaries: str, wanted: str = "") -> int:
    origin = f"http://{serve(Site)}"
    with tempfile.TemporaryDirectory() as folder:
        key = make_key(binaries, Path(folder, "key.json"))
        cases = chain(
            sitemap_cases(origin),
            page_cases(origin),
            google_cases(origin, key),
            file_cases(Path(folder)),
            site_cases(Path(folder)),
        )
        results = [passes(f"{binaries}/indexwatch", origin, case) for case in cases if wanted in case.name]
    return 0 if results and all(results) else 1


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
