"""Deploying without Rust. The stack that every test shares is itself deployed from an archive."""

import gzip
import hashlib
import io
import shutil
import subprocess
import tarfile
import tomllib
import urllib.request
import zipfile
from pathlib import Path

import pytest

from harness.api import Api
from harness.sandbox import Website
from harness.stack import NAME, Stack
from harness.workspace import FUNCTIONS, PROJECT, Workspace, copy_project

RELEASE = tomllib.loads((PROJECT / "Cargo.toml").read_text())["workspace"]["package"]["version"]
MACHINES = {"x86_64": 62, "arm64": 183}
OPTIONS = {"x86_64": [], "arm64": ["--arm64"]}


def name_of(architecture: str) -> str:
    return f"indexwatch-{RELEASE}-functions-{architecture}.tar.gz"


def program(name: str, architecture: str) -> bytes:
    """As much of an ELF file as infra/deploy reads."""
    return b"\x7fELF".ljust(18, b"\0") + bytes([MACHINES[architecture], 0]) + f"code of {name}".encode()


class Source:
    """A copy of the project on a machine without Rust."""

    def __init__(self, workspace: Workspace, folder: Path) -> None:
        self.workspace = workspace
        self.folder = folder
        copy_project(folder)

    def deploy(self, *options: str | Path) -> subprocess.CompletedProcess[str]:
        return self.workspace.run(self.folder / "infra/deploy", *options, PATH=self.workspace.path_without_rust)

    def pack(self, architecture: str = "x86_64") -> Path:
        for name in FUNCTIONS:
            bootstrap = self.folder / "target/lambda" / name / "bootstrap"
            bootstrap.parent.mkdir(parents=True)
            bootstrap.write_bytes(program(name, architecture))
        result = self.deploy("--no-build", "--pack", self.folder / "my downloads", *OPTIONS[architecture])
        assert result.returncode == 0, result.stderr
        shutil.rmtree(self.folder / "target")
        return self.folder / "my downloads" / name_of(architecture)

    def files(self) -> dict[str, bytes]:
        target = self.folder / "target"
        return {str(file.relative_to(target)): file.read_bytes() for file in target.rglob("*") if file.is_file()}

    def refusal(self, archive: Path, *options: str) -> str:
        before = self.files()
        result = self.deploy("--build-only", "--archive", archive, *options)
        assert result.returncode == 1
        assert self.files() == before
        return result.stderr.splitlines()[-1]


@pytest.fixture
def source(workspace: Workspace, tmp_path: Path) -> Source:
    return Source(workspace, tmp_path)


def test_the_stack_runs_the_programs_in_the_archive(stack: Stack, api: Api, website: Website) -> None:
    assert shutil.which("cargo", path=stack.workspace.path_without_rust) is None
    with tarfile.open(stack.archive) as archive:
        for name in FUNCTIONS:
            location = stack.client("lambda").get_function(FunctionName=f"{NAME}-{name}")["Code"]["Location"]
            assert location.startswith(stack.workspace.endpoint)
            with urllib.request.urlopen(location) as reply, zipfile.ZipFile(io.BytesIO(reply.read())) as code:
                assert code.namelist() == ["bootstrap"]
                deployed = hashlib.sha256(code.read("bootstrap")).hexdigest()
            assert deployed == hashlib.file_digest(archive.extractfile(f"{name}/bootstrap"), "sha256").hexdigest()

    website.sitemap(website.pages("docs", 3))
    api.add_site("archived", website)
    api.run("archived")
    assert api.get("/v1/sites/archived/stats")["by_status"]["indexed"] == 3


@pytest.mark.parametrize("architecture", MACHINES)
def test_an_archive_replaces_an_earlier_build(source: Source, architecture: str) -> None:
    archive = source.pack(architecture)
    (source.folder / "target/lambda/api").mkdir(parents=True)
    (source.folder / "target/lambda/api/left-over").touch()

    # The path is relative to the caller's folder, which is not the project's.
    relative = Path("..") / archive.relative_to(source.workspace.folder.parent)
    result = source.deploy("--build-only", "--archive", relative, *OPTIONS[architecture])

    assert result.returncode == 0, result.stderr
    assert source.files() == {f"lambda/{name}/bootstrap": program(name, architecture) for name in FUNCTIONS}


def test_an_archive_that_a_browser_has_decompressed_is_taken_unless_it_is_damaged(source: Source) -> None:
    plain = source.folder / "functions.tar"
    contents = gzip.decompress(source.pack().read_bytes())
    plain.write_bytes(contents)
    assert source.deploy("--build-only", "--archive", plain).returncode == 0

    plain.write_bytes(contents.replace(b"code of notify", b"code of nOtify"))
    assert f"is damaged; download {name_of('x86_64')} again" in source.refusal(plain)


def test_a_missing_archive_is_refused(source: Source) -> None:
    for path in (source.folder / "nothing.tar.gz", source.folder):
        assert f"there is no file {path}; download {name_of('x86_64')}" in source.refusal(path)


@pytest.mark.parametrize("damage", ["empty", "cut short", "a web page", "a function short"])
def test_a_damaged_archive_is_refused(source: Source, damage: str) -> None:
    archive = source.pack()
    whole = archive.read_bytes()
    shorter = io.BytesIO()
    with tarfile.open(archive) as original, tarfile.open(fileobj=shorter, mode="w:gz") as copy:
        for member in original.getmembers()[:-1]:
            copy.addfile(member, original.extractfile(member))
    damaged = {
        "empty": b"",
        "cut short": whole[: len(whole) // 2],
        "a web page": b"<html>Sign in</html>",
        "a function short": shorter.getvalue(),
    }
    archive.write_bytes(damaged[damage])
    assert f"damaged or another archive; download {name_of('x86_64')} again" in source.refusal(archive)


@pytest.mark.parametrize(
    ("built", "wanted", "step"), [("arm64", "x86_64", "give --arm64"), ("x86_64", "arm64", "leave out --arm64")]
)
def test_an_archive_for_another_processor_is_refused(source: Source, built: str, wanted: str, step: str) -> None:
    refusal = source.refusal(source.pack(built), *OPTIONS[wanted])
    assert f"is for {built}, not {wanted}; {step}, or download {name_of(wanted)}" in refusal


def test_an_archive_of_another_release_is_refused(source: Source) -> None:
    archive = source.pack()
    manifest = source.folder / "Cargo.toml"
    manifest.write_text(manifest.read_text().replace(f'\nversion = "{RELEASE}"', '\nversion = "99.0.0"'))
    assert f"is from release {RELEASE}, but this source is 99.0.0; use the source of" in source.refusal(archive)


def test_without_rust_it_names_the_archive_to_download(source: Source) -> None:
    result = source.deploy("--build-only")
    assert result.returncode == 1
    assert f"download {name_of('x86_64')} and give it with --archive" in result.stderr
