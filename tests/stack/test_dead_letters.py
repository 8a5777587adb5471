"""Messages that can never succeed."""

from harness import wait
from harness.stack import MAX_RECEIVES, QUEUES


def test_a_poisoned_message_on_any_queue_dies_alone(stack, api, website):
    poison = {queue: f"not a job for {queue}" for queue in QUEUES}
    for queue, body in poison.items():
        stack.send(queue, body)

    website.sitemap(website.pages("docs", 3))
    api.add_site("beside-poison", website)
    assert api.run("beside-poison")["inspected"] == 3

    dead = []

    def all_arrived():
        dead.extend(stack.take("DeadLetter"))
        return len(dead) >= len(poison)

    wait.until("the dead letters", all_arrived)
    assert sorted(dead) == sorted(poison.values())
    failures = [line["message"] for line in stack.logs("notify") if "FailedMessages" in line]
    assert len(failures) == MAX_RECEIVES
    assert "malformed" in failures[0]
