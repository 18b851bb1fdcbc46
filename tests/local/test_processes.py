import os
import signal
import socket
import subprocess
import sys
import threading

import psutil
import pytest

from splitjudge.local.ports import is_free, remembered_port
from splitjudge.local.processes import Child, StartFailed
from tests.local.waiting import eventually, is_gone

PARENT = """
import sys, pathlib
from splitjudge.local.processes import Child
child = Child("shell", ["sh", "-c", "sleep 600 & sleep 600 & wait"], pathlib.Path(sys.argv[1]))
sys.stdin.read()
"""


def test_kill_9_of_the_parent_ends_children_and_grandchildren(tmp_path):
    command = [sys.executable, "-c", PARENT, tmp_path / "log"]
    with subprocess.Popen(command, stdin=subprocess.PIPE) as parent:
        tree = psutil.Process(parent.pid)
        eventually(lambda: len(tree.children(recursive=True)) == 4)
        descendants = tree.children(recursive=True)
        parent.kill()
    eventually(lambda: all(map(is_gone, descendants)))


def test_a_child_outlives_the_thread_that_started_it(tmp_path):
    children = []
    command = ["sh", "-c", f"until [ -e {tmp_path}/go ]; do sleep 0.05; done; echo alive"]
    thread = threading.Thread(target=lambda: children.append(Child("x", command, tmp_path / "log")))
    thread.start()
    thread.join()
    (tmp_path / "go").touch()
    children[0].finish()
    assert (tmp_path / "log").read_text() == "alive\n"


def test_a_child_that_ignores_sigterm_or_is_frozen_is_ended(tmp_path):
    log = tmp_path / "log"
    child = Child("x", ["sh", "-c", "trap '' TERM; echo ready; exec sleep 600"], log)
    child.wait_until(log.read_text)
    os.kill(child.pid, signal.SIGSTOP)
    child.stop(seconds=0.1)
    assert not child.running


def test_a_failed_start_names_the_cause_and_the_log(tmp_path):
    child = Child(
        "Kafka", ["sh", "-c", "echo no disk; echo '  at Frame'; exit 1"], tmp_path / "log"
    )
    with pytest.raises(StartFailed) as failure:
        child.wait_until(lambda: False)
    child.kill()
    assert str(failure.value) == f"Kafka exited: no disk (see {tmp_path / 'log'})"


def test_a_port_is_kept_while_it_is_free(tmp_path):
    port = remembered_port(tmp_path / "port")
    assert remembered_port(tmp_path / "port") == port
    with socket.create_server(("127.0.0.1", port)):
        assert not is_free(port)
        assert remembered_port(tmp_path / "port") != port
