"""Two sites are added through the API, and the schedules do the rest."""

import pytest

from harness import wait
from harness.sandbox import Website
from harness.stack import NAME

DAILY_LIMIT, MANUAL_RESERVE = 50, 10
DAILY_BUDGET = DAILY_LIMIT - MANUAL_RESERVE


@pytest.fixture(scope="module")
def sites(api, sandbox, key):
    small, large = Website(sandbox, key), Website(sandbox, key)
    small.sitemap(small.pages("docs", 8) + small.pages("drafts", 4, "crawled"))
    folders = ["shop", "blog", "help"]
    for folder in folders:
        large.sitemap(large.pages(folder, 40), f"{folder}.xml")
    large.sitemap_index([f"{folder}.xml" for folder in folders])
    api.add_site("small", small)
    api.add_site("large", large, inspection={"daily_limit": DAILY_LIMIT, "manual_reserve": MANUAL_RESERVE})

    def had_first_pass(site):
        runs = api.get(f"/v1/sites/{site}/runs")["items"]
        return any((run["trigger"], run["state"]) == ("first", "done") for run in runs)

    wait.until("both sites' first passes", lambda: had_first_pass("small") and had_first_pass("large"), seconds=240)
    return {"small": small, "large": large}


def counted(stats):
    return {status: count for status, count in stats["by_status"].items() if count}


def test_a_small_site_is_inspected_whole(api, sites):
    stats = api.get("/v1/sites/small/stats")
    assert (stats["total"], counted(stats)) == (12, {"indexed": 8, "not_indexed": 4})
    assert stats["problems"] == []
    assert len(sites["small"].inspected()) == 12
    assert len(api.get("/v1/sites/small/urls?status=not_indexed")["items"]) == 4


def test_a_large_site_is_inspected_up_to_its_ration(api, sites):
    stats = api.get("/v1/sites/large/stats")
    assert (stats["total"], counted(stats)) == (120, {"indexed": DAILY_BUDGET, "unchecked": 120 - DAILY_BUDGET})
    assert [(it["scope"], it["used"], it["limit"]) for it in stats["quota"]] == [
        (sites["large"].url, DAILY_BUDGET, DAILY_LIMIT)
    ]
    assert [problem["code"] for problem in stats["problems"]] == ["ration_short"]


def test_google_is_never_asked_beyond_the_limit(api, sites):
    assert api.run("large")["inspected"] == 0
    assert len(sites["large"].inspected()) == DAILY_BUDGET
    unchecked = api.get("/v1/sites/large/urls?status=unchecked&limit=1000")["items"]
    urls = [item["url"] for item in unchecked[: MANUAL_RESERVE + 5]]
    check = api.finish(api.start("/v1/sites/large/checks", {"urls": urls}))
    assert sum(item["answered"] for item in check["items"]) == MANUAL_RESERVE
    inspected = sites["large"].inspected()
    assert len(inspected) == len(set(inspected)) == DAILY_LIMIT


@pytest.mark.usefixtures("sites")
def test_the_dispatch_schedule_feeds_the_metric_that_its_alarm_watches(stack):
    [alarm] = stack.client("cloudwatch").describe_alarms(AlarmNames=[f"{NAME}-no-tick"])["MetricAlarms"]
    ticks = wait.until("a tick", lambda: [line for line in stack.logs("dispatch") if alarm["MetricName"] in line])
    assert ticks[0]["_aws"]["CloudWatchMetrics"][0]["Namespace"] == alarm["Namespace"]


@pytest.mark.usefixtures("sites")
def test_log_lines_name_their_site_and_run(stack, api):
    [run] = [run for run in api.get("/v1/sites/small/runs")["items"] if run["trigger"] == "first"]

    def lines():
        return [line for line in stack.logs("inspect") if line.get("site") == "small" and "Inspections" in line]

    assert wait.until("the site's log lines", lines)[0]["run"] == run["id"]
