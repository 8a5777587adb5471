"""The indexwatch command, over INDEXWATCH_URL."""

import csv
import json

import pytest

from harness.sandbox import Website
from harness.workspace import BINARIES

SITE = "commanded"


@pytest.fixture(scope="module")
def indexwatch(workspace, api):
    def run(*arguments):
        return workspace.output(BINARIES / "indexwatch", *arguments, INDEXWATCH_URL=api.url, INDEXWATCH_TOKEN=api.token)

    return run


@pytest.fixture(scope="module")
def urls(api, sandbox, key, indexwatch):
    """The URLs of a site that `indexwatch run` has passed over."""
    website = Website(sandbox, key)
    urls = website.pages("docs", 5)
    website.sitemap(urls)
    api.add_site(SITE, website)
    assert json.loads(indexwatch("run", website.url, "--json"))
    return urls


def test_run_follows_its_pass_to_the_end(api, urls):
    [run] = [run for run in api.get(f"/v1/sites/{SITE}/runs")["items"] if run["trigger"] == "request"]
    assert (run["state"], run["inspected"]) == ("done", len(urls))


def test_status_gives_the_stats(indexwatch, urls):
    stats = json.loads(indexwatch("status", SITE, "--json"))
    assert stats["total"] == stats["by_status"]["indexed"] == len(urls)


def test_export_lists_every_url(indexwatch, urls):
    rows = csv.DictReader(indexwatch("export", SITE).splitlines())
    assert sorted((row["url"], row["status"]) for row in rows) == [(url, "indexed") for url in urls]
    assert sorted(item["url"] for item in json.loads(indexwatch("export", SITE, "--json"))["items"]) == urls


def test_backup_holds_every_url_and_no_secret(indexwatch, urls, key, tmp_path):
    file = tmp_path / "backup.jsonl"
    summary = json.loads(indexwatch("backup", file, "--json"))
    backup = file.read_text()
    header, *records, end = map(json.loads, backup.splitlines())
    assert (header["type"], end["type"]) == ("indexwatch_backup", "end")
    assert summary["records"] == end["records"] == len(records)
    assert [url for url in urls if url not in backup] == []
    assert key["private_key"].splitlines()[1] not in backup
