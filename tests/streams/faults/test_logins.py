"""A broker whose logins are slow, and whose grants change."""

import asyncio
import json
import threading
import time
from base64 import urlsafe_b64encode
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pytest
from aiokafka.errors import KafkaError, TopicAuthorizationFailedError
from confluent_kafka.admin import (
    AclBinding,
    AclOperation,
    AclPermissionType,
    AdminClient,
    ResourcePatternType,
    ResourceType,
)

from splitjudge.local.kafka import Kafka
from splitjudge.schemas.events import TurnCompleted
from splitjudge.sinks.kafka.producer import Producer
from tests.events.traces.exports import AGENT, CALL, export, span
from tests.stack import eventually

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("real_kafka")]


def token_for(user):
    claims = {"sub": user, "exp": time.time() + 3600}
    parts = (urlsafe_b64encode(json.dumps(each).encode()) for each in ({"alg": "none"}, claims))
    return "".join(f"{part.decode().rstrip('=')}." for part in parts)


@pytest.fixture(scope="module")
def issuer():
    state = SimpleNamespace(user="admin", delay=0, tokens=0)

    class Tokens(BaseHTTPRequestHandler):
        def do_POST(self):
            self.rfile.read(int(self.headers["Content-Length"]))
            state.tokens += 1
            time.sleep(state.delay)
            self.send_response(200)
            self.end_headers()
            grant = {"access_token": token_for(state.user), "expires_in": 3600}
            self.wfile.write(json.dumps(grant).encode())

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Tokens) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        state.url = f"http://127.0.0.1:{server.server_port}/token"
        yield state
        server.shutdown()


@pytest.fixture(scope="module")
def secured(new_stack, issuer, tmp_path_factory):
    protocols = "CLIENT:SASL_PLAINTEXT,INTERNAL:PLAINTEXT,CONTROLLER:PLAINTEXT"
    properties = {
        "listener.security.protocol.map": protocols,
        "listener.name.client.sasl.enabled.mechanisms": "OAUTHBEARER",
        "listener.name.client.oauthbearer.sasl.jaas.config": "org.apache.kafka.common.security"
        '.oauthbearer.OAuthBearerLoginModule required unsecuredLoginStringClaim_sub="broker";',
        "authorizer.class.name": "org.apache.kafka.metadata.authorizer.StandardAuthorizer",
        "allow.everyone.if.no.acl.found": "true",
        "super.users": "User:admin;User:ANONYMOUS",
    }
    broker = Kafka(tmp_path_factory.mktemp("logins") / "kafka", properties=properties)
    broker.start()
    login = {"brokers": broker.address, "security_protocol": "SASL_PLAINTEXT"}
    login |= {"sasl_mechanism": "OAUTHBEARER", "oauth_token_url": issuer.url}
    login |= {"username": "team", "password": "secret"}
    try:
        with new_stack(**{f"kafka_{name}": each for name, each in login.items()}) as stack:
            yield stack
    finally:
        broker.kill()


def test_traces_become_turns_with_no_further_login_however_slow(secured, issuer):
    secured.start("worker", "serve")
    issuer.delay, before = 4, issuer.tokens
    secured.post(f"{secured.url}/v1/traces", json.loads(export(span(2, CALL, 1), span(1, AGENT))))
    eventually(lambda: secured.sql("SELECT FROM runs"))
    assert secured.api.get(f"{secured.url}/system").status_code == 200
    issuer.delay = 0
    assert issuer.tokens == before


async def test_a_producer_that_is_no_longer_authorised_logs_in_again(secured, issuer):
    turn = TurnCompleted(run_id="r", user_id="u", agent="a", time=datetime.now(UTC))

    async def outcomes():
        for _ in range(300):
            try:
                yield await producer.send_events([turn])
            except KafkaError as error:
                yield type(error)
            await asyncio.sleep(0.1)

    issuer.user = "old"
    async with Producer(secured.settings) as producer:
        await producer.send_events([turn])
        issuer.user = "new"
        login = {"security.protocol": "SASL_PLAINTEXT", "sasl.mechanism": "OAUTHBEARER"}
        login["oauth_cb"] = lambda _: (token_for("admin"), time.time() + 3600)
        (admin := AdminClient(secured.kafka | login)).poll(0)
        topic = ResourceType.TOPIC, secured.topic("turns"), ResourcePatternType.LITERAL
        only_new = AclBinding(*topic, "User:new", "*", AclOperation.ALL, AclPermissionType.ALLOW)
        admin.create_acls([only_new])[only_new].result()
        tries = outcomes()
        while await anext(tries) is not TopicAuthorizationFailedError:
            pass
        while await anext(tries) != {}:
            pass
