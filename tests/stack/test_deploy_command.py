"""infra/deploy's refusals, and what it prints."""

import platform

import pytest


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        ("--nonsense", "unknown option --nonsense"),
        ("--region", "--region needs a value"),
        ("--stack 9_lives", "a stack's name"),
        ("--parameter LogLevel", "is not KEY=VALUE"),
        ("--parameter LogLevle=debug", "no parameter LogLevle"),
        ("--parameter Architecture=arm64", "with --arm64"),
        ("--build-only", "nothing to do"),
        ("--archive", "--archive needs a value"),
        ("--pack", "--pack needs a value"),
        ("--archive functions.tar.gz", "not both"),
    ],
)
def test_wrong_usage_is_explained(workspace, options, complaint):
    result = workspace.run("infra/deploy", "--no-build", *options.split())
    assert result.returncode == 2
    assert complaint in result.stderr


@pytest.mark.usefixtures("stack")
def test_binaries_for_another_processor_are_refused(workspace):
    other = [] if platform.machine() == "aarch64" else ["--arm64"]
    result = workspace.run("infra/deploy", "--no-build", "--stack", "mismatched", *other)
    assert result.returncode == 1
    assert "was not built for" in result.stderr


def test_it_prints_the_address_and_how_to_get_the_token_but_not_the_token(stack, api):
    assert stack.ids["HttpApi"] in stack.printed("INDEXWATCH_URL")
    assert len(api.token) == 48
    assert api.token not in stack.next_steps
