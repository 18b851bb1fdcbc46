"""Builds deploy/Dockerfile and runs commands in it, with no Docker engine and no cgroups."""

import json
import os
import platform
import shutil
import ssl
import subprocess
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

from tests.deploy.tools import ROOT, program, run

BASES = ("docker.io/library/python:3.11", "docker.io/library/python:3.11-slim")
AUTHORITIES = "/etc/ssl/certs/ca-certificates.crt"
_STAND_IN = Path.home() / ".cache/splitjudge/debian-python.tar"


class Image:
    def __init__(self, root, config):
        self.root, self.config = root, config
        self.variables = dict(each.split("=", 1) for each in config["Env"])

    def command(self, arguments, variables, *mounts):
        """As process 1 and as the image's user, with only /tmp to write to."""
        user, group = self.config["User"].split(":")
        return [
            *(program("bwrap"), "--ro-bind", self.root, "/", "--proc", "/proc", "--dev", "/dev"),
            *("--perms", "1777", "--tmpfs", "/tmp", *mounts, "--chdir", self.config["WorkingDir"]),
            *("--unshare-pid", "--as-pid-1", "--clearenv"),
            *(
                word
                for each in (self.variables | variables).items()
                for word in ("--setenv", *each)
            ),
            *("setpriv", "--reuid", user, "--regid", group, "--clear-groups", "--no-new-privs"),
            *arguments,
        ]

    @contextmanager
    def started(self, arguments, variables, log):
        with log.open("w") as file:
            command = self.command(arguments, variables)
            sandbox = psutil.Popen(command, stdout=file, stderr=subprocess.STDOUT)
        try:
            yield sandbox
        finally:
            # The end of process 1 ends all of its namespace.
            with suppress(psutil.NoSuchProcess):
                for first in sandbox.children():
                    first.kill()
            sandbox.wait()


@contextmanager
def built(folder):
    def podman(*arguments, **options):
        return run(
            "podman", "--root", folder / "root", "--runroot", folder / "run", *arguments, **options
        )

    is_offline = os.environ.get("SPLITJUDGE_TEST_OFFLINE")
    if is_offline or podman("pull", *BASES, check=False).returncode:
        podman("import", _stand_in(folder / "debian"), BASES[0])
        podman("tag", *BASES)
    extras = os.environ.get("SPLITJUDGE_TEST_EXTRAS")
    try:
        podman(
            *("build", "--isolation=chroot", "--network=host", "--pull-never", "--tag=splitjudge"),
            *([f"--build-arg=EXTRAS={extras}"] if extras else []),
            *("--ignorefile", ROOT / "deploy/Dockerfile.dockerignore"),
            *("--file", ROOT / "deploy/Dockerfile", ROOT),
        )
        [about] = json.loads(podman("image", "inspect", "splitjudge").stdout)
        yield Image(podman("image", "mount", "splitjudge").stdout.strip(), about["Config"])
    finally:
        podman("image", "unmount", "--all", "--force", check=False)
        podman("rmi", "--all", "--force", check=False)
        # podman leaves its store mounted on itself.
        run("umount", folder / "root/overlay", check=False)


def _stand_in(tree):
    """Debian with its Python, from this host's mirror, and with the authorities that it trusts."""
    if not _STAND_IN.exists():
        suite = platform.freedesktop_os_release()["VERSION_CODENAME"]
        sources = run("apt-get", "indextargets", "--format=$(REPO_URI)", f"Codename: {suite}")
        packages = "--include=python3,python3-venv,python-is-python3,ca-certificates"
        run("debootstrap", "--variant=minbase", packages, suite, tree, sources.stdout.split()[0])
        shutil.copy(ssl.get_default_verify_paths().cafile or AUTHORITIES, f"{tree}{AUTHORITIES}")
        _STAND_IN.parent.mkdir(parents=True, exist_ok=True)
        run("tar", "--create", "--file", part := _STAND_IN.with_suffix(".part"), "-C", tree, ".")
        part.rename(_STAND_IN)
    return _STAND_IN
