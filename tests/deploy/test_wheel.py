import shutil
import subprocess
import sys
import tomllib
import zipfile

import pytest

from tests.deploy.tools import ROOT

pytestmark = pytest.mark.slow


def test_the_wheel_holds_every_file_of_the_source_folders_and_no_bare_package(tmp_path):
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())
    folders = project["tool"]["setuptools"]["package-dir"].values()
    source = tmp_path / "source"
    litter = shutil.ignore_patterns(".*", "__pycache__", "*.egg-info", "build", "dist")
    shutil.copytree(ROOT, source, ignore=litter)
    expected = {
        f"splitjudge/{path.relative_to(source)}"
        for folder in folders
        for path in (source / folder).rglob("*")
        if path.is_file()
    }

    build = [sys.executable, "-m", "pip", "wheel", "--quiet", "--no-deps", "-w", tmp_path, source]
    subprocess.run(build, check=True)

    [wheel] = tmp_path.glob("*.whl")
    with zipfile.ZipFile(wheel) as archive:
        assert {name for name in archive.namelist() if ".dist-info/" not in name} == expected
    assert "splitjudge/local/kafka-jars.txt" in expected
