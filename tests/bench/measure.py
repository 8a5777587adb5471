"""Times whole processes, and serves what they fetch."""

import os
import subprocess
import sys
import threading
import time
from collections.abc import Iterable
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path


class Targets:
    """Names each target that a benchmark misses, and makes that its exit status."""

    def __init__(self) -> None:
        self.missed: list[str] = []

    def at_most(self, what: str, measured: float, target: float) -> None:
        if measured > target:
            self.missed.append(f"MISSED: {what} is {measured:.2f}, and should be at most {target}")

    def at_least(self, what: str, measured: float, target: float) -> None:
        if measured < target:
            self.missed.append(f"MISSED: {what} is {measured:.2f}, and should be at least {target}")

    def conclude(self) -> None:
        if self.missed:
            sys.exit("\n".join(self.missed))


def peak_megabytes(pid: int) -> float:
    """Zero once the process has ended."""
    lines = Path(f"/proc/{pid}/status").read_text().splitlines()
    return max((int(line.split()[1]) / 1024 for line in lines if line.startswith("VmHWM")), default=0)


def seconds(command: list[str]) -> float:
    start = time.perf_counter()
    subprocess.run(command, stdout=subprocess.DEVNULL, check=True)
    return time.perf_counter() - start


def seconds_and_megabytes(command: list[str], env: dict[str, str], every: float) -> tuple[float, float]:
    """Memory is sampled: the system's own figure for a child includes its parent's."""
    start, peak = time.perf_counter(), 0.0
    process = subprocess.Popen(command, env=os.environ | env, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    while process.poll() is None:
        peak = max(peak, peak_megabytes(process.pid))
        time.sleep(every)
    return time.perf_counter() - start, peak


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    wbufsize = -1

    def answer(self, status: int, body: bytes, headers: dict[str, str] | None = None) -> None:
        self.send_response(status)
        for name, value in ({"Content-Length": str(len(body))} | (headers or {})).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_: object) -> None:
        pass


class Server(ThreadingHTTPServer):
    def handle_error(self, *_: object) -> None:
        """Clients are killed as soon as they have been timed."""


def serve(handler: type[Handler]) -> str:
    server = Server(("127.0.0.1", 0), handler)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return f"127.0.0.1:{server.server_port}"


def urlset(origin: str, numbers: Iterable[int]) -> bytes:
    entries = (
        f"<url><loc>{origin}/folder-{n % 20}/a-page-with-a-long-and-descriptive-name-{n}</loc>"
        f"<lastmod>2026-{n % 12 + 1:02}-{n % 28 + 1:02}T10:00:00+00:00</lastmod>"
        "<changefreq>weekly</changefreq><priority>0.5</priority></url>\n"
        for n in numbers
    )
    return f'<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">\n{"".join(entries)}</urlset>'.encode()
