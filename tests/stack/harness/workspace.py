"""A scratch copy of the project's layout, and an environment that keeps every tool on loopback."""

import functools
import json
import os
import platform
import shutil
import socket
import subprocess
import time
from pathlib import Path

PROJECT = Path(__file__).resolve().parents[3]
BINARIES = Path(os.environ["INDEXWATCH_BINARIES"])
FUNCTIONS = ["ingest", "dispatch", "inspect", "submit", "notify", "publish", "api"]
REGION = "us-east-1"
# What infra/deploy must be told of this machine's binaries.
ARCHITECTURE_OPTIONS = ["--arm64"] if platform.machine() == "aarch64" else []


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def copy_project(folder: Path) -> None:
    """Copies what infra/deploy reads."""
    shutil.copytree(PROJECT / "infra", folder / "infra")
    shutil.copy(PROJECT / "Cargo.toml", folder)


class Workspace:
    def __init__(self, folder):
        self.folder = folder
        self.port = free_port()
        self.endpoint = f"http://127.0.0.1:{self.port}"
        copy_project(folder)
        # Without a recent date here, the SAM CLI goes online to look for a newer release.
        (folder / "metadata.json").write_text(json.dumps({"lastVersionCheck": time.time()}))
        tools = [str(PROJECT / ".tools/stack" / name / "bin") for name in ("test", "sam")]
        # Only PATH is inherited, so no real credential, profile or proxy can reach a tool.
        self.variables = {
            "PATH": os.pathsep.join([*tools, os.environ["PATH"]]),
            "HOME": str(folder),
            "TMPDIR": str(folder),
            "AWS_ACCESS_KEY_ID": "test",
            "AWS_SECRET_ACCESS_KEY": "test",
            "AWS_REGION": REGION,
            "AWS_DEFAULT_REGION": REGION,
            "AWS_ENDPOINT_URL": self.endpoint,
            "AWS_EC2_METADATA_DISABLED": "true",
            "AWS_CONFIG_FILE": os.devnull,
            "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
            "SAM_CLI_TELEMETRY": "0",
            "__SAM_CLI_APP_DIR": str(folder),
        }

    def run(self, *command, **variables):
        environment = self.variables | variables
        return subprocess.run(command, cwd=self.folder, env=environment, capture_output=True, text=True, timeout=300)

    def output(self, *command, **variables):
        """Standard output of a command that must succeed."""
        result = self.run(*command, **variables)
        assert result.returncode == 0, f"{command} exited with {result.returncode}\n{result.stdout}\n{result.stderr}"
        return result.stdout

    def pack_functions(self) -> Path:
        """Makes a release's archive in another copy of the project, of binaries stripped to fit Lambda's size limit."""
        builder = self.folder / "builder"
        copy_project(builder)
        for name in FUNCTIONS:
            bootstrap = builder / "target/lambda" / name / "bootstrap"
            bootstrap.parent.mkdir(parents=True)
            self.output("strip", "-o", bootstrap, BINARIES / name)
        self.output(builder / "infra/deploy", "--no-build", "--pack", "downloads", *ARCHITECTURE_OPTIONS)
        shutil.rmtree(builder)
        (archive,) = (self.folder / "downloads").iterdir()
        return archive

    @functools.cached_property
    def path_without_rust(self) -> str:
        """A PATH of links to every other program, since Rust may share a folder with them."""
        links = self.folder / "programs"
        links.mkdir()
        folders = [Path(folder) for folder in self.variables["PATH"].split(os.pathsep)]
        # Reversed, so that the first folder's program wins.
        programs = {program.name: program for folder in reversed(folders) for program in folder.glob("*")}
        for name, program in programs.items():
            if not name.startswith(("cargo", "rust", "zig")):
                (links / name).symlink_to(program.absolute())
        return str(links)
