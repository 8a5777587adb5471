"""ministack, with IAM enforced."""

import contextlib
import os
import signal
import socket
import subprocess

from harness import wait


@contextlib.contextmanager
def running(workspace):
    settings = {
        "BIND_HOST": "127.0.0.1",
        "MINISTACK_HOST": "127.0.0.1",
        "GATEWAY_PORT": str(workspace.port),
        "AUTH": "true",
        "SFTP_ENABLED": "0",
        "IOT_MTLS_ENABLED": "0",
        "DOCKER_HOST": "unix:///nonexistent",
    }
    log = workspace.folder / "emulator.log"
    with log.open("w") as output:
        # Its own process group, so that the functions it starts end with it.
        process = subprocess.Popen(
            ["ministack"],
            cwd=workspace.folder,
            env=workspace.variables | settings,
            stdout=output,
            stderr=subprocess.STDOUT,
            start_new_session=True,
        )

    def listens():
        assert process.poll() is None, f"the emulator exited:\n{log.read_text()}"
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", workspace.port)) == 0

    try:
        wait.until("the emulator to listen", listens)
        yield
    finally:
        process.terminate()
        with contextlib.suppress(subprocess.TimeoutExpired):
            process.wait(5)
        with contextlib.suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()
