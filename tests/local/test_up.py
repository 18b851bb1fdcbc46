import os
import re
import signal
import socket
import stat
import struct
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import httpx
import psutil
import pytest
from confluent_kafka import KafkaException, Producer
from confluent_kafka.admin import AdminClient

from benchmarks.watching import Watcher
from splitjudge.local import stack
from splitjudge.local.disk import LOG_BYTES
from splitjudge.local.jars import JarsUnavailable
from splitjudge.local.ports import free_port
from splitjudge.schemas.errors import Refusal
from tests.local.waiting import eventually, is_gone

UP = [sys.executable, "-m", "splitjudge.cli", "up"]
EXAMPLES = Path(__file__).parents[2] / "examples"


@contextmanager
def up(directory, *options, variables=None):
    """Yields the process, the settings in `env`, and what it printed."""
    command = [*UP, "--dir", directory, *map(str, options)]
    with subprocess.Popen(
        command,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        env=os.environ | (variables or {}),
    ) as process:
        try:
            printed = ""
            while "Ctrl-C" not in printed:
                line = process.stdout.readline()
                assert line, printed
                printed += line
            lines = (directory / "env").read_text().splitlines()
            yield process, dict(line.split("=", 1) for line in lines), printed
        finally:
            process.kill()


def runs_seen(variables):
    answer = httpx.get(
        variables["SPLITJUDGE_URL"] + "/api/eval/runs/compare?agent=support",
        headers={"Authorization": f"Bearer {variables['SPLITJUDGE_API_KEY']}"},
        trust_env=False,
        timeout=60,
    )
    return [(row["runs"], row["ratings"]) for row in answer.raise_for_status().json()["variants"]]


@pytest.mark.long
def test_up_serves_its_snippet_restarts_a_role_and_keeps_its_data(tmp_path):
    directory, port = tmp_path / "my data", free_port()
    with up(directory, "--port", port) as (process, first, printed):
        assert stat.S_IMODE((directory / "env").stat().st_mode) == 0o600
        assert f"http://127.0.0.1:{port}/login#key={first['SPLITJUDGE_ADMIN_KEY']}" in printed

        tree = psutil.Process(process.pid)
        [worker] = [child for child in tree.children() if "worker" in child.cmdline()]
        worker.kill()
        load = next(line for line in printed.splitlines() if line.startswith("set -a"))
        snippet = printed[printed.index("from splitjudge") : printed.index("Console:")]
        subprocess.run(["sh", "-c", f'{load}; "$0" -c "$1"', sys.executable, snippet], check=True)
        eventually(lambda: runs_seen(first) == [(1, 1)])
        migrate = [*UP[:-1], "migrate"]
        assert not subprocess.run(migrate, env=os.environ | first, capture_output=True).stderr

        second = subprocess.run([*UP, "--dir", directory], capture_output=True, text=True)
        assert second.returncode == 2
        assert "another splitjudge stack is running" in second.stderr
        assert (directory / "env").exists()

        descendants = tree.children(recursive=True)
        process.send_signal(signal.SIGTERM)
        assert process.wait() == 0
        assert all(map(is_gone, descendants))
        assert not (directory / "env").exists()

    with up(directory, "--port", port) as (process, again, _):
        assert again == first
        assert runs_seen(again) == [(1, 1)]
        descendants = psutil.Process(process.pid).children(recursive=True)
        process.kill()
        eventually(lambda: all(map(is_gone, descendants)))


def produce_by_the_example(variables):
    command = [sys.executable, EXAMPLES / "kafka_producer.py"]
    subprocess.run(command, env=os.environ | variables, check=True)


def is_open_to_others(path):
    """Whether another user could read it, given the folder of `up` itself."""
    if path.is_dir():
        return path.stat().st_mode & 0o011 and any(map(is_open_to_others, path.iterdir()))
    return path.stat().st_mode & 0o044 and path.suffix != ".port" and path.name != "lock"


@pytest.mark.long
def test_a_released_folder_opens_shut_to_other_users_and_its_logs_stay_short(tmp_path, released):
    directory = tmp_path / "data"
    directory.mkdir(mode=0o755)
    with up(directory, "--services-only", variables=released.variables) as (process, before, _):
        produce_by_the_example(before)
        ports = [int(each.read_text()) for each in directory.glob("kafka/broker-1/*.port")]
        assert list(map(answers_without_login, ports)) == [True] * 3
        process.terminate()
        assert process.wait() == 0
    assert is_open_to_others(directory)

    with up(directory, "--port", free_port()) as (process, variables, _):
        assert not is_open_to_others(directory)
        client = Watcher(variables).kafka
        assert not any(map(answers_without_login, ports))
        with pytest.raises(KafkaException):
            AdminClient(client | {"sasl.password": "wrong"}).list_topics(timeout=2)

        produce_by_the_example(variables)
        command = [sys.executable, EXAMPLES / "kafka_consumer.py"]
        with subprocess.Popen(
            command, env=os.environ | variables, stdout=subprocess.PIPE
        ) as reader:
            try:
                # One of the two turns waited in the released Kafka.
                assert any(b"1h: 2 runs, mean rating 5.0" in line for line in reader.stdout)
            finally:
                reader.kill()

        names = ("logs/worker.log", "postgres/postgres.log", "kafka/broker-1/kafka.log")
        for log in (directory / name for name in names):
            with log.open("ab") as file:
                file.write(bytes(3 * LOG_BYTES) + b"the latest line")
        for name in names:
            older = directory / f"{name}.1"
            eventually(lambda older=older: older.exists() and b"the latest" in older.read_bytes())
            assert older.stat().st_size + (directory / name).stat().st_size < 1.1 * LOG_BYTES
        process.terminate()
        assert process.wait() == 0


def answers_without_login(port):
    """It asks DescribeAcls, which a broker and a controller both know."""
    request = struct.pack(">hhih bhbhhbb", 29, 1, 1, 0, 1, -1, 1, -1, -1, 1, 1)
    with socket.create_connection(("127.0.0.1", port), timeout=60) as connection:
        connection.sendall(struct.pack(">i", len(request)) + request)
        return bool(connection.recv(100))


@pytest.mark.long
def test_a_full_disk_is_named_when_it_ends_up_and_at_the_next_start(tmp_path):
    if subprocess.run(["mount", "-t", "tmpfs", "-o", "size=200m", "none", tmp_path]).returncode:
        pytest.skip("needs the right to mount a small file system")
    try:
        directory = tmp_path / "data"
        with up(directory, "--services-only") as (process, variables, _):
            subprocess.run(["cp", "/dev/zero", tmp_path / "filler"], capture_output=True)
            producer = Producer(Watcher(variables).kafka)
            producer.produce("splitjudge.turns", os.urandom(100_000))
            producer.flush(2)
            printed = process.communicate()[0]
        assert (process.returncode, "the disk is full" in printed) == (2, True), printed
        for folder in (directory, tmp_path / "new"):
            again = subprocess.run([*UP, "--dir", folder, "--services-only"], capture_output=True)
            assert re.search(b"the disk is full|No space left", again.stderr), again.stderr
            assert again.returncode == 2
    finally:
        subprocess.run(["umount", "--lazy", tmp_path], check=True)


def test_services_only_starts_no_role_and_in_memory_says_so(tmp_path):
    with up(tmp_path, "--services-only", "--in-memory") as (process, variables, printed):
        assert "nothing in it is durable" in printed
        assert variables["SPLITJUDGE_KAFKA_MANAGE_TOPICS"] == "false"
        children = psutil.Process(process.pid).children()
        assert not [child for child in children if "splitjudge.cli" in child.cmdline()]
        os.kill(process.pid, signal.SIGINT)
        assert process.wait() == 0


def refusal(directory, **options):
    with pytest.raises(Refusal) as caught, stack.local_stack(directory, **options):
        pass
    assert not (directory / "postgres").exists()
    return str(caught.value)


def test_a_busy_port_is_refused(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as busy:
        port = busy.getsockname()[1]
        assert f"port {port} is in use" in refusal(tmp_path, port=port)


def test_a_file_in_place_of_the_directory_is_refused(tmp_path):
    (tmp_path / "file").touch()
    assert "cannot keep data in" in refusal(tmp_path / "file")


def test_the_users_own_env_file_is_left_alone(tmp_path):
    (tmp_path / "env").write_text("MY_KEY=1\n")
    assert "is not splitjudge's" in refusal(tmp_path)
    assert (tmp_path / "env").read_text() == "MY_KEY=1\n"


def test_without_the_jars_nothing_starts(tmp_path, monkeypatch):
    def unavailable():
        raise JarsUnavailable("no jars")

    monkeypatch.setattr(stack, "kafka_jars", unavailable)
    assert refusal(tmp_path) == "no jars"
