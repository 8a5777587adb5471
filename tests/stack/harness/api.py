"""A client of the REST API, through API Gateway."""

import json
from dataclasses import dataclass
from http.client import HTTPConnection, HTTPMessage
from urllib.parse import urlsplit

from harness import wait


@dataclass
class Reply:
    status: int
    headers: HTTPMessage
    text: str

    def json(self):
        return json.loads(self.text)


@dataclass
class Api:
    url: str
    token: str | None = None

    def request(self, method, path, body=None):
        address = urlsplit(self.url)
        headers = {"authorization": f"Bearer {self.token}"} if self.token else {}
        if body is not None:
            headers["content-type"] = "application/json"
        connection = HTTPConnection(address.netloc, timeout=40)
        try:
            connection.request(method, address.path + path, None if body is None else json.dumps(body), headers)
            reply = connection.getresponse()
            return Reply(reply.status, reply.headers, reply.read().decode())
        finally:
            connection.close()

    def call(self, method, path, body=None):
        """A request that must succeed."""
        reply = self.request(method, path, body)
        assert 200 <= reply.status < 300, f"{method} {path}: {reply.status} {reply.text}"
        return reply

    def get(self, path):
        return self.call("GET", path).json()

    def add_site(self, site, website, **settings):
        self.call("POST", "/v1/sites", {"id": site, "url": website.url, "credential": "google", **settings})

    def start(self, path, body=None):
        """Asks for work, and returns the address to poll."""
        reply = self.call("POST", path, body)
        assert reply.status == 202
        return reply.headers["location"]

    def finish(self, location):
        def done():
            work = self.get(location)
            return work if work["state"] == "done" else None

        return wait.until(f"{location} to be done", done)

    def run(self, site):
        return self.finish(self.start(f"/v1/sites/{site}/runs"))
