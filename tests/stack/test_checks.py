"""Manual checks."""


def test_a_check_is_answered_while_routine_inspection_stands_still(stack, api, sandbox, website):
    [url] = website.pages("drafts", 1, "crawled")
    website.sitemap([url])
    api.add_site("checked", website)
    api.run("checked")
    sandbox.do("crawl", urls=[url], coverage="indexed")

    with stack.paused("InspectFunctionJobs"):
        check = api.finish(api.start("/v1/sites/checked/checks", {"urls": [url]}))

    assert [(item["url"], item["answered"], item["status"]) for item in check["items"]] == [(url, True, "indexed")]
    assert website.inspected() == [url, url]
