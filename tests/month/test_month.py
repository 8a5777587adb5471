"""One site with every lasting trouble at once."""

import json
from collections import Counter, defaultdict
from datetime import datetime, timedelta
from itertools import pairwise
from zoneinfo import ZoneInfo

from harness.sandbox import Website

DAILY_LIMIT = 400
MAX_URLS = 900
FILES = ["posts.xml", "products.xml", "session.xml", "stamped.xml", "broken.xml"]
TROUBLES = {
    "inspection_failed": "/bad/",
    "sitemap_churning": "session.xml",
    "sitemap_failed": "broken.xml",
    "lastmod_unreliable": "stamped.xml",
    "pages_not_found": "200 watched URLs",
    "alert_failed": "slack",
}


def pacific_day(call):
    return datetime.fromisoformat(call["at"]).astimezone(ZoneInfo("America/Los_Angeles")).date()


def serve_dynamic(site, path, entries):
    body = "".join(f"<url><loc>{site.url}{page}</loc><lastmod>{date}</lastmod></url>" for page, date in entries)
    site.sandbox.do("serve", url=site.url + path, body=f"<urlset>{body}</urlset>", dynamic=True)


def set_up(machine, sandbox):
    key = sandbox.do("account", name="monitor", project="project")
    site = Website(sandbox, key)
    site.sitemap_index(FILES)
    serve_dynamic(site, "session.xml", [(f"cart/{n}?sid={{fetch}}", "2026-01-01") for n in range(20)])
    serve_dynamic(site, "stamped.xml", [(f"tag/{n}", "{now}") for n in range(10)])
    site.pages("tag", 10)
    site.serve("indexnow-key.txt", "indexnow-key")
    sandbox.do("serve", url=site.url + "hook", body="ok", max_request_bytes=64_000)
    sandbox.do("fail", service="site", matching="broken.xml", status=500)
    sandbox.do("fail", service="inspect", matching="/bad/", status=500)
    sandbox.do("fail", service="slack", matching="", status=503)

    credentials = {
        "key": key,
        "hook": {"kind": "webhook", "url": site.url + "hook", "secret": "whsec_c2VjcmV0"},
        "slack": {"kind": "slack", "token": sandbox.slack_token},
    }
    for name, credential in credentials.items():
        machine.command("credential", "add", name, given=credential)
    settings = {
        "max_urls": MAX_URLS,
        "inspection": {"daily_limit": DAILY_LIMIT, "manual_reserve": 20, "per_minute": 600},
        "indexnow": {"key": "indexnow-key"},
        "alerts": {"webhook": "hook", "slack": {"credential": "slack", "channel": "C1"}},
    }
    machine.command("site", "add", site.url, "--id", "s", "--credential", "key", json.dumps(settings))
    return site


def told(sandbox, site):
    """The Pacific day on which the webhook got each event, by its kind and page."""
    days = {}
    for call in sandbox.calls("site"):
        if call["url"] == site.url + "hook":
            assert call["status"] == 200, "no body is too large"
            for group in json.loads(call["body"])["data"]["groups"]:
                days.update({(event["kind"], event["url"]): pacific_day(call) for event in group["events"]})
    return days


def test_healthy_pages_are_watched_for_a_month_among_every_trouble(machine, sandbox):
    machine.move_to(0)
    site = set_up(machine, sandbox)
    posts, leaving, products = site.pages("posts", 100), site.pages("old", 100), site.pages("products", 300)
    failing = [f"{site.url}bad/{n}" for n in range(60)]
    site.sitemap(posts + leaving, "posts.xml")
    site.sitemap(products, "products.xml")
    sandbox.do("clicks", urls=posts + products, daily=1)

    for day in range(30):
        machine.move_to(day)
        if day == 1:
            site.sitemap(posts + failing, "posts.xml")
        if day == 6:
            sandbox.do("crawl", urls=products[:200], coverage="soft_404")
        if day == 12:
            machine.command("run", clock_error=timedelta(days=30))
        if day == 18:
            sandbox.do("crawl", urls=posts[:2], coverage="crawled")
        machine.command("run")
        machine.move_to(day, minutes=45)
        stats = machine.command("run")["sites"][0]
        assert stats["total"] <= MAX_URLS

    first_day = machine.start.date()
    inspections = sandbox.calls("inspect")
    assert max(Counter(map(pacific_day, inspections)).values()) <= DAILY_LIMIT
    days_inspected = defaultdict(list)
    for call in inspections:
        days_inspected[call["url"]].append((pacific_day(call) - first_day).days)
    for post in posts:
        days = [0, *days_inspected[post], 30]
        assert max(later - earlier for earlier, later in pairwise(days)) <= 8, f"{post}: {days}"

    events = told(sandbox, site)
    assert all((events["dropped", post] - first_day).days <= 18 + 7 for post in posts[:2])
    assert any(("dropped", product) in events for product in products[:200])
    assert not any(kind == "blind" for kind, _ in events)

    problems = {problem["code"]: problem["message"] for problem in stats["problems"]}
    for code, words in TROUBLES.items():
        assert words in problems.get(code, ""), problems
    assert stats["total"] == 100 + 60 + 300 + 10 == len(machine.command("urls", "s")["items"])
    assert stats["by_status"]["not_found"] == 200
    notices = [url for call in sandbox.calls("indexnow") for url in json.loads(call["body"])["urlList"]]
    assert max(Counter(notices).values()) <= 2
    print(f"{len(inspections)} inspections, {sum('/bad/' in call['url'] for call in inspections)} on failing URLs")
