import subprocess
import sys

import pytest


@pytest.mark.slow
def test_the_demo_reaches_its_three_verdicts_and_leaves_nothing(tmp_path):
    command = [sys.executable, "-m", "splitjudge.cli", "demo"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
    assert "simulated" in done.stdout
    for verdict in (
        "better-prompt (running): ship",
        "harmful-prompt (running): roll_back",
        "same-prompt (running): keep_control",
    ):
        assert verdict in done.stdout
    assert list(tmp_path.iterdir()) == []
