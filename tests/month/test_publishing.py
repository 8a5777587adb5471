"""Three weeks of a team's publishing on a Hugo site, with all that goes wrong in them."""

from collections import defaultdict
from datetime import timedelta

from harness.sandbox import Website

CHANNEL = "C0SEO"
OWNER = "U0OWNER"
# A day starts at 09:00 or 10:00, Pacific time.
NOON, EVENING = 180, 510
SLACK_OUTAGE, GITHUB_OUTAGE, BROKEN_DEPLOY, HOLIDAY = (2, 3), (8, 9), 10, 14


class Team:
    def __init__(self, machine, sandbox):
        self.machine, self.sandbox = machine, sandbox
        key = sandbox.do("account", name="monitor", project="project")
        self.site = Website(sandbox, key)
        self.site.serve("cover.png", "an image")
        self.listed, self.merged, self.requested_on, self.answered = [], {}, {}, set()
        self.deploy(self.site.url)
        sandbox.do("crawl", urls=self.listed, coverage="indexed")
        sandbox.do("invite", channel=CHANNEL)
        credentials = {
            "key": {"kind": "google", "key": key},
            "slack": {"kind": "slack", "token": sandbox.slack_token},
            "github": {"kind": "github", "token": sandbox.github_token},
        }
        for name, credential in credentials.items():
            machine.command("api", "PUT", f"/v1/credentials/{name}", "--data", "@-", given=credential)
        publish = {
            "github": {"credential": "github", "repository": "acme/site"},
            "preset": "hugo",
            "buyer_pages": ["/compare/**"],
            "limits": {"requests_per_day": 3},
            "slack": {"credential": "slack", "channel": CHANNEL, "owner_id": OWNER},
        }
        settings = {"id": "s", "url": self.site.url, "credential": "key", "publish": publish}
        machine.command("api", "POST", "/v1/sites", "--data", "@-", given=settings)
        machine.command("run")

    def api(self, method, route, body=None):
        data = ["--data", "@-"] if body is not None else []
        return self.machine.command("api", method, f"/v1/sites/s/{route}", *data, given=body)

    def deploy(self, url):
        self.sandbox.do("page", url=url, title="A page", json_ld_type="Article")
        self.listed.append(url)
        self.site.sitemap(sorted(set(self.listed)))

    def merge(self, *names):
        files = [["added", f"content/{name}.md"] for name in names]
        number = self.sandbox.do("merge", title="Add pages", files=files)
        urls = [f"{self.site.url}{name.lower().replace(' ', '-')}/" for name in names]
        self.merged.update(dict.fromkeys(urls, number))
        return urls

    def work_the_list(self, day):
        """In Slack if the list has come there, and otherwise in the dashboard."""
        latest = self.api("GET", "request-queue")
        waiting = [item for item in latest["items"] if not item["requested"]]
        urls = [item["url"] for item in waiting]
        if not urls:
            return
        threads = [message for message in self.sandbox.do("slack_messages") if 'Reply "done"' in message["text"]]
        if threads and threads[-1]["ts"] not in self.answered and all(url in threads[-1]["text"] for url in urls):
            self.answered.add(threads[-1]["ts"])
            self.sandbox.do("say", channel=CHANNEL, thread=threads[-1]["thread_ts"], user=OWNER, text="All done!")
        else:
            self.api("POST", "request-queue/done", {"day": latest["day"], "urls": urls})
        for item in waiting:
            if item["url"] in self.requested_on:
                assert "Slack could not be read" in item["reason"], f"{item} is listed again on day {day}"
            self.requested_on.setdefault(item["url"], day)


def test_every_merged_page_ends_up_indexed_or_in_view(machine, sandbox):
    machine.start += timedelta(days=-machine.start.weekday() % 7)
    machine.move_to(0, -60)
    team = Team(machine, sandbox)
    late, runs = [], {}
    for day in range(21):
        is_weekend = day % 7 >= 5
        machine.move_to(day)
        sandbox.do("mend")
        if day in SLACK_OUTAGE:
            sandbox.do("fail", service="slack", matching="", status=503)
        if day in GITHUB_OUTAGE:
            sandbox.do("fail", service="github", matching="", status=503)
        if not is_weekend and day != HOLIDAY:
            team.work_the_list(day)
        crawled = [url for url, requested_on in team.requested_on.items() if requested_on == day - 2]
        sandbox.do("crawl", urls=[url for url in crawled if "ignored" not in url], coverage="indexed")

        machine.move_to(day, NOON)
        if day == 0:
            for url in team.merge(*(f"compare/Rival {n}" for n in range(4)), "compare/Ignored", "blog/Launch"):
                team.deploy(url)
        elif day == BROKEN_DEPLOY:
            late = team.merge("compare/Late", "compare/Never")
            [blocked] = team.merge("compare/Blocked")
            team.deploy(blocked)
            sandbox.do("answer", url=blocked, status=200, headers=[["x-robots-tag", "noindex"]])
        elif day == HOLIDAY:
            team.deploy(late[0])
        elif day < HOLIDAY:
            team.deploy(*team.merge(f"compare/Day {day}"))
        if day == 4:
            sandbox.do("crawl", urls=[team.site.url + "blog/launch/"], coverage="indexed")
        machine.command("run")

        if not is_weekend:
            machine.move_to(day, EVENING)
            runs[day] = machine.command("publish", "s")
            assert len(runs[day]["queue"]) <= 3
            assert len(runs[day]["report"]) <= 12
            is_outage = day in SLACK_OUTAGE + GITHUB_OUTAGE
            assert bool(runs[day]["errors"]) == is_outage, (day, runs[day]["errors"])

    by_state = defaultdict(dict)
    for page in team.api("GET", "published-pages")["items"]:
        by_state[page["state"]][page["url"] or page["file"]] = page
    stuck = {name.removeprefix(team.site.url): page["fault"] for name, page in by_state.pop("stuck").items()}
    assert stuck.keys() == {"compare/blocked/", "compare/ignored/", "content/compare/Never.md"}
    assert "noindex" in stuck["compare/blocked/"]
    assert "after over 14 days" in stuck["compare/ignored/"]
    assert "matches no page" in stuck["content/compare/Never.md"]
    indexed = {url: page["pull"]["number"] for url, page in by_state.pop("indexed").items()}
    assert indexed == {url: n for url, n in team.merged.items() if url.split("/")[-2] not in "blocked ignored never"}
    assert not by_state

    posts = [message["text"] for message in sandbox.do("slack_messages") if "This week:" in message["text"]]
    assert len(posts) == len(set(posts)) == sum(1 for run in runs.values() if run["report"])
    changelog = team.api("GET", "changelog.md")["body"]
    assert changelog.count("; outcome: indexed") == len(indexed)
