"""The real command on a data folder, under a clock that the test sets."""

import json
import shutil
import subprocess
import time
from datetime import UTC, datetime, timedelta


class Machine:
    def __init__(self, sandbox, home, program):
        self.sandbox = sandbox
        self.home = home
        self.program = program
        self.ahead = 0
        self.variables = {
            **sandbox.variables,
            "INDEXWATCH_DATA": str(home / "data"),
            "INDEXWATCH_ALLOW_PRIVATE_HOSTS": "1",
            "FAKETIME_DONT_FAKE_MONOTONIC": "1",
        }
        self.exit_status = None
        # The next morning, Pacific time, so that a day's runs fall on one quota day.
        self.start = datetime.now(UTC).replace(hour=17, minute=0, second=0, microsecond=0) + timedelta(days=1)

    def move_to(self, day, minutes=0):
        self.ahead = int((self.start + timedelta(days=day, minutes=minutes)).timestamp() - time.time())
        self.sandbox.do("clock", ahead=self.ahead)

    def command(self, *arguments, given=None, clock_error=timedelta()):
        """The command's JSON. Its own clock may differ from the world's."""
        offset = self.ahead + int(clock_error.total_seconds())
        ran = subprocess.run(
            [shutil.which("faketime"), "-m", "-f", f"{offset:+}", self.program, "--json", *arguments],
            input=json.dumps(given),
            env=self.variables,
            capture_output=True,
            text=True,
            timeout=300,
            check=False,
        )
        self.exit_status = ran.returncode
        document = json.loads(ran.stdout)
        assert "error" not in document, ran.stderr
        return document
