import re
import subprocess
import sys

import pytest


@pytest.mark.slow
@pytest.mark.timeout(420)  # The demo gives up by itself, and says why, after 300 s of traffic.
def test_the_demo_reaches_its_verdicts_and_leaves_nothing(tmp_path):
    command = [sys.executable, "-m", "splitjudge.cli", "demo"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
    assert "simulated" in done.stdout
    for verdict in (
        "better-prompt (running): ship",
        "faster-model (running): ship",
        "harmful-prompt (running): roll_back",
        "same-prompt (running): keep_control",
        "more-purchases (running): ship",
        "unseen-prompt (running): ship",
        "good-ramp (shipped): ship",
        "harmful-ramp (running): roll_back",
    ):
        assert verdict in done.stdout
    steps = re.findall(r"(\w+)-ramp, after .* turns: (\d+)%", done.stdout)
    assert ("good", "5") in steps
    assert [exposure for name, exposure in steps if name == "harmful"] == ["5"]
    assert float(re.findall(r"reckless reached (.*)%", done.stdout)[0]) <= 3.5
    assert re.search("Alert: hours: context_overlap fell .* gpt-4.1-nano was first", done.stdout)
    assert list(tmp_path.iterdir()) == []
