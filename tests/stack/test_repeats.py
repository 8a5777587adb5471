"""SQS delivers at least once, so a message may come again, even while its first copy is being worked."""

import json

from harness import wait


def intercept(stack, queue, site):
    """Takes the site's next message off a paused queue, and leaves the others."""

    def find():
        bodies = stack.take(queue)
        own = [body for body in bodies if json.loads(body)["site"] == site]
        for body in bodies:
            if body not in own:
                stack.send(queue, body)
        return own

    return wait.until(f"a message on the {queue} queue", find)[0]


def test_a_repeated_message_spends_nothing(stack, api, website):
    urls = website.pages("docs", 20)
    website.sitemap(urls)
    with stack.paused("InspectFunctionJobs"):
        api.add_site("repeated", website)
        run = api.start("/v1/sites/repeated/runs")
        message = intercept(stack, "Inspect", "repeated")
        for _ in range(3):
            stack.send("Inspect", message)
    api.finish(run)
    stack.send("Inspect", message)
    stack.drain("Inspect")

    assert sorted(website.inspected()) == sorted(urls)
    assert api.get("/v1/sites/repeated/stats")["quota"][0]["used"] == len(urls)
