"""The last release, taken from this checkout's history, to run beside today's code."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

COMMIT = "1e76279"
_CHECKOUT = Path(__file__).parents[1]


class Released:
    """It runs on the dependencies that are installed for today's code."""

    def __init__(self, folder):
        # The release's own files, such as examples/ and docs/.
        self.root = folder / "splitjudge"
        # With these, any process of this Python imports the release as `splitjudge`.
        self.variables = {"PYTHONPATH": str(folder), "PYTHONSAFEPATH": "1"}

    def start(self, stack, *names, **settings):
        """As `stack.start`, with the release's roles."""
        return stack.start(*names, variables=self.variables, **settings)

    def cli(self, stack, *arguments, **options):
        """As `stack.cli`, with the release's command."""
        return stack.cli(*arguments, **options, **self.variables)

    def python(self, script, stack=None, **variables):
        """Runs source text or a Path, and returns its output. `Client()` finds the stack."""
        if stack:
            server = {"SPLITJUDGE_URL": stack.url, "SPLITJUDGE_API_KEY": stack.key}
            variables = server | variables
        done = subprocess.run(
            [sys.executable, *([script] if isinstance(script, Path) else ["-c", script])],
            env=os.environ | self.variables | variables,
            capture_output=True,
            text=True,
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout


def unpack(folder, commit=COMMIT):
    """The release in `folder`, or None where the checkout does not have its commit."""
    archive = subprocess.run(["git", "archive", commit], cwd=_CHECKOUT, capture_output=True)
    if archive.returncode:
        return None
    release = Released(folder)
    release.root.mkdir()
    subprocess.run(["tar", "-x", "-C", release.root], input=archive.stdout, check=True)
    # A regular package comes before the namespace package that is installed.
    (release.root / "__init__.py").touch()
    found = release.python("import splitjudge.sdk; print(splitjudge.sdk.__file__)")
    assert Path(found.strip()).is_relative_to(release.root)
    return release


@pytest.fixture(scope="session")
def released(tmp_path_factory):
    release = shutil.which("git") and unpack(tmp_path_factory.mktemp("released"))
    return release or pytest.skip(f"needs commit {COMMIT} in the checkout's history")
