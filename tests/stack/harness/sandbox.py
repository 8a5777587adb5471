"""The simulated services and web sites of tests/src/bin/sandbox.rs."""

import json
import subprocess
from contextlib import contextmanager
from http.client import HTTPConnection
from urllib.parse import urlencode, urlsplit


class Sandbox:
    def __init__(self, process):
        self.process = process
        greeting = self._read()
        self.variables = greeting["variables"]
        self.hooks = greeting["hooks"]
        self.slack_token = greeting["slack_token"]
        self.github_token = greeting["github_token"]

    def _read(self):
        line = self.process.stdout.readline()
        assert line, "the sandbox exited"
        return json.loads(line)

    def do(self, command, **fields):
        print(json.dumps({"do": command, **fields}), file=self.process.stdin, flush=True)
        return self._read()

    def calls(self, service):
        return self.do("calls", service=service)


@contextmanager
def running(binary):
    # It ends when its input is closed.
    with subprocess.Popen([binary], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
        yield Sandbox(process)


def answer_consent(address, **form):
    """Submits Google's consent page, and returns the address to which it sends the user back."""
    page = urlsplit(address)
    connection = HTTPConnection(page.netloc, timeout=30)
    try:
        connection.request("POST", f"{page.path}?{page.query}", urlencode(form))
        return connection.getresponse().headers["location"]
    finally:
        connection.close()


class Website:
    """A web server of its own, with a Search Console property that `key` owns."""

    def __init__(self, sandbox, key):
        self.sandbox = sandbox
        self.url = sandbox.do("site") + "/"
        sandbox.do("grant", key=key, property=self.url, level="siteOwner")
        self.serve("robots.txt", f"User-agent: *\nAllow: /\nSitemap: {self.url}sitemap.xml\n")

    def serve(self, path, body):
        self.sandbox.do("serve", url=self.url + path, body=body)

    def pages(self, folder, count, coverage="indexed"):
        """The addresses of pages that Google has come to this view of."""
        urls = [f"{self.url}{folder}/{number}" for number in range(count)]
        self.sandbox.do("crawl", urls=urls, coverage=coverage)
        return urls

    def sitemap(self, urls, path="sitemap.xml"):
        self._serve_list(path, "urlset", "url", urls)

    def sitemap_index(self, paths):
        self._serve_list("sitemap.xml", "sitemapindex", "sitemap", [self.url + path for path in paths])

    def _serve_list(self, path, root, element, urls):
        entries = "".join(f"<{element}><loc>{url}</loc></{element}>" for url in urls)
        self.serve(path, f'<{root} xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">{entries}</{root}>')

    def inspected(self):
        """The URL of every inspection that Google was asked for, refused ones included."""
        return [call["url"] for call in self.sandbox.calls("inspect") if call["scope"] == self.url]
