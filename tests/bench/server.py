"""Runs `serve` on a data folder, and times requests to it."""

import json
import os
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from http.client import HTTPConnection
from pathlib import Path


def environment(data: str) -> dict[str, str]:
    ours = {"INDEXWATCH_DATA": data, "INDEXWATCH_ALLOW_PRIVATE_HOSTS": "1", "INDEXWATCH_TOKEN": "bench"}
    return os.environ | ours | {"INDEXWATCH_URL": ""}


class Served:
    def __init__(self, address: str, pid: int) -> None:
        self.pid = pid
        self.connection = HTTPConnection(address)
        self.connection.request("POST", "/signin", "token=bench")
        reply = self.connection.getresponse()
        self.headers = {"Authorization": "Bearer bench", "Cookie": reply.headers["set-cookie"].split(";")[0]}
        reply.read()

    def request(self, method: str, path: str, body: object = None) -> bytes:
        self.connection.request(method, path, None if body is None else json.dumps(body), self.headers)
        reply = self.connection.getresponse()
        content = reply.read()
        assert reply.status < 300, content
        return content

    def milliseconds(self, path: str) -> float:
        start = time.perf_counter()
        self.request("GET", path)
        return (time.perf_counter() - start) * 1000

    def cpu_seconds(self) -> float:
        fields = Path(f"/proc/{self.pid}/stat").read_text().rsplit(")", 1)[1].split()
        return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


@contextmanager
def served(binary: str, data: str, *options: str, variables: dict[str, str] | None = None) -> Iterator[Served]:
    command = [binary, "serve", "--listen", "127.0.0.1:0", "--json", *options]
    env = environment(data) | (variables or {})
    with subprocess.Popen(command, env=env, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as server:
        try:
            yield Served(json.loads(server.stdout.readline())["url"].split("/")[2], server.pid)
        finally:
            server.terminate()
