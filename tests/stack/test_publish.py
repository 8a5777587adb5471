"""The publish function."""

CHANNEL = "C0PUBLISH"


def test_a_merged_buyer_page_is_reported_and_queued(api, sandbox, website):
    api.call("PUT", "/v1/credentials/slack", {"kind": "slack", "token": sandbox.slack_token})
    api.call("PUT", "/v1/credentials/github", {"kind": "github", "token": sandbox.github_token})
    sandbox.do("invite", channel=CHANNEL)
    sandbox.do("page", url=website.url, title="Home", json_ld_type="WebSite")
    sandbox.do("crawl", urls=[website.url], coverage="indexed")
    website.serve("cover.png", "an image")
    website.sitemap([website.url])
    publish = {
        "github": {"credential": "github", "repository": "acme/site"},
        "routes": [{"file": "content/compare/{slug}.md", "url": "/compare/{slug}"}],
        "buyer_pages": ["/compare/**"],
        "slack": {"credential": "slack", "channel": CHANNEL},
    }
    api.add_site("publisher", website, publish=publish)
    api.run("publisher")

    page = f"{website.url}compare/acme-vs-rival"
    sandbox.do("merge", title="Compare Acme with Rival", files=[["added", "content/compare/acme-vs-rival.md"]])
    sandbox.do("page", url=page, title="Acme or Rival", json_ld_type="Article")
    website.sitemap([website.url, page])
    api.finish(api.start("/v1/sites/publisher/publish", {}))

    posts = [message for message in sandbox.do("slack_messages") if message["channel"] == CHANNEL]
    [report] = [post for post in posts if post["thread_ts"] is None]
    [reply] = [post for post in posts if post["thread_ts"] == report["ts"]]
    assert page in reply["text"]
    assert [item["url"] for item in api.get("/v1/sites/publisher/request-queue")["items"]] == [page]
