"""Polling, since the stack works in its own time."""

import time
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo


def until(what, probe, seconds=120):
    """Returns the first truthy result of `probe`."""
    deadline = time.monotonic() + seconds
    while not (result := probe()):
        assert time.monotonic() < deadline, f"waited {seconds} s for {what}"
        time.sleep(0.5)
    return result


def for_a_steady_quota_day():
    """Quotas reset at Pacific midnight, which would spoil the counts of a run that crossed it."""
    now = datetime.now(ZoneInfo("America/Los_Angeles"))
    left = (now + timedelta(days=1)).replace(hour=0, minute=0, second=1) - now
    if left < timedelta(minutes=6):
        time.sleep(left.total_seconds())
