"""From the start of each release function to its first response, against a stand-in for Lambda's runtime API."""

import json
import queue
import subprocess
import sys
import time
from pathlib import Path
from statistics import median

from measure import Handler, peak_megabytes, serve

FUNCTIONS = ["bare", "ingest", "dispatch", "inspect", "submit", "notify", "publish", "api"]
events: queue.Queue[bytes] = queue.Queue()
answers: queue.Queue[str] = queue.Queue()


class RuntimeApi(Handler):
    def do_GET(self) -> None:
        deadline = str(int(time.time() * 1000) + 30_000)
        headers = {"Lambda-Runtime-Aws-Request-Id": "1", "Lambda-Runtime-Deadline-Ms": deadline}
        self.answer(200, events.get(), headers | {"Lambda-Runtime-Invoked-Function-Arn": "arn"})

    def do_POST(self) -> None:
        """Never answered, so that the function asks for no further event."""
        answers.put(self.path)
        self.rfile.read()


def event_for(name: str) -> bytes:
    """Events that need no other service: a health check, or an empty batch."""
    if name != "api":
        return json.dumps({"Records": []}).encode()
    return Path("events/api-http.json").read_bytes().replace(b"/v1/sites", b"/healthz")


def start_once(folder: str, name: str, address: str) -> tuple[float, float]:
    env = {
        "AWS_LAMBDA_RUNTIME_API": address,
        "AWS_LAMBDA_FUNCTION_NAME": name,
        "AWS_LAMBDA_FUNCTION_MEMORY_SIZE": "128",
        "AWS_LAMBDA_FUNCTION_VERSION": "1",
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_ACCESS_KEY_ID": "test",
        "AWS_SECRET_ACCESS_KEY": "test",
        "AWS_REGION": "us-east-1",
        "AWS_ENDPOINT_URL": f"http://{address}",
        "AWS_CONFIG_FILE": "/dev/null",
        "AWS_SHARED_CREDENTIALS_FILE": "/dev/null",
        "INDEXWATCH_TABLE": "table",
        "INDEXWATCH_SECRET_PREFIX": "prefix/",
    }
    events.put(event_for(name))
    start = time.perf_counter()
    with subprocess.Popen([f"{folder}/{name}/bootstrap"], env=env) as process:
        try:
            assert answers.get(timeout=10).endswith("/response")
            return (time.perf_counter() - start) * 1000, peak_megabytes(process.pid)
        finally:
            process.kill()


def main(folder: str) -> None:
    address = serve(RuntimeApi)
    rounds = [[start_once(folder, name, address) for name in FUNCTIONS] for _ in range(21)]
    floor = median(runs[0][0] for runs in rounds)
    for name, runs in zip(FUNCTIONS, zip(*rounds, strict=True), strict=True):
        taken = median(run[0] for run in runs)
        print(f"{name}: {taken:.1f} ms, {taken / floor:.2f} times the floor, {max(run[1] for run in runs):.0f} MB")


if __name__ == "__main__":
    main(sys.argv[1])
