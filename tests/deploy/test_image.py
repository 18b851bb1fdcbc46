"""The chart's own commands and variables, in the image that the Dockerfile builds."""

import os
import socket
import ssl
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress

import httpx
import pytest
import trustme

from splitjudge.local.ports import free_port, is_listening
from tests.deploy.image import AUTHORITIES, built
from tests.deploy.tools import pods, render, variables_of
from tests.stack import ADMIN_KEY, eventually

pytestmark = [
    pytest.mark.long,
    pytest.mark.timeout(3600),
    pytest.mark.skipif(os.geteuid() != 0, reason="only root can mount an image and change user"),
]

PLAN = {"assignment": "external", "primary": "solved", "min_duration": 0}
VARIANTS = [{"label": "a"}, {"label": "b"}]
CONFIG = {
    "metrics": [{"name": "solved"}],
    "judging": [{"agent": "support", "evaluators": ["context_overlap"], "sample_rate": 1}],
    "experiments": [PLAN | {"id": "tone", "agent": "support", "variants": VARIANTS}],
}


@pytest.fixture(scope="module")
def image(tmp_path_factory):
    with built(tmp_path_factory.mktemp("image")) as image:
        yield image


def turns():
    for number in range(400):
        yield {
            **{"run_id": f"r{number}", "user_id": f"u{number}", "agent": "support"},
            **{
                "experiment": "tone",
                "variant": "ab"[number % 2],
                "output": "Yes.",
                "contexts": ["Yes."],
            },
            "metrics": {"solved": number % 2 + number % 7 / 7},
        }


def test_the_roles_reach_a_verdict_and_stop_cleanly(image, real_kafka, environment, tmp_path):
    kafka = {
        "brokers": "KAFKA_BROKERS",
        "topicPrefix": "TOPIC_PREFIX",
        "consumerGroup": "CONSUMER_GROUP",
    }
    kafka = {value: environment[f"SPLITJUDGE_{name}"] for value, name in kafka.items()}
    chart = pods(render(values={"kafka": kafka, "settings": {"HOST": "127.0.0.1"}}))
    secret = {"database-url": environment["SPLITJUDGE_DATABASE_URL"], "admin-key": ADMIN_KEY}
    ports = {role: free_port() for role in chart}

    def start(role):
        [container] = chart[role]["spec"]["containers"]
        user = "{runAsUser}:{runAsGroup}".format(**chart[role]["spec"]["securityContext"])
        assert user == image.config["User"]
        command = [str(ports[role]) if word == "8000" else word for word in container["command"]]
        variables = variables_of(chart[role], {"splitjudge": secret})
        return cleanup.enter_context(image.started(command, variables, tmp_path / role))

    def is_ready(role):
        if roles[role].poll() is not None:
            pytest.fail((tmp_path / role).read_text())
        probe = chart[role]["spec"]["containers"][0]["readinessProbe"]["httpGet"]["path"]
        url = f"http://127.0.0.1:{ports[role]}{probe}"
        return is_listening(ports[role]) and api.get(url).is_success

    served = f"http://127.0.0.1:{ports['serve']}"
    key = {"Authorization": f"Bearer {ADMIN_KEY}"}
    with ExitStack() as cleanup, httpx.Client(base_url=served, headers=key, timeout=60) as api:
        assert start("migrate").wait() == 0, (tmp_path / "migrate").read_text()
        roles = {role: start(role) for role in ("worker", "judge", "serve")}
        eventually(lambda: all(map(is_ready, roles)), 300)
        api.post("/api/eval/config", json=CONFIG).raise_for_status()
        assert api.post("/api/eval/events", json=list(turns())).json()["accepted"] == 400

        def has_decided():
            results = api.get("/api/eval/experiments/tone/results").json()
            assert results.get("verdict", {}).get("decision") == "ship", results
            judgments = api.get("/api/eval/runs/r1").json()["judgments"]
            return [each["scores"] for each in judgments] == [{"context_overlap": 1}]

        eventually(has_decided, 300)
        assert "<form" in api.get("/login").text
        for role, sandbox in roles.items():
            [first] = sandbox.children()
            assert first.uids().real == 10001
            first.terminate()
            grace = chart[role]["spec"]["terminationGracePeriodSeconds"]
            assert sandbox.wait(grace) == 0, (tmp_path / role).read_text()
            assert '"level": "error"' not in (tmp_path / role).read_text()


def test_postgres_is_checked_against_the_systems_authorities(image, tmp_path):
    authority, tls = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1").configure_cert(tls)
    authority.cert_pem.write_to_path(tmp_path / "ca.crt")

    def is_greeted(server):
        with server.accept()[0] as client, suppress(OSError):
            client.recv(8)
            client.sendall(b"S")
            with tls.wrap_socket(client, server_side=True) as secured:
                return b"user" in secured.recv(1000)

    def is_trusted(*mounts):
        with socket.create_server(("127.0.0.1", 0)) as server, ThreadPoolExecutor(1) as pool:
            server.settimeout(120)
            greeted = pool.submit(is_greeted, server)
            url = f"postgresql://u@127.0.0.1:{server.getsockname()[1]}/d?sslrootcert=system"
            connect = ["python", "-c", f"import psycopg; psycopg.connect({url!r})"]
            subprocess.run(image.command(connect, {}, *mounts), capture_output=True)
            return greeted.result()

    assert is_trusted("--ro-bind", tmp_path / "ca.crt", AUTHORITIES) and not is_trusted()
