"""The package as users install it, away from the checkout."""

import json
import shutil
import subprocess
import sys

import pytest

from tests.harness import programs
from tests.harness.programs import CHECKOUT, run

SAMPLE = CHECKOUT / "tests/formats/samples/ubl.xml"


def from_wheel(folder):
    run([sys.executable, "-m", "build", "--outdir", folder / "dist", CHECKOUT])
    return next((folder / "dist").glob("*.whl"))


def from_git(folder):
    programs.require("git")
    repository = folder / "repository"
    for part in ("consumer", "schemas", "registry"):
        shutil.copytree(CHECKOUT / part, repository / part, symlinks=True)
    for part in ("pyproject.toml", "README.md", ".gitignore"):
        shutil.copy(CHECKOUT / part, repository)
    git = ["git", "-C", repository, "-c", "user.name=test", "-c", "user.email=test@example.org"]
    for command in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "--message", "Test"]):
        run([*git, *command])
    return f"git+{repository.as_uri()}"


@pytest.mark.parametrize("source", [from_wheel, from_git])
def test_the_installed_package_parses_ubl_and_tells_the_readmes_story(source, tmp_path):
    site = tmp_path / "site"
    run([sys.executable, "-m", "pip", "install", "--no-deps", "--target", site, source(tmp_path)])

    def python(*arguments):
        # The demo must not heed settings that are meant for a real service.
        env = {"PYTHONPATH": str(site), "FREIGHTFEED_TOPIC_PREFIX": "other"}
        command = [sys.executable, *arguments]
        return subprocess.check_output(command, cwd=tmp_path, env=env, text=True)

    assert python("-c", "import freightfeed; print(freightfeed.__file__)").startswith(str(site))
    parsed = python("-m", "freightfeed", "parse", SAMPLE, "--mapping", "ubl")
    assert json.loads(parsed.splitlines()[0])["total_amount"]
    assert python("-m", "freightfeed", "demo") in (CHECKOUT / "README.md").read_text()
