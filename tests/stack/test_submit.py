"""The submit function."""

import json

INDEXNOW_KEY = "0123456789abcdef"


def test_a_new_url_goes_to_indexnow_and_the_indexing_api(api, sandbox, website):
    old, new = website.pages("docs", 3), f"{website.url}docs/new"
    website.sitemap(old)
    website.serve(f"{INDEXNOW_KEY}.txt", INDEXNOW_KEY)
    channels = {"indexnow": {"key": INDEXNOW_KEY}, "indexing_api": {"mode": "all", "acknowledge_risk": True}}
    api.add_site("growing", website, **channels)
    api.run("growing")

    website.sitemap([*old, new])
    api.run("growing")

    indexnow = [call for call in sandbox.calls("indexnow") if website.url in call["body"]]
    assert [(json.loads(call["body"])["urlList"], call["status"]) for call in indexnow] == [([new], 202)]
    notices = [call for call in sandbox.calls("publish") if call["url"].startswith(website.url)]
    assert [(call["url"], call["scope"], call["status"]) for call in notices] == [(new, "URL_UPDATED", 200)]
    logged = api.get("/v1/sites/growing/submissions")["items"]
    assert sorted((it["channel"], it["url"], it["outcome"]) for it in logged) == [
        ("indexing_api", new, "notified"),
        ("indexnow", new, "notified"),
    ]
